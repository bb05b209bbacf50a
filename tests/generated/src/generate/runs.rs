//! Indices that are regular across neighbouring items most of the time, with the values at which they stop being so.

use super::{Generator, INPUT_MASK, Piece};

/// Added to an id, these make a run cross zero, or the point where a signed or unsigned word wraps.
const STARTS: [&str; 8] = ["1", "3", "16", "-1", "-21", "0x7fffffec", "(int)0x80000005", "-64"];

impl Generator {
    /// An index into the inputs.
    pub(super) fn run_index(&mut self) -> Piece {
        let bounds =
            [format!("@ & {INPUT_MASK}"), format!("min((uint)@, {INPUT_MASK}u)"), format!("clamp(@, 0, {INPUT_MASK})")];
        let depth = self.rng.u32(1..4);
        Piece::frame(self.pick(&bounds), [self.run(depth)])
    }

    /// A comparison of a run with a value that all items share.
    pub(super) fn run_test(&mut self, depth: u32) -> Piece {
        let (cast, test) = (self.pick(&["", "(uint)", "(long)"]), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        Piece::frame(format!("({cast}@ {test} {cast}@)"), [self.run(depth), self.shared_operand()])
    }

    /// An `int`.
    fn run(&mut self, depth: u32) -> Piece {
        let Some(depth) = depth.checked_sub(1) else { return Piece::frame("(@)", [self.varying()]) };
        let (ty, inner) = (self.pick(&["int", "int", "uint", "uint", "long", "ulong"]), self.run(depth));
        let (text, other) = match self.rng.u32(..10) {
            0 | 1 => ("(T)@ + (T)@".into(), self.shared_operand()),
            2 => (format!("(T)@ {} (T)@", self.pick(&["+", "-", "|", "^", "&"])), self.run(depth)),
            3 | 4 => (format!("(T)@ {} (T)@", self.pick(&["*", "-", "&", "& ~", "|", "^"])), self.shared_operand()),
            5 => (format!("(T)@ {} (@ & 7)", self.pick(&["<<", ">>"])), self.shared_operand()),
            6 | 7 => (format!("(T)@ {} (T)((@ & 255) + 1)", self.pick(&["/", "%"])), self.shared_operand()),
            8 => (format!("{}((T)@, (T)@)", self.pick(&["min", "max"])), self.shared_operand()),
            _ => {
                let otherwise = if self.one_in(2) { self.run(depth) } else { self.shared_operand() };
                return Piece::frame("(@ ? @ : @)", [self.run_test(depth), inner, otherwise]);
            }
        };
        // A 64-bit result shows its high half as well.
        let fold = if ty.ends_with("long") && self.one_in(3) { " >> 31" } else { "" };
        Piece::frame(format!("((int)(({}){fold}))", text.replace('T', ty)), [inner, other])
    }

    fn shared_operand(&mut self) -> Piece {
        let constant = match self.rng.u32(..3) {
            0 => self.pick(&STARTS).into(),
            1 => ((1 << self.rng.u32(..8)) - self.rng.i32(0..2)).to_string(),
            _ => self.rng.u32(..60).to_string(),
        };
        match self.rng.u32(..4) {
            0 => Piece::frame(format!("(@ + {constant})"), [self.uniform()]),
            // Constant in fact, but not to the compiler.
            1 => Piece::frame(format!("((@ > 1000) + {constant})"), [self.uniform()]),
            _ => Piece::frame(format!("({constant})"), []),
        }
    }
}
