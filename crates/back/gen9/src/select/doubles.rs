//! Ops on 64 bits, under the low-power parts' rule that a channel's operands lie in the same qword of their registers.

use cruller_gen9_isa::{DataType, Opcode, Operand};
use cruller_ir::Value;
use smallvec::SmallVec;

use super::Selector;
use super::operands::part;
use crate::machine::{Guard, SPARE_FLAG, from_channel};

/// An operand of a step of a macro.
#[derive(Clone, Copy)]
enum Term {
    Constant(f64),
    /// The operation's own operand.
    Given(usize),
    /// The result of an earlier step. Step 0 is the hardware's estimate.
    Step(usize),
}

/// `sum + factor * other`, or minus that product, and the special accumulator for the result.
struct Refinement(Term, bool, Term, Term, Option<u8>);

use Term::{Constant, Given, Step};

const ADD: bool = false;
const SUBTRACT: bool = true;

/// The steps that Intel defines for a correctly rounded quotient, from an estimate of the reciprocal.
const DIVISION: [Refinement; 10] = [
    Refinement(Constant(0.0), ADD, Given(0), Step(0), Some(1)),
    Refinement(Constant(1.0), SUBTRACT, Given(1), Step(0), Some(2)),
    Refinement(Given(0), SUBTRACT, Given(1), Step(1), Some(3)),
    Refinement(Step(0), ADD, Step(2), Step(0), Some(4)),
    Refinement(Constant(1.0), SUBTRACT, Given(1), Step(4), Some(5)),
    Refinement(Step(0), ADD, Step(2), Step(4), Some(6)),
    Refinement(Step(1), ADD, Step(3), Step(4), Some(7)),
    Refinement(Step(4), ADD, Step(6), Step(5), Some(0)),
    Refinement(Given(0), SUBTRACT, Given(1), Step(7), Some(1)),
    Refinement(Step(7), ADD, Step(9), Step(8), None),
];

/// The same for a square root, from an estimate of its reciprocal.
const SQUARE_ROOT: [Refinement; 10] = [
    Refinement(Constant(0.0), ADD, Constant(0.5), Step(0), Some(1)),
    Refinement(Constant(0.0), ADD, Given(0), Step(0), Some(2)),
    Refinement(Constant(0.5), SUBTRACT, Step(2), Step(1), Some(3)),
    Refinement(Constant(1.0), ADD, Constant(1.5), Step(3), Some(5)),
    Refinement(Constant(0.0), ADD, Step(3), Step(2), Some(6)),
    Refinement(Constant(0.0), ADD, Step(3), Step(1), Some(7)),
    Refinement(Step(2), ADD, Step(4), Step(5), Some(6)),
    Refinement(Step(1), ADD, Step(4), Step(6), Some(5)),
    Refinement(Given(0), SUBTRACT, Step(7), Step(7), Some(1)),
    Refinement(Step(7), ADD, Step(9), Step(8), None),
];

impl Selector<'_> {
    pub(super) fn join_halves(&mut self, channels: u8, low: Value, high: Value) -> Operand {
        let whole = self.fresh(channels, DataType::I64);
        for (half, byte) in [(low, 0), (high, 4)] {
            let (source, ty) = self.for_copy(half);
            self.push(Opcode::Mov, channels, part(whole, byte, ty), &[source]);
        }
        whole
    }

    /// A narrower source, with a qword for each channel.
    pub(super) fn spread(&mut self, source: Operand) -> Operand {
        if source.ty.size() == 8 || source.ty.size() == 4 && source.region.is_scalar() {
            return source;
        }
        let channels = self.channels_of(source);
        let ty = if source.ty.size() == 4 { source.ty } else { DataType::I32 };
        let spread = part(self.fresh(channels, DataType::I64), 0, ty);
        self.push(Opcode::Mov, channels, spread, &[source]);
        spread
    }

    pub(super) fn convert_wide(&mut self, channels: u8, source: Operand, to: DataType) -> Operand {
        let (source, result) = (self.spread(source), part(self.fresh(channels, DataType::I64), 0, to));
        self.push(Opcode::Mov, channels, result.strided((8 / to.size()) as u8), &[source]);
        if to.size() == 8 || channels == 1 { result } else { self.copied(result, to) }
    }

    /// A scalar in each of a few channels.
    fn broadcast(&mut self, source: Operand, channels: u8) -> Operand {
        let copies = self.fresh(channels, DataType::F64);
        self.push(Opcode::Mov, channels, copies, &[source]).ignores_mask = true;
        copies
    }

    /// Three-source instructions cannot replicate a double.
    pub(super) fn double_fma(&mut self, channels: u8, operands: [Value; 3]) -> Operand {
        let (mut sources, mut repeated) = (operands.map(|value| self.place(value)), 0);
        for (index, source) in sources.iter_mut().enumerate() {
            if channels == 1 {
                *source = self.in_register(*source);
            } else if source.region.is_scalar() {
                (*source, repeated) = (self.broadcast(*source, 8), repeated | 1 << index);
            }
        }
        let result = self.fresh(channels, DataType::F64);
        self.push_op(Opcode::Mad, channels, result, &sources).repeated = repeated;
        result
    }

    /// A quotient of two operands, or the square root of one. The macros run four channels at a time.
    pub(super) fn refined(&mut self, channels: u8, operands: &[Value]) -> Operand {
        let (opcode, steps) =
            if operands.len() == 2 { (Opcode::Invm, &DIVISION) } else { (Opcode::Rsqrtm, &SQUARE_ROOT) };
        let given = operands.iter().map(|&value| match self.place(value) {
            scalar if scalar.region.is_scalar() => (self.broadcast(scalar, 4), 0),
            _ => (self.bits(value), 1),
        });
        let given: SmallVec<[(Operand, u8); 2]> = given.collect();
        let mut constants = SmallVec::<[(f64, Operand); 4]>::new();
        let result = self.fresh(channels.max(4), DataType::F64);
        for first in (0..channels).step_by(4) {
            let given: SmallVec<[Operand; 2]> =
                given.iter().map(|&(operand, moves)| from_channel(operand, first * moves)).collect();
            let (own, mut results) = (from_channel(result, first), SmallVec::<[Operand; 11]>::new());
            results.push(Operand { extension: Some(0), ..own });
            let start = self.push(opcode, 4, results[0], &given);
            (start.first_channel, start.ignores_mask, start.flag) = (first, channels == 1, SPARE_FLAG);
            for &Refinement(sum, subtracts, factor, other, extension) in steps {
                let mut sources = [sum, factor, other].map(|term| match term {
                    Given(index) => given[index],
                    Step(index) => results[index],
                    Constant(value) => {
                        constants.iter().find(|known| known.0 == value).map(|known| known.1).unwrap_or_else(|| {
                            let copies = self.broadcast(Operand::immediate(value.to_bits(), DataType::F64), 4);
                            constants.push((value, copies));
                            copies
                        })
                    }
                });
                sources[1].negate = subtracts;
                let destination =
                    Operand { extension, ..if extension.is_some() { self.fresh(4, DataType::F64) } else { own } };
                let step = self.push(Opcode::Madm, 4, destination, &sources);
                (step.first_channel, step.ignores_mask) = (first, channels == 1);
                // Channels whose first result was already final keep it.
                Guard { flag: SPARE_FLAG, inverted: true }.apply(step);
                results.push(destination);
            }
        }
        result.strided(u8::from(channels > 1))
    }
}
