//! Bools. Each has a mask in a register, but branches and selects need a flag, and there are only four.
//!
//! So a condition is tested where it is used, which costs no more than testing its mask, and most masks go unread. A
//! conjunction or disjunction is a second comparison, predicated on the first.

use cruller_gen9_isa::{Condition, DataType, Opcode, Operand};
use cruller_ir::{EntityRef, Op, Value};

use super::Selector;
use super::arithmetic::reading;
use super::operands::{data_type, immediate, part};
use crate::machine::{Guard, SPARE_FLAG, SPARE_FLAG_BITS};

/// What the flags hold, since the last label.
#[derive(Default)]
pub(super) struct Flags {
    /// The condition, the channels that tested it, and whether the flag is its opposite.
    contents: [Option<(Value, u8, bool)>; SPARE_FLAG as usize],
    next: usize,
}

/// An instruction that sets flags.
struct Test {
    opcode: Opcode,
    condition: Condition,
    ty: DataType,
    sources: [Operand; 2],
}

fn comparison(op: Op) -> Option<Condition> {
    match op {
        Op::IEq | Op::FEq => Some(Condition::Equal),
        Op::INe | Op::FNe => Some(Condition::NotEqual),
        Op::SLt | Op::ULt | Op::FLt => Some(Condition::Less),
        Op::SLe | Op::ULe | Op::FLe => Some(Condition::LessOrEqual),
        _ => None,
    }
}

impl Selector<'_> {
    fn compare(&mut self, op: Op, condition: Condition, args: &[Value]) -> Test {
        let ty = reading(op, data_type(self.function.ty(args[0])));
        let (a, b) = (self.source(args[0], ty), self.source(args[1], ty));
        let (sources, is_swapped) = self.ordered(a, b);
        Test { opcode: Opcode::Cmp, condition: if is_swapped { condition.swapped() } else { condition }, ty, sources }
    }

    fn run_test(
        &mut self,
        test: &Test,
        channels: u8,
        destination: Operand,
        flag: u8,
    ) -> &mut cruller_gen9_isa::Instruction {
        let instruction = self.push(test.opcode, channels, destination.typed(test.ty), &test.sources);
        (instruction.condition, instruction.flag) = (Some(test.condition), flag);
        instruction
    }

    /// The mask of a comparison.
    pub(super) fn mask(&mut self, value: Value) -> Operand {
        let (node, channels) = (&self.function[value], self.channels(value));
        let test = self.compare(node.op, comparison(node.op).expect("the op compares"), &node.args);
        let mask = self.fresh(channels, test.ty);
        self.run_test(&test, channels, mask, SPARE_FLAG);
        part(mask, 0, DataType::I32)
    }

    /// One instruction that tests whether a condition is `wanted`.
    fn test(&mut self, value: Value, wanted: bool) -> Test {
        let node = &self.function[value];
        let oriented = |condition: Condition| if wanted { condition } else { condition.inverted() };
        match (node.op, comparison(node.op)) {
            (Op::Not, _) => self.test(node.args[0], !wanted),
            (Op::IEq | Op::INe, Some(condition))
                if self.function[node.args[0]].op == Op::And && self.function.as_constant(node.args[1]) == Some(0) =>
            {
                let [a, b] = [0, 1].map(|index| self.logic_source(self.function[node.args[0]].args[index]));
                Test {
                    opcode: Opcode::And,
                    condition: oriented(condition),
                    ty: DataType::I32,
                    sources: self.ordered(a, b).0,
                }
            }
            // No condition is the opposite of these, because of NaN.
            (op, Some(condition)) if wanted || !matches!(op, Op::FLt | Op::FLe) => {
                self.compare(op, oriented(condition), &node.args)
            }
            _ => {
                let mask = self.in_register(self.place(value));
                Test {
                    opcode: Opcode::Cmp,
                    condition: oriented(Condition::NotEqual),
                    ty: DataType::I32,
                    sources: [mask, immediate(0)],
                }
            }
        }
    }

    fn is_chain(&self, value: Value) -> bool {
        let node = &self.function[value];
        match node.op {
            Op::Not => self.is_chain(node.args[0]),
            op => matches!(op, Op::And | Op::Or) && self.use_counts[value.index()] == 1,
        }
    }

    /// Returns whether the flag is the condition's opposite.
    fn evaluate(&mut self, value: Value, channels: u8, flag: u8) -> bool {
        let node = &self.function[value];
        if node.op == Op::Not {
            return !self.evaluate(node.args[0], channels, flag);
        }
        if !self.is_chain(value) {
            let test = self.test(value, true);
            self.run_test(&test, channels, Operand::NULL, flag);
            return false;
        }
        let first = usize::from(self.is_chain(node.args[1]));
        let inverted = self.evaluate(node.args[first], channels, flag);
        let test = self.test(node.args[1 - first], !inverted);
        Guard { flag, inverted: inverted ^ (node.op == Op::Or) }.apply(self.run_test(
            &test,
            channels,
            Operand::NULL,
            flag,
        ));
        inverted
    }

    /// The channels where a condition holds. A test by one channel ignores the execution mask.
    pub(super) fn guard(&mut self, condition: Value, channels: u8) -> Guard {
        let mut contents = self.flags.contents.iter().zip(0..);
        let known = contents.find_map(|(held, flag)| {
            held.filter(|held| (held.0, held.1) == (condition, channels)).map(|held| (flag, held.2))
        });
        let (flag, inverted) = known.unwrap_or_else(|| {
            let index = self.flags.next;
            let inverted = self.evaluate(condition, channels, index as u8);
            (self.flags.contents[index], self.flags.next) =
                (Some((condition, channels, inverted)), (index + 1) % usize::from(SPARE_FLAG));
            (index as u8, inverted)
        });
        Guard { flag, inverted }
    }

    pub(super) fn select(&mut self, value: Value) -> Operand {
        let (node, channels) = (&self.function[value], self.channels(value));
        let own = data_type(node.ty);
        let ty = if own.size() < 4 { DataType::I32 } else { own };
        let [a, b] = [node.args[1], node.args[2]].map(|arm| match self.for_copy(arm) {
            (narrow, _) if own != ty && !narrow.is_immediate() => self.copied(narrow, ty),
            _ => self.whole_source(arm, ty),
        });
        let ((sources, is_swapped), guard) = (self.ordered(a, b), self.guard(node.args[0], channels));
        let result = self.fresh(channels, ty);
        if is_swapped { !guard } else { guard }.apply(self.push(Opcode::Sel, channels, result, &sources));
        part(result, 0, own)
    }

    pub(super) fn ballot(&mut self, vote: Value) -> Operand {
        let flag = SPARE_FLAG_BITS.strided(0);
        let test = self.test(vote, true);
        self.push(Opcode::Mov, 1, flag, &[Operand::immediate(0, DataType::U16)]);
        self.run_test(&test, self.code.width, Operand::NULL, SPARE_FLAG);
        let votes = self.fresh(1, DataType::I64);
        self.push(Opcode::Mov, 1, part(votes, 0, DataType::I32), &[flag]);
        votes
    }
}
