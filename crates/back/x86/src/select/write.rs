//! Writes instructions and makes constants.

use cruller_ir::Scalar;

use super::{Operand, Selector};
use crate::machine::{Action, Constant, DEF, Inst, Kind, Reg, Size};
use crate::opcode::{EXTRACTF32X8, EXTRACTF128, INSERTF32X8, INSERTF128, Opcode, Traits};

impl Selector<'_> {
    /// Writes an instruction that defines no virtual register.
    pub(super) fn put(&mut self, inst: Inst) {
        self.pending.push(Inst { location: self.location, ..inst });
    }

    /// Writes an instruction, and gives its result.
    pub(super) fn make(&mut self, kind: Kind, inst: Inst) -> Reg {
        let def = self.new_reg(kind);
        self.put(inst.with(DEF, def));
        def
    }

    pub(super) fn kind(&self, reg: Reg) -> Kind {
        self.program.regs[reg].kind
    }

    /// The length of a whole vector.
    pub(super) fn full(&self) -> Size {
        Kind::Vector.size(self.isa)
    }

    pub(super) fn has(&self, opcode: Opcode) -> bool {
        self.is_avx512() || !opcode.is(Traits::EVEX)
    }

    /// An instruction on floats or vectors whose last source is `b`.
    pub(super) fn on(&self, opcode: Opcode, b: Reg) -> Inst {
        Inst::op(opcode, self.kind(b).size(self.isa)).b(b)
    }

    pub(super) fn op1(&mut self, opcode: Opcode, b: Reg) -> Reg {
        self.op2(opcode, Reg::NONE, b)
    }

    pub(super) fn op2(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        self.op2_immediate(opcode, a, b, 0)
    }

    pub(super) fn op1_immediate(&mut self, opcode: Opcode, b: Reg, immediate: i32) -> Reg {
        self.op2_immediate(opcode, Reg::NONE, b, immediate)
    }

    pub(super) fn op2_immediate(&mut self, opcode: Opcode, a: Reg, b: Reg, immediate: i32) -> Reg {
        self.make(self.kind(b), self.on(opcode, b).a(a).immediate(immediate))
    }

    /// One instruction on each register of two operands.
    pub(super) fn each(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        a.map(|part| self.op2(opcode, a.regs[part], b.regs[part]))
    }

    /// A register of its own with the same value, for an instruction that destroys a source.
    pub(super) fn copy(&mut self, reg: Reg) -> Reg {
        self.make(self.kind(reg), Inst::new(Action::Copy).tied(reg))
    }

    /// A vector whose lower half is the upper half of another.
    pub(super) fn upper_half(&mut self, reg: Reg) -> Reg {
        let opcode = if self.is_avx512() { EXTRACTF32X8 } else { EXTRACTF128 };
        self.make(Kind::Vector, Inst::op(opcode, self.full()).a(reg).immediate(1))
    }

    /// The lower halves of two vectors, end to end.
    pub(super) fn join_halves(&mut self, [low, high]: [Reg; 2]) -> Reg {
        self.op2_immediate(if self.is_avx512() { INSERTF32X8 } else { INSERTF128 }, low, high, 1)
    }

    pub(super) fn intern(&mut self, kind: Kind, constant: Constant) -> Reg {
        if let Some(&reg) = self.constants.get(&(kind, constant)) {
            return reg;
        }
        let reg = self.new_reg(kind);
        self.program.regs[reg].constant = Some(constant);
        self.constants.insert((kind, constant), reg);
        reg
    }

    /// A constant with the same bits in every lane.
    pub(super) fn constant(&mut self, scalar: Scalar, is_vector: bool, bits: u64) -> Operand {
        let (kind, bits) = (self.kind_of(scalar, is_vector), bits & scalar.mask());
        let pattern = match scalar.bits() {
            _ if kind == Kind::General => bits,
            1 => bits.wrapping_neg(),
            64 => bits,
            _ => bits << 32 | bits,
        };
        let reg = self.intern(kind, Constant::Repeated(pattern));
        let shape = Operand { is_vector, ..Operand::scalar(scalar, reg) }.map(|_| reg);
        if is_vector && scalar == Scalar::Bool { Operand { halves: [reg; 2], ..shape } } else { shape }
    }

    /// A constant of an operand's type.
    pub(super) fn like(&mut self, operand: Operand, bits: u64) -> Operand {
        self.constant(operand.scalar, operand.is_vector, bits)
    }

    /// A constant of a float operand's type.
    pub(super) fn float_like(&mut self, operand: Operand, value: f64) -> Operand {
        self.like(operand, operand.scalar.float_bits(value))
    }

    /// A vector register, by its 32-bit words.
    pub(super) fn words(&mut self, word: impl Fn(usize) -> u32) -> Reg {
        let count = usize::from(self.isa.lanes());
        let words = std::array::from_fn(|index| if index < count { word(index) } else { 0 });
        let index = *self.vectors.entry(words).or_insert_with(|| {
            self.program.vectors.push(words);
            self.program.vectors.len() as u32 - 1
        });
        self.intern(Kind::Vector, Constant::Vector(index))
    }

    pub(super) fn constant_lanes(&mut self, scalar: Scalar, lanes: &[u64]) -> Operand {
        let reg = match scalar.bits() {
            1 if self.is_avx512() => {
                let bits = lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane);
                self.intern(Kind::Mask, Constant::Repeated(bits))
            }
            1 => self.words(|lane| lanes[lane].wrapping_neg() as u32),
            64 => {
                let half = |start: usize| move |word: usize| (lanes[start + word / 2] >> (word % 2 * 32)) as u32;
                return Operand::pair(scalar, [0, lanes.len() / 2].map(|start| self.words(half(start))));
            }
            _ => self.words(|lane| lanes[lane] as u32),
        };
        Operand::vector(scalar, reg)
    }

    /// The numbers of the lanes.
    pub(super) fn iota(&mut self) -> Operand {
        Operand::vector(Scalar::I32, self.words(|lane| lane as u32))
    }

    /// The bits of a constant whose lanes are all the same.
    pub(super) fn bits_of(&self, operand: Operand) -> Option<u64> {
        let Some(Constant::Repeated(pattern)) = self.program.regs[operand.reg()].constant else { return None };
        let is_uniform = self.kind(operand.reg()) != Kind::Mask || matches!(pattern, 0 | u64::MAX);
        is_uniform.then_some(pattern & operand.scalar.mask())
    }

    /// The words of a constant vector register.
    pub(super) fn words_of(&self, reg: Reg) -> Option<[u32; 16]> {
        Some(match self.program.regs[reg].constant? {
            Constant::Repeated(bits) => std::array::from_fn(|word| (bits >> (word % 2 * 32)) as u32),
            Constant::Vector(index) => self.program.vectors[index as usize],
        })
    }
}

/// The operand size for a scalar in a general register.
pub(super) fn general(scalar: Scalar) -> Size {
    if scalar.bits() == 64 { Size::Qword } else { Size::Dword }
}

/// The one of two instructions that suits an operand's elements: for 32 bits, or for 64.
pub(super) fn by_width(operand: Operand, opcodes: [Opcode; 2]) -> Opcode {
    opcodes[usize::from(operand.is_wide())]
}
