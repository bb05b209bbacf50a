//! Samplers: how a kernel reads between and beyond an image's texels.

use cruller_ir::kernel::sampler;

/// How a kernel reads an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// Coordinates run from 0 to 1 rather than to the image's size.
    pub normalized: bool,
    pub addressing: Addressing,
    pub filter: Filter,
}

/// What a coordinate outside the image reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Addressing {
    /// The kernel promises that there are none.
    None = sampler::ADDRESS_NONE,
    /// The nearest texel.
    ClampToEdge = sampler::ADDRESS_CLAMP_TO_EDGE,
    /// The border colour.
    #[default]
    Clamp = sampler::ADDRESS_CLAMP,
    /// The image again. Needs normalised coordinates.
    Repeat = sampler::ADDRESS_REPEAT,
    /// The image again, flipped each time. Needs normalised coordinates.
    MirroredRepeat = sampler::ADDRESS_MIRRORED_REPEAT,
}

/// What a coordinate between texels reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Filter {
    /// The texel that it falls in.
    #[default]
    Nearest = sampler::FILTER_NEAREST,
    /// A weighted mean of its neighbours.
    Linear = sampler::FILTER_LINEAR,
}

impl Sampler {
    /// The value that a kernel sees.
    pub fn bits(self) -> u32 {
        self.addressing as u32 | self.filter as u32 | if self.normalized { sampler::NORMALIZED_COORDS } else { 0 }
    }
}
