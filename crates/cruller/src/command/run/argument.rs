//! Turns a word of the command line into a kernel's argument, and an argument back into a file.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cruller::runtime::{
    self, Addressing, Argument, Buffer, ChannelOrder, ChannelType, Filter, Format, Image, ImageKind, Queue, Sampler,
};
use cruller_ir::kernel::{Argument as Parameter, ArgumentKind};
use cruller_ir::{Space, Type};

use super::array::{Array, Element};
use super::{npy, picture};
use crate::Failure;
use crate::arguments::parse_sizes;
use crate::request::extension;

/// What is wrong with a word.
pub enum Fault {
    Usage(String),
    Invalid(String),
}

impl Fault {
    pub fn about(self, subject: &str) -> Failure {
        match self {
            Self::Usage(cause) => Failure::usage(format!("{subject}: {cause}")),
            Self::Invalid(cause) => Failure::invalid(format!("{subject}: {cause}")),
        }
    }
}

impl From<&str> for Fault {
    fn from(cause: &str) -> Self {
        Self::Usage(cause.into())
    }
}

impl From<runtime::Error> for Fault {
    fn from(error: runtime::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum FileKind {
    Npy,
    Png,
}

impl FileKind {
    fn of(name: &str) -> Option<Self> {
        match &*extension(Path::new(name))? {
            "npy" => Some(Self::Npy),
            "png" => Some(Self::Png),
            _ => None,
        }
    }
}

enum Destination {
    Print,
    File(PathBuf, FileKind),
}

/// The memory behind a buffer or image.
struct Memory {
    buffer: Arc<Buffer>,
    element: Element,
    shape: Vec<usize>,
    destination: Option<Destination>,
}

/// An argument, and what the command line said of it.
pub struct Given {
    pub argument: Argument,
    memory: Option<Memory>,
}

/// Where a result goes, or nothing for standard output; and its bytes, in parts.
type Output<'a> = (Option<&'a Path>, Vec<Vec<u8>>);

impl Given {
    pub fn read(parameter: &Parameter, ty: Type, word: &str) -> Result<Self, Fault> {
        let element = Element::from_name(&parameter.type_name).or_else(|| Element::of(ty));
        let plain = |argument| Ok(Self { argument, memory: None });
        match parameter.kind {
            ArgumentKind::Value => {
                let element = known(element)?;
                let count = if word.contains(',') { 1 } else { element.lanes };
                let value = numbers(&vec![word; count].join(","), element).and_then(|array| {
                    if array.shape == [1] { Ok(array) } else { Err(Fault::Usage(format!("expected one `{element}`"))) }
                })?;
                plain(Argument::Value(value.bytes.into()))
            }
            ArgumentKind::Struct => {
                let array = Memory::load(word, None)?;
                if array.bytes.len() != parameter.size as usize {
                    return Err(Fault::Usage(format!("the struct has {} bytes", parameter.size)));
                }
                plain(Argument::Value(array.bytes.into()))
            }
            ArgumentKind::Sampler => plain(Argument::Sampler(sampler(word)?)),
            ArgumentKind::Pointer if ty == Type::Ptr(Space::Local) => {
                plain(Argument::Local(volume(known(element)?, &parse_sizes(word)?)?))
            }
            ArgumentKind::Pointer => {
                let memory = Memory::read(word, element)?;
                Ok(Self { argument: (&memory.buffer).into(), memory: Some(memory) })
            }
            ArgumentKind::Image2d => {
                let memory = Memory::read(word, Some(picture::RGBA))?;
                picture::check(memory.element, &memory.shape).map_err(Fault::Usage)?;
                let format = Format { order: ChannelOrder::Rgba, channel: ChannelType::Unorm8 };
                let image =
                    Image::over(&memory.buffer, ImageKind::D2, format, [memory.shape[0], memory.shape[1], 1], [0; 2])?;
                Ok(Self { argument: (&image).into(), memory: Some(memory) })
            }
            _ => Err(Fault::Usage(format!("the command line cannot give a `{}`", parameter.type_name))),
        }
    }

    pub fn shape(&self) -> Option<&[usize]> {
        Some(&self.memory.as_ref()?.shape)
    }

    pub fn is_output(&self) -> bool {
        self.memory.as_ref().is_some_and(|memory| memory.destination.is_some())
    }

    /// What it holds now, if it is an output.
    pub fn result(&self, queue: &Queue) -> Result<Option<Output<'_>>, Failure> {
        let Some(Memory { buffer, element, shape, destination: Some(destination) }) = &self.memory else {
            return Ok(None);
        };
        let mut array = Array { element: *element, shape: shape.clone(), bytes: vec![0; buffer.size()] };
        queue.read(buffer, 0, &mut array.bytes)?;
        Ok(Some(match destination {
            Destination::Print => (None, vec![array.into_text().into()]),
            Destination::File(path, FileKind::Npy) => (Some(path), npy::write(array).into()),
            Destination::File(path, FileKind::Png) => {
                (Some(path), vec![picture::write(array).map_err(|cause| Failure::invalid_at(path, cause))?])
            }
        }))
    }
}

impl Memory {
    /// Reads a file, a list of numbers or a size.
    fn load(source: &str, element: Option<Element>) -> Result<Array, Fault> {
        Ok(match FileKind::of(source) {
            Some(kind) => {
                let file = BufReader::new(File::open(source).map_err(|error| Fault::Usage(error.to_string()))?);
                let array =
                    if kind == FileKind::Npy { npy::read(file, element) } else { picture::read(file, known(element)?) };
                array.map_err(Fault::Invalid)?
            }
            None if source.contains(',') => numbers(source, known(element)?)?,
            None => {
                let shape =
                    parse_sizes(source).map_err(|_| "expected a .npy or .png file, a size, or numbers with commas")?;
                Array { element: known(element)?, shape, bytes: Vec::new() }
            }
        })
    }

    /// Reads `SOURCE` or `DESTINATION=SOURCE`.
    fn read(word: &str, element: Option<Element>) -> Result<Self, Fault> {
        let destination = |name| match (name, FileKind::of(name)) {
            ("print", _) => Some(Destination::Print),
            (_, kind) => Some(Destination::File(name.into(), kind?)),
        };
        // A file's name may have an equals sign of its own.
        let split = word.match_indices('=').find_map(|(at, _)| Some((destination(&word[..at])?, &word[at + 1..])));
        let (destination, source) = split.map_or((None, word), |(destination, source)| (Some(destination), source));
        let array = Self::load(source, element)?;
        if let Some(Destination::File(_, FileKind::Png)) = destination {
            picture::check(array.element, &array.shape).map_err(Fault::Usage)?;
        }
        let size = volume(array.element, &array.shape)?;
        let buffer = if array.bytes.is_empty() { Buffer::new(size) } else { Buffer::from_slice(&array.bytes) }?;
        Ok(Self { buffer, element: array.element, shape: array.shape, destination })
    }
}

fn known(element: Option<Element>) -> Result<Element, Fault> {
    Ok(element.ok_or("its type is not spelled as a scalar or vector, so only a .npy file can say what it holds")?)
}

/// In bytes.
fn volume(element: Element, shape: &[usize]) -> Result<usize, Fault> {
    match shape.iter().try_fold(element.bytes(), |bytes, &size| bytes.checked_mul(size)) {
        Some(0) => Err("the array is empty".into()),
        bytes => Ok(bytes.ok_or("the array is too large")?),
    }
}

fn numbers(list: &str, element: Element) -> Result<Array, Fault> {
    let lane = Element { lanes: 1, ..element };
    let parse = |text: &str| lane.parse(text.trim()).ok_or_else(|| Fault::Usage(format!("`{text}` is no `{lane}`")));
    let lanes = list.split_terminator(',').map(parse).collect::<Result<Vec<_>, _>>()?;
    if lanes.len() % element.lanes != 0 {
        return Err(Fault::Usage(format!("each `{element}` takes {} numbers", element.lanes)));
    }
    let bytes = lanes.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(lane.bytes()));
    Ok(Array::from_packed(element, vec![lanes.len() / element.lanes], bytes.collect()))
}

fn sampler(words: &str) -> Result<Sampler, Fault> {
    words.split(',').try_fold(Sampler::default(), |sampler, word| {
        Ok(match word {
            "nearest" => Sampler { filter: Filter::Nearest, ..sampler },
            "linear" => Sampler { filter: Filter::Linear, ..sampler },
            "normalized" => Sampler { normalized: true, ..sampler },
            "border" => Sampler { addressing: Addressing::Clamp, ..sampler },
            "edge" => Sampler { addressing: Addressing::ClampToEdge, ..sampler },
            "repeat" => Sampler { addressing: Addressing::Repeat, normalized: true, ..sampler },
            "mirror" => Sampler { addressing: Addressing::MirroredRepeat, normalized: true, ..sampler },
            _ => return Err("expected some of nearest, linear, normalized, border, edge, repeat and mirror".into()),
        })
    })
}
