//! Texel formats. The discriminants are OpenCL's codes, which kernels see too.

use half::f16;
use smallvec::SmallVec;

use super::{ImageKind, Pattern};
use crate::Result;

/// Which components a texel has, in the order in which they lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ChannelOrder {
    R = 0x10B0,
    A = 0x10B1,
    Rg = 0x10B2,
    Rgba = 0x10B5,
    Bgra = 0x10B6,
    Argb = 0x10B7,
    Intensity = 0x10B8,
    Luminance = 0x10B9,
    Depth = 0x10BD,
    Srgba = 0x10C1,
}

/// How each component is stored. A kernel sees `Unorm` as 0 to 1, and `Snorm` as -1 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ChannelType {
    Snorm8 = 0x10D0,
    Snorm16 = 0x10D1,
    Unorm8 = 0x10D2,
    Unorm16 = 0x10D3,
    Int8 = 0x10D7,
    Int16 = 0x10D8,
    Int32 = 0x10D9,
    Uint8 = 0x10DA,
    Uint16 = 0x10DB,
    Uint32 = 0x10DC,
    Half = 0x10DD,
    Float = 0x10DE,
}

/// What a texel is made of. [`Format::supported`] lists the valid pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: ChannelOrder,
    pub channel: ChannelType,
}

use ChannelOrder::*;
use ChannelType::*;

const ANY: &[ChannelType] = &[Unorm8, Unorm16, Snorm8, Snorm16, Int8, Int16, Int32, Uint8, Uint16, Uint32, Half, Float];
const BYTES: &[ChannelType] = &[Unorm8, Snorm8, Int8, Uint8];
const FRACTIONS: &[ChannelType] = &[Unorm8, Unorm16, Snorm8, Snorm16, Half, Float];

const SUPPORTED: &[(ChannelOrder, &[ChannelType])] = &[
    (Rgba, ANY),
    (R, ANY),
    (Rg, ANY),
    (A, ANY),
    (Bgra, BYTES),
    (Argb, BYTES),
    (Intensity, FRACTIONS),
    (Luminance, FRACTIONS),
    (Depth, &[Unorm16, Float]),
    (Srgba, &[Unorm8]),
];

impl Format {
    /// Every format that an image of this kind can have.
    pub fn supported(kind: ImageKind) -> impl Iterator<Item = Format> {
        let orders = SUPPORTED.iter().filter(move |(order, _)| match order {
            Depth => matches!(kind, ImageKind::D2 | ImageKind::D2Array),
            _ => true,
        });
        orders.flat_map(|&(order, channels)| channels.iter().map(move |&channel| Format { order, channel }))
    }

    /// Whether kernels can write it as well as read it.
    pub fn is_writable(self) -> bool {
        self.order != Srgba
    }

    /// In bytes.
    pub fn texel_size(self) -> usize {
        self.order.components().len() * self.channel.size()
    }

    /// The texel for a colour, given as the bits of four floats or, for an integer format, of four integers.
    pub fn encode(self, color: [u32; 4]) -> Result<Pattern> {
        let mut texel = SmallVec::<[u8; 16]>::new();
        for &component in self.order.components() {
            let mut bits = color[component];
            if self.order == Srgba && component != 3 {
                bits = linear_to_srgb(f32::from_bits(bits)).to_bits();
            }
            texel.extend_from_slice(&self.channel.encode(bits).to_le_bytes()[..self.channel.size()]);
        }
        Pattern::new(&texel)
    }
}

impl ChannelOrder {
    /// Which of red, green, blue and alpha each channel in memory holds.
    fn components(self) -> &'static [usize] {
        match self {
            R | Intensity | Luminance | Depth => &[0],
            A => &[3],
            Rg => &[0, 1],
            Rgba | Srgba => &[0, 1, 2, 3],
            Bgra => &[2, 1, 0, 3],
            Argb => &[3, 0, 1, 2],
        }
    }
}

impl ChannelType {
    fn size(self) -> usize {
        match self {
            Snorm8 | Unorm8 | Int8 | Uint8 => 1,
            Snorm16 | Unorm16 | Int16 | Uint16 | Half => 2,
            Int32 | Uint32 | Float => 4,
        }
    }

    /// OpenCL C specification, "Conversion Rules". The result is in the low bytes.
    fn encode(self, bits: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - 8 * self.size());
        let signed_max = (unsigned_max >> 1) as i32;
        let value = f32::from_bits(bits);
        match self {
            Unorm8 | Unorm16 => ((value * unsigned_max as f32).round_ties_even() as u32).min(unsigned_max),
            Snorm8 | Snorm16 => {
                ((value * signed_max as f32).round_ties_even() as i32).clamp(!signed_max, signed_max) as u32
            }
            Int8 | Int16 | Int32 => (bits as i32).clamp(!signed_max, signed_max) as u32,
            Uint8 | Uint16 | Uint32 => bits.min(unsigned_max),
            Half => f16::from_f32(value).to_bits().into(),
            Float => bits,
        }
    }
}

fn linear_to_srgb(value: f32) -> f32 {
    if value < 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}
