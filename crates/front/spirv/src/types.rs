//! Declared types. A shader's aggregates are types of the IR; a kernel's are only laid out in bytes.

use cruller_ir::{Scalar, Space, Type};
use cruller_spirv_tables::space_from_spirv;
use spirv::{Decoration, Op as S, StorageClass};

use crate::Result;
use crate::reader::Reader;
use crate::words::{Id, Instruction, Operands};

/// How many declarations a type may be made of, counting each every time that it is named.
const MOST_WEIGHT: u32 = 1 << 16;
const MOST_DEPTH: u32 = 255;

#[derive(Clone)]
pub struct Declared {
    /// `Void` for a kernel's aggregate.
    pub ir: Type,
    pub shape: Shape,
    /// In bytes, as OpenCL C lays it out.
    pub size: u64,
    pub align: u32,
    /// How many scalars, vectors and pointers a value holds.
    pub leaves: u64,
    weight: u32,
    depth: u32,
}

#[derive(Clone)]
pub enum Shape {
    Plain,
    /// A vector, matrix or array. The count is zero if it is not fixed.
    Repeat {
        element: Id,
        count: u32,
    },
    /// Each member's type and offset.
    Struct(Box<[(Id, u64)]>),
    Pointer(Id),
    Image(Image),
    Sampler,
    Event,
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy)]
pub struct Image {
    pub texel: Id,
    pub dimension: spirv::Dim,
    pub is_depth: bool,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_storage: bool,
    pub format: u32,
    pub access: u32,
}

impl Declared {
    fn leaf(ir: Type, shape: Shape) -> Self {
        let size = ir.bytes().next_power_of_two();
        Self { ir, shape, size: size.into(), align: size, leaves: 1, weight: 1, depth: 1 }
    }

    /// Whether values of it are kept as their leaves.
    pub fn is_flattened(&self) -> bool {
        self.ir == Type::Void && matches!(self.shape, Shape::Repeat { .. } | Shape::Struct(_))
    }

    pub fn part_count(&self) -> u32 {
        match &self.shape {
            Shape::Repeat { count, .. } => *count,
            Shape::Struct(members) => members.len() as u32,
            _ => 0,
        }
    }
}

impl Reader<'_, '_> {
    pub fn declared(&self, id: Id) -> Result<&Declared> {
        self.types.get(&id).ok_or_else(|| format!("%{id} is not a type").into())
    }

    pub fn ty(&self, id: Id) -> Result<Type> {
        Ok(self.declared(id)?.ir)
    }

    pub fn pointee(&self, id: Id) -> Result<Id> {
        if let Shape::Pointer(pointee) = self.declared(id)?.shape {
            Ok(pointee)
        } else {
            refuse!("%{id} is not a pointer type")
        }
    }

    /// The type of a lane, column, element or member, and its offset in a kernel's memory.
    pub fn part(&self, whole: Id, index: u32) -> Result<(Id, u64)> {
        match self.declared(whole)?.shape {
            Shape::Repeat { element, .. } => Ok((element, self.declared(element)?.size.wrapping_mul(index.into()))),
            Shape::Struct(ref members) if let Some(&member) = members.get(index as usize) => Ok(member),
            _ => refuse!("the type %{whole} has no part {index}"),
        }
    }

    /// The element of an array through all its dimensions, or else the type itself.
    pub fn innermost(&self, id: Id) -> Result<Id> {
        match self.declared(id)? {
            Declared { ir: Type::Array(_), shape: Shape::Repeat { element, .. }, .. } => self.innermost(*element),
            _ => Ok(id),
        }
    }

    pub fn declare_type(&mut self, instruction: &Instruction) -> Result<()> {
        let ([id], operands) = instruction.operands.take()?;
        let declared = match instruction.op {
            S::TypeVoid | S::TypeFunction | S::TypeOpaque => Declared::leaf(Type::Void, Shape::Plain),
            S::TypeBool => Declared::leaf(Type::BOOL, Shape::Plain),
            S::TypeInt | S::TypeFloat => {
                let scalar = match (instruction.op, operands.0) {
                    (S::TypeFloat, [16]) => Scalar::F16,
                    (S::TypeFloat, [32]) => Scalar::F32,
                    (S::TypeFloat, [64]) => Scalar::F64,
                    (S::TypeInt, &[bits, sign]) if let Some(int) = Scalar::int(bits) => {
                        int.with_sign(sign != 0 || self.is_kernel())
                    }
                    _ => refuse!("numbers of this width are not supported"),
                };
                Declared::leaf(scalar.into(), Shape::Plain)
            }
            S::TypeVector | S::TypeMatrix => {
                let [element, count] = operands.first()?;
                let ir = match (instruction.op, self.ty(element)?, count, self.is_kernel()) {
                    (S::TypeVector, Type::Number(scalar, 1), 2..=4, _)
                    | (S::TypeVector, Type::Number(scalar, 1), 8 | 16, true) => Type::Number(scalar, count as u8),
                    (S::TypeMatrix, Type::Number(scalar, rows @ 2..), 2..=4, false) if scalar.is_float() => {
                        Type::Matrix { scalar, columns: count as u8, rows }
                    }
                    _ => refuse!("there is no such vector or matrix"),
                };
                Declared::leaf(ir, Shape::Repeat { element, count })
            }
            S::TypeArray | S::TypeRuntimeArray => self.array(operands.at(0)?, operands.0.get(1).copied())?,
            S::TypeStruct => self.structure(id, operands.0)?,
            S::TypePointer | S::TypeForwardPointer => {
                let (class, pointee) = (operands.word(0, StorageClass::from_u32)?, operands.at(1).unwrap_or(0));
                // A shader's reference takes its space from its variable, unless it is a function's own.
                let ir = match self.is_kernel() {
                    true => Type::Ptr(space_from_spirv(class).unwrap_or(Space::Private)),
                    false => self.parameter_type(class, pointee)?,
                };
                Declared::leaf(ir, Shape::Pointer(pointee))
            }
            S::TypeImage | S::TypeSampledImage | S::TypeSampler => self.handle(instruction.op, operands)?,
            S::TypeEvent if self.is_kernel() => {
                Declared { size: 8, align: 8, ..Declared::leaf(Type::I32, Shape::Event) }
            }
            _ => refuse!("this type is not supported"),
        };
        if declared.weight > MOST_WEIGHT || declared.depth > MOST_DEPTH {
            refuse!("the type has over {MOST_WEIGHT} members in all, or nests over {MOST_DEPTH} deep");
        }
        let ir = declared.ir;
        match self.types.insert(id, declared) {
            Some(Declared { shape: Shape::Pointer(0), ir: forward, .. }) if forward == ir => Ok(()),
            Some(_) => refuse!("%{id} is defined twice"),
            None => Ok(()),
        }
    }

    fn handle(&mut self, op: S, operands: Operands) -> Result<Declared> {
        let shape = match op {
            S::TypeSampler => Shape::Sampler,
            S::TypeSampledImage => self.declared(operands.at(0)?)?.shape.clone(),
            _ => {
                let [texel, _, depth, arrayed, multisampled, sampled, format] = operands.first()?;
                Shape::Image(Image {
                    texel,
                    dimension: operands.word(1, spirv::Dim::from_u32)?,
                    is_depth: depth == 1,
                    is_arrayed: arrayed != 0,
                    is_multisampled: multisampled != 0,
                    is_storage: sampled == 2,
                    format,
                    access: operands.at(7).unwrap_or(0),
                })
            }
        };
        let ir = match (&shape, self.is_kernel()) {
            (Shape::Sampler, true) => Type::I32,
            (Shape::Image(_), true) => Type::Ptr(Space::Constant),
            (Shape::Sampler, false) => Type::Opaque(cruller_ir::shader::Opaque::Sampler { shadow: false }),
            (&Shape::Image(image), false) => Type::Opaque(self.opaque(image, op == S::TypeSampledImage)?),
            _ => refuse!("only an image can be sampled"),
        };
        Ok(Declared { size: 8, align: 8, ..Declared::leaf(ir, shape) })
    }

    fn array(&mut self, element: Id, length: Option<Id>) -> Result<Declared> {
        let part = self.declared(element)?.clone();
        let (ir, count) = match length {
            Some(length) if self.is_kernel() => (Type::Void, u32::try_from(self.literal(length)?).ok()),
            _ => self.shader_array(part.ir, length)?,
        };
        let count = count.ok_or("the array is too long")?;
        let (size, leaves) = (part.size.saturating_mul(count.into()), part.leaves.saturating_mul(count.max(1).into()));
        let shape = Shape::Repeat { element, count };
        Ok(Declared { ir, shape, size, leaves, weight: part.weight + 1, depth: part.depth + 1, ..part })
    }

    fn structure(&mut self, id: Id, types: &[Id]) -> Result<Declared> {
        let is_packed = self.index.has((id, None), Decoration::CPacked);
        let mut whole = Declared { size: 0, leaves: 0, ..Declared::leaf(Type::Void, Shape::Plain) };
        let mut members = Vec::new();
        let aligned = |bytes: u64, align: u32| bytes.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
        for &ty in types {
            let part = self.declared(ty)?;
            let align = if is_packed { 1 } else { part.align };
            let offset = aligned(whole.size, align);
            members.push((ty, offset));
            (whole.size, whole.align) = (offset.saturating_add(part.size), whole.align.max(align));
            whole.leaves = whole.leaves.saturating_add(part.leaves.max(1));
            (whole.weight, whole.depth) = (whole.weight.saturating_add(part.weight), whole.depth.max(part.depth + 1));
        }
        let ir = if self.is_kernel() { Type::Void } else { self.shader_struct(id, types)? };
        Ok(Declared { ir, shape: Shape::Struct(members.into()), size: aligned(whole.size, whole.align), ..whole })
    }
}
