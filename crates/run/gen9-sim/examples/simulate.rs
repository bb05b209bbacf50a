//! Runs one kernel of a zebin on files, and prints its SIMD width and the instructions and memory messages executed.
//!
//! ```text
//! simulate ZEBIN KERNEL GLOBAL,.. LOCAL,.. ARGUMENT...
//! ```
//!
//! An argument is `value:FILE`, `buffer:FILE`, `local:BYTES`, `sampler:BITS` or `image:FILE:WIDTH:HEIGHT:TYPE`, for a
//! two-dimensional RGBA image. Buffers and images are written back to their files.

use std::error::Error;
use std::{env, fs};

use cruller_gen9_isa::{Model, zebin};
use cruller_gen9_sim::{Argument, Code, Image, Launch, Memory, Range};
use cruller_ir::kernel::{ArgumentKind, ImageDescriptor};

const RGBA: u32 = 0x10B5;

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = env::args().skip(1).collect();
    let [path, name, global, local, arguments @ ..] = &words[..] else {
        return Err("usage: simulate ZEBIN KERNEL GLOBAL LOCAL ARGUMENT...".into());
    };
    let mut program = zebin::read(&fs::read(path)?)?;
    let kernel = program.kernels.into_iter().find(|kernel| kernel.name == *name).ok_or("no such kernel")?;
    let starts = program.data.each_ref().map(|data| data.bytes.as_ptr() as u64);
    let addresses: Vec<u64> = program.symbols.iter().map(|it| starts[it.segment as usize] + it.offset).collect();
    for data in &mut program.data {
        for relocation in &data.relocations {
            relocation.apply(&mut data.bytes, addresses[relocation.symbol]).ok_or("an invalid relocation")?;
        }
    }
    let code = Code::load(kernel, &addresses, Model::Skylake).map_err(|fault| fault.to_string())?;

    let words: Vec<Vec<&str>> = arguments.iter().map(|argument| argument.split(':').collect()).collect();
    let read = |words: &Vec<&str>| file(words).map_or(Ok(Vec::new()), fs::read);
    let mut contents = words.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let arguments = words.iter().zip(&mut contents).map(|(words, bytes)| argument(words, bytes));
    let sizes = |list: &str| list.split(',').map(str::parse).collect::<Result<Vec<u32>, _>>();
    let launch = Launch {
        range: Range::new(&sizes(global)?, &sizes(local)?),
        arguments: &arguments.collect::<Result<Vec<_>, _>>()?,
        other_memory: &program.data.each_mut().map(|data| Memory::new(&mut data.bytes)),
        printf_buffer: Memory::default(),
    };
    let counts = code.run(&launch).map_err(|fault| fault.to_string())?;
    for (words, bytes) in words.iter().zip(&contents) {
        file(words).map_or(Ok(()), |path| fs::write(path, bytes))?;
    }
    println!("{} {} {}", code.kernel().width, counts.instructions, counts.memory_messages);
    Ok(())
}

fn file<'a>(words: &[&'a str]) -> Option<&'a str> {
    match words {
        ["value" | "buffer" | "image", path, ..] => Some(path),
        _ => None,
    }
}

fn argument<'a>(words: &[&str], bytes: &'a mut [u8]) -> Result<Argument<'a>, Box<dyn Error>> {
    Ok(match words {
        ["value", _] => Argument::Bytes(bytes),
        ["buffer", _] => Argument::Buffer(Memory::new(bytes)),
        ["local", size] => Argument::Local(size.parse()?),
        ["sampler", bits] => Argument::Sampler(bits.parse()?),
        ["image", _, width, height, data_type] => {
            let (width, height, data_type): (u32, u32, u32) = (width.parse()?, height.parse()?, data_type.parse()?);
            let row_pitch = bytes.len() as u64 / u64::from(height);
            let descriptor =
                ImageDescriptor { row_pitch, width, height, depth: 1, order: RGBA, data_type, ..Default::default() };
            Argument::Image(Image { kind: ArgumentKind::Image2d, descriptor, texels: Memory::new(bytes) })
        }
        _ => return Err(format!("an unknown argument: {}", words.join(":")).into()),
    })
}
