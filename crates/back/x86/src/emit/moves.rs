//! Moves values between registers, the frame and the constants. No move changes the flags.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use crate::Isa;
use crate::allocate::{Move, Physical, Place};
use crate::encode::{Fields, Rm};
use crate::machine::{Constant, Edge, Kind, Reg, Size, frame};
use crate::opcode::{BROADCASTSD, KMOV, KMOV_STORE, KXNOR, KXOR, MOV, MOV_STORE, MOVAPS, MOVUPS, MOVUPS_STORE, PXORD};

/// A [`Place`], now that values which share a slot are known.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spot {
    Register(Physical),
    Frame(i32),
    Constant(Reg),
}

impl Emitter<'_> {
    fn spot(&self, place: Place) -> Spot {
        match place {
            Place::Register(register) => Spot::Register(register),
            Place::Home(reg) => self.allocation.slots[reg].map_or(Spot::Constant(reg), |slot| Spot::Frame(slot as i32)),
        }
    }

    pub(super) fn single_move(&mut self, Move { to, from, kind }: Move) {
        self.copy(kind, self.spot(to), self.spot(from), None);
    }

    fn needed_moves(&self, edge: Edge) -> impl Iterator<Item = (Kind, Spot, Spot)> {
        let moves = &self.allocation.edge_moves[self.allocation.edges[edge].moves.clone()];
        moves
            .iter()
            .map(|step| (step.kind, self.spot(step.to), self.spot(step.from)))
            .filter(|(_, to, from)| to != from)
    }

    pub(super) fn has_moves(&self, edge: Edge) -> bool {
        self.needed_moves(edge).next().is_some()
    }

    /// Makes an edge's moves in an order that overwrites nothing before it is read.
    pub(super) fn edge_moves(&mut self, edge: Edge) {
        let spare = self.allocation.edges[edge].spare;
        let mut pending: SmallVec<[_; 16]> = self.needed_moves(edge).collect();
        let mut readers = FxHashMap::<Spot, u32>::default();
        pending.iter().for_each(|&(_, _, from)| *readers.entry(from).or_default() += 1);
        while let Some(&(kind, _, blocked)) = pending.first() {
            let before = pending.len();
            pending.retain(|&mut (kind, to, from)| {
                let waits = readers.get(&to).is_some_and(|&count| count > 0);
                if !waits {
                    self.copy(kind, to, from, spare);
                    readers.entry(from).and_modify(|count| *count -= 1);
                }
                waits
            });
            if pending.len() == before {
                // Only cycles are left, so each spot has one reader. Setting one value aside opens its cycle.
                let in_registers = pending.iter().all(|(_, to, _)| matches!(to, Spot::Register(_)));
                let aside =
                    scratch(kind, spare).filter(|_| in_registers).map_or(Spot::Frame(frame::MOVES), Spot::Register);
                self.copy(kind, aside, blocked, spare);
                readers.remove(&blocked);
                pending[0].2 = aside;
            }
        }
    }

    fn copy(&mut self, kind: Kind, to: Spot, from: Spot, spare: Option<Physical>) {
        match (to, from) {
            (Spot::Register(to), Spot::Register(from)) => self.load(kind, to, Rm::Register(from.number())),
            (Spot::Register(to), Spot::Constant(reg)) => self.constant(to, reg),
            (Spot::Register(to), Spot::Frame(offset)) => {
                self.count_spill(kind);
                self.load(kind, to, Rm::stack(offset));
            }
            (Spot::Frame(offset), Spot::Register(from)) => {
                self.count_spill(kind);
                self.store(kind, offset, from);
            }
            (Spot::Frame(_), _) => {
                let (free, saved) = (scratch(kind, spare), frame::MOVES + 64);
                let through = free.unwrap_or(Physical::YMM0);
                if free.is_none() {
                    self.store(Kind::Vector, saved, through);
                }
                self.copy(kind, Spot::Register(through), from, None);
                self.copy(kind, to, Spot::Register(through), None);
                if free.is_none() {
                    self.load(Kind::Vector, through, Rm::stack(saved));
                }
            }
            (Spot::Constant(_), _) => unreachable!("nothing moves into a constant"),
        }
    }

    fn count_spill(&mut self, kind: Kind) {
        if kind == Kind::Vector {
            self.out.spills.push(self.location);
        }
    }

    pub(super) fn load(&mut self, kind: Kind, to: Physical, from: Rm) {
        let opcode = match kind {
            Kind::General => MOV,
            Kind::Mask => KMOV,
            _ if matches!(from, Rm::Register(_)) => MOVAPS,
            _ => MOVUPS,
        };
        self.out.assembler.plain(opcode, kind.size(self.isa), to.number(), from);
    }

    pub(super) fn store(&mut self, kind: Kind, offset: i32, from: Physical) {
        let opcode = [MOV_STORE, MOVUPS_STORE, KMOV_STORE][kind.bank()];
        self.out.assembler.plain(opcode, kind.size(self.isa), from.number(), Rm::stack(offset));
    }

    fn constant(&mut self, to: Physical, reg: Reg) {
        let (data, number) = (self.program.regs[reg], to.number());
        let with_itself = Fields { vvvv: number, ..Fields::new(number, Rm::Register(number)) };
        match (data.kind, data.constant) {
            (Kind::General, Some(Constant::Repeated(bits))) => self.out.assembler.move_immediate(number, bits),
            (Kind::Mask, Some(Constant::Repeated(bits @ (0 | u64::MAX)))) => {
                let from_k0 = Fields::new(number, Rm::Register(0));
                self.out.assembler.instruction(if bits == 0 { KXOR } else { KXNOR }, Size::Ymm, from_k0);
            }
            (_, Some(Constant::Repeated(0))) => self.out.assembler.instruction(PXORD, Size::Xmm, with_itself),
            (kind, _) => {
                let home = self.home(reg);
                if self.is_broadcast(reg) {
                    self.out.assembler.plain(BROADCASTSD, Size::Zmm, number, home);
                } else {
                    self.load(kind, to, home);
                }
            }
        }
    }

    /// Whether a value's home has one element for all of its lanes.
    pub(super) fn is_broadcast(&self, reg: Reg) -> bool {
        let data = self.program.regs[reg];
        self.isa == Isa::Avx512 && data.kind == Kind::Vector && matches!(data.constant, Some(Constant::Repeated(_)))
    }

    pub(super) fn home(&mut self, reg: Reg) -> Rm {
        let data = self.program.regs[reg];
        let Some(constant) = data.constant else {
            self.count_spill(data.kind);
            return Rm::stack(self.allocation.slots[reg].expect("a value that is read from home is spilled") as i32);
        };
        let bytes = if self.is_broadcast(reg) { 8 } else { data.kind.size(self.isa) as usize };
        let pool = &mut self.out.pool;
        Rm::Pool(*self.pooled[reg].get_or_insert_with(|| {
            let offset = pool.len().next_multiple_of(bytes);
            pool.resize(offset, 0);
            for word in 0..bytes / 4 {
                pool.extend(u32::to_le_bytes(match constant {
                    Constant::Repeated(bits) => (bits >> (word % 2 * 32)) as u32,
                    Constant::Vector(index) => self.program.vectors[index as usize][word],
                }));
            }
            offset as u32
        }))
    }
}

/// A register that holds nothing during an edge's moves.
fn scratch(kind: Kind, spare: Option<Physical>) -> Option<Physical> {
    [Some(Physical::RAX), spare, Some(Physical::K0)][kind.bank()]
}
