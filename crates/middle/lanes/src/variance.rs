//! Finds the axes of a work-group along which each value can differ, and the constructs where items part ways.
//!
//! ```text
//! %x = query.local_id 0            x
//! %n = loop ^0 (%i = 0) {          %i is uniform: the items that are still in the loop agree on it
//!   if %x < %i { break ^0 %i }     ^0 is divergent along x, and so is %n
//!   yield %i + 1
//! }
//! ```

use cruller_ir::kernel::Query;
use cruller_ir::{EntityRef, Function, Label, Op, Region, Space, Target, Type, Value};
use smallvec::SmallVec;

bitflags::bitflags! {
    /// A set of axes. The empty set is that of a uniform value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Axes: u8 {
        const X = 1 << 0;
        const Y = 1 << 1;
        const Z = 1 << 2;
    }
}

impl Axes {
    /// No axis, past the third.
    pub fn only(axis: usize) -> Self {
        if axis < 3 { Self::from_bits_retain(1 << axis) } else { Self::empty() }
    }
}

/// How the values and constructs of one function differ between the items that run them together.
pub struct Variance {
    values: Vec<Axes>,
    labels: Vec<Axes>,
    escapes: Vec<SmallVec<[Label; 2]>>,
}

impl Variance {
    /// `parameter` tells how the function's parameter with a given index varies.
    pub fn new(function: &Function, parameter: impl Fn(usize) -> Axes) -> Self {
        let variance = Self {
            values: vec![Axes::empty(); function.nodes.len()],
            labels: vec![Axes::empty(); function.controls.len()],
            escapes: vec![SmallVec::new(); function.controls.len()],
        };
        let mut analysis = Analysis { function, variance, open: Vec::new(), is_stale: true };
        for (index, param) in function.params().iter().enumerate() {
            analysis.variance.values[param.index()] = parameter(index);
        }
        while std::mem::take(&mut analysis.is_stale) {
            analysis.visit(function.body, &[]);
        }
        analysis.variance
    }

    #[inline]
    pub fn of(&self, value: Value) -> Axes {
        self.values.get(value.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn is_uniform(&self, value: Value) -> bool {
        self.of(value).is_empty()
    }

    /// The axes along which items reach the end of a construct by different paths, or after different trips.
    #[inline]
    pub fn divergence(&self, label: Label) -> Axes {
        self.labels.get(label.index()).copied().unwrap_or_default()
    }

    /// The labels outside a construct that a break inside it leaves for.
    pub fn escapes(&self, label: Label) -> &[Label] {
        self.escapes.get(label.index()).map_or(&[], |labels| labels)
    }
}

struct Analysis<'a> {
    function: &'a Function,
    variance: Variance,
    open: Vec<Label>,
    /// Whether something grew after it had been read.
    is_stale: bool,
}

impl Analysis<'_> {
    /// `receivers` are the results or parameters that a yield from the region gives.
    fn visit(&mut self, region: Region, receivers: &[Value]) {
        let function = self.function;
        for &value in &function[region].nodes {
            let node = &function[value];
            let operands = node.args.iter().fold(Axes::empty(), |axes, &arg| axes | self.variance.of(arg));
            match node.op.label() {
                Some(label) => self.visit_construct(value, label, operands),
                None => self.variance.values[value.index()] = operands | source(function, value),
            }
        }
        let exit = &function[region].exit;
        match exit.target {
            Target::Yield => {
                let is_loop = !function[region].params.is_empty();
                self.is_stale |= self.pass(&exit.values, receivers) && is_loop;
            }
            Target::Break(target) => {
                self.pass(&exit.values, &function[target].results);
                self.cross_to(target);
            }
            Target::Return | Target::Unreachable => {}
        }
    }

    fn visit_construct(&mut self, value: Value, label: Label, operands: Axes) {
        let (node, control) = (&self.function[value], &self.function[label]);
        let mut receivers = &control.results;
        if let Op::Loop(_) = node.op {
            receivers = &self.function[control.regions[0]].params;
            self.pass(&node.args, receivers);
        } else {
            self.variance.labels[label.index()] |= operands;
        }
        let before = self.variance.divergence(label);
        self.open.push(label);
        control.regions.iter().for_each(|&region| self.visit(region, receivers));
        self.open.pop();
        let after = self.variance.divergence(label);
        self.is_stale |= after != before && !self.variance.escapes(label).is_empty();
        control.results.iter().for_each(|result| self.variance.values[result.index()] |= after);
    }

    /// A break is as divergent as what it leaves, since other items may be waiting at the end of that.
    fn cross_to(&mut self, target: Label) {
        for &crossed in self.open.iter().rev().take_while(|&&label| label != target) {
            let axes = self.variance.divergence(crossed);
            self.variance.labels[target.index()] |= axes;
            let escapes = &mut self.variance.escapes[crossed.index()];
            if !escapes.contains(&target) {
                escapes.push(target);
            }
        }
    }

    /// Returns whether a receiver grew.
    fn pass(&mut self, values: &[Value], receivers: &[Value]) -> bool {
        let mut grew = false;
        for (&value, receiver) in values.iter().zip(receivers) {
            let axes = self.variance.of(value);
            let received = &mut self.variance.values[receiver.index()];
            grew |= !received.contains(axes);
            *received |= axes;
        }
        grew
    }
}

/// How a node varies even if its operands do not.
fn source(function: &Function, value: Value) -> Axes {
    let node = &function[value];
    match node.op {
        Op::Query(Query::LocalId | Query::GlobalId) => {
            function.as_constant(node.args[0]).map_or(Axes::all(), |dimension| Axes::only(dimension as usize))
        }
        Op::Load(_) if matches!(function.ty(node.args[0]), Type::Ptr(Space::Private | Space::Generic)) => Axes::all(),
        Op::Atomic(_) | Op::Call(_) | Op::Printf | Op::SubgroupShuffle | Op::SubgroupBallot => Axes::all(),
        _ => Axes::empty(),
    }
}
