//! Expressions, evaluated from left to right as clang does.

use cruller_ir::{self as ir, Class, Exit, Op, Value, Values};

use super::Role;
use super::body::Body;
use super::objects::Memory;
use crate::limits;
use crate::tree::{Expr, ExprId, ExprKind, FunctionId, Operands};
use crate::types::{Modifiers, Space, Type, pointer_into};

/// The most ops that are computed needlessly so that `?:`, `&&` and `||` need no branch. In the library, which
/// is written for it, there is no limit.
const SPECULATED_OPS: u32 = 8;

impl Body<'_> {
    /// Runs `lower` one level further down an expression, unless that is too deep.
    #[inline]
    pub fn descend<T>(&mut self, expression: ExprId, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.height == limits::EXPRESSION_HEIGHT {
            self.too_deep(expression);
            return None;
        }
        self.height += 1;
        let result = lower(self);
        self.height -= 1;
        Some(result)
    }

    #[cold]
    fn too_deep(&mut self, expression: ExprId) {
        if !self.context.diagnostics.has_errors() {
            let message = format!("this expression chains more than {} operators", limits::EXPRESSION_HEIGHT);
            self.context.diagnostics.error(self.program[expression].span, message);
        }
    }

    /// The value of a scalar, vector or pointer. That of an aggregate or `void` means nothing.
    #[inline]
    pub fn value(&mut self, expression: ExprId) -> Value {
        let ty = self.program[expression].ty.ty;
        let value = self.descend(expression, |this| this.evaluate(expression, ty));
        value.unwrap_or_else(|| self.b.undef(ty.to_ir()))
    }

    fn evaluate(&mut self, expression: ExprId, ty: Type) -> Value {
        match self.program[expression].kind {
            ExprKind::Op(op, operands) => self.operation(expression, op, ty, operands, false),
            ExprKind::Rotated(op, operands) => self.operation(expression, op, ty, operands, true),
            ExprKind::Constant(_) if ty == Type::Void => self.b.undef(ir::Type::BOOL),
            ExprKind::Constant(bits) => self.b.constant(ty.to_ir(), bits),
            _ if ty.is_aggregate() => self.memory(expression).address,
            ExprKind::Retype(inner) => self.value(inner),
            ExprKind::Deref(pointer) if ty == Type::Void => self.value(pointer),
            ExprKind::AddressOf(object) => self.address(object, ty),
            ExprKind::Conditional(condition, then, otherwise) => self.conditional(condition, [then, otherwise], ty),
            ExprKind::Assign { target, value, gives_previous } => self.assign(target, value, gives_previous),
            ExprKind::Previous => self.previous(),
            ExprKind::Call(function, arguments) => self.call(expression, function, arguments, None),
            ExprKind::Then(statement, value) => {
                self.enclosed(statement);
                self.value(value)
            }
            _ => self.read_object(expression),
        }
    }

    #[inline(never)]
    fn read_object(&mut self, expression: ExprId) -> Value {
        let place = self.place(expression);
        self.load(place)
    }

    /// Where the value of an aggregate that is not an object can be found.
    pub fn aggregate(&mut self, expression: ExprId) -> Memory {
        let ty = self.program[expression].ty.ty;
        match self.program[expression].kind {
            ExprKind::Retype(inner) => self.memory(inner),
            ExprKind::Then(statement, value) => {
                self.enclosed(statement);
                self.memory(value)
            }
            ExprKind::Assign { target, value, .. } => Memory { address: self.assign(target, value, false), align: 1 },
            kind => {
                let result = self.allocate(self.layout(ty));
                if let ExprKind::Call(function, arguments) = kind {
                    self.call(expression, function, arguments, Some(result.address));
                } else if let ExprKind::Conditional(condition, then, otherwise) = kind {
                    let condition = self.value(condition);
                    let [then, otherwise] = [then, otherwise].map(|arm| {
                        self.b.open(&[]);
                        let from = self.memory(arm);
                        self.copy(result, from, ty);
                        self.b.close(Exit::yielding(&[]))
                    });
                    self.b.add_if(condition, then, otherwise, &[]);
                }
                result
            }
        }
    }

    fn private_copy(&mut self, from: Memory, ty: Type) -> Value {
        let copy = self.allocate(self.layout(ty));
        self.copy(copy, from, ty);
        copy.address
    }

    #[inline(never)]
    fn address(&mut self, object: ExprId, pointer: Type) -> Value {
        let outer = std::mem::replace(&mut self.takes_address, true);
        let memory = self.memory(object);
        self.takes_address = outer;
        // An array in a struct value, as in `(0, s).array`, counts as private wherever the struct was.
        if self.b.ty(memory.address) == pointer.to_ir() {
            memory.address
        } else {
            self.private_copy(memory, self.program[object].ty.ty)
        }
    }

    fn operation(&mut self, expression: ExprId, op: Op, ty: Type, operands: Operands, rotated: bool) -> Value {
        let mut values: Values = self.program[operands].iter().map(|&operand| self.value(operand)).collect();
        if rotated {
            values.rotate_left(1);
        }
        let value = self.b.emit(op, ty.to_ir(), &values);
        if op.may_be_inexact(ty.to_ir()) {
            self.b[value].flags = self.licences;
        } else if op.signature().is_some_and(|signature| signature.class == Class::Float) {
            self.b[value].flags = self.licences - cruller_ir::Flags::INEXACT;
        }
        if self.program.contracted.contains(expression) {
            self.b[value].flags |= cruller_ir::Flags::CONTRACTED;
        }
        value
    }

    #[inline(never)]
    fn conditional(&mut self, condition: ExprId, arms: [ExprId; 2], ty: Type) -> Value {
        let condition = self.value(condition);
        let mut budget = SPECULATED_OPS;
        if ty != Type::Void && (self.is_builtin || arms.iter().all(|&arm| self.is_cheap(arm, &mut budget))) {
            let [then, otherwise] = arms.map(|arm| self.value(arm));
            return match (ty, self.b.as_constant(then), self.b.as_constant(otherwise)) {
                (Type::BOOL, _, Some(0)) => self.b.binary(Op::And, condition, then),
                (Type::BOOL, Some(1), _) => self.b.binary(Op::Or, condition, otherwise),
                _ => self.b.select(condition, then, otherwise),
            };
        }
        let count = usize::from(ty != Type::Void);
        let [then, otherwise] = arms.map(|arm| {
            self.b.open(&[]);
            let value = self.value(arm);
            self.b.close(Exit::yielding(&[value][..count]))
        });
        self.b.add_if(condition, then, otherwise, &[ty.to_ir()][..count]).pop().unwrap_or(condition)
    }

    /// Whether an expression has no effect, cannot fault, and fits in what is left of `budget`.
    fn is_cheap(&self, expression: ExprId, budget: &mut u32) -> bool {
        let Expr { kind, ty, .. } = self.program[expression];
        let operands: &[ExprId] = match kind {
            _ if ty.is(Modifiers::VOLATILE) || ty.ty.is_aggregate() => return false,
            ExprKind::Constant(_) => return true,
            ExprKind::Variable(id) => return self.program.variables[id].is_automatic(),
            ExprKind::Retype(inner) | ExprKind::Swizzle(inner, _) => &[inner],
            ExprKind::Conditional(condition, then, otherwise) => &[condition, then, otherwise],
            ExprKind::Op(op, operands) | ExprKind::Rotated(op, operands)
                if op.is_pure() && !matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt) =>
            {
                &self.program[operands]
            }
            _ => return false,
        };
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        operands.iter().all(|&operand| self.is_cheap(operand, budget))
    }

    #[inline(never)]
    fn assign(&mut self, target: ExprId, value: ExprId, gives_previous: bool) -> Value {
        let place = self.place(target);
        let outer = self.assignment.replace((place, None));
        let stored = self.store_expression(place, value);
        let previous = std::mem::replace(&mut self.assignment, outer).and_then(|(_, previous)| previous);
        previous.filter(|_| gives_previous).unwrap_or(stored)
    }

    #[inline(never)]
    fn previous(&mut self) -> Value {
        let (place, _) = self.assignment.expect("`Previous` is made only within an assignment");
        let previous = self.load(place);
        self.assignment = Some((place, Some(previous)));
        previous
    }

    #[inline(never)]
    fn call(&mut self, call: ExprId, function: FunctionId, arguments: Operands, result: Option<Value>) -> Value {
        let span = self.program[call].span;
        let id = self.lowering.function(self.program, self.context, self.module, (function, Role::Callee), span);
        if self.program.functions[function].builtin.is_none() {
            self.lowering.calls.entry(self.function).or_default().push((function, span));
        }
        let mut values: Values = result.into_iter().collect();
        for &argument in &self.program[arguments] {
            let value = match self.program[argument].ty.ty {
                ty @ Type::Record(_) => {
                    if self.module[id].ty(self.module[id].params()[values.len()]) != pointer_into(Space::Private) {
                        self.context.diagnostics.error(span, "a kernel in another file cannot be passed a struct");
                    }
                    let from = self.memory(argument);
                    self.private_copy(from, ty)
                }
                _ => self.value(argument),
            };
            values.push(value);
        }
        self.b.emit(Op::Call(id), self.module[id].result, &values)
    }
}
