//! References, and the loads, stores and calls that take them.
//!
//! A chain of `access` nodes is one instruction. A handle, or an aggregate that holds one, is treated as the place
//! that it was loaded from, since SPIR-V cannot copy such things freely.

use cruller_ir::shader::{BuiltIn, Intrinsic, Opaque};
use cruller_ir::{Flags, FunctionId, Node, Op, Scalar, Type, Value};
use spirv::{MemoryAccess, Op as S, StorageClass};

use super::exists_in_spirv;
use crate::body::Body;
use crate::sections::{Id, Ids, Subject};
use crate::types::Form;
use crate::writer::Writer;

/// What a pointer's type says besides what it points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Storage {
    pub class: StorageClass,
    pub form: Form,
}

impl Storage {
    pub fn plain(class: StorageClass) -> Self {
        Self { class, form: Form::default() }
    }
}

/// A variable or a part of one.
pub struct Place {
    /// The variable, and then the indices.
    path: Ids,
    ty: Type,
    /// With none, the path starts at a value.
    storage: Option<Storage>,
}

impl Writer<'_> {
    pub fn pointer_to(&mut self, ty: Type, storage: Storage) -> Id {
        let pointee = self.formed(ty, storage.form);
        self.pointer(storage.class, pointee)
    }
}

impl Body<'_, '_> {
    /// Writes a node that only shaders have.
    pub fn shader_node(&mut self, value: Value) -> Id {
        let node = &self.function[value];
        match node.op {
            Op::Variable => {
                let ty = self.pointee(value);
                let ty = self.ty(ty);
                let id = self.variable(ty);
                self.writer.out.name(Subject::Whole(id), &self.writer.module.names[node.name]);
                id
            }
            Op::Access => self.pointer(value).0,
            Op::Load(_) => self.load(node.args[0], node.flags),
            Op::Store(_) => {
                let stored = self.id(node.args[1]);
                self.store(node.args[0], stored, node.flags)
            }
            Op::Atomic(atomic) => self.atomic(atomic, node),
            Op::Barrier(scope) | Op::Fence(scope) => self.barrier(node.op, scope),
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic, node),
            Op::Texture(texture) => self.texture(texture, node),
            op => self.writer.refuse(format_args!("`{op}` for shaders")),
        }
    }

    fn pointee(&self, value: Value) -> Type {
        let ty = self.function.ty(value);
        self.writer.module.types.pointee(ty).unwrap_or(ty)
    }

    /// What a parameter of this type points to, if it is a pointer in SPIR-V.
    pub fn passed_by_pointer(&self, ty: Type) -> Option<Type> {
        self.writer.module.types.pointee(ty).or(self.writer.module.types.holds_handles(ty).then_some(ty))
    }

    /// Whether a node is written from where an operand is, with no need of its id.
    pub fn uses_only_place(&self, node: &Node, index: usize) -> bool {
        let ty = self.function.ty(node.args[index]);
        match node.op {
            Op::Call(_) => self.writer.module.types.holds_handles(ty),
            Op::Access | Op::Intrinsic(Intrinsic::ArrayLength) => index == 0,
            Op::Load(_) => self.writer.module.types.holds_handles(node.ty),
            Op::Intrinsic(intrinsic)
                if (Intrinsic::ImageAtomicAdd..=Intrinsic::ImageAtomicCompSwap).contains(&intrinsic) =>
            {
                index == 0
            }
            _ => ty == Type::Opaque(Opaque::AtomicCounter),
        }
    }

    fn place(&mut self, value: Value) -> Place {
        let (function, node, ty) = (self.function, &self.function[value], self.pointee(value));
        let (id, storage) = match node.op {
            Op::Global(global) => {
                let holder = self.writer.holder(global);
                (holder.id, holder.storage)
            }
            Op::Variable => (self.ids[value], Some(Storage::plain(StorageClass::Function))),
            Op::Load(_) => return self.place(node.args[0]),
            Op::Extract(index) => return self.part(node.args[0], ty, Ok(index)),
            Op::Access | Op::ExtractDynamic => {
                let index = function.as_constant(node.args[1]).map(|index| index as u32).ok_or(node.args[1]);
                return self.part(node.args[0], ty, index);
            }
            _ => match self.pointers.get(&value) {
                Some(&(id, storage)) => (id, Some(storage)),
                None => (self.writer.refuse("way to choose between variables or handles at run time"), None),
            },
        };
        Place { path: Ids::from_elem(id, 1), ty, storage }
    }

    /// A part of a place, by a constant index or a value.
    fn part(&mut self, whole: Value, ty: Type, index: Result<u32, Value>) -> Place {
        let Place { mut path, ty: whole, storage } = self.place(whole);
        let form = |storage: Storage| self.writer.form_of_part(whole, storage.form, index.unwrap_or(0));
        let storage = storage.map(|storage| Storage { form: form(storage), ..storage });
        let is_interface = storage.is_some_and(|it| matches!(it.class, StorageClass::Input | StorageClass::Output));
        path.push(match (index, whole) {
            (Ok(index), Type::Struct(id)) if is_interface => {
                let module = self.writer.module;
                let name = |index: u32| &module.names[module.types[id].members[index as usize].name];
                match BuiltIn::of(name(index)) {
                    Some(built_in) => self.writer.use_built_in(built_in),
                    None if exists_in_spirv(name(index)) => {}
                    None => _ = self.writer.refuse(format_args!("`{}`", name(index))),
                }
                self.writer.word((0..index).filter(|&earlier| exists_in_spirv(name(earlier))).count() as u32)
            }
            (Ok(index), _) => self.writer.word(index),
            (Err(index), _) => self.id(index),
        });
        Place { path, ty, storage }
    }

    /// A pointer to where a reference or a handle is.
    pub fn pointer(&mut self, value: Value) -> (Id, Storage) {
        let place = self.place(value);
        let storage = place.storage.unwrap_or(Storage::plain(StorageClass::Private));
        let id = match place.path[..] {
            [variable] => variable,
            _ if self.function[value].op == Op::Access && self.ids[value] != 0 => self.ids[value],
            _ if place.storage.is_none() => place.path[0],
            _ => {
                let ty = self.writer.pointer_to(place.ty, storage);
                let chain = self.emit_as(S::AccessChain.into(), ty, &place.path);
                self.inherit_nonuniformity(chain, value)
            }
        };
        (id, storage)
    }

    pub fn load(&mut self, reference: Value, flags: Flags) -> Id {
        let (place, ty) = (self.place(reference), self.pointee(reference));
        match (place.storage, &place.path[..]) {
            (None, &[value]) => return value,
            (None, path) => return self.emit(S::VectorExtractDynamic, ty, path),
            _ => {}
        }
        let (pointer, storage) = self.pointer(reference);
        let stored = self.writer.formed(ty, storage.form);
        let operands = [pointer, MemoryAccess::VOLATILE.bits()];
        let value = self.emit_as(S::Load.into(), stored, &operands[..1 + usize::from(flags.contains(Flags::VOLATILE))]);
        if self.writer.module.types.holds_handles(ty) {
            self.inherit_nonuniformity(value, reference)
        } else {
            self.reform(value, ty, storage.form, Form::default())
        }
    }

    pub fn store(&mut self, reference: Value, value: Id, flags: Flags) -> Id {
        let (pointer, storage) = self.pointer(reference);
        let value = self.reform(value, self.pointee(reference), Form::default(), storage.form);
        let operands = [pointer, value, MemoryAccess::VOLATILE.bits()];
        self.effect(S::Store, &operands[..2 + usize::from(flags.contains(Flags::VOLATILE))])
    }

    /// Converts between a value and the same in a buffer's layout.
    fn reform(&mut self, value: Id, ty: Type, from: Form, to: Form) -> Id {
        if from == to {
            return value;
        }
        let target = self.writer.formed(ty, to);
        let (op, operands) = match ty {
            _ if self.writer.formed(ty, from) == target => return value,
            Type::Number(..) => {
                let [one, zero] = [1, 0].map(|bits| self.writer.filled(ty.with_scalar(Scalar::U32), bits));
                match to.rules {
                    Some(_) => (S::Select, Ids::from_slice(&[value, one, zero])),
                    None => (S::INotEqual, Ids::from_slice(&[value, zero])),
                }
            }
            _ if self.writer.out.minor_version >= 4 && !self.writer.module.types.holds(ty, &Type::is_bool) => {
                (S::CopyLogical, Ids::from_elem(value, 1))
            }
            _ => {
                let parts = self.each_part(ty, |body, part, index| {
                    let [from, to] = [from, to].map(|form| body.writer.form_of_part(ty, form, index));
                    let source = body.writer.formed(part, from);
                    let value = body.emit_as(S::CompositeExtract.into(), source, &[value, index]);
                    body.reform(value, part, from, to)
                });
                (S::CompositeConstruct, parts)
            }
        };
        self.emit_as(op.into(), target, &operands)
    }

    /// Writes a node whose result holds handles: nothing, unless it is one handle that an instruction takes.
    pub fn handle(&mut self, value: Value) -> Id {
        let node = &self.function[value];
        let is_loaded = matches!(node.ty, Type::Opaque(_)) && !matches!(node.op, Op::Intrinsic(_));
        if is_loaded && self.needed.contains(value) { self.load(value, Flags::empty()) } else { 0 }
    }

    /// A handle that is a parameter, or one that SPIR-V wants made in the block that uses it.
    pub fn handle_at_use(&mut self, value: Value) -> Id {
        let node = &self.function[value];
        if node.op == Op::Intrinsic(Intrinsic::Combine) {
            let (ty, operands) = (self.ty(node.ty), self.args(node));
            let combined = self.emit_once(S::SampledImage, ty, &operands);
            return self.inherit_nonuniformity(combined, value);
        }
        let (pointer, storage) = self.pointer(value);
        let ty = self.writer.formed(node.ty, storage.form);
        self.emit_once(S::Load, ty, &[pointer])
    }

    pub fn has_format(&mut self, image: Value) -> bool {
        self.place(image).storage.is_some_and(|storage| storage.form.format.is_some())
    }

    pub fn length(&mut self, array: Value, ty: Type) -> Id {
        let node = &self.function[array];
        let fixed = if let Type::Array(id) = self.pointee(array) { self.writer.array_length(id) } else { None };
        let length = fixed.unwrap_or_else(|| match node.args[..] {
            [block, member] => {
                let member = self.function.as_constant(member).unwrap_or(0) as u32;
                let block = self.pointer(block).0;
                self.emit(S::ArrayLength, Type::U32, &[block, member])
            }
            _ => self.writer.refuse("way to ask the length of this array"),
        });
        // Unlike a bitcast, a sum takes a length of either sign.
        let zero = self.writer.filled(ty, 0);
        match fixed {
            None if ty == Type::U32 => length,
            None => self.emit(S::Bitcast, ty, &[length]),
            Some(_) => self.emit(S::IAdd, ty, &[length, zero]),
        }
    }

    /// Only a whole variable of the invocation's or the group's own can be passed by pointer; any other is copied.
    pub fn call(&mut self, callee: FunctionId, node: &Node) -> Id {
        let (mut operands, mut storages, mut copies) = (Ids::from_elem(0, 1), Vec::new(), Vec::new());
        for &arg in &node.args {
            let Some(ty) = self.passed_by_pointer(self.function.ty(arg)) else {
                operands.push(self.id(arg));
                continue;
            };
            let place = self.place(arg);
            let class = place.storage.map(|storage| storage.class);
            let is_own =
                matches!(class, Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup));
            let (pointer, storage) = if is_own && place.path.len() == 1 || self.writer.module.types.holds_handles(ty) {
                self.pointer(arg)
            } else {
                let value = self.load(arg, Flags::empty());
                let copy = self.spill(ty, value);
                if self.writer.module.types.space(self.function.ty(arg)).is_some_and(|space| !space.is_read_only()) {
                    copies.push((arg, ty, copy));
                }
                (copy, Storage::plain(StorageClass::Function))
            };
            operands.push(pointer);
            storages.push(storage);
        }
        operands[0] = self.writer.function((callee, storages));
        let result = self.emit(S::FunctionCall, node.ty, &operands);
        for (arg, ty, copy) in copies {
            let value = self.emit(S::Load, ty, &[copy]);
            self.store(arg, value, Flags::empty());
        }
        result
    }
}
