//! Built-in variables, which become globals with GLSL's names, types and shapes when they are first used.

use cruller_ir::shader::{BuiltIn, Qualifier, Qualifiers, Stage};
use cruller_ir::{Global, GlobalId, Member, Space, StructType, Type};
use cruller_spirv_tables::built_in_from_spirv;
use spirv::{Decoration, StorageClass};

use crate::Result;
use crate::body::{Body, Item};
use crate::index::Subject;
use crate::reader::Reader;
use crate::words::Id;

impl Reader<'_, '_> {
    pub(super) fn built_in(&mut self, subject: Subject, is_input: bool) -> Result<Option<BuiltIn>> {
        let Some(operands) = self.index.decoration(subject, Decoration::BuiltIn) else { return Ok(None) };
        let theirs = operands.word(0, spirv::BuiltIn::from_u32)?;
        Ok(Some(match built_in_from_spirv(theirs) {
            Some(BuiltIn::PrimitiveId) if is_input && self.shader().stage == Stage::Geometry => BuiltIn::PrimitiveIdIn,
            Some(BuiltIn::SampleMask) if is_input => BuiltIn::SampleMaskIn,
            Some(ours) => ours,
            None => refuse!("the built-in variable {theirs:?} is not supported"),
        }))
    }

    pub(super) fn built_in_name(&self, built_in: BuiltIn) -> String {
        let is_extension = matches!(built_in, BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawId);
        format!("{built_in}{}", if is_extension { "ARB" } else { "" })
    }

    /// SPIR-V lets an integer have either sign. In GLSL, only those of work-groups and sub-groups are unsigned.
    pub(super) fn built_in_type(&mut self, built_in: BuiltIn, ty: Id) -> Result<Type> {
        let (ty, is_signed) = (self.storable(ty)?, built_in < BuiltIn::NumWorkGroups);
        Ok(self.with_element(ty, |it| it.scalar().map_or(it, |scalar| it.with_scalar(scalar.with_sign(is_signed)))))
    }

    fn named_global(&mut self, name: &str, ty: Type, space: Space, qualifiers: Qualifiers) -> GlobalId {
        let is_it = |global: &Global| global.name == name && self.module.types.space(global.ty) == Some(space);
        self.module.globals.iter().find(|(_, global)| is_it(global)).map(|(id, _)| id).unwrap_or_else(|| {
            let ty = self.module.types.reference(ty, space);
            self.module.globals.push(Global { name: name.into(), ty, qualifiers, ..Global::default() })
        })
    }

    /// The global for a variable, or for a member of a block that is not an array.
    pub(super) fn built_in_global(&mut self, subject: Subject, ty: Id, class: StorageClass) -> Result<GlobalId> {
        let built_in = self.built_in(subject, class == StorageClass::Input)?.ok_or("a member is not built in")?;
        let ty = self.built_in_type(built_in, ty)?;
        let mut qualifiers = self.qualifiers(subject, ty)?;
        [Qualifier::Flat, Qualifier::Patch, Qualifier::Location]
            .into_iter()
            .for_each(|implied| qualifiers.remove(implied));
        qualifiers
            .extend(self.index.number(subject, Decoration::Offset).map(|offset| (Qualifier::XfbOffset, Some(offset))));
        if matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance) {
            qualifiers.insert(Qualifier::Redeclared);
        }
        Ok(self.named_global(&self.built_in_name(built_in), ty, side(class), qualifiers))
    }

    /// `gl_in` or `gl_out`.
    fn vertices(&mut self, ty: Type, class: StorageClass) -> GlobalId {
        let name = if class == StorageClass::Input { "gl_in" } else { "gl_out" };
        let (types, mut qualifiers) = (&self.module.types, Qualifiers::from_iter([Qualifier::Block]));
        // glslang gives the distances a length of one when the source gives them none.
        if let Type::Struct(block) = types.innermost(ty)
            && types[block]
                .members
                .iter()
                .any(|it| matches!(it.ty, Type::Array(array) if types[array].length > Some(1)))
        {
            qualifiers.insert(Qualifier::Redeclared);
        }
        self.named_global(name, ty, side(class), qualifiers)
    }

    /// Makes an array with one built-in for each vertex, as HLSL has them, a member of `gl_in` or `gl_out`.
    fn join_vertices(&mut self, built_in: BuiltIn, array: Id, class: StorageClass) -> Result<Item> {
        let (ty, length) = (self.built_in_type(built_in, self.part(array, 0)?.0)?, self.declared(array)?.part_count());
        let name = self.module.names.intern("gl_PerVertex");
        let fresh = self.module.types.structs.push(StructType { name, members: Vec::new() });
        let fresh = self.module.types.array(Type::Struct(fresh), Some(length));
        let global = self.vertices(fresh, class);
        let types = &mut self.module.types;
        let Type::Struct(block) = types.innermost(types.pointee(self.module.globals[global].ty).unwrap_or_default())
        else {
            refuse!("the built-in variables of a vertex are declared twice");
        };
        let (members, name) = (&mut types.structs[block].members, self.module.names.intern(built_in.name()));
        let index = members.iter().position(|member| member.name == name).unwrap_or_else(|| {
            members.push(Member { name, ty, qualifiers: Qualifiers::default() });
            members.len() - 1
        });
        Ok(Item::PerVertex(global, index as u32))
    }
}

fn side(class: StorageClass) -> Space {
    if class == StorageClass::Input { Space::Input } else { Space::Output }
}

impl Body<'_, '_, '_> {
    pub fn shader_built_in(&mut self, id: Id, pointee: Id, class: StorageClass) -> Result<Item> {
        let reader = &mut *self.reader;
        let (ty, space) = (reader.ty(pointee)?, side(class));
        let global = match reader.built_in((id, None), space == Space::Input)? {
            None if matches!(ty, Type::Array(_)) => reader.vertices(ty, class),
            None => return Ok(Item::BuiltInBlock(pointee, class)),
            Some(built_in) if built_in <= BuiltIn::CullDistance && reader.shader().stage.has_vertex_arrays(space) => {
                return reader.join_vertices(built_in, pointee, class);
            }
            Some(_) => reader.built_in_global((id, None), pointee, class)?,
        };
        Ok(self.address(global).into())
    }
}
