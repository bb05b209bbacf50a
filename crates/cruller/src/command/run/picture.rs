//! PNG files, as arrays of grey, RGB or RGBA pixels with 8 bits to a channel.

use std::io::{BufRead, Seek};

use cruller_ir::Scalar;
use png::{ColorType, Decoder, Encoder, Transformations};

use super::array::{Array, Element};

pub const RGBA: Element = Element { scalar: Scalar::U8, lanes: 4 };

/// What each channel of an element is, and the colours that they make. A `uint` packs all four, red lowest.
fn channels(element: Element) -> Result<(Element, ColorType), String> {
    match (element.scalar, element.lanes) {
        (Scalar::U32, 1) => Ok((RGBA, ColorType::Rgba)),
        (Scalar::U8 | Scalar::F32, 1) => Ok((element, ColorType::Grayscale)),
        (Scalar::U8 | Scalar::F32, 3) => Ok((element, ColorType::Rgb)),
        (Scalar::U8 | Scalar::F32, 4) => Ok((element, ColorType::Rgba)),
        _ => Err(format!("a pixel is a `uint`, or 1, 3 or 4 of `uchar` or `float`; the kernel has `{element}`")),
    }
}

/// Reads a picture of any kind as pixels of this element.
pub fn read(file: impl BufRead + Seek, element: Element) -> Result<Array, String> {
    let (layout, _) = channels(element)?;
    let mut decoder = Decoder::new(file);
    decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
    let mut reader = decoder.read_info().map_err(|error| format!("not a PNG file: {error}"))?;
    let mut samples = Vec::new();
    let size = reader.output_buffer_size().filter(|&size| samples.try_reserve(size).is_ok());
    samples.resize(size.ok_or("the picture is too large")?, 0);
    let frame = reader.next_frame(&mut samples).map_err(|error| error.to_string())?;

    samples.truncate(frame.buffer_size());

    let mut pixels = match frame.color_type {
        ColorType::Rgba => samples,
        _ => samples.as_chunks().0.iter().flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect(),
    };
    match layout.lanes {
        1 => pixels = pixels.as_chunks().0.iter().map(luma).collect(),
        3 => pixels.as_chunks_mut().0.iter_mut().for_each(|[_, _, _, padding]| *padding = 0),
        _ => {}
    }
    if layout.scalar.is_float() {
        pixels = Vec::from_iter(pixels.iter().map(|&level| (f32::from(level) / 255.0).to_le_bytes())).into_flattened();
    }
    Ok(Array { element, shape: vec![frame.width as usize, frame.height as usize], bytes: pixels })
}

/// That of ITU-R BT.601.
fn luma(pixel: &[u8; 4]) -> u8 {
    let [red, green, blue, _] = pixel.map(u32::from);
    ((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8
}

/// Says why an array could not be written.
pub fn check(element: Element, shape: &[usize]) -> Result<(), String> {
    channels(element)?;
    if shape.len() == 2 { Ok(()) } else { Err("a picture needs a width and a height, as in 800x600".into()) }
}

/// The bytes of a file. Floats are clamped to lie from 0 to 1.
pub fn write(Array { element, shape, bytes: mut levels }: Array) -> Result<Vec<u8>, String> {
    let (Element { scalar, lanes }, colours) = channels(element)?;
    if scalar.is_float() {
        levels = levels.as_chunks().0.iter().map(|&float| (f32::from_le_bytes(float) * 255.0 + 0.5) as u8).collect();
    }
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, shape[0] as u32, shape[1] as u32);
    let samples = Array { element: Element { lanes, ..RGBA }, shape, bytes: levels }.into_packed();
    encoder.set_color(colours);
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&samples).and(writer.finish()));
    written.map(|()| bytes).map_err(|error| error.to_string())
}
