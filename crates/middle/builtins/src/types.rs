//! As much of OpenCL C's type system as choosing an overload needs.
//!
//! Qualifiers and `_Atomic` never decide between builtins, so they are left out: `volatile global atomic_int *` is
//! `global int *`, as is `atomic_flag`. An enumeration is its integer type and `size_t` is `ulong`.

use std::fmt::{self, Display, Formatter};

/// Declares an enum together with its spelling in OpenCL C.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $(#[doc = concat!("`", $text, "`")] $variant),* }

        impl Display for $name {
            fn fmt(&self, f: &mut Formatter) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text),* })
            }
        }
    };
}

spelled! {
    /// An arithmetic type.
    Scalar {
        Bool "bool", Char "char", Uchar "uchar", Short "short", Ushort "ushort", Int "int", Uint "uint",
        Long "long", Ulong "ulong", Half "half", Float "float", Double "double",
    }
}

spelled! {
    /// An address space.
    Space { Private "private", Global "global", Local "local", Constant "constant", Generic "generic" }
}

spelled! {
    /// The shape of an image.
    ImageKind {
        Image1d "image1d_t", Image1dBuffer "image1d_buffer_t", Image1dArray "image1d_array_t",
        Image2d "image2d_t", Image2dArray "image2d_array_t",
        Image2dDepth "image2d_depth_t", Image2dArrayDepth "image2d_array_depth_t", Image3d "image3d_t",
    }
}

spelled! {
    /// What a kernel may do with an image.
    Access { ReadOnly "read_only", WriteOnly "write_only", ReadWrite "read_write" }
}

/// The type of an argument, parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `void`
    Void,
    /// A scalar (one component) or a vector.
    Number(Scalar, u8),
    /// A pointer into an address space.
    Pointer(Space, Pointee),
    /// An image.
    Image(ImageKind, Access),
    /// `sampler_t`
    Sampler,
    /// `event_t`
    Event,
    /// A type that no builtin takes, such as a struct.
    Other,
}

/// What a pointer points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointee {
    /// `void`
    Void,
    /// A scalar (one component) or a vector.
    Number(Scalar, u8),
    /// `event_t`
    Event,
    /// Anything else.
    Other,
}

impl Scalar {
    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Self::Half | Self::Float | Self::Double)
    }
}

impl From<Pointee> for Type {
    fn from(pointee: Pointee) -> Self {
        match pointee {
            Pointee::Void => Self::Void,
            Pointee::Number(scalar, width) => Self::Number(scalar, width),
            Pointee::Event => Self::Event,
            Pointee::Other => Self::Other,
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Void => f.write_str("void"),
            Self::Number(scalar, 1) => write!(f, "{scalar}"),
            Self::Number(scalar, width) => write!(f, "{scalar}{width}"),
            Self::Pointer(space, pointee) => write!(f, "{space} {} *", Self::from(pointee)),
            Self::Image(kind, access) => write!(f, "{access} {kind}"),
            Self::Sampler => f.write_str("sampler_t"),
            Self::Event => f.write_str("event_t"),
            Self::Other => f.write_str("<aggregate>"),
        }
    }
}
