//! Finds which facts of a launch each value of a kernel depends on, through data or through control.

use cruller_ir::kernel::Query;
use cruller_ir::{Function, Label, Module, Op, Region, SecondaryMap, Space, Target, Type, Value};

use crate::Roots;

bitflags::bitflags! {
    /// What can make a value differ. The bits after these stand for the kernel's arguments.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Sources: u64 {
        /// The group's id, with a bit for each axis.
        const GROUP = 0b111;
        /// The item's place in its group.
        const ITEM = 1 << 3;
        const MEMORY = 1 << 4;
        /// The size of the range.
        const RANGE = 1 << 5;
        const _ = !0;
    }
}

impl Sources {
    /// All that differs within one launch.
    pub const VARYING: Self = Self::GROUP.union(Self::ITEM).union(Self::MEMORY);

    /// The group's id along one axis.
    pub fn axis(axis: usize) -> Self {
        Self::from_bits_retain(1 << axis)
    }

    /// `None` for an argument past the last bit, which counts as memory.
    pub fn argument(index: usize) -> Option<Self> {
        (Self::RANGE.bits() << 1).checked_mul(1_u64.checked_shl(index.try_into().ok()?)?).map(Self::from_bits_retain)
    }
}

/// The [`Sources`] of each value and construct of a kernel in bottom IR.
///
/// The address of a `local` object has the axes along which groups fill it differently.
pub struct Dependences {
    values: SecondaryMap<Value, Sources>,
    steering: SecondaryMap<Label, Sources>,
}

impl Dependences {
    /// A return from inside a construct steers nothing.
    pub fn new(module: &Module, function: &Function) -> Self {
        let found = Dependences { values: SecondaryMap::new(), steering: SecondaryMap::new() };
        let roots = Roots::new(&module.types, function);
        let mut survey = Survey { function, roots, found, open: Vec::new(), is_stale: true };
        for (index, &param) in function.params().iter().enumerate() {
            survey.add(param, Sources::argument(index).unwrap_or(Sources::MEMORY));
        }
        for (value, node) in &function.nodes {
            if node.ty == Type::Ptr(Space::Local) && survey.roots.has_escaped(value) {
                survey.add(value, Sources::GROUP);
            }
        }
        while std::mem::take(&mut survey.is_stale) {
            survey.region(function.body, None, Sources::empty());
        }
        survey.found
    }

    /// Of a value, or of the operands of an effect.
    pub fn of(&self, value: Value) -> Sources {
        self.values[value]
    }

    /// Of the choice of an arm, or of when and where a block or loop is left.
    pub fn steering(&self, label: Label) -> Sources {
        self.steering[label]
    }
}

struct Survey<'a> {
    function: &'a Function,
    roots: Roots,
    found: Dependences,
    /// The constructs around the node in hand, outermost first.
    open: Vec<Label>,
    is_stale: bool,
}

impl Survey<'_> {
    fn add(&mut self, value: Value, sources: Sources) {
        self.is_stale |= !self.found.values[value].contains(sources);
        self.found.values[value] |= sources;
    }

    fn steer(&mut self, label: Label, sources: Sources) {
        self.is_stale |= !self.found.steering[label].contains(sources);
        self.found.steering[label] |= sources;
    }

    /// `control` is what decides whether the region runs.
    fn region(&mut self, region: Region, owner: Option<Value>, control: Sources) {
        let function = self.function;
        for &value in &function[region].nodes {
            match function[value].op.label() {
                Some(label) => self.construct(value, label, control),
                None => self.node(value, control),
            }
        }
        let exit = &function[region].exit;
        for (&given, &receiver) in exit.values.iter().zip(function.receivers(region, owner)) {
            self.add(receiver, self.found.of(given));
        }
        if let Target::Break(left) = exit.target {
            let passed = self.open.iter().rev().take_while(|&&label| label != left);
            self.steer(left, passed.map(|&label| self.found.steering(label)).collect());
        }
    }

    fn construct(&mut self, value: Value, label: Label, control: Sources) {
        let (args, parts) = (&self.function[value].args, &self.function[label]);
        if let Op::If(_) | Op::Switch(_) = self.function[value].op {
            self.steer(label, self.found.of(args[0]));
        }
        let steering = self.found.steering(label);
        for (&initial, &param) in args.iter().zip(&self.function[parts.regions[0]].params) {
            self.add(param, self.found.of(initial) | steering);
        }
        self.open.push(label);
        parts.regions.iter().for_each(|&inner| self.region(inner, Some(value), control | steering));
        self.open.pop();
        parts.results.iter().for_each(|&result| self.add(result, steering));
    }

    fn node(&mut self, value: Value, control: Sources) {
        let node = &self.function[value];
        let axis = || match self.function.as_constant(node.args[0]) {
            Some(axis @ 0..3) => Sources::axis(axis as usize),
            _ => Sources::GROUP,
        };
        let own = match node.op {
            Op::Query(Query::GroupId) => axis(),
            Op::Query(Query::GlobalId) => axis() | Sources::ITEM,
            Op::Query(Query::LocalId) | Op::SubgroupShuffle | Op::SubgroupBallot => Sources::ITEM,
            Op::Query(_) => Sources::RANGE,
            Op::Load(_) | Op::Image(_) => Sources::MEMORY,
            Op::Store(_) | Op::Barrier(_) | Op::Fence(_) => Sources::empty(),
            op if op.is_pure() => Sources::empty(),
            _ => Sources::VARYING,
        };
        self.add(value, own | node.args.iter().map(|&arg| self.found.of(arg)).collect());
        if let Op::Store(_) | Op::Atomic(_) = node.op
            && let Some(root) = self.roots.root(node.args[0])
            && self.function.ty(root) == Type::Ptr(Space::Local)
        {
            self.add(root, (self.found.of(value) | control) & Sources::GROUP);
        }
    }
}
