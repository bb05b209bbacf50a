//! Decides, before any text is written, which values are statements and which variable holds each.

mod loops;
mod nesting;
mod order;
mod variables;

use cruller_ir::{Function, Module, Node, Op, Region, SecondaryMap, Value};
pub use loops::Test;
pub use variables::Variables;

use crate::Style;
use crate::dialect::Dialect;
use nesting::Place;
use order::Order;

/// How to write one function.
pub struct Plan<'a> {
    function: &'a Function,
    order: Order,
    places: SecondaryMap<Value, Place>,
    /// Made of literals, limits and specialisation constants, so GLSL takes it for a constant expression.
    is_constant: SecondaryMap<Value, bool>,
}

impl<'a> Plan<'a> {
    pub fn new(module: &Module, function: &'a Function, dialect: Dialect, style: Style) -> Self {
        let order = Order::of(function);
        let (places, is_constant) = nesting::place_values(module, function, &order, dialect, style);
        Self { function, order, places, is_constant }
    }

    pub fn is_statement(&self, value: Value) -> bool {
        matches!(self.places[value], Place::Statement | Place::Effect)
    }

    /// Whether anything uses what a statement gives.
    pub fn is_used(&self, value: Value) -> bool {
        self.places[value] != Place::Effect
    }

    /// Whether a value is spelled out where it is used.
    pub fn is_nested(&self, value: Value) -> bool {
        self.places[value] == Place::Nested
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.is_constant[value]
    }

    /// Visits the values in variables that the expression for a value names.
    pub fn for_each_read(&self, value: Value, visit: &mut impl FnMut(Value)) {
        if self.is_nested(value) {
            self.function[value].args.iter().for_each(|&arg| self.for_each_read(arg, visit));
        } else {
            visit(value);
        }
    }

    /// The parts of a vector's constructor, each with its first lane. Any other node has none.
    pub fn parts<'n>(&self, node: &'n Node) -> impl Iterator<Item = (Value, u64)> + use<'a, 'n> {
        let function = self.function;
        let parts = if node.op == Op::Construct && node.ty.is_vector() { &node.args[..] } else { &[] };
        parts.iter().scan(0, move |next, &part| {
            Some((part, std::mem::replace(next, *next + u64::from(function.ty(part).lanes()))))
        })
    }

    /// The vector that a part takes its lanes from, if they are the very lanes that it fills.
    pub fn kept_lanes(&self, part: Value, first: u64) -> Option<Value> {
        let node = &self.function[part];
        let is_kept = match node.op {
            Op::Extract(lane) => u64::from(lane) == first && self.function.ty(node.args[0]).is_vector(),
            Op::Swizzle => (0..node.ty.lanes())
                .all(|lane| self.function.constant_lane(node.args[1], lane.into()) == Some(first + u64::from(lane))),
            _ => false,
        };
        (is_kept && self.is_nested(part)).then(|| node.args[0])
    }

    /// Whether a value that a loop's test leaves with is known before the loop, and so can be assigned there.
    pub fn is_preset(&self, value: Value, body: Region) -> bool {
        self.order.position(value) < self.order.span(body).start
    }
}

/// A side table with room for every node, which is quicker than one that grows.
pub fn table<T: Clone + Default>(function: &Function) -> SecondaryMap<Value, T> {
    let mut table = SecondaryMap::new();
    table.resize(function.nodes.len());
    table
}

/// Visits each result or loop parameter with each value that it is given, those in inner constructs first.
pub fn for_each_transfer(function: &Function, mut visit: impl FnMut(Value, Value)) {
    let mut constructs = Vec::new();
    function.walk(function.body, &mut |value| constructs.extend(function[value].op.label().map(|_| value)));
    for &owner in constructs.iter().rev() {
        for &region in function.regions_of(owner) {
            let leaving = function.receivers(region, Some(owner)).iter().zip(&function[region].exit.values);
            let entering = function[region].params.iter().zip(&function[owner].args);
            leaving.chain(entering).for_each(|(&receiver, &given)| visit(receiver, given));
        }
    }
}
