//! Chooses registers in one walk from the first instruction to the last.
//!
//! When a bank is full, the value whose next use is furthest away gives up its register, after Braun and Hack,
//! "Register Spilling and Live-Range Splitting for SSA-Form Programs" (2009). That costs nothing by itself: each value
//! has a home, in the frame or among the constants, and is stored there when it is defined if anything turns out to
//! read it. Most readers take the home as their memory operand. What the registers hold is settled at each label, and
//! every edge gets the moves that make it so.

mod commute;
mod labels;
mod slots;

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::Isa;
use crate::liveness::{Liveness, NEVER, Position};
use crate::machine::{
    A, Action, B, Constant, DEF, Edge, INDEX, Inst, Kind, Label, MASK, Mode, OPERANDS, Program, Reg, TIED,
};
use crate::opcode::Traits;

/// A real register: 16 general ones, then 32 vectors, then 8 masks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Physical(u8);

impl Physical {
    const COUNT: usize = 56;
    pub const RAX: Self = Self(0);
    pub const RDX: Self = Self(2);
    pub const YMM0: Self = Self(16);
    pub const K0: Self = Self(48);

    /// Its number within its bank.
    pub fn number(self) -> u8 {
        self.0 - Self::first(self.kind()).0
    }

    /// The most that it can hold.
    pub fn kind(self) -> Kind {
        match self.0 {
            ..16 => Kind::General,
            16..48 => Kind::Vector,
            _ => Kind::Mask,
        }
    }

    fn first(kind: Kind) -> Self {
        [Self::RAX, Self::YMM0, Self::K0][kind.bank()]
    }

    fn bit(self) -> Set {
        1 << self.0
    }

    pub fn each(mut set: Set) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let next = (set != 0).then(|| Self(set.trailing_zeros() as u8))?;
            set &= set - 1;
            Some(next)
        })
    }
}

/// A bit for each [`Physical`].
pub type Set = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Physical),
    Home(Reg),
}

#[derive(Clone, Copy)]
pub struct Move {
    pub to: Place,
    pub from: Place,
    pub kind: Kind,
}

/// The moves on an edge, which happen all at once.
#[derive(Clone, Default)]
pub struct Transfer {
    /// A range of [`Allocation::edge_moves`].
    pub moves: Range<usize>,
    /// A vector register that is free before and after.
    pub spare: Option<Physical>,
}

#[derive(Default)]
pub struct Allocation {
    /// For each operand of each instruction.
    pub registers: Vec<[Physical; OPERANDS]>,
    /// Moves to make before instructions, in order.
    pub moves: Vec<(Position, Move)>,
    pub edges: SecondaryMap<Edge, Transfer>,
    pub edge_moves: Vec<Move>,
    /// The label parameters that arrive in registers.
    pub params: SecondaryMap<Reg, Option<Physical>>,
    /// Where in the frame each spilled value lives.
    pub slots: SecondaryMap<Reg, Option<u32>>,
    pub frame_bytes: u32,
    /// Every register that is written.
    pub written: Set,
}

/// What each register holds.
type Holders = [Reg; Physical::COUNT];

/// A value is loaded, and not read from memory, if it is used again this soon and registers are to spare.
const SOON: Position = 16;

struct Allocator<'a> {
    isa: Isa,
    program: &'a Program,
    liveness: &'a Liveness,
    banks: [Set; Kind::BANKS],
    position: Position,
    holders: Holders,
    free: Set,
    values: Vec<State>,
    /// The loops around the current instruction, the innermost last.
    loops: Vec<labels::OpenLoop>,
    /// The edges that wait for each label.
    arrivals: SecondaryMap<Label, Vec<labels::Arrival>>,
    is_cold: bool,
    result: Allocation,
}

#[derive(Clone, Copy)]
struct State {
    register: Option<Physical>,
    /// For a label parameter: where the values that flow into it had better be.
    wanted: Option<Physical>,
    is_spilled: bool,
    /// For a label parameter: whether anything has read it from the register that it arrives in.
    is_read: bool,
    next_use: Position,
}

/// Also commutes instructions, and turns their operands into homes.
pub fn allocate(program: &mut Program, isa: Isa) -> Allocation {
    let liveness = Liveness::of(program);
    let mut insts = std::mem::take(&mut program.insts);
    // Bochs takes a gather's index in the upper sixteen registers for an invalid encoding.
    let gathers = || insts.iter().any(|inst| program.regs[inst.regs[INDEX]].kind == Kind::Vector);
    let has_32_vectors = isa == Isa::Avx512 && !(isa.is_emulated() && gathers());
    // The stack pointer, `rax` and `k0` are left out.
    let banks = [0xffee, if has_32_vectors { 0xffff_ffff << 16 } else { 0xffff << 16 }, 0xfe << 48];
    let mut allocator = Allocator {
        isa,
        program,
        liveness: &liveness,
        banks,
        position: 0,
        holders: [Reg::NONE; Physical::COUNT],
        free: Set::MAX,
        values: vec![
            State { register: None, wanted: None, is_spilled: false, is_read: false, next_use: NEVER };
            program.regs.len()
        ],
        loops: Vec::new(),
        arrivals: SecondaryMap::new(),
        is_cold: false,
        result: Allocation { registers: vec![Default::default(); insts.len()], ..Allocation::default() },
    };
    for (inst, position) in insts.iter_mut().zip(0..) {
        allocator.position = position;
        match inst.action {
            Action::Label(label) => allocator.label(label),
            Action::Jump(edge) => allocator.jump(edge),
            Action::Branch(_, edge) => allocator.branch(edge),
            _ => allocator.instruction(inst),
        }
    }
    allocator.assign_slots();
    let result = allocator.result;
    program.insts = insts;
    result
}

impl Allocator<'_> {
    fn state(&self, reg: Reg) -> &State {
        &self.values[reg.index()]
    }

    fn state_mut(&mut self, reg: Reg) -> &mut State {
        &mut self.values[reg.index()]
    }

    fn instruction(&mut self, inst: &mut Inst) {
        let mut locked = 0;
        for (reg, next_use) in inst.regs.into_iter().zip(self.liveness.next_uses[self.position as usize]) {
            if reg.is_virtual() {
                let next_use = if self.rests_until_next_trip(reg, next_use) { NEVER } else { next_use };
                self.state_mut(reg).next_use = next_use;
                self.note_read(reg, self.state(reg).register);
                locked |= self.state(reg).register.map_or(0, Physical::bit);
            }
        }
        self.commute(inst);
        let mut registers = inst.regs.map(|reg| if reg == Reg::RDX { Physical::RDX } else { Physical::RAX });
        let mut sources = 0;
        for operand in [A, INDEX, MASK, B] {
            let reg = inst.regs[operand];
            if !reg.is_virtual() {
                continue;
            }
            registers[operand] = match self.state(reg).register {
                Some(register) => register,
                None if operand == B && self.reads_home(inst) => {
                    inst.mode = Mode::Home;
                    self.place(reg);
                    continue;
                }
                None => self.fill(reg, reg, locked),
            };
            sources |= registers[operand].bit();
            locked |= sources;
        }
        let (def, tied) = (inst.regs[DEF], inst.regs[TIED]);
        let overwritten = match self.state(tied).register {
            _ if !tied.is_virtual() => None,
            Some(register) if self.dies(tied) => Some(register),
            _ => Some(self.fill(def, tied, sources)),
        };
        for &reg in &inst.regs[TIED..] {
            if self.dies(reg) {
                self.release(reg);
            }
        }
        if def.is_virtual() {
            registers[DEF] = overwritten.unwrap_or_else(|| self.choose(def, 0));
            self.hold(def, registers[DEF]);
            if self.dies(def) {
                self.release(def);
            }
        }
        self.result.registers[self.position as usize] = registers;
    }

    fn dies(&self, reg: Reg) -> bool {
        self.state(reg).next_use == NEVER
    }

    /// Whether `B`, which is in no register, should stay out of them.
    fn reads_home(&self, inst: &Inst) -> bool {
        let (Action::Op(opcode), Mode::Register, reg) = (inst.action, inst.mode, inst.regs[B]) else { return false };
        let data = self.program.regs[reg];
        let is_readable = match (data.kind, data.constant) {
            (_, Some(Constant::Repeated(0))) | (Kind::General, Some(_)) => false,
            (Kind::Vector, Some(Constant::Repeated(bits))) if self.isa == Isa::Avx512 => {
                opcode.is(Traits::PACKED) && (opcode.is(Traits::EVEX_W) || bits >> 32 == bits & 0xffff_ffff)
            }
            _ => true,
        };
        let has_room = (self.free & self.banks[data.kind.bank()]).count_ones() > 3;
        let is_worth_loading = has_room && self.state(reg).next_use - self.position < SOON;
        is_readable && !opcode.is(Traits::NO_MEMORY) && !is_worth_loading
    }

    /// Where to read a value from. Notes that it is read there.
    fn place(&mut self, reg: Reg) -> Place {
        let register = self.state(reg).register;
        self.place_given(reg, register)
    }

    fn place_given(&mut self, reg: Reg, register: Option<Physical>) -> Place {
        self.state_mut(reg).is_spilled |= register.is_none();
        self.note_read(reg, register);
        register.map_or(Place::Home(reg), Place::Register)
    }

    fn note_read(&mut self, reg: Reg, register: Option<Physical>) {
        let state = self.state_mut(reg);
        state.is_read |= register == state.wanted;
    }

    /// Gives `reg` a register that holds the value of `source`.
    fn fill(&mut self, reg: Reg, source: Reg, locked: Set) -> Physical {
        let from = self.place(source);
        let register = self.choose(reg, locked);
        self.hold(reg, register);
        let (to, kind) = (Place::Register(register), self.program.regs[source].kind);
        if to != from {
            self.result.moves.push((self.position, Move { to, from, kind }));
        }
        register
    }

    fn wanted(&self, reg: Reg) -> Option<Physical> {
        self.state(self.liveness.destinations[reg.index()]).wanted.filter(|_| !self.program.is_constant(reg))
    }

    /// The best register for a value, which may still hold another.
    fn choose(&self, reg: Reg, locked: Set) -> Physical {
        let usable = self.banks[self.program.bank(reg)] & !locked;
        let free = usable & self.free;
        let wanted = self.wanted(reg).map_or(0, Physical::bit);
        let unreserved = self.loops.last().map_or(Set::MAX, |open| !open.reserved);
        let best = [free & wanted, free & unreserved, free].into_iter().find_map(|set| Physical::each(set).next());
        best.unwrap_or_else(|| self.furthest(usable))
    }

    /// The register that is cheapest to give up.
    fn furthest(&self, among: Set) -> Physical {
        let distance = |register: &Physical| {
            let state = self.state(self.holders[usize::from(register.0)]);
            // A value that is at home already needs no store.
            u64::from(state.next_use.wrapping_sub(self.position)) << u8::from(state.is_spilled)
        };
        Physical::each(among).max_by_key(distance).expect("no instruction needs a whole bank")
    }

    fn hold(&mut self, reg: Reg, register: Physical) {
        let evicted = std::mem::replace(&mut self.holders[usize::from(register.0)], reg);
        self.state_mut(evicted).register = None;
        self.state_mut(reg).register = Some(register);
        self.free &= !register.bit();
        self.result.written |= register.bit();
    }

    fn release(&mut self, reg: Reg) {
        if let Some(register) = self.state_mut(reg).register.take() {
            self.holders[usize::from(register.0)] = Reg::NONE;
            self.free |= register.bit();
        }
    }
}
