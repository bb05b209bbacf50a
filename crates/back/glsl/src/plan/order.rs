//! Numbers the places in a function as they come in its text.

use cruller_ir::{Function, Op, Region, SecondaryMap, Value};

use super::table;

/// Where a region lies.
#[derive(Clone, Copy, Default)]
pub struct Span {
    /// Where its parameters get their values.
    pub start: u32,
    pub exit: u32,
    /// Its construct, and the region that lists that.
    pub parent: Option<(Value, Region)>,
    /// How many loops it is inside or the body of.
    pub loops: u32,
}

/// A result comes after all that is in its construct. A floating node comes before everything.
pub struct Order {
    positions: SecondaryMap<Value, u32>,
    spans: SecondaryMap<Region, Span>,
    next: u32,
}

impl Order {
    pub fn of(function: &Function) -> Self {
        let positions = table(function);
        let mut order = Self { positions, spans: SecondaryMap::new(), next: 0 };
        order.number(function, function.body, None, 0);
        order
    }

    pub fn position(&self, value: Value) -> u32 {
        self.positions[value]
    }

    pub fn span(&self, region: Region) -> Span {
        self.spans[region]
    }

    fn take(&mut self, values: &[Value]) -> u32 {
        self.next += 1;
        values.iter().for_each(|&value| self.positions[value] = self.next);
        self.next
    }

    fn number(&mut self, function: &Function, region: Region, parent: Option<(Value, Region)>, loops: u32) {
        let start = self.take(&function[region].params);
        for &value in &function[region].nodes {
            self.take(&[value]);
            if let Some(label) = function[value].op.label() {
                let loops = loops + u32::from(matches!(function[value].op, Op::Loop(_)));
                function[label]
                    .regions
                    .iter()
                    .for_each(|&arm| self.number(function, arm, Some((value, region)), loops));
                self.take(&function[label].results);
            }
        }
        self.spans[region] = Span { start, exit: self.take(&[]), parent, loops };
    }
}
