//! Samplers: how a kernel reads between and beyond an image's texels.

use cruller_ir::kernel::sampler;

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
    ClampToEdge = sampler::ADDRESS_CLAMP_TO_EDGE,
    /// The border colour.
    #[default]
    Clamp = sampler::ADDRESS_CLAMP,
    Repeat = sampler::ADDRESS_REPEAT,
    MirroredRepeat = sampler::ADDRESS_MIRRORED_REPEAT,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Filter {
    #[default]
    Nearest = sampler::FILTER_NEAREST,
    Linear = sampler::FILTER_LINEAR,
}

impl Sampler {
    /// The value that a kernel sees.
    pub fn bits(self) -> u32 {
        self.addressing as u32 | self.filter as u32 | if self.normalized { sampler::NORMALIZED_COORDS } else { 0 }
    }
}
