//! Puts vectors and aggregates together, and takes them apart. A kernel's aggregate is a list of its leaves.

use std::ops::Range;

use cruller_ir::{Op, Scalar, Type, Value, Values};
use smallvec::SmallVec;
use spirv::Op as S;

use crate::Result;
use crate::body::{Body, Computation, Item};
use crate::reader::Reader;
use crate::words::Id;

/// The most leaves of an aggregate that is handled part by part.
pub const MOST_LEAVES: u64 = 1 << 16;
/// The same for all uses together, of aggregates with more leaves than an instruction could pay for.
const MOST_LEAVES_IN_ALL: u64 = 1 << 22;
const FREE_LEAVES: u64 = 256;

/// The type and the offset of each leaf.
type Leaves = SmallVec<[(Type, u64); 2]>;

impl Reader<'_, '_> {
    /// What is not a kernel's aggregate is its own one leaf.
    pub fn leaves(&self, ty: Id) -> Result<Leaves> {
        let declared = self.declared(ty)?;
        if !declared.is_flattened() {
            if declared.ir == Type::Void {
                refuse!("the type %{ty} has no values");
            }
            return Ok(Leaves::from_elem((declared.ir, 0), 1));
        }
        if declared.leaves > MOST_LEAVES {
            refuse!("a value has over {MOST_LEAVES} parts");
        }
        self.leaves_in_all.update(|total| total + declared.leaves.saturating_sub(FREE_LEAVES));
        if self.leaves_in_all.get() > MOST_LEAVES_IN_ALL {
            refuse!("the large values are over the limit of {MOST_LEAVES_IN_ALL} parts in all");
        }
        let mut leaves = Leaves::new();
        for index in 0..declared.part_count() {
            let (part, start) = self.part(ty, index)?;
            leaves.extend(self.leaves(part)?.into_iter().map(|(ty, offset)| (ty, start + offset)));
        }
        Ok(leaves)
    }
}

impl Body<'_, '_, '_> {
    /// The leaves of a value that must have this type.
    pub fn leaves_as(&mut self, id: Id, ty: Id) -> Result<Values> {
        let values = match self.item(id)? {
            Item::Leaves(values) => Values::from_slice(&values),
            _ => Values::from_elem(self.value(id)?, 1),
        };
        if !values.iter().map(|&value| self.b.ty(value)).eq(self.reader.leaves(ty)?.iter().map(|leaf| leaf.0)) {
            refuse!("%{id} should have the type %{ty}");
        }
        Ok(values)
    }

    /// The item of this type whose leaves these are.
    pub fn assemble(&self, ty: Id, values: &[Value]) -> Result<Item> {
        Ok(if self.reader.declared(ty)?.is_flattened() { Item::Leaves(values.into()) } else { values[0].into() })
    }

    /// Takes the leaves of one parameter or phi off the front of a list, and gives them its name.
    pub fn gather(&mut self, id: Id, ty: Id, values: &mut &[Value]) -> Result<Item> {
        let own = values.split_off(..self.reader.leaves(ty)?.len()).ok_or("a parameter is missing")?;
        own.iter().for_each(|&value| self.name(value, id));
        self.assemble(ty, own)
    }

    /// An item with a floating op for each leaf.
    pub fn filled(&mut self, ty: Id, op: Op) -> Result<Item> {
        let leaves = self.reader.leaves(ty)?;
        leaves.iter().try_for_each(|leaf| self.check_choosable(leaf.0))?;
        if self.reader.declared(ty)?.leaves > MOST_LEAVES {
            refuse!("a value has over {MOST_LEAVES} parts");
        }
        let values: Values = leaves.iter().map(|leaf| self.b.floating(op, leaf.0)).collect();
        self.assemble(ty, &values)
    }

    /// A shader's variables and handles are known when it is compiled.
    pub fn check_choosable(&self, ty: Type) -> Result<()> {
        if matches!(ty, Type::Ref(_)) || self.reader.module.types.holds_handles(ty) {
            refuse!("pointers and handles that vary at run time are not supported");
        }
        Ok(())
    }

    /// Reads an instruction, if it only moves values about.
    pub fn composite(&mut self, it: Computation) -> Result<Option<Item>> {
        let operands = it.operands;
        Ok(Some(match it.op {
            S::Undef => self.filled(it.result, Op::Undef)?,
            S::CopyObject | S::ExpectKHR => self.item(operands.at(0)?)?,
            S::CopyLogical if self.reader.declared(it.result)?.is_flattened() => {
                Item::Leaves(self.leaves_as(operands.at(0)?, it.result)?[..].into())
            }
            S::CopyLogical => {
                let [value] = self.first(operands)?;
                self.coerce(value, it.ty)?.into()
            }
            S::Select => {
                let [condition, if_true, if_false] = operands.first()?;
                self.check_choosable(it.ty)?;
                let condition = self.value(condition)?;
                let pairs = self.leaves_as(if_true, it.result)?.into_iter().zip(self.leaves_as(if_false, it.result)?);
                let values: Values = pairs.map(|(a, b)| self.b.select(condition, a, b)).collect();
                self.assemble(it.result, &values)?
            }
            S::CompositeConstruct => self.construct(it)?,
            S::CompositeExtract => {
                let ([whole], path) = operands.take()?;
                let (item, ty) = self.typed(whole)?;
                let (range, ty, path) = self.narrow(ty, path.0)?;
                let values = item.leaves().get(range).ok_or("the value has no such part")?;
                match path {
                    [] => self.assemble(ty, values)?,
                    _ => path.iter().try_fold(values[0], |whole, &index| self.extract(whole, index))?.into(),
                }
            }
            S::CompositeInsert => {
                let ([part, whole], path) = operands.take()?;
                let ((range, ty, path), mut values) =
                    (self.narrow(it.result, path.0)?, self.leaves_as(whole, it.result)?);
                if path.is_empty() {
                    values[range].copy_from_slice(&self.leaves_as(part, ty)?);
                } else {
                    let part = self.value(part)?;
                    values[range.start] = self.insert(values[range.start], part, path)?;
                }
                self.assemble(it.result, &values)?
            }
            S::VectorExtractDynamic | S::VectorInsertDynamic => {
                let op = if it.op == S::VectorExtractDynamic { Op::ExtractDynamic } else { Op::InsertDynamic };
                let args = self.values(operands.0)?;
                self.b.emit(op, it.ty, &args).into()
            }
            S::VectorShuffle => self.shuffle(it)?.into(),
            S::SampledImage => {
                let [image, sampler] = self.first(operands)?;
                Item::Sampled(image, self.type_of(operands.at(0)?)?, sampler)
            }
            // GLSL fetches from a sampler as from its texture.
            S::Image => match self.item(operands.at(0)?)? {
                Item::Sampled(image, ..) => image.into(),
                combined => combined,
            },
            _ => return Ok(None),
        }))
    }

    /// Follows a path through a kernel's aggregate. Gives the leaves that it ends at, their type, and the rest of it.
    fn narrow<'p>(&self, mut ty: Id, mut path: &'p [u32]) -> Result<(Range<usize>, Id, &'p [u32])> {
        let mut start = 0;
        while let Some(&index) = path.first().filter(|_| self.reader.types.get(&ty).is_some_and(|it| it.is_flattened()))
        {
            let (part, offset) = self.reader.part(ty, index)?;
            if index >= self.reader.declared(ty)?.part_count() {
                refuse!("the type %{ty} has no part {index}");
            }
            start += self.reader.leaves(ty)?.partition_point(|leaf| leaf.1 < offset);
            (ty, path) = (part, &path[1..]);
        }
        Ok((start..start + self.reader.leaves(ty)?.len(), ty, path))
    }

    fn construct(&mut self, it: Computation) -> Result<Item> {
        let declared = self.reader.declared(it.result)?;
        if declared.is_flattened() {
            if declared.part_count() as usize != it.operands.0.len() || declared.leaves > MOST_LEAVES {
                refuse!("the parts do not suit the type");
            }
            let mut values = Values::new();
            for (&part, index) in it.operands.0.iter().zip(0..) {
                values.extend(self.leaves_as(part, self.reader.part(it.result, index)?.0)?);
            }
            return self.assemble(it.result, &values);
        }
        self.check_choosable(it.ty)?;
        let parts = self.values(it.operands.0)?;
        let lane = |&part: &Value| self.b.as_constant(part).filter(|_| self.b.ty(part) == it.ty.with_lanes(1));
        Ok(match (it.ty, parts.iter().map(lane).collect::<Option<Vec<u64>>>()) {
            (Type::Number(scalar, count), Some(lanes)) if lanes.len() == count.into() => {
                self.b.constant_vector(scalar, &lanes)
            }
            _ => self.b.emit(Op::Construct, it.ty, &parts),
        }
        .into())
    }

    pub fn extract(&mut self, whole: Value, index: u32) -> Result<Value> {
        let Some(ty) = self.reader.module.types.part(self.b.ty(whole), index) else {
            refuse!("the value has no part {index}")
        };
        Ok(self.b.emit(Op::Extract(index), ty, &[whole]))
    }

    fn insert(&mut self, whole: Value, part: Value, path: &[u32]) -> Result<Value> {
        let part = match *path {
            [] => return Ok(part),
            [_] => part,
            [index, ref rest @ ..] => {
                let old = self.extract(whole, index)?;
                self.insert(old, part, rest)?
            }
        };
        Ok(self.b.binary(Op::Insert(path[0]), whole, part))
    }

    fn shuffle(&mut self, it: Computation) -> Result<Value> {
        let (mut args, indices) = (Values::from_slice(&self.first::<2>(it.operands)?), &it.operands.0[2..]);
        if indices.len() != it.ty.lanes().into() || !it.ty.is_vector() {
            refuse!("the indices do not suit the type");
        }
        // An index of all ones leaves its lane undefined.
        let lanes: Vec<u64> = indices.iter().map(|&index| if index == u32::MAX { 0 } else { index.into() }).collect();
        let first_length = self.b.ty(args[0]).lanes().into();
        if args[0] == args[1] || lanes.iter().all(|&lane| lane < first_length) {
            args.pop();
        }
        let (op, total) = (
            if args.len() == 1 { Op::Swizzle } else { Op::Shuffle },
            args.iter().map(|&it| u64::from(self.b.ty(it).lanes())).sum::<u64>(),
        );
        let lanes: Vec<u64> = lanes.iter().map(|lane| lane % total).collect();
        args.push(self.b.constant_vector(Scalar::I32, &lanes));
        Ok(self.b.emit(op, it.ty, &args))
    }

    /// The first lanes of a vector, or its first as a scalar.
    pub fn prefix(&mut self, vector: Value, count: u8) -> Result<Value> {
        let ty = self.b.ty(vector);
        match count {
            _ if ty.lanes() == count => Ok(vector),
            _ if ty.lanes() < count => refuse!("a vector needs {count} components"),
            1 => self.extract(vector, 0),
            _ => {
                let indices = self.b.constant_vector(Scalar::I32, &[0, 1, 2, 3][..count.into()]);
                Ok(self.b.emit(Op::Swizzle, ty.with_lanes(count), &[vector, indices]))
            }
        }
    }

    /// The result of an instruction that gives a struct of two members.
    pub fn pair(&mut self, it: Computation, members: [Value; 2]) -> Result<Item> {
        let mut values = Values::new();
        for (member, index) in members.into_iter().zip(0..) {
            values.push(self.coerce(member, self.reader.ty(self.reader.part(it.result, index)?.0)?)?);
        }
        Ok(if self.reader.is_kernel() {
            Item::Leaves(values[..].into())
        } else {
            self.b.emit(Op::Construct, it.ty, &values).into()
        })
    }
}
