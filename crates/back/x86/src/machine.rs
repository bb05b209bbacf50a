//! Machine code before registers are chosen: a list of instructions in SSA form, with parameters on labels.
//!
//! Control never falls into a label. Every jump goes forward, except for the last instruction of each loop.

use std::ops::{Not, Range};

use cranelift_entity::{PrimaryMap, entity_impl};
use cruller_ir::{FunctionId, Location};

use crate::Isa;
use crate::opcode::{Opcode, Traits};

/// A virtual register, or one of the first few, which stand for themselves.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "v");

impl Reg {
    pub const NONE: Self = Self(0);
    /// Never allocated, so free for any short sequence.
    pub const RAX: Self = Self(1);
    /// Allocated like any other: a sequence that names it saves it first, and names no virtual register meanwhile.
    pub const RDX: Self = Self(2);
    pub const RESERVED: usize = 3;

    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    pub fn is_virtual(self) -> bool {
        self.0 >= Self::RESERVED as u32
    }
}

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An integer, with anything in the bits above its width, or a bool as 32 bits of 0 or 1.
    General,
    /// One float, in the low lane of a vector register.
    Float,
    Vector,
    /// One of AVX-512's mask registers.
    Mask,
}

impl Kind {
    /// How many banks of registers there are.
    pub const BANKS: usize = 3;

    pub fn bank(self) -> usize {
        match self {
            Self::General => 0,
            Self::Float | Self::Vector => 1,
            Self::Mask => 2,
        }
    }

    /// The size that moves all of it.
    pub fn size(self, isa: Isa) -> Size {
        match (self, isa) {
            (Self::General, _) => Size::Qword,
            (Self::Float | Self::Mask, _) => Size::Xmm,
            (Self::Vector, Isa::Avx2) => Size::Ymm,
            (Self::Vector, Isa::Avx512) => Size::Zmm,
        }
    }
}

/// An instruction's operand size or vector length, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Byte = 1,
    Word = 2,
    Dword = 4,
    Qword = 8,
    Xmm = 16,
    Ymm = 32,
    Zmm = 64,
}

/// The value of a register that no instruction defines. It is made again wherever it is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// These bits, repeated to fill the register.
    Repeated(u64),
    /// An index into [`Program::vectors`].
    Vector(u32),
}

#[derive(Clone, Copy)]
pub struct RegData {
    pub kind: Kind,
    pub constant: Option<Constant>,
}

/// A condition code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const BELOW: Self = Self(2);
    pub const ABOVE_OR_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const LESS: Self = Self(12);
    pub const GREATER_OR_EQUAL: Self = Self(13);
    pub const LESS_OR_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);
}

impl Not for Condition {
    type Output = Self;
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);
entity_impl!(Label, "label");

#[derive(Clone)]
pub struct LabelData {
    /// A range of [`Program::lists`].
    pub params: Range<usize>,
    pub is_loop: bool,
    /// It heads a loop of the source that has no other inside.
    pub is_innermost: bool,
    /// The code up to the next label rarely runs.
    pub is_cold: bool,
}

/// One way to get to a label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge(u32);
entity_impl!(Edge, "edge");

#[derive(Clone)]
pub struct EdgeData {
    pub target: Label,
    /// A range of [`Program::lists`].
    pub args: Range<usize>,
}

#[derive(Clone, Copy)]
pub enum Action {
    Op(Opcode),
    /// Defines a register as its tied operand.
    Copy,
    /// An instruction with no operands.
    Bytes([u8; 3]),
    Label(Label),
    Jump(Edge),
    Branch(Condition, Edge),
    /// The arguments are at the bottom of the frame, and the callee keeps every register.
    Call(FunctionId),
    Return,
    Trap,
}

impl Action {
    pub const MFENCE: Self = Self::Bytes([0x0f, 0xae, 0xf0]);
    pub const SFENCE: Self = Self::Bytes([0x0f, 0xae, 0xf8]);
}

/// Where the r/m operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// In register `B`.
    Register,
    /// In the place that `B` has outside the registers. Only allocation chooses this.
    Home,
    /// At an address, with `B` as the base.
    Pointer,
    /// At an address in this function's frame.
    Frame,
    /// At an address in the caller's frame.
    Caller,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub mode: Mode,
    pub base: Reg,
    pub index: Reg,
    pub scale: u8,
    pub offset: i32,
}

impl Address {
    pub fn pointer(base: Reg) -> Self {
        Self { mode: Mode::Pointer, base, index: Reg::NONE, scale: 1, offset: 0 }
    }

    pub fn frame(offset: i32) -> Self {
        Self { mode: Mode::Frame, offset, ..Self::pointer(Reg::NONE) }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    /// The address with a constant as its index.
    pub fn step(self, index: i32) -> Self {
        self.plus(index * i32::from(self.scale))
    }

    pub fn indexed(self, index: Reg, scale: u8) -> Self {
        Self { index, scale, ..self }
    }
}

/// The bottom of every frame, by offset from the stack pointer.
pub mod frame {
    /// Eight bytes for each argument of a call.
    pub const ARGUMENTS: i32 = 0;
    /// Two vectors for untangling moves. Between moves, anything may write here.
    pub const MOVES: i32 = 64;
    /// Two pairs of vectors for sequences that go through memory.
    pub const SCRATCH: [i32; 2] = [192, 320];
    pub const FIXED_BYTES: u32 = 448;
}

/// The result.
pub const DEF: usize = 0;
/// What the result's register holds beforehand.
pub const TIED: usize = 1;
/// The source that must be a register.
pub const A: usize = 2;
/// The source that may be memory, or the base of its address.
pub const B: usize = 3;
pub const INDEX: usize = 4;
pub const MASK: usize = 5;
pub const OPERANDS: usize = 6;

#[derive(Clone, Copy)]
pub struct Inst {
    pub action: Action,
    pub size: Size,
    pub regs: [Reg; OPERANDS],
    pub mode: Mode,
    pub scale: u8,
    pub offset: i32,
    pub immediate: i32,
    /// The memory operand is one element, for every lane.
    pub broadcasts: bool,
    /// Lanes outside the mask become zero.
    pub zeroes: bool,
    pub location: Location,
}

impl Inst {
    pub fn new(action: Action) -> Self {
        Self {
            action,
            size: Size::Dword,
            regs: [Reg::NONE; OPERANDS],
            mode: Mode::Register,
            scale: 1,
            offset: 0,
            immediate: 0,
            broadcasts: false,
            zeroes: false,
            location: Location::NONE,
        }
    }

    pub fn op(opcode: Opcode, size: Size) -> Self {
        Self { size, ..Self::new(Action::Op(opcode)) }
    }

    pub fn with(mut self, operand: usize, reg: Reg) -> Self {
        self.regs[operand] = reg;
        self
    }

    pub fn tied(self, reg: Reg) -> Self {
        self.with(TIED, reg)
    }

    pub fn a(self, reg: Reg) -> Self {
        self.with(A, reg)
    }

    pub fn b(self, reg: Reg) -> Self {
        self.with(B, reg)
    }

    pub fn masked(self, mask: Reg) -> Self {
        self.with(MASK, mask)
    }

    pub fn zeroing(self, mask: Reg) -> Self {
        Self { zeroes: true, ..self.masked(mask) }
    }

    pub fn at(self, Address { mode, base, index, scale, offset }: Address) -> Self {
        Self { mode, scale, offset, ..self.b(base).with(INDEX, index) }
    }

    pub fn immediate(self, immediate: i32) -> Self {
        Self { immediate, ..self }
    }

    pub fn may_write_memory(&self) -> bool {
        match self.action {
            Action::Op(opcode) => opcode.is(Traits::EFFECT) || self.mode != Mode::Register && !self.regs[DEF].is_some(),
            action => matches!(action, Action::Call(_) | Action::Bytes(_)),
        }
    }

    /// The operand that can change places with `B`, if the instruction commutes.
    pub fn first_source(&self) -> usize {
        if self.regs[A].is_some() { A } else { TIED }
    }
}

/// One function.
#[derive(Default)]
pub struct Program {
    pub insts: Vec<Inst>,
    pub regs: PrimaryMap<Reg, RegData>,
    pub labels: PrimaryMap<Label, LabelData>,
    pub edges: PrimaryMap<Edge, EdgeData>,
    pub lists: Vec<Reg>,
    pub vectors: Vec<[u32; 16]>,
    /// Without the room for spills.
    pub frame_bytes: u32,
}

impl Program {
    pub fn params(&self, label: Label) -> &[Reg] {
        &self.lists[self.labels[label].params.clone()]
    }

    pub fn args(&self, edge: Edge) -> &[Reg] {
        &self.lists[self.edges[edge].args.clone()]
    }

    /// Either list may include registers that are not virtual.
    pub fn defined_and_used<'a>(&'a self, inst: &'a Inst) -> (&'a [Reg], &'a [Reg]) {
        match inst.action {
            Action::Label(label) => (self.params(label), &[]),
            Action::Jump(edge) | Action::Branch(_, edge) => (&[], self.args(edge)),
            _ => inst.regs.split_at(TIED),
        }
    }

    pub fn is_constant(&self, reg: Reg) -> bool {
        self.regs[reg].constant.is_some()
    }

    pub fn bank(&self, reg: Reg) -> usize {
        self.regs[reg].kind.bank()
    }
}
