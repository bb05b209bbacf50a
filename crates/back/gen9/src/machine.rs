//! Machine code on virtual registers, from selection to emission.
//!
//! An instruction here may be twice as wide as the hardware allows, and its regions are plain strides; `emit` sees to
//! both. Branches say where channels go, and `emit` adds the joins.

use cruller_gen9_isa::{DataType, Instruction, Operand, Predicate, REGISTER_SIZE, Register};

/// The flag for instructions that must write one, and for sequences that are done with it before anything else runs.
pub(crate) const SPARE_FLAG: u8 = 3;
pub(crate) const SPARE_FLAG_BITS: Operand =
    Operand::new(Register::Flag(SPARE_FLAG / 2), DataType::U16).advanced(2 * (SPARE_FLAG % 2) as usize);
/// The virtual register that is `r0`, which stays as it is for the whole kernel.
pub(crate) const HEADER: Register = Register::General(0);

pub(crate) struct Code {
    pub width: u8,
    pub items: Vec<Item>,
    /// Until they are allocated, a general register's number is an index into these.
    pub registers: Vec<Virtual>,
    pub label_count: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Virtual {
    pub size: usize,
    /// It is written regardless of the execution mask.
    pub is_uniform: bool,
    /// It gets values from several places, so a write may have to keep the channels that are off.
    pub is_merged: bool,
    /// It must stay in a register.
    pub is_pinned: bool,
    /// The byte of the register file where a thread starts with it.
    pub fixed: Option<usize>,
}

pub(crate) type Label = usize;

#[derive(Clone, Copy)]
pub(crate) enum Item {
    Op(Op),
    Label(Label),
    Branch(Branch),
}

#[derive(Clone, Copy)]
pub(crate) struct Op {
    pub instruction: Instruction,
    /// Whatever the destination's register held before is no longer needed.
    pub defines: bool,
    /// The sources, by bit, that have only eight channels, which serve both halves of a split.
    pub repeated: u8,
    pub link: Link,
}

/// What an instruction needs that is known only later.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    None,
    /// Its immediate is the address of a symbol.
    Symbol(usize),
    /// Its second source is an immediate, to which the size of the spills is added.
    AfterSpills,
    /// Its second source is an immediate, to which this register's place in the file is added.
    PlaceOf(u32),
    /// It reads or writes this register through `a0`.
    Reaches(u32),
}

/// The channels whose flag is set, or is not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Guard {
    pub flag: u8,
    pub inverted: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub kind: BranchKind,
    /// Who takes it. All do, if there is none.
    pub guard: Option<Guard>,
    pub target: Label,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BranchKind {
    /// All running channels go the same way, and none waits in between.
    Uniform,
    Divergent,
    /// To the second arm of an `if` that nothing breaks out of.
    If,
    /// Over the second arm of such an `if`.
    Else,
}

impl std::ops::Not for Guard {
    type Output = Self;
    fn not(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }
}

impl Guard {
    pub fn apply(self, instruction: &mut Instruction) {
        (instruction.flag, instruction.predicate) =
            (self.flag, Some(Predicate { inverted: self.inverted, reduction: None }));
    }
}

impl From<Instruction> for Op {
    fn from(instruction: Instruction) -> Self {
        Self { instruction, defines: false, repeated: 0, link: Link::None }
    }
}

pub(crate) fn number(operand: &Operand) -> Option<usize> {
    match operand.register {
        Register::General(number) => Some(number as usize),
        _ => None,
    }
}

/// An operand as the channels from `first` on see it.
pub(crate) fn from_channel(operand: Operand, first: u8) -> Operand {
    match operand.register {
        Register::General(_) => operand.advanced(operand.region.element(first.into()) * operand.ty.size()),
        _ => operand,
    }
}

impl Op {
    pub fn written(&self) -> Option<usize> {
        number(&self.instruction.destination)
    }

    pub fn read(&self) -> impl Iterator<Item = usize> {
        let linked = match self.link {
            Link::PlaceOf(number) | Link::Reaches(number) => Some(number as usize),
            _ => None,
        };
        self.instruction.sources().iter().filter_map(number).chain(linked)
    }

    /// The destination, then the sources.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let Instruction { destination, sources, opcode, .. } = &mut self.instruction;
        std::iter::once(destination).chain(&mut sources[..opcode.source_count()])
    }

    /// The registers that an operand touches, counted from the one that it names. The destination is operand 0.
    pub fn extent(&self, index: usize) -> std::ops::Range<usize> {
        let it = &self.instruction;
        let operand = if index == 0 { it.destination } else { it.sources[index - 1] };
        let is_repeated = self.repeated << 1 >> index & 1 == 1;
        let (start, bytes) =
            (usize::from(operand.offset), if is_repeated { operand.span(8) } else { it.footprint(index) });
        start / REGISTER_SIZE..(start + bytes).div_ceil(REGISTER_SIZE)
    }
}

impl Item {
    pub fn op(&self) -> Option<&Op> {
        match self {
            Item::Op(op) => Some(op),
            _ => None,
        }
    }
}

impl Code {
    pub fn add_register(&mut self, register: Virtual) -> Register {
        self.registers.push(register);
        Register::General(self.registers.len() as u32 - 1)
    }

    pub fn add_label(&mut self) -> Label {
        self.label_count += 1;
        self.label_count - 1
    }

    pub fn ops(&self) -> impl Iterator<Item = (usize, &Op)> {
        self.items.iter().enumerate().filter_map(|(position, item)| Some((position, item.op()?)))
    }

    pub fn ops_mut(&mut self) -> impl Iterator<Item = &mut Op> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Op(op) => Some(op),
            _ => None,
        })
    }

    /// Where each label is.
    pub fn label_positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.label_count];
        for (position, item) in self.items.iter().enumerate() {
            if let Item::Label(label) = *item {
                positions[label] = position;
            }
        }
        positions
    }
}
