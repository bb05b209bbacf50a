//! Every sampler on every normalised and floating-point format, against the formulas of the specification.

use std::sync::Arc;

use cruller_accuracy::queue;
use cruller_runtime::{
    Addressing, Argument, Buffer, ChannelOrder, ChannelType, Command, Filter, Format, Image, ImageKind, NdRange,
    Program, Sampler,
};

const SIZE: [i32; 2] = [5, 3];

const SOURCE: &str = "
    kernel void sample(read_only image2d_t image, sampler_t sampler, global float4 *points) {
        points[get_global_id(0)] = read_imagef(image, sampler, points[get_global_id(0)].xy);
    }
    kernel void copy(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, read_imagef(from, at));
    }";

fn formats() -> impl Iterator<Item = Format> {
    use ChannelType::*;
    let is_real = |format: &Format| matches!(format.channel, Snorm8 | Snorm16 | Unorm8 | Unorm16 | Half | Float);
    Format::supported(ImageKind::D2).filter(is_real).filter(|format| format.order != ChannelOrder::Depth)
}

/// The colour that was stored, or outside the image the border's.
fn texel(order: ChannelOrder, [x, y]: [i32; 2]) -> [f32; 4] {
    let is_inside = (0..SIZE[0]).contains(&x) && (0..SIZE[1]).contains(&y);
    let [r, g, b, a] =
        [1, 2, 3, 4].map(|channel| if is_inside { ((3 * x + 7 * y) * channel % 11) as f32 / 10.0 } else { 0.0 });
    match order {
        ChannelOrder::R => [r, 0.0, 0.0, 1.0],
        ChannelOrder::A => [0.0, 0.0, 0.0, a],
        ChannelOrder::Rg => [r, g, 0.0, 1.0],
        ChannelOrder::Intensity => [r; 4],
        ChannelOrder::Luminance => [r, r, r, 1.0],
        _ => [r, g, b, a],
    }
}

fn image(format: Format) -> Arc<Image> {
    Image::new(ImageKind::D2, format, [SIZE[0] as usize, SIZE[1] as usize, 1]).unwrap()
}

fn filled(format: Format) -> Arc<Image> {
    let image = image(format);
    for (x, y) in (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| (x, y))) {
        let pattern = format.encode(texel(format.order, [x, y]).map(f32::to_bits)).unwrap();
        let target = image.region([x as usize, y as usize, 0], [1; 3]).unwrap();
        queue().unwrap().run(Command::fill(target, pattern).unwrap()).unwrap();
    }
    image
}

/// The texels along one axis that a coordinate, counted in texels, reads, with their weights.
fn taps(sampler: Sampler, at: f32, size: i32) -> [(i32, f32); 2] {
    let address = |index: i32| match sampler.addressing {
        Addressing::ClampToEdge => index.clamp(0, size - 1),
        Addressing::Repeat => index.rem_euclid(size),
        Addressing::MirroredRepeat => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
        _ => index,
    };
    let at = if sampler.filter == Filter::Linear { at - 0.5 } else { at.floor() };
    let (first, weight) = (at.floor() as i32, at - at.floor());
    [(address(first), 1.0 - weight), (address(first + 1), weight)]
}

fn expected(order: ChannelOrder, sampler: Sampler, [x, y]: [f32; 2], channel: usize) -> f32 {
    let row = |y| taps(sampler, x, SIZE[0]).map(|(x, weight)| weight * texel(order, [x, y])[channel]).into_iter();
    taps(sampler, y, SIZE[1]).into_iter().map(|(y, weight)| weight * row(y).sum::<f32>()).sum()
}

#[test]
fn samplers_follow_the_specification() {
    use Addressing::*;
    let (queue, kernel) = (queue().unwrap(), Program::build(SOURCE, "").unwrap().kernel("sample").unwrap());
    let places: Vec<_> = (0..67).map(|step| [step as f32 * 0.25 - 6.1, (step % 13) as f32 * 0.75 - 3.1]).collect();
    let modes = [(Clamp, false), (ClampToEdge, false), (ClampToEdge, true), (Repeat, true), (MirroredRepeat, true)];
    for (format, filter) in formats().flat_map(|format| [(format, Filter::Nearest), (format, Filter::Linear)]) {
        for (addressing, normalized) in modes {
            let sampler = Sampler { normalized, addressing, filter };
            let [width, height] = SIZE.map(|size| if normalized { size as f32 } else { 1.0 });
            let mut points: Vec<_> = places.iter().map(|&[x, y]| [x / width, y / height, 0.0, 0.0]).collect();
            let buffer = Buffer::from_slice(&points).unwrap();
            let arguments = [(&filled(format)).into(), Argument::Sampler(sampler), (&buffer).into()];
            queue.launch(&kernel, &arguments, NdRange::new(&[points.len()])).unwrap();
            queue.read(&buffer, 0, &mut points).unwrap();
            for (&place, colour) in places.iter().zip(points) {
                let wanted = [0, 1, 2, 3].map(|channel| expected(format.order, sampler, place, channel));
                let is_close = colour.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 0.005);
                assert!(is_close, "{format:?} {sampler:?} at {place:?} gives {colour:?}, not {wanted:?}");
            }
        }
    }
}

#[test]
fn writing_what_was_read_gives_the_same_bytes() {
    let (queue, kernel) = (queue().unwrap(), Program::build(SOURCE, "").unwrap().kernel("copy").unwrap());
    for format in formats().filter(|format| format.is_writable()) {
        let images = [filled(format), image(format)];
        queue
            .launch(&kernel, &images.each_ref().map(Argument::from), NdRange::new(&SIZE.map(|size| size as usize)))
            .unwrap();
        let [original, copy] = images.map(|image| {
            let mut row = vec![0_u8; SIZE[0] as usize * format.texel_size()];
            queue.read(image.buffer(), image.descriptor().row_pitch as usize, &mut row).unwrap();
            row
        });
        assert_eq!(original, copy, "{format:?}");
    }
}
