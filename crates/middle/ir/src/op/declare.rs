//! The macro that turns the op table into the enum, its spellings, its type rules and its evaluator.

/// Reads one operand's bits as its class says.
macro_rules! decode {
    (Signed, $from:ident, $bits:expr) => {
        $from.signed($bits)
    };
    (Float, $from:ident, $bits:expr) => {
        $from.float($bits)
    };
    ($class:ident, $from:ident, $bits:expr) => {
        $bits
    };
}

/// One arm's pattern in `Display`: binds as many immediates as the op has.
macro_rules! immediates {
    ($name:ident, $a:ident, $b:ident;) => {
        Op::$name
    };
    ($name:ident, $a:ident, $b:ident; $first:ty) => {
        Op::$name($a)
    };
    ($name:ident, $a:ident, $b:ident; $first:ty, $second:ty) => {
        Op::$name($a, $b)
    };
}

/// The immediates that [`immediates`] bound.
macro_rules! bound {
    ($a:ident, $b:ident;) => {
        &[]
    };
    ($a:ident, $b:ident; $first:ty) => {
        &[$a]
    };
    ($a:ident, $b:ident; $first:ty, $second:ty) => {
        &[$a, $b]
    };
}

macro_rules! ops {
    (
        lanewise($from:ident, $to:ident) {$(
            $(#[$doc:meta])*
            $name:ident $text:literal ($($arg:ident),+: $class:ident) -> $yields:ident
                [$($property:ident)*] = $meaning:expr;
        )*}
        others {$(
            $(#[$other_doc:meta])*
            $other:ident $(($($immediate:ty),+))? $other_text:literal [$($other_property:ident)*];
        )*}
    ) => {
        /// What a node does. Operands are listed in brackets.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $name,)*
            $($(#[$other_doc])* $other $(($($immediate),+))?,)*
        }

        impl Op {
            /// Every op that works lane by lane on operands of one type.
            pub const LANEWISE: &[Op] = &[$(Op::$name,)*];

            #[inline]
            fn listed_properties(self) -> Properties {
                match self {
                    $(Op::$name => Properties::empty()$(.union(Properties::$property))*,)*
                    $(Op::$other { .. } => Properties::empty()$(.union(Properties::$other_property))*,)*
                }
            }

            /// The type rule of a lanewise op.
            #[inline]
            pub fn signature(self) -> Option<Signature> {
                match self {
                    $(Op::$name => Some(Signature {
                        operands: [$(stringify!($arg)),+].len(),
                        class: Class::$class,
                        yields: Yields::$yields,
                    }),)*
                    _ => None,
                }
            }

            /// Computes one lane of a lanewise op whose operands have type `from` and whose result has type `to`.
            pub fn evaluate(self, $from: Scalar, $to: Scalar, operands: &[u64]) -> Option<u64> {
                match (self, operands) {
                    $((Op::$name, &[$($arg),+]) => {
                        $(let $arg = decode!($class, $from, $arg);)+
                        Some(Encode::encode($meaning, $to))
                    })*
                    _ => None,
                }
            }

            /// Reads an op as `Display` spells it: its name, then each immediate after a dot.
            pub fn from_name(spelling: &str) -> Option<Op> {
                let mut words = spelling.split('.');
                let op = match words.next()? {
                    $($text => Op::$name,)*
                    $($other_text => Op::$other $(($(<$immediate as Immediate>::read(words.next()?)?),+))?,)*
                    _ => return None,
                };
                words.next().is_none().then_some(op)
            }
        }

        impl fmt::Display for Op {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let (name, immediates): (&str, &[&dyn fmt::Display]) = match self {
                    $(Op::$name => ($text, &[]),)*
                    $(immediates!($other, a, b; $($($immediate),+)?) => {
                        ($other_text, bound!(a, b; $($($immediate),+)?))
                    })*
                };
                f.write_str(name)?;
                immediates.iter().try_for_each(|immediate| write!(f, ".{immediate}"))
            }
        }
    };
}

/// A constant that is part of an op.
pub(super) trait Immediate: Sized {
    fn read(word: &str) -> Option<Self>;
}

macro_rules! readable {
    ($($ty:ty: $read:expr;)*) => {$(
        impl Immediate for $ty {
            fn read(word: &str) -> Option<Self> {
                let read: fn(&str) -> Option<Self> = $read;
                read(word)
            }
        }
    )*};
}

readable! {
    u8: |word| word.parse().ok();
    u32: |word| word.parse().ok();
    crate::Atomic: crate::Atomic::from_name;
    crate::Scope: crate::Scope::from_name;
    crate::Space: crate::Space::from_name;
    crate::kernel::Query: crate::kernel::Query::from_name;
    crate::kernel::ImageField: crate::kernel::ImageField::from_name;
    crate::kernel::Native: crate::kernel::Native::from_name;
    crate::shader::Intrinsic: crate::shader::Intrinsic::from_name;
    crate::shader::TextureOp: crate::shader::TextureOp::from_name;
    // These have a syntax of their own, since they mean something only inside one function or module.
    u64: |_| None;
    crate::List: |_| None;
    crate::Label: |_| None;
    crate::Region: |_| None;
    crate::GlobalId: |_| None;
    crate::FunctionId: |_| None;
}
