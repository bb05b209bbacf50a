//! LLVM's types: their syntax, their layout in memory, and the IR values that hold them.

use std::rc::Rc;

use cruller_ir::{Scalar, Space, Type};

use crate::Result;
use crate::reader::{MAX_NESTING, Reader};
use crate::tokens::{Cursor, Kind, Token};

const MAX_LANES: u64 = 32;
const MAX_BYTES: u64 = 1 << 30;
/// The most parts, at any depth, of an aggregate that is used as a value.
const MAX_PARTS: u64 = 1 << 12;

const FLOATS: [(&str, Scalar); 3] = [("half", Scalar::F16), ("float", Scalar::F32), ("double", Scalar::F64)];
const OTHER_TYPES: [&str; 12] =
    ["void", "ptr", "target", "opaque", "bfloat", "fp128", "x86_fp80", "ppc_fp128", "token", "[", "{", "<"];

#[derive(Clone)]
pub enum Ty {
    Void,
    /// A scalar or vector with this many bits in each lane. The IR's type may be wider; its spare bits are zero.
    Number(Type, u32),
    /// Every pointer is held in 64 bits. It is narrow if the target gives it fewer.
    Pointer {
        space: Space,
        is_narrow: bool,
        pointee: Option<Rc<Ty>>,
    },
    Aggregate(Rc<Aggregate>),
    /// A function, or a struct with no body.
    Opaque,
}

pub struct Aggregate {
    /// With their offsets. An array has its element alone.
    members: Vec<(Ty, u64)>,
    /// Of an array.
    length: Option<u64>,
    size: u64,
    align: u32,
    /// The number of parts at any depth, itself included.
    weight: u64,
    holds_narrow_pointers: bool,
}

impl Ty {
    pub fn int(bits: u32) -> Result<Self> {
        let scalar = if bits == 1 { Some(Scalar::Bool) } else { Scalar::int(bits.clamp(8, 128).next_power_of_two()) };
        Ok(Self::Number(
            scalar.filter(|_| bits > 0).ok_or_else(|| format!("the type `i{bits}` is not supported"))?.into(),
            bits,
        ))
    }

    /// The type of its one IR value.
    pub fn ir(&self) -> Result<Type> {
        match *self {
            Self::Void => Ok(Type::Void),
            Self::Number(ty, _) => Ok(ty),
            Self::Pointer { space, .. } => Ok(Type::Ptr(space)),
            _ => refuse!("a number or a pointer is needed here"),
        }
    }

    pub fn bits(&self) -> u32 {
        if let Self::Number(_, bits) = *self { bits } else { 64 }
    }

    /// Whether it is an integer that does not fill its IR type.
    pub fn is_odd(&self) -> bool {
        matches!(*self, Self::Number(Type::Number(scalar, _), bits) if scalar.bits() != bits)
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Aggregate(aggregate) => aggregate.size,
            _ => self.ir().map_or(0, |ty| ty.bytes().next_power_of_two().into()),
        }
    }

    pub fn align(&self) -> u32 {
        if let Self::Aggregate(aggregate) = self { aggregate.align } else { self.size().max(1) as u32 }
    }

    /// What a typed pointer points to.
    pub fn pointee(&self) -> Result<Ty> {
        let Self::Pointer { pointee: Some(pointee), .. } = self else { refuse!("the type in memory is not given") };
        Ok(Ty::clone(pointee))
    }

    fn holds_narrow_pointers(&self) -> bool {
        match self {
            Self::Aggregate(aggregate) => aggregate.holds_narrow_pointers,
            _ => matches!(self, Self::Pointer { is_narrow: true, .. }),
        }
    }

    /// Optimised code has the target's offsets built in, which leave no room for our wider pointers.
    pub fn check_layout(&self) -> Result<()> {
        if self.holds_narrow_pointers() {
            refuse!("arrays and structs of 32-bit pointers are not supported; compile for spir64 or nvptx64");
        }
        Ok(())
    }

    fn weight(&self) -> u64 {
        if let Self::Aggregate(aggregate) = self { aggregate.weight } else { 1 }
    }

    /// The element of an array or vector.
    pub fn element(&self) -> Option<Ty> {
        match self {
            Self::Aggregate(array) if array.length.is_some() => Some(array.members[0].0.clone()),
            &Self::Number(ty, bits) => Some(Self::Number(ty.with_lanes(1), bits)),
            _ => None,
        }
    }

    pub fn part_count(&self) -> u64 {
        match self {
            Self::Aggregate(aggregate) => aggregate.length.unwrap_or(aggregate.members.len() as u64),
            _ => 0,
        }
    }

    /// An element or member, and its offset.
    pub fn part(&self, index: u64) -> Result<(Ty, u64)> {
        match self {
            Self::Aggregate(aggregate) if index < self.part_count() => Ok(match self.element() {
                Some(element) => (element, index * aggregate.members[0].0.size()),
                None => aggregate.members[index as usize].clone(),
            }),
            _ => refuse!("the type has no part {index}"),
        }
    }

    /// The numbers and pointers that make up a value, with their offsets.
    pub fn leaves(&self) -> Result<Vec<(Ty, u64)>> {
        match self {
            Self::Void => Ok(Vec::new()),
            Self::Opaque => refuse!("a value cannot have an opaque type"),
            _ if self.weight() > MAX_PARTS => refuse!("a value has more than {MAX_PARTS} parts"),
            Self::Aggregate(_) => {
                let mut leaves = Vec::new();
                for index in 0..self.part_count() {
                    let (part, start) = self.part(index)?;
                    leaves.extend(part.leaves()?.into_iter().map(|(leaf, offset)| (leaf, start + offset)));
                }
                Ok(leaves)
            }
            _ => Ok(vec![(self.clone(), 0)]),
        }
    }

    pub fn leaf_types(&self) -> Result<Vec<Type>> {
        self.leaves()?.iter().map(|leaf| leaf.0.ir()).collect()
    }

    /// A struct, or with a length an array of its one member.
    fn aggregate(types: Vec<Ty>, length: Option<u64>, is_packed: bool) -> Result<Self> {
        let (mut size, mut align, mut weight, mut members) = (0u64, 1, 0u64, Vec::new());
        let holds_narrow_pointers = types.iter().any(Self::holds_narrow_pointers);
        for ty in types {
            let own = if is_packed { 1 } else { ty.align() };
            let offset = size.next_multiple_of(own.into());
            (size, align, weight) = (offset + ty.size(), align.max(own), weight.saturating_add(ty.weight()));
            members.push((ty, offset));
        }
        let size = size.next_multiple_of(align.into()).saturating_mul(length.unwrap_or(1));
        if size > MAX_BYTES {
            refuse!("a type has more than {MAX_BYTES} bytes");
        }
        let weight = weight.saturating_mul(length.unwrap_or(1)).saturating_add(1);
        Ok(Self::Aggregate(Rc::new(Aggregate { members, length, size, align, weight, holds_narrow_pointers })))
    }
}

fn int_width(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}

/// Steps over the keywords and attributes before a type.
pub fn skip_to_type(text: &mut Cursor) {
    let starts_type = |token: Token| {
        let word = token.word();
        token.kind == Kind::Local
            || int_width(word).is_some()
            || OTHER_TYPES.contains(&word)
            || FLOATS.iter().any(|row| row.0 == word)
    };
    *text = text.seek(starts_type).unwrap_or_default();
}

/// Reads `addrspace(N)`, if it is there.
pub fn address_space(text: &mut Cursor) -> Result<u32> {
    if text.eat("addrspace") { text.group("(", ")")?.number() } else { Ok(0) }
}

impl<'a> Reader<'a, '_> {
    pub fn ty(&mut self, text: &mut Cursor<'a>) -> Result<Ty> {
        self.enter()?;
        let mut ty = self.base_type(text)?;
        self.leave();
        for _ in 0..MAX_NESTING {
            ty = match text.peek().word() {
                "(" => text.group("(", ")").map(|_| Ty::Opaque)?,
                "*" | "addrspace" => {
                    let space = address_space(text)?;
                    text.expect("*")?;
                    self.pointer(space, Some(ty))?
                }
                _ => return Ok(ty),
            };
        }
        refuse!("pointers nest more than {MAX_NESTING} deep")
    }

    fn pointer(&self, number: u32, pointee: Option<Ty>) -> Result<Ty> {
        let (space, is_narrow) = (self.target.space(number)?, self.target.is_narrow(number));
        Ok(Ty::Pointer { space, is_narrow, pointee: pointee.map(Rc::new) })
    }

    fn base_type(&mut self, text: &mut Cursor<'a>) -> Result<Ty> {
        let mut start = *text;
        let token = text.take();
        Ok(match token.word() {
            _ if token.kind == Kind::Local => self.named_type(token.text)?,
            word if let Some(bits) = int_width(word) => Ty::int(bits)?,
            word if let Some(row) = FLOATS.iter().find(|row| row.0 == word) => Ty::Number(row.1.into(), row.1.bits()),
            "void" => Ty::Void,
            "opaque" => Ty::Opaque,
            "ptr" => self.pointer(address_space(text)?, None)?,
            // An image, sampler or event.
            "target" => {
                text.group("(", ")").map(|_| Ty::Pointer { space: Space::Constant, is_narrow: false, pointee: None })?
            }
            "{" => {
                let members = start.group("{", "}")?;
                *text = start;
                self.struct_type(members, false)?
            }
            "<" if text.peek().word() == "{" => {
                let members = text.group("{", "}")?;
                text.expect(">")?;
                self.struct_type(members, true)?
            }
            open @ ("[" | "<") => {
                let length: u64 = text.number()?;
                text.expect("x")?;
                let element = self.ty(text)?;
                text.expect(if open == "[" { "]" } else { ">" })?;
                match element {
                    _ if open == "[" => Ty::aggregate(vec![element], Some(length), false)?,
                    Ty::Number(ty, bits) if !ty.is_vector() && (1..=MAX_LANES).contains(&length) => {
                        Ty::Number(ty.with_lanes(length as u8), bits)
                    }
                    _ => refuse!("only vectors of up to {MAX_LANES} numbers are supported"),
                }
            }
            word if OTHER_TYPES.contains(&word) => refuse!("the type `{word}` is not supported"),
            _ => return Err(start.unexpected("a type")),
        })
    }

    fn struct_type(&mut self, members: Cursor<'a>, is_packed: bool) -> Result<Ty> {
        Ty::aggregate(members.items().map(|mut member| self.ty(&mut member)).collect::<Result<_>>()?, None, is_packed)
    }

    fn named_type(&mut self, name: &'a str) -> Result<Ty> {
        if let Some(ty) = self.types.get(name) {
            return Ok(ty.clone());
        }
        let Some(&definition) = self.index.types.get(name) else { refuse!("there is no type `%{name}`") };
        // It may point to itself. Each use of that pointer spells its type again, so nothing is lost.
        self.types.insert(name, Ty::Opaque);
        let mut text = definition;
        let ty = text.expect("type").and_then(|()| self.ty(&mut text)).map_err(|error| error.on(definition))?;
        self.types.insert(name, ty.clone());
        Ok(ty)
    }
}
