//! Expressions, with no more parentheses than they need.

use cruller_ir::{Constant, Node, Op, Scalar, Type, Value, Yields};

use super::Body;
use super::operator::{Binding, infix, opposite};
use crate::Style;

/// Which part of a whole.
#[derive(Clone, Copy)]
pub enum Index {
    Literal(u32),
    Value(Value),
}

impl<'a> Body<'_, 'a> {
    /// The node of a value that is spelled out where it is used.
    pub(super) fn nested(&self, value: Value) -> Option<&'a Node> {
        self.plan.is_nested(value).then(|| &self.function[value])
    }

    /// Writes a use of a value, in a place that needs it to bind at least this tightly.
    pub(super) fn operand(&mut self, value: Value, needed: Binding) {
        self.enclosing(needed, |body| body.same(value));
    }

    pub(super) fn expression(&mut self, value: Value) {
        self.operand(value, Binding::Conditional);
    }

    /// Puts parentheses around what `write` writes, if that turns out to bind too loosely.
    fn enclosing(&mut self, needed: Binding, write: impl FnOnce(&mut Self) -> Binding) {
        let start = self.out.len();
        if write(self) < needed {
            self.out.insert(start, '(');
            self.put(")");
        }
    }

    /// Writes a condition, or its opposite.
    pub(super) fn condition(&mut self, value: Value, holds: bool, needed: Binding) {
        if holds { self.operand(value, needed) } else { self.enclosing(needed, |body| body.negation(value)) }
    }

    fn negation(&mut self, value: Value) -> Binding {
        match self.nested(value).map(|node| (node.op, opposite(node.op), &node.args[..])) {
            Some((Op::Not, _, &[inner])) => self.same(inner),
            Some((Op::IEq | Op::INe | Op::FEq | Op::FNe, Some(op), &[a, b])) | Some((_, Some(op), &[b, a])) => {
                self.binary(op, Type::BOOL, a, b)
            }
            _ => self.prefix("!", value),
        }
    }

    fn prefix(&mut self, symbol: &str, value: Value) -> Binding {
        self.put(symbol);
        self.operand(value, Binding::Postfix);
        Binding::Prefix
    }

    /// Writes what a node computes, and tells how tightly that binds.
    pub(super) fn node(&mut self, node: &'a Node) -> Binding {
        let (function, ty) = (self.function, node.ty);
        let start = self.out.len();
        match (node.op, &node.args[..]) {
            (Op::Const(bits), _) if ty.scalar().is_some() => self.lanes(ty, &[bits]),
            (Op::Const(_) | Op::Undef, _) => self.constant(ty, &Constant::Zero),
            (Op::ConstVector(list), _) => self.lanes(ty, &function[list]),
            (Op::Global(id), _) => self.put(&self.module[id].name),

            (Op::Load(_), &[whole]) => self.operand(whole, Binding::Postfix),
            (Op::Bitcast | Op::Construct, &[same]) if function.ty(same) == ty => return self.same(same),
            (Op::Access | Op::ExtractDynamic, &[whole, index]) => self.part(whole, Index::Value(index)),
            (Op::Extract(index), &[whole]) => self.part(whole, Index::Literal(index)),
            (Op::Swizzle, &[vector, lanes]) if function.ty(vector).is_vector() => {
                self.operand(vector, Binding::Postfix);
                self.swizzle((0..ty.lanes().into()).map(|lane| function.constant_lane(lanes, lane)));
            }
            (Op::Swizzle | Op::Splat, &[scalar, ..]) => self.constructor(ty, &[scalar]),
            (Op::Construct, parts) => self.constructor(ty, parts),

            (Op::INeg | Op::FNeg, &[a]) => return self.prefix("-", a),
            (Op::Not, &[a]) if ty == Type::BOOL => return self.negation(a),
            (Op::Not, &[a]) if !ty.is_bool() => return self.prefix("~", a),
            (Op::FastRcp, &[a]) => {
                let scalar = ty.scalar().unwrap_or(Scalar::F32);
                self.literal(scalar, scalar.float_bits(1.0));
                self.put(" / ");
                self.operand(a, Binding::Prefix);
                return Binding::Product;
            }
            (Op::Select, &[condition, a, b]) if function.ty(condition) == Type::BOOL => {
                return self.conditional(condition, a, b);
            }
            (Op::All | Op::Any, &[lanes]) => match self.nested(lanes).map(|lanes| (node.op, lanes.op, &lanes.args[..]))
            {
                Some((Op::All, op @ (Op::IEq | Op::FEq), &[a, b]) | (Op::Any, op @ (Op::INe | Op::FNe), &[a, b])) => {
                    return self.binary(op, Type::BOOL, a, b);
                }
                _ if function.ty(lanes) == Type::BOOL => return self.same(lanes),
                _ => self.call(node),
            },
            (op, &[a, b]) if infix(op, ty).is_some() => return self.binary(op, ty, a, b),
            _ => self.call(node),
        }
        if self.out[start..].starts_with('-') { Binding::Prefix } else { Binding::Postfix }
    }

    /// Writes a value as it is.
    fn same(&mut self, value: Value) -> Binding {
        let Some(node) = self.nested(value) else {
            self.variable(value);
            return Binding::Postfix;
        };
        self.node(node)
    }

    pub(super) fn conditional(&mut self, condition: Value, a: Value, b: Value) -> Binding {
        let truth = |value: Value| self.function.as_constant(value).filter(|_| self.function.ty(value) == Type::BOOL);
        let (holds, symbol, binding, rest) = match (truth(a), truth(b)) {
            (_, Some(0)) => (true, " && ", Binding::And, a),
            (Some(0), _) => (false, " && ", Binding::And, b),
            (Some(_), _) => (true, " || ", Binding::Or, b),
            (_, Some(_)) => (false, " || ", Binding::Or, a),
            _ => {
                self.operand(condition, Binding::Or);
                self.put(" ? ");
                self.operand(a, Binding::Or);
                self.put(" : ");
                self.expression(b);
                return Binding::Conditional;
            }
        };
        self.condition(condition, holds, binding);
        self.put(symbol);
        self.operand(rest, binding);
        binding
    }

    fn binary(&mut self, op: Op, ty: Type, mut a: Value, mut b: Value) -> Binding {
        let Some((mut symbol, binding)) = infix(op, ty) else { unreachable!("the caller found an operator") };
        // What varies comes first, as people write it and as GLSL ES 1.00 wants a loop's test.
        if binding == Binding::Relation && self.plan.is_constant(a) && !self.plan.is_constant(b) {
            (a, b, symbol) = (b, a, if symbol == "<" { ">" } else { ">=" });
        }
        let is_clear = self.style == Style::Minified || !binding.is_obscure();
        let repeats = self.nested(a).is_some_and(|left| left.op == op);
        let left = if is_clear || repeats { binding } else { Binding::Prefix };
        if is_arithmetic(op) && binding != Binding::Shift && !self.is_uniform(b) {
            self.narrowed(a, left);
        } else {
            self.operand(a, left);
        }
        self.put(" ");
        self.right_side(op, symbol, "", b, if is_clear { binding.tighter() } else { Binding::Prefix });
        binding
    }

    /// Writes an operator and its right operand. `suffix` makes it a compound assignment.
    pub(super) fn right_side(&mut self, op: Op, symbol: &str, suffix: &str, b: Value, needed: Binding) {
        let (function, ty) = (self.function, self.function.ty(b));
        let negative = ty.scalar().zip(function.as_constant(b)).filter(|&(scalar, bits)| {
            let is_ordinary =
                if scalar.is_float() { scalar.float(bits).is_finite() } else { bits != scalar.sign_bit() };
            bits & scalar.sign_bit() != 0 && !scalar.is_unsigned() && is_ordinary
        });
        if let (Op::IAdd | Op::FAdd, Some((scalar, bits))) = (op, negative) {
            put!(self, "-{suffix} ");
            let magnitude = if op == Op::FAdd { bits ^ scalar.sign_bit() } else { bits.wrapping_neg() & scalar.mask() };
            return self.literal(scalar, magnitude);
        }
        [symbol, suffix, " "].into_iter().for_each(|text| self.put(text));
        // A shift count may have either signedness.
        let is_alike = |count: Value| function.ty(count).is_int() && function.ty(count).lanes() == ty.lanes();
        let b = match (op, self.nested(b)) {
            (Op::Shl | Op::LShr | Op::AShr, Some(Node { op: Op::Bitcast, args, .. })) if is_alike(args[0]) => args[0],
            _ => b,
        };
        if is_arithmetic(op) { self.narrowed(b, needed) } else { self.operand(b, needed) }
    }

    /// Whether a vector is written as one scalar for all lanes.
    pub(super) fn is_uniform(&self, value: Value) -> bool {
        self.nested(value).is_some_and(|node| node.ty.is_vector() && matches!(node.op, Op::Splat | Op::Const(_)))
    }

    /// Writes an operand where GLSL would spread a scalar over the lanes by itself.
    pub(super) fn narrowed(&mut self, value: Value, needed: Binding) {
        match self.nested(value).map(|node| (node.op, node.ty, &node.args)) {
            Some((Op::Splat, _, args)) => self.operand(args[0], needed),
            Some((Op::Const(bits), Type::Number(scalar, _), _)) => self.literal(scalar, bits),
            _ => self.operand(value, needed),
        }
    }

    pub(super) fn constructor(&mut self, ty: Type, parts: &[Value]) {
        let is_table = matches!(ty, Type::Array(_)) && parts.len() > 4 && self.style == Style::Readable;
        let per_line = if matches!(self.module.types.part(ty, 0), Some(Type::Number(_, 1))) { 8 } else { 1 };
        self.ty(ty);
        self.put("(");
        for (index, &part) in parts.iter().enumerate() {
            if is_table && index % per_line == 0 {
                self.put(if index == 0 { "\n" } else { ",\n" });
                self.line("    ");
            } else {
                self.separate(index);
            }
            match (ty, self.function.as_constant(part)) {
                (Type::Number(scalar, _), Some(bits)) if !self.function.ty(part).is_vector() => {
                    self.argument_literal(scalar, bits);
                }
                _ => self.expression(part),
            }
        }
        self.put(")");
    }

    pub(super) fn swizzle(&mut self, lanes: impl Iterator<Item = Option<u64>>) {
        self.put(".");
        for lane in lanes {
            match lane.and_then(|lane| ["x", "y", "z", "w"].get(lane as usize)) {
                Some(letter) => self.put(letter),
                None => self.unspellable = Some(Op::Swizzle),
            }
        }
    }

    /// Writes a lane, column, element or member of a value or reference.
    pub(super) fn part(&mut self, whole: Value, index: Index) {
        let start = self.out.len();
        self.operand(whole, Binding::Postfix);
        let ty = self.function.ty(whole);
        self.selector(self.module.types.pointee(ty).unwrap_or(ty), index, self.out.len() == start);
    }

    /// What follows a whole to name its part. A block without an instance name is not written, nor the dot after it.
    pub(super) fn selector(&mut self, whole: Type, index: Index, is_anonymous: bool) {
        let module = self.module;
        let constant = match index {
            Index::Value(value) => self.function.as_constant(value).map_or(index, |bits| Index::Literal(bits as u32)),
            Index::Literal(_) => index,
        };
        match (whole, constant) {
            (Type::Struct(id), Index::Literal(index)) => {
                self.put(if is_anonymous { "" } else { "." });
                self.put(&module.names[module.types[id].members[index as usize].name]);
            }
            // Folding can put an index out of range in code that never runs, and compilers refuse a literal one.
            (_, Index::Literal(index)) => {
                let last = module.types.part_count(whole).map_or(i32::MAX as u32, |count| count - 1);
                let index = if index <= last { index } else { 0 };
                if whole.is_vector() { self.swizzle([Some(index.into())].into_iter()) } else { put!(self, "[{index}]") }
            }
            (_, Index::Value(index)) => {
                self.put("[");
                self.expression(index);
                self.put("]");
            }
        }
    }
}

/// Whether an operator takes a scalar beside a vector.
fn is_arithmetic(op: Op) -> bool {
    op.signature().is_some_and(|signature| signature.yields == Yields::Same)
}
