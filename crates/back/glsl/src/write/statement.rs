//! Declarations and assignments.

use cruller_ir::{Constant, Node, Op, Properties, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Body;
use super::expression::Index;
use super::operator::{Binding, infix};

/// A result or loop parameter, and the value that it is to get.
pub type Move = (Value, Value);
pub type Moves = SmallVec<[Move; 4]>;

impl<'a> Body<'_, 'a> {
    /// Writes those of the nodes that are statements.
    pub(super) fn statements(&mut self, nodes: &'a [Value]) {
        let (function, plan) = (self.function, self.plan);
        let mut statements = nodes.iter().copied().filter(|&value| plan.is_statement(value)).peekable();
        while let Some(value) = statements.next() {
            let node = &function[value];
            match (node.op, &node.args[..]) {
                (op, _) if op.is(Properties::CONTROL) => self.construct(value),
                (Op::Variable, _) => {
                    let initializes =
                        |&next: &Value| matches!(function[next].op, Op::Store(_)) && function[next].args[0] == value;
                    match statements.next_if(initializes).map(|store| function[store].args[1]) {
                        Some(given) if !self.reads_memory_of(given, value) => self.assign(value, given),
                        given => {
                            self.ensure_declared(value);
                            given.into_iter().for_each(|given| self.assign(value, given));
                        }
                    }
                }
                (Op::Store(_), &[place, given]) => self.assign(place, given),
                (Op::Insert(index), &[whole, part]) => self.insert(value, whole, part, Index::Literal(index)),
                (Op::InsertDynamic, &[whole, part, index]) => self.insert(value, whole, part, Index::Value(index)),
                _ if node.ty == Type::Void || !plan.is_used(value) => {
                    self.line("");
                    self.node(node);
                    self.put(";\n");
                }
                _ => self.assign_with(value, |body, place| body.assign_node(place, node)),
            }
        }
    }

    fn reads_memory_of(&self, value: Value, variable: Value) -> bool {
        let mut reads = false;
        self.plan.for_each_read(value, &mut |read| reads |= read == variable);
        reads
    }

    pub(super) fn ensure_declared(&mut self, value: Value) {
        if !self.is_declared(value) {
            self.line("");
            self.declare(value);
            self.put(";\n");
        }
    }

    fn insert(&mut self, value: Value, whole: Value, part: Value, index: Index) {
        if self.is_move(value, whole) {
            self.assign(value, whole);
        }
        self.ensure_declared(value);
        let place = self.text(|body| {
            body.variable(value);
            body.selector(body.function.ty(value), index, false);
        });
        self.assign_to_text(&place, part);
    }

    /// What `write` would write.
    pub(super) fn text(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let start = self.out.len();
        write(self);
        self.out.split_off(start)
    }

    /// Assigns to the variable of a value, declaring it if need be, or to what a reference refers to.
    pub(super) fn assign(&mut self, receiver: Value, given: Value) {
        self.assign_with(receiver, |body, place| match place {
            Some(place) => body.assign_to_text(place, given),
            None => body.expression(given),
        });
    }

    /// `write` gets the text of a place and writes whole statements, or gets nothing and writes an initialiser.
    pub(super) fn assign_with(&mut self, receiver: Value, write: impl FnOnce(&mut Self, Option<&str>)) {
        let (types, ty) = (&self.module.types, self.function.ty(receiver));
        if !self.plan.is_nested(receiver) && !self.is_declared(receiver) {
            if !self.dialect.copies_by_part(types, types.pointee(ty).unwrap_or(ty)) {
                self.line(if self.plan.is_constant(receiver) { "const " } else { "" });
                self.declare(receiver);
                self.put(" = ");
                write(self, None);
                return self.put(";\n");
            }
            self.ensure_declared(receiver);
        }
        let place = self.text(|body| body.expression(receiver));
        write(self, Some(&place));
    }

    fn assign_to_text(&mut self, place: &str, given: Value) {
        match self.nested(given) {
            Some(node) => self.assign_node(Some(place), node),
            None => {
                let source = self.text(|body| body.variable(given));
                self.copy(place, Some(&source), self.function.ty(given));
            }
        }
    }

    fn assign_node(&mut self, place: Option<&str>, node: &'a Node) {
        let Some(place) = place else {
            self.node(node);
            return;
        };
        if self.dialect.copies_by_part(&self.module.types, node.ty) {
            return match node.op {
                Op::Undef => {}
                Op::Const(_) => self.copy(place, None, node.ty),
                Op::Construct => {
                    for (&part, index) in node.args.iter().zip(0..) {
                        let place = self.part_text(place, node.ty, index);
                        self.assign_to_text(&place, part);
                    }
                }
                _ => {
                    let source = self.text(|body| _ = body.node(node));
                    self.copy(place, Some(&source), node.ty);
                }
            };
        }
        self.line("");
        self.update(place, node);
        self.put(";\n");
    }

    fn part_text(&mut self, whole: &str, ty: Type, index: u32) -> String {
        self.text(|body| {
            body.put(whole);
            body.selector(ty, Index::Literal(index), false);
        })
    }

    /// Copies from a place, or else from zero, in as many statements as this version needs.
    fn copy(&mut self, place: &str, source: Option<&str>, ty: Type) {
        let types = &self.module.types;
        if self.dialect.copies_by_part(types, ty) {
            for index in self.spell_parts(ty) {
                let (place, source) =
                    (self.part_text(place, ty, index), source.map(|it| self.part_text(it, ty, index)));
                self.copy(&place, source.as_deref(), types.part(ty, index).unwrap_or_default());
            }
            return;
        }
        self.line(place);
        self.put(" = ");
        match source {
            Some(source) => self.put(source),
            None => self.constant(ty, &Constant::Zero),
        }
        self.put(";\n");
    }

    /// Whether a value is whatever is in a place now.
    fn is_in(&mut self, value: Value, place: &str) -> bool {
        let is_path =
            self.nested(value).is_none_or(|node| matches!(node.op, Op::Load(_) | Op::Extract(_) | Op::Swizzle));
        is_path && self.text(|body| body.expression(value)) == place
    }

    /// Writes an assignment without its semicolon, in the shortest of its forms.
    pub(super) fn update(&mut self, place: &str, node: &'a Node) {
        if self.update_lanes(place, node) {
            return;
        }
        self.put(place);
        if let (Some((symbol, binding)), &[a, b]) = (infix(node.op, node.ty), &node.args[..])
            && !node.ty.is_bool()
        {
            let commutes = node.op.is(Properties::COMMUTATIVE);
            let other =
                if self.is_in(a, place) { Some(b) } else { Some(a).filter(|_| commutes && self.is_in(b, place)) };
            if let Some(other) = other {
                let step = self.function.as_signed(other).filter(|_| binding == Binding::Sum && node.ty.is_int());
                return match (step, node.op) {
                    (Some(1), Op::IAdd) | (Some(-1), Op::ISub) => self.put("++"),
                    (Some(1 | -1), _) => self.put("--"),
                    _ => {
                        self.put(" ");
                        self.right_side(node.op, symbol, "=", other, Binding::Conditional);
                    }
                };
            }
        }
        self.put(" = ");
        self.node(node);
    }

    /// Assigns only the lanes that change, and returns true, if a vector keeps some.
    fn update_lanes(&mut self, place: &str, node: &'a Node) -> bool {
        let (function, plan) = (self.function, self.plan);
        let changes = |&(part, first): &(Value, u64)| {
            function[part].op != Op::Undef && !plan.kept_lanes(part, first).is_some_and(|old| self.is_in(old, place))
        };
        let changed: SmallVec<[(Value, u64); 4]> = plan.parts(node).filter(changes).collect();
        if changed.is_empty() || changed.len() == node.args.len() {
            return false;
        }
        let lanes = || changed.iter().flat_map(|&(part, first)| first..first + u64::from(function.ty(part).lanes()));
        let place = place.to_owned() + &self.text(|body| body.swizzle(lanes().map(Some)));
        let parts: Values = changed.iter().map(|part| part.0).collect();
        match (&parts[..], self.nested(parts[0])) {
            ([_], Some(part)) => self.update(&place, part),
            _ => {
                put!(self, "{place} = ");
                match parts[..] {
                    [part] => self.variable(part),
                    _ => self.constructor(node.ty.with_lanes(lanes().count() as u8), &parts),
                }
            }
        }
        true
    }

    /// Whether giving this value to a receiver takes an assignment.
    pub(super) fn is_move(&self, receiver: Value, given: Value) -> bool {
        self.function[given].op != Op::Undef && self.variables.leader(receiver) != self.variables.leader(given)
    }

    /// Makes the moves as if all at once: no variable is overwritten while another move has yet to read it.
    pub(super) fn moves(&mut self, mut moves: Moves) {
        if let [(receiver, given)] = moves[..] {
            return self.assign(receiver, given);
        }
        let (plan, variables) = (self.plan, self.variables);
        let mut readers = FxHashMap::<Value, i32>::default();
        let count = |readers: &mut FxHashMap<Value, i32>, (receiver, given): Move, change: i32| {
            plan.for_each_read(given, &mut |read| {
                if variables.leader(read) != variables.leader(receiver) {
                    *readers.entry(variables.leader(read)).or_default() += change;
                }
            });
        };
        moves.iter().for_each(|&pending| count(&mut readers, pending, 1));
        let mut saved = Vec::new();
        while !moves.is_empty() {
            let is_free = |&(receiver, _): &Move| readers.get(&variables.leader(receiver)).is_none_or(|&n| n == 0);
            let free = moves.iter().position(is_free);
            let (receiver, given) = moves.remove(free.unwrap_or(0));
            count(&mut readers, (receiver, given), -1);
            if free.is_some() {
                self.assign(receiver, given);
            } else {
                saved.push((receiver, self.save(receiver, given)));
            }
        }
        for (receiver, name) in saved {
            self.ensure_declared(receiver);
            let place = self.text(|body| body.variable(receiver));
            self.copy(&place, Some(&name), self.function.ty(receiver));
        }
    }

    /// Puts a value aside, to break a cycle of moves.
    fn save(&mut self, receiver: Value, given: Value) -> String {
        let name = self.extra_name("next");
        self.line("");
        self.declare_as(receiver, &name);
        if self.dialect.copies_by_part(&self.module.types, self.function.ty(given)) {
            self.put(";\n");
            self.assign_to_text(&name, given);
        } else {
            self.put(" = ");
            self.expression(given);
            self.put(";\n");
        }
        name
    }
}
