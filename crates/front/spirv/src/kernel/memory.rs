//! A kernel's pointers, memory, atomics and barriers.

use cruller_ir::{Atomic, Flags, Op, Scalar, Scope, Space, Type, Value, Values};
use spirv::{Decoration, MemoryAccess, Op as S};

use crate::Result;
use crate::body::{Body, Computation, Item};
use crate::reader::Reader;
use crate::types::Shape;
use crate::words::{Id, Operands};

/// The largest alignment that an object may ask for.
const MOST_ALIGNMENT: u32 = 1 << 16;

impl Reader<'_, '_> {
    pub(super) fn size(&self, ty: Id) -> Result<u32> {
        Ok(i32::try_from(self.declared(ty)?.size).map_err(|_| "an object takes over 2 GiB")? as u32)
    }

    pub(super) fn alignment(&self, variable: Id, ty: Id) -> Result<u32> {
        let asked = self.index.number((variable, None), Decoration::Alignment).unwrap_or(1);
        if !asked.is_power_of_two() || asked > MOST_ALIGNMENT {
            refuse!("an alignment of {asked} is not supported");
        }
        Ok(asked.max(self.declared(ty)?.align))
    }
}

/// A `bool` is a byte in memory.
fn stored(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(Scalar::I8) } else { ty }
}

impl Body<'_, '_, '_> {
    /// Reads an instruction with no result.
    pub fn kernel_effect(&mut self, it: Computation) -> Result<()> {
        let operands = it.operands;
        match it.op {
            S::Store => {
                let ([pointer, value], access) = operands.take()?;
                let (pointer, (item, ty), align) =
                    (self.value(pointer)?, self.typed(value)?, self.memory_operands(access));
                self.write(pointer, ty, &item, align)?;
            }
            S::CopyMemory => {
                let ty = self.type_of(operands.at(0)?)?;
                let size = self.b.constant(Type::I64, self.reader.size(self.reader.pointee(ty)?)?.into());
                self.copy(operands, size, operands.take::<2>()?.1)?;
            }
            S::CopyMemorySized => {
                let ([_, _, size], access) = operands.take()?;
                let size = self.value(size)?;
                self.copy(operands, size, access)?;
            }
            S::AtomicStore | S::AtomicFlagClear => _ = self.kernel_atomic(it)?,
            S::ControlBarrier => {
                let [execution, memory] = operands.first()?.map(|scope| self.scope(scope));
                if memory == Scope::Device {
                    self.b.emit(Op::Fence(memory), Type::Void, &[]);
                }
                self.b.emit(Op::Barrier(execution.min(Scope::Workgroup)), Type::Void, &[]);
            }
            // `mem_fence` has the scope of a group, but programs pass data between groups with it.
            S::MemoryBarrier => {
                let [scope, semantics] = operands.first()?;
                let is_global = self.semantics(semantics).contains(spirv::MemorySemantics::CROSS_WORKGROUP_MEMORY);
                self.b.emit(Op::Fence(if is_global { Scope::Device } else { self.scope(scope) }), Type::Void, &[]);
            }
            S::GroupWaitEvents => _ = self.b.emit(Op::Barrier(Scope::Workgroup), Type::Void, &[]),
            S::ImageWrite => self.write_image(it)?,
            _ => refuse!("a kernel cannot do this"),
        }
        Ok(())
    }

    pub fn kernel_computation(&mut self, it: Computation) -> Result<Item> {
        let operands = it.operands;
        let value = match it.op {
            S::Variable => {
                let ty = self.reader.pointee(it.result)?;
                let variable = self.allocate(ty, self.reader.alignment(it.id, ty)?)?;
                if let Some(&initial) = operands.0.get(1) {
                    let initial = self.item(initial)?;
                    self.write(variable, ty, &initial, None)?;
                }
                variable
            }
            S::Load => {
                let ([pointer], align) = (self.first(operands)?, self.memory_operands(operands.take::<1>()?.1));
                return self.fetch(pointer, it.result, align);
            }
            S::AccessChain | S::InBoundsAccessChain | S::PtrAccessChain | S::InBoundsPtrAccessChain => {
                self.address_of_part(it)?
            }
            S::PtrCastToGeneric | S::GenericCastToPtr | S::ConvertPtrToU | S::ConvertUToPtr | S::Bitcast => {
                let [value] = self.first(operands)?;
                self.reinterpret(value, it.ty, it.op == S::Bitcast)?
            }
            S::GenericCastToPtrExplicit => {
                let ([pointer], Type::Ptr(space)) = (self.first(operands)?, it.ty) else {
                    refuse!("it must give a pointer")
                };
                let (is_there, null) =
                    (self.b.emit(Op::InSpace(space), Type::BOOL, &[pointer]), self.b.constant(it.ty, 0));
                let cast = self.b.emit(Op::SpaceCast, it.ty, &[pointer]);
                self.b.select(is_there, cast, null)
            }
            S::GenericPtrMemSemantics => {
                let pointer = self.first::<1>(operands)?;
                let is_local = self.b.emit(Op::InSpace(Space::Local), Type::BOOL, &pointer);
                let kinds = [spirv::MemorySemantics::WORKGROUP_MEMORY, spirv::MemorySemantics::CROSS_WORKGROUP_MEMORY];
                let [local, global] = kinds.map(|kind| self.b.constant(it.ty, kind.bits().into()));
                self.b.select(is_local, local, global)
            }
            S::PtrEqual | S::PtrNotEqual | S::PtrDiff => {
                let [a, b] = self.first(operands)?.map(|pointer| self.b.emit(Op::PtrToInt, Type::I64, &[pointer]));
                if it.op != S::PtrDiff {
                    return Ok(self.b.compare(if it.op == S::PtrEqual { Op::IEq } else { Op::INe }, a, b).into());
                }
                let ty = self.type_of(operands.at(0)?)?;
                let (bytes, size) = (
                    self.b.binary(Op::ISub, a, b),
                    self.b.constant(Type::I64, self.reader.size(self.reader.pointee(ty)?)?.into()),
                );
                let count = self.b.binary(Op::SDiv, bytes, size);
                self.coerce(count, it.ty)?
            }
            op if Self::is_atomic(op) || op == S::AtomicFlagTestAndSet => self.kernel_atomic(it)?,
            _ if let Some(value) = self.kernel_image(it)? => value,
            _ if let Some(value) = self.group_function(it)? => value,
            _ => return self.kernel_function(it),
        };
        Ok(value.into())
    }

    pub fn allocate(&mut self, ty: Id, align: u32) -> Result<Value> {
        let op = Op::Alloca(self.reader.size(ty)?, align.max(self.reader.declared(ty)?.align));
        Ok(self.b.emit(op, Type::Ptr(Space::Private), &[]))
    }

    /// Notes whether an access is volatile, and gives its alignment if it states one.
    fn memory_operands(&mut self, operands: Operands) -> Option<u32> {
        let access = MemoryAccess::from_bits_retain(*operands.0.first()?);
        self.b.flags.set(Flags::VOLATILE, access.contains(MemoryAccess::VOLATILE));
        operands.0.get(1).copied().filter(|align| access.contains(MemoryAccess::ALIGNED) && align.is_power_of_two())
    }

    /// The address, type and alignment of each leaf of an object.
    fn places(&mut self, pointer: Value, ty: Id, align: Option<u32>) -> Result<Vec<(Value, Type, u32)>> {
        let align = u64::from(align.unwrap_or(self.reader.declared(ty)?.align));
        let place = |(ty, offset): (Type, u64)| {
            (self.b.offset(pointer, offset as i64), ty, 1 << (align | offset).trailing_zeros())
        };
        Ok(self.reader.leaves(ty)?.into_iter().map(place).collect())
    }

    pub fn fetch(&mut self, pointer: Value, ty: Id, align: Option<u32>) -> Result<Item> {
        let mut values = Values::new();
        for (address, ty, align) in self.places(pointer, ty, align)? {
            let value = self.b.load(stored(ty), address, align);
            values.push(if ty.is_bool() { self.is_set(value) } else { value });
        }
        self.assemble(ty, &values)
    }

    pub fn write(&mut self, pointer: Value, ty: Id, item: &Item, align: Option<u32>) -> Result<()> {
        for ((address, ty, align), &value) in self.places(pointer, ty, align)?.into_iter().zip(item.leaves()) {
            let value = if ty.is_bool() { self.b.emit(Op::ZExt, stored(ty), &[value]) } else { value };
            self.b.store(address, value, align);
        }
        Ok(())
    }

    /// Copies between the first two operands.
    fn copy(&mut self, operands: Operands, size: Value, access: Operands) -> Result<()> {
        let ([to, from], own) = (self.first(operands)?, self.memory_operands(access));
        let source = self.memory_operands(Operands(access.0.get(1 + usize::from(own.is_some())..).unwrap_or_default()));
        let align = own.unwrap_or(1).min(source.unwrap_or(u32::MAX));
        if let Some(size) = self.b.as_constant(size).and_then(|size| i32::try_from(size).ok()) {
            // llvm-spirv clears memory by copying zeros.
            let is_zero = matches!(self.b[from].op, Op::Global(it) if self.reader.module[it].initializer == Some(cruller_ir::Constant::Zero));
            match is_zero && self.b.ty(from) == Type::Ptr(Space::Constant) {
                true => self.b.emit(Op::MemZero(size as u32, align), Type::Void, &[to]),
                false => self.b.emit(Op::MemCopy(size as u32, align), Type::Void, &[to, from]),
            };
            return Ok(());
        }
        let (size, label) = (self.coerce(size, Type::I64)?, self.b.add_label());
        let [zero, one] = [0, 1].map(|bits| self.b.constant(Type::I64, bits));
        let body = self.b.open(&[Type::I64]);
        let done = self.b[body].params[0];
        let is_done = self.b.compare(Op::IEq, done, size);
        self.b.exit_if(is_done, cruller_ir::Exit::breaking(label, &[]));
        let [to, from] = [to, from].map(|pointer| self.b.binary(Op::PtrAdd, pointer, done));
        let byte = self.b.load(Type::I8, from, 1);
        self.b.store(to, byte, 1);
        let next = self.b.binary(Op::IAdd, done, one);
        self.b.close(cruller_ir::Exit::yielding(&[next]));
        self.b.add_loop(label, &[zero], body, &[]);
        Ok(())
    }

    fn address_of_part(&mut self, it: Computation) -> Result<Value> {
        let ([base], indices) = it.operands.take()?;
        let (mut address, pointer) = (self.value(base)?, self.type_of(base)?);
        let mut ty = self.reader.pointee(pointer)?;
        let mut steps_over_whole = matches!(it.op, S::PtrAccessChain | S::InBoundsPtrAccessChain);
        for index in self.values(indices.0)? {
            let index = self.sign_extend(index, Type::I64)?;
            let constant = self.b.as_constant(index);
            let offset;
            if std::mem::take(&mut steps_over_whole) {
                offset = None;
            } else if let Shape::Struct(_) = self.reader.declared(ty)?.shape {
                let member = self.reader.part(ty, constant.ok_or("a member's index must be constant")? as u32)?;
                (ty, offset) = (member.0, Some(member.1));
            } else {
                (ty, offset) = (self.reader.part(ty, 0)?.0, None);
            }
            let stride = self.reader.declared(ty)?.size;
            address = match offset.or(constant.map(|index| index.wrapping_mul(stride))) {
                Some(offset) => self.b.offset(address, offset as i64),
                None => {
                    let stride = self.b.constant(Type::I64, stride);
                    let offset = self.b.binary(Op::IMul, index, stride);
                    self.b.binary(Op::PtrAdd, address, offset)
                }
            };
        }
        Ok(address)
    }

    /// Casts between pointers, integers and, with `by_bits`, any numbers of one size.
    fn reinterpret(&mut self, value: Value, to: Type, by_bits: bool) -> Result<Value> {
        Ok(match (self.b.ty(value), to) {
            (from, _) if from == to => value,
            (Type::Ptr(_), Type::Ptr(_)) => self.b.emit(Op::SpaceCast, to, &[value]),
            (Type::Ptr(_), _) => {
                let address = self.b.emit(Op::PtrToInt, Type::I64, &[value]);
                self.reinterpret(address, to, by_bits)?
            }
            (_, Type::Ptr(_)) => {
                let address = self.reinterpret(value, Type::I64, by_bits)?;
                self.b.emit(Op::IntToPtr, to, &[address])
            }
            _ if by_bits => self.b.emit(Op::Bitcast, to, &[value]),
            _ => self.coerce(value, to)?,
        })
    }

    fn kernel_atomic(&mut self, it: Computation) -> Result<Value> {
        let (atomic, mut args, ty) = match it.op {
            S::AtomicFlagClear => (Atomic::Store, Values::from_elem(self.b.constant(Type::I32, 0), 1), Type::Void),
            S::AtomicFlagTestAndSet => {
                (Atomic::Exchange, Values::from_elem(self.b.constant(Type::I32, 1), 1), Type::I32)
            }
            _ => self.atomic(it).map(|(atomic, args)| (atomic, args, it.ty))?,
        };
        if args.first().map_or(ty, |&arg| self.b.ty(arg)).bytes() < 4 {
            refuse!("an atomic access must have 32 or 64 bits");
        }
        args.insert(0, self.value(it.operands.at(0)?)?);
        let old = self.ordered(it, |body| Ok(body.b.emit(Op::Atomic(atomic), ty, &args)))?;
        Ok(if it.op == S::AtomicFlagTestAndSet { self.is_set(old) } else { old })
    }
}
