//! Statements in the shapes that some optimisation looks for, and in shapes that it must leave alone.

use super::{Generator, STRIP, Type};
use crate::piece::Piece;

impl Generator {
    /// A loop of one item over consecutive memory, which may depend on its own earlier trips.
    pub(super) fn sweep(&mut self) -> Piece {
        let count = Piece::frame("(int)(@ % 50)", [self.expression(Type::UINT, 1)]);
        let header = self.pick(&["int j = 0; j < n; j++", "int j = n; j > 0; j--", "uint j = 1; j <= n; j += 2"]);
        let element = self.pick(&["words[j + (id & 7)]", "((global const uchar *)words)[j + 1]", "words[60 - j]", "k"]);
        let stored = self.pick(&["own[j]", "own[j + 1]", "own[2 * j + 1]", "own[55 - j]", "own[3]"]);
        let body = match self.rng.u32(..6) {
            0 => format!("sum {} {element} * j;", self.pick(&["+=", "^=", "|=", "&=", "-=", "*="])),
            1 => format!("sum = {}(sum, (uint){element});", self.pick(&["min", "max"])),
            2 => format!("{stored} = {element} + j; sum += j;"),
            _ => format!("{stored} += {} ^ {element};", self.pick(&["own[j]", "own[j + 1]", "own[2 * j]", "5"])),
        };
        let text = format!("{{ global uint *own = strips + id * {STRIP}; int n = @; for ({header}) {{ {body} }} }}");
        Piece::statement(text, [count])
    }

    /// Arms that end in stores to the same places.
    pub(super) fn twin_stores(&mut self) -> Piece {
        let [first, second] =
            [self.pick(&[0, 1]), self.pick(&[1, 2])].map(|row| format!("strips[id * {STRIP} + {row}]"));
        let last = self.pick(&[&second, &second, &first]).clone();
        let text = format!("if (@) {{ {first} = @; {second} = @; }} else {{ {first} = @; {last} = @; }}");
        let values = [0; 4].map(|_| self.expression(Type::UINT, 1));
        Piece::statement(text, [self.condition(1)].into_iter().chain(values).collect::<Vec<_>>())
    }

    /// The same ops on each lane of a source vector, from memory to memory, perhaps through a loop.
    pub(super) fn elementwise(&mut self) -> Piece {
        let ty = self.setting.row;
        let buffer = if ty.is_float() { "reals" } else { "words" };
        let turned = if ty.lanes == 4 { self.pick(&["", ".yxwz", ".wxyz"]) } else { "" };
        let [a, b] = [0, self.rng.u32(..3)].map(|offset| format!("((global const {ty} *){buffer})[id + {offset}]"));
        let scalar = ty.with_lanes(1);
        let other = self.pick(&["(k & 7)", "(id & 3)", "2"]);
        let value = match self.rng.u32(..3) {
            0 => format!("{a}{turned} + {b}"),
            1 => format!("max({a}{turned}, {b}) * ({scalar}){other}"),
            _ => format!("{a} < {b}{turned} ? {a} : ({ty})(({scalar}){other})"),
        };
        if ty.lanes > 1 && !ty.is_float() && self.one_in(3) {
            return Piece::statement(format!("{{ {ty} blend = {value}; sum += blend.x * 3 + blend.y; }}"), []);
        }
        if self.rng.bool() || self.scope.weight > 1 {
            return Piece::statement(format!("rows[id] = {value};"), []);
        }
        let index = self.pick(&["id + j", "clamp((int)id + j - 2, 0, 40)", "words[id + j] & 31"]);
        let step = format!("total += ((global const {ty} *){buffer})[{index}] * ({scalar}){other};");
        let text = format!("{{ {ty} total = {value}; for (int j = 0; j < (@ & 3); j++) {step} rows[id] = total; }}");
        Piece::statement(text, [self.uniform()])
    }

    /// A loop that carries more sums than there are registers.
    pub(super) fn crowded_loop(&mut self) -> Piece {
        let (count, other) = (self.pick(&[14, 33]), self.pick(&["i", "i", "0"]));
        let each = format!("_Pragma(\"unroll\") for (int i = 0; i < {count}; i++)");
        let step = format!("{each} t[i] += words[id + j] * words[i + j] + (t[{other}] >> 9);");
        let text = format!(
            "{{ uint t[{count}] = {{sum}}; for (int j = 0; j < (@ & 3); j++) {step} {each} sum = sum * 3 + t[i]; }}"
        );
        Piece::statement(text, [self.uniform()])
    }

    /// Fields of the item's own record that are read and written in turn.
    pub(super) fn field_updates(&mut self) -> Piece {
        let element = self.pick(&["uint", "uint", "ushort", "uchar"]);
        let mut update = |_| {
            let [to, from] = [0; 2].map(|_| self.rng.u32(..6));
            format!("own[{to}] {} own[{from}] + 1;", self.pick(&["=", "+=", "^="]))
        };
        let updates: String = (0..7).map(&mut update).collect();
        Piece::statement(
            format!("{{ global {element} *own = (global {element} *)(strips + id * {STRIP}); {updates} }}"),
            [],
        )
    }
}
