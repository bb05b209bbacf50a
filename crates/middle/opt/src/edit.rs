//! Tools for passes that change a function in place.

use std::ops::{Deref, DerefMut};

use cruller_ir::{EntityRef, Function, Location, Node, Op, Region, Type, Value};

/// Writes the node lists of regions anew, and redirects the uses of nodes that it drops. It dereferences to the function.
pub(crate) struct Editor<'a> {
    function: &'a mut Function,
    /// The new list of the region in hand.
    nodes: Vec<Value>,
    replacements: Vec<Option<Value>>,
    /// Given to each new node.
    pub location: Location,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        Self { function, nodes: Vec::new(), replacements: Vec::new(), location: Location::NONE }
    }

    /// Empties a region, and gives its nodes to be visited, and what [`Self::leave`] needs.
    pub fn enter(&mut self, region: Region) -> (Vec<Value>, Vec<Value>) {
        let old = std::mem::take(&mut self.function[region].nodes);
        let outer = std::mem::replace(&mut self.nodes, Vec::with_capacity(old.len()));
        (old, outer)
    }

    /// Gives the region what was kept and emitted since it was entered.
    pub fn leave(&mut self, region: Region, outer: Vec<Value>) {
        self.function[region].nodes = std::mem::replace(&mut self.nodes, outer);
        redirect(&self.replacements, &mut self.function[region].exit.values);
    }

    /// Brings a node's operands up to date, and takes its location for what is emitted next.
    #[inline]
    pub fn visit(&mut self, value: Value) {
        let node = &mut self.function[value];
        self.location = node.location;
        redirect(&self.replacements, &mut node.args);
    }

    pub fn keep(&mut self, value: Value) {
        self.nodes.push(value);
    }

    /// Whatever is visited from now on uses `new` in place of `old`.
    pub fn replace(&mut self, old: Value, new: Value) {
        if self.replacements.len() <= old.index() {
            self.replacements.resize(self.function.nodes.len(), None);
        }
        self.replacements[old.index()] = Some(new);
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.nodes.push(Node { location: self.location, ..Node::new(op, ty, args) });
        self.nodes.push(value);
        value
    }

    /// An op on a value and an integer constant of the same type.
    pub fn with_constant(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let ty = self.ty(a);
        let b = self.constant(ty, bits);
        self.emit(op, ty, &[a, b])
    }
}

#[inline]
fn redirect(replacements: &[Option<Value>], values: &mut [Value]) {
    for value in values {
        if let Some(&Some(new)) = replacements.get(value.index()) {
            *value = new;
        }
    }
}

impl Deref for Editor<'_> {
    type Target = Function;
    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Editor<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

/// Whether any node in a region, at any depth, passes the test.
pub(crate) fn contains(function: &Function, region: Region, test: &impl Fn(&Node) -> bool) -> bool {
    function[region].nodes.iter().any(|&value| {
        test(&function[value]) || function.regions_of(value).iter().any(|&inner| contains(function, inner, test))
    })
}

/// The alignment that is left after moving by `offset` bytes.
pub(crate) fn align_at(align: u32, offset: u64) -> u32 {
    1 << (offset | u64::from(align.max(1))).trailing_zeros()
}
