//! Reads the name and parameter types of an OpenCL builtin from its symbol, as the Itanium C++ ABI mangles it.

use cruller_builtins::{Access, ImageKind, Pointee, Scalar, Space, Type};

#[rustfmt::skip]
const SCALARS: [(&str, Scalar); 15] = [
    ("b", Scalar::Bool), ("c", Scalar::Char), ("a", Scalar::Char), ("h", Scalar::Uchar),
    ("s", Scalar::Short), ("t", Scalar::Ushort), ("i", Scalar::Int), ("j", Scalar::Uint),
    ("l", Scalar::Long), ("m", Scalar::Ulong), ("x", Scalar::Long), ("y", Scalar::Ulong),
    ("Dh", Scalar::Half), ("f", Scalar::Float), ("d", Scalar::Double),
];

#[rustfmt::skip]
const IMAGES: [(&str, ImageKind); 8] = [
    ("1d", ImageKind::Image1d), ("1d_buffer", ImageKind::Image1dBuffer), ("1d_array", ImageKind::Image1dArray),
    ("2d", ImageKind::Image2d), ("2d_array", ImageKind::Image2dArray), ("2d_depth", ImageKind::Image2dDepth),
    ("2d_array_depth", ImageKind::Image2dArrayDepth), ("3d", ImageKind::Image3d),
];

const ACCESSES: [(&str, Access); 3] = [("ro", Access::ReadOnly), ("wo", Access::WriteOnly), ("rw", Access::ReadWrite)];

/// No builtin's symbol is near this long, and it bounds the recursion.
const MAX_LENGTH: usize = 256;

/// Every pointer comes out as generic: the numbers in a symbol depend on the target, and the argument has the truth.
pub fn demangle(symbol: &str) -> Option<(&str, Vec<Type>)> {
    let rest = symbol.strip_prefix("_Z").filter(|rest| rest.len() <= MAX_LENGTH)?;
    let mut parser = Parser { rest, seen: Vec::new() };
    let (name, mut types) = (parser.name()?, Vec::new());
    while !matches!(parser.rest, "" | "v") {
        types.push(parser.ty()?);
    }
    Some((name, types))
}

struct Parser<'a> {
    rest: &'a str,
    /// The types that a substitution can repeat.
    seen: Vec<Type>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.find(|it: char| !it.is_ascii_digit())?);
        digits.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        let (length, name);
        length = self.number()?;
        (name, self.rest) = self.rest.split_at_checked(length)?;
        Some(name)
    }

    fn ty(&mut self) -> Option<Type> {
        if let Some(&(_, scalar)) = SCALARS.iter().find(|row| self.eat(row.0)) {
            return Some(Type::Number(scalar, 1));
        } else if self.eat("v") {
            return Some(Type::Void);
        } else if self.eat("S") {
            let digits;
            (digits, self.rest) = self.rest.split_once('_')?;
            let index = if digits.is_empty() { 0 } else { usize::from(u8::from_str_radix(digits, 36).ok()?) + 1 };
            return self.seen.get(index).copied();
        }
        let ty = if self.eat("Dv") {
            let lanes = self.number()?.try_into().ok()?;
            let (true, Type::Number(scalar, 1)) = (self.eat("_"), self.ty()?) else { return None };
            Type::Number(scalar, lanes)
        } else if self.eat("P") {
            let pointee = match self.ty()? {
                Type::Number(scalar, lanes) => Pointee::Number(scalar, lanes),
                Type::Event => Pointee::Event,
                _ => Pointee::Void,
            };
            Type::Pointer(Space::Generic, pointee)
        } else if self.eat("U7_Atomic") {
            self.ty()?
        } else if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            // All of a type's qualifiers make one substitution.
            if self.eat("U") {
                self.name()?;
            }
            self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
            self.ty()?
        } else {
            named_type(self.name()?)?
        };
        self.seen.push(ty);
        Some(ty)
    }
}

fn named_type(name: &str) -> Option<Type> {
    Some(match name {
        "ocl_sampler" => Type::Sampler,
        "ocl_event" => Type::Event,
        "memory_order" | "memory_scope" => Type::Number(Scalar::Int, 1),
        _ => {
            let (kind, access) = name.strip_prefix("ocl_image")?.rsplit_once('_')?;
            Type::Image(IMAGES.iter().find(|row| row.0 == kind)?.1, ACCESSES.iter().find(|row| row.0 == access)?.1)
        }
    })
}
