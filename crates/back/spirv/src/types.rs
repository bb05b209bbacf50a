//! Declares types. One type of the IR may need several, since SPIR-V puts layouts and image formats in the type.

use cruller_ir::shader::{Dimension, ImageShape, Opaque, Qualifier, QualifierKind, Qualifiers, Rules, Texel};
use cruller_ir::{ArrayId, Scalar, Space, StructId, Type};
use cruller_spirv_tables::{dimension_to_spirv, space_to_spirv};
use spirv::{Capability, Decoration, Dim, Op, StorageClass};

use crate::sections::{Id, Ids, Subject};
use crate::shader::exists_in_spirv;
use crate::writer::Writer;

/// What a variable's declaration adds to its type. A value has the default form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    /// How it lies in a buffer, where a `bool` is a `uint`.
    pub rules: Option<Rules>,
    /// For a block or an array of them: `Block` or `BufferBlock`.
    pub block: Option<Decoration>,
    /// For an image or an array of them.
    pub format: Option<Qualifier>,
}

impl Form {
    pub fn with_format_of(self, qualifiers: &Qualifiers) -> Self {
        Self { format: qualifiers.of_kind(QualifierKind::Format), ..self }
    }
}

impl Writer<'_> {
    /// The type of a value.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        match ty {
            Type::Number(scalar, lanes) => self.number(scalar, lanes),
            _ => self.formed(ty, Form::default()),
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.out.share(Op::TypePointer, None, &[class as u32, pointee])
    }

    /// A kernel's pointer.
    pub fn pointer_into(&mut self, space: Space, pointee: Id) -> Id {
        if space == Space::Generic {
            self.out.require(Capability::GenericPointer);
        }
        self.pointer(space_to_spirv(space).unwrap_or(StorageClass::Generic), pointee)
    }

    pub fn formed(&mut self, ty: Type, form: Form) -> Id {
        if let Type::Number(scalar, lanes) = ty {
            return self
                .number(if scalar == Scalar::Bool && form.rules.is_some() { Scalar::U32 } else { scalar }, lanes);
        }
        if let Some(&id) = self.types.get(&(ty, form)) {
            return id;
        }
        let id = match ty {
            Type::Void => self.out.share(Op::TypeVoid, None, &[]),
            Type::Matrix { scalar, columns, rows } => {
                let column = self.number(scalar, rows);
                self.out.share(Op::TypeMatrix, None, &[column, columns.into()])
            }
            Type::Array(array) => self.array(array, form),
            Type::Struct(id) => self.structure(id, form),
            Type::Opaque(opaque) => self.opaque(opaque, form.format),
            Type::Ptr(space) => {
                let byte = self.ty(Type::I8);
                self.pointer_into(space, byte)
            }
            Type::Number(..) | Type::Ref(_) => self.refuse("way to choose between variables at run time"),
        };
        self.types.insert((ty, form), id);
        id
    }

    /// The form of an element or member.
    pub fn form_of_part(&self, ty: Type, form: Form, index: u32) -> Form {
        let Type::Struct(id) = ty else { return form };
        let qualifiers = &self.module.types[id].members[index as usize].qualifiers;
        Form { rules: form.rules.map(|rules| rules.of_member(qualifiers)), ..Form::default() }
            .with_format_of(qualifiers)
    }

    #[inline]
    fn number(&mut self, scalar: Scalar, lanes: u8) -> Id {
        match self.numbers[scalar as usize][usize::from(lanes)] {
            0 => self.declare_number(scalar, lanes),
            id => id,
        }
    }

    fn declare_number(&mut self, scalar: Scalar, lanes: u8) -> Id {
        let bits = scalar.bits();
        let id = if lanes > 1 {
            if lanes > 4 {
                self.out.require(Capability::Vector16);
            }
            let lane = self.number(scalar, 1);
            self.out.share(Op::TypeVector, None, &[lane, lanes.into()])
        } else if scalar == Scalar::Bool {
            self.out.share(Op::TypeBool, None, &[])
        } else if scalar.is_float() {
            self.out.share(Op::TypeFloat, None, &[bits])
        } else {
            self.out.share(Op::TypeInt, None, &[bits, self.is_signed(scalar).into()])
        };
        match (scalar.is_float(), bits) {
            (true, 16) => self.out.require(Capability::Float16),
            (true, 64) => self.out.require(Capability::Float64),
            (false, 8) => self.out.require(Capability::Int8),
            (false, 16) => self.out.require(Capability::Int16),
            (false, 64) => self.out.require(Capability::Int64),
            _ => {}
        }
        self.numbers[scalar as usize][usize::from(lanes)] = id;
        id
    }

    /// Whether it is declared with a sign, which a kernel's integers never are.
    pub fn is_signed(&self, scalar: Scalar) -> bool {
        self.shader.is_some() && scalar.is_int() && !scalar.is_unsigned()
    }

    fn array(&mut self, id: ArrayId, form: Form) -> Id {
        let types = &self.module.types;
        let element = self.formed(types[id].element, form);
        let length = self.array_length(id);
        let (op, operands) = match length {
            Some(length) => (Op::TypeArray, &[element, length][..]),
            None if form.rules.is_some() && form.block.is_none() => (Op::TypeRuntimeArray, &[element][..]),
            None if self.is_vulkan() && (form.rules.is_some() || types.holds_handles(Type::Array(id))) => {
                self.out.require(Capability::RuntimeDescriptorArray);
                (Op::TypeRuntimeArray, &[element][..])
            }
            // Nothing gave it a size, so nothing indexes it.
            None => (Op::TypeArray, &[element, self.word(1)][..]),
        };
        let Some(rules) = form.rules.filter(|_| form.block.is_none()) else {
            return self.out.share(op, None, operands);
        };
        let array = self.out.declare(op, None, operands);
        self.out.decorate(
            Subject::Whole(array),
            Decoration::ArrayStride,
            &[rules.layout(types, Type::Array(id)).stride],
        );
        array
    }

    /// The constant that holds an array's length, unless that is known only at run time.
    pub fn array_length(&mut self, id: ArrayId) -> Option<Id> {
        let array = self.module.types[id];
        match (array.formula, self.shader) {
            (Some(formula), Some(shader)) => Some(self.formula(&shader.lengths[usize::from(formula)]).0),
            _ => array.length.map(|length| self.word(length)),
        }
    }

    fn structure(&mut self, id: StructId, form: Form) -> Id {
        let module = self.module;
        let definition = &module.types[id];
        let members = || definition.members.iter().zip(0..).filter(|(it, _)| exists_in_spirv(&module.names[it.name]));
        let parts: Ids =
            members().map(|(it, index)| self.formed(it.ty, self.form_of_part(Type::Struct(id), form, index))).collect();
        let result = self.out.declare(Op::TypeStruct, None, &parts);
        self.out.name(Subject::Whole(result), &module.names[definition.name]);
        if let Some(block) = form.block {
            self.out.decorate(Subject::Whole(result), block, &[]);
        }
        let layouts = form.rules.map(|rules| rules.members(&module.types, id));
        for ((member, index), position) in members().zip(0..) {
            let subject = Subject::Member(result, position);
            self.describe(subject, &module.names[member.name], &member.qualifiers);
            let Some(layout) = layouts.as_ref().map(|layouts| layouts[index as usize]) else { continue };
            self.out.decorate(subject, Decoration::Offset, &[layout.offset]);
            if let matrix @ Type::Matrix { .. } = module.types.innermost(member.ty) {
                let order = if layout.rules.row_major { Decoration::RowMajor } else { Decoration::ColMajor };
                self.out.decorate(subject, order, &[]);
                self.out.decorate(
                    subject,
                    Decoration::MatrixStride,
                    &[layout.rules.layout(&module.types, matrix).stride],
                );
            }
        }
        result
    }

    fn opaque(&mut self, opaque: Opaque, format: Option<Qualifier>) -> Id {
        match opaque {
            Opaque::Combined(shape) => {
                let image = self.image(shape, false, None);
                self.out.share(Op::TypeSampledImage, None, &[image])
            }
            Opaque::Texture(shape) => self.image(shape, false, None),
            Opaque::Image(shape) => self.image(shape, true, format),
            Opaque::Sampler { .. } => self.out.share(Op::TypeSampler, None, &[]),
            Opaque::SubpassInput { texel, multisampled } => {
                self.out.require(Capability::InputAttachment);
                let operands = [self.texel(texel), Dim::DimSubpassData as u32, 0, 0, multisampled.into(), 2, 0];
                self.out.share(Op::TypeImage, None, &operands)
            }
            Opaque::AtomicCounter => {
                self.out.require(Capability::AtomicStorage);
                self.ty(Type::U32)
            }
            Opaque::Subroutine(_) => self.refuse("subroutines"),
        }
    }

    fn texel(&mut self, texel: Texel) -> Id {
        self.ty(texel.scalar().into())
    }

    fn image(&mut self, shape: ImageShape, is_storage: bool, format: Option<Qualifier>) -> Id {
        use Capability::*;
        use Qualifier::{R32i, R32ui, Rgba8Snorm, Rgba32f, Rgba32i, Rgba32ui};

        let Some(dimension) = dimension_to_spirv(shape.dimension) else { return self.refuse("external textures") };
        let capabilities = match shape.dimension {
            Dimension::One => Some([Sampled1D, Image1D]),
            Dimension::Rect => Some([SampledRect, ImageRect]),
            Dimension::Buffer => Some([SampledBuffer, ImageBuffer]),
            Dimension::Cube if shape.is_arrayed() => Some([SampledCubeArray, ImageCubeArray]),
            _ => None,
        };
        let is_multisampled_storage = is_storage && shape.is_multisampled();
        let basic_formats = [Rgba32f..=Rgba8Snorm, Rgba32i..=R32i, Rgba32ui..=R32ui];
        let needs = [
            capabilities.map(|pair| pair[usize::from(is_storage)]),
            is_multisampled_storage.then_some(StorageImageMultisample),
            (is_multisampled_storage && shape.is_arrayed()).then_some(ImageMSArray),
            format
                .filter(|it| !basic_formats.iter().any(|basic| basic.contains(it)))
                .map(|_| StorageImageExtendedFormats),
        ];
        needs.into_iter().flatten().for_each(|capability| self.out.require(capability));
        let operands = [
            self.texel(shape.texel),
            dimension as u32,
            shape.is_shadow().into(),
            shape.is_arrayed().into(),
            shape.is_multisampled().into(),
            1 + u32::from(is_storage),
            format.and_then(Qualifier::format_code).unwrap_or(0),
        ];
        self.out.share(Op::TypeImage, None, &operands)
    }
}
