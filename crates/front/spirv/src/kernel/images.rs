//! A kernel's images and samplers.

use cruller_builtins::{self as c, Access, ImageKind};
use cruller_ir::kernel::{ArgumentKind, ImageField, sampler};
use cruller_ir::{Exit, Op, Scalar, Type, Value, Values};
use cruller_spirv_tables::{FIRST_DATA_TYPE, FIRST_ORDER, image_from_spirv};
use spirv::{Dim, Op as S};

use super::builtins::Typed;
use crate::Result;
use crate::body::{Body, Computation, Item};
use crate::types::{Image, Shape};

const IMAGE_ARGUMENTS: [(ImageKind, ArgumentKind); 8] = [
    (ImageKind::Image1d, ArgumentKind::Image1d),
    (ImageKind::Image1dBuffer, ArgumentKind::Image1dBuffer),
    (ImageKind::Image1dArray, ArgumentKind::Image1dArray),
    (ImageKind::Image2d, ArgumentKind::Image2d),
    (ImageKind::Image2dDepth, ArgumentKind::Image2dDepth),
    (ImageKind::Image2dArray, ArgumentKind::Image2dArray),
    (ImageKind::Image2dArrayDepth, ArgumentKind::Image2dArrayDepth),
    (ImageKind::Image3d, ArgumentKind::Image3d),
];

impl Image {
    pub(super) fn kind(self) -> Result<(ImageKind, ArgumentKind)> {
        let kind = image_from_spirv((self.dimension, self.is_depth, self.is_arrayed)).filter(|_| !self.is_multisampled);
        Ok(IMAGE_ARGUMENTS.into_iter().find(|row| Some(row.1) == kind).ok_or("OpenCL has no such image")?)
    }

    pub(super) fn in_opencl(self) -> Result<c::Type> {
        let access = [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite].get(self.access as usize).copied();
        Ok(c::Type::Image(self.kind()?.0, access.ok_or("there is no such access qualifier")?))
    }
}

impl Body<'_, '_, '_> {
    /// Reads an instruction, if it is one of these.
    pub(super) fn kernel_image(&mut self, it: Computation) -> Result<Option<Value>> {
        Ok(Some(match it.op {
            S::ConstantSampler => {
                let [addressing, is_normalized, is_linear] = it.operands.first()?;
                let filter = if is_linear == 0 { sampler::FILTER_NEAREST } else { sampler::FILTER_LINEAR };
                self.b.constant(Type::I32, (addressing << 1 | is_normalized | filter).into())
            }
            S::ImageRead | S::ImageSampleExplicitLod => {
                let [source, coordinate] = it.operands.first()?;
                let mut args = match self.item(source)? {
                    Item::Sampled(image, ty, sampler) => {
                        vec![(image, self.reader.builtin_type(ty, true)?), (sampler, c::Type::Sampler)]
                    }
                    _ => vec![self.argument(source, true)?],
                };
                args.push(self.argument(coordinate, true)?);
                // A depth is a scalar here, which some tools ask for as a vector.
                let is_depth =
                    matches!(args[0].1, c::Type::Image(ImageKind::Image2dDepth | ImageKind::Image2dArrayDepth, _));
                let texel =
                    self.access_image("read", args, it.ty, if is_depth { it.ty.with_lanes(1) } else { it.ty })?;
                self.splat(texel, it.ty)
            }
            S::ImageQueryOrder | S::ImageQueryFormat => {
                let (field, first) = if it.op == S::ImageQueryOrder {
                    (ImageField::Order, FIRST_ORDER)
                } else {
                    (ImageField::DataType, FIRST_DATA_TYPE)
                };
                let [image] = self.first(it.operands)?;
                let code = self.code(image, field, first);
                self.coerce(code, it.ty)?
            }
            S::ImageQuerySize | S::ImageQuerySizeLod => {
                let ([image], ty) = (self.first(it.operands)?, self.type_of(it.operands.at(0)?)?);
                let is_row_array =
                    matches!(self.reader.declared(ty)?.shape, Shape::Image(it) if it.dimension == Dim::Dim1D);
                let fields = [
                    ImageField::Width,
                    if is_row_array { ImageField::Depth } else { ImageField::Height },
                    ImageField::Depth,
                ];
                let extents: Values =
                    fields.iter().map(|&field| self.b.emit(Op::Image(field), Type::I32, &[image])).collect();
                let all = self.b.emit(Op::Construct, Type::I32.with_lanes(3), &extents);
                let size = self.prefix(all, it.ty.lanes())?;
                self.coerce(size, it.ty)?
            }
            _ => return Ok(None),
        }))
    }

    fn code(&mut self, image: Value, field: ImageField, first: u64) -> Value {
        let (code, first) = (self.b.emit(Op::Image(field), Type::I32, &[image]), self.b.constant(Type::I32, first));
        self.b.binary(Op::ISub, code, first)
    }

    pub(super) fn write_image(&mut self, it: Computation) -> Result<()> {
        let args = self.arguments(&it.operands.first::<3>()?, true)?;
        let texel = self.b.ty(args[2].0);
        self.access_image("write", args, texel, Type::Void).map(drop)
    }

    /// Whether integers are signed is left to the image's format, so that is asked when the kernel runs.
    fn access_image(&mut self, verb: &str, mut args: Vec<Typed>, texel: Type, result: Type) -> Result<Value> {
        if !texel.is_int() {
            return self.builtin(
                &format!("{verb}_image{}", if texel.scalar() == Some(Scalar::F16) { 'h' } else { 'f' }),
                &args,
                result,
            );
        }
        let results = if result == Type::Void { &[][..] } else { &[result] };
        let data_type = self.code(args[0].0, ImageField::DataType, FIRST_DATA_TYPE);
        let first_unsigned = self.b.constant(Type::I32, spirv::ImageChannelDataType::UnsignedInt8 as u64);
        let is_signed = self.b.compare(Op::ULt, data_type, first_unsigned);
        let mut arm = |body: &mut Self, suffix: &str, scalar: c::Scalar| {
            if result == Type::Void {
                args[2].1 = c::Type::Number(scalar, texel.lanes());
            }
            body.b.open(&[]);
            let value = body.builtin(&format!("{verb}_image{suffix}"), &args, result)?;
            Ok::<_, crate::Error>(body.b.close(Exit::yielding(&[value][..results.len()])))
        };
        let (signed, unsigned) = (arm(self, "i", c::Scalar::Int)?, arm(self, "ui", c::Scalar::Uint)?);
        Ok(self.b.add_if(is_signed, signed, unsigned, results).first().copied().unwrap_or(is_signed))
    }
}
