//! PNG files, as arrays of grey, RGB or RGBA pixels with 8 bits to a channel.

use std::io::Cursor;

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

pub fn read(bytes: &[u8], element: Element) -> Result<Array, String> {
    let (layout, _) = channels(element)?;
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let mut samples = Vec::new();
    let size = reader.output_buffer_size().filter(|&size| samples.try_reserve(size).is_ok());
    samples.resize(size.ok_or("the picture is too large")?, 0);
    let frame = reader.next_frame(&mut samples).map_err(|error| error.to_string())?;

    let levels = samples[..frame.buffer_size()].chunks(frame.color_type.samples()).flat_map(|pixel| {
        let [red, green, blue, alpha] = if pixel.len() < 3 { [0, 0, 0, 1] } else { [0, 1, 2, 3] }
            .map(|channel| pixel.get(channel).map_or(255, |&level| u64::from(level)));
        // The luma of ITU-R BT.601.
        let first = if layout.lanes == 1 { (299 * red + 587 * green + 114 * blue + 500) / 1000 } else { red };
        [first, green, blue, alpha].into_iter().take(layout.lanes)
    });
    let lanes =
        levels.map(|level| if layout.scalar.is_float() { Scalar::F32.float_bits(level as f64 / 255.0) } else { level });
    Ok(Array { element, ..Array::from_lanes(layout, vec![frame.width as usize, frame.height as usize], lanes) })
}

/// Says why an array could not be written.
pub fn check(element: Element, shape: &[usize]) -> Result<(), String> {
    channels(element)?;
    if shape.len() == 2 { Ok(()) } else { Err("a picture needs a width and a height, as in 800x600".into()) }
}

pub fn write(array: Array) -> Result<Vec<u8>, String> {
    let (element, colours) = channels(array.element)?;
    let level =
        |bits| if element.scalar.is_float() { (Scalar::F32.float(bits) * 255.0).round() as u8 } else { bits as u8 };
    let array = Array { element, ..array };
    let samples: Vec<u8> = array.lanes().map(level).collect();
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, array.shape[0] as u32, array.shape[1] as u32);
    encoder.set_color(colours);
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&samples).and(writer.finish()));
    written.map(|()| bytes).map_err(|error| error.to_string())
}
