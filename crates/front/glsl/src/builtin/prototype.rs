//! The notation for a family of overloads, which is read when Cruller is compiled.
//!
//! `"Tn = Tn T1"` is the result and then the parameters. Each is a scalar and a shape:
//!
//! | Scalar | | Shape | |
//! |---|---|---|---|
//! | `T` | each scalar of the row in turn | `1` to `4` | that many lanes |
//! | `f` `d` `i` `u` `b` | `float` `double` `int` `uint` `bool` | `n`, `v` | any number of lanes; two or more |
//! | `y` `s` `l`, `Y` `S` `L` | signed, and unsigned, in 8, 16 and 64 bits | `m`, `s` | any matrix; a square one |
//! | `h` | `float16_t` | `t` | the transpose of `m` |
//! | `a`, `-` | `atomic_uint`; `void` | `c`, `r` | a column of `m`; a row |
//!
//! Before a parameter, `&` means `out`, `!` a constant, `*` the memory of an atomic and `@` an interpolant.

use cruller_ir::shader::Opaque;
use cruller_ir::{Scalar, Type};

use super::{Param, Passing};

#[derive(Clone, Copy)]
struct Pattern {
    passing: Passing,
    scalar: u8,
    shape: u8,
}

/// The result and the parameters.
pub struct Prototype {
    patterns: [Pattern; 5],
    count: usize,
}

/// What the open shapes stand for in one call.
#[derive(Clone, Copy, Default)]
pub struct Size {
    columns: u8,
    rows: u8,
}

impl Prototype {
    pub const fn parse(text: &str) -> Self {
        let mut patterns = [Pattern { passing: Passing::In, scalar: 0, shape: 0 }; 5];
        let (mut rest, mut count) = (text.as_bytes(), 0);
        while let [first, after @ ..] = rest {
            rest = after;
            let pattern = &mut patterns[count];
            match first {
                b' ' | b'=' => {}
                b'&' => pattern.passing = Passing::Out,
                b'!' => pattern.passing = Passing::Constant,
                b'*' => pattern.passing = Passing::Memory,
                b'@' => pattern.passing = Passing::Interpolant,
                _ if pattern.scalar == 0 => pattern.scalar = *first,
                _ => (pattern.shape, count) = (*first, count + 1),
            }
        }
        Self { patterns, count }
    }

    /// No conversion changes a shape, so the arguments leave at most one size to try.
    pub fn size_for(&self, args: &[Type]) -> Option<Size> {
        let params = Some(&self.patterns[1..self.count]).filter(|params| params.len() == args.len())?;
        let mut size = Size::default();
        for (pattern, &arg) in params.iter().zip(args) {
            match (pattern.shape, arg) {
                (b'n', Type::Number(_, lanes)) | (b'v' | b'c', Type::Number(_, lanes @ 2..)) => size.rows = lanes,
                (b'r', Type::Number(_, lanes @ 2..)) => size.columns = lanes,
                (b'm', Type::Matrix { columns, rows, .. }) => size = Size { columns, rows },
                (b's', Type::Matrix { rows, .. }) => size = Size { columns: rows, rows },
                (digit, _) if digit == b'0' + arg.lanes() => {}
                _ => return None,
            }
        }
        Some(size)
    }

    pub fn result(&self, generic: Scalar, size: Size) -> Type {
        self.patterns[0].instantiate(generic, size)
    }

    pub fn params(&self, generic: Scalar, size: Size) -> impl Iterator<Item = Param> {
        let param = move |pattern: &Pattern| Param { ty: pattern.instantiate(generic, size), passing: pattern.passing };
        self.patterns[1..self.count].iter().map(param)
    }
}

impl Pattern {
    fn instantiate(self, generic: Scalar, Size { columns, rows }: Size) -> Type {
        let scalar = match self.scalar {
            b'-' => return Type::Void,
            b'a' => return Type::Opaque(Opaque::AtomicCounter),
            b'f' => Scalar::F32,
            b'd' => Scalar::F64,
            b'i' => Scalar::I32,
            b'u' => Scalar::U32,
            b'b' => Scalar::Bool,
            b'h' => Scalar::F16,
            b's' => Scalar::I16,
            b'S' => Scalar::U16,
            b'l' => Scalar::I64,
            b'L' => Scalar::U64,
            b'y' => Scalar::I8,
            b'Y' => Scalar::U8,
            _ => generic,
        };
        match self.shape {
            b'n' | b'v' | b'c' => Type::Number(scalar, rows),
            b'r' => Type::Number(scalar, columns),
            b'm' | b's' => Type::Matrix { scalar, columns, rows },
            b't' => Type::Matrix { scalar, columns: rows, rows: columns },
            digit => Type::Number(scalar, digit - b'0'),
        }
    }
}
