//! How scalars and vectors sit in Cranelift's values.
//!
//! | Type | Scalar | Vector |
//! |---|---|---|
//! | `bool` | An `i8` that is 0 or 1 | 32-bit lanes that are 0 or -1 |
//! | Narrower than 32 bits | The low bits of an `i32`, with anything above | The same in each lane |
//! | 64 bits | Itself | Two registers |

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};
use cruller_ir::{Scalar, Type};

use super::Translator;

pub const LANES: usize = crate::LANES as usize;
pub const REGISTER_BYTES: usize = 16;

/// A scalar or vector type. A pointer is an `I64`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    pub scalar: Scalar,
    pub is_vector: bool,
}

impl Kind {
    pub fn of(ty: Type) -> Self {
        debug_assert!(!ty.is_vector() || ty.lanes() == crate::LANES, "a vector has the wrong length");
        Self { scalar: ty.scalar().unwrap_or(Scalar::I64), is_vector: ty.is_vector() }
    }

    pub fn single(scalar: Scalar) -> Self {
        Self { scalar, is_vector: false }
    }

    pub fn vector(scalar: Scalar) -> Self {
        Self { scalar, is_vector: true }
    }

    pub fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    pub fn is_narrow(self) -> bool {
        (8..32).contains(&self.scalar.bits())
    }

    pub fn is_wide(self) -> bool {
        self.scalar.bits() == 64
    }

    /// The integer that fills a lane.
    pub fn word(self) -> Scalar {
        if self.is_wide() { Scalar::I64 } else { Scalar::I32 }
    }

    /// How many registers it takes.
    pub fn parts(self) -> usize {
        1 + usize::from(self.is_vector && self.is_wide())
    }

    pub fn lanes_in_part(self) -> usize {
        LANES / self.parts()
    }

    /// The type of each register.
    pub fn register(self) -> clif::Type {
        let [single, vector] = match self.scalar {
            Scalar::Bool => [types::I8, types::I32X4],
            Scalar::F32 => [types::F32, types::F32X4],
            Scalar::F64 => [types::F64, types::F64X2],
            _ if self.is_wide() => [types::I64, types::I64X2],
            _ => [types::I32, types::I32X4],
        };
        if self.is_vector { vector } else { single }
    }
}

/// What lets a use of an operand take a shorter way.
#[derive(Clone, Copy)]
pub enum Known {
    Nothing,
    /// The bits of each lane.
    Constant([u64; LANES]),
    /// The scalar that is in every lane.
    Splat(clif::Value),
    /// A mask, as it applies to each register of a 64-bit vector.
    Widened([clif::Value; 2]),
    /// A narrow type with zeros above it.
    Clean,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub kind: Kind,
    /// An operand of one register has it twice.
    pub parts: [clif::Value; 2],
    pub known: Known,
}

impl Operand {
    pub fn new(kind: Kind, parts: [clif::Value; 2]) -> Self {
        Self { kind, parts, known: Known::Nothing }
    }

    pub fn single(scalar: Scalar, value: clif::Value) -> Self {
        Self::new(Kind::single(scalar), [value; 2])
    }

    pub fn vector(scalar: Scalar, value: clif::Value) -> Self {
        Self::new(Kind::vector(scalar), [value; 2])
    }

    /// Its only register.
    pub fn value(self) -> clif::Value {
        self.parts[0]
    }

    pub fn registers(&self) -> &[clif::Value] {
        &self.parts[..self.kind.parts()]
    }

    /// The same registers, as another type that sits in such registers.
    pub fn as_type(self, scalar: Scalar) -> Self {
        Self::new(self.kind.with_scalar(scalar), self.parts)
    }

    /// The bits of a constant whose lanes are all the same.
    pub fn bits(self) -> Option<u64> {
        match self.known {
            Known::Constant(lanes) if lanes == [lanes[0]; LANES] => Some(lanes[0]),
            _ => None,
        }
    }
}

impl Translator<'_> {
    /// An operand, made register by register.
    pub(super) fn by_part(&mut self, kind: Kind, mut part: impl FnMut(&mut Self, usize) -> clif::Value) -> Operand {
        let first = part(self, 0);
        Operand::new(kind, [first, if kind.parts() == 2 { part(self, 1) } else { first }])
    }

    /// These bits in every lane.
    pub(super) fn constant(&mut self, kind: Kind, bits: u64) -> Operand {
        let bits = bits & kind.scalar.mask();
        let value = match kind.scalar {
            _ if kind.is_vector => return self.constant_lanes(kind.scalar, [bits; LANES]),
            Scalar::F32 => self.cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
            Scalar::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
            _ => self.cursor.ins().iconst(kind.register(), bits as i64),
        };
        Operand { known: Known::Constant([bits; LANES]), ..Operand::single(kind.scalar, value) }
    }

    pub(super) fn float_constant(&mut self, kind: Kind, value: f64) -> Operand {
        self.constant(kind, kind.scalar.float_bits(value))
    }

    pub(super) fn constant_lanes(&mut self, scalar: Scalar, lanes: [u64; LANES]) -> Operand {
        let kind = Kind::vector(scalar);
        let filled = if scalar == Scalar::Bool { lanes.map(u64::wrapping_neg) } else { lanes };
        let size = kind.word().bytes() as usize;
        let mut register = |lanes: &[u64]| {
            let bytes: [u8; REGISTER_BYTES] = std::array::from_fn(|byte| lanes[byte / size].to_le_bytes()[byte % size]);
            let constant = self.cursor.func.dfg.constants.insert(bytes[..].into());
            self.cursor.ins().vconst(kind.register(), constant)
        };
        let (low, high) = filled.split_at(kind.lanes_in_part());
        let first = register(low);
        let second = if high.is_empty() || high == low { first } else { register(high) };
        Operand { kind, parts: [first, second], known: Known::Constant(lanes) }
    }

    pub(super) fn bitcast(&mut self, a: Operand, to: Scalar) -> Operand {
        let kind = a.kind.with_scalar(to);
        self.by_part(kind, |this, part| this.cast(kind.register(), a.parts[part]))
    }

    /// The same bits, as another of Cranelift's types.
    pub(super) fn cast(&mut self, ty: clif::Type, value: clif::Value) -> clif::Value {
        if self.cursor.func.dfg.value_type(value) == ty {
            return value;
        }
        self.cursor.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }
}
