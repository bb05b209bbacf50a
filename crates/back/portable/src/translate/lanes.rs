//! Masks, and moving lanes into, out of and between vectors.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};
use cruller_ir::Op;
use cruller_ir::Scalar::{self, Bool, I32, I64};
use smallvec::SmallVec;

use super::operand::{Kind, Known, LANES, Operand, REGISTER_BYTES};
use super::{IS_X86, Translator};

impl Translator<'_> {
    /// A mask as integers of the width of some lanes.
    pub(super) fn mask_for(&mut self, mask: Operand, lanes: Kind) -> Operand {
        let wide = Kind::vector(I64);
        match mask.known {
            _ if !lanes.is_wide() => mask.as_type(I32),
            Known::Widened(parts) => Operand::new(wide, parts),
            Known::Constant(bits) => self.constant_lanes(I64, bits.map(u64::wrapping_neg)),
            _ => self.by_part(wide, |this, part| {
                this.pick_bytes(wide, mask.parts, |byte| part * 8 + byte / 8 * 4 + byte % 4)
            }),
        }
    }

    pub(super) fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        if let Some(inverse) = self.without_not(condition) {
            return self.select(inverse, b, a);
        }
        let (kind, ty) = (a.kind, a.kind.register());
        let masks = match (condition.kind.is_vector, ty.is_float()) {
            (true, _) => self.mask_for(condition, kind),
            // A select of floats would branch on data.
            (false, true) if IS_X86 => self.convert(Op::SExt, condition, kind.word()),
            (false, _) => {
                let condition = condition.value();
                return self
                    .by_part(kind, |this, part| this.cursor.ins().select(condition, a.parts[part], b.parts[part]));
            }
        };
        let words = masks.kind.register();
        let blends =
            kind.is_vector && self.isa.has_blendv_lowering(words) && a.bits() != Some(0) && b.bits() != Some(0);
        self.by_part(kind, |this, part| {
            let [mask, first, second] =
                [masks, a, b].map(|operand| this.cast(if blends { words } else { ty }, operand.parts[part]));
            let chosen = match (a.bits(), b.bits()) {
                _ if blends => this.cursor.ins().blendv(mask, first, second),
                (_, Some(0)) if kind.is_vector => this.cursor.ins().band(mask, first),
                (Some(0), _) if kind.is_vector => {
                    let others = this.cursor.ins().bnot(mask);
                    this.cursor.ins().band(second, others)
                }
                _ => this.cursor.ins().bitselect(mask, first, second),
            };
            this.cast(ty, chosen)
        })
    }

    /// The mask that another is the negation of.
    fn without_not(&self, mask: Operand) -> Option<Operand> {
        let graph = &self.cursor.func.dfg;
        let negated = |value| match graph.insts[graph.value_def(value).inst()?] {
            InstructionData::Unary { opcode: Opcode::Bnot, arg } => Some(arg),
            _ => None,
        };
        let known = match mask.known {
            Known::Widened([low, high]) => Known::Widened([negated(low)?, negated(high)?]),
            _ => Known::Nothing,
        };
        Some(Operand { known, ..Operand::vector(Bool, negated(mask.value())?) })
    }

    /// `Any` or `All`.
    pub(super) fn test_lanes(&mut self, op: Op, mask: Operand) -> Operand {
        if IS_X86 {
            let bits = self.mask_to_bits(mask);
            return if op == Op::Any {
                self.with(Op::INe, bits, 0)
            } else {
                self.with(Op::IEq, bits, (1 << LANES) - 1)
            };
        }
        let write = self.cursor.ins();
        Operand::single(Bool, if op == Op::Any { write.vany_true(mask.value()) } else { write.vall_true(mask.value()) })
    }

    pub(super) fn mask_to_bits(&mut self, mask: Operand) -> Operand {
        Operand::single(I32, self.cursor.ins().vhigh_bits(types::I32, mask.value()))
    }

    pub(super) fn mask_from_bits(&mut self, bits: Operand) -> Operand {
        let (all, own) = (self.splat(bits), self.constant_lanes(I32, std::array::from_fn(|lane| 1 << lane)));
        let found = self.binary(Op::And, all, own);
        self.binary(Op::IEq, found, own)
    }

    /// A scalar as a vector holds it.
    fn as_lane(&mut self, a: Operand) -> clif::Value {
        if a.kind.scalar == Bool { self.convert(Op::SExt, a, I32).value() } else { a.value() }
    }

    pub(super) fn splat(&mut self, a: Operand) -> Operand {
        let (kind, lane) = (Kind::vector(a.kind.scalar), self.as_lane(a));
        let known = if let Known::Clean = a.known { Known::Clean } else { Known::Splat(a.value()) };
        Operand { known, ..Operand::vector(kind.scalar, self.cursor.ins().splat(kind.register(), lane)) }
    }

    /// A vector, made lane by lane.
    pub(super) fn vector_of(&mut self, scalar: Scalar, mut lane: impl FnMut(&mut Self, usize) -> Operand) -> Operand {
        let (kind, count) = (Kind::vector(scalar), Kind::vector(scalar).lanes_in_part());
        self.by_part(kind, |this, part| {
            let mut next = |this: &mut Self, index: usize| {
                let scalar = lane(this, part * count + index);
                this.as_lane(scalar)
            };
            let first = next(this, 0);
            let start = this.cursor.ins().scalar_to_vector(kind.register(), first);
            (1..count).fold(start, |vector, index| {
                let scalar = next(this, index);
                this.cursor.ins().insertlane(vector, scalar, index as u8)
            })
        })
    }

    /// Applies a lanewise op to scalars, for want of an instruction.
    pub(super) fn lane_by_lane(&mut self, op: Op, to: Scalar, args: &[Operand]) -> Operand {
        self.vector_of(to, |this, lane| {
            let scalars: SmallVec<[Operand; 3]> = args.iter().map(|&arg| this.extract(arg, lane)).collect();
            this.apply(op, to, &scalars)
        })
    }

    pub(super) fn extract(&mut self, whole: Operand, lane: usize) -> Operand {
        let (scalar, count) = (whole.kind.scalar, whole.kind.lanes_in_part());
        match whole.known {
            Known::Constant(lanes) => self.constant(Kind::single(scalar), lanes[lane]),
            Known::Splat(value) => Operand::single(scalar, value),
            _ => {
                let value = self.cursor.ins().extractlane(whole.parts[lane / count], (lane % count) as u8);
                self.lane_as_scalar(scalar, value)
            }
        }
    }

    fn lane_as_scalar(&mut self, scalar: Scalar, lane: clif::Value) -> Operand {
        if scalar == Bool { self.with(Op::INe, Operand::single(I32, lane), 0) } else { Operand::single(scalar, lane) }
    }

    pub(super) fn insert(&mut self, whole: Operand, part: Operand, lane: usize) -> Operand {
        let (count, scalar) = (whole.kind.lanes_in_part(), self.as_lane(part));
        self.by_part(whole.kind, |this, index| match whole.parts[index] {
            register if index == lane / count => this.cursor.ins().insertlane(register, scalar, (lane % count) as u8),
            register => register,
        })
    }

    pub(super) fn extract_dynamic(&mut self, whole: Operand, index: Operand) -> Operand {
        let words = self.bitcast(whole, whole.kind.word());
        let spare = self.spare_memory();
        self.store(spare, words);
        let index = self.lane_number(index);
        let index = self.convert(Op::ZExt, index, I64);
        let address = self.indexed(spare, index, words.kind.scalar.bytes());
        let word = self.load(Kind::single(words.kind.scalar), address);
        let lane = self.cast(whole.kind.register().lane_type(), word.value());
        self.lane_as_scalar(whole.kind.scalar, lane)
    }

    pub(super) fn insert_dynamic(&mut self, whole: Operand, part: Operand, index: Operand) -> Operand {
        let index = self.lane_number(index);
        let (wanted, own) = (self.splat(index), self.constant_lanes(I32, std::array::from_fn(|lane| lane as u64)));
        let (is_wanted, all) = (self.binary(Op::IEq, wanted, own), self.splat(part));
        self.select(is_wanted, all, whole)
    }

    /// An `i32` that is in range.
    fn lane_number(&mut self, index: Operand) -> Operand {
        let word = self.convert(Op::Trunc, index, I32);
        self.with(Op::And, word, LANES as u64 - 1)
    }

    /// A swizzle of one source, or a shuffle of two.
    pub(super) fn shuffle(&mut self, sources: &[Operand], indices: Operand) -> Operand {
        let kind = sources[0].kind;
        match (indices.known, sources) {
            (Known::Constant(indices), _) => self.pick_lanes(sources, indices.map(|index| index as usize)),
            (_, &[first, second]) => {
                let [first, second] = [first, second].map(|source| self.shuffle(&[source], indices));
                let side = self.with(Op::And, indices, LANES as u64);
                let is_first = self.with(Op::IEq, side, 0);
                self.select(is_first, first, second)
            }
            _ if kind.is_wide() => self.vector_of(kind.scalar, |this, lane| {
                let index = this.extract(indices, lane);
                this.extract_dynamic(sources[0], index)
            }),
            _ => {
                let lanes = self.with(Op::And, indices, LANES as u64 - 1);
                let starts = self.with(Op::IMul, lanes, 0x0404_0404);
                let places = self.with(Op::Or, starts, 0x0302_0100);
                let [bytes, places] = [sources[0], places].map(|operand| self.cast(types::I8X16, operand.value()));
                let picked = self.cursor.ins().swizzle(bytes, places);
                Operand::vector(kind.scalar, self.cast(kind.register(), picked))
            }
        }
    }

    fn pick_lanes(&mut self, sources: &[Operand], indices: [usize; LANES]) -> Operand {
        let kind = sources[0].kind;
        let (count, size) = (kind.lanes_in_part(), kind.word().bytes() as usize);
        let register = |index: usize| sources[index / LANES % sources.len()].parts[index % LANES / count];
        self.by_part(kind, |this, part| {
            // There are two registers in all, or else two lanes to fill.
            let indices = &indices[part * count..][..count];
            let first = register(indices[0]);
            let second = indices.iter().map(|&index| register(index)).find(|&other| other != first).unwrap_or(first);
            this.pick_bytes(kind, [first, second], |byte| {
                let index = indices[byte / size];
                (if register(index) == first { 0 } else { REGISTER_BYTES }) + index % count * size + byte % size
            })
        })
    }

    /// The low (0) or the high (1) 32 bits of each 64-bit lane.
    pub(super) fn words(&mut self, a: Operand, which: usize) -> Operand {
        Operand::vector(I32, self.pick_bytes(Kind::vector(I32), a.parts, |byte| byte / 4 * 8 + which * 4 + byte % 4))
    }

    /// A register for `kind`, given where each of its bytes is in two others laid end to end.
    pub(super) fn pick_bytes(
        &mut self,
        kind: Kind,
        [first, second]: [clif::Value; 2],
        source: impl Fn(usize) -> usize,
    ) -> clif::Value {
        let sources: [u8; REGISTER_BYTES] = std::array::from_fn(|byte| source(byte) as u8);
        let pattern = self.cursor.func.dfg.immediates.push(sources[..].into());
        let low = self.cast(types::I8X16, first);
        let high = if second == first { low } else { self.cast(types::I8X16, second) };
        let picked = self.cursor.ins().shuffle(low, high, pattern);
        self.cast(kind.register(), picked)
    }
}
