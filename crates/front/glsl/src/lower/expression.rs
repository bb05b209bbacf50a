//! Expressions. Each is evaluated once, where it is first needed.

use cruller_ir::shader::Intrinsic;
use cruller_ir::{Exit, Flags, Op, Region, Type, Value, Values};

use super::Lowering;
use super::place::Home;
use crate::tree::{Certainty, Expr, ExprId, Kind};

impl Lowering<'_> {
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        let Expr { kind, ty, constant, .. } = self.program[expr];
        // A constant array that has a name keeps it.
        let is_named_array = matches!((kind, ty), (Kind::Variable(_), Type::Array(_)));
        if let Some(constant) = constant.filter(|it| it.certainty == Certainty::Fixed && !is_named_array) {
            self.builder.flags = self.program[expr].precision.flags();
            return self.literal(ty, &mut (constant.start as usize));
        }
        if let Some(value) = self.values[expr].expand() {
            return value;
        }
        let value = self.compute(expr);
        self.values[expr] = value.into();
        value
    }

    /// Takes the scalars of one value from `next` onward.
    fn literal(&mut self, ty: Type, next: &mut usize) -> Value {
        if let Type::Number(scalar, lanes) = ty {
            let lanes = &self.program.scalars[*next..][..lanes.into()];
            *next += lanes.len();
            return if let &[bits] = lanes {
                self.builder.constant(ty, bits)
            } else {
                self.builder.constant_vector(scalar, lanes)
            };
        }
        let count = self.program.types.ir.part_count(ty).unwrap_or(0);
        let parts: Values = (0..count).map(|index| self.literal(self.program.types.part(ty, index), next)).collect();
        self.builder.emit(Op::Construct, ty, &parts)
    }

    fn operand(&mut self, expr: ExprId, index: usize) -> Value {
        self.value(self.program[expr].args[index])
    }

    fn operands(&mut self, expr: ExprId) -> Values {
        (0..self.program[expr].args.len()).map(|index| self.operand(expr, index)).collect()
    }

    /// Appends the node for `expr`, with its type and flags.
    fn emit(&mut self, expr: ExprId, op: Op, args: &[Value]) -> Value {
        let node = &self.program[expr];
        self.builder.flags = node.precision.flags();
        self.builder.flags.set(Flags::PRECISE, self.precise.contains(expr));
        self.builder.emit(op, node.ty, args)
    }

    fn compute(&mut self, expr: ExprId) -> Value {
        let Expr { kind, ty, ref args, .. } = self.program[expr];
        let op = match kind {
            Kind::Op(op) => op,
            Kind::Call(function) => Op::Call(self.functions[function].expect("a function that is called is kept")),
            Kind::Literal => {
                return self.literal(ty, &mut self.program[expr].constant.map_or(0, |it| it.start as usize));
            }
            Kind::Variable(_) | Kind::Temporary | Kind::Part => return self.read(expr),
            Kind::Swizzle(lanes) => {
                let operands = [self.operand(expr, 0), self.lane_list(lanes.into_iter().take(ty.lanes().into()))];
                return self.emit(expr, Op::Swizzle, &operands);
            }
            Kind::Address => return self.reference(args[0]).expect("only memory has its address taken"),
            Kind::Assign => return self.assign(args[0], args[1]),
            Kind::Sequence => return self.operands(expr).pop().expect("a sequence has operands"),
            Kind::Conditional => return self.conditional(expr),
        };
        let operands = self.operands(expr);
        // An array that took its length from its indices has one by now.
        if op == Op::Intrinsic(Intrinsic::ArrayLength)
            && let Some(length) = self.program.types.ir.part_count(self.referent(operands[0]).0)
        {
            return self.builder.int(ty, length.into());
        }
        self.emit(expr, op, &operands)
    }

    /// A vector is read whole where that is safe, so that one load serves all of its lanes.
    fn read(&mut self, place: ExprId) -> Value {
        let node = &self.program[place];
        let (kind, is_lane) = (node.kind, node.args.first().is_some_and(|&whole| self.program[whole].ty.is_vector()));
        if (!is_lane || self.is_shared(place))
            && let Some(reference) = self.reference(place)
        {
            return self.load(place, reference);
        }
        if let Kind::Variable(id) = kind {
            return match self.homes[id] {
                Home::Value(value) => value,
                _ => self.value(self.settled_value(id).expect("a variable is in memory unless its value is known")),
            };
        }
        let operands = self.operands(place);
        match self.program.fixed(self.program[place].args[1]) {
            Some(index) => self.emit(place, Op::Extract(index[0] as u32), &operands[..1]),
            None => self.emit(place, Op::ExtractDynamic, &operands),
        }
    }

    fn conditional(&mut self, expr: ExprId) -> Value {
        let condition = self.operand(expr, 0);
        let result = Some(self.program[expr].ty).filter(|&ty| ty != Type::Void);
        let [then, otherwise]: [Region; 2] = [1, 2].map(|arm| {
            self.builder.open(&[]);
            let value = self.operand(expr, arm);
            self.builder.close(Exit::yielding(result.map(|_| value).as_slice()))
        });
        let Some(&value) = self.builder.add_if(condition, then, otherwise, result.as_slice()).first() else {
            return condition;
        };
        self.builder[value].flags = self.program[expr].precision.flags();
        value
    }
}
