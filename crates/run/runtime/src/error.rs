//! Everything that can go wrong.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a command failed. Its `Display` explains each kind.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    OutOfMemory,
    OutOfBounds,
    InvalidLayout,
    InvalidPattern,
    Overlap,
    UnsupportedFormat,
    InvalidImageSize,
    ForeignDevice,
    AlreadyFinished,
    DependencyFailed,
    /// The application failed an event, with a code of its own.
    Cancelled(i32),
    /// Holds the build log.
    Build(Box<str>),
    NoSuchKernel,
    ArgumentCount,
    /// Holds the argument's index.
    ArgumentKind(usize),
    /// Holds the argument's index.
    ArgumentSize(usize),
    InvalidRange,
    InvalidGroupSize,
    LocalMemoryExceeded,
    /// The device could not start a kernel. Holds the reason.
    Launch(Box<str>),
    /// A device that checks accesses stopped a kernel. Holds the cause and the place.
    Fault(Box<str>),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Error::OutOfMemory => "out of memory",
            Error::OutOfBounds => "the region reaches outside its buffer or image",
            Error::InvalidLayout => "the region is empty, has too small a pitch, or differs in shape from its partner",
            Error::InvalidPattern => "a pattern must be a power of two up to 128 bytes long, and divide the region",
            Error::Overlap => "the source and the target overlap",
            Error::UnsupportedFormat => "images of this kind cannot have this format",
            Error::InvalidImageSize => "the image is empty or too large for its kind",
            Error::ForeignDevice => "the device is not in the context",
            Error::AlreadyFinished => "the event has already finished",
            Error::DependencyFailed => "an event that the command waited for has failed",
            Error::Cancelled(code) => return write!(f, "cancelled with code {code}"),
            Error::NoSuchKernel => "the program has no kernel of that name",
            Error::ArgumentCount => "the kernel takes a different number of arguments",
            Error::ArgumentKind(index) => return write!(f, "argument {index} is of the wrong kind"),
            Error::ArgumentSize(index) => return write!(f, "argument {index} has the wrong size"),
            Error::InvalidRange => "the range of work-items is too large",
            Error::InvalidGroupSize => "the group is too large, does not divide the range, or is not the required one",
            Error::LocalMemoryExceeded => "the kernel needs more local memory than the device has",
            Error::Build(text) | Error::Launch(text) | Error::Fault(text) => text,
        })
    }
}

impl std::error::Error for Error {}

impl From<cruller_kernel::Error> for Error {
    fn from(error: cruller_kernel::Error) -> Error {
        match error {
            cruller_kernel::Error::OutOfMemory => Error::OutOfMemory,
            _ => Error::Build(error.to_string().into()),
        }
    }
}
