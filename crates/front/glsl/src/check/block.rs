//! Interface blocks (GLSL 4.60, section 4.3.9).

use cruller_ir::shader::{Qualifier, Qualifiers, Rules, is_built_in};
use cruller_ir::{ArrayType, Space, StructId, Type};
use cruller_syntax::{Name, Span};

use super::qualifier::{Role, Site, override_with};
use super::scope::Symbol;
use super::{Checked, Checker, Declarator, Specifiers};
use crate::language::feature::*;
use crate::language::keyword::Storage;
use crate::tree::Variable;
use crate::types::{Field, Holds};

const BLOCK_BINDINGS: u32 = 84;

pub struct BlockDeclaration {
    pub specifiers: Specifiers,
    pub name: Name,
    pub span: Span,
    pub members: Vec<(Specifiers, Declarator)>,
    /// Its type has the instance's array dimensions, around a stand-in.
    pub instance: Option<Declarator>,
}

impl Checker<'_> {
    pub fn declare_block(&mut self, block: BlockDeclaration) -> Checked<()> {
        let BlockDeclaration { ref specifiers, name, span, instance, .. } = block;
        let space = self.block_space(specifiers, instance.is_some(), span)?;
        let mut qualifiers = match space {
            Space::Constant => self.interface.uniform_defaults.clone(),
            Space::Global => self.interface.buffer_defaults.clone(),
            _ => Qualifiers::default(),
        };
        override_with(&mut qualifiers, &self.qualifiers(specifiers, Site::new(Role::Block, space, Type::Void), span)?);
        qualifiers.insert(Qualifier::Block);
        if space == Space::Output {
            let is_captured = block
                .members
                .iter()
                .any(|(member, _)| member.qualifiers.first_of(&[Qualifier::XfbOffset, Qualifier::XfbStride]).is_some());
            self.inherit_output_defaults(&mut qualifiers, is_captured);
        }
        let fields = self.block_members(&block, space, &qualifiers)?;
        let structure = self.add_struct(name, &fields, span)?;
        let declarator = match instance {
            Some(instance) => Declarator { ty: self.with_innermost(instance.ty, structure), ..instance },
            None => Declarator { name: Name::default(), span, ty: structure },
        };
        self.check_size(declarator.ty, span)?;
        let mut variable = self.new_variable(declarator, space, qualifiers);
        self.check_block(&mut variable, &fields)?;
        let is_new = self.interface.blocks.insert((space, name));
        ensure!(self, is_new, span, "there is already such a block named `{}`", self.text(name));
        if is_built_in(self.text(name)) {
            return self.redeclare_block(name, variable, &fields);
        }
        fields.iter().try_for_each(|field| self.check_name(field.name, field.span))?;
        self.bind(name, Symbol::Block, span)?;
        let id = self.program.variables.push(variable);
        match instance {
            Some(instance) => self.bind(instance.name, Symbol::Variable(id), instance.span),
            None => fields
                .iter()
                .zip(0..)
                .try_for_each(|(field, index)| self.bind(field.name, Symbol::Member(id, index), field.span)),
        }
    }

    fn block_space(&mut self, specifiers: &Specifiers, is_named: bool, span: Span) -> Checked<Space> {
        let space = self.space(specifiers)?;
        let feature = match specifiers.storage {
            _ if specifiers.subroutine.is_some() => bail!(self, span, "a block cannot be `subroutine`"),
            _ if self.is_attribute(space) => bail!(self, span, "vertex inputs and fragment outputs cannot be blocks"),
            Some(Storage::In | Storage::Out) => IO_BLOCKS,
            Some(Storage::Uniform) if is_named && !self.language.is_vulkan => GLSL_150,
            Some(Storage::Uniform) => UNIFORM_BLOCKS,
            Some(Storage::Buffer) => BUFFER_BLOCKS,
            _ => bail!(self, span, "a block must be `in`, `out`, `uniform` or `buffer`"),
        };
        self.require(feature, span, "this block")?;
        if space == Space::PushConstant {
            let is_first = !std::mem::replace(&mut self.interface.has_push_constants, true);
            ensure!(self, is_first, span, "a shader has only one `push_constant` block");
        }
        Ok(space)
    }

    fn with_innermost(&mut self, ty: Type, innermost: Type) -> Type {
        let Some(array) = self.program.types.as_array(ty) else { return innermost };
        let element = self.with_innermost(array.element, innermost);
        self.program.types.ir.intern_array(ArrayType { element, ..array })
    }

    fn block_members(&mut self, block: &BlockDeclaration, space: Space, shared: &Qualifiers) -> Checked<Vec<Field>> {
        let mut fields = Vec::with_capacity(block.members.len());
        for (index, &(ref specifiers, Declarator { name, span, ty })) in block.members.iter().enumerate() {
            let storage = specifiers.storage.filter(|&storage| Some(storage) != block.specifiers.storage);
            self.refuse_storage(&Specifiers { storage, ..specifiers.clone() }, "a member of this block")?;
            let mut qualifiers = self.qualifiers(specifiers, Site::new(Role::BlockMember, space, ty), span)?;
            let holds = self.program.types.facts(ty).holds;
            ensure!(self, !holds.contains(Holds::OPAQUE), span, "a block cannot hold `{}`", self.spell(ty));
            if holds.contains(Holds::UNSIZED) {
                self.check_inner_lengths(ty, span)?;
                let ends_buffer = space == Space::Global && index + 1 == block.members.len();
                if !ends_buffer && !is_built_in(self.text(name)) {
                    self.require(DESKTOP, span, "an array without a length")?;
                }
            }
            if matches!(space, Space::Input | Space::Output) {
                self.check_passed_member(ty, space, [&qualifiers, shared], span)?;
            } else if let (None, Some(align)) = (qualifiers.value(Qualifier::Align), shared.value(Qualifier::Align)) {
                qualifiers.set(Qualifier::Align, align);
            }
            self.has_write_only |= qualifiers.has(Qualifier::WriteOnly) || shared.has(Qualifier::WriteOnly);
            fields.push(Field { name, span, ty, qualifiers });
        }
        Ok(fields)
    }

    fn check_passed_member(
        &mut self,
        ty: Type,
        space: Space,
        [own, shared]: [&Qualifiers; 2],
        span: Span,
    ) -> Checked<()> {
        self.check_passed_type(ty, space, own, span)?;
        self.check_components(ty, own, own.has(Qualifier::Location) || shared.has(Qualifier::Location), span)?;
        let mut in_force = own.clone();
        for word in [Qualifier::Stream, Qualifier::XfbBuffer] {
            let expected = shared.value(word).or(self.interface.output_defaults.value(word)).unwrap_or(0);
            ensure!(
                self,
                own.value(word).is_none_or(|value| value == expected),
                span,
                "a member must have its block's `{word}`"
            );
            in_force.set(word, expected);
        }
        self.check_output_layout(ty, &in_force, span)
    }

    fn check_block(&mut self, variable: &mut Variable, fields: &[Field]) -> Checked<()> {
        let (span, space) = (variable.span, variable.space);
        self.check_inner_lengths(variable.ty, span)?;
        if self.program.types.is_unsized(variable.ty)
            && !self.is_arrayed(space, &variable.qualifiers)
            && !self.language.has(NONUNIFORM)
        {
            self.require(DESKTOP, span, "an array without a length")?;
        }
        if self.program.types.as_array(variable.ty).is_some_and(|array| matches!(array.element, Type::Array(_))) {
            self.require(DESKTOP, span, "an array of arrays of blocks")?;
        }
        let Type::Struct(id) = self.program.types.innermost(variable.ty) else { return Ok(()) };
        if !matches!(space, Space::Input | Space::Output) {
            let is_array = matches!(variable.ty, Type::Array(_));
            ensure!(self, !(is_array && space == Space::PushConstant), span, "push constants cannot be an array");
            self.check_binding(variable, BLOCK_BINDINGS)?;
            return self.check_offsets(id, variable, fields);
        }
        if fields.iter().all(|field| field.qualifiers.has(Qualifier::Patch)) {
            variable.qualifiers.insert(Qualifier::Patch);
        }
        self.size_per_vertex(variable)?;
        let located = fields.iter().filter(|field| field.qualifiers.has(Qualifier::Location)).count();
        let is_consistent = variable.qualifiers.has(Qualifier::Location) || located == 0 || located == fields.len();
        ensure!(
            self,
            is_consistent,
            span,
            "in a block without a `location`, all members need one or none may have one"
        );
        let each = if self.is_per_vertex(variable) { self.program.types.part(variable.ty, 0) } else { variable.ty };
        ensure!(
            self,
            located == 0 || each == Type::Struct(id),
            span,
            "the members of an array of blocks cannot have a `location`"
        );
        let ty = if variable.qualifiers.has(Qualifier::XfbOffset) { variable.ty } else { Type::Void };
        self.check_output_layout(ty, &variable.qualifiers, span)
    }

    /// GLSL 4.60, section 4.4.5.
    fn check_offsets(&mut self, id: StructId, block: &Variable, fields: &[Field]) -> Checked<()> {
        let is_placed = |field: &Field| field.qualifiers.first_of(&[Qualifier::Offset, Qualifier::Align]).is_some();
        if !fields.iter().any(is_placed) {
            return Ok(());
        }
        let is_defined =
            self.language.is_vulkan || block.qualifiers.first_of(&[Qualifier::Std140, Qualifier::Std430]).is_some();
        ensure!(self, is_defined, block.span, "`offset` and `align` need a `std140` or `std430` block");
        let placed = Rules::of_block(&block.qualifiers, block.space).members(&self.program.types.ir, id);
        let mut order: Vec<_> = fields.iter().zip(placed).collect();
        // Vulkan lets members stand in any order.
        if self.language.is_vulkan {
            order.sort_by_key(|(_, member)| member.offset);
        }
        let mut end = 0;
        for (field, member) in order {
            let align = field.qualifiers.value(Qualifier::Align).unwrap_or(1);
            ensure!(self, align.is_power_of_two(), field.span, "`align` must be a power of two");
            let offset = field.qualifiers.value(Qualifier::Offset).unwrap_or(member.offset);
            let is_relaxed = self.language.is_vulkan && matches!(field.ty, Type::Number(..));
            let unit = if is_relaxed { field.ty.with_lanes(1).bytes() } else { member.layout.align };
            ensure!(self, offset % unit == 0, field.span, "the offset of this member must be a multiple of {unit}");
            ensure!(self, offset >= end, field.span, "this member overlaps one that ends at offset {end}");
            end = member.offset.saturating_add(member.layout.size);
        }
        Ok(())
    }
}
