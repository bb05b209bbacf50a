//! Statements, and the rules that keep barriers uniform and memory free of races.

use super::{COUNTERS, Generator, Scope, Type};
use crate::piece::Piece;

/// No loop starts in code that may already run this often.
const HEAVIEST: usize = 40;
const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
const ATOMICS: [&str; 6] = ["add", "xor", "or", "and", "min", "max"];

impl Generator {
    pub(super) fn block(&mut self, depth: u32) -> Piece {
        let count = self.rng.usize(1..5).min(self.fuel + 1);
        Piece::sequence((0..count).map(|_| self.statement(depth)).collect())
    }

    /// A block in a scope of its own, which `enter` sets up.
    fn nested(&mut self, depth: u32, enter: impl FnOnce(&mut Scope)) -> Piece {
        let outer = self.scope.clone();
        enter(&mut self.scope);
        let block = self.block(depth - 1);
        self.scope = outer;
        block
    }

    pub(super) fn statement(&mut self, depth: u32) -> Piece {
        self.fuel = self.fuel.saturating_sub(1);
        let (in_kernel, can_nest) = (self.scope.result.is_none(), depth > 0 && self.fuel > 0);
        let can_wait = self.scope.is_uniform && self.group_items().is_some();
        match self.rng.u32(..32) {
            0..5 if can_nest => self.branch(depth),
            5..9 if can_nest && self.scope.weight < HEAVIEST => self.iteration(depth),
            9 if can_nest => self.switch(depth),
            10..13 => self.jump(),
            13..16 if in_kernel => {
                let ((cell, ty), operator) = (self.own_cell(2), self.pick(&["=", "=", "+="]));
                // Sums of floats are not stored, since one may be a NaN.
                let operator = if ty.is_float() { "=" } else { operator };
                let text = format!("{{ {ty} e = @; @ {operator} e == e ? e : ({ty})(0); }}");
                Piece::statement(text, [self.expression(ty, 2), cell])
            }
            16 if in_kernel => self.atomic(),
            17..20 if can_wait => self.exchange(),
            20 | 21 if !self.helpers.is_empty() => self.call(),
            22 if in_kernel => {
                Piece::statement(self.pick(&["t = s;", "s = t;", "{ S other = s; s = t; t = other; }"]), [])
            }
            23 if in_kernel => Piece::statement("sum = sum * 33 + @;", [self.expression(Type::UINT, 2)]),
            24 => self.through_pointer(),
            25 if in_kernel && self.scope.weight < HEAVIEST => self.sweep(),
            26 if in_kernel => self.twin_stores(),
            27 if in_kernel => match self.rng.u32(..5) {
                0 if self.scope.weight < HEAVIEST => self.crowded_loop(),
                0..3 => self.elementwise(),
                _ => self.field_updates(),
            },
            _ => self.assignment(),
        }
    }

    fn assignment(&mut self) -> Piece {
        let (mut place, mut ty) = self.private_place(None, 2);
        if ty.lanes > 1 && self.one_in(3) {
            place = Piece::frame(format!("@.s{:x}", self.rng.usize(..ty.lanes)), [place]);
            ty.lanes = 1;
        }
        let (operator, depth) = (self.pick(&["=", "=", "+=", "-="]), self.rng.u32(1..4));
        Piece::statement(format!("@ {operator} @;"), [place, self.expression(ty, depth)])
    }

    /// Writes through a pointer that may lead to either of two variables.
    fn through_pointer(&mut self) -> Piece {
        let (first, ty) = self.private_place(None, 1);
        let second =
            Some(self.private_place(Some(ty), 1)).filter(|second| second.1 == ty).map_or(first.clone(), |it| it.0);
        let parts = [self.condition(1), first, second, self.expression(ty, 2)];
        Piece::statement(format!("{{ {ty} *pointer = @ ? &@ : &@; *pointer += @; }}"), parts)
    }

    fn call(&mut self) -> Piece {
        let index = self.rng.usize(..self.helpers.len());
        let (result, params) = (self.helpers[index].result, self.helpers[index].params.clone());
        let arguments: Vec<_> = params.iter().map(|&ty| self.expression(ty, 1)).collect();
        let lent = if self.scope.result.is_some() { "s" } else { self.pick(&["&s", "&t"]) };
        let call = format!("helper{index}(words, reals, id, k, {lent}, lent{})", ", @".repeat(params.len()));
        let (place, ty) = self.private_place(Some(result), 0);
        let converted = self.convert(Piece::frame("result", []), result, ty);
        Piece::statement(
            format!("{{ {result} result = @; @ = @; }}"),
            [Piece::frame(call, arguments), place, converted],
        )
    }

    fn jump(&mut self) -> Piece {
        let jump = match (self.rng.u32(..8), self.scope.result) {
            (0..3, _) if self.scope.can_break => Piece::frame("break;", []),
            (3..6, _) if self.scope.can_continue => Piece::frame("continue;", []),
            (0..8, Some(result)) => Piece::frame("return @;", [self.expression(result, 1)]),
            // Few items return, or little of the kernel would run.
            (7, None) => Piece::frame("{ if ((words[id] & 3) == 0) { sums[id] = sum; return; } }", []),
            _ => return self.assignment(),
        };
        Piece::statement("if (@) @", [self.condition(1), jump])
    }

    fn branch(&mut self, depth: u32) -> Piece {
        let is_uniform = self.one_in(3);
        let mut parts = vec![if is_uniform { self.uniform_condition() } else { self.condition(2) }];
        let text = self.pick(&["if (@) {\n@}", "if (@) {\n@} else {\n@}"]);
        parts.extend(text.matches('@').skip(1).map(|_| self.nested(depth, |scope| scope.is_uniform &= is_uniform)));
        Piece::statement(text, parts)
    }

    fn switch(&mut self, depth: u32) -> Piece {
        let mut labels = ["case 0:", "case 1:", "case 2: case 5:", "case 3:", "case 7:", "default:"];
        self.rng.shuffle(&mut labels);
        let (mut text, mut parts) = ("switch (@) {\n".to_string(), vec![self.index(8, 2)]);
        for label in &labels[..self.rng.usize(1..5)] {
            text += &format!("{label} {{\n@}}{}\n", self.pick(&[" break;", " break;", ""]));
            parts.push(self.nested(depth, |scope| (scope.is_uniform, scope.can_break) = (false, true)));
        }
        Piece::statement(text + "}", parts)
    }

    fn iteration(&mut self, depth: u32) -> Piece {
        let (counter, has_uniform_bound) = (self.name("i"), self.rng.u32(..3) > 0);
        let bound = match (has_uniform_bound, self.rng.bool()) {
            (true, true) => Piece::frame(self.rng.u32(..9).to_string(), []),
            (true, false) => Piece::frame("(@ & 7)", [self.uniform()]),
            (false, _) => Piece::frame("(@ & 7)", [self.expression(Type::INT, 1)]),
        };
        let forms = [
            "for (int $ = 0; $ < @; $++) {\n@}",
            "for (int $ = 0; $ < @; $++) {\n@}",
            "_Pragma(\"unroll\") for (int $ = 0; $ < @; $++) {\n@}",
            "for (int $ = 1; $ <= @; $ += 2) {\n@}",
            "for (int $ = @; $ > 0; $--) {\n@}",
            "for (int $ = @ * 4; $ > 0; $ >>= 1) {\n@}",
            "for (int $ = 0; $ < 5 && $ != @; $++) {\n@}",
            "{ int $ = @; do {\n@} while (--$ > 0); }",
            "for (int $ = 0, $_end = @;; $++) {\n@if ($ >= $_end) break;\n@}",
        ];
        let text = self.pick(&forms).replace('$', &counter);
        // A loop either has barriers or lets items leave it at different times.
        let stays_uniform =
            has_uniform_bound && self.scope.is_uniform && self.group_items().is_some() && self.rng.bool();
        let enter = |scope: &mut Scope| {
            scope.counters.push((counter.clone(), has_uniform_bound));
            scope.weight *= 6;
            (scope.is_uniform, scope.can_break, scope.can_continue) = (stays_uniform, !stays_uniform, !stays_uniform);
        };
        let mut parts = vec![bound];
        // A `continue` before the test would skip it for ever.
        if text.matches('@').count() == 3 {
            parts.push(self.nested(depth, |scope| {
                enter(scope);
                scope.can_continue = false;
            }));
        }
        parts.push(self.nested(depth, enter));
        Piece::statement(text, parts)
    }

    fn atomic(&mut self) -> Piece {
        const EACH: usize = COUNTERS / 8;
        let (kind, index) = (self.rng.usize(..=ATOMICS.len()), self.index(EACH, 1));
        let address = Piece::frame(format!("&counters[{} + (@)]", kind * EACH), [index]);
        match ATOMICS.get(kind) {
            Some(name) => Piece::statement(format!("atomic_{name}(@, @);"), [address, self.expression(Type::UINT, 1)]),
            // Whichever item draws which ticket, the same tickets are drawn.
            None => Piece::statement(
                format!("{{ uint ticket = atomic_inc(@); atomic_add(&counters[{}], ticket * ticket); }}", COUNTERS - 1),
                [address],
            ),
        }
    }

    /// Changes local memory between barriers. Everywhere else it is only read.
    fn exchange(&mut self) -> Piece {
        let tile = self.setting.tile;
        match self.rng.u32(..6) {
            0 => Piece::statement(BARRIER, []),
            1 => {
                let step =
                    format!("if (lid < reach && lid + reach < group) tile[lid] += tile[lid + reach];\n{BARRIER}");
                Piece::statement(format!("{BARRIER}\nfor (int reach = 16; reach > 0; reach >>= 1) {{\n{step}\n}}"), [])
            }
            2 => {
                let text = format!("if (@) atomic_add(&tally[@], @);\n{BARRIER}\nsum += tally[@];\n{BARRIER}");
                Piece::statement(
                    text,
                    [self.condition(1), self.index(4, 1), self.expression(Type::UINT, 1), self.index(4, 1)],
                )
            }
            _ => {
                let index = self.pick(&["lid", "lid", "group - 1 - lid", "(lid + 3) % group"]);
                let guard = if self.rng.bool() { self.condition(1) } else { Piece::frame("1", []) };
                let text = format!(
                    "{{\n{tile} e = @;\nint writes = @;\n{BARRIER}\nif (writes) tile[{index}] = e;\n{BARRIER}\n}}"
                );
                Piece::statement(text, [self.expression(tile, 2), guard])
            }
        }
    }
}
