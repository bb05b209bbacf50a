//! Types. Those that kernels use are self-contained; shaders' aggregates and references are interned in [`Types`].

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::shader::{Opaque, Qualifiers};
use crate::{Name, keywords};

keywords! {
    /// The type of one lane. Ops say how they read an integer, so `I32` and `U32` compute alike: shaders keep both
    /// to be written back as they were spelled, and kernels use only the `I` types.
    pub enum Scalar {
        Bool = "bool",
        I8 = "i8", I16 = "i16", I32 = "i32", I64 = "i64",
        U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64",
        F16 = "f16", F32 = "f32", F64 = "f64",
    }
}

impl Scalar {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn is_int(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The `I` or `U` type of the same width. Other scalars stay as they are.
    pub const fn with_sign(self, is_signed: bool) -> Self {
        let (signed, unsigned) = match self {
            Self::I8 | Self::U8 => (Self::I8, Self::U8),
            Self::I16 | Self::U16 => (Self::I16, Self::U16),
            Self::I32 | Self::U32 => (Self::I32, Self::U32),
            Self::I64 | Self::U64 => (Self::I64, Self::U64),
            other => (other, other),
        };
        if is_signed { signed } else { unsigned }
    }

    /// The `I` type of this many bits.
    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }
}

keywords! {
    /// Where memory lives.
    pub enum Space {
        /// One copy for each work-item or invocation.
        Private = "private",
        /// One copy for each work-group: `local` in OpenCL, `shared` in GLSL.
        Local = "local",
        /// Buffers, in OpenCL and GLSL alike.
        Global = "global",
        /// Unchanged for the whole launch: `constant` in OpenCL, `uniform` in GLSL.
        Constant = "constant",
        /// Private, local or global, as found at run time.
        Generic = "generic",
        Input = "input",
        Output = "output",
        PushConstant = "push_constant",
    }
}

impl Space {
    /// Whether nothing can write to it while the program runs.
    pub const fn is_read_only(self) -> bool {
        matches!(self, Self::Constant | Self::Input | Self::PushConstant)
    }
}

/// The type of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    #[default]
    Void,
    /// A scalar (one lane) or a vector.
    Number(Scalar, u8),
    /// A physical pointer: 64 bits, moved by byte offsets.
    Ptr(Space),
    Matrix {
        scalar: Scalar,
        columns: u8,
        rows: u8,
    },
    Array(ArrayId),
    Struct(StructId),
    /// A logical pointer: a typed path from a variable.
    Ref(RefId),
    Opaque(Opaque),
}

impl Type {
    pub const BOOL: Self = Self::Number(Scalar::Bool, 1);
    pub const I8: Self = Self::Number(Scalar::I8, 1);
    pub const I16: Self = Self::Number(Scalar::I16, 1);
    pub const I32: Self = Self::Number(Scalar::I32, 1);
    pub const I64: Self = Self::Number(Scalar::I64, 1);
    pub const U32: Self = Self::Number(Scalar::U32, 1);
    pub const U64: Self = Self::Number(Scalar::U64, 1);
    pub const F16: Self = Self::Number(Scalar::F16, 1);
    pub const F32: Self = Self::Number(Scalar::F32, 1);
    pub const F64: Self = Self::Number(Scalar::F64, 1);

    /// The type of each lane of a scalar or vector.
    pub const fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Number(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// The length of a vector; 1 for anything else.
    pub const fn lanes(self) -> u8 {
        match self {
            Self::Number(_, lanes) => lanes,
            _ => 1,
        }
    }

    pub const fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    pub const fn is_int(self) -> bool {
        matches!(self, Self::Number(scalar, _) if scalar.is_int())
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::Number(scalar, _) if scalar.is_float())
    }

    pub const fn is_bool(self) -> bool {
        matches!(self, Self::Number(Scalar::Bool, _))
    }

    /// The same number of lanes, of another scalar.
    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self::Number(scalar, self.lanes())
    }

    /// The same scalar, in another number of lanes. Other types stay as they are.
    pub const fn with_lanes(self, lanes: u8) -> Self {
        match self {
            Self::Number(scalar, _) => Self::Number(scalar, lanes),
            other => other,
        }
    }

    /// The bytes that a physical load or store touches: 12 for three floats. Zero for a logical type.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Number(scalar, lanes) => scalar.bytes() * lanes as u32,
            Self::Ptr(_) => 8,
            _ => 0,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Number(scalar, 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayId(u32);
entity_impl!(ArrayId, "array");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StructId(u32);
entity_impl!(StructId, "struct");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RefId(u32);
entity_impl!(RefId, "ref");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub element: Type,
    /// `None` when the length is known only at run time.
    pub length: Option<u32>,
    /// If specialisation constants decide the length: an index into [`Shader::lengths`](crate::shader::Shader::lengths).
    /// `length` is then `None`.
    pub formula: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StructType {
    pub name: Name,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub name: Name,
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RefType {
    pub pointee: Type,
    pub space: Space,
}

/// A module's aggregate and reference types. Arrays and references are equal by structure, structs by identity.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub structs: PrimaryMap<StructId, StructType>,
    arrays: PrimaryMap<ArrayId, ArrayType>,
    refs: PrimaryMap<RefId, RefType>,
    array_ids: FxHashMap<ArrayType, ArrayId>,
    ref_ids: FxHashMap<RefType, RefId>,
}

impl Types {
    pub fn array(&mut self, element: Type, length: Option<u32>) -> Type {
        self.intern_array(ArrayType { element, length, formula: None })
    }

    pub fn intern_array(&mut self, array: ArrayType) -> Type {
        Type::Array(*self.array_ids.entry(array).or_insert_with(|| self.arrays.push(array)))
    }

    pub fn reference(&mut self, pointee: Type, space: Space) -> Type {
        let reference = RefType { pointee, space };
        Type::Ref(*self.ref_ids.entry(reference).or_insert_with(|| self.refs.push(reference)))
    }

    /// What a reference refers to.
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match ty {
            Type::Ref(id) => Some(self[id].pointee),
            _ => None,
        }
    }

    /// The space that a pointer or reference points into.
    pub fn space(&self, ty: Type) -> Option<Space> {
        match ty {
            Type::Ptr(space) => Some(space),
            Type::Ref(id) => Some(self[id].space),
            _ => None,
        }
    }

    /// The element of an array, through any number of dimensions. Other types stay as they are.
    pub fn innermost(&self, ty: Type) -> Type {
        match ty {
            Type::Array(id) => self.innermost(self[id].element),
            _ => ty,
        }
    }

    /// What a scalar, vector or matrix, or an array of them, is made of.
    pub fn scalar_of(&self, ty: Type) -> Option<Scalar> {
        match self.innermost(ty) {
            Type::Number(scalar, _) | Type::Matrix { scalar, .. } => Some(scalar),
            _ => None,
        }
    }

    /// Whether it is or contains a handle.
    pub fn holds_handles(&self, ty: Type) -> bool {
        self.holds(ty, &|leaf| matches!(leaf, Type::Opaque(_)))
    }

    /// Whether the test holds for any of the types that its arrays and structs come down to.
    pub fn holds(&self, ty: Type, test: &impl Fn(Type) -> bool) -> bool {
        match self.innermost(ty) {
            Type::Struct(id) => self[id].members.iter().any(|member| self.holds(member.ty, test)),
            leaf => test(leaf),
        }
    }

    /// How many lanes, columns, elements or members it has. `None` for a scalar or an array of unknown length.
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match ty {
            Type::Number(_, lanes @ 2..) => Some(lanes.into()),
            Type::Matrix { columns, .. } => Some(columns.into()),
            Type::Array(id) => self[id].length,
            Type::Struct(id) => Some(self[id].members.len() as u32),
            _ => None,
        }
    }

    /// The type of a lane, column, element or member. The index matters only to a struct.
    pub fn part(&self, ty: Type, index: u32) -> Option<Type> {
        match ty {
            Type::Number(scalar, 2..) => Some(scalar.into()),
            Type::Matrix { scalar, rows, .. } => Some(Type::Number(scalar, rows)),
            Type::Array(id) => Some(self[id].element),
            Type::Struct(id) => self[id].members.get(index as usize).map(|member| member.ty),
            _ => None,
        }
    }
}

impl Index<ArrayId> for Types {
    type Output = ArrayType;
    fn index(&self, id: ArrayId) -> &ArrayType {
        &self.arrays[id]
    }
}

impl Index<StructId> for Types {
    type Output = StructType;
    fn index(&self, id: StructId) -> &StructType {
        &self.structs[id]
    }
}

impl Index<RefId> for Types {
    type Output = RefType;
    fn index(&self, id: RefId) -> &RefType {
        &self.refs[id]
    }
}
