//! Variables, and reading and writing their parts.

use cruller_ir::shader::{Qualifier, Stage, is_built_in};
use cruller_ir::{Constant, Flags, Global, GlobalId, Name, Op, Properties, Scalar, Space, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::tree::{ExprId, Kind, VariableId};
use crate::types::Holds;

/// Where a local variable or a parameter is.
#[derive(Clone, Copy, Default)]
pub enum Home {
    /// It is a global or a constant.
    #[default]
    Outside,
    Memory(Value),
    Value(Value),
}

impl Lowering<'_> {
    pub(super) fn global(&mut self, id: VariableId) -> GlobalId {
        if let Some(global) = self.globals[id].expand() {
            return global;
        }
        let variable = &self.program[id];
        let name = &self.context.names[variable.name];
        let scalars = variable.initializer.and_then(|value| match variable.space {
            Space::Private => self.program.fixed(value),
            _ => self.program.scalars_of(value),
        });
        let (ty, space) = (variable.ty, variable.space);
        let global = Global {
            name: name.into(),
            initializer: scalars.map(|mut scalars| self.initializer(ty, &mut scalars)),
            is_exported: self.is_partial && space == Space::Private && !variable.is_const && !is_built_in(name),
            qualifiers: variable.qualifiers.clone(),
            ty: self.program.types.ir.reference(ty, space),
            ..Global::default()
        };
        let global = self.module.globals.push(global);
        self.globals[id] = global.into();
        global
    }

    /// Takes the scalars of one value from the front of `scalars`.
    fn initializer(&self, ty: Type, scalars: &mut &[u64]) -> Constant {
        let types = &self.program.types;
        match types.ir.part_count(ty) {
            Some(count) => {
                Constant::Composite((0..count).map(|index| self.initializer(types.part(ty, index), scalars)).collect())
            }
            None => Constant::Scalar(scalars.split_off_first().copied().unwrap_or(0)),
        }
    }

    /// Starts the life of a local variable or a parameter.
    pub(super) fn introduce(&mut self, id: VariableId, value: Option<Value>) {
        let variable = &self.program[id];
        let (ty, is_precise) = (variable.ty, variable.qualifiers.has(Qualifier::Precise));
        let is_settled = !variable.is_written && !self.program.types.holds(ty, Holds::ARRAY);
        let flags = variable.precision.flags() | if is_precise { Flags::PRECISE } else { Flags::empty() };
        let name = self.program.types.names.intern(&self.context.names[self.program.variables[id].name]);
        if let Some(value) = value.filter(|_| is_settled) {
            let node = &mut self.builder[value];
            if node.name == Name::NONE && !node.op.is(Properties::FLOATING) {
                node.name = name;
            }
            self.homes[id] = Home::Value(value);
            return;
        }
        self.builder.flags = flags;
        let reference = self.allocate(ty);
        self.builder[reference].name = name;
        self.homes[id] = Home::Memory(reference);
        if let Some(value) = value {
            self.builder.store(reference, value, 0);
        }
    }

    fn allocate(&mut self, ty: Type) -> Value {
        let ty = self.program.types.ir.reference(ty, Space::Private);
        self.builder.emit(Op::Variable, ty, &[])
    }

    /// The value of a global that keeps its constant initialiser for ever. Arrays stay in memory, to be indexed.
    pub(super) fn settled_value(&self, id: VariableId) -> Option<ExprId> {
        let variable = &self.program[id];
        let is_settled =
            variable.is_const || variable.space == Space::Private && !variable.is_written && !self.is_partial;
        let is_fixed =
            |&value: &ExprId| self.program.fixed(value).is_some() && !variable.qualifiers.has(Qualifier::ConstantId);
        variable
            .initializer
            .filter(|value| is_settled && is_fixed(value) && !self.program.types.holds(variable.ty, Holds::ARRAY))
    }

    pub(super) fn variable_reference(&mut self, id: VariableId) -> Option<Value> {
        match self.homes[id] {
            Home::Memory(reference) => Some(reference),
            Home::Value(_) => None,
            Home::Outside if self.settled_value(id).is_some() => None,
            Home::Outside => {
                let global = self.global(id);
                Some(self.builder.floating(Op::Global(global), self.module[global].ty))
            }
        }
    }

    /// Refers to a place, or to the vector that it swizzles. Gives `None`, and evaluates nothing, if it is not in memory.
    pub(super) fn reference(&mut self, place: ExprId) -> Option<Value> {
        let node = &self.program[place];
        let reference = match node.kind {
            Kind::Variable(id) => return self.variable_reference(id),
            Kind::Swizzle(_) => return self.reference(node.args[0]),
            _ if self.references[place].is_some() => return self.references[place].expand(),
            Kind::Temporary => {
                self.builder.flags = node.precision.flags();
                self.allocate(node.ty)
            }
            Kind::Part if self.program.swizzle(node.args[0]).is_none() => {
                let index = node.args[1];
                let whole = self.reference(node.args[0])?;
                let index = self.value(index);
                self.access(whole, index)
            }
            _ => return None,
        };
        self.references[place] = reference.into();
        Some(reference)
    }

    /// The types come from the reference, since an array may have been given its length after the code was read.
    fn access(&mut self, whole: Value, index: Value) -> Value {
        let (pointee, space) = self.referent(whole);
        let part = self.program.types.part(pointee, self.builder.as_constant(index).unwrap_or(0) as u32);
        let ty = self.program.types.ir.reference(part, space);
        self.builder.flags = Flags::empty();
        self.builder.emit(Op::Access, ty, &[whole, index])
    }

    pub(super) fn referent(&self, reference: Value) -> (Type, Space) {
        let Type::Ref(id) = self.builder.ty(reference) else { unreachable!("a place is reached by a reference") };
        (self.program.types.ir[id].pointee, self.program.types.ir[id].space)
    }

    /// Whether other invocations may use the neighbouring lanes, so that only the lanes named may be touched.
    pub(super) fn is_shared(&self, place: ExprId) -> bool {
        self.program.root(place).is_some_and(|id| match self.program[id].space {
            Space::Output => self.program.shader.stage == Stage::TessControl,
            space => matches!(space, Space::Global | Space::Local),
        })
    }

    fn set_access_flags(&mut self, place: ExprId, reference: Value) {
        let is_volatile = self.referent(reference).1 == Space::Global
            && [Qualifier::Volatile, Qualifier::Coherent].iter().any(|&word| self.program.is_qualified(place, word));
        self.builder.flags = self.program[place].precision.flags();
        self.builder.flags.set(Flags::VOLATILE, is_volatile);
    }

    pub(super) fn load(&mut self, place: ExprId, reference: Value) -> Value {
        self.set_access_flags(place, reference);
        let (ty, _) = self.referent(reference);
        self.builder.load(ty, reference, 0)
    }

    pub(super) fn assign(&mut self, place: ExprId, value: ExprId) -> Value {
        let reference = self.reference(place).expect("a variable that is written is in memory");
        let value = self.value(value);
        let mut stored = value;
        if let Some(lanes) = self.program.swizzle(place).map(SmallVec::<[u8; 4]>::from_slice) {
            if self.is_shared(place) {
                self.store_lanes(place, reference, &lanes, value);
                return value;
            }
            let old = self.load(place, reference);
            let ty = self.builder.ty(old);
            let source = |lane: u8| lanes.iter().position(|&it| it == lane).map_or(lane, |at| ty.lanes() + at as u8);
            let indices = self.lane_list((0..ty.lanes()).map(source));
            stored = self.builder.emit(Op::Shuffle, ty, &[old, value, indices]);
        }
        self.set_access_flags(place, reference);
        self.builder.store(reference, stored, 0);
        value
    }

    fn store_lanes(&mut self, place: ExprId, vector: Value, lanes: &[u8], value: Value) {
        for (&lane, from) in lanes.iter().zip(0..) {
            let index = self.builder.int(Type::I32, lane.into());
            let reference = self.access(vector, index);
            let (ty, _) = self.referent(reference);
            let part = self.builder.emit(Op::Extract(from), ty, &[value]);
            self.set_access_flags(place, reference);
            self.builder.store(reference, part, 0);
        }
    }

    pub(super) fn lane_list(&mut self, lanes: impl Iterator<Item = u8>) -> Value {
        self.builder.constant_vector(Scalar::I32, &lanes.map(u64::from).collect::<SmallVec<[u64; 4]>>())
    }
}
