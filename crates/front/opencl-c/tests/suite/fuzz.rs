//! Damages the other tests' programs at random. Each must end in a message or in a module that verifies.
//!
//! `CRULLER_FUZZ_CASES` asks for a longer run.

use std::panic::catch_unwind;

use fastrand::Rng;

use crate::{build, files_in};

const PREAMBLE: &str = "#define CHECK(...) (void)(__VA_ARGS__)\n";

/// Names, numbers, and every other character alone.
fn words(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).map(|word| str::from_utf8(word).unwrap()).collect()
}

fn damage(random: &mut Rng, words: &[&str], donor: &[&str]) -> String {
    let mut damaged = words.to_vec();
    for _ in 0..random.usize(1..3) {
        let (at, from) = (random.usize(..damaged.len()), random.usize(..donor.len()));
        let looks_alike =
            |word: &&&str| word.starts_with(char::is_alphanumeric) == damaged[at].starts_with(char::is_alphanumeric);
        match random.u8(0..8) {
            0 => damaged.truncate(at + 1),
            1 => _ = damaged.splice(at..at, donor[from..].iter().copied().take(random.usize(1..12))),
            2 => damaged[at] = "",
            _ => {
                damaged[at] =
                    donor[from..].iter().filter(|word| !word.trim().is_empty()).find(looks_alike).unwrap_or(&"")
            }
        }
    }
    PREAMBLE.to_owned() + &damaged.concat()
}

#[test]
fn damaged_programs_never_panic() {
    let cases = std::env::var("CRULLER_FUZZ_CASES").map_or(2000, |cases| cases.parse().unwrap());
    let mut files = files_in("programs");
    files.sort_by(|a, b| a.0.cmp(&b.0));
    let files: Vec<_> = files.iter().map(|(_, source, options)| (words(source), options)).collect();
    let mut failures = Vec::new();
    for seed in 0..cases {
        let mut random = Rng::with_seed(seed);
        let (words, options) = &files[random.usize(..files.len())];
        let donor = if random.u8(0..4) == 0 { &files[random.usize(..files.len())].0 } else { words };
        let damaged = damage(&mut random, words, donor);
        let ends_well =
            catch_unwind(|| build(&damaged, options)).is_ok_and(|it| it.result.is_some() || it.log.contains("error"));
        if !ends_well {
            let path = format!("{}/fuzz-{seed}.cl", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, damaged).unwrap();
            failures.push(path);
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
