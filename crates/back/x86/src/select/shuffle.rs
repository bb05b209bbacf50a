//! Permutes the lanes of one vector or two.

use cruller_ir::{Op, Scalar};
use smallvec::SmallVec;

use super::{Operand, Selector};
use crate::machine::{Kind, Reg};
use crate::opcode::*;

/// Which word of a few registers, laid end to end, each word of a result comes from. `None` if any will do.
type Picks = SmallVec<[Option<usize>; 16]>;

fn fits(picks: &Picks, pattern: impl Fn(usize) -> usize) -> bool {
    picks.iter().enumerate().all(|(word, pick)| pick.is_none_or(|pick| pick == pattern(word)))
}

/// The 2-bit fields of an immediate under which `pattern(word, field)` gives the picks, where `field_of(word)` says which
/// field governs a word.
fn fields(picks: &Picks, field_of: fn(usize) -> usize, pattern: impl Fn(usize, usize) -> usize) -> Option<[i32; 4]> {
    let mut fields = [0; 4];
    for (index, field) in fields.iter_mut().enumerate() {
        let governed = || picks.iter().enumerate().filter(|&(word, _)| field_of(word) == index);
        let suits =
            |&choice: &usize| governed().all(|(word, pick)| pick.is_none_or(|pick| pick == pattern(word, choice)));
        *field = (0..4).find(suits)? as i32;
    }
    Some(fields)
}

fn packed([a, b, c, d]: [i32; 4]) -> i32 {
    a | b << 2 | c << 4 | d << 6
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, sources: &[Operand], indices: Operand) -> Operand {
        let (first, lanes) = (sources[0], usize::from(self.isa.lanes()));
        if self.kind(first.reg()) == Kind::Mask {
            let numbers = self.shuffle_as(sources, indices, |this, mask| this.convert(Op::SExt, mask, Scalar::I32));
            return self.with(Op::INe, numbers, 0);
        }
        if let Some(indices) = self.words_of(indices.reg()) {
            let regs: SmallVec<[Reg; 4]> =
                sources.iter().flat_map(|source| &source.regs[..first.parts()]).copied().collect();
            let words = first.parts();
            let pick = |word: usize| indices[word / words] as usize % (lanes * sources.len()) * words + word % words;
            return first
                .map(|part| self.pick(&regs, &(0..lanes).map(|word| Some(pick(part * lanes + word))).collect()));
        }
        match *sources {
            _ if first.is_wide() => {
                let [low, high] = [0, 32].map(|shift| {
                    let words = self.shuffle_as(sources, indices, |this, source| {
                        let moved = this.with(Op::LShr, source.as_type(Scalar::I64), shift);
                        this.convert(Op::Trunc, moved, Scalar::I32)
                    });
                    words.reg()
                });
                let interleaved =
                    |part: usize| (0..lanes).map(|word| Some(word % 2 * lanes + (part * lanes + word) / 2)).collect();
                first.map(|part| self.pick(&[low, high], &interleaved(part)))
            }
            [a, b] if self.is_avx512() => a.map(|_| self.permute_two(a.reg(), b.reg(), indices.reg())),
            [a, b] => {
                let [a, b] = [a, b].map(|source| self.shuffle(&[source], indices));
                // The blend reads only the top bit.
                let is_second = self.with(Op::Shl, indices, 28);
                a.map(|_| self.make(Kind::Vector, self.on(BLENDVPS, b.reg()).a(a.reg()).masked(is_second.reg())))
            }
            _ => first.map(|_| self.op2(PERMD, indices.reg(), first.reg())),
        }
    }

    /// Shuffles a 32-bit form of the sources.
    fn shuffle_as(
        &mut self,
        sources: &[Operand],
        indices: Operand,
        form: impl Fn(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let sources: SmallVec<[Operand; 2]> = sources.iter().map(|&source| form(self, source)).collect();
        self.shuffle(&sources, indices)
    }

    /// The low or the high word of each lane of a 64-bit vector.
    pub(super) fn words_at(&mut self, half: usize, regs: [Reg; 2]) -> Reg {
        self.pick(&regs, &(0..usize::from(self.isa.lanes())).map(|word| Some(2 * word + half)).collect())
    }

    fn permute_two(&mut self, a: Reg, b: Reg, indices: Reg) -> Reg {
        self.make(Kind::Vector, self.on(PERMT2D, b).tied(a).a(indices))
    }

    fn control(&mut self, picks: &Picks) -> Reg {
        self.words(|word| picks[word].unwrap_or(0) as u32)
    }

    fn pick(&mut self, regs: &[Reg], picks: &Picks) -> Reg {
        let lanes = picks.len();
        // The registers that matter, in the order of their first words in the result.
        let mut used = SmallVec::<[Reg; 4]>::new();
        let mut renumber = |pick: usize| {
            let reg = regs[pick / lanes];
            if !used.contains(&reg) {
                used.push(reg);
            }
            used.iter().take_while(|&&other| other != reg).count() * lanes + pick % lanes
        };
        let picks: Picks = picks.iter().map(|pick| pick.map(&mut renumber)).collect();
        match used[..] {
            [only] => self.pick_from_one(only, &picks),
            [a, b] if let Some(result) = self.pick_from_two(a, b, &picks) => result,
            _ => {
                let is_early = |pick: &usize| pick / lanes < used.len() / 2;
                let early = self.pick(&used, &picks.iter().map(|pick| pick.filter(is_early)).collect());
                let late = self.pick(&used, &picks.iter().map(|pick| pick.filter(|pick| !is_early(pick))).collect());
                let bits =
                    picks.iter().rev().fold(0, |bits, pick| bits << 1 | u16::from(pick.as_ref().is_some_and(is_early)));
                self.blend_words(bits, early, late)
            }
        }
    }

    /// Shuffles that stay within 128 bits, or move 64 bits at a time, are quicker than the general one.
    fn pick_from_one(&mut self, reg: Reg, picks: &Picks) -> Reg {
        if fits(picks, |word| word) {
            reg
        } else if fits(picks, |_| 0) {
            self.op1(BROADCASTSS, reg)
        } else if let Some(fields) = fields(picks, |word| word % 4, |word, field| word / 4 * 4 + field) {
            self.op1_immediate(PSHUFD, reg, packed(fields))
        } else if let Some(fields) =
            fields(picks, |word| word / 2 % 4, |word, field| word / 8 * 8 + field * 2 + word % 2)
        {
            self.op1_immediate(PERMQ, reg, packed(fields))
        } else {
            let control = self.control(picks);
            let stays = picks.iter().enumerate().all(|(word, pick)| pick.is_none_or(|pick| pick / 4 == word / 4));
            if stays { self.op2(PERMILPS, reg, control) } else { self.op2(PERMD, control, reg) }
        }
    }

    fn pick_from_two(&mut self, a: Reg, b: Reg, picks: &Picks) -> Option<Reg> {
        if let Some(result) = self.pick_within_quarters(a, b, picks) {
            return Some(result);
        }
        if self.is_avx512() {
            let control = self.control(picks);
            return Some(self.permute_two(a, b, control));
        }
        if let Some([low, high, ..]) = fields(picks, |word| word / 4, |word, field| field * 4 + word % 4) {
            return Some(self.pick_halves(a, b, low, high));
        }
        let (gathered, picks) = self.gather_words(a, b, picks)?;
        Some(self.pick_from_one(gathered, &picks))
    }

    /// Brings the words that are wanted from two of AVX2's registers into one, and says where they went.
    fn gather_words(&mut self, a: Reg, b: Reg, picks: &Picks) -> Option<(Reg, Picks)> {
        let wanted = picks.iter().flatten().fold(0u16, |wanted, pick| wanted | 1 << pick);
        let moved = |place: &dyn Fn(usize) -> usize| picks.iter().map(|pick| pick.map(place)).collect();
        // The lowest and the highest of at most two bits.
        let ends =
            |bits: u16| (bits.count_ones() <= 2).then(|| [bits.trailing_zeros(), bits.ilog2()].map(|bit| bit as usize));
        if wanted & wanted >> 8 == 0 {
            return Some((self.blend_words(wanted >> 8, b, a), moved(&|pick| pick % 8)));
        }
        let columns = [wanted, wanted >> 8].map(|words| ends((words | words >> 4) & 15));
        if let [Some(first), Some(second)] = columns {
            let gathered = self.op2_immediate(
                SHUFPS,
                a,
                b,
                packed([first[0], first[1], second[0], second[1]].map(|at| at as i32)),
            );
            let place =
                |pick: usize| pick % 8 / 4 * 4 + pick / 8 * 2 + usize::from(pick % 4 != [first, second][pick / 8][0]);
            return Some((gathered, moved(&place)));
        }
        let [low, high] = ends((0..4).map(|half| u16::from(wanted >> (4 * half) & 15 != 0) << half).sum())?;
        Some((
            self.pick_halves(a, b, low as i32, high as i32),
            moved(&|pick| usize::from(pick / 4 != low) * 4 + pick % 4),
        ))
    }

    /// Two of the four halves of two registers.
    fn pick_halves(&mut self, a: Reg, b: Reg, low: i32, high: i32) -> Reg {
        match (low, high) {
            (0, 2) => self.join_halves([a, b]),
            (0, 3) => self.blend_words(0xf0, b, a),
            _ => self.op2_immediate(PERM2F128, a, b, low | high << 4),
        }
    }

    /// The instructions that do the same in each 128 bits of two registers.
    fn pick_within_quarters(&mut self, a: Reg, b: Reg, picks: &Picks) -> Option<Reg> {
        let lanes = picks.len();
        for (opcode, start) in [(UNPCKLPS, 0), (UNPCKHPS, 2)] {
            if fits(picks, |word| word % 2 * lanes + word / 4 * 4 + start + word % 4 / 2) {
                return Some(self.op2(opcode, a, b));
            }
        }
        for count in 1..4 {
            if fits(picks, |word| (word % 4 + count) / 4 * lanes + word / 4 * 4 + (word + count) % 4) {
                return Some(self.op2_immediate(PALIGNR, b, a, 4 * count as i32));
            }
        }
        let fields = fields(picks, |word| word % 4, |word, field| word % 4 / 2 * lanes + word / 4 * 4 + field)?;
        Some(self.op2_immediate(SHUFPS, a, b, packed(fields)))
    }
}
