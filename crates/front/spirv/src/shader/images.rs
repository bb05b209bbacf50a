//! Reads, writes and queries of a shader's textures and images, with the arguments that GLSL gives them.

use cruller_ir::shader::{Dimension, ImageShape, ImageTraits, Intrinsic, Opaque, Operand, Read, TextureOp};
use cruller_ir::{Op, Scalar, Type, Value, Values};
use cruller_spirv_tables::{IMAGE_OPERANDS, Kind, atomic_to_spirv, image_atomic_from_spirv, read_from_spirv};
use spirv::{ImageOperands, Op as S};

use crate::Result;
use crate::body::{Body, Computation, Item};
use crate::words::{Id, Operands};

/// By [`Operand`].
type Optional = [Option<Value>; Operand::ALL.len()];

impl Body<'_, '_, '_> {
    fn shape(&self, handle: Value) -> Result<ImageShape> {
        match self.b.ty(handle) {
            Type::Opaque(opaque) if let Some(shape) = opaque.shape() => Ok(shape),
            _ => refuse!("an operand is not an image"),
        }
    }

    /// A texture and a sampler are joined at each use, where it is known whether depths are compared.
    fn sampler(&mut self, id: Id, compares: bool) -> Result<Value> {
        let Item::Sampled(texture, _, sampler) = self.item(id)? else { return self.value(id) };
        let mut shape = self.shape(texture)?;
        shape.traits.set(ImageTraits::SHADOW, compares);
        Ok(self.b.emit(Op::Intrinsic(Intrinsic::Combine), Type::Opaque(Opaque::Combined(shape)), &[texture, sampler]))
    }

    /// What a fetch or a query takes.
    fn texture(&mut self, id: Id) -> Result<Value> {
        let texture = self.value(id)?;
        if matches!(self.b.ty(texture), Type::Opaque(Opaque::Texture(_))) {
            self.reader.enable("GL_EXT_samplerless_texture_functions");
        }
        Ok(texture)
    }

    fn optional(&mut self, operands: Operands) -> Result<Optional> {
        let mut found = Optional::default();
        let Ok(([mask], mut rest)) = operands.take() else { return Ok(found) };
        let mask = ImageOperands::from_bits_retain(mask);
        let harmless = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND | ImageOperands::NONTEMPORAL;
        let unknown = IMAGE_OPERANDS.iter().fold(mask - harmless, |mask, row| mask - row.1);
        if !unknown.is_empty() {
            refuse!("{unknown:?} is not supported");
        }
        for (operand, _) in IMAGE_OPERANDS.into_iter().filter(|row| mask.contains(row.1)) {
            let id;
            ([id], rest) = rest.take()?;
            let value = self.value(id)?;
            found[operand as usize] = Some(self.with_sign(value, true)?);
        }
        Ok(found)
    }

    /// The first lanes of a coordinate, signed if they are integers.
    fn coordinate(&mut self, value: Value, lanes: u8) -> Result<Value> {
        let prefix = self.prefix(value, lanes)?;
        self.with_sign(prefix, true)
    }

    /// Makes a call whose result may have more lanes, or another sign, than the instruction's.
    fn giving(&mut self, op: Op, ty: Type, args: &[Value], wanted: Type) -> Result<Value> {
        let result = self.b.emit(op, ty, args);
        let result = self.prefix(result, wanted.lanes())?;
        self.coerce(result, wanted)
    }

    /// Reads an instruction, if it is one of these.
    pub(super) fn image_instruction(&mut self, it: Computation) -> Result<Option<Value>> {
        if let Some((read, compares, _)) = read_from_spirv(it.op) {
            return self.texture_read(it, read, compares).map(Some);
        }
        let (for_textures, for_images) = match it.op {
            S::ImageRead => return self.image_read(it).map(Some),
            S::ImageQueryLod => {
                let [sampler, coordinate] = it.operands.first()?;
                let (sampler, coordinate) = (self.sampler(sampler, false)?, self.value(coordinate)?);
                let args = [sampler, self.prefix(coordinate, self.shape(sampler)?.axes())?];
                return self
                    .giving(Op::Intrinsic(Intrinsic::TextureQueryLod), Type::F32.with_lanes(2), &args, it.ty)
                    .map(Some);
            }
            S::ImageQuerySize | S::ImageQuerySizeLod => (Intrinsic::TextureSize, Intrinsic::ImageSize),
            S::ImageQueryLevels => (Intrinsic::TextureQueryLevels, Intrinsic::TextureQueryLevels),
            S::ImageQuerySamples => (Intrinsic::TextureSamples, Intrinsic::ImageSamples),
            _ => return Ok(None),
        };
        let mut args = Values::from_elem(self.texture(it.operands.at(0)?)?, 1);
        let (shape, is_image) = (self.shape(args[0])?, matches!(self.b.ty(args[0]), Type::Opaque(Opaque::Image(_))));
        if for_textures == Intrinsic::TextureSize && !is_image && shape.has_levels() {
            let level = self.value(it.operands.at(1)?)?;
            args.push(self.coerce(level, Type::I32)?);
        }
        let ty = Type::I32.with_lanes(if for_textures == Intrinsic::TextureSize { shape.extents() } else { 1 });
        self.giving(Op::Intrinsic(if is_image { for_images } else { for_textures }), ty, &args, it.ty).map(Some)
    }

    fn texture_read(&mut self, it: Computation, read: Read, compares: bool) -> Result<Value> {
        let ([source, coordinate], mut rest) = it.operands.take()?;
        let source = if read == Read::Fetch { self.texture(source)? } else { self.sampler(source, compares)? };
        let (shape, coordinate) = (self.shape(source)?, self.value(coordinate)?);
        if shape.is_shadow() != compares {
            refuse!("GLSL compares depths with shadow samplers, and only with them");
        }
        let mut last = None;
        if compares || read == Read::Gather {
            let id;
            ([id], rest) = rest.take()?;
            last = Some(self.value(id)?);
        }
        let mut optional = self.optional(rest)?;
        let mut parts = Values::from_elem(self.coordinate(coordinate, shape.coordinates())?, 1);
        match last {
            Some(depth) if compares && (read == Read::Gather || shape.coordinates() == 4) => {
                optional[Operand::Compare as usize] = Some(depth)
            }
            Some(depth) if compares => {
                parts.extend((shape.coordinates() == 1).then(|| self.b.constant(Type::F32, 0)));
                parts.push(depth);
            }
            Some(component) if self.b.as_constant(component) != Some(0) => {
                optional[Operand::Component as usize] = Some(self.with_sign(component, true)?)
            }
            _ => {}
        }
        if read == Read::Project {
            parts.push(self.extract(coordinate, shape.coordinates().into())?);
        }
        let lanes: u8 = parts.iter().map(|&part| self.b.ty(part).lanes()).sum();
        if lanes > 4 {
            refuse!("GLSL has no such read");
        }
        let coordinate =
            if let [only] = parts[..] { only } else { self.b.emit(Op::Construct, Type::F32.with_lanes(lanes), &parts) };
        let level = &mut optional[Operand::Lod as usize];
        if read == Read::Fetch {
            *level = shape.has_levels().then(|| level.unwrap_or_else(|| self.b.constant(Type::I32, 0)));
        } else if shape.dimension == Dimension::Rect {
            *level = None;
        } else if level.is_some() && compares && shape.coordinates() >= 3 {
            self.reader.enable("GL_EXT_texture_shadow_lod");
        }
        let present = Operand::ALL.iter().zip(optional).filter(|(_, value)| value.is_some());
        let op = present.fold(TextureOp::new(read), |op, (&operand, _)| op.with(operand));
        let args: Values = [source, coordinate].into_iter().chain(optional.into_iter().flatten()).collect();
        let ty = Type::Number(shape.texel.scalar(), if compares && read != Read::Gather { 1 } else { 4 });
        self.giving(Op::Texture(op), ty, &args, it.ty)
    }

    /// An image, a coordinate, and a sample if the image has several.
    fn texel(&mut self, image: Value, coordinate: Value, sample: Option<Value>) -> Result<Values> {
        let shape = self.shape(image)?;
        // The faces of a cube count as its layers.
        let coordinate = self.coordinate(coordinate, shape.coordinates().min(3))?;
        let sample = shape.is_multisampled().then(|| self.with_sign(sample.ok_or("the sample is missing")?, true));
        Ok([image, coordinate].into_iter().chain(sample.transpose()?).collect())
    }

    fn image_read(&mut self, it: Computation) -> Result<Value> {
        let [image, coordinate] = self.first(it.operands)?;
        let sample = self.optional(it.operands.take::<2>()?.1)?[Operand::Sample as usize];
        let (intrinsic, texel, args) = match self.b.ty(image) {
            Type::Opaque(Opaque::SubpassInput { texel, .. }) => {
                (Intrinsic::SubpassLoad, texel, [image].into_iter().chain(sample).collect())
            }
            _ => (Intrinsic::ImageLoad, self.shape(image)?.texel, self.texel(image, coordinate, sample)?),
        };
        self.giving(Op::Intrinsic(intrinsic), Type::Number(texel.scalar(), 4), &args, it.ty)
    }

    pub(super) fn image_write(&mut self, it: Computation) -> Result<()> {
        let [image, coordinate, value] = self.first(it.operands)?;
        let sample = self.optional(it.operands.take::<3>()?.1)?[Operand::Sample as usize];
        let (mut args, scalar): (_, Scalar) =
            (self.texel(image, coordinate, sample)?, self.shape(image)?.texel.scalar());
        let lanes = self.b.ty(value).lanes();
        let mut value = self.coerce(value, Type::Number(scalar, lanes))?;
        if lanes < 4 {
            let padding = self.b.constant(Type::Number(scalar, 4 - lanes), 0);
            value = self.b.emit(Op::Construct, Type::Number(scalar, 4), &[value, padding]);
        }
        args.push(value);
        self.b.emit(Op::Intrinsic(Intrinsic::ImageStore), Type::Void, &args);
        Ok(())
    }

    pub(super) fn image_atomic(&mut self, it: Computation, [image, coordinate, sample]: [Value; 3]) -> Result<Value> {
        let ((atomic, values), mut args) = (self.atomic(it)?, self.texel(image, coordinate, Some(sample))?);
        let suits =
            |&(_, kind): &(Intrinsic, Kind)| Kind::look_up(it.ty.scalar(), |it| (it == kind).then_some(())).is_some();
        let found = atomic_to_spirv(atomic).and_then(image_atomic_from_spirv).filter(suits);
        args.extend(values);
        Ok(self.b.emit(Op::Intrinsic(found.ok_or("GLSL has no such atomic operation on this image")?.0), it.ty, &args))
    }
}
