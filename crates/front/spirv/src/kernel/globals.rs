//! A module's variables with their first bytes, and the built-in variables that answer a work-item's queries.

use cruller_ir::{Constant, Function, Global, InitialBytes, Op, Space, Type, Value, Values};
use cruller_spirv_tables::{DERIVED_QUERIES, query_from_spirv};
use spirv::{BuiltIn, Decoration, LinkageType, Op as S};

use crate::Result;
use crate::body::Body;
use crate::reader::{Reader, Symbol};
use crate::words::{Id, Operands};

impl Reader<'_, '_> {
    pub fn kernel_variable<'a>(&mut self, id: Id, pointer: Id, operands: Operands) -> Result<Symbol<'a>> {
        let (pointee, subject) = (self.pointee(pointer)?, (id, None));
        if self.index.has(subject, Decoration::BuiltIn) {
            return Ok(Symbol::BuiltIn(pointee, spirv::StorageClass::Input));
        }
        let (ty, linkage) = (self.ty(pointer)?, self.linkage(id)?);
        if matches!(ty, Type::Ptr(Space::Private | Space::Generic)) && operands.0.len() < 2 {
            refuse!("a variable outside a function must be global, constant or local");
        }
        let is_imported = matches!(linkage, Some((_, LinkageType::Import)));
        let global = Global {
            is_exported: linkage.is_some() && !is_imported,
            is_imported,
            name: linkage.map_or_else(|| format!("{}.{id}", self.index.name(subject)), |linkage| linkage.0),
            ty,
            size: self.size(pointee)?.into(),
            align: self.alignment(id, pointee)?,
            initializer: (ty != Type::Ptr(Space::Local) && !is_imported).then_some(Constant::Zero),
            ..Global::default()
        };
        Ok(Symbol::Variable(self.module.globals.push(global)))
    }

    /// Comes after all are declared, since each may point to any other.
    pub(super) fn initialize_globals(&mut self) -> Result<()> {
        let mut total = 0;
        for variable in self.index.declarations.iter().filter(|it| it.op == S::Variable) {
            let [pointer, id, _, initial] = *variable.operands.0 else { continue };
            let Some(&(Symbol::Variable(global), _)) = self.symbols.get(&id) else { continue };
            if self.module[global].initializer.is_none() || self.literal(initial) == Ok(0) {
                continue;
            }
            let mut contents = InitialBytes::new(self.module[global].size, &mut total)
                .map_err(|error| variable.blame(error.into()))?;
            let ty = self.pointee(pointer)?;
            Body::new(self, Function::default())
                .spell(&mut contents, 0, initial, ty)
                .map_err(|error| variable.blame(error))?;
            self.module.globals[global].initializer = Some(contents.finish());
        }
        Ok(())
    }
}

impl Body<'_, '_, '_> {
    /// Writes the bytes of a constant that must have this type.
    fn spell(&mut self, contents: &mut InitialBytes, offset: u64, id: Id, ty: Id) -> Result<()> {
        let declared = self.reader.declared(ty)?;
        if declared.is_flattened() {
            let parts = match self.reader.symbols.get(&id) {
                Some((Symbol::Constant(it), _))
                    if matches!(it.op, S::ConstantNull | S::Undef) || declared.size == 0 =>
                {
                    return Ok(());
                }
                Some((Symbol::Constant(it), _)) if matches!(it.op, S::ConstantComposite | S::SpecConstantComposite) => {
                    it.operands.take::<2>()?.1.0
                }
                _ => refuse!("%{id} is not a constant of the type %{ty}"),
            };
            for (&part, index) in parts.iter().zip(0..declared.part_count()) {
                let (ty, start) = self.reader.part(ty, index)?;
                self.spell(contents, offset + start, part, ty)?;
            }
            return Ok(());
        }
        let value = self.leaves_as(id, ty)?[0];
        Ok(contents.write(offset, &self.b, value)?)
    }

    /// A private copy of the answers, which the optimiser then does away with.
    pub fn kernel_built_in(&mut self, id: Id, pointee: Id) -> Result<Value> {
        let built_in = self
            .reader
            .index
            .decoration((id, None), Decoration::BuiltIn)
            .unwrap_or_default()
            .word(0, BuiltIn::from_u32)?;
        let ty = self.reader.ty(pointee)?;
        let answer = match (query_from_spirv(built_in), DERIVED_QUERIES.iter().find(|row| row.0 == built_in)) {
            (Some(query), _) if query.has_dimension() => {
                let ask = |axis| {
                    let axis = self.b.constant(Type::I32, axis);
                    self.b.emit(Op::Query(query), Type::I64, &[axis])
                };
                let axes: Values = (0..3).map(ask).collect();
                self.b.emit(Op::Construct, Type::I64.with_lanes(3), &axes)
            }
            (Some(query), _) => self.b.emit(Op::Query(query), Type::I64, &[]),
            (_, Some((_, name))) => self.builtin(name, &[], ty)?,
            _ => refuse!("the built-in variable {built_in:?} is not supported"),
        };
        let (answer, copy) = (self.coerce(answer, ty)?, self.allocate(pointee, 1)?);
        self.write(copy, pointee, &answer.into(), None)?;
        Ok(copy)
    }
}
