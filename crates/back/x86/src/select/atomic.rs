//! Atomic accesses to scalars.

use cruller_ir::{Atomic, Scalar, Value};

use super::write::general;
use super::{Operand, Selector};
use crate::machine::{Address, Condition, DEF, Inst, Kind, Reg};
use crate::opcode::{CMPXCHG, MOV, XADD, XCHG};

impl Selector<'_> {
    pub(super) fn atomic(
        &mut self,
        atomic: Atomic,
        scalar: Scalar,
        pointer: Value,
        operands: &[Value],
    ) -> Option<Operand> {
        let address = self.address(pointer);
        let Some(&last) = operands.last() else { return Some(self.load(scalar, false, address)) };
        let operand = self.operand(last);
        let int = if operand.is_wide() { Scalar::I64 } else { Scalar::I32 };
        let old = match (atomic, atomic.combiner()) {
            (Atomic::Store, _) => {
                self.store(address, operand);
                return None;
            }
            (Atomic::Exchange | Atomic::Add, _) => {
                let bits = self.bitcast(operand, int);
                let inst = Inst::op(if atomic == Atomic::Add { XADD } else { XCHG }, general(int));
                self.make(Kind::General, inst.tied(bits.reg()).at(address))
            }
            (_, None) => {
                let expected = self.operand(operands[0]);
                let [expected, new] = [expected, operand].map(|operand| self.bitcast(operand, int));
                self.compare_exchange(address, expected.reg(), new)
            }
            (_, Some(op)) => {
                let first = self.load(int, false, address);
                self.repeat(first.reg(), |this, seen| {
                    let old = this.bitcast(Operand::scalar(int, seen), scalar);
                    let new = this.binary(op, old, operand);
                    let new = this.bitcast(new, int);
                    (this.compare_exchange(address, seen, new), Condition::EQUAL)
                })
            }
        };
        Some(self.bitcast(Operand::scalar(int, old), scalar))
    }

    /// Gives the old value, and leaves the flags equal if the new one went in.
    fn compare_exchange(&mut self, address: Address, expected: Reg, new: Operand) -> Reg {
        let size = general(new.scalar);
        self.put(Inst::op(MOV, size).with(DEF, Reg::RAX).b(expected));
        self.put(Inst::op(CMPXCHG, size).a(new.reg()).at(address));
        self.make(Kind::General, Inst::op(MOV, size).b(Reg::RAX))
    }
}
