//! What can be read and written, with every kind of index that back ends treat differently.

use super::{Generator, INPUT_MASK, SLOTS, Type};
use crate::piece::Piece;

impl Generator {
    /// An index below `length`: constant, uniform, a counter, or anything.
    pub(super) fn index(&mut self, length: usize, depth: u32) -> Piece {
        let any = match self.rng.u32(..if depth == 0 { 7 } else { 9 }) {
            0..3 => return Piece::frame(self.rng.usize(..length).to_string(), []),
            3 => self.uniform(),
            4 | 5 if !self.scope.counters.is_empty() => Piece::frame(self.pick(&self.scope.counters.clone()).0, []),
            4..7 => self.varying(),
            _ => return Piece::frame(format!("@ % {length}"), [self.expression(Type::UINT, depth - 1)]),
        };
        let forms = [format!("@ % {length}"), format!("min(@, {})", length - 1), format!("(@ + 1) % {length}")];
        Piece::frame(self.pick(&forms), [any])
    }

    /// A variable, or an element of one, of the wanted type if there is one.
    pub(super) fn private_place(&mut self, wanted: Option<Type>, depth: u32) -> (Piece, Type) {
        let all = self.scope.variables.clone();
        let suited: Vec<_> = all.iter().filter(|variable| Some(variable.ty) == wanted).cloned().collect();
        let takes_any = suited.is_empty() || self.one_in(3);
        // The later ones are the plain variables.
        let choices = if !takes_any { &suited[..] } else { &all[self.rng.usize(..all.len())..] };
        let variable = self.pick(choices);
        let place = match variable.length {
            0 => Piece::frame(variable.name, []),
            length => Piece::frame(format!("{}[@]", variable.name), [self.index(length, depth)]),
        };
        (place, variable.ty)
    }

    /// A cell of global memory that belongs to this item.
    pub(super) fn own_cell(&mut self, depth: u32) -> (Piece, Type) {
        let (row, column) = (self.setting.row, self.setting.column);
        let (text, ty) = match self.rng.u32(..4) {
            0 => ("rows[@ * items + id]".into(), row),
            1 => ("twin[id + (@) * items]".into(), row),
            2 => ("(k & 1 ? rows : twin)[id + items * (@)]".into(), row),
            _ => (format!("columns[id * {SLOTS} + @]"), column),
        };
        (Piece::frame(text, [Piece::frame("(@)", [self.index(SLOTS, depth)])]), ty)
    }

    fn input_index(&mut self, depth: u32) -> Piece {
        let (stride, offset) = (self.pick(&[2, 3, 4, 8]), self.rng.usize(..4));
        match self.rng.u32(..13) {
            9.. => self.run_index(),
            0 | 1 => Piece::frame(format!("id + {offset}"), []),
            2 => Piece::frame(format!("id * {stride} + {offset}"), []),
            3 => Piece::frame(format!("id * {stride} + @"), [self.index(stride, 0)]),
            4 => Piece::frame("@ + (@ & 63)", [self.varying(), self.uniform()]),
            5 => Piece::frame(format!("clamp(@ - {offset}, 0, {})", self.rng.u32(5..60)), [self.varying()]),
            6 => Piece::frame(format!("@ {}", self.pick(&["/ 2", ">> 2", "^ 1", "& 15", "% 5"])), [self.varying()]),
            7 => Piece::frame(format!("{INPUT_MASK} - (@ & 127)"), [self.varying()]),
            _ => self.index(INPUT_MASK + 1, depth),
        }
    }

    /// Reads memory that other items can see.
    pub(super) fn shared_read(&mut self, wanted: Type, depth: u32) -> (Piece, Type) {
        let (ty, buffer) =
            if wanted.is_float() { (Type::FLOAT.with_lanes(wanted.lanes), "reals") } else { (wanted, "words") };
        match (self.rng.u32(..12), self.group_items()) {
            (0, _) => (Piece::frame("table[@]", [self.index(16, depth)]), Type::INT),
            (1, _) => {
                let member = self.pick(&["a", "b", "c[1]", "d"]);
                (
                    Piece::frame(format!("(int)((global const Record *)words)[@].{member}"), [self.input_index(depth)]),
                    Type::INT,
                )
            }
            (2 | 3, _) if self.scope.result.is_none() => self.own_cell(depth),
            (4..7, Some(items)) => {
                let index = match self.rng.u32(..3) {
                    0 => Piece::frame(
                        self.pick(&["lid", "group - 1 - lid", "max(lid - 1, 0)", "(lid + 1) % group", "0"]),
                        [],
                    ),
                    _ => Piece::frame("(@) % group", [self.index(items, depth)]),
                };
                (Piece::frame("tile[@]", [index]), self.setting.tile)
            }
            (7, _) if ty.lanes > 1 => {
                let text = format!("vload{}(@, (global const {} *){buffer} + 1)", ty.lanes, ty.with_lanes(1));
                (Piece::frame(text, [self.input_index(depth)]), ty)
            }
            _ => (Piece::frame(format!("((global const {ty} *){buffer})[@]"), [self.input_index(depth)]), ty),
        }
    }
}
