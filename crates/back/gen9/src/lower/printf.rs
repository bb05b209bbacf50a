//! Turns `Printf` into a record in the [buffer](cruller_gen9_isa::layout::printf) that Intel's runtime formats.

use cruller_gen9_isa::layout::{Binding, FieldKind, printf};
use cruller_gen9_isa::message::Surface;
use cruller_ir::{Atomic, Exit, Op, Scalar, Space, Type, Value};

use super::Lowering;
use super::memory::Place;
use crate::Result;

impl Lowering<'_> {
    pub(super) fn printf(&mut self, args: &[Value]) -> Result<Value> {
        let mut words = self.printed_address(args[0]).to_vec();
        for &argument in &args[1..] {
            self.append_argument(argument, &mut words)?;
        }
        let index = self.options.binds_printf_buffer.then(|| self.interface.bind(Binding::PrintfBuffer)).flatten();
        let halves = [0, 1].map(|half| self.field(FieldKind::PrintfBuffer, None, half));
        let start = if let Some(index) = index { self.surface(Surface::Bound(index)) } else { self.flat(halves) };
        let (zero, length) = (self.dword(0), 4 * words.len() as u32);
        let (counter, claim) = (self.address(Place { start, offset: Some(zero), constant: 0 }, 0), self.dword(length));
        let offset = self.out.emit(Op::Atomic(Atomic::Add), Type::I32, &[counter, claim]);

        let [begins, fits] = [4, length].map(|needed| {
            let last = self.dword(printf::SIZE - needed);
            self.out.compare(Op::ULe, offset, last)
        });
        let (failed, end) = (self.out.unary(Op::Not, fits), self.dword(printf::END));
        let is_cut = self.out.binary(Op::And, begins, failed);
        for (condition, words) in [(fits, &words[..]), (is_cut, &[end])] {
            self.out.open(&[]);
            for (&word, further) in words.iter().zip((0..).step_by(4)) {
                let address = self.address(Place { start, offset: Some(offset), constant: 0 }, further);
                self.out.store(address, word, 4);
            }
            let stores = self.out.close(Exit::yielding(&[]));
            self.out.add_when(condition, stores);
        }
        Ok(self.out.emit(Op::SExt, Type::I32, &[failed]))
    }

    fn printed_address(&mut self, pointer: Value) -> [Value; 2] {
        match self.roots.root(pointer).map(|root| &self.old[root]) {
            Some(&cruller_ir::Node { op: Op::Global(global), ty: Type::Ptr(Space::Constant), .. }) => {
                let (symbol, offset) = (self.symbol(global, true), [self.get(pointer)[2], self.dword(0)]);
                let start = self.halves_of(symbol);
                self.add(start, offset)
            }
            _ => self.pair(pointer),
        }
    }

    fn append_argument(&mut self, argument: Value, words: &mut Vec<Value>) -> Result<()> {
        let ty = self.old.ty(argument);
        let Type::Number(scalar, lanes) = ty else {
            words.push(self.dword(if ty == Type::Ptr(Space::Constant) { printf::STRING } else { printf::POINTER }));
            words.extend(self.printed_address(argument));
            return Ok(());
        };
        let printed = if scalar == Scalar::F16 { Scalar::F32 } else { scalar };
        let &(_, alone, in_vector) =
            printf::KINDS.iter().find(|kind| kind.0 == printed).ok_or("prints a value of an unknown type")?;
        let kind = if lanes == 1 { &[alone][..] } else { &[in_vector, lanes.into()] };
        words.extend(kind.iter().map(|&word| self.dword(word)));
        for lane in 0..lanes {
            let pieces = self.lane(argument, lane.into());
            match scalar {
                Scalar::F64 => words.extend(self.unpack(pieces[0])),
                Scalar::F16 => words.push(self.out.emit(Op::FConvert, Type::F32, &pieces)),
                Scalar::I8 | Scalar::I16 => words.push(self.out.emit(Op::SExt, Type::I32, &pieces)),
                _ => words.extend(pieces),
            }
        }
        Ok(())
    }
}
