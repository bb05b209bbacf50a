//! Expressions without side effects.

use super::{Generator, Type};
use crate::piece::{Kind, Piece};

/// In these, `@` is an operand of the result's type, `$T` is that type, `$U` its unsigned form, `$C` a constant that is
/// not 0 or -1, and `$N` a shift count.
const INTEGER_FORMS: &[&str] = &[
    "@ + @",
    "@ + @",
    "@ - @",
    "@ * @",
    "@ + $C",
    "@ * $C",
    "@ & @",
    "@ | @",
    "@ ^ @",
    "@ & $C",
    "~@",
    "-@",
    "@ << @",
    "@ >> @",
    "@ << $N",
    "@ >> $N",
    "@ / $C",
    "@ % $C",
    "@ / ((@ & ($T)(63)) + ($T)(1))",
    "@ % ((@ & ($T)(127)) | ($T)(1))",
    "min(@, @)",
    "max(@, @)",
    "clamp(@, ($T)(1), ($T)(100))",
    "as_$T(abs(@))",
    "as_$T(abs_diff(@, @))",
    "rotate(@, @)",
    "rotate(@, $N)",
    "clz(@)",
    "popcount(@)",
    "mul_hi(@, @)",
    "add_sat(@, @)",
    "sub_sat(@, @)",
    "hadd(@, @)",
    "bitselect(@, @, @)",
    "@ < @ ? @ : @",
    "select(@, @, @)",
];

/// Adding zero hides which of two zeros `fmin` or `fmax` chose.
const FLOAT_FORMS: &[&str] = &[
    "@ + @",
    "@ + @",
    "@ - @",
    "@ * @",
    "@ * @ + @",
    "@ * $C",
    "@ / $C",
    "@ / @",
    "-@",
    "fabs(@)",
    "sqrt(fabs(@))",
    "fma(@, @, @)",
    "fmin(@, @) + ($T)(0)",
    "fmax(@, @) + ($T)(0)",
    "floor(@)",
    "rint(@)",
    "trunc(@)",
    "@ < @ ? @ : @",
];

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Piece {
        let piece = match self.rng.u32(..if depth == 0 { 1 } else { 16 }) {
            0..3 => return self.leaf(ty, depth),
            3 => {
                let from = self.scalar_type().with_lanes(ty.lanes);
                let value = self.expression(from, depth - 1);
                return self.convert(value, from, ty);
            }
            4 => Piece::frame(
                "@ ? @ : @",
                [self.condition(depth - 1), self.expression(ty, depth - 1), self.expression(ty, depth - 1)],
            ),
            5 if ty.lanes == 1 => self.condition(depth - 1),
            5 | 6 if self.vectors > 0 => self.rearrangement(ty, depth - 1),
            _ => {
                let form = self.pick(if ty.is_float() { FLOAT_FORMS } else { INTEGER_FORMS });
                let (constant, count) = (self.constant(ty), format!("({ty})({})", self.rng.usize(..ty.bits())));
                let text = form.replace("$T", &ty.to_string()).replace("$C", &constant).replace("$N", &count);
                let operands: Vec<_> = form.matches('@').map(|_| self.expression(ty, depth - 1)).collect();
                Piece::frame(text, operands)
            }
        };
        typed(ty, piece)
    }

    /// It is never 0 or -1.
    fn constant(&mut self, ty: Type) -> String {
        if ty.is_float() {
            return format!("({ty})({}f)", self.pick(&["0.5", "1.0", "2.0", "-1.5", "3.0", "0.1", "100.25"]));
        }
        let (power, any) = (1u64 << self.rng.usize(1..ty.bits()), self.rng.u64(..) & !1 | 2);
        let value = self.pick(&[1, 2, 3, 4, 5, 7, 10, 16, 100, 3u64.wrapping_neg(), power, power - 1, any]);
        format!("({ty})(({}){value:#x}ul)", ty.with_lanes(1))
    }

    fn leaf(&mut self, ty: Type, depth: u32) -> Piece {
        let (value, from) = match self.rng.u32(..16) {
            0 | 1 => (Piece::frame(self.constant(ty), []), ty),
            2 => (Piece::frame("0", []), Type::INT),
            3 => (self.uniform(), Type::INT),
            4 | 5 => (self.varying(), Type::INT),
            6..9 => self.shared_read(ty, depth),
            _ => self.private_place(Some(ty), depth),
        };
        let value = typed(from, value);
        self.convert(value, from, ty)
    }

    /// A small `int`, not negative, that is the same throughout the group.
    pub(super) fn uniform(&mut self) -> Piece {
        let mut choices =
            vec!["(int)(k & 7)".to_string(), "(int)(k >> 4 & 3)".into(), "(int)(words[k & 63] & 7)".into()];
        choices.extend(self.scope.counters.iter().filter(|counter| counter.1).map(|counter| counter.0.clone()));
        if self.scope.result.is_none() {
            choices.extend(["(record.a & 7)".into(), "(record.c[k & 1] & 3)".into()]);
        }
        if self.group_items().is_some() {
            choices.extend(["(int)get_group_id(0)".into(), "(int)get_num_groups(1)".into()]);
        }
        Piece::frame(self.pick(&choices), [])
    }

    /// An `int`, not negative, that comes from the item's place or from a loop.
    pub(super) fn varying(&mut self) -> Piece {
        let mut choices = vec!["(int)id".to_string()];
        choices.extend(self.scope.counters.iter().map(|counter| counter.0.clone()));
        if self.scope.result.is_none() {
            choices.extend(["x".into(), "y".into(), "z".into()]);
        }
        if self.group_items().is_some() {
            choices.extend(["lid".into(), "(int)get_local_id(0)".into(), "(int)get_local_id(1)".into()]);
        }
        Piece::frame(self.pick(&choices), [])
    }

    pub(super) fn convert(&mut self, mut value: Piece, mut from: Type, to: Type) -> Piece {
        if from.lanes != to.lanes && from.lanes > 1 {
            value = Piece::frame(format!("@.s{:x}", self.rng.usize(..from.lanes)), [value]);
            from.lanes = 1;
        }
        if from == to {
            return typed(to, value);
        }
        let saturates = !to.is_float() && (from.is_float() || self.one_in(6));
        let text = format!("convert_{}{}(@)", to.with_lanes(from.lanes), if saturates { "_sat" } else { "" });
        typed(to, Piece::frame(text, [value]))
    }

    /// Takes vectors apart, puts them together, or reads their bits as another type.
    fn rearrangement(&mut self, ty: Type, depth: u32) -> Piece {
        let wide = ty.with_lanes(self.pick(&[2, 4, 8]));
        let other = self.scalar_type().unsigned();
        let other = other.with_lanes(ty.bytes() * 8 / other.bits());
        match self.rng.u32(..4) {
            0 if ty.lanes > 1 => {
                let lanes: Vec<_> = (0..ty.lanes).map(|_| self.expression(ty.with_lanes(1), 0)).collect();
                Piece::frame(format!("({ty})({})", vec!["@"; ty.lanes].join(", ")), lanes)
            }
            1 if ty.lanes != 3 && (1..=16).contains(&other.lanes) => {
                Piece::frame(format!("as_{ty}(@)"), [self.expression(other, depth)])
            }
            2 if ty.lanes != 3 && ty.lanes > 1 => {
                Piece::frame("shuffle(@, @)", [self.expression(wide, depth), self.expression(ty.unsigned(), depth)])
            }
            _ => {
                let picks: String = (0..ty.lanes).map(|_| self.rng.usize(..wide.lanes).to_string()).collect();
                Piece::frame(format!("@.s{picks}"), [self.expression(wide, depth)])
            }
        }
    }

    /// An `int` that is 0 or 1.
    pub(super) fn condition(&mut self, depth: u32) -> Piece {
        let (comparison, ty) = (self.pick(&COMPARISONS), self.any_type());
        let piece = match self.rng.u32(..if depth == 0 { 6 } else { 12 }) {
            0 => self.uniform_condition(),
            1 => Piece::frame(format!("@ {comparison} {}", self.rng.u32(..40)), [self.varying()]),
            2 if self.one_in(2) => self.run_test(depth.min(2)),
            2 => Piece::frame(format!("@ {comparison} @"), [self.varying(), self.uniform()]),
            3 | 4 => Piece::frame(
                format!("(@ & {}) != 0", self.pick(&[1, 2, 3, 4, 16])),
                [self.expression(Type::INT, depth)],
            ),
            6 | 7 => Piece::frame(
                self.pick(&["@ && @", "@ || @", "!(@ && @)"]),
                [self.condition(depth - 1), self.condition(depth - 1)],
            ),
            _ => {
                let test = if ty.lanes > 1 { self.pick(&["any", "all"]) } else { "" };
                Piece::frame(
                    format!("{test}(@ {comparison} @)"),
                    [self.expression(ty, depth), self.expression(ty, depth)],
                )
            }
        };
        typed(Type::INT, piece)
    }

    pub(super) fn uniform_condition(&mut self) -> Piece {
        Piece::frame(format!("@ {} {}", self.pick(&COMPARISONS), self.rng.u32(..5)), [self.uniform()])
    }
}

/// Casts a piece to its type, which C's promotions would otherwise change.
fn typed(ty: Type, piece: Piece) -> Piece {
    match piece.kind {
        Kind::Expression(already) if already == ty => piece,
        Kind::Frame if piece.text.chars().all(char::is_alphanumeric) && piece.text != "0" => {
            Piece { kind: Kind::Expression(ty), ..piece }
        }
        Kind::Frame => Piece::new(Kind::Expression(ty), format!("(({ty})({}))", piece.text), piece.children),
        _ => Piece::new(Kind::Expression(ty), format!("(({ty})@)"), [piece]),
    }
}
