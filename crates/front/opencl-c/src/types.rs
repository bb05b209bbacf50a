//! The types of OpenCL C, their layout and their spelling.
//!
//! An enumeration is its integer type. There are no function types, because the language has no function pointers.

use cranelift_entity::{PrimaryMap, entity_impl};
pub use cruller_builtins::{Access, ImageKind, Scalar, Space};
use cruller_ir as ir;
use cruller_syntax::{Name, Names, Span};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PointeeId(u32);
entity_impl!(PointeeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);
entity_impl!(ArrayId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId);

/// An unqualified type. Equal types compare equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A scalar (one component) or a vector.
    Number(Scalar, u8),
    Atomic(Scalar),
    Pointer(Space, PointeeId),
    Array(ArrayId),
    Record(RecordId),
    Image(ImageKind, Access),
    Sampler,
    Event,
}

impl Type {
    pub const BOOL: Self = Self::Number(Scalar::Bool, 1);
    pub const CHAR: Self = Self::Number(Scalar::Char, 1);
    pub const INT: Self = Self::Number(Scalar::Int, 1);
    pub const UINT: Self = Self::Number(Scalar::Uint, 1);
    pub const LONG: Self = Self::Number(Scalar::Long, 1);
    pub const ULONG: Self = Self::Number(Scalar::Ulong, 1);

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Number(scalar, 1) if !scalar.is_float())
    }

    /// The type of its values in the IR. An aggregate travels as its address, and a sampler or event as an integer.
    #[inline]
    pub fn to_ir(self) -> ir::Type {
        match self {
            Self::Void => ir::Type::Void,
            Self::Number(scalar, width) => ir::Type::Number(scalar.to_ir(), width),
            Self::Atomic(scalar) => scalar.to_ir().into(),
            Self::Pointer(space, _) => pointer_into(space),
            Self::Array(_) | Self::Record(_) => pointer_into(Space::Private),
            Self::Image(..) => pointer_into(Space::Constant),
            Self::Sampler | Self::Event => ir::Type::I32,
        }
    }

    /// Whether its values live only in memory.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }
}

pub fn pointer_into(space: Space) -> ir::Type {
    ir::Type::Ptr(ir_space(space))
}

pub fn ir_space(space: Space) -> ir::Space {
    match space {
        Space::Private => ir::Space::Private,
        Space::Global => ir::Space::Global,
        Space::Local => ir::Space::Local,
        Space::Constant => ir::Space::Constant,
        Space::Generic => ir::Space::Generic,
    }
}

/// What C knows of an arithmetic type.
pub trait Arithmetic: Copy {
    fn to_ir(self) -> ir::Scalar;
    /// What the low bits of an integer of this type stand for.
    fn value(self, bits: u64) -> i128;
    fn size(self) -> u64;
    fn is_float(self) -> bool;
    fn is_signed(self) -> bool;
    /// The integer type of the same size.
    fn integer(self, signed: bool) -> Self;
    /// C99 6.3.1.1
    fn promoted(self) -> Self;
    /// Of two promoted types, the usual arithmetic conversions choose the one with the higher rank.
    fn rank(self) -> u8;
}

impl Arithmetic for Scalar {
    fn to_ir(self) -> ir::Scalar {
        match self {
            Self::Bool => ir::Scalar::Bool,
            Self::Char | Self::Uchar => ir::Scalar::I8,
            Self::Short | Self::Ushort => ir::Scalar::I16,
            Self::Int | Self::Uint => ir::Scalar::I32,
            Self::Long | Self::Ulong => ir::Scalar::I64,
            Self::Half => ir::Scalar::F16,
            Self::Float => ir::Scalar::F32,
            Self::Double => ir::Scalar::F64,
        }
    }

    fn value(self, bits: u64) -> i128 {
        if self.is_signed() { self.to_ir().signed(bits).into() } else { (bits & self.to_ir().mask()).into() }
    }

    fn size(self) -> u64 {
        self.to_ir().bytes().into()
    }

    fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    fn integer(self, signed: bool) -> Self {
        use Scalar::*;
        [[Uchar, Char], [Ushort, Short], [Uint, Int], [Ulong, Long]][self.size().ilog2() as usize][usize::from(signed)]
    }

    fn promoted(self) -> Self {
        if self.rank() < Self::Int.rank() { Self::Int } else { self }
    }

    fn rank(self) -> u8 {
        self as u8
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Modifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub modifiers: Modifiers,
    /// None where the source did not say.
    pub space: Option<Space>,
    /// The base-2 logarithm of the alignment that an attribute on a typedef asked for.
    pub align: Option<u8>,
}

/// A type with its qualifiers. Those of an array's elements are kept on the array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, qualifiers: Qualifiers::default() }
    }
}

impl Qualified {
    pub fn is(self, modifier: Modifiers) -> bool {
        self.qualifiers.modifiers.contains(modifier)
    }

    pub fn space(self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    /// Whether an object of this type keeps the value that it starts with.
    pub fn is_immutable(self) -> bool {
        (self.is(Modifiers::CONST) || self.space() == Space::Constant) && !self.is(Modifiers::VOLATILE)
    }

    pub fn in_space(self, space: Space) -> Self {
        Self { ty: self.ty, qualifiers: Qualifiers { space: Some(space), ..self.qualifiers } }
    }

    /// The type of a member, element or component of an object of this type.
    pub fn part(self, part: impl Into<Qualified>) -> Self {
        let mut part = part.into();
        part.qualifiers.modifiers |= self.qualifiers.modifiers - Modifiers::RESTRICT;
        part.in_space(self.space())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Type,
    pub element_layout: Layout,
    pub length: Option<u64>,
}

/// A struct or union.
pub struct Record {
    pub is_union: bool,
    /// Its tag, or failing that its first typedef name.
    pub name: Option<Name>,
    pub has_tag: bool,
    pub span: Span,
    pub fields: Vec<Field>,
    /// None until its definition has been read.
    pub layout: Option<Layout>,
}

#[derive(Clone, Copy)]
pub struct Field {
    /// None for an anonymous struct or union.
    pub name: Option<Name>,
    pub ty: Qualified,
    pub offset: u64,
}

#[derive(Default)]
pub struct Types {
    pointees: PrimaryMap<PointeeId, Qualified>,
    pointee_ids: FxHashMap<Qualified, PointeeId>,
    pub arrays: PrimaryMap<ArrayId, Array>,
    array_ids: FxHashMap<Array, ArrayId>,
    pub records: PrimaryMap<RecordId, Record>,
}

impl Types {
    pub fn pointer_to(&mut self, pointee: Qualified) -> Type {
        let space = pointee.space();
        let pointee = pointee.in_space(space);
        Type::Pointer(space, *self.pointee_ids.entry(pointee).or_insert_with(|| self.pointees.push(pointee)))
    }

    pub fn pointee(&self, pointer: Type) -> Option<Qualified> {
        if let Type::Pointer(_, pointee) = pointer { Some(self.pointees[pointee]) } else { None }
    }

    pub fn array(&mut self, array: Array) -> Type {
        Type::Array(*self.array_ids.entry(array).or_insert_with(|| self.arrays.push(array)))
    }

    /// The type, and then each one that it points to or is an array of.
    pub fn levels(&self, ty: Type) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(ty), |&ty| match ty {
            Type::Array(array) => Some(self.arrays[array].element),
            _ => self.pointee(ty).map(|pointee| pointee.ty),
        })
    }

    /// The type with every array level taken off.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Type::Array(array) = ty {
            ty = self.arrays[array].element;
        }
        ty
    }

    /// None for an incomplete type.
    pub fn layout(&self, ty: impl Into<Qualified>) -> Option<Layout> {
        let Qualified { ty, qualifiers } = ty.into();
        let aligned_to_size = |size: u64| Layout { size, align: size as u32 };
        let layout = match ty {
            Type::Void => return None,
            Type::Number(scalar, width) => aligned_to_size(scalar.size() * u64::from(width.next_power_of_two())),
            Type::Atomic(scalar) => aligned_to_size(scalar.size()),
            Type::Sampler | Type::Event => aligned_to_size(4),
            Type::Pointer(..) | Type::Image(..) => aligned_to_size(8),
            Type::Array(array) => {
                let Array { element_layout, length, .. } = self.arrays[array];
                Layout { size: element_layout.size * length?, ..element_layout }
            }
            Type::Record(record) => self.records[record].layout?,
        };
        Some(Layout { align: qualifiers.align.map_or(layout.align, |log| 1 << log), ..layout })
    }

    /// Finds a member, looking into anonymous ones. `path` gets its index at each level, innermost first.
    pub fn field(&self, record: RecordId, name: Name, path: &mut impl FnMut(usize)) -> Option<Field> {
        self.records[record].fields.iter().enumerate().find_map(|(index, &field)| {
            let found = match (field.name, field.ty.ty) {
                (Some(own), _) if own == name => field,
                (None, Type::Record(inner)) => {
                    let inner = self.field(inner, name, path)?;
                    Field { offset: field.offset + inner.offset, ..inner }
                }
                _ => return None,
            };
            path(index);
            Some(found)
        })
    }

    /// The type as a programmer would write it.
    pub fn spell(&self, ty: Type, names: &Names) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Number(scalar, width) => cruller_builtins::Type::Number(scalar, width).to_string(),
            Type::Atomic(scalar) => format!("atomic_{scalar}"),
            Type::Pointer(space, pointee) => {
                let pointee = self.pointees[pointee];
                let constness = if pointee.is(Modifiers::CONST) { " const" } else { "" };
                format!("{space}{constness} {} *", self.spell(pointee.ty, names))
            }
            Type::Array(array) => {
                let Array { element, length, .. } = self.arrays[array];
                let mut text = self.spell(element, names);
                let bounds = length.map_or("[]".into(), |length| format!("[{length}]"));
                text.insert_str(text.find('[').unwrap_or(text.len()), &bounds);
                text
            }
            Type::Record(record) => {
                let Record { is_union, name, has_tag, .. } = self.records[record];
                let keyword = if is_union { "union" } else { "struct" };
                match name {
                    Some(name) if has_tag => format!("{keyword} {}", &names[name]),
                    Some(name) => names[name].into(),
                    None => format!("unnamed {keyword}"),
                }
            }
            Type::Image(kind, access) => format!("{access} {kind}"),
            Type::Sampler => "sampler_t".into(),
            Type::Event => "event_t".into(),
        }
    }
}
