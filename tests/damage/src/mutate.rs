//! Damage in the units that a format is made of, so that the result gets past the first checks.

use fastrand::Rng;

/// Numbers at which a size, an index or a conversion may go wrong.
const EDGES: [u64; 12] = [0, 1, 3, 17, 64, 255, 65536, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 63, u64::MAX];
const SPIRV_HEADER_WORDS: usize = 5;

/// Removes, moves or repeats some pieces, or takes some from the donor.
fn rearrange<T: Clone>(random: &mut Rng, pieces: &mut Vec<T>, donor: &[T]) {
    let mut run = |length: usize| {
        let start = random.usize(..=length);
        start..length.min(start + random.usize(1..16).min(random.usize(1..16)))
    };
    let (here, elsewhere, given) = (run(pieces.len()), run(pieces.len()), run(donor.len()));
    match random.u8(..16) {
        0 => pieces.truncate(here.start),
        1..5 => _ = pieces.drain(here),
        5..8 => _ = pieces.splice(here.start..here.start, pieces[elsewhere].to_vec()),
        8..11 => _ = pieces.splice(here, donor[given].to_vec()),
        11..14 => _ = pieces.splice(here.start..here.start, donor[given].to_vec()),
        _ => pieces[here].reverse(),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Space,
    Number,
    Name,
    Operator,
    Punctuation,
}

fn class(word: &[u8]) -> Class {
    match word[0] {
        b'0'..=b'9' => Class::Number,
        byte if byte.is_ascii_whitespace() => Class::Space,
        byte if b"()[]{},;#\"".contains(&byte) => Class::Punctuation,
        byte if byte != b'_' && byte.is_ascii_punctuation() => Class::Operator,
        _ => Class::Name,
    }
}

/// Names, numbers, and every other character alone.
fn words(text: &[u8]) -> Vec<&[u8]> {
    let is_word = |&byte: &u8| matches!(class(&[byte]), Class::Name | Class::Number);
    text.chunk_by(|a, b| is_word(a) && is_word(b)).collect()
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// Mostly puts one word in the place of another of its class, which keeps the grammar and upsets the meaning.
pub fn text(random: &mut Rng, input: &[u8], donor: &[u8]) -> Vec<u8> {
    let choice = random.u8(..8);
    let split = if choice < 2 { lines } else { words };
    let (mut pieces, donor, edge) = (split(input), split(donor), EDGES[random.usize(..EDGES.len())].to_string());
    let at = (random.usize(..=pieces.len())..pieces.len()).find(|&at| class(pieces[at]) != Class::Space);
    match at {
        Some(at) if choice > 2 => {
            let mut later = donor[random.usize(..=donor.len())..].iter();
            pieces[at] = match class(pieces[at]) {
                Class::Number if random.bool() => edge.as_bytes(),
                wanted => later.find(|word| class(word) == wanted).copied().unwrap_or_default(),
            };
        }
        _ => rearrange(random, &mut pieces, &donor),
    }
    pieces.concat()
}

/// The header, and then each instruction.
fn instructions(module: &[u8]) -> Vec<Vec<u32>> {
    let mut words = module.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    let mut all = vec![words.by_ref().take(SPIRV_HEADER_WORDS).collect()];
    while let Some(first) = words.next() {
        all.push([first].into_iter().chain(words.by_ref().take((first as usize >> 16).saturating_sub(1))).collect());
    }
    all
}

/// Changes one word, or whole instructions, and keeps their word counts right.
pub fn spirv(random: &mut Rng, input: &[u8], donor: &[u8]) -> Vec<u8> {
    let (mut all, donor) = (instructions(input), instructions(donor));
    let at = random.usize(..all.len());
    let (operand, other) = (random.usize(..all[at].len().max(1)), &donor[random.usize(..donor.len())]);
    let borrowed = other.get(operand).copied().unwrap_or_default();
    match (random.u8(..14), all[at].get_mut(operand)) {
        (0..4, Some(word)) => *word = borrowed,
        (4..6, Some(word)) => *word = word.wrapping_add_signed(random.i32(-3..=3)),
        (6, Some(word)) => *word ^= 1 << random.u8(..32),
        (7, Some(word)) => *word = EDGES[random.usize(..EDGES.len())] as u32,
        // Nearly every opcode and enumerant is this small.
        (8..10, Some(word)) => *word = random.u32(..400) >> random.u8(..4),
        (10, _) => rearrange(random, &mut all[at], other),
        _ => rearrange(random, &mut all, &donor),
    }
    for instruction in all.iter_mut().skip(1).filter(|instruction| !instruction.is_empty()) {
        instruction[0] = (instruction.len() as u32) << 16 | instruction[0] & 0xffff;
    }
    all.into_iter().flatten().flat_map(u32::to_le_bytes).collect()
}

/// Mostly changes one byte, since a program binary states its lengths.
pub fn bytes(random: &mut Rng, input: &[u8], donor: &[u8]) -> Vec<u8> {
    let mut bytes = input.to_vec();
    match (random.u8(..4), bytes.get_mut(random.usize(..=input.len()))) {
        (0, Some(byte)) => *byte = random.u8(..4),
        (1..3, Some(byte)) => *byte = random.choice(donor).copied().unwrap_or_default(),
        _ => rearrange(random, &mut bytes, donor),
    }
    bytes
}
