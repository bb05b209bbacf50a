//! The form in which the passes of this crate hand a kernel to each other.

use std::ops::Range;

use cruller_ir::{Flags, Function, FunctionId, Label, Op, SecondaryMap, Space, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Axes, Input, Variance};

/// Something that an item knows about its surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    Input(Input),
    /// The `i32` position on an axis of the layout.
    Position(usize),
    /// The `i64` id of the group in a dimension.
    Group(usize),
    /// The `i32` index of the item in its vector.
    Lane,
    /// The private memory of the item's vector.
    Frame,
    /// The memory that the group shares.
    Shared,
}

impl Fact {
    fn axes(self) -> Axes {
        match self {
            Fact::Position(axis) => Axes::only(axis),
            Fact::Lane | Fact::Frame => Axes::all(),
            Fact::Input(_) | Fact::Group(_) | Fact::Shared => Axes::empty(),
        }
    }
}

/// A function for one item, whose last parameters are facts. The kernel has no others.
///
/// Its body is one block and a return. It has no queries, globals or allocas, and every load and store is a scalar
/// `gather` or `scatter` from a root pointer, a constant displacement and an index.
#[derive(Clone, Default)]
pub(crate) struct Routine {
    pub function: Function,
    pub facts: Facts,
    /// For an access to a private array of whole granules: the rows that its index may name.
    pub private_rows: FxHashMap<Value, Range<i64>>,
    /// The size of the global that a constant is the address of.
    pub global_sizes: FxHashMap<Value, u64>,
    /// For each label of the source, its own.
    pub labels: Vec<Label>,
}

#[derive(Clone, Default)]
pub(crate) struct Facts(SmallVec<[(Fact, Value); 16]>);

impl Facts {
    /// The parameter for a fact, which is added when it is first asked for.
    pub fn get(&mut self, function: &mut Function, fact: Fact, ty: Type) -> Value {
        if let Some(&(_, param)) = self.0.iter().find(|&&(known, _)| known == fact) {
            return param;
        }
        let param = function.add_param(function.body, ty);
        self.0.push((fact, param));
        param
    }

    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.iter().filter_map(|(fact, _)| if let Fact::Input(input) = fact { Some(input) } else { None })
    }

    pub fn iter(&self) -> impl Iterator<Item = (Fact, Value)> {
        self.0.iter().copied()
    }
}

impl Routine {
    /// How many parameters come before the facts.
    pub fn arity(&self) -> usize {
        self.function.params().len() - self.facts.0.len()
    }

    /// Whether a value is one that the launch supplies.
    pub fn is_input(&self, value: Value) -> bool {
        self.facts.iter().any(|(fact, param)| param == value && matches!(fact, Fact::Input(_)))
    }

    /// `parameter` tells how each one before the facts varies.
    pub fn variance(&self, parameter: impl Fn(usize) -> Axes) -> Variance {
        let arity = self.arity();
        let of_fact = |index: usize| self.facts.0[index].0.axes();
        Variance::new(&self.function, |index| index.checked_sub(arity).map_or_else(|| parameter(index), of_fact))
    }
}

/// The functions that a kernel calls.
pub(crate) type Callees = SecondaryMap<FunctionId, Option<Box<Routine>>>;

/// Hands out the scratch memory of a kernel.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scratch {
    /// Bytes for each group.
    pub shared: u64,
    /// Bytes for each item. Those of a vector's items are interleaved, so that it reads them with one load.
    pub private: u64,
}

impl Scratch {
    pub fn reserve_shared(&mut self, size: u64, align: u32) -> u64 {
        reserve(&mut self.shared, size, align)
    }

    pub fn reserve_private(&mut self, size: u64, align: u32) -> u64 {
        reserve(&mut self.private, size, align.max(4))
    }
}

fn reserve(used: &mut u64, size: u64, align: u32) -> u64 {
    let start = used.next_multiple_of(align.max(1).into());
    *used = start + size;
    start
}

/// The parts of a scalar gather or scatter.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub root: Value,
    pub displacement: i64,
    pub index: Value,
    pub scale: u8,
    /// Of the value that is loaded or stored.
    pub ty: Type,
    pub stored: Option<Value>,
    pub space: Space,
}

impl Access {
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        let node = &function[value];
        let (scale, stored) = match node.op {
            Op::Gather(scale) => (scale, None),
            Op::Scatter(scale) => (scale, Some(node.args[2])),
            _ => return None,
        };
        let pointer = &function[node.args[0]];
        let Type::Ptr(space) = pointer.ty else { return None };
        let displacement = if pointer.op == Op::PtrAdd { function.as_signed(pointer.args[1]) } else { None };
        Some(Self {
            root: if displacement.is_some() { pointer.args[0] } else { node.args[0] },
            displacement: displacement.unwrap_or(0),
            index: node.args[1],
            scale,
            ty: function.ty(stored.unwrap_or(value)),
            stored,
            space,
        })
    }

    /// The bytes by which it moves, given those or the elements by which each value does.
    pub fn step(&self, of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
        of(self.root)?.checked_add(of(self.index)?.checked_mul(self.scale.into())?)
    }

    /// Whether the two are fields of one size, which are either the same or apart.
    pub fn is_in_record_of(&self, other: &Access) -> bool {
        let key = |access: &Access| (access.root, access.index, access.scale, access.ty.bytes());
        key(self) == key(other) && self.displacement.wrapping_sub(other.displacement) % i64::from(self.ty.bytes()) == 0
    }

    /// Whether the two must keep their order.
    pub fn conflicts_with(&self, function: &Function, other: &Access) -> bool {
        let is_object = |root: Value| function[root].op == Op::Param(function.body);
        let is_restricted = |root: Value| function[root].flags.contains(Flags::RESTRICT);
        let in_other_space = self.space != other.space && self.space != Space::Generic && other.space != Space::Generic;
        let in_other_buffer = self.root != other.root
            && is_object(self.root)
            && is_object(other.root)
            && (is_restricted(self.root) || is_restricted(other.root));
        (self.stored.is_some() || other.stored.is_some()) && !in_other_space && !in_other_buffer
    }
}
