//! A shader's variables, references, atomics and barriers.

use cruller_ir::shader::{Intrinsic, Opaque, Stage};
use cruller_ir::{Flags, Op, Scope, Space, Type, Value, Values};
use cruller_spirv_tables::{FENCES, SHADER_MEMORY, counter_from_spirv};
use spirv::{MemoryAccess, MemorySemantics, Op as S, StorageClass};

use crate::Result;
use crate::body::{Body, Computation, Item};
use crate::words::Id;

impl Body<'_, '_, '_> {
    pub fn shader_parameter(&mut self, ty: Id, item: Item) -> Result<Item> {
        Ok(match item {
            Item::Value(value) if self.reader.points_to_handle(ty) => Item::Held(value),
            _ => item,
        })
    }

    /// GLSL's outputs have no initial values, so `main` starts by storing them.
    pub fn initialize_outputs(&mut self) -> Result<()> {
        for variable in self.reader.index.declarations.iter().filter(|it| it.op == S::Variable) {
            let [_, id, class, initial] = *variable.operands.0 else { continue };
            if class != StorageClass::Output as u32 || !self.reader.symbols.contains_key(&id) {
                continue;
            }
            let (output, initial) = (self.item(id)?, self.value(initial)?);
            let members =
                if let Item::BuiltInBlock(block, _) = output { self.reader.declared(block)?.part_count() } else { 0 };
            if let Item::Value(reference) = output {
                self.store(reference, initial)?;
            }
            for member in 0..members {
                let (index, part) = (self.b.constant(Type::I32, member.into()), self.extract(initial, member)?);
                if let Item::Value(reference) = self.access_chain(output.clone(), &[index])? {
                    self.store(reference, part)?;
                }
            }
        }
        Ok(())
    }

    /// Reads an instruction with no result.
    pub fn shader_effect(&mut self, it: Computation) -> Result<()> {
        let operands = it.operands;
        match it.op {
            S::Store | S::CopyMemory => {
                let [to, from] = operands.first()?;
                let value = if it.op == S::Store { self.value(from)? } else { self.load(from)? };
                self.mark_volatile(operands.0.get(2));
                let reference = self.value(to)?;
                self.store(reference, value)?;
            }
            S::AtomicStore => _ = self.shader_atomic(it)?,
            S::ControlBarrier => {
                let [execution, scope, semantics] = operands.first()?;
                // GLSL's barriers order the shared variables, or the outputs, or for a sub-group all memory.
                let implied = match self.scope(execution) {
                    Scope::Subgroup => SHADER_MEMORY,
                    _ => MemorySemantics::WORKGROUP_MEMORY,
                };
                self.fence(self.scope(scope), self.semantics(semantics) - implied);
                if !matches!(self.reader.shader().stage, Stage::Compute | Stage::TessControl)
                    && implied != SHADER_MEMORY
                {
                    refuse!("this stage has no barrier");
                }
                self.b.emit(Op::Barrier(self.scope(execution).min(Scope::Workgroup)), Type::Void, &[]);
            }
            S::MemoryBarrier => {
                let [scope, semantics] = operands.first()?;
                self.fence(self.scope(scope), self.semantics(semantics));
            }
            S::ImageWrite => self.image_write(it)?,
            _ => _ = self.core_function(it)?,
        }
        Ok(())
    }

    pub fn shader_computation(&mut self, it: Computation) -> Result<Item> {
        let operands = it.operands;
        let value = match it.op {
            S::Variable => {
                let ty = self.reader.storable(self.reader.pointee(it.result)?)?;
                self.check_choosable(ty)?;
                let variable = self.local(ty);
                if let Some(&initial) = operands.0.get(1) {
                    let initial = self.value(initial)?;
                    self.store(variable, initial)?;
                }
                variable
            }
            S::Load => {
                self.mark_volatile(operands.0.get(1));
                let value = self.load(operands.at(0)?)?;
                self.coerce(value, it.ty)?
            }
            S::AccessChain | S::InBoundsAccessChain => {
                let ([base], indices) = operands.take()?;
                let (base, indices) = (self.item(base)?, self.values(indices.0)?);
                return self.access_chain(base, &indices);
            }
            S::ArrayLength => {
                let ([block], member) = (self.first(operands)?, self.b.constant(Type::I32, operands.at(1)?.into()));
                let array = self.access(block, member)?;
                let length = self.b.emit(Op::Intrinsic(Intrinsic::ArrayLength), Type::I32, &[array]);
                self.coerce(length, it.ty)?
            }
            S::ImageTexelPointer => {
                let ([image, coordinate, sample], _) = operands.take()?;
                return Ok(Item::Texel([self.load(image)?, self.value(coordinate)?, self.value(sample)?]));
            }
            op if Self::is_atomic(op) => self.shader_atomic(it)?,
            _ if let Some(value) = self.image_instruction(it)? => value,
            _ => return self.core_function(it),
        };
        Ok(value.into())
    }

    fn mark_volatile(&mut self, access: Option<&u32>) {
        self.b.flags.set(Flags::VOLATILE, access.is_some_and(|access| access & MemoryAccess::VOLATILE.bits() != 0));
    }

    pub(super) fn local(&mut self, ty: Type) -> Value {
        let reference = self.reader.module.types.reference(ty, Space::Private);
        self.b.emit(Op::Variable, reference, &[])
    }

    pub(super) fn pointee(&self, reference: Value) -> Result<Type> {
        Ok(self.reader.module.types.pointee(self.b.ty(reference)).ok_or("an operand is not a pointer")?)
    }

    pub fn dereference(&mut self, reference: Value) -> Result<Value> {
        let ty = self.pointee(reference)?;
        Ok(self.b.load(ty, reference, 0))
    }

    /// What a shader's pointer points to.
    pub fn load(&mut self, pointer: Id) -> Result<Value> {
        match self.typed(pointer)? {
            (Item::Held(value), _) => Ok(value),
            (Item::Value(reference), _) => self.dereference(reference),
            (array @ Item::PerVertex(..), ty) => {
                let (ty, mut vertices) = (self.reader.pointee(ty)?, Values::new());
                for vertex in 0..self.reader.declared(ty)?.part_count().min(u8::MAX.into()) {
                    let index = self.b.constant(Type::I32, vertex.into());
                    let Item::Value(reference) = self.access_chain(array.clone(), &[index])? else { break };
                    vertices.push(self.dereference(reference)?);
                }
                Ok(self.b.emit(Op::Construct, self.reader.ty(ty)?, &vertices))
            }
            _ => refuse!("%{pointer} cannot be loaded as a whole"),
        }
    }

    pub(super) fn store(&mut self, reference: Value, value: Value) -> Result<()> {
        let ty = self.pointee(reference)?;
        if self.reader.module.types.space(self.b.ty(reference)).is_some_and(Space::is_read_only) {
            refuse!("the variable cannot be written");
        }
        let value = self.coerce(value, ty)?;
        self.b.store(reference, value, 0);
        Ok(())
    }

    fn access_chain(&mut self, base: Item, indices: &[Value]) -> Result<Item> {
        let (reference, rest) = match (base, indices) {
            (base, []) => return Ok(base),
            (Item::Value(reference), _) => (reference, indices),
            (Item::BuiltInBlock(block, class), &[member, ref rest @ ..])
                if let Some(member) = self.b.as_constant(member) =>
            {
                let ty = self.reader.part(block, member as u32)?.0;
                let global = self.reader.built_in_global((block, Some(member as u32)), ty, class)?;
                (self.address(global), rest)
            }
            (Item::PerVertex(global, member), &[vertex, ref rest @ ..]) => {
                let (vertices, member) = (self.address(global), self.b.constant(Type::I32, member.into()));
                let vertex = self.access(vertices, vertex)?;
                (self.access(vertex, member)?, rest)
            }
            _ => refuse!("the base is not a pointer that can be indexed"),
        };
        rest.iter().try_fold(reference, |reference, &index| self.access(reference, index)).map(Item::Value)
    }

    fn access(&mut self, reference: Value, mut index: Value) -> Result<Value> {
        // Compilers decorate different ids of a non-uniform access, and it is always safe to call an index so.
        if let Op::Global(global) = self.b[reference].op
            && self.reader.index.capabilities.contains(&spirv::Capability::ShaderNonUniform)
            && matches!(
                self.reader.module.types.space(self.reader.module[global].ty),
                Some(Space::Constant | Space::Global)
            )
            && self.b.as_constant(index).is_none()
        {
            index = self.b.unary(Op::Intrinsic(Intrinsic::NonUniform), index);
        }
        let (whole, member) = (self.pointee(reference)?, self.b.as_constant(index).unwrap_or(0) as u32);
        let part = self.reader.module.types.part(whole, member).ok_or("there is no such part")?;
        let types = &mut self.reader.module.types;
        let ty = types.reference(part, types.space(self.b.ty(reference)).unwrap_or(Space::Private));
        Ok(self.b.emit(Op::Access, ty, &[reference, index]))
    }

    fn shader_atomic(&mut self, it: Computation) -> Result<Value> {
        let pointer = it.operands.at(0)?;
        let target = match self.item(pointer)? {
            Item::Texel(texel) => return self.ordered(it, |body| body.image_atomic(it, texel)),
            Item::Held(_) => Type::Opaque(Opaque::AtomicCounter),
            _ => self.value(pointer).and_then(|reference| self.pointee(reference))?,
        };
        if target != Type::Opaque(Opaque::AtomicCounter) {
            let (atomic, mut args) = self.atomic(it)?;
            args.insert(0, self.value(pointer)?);
            return self.ordered(it, |body| Ok(body.b.emit(Op::Atomic(atomic), it.ty, &args)));
        }
        let (intrinsic, mut args) =
            (counter_from_spirv(it.op).ok_or("a counter has no such operation")?, self.atomic_operands(it)?);
        args.insert(0, self.load(pointer)?);
        let result = self.b.emit(Op::Intrinsic(intrinsic), it.ty, &args);
        if intrinsic != Intrinsic::AtomicCounterDecrement {
            return Ok(result);
        }
        let one = self.b.constant(it.ty, 1);
        Ok(self.b.binary(Op::IAdd, result, one))
    }

    /// The least of GLSL's fences that does all that is asked.
    fn fence(&mut self, scope: Scope, semantics: MemorySemantics) {
        let memory = semantics & (SHADER_MEMORY | MemorySemantics::ATOMIC_COUNTER_MEMORY);
        let is_compute = self.reader.shader().stage == Stage::Compute;
        let suits = |&&(intrinsic, reach, kinds): &&(Intrinsic, Scope, MemorySemantics)| {
            let is_for_compute = matches!(intrinsic, Intrinsic::GroupMemoryBarrier | Intrinsic::MemoryBarrierShared);
            reach >= scope && kinds.contains(memory) && (is_compute || !is_for_compute)
        };
        if let Some(fence) = FENCES.iter().find(suits).filter(|_| !memory.is_empty()) {
            self.b.emit(Op::Intrinsic(fence.0), Type::Void, &[]);
        }
    }
}
