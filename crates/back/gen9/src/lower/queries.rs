//! Arguments and work-item queries, as parts of the registers that a thread starts with.

use cruller_gen9_isa::layout::{FieldKind, MAX_GROUP_SIZE, header};
use cruller_ir::kernel::Query;
use cruller_ir::{Op, Type, Value, Values};

use super::wide::Pair;
use super::{Lowering, piece_types};
use crate::SUB_GROUP_SIZE;
use crate::interface::Input;

impl Lowering<'_> {
    /// A dword of a field.
    pub(super) fn field(&mut self, kind: FieldKind, argument: Option<u16>, dword: u32) -> Value {
        self.input(Input::Field((kind, argument), 4 * dword), Type::I32)
    }

    /// Which of the kernel's parameters a value is.
    pub(super) fn argument_index(&self, value: Value) -> Option<u16> {
        self.old.params().binary_search(&value).ok().map(|index| index as u16)
    }

    pub(super) fn argument(&mut self, parameter: Value, lane: u32) -> Values {
        let (index, ty) =
            (self.argument_index(parameter).expect("it is a parameter"), self.old.ty(parameter).with_lanes(1));
        if let Type::Ptr(space) = ty {
            return self.pointer_argument(index, space).into_iter().collect();
        }
        let key = (FieldKind::Value, Some(index));
        piece_types(ty)
            .zip([0, 4])
            .map(|(piece, at)| self.input(Input::Field(key, lane * ty.bytes() + at), piece))
            .collect()
    }

    pub(super) fn query(&mut self, query: Query, dimension: Option<Value>) -> Pair {
        let low = match dimension.map(|dimension| self.one(dimension)) {
            None => self.answer(query, 0),
            Some(dimension) => (0..3).rfold(self.dword(query.beyond_range() as u32), |otherwise, axis| {
                let (wanted, answer) = (self.dword(axis.into()), self.answer(query, axis));
                let is_asked = self.out.compare(Op::IEq, dimension, wanted);
                self.out.select(is_asked, answer, otherwise)
            }),
        };
        [low, self.dword(0)]
    }

    fn answer(&mut self, query: Query, axis: u8) -> Value {
        let required = self.old.kernel.as_ref().and_then(|kernel| kernel.required_group_size);
        let field = |this: &mut Self, kind| this.field(kind, None, axis.into());
        let answer = match (query, required) {
            (Query::EnqueuedLocalSize, Some(size)) => return self.dword(size[usize::from(axis)]),
            (Query::MaxSubgroupSize, _) => return self.dword(SUB_GROUP_SIZE.into()),
            (Query::GlobalId, _) => {
                let parts = [Query::GroupId, Query::EnqueuedLocalSize, Query::GlobalOffset, Query::LocalId];
                let [group, size, offset, local] = parts.map(|part| self.answer(part, axis));
                let before = self.out.binary(Op::IMul, group, size);
                let first = self.out.binary(Op::IAdd, before, offset);
                self.out.binary(Op::IAdd, first, local)
            }
            (Query::LocalId, _) => self.input(Input::LocalId(axis), Type::I32),
            (Query::GroupId, _) => self.input(Input::Header(header::GROUP_ID[usize::from(axis)] as u8), Type::I32),
            (Query::GlobalSize, _) => field(self, FieldKind::GlobalSize),
            (Query::LocalSize, _) => field(self, FieldKind::LocalSize),
            (Query::EnqueuedLocalSize, _) => field(self, FieldKind::EnqueuedLocalSize),
            (Query::GroupCount, _) => field(self, FieldKind::GroupCount),
            (Query::GlobalOffset, _) => field(self, FieldKind::GlobalOffset),
            (Query::Dimensions, _) => field(self, FieldKind::Dimensions),
        };
        if matches!(query, Query::LocalId | Query::LocalSize | Query::EnqueuedLocalSize) {
            self.out.bound(answer, required.map_or(MAX_GROUP_SIZE as u64, |size| size[usize::from(axis)].into()));
        }
        answer
    }
}
