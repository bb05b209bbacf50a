//! Copies a kernel for several groups at once, node by node.
//!
//! A node is copied once for each set of groups that agree on its sources. Where groups may part ways, they take turns
//! at the whole construct: see [`turns`].

mod turns;

use cruller_ir::kernel::Query;
use cruller_ir::{
    Builder, EntityRef, Exit, Function, Global, GlobalId, Label, Node, Op, PrimaryMap, Properties, Region,
    SecondaryMap, Space, Target, Type, Value, Values,
};
use smallvec::SmallVec;

pub(super) use self::turns::{inputs, is_rolled};
use super::{Coarsener, Grid};
use crate::dependence::{Dependences, Sources};
use crate::edit::contains;

/// Some of the groups that are joined, by number, with the first axis running fastest.
type Members = SmallVec<[u32; 16]>;

pub(super) fn join_groups(
    source: &Coarsener,
    globals: &mut PrimaryMap<GlobalId, Global>,
    factors: [u32; 3],
) -> Function {
    let Coarsener { function: old, dependences, grid, .. } = source;
    let count: u32 = factors.iter().product();
    let mut jam = Jam {
        old,
        dependences,
        grid: *grid,
        factors,
        b: Builder::new(old.declaration()),
        copies: vec![None; old.nodes.len() * count as usize],
        labels: SecondaryMap::new(),
        first_group: SmallVec::new(),
    };
    let everyone: Members = (0..count).collect();
    let has_local_memory = jam.give_objects(globals, &everyone);
    let first_group: Values = (0..3).map(|axis| jam.scaled_group_id(axis)).collect();
    jam.first_group = first_group.clone();
    if (0..3).all(|axis| grid.groups[axis].is_multiple_of(factors[axis])) {
        jam.body(&everyone);
    } else {
        let last = factors.map(|factor| jam.b.constant(Type::I32, (factor - 1).into()));
        let is_full = jam.move_within_grid(&first_group, last);
        jam.first_group = first_group.clone();
        jam.b.open(&[]);
        jam.body(&everyone);
        let together = jam.b.close(Exit::yielding(&[]));
        jam.b.open(&[]);
        jam.one_by_one(&first_group, has_local_memory);
        let apart = jam.b.close(Exit::yielding(&[]));
        jam.b.add_if(is_full, together, apart, &[]);
    }
    jam.b.finish(Exit::returning(&[]))
}

struct Jam<'a> {
    old: &'a Function,
    dependences: &'a Dependences,
    grid: Grid,
    factors: [u32; 3],
    b: Builder,
    /// What each old value is for each member.
    copies: Vec<Option<Value>>,
    /// The new construct in hand for an old one.
    labels: SecondaryMap<Label, Option<Label>>,
    /// The id of member 0 along each axis, in 32 bits.
    first_group: Values,
}

impl Jam<'_> {
    fn place(&self, member: u32) -> [u32; 3] {
        let [x, y, _] = self.factors;
        [member % x, member / x % y, member / (x * y)]
    }

    /// The members in sets that agree on these sources.
    fn classes(&self, members: &[u32], sources: Sources) -> SmallVec<[Members; 4]> {
        let key =
            |member| [0, 1, 2].map(|axis| sources.contains(Sources::axis(axis)).then(|| self.place(member)[axis]));
        let mut sorted = Members::from_slice(members);
        sorted.sort_by_key(|&member| key(member));
        sorted.chunk_by(|&a, &b| key(a) == key(b)).map(Members::from_slice).collect()
    }

    fn slot(&self, value: Value, member: u32) -> usize {
        member as usize * self.old.nodes.len() + value.index()
    }

    fn bind(&mut self, value: Value, members: &[u32], copy: Value) {
        for &member in members {
            let slot = self.slot(value, member);
            self.copies[slot] = Some(copy);
        }
    }

    fn copy_of(&mut self, value: Value, member: u32) -> Value {
        self.copies[self.slot(value, member)].unwrap_or_else(|| self.b.import(self.old, value))
    }

    /// Binds the parameters and `local` variables, and gives each class its own memory. Returns whether there is any.
    fn give_objects(&mut self, globals: &mut PrimaryMap<GlobalId, Global>, everyone: &[u32]) -> bool {
        let (old, mut has_local_memory) = (self.old, false);
        let params = old.params().iter().copied().zip(Values::from_slice(self.b.params()));
        let variables = old.nodes.keys().filter(|&value| matches!(old[value].op, Op::Global(_)));
        let variables: Vec<_> = variables.map(|value| (value, self.b.import(old, value))).collect();
        for (value, start) in params.chain(variables) {
            if old.ty(value) != Type::Ptr(Space::Local) {
                self.bind(value, everyone, start);
                continue;
            }
            let classes = self.classes(everyone, self.dependences.of(value));
            let mut stride = u64::from(self.grid.local_argument_bytes);
            if let Op::Global(id) = old[value].op {
                stride = globals[id].size.next_multiple_of(globals[id].align.max(16).into());
                globals[id].size = stride * classes.len() as u64;
            }
            for (class, index) in classes.iter().zip(0..) {
                let own = self.b.offset(start, index * stride as i64);
                self.bind(value, class, own);
            }
            has_local_memory = true;
        }
        has_local_memory
    }

    fn with_constant(&mut self, op: Op, a: Value, bits: u32) -> Value {
        let ty = self.b.ty(a);
        let b = self.b.constant(ty, bits.into());
        self.b.binary(op, a, b)
    }

    fn ask(&mut self, query: Query, axis: usize) -> Value {
        let axis = self.b.constant(Type::I32, axis as u64);
        self.b.emit(Op::Query(query), Type::I64, &[axis])
    }

    fn scaled_group_id(&mut self, axis: usize) -> Value {
        let id = self.ask(Query::GroupId, axis);
        let id = self.b.emit(Op::Trunc, Type::I32, &[id]);
        self.with_constant(Op::IMul, id, self.factors[axis])
    }

    /// Makes the group at these steps from `start` the first, and says whether the grid has it.
    fn move_within_grid(&mut self, start: &[Value], steps: [Value; 3]) -> Value {
        self.first_group = start.iter().zip(steps).map(|(&id, step)| self.b.binary(Op::IAdd, id, step)).collect();
        (0..3).fold(self.b.constant(Type::BOOL, 1), |so_far, axis| {
            let count = self.b.constant(Type::I32, self.grid.groups[axis].into());
            let is_inside = self.b.compare(Op::ULt, self.first_group[axis], count);
            self.b.binary(Op::And, so_far, is_inside)
        })
    }

    /// The ids come first, so that no construct has code that is particular to a member.
    fn body(&mut self, members: &[u32]) {
        let old = self.old;
        old.walk(old.body, &mut |value| {
            if let Op::Query(_) = old[value].op {
                self.classes(members, self.dependences.of(value)).iter().for_each(|class| self.node(value, class));
            }
        });
        self.nodes(old.body, members);
    }

    fn nodes(&mut self, region: Region, members: &[u32]) {
        for &value in &self.old[region].nodes {
            self.b.location = self.old[value].location;
            match self.old[value].op.label() {
                Some(label) => self.construct(value, label, members),
                None if matches!(self.old[value].op, Op::Query(_)) => {}
                None => self.classes(members, self.dependences.of(value)).iter().for_each(|it| self.node(value, it)),
            }
        }
    }

    fn node(&mut self, value: Value, class: &[u32]) {
        let node = &self.old[value];
        let axis = node.args.first().and_then(|&axis| self.old.as_constant(axis)).filter(|&axis| axis < 3);
        let copy = match (node.op, axis.map(|axis| axis as usize)) {
            (Op::Query(query), Some(axis)) => self.query(query, axis, class[0]),
            _ => {
                let args = node.args.iter().map(|&arg| self.copy_of(arg, class[0])).collect();
                self.b.push(Node { args, ..node.clone() })
            }
        };
        self.bind(value, class, copy);
    }

    /// The member's part of an id comes last, so that it can become the constant of an address.
    fn query(&mut self, query: Query, axis: usize, member: u32) -> Value {
        let size = match query {
            Query::GroupId => 1,
            Query::GlobalId => self.grid.group_size[axis],
            _ if let Some(answer) = self.grid.answer(query, axis) => return self.b.constant(Type::I64, answer),
            _ => return self.ask(query, axis),
        };
        let group = self.b.emit(Op::ZExt, Type::I64, &[self.first_group[axis]]);
        let mut id = self.with_constant(Op::IMul, group, size);
        for part in [Query::LocalId, Query::GlobalOffset].into_iter().filter(|_| query == Query::GlobalId) {
            let part = self.ask(part, axis);
            id = self.b.binary(Op::IAdd, id, part);
        }
        self.with_constant(Op::IAdd, id, self.place(member)[axis] * size)
    }

    /// Each copy that these parameters or results need, with the members that it serves.
    fn spread(&self, receivers: &[Value], members: &[u32]) -> Vec<(usize, Members)> {
        let copies = |(index, &receiver): (usize, &Value)| {
            self.classes(members, self.dependences.of(receiver)).into_iter().map(move |class| (index, class))
        };
        receivers.iter().enumerate().flat_map(copies).collect()
    }

    fn spread_types(&self, receivers: &[Value], members: &[u32]) -> Vec<Type> {
        self.spread(receivers, members).iter().map(|&(index, _)| self.old.ty(receivers[index])).collect()
    }

    fn give(&mut self, values: &[Value], receivers: &[Value], members: &[u32]) -> Values {
        self.spread(receivers, members).iter().map(|(index, class)| self.copy_of(values[*index], class[0])).collect()
    }

    fn receive(&mut self, receivers: &[Value], members: &[u32], copies: &[Value]) {
        for ((index, class), &copy) in self.spread(receivers, members).iter().zip(copies) {
            self.bind(receivers[*index], class, copy);
        }
    }

    /// Every exit is taken by all of `members`, since they agree on the steering of its target.
    fn region(&mut self, region: Region, owner: Value, members: &[u32]) -> Region {
        let (old, params) = (self.old, &self.old[region].params);
        let copy = self.b.open(&self.spread_types(params, members));
        self.receive(params, members, &self.b[copy].params.clone());
        self.nodes(region, members);
        let target = match old[region].exit.target {
            Target::Break(label) => Target::Break(self.labels[label].expect("a break is inside its target")),
            target => target,
        };
        let values = self.give(&old[region].exit.values, old.receivers(region, Some(owner)), members);
        self.b.close(Exit { target, values })
    }

    fn construct(&mut self, value: Value, label: Label, members: &[u32]) {
        let steering = self.dependences.steering(label);
        let classes = self.classes(members, steering);
        let Some(usual) = (classes.len() > 1).then(|| usual_arm(self.old, value, steering)).flatten() else {
            return self.take_turns(value, label, &classes);
        };
        // A test of the ids, such as that against the size of the data, seldom parts neighbouring groups.
        let (old, results) = (self.old, &self.old[label].results);
        let all_agree = classes.iter().fold(self.b.constant(Type::BOOL, 1), |so_far, class| {
            let condition = self.copy_of(old[value].args[0], class[0]);
            let agrees = if usual == 0 { condition } else { self.b.unary(Op::Not, condition) };
            self.b.binary(Op::And, so_far, agrees)
        });
        let together = self.region(old[label].regions[usual], value, members);
        self.b.open(&[]);
        self.take_turns(value, label, &classes);
        let given = self.give(results, results, members);
        let apart = self.b.close(Exit::yielding(&given));
        let copies = self.b.add_if(all_agree, together, apart, &self.spread_types(results, members));
        self.receive(results, members, &copies);
    }

    fn in_step(&mut self, value: Value, label: Label, members: &[u32]) {
        let (node, control, copy) = (&self.old[value], &self.old[label], self.b.add_label());
        self.labels[label] = Some(copy);
        let args = match node.op {
            Op::Loop(_) => self.give(&node.args, &self.old[control.regions[0]].params, members),
            _ => node.args.iter().map(|&arg| self.copy_of(arg, members[0])).collect(),
        };
        let regions: Vec<_> = control.regions.iter().map(|&region| self.region(region, value, members)).collect();
        let types = self.spread_types(&control.results, members);
        let results = self.b.add_control(node.op.with_label(copy), &args, &regions, &types);
        (self.b[copy].cases, self.b[copy].unroll) = (control.cases.clone(), control.unroll);
        self.receive(&control.results, members, &results);
    }
}

/// The larger arm of an `if` that ids decide, if groups gain by running it in step.
pub(super) fn usual_arm(function: &Function, value: Value, steering: Sources) -> Option<usize> {
    if !matches!(function[value].op, Op::If(_)) || steering.contains(Sources::MEMORY) {
        return None;
    }
    let size = |arm: usize| {
        let mut size = 0;
        function.walk(function.regions_of(value)[arm], &mut |_| size += 1);
        size
    };
    let arm = usize::from(size(1) > size(0));
    contains(function, function.regions_of(value)[arm], &|node| node.op.is(Properties::READS)).then_some(arm)
}
