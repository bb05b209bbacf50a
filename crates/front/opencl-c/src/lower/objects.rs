//! Where objects are, and how they are initialised, read and written.

use cruller_ir::{self as ir, Flags, Node, Op, Scalar, Value};
use smallvec::SmallVec;

use super::body::Body;
use super::{Role, object};
use crate::tree::{Components, Contents, ExprId, ExprKind, Initializer, NO_COMPONENT, VariableId};
use crate::types::{Field, Layout, Modifiers, Qualified, Space, Type, pointer_into};

/// A constant initialiser with more parts than this is copied from a table rather than stored part by part.
const MOST_CONSTANT_STORES: usize = 256;

#[derive(Clone, Copy)]
pub enum Slot {
    /// For a variable that never changes.
    Value(Value),
    Memory(Memory),
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub address: Value,
    pub align: u32,
}

/// An object, or some components of one that is a vector.
#[derive(Clone, Copy)]
pub struct Place {
    slot: Slot,
    /// Of the whole object.
    ty: Qualified,
    part: Part,
}

#[derive(Clone, Copy)]
enum Part {
    Whole,
    Components(Components, u8),
    Indexed(Value),
}

/// The alignment that is left after moving by a multiple of `bytes`.
fn align_after(align: u32, bytes: u64) -> u32 {
    1 << (bytes | u64::from(align)).trailing_zeros()
}

impl Body<'_> {
    pub fn layout(&self, ty: impl Into<Qualified>) -> Layout {
        self.program.types.layout(ty).unwrap_or(Layout { size: 0, align: 1 })
    }

    pub fn allocate(&mut self, Layout { size, align }: Layout) -> Memory {
        Memory { address: self.b.emit(Op::Alloca(size as u32, align), pointer_into(Space::Private), &[]), align }
    }

    pub fn copy(&mut self, to: Memory, from: Memory, ty: Type) {
        let op = Op::MemCopy(self.layout(ty).size as u32, to.align.min(from.align));
        self.b.emit(op, ir::Type::Void, &[to.address, from.address]);
    }

    pub(super) fn bind_parameter(&mut self, id: VariableId, value: Value, role: Role) {
        let variable = &self.program.variables[id];
        let layout = self.program.layout_of(variable);
        let given = Memory { address: value, align: layout.align };
        let slot = match variable.ty.ty {
            Type::Record(_) if role == Role::Callee || !variable.may_change => Slot::Memory(given),
            _ if !variable.may_change => Slot::Value(value),
            ty => {
                let own = self.allocate(layout);
                self.name_variable(own, id);
                if ty.is_aggregate() {
                    self.copy(own, given, ty)
                } else {
                    self.write(own, ty.into(), value)
                }
                Slot::Memory(own)
            }
        };
        self.slots.insert(id, slot);
    }

    /// Brings an automatic variable to life. If control can jump past this point, it lives in the whole function.
    pub fn declare(&mut self, id: VariableId, may_be_skipped: bool) {
        let variable = &self.program.variables[id];
        let Contents::Automatic(initializer) = &variable.contents else { return };
        let (ty, is_fixed) = (variable.ty, !variable.may_change && !variable.ty.is(Modifiers::VOLATILE));
        if let Some([(_, value)]) = initializer.as_deref()
            && is_fixed
            && !may_be_skipped
            && !ty.ty.is_aggregate()
        {
            self.locate(self.program[*value].span);
            let value = self.value(*value);
            self.slots.insert(id, Slot::Value(value));
            return;
        }
        let table = match (initializer, ty.ty) {
            (Some(parts), Type::Array(_)) if is_fixed || parts.len() > MOST_CONSTANT_STORES => self.table(id, parts),
            _ => None,
        };
        let slot = match table {
            // Work-items can share an array that none of them changes.
            Some(table) if is_fixed && !self.slots.contains_key(&id) => table,
            _ => {
                self.locate(variable.span);
                let own = if may_be_skipped { self.hoist(id) } else { self.allocate(self.program.layout_of(variable)) };
                self.name_variable(own, id);
                self.slots.insert(id, Slot::Memory(own));
                match (table, initializer) {
                    (Some(table), _) => self.copy(own, table, ty.ty),
                    (_, Some(parts)) => self.initialize(own, ty, parts),
                    _ => {}
                }
                own
            }
        };
        self.slots.insert(id, Slot::Memory(slot));
    }

    /// An aggregate may stay in memory, and `--explain` then names it.
    fn name_variable(&mut self, own: Memory, id: VariableId) {
        let variable = &self.program.variables[id];
        if variable.ty.ty.is_aggregate() {
            self.b[own.address].name = self.module.names.intern(&self.context.names[variable.name]);
            self.b[own.address].location = self.b.location;
        }
    }

    /// A constant global that holds the initialiser, if that is constant.
    fn table(&mut self, id: VariableId, parts: &Initializer) -> Option<Memory> {
        let data = self.program.data(parts).ok()?;
        let initializer = Some(self.lowering.constant(self.program, self.context, self.module, &data));
        let global = ir::Global { initializer, ..object(self.program, self.context, self.module, id, Space::Constant) };
        let (ty, align) = (global.ty, global.align);
        Some(Memory { address: self.b.floating(Op::Global(self.module.globals.push(global)), ty), align })
    }

    fn initialize(&mut self, whole: Memory, ty: Qualified, parts: &Initializer) {
        let size = self.layout(ty).size;
        let extend = |end: u64, &(offset, part): &(u64, ExprId)| {
            if offset == end { end + self.layout(self.program[part].ty).size } else { end }
        };
        if parts.iter().fold(0, extend) < size {
            self.b.emit(Op::MemZero(size as u32, whole.align), ir::Type::Void, &[whole.address]);
        }
        for &(offset, part) in parts {
            let target = Slot::Memory(self.moved(whole, offset));
            self.store_expression(
                Place { slot: target, ty: ty.part(self.program[part].ty.ty), part: Part::Whole },
                part,
            );
        }
    }

    /// The memory of a variable that lives as long as the function does.
    fn hoist(&mut self, id: VariableId) -> Memory {
        if let Some(&Slot::Memory(memory)) = self.slots.get(&id) {
            return memory;
        }
        let Layout { size, align } = self.program.layout_of(&self.program.variables[id]);
        let address = self.b.nodes.push(Node::new(Op::Alloca(size as u32, align), pointer_into(Space::Private), &[]));
        self.hoisted.push(address);
        self.slots.insert(id, Slot::Memory(Memory { address, align }));
        Memory { address, align }
    }

    fn variable(&mut self, id: VariableId) -> Slot {
        let variable = &self.program.variables[id];
        if variable.is_automatic() {
            return self.slots.get(&id).copied().unwrap_or_else(|| Slot::Memory(self.hoist(id)));
        }
        let global = self.lowering.global(self.program, self.context, self.module, id);
        let address = self.b.floating(Op::Global(global), self.module[global].ty);
        Slot::Memory(Memory { address, align: self.module[global].align })
    }

    fn moved(&mut self, memory: Memory, bytes: u64) -> Memory {
        Memory { address: self.b.offset(memory.address, bytes as i64), align: align_after(memory.align, bytes) }
    }

    /// Evaluates what locates an object, without reading it. Any other expression is its value.
    pub fn place(&mut self, expression: ExprId) -> Place {
        let ty = self.program[expression].ty;
        let slot = match self.program[expression].kind {
            ExprKind::Variable(id) => self.variable(id),
            ExprKind::Literal(id) => {
                self.declare(id, true);
                self.variable(id)
            }
            ExprKind::Deref(pointer) => {
                let address = self.value(pointer);
                self.locate(self.program[expression].span);
                Slot::Memory(Memory { address, align: self.layout(ty).align })
            }
            ExprKind::Field(record, offset) => {
                let record = self.memory(record);
                Slot::Memory(self.moved(record, offset))
            }
            ExprKind::Element(array, offset) => {
                let room = self.room_in_member(array, ty);
                let (array, mut offset) = (self.memory(array), self.value(offset));
                if let Some(room) = room.filter(|_| self.b.as_constant(offset).is_none()) {
                    offset = self.b.emit(Op::Bounded(room), ir::Type::I64, &[offset]);
                }
                let address = self.b.binary(Op::PtrAdd, array.address, offset);
                Slot::Memory(Memory { address, align: align_after(array.align, self.layout(ty).size) })
            }
            ExprKind::Swizzle(vector, components) => {
                return Place {
                    part: Part::Components(components, ty.ty.to_ir().lanes()),
                    ..self.whole_vector(vector)
                };
            }
            ExprKind::Component(vector, index) => {
                let whole = self.whole_vector(vector);
                return Place { part: Part::Indexed(self.value(index)), ..whole };
            }
            _ if ty.ty.is_aggregate() => Slot::Memory(self.aggregate(expression)),
            _ => Slot::Value(self.value(expression)),
        };
        Place { slot, ty, part: Part::Whole }
    }

    /// How far from its start an element can lie, if the array is in a member of a struct that may be private.
    ///
    /// Real kernels overrun arrays on purpose, so a member of one element stands for any number, the rows of a matrix
    /// may be read as one, and so may neighbouring members with the same elements.
    fn room_in_member(&self, mut array: ExprId, element: Qualified) -> Option<u32> {
        (!self.takes_address && matches!(element.space(), Space::Private | Space::Generic)).then_some(())?;
        while let ExprKind::Element(outer, _) = self.program[array].kind {
            array = outer;
        }
        let (types, ExprKind::Field(record, start)) = (&self.program.types, self.program[array].kind) else {
            return None;
        };
        let (Type::Record(record), member) = (self.program[record].ty.ty, self.program[array].ty) else { return None };
        let size = self.layout(member).size;
        let is_sequel = |field: &Field| {
            let is_near = field.offset == start + size || field.offset + self.layout(field.ty).size == start;
            is_near
                && matches!(field.ty.ty, Type::Array(_))
                && types.innermost(field.ty.ty) == types.innermost(member.ty)
        };
        let room = size
            .checked_sub(self.layout(element).size)
            .filter(|_| !types.records[record].fields.iter().any(is_sequel))?;
        room.try_into().ok().filter(|&room| room > 0)
    }

    fn whole_vector(&mut self, vector: ExprId) -> Place {
        match self.place(vector) {
            whole @ Place { part: Part::Whole, .. } => whole,
            some => Place { slot: Slot::Value(self.load(some)), ty: self.program[vector].ty, part: Part::Whole },
        }
    }

    /// Where an object or an aggregate value is.
    pub fn memory(&mut self, expression: ExprId) -> Memory {
        let slot = self.descend(expression, |this| this.place(expression).slot);
        match slot {
            Some(Slot::Memory(memory)) => memory,
            _ => Memory { address: self.b.undef(pointer_into(Space::Private)), align: 1 },
        }
    }

    /// A component of a vector that other work-items can see is an object of its own, so that they may each write one.
    fn shared_component(&mut self, place: Place, index: Value) -> Option<(Memory, Qualified)> {
        let (Slot::Memory(vector), Type::Number(scalar, _)) = (place.slot, place.ty.ty) else { return None };
        if place.ty.space() == Space::Private {
            return None;
        }
        let ty = place.ty.part(Type::Number(scalar, 1));
        let size = self.layout(ty).size;
        if let Some(index) = self.b.as_constant(index) {
            return Some((self.moved(vector, index * size), ty));
        }
        let (index, stride) = (self.b.emit(Op::SExt, ir::Type::I64, &[index]), self.b.constant(ir::Type::I64, size));
        let offset = self.b.binary(Op::IMul, index, stride);
        Some((
            Memory {
                address: self.b.binary(Op::PtrAdd, vector.address, offset),
                align: align_after(vector.align, size),
            },
            ty,
        ))
    }

    pub fn load(&mut self, place: Place) -> Value {
        let index = match place.part {
            Part::Whole => return self.read_slot(place),
            Part::Components(components, 1) => self.b.constant(ir::Type::I32, defined(components[0])),
            Part::Indexed(index) => index,
            Part::Components(components, count) => {
                let lanes: SmallVec<[u64; 16]> = components[..count.into()].iter().map(|&at| defined(at)).collect();
                let (vector, indices) = (self.read_slot(place), self.b.constant_vector(Scalar::I32, &lanes));
                return self.b.emit(Op::Swizzle, self.b.ty(vector).with_lanes(count), &[vector, indices]);
            }
        };
        if let Some((memory, ty)) = self.shared_component(place, index) {
            return self.read(memory, ty);
        }
        let vector = self.read_slot(place);
        let ty = self.b.ty(vector).with_lanes(1);
        match place.part {
            Part::Components(components, _) => self.b.emit(Op::Extract(defined(components[0]) as u32), ty, &[vector]),
            _ => self.b.emit(Op::ExtractDynamic, ty, &[vector, index]),
        }
    }

    /// Evaluates `value` and puts it in `place`. An aggregate gives its new address.
    pub fn store_expression(&mut self, place: Place, value: ExprId) -> Value {
        match place.slot {
            Slot::Memory(to) if place.ty.ty.is_aggregate() => {
                let from = self.memory(value);
                self.copy(to, from, place.ty.ty);
                to.address
            }
            _ => {
                let location = self.b.location;
                let value = self.value(value);
                self.b.location = location;
                self.store(place, value);
                value
            }
        }
    }

    fn store(&mut self, place: Place, value: Value) {
        let Slot::Memory(memory) = place.slot else { return };
        let mut updates = SmallVec::<[(Value, Value); 4]>::new();
        match place.part {
            Part::Whole => return self.write(memory, place.ty, value),
            Part::Indexed(index) => updates.push((index, value)),
            Part::Components(components, count) => {
                for (lane, &at) in (0..count.into()).zip(&components).filter(|&(_, &at)| at != NO_COMPONENT) {
                    let ty = self.b.ty(value).with_lanes(1);
                    let part = if count == 1 { value } else { self.b.emit(Op::Extract(lane), ty, &[value]) };
                    updates.push((self.b.constant(ir::Type::I32, at.into()), part));
                }
            }
        }
        let mut vector = None;
        for (index, part) in updates {
            if let Some((component, ty)) = self.shared_component(place, index) {
                self.write(component, ty, part);
                continue;
            }
            let (old, ty) = (vector.unwrap_or_else(|| self.read(memory, place.ty)), place.ty.ty.to_ir());
            vector = Some(match (place.part, self.b.as_constant(index)) {
                (Part::Components(..), Some(at)) => self.b.emit(Op::Insert(at as u32), ty, &[old, part]),
                _ => self.b.emit(Op::InsertDynamic, ty, &[old, part, index]),
            });
        }
        if let Some(vector) = vector {
            self.write(memory, place.ty, vector);
        }
    }

    fn read_slot(&mut self, place: Place) -> Value {
        match place.slot {
            Slot::Value(value) => value,
            Slot::Memory(memory) => self.read(memory, place.ty),
        }
    }

    /// A `bool` is a byte in memory.
    fn read(&mut self, memory: Memory, ty: Qualified) -> Value {
        let stored = if ty.ty == Type::BOOL { ir::Type::I8 } else { ty.ty.to_ir() };
        let value = self.b.load(stored, memory.address, memory.align);
        self.b[value].flags.set(Flags::VOLATILE, ty.is(Modifiers::VOLATILE));
        if ty.ty != Type::BOOL {
            return value;
        }
        let zero = self.b.constant(stored, 0);
        self.b.compare(Op::INe, value, zero)
    }

    fn write(&mut self, memory: Memory, ty: Qualified, value: Value) {
        let value = if ty.ty == Type::BOOL { self.b.emit(Op::ZExt, ir::Type::I8, &[value]) } else { value };
        let store = self.b.store(memory.address, value, memory.align);
        self.b[store].flags.set(Flags::VOLATILE, ty.is(Modifiers::VOLATILE));
    }
}

/// Any component will do for the one that is missing.
fn defined(component: u8) -> u64 {
    if component == NO_COMPONENT { 0 } else { component.into() }
}
