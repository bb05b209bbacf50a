//! The functions of textures and images. Their hundreds of overloads follow from the name and the handle's shape.

use cruller_ir::shader::{Dimension, ImageShape, Intrinsic, Opaque, Operand, Read, Texel, TextureOp};
use cruller_ir::{Op, Scalar, Type, Types};

use super::{Absence, Meaning, Overload, Overloads, Param, Passing};
use crate::language::feature::*;
use crate::language::{Language, NEVER, Stages, any_of};

const GATHER: Feature = since(400, 310).or(any_of!(ARB_texture_gather | ARB_gpu_shader5));
/// Gathering a chosen component, from rectangles, and with a depth reference.
const FULL_GATHER: Feature = INTEGER_FUNCTIONS;
const FLOAT_EXCHANGE: Feature = since(450, 320).or(any_of!(OES_shader_image_atomic | ARB_ES3_1_compatibility));
const SHADOW_LOD: Feature = only_with(any_of!(EXT_texture_shadow_lod));
const SAMPLE_COUNTS: Feature = desktop(450).or(any_of!(ARB_shader_texture_image_samples));

pub fn overloads(
    language: &Language,
    types: &mut Types,
    name: &str,
    args: &[Type],
    found: &mut Overloads,
) -> Result<(), Absence> {
    let handle = if let Some(&Type::Opaque(handle)) = args.first() { Some(handle) } else { None };
    let mut family = Family { language, types, found };
    if let Some(lookup) = Lookup::parse(name) {
        require(language, lookup.feature(language))?;
        handle.and_then(|handle| family.lookups(&lookup, handle));
        return Ok(());
    }
    let (intrinsic, feature) = other_function(name).ok_or(Absence::Unknown)?;
    require(language, feature)?;
    if matches!(intrinsic, Intrinsic::TextureQueryLod | Intrinsic::SubpassLoad) && !language.is_in(Stages::FRAGMENT) {
        return Err(Absence::WrongStage);
    }
    handle.and_then(|handle| family.other(intrinsic, handle));
    Ok(())
}

fn require(language: &Language, feature: Feature) -> Result<(), Absence> {
    if language.has(feature) { Ok(()) } else { Err(Absence::Needs(feature)) }
}

fn other_function(name: &str) -> Option<(Intrinsic, Feature)> {
    let feature = match name {
        "textureQueryLOD" => return Some((Intrinsic::TextureQueryLod, only_with(any_of!(ARB_texture_query_lod)))),
        "textureQueryLod" => desktop(400),
        "textureSize" => GLSL_130,
        "textureQueryLevels" => desktop(430).or(any_of!(ARB_texture_query_levels)),
        "textureSamples" | "imageSamples" => SAMPLE_COUNTS,
        "imageSize" => since(430, 310).or(any_of!(ARB_shader_image_size)),
        "imageLoad" | "imageStore" => IMAGES,
        "subpassLoad" => VULKAN,
        _ if name.starts_with("imageAtomic") => IMAGE_ATOMICS,
        _ => return None,
    };
    Some((Intrinsic::from_name(name)?, feature))
}

/// The name of a function that reads a texture, taken apart.
struct Lookup<'a> {
    op: TextureOp,
    /// The sampler that an old name such as `shadow2DProj` is for.
    legacy: Option<Legacy>,
    vendor: &'a str,
}

struct Legacy {
    dimension: Dimension,
    is_arrayed: bool,
    is_shadow: bool,
}

impl<'a> Lookup<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let mut rest = name;
        let mut eat = |word: &str| rest.strip_prefix(word).map(|after| rest = after).is_some();
        let (is_fetch, is_shadow) = (eat("texelFetch"), eat("shadow"));
        if is_fetch == is_shadow && (is_fetch || !eat("texture")) {
            return None;
        }
        let dimension = Dimension::ALL[..5].iter().copied().find(|dimension| eat(dimension.name()));
        let legacy = dimension.map(|dimension| Legacy { dimension, is_arrayed: eat("Array"), is_shadow });
        let read = match () {
            () if is_fetch => Read::Fetch,
            () if eat("Gather") => Read::Gather,
            () if eat("Proj") => Read::Project,
            () => Read::Sample,
        };
        let mut op = TextureOp::new(read);
        let is_filtered = matches!(read, Read::Sample | Read::Project);
        if is_filtered && eat("Lod") {
            op = op.with(Operand::Lod);
        } else if is_filtered && eat("Grad") {
            op = op.with(Operand::GradientX).with(Operand::GradientY);
        }
        if legacy.is_none() && eat("Offset") {
            op = op.with(if read == Read::Gather && eat("s") { Operand::Offsets } else { Operand::Offset });
        }
        let is_known = match (&legacy, rest) {
            (None, "") => !is_shadow,
            (Some(_), "") => is_filtered && !op.has(Operand::GradientX),
            (Some(_), "ARB") => op.has(Operand::GradientX),
            (Some(_), "EXT") => is_filtered && is_shadow == op.has_implicit_lod(),
            _ => false,
        };
        is_known.then_some(Self { op, legacy, vendor: rest })
    }

    fn feature(&self, language: &Language) -> Feature {
        let Some(legacy) = &self.legacy else {
            return match self.op.read {
                Read::Gather if self.op.has(Operand::Offsets) => GPU_SHADER5,
                Read::Gather => GATHER,
                _ => GLSL_130,
            };
        };
        let is_lod_missing =
            self.op.has(Operand::Lod) && !language.is_in(Stages::VERTEX) && !language.since(130, NEVER);
        let own = match self.vendor {
            "EXT" if legacy.is_shadow => only_with(any_of!(EXT_shadow_samplers)),
            "EXT" => only_with(any_of!(EXT_shader_texture_lod)),
            _ if self.vendor == "ARB" || is_lod_missing => only_with(any_of!(ARB_shader_texture_lod)),
            _ if legacy.is_arrayed => only_with(any_of!(EXT_texture_array)),
            _ if legacy.is_shadow || matches!(legacy.dimension, Dimension::One | Dimension::Rect) => DESKTOP,
            _ => ALWAYS,
        };
        if language.has(DEPRECATED) { own } else { DEPRECATED }
    }
}

impl Legacy {
    fn suits(&self, shape: ImageShape) -> bool {
        let dimension = if shape.dimension == Dimension::External { Dimension::Two } else { shape.dimension };
        (dimension, shape.is_arrayed(), shape.is_shadow()) == (self.dimension, self.is_arrayed, self.is_shadow)
            && shape.texel == Texel::Float
            && (dimension != Dimension::Cube || shape.traits.is_empty())
    }
}

fn floats(lanes: u8) -> Type {
    Type::Number(Scalar::F32, lanes)
}

fn ints(lanes: u8) -> Type {
    Type::Number(Scalar::I32, lanes)
}

fn texel(texel: Texel, lanes: u8) -> Type {
    Type::Number([Scalar::F32, Scalar::I32, Scalar::U32][texel as usize], lanes)
}

fn by_value(ty: Type) -> Param {
    Param { ty, passing: Passing::In }
}

/// Collects the overloads for one type of handle. Its methods give `None` if the handle has no such function.
struct Family<'a> {
    language: &'a Language,
    types: &'a mut Types,
    found: &'a mut Overloads,
}

impl Family<'_> {
    /// The shape of a texture that needs no sampler to be fetched from or measured.
    fn unsampled(&self, handle: Opaque) -> Option<ImageShape> {
        let is_samplerless = self.language.enables(any_of!(EXT_samplerless_texture_functions));
        match handle {
            Opaque::Combined(shape) => Some(shape),
            Opaque::Texture(shape) if is_samplerless || shape.dimension == Dimension::Buffer => Some(shape),
            _ => None,
        }
    }

    fn lookups(&mut self, lookup: &Lookup, handle: Opaque) -> Option<()> {
        let mut op = lookup.op;
        let shape =
            self.unsampled(handle).filter(|_| op.read == Read::Fetch || matches!(handle, Opaque::Combined(_)))?;
        (lookup.legacy.as_ref().is_none_or(|legacy| legacy.suits(shape)) && self.allows(op, shape)).then_some(())?;
        let is_shadow = shape.is_shadow();
        let with_reference = shape.coordinates().max(2) + 1;
        let (mut coordinate, mut optional) = (floats(shape.coordinates()), None);
        match op.read {
            Read::Fetch => {
                coordinate = ints(shape.coordinates());
                if shape.is_multisampled() || shape.has_levels() {
                    op = op.with(if shape.is_multisampled() { Operand::Sample } else { Operand::Lod });
                }
            }
            Read::Gather if !is_shadow => optional = self.language.has(FULL_GATHER).then_some(Operand::Component),
            Read::Project => coordinate = floats(4),
            Read::Sample if !is_shadow => {}
            Read::Sample if with_reference <= 4 => coordinate = floats(with_reference),
            Read::Sample | Read::Gather => op = op.with(Operand::Compare),
        }
        let is_layered_shadow = is_shadow && shape.is_arrayed() && shape.dimension != Dimension::One;
        let has_bias = shape.has_levels() && (!is_layered_shadow || self.language.has(SHADOW_LOD));
        if op.has_implicit_lod() && has_bias && self.language.is_in(Stages::FRAGMENT) {
            optional = Some(Operand::Bias);
        }
        let is_scalar = is_shadow && op.read != Read::Gather && (lookup.legacy.is_none() || lookup.vendor == "EXT");
        let result = texel(shape.texel, if is_scalar { 1 } else { 4 });
        let short = (op.read == Read::Project && !is_shadow && shape.axes() < 3).then(|| floats(shape.axes() + 1));
        for coordinate in [coordinate].into_iter().chain(short) {
            for op in [op].into_iter().chain(optional.map(|operand| op.with(operand))) {
                let operands = op.operands().map(|operand| self.operand(op.read, operand, shape));
                let params = [Type::Opaque(handle), coordinate].map(by_value).into_iter().chain(operands).collect();
                self.found.push(Overload { params, result, meaning: Meaning::Op(Op::Texture(op)) });
            }
        }
        Some(())
    }

    /// GLSL 4.60, section 8.9.
    fn allows(&self, op: TextureOp, shape: ImageShape) -> bool {
        let (is_cube, is_shadow) = (shape.dimension == Dimension::Cube, shape.is_shadow());
        let is_unfiltered = shape.is_multisampled() || shape.dimension == Dimension::Buffer;
        let is_offset = op.has(Operand::Offset) || op.has(Operand::Offsets);
        let is_layered_shadow = is_shadow && shape.is_arrayed() && shape.dimension != Dimension::One;
        let lacks_shadow_lod = is_shadow && !self.language.has(SHADOW_LOD);
        let reads = match op.read {
            Read::Fetch => !is_shadow && !is_cube,
            _ if is_unfiltered => false,
            Read::Sample => true,
            Read::Project => !is_cube && !shape.is_arrayed(),
            Read::Gather if is_shadow || shape.dimension == Dimension::Rect => {
                self.language.has(FULL_GATHER) && shape.dimension != Dimension::One
            }
            Read::Gather => is_cube || shape.dimension == Dimension::Two,
        };
        let is_missing = is_offset && (is_cube || is_unfiltered)
            || op.has(Operand::Lod) && (!shape.has_levels() || lacks_shadow_lod && (is_layered_shadow || is_cube))
            || op.has(Operand::GradientX) && is_cube && is_layered_shadow
            || op.has_implicit_lod() && is_offset && is_layered_shadow && lacks_shadow_lod && self.language.is_es();
        reads && !is_missing
    }

    fn operand(&mut self, read: Read, operand: Operand, shape: ImageShape) -> Param {
        let constant = |ty| Param { ty, passing: Passing::Constant };
        match operand {
            Operand::Lod if read == Read::Fetch => by_value(Type::I32),
            Operand::Compare | Operand::Lod | Operand::Bias => by_value(Type::F32),
            Operand::GradientX | Operand::GradientY => by_value(floats(shape.axes())),
            Operand::Sample => by_value(Type::I32),
            Operand::Offset if read == Read::Gather && self.language.has(GPU_SHADER5) => by_value(ints(2)),
            Operand::Offset => constant(ints(shape.axes())),
            Operand::Offsets => constant(self.types.array(ints(2), Some(4))),
            Operand::Component => constant(Type::I32),
        }
    }

    fn other(&mut self, intrinsic: Intrinsic, handle: Opaque) -> Option<()> {
        use Intrinsic::*;
        let sample = |is_multisampled: bool| is_multisampled.then_some(Type::I32);
        let (result, rest) = match (intrinsic, handle) {
            (TextureSize, _) => {
                let shape = self.unsampled(handle)?;
                (ints(shape.extents()), [shape.has_levels().then_some(Type::I32), None, None, None])
            }
            (TextureQueryLevels, _) => {
                self.unsampled(handle).filter(|&it| it.has_levels()).map(|_| (Type::I32, [None; 4]))?
            }
            (TextureSamples, _) => {
                self.unsampled(handle).filter(|it| it.is_multisampled()).map(|_| (Type::I32, [None; 4]))?
            }
            (TextureQueryLod, Opaque::Combined(shape)) if shape.has_levels() => {
                (floats(2), [Some(floats(shape.axes())), None, None, None])
            }
            (SubpassLoad, Opaque::SubpassInput { texel: kind, multisampled }) => {
                (texel(kind, 4), [sample(multisampled), None, None, None])
            }
            (ImageSize, Opaque::Image(shape)) => (ints(shape.extents()), [None; 4]),
            (ImageSamples, Opaque::Image(shape)) => shape.is_multisampled().then_some((Type::I32, [None; 4]))?,
            (TextureQueryLod | SubpassLoad, _) => return None,
            (_, Opaque::Image(shape)) => {
                let (whole, one) = (texel(shape.texel, 4), texel(shape.texel, 1));
                let takes_floats = intrinsic == ImageAtomicExchange && self.language.has(FLOAT_EXCHANGE)
                    || intrinsic == ImageAtomicAdd && self.language.enables(any_of!(EXT_shader_atomic_float));
                let (result, data) = match intrinsic {
                    ImageLoad => (whole, [None, None]),
                    ImageStore => (Type::Void, [Some(whole), None]),
                    _ if shape.texel == Texel::Float && !takes_floats => return None,
                    _ => (one, [Some(one), (intrinsic == ImageAtomicCompSwap).then_some(one)]),
                };
                (result, [Some(ints(shape.coordinates().min(3))), sample(shape.is_multisampled()), data[0], data[1]])
            }
            _ => return None,
        };
        let params = [Type::Opaque(handle)].into_iter().chain(rest.into_iter().flatten()).map(by_value).collect();
        self.found.push(Overload { params, result, meaning: Meaning::Op(Op::Intrinsic(intrinsic)) });
        Some(())
    }
}
