//! Answers the work-item queries from positions on the layout's axes.

use cruller_ir::kernel::Query;
use cruller_ir::{Exit, Op, Type, Value};

use super::Lowering;
use crate::routine::Fact;
use crate::{Input, Tiling};

impl Lowering<'_, '_> {
    pub(super) fn query(&mut self, query: Query, dimension: Option<Value>) -> Value {
        let Some(dimension) = dimension.map(|dimension| self.value(dimension)) else { return self.answer(query, 0) };
        let beyond = self.b.constant(Type::I64, query.beyond_range());
        if let Some(dimension) = self.b.as_constant(dimension) {
            return if dimension < 3 { self.answer(query, dimension as usize) } else { beyond };
        }
        (0..3).fold(beyond, |otherwise, candidate| {
            let number = self.b.constant(Type::I32, candidate as u64);
            let (is_asked, answer) = (self.b.compare(Op::IEq, dimension, number), self.answer(query, candidate));
            self.b.select(is_asked, answer, otherwise)
        })
    }

    fn answer(&mut self, query: Query, dimension: usize) -> Value {
        let shape = self.program.shape;
        let enqueued = u64::from(shape.group_size[dimension]);
        let word = match (query, shape.tiling) {
            (Query::GlobalId, _) => return self.global_id(dimension),
            (Query::GroupId, Tiling::Groups(_)) => return self.fact(Fact::Group(dimension), Type::I64),
            (Query::MaxSubgroupSize, _) => self.b.constant(Type::I32, shape.width.into()),
            (Query::LocalSize, Tiling::Groups(size)) => self.b.constant(Type::I32, size[dimension].into()),
            (Query::LocalSize | Query::EnqueuedLocalSize, _) => self.b.constant(Type::I32, enqueued),
            (Query::LocalId, Tiling::Groups(_)) => self.laid_out_id(dimension),
            (Query::LocalId | Query::GroupId, Tiling::Items { .. }) => {
                let id = self.laid_out_id(dimension);
                self.b.with_constant(if query == Query::LocalId { Op::URem } else { Op::UDiv }, id, enqueued)
            }
            _ => {
                let input = Input::Query { query, dimension: dimension as u8 };
                if !shape.is_small {
                    return self.input(input, Type::I64);
                }
                self.input(input, Type::I32)
            }
        };
        self.b.emit(Op::ZExt, Type::I64, &[word])
    }

    /// The `i32` id of the item in its group or range.
    fn laid_out_id(&mut self, dimension: usize) -> Value {
        let Some(placement) = self.program.shape.layout.placements[dimension] else {
            return self.b.constant(Type::I32, 0);
        };
        let position = self.fact(Fact::Position(placement.axis), Type::I32);
        let id = self.b.with_constant(Op::UDiv, position, placement.step.into());
        placement.period.map_or(id, |period| self.b.with_constant(Op::URem, id, period.into()))
    }

    fn global_id(&mut self, dimension: usize) -> Value {
        let shape = self.program.shape;
        let ty = if shape.is_small { Type::I32 } else { Type::I64 };
        let mut first = self.b.constant(ty, 0);
        if let Tiling::Groups(_) = shape.tiling {
            let group = self.fact(Fact::Group(dimension), Type::I64);
            let group = self.resize(group, ty);
            first = self.b.with_constant(Op::IMul, group, shape.group_size[dimension].into());
        }
        if shape.has_origin {
            let origin = self.input(Input::Origin { dimension: dimension as u8 }, ty);
            first = self.b.binary(Op::IAdd, first, origin);
        }
        let id = self.laid_out_id(dimension);
        let id = self.resize(id, ty);
        let id = self.b.binary(Op::IAdd, first, id);
        self.resize(id, Type::I64)
    }

    /// Truncates an integer or extends it with zeros.
    pub(super) fn resize(&mut self, value: Value, ty: Type) -> Value {
        match self.b.ty(value).bytes().cmp(&ty.bytes()) {
            std::cmp::Ordering::Less => self.b.emit(Op::ZExt, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.b.emit(Op::Trunc, ty, &[value]),
        }
    }

    /// Positions that the layout added return at once.
    pub(super) fn skip_padding(&mut self) {
        for (dimension, placement) in self.program.shape.layout.placements.into_iter().enumerate() {
            let Some(size) = placement.and_then(|placement| placement.padding) else { continue };
            let (size, id) = (self.b.constant(Type::I32, size.into()), self.laid_out_id(dimension));
            let is_padding = self.b.compare(Op::ULe, size, id);
            self.b.exit_if(is_padding, Exit::breaking(self.body, &[]));
        }
    }
}
