//! Handles to what lives outside a shader: textures, samplers, images and counters.

use std::fmt;

use crate::{Scalar, keywords};

/// The type of a handle. A value of this type is always loaded from a uniform, passed as a parameter, or made by
/// [`Intrinsic::Combine`](super::Intrinsic::Combine).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
    /// A texture with its sampler, such as `sampler2D`.
    Combined(ImageShape),
    /// Vulkan's texture without a sampler, such as `texture2D`.
    Texture(ImageShape),
    /// A storage image, such as `image2D`. Its format is a qualifier of the variable.
    Image(ImageShape),
    /// Vulkan's `sampler` and `samplerShadow`.
    Sampler {
        shadow: bool,
    },
    SubpassInput {
        texel: Texel,
        multisampled: bool,
    },
    AtomicCounter,
    /// The index is into [`Shader::subroutine_types`](super::Shader::subroutine_types).
    Subroutine(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageShape {
    pub texel: Texel,
    pub dimension: Dimension,
    pub traits: ImageTraits,
}

keywords! {
    /// What reading an image gives, named by its prefix in GLSL.
    pub enum Texel {
        Float = "",
        Int = "i",
        Uint = "u",
    }
}

impl Texel {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Float => Scalar::F32,
            Self::Int => Scalar::I32,
            Self::Uint => Scalar::U32,
        }
    }
}

keywords! {
    pub enum Dimension {
        One = "1D",
        Rect = "2DRect",
        Two = "2D",
        Three = "3D",
        Cube = "Cube",
        Buffer = "Buffer",
        External = "ExternalOES",
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ImageTraits: u8 {
        const MULTISAMPLED = 1;
        const ARRAYED = 2;
        const SHADOW = 4;
    }
}

const SUFFIXES: [(ImageTraits, &str); 3] =
    [(ImageTraits::MULTISAMPLED, "MS"), (ImageTraits::ARRAYED, "Array"), (ImageTraits::SHADOW, "Shadow")];

impl ImageShape {
    pub fn is_multisampled(self) -> bool {
        self.traits.contains(ImageTraits::MULTISAMPLED)
    }

    pub fn is_arrayed(self) -> bool {
        self.traits.contains(ImageTraits::ARRAYED)
    }

    pub fn is_shadow(self) -> bool {
        self.traits.contains(ImageTraits::SHADOW)
    }

    /// Whether a texture of this shape has mipmap levels.
    pub fn has_levels(self) -> bool {
        !self.is_multisampled() && !matches!(self.dimension, Dimension::Rect | Dimension::Buffer)
    }

    /// The components of a gradient or an offset: a coordinate's, less the layer.
    pub fn axes(self) -> u8 {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Rect | Dimension::External => 2,
            Dimension::Three | Dimension::Cube => 3,
        }
    }

    /// The components of a sampling coordinate, with the layer but no depth reference or divisor.
    pub fn coordinates(self) -> u8 {
        self.axes() + u8::from(self.is_arrayed())
    }

    /// The components of the image's size.
    pub fn extents(self) -> u8 {
        self.coordinates() - u8::from(self.dimension == Dimension::Cube)
    }

    /// Reads a suffix such as `2DMSArray`.
    fn parse(texel: Texel, suffix: &str) -> Option<Self> {
        let (dimension, mut rest) =
            Dimension::ALL.iter().find_map(|&dimension| Some((dimension, suffix.strip_prefix(dimension.name())?)))?;
        let mut traits = ImageTraits::empty();
        for (flag, word) in SUFFIXES {
            if let Some(after) = rest.strip_prefix(word) {
                traits |= flag;
                rest = after;
            }
        }
        let shape = Self { texel, dimension, traits };
        let allowed = match dimension {
            Dimension::Two if shape.is_multisampled() => ImageTraits::MULTISAMPLED | ImageTraits::ARRAYED,
            Dimension::One | Dimension::Two | Dimension::Cube => ImageTraits::ARRAYED | ImageTraits::SHADOW,
            Dimension::Rect => ImageTraits::SHADOW,
            Dimension::Three | Dimension::Buffer | Dimension::External => ImageTraits::empty(),
        };
        let exists = rest.is_empty() && allowed.contains(traits) && (texel == Texel::Float || !shape.is_shadow());
        exists.then_some(shape)
    }
}

impl Opaque {
    pub fn shape(self) -> Option<ImageShape> {
        match self {
            Self::Combined(shape) | Self::Texture(shape) | Self::Image(shape) => Some(shape),
            _ => None,
        }
    }

    /// The type that some version of GLSL spells this way.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "sampler" => return Some(Self::Sampler { shadow: false }),
            "samplerShadow" => return Some(Self::Sampler { shadow: true }),
            "atomic_uint" => return Some(Self::AtomicCounter),
            _ => {}
        }
        Texel::ALL.iter().find_map(|&texel| {
            let name = name.strip_prefix(texel.name())?;
            let shape = |stem| ImageShape::parse(texel, name.strip_prefix(stem)?);
            let plain = |stem| shape(stem).filter(|shape| !shape.is_shadow());
            match name {
                "subpassInput" | "subpassInputMS" => {
                    Some(Self::SubpassInput { texel, multisampled: name.ends_with("MS") })
                }
                _ => (shape("sampler").map(Self::Combined))
                    .or_else(|| plain("texture").map(Self::Texture))
                    .or_else(|| plain("image").map(Self::Image)),
            }
        })
    }
}

/// GLSL's spelling, except for a subroutine type, whose name is the shader's.
impl fmt::Display for Opaque {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (stem, shape) = match *self {
            Self::Combined(shape) => ("sampler", shape),
            Self::Texture(shape) => ("texture", shape),
            Self::Image(shape) => ("image", shape),
            Self::Sampler { shadow } => return out.write_str(if shadow { "samplerShadow" } else { "sampler" }),
            Self::SubpassInput { texel, multisampled } => {
                return write!(out, "{}subpassInput{}", texel.name(), if multisampled { "MS" } else { "" });
            }
            Self::AtomicCounter => return out.write_str("atomic_uint"),
            Self::Subroutine(index) => return write!(out, "subroutine{index}"),
        };
        write!(out, "{}{stem}{}", shape.texel.name(), shape.dimension.name())?;
        SUFFIXES.iter().filter(|(flag, _)| shape.traits.contains(*flag)).try_for_each(|(_, word)| out.write_str(word))
    }
}
