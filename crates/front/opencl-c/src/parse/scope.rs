//! What each name means at the point being parsed: keywords, predeclared types, and the program's declarations.

use crate::tree::{FunctionId, VariableId};
use crate::types::{Access, ImageKind, Modifiers, Qualified, RecordId, Scalar, Space, Type};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Binding {
    /// Not looked at yet: it may be predeclared.
    #[default]
    Unknown,
    Unbound,
    Keyword(Keyword),
    Typedef(Qualified),
    Variable(VariableId),
    /// The latest of its overloads.
    Function(FunctionId),
    Enumerator(Scalar, u64),
    /// Reported as undeclared already.
    Poisoned,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tag {
    #[default]
    Unbound,
    Record(RecordId),
    Enum(Scalar),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Specifier(Specifier),
    If,
    Else,
    While,
    Do,
    For,
    Switch,
    Case,
    Default,
    Break,
    Continue,
    Return,
    Goto,
    StaticAssert,
    Asm,
    Sizeof,
    Alignof,
    VecStep,
    Generic,
    Extension,
    Bool(bool),
}

/// A keyword that can start a declaration.
#[derive(Clone, Copy, PartialEq)]
pub enum Specifier {
    Storage(Storage),
    Inline,
    Kernel,
    NoReturn,
    Modifier(Modifiers),
    Space(Space),
    Access(Access),
    Attribute,
    Alignas,
    /// A type that is one word.
    Type(Type),
    Short,
    Long,
    Signed(bool),
    Struct,
    Union,
    Enum,
    Typeof,
    Atomic,
    AutoType,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    /// `auto` and `register`.
    Automatic,
}

/// What a name means before the program declares anything.
pub fn predeclared(name: &str) -> Binding {
    if let Some(keyword) = keyword(name) {
        return Binding::Keyword(keyword);
    }
    if let Some(ty) = type_name(name) {
        return Binding::Typedef(ty.into());
    }
    let value = match name {
        "memory_order_relaxed" | "memory_scope_work_item" => 0,
        "memory_scope_work_group" => 1,
        "memory_order_acquire" | "memory_scope_device" => 2,
        "memory_order_release" | "memory_scope_all_svm_devices" | "memory_scope_all_devices" => 3,
        "memory_order_acq_rel" | "memory_scope_sub_group" => 4,
        "memory_order_seq_cst" => 5,
        _ => return Binding::Unbound,
    };
    Binding::Enumerator(Scalar::Int, value)
}

fn keyword(name: &str) -> Option<Keyword> {
    Some(match name {
        "if" => Keyword::If,
        "else" => Keyword::Else,
        "while" => Keyword::While,
        "do" => Keyword::Do,
        "for" => Keyword::For,
        "switch" => Keyword::Switch,
        "case" => Keyword::Case,
        "default" => Keyword::Default,
        "break" => Keyword::Break,
        "continue" => Keyword::Continue,
        "return" => Keyword::Return,
        "goto" => Keyword::Goto,
        "_Static_assert" => Keyword::StaticAssert,
        "__asm" | "__asm__" => Keyword::Asm,
        "sizeof" => Keyword::Sizeof,
        "_Alignof" | "__alignof" | "__alignof__" => Keyword::Alignof,
        "vec_step" => Keyword::VecStep,
        "_Generic" => Keyword::Generic,
        "__extension__" => Keyword::Extension,
        "true" | "false" => Keyword::Bool(name == "true"),
        _ => Keyword::Specifier(specifier(name)?),
    })
}

fn specifier(name: &str) -> Option<Specifier> {
    let number = |scalar| Specifier::Type(Type::Number(scalar, 1));
    let image = |kind| Specifier::Type(Type::Image(kind, Access::ReadOnly));
    Some(match name {
        "typedef" => Specifier::Storage(Storage::Typedef),
        "extern" => Specifier::Storage(Storage::Extern),
        "static" => Specifier::Storage(Storage::Static),
        "auto" | "register" => Specifier::Storage(Storage::Automatic),
        "inline" | "__inline" | "__inline__" => Specifier::Inline,
        "kernel" | "__kernel" => Specifier::Kernel,
        "_Noreturn" => Specifier::NoReturn,
        "const" | "__const" | "__const__" => Specifier::Modifier(Modifiers::CONST),
        "volatile" | "__volatile" | "__volatile__" => Specifier::Modifier(Modifiers::VOLATILE),
        "restrict" | "__restrict" | "__restrict__" => Specifier::Modifier(Modifiers::RESTRICT),
        "private" | "__private" => Specifier::Space(Space::Private),
        "global" | "__global" => Specifier::Space(Space::Global),
        "local" | "__local" => Specifier::Space(Space::Local),
        "constant" | "__constant" => Specifier::Space(Space::Constant),
        "generic" | "__generic" => Specifier::Space(Space::Generic),
        "read_only" | "__read_only" => Specifier::Access(Access::ReadOnly),
        "write_only" | "__write_only" => Specifier::Access(Access::WriteOnly),
        "read_write" | "__read_write" => Specifier::Access(Access::ReadWrite),
        "__attribute__" | "__attribute" => Specifier::Attribute,
        "_Alignas" => Specifier::Alignas,
        "void" => Specifier::Type(Type::Void),
        "bool" | "_Bool" => number(Scalar::Bool),
        "char" => number(Scalar::Char),
        "int" => number(Scalar::Int),
        "half" | "_Float16" | "__fp16" => number(Scalar::Half),
        "float" => number(Scalar::Float),
        "double" => number(Scalar::Double),
        "image1d_t" => image(ImageKind::Image1d),
        "image1d_buffer_t" => image(ImageKind::Image1dBuffer),
        "image1d_array_t" => image(ImageKind::Image1dArray),
        "image2d_t" => image(ImageKind::Image2d),
        "image2d_array_t" => image(ImageKind::Image2dArray),
        "image2d_depth_t" => image(ImageKind::Image2dDepth),
        "image2d_array_depth_t" => image(ImageKind::Image2dArrayDepth),
        "image3d_t" => image(ImageKind::Image3d),
        "short" => Specifier::Short,
        "long" => Specifier::Long,
        "signed" | "__signed" | "__signed__" => Specifier::Signed(true),
        "unsigned" => Specifier::Signed(false),
        "struct" => Specifier::Struct,
        "union" => Specifier::Union,
        "enum" => Specifier::Enum,
        "typeof" | "__typeof" | "__typeof__" => Specifier::Typeof,
        "_Atomic" => Specifier::Atomic,
        "__auto_type" => Specifier::AutoType,
        _ => return None,
    })
}

/// The type that a name such as `uint`, `float4` or `atomic_int` stands for.
pub fn type_name(name: &str) -> Option<Type> {
    match name {
        "sampler_t" => return Some(Type::Sampler),
        "event_t" => return Some(Type::Event),
        "cl_mem_fence_flags" | "memory_order" | "memory_scope" => return Some(Type::UINT),
        "atomic_flag" => return Some(Type::Atomic(Scalar::Int)),
        _ => {}
    }
    if let Some(value) = name.strip_prefix("atomic_") {
        return scalar_name(value).map(Type::Atomic);
    }
    let (element, width) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let width = match width {
        "" => 1,
        "2" | "3" | "4" | "8" | "16" if !element.ends_with("_t") => width.parse().ok()?,
        _ => return None,
    };
    Some(Type::Number(scalar_name(element)?, width))
}

fn scalar_name(name: &str) -> Option<Scalar> {
    Some(match name {
        "char" => Scalar::Char,
        "uchar" => Scalar::Uchar,
        "short" => Scalar::Short,
        "ushort" => Scalar::Ushort,
        "int" => Scalar::Int,
        "uint" => Scalar::Uint,
        "long" | "ptrdiff_t" | "intptr_t" => Scalar::Long,
        "ulong" | "size_t" | "uintptr_t" => Scalar::Ulong,
        "half" => Scalar::Half,
        "float" => Scalar::Float,
        "double" => Scalar::Double,
        _ => return None,
    })
}
