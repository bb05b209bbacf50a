//! Folds pointer arithmetic into addressing modes, and loads into the instructions that use them.

use cranelift_entity::EntityRef;
use cruller_ir::{Op, Scalar, Value};

use super::write::general;
use super::{Operand, Selector, lane_of};
use crate::machine::{Action, Address, B, Inst, Kind, MASK, Mode, Reg, Size, TIED};
use crate::opcode::{LEA, Order, Traits};

/// The alignment of every frame.
const FRAME_ALIGNMENT: u32 = 64;

impl Selector<'_> {
    /// A value as an address. Writes no instruction.
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        self.match_address(pointer, true)
    }

    /// An address that leaves the index free.
    pub(super) fn base_address(&mut self, pointer: Value) -> Address {
        self.match_address(pointer, false)
    }

    fn match_address(&mut self, pointer: Value, may_index: bool) -> Address {
        let mut address = Address::pointer(Reg::NONE);
        let mut base = self.without_offset(pointer, &mut address.offset);
        // A sum from outside the loop stays there, in one register.
        if let (Op::PtrAdd | Op::IAdd, &[left, right]) = (self.function[base].op, &self.function[base].args[..])
            && may_index
            && self.facts(base).nest == self.here.nest
            && (self.function[base].op == Op::PtrAdd || self.facts(base).uses == 1 || base == pointer)
        {
            let swaps = self.function[base].op == Op::IAdd && self.scaled(left).is_some();
            let (left, right) = if swaps { (right, left) } else { (left, right) };
            let index = self.without_offset(right, &mut address.offset);
            let (index, scale) = self.scaled(index).unwrap_or((index, 1));
            let mut steps = 0;
            let stripped = self.without_offset(index, &mut steps);
            let total = within_reach(i64::from(address.offset) + i64::from(steps) * i64::from(scale));
            address.offset = total.unwrap_or(address.offset);
            address = address.indexed(self.reg(if total.is_some() { stripped } else { index }), scale);
            base = self.without_offset(left, &mut address.offset);
        }
        match self.function[base].op {
            Op::Alloca(size, align) if align <= FRAME_ALIGNMENT => {
                Address { mode: Mode::Frame, ..address.plus(self.frame_object(base, size, align)) }
            }
            Op::Const(0) if address.index.is_some() || !may_index => address,
            _ => Address { base: self.reg(base), ..address },
        }
    }

    /// Moves a constant that is added to a value into `offset`.
    fn without_offset(&self, mut value: Value, offset: &mut i32) -> Value {
        // A long chain of increments is not followed back, which would take time and keep its start alive.
        for _ in 0..3 {
            let node = &self.function[value];
            let total = |step| within_reach(self.function.as_signed(step)?.checked_add((*offset).into())?);
            match (node.op, &node.args[..]) {
                (Op::PtrAdd | Op::IAdd, &[rest, step]) if let Some(total) = total(step) => {
                    (value, *offset) = (rest, total)
                }
                (Op::PtrToInt | Op::IntToPtr | Op::SpaceCast, &[source]) => value = source,
                _ => break,
            }
        }
        value
    }

    /// A value as a smaller one times a scale.
    fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let node = &self.function[value];
        match (node.op, self.function.as_constant(*node.args.get(1)?)?) {
            (Op::Shl, shift @ 1..=3) => Some((node.args[0], 1 << shift)),
            (Op::IMul, scale @ (2 | 4 | 8)) => Some((node.args[0], scale as u8)),
            _ => None,
        }
    }

    fn frame_object(&mut self, alloca: Value, size: u32, align: u32) -> i32 {
        *self.allocas.entry(alloca).or_insert_with(|| {
            // Whole vectors should not straddle cache lines.
            let offset =
                self.program.frame_bytes.next_multiple_of(align.max(size.next_power_of_two().min(FRAME_ALIGNMENT)));
            self.program.frame_bytes = offset + size;
            offset as i32
        })
    }

    pub(super) fn load_address(&mut self, scalar: Scalar, address: Address) -> Operand {
        Operand::scalar(scalar, self.make(Kind::General, Inst::op(LEA, general(scalar)).at(address)))
    }

    /// Computes an alloca, or the sum of two scalars.
    pub(super) fn pointer(&mut self, value: Value) -> Operand {
        let node = &self.function[value];
        if let Op::Alloca(size, align) = node.op
            && align > FRAME_ALIGNMENT
        {
            let end = Address::frame(self.frame_object(value, size + align, FRAME_ALIGNMENT)).plus(align as i32);
            let end = self.load_address(Scalar::I64, end);
            return self.with(Op::And, end, u64::from(align).wrapping_neg());
        }
        let address = self.address(value);
        self.load_address(lane_of(node.ty), address)
    }

    /// Has an instruction read a source straight from memory, if it is a load that nothing else needs.
    pub(super) fn fold_load(&mut self, inst: &mut Inst) {
        let (Action::Op(opcode), Mode::Register) = (inst.action, inst.mode) else { return };
        if opcode.is(Traits::NO_MEMORY) || !inst.regs[B].is_some() {
            return;
        }
        let is_fused = opcode.is(Traits::FUSED);
        let others = [
            (opcode.is(Traits::COMMUTES) || is_fused).then(|| inst.first_source()),
            (is_fused && !inst.regs[MASK].is_some()).then_some(TIED),
        ];
        for operand in [B].into_iter().chain(others.into_iter().flatten()) {
            if let Some((address, broadcasts)) = self.as_memory(inst, inst.regs[operand]) {
                if is_fused && operand == TIED {
                    inst.action = Action::Op(opcode.in_order(Order::AddSecond));
                }
                inst.regs.swap(operand, B);
                *inst = Inst { broadcasts, ..inst.at(address) };
                return;
            }
        }
    }

    /// Where an instruction could read a register's value, and whether that is one element to broadcast.
    fn as_memory(&mut self, inst: &Inst, reg: Reg) -> Option<(Address, bool)> {
        let (Action::Op(opcode), Some(value)) = (inst.action, self.usage[reg.index()].origin) else { return None };
        let ty = self.function.ty(value);
        let element = if opcode.is(Traits::EVEX_W) { 8 } else { 4 };
        match self.foldable(value)? {
            (Op::Load(_), &[pointer]) if ty.is_vector() && lane_of(ty).bits() >= 32 => {
                let part = (reg.index() - self.facts(value).first.index()) as i32;
                Some((self.address(pointer).plus(part * self.full() as i32), false))
            }
            (Op::Load(_), &[pointer]) if !ty.is_vector() => {
                let reads = if opcode.is(Traits::SCALAR) { element } else { inst.size.max(Size::Dword) as u32 };
                (reads <= ty.bytes()).then(|| (self.address(pointer), false))
            }
            (Op::Splat, &[scalar])
                if self.is_avx512() && opcode.is(Traits::PACKED) && lane_of(ty).bytes() == element =>
            {
                let (Op::Load(_), &[pointer]) = self.foldable(scalar)? else { return None };
                Some((self.address(pointer), true))
            }
            _ => None,
        }
    }
}

/// An offset that still fits 32 bits when one within the frame is added.
fn within_reach(offset: i64) -> Option<i32> {
    (offset.unsigned_abs() < 1 << 30).then_some(offset as i32)
}
