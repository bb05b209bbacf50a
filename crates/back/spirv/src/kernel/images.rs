//! A kernel's images and samplers, which in SPIR-V are handles rather than a descriptor and bits.

use cruller_ir::kernel::{Argument, ArgumentKind, ImageField, Qualifiers, sampler};
use cruller_ir::{Node, Type, Value};
use cruller_spirv_tables::{FIRST_DATA_TYPE, FIRST_ORDER, image_to_spirv};
use spirv::{AccessQualifier, Capability, Dim, ImageOperands, Op as S};

use crate::body::Body;
use crate::sections::Id;
use crate::writer::Writer;

impl Writer<'_> {
    pub(super) fn kernel_image(&mut self, argument: &Argument) -> Id {
        let (dimension, is_depth, is_arrayed) = image_to_spirv(argument.kind).unwrap_or((Dim::Dim2D, false, false));
        let access = match [Qualifiers::READ, Qualifiers::WRITE].map(|it| argument.qualifiers.contains(it)) {
            [true, true] => AccessQualifier::ReadWrite,
            [_, true] => AccessQualifier::WriteOnly,
            _ => AccessQualifier::ReadOnly,
        };
        let needs = [
            (Capability::ImageBasic, true),
            (Capability::ImageReadWrite, access == AccessQualifier::ReadWrite),
            (Capability::Sampled1D, dimension == Dim::Dim1D),
            (Capability::SampledBuffer, dimension == Dim::DimBuffer),
        ];
        needs.into_iter().filter(|need| need.1).for_each(|need| self.out.require(need.0));
        let operands =
            [self.ty(Type::Void), dimension as u32, is_depth.into(), is_arrayed.into(), 0, 0, 0, access as u32];
        self.out.share(S::TypeImage, None, &operands)
    }
}

impl<'a> Body<'a, '_> {
    fn as_argument(&self, value: Value) -> Option<&'a Argument> {
        let index = self.function.params().iter().position(|&param| param == value)?;
        self.function.kernel.as_ref()?.arguments.get(index)
    }

    fn varying_handle(&mut self) -> Id {
        self.writer.refuse("way to choose between images or samplers at run time")
    }

    fn sampler(&mut self, value: Value) -> Id {
        match self.function.as_constant(value).map(|bits| bits as u32) {
            Some(bits) => {
                self.writer.out.require(Capability::LiteralSampler);
                let ty = self.writer.out.share(S::TypeSampler, None, &[]);
                let operands =
                    [bits >> 1 & 7, bits & sampler::NORMALIZED_COORDS, (bits & sampler::FILTER_LINEAR != 0).into()];
                self.writer.out.share(S::ConstantSampler, Some(ty), &operands)
            }
            None if self.as_argument(value).is_some_and(|it| it.kind == ArgumentKind::Sampler) => self.id(value),
            None => self.varying_handle(),
        }
    }

    pub(super) fn read_image(&mut self, node: &Node) -> Id {
        let Some(argument) = self.as_argument(node.args[0]) else { return self.varying_handle() };
        let (image, coordinate) = (self.id(node.args[0]), self.id(node.args[node.args.len() - 1]));
        let [_, sampler, _] = node.args[..] else { return self.emit(S::ImageRead, node.ty, &[image, coordinate]) };
        let (ty, sampler) = (self.writer.kernel_image(argument), self.sampler(sampler));
        let ty = self.writer.out.share(S::TypeSampledImage, None, &[ty]);
        let (sampled, level) =
            (self.emit_once(S::SampledImage, ty, &[image, sampler]), self.writer.filled(Type::F32, 0));
        let texel = self.emit(
            S::ImageSampleExplicitLod,
            node.ty.with_lanes(4),
            &[sampled, coordinate, ImageOperands::LOD.bits(), level],
        );
        if node.ty.is_vector() { texel } else { self.emit(S::CompositeExtract, node.ty, &[texel, 0]) }
    }

    pub(super) fn write_image(&mut self, node: &Node) -> Id {
        if self.as_argument(node.args[0]).is_none() {
            return self.varying_handle();
        }
        let operands = self.args(node);
        self.effect(S::ImageWrite, &operands)
    }

    pub(super) fn image_field(&mut self, field: ImageField, image: Value) -> Id {
        let Some((dimension, _, is_arrayed)) = self.as_argument(image).and_then(|it| image_to_spirv(it.kind)) else {
            return self.varying_handle();
        };
        let image = self.id(image);
        let extents = u8::from(is_arrayed) + if dimension == Dim::DimBuffer { 1 } else { dimension as u8 + 1 };
        let lane = match field {
            ImageField::Order | ImageField::DataType => {
                let (op, first) = if field == ImageField::Order {
                    (S::ImageQueryOrder, FIRST_ORDER)
                } else {
                    (S::ImageQueryFormat, FIRST_DATA_TYPE)
                };
                let operands = [self.emit(op, Type::I32, &[image]), self.writer.filled(Type::I32, first)];
                return self.emit(S::IAdd, Type::I32, &operands);
            }
            ImageField::Width => 0,
            ImageField::Height => 1,
            _ => extents - 1,
        };
        let (ty, level) = (Type::I32.with_lanes(extents), self.writer.word(0));
        let size = match dimension {
            Dim::DimBuffer => self.emit(S::ImageQuerySize, ty, &[image]),
            _ => self.emit(S::ImageQuerySizeLod, ty, &[image, level]),
        };
        if extents == 1 { size } else { self.emit(S::CompositeExtract, Type::I32, &[size, lane.into()]) }
    }
}
