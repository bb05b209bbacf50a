//! Values that come from outside the function: from the launch, or from a table of constants.

use cruller_ir::kernel::{ImageField, Query};
use cruller_ir::{Constant, Op, Scalar, Space, Type, Value, Values};
use smallvec::SmallVec;

use super::Rebuilder;
use crate::KnownArgument;
use crate::memory::split_offset;

impl Rebuilder<'_> {
    /// What stands for each of the function's parameters.
    pub(super) fn parameters(&mut self) -> Values {
        let params = Values::from_slice(self.out.params());
        let specialize = |param: Value| match (self.known_argument(param), self.out.ty(param)) {
            (Some(KnownArgument::Bits(bits)), ty @ Type::Number(_, 1)) => self.out.constant(ty, bits),
            _ => param,
        };
        params.into_iter().map(specialize).collect()
    }

    fn known_argument(&self, param: Value) -> Option<KnownArgument> {
        self.out.kernel.as_ref()?;
        self.context.launch.arguments.get(self.out.params().iter().position(|&other| other == param)?).copied()
    }

    #[inline]
    pub(super) fn known_value(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match op {
            Op::Query(query) => self.answer(query, args),
            Op::Image(field) => match (field, self.known_argument(args[0])?) {
                (ImageField::Order, KnownArgument::Image { order: bits, .. })
                | (ImageField::DataType, KnownArgument::Image { data_type: bits, .. }) => {
                    Some(self.out.constant(ty, bits.into()))
                }
                _ => None,
            },
            Op::Load(_) if self.out.ty(args[0]) == Type::Ptr(Space::Constant) => self.table_entry(args[0], ty),
            Op::Load(_) if let Type::Ref(id) = self.out.ty(args[0]) => {
                self.context.module.types[id].space.is_read_only().then(|| self.out.load_unchanging(ty, args[0]))?
            }
            _ => None,
        }
    }

    fn answer(&mut self, query: Query, args: &[Value]) -> Option<Value> {
        let dimension = args.first().map_or(Some(0), |&dimension| self.out.as_constant(dimension))? as usize;
        let required = self.out.kernel.as_ref().and_then(|kernel| kernel.required_group_size);
        let (least, most) = if dimension < 3 {
            let (least, most) = (self.context.launch.query)(query, dimension).into_inner();
            match (query, required.map(|size| u64::from(size[dimension]))) {
                (Query::EnqueuedLocalSize, Some(size)) => (size, size),
                (Query::LocalSize, Some(size)) => (least.max(1), most.min(size)),
                (Query::LocalId, Some(size)) => (0, most.min(size.saturating_sub(1))),
                _ => (least, most),
            }
        } else {
            (query.beyond_range(), query.beyond_range())
        };
        if least == most {
            return Some(self.out.constant(Type::I64, most));
        }
        let value = self.out.emit(Op::Query(query), Type::I64, args);
        self.out.bound(value, most);
        Some(value)
    }

    /// What a load from a constant global gives, at a constant offset.
    fn table_entry(&mut self, address: Value, ty: Type) -> Option<Value> {
        let (base, offset) = split_offset(&self.out, address);
        let Op::Global(id) = self.out[base].op else { return None };
        let (module, end) = (self.context.module, offset.checked_add(ty.bytes().into())?);
        let (data, relocations) = match module[id].initializer.as_ref().filter(|_| end <= module[id].size)? {
            Constant::Bytes { data, relocations } => (&data[..], &relocations[..]),
            _ => (&[][..], &[][..]),
        };
        let scalar = ty.scalar().unwrap_or(Scalar::I64);
        let lane = |start: u64| {
            let bytes = (start..start + u64::from(scalar.bytes())).rev();
            bytes.fold(0, |bits, at| bits << 8 | u64::from(data.get(at as usize).copied().unwrap_or(0)))
        };
        let lanes: SmallVec<[u64; 16]> = (offset..end).step_by(scalar.bytes() as usize).map(lane).collect();
        match relocations.iter().find(|relocation| relocation.offset < end && offset < relocation.offset + 8) {
            Some(relocation) if relocation.offset == offset && module[relocation.target].ty == ty => {
                let target = self.out.floating(Op::Global(relocation.target), ty);
                Some(self.out.offset(target, lanes[0] as i64))
            }
            None if ty.scalar().is_some() => Some(self.out.constant_vector(scalar, &lanes)),
            _ => None,
        }
    }
}
