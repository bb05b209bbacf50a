//! Settles what the registers hold at each label, and finds the moves on each edge.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Allocator, Holders, Move, Physical, Place, Set, Transfer};
use crate::liveness::{Loop, NEVER, Position};
use crate::machine::{Edge, Kind, Label, Reg};

/// Parameters leave this many registers of a bank free for the code after their label.
const WORKING_REGISTERS: u32 = 2;

/// An edge, and what the registers held when it was taken.
#[derive(Clone)]
pub(super) struct Arrival {
    edge: Edge,
    holders: Holders,
    is_cold: bool,
}

impl Arrival {
    fn register_of(&self, reg: Reg) -> Option<Physical> {
        self.holders.iter().position(|&holder| holder == reg).map(|index| Physical(index as u8))
    }
}

pub(super) struct OpenLoop {
    end: Position,
    /// What the registers hold at its head.
    holders: Holders,
    /// The registers that hold something there.
    pub reserved: Set,
    /// The way in, which is connected once it is known which parameters deserve their registers.
    entry: Vec<Arrival>,
}

/// A label's live parameters, each with its index, the soonest used first.
type Params = SmallVec<[(Reg, usize); 16]>;

impl Allocator<'_> {
    /// Whether a value is done with for this trip of the innermost loop, and begins each trip at home.
    pub(super) fn rests_until_next_trip(&self, reg: Reg, next_use: Position) -> bool {
        self.loops.last().is_some_and(|open| open.end == next_use && !open.holders.contains(&reg))
    }

    pub(super) fn jump(&mut self, edge: Edge) {
        let arrival = Arrival { edge, holders: self.holders, is_cold: self.is_cold };
        if let Some(open) = self.loops.pop_if(|open| open.end == self.position + 1) {
            return self.close_loop(open, arrival);
        }
        let target = self.program.edges[edge].target;
        for (&arg, &param) in self.program.args(edge).iter().zip(self.program.params(target)) {
            self.state_mut(param).wanted = self.state(param).wanted.or(self.state(arg).register);
        }
        self.arrivals[target].push(arrival);
    }

    pub(super) fn branch(&mut self, edge: Edge) {
        self.jump(edge);
        for &(reg, next_use) in self.liveness.past_branch(edge) {
            self.state_mut(reg).next_use = next_use;
            if next_use == NEVER {
                self.release(reg);
            }
        }
    }

    pub(super) fn label(&mut self, label: Label) {
        let (program, liveness) = (self.program, self.liveness);
        let mut arrivals = std::mem::take(&mut self.arrivals[label]);
        arrivals.sort_by_key(|arrival| arrival.is_cold);
        self.is_cold = program.labels[label].is_cold;
        for register in Physical::each(!self.free) {
            self.release(self.holders[usize::from(register.0)]);
        }
        let earlier = arrivals.first().map_or([Reg::NONE; Physical::COUNT], |arrival| arrival.holders);
        for &reg in earlier.iter().filter(|&&reg| !program.is_constant(reg)).chain(program.params(label)) {
            self.state_mut(reg).next_use = NEVER;
        }
        for &(reg, next_use) in liveness.at_label(label) {
            self.state_mut(reg).next_use = next_use;
        }
        let mut params: Params = program.params(label).iter().copied().zip(0..).collect();
        params.retain(|&mut (param, _)| !self.dies(param));
        params.sort_by_key(|&(param, _)| self.state(param).next_use);

        match &liveness.loops[label] {
            Some(data) => self.enter_loop(data, &earlier, &arrivals, &params),
            None => self.merge(&earlier, &arrivals, &params),
        }
        for &(param, _) in &params {
            let state = self.state_mut(param);
            (state.wanted, state.is_spilled) = (state.register, state.register.is_none());
            self.result.params[param] = self.state(param).register;
        }
        let holders = self.holders;
        match &liveness.loops[label] {
            Some(data) => self.loops.push(OpenLoop { end: data.end, holders, reserved: !self.free, entry: arrivals }),
            None => arrivals.iter().for_each(|arrival| self.connect(arrival, &holders)),
        }
    }

    /// A parameter that lost its register before anything read it there may as well start each trip at home.
    fn close_loop(&mut self, mut open: OpenLoop, back: Arrival) {
        let program = self.program;
        let head = program.edges[back.edge].target;
        for &param in program.params(head) {
            let state = self.state(param);
            if state.is_spilled
                && !state.is_read
                && back.register_of(param).is_none()
                && let Some(register) = self.result.params[param].take()
            {
                let index = usize::from(register.0);
                open.holders[index] = Reg::NONE;
                for &exit in self.liveness.loops[head].iter().flat_map(|data| &data.exits) {
                    let holders = self.arrivals[exit].iter_mut().map(|arrival| &mut arrival.holders[index]);
                    holders.filter(|holder| **holder == param).for_each(|holder| *holder = Reg::NONE);
                }
            }
        }
        open.entry.iter().chain([&back]).for_each(|arrival| self.connect(arrival, &open.holders));
    }

    /// Keeps what every likely edge has in a register, where the first one has it.
    fn merge(&mut self, earlier: &Holders, arrivals: &[Arrival], params: &Params) {
        let likely = &arrivals[..arrivals.partition_point(|arrival| arrival.is_cold == arrivals[0].is_cold)];
        for (&reg, index) in earlier.iter().zip(0..).filter(|(reg, _)| reg.is_some()) {
            let is_live = (self.position..NEVER).contains(&self.state(reg).next_use);
            let is_everywhere = || likely[1..].iter().all(|other| other.holders.contains(&reg));
            let is_pinned = || self.loops.last().is_some_and(|open| open.holders[usize::from(index)] == reg);
            if is_live && (is_pinned() || is_everywhere()) {
                self.hold(reg, Physical(index));
            }
        }
        let mut params = params.clone();
        params.retain(|&mut (_, index)| {
            likely.iter().any(|arrival| {
                let arg = self.program.args(arrival.edge)[index];
                self.program.is_constant(arg) || arrival.holders.contains(&arg)
            })
        });
        self.inherit_registers(&params, likely);
        for &(param, _) in &params {
            if self.state(param).register.is_none() {
                let register = self.choose(param, 0);
                let holder = self.holders[usize::from(register.0)];
                if !holder.is_some() || self.state(holder).next_use > self.state(param).next_use {
                    self.hold(param, register);
                }
            }
        }
    }

    /// Gives registers to the parameters, then to the busiest invariants while the body can spare any, and then to
    /// what the loop does not use.
    fn enter_loop(&mut self, data: &Loop, earlier: &Holders, arrivals: &[Arrival], params: &Params) {
        let program = self.program;
        let sizes = self.banks.map(Set::count_ones);
        let mut room = sizes.map(|size| size - WORKING_REGISTERS);
        let take = |room: &mut [u32; Kind::BANKS], reg| {
            let left = &mut room[program.bank(reg)];
            left.checked_sub(1).map(|less| *left = less).is_some()
        };
        let mut params = params.clone();
        params.retain(|&mut (param, _)| take(&mut room, param));

        let used = || data.invariants.iter().filter(|&&(_, weight)| weight > 0).map(|&(reg, _)| reg);
        let mut room = std::array::from_fn(|bank| {
            let spare = sizes[bank].saturating_sub(data.pressure[bank]).min(room[bank] + WORKING_REGISTERS);
            let wanted = used().filter(|&reg| program.bank(reg) == bank).count() as u32;
            // Invariants that stay at home need a register to pass through.
            if wanted > spare { spare.saturating_sub(1) } else { spare }
        });
        let mut kept: SmallVec<[Reg; 32]> = used().filter(|&reg| take(&mut room, reg)).collect();
        for &reg in kept.iter().filter(|&&reg| program.is_constant(reg)) {
            self.state_mut(reg).next_use = self.position + 1;
        }
        for &reg in earlier {
            if reg.is_some()
                && (self.position..NEVER).contains(&self.state(reg).next_use)
                && !kept.contains(&reg)
                && take(&mut room, reg)
            {
                kept.push(reg);
            }
        }

        for (&reg, index) in earlier.iter().zip(0..).filter(|(reg, _)| kept.contains(reg)) {
            self.hold(reg, Physical(index));
        }
        self.inherit_registers(&params, arrivals);
        for reg in params.iter().map(|&(param, _)| param).chain(kept) {
            if self.state(reg).register.is_none() {
                self.hold(reg, self.choose(reg, 0));
            }
        }
    }

    /// Puts each parameter where one of its arguments is, if that register is free.
    fn inherit_registers(&mut self, params: &Params, arrivals: &[Arrival]) {
        for arrival in arrivals {
            for &(param, index) in params {
                if self.state(param).register.is_none()
                    && let Some(register) = arrival.register_of(self.program.args(arrival.edge)[index])
                    && self.free & register.bit() != 0
                {
                    self.hold(param, register);
                }
            }
        }
    }

    /// Records the moves that turn what an edge brings into what its label expects.
    fn connect(&mut self, arrival: &Arrival, expected: &Holders) {
        let program = self.program;
        let params = program.params(program.edges[arrival.edge].target);
        let label_position = params.first().map(|param| self.liveness.spans[param.index()].first);
        let start = self.result.edge_moves.len();
        for (&param, &arg) in params.iter().zip(program.args(arrival.edge)) {
            match self.result.params[param] {
                Some(register) => self.bring(arrival, arg, Place::Register(register)),
                None if self.state(param).is_spilled => self.bring(arrival, arg, Place::Home(param)),
                None => {}
            }
        }
        let mut unused = self.banks[Kind::Vector.bank()];
        for ((&reg, &present), index) in expected.iter().zip(&arrival.holders).zip(0..) {
            if reg.is_some() || present.is_some() {
                unused &= !Physical(index).bit();
            }
            if reg.is_some() && reg != present && Some(self.liveness.spans[reg.index()].first) != label_position {
                self.bring(arrival, reg, Place::Register(Physical(index)));
            }
        }
        let transfer = Transfer { moves: start..self.result.edge_moves.len(), spare: Physical::each(unused).next() };
        self.result.written |= transfer.spare.map_or(0, Physical::bit);
        self.result.edges[arrival.edge] = transfer;
    }

    fn bring(&mut self, arrival: &Arrival, reg: Reg, to: Place) {
        let from = self.place_given(reg, arrival.register_of(reg));
        if from != to {
            self.result.edge_moves.push(Move { to, from, kind: self.program.regs[reg].kind });
        }
    }
}
