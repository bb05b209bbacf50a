//! A module's variables with their first bytes, and the built-in variables that answer a work-item's queries.

use cruller_ir::{Constant, Function, Global, GlobalId, Op, Relocation, Space, Type, Value, Values};
use cruller_spirv_tables::{DERIVED_QUERIES, query_from_spirv};
use spirv::{BuiltIn, Decoration, LinkageType, Op as S};

use crate::Result;
use crate::body::Body;
use crate::reader::{Reader, Symbol};
use crate::words::{Id, Operands};

/// The most bytes that initialisers may spell out in all, since a few words can describe any number.
const MOST_INITIAL_BYTES: u64 = 1 << 28;

#[derive(Default)]
struct Contents {
    data: Vec<u8>,
    relocations: Vec<Relocation>,
}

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
            total += self.module[global].size;
            if total > MOST_INITIAL_BYTES {
                refuse!("the variables' first values take over {MOST_INITIAL_BYTES} bytes");
            }
            let mut contents = Contents { data: vec![0; self.module[global].size as usize], ..Contents::default() };
            let ty = self.pointee(pointer)?;
            Body::new(self, Function::default())
                .spell(&mut contents, 0, initial, ty)
                .map_err(|error| variable.blame(error))?;
            self.module.globals[global].initializer =
                Some(Constant::Bytes { data: contents.data.into(), relocations: contents.relocations });
        }
        Ok(())
    }
}

impl Body<'_, '_, '_> {
    /// Writes the bytes of a constant that must have this type.
    fn spell(&mut self, contents: &mut Contents, offset: u64, id: Id, ty: Id) -> Result<()> {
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
        let (ty, (target, lanes)) =
            (self.b.ty(value), self.evaluate(value).ok_or("a value is not known before the program runs")?);
        contents.relocations.extend(target.map(|target| Relocation { offset, target }));
        let width = ty.with_lanes(1).bytes() as usize;
        for (room, lane) in contents.data[offset as usize..].chunks_exact_mut(width).zip(lanes) {
            room.copy_from_slice(&lane.to_le_bytes()[..width]);
        }
        Ok(())
    }

    /// The lanes of a constant expression. For an address, its global and the offset from that.
    fn evaluate(&mut self, value: Value) -> Option<(Option<GlobalId>, Vec<u64>)> {
        let node = self.b[value].clone();
        match node.op {
            Op::Global(global) => Some((Some(global), vec![0])),
            Op::SpaceCast | Op::PtrToInt | Op::IntToPtr => self.evaluate(node.args[0]),
            Op::PtrAdd => {
                let (target, base) = self.evaluate(node.args[0])?;
                Some((target, vec![base.first()?.wrapping_add(self.b.as_constant(node.args[1])?)]))
            }
            Op::Undef => Some((None, Vec::new())),
            _ => Some((
                None,
                (0..node.ty.lanes().into()).map(|lane| self.b.constant_lane(value, lane)).collect::<Option<_>>()?,
            )),
        }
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
