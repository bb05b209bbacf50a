//! Tells which accesses may touch the same memory.
//!
//! Memory falls into classes that never overlap. An object has a class to itself if every pointer into it is known to
//! be one; the rest of each space shares a class. Within a class, constant offsets and indices tell places apart.

use cruller_ir::shader::{Qualifier, Qualifiers};
use cruller_ir::{EntitySet, Flags, Function, Module, Op, Properties, Scope, SecondaryMap, Space, Type, Value, Values};

use super::globals::belongs_to_main;
use crate::Roots;

/// The bytes, or the part of a variable, that a node reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub class: usize,
    pub address: Value,
    /// Zero for a reference.
    pub bytes: u32,
}

/// What a node does to memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Effect {
    pub read: Option<Place>,
    pub write: Option<Place>,
    /// It may read or write anything that is [exposed](Class::is_exposed), or let others' writes be seen.
    pub is_opaque: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Class {
    /// Callees or other work-items can reach it.
    pub is_exposed: bool,
    pub is_read: bool,
    /// It may change while the function runs.
    pub is_written: bool,
    /// It may change at any moment.
    pub is_volatile: bool,
}

pub(crate) struct Aliases {
    roots: Roots,
    /// Those that spaces share come first.
    pub(super) classes: Vec<Class>,
    own_class: SecondaryMap<Value, Option<u32>>,
    /// The roots that overlap no other root.
    distinct: EntitySet<Value>,
    /// Some pointer may be in any of the spaces that a generic one can be.
    has_generic: bool,
}

/// The addresses that a node reads and writes, and how many bytes.
fn addresses(function: &Function, value: Value) -> (Option<Value>, Option<Value>, u32) {
    let node = &function[value];
    match node.op {
        Op::Load(_) => (Some(node.args[0]), None, node.ty.bytes()),
        Op::Store(_) => (None, Some(node.args[0]), function.ty(node.args[1]).bytes()),
        Op::MemCopy(bytes, _) => (Some(node.args[1]), Some(node.args[0]), bytes),
        Op::MemZero(bytes, _) => (None, Some(node.args[0]), bytes),
        Op::Atomic(_) => (Some(node.args[0]), Some(node.args[0]), 8),
        _ => (None, None, 0),
    }
}

/// Whether a shader says that others may change a buffer, or a member of it, under its feet.
fn is_volatile(module: &Module, qualifiers: &Qualifiers, ty: Type) -> bool {
    let in_member = |member: &cruller_ir::Member| is_volatile(module, &member.qualifiers, member.ty);
    qualifiers.has(Qualifier::Volatile)
        || qualifiers.has(Qualifier::Coherent)
        || matches!(module.types.innermost(ty), Type::Struct(id) if module.types[id].members.iter().any(in_member))
}

impl Aliases {
    pub fn new(module: &Module, function: &Function) -> Self {
        let roots = Roots::new(&module.types, function);
        let (mut accesses, mut is_open) = (Vec::new(), false);
        function.walk(function.body, &mut |value| {
            let (read, write, _) = addresses(function, value);
            accesses
                .extend(read.map(|address| (address, false)).into_iter().chain(write.map(|address| (address, true))));
            is_open |= matches!(function[value].op, Op::Call(_) | Op::Fence(Scope::Device));
        });
        let mut has_rootless = [false; Space::ALL.len()];
        for origin in accesses.iter().filter_map(|&(address, _)| roots.origin(address)) {
            has_rootless[origin.space as usize] |= origin.root.is_none() || origin.space == Space::Generic;
        }
        // A kernel shows every write, unless it makes calls or has a fence that may bring in the host's.
        let is_closed = function.kernel.is_some() && !is_open;
        let class = |space: Space, is_exposed: bool| Class {
            is_exposed,
            is_read: is_exposed,
            is_written: is_exposed && !is_closed && !space.is_read_only(),
            is_volatile: false,
        };
        let mut aliases = Self {
            roots,
            classes: Space::ALL.iter().map(|&space| class(space, true)).collect(),
            own_class: SecondaryMap::new(),
            distinct: EntitySet::new(),
            has_generic: has_rootless[Space::Generic as usize],
        };
        for (address, is_write) in accesses {
            let origin = aliases.roots.origin(address);
            if let Some((root, space)) = origin.and_then(|origin| Some((origin.root?, origin.space)))
                && is_distinct(module, function, root, space)
                && aliases.distinct.insert(root)
            {
                let has_escaped = aliases.roots.has_escaped(root);
                let is_rivalled = has_rootless[space as usize] || aliases.has_generic;
                if !(is_rivalled && (has_escaped || space == Space::Global)) {
                    let is_own = function[root].op.is(Properties::ALLOCATES)
                        || space == Space::Private && belongs_to_main(module, function, root);
                    aliases.own_class[root] = Some(aliases.classes.len() as u32);
                    aliases.classes.push(class(space, has_escaped || !is_own));
                }
            }
            let index = aliases.class_of(address);
            let class = &mut aliases.classes[index];
            *(if is_write { &mut class.is_written } else { &mut class.is_read }) = true;
            if let Some(Op::Global(id)) = aliases.roots.root(address).map(|root| function[root].op)
                && let Some(ty) = module.types.pointee(module[id].ty).filter(|_| !is_write)
            {
                class.is_volatile |= origin.is_some_and(|origin| origin.space == Space::Global)
                    && is_volatile(module, &module[id].qualifiers, ty);
            }
        }
        aliases
    }

    fn class_of(&self, address: Value) -> usize {
        let Some(origin) = self.roots.origin(address) else { return Space::Generic as usize };
        match origin.root.and_then(|root| self.own_class[root]) {
            Some(class) => class as usize,
            None if self.has_generic && !origin.space.is_read_only() => Space::Generic as usize,
            None => origin.space as usize,
        }
    }

    #[inline]
    pub(super) fn effect(&self, function: &Function, value: Value) -> Effect {
        let node = &function[value];
        if !node.properties().intersects(Properties::READS | Properties::WRITES) {
            return Effect::default();
        }
        let (read, write, bytes) = addresses(function, value);
        let place = |address| Place { class: self.class_of(address), address, bytes };
        // Programs written before fences existed use atomics and volatile accesses to order the others.
        let orders = matches!(node.op, Op::Atomic(_)) || node.flags.contains(Flags::VOLATILE);
        Effect { read: read.map(place), write: write.map(place), is_opaque: orders || read.or(write).is_none() }
    }

    /// Whether a node is a load that would give the same at any time.
    pub fn is_constant_load(&self, function: &Function, value: Value) -> bool {
        let node = &function[value];
        matches!(node.op, Op::Load(_))
            && !node.flags.contains(Flags::VOLATILE)
            && !self.classes[self.class_of(node.args[0])].is_written
    }

    pub(super) fn may_overlap(&self, function: &Function, a: Place, b: Place) -> bool {
        if a.class != b.class {
            return false;
        }
        if let (Some(first), Some(second)) = (self.roots.root(a.address), self.roots.root(b.address))
            && first != second
        {
            return !(self.distinct.contains(first) && self.distinct.contains(second));
        }
        if a.bytes == 0 {
            let (first, second) = (path(function, a.address), path(function, b.address));
            let differ = |(&i, &j)| function.as_constant(i).zip(function.as_constant(j)).is_some_and(|(i, j)| i != j);
            return !first.iter().rev().zip(second.iter().rev()).any(differ);
        }
        let ((first, i), (second, j)) = (split_offset(function, a.address), split_offset(function, b.address));
        first != second || j.wrapping_sub(i) < a.bytes.into() || i.wrapping_sub(j) < b.bytes.into()
    }
}

fn is_distinct(module: &Module, function: &Function, root: Value, space: Space) -> bool {
    let is_entry = function.kernel.is_some() || module.shader.is_some() && !takes_reference(function);
    match function[root].op {
        // Two of a shader's buffers may be bound to the same memory.
        Op::Global(_) => is_entry && space != Space::Global,
        Op::Param(_) => {
            function.kernel.is_some() && (space == Space::Local || function[root].flags.contains(Flags::RESTRICT))
        }
        _ => true,
    }
}

fn takes_reference(function: &Function) -> bool {
    function.params().iter().any(|&param| matches!(function.ty(param), Type::Ref(_)))
}

/// A pointer as another pointer and a constant number of bytes.
pub(crate) fn split_offset(function: &Function, pointer: Value) -> (Value, u64) {
    match function[pointer].args[..] {
        [base, offset] if function[pointer].op == Op::PtrAdd => {
            function.as_constant(offset).map_or((pointer, 0), |offset| (base, offset))
        }
        _ => (pointer, 0),
    }
}

/// The indices that lead from a variable to a reference, last first.
pub(super) fn path(function: &Function, mut reference: Value) -> Values {
    let mut indices = Values::new();
    while function[reference].op == Op::Access {
        indices.push(function[reference].args[1]);
        reference = function[reference].args[0];
    }
    indices
}
