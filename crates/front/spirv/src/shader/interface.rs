//! A shader's structs, handles and variables, with their decorations as qualifiers.

use cruller_ir::shader::{Dimension, ImageShape, ImageTraits, Opaque, Qualifier, Qualifiers, Texel, is_built_in};
use cruller_ir::{Constant, Global, Member, Scalar, Space, StructType, Type};
use cruller_spirv_tables::{dimension_from_spirv, qualifier_from_spirv};
use spirv::{Decoration, Dim, Op as S, StorageClass};

use crate::Result;
use crate::composites::MOST_LEAVES;
use crate::index::Subject;
use crate::reader::{Reader, Symbol};
use crate::types::{Image, Shape};
use crate::words::{Id, Operands};

/// Decorations from this number on belong to extensions.
const FIRST_EXTENDED_DECORATION: u32 = 4096;

impl Reader<'_, '_> {
    /// Whether this is GLSL ES, and there a value or variable of this type has a precision.
    pub fn needs_precision(&self, ty: Type) -> bool {
        let types = &self.module.types;
        let ty = types.innermost(types.pointee(ty).unwrap_or(ty));
        let has_precision = types.scalar_of(ty).map_or(matches!(ty, Type::Opaque(_)), |scalar| scalar.bits() == 32);
        self.index.is_es && !self.is_kernel() && has_precision
    }

    pub(super) fn qualifiers(&self, subject: Subject, ty: Type) -> Result<Qualifiers> {
        let mut qualifiers = Qualifiers::default();
        for &(decoration, operands) in self.index.decorations(subject) {
            match (qualifier_from_spirv(decoration), decoration) {
                // What an offset means depends on the variable.
                (Some(Qualifier::XfbOffset), _) => {}
                (Some(word), _) if word.kind() == cruller_ir::shader::QualifierKind::NumberedLayout => {
                    qualifiers.set(word, operands.at(0)?)
                }
                (Some(word), _) => qualifiers.insert(word),
                (None, _) if decoration as u32 >= FIRST_EXTENDED_DECORATION => {
                    refuse!("the decoration {decoration:?} is not supported")
                }
                (None, _) => {}
            }
        }
        if !qualifiers.has(Qualifier::MediumP) && self.needs_precision(ty) {
            qualifiers.insert(Qualifier::HighP);
        }
        Ok(qualifiers)
    }

    /// The name of something that is not built in. Only a block's variable may have none.
    pub(super) fn own_name(&self, subject: Subject, stem: &str) -> String {
        match self.index.name(subject) {
            "" if stem.is_empty() => String::new(),
            "" => format!("{stem}{}", subject.1.unwrap_or(subject.0)),
            name if is_built_in(name) => format!("_{name}"),
            name => name.into(),
        }
    }

    pub fn shader_struct(&mut self, id: Id, types: &[Id]) -> Result<Type> {
        let mut members = Vec::new();
        for (&ty, index) in types.iter().zip(0..) {
            let subject = (id, Some(index));
            let (name, ty) = match self.built_in(subject, false)? {
                Some(built_in) => (self.built_in_name(built_in), self.built_in_type(built_in, ty)?),
                None => (self.own_name(subject, "member"), self.storable(ty)?),
            };
            members.push(Member {
                name: self.module.names.intern(&name),
                ty,
                qualifiers: self.qualifiers(subject, ty)?,
            });
        }
        let is_built_in = self.index.has((id, Some(0)), Decoration::BuiltIn);
        let name = if is_built_in { "gl_PerVertex".into() } else { self.own_name((id, None), "Struct") };
        let name = self.module.names.intern(&name);
        Ok(Type::Struct(self.module.types.structs.push(StructType { name, members })))
    }

    /// A type that a variable may have.
    pub fn storable(&self, id: Id) -> Result<Type> {
        match self.declared(id)? {
            declared if declared.ir == Type::Void || matches!(declared.shape, Shape::Pointer(..)) => {
                refuse!("the type %{id} cannot be stored")
            }
            declared => Ok(declared.ir),
        }
    }

    pub fn opaque(&self, image: Image, is_combined: bool) -> Result<Opaque> {
        let is_texel = |texel: &&Texel| self.ty(image.texel) == Ok(texel.scalar().into());
        let texel = *Texel::ALL.iter().find(is_texel).ok_or("an image's texels must be 32 bits wide")?;
        if image.dimension == Dim::DimSubpassData {
            return Ok(Opaque::SubpassInput { texel, multisampled: image.is_multisampled });
        }
        let dimension: Dimension =
            dimension_from_spirv(image.dimension).ok_or("this kind of image is not supported")?;
        let mut traits = ImageTraits::empty();
        traits.set(ImageTraits::ARRAYED, image.is_arrayed);
        traits.set(ImageTraits::MULTISAMPLED, image.is_multisampled);
        traits.set(ImageTraits::SHADOW, image.is_depth && is_combined);
        let shape = ImageShape { texel, dimension, traits };
        let opaque = match (is_combined, image.is_storage) {
            (true, _) => Opaque::Combined(shape),
            (false, true) => Opaque::Image(shape),
            (false, false) => Opaque::Texture(shape),
        };
        Opaque::from_name(&opaque.to_string()).ok_or_else(|| format!("there is no `{opaque}`").into())
    }

    /// The type of a parameter that is a pointer of this class. Handles are passed by value.
    pub fn parameter_type(&mut self, class: StorageClass, pointee: Id) -> Result<Type> {
        let ty = self.as_counters(class, self.ty(pointee)?);
        let space = space(class).unwrap_or(Space::Private);
        Ok(if matches!(ty, Type::Opaque(_)) { ty } else { self.module.types.reference(ty, space) })
    }

    pub fn points_to_handle(&self, ty: Id) -> bool {
        self.types.get(&ty).is_some_and(|it| matches!((&it.shape, it.ir), (Shape::Pointer(..), Type::Opaque(_))))
    }

    /// SPIR-V tells a counter from a number by where it is stored.
    fn as_counters(&mut self, class: StorageClass, ty: Type) -> Type {
        if class == StorageClass::AtomicCounter {
            self.with_element(ty, |_| Type::Opaque(Opaque::AtomicCounter))
        } else {
            ty
        }
    }

    /// Arrays of the same lengths around another element.
    pub(super) fn with_element(&mut self, ty: Type, change: impl FnOnce(Type) -> Type) -> Type {
        let Type::Array(id) = ty else { return change(ty) };
        let array = self.module.types[id];
        let element = self.with_element(array.element, change);
        self.module.types.intern_array(cruller_ir::ArrayType { element, ..array })
    }

    pub fn shader_variable<'a>(&mut self, id: Id, pointer: Id, operands: Operands) -> Result<Symbol<'a>> {
        let (class, pointee, subject) = (operands.word(0, StorageClass::from_u32)?, self.pointee(pointer)?, (id, None));
        let (mut ty, element) = (self.storable(pointee)?, self.innermost(pointee)?);
        let Some(mut space) = space(class) else { refuse!("the storage class {class:?} is not supported") };
        if self.index.has(subject, Decoration::BuiltIn) || self.index.has((element, Some(0)), Decoration::BuiltIn) {
            return Ok(Symbol::BuiltIn(pointee, class));
        }
        ty = self.as_counters(class, ty);
        if self.module.types.holds_handles(ty)
            && !matches!(class, StorageClass::UniformConstant | StorageClass::AtomicCounter)
        {
            refuse!("only a uniform may hold a handle");
        }
        let mut qualifiers = self.qualifiers(subject, ty)?;
        qualifiers.remove(Qualifier::ConstantId);
        if let Some(offset) = self.index.number(subject, Decoration::Offset) {
            qualifiers.set(if space == Space::Output { Qualifier::XfbOffset } else { Qualifier::Offset }, offset);
        }
        if let Shape::Image(Image { format, .. }) = self.declared(element)?.shape
            && let Type::Opaque(Opaque::Image(_)) = self.ty(element)?
        {
            let is_readable = self.index.capabilities.contains(&spirv::Capability::StorageImageReadWithoutFormat);
            let word = Qualifier::from_format_code(format).or((!is_readable).then_some(Qualifier::WriteOnly));
            qualifiers.extend(word.map(|word| (word, None)));
        }
        if self.index.has((element, None), Decoration::BufferBlock) && class == StorageClass::Uniform {
            space = Space::Global;
        }
        let is_buffer =
            matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant);
        let is_block = is_buffer
            || matches!(space, Space::Input | Space::Output) && self.index.has((element, None), Decoration::Block);
        if is_block {
            self.describe_block(element, space, &mut qualifiers)?;
        }
        let initializer = operands
            .0
            .get(1)
            .filter(|_| class != StorageClass::Output)
            .map(|&constant| self.initializer(constant, pointee))
            .transpose()?;
        if initializer.is_some() && !matches!(class, StorageClass::Private | StorageClass::UniformConstant) {
            refuse!("a variable of the class {class:?} cannot have an initial value in GLSL");
        }
        let stem = if is_block && pointee == element { "" } else { "variable" };
        let (name, ty) = (self.own_name(subject, stem), self.module.types.reference(ty, space));
        Ok(Symbol::Variable(self.module.globals.push(Global {
            name,
            ty,
            initializer,
            qualifiers,
            ..Global::default()
        })))
    }

    fn describe_block(&mut self, block: Id, space: Space, qualifiers: &mut Qualifiers) -> Result<()> {
        let Type::Struct(id) = self.ty(block)? else { refuse!("a block must be a struct") };
        qualifiers.insert(Qualifier::Block);
        for (member, index) in self.module.types.structs[id].members.iter_mut().zip(0..) {
            let offset = self.index.number((block, Some(index)), Decoration::Offset).filter(|_| space == Space::Output);
            member.qualifiers.extend(offset.map(|offset| (Qualifier::XfbOffset, Some(offset))));
            if member.qualifiers.has(Qualifier::Patch) {
                member.qualifiers.remove(Qualifier::Patch);
                qualifiers.insert(Qualifier::Patch);
            }
        }
        if space == Space::PushConstant {
            qualifiers.insert(Qualifier::PushConstant);
        }
        if !matches!(space, Space::Input | Space::Output) {
            qualifiers.insert(self.find_packing(block, space)?);
        }
        Ok(())
    }

    fn initializer(&self, id: Id, ty: Id) -> Result<Constant> {
        let declared = self.declared(ty)?;
        let constant = match self.symbols.get(&id) {
            Some((Symbol::Constant(constant), actual)) if *actual == ty && declared.leaves <= MOST_LEAVES => constant,
            _ => refuse!("%{id} is not a fixed constant of the type %{ty}, with at most {MOST_LEAVES} parts"),
        };
        let parts = constant.operands.take::<2>()?.1.0;
        Ok(match (constant.op, declared.ir) {
            (S::ConstantNull | S::Undef, _) => Constant::Zero,
            (_, Type::Number(scalar, 1)) => Constant::Scalar(self.literal(id)? & Scalar::mask(scalar)),
            (S::ConstantComposite, _) if parts.len() == declared.part_count() as usize && !parts.is_empty() => {
                let part = |(&part, index)| self.initializer(part, self.part(ty, index)?.0);
                Constant::Composite(parts.iter().zip(0..).map(part).collect::<Result<_>>()?)
            }
            _ => refuse!("%{id} is not a fixed constant of the type %{ty}"),
        })
    }
}

pub fn space(class: StorageClass) -> Option<Space> {
    Some(match class {
        StorageClass::Input => Space::Input,
        StorageClass::Output => Space::Output,
        StorageClass::Private => Space::Private,
        StorageClass::Workgroup => Space::Local,
        StorageClass::StorageBuffer => Space::Global,
        StorageClass::PushConstant => Space::PushConstant,
        StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::AtomicCounter => Space::Constant,
        _ => return None,
    })
}
