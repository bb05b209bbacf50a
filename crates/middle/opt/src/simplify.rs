//! A builder that optimises each node as it is emitted, so that every pass that rebuilds a function also cleans it.
//!
//! ```text
//! loop {                              %a = shl %n, 2
//!   %a = imul %n, 4                   loop {
//!   %b = iadd %a, 0            =>       %d = iadd %a, %i
//!   %c = imul 4, %n                     store %p, %d
//!   %d = iadd %c, %i                  }
//!   store %p, %d
//! }
//! ```
//!
//! A pure node is folded, or rewritten by a rule, or found among the visible nodes, or else placed outside every loop
//! in which it does not vary. What this leaves unused is for [`remove_dead_code`](crate::remove_dead_code).

#[macro_use]
mod pattern;
mod addresses;
mod bits;
mod divide;
mod lanes;
mod narrow;
mod parts;
mod rules;

use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use cruller_ir::fold::fold;
use cruller_ir::{
    Builder, EntityRef, Exit, Flags, Function, Node, Op, Properties, Region, Scalar, SecondaryMap, Type, Value, Values,
};
use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::{SmallVec, smallvec};

use crate::counted::converse;

/// What the simplified code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// For a processor: any op may appear, and the cheapest is best.
    Machine,
    /// For another compiler: no op appears that old versions of GLSL lack, and shift counts are left as written.
    Source,
}

/// Has the shape of [`Builder`], and dereferences to it for what needs no simplifying.
pub struct Simplifier {
    builder: Builder,
    style: Style,
    /// For each node, up to the last one that has been looked at.
    facts: Vec<Fact>,
    /// For an open region, how many are open down to and including it. Zero once it is closed.
    depths: SecondaryMap<Region, u32>,
    /// For each open loop, outermost first, the region that it will be added to.
    preheaders: Vec<Region>,
    /// Conditions that have a known value while a region is open.
    assumptions: Vec<(Region, Value, bool)>,
    /// The latest node of each form, with its hash. It counts only while its region is open.
    numbered: HashTable<(u32, Value)>,
}

#[derive(Clone, Copy)]
struct Fact {
    home: Region,
    /// The bits that may be set in any lane.
    ones: u64,
}

impl Simplifier {
    /// How many of the innermost assumptions are searched.
    const ASSUMPTIONS: usize = 16;

    /// Opens the body of a declaration, to build code for a processor.
    pub fn new(function: Function) -> Self {
        Self::with_style(function, Style::Machine, 64)
    }

    /// `size` is a guess at the number of nodes to come.
    pub fn with_style(mut function: Function, style: Style, size: usize) -> Self {
        function.nodes.reserve(size);
        let mut depths = SecondaryMap::new();
        depths[function.body] = 1;
        Self {
            builder: Builder::new(function),
            style,
            facts: Vec::with_capacity(size),
            depths,
            preheaders: Vec::new(),
            assumptions: Vec::new(),
            numbered: HashTable::with_capacity(size),
        }
    }

    /// Closes the body.
    pub fn finish(self, exit: Exit) -> Function {
        self.builder.finish(exit)
    }

    /// Starts a region inside the current one.
    pub fn open(&mut self, params: &[Type]) -> Region {
        self.catch_up();
        let region = self.builder.open(params);
        self.depths[region] = self.builder.depth() as u32;
        region
    }

    /// Starts a loop's body. Pure nodes that do not vary in it go to the end of the current region instead.
    pub fn open_loop(&mut self, params: &[Type]) -> Region {
        self.preheaders.push(self.current());
        self.open(params)
    }

    /// Takes a scalar condition to have this value until the current region is closed.
    pub fn assume(&mut self, condition: Value, holds: bool) {
        let mut pending: SmallVec<[_; 4]> = smallvec![(condition, holds)];
        for _ in 0..Self::ASSUMPTIONS / 2 {
            let Some((condition, holds)) = pending.pop() else { break };
            self.assumptions.push((self.current(), condition, holds));
            match (self[condition].op, holds) {
                (Op::And, true) | (Op::Or, false) => {
                    pending.extend(self[condition].args.iter().map(|&arg| (arg, holds)))
                }
                (Op::Not, _) => pending.push((self[condition].args[0], !holds)),
                _ => {}
            }
        }
    }

    /// The value of a condition that is constant or assumed.
    pub fn known(&self, condition: Value) -> Option<bool> {
        match self[condition].op {
            Op::Const(bits) => Some(bits != 0),
            Op::Undef => Some(false),
            _ => self.assumptions.iter().rev().take(Self::ASSUMPTIONS).find_map(|&(_, assumed, holds)| {
                (assumed == condition)
                    .then_some(holds)
                    .or_else(|| self.are_opposite(assumed, condition).then_some(!holds))
            }),
        }
    }

    fn are_opposite(&self, first: Value, second: Value) -> bool {
        let (first, node) = ((first, &self[first]), &self[second]);
        match (&first.1.args[..], &node.args[..]) {
            (_, &[negated]) => node.op == Op::Not && negated == first.0,
            (&[a, b], &[c, d]) => {
                ((a, b) == (d, c) || (a, b) == (c, d) && node.op.is(Properties::COMMUTATIVE))
                    && converse(first.1.op) == Some(node.op)
            }
            _ => false,
        }
    }

    /// Leaves the current region, which ends in `exit` unless it has ended already.
    pub fn close(&mut self, exit: Exit) -> Region {
        self.catch_up();
        let region = self.builder.close(exit);
        self.depths[region] = 0;
        let parent = self.current();
        self.preheaders.pop_if(|preheader| *preheader == parent);
        while self.assumptions.pop_if(|assumption| assumption.0 == region).is_some() {}
        region
    }

    /// Moves the nodes of a closed region that nothing owns to the end of the current one.
    pub fn splice(&mut self, region: Region) {
        let (current, nodes) = (self.current(), std::mem::take(&mut self[region].nodes));
        for &value in &nodes {
            self.facts[value.index()].home = current;
            if let Some(label) = self.builder[value].op.label() {
                self.builder[label].results.iter().for_each(|result| self.facts[result.index()].home = current);
            }
        }
        self[current].nodes.extend(nodes);
    }

    /// Whether a value can be used here.
    pub fn is_visible(&self, value: Value) -> bool {
        self.facts.get(value.index()).is_none_or(|fact| self.depths[fact.home] != 0)
    }

    /// A value that equals the node, with the builder's location and flags.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if !(op.is_pure() || op.properties_with(self.flags) == Properties::DERIVATIVES) {
            return self.builder.emit(op, ty, args);
        }
        self.catch_up();
        let swapped;
        let args = match *args {
            [a, b] if op.is(Properties::COMMUTATIVE) && self.is_constant(a) => {
                swapped = [b, a];
                &swapped
            }
            _ => args,
        };
        if let Some(value) = self.fold(op, ty, args).or_else(|| self.rewrite(op, ty, args)) {
            return value;
        }
        match self.possible_ones(op, ty, args) {
            0 => self.constant(ty, 0),
            ones => self.number(op, ty, args, ones),
        }
    }

    /// Loads through a reference to memory that never changes, if every index is a constant.
    ///
    /// Such a load is numbered, and goes outside every construct, so that it holds up neither hoisting nor flattening.
    pub(crate) fn load_unchanging(&mut self, ty: Type, reference: Value) -> Option<Value> {
        self.catch_up();
        self.is_fixed_path(&[reference])
            .then(|| self.number(Op::Load(0), ty, &[reference], self.possible_ones(Op::Load(0), ty, &[reference])))
    }

    /// Whether these are a global, or a part of one at constant indices, and perhaps one more constant index.
    fn is_fixed_path(&self, args: &[Value]) -> bool {
        let whole = &self[args[0]];
        args[1..].iter().all(|&index| self.is_constant(index))
            && self.depth_of(args[0]) == 1
            && (matches!(whole.op, Op::Global(_)) || whole.op == Op::Access && self.is_fixed_path(&whole.args))
    }

    /// An op whose result has the type of its operand.
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, self.ty(a), &[a])
    }

    /// An op whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a), &[a, b])
    }

    /// An op on a value and an integer constant of the same type.
    pub fn with_constant(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let ty = self.ty(a);
        let b = self.constant(ty, bits);
        self.emit(op, ty, &[a, b])
    }

    pub fn compare(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a).with_scalar(Scalar::Bool), &[a, b])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// A pointer a constant number of bytes further on.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(Type::I64, bytes);
        self.binary(Op::PtrAdd, pointer, bytes)
    }

    /// One lane of a vector. A scalar is its own lane.
    pub fn lane(&mut self, value: Value, lane: u32) -> Value {
        let ty = self.ty(value);
        if ty.is_vector() { self.emit(Op::Extract(lane), ty.with_lanes(1), &[value]) } else { value }
    }

    fn is_constant(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(_) | Op::ConstVector(_) | Op::Undef)
    }

    /// Makes the facts of the nodes that were added behind the simplifier's back, all since the last open or close.
    #[inline]
    fn catch_up(&mut self) {
        while let Some(node) = self.builder.nodes.get(Value::new(self.facts.len())) {
            let home = match node.op {
                Op::Param(region) => region,
                op if op.is(Properties::FLOATING) => self.body,
                _ => self.current(),
            };
            self.facts.push(Fact { home, ones: bits::of_leaf(node) });
        }
    }

    /// An `undef` operand of arithmetic counts as zero.
    #[inline]
    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if let Op::Intrinsic(intrinsic) = op {
            let columns = intrinsic.fold(self, ty, args)?;
            return Some(self.emit(Op::Construct, ty, &columns));
        }
        if !args.iter().all(|&arg| self.is_constant(arg)) {
            return None;
        }
        if (op.signature().is_some() || op == Op::Bitcast) && args.iter().any(|&arg| self[arg].op == Op::Undef) {
            let defined = |&arg: &Value| if self[arg].op == Op::Undef { self.zero_like(arg) } else { arg };
            let args: Values = args.iter().map(defined).collect();
            return fold(self, op, ty, &args);
        }
        fold(self, op, ty, args)
    }

    fn zero_like(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        self.constant(ty, 0)
    }

    fn rewrite(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let narrowed = (self.style == Style::Machine && !args.is_empty()).then(|| self.narrow(op, ty, args)).flatten();
        if let Some(value) = narrowed.or_else(|| rules::apply(self, op, ty, args)) {
            return Some(value);
        }
        if self.style == Style::Source
            && ty.is_vector()
            && let Some(value) = self.simplify_lanes(op, ty, args)
        {
            return Some(value);
        }
        match *args {
            [a, b] if op.is(Properties::COMMUTATIVE) => (!self.is_constant(b))
                .then(|| rules::apply(self, op, ty, &[b, a]))
                .flatten()
                .or_else(|| self.group_invariants(op, a, b))
                .or_else(|| self.group_invariants(op, b, a)),
            [pointer, offset] if op == Op::PtrAdd => self.split_index(pointer, offset),
            _ if op.signature().is_none() => self.simplify_parts(op, ty, args),
            _ => None,
        }
    }

    /// Turns `(varying + a) + b` into `varying + (a + b)` if that takes one op out of the innermost loop.
    fn group_invariants(&mut self, op: Op, inner: Value, b: Value) -> Option<Value> {
        let outside = self.depths[*self.preheaders.last()?];
        if self[inner].op != op || !op.is(Properties::ASSOCIATIVE) || self.style != Style::Machine || self.has_exited()
        {
            return None;
        }
        let varies = |value: Value| self.depth_of(value) > outside;
        let (varying, a) = match self[inner].args[..] {
            [varying, a] | [a, varying] if varies(varying) && !varies(a) => (varying, a),
            _ => return None,
        };
        // A constant stays outermost, where it can become part of an address.
        if varies(b) || self.is_constant(b) && op == Op::IAdd {
            return None;
        }
        let invariant = self.binary(op, a, b);
        Some(self.binary(op, varying, invariant))
    }

    /// How many regions are open down to the one that has a value.
    fn depth_of(&self, value: Value) -> u32 {
        self.facts.get(value.index()).map_or(1, |fact| self.depths[fact.home])
    }

    /// Finds a visible node of this form, or adds one.
    fn number(&mut self, op: Op, ty: Type, args: &[Value], ones: u64) -> Value {
        let commutes = op.is(Properties::COMMUTATIVE);
        let flags = if op == Op::PtrAdd { Flags::empty() } else { self.flags - Flags::VOLATILE - Flags::CONTRACTED };
        let mut hasher = FxHasher::default();
        op.hash(&mut hasher);
        match *args {
            [a, b] if commutes => (a.min(b), a.max(b)).hash(&mut hasher),
            _ => args.iter().for_each(|arg| arg.hash(&mut hasher)),
        }
        let hash = hasher.finish() as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let (home, next) = (self.place(op, args), self.nodes.next_key());
        let same = |&(other_hash, other): &(u32, Value)| {
            let node = &self.builder[other];
            (other_hash == hash && node.op == op && node.ty == ty && node.flags == flags)
                && (node.args[..] == *args || commutes && node.args[..] == [args[1], args[0]])
        };
        let (_, found) =
            self.numbered.entry(spread(hash), same, |entry| spread(entry.0)).or_insert((hash, next)).into_mut();
        if *found != next && self.depths[self.facts[found.index()].home] != 0 {
            return *found;
        }
        *found = next;
        self.catch_up();
        let node = Node { location: self.location, flags, ..Node::new(op, ty, args) };
        self.facts.push(Fact { home, ones });
        if home == self.current() {
            return self.builder.push(node);
        }
        self[home].nodes.push(next);
        self.nodes.push(node)
    }

    /// The region for a new node: before the outermost loop that its operands are all outside.
    fn place(&self, op: Op, args: &[Value]) -> Region {
        let is_fixed_path = matches!(op, Op::Access | Op::Load(_)) && self.is_fixed_path(args);
        if is_fixed_path && !self.has_exited() {
            return self.body;
        }
        if self.preheaders.is_empty() || !op.is_pure() || self.has_exited() {
            return self.current();
        }
        let deepest = args.iter().map(|&arg| self.depth_of(arg)).max().unwrap_or(1);
        self.preheaders.iter().copied().find(|&region| self.depths[region] >= deepest).unwrap_or(self.current())
    }
}

impl Deref for Simplifier {
    type Target = Builder;
    #[inline]
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Simplifier {
    #[inline]
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}
