//! Carries values from one segment to another in memory.

use cruller_ir::{EntityRef, Function, Op, Region, Space, Target, Type, Value};

use super::{Home, Splitter, append};
use crate::routine::Fact;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    /// At this offset of each item's frame.
    Slot(u64),
    /// At this offset of the shared memory.
    Cell(u64),
}

/// Positions in the program order of the function before it is cut.
pub(super) struct Lifetimes {
    /// Of a node, or of the last exit inside it.
    ends: Vec<u32>,
    last_uses: Vec<u32>,
}

impl Lifetimes {
    pub fn new(function: &Function) -> Self {
        let mut lifetimes = Self { ends: vec![0; function.nodes.len()], last_uses: vec![0; function.nodes.len()] };
        lifetimes.visit(function, function.body, &mut 0);
        lifetimes
    }

    fn visit(&mut self, function: &Function, region: Region, position: &mut u32) {
        for &value in &function[region].nodes {
            *position += 1;
            function[value].args.iter().for_each(|arg| self.last_uses[arg.index()] = *position);
            function.regions_of(value).iter().for_each(|&inner| self.visit(function, inner, position));
            self.ends[value.index()] = *position;
        }
        *position += 1;
        function[region].exit.values.iter().for_each(|value| self.last_uses[value.index()] = *position);
    }

    pub fn end_of(&self, value: Value) -> u32 {
        self.ends[value.index()]
    }
}

/// A `bool` is kept as an `i32`.
fn stored_type(ty: Type) -> Type {
    if ty == Type::BOOL { Type::I32 } else { ty }
}

impl Splitter<'_> {
    pub(super) fn reserve(&mut self, ty: Type, is_uniform: bool) -> Storage {
        let size = stored_type(ty).bytes();
        match is_uniform {
            true => Storage::Cell(self.scratch.reserve_shared(size.into(), size)),
            false => Storage::Slot(self.scratch.reserve_private(size.into(), size)),
        }
    }

    /// Gives slots to the varying ones among parameters or results of the spine.
    pub(super) fn keep_in_memory(&mut self, values: &[Value]) {
        for &value in values {
            if !self.variance.is_uniform(value) {
                let slot = self.reserve(self.function.ty(value), false);
                self.homes[value.index()] = Home::Memory;
                self.stored.insert(value, slot);
            }
        }
    }

    /// Notes which values of a loop may take the slot of the parameter that they become, which saves a copy.
    pub(super) fn note_successors(&mut self, node: Value, body: Region) {
        let data = &self.function[body];
        if data.exit.target != Target::Yield {
            return;
        }
        for (&value, &param) in data.exit.values.iter().zip(&data.params) {
            // Nodes are numbered as they are made: those of a body, after its parameters and before the loop.
            let is_inside = (param..node).contains(&value);
            if is_inside && self.home(param) == Home::Memory {
                self.successors.insert(value, param);
            }
        }
    }

    /// Where a value is kept. The segment that computes it stores it at its end, once something asks.
    fn storage(&mut self, value: Value) -> Storage {
        if let Some(&storage) = self.stored.get(&value) {
            return storage;
        }
        let Home::Segment(index) = self.home(value) else {
            unreachable!("only a segment's values are stored on demand")
        };
        let is_uniform = self.variance.is_uniform(value);
        let is_free = |param: &&Value| self.lifetimes.last_uses[param.index()] <= self.segments[index].end;
        let storage = match self.successors.get(&value).filter(is_free) {
            Some(param) if !is_uniform => self.stored[param],
            _ => self.reserve(self.function.ty(value), is_uniform),
        };
        let mut stores = Vec::new();
        self.store(&mut stores, storage, value);
        self.function[self.segments[index].region].nodes.extend(stores);
        self.stored.insert(value, storage);
        storage
    }

    /// A value as the open segment has it.
    pub(super) fn fetch(&mut self, value: Value) -> Value {
        let home = self.home(value);
        if matches!(home, Home::Spine { .. }) || Some(home) == self.open_home() {
            return value;
        }
        if let Some(&loaded) = self.segment().loaded.get(&value) {
            return loaded;
        }
        let (storage, mut nodes) = (self.storage(value), Vec::new());
        let loaded = self.load(&mut nodes, storage, self.function.ty(value));
        let open = self.segment();
        open.nodes.extend(nodes);
        open.loaded.insert(value, loaded);
        loaded
    }

    /// A value as the spine has it. If a segment computes it, it is uniform and that segment is closed.
    pub(super) fn fetch_on_spine(&mut self, value: Value) -> Value {
        if let Home::Spine { .. } = self.home(value) {
            return value;
        }
        let (storage, mut nodes) = (self.storage(value), Vec::new());
        let loaded = self.load(&mut nodes, storage, self.function.ty(value));
        self.spine.extend(nodes);
        loaded
    }

    pub(super) fn fetch_operands_on_spine(&mut self, value: Value) {
        for index in 0..self.function[value].args.len() {
            self.function[value].args[index] = self.fetch_on_spine(self.function[value].args[index]);
        }
    }

    /// The stores that put each value in its receiver's slot, all at once, for the open segment or a part of it.
    pub(super) fn move_to_storage(&mut self, pairs: &[(Value, Value)]) -> Vec<Value> {
        let mut moves = Vec::new();
        for &(value, receiver) in pairs {
            let slot = self.stored[&receiver];
            let is_stored =
                !matches!(self.home(value), Home::Spine { .. }) && Some(self.home(value)) != self.open_home();
            if self.function[value].op != Op::Undef && !(is_stored && self.storage(value) == slot) {
                moves.push((slot, self.fetch(value)));
            }
        }
        let mut stores = Vec::new();
        moves.into_iter().for_each(|(slot, value)| self.store(&mut stores, slot, value));
        stores
    }

    /// The pointer and index of some storage.
    fn address(&mut self, nodes: &mut Vec<Value>, storage: Storage) -> [Value; 2] {
        let (root, bytes, index) = match storage {
            Storage::Slot(offset) => (
                self.facts.get(self.function, Fact::Frame, Type::Ptr(Space::Private)),
                offset * u64::from(self.width),
                self.facts.get(self.function, Fact::Lane, Type::I32),
            ),
            Storage::Cell(offset) => (
                self.facts.get(self.function, Fact::Shared, Type::Ptr(Space::Local)),
                offset,
                self.function.constant(Type::I32, 0),
            ),
        };
        let bytes = self.function.constant(Type::I64, bytes);
        [append(self.function, nodes, Op::PtrAdd, self.function.ty(root), &[root, bytes]), index]
    }

    pub(super) fn load(&mut self, nodes: &mut Vec<Value>, storage: Storage, ty: Type) -> Value {
        let ([pointer, index], stored) = (self.address(nodes, storage), stored_type(ty));
        let always = self.function.constant(Type::BOOL, 1);
        let value = append(self.function, nodes, Op::Gather(stored.bytes() as u8), stored, &[pointer, index, always]);
        if ty == stored {
            return value;
        }
        let zero = self.function.constant(stored, 0);
        append(self.function, nodes, Op::INe, ty, &[value, zero])
    }

    pub(super) fn store(&mut self, nodes: &mut Vec<Value>, storage: Storage, mut value: Value) {
        let ([pointer, index], stored) = (self.address(nodes, storage), stored_type(self.function.ty(value)));
        if self.function.ty(value) != stored {
            value = append(self.function, nodes, Op::SExt, stored, &[value]);
        }
        let always = self.function.constant(Type::BOOL, 1);
        append(self.function, nodes, Op::Scatter(stored.bytes() as u8), Type::Void, &[pointer, index, value, always]);
    }
}
