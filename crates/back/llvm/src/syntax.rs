//! How LLVM spells types, constants and symbols.

use std::fmt::{self, Write};

use cruller_ir::{FunctionId, GlobalId, Module, Scalar, Space, Type};
use cruller_opt::KERNEL;

pub(crate) const GENERIC: &str = "ptr";

/// A value with its type, which is how it displays.
#[derive(Clone, Default)]
pub(crate) struct Operand {
    pub ty: String,
    pub name: String,
}

impl Operand {
    pub fn new(ty: &str, name: impl ToString) -> Self {
        Self { ty: ty.into(), name: name.to_string() }
    }

    /// An integer constant of the same type.
    pub fn like(&self, value: i64) -> Self {
        Self::new(&self.ty, value)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(crate) fn address_space(space: Space) -> u32 {
    match space {
        Space::Global => 1,
        Space::Local => 3,
        Space::Constant => 4,
        Space::Private => 5,
        _ => 0,
    }
}

/// Whether it is a pointer of 32 bits, whose null is not zero. The IR's 64 bits are those of its generic form.
pub(crate) fn is_short_pointer(ty: Type) -> bool {
    matches!(ty, Type::Ptr(Space::Local | Space::Private))
}

pub(crate) fn type_name(ty: Type) -> String {
    match ty {
        Type::Number(scalar, lanes @ 2..) => format!("<{lanes} x {}>", type_name(scalar.into())),
        Type::F16 => "half".into(),
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        Type::Number(scalar, _) => format!("i{}", scalar.bits()),
        Type::Ptr(Space::Generic) => GENERIC.into(),
        Type::Ptr(space) => format!("ptr addrspace({})", address_space(space)),
        _ => "void".into(),
    }
}

/// A scalar or pointer with these bits.
pub(crate) fn constant(ty: Type, bits: u64) -> String {
    match ty {
        Type::BOOL => (bits != 0).to_string(),
        Type::F16 => format!("0xH{bits:04X}"),
        // Widening may change a NaN's bits.
        Type::F32 if Scalar::F32.float(bits).is_nan() => format!("bitcast (i32 {} to float)", bits as i32),
        Type::F32 => format!("0x{:016X}", Scalar::F32.float(bits).to_bits()),
        Type::F64 => format!("0x{bits:016X}"),
        Type::Number(scalar, _) => scalar.signed(bits).to_string(),
        _ if is_short_pointer(ty) => {
            format!("addrspacecast ({GENERIC} {} to {})", constant(Type::Ptr(Space::Generic), bits), type_name(ty))
        }
        _ if bits == 0 => "null".into(),
        _ => format!("inttoptr (i64 {} to {})", bits as i64, type_name(ty)),
    }
}

/// Any bytes, between quotes.
pub(crate) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        if byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\') {
            text.push(byte.into());
        } else {
            let _ = write!(text, "\\{byte:02X}");
        }
    }
    text + "\""
}

fn symbol(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'));
    if is_plain { format!("@{name}") } else { format!("@{}", quoted(name)) }
}

/// Each kernel has its own copy of what it calls, optimised for its launches.
pub(crate) fn function_symbol(module: &Module, id: FunctionId) -> String {
    let kernel = &module[KERNEL].name;
    if id == KERNEL { symbol(kernel) } else { symbol(&format!("{kernel}.{id}.{}", module[id].name)) }
}

/// Kernels share the program's variables, but each has its own in local memory.
pub(crate) fn address_of(module: &Module, id: GlobalId) -> Operand {
    let (global, kernel) = (&module[id], &module[KERNEL].name);
    let is_local = global.ty == Type::Ptr(Space::Local);
    let name = if is_local { symbol(&format!("{kernel}.{id}.{}", global.name)) } else { symbol(&global.name) };
    Operand { ty: type_name(global.ty), name }
}
