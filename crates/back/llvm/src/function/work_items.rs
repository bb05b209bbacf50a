//! Queries, barriers and sub-groups, from the intrinsics, the dispatch packet and the hidden arguments.

use cruller_ir::kernel::Query;
use cruller_ir::{Node, Op, Scalar, Scope, Space, Type};

use super::Writer;
use crate::syntax::{Operand, type_name};

/// An array with an element for each axis, in a record of the launch.
struct Field {
    /// The intrinsic that points to the record.
    record: &'static str,
    offset: u32,
    ty: Type,
}

const GROUP_SIZE: Field = Field { record: "amdgcn.dispatch.ptr", offset: 4, ty: Type::I16 };
const GLOBAL_SIZE: Field = Field { record: "amdgcn.dispatch.ptr", offset: 12, ty: Type::I32 };
const GLOBAL_OFFSET: Field = Field { record: "amdgcn.implicitarg.ptr", offset: 40, ty: Type::I64 };
const DIMENSIONS: Field = Field { record: "amdgcn.implicitarg.ptr", offset: 64, ty: Type::I16 };

impl Writer<'_> {
    /// `None` if the node is not about work-items.
    pub(super) fn work_items(&mut self, node: &Node, args: &[Operand]) -> Option<Operand> {
        Some(match (node.op, args) {
            (Op::Query(query), []) => self.query(query, 0),
            (Op::Query(query), [dimension]) => {
                let beyond = Operand::new("i64", query.beyond_range());
                match self.function.as_constant(node.args[0]) {
                    Some(axis @ 0..3) => self.query(query, axis as u32),
                    _ => (0..3).fold(beyond, |otherwise, axis| {
                        let is_asked = self.compare("icmp eq", dimension, &dimension.like(axis.into()));
                        let answer = self.query(query, axis);
                        self.select(&is_asked, &answer, &otherwise)
                    }),
                }
            }
            (Op::Fence(scope), _) => self.fence(scope, "seq_cst"),
            (Op::Barrier(scope), _) => {
                let wait = if scope == Scope::Subgroup { "amdgcn.wave.barrier" } else { "amdgcn.s.barrier" };
                self.fence(scope, "release");
                self.intrinsic("", "void", wait, &[]);
                self.fence(scope, "acquire")
            }
            (Op::SubgroupBallot, _) => self.intrinsic("", "i64", "amdgcn.ballot.i64", args),
            (Op::SubgroupShuffle, [value, lane]) => self.shuffle(node.ty.scalar()?, value, lane),
            _ => return None,
        })
    }

    fn query(&mut self, query: Query, axis: u32) -> Operand {
        let letter = ["x", "y", "z"][axis as usize];
        match query {
            Query::LocalId => self.register(&format!("amdgcn.workitem.id.{letter}")),
            Query::GroupId => self.register(&format!("amdgcn.workgroup.id.{letter}")),
            Query::MaxSubgroupSize => self.register("amdgcn.wavefrontsize"),
            Query::EnqueuedLocalSize => self.field(&GROUP_SIZE, axis),
            Query::GlobalSize => self.field(&GLOBAL_SIZE, axis),
            Query::GlobalOffset => self.field(&GLOBAL_OFFSET, axis),
            Query::Dimensions => self.field(&DIMENSIONS, axis),
            Query::GlobalId => {
                let [size, group, item, offset] =
                    [Query::EnqueuedLocalSize, Query::GroupId, Query::LocalId, Query::GlobalOffset]
                        .map(|part| self.query(part, axis));
                let before = self.binary("mul", &size, &group);
                let id = self.binary("add", &before, &item);
                self.binary("add", &id, &offset)
            }
            Query::LocalSize => {
                let [size, group, all] =
                    [Query::EnqueuedLocalSize, Query::GroupId, Query::GlobalSize].map(|part| self.query(part, axis));
                let before = self.binary("mul", &size, &group);
                let left = self.binary("sub", &all, &before);
                self.overloaded("", "umin", Scalar::I64, &[size, left])
            }
            // The count among the hidden arguments leaves out a last group that is not full.
            Query::GroupCount => {
                let [size, all] = [Query::EnqueuedLocalSize, Query::GlobalSize].map(|part| {
                    let wide = self.query(part, axis);
                    self.cast("trunc", &wide, "i32")
                });
                let last_item = self.binary("sub", &all, &all.like(1));
                let last_group = self.binary("udiv", &last_item, &size);
                let count = self.binary("add", &last_group, &all.like(1));
                self.cast("zext", &count, "i64")
            }
        }
    }

    fn register(&mut self, intrinsic: &str) -> Operand {
        let value = self.intrinsic("", "i32", intrinsic, &[]);
        self.cast("zext", &value, "i64")
    }

    fn field(&mut self, field: &Field, axis: u32) -> Operand {
        let (ty, bytes) = (type_name(field.ty), field.ty.bytes());
        let record = self.intrinsic("", &type_name(Type::Ptr(Space::Constant)), field.record, &[]);
        let pointer = self.offset(&record, &Operand::new("i64", field.offset + axis * bytes));
        let value = self.assign(&ty, format_args!("load {ty}, {pointer}, align {bytes}"));
        self.cast("zext", &value, "i64")
    }

    fn fence(&mut self, scope: Scope, order: &str) -> Operand {
        let scope = match scope {
            Scope::Subgroup => "wavefront",
            Scope::Workgroup => "workgroup",
            Scope::Device => "agent",
        };
        self.effect(format_args!("fence syncscope(\"{scope}\") {order}"))
    }

    /// The hardware moves 32 bits at a time, and counts lanes in bytes.
    fn shuffle(&mut self, scalar: Scalar, value: &Operand, lane: &Operand) -> Operand {
        let (address, int) = (self.binary("shl", lane, &lane.like(2)), format!("i{}", scalar.bits()));
        let bits = self.cast("bitcast", value, &int);
        let bits = self.cast("zext", &bits, "i64");
        let mut moved = bits.like(0);
        for shift in (0..scalar.bits()).step_by(32).map(|shift| bits.like(shift.into())) {
            let word = self.binary("lshr", &bits, &shift);
            let word = self.cast("trunc", &word, "i32");
            let word = self.intrinsic("", "i32", "amdgcn.ds.bpermute", &[address.clone(), word]);
            let word = self.cast("zext", &word, "i64");
            let word = self.binary("shl", &word, &shift);
            moved = self.binary("or", &moved, &word);
        }
        let moved = self.cast("trunc", &moved, &int);
        self.cast("bitcast", &moved, &value.ty)
    }
}
