//! Images as the sampler and the typed messages see them: formats, addressing and filtering.

use cruller_ir::Scalar;
use cruller_ir::kernel::{ArgumentKind, ImageDescriptor, sampler};

use crate::{Memory, Result};

/// The bits of red, green, blue and alpha.
type Colour = [u32; 4];

#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub kind: ArgumentKind,
    /// Its `data` is ignored in favour of `texels`.
    pub descriptor: ImageDescriptor,
    pub texels: Memory<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    SignedFraction,
    Fraction,
    Signed,
    Unsigned,
    Float,
}

/// Each `cl_channel_type`, with the bytes of a channel.
const TYPES: [(u32, Encoding, usize); 12] = [
    (0x10D0, Encoding::SignedFraction, 1),
    (0x10D1, Encoding::SignedFraction, 2),
    (0x10D2, Encoding::Fraction, 1),
    (0x10D3, Encoding::Fraction, 2),
    (0x10D7, Encoding::Signed, 1),
    (0x10D8, Encoding::Signed, 2),
    (0x10D9, Encoding::Signed, 4),
    (0x10DA, Encoding::Unsigned, 1),
    (0x10DB, Encoding::Unsigned, 2),
    (0x10DC, Encoding::Unsigned, 4),
    (0x10DD, Encoding::Float, 2),
    (0x10DE, Encoding::Float, 4),
];

const SRGBA: u32 = 0x10C1;
const ALPHA: usize = 3;

/// Each `cl_channel_order`, with a bit for every component that each channel in memory gives.
const ORDERS: [(u32, &[u8]); 10] = [
    (0x10B0, &[1]),
    (0x10B1, &[8]),
    (0x10B2, &[1, 2]),
    (0x10B5, &[1, 2, 4, 8]),
    (0x10B6, &[4, 2, 1, 8]),
    (0x10B7, &[8, 1, 2, 4]),
    (0x10B8, &[15]),
    (0x10B9, &[7]),
    (0x10BD, &[1]),
    (SRGBA, &[1, 2, 4, 8]),
];

#[derive(Clone, Copy)]
struct Format {
    encoding: Encoding,
    channel_size: usize,
    channels: &'static [u8],
}

impl Format {
    fn is_integer(self) -> bool {
        matches!(self.encoding, Encoding::Signed | Encoding::Unsigned)
    }

    /// The largest integer that a channel holds.
    fn largest(self) -> i64 {
        let is_signed = matches!(self.encoding, Encoding::Signed | Encoding::SignedFraction);
        (1 << (8 * self.channel_size - usize::from(is_signed))) - 1
    }

    fn decode(self, bits: u64) -> u32 {
        let unused = 64 - 8 * self.channel_size;
        let signed = (bits as i64) << unused >> unused;
        match self.encoding {
            Encoding::SignedFraction => (signed as f32 / self.largest() as f32).max(-1.0).to_bits(),
            Encoding::Fraction => (bits as f32 / self.largest() as f32).to_bits(),
            Encoding::Signed => signed as u32,
            Encoding::Float if self.channel_size == 2 => (Scalar::F16.float(bits) as f32).to_bits(),
            Encoding::Unsigned | Encoding::Float => bits as u32,
        }
    }

    fn encode(self, bits: u32) -> u64 {
        let (value, largest) = (f32::from_bits(bits), self.largest());
        let scaled = (value * largest as f32).round_ties_even() as i64;
        match self.encoding {
            Encoding::SignedFraction => scaled.clamp(-largest, largest) as u64,
            Encoding::Fraction => scaled.clamp(0, largest) as u64,
            Encoding::Signed => i64::from(bits as i32).clamp(!largest, largest) as u64,
            Encoding::Unsigned => i64::from(bits).min(largest) as u64,
            Encoding::Float if self.channel_size == 2 => Scalar::F16.float_bits(value.into()),
            Encoding::Float => bits.into(),
        }
    }
}

impl<'a> Image<'a> {
    fn format(&self) -> Result<Format> {
        let ty = TYPES.iter().find(|entry| entry.0 == self.descriptor.data_type);
        match (ty, ORDERS.iter().find(|entry| entry.0 == self.descriptor.order)) {
            (Some(&(_, encoding, channel_size)), Some(&(_, channels))) => {
                Ok(Format { encoding, channel_size, channels })
            }
            _ => Err("an image has an unknown format".into()),
        }
    }

    fn sizes(&self) -> [i64; 3] {
        [self.descriptor.width, self.descriptor.height, self.descriptor.depth].map(i64::from)
    }

    /// A message's coordinates along the descriptor's axes, where a layer is the third.
    fn axes<T: Copy + Default>(&self, [u, v, r]: [T; 3]) -> [T; 3] {
        let (dimensions, none) = (self.kind.image_dimensions(), T::default());
        match (dimensions, self.kind.is_layered_image()) {
            (1, true) => [u, none, v],
            (1, false) => [u, none, none],
            (2, false) => [u, v, none],
            _ => [u, v, r],
        }
    }

    /// The memory of each channel of a texel. There is none outside the image.
    fn channels(&self, format: Format, at: [i64; 3]) -> impl Iterator<Item = (u8, Option<Memory<'a>>)> {
        let is_inside = at.iter().zip(self.sizes()).all(|(at, size)| (0..size).contains(at));
        let steps = [
            (format.channels.len() * format.channel_size) as u64,
            self.descriptor.row_pitch,
            self.descriptor.slice_pitch,
        ];
        let start = is_inside.then(|| at.iter().zip(steps).map(|(&at, step)| at as u64 * step).sum::<u64>());
        format.channels.iter().zip((0..).step_by(format.channel_size)).map(move |(&components, offset)| {
            (components, start.and_then(|start| self.texels.part(start + offset, format.channel_size)))
        })
    }

    fn texel(&self, format: Format, at: [i64; 3]) -> Colour {
        let mut colour = [0, 0, 0, if format.is_integer() { 1 } else { 1.0_f32.to_bits() }];
        for (components, memory) in self.channels(format, at) {
            let value = memory.map_or(0, |memory| format.decode(memory.get()));
            (0..4).filter(|component| components >> component & 1 == 1).for_each(|component| colour[component] = value);
        }
        if self.descriptor.order == SRGBA {
            let linear = |c: f32| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
            colour[..ALPHA].iter_mut().for_each(|bits| *bits = linear(f32::from_bits(*bits)).to_bits());
        }
        colour
    }

    pub(crate) fn fetch(&self, coordinates: [u32; 3]) -> Result<Colour> {
        Ok(self.texel(self.format()?, self.axes(coordinates).map(i64::from)))
    }

    /// A write outside the image does nothing.
    pub(crate) fn store(&self, coordinates: [u32; 3], colour: Colour) -> Result {
        let format = self.format()?;
        for (components, memory) in self.channels(format, self.axes(coordinates).map(i64::from)) {
            memory
                .into_iter()
                .for_each(|memory| memory.set(format.encode(colour[components.trailing_zeros() as usize])));
        }
        Ok(())
    }

    pub(crate) fn sample(&self, bits: u32, coordinates: [f32; 3]) -> Result<Colour> {
        let (format, coordinates, sizes) = (self.format()?, self.axes(coordinates), self.sizes());
        let is_linear = bits & sampler::FILTER_LINEAR != 0 && !format.is_integer();
        let taps: [_; 3] = std::array::from_fn(|axis| match axis < self.kind.image_dimensions() {
            true => taps(bits, is_linear, coordinates[axis], sizes[axis]),
            false => [((coordinates[axis].round_ties_even() as i64).clamp(0, sizes[axis] - 1), 1.0), (0, 0.0)],
        });
        if !is_linear {
            return Ok(self.texel(format, taps.map(|[(first, _), _]| first)));
        }
        let mut sum = [0.0; 4];
        for corner in 0..8 {
            let corner: [_; 3] = std::array::from_fn(|axis| taps[axis][corner >> axis & 1]);
            let weight: f32 = corner.iter().map(|tap| tap.1).product();
            if weight > 0.0 {
                let colour = self.texel(format, corner.map(|tap| tap.0));
                sum.iter_mut().zip(colour).for_each(|(sum, bits)| *sum += weight * f32::from_bits(bits));
            }
        }
        Ok(sum.map(f32::to_bits))
    }
}

/// The two texels around a coordinate and their weights, which have eight bits as in the hardware.
fn taps(bits: u32, is_linear: bool, coordinate: f32, size: i64) -> [(i64, f32); 2] {
    let scaled = if bits & sampler::NORMALIZED_COORDS != 0 { coordinate * size as f32 } else { coordinate };
    let place = if is_linear { ((scaled - 0.5) * 256.0).round() / 256.0 } else { scaled };
    let addressed = |texel: i64| match bits & sampler::ADDRESS_BITS {
        sampler::ADDRESS_CLAMP_TO_EDGE => texel.clamp(0, size - 1),
        sampler::ADDRESS_REPEAT => texel.rem_euclid(size),
        sampler::ADDRESS_MIRRORED_REPEAT => texel.rem_euclid(2 * size).min((!texel).rem_euclid(2 * size)),
        _ => texel,
    };
    let (first, fraction) = (place.floor() as i64, place - place.floor());
    [(addressed(first), 1.0 - fraction), (addressed(first.saturating_add(1)), fraction)]
}
