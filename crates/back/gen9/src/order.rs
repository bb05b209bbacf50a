//! Computes each pure value just before it is first needed, in regions where that keeps fewer values alive.
//!
//! ```text
//! %w1 = f %w0              %w1 = f %w0
//! %w2 = f %w1      =>      %s1 = g %s0, %w1
//! %s1 = g %s0, %w1         %w2 = f %w1
//! %s2 = g %s1, %w2         %s2 = g %s1, %w2
//! ```
//!
//! Of a node's operands, the one at the end of the longest chain goes first, as in Sethi and Ullman's order for trees.

use cruller_ir::{EntitySet, Function, Region, SecondaryMap, Value, Values};

pub(crate) fn shorten_lifetimes(function: &mut Function) {
    let mut regions = Vec::new();
    function.walk_regions(function.body, &mut |region| regions.push(region));
    let mut orderer = Orderer::default();
    for region in regions.into_iter().rev() {
        function[region].nodes = orderer.order(function, region);
    }
}

#[derive(Default)]
struct Orderer {
    /// For a construct, what its regions use from outside.
    captured: SecondaryMap<Region, Vec<Value>>,
    homes: SecondaryMap<Value, Option<Region>>,
    depths: SecondaryMap<Value, u32>,
    placed: EntitySet<Value>,
    /// Marks that are valid while they equal `epoch`.
    marks: SecondaryMap<Value, u32>,
    epoch: u32,
}

impl Orderer {
    fn operands(&self, function: &Function, value: Value) -> Values {
        let inner = function.regions_of(value).iter().flat_map(|&region| &self.captured[region]);
        function[value].args.iter().chain(inner).copied().collect()
    }

    fn order(&mut self, function: &Function, region: Region) -> Vec<Value> {
        let data = &function[region];
        data.params.iter().for_each(|&param| self.homes[param] = Some(region));
        for &value in &data.nodes {
            let own = self.operands(function, value).into_iter().filter(|&operand| self.homes[operand] == Some(region));
            self.depths[value] = 1 + own.map(|operand| self.depths[operand]).max().unwrap_or(0);
            let results = function[value].op.label().map_or(&[][..], |label| &function[label].results);
            results.iter().chain([&value]).for_each(|&defined| self.homes[defined] = Some(region));
        }
        let is_movable = |this: &Self, value: Value| {
            this.homes[value] == Some(region) && function[value].op.is_pure() && this.depths[value] > 0
        };
        let mut lazy = Vec::with_capacity(data.nodes.len());
        let anchors = data.nodes.iter().filter(|&&value| !function[value].op.is_pure());
        let exits: Values = data.exit.values.iter().copied().filter(|&value| is_movable(self, value)).collect();
        for &anchor in anchors.chain(&exits) {
            let mut stack = vec![(anchor, false)];
            while let Some((value, is_ready)) = stack.pop() {
                if is_ready {
                    lazy.push(value);
                } else if self.placed.insert(value) {
                    let mut operands = self.operands(function, value);
                    operands.retain(|operand| is_movable(self, *operand));
                    operands.sort_by_key(|&operand| self.depths[operand]);
                    stack.push((value, true));
                    stack.extend(operands.into_iter().map(|operand| (operand, false)));
                }
            }
        }
        let (before, _) = self.pressure(function, region, &data.nodes);
        let (after, captured) = self.pressure(function, region, &lazy);
        self.captured[region] = captured;
        if after < before { lazy } else { data.nodes.clone() }
    }

    /// The most bytes of the region's values that are alive at once in this order, and what it uses from outside.
    fn pressure(&mut self, function: &Function, region: Region, nodes: &[Value]) -> (u32, Vec<Value>) {
        self.epoch += 1;
        let (mut alive, mut most, mut captured) = (0, 0, Vec::new());
        let size = |value: Value| function.ty(value).bytes().max(4);
        let mut operands = function[region].exit.values.clone();
        for defined in nodes.iter().copied().rev().map(Some).chain([None]) {
            for operand in operands {
                if std::mem::replace(&mut self.marks[operand], self.epoch) == self.epoch {
                    continue;
                }
                if self.homes[operand] == Some(region) { alive += size(operand) } else { captured.push(operand) }
            }
            most = most.max(alive);
            let Some(defined) = defined else { break };
            alive -= if self.marks[defined] == self.epoch { size(defined) } else { 0 };
            operands = self.operands(function, defined);
        }
        (most, captured)
    }
}
