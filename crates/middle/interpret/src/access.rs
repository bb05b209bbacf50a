//! The ops that make pointers or touch memory.

use cruller_ir::kernel::{ImageField, printf};
use cruller_ir::{Atomic, Op, Space, Type};

use crate::item::{Environment, Registers};
use crate::memory::{Memory, Pointer};
use crate::program::{Operation, Slot};

/// Carries out a pointer or memory op. Gives `false` for any other.
pub(crate) fn execute(operation: &Operation, r: &mut Registers, env: &mut Environment) -> Result<bool, String> {
    let (memory, args, result) = (&mut env.memory, &operation.args[..], operation.result);
    match operation.op {
        // An item makes each of its private objects once, and keeps it for later trips and later groups.
        Op::Alloca(..) if r.pointer(result) != Pointer::NULL => {}
        Op::Alloca(size, align) => r.set_pointer(result, memory.allocate("", Space::Private, size.into(), align)?),
        Op::PtrAdd => r.set_pointer(result, r.pointer(args[0]).offset(r[args[1]][0])),
        Op::PtrToInt => r[result][0] = r[args[0]][0],
        Op::IntToPtr => r.set_pointer(result, Pointer::at(r[args[0]][0])),
        Op::SpaceCast => r.set_pointer(result, r.pointer(args[0])),
        Op::InSpace(space) => r[result][0] = (memory.space(r.pointer(args[0])) == Some(space)).into(),
        Op::PrintfBuffer => r.set_pointer(result, env.printf_buffer),

        Op::Load(_) => load(memory, r, r.pointer(args[0]), result)?,
        Op::Store(_) => store(memory, r, r.pointer(args[0]), args[1])?,
        Op::MemCopy(size, _) => memory.copy(r.pointer(args[0]), r.pointer(args[1]), size)?,
        Op::MemZero(size, _) => memory.clear(r.pointer(args[0]), size)?,
        Op::Image(field) => {
            load(memory, r, r.pointer(args[0]).offset(field.layout().0 as u64), result)?;
            if field == ImageField::Data {
                r.set_pointer(result, memory.resolve(r.pointer(result), 1));
            }
        }
        Op::Atomic(atomic) => {
            let old = atomic_access(memory, r, atomic, args, result)?;
            r[result].fill(old);
        }
        Op::MaskedLoad | Op::Gather(_) => {
            let size = result.scalar().bytes();
            for lane in 0..result.ty.lanes().into() {
                let address = lane_address(operation, r, size, lane);
                r[result][lane] = address.map_or(Ok(0), |address| memory.read_bits(address, size))?;
            }
        }
        Op::MaskedStore | Op::Scatter(_) => {
            let value = args[args.len() - 2];
            let size = value.scalar().bytes();
            for (lane, &bits) in r[value].iter().enumerate() {
                if let Some(address) = lane_address(operation, r, size, lane) {
                    memory.write_bits(address, size, bits)?;
                }
            }
        }
        Op::Printf => {
            let fitted = append_record(memory, r, env.printf_buffer, args)?;
            r[result].fill(if fitted { 0 } else { u32::MAX.into() });
        }
        Op::Fence(_) => std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst),
        _ => return Ok(false),
    }
    Ok(true)
}

fn load(memory: &Memory, r: &mut Registers, pointer: Pointer, result: Slot) -> Result<(), String> {
    if let Type::Ptr(_) = result.ty {
        r.set_pointer(result, memory.read_pointer(pointer)?);
        return Ok(());
    }
    let size = result.scalar().bytes();
    for (lane, index) in r[result].iter_mut().zip(0..) {
        *lane = memory.read_bits(pointer.offset(index * u64::from(size)), size)?;
    }
    Ok(())
}

fn store(memory: &mut Memory, r: &Registers, pointer: Pointer, value: Slot) -> Result<(), String> {
    if let Type::Ptr(_) = value.ty {
        return memory.write_pointer(pointer, r.pointer(value));
    }
    let size = value.scalar().bytes();
    let mut lanes = r[value].iter().zip(0..);
    lanes.try_for_each(|(&bits, index)| memory.write_bits(pointer.offset(index * u64::from(size)), size, bits))
}

/// Where one lane of a masked access, gather or scatter goes, unless the mask leaves it out.
fn lane_address(Operation { op, args, .. }: &Operation, r: &Registers, size: u32, lane: usize) -> Option<Pointer> {
    let offset = match *op {
        Op::Gather(scale) | Op::Scatter(scale) => {
            let index = args[1].scalar().signed(r[args[1]][lane]);
            index.wrapping_mul(scale.into()) as u64
        }
        _ => lane as u64 * u64::from(size),
    };
    (r[*args.last()?][lane] != 0).then(|| r.pointer(args[0]).offset(offset))
}

fn atomic_access(memory: &mut Memory, r: &Registers, atomic: Atomic, args: &[Slot], old: Slot) -> Result<u64, String> {
    let scalar = args.get(1).unwrap_or(&old).scalar();
    let operand = |index: usize| r[args[index]][0];
    memory.update(r.pointer(args[0]), scalar.bytes(), |old| match atomic {
        Atomic::Store | Atomic::Exchange => Some(operand(1)),
        Atomic::CompareExchange => (old == operand(1)).then(|| operand(2)),
        _ => atomic.combiner()?.evaluate(scalar, scalar, &[old, operand(1)]),
    })
}

/// Adds a record to a [`printf`] buffer, and tells whether it fitted.
fn append_record(memory: &mut Memory, r: &Registers, buffer: Pointer, args: &[Slot]) -> Result<bool, String> {
    if buffer == Pointer::NULL {
        return Ok(false);
    }
    let mut record = vec![0, r[args[0]][0]];
    for &arg in &args[1..] {
        record.push(printf::tag(arg.ty));
        record.extend(&r[arg][..arg.ty.lanes().into()]);
    }
    let length = record.len() as u64;
    let word = |index: u64| buffer.offset(8 * index);
    let start = memory.update(word(printf::USED as u64), 8, |used| Some(used + length))?;
    let room = memory.read_bits(word(printf::CAPACITY as u64), 8)?.saturating_sub(start);
    if length <= room {
        record[0] = length;
    } else {
        record.truncate(room.min(1) as usize);
    }
    for (bits, index) in record.into_iter().zip(printf::HEADER as u64 + start..) {
        memory.write_bits(word(index), 8, bits)?;
    }
    Ok(length <= room)
}
