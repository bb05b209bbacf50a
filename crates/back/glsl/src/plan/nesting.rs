//! Decides which values are written inside the expressions that use them.
//!
//! ```text
//! %t = texture.sample %s, %uv
//! %a = extract.3 %t                    vec4 t = texture(s, uv);
//! %b = fmul %a, 0.5            =>      color = t * (t.w * 0.5);
//! %c = fmul %t, splat %b
//! store @color, %c
//! ```
//!
//! Nesting moves a value down to the statement that uses it, so the walk is backward. A value with one use nests
//! unless that would move it into a loop, a read past a write, or a derivative past a branch. A value that costs
//! nothing, such as a swizzle or a uniform, is repeated at each use.

use cruller_ir::shader::{Intrinsic, Qualifier, is_built_in};
use cruller_ir::{Flags, Function, Module, Name, Node, Op, Properties, Region, SecondaryMap, Space, Type, Value};

use super::order::Order;
use super::{Test, table};
use crate::Style;
use crate::dialect::Dialect;
use crate::precision::is_copy;

/// The most nodes in an expression that is repeated so as to stay a constant expression.
const CONSTANT_SIZE: u16 = 64;

/// Where a value is written.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    /// Nowhere, since nothing needs it.
    #[default]
    Unused,
    /// At each use.
    Nested,
    /// Once, where it stands. Its uses name a variable.
    Statement,
    /// Once, where it stands, for its effect alone.
    Effect,
}

/// What the uses of a value, all together, ask of it.
#[derive(Clone, Copy, Default)]
struct Demand {
    count: u8,
    /// The position of the last statement that needs it.
    position: u32,
    /// How many loops the deepest use is in.
    loops: u32,
    /// It stands after `?`, `&&` or `||`, so it might not be evaluated.
    is_conditional: bool,
    /// It is all of what some statement assigns to a variable that has a name already.
    is_assigned: bool,
    /// It is part of an index.
    is_index: bool,
    /// It is part of a statement that is not `precise`.
    is_imprecise: bool,
}

/// What a value is made of, as far as its operands tell.
#[derive(Clone, Copy, Default)]
struct Makeup {
    /// The nodes that its expression would have.
    size: u16,
    is_constant: bool,
    /// Constant but for the counters of `for` loops.
    is_counted: bool,
    /// For a reference: some index is not a literal.
    is_indexed: bool,
    /// It would make a line too long.
    is_oversized: bool,
}

/// Gives the place of each value, and whether it is a constant expression.
pub fn place_values(
    module: &Module,
    function: &Function,
    order: &Order,
    dialect: Dialect,
    style: Style,
) -> (SecondaryMap<Value, Place>, SecondaryMap<Value, bool>) {
    let mut placer = Placer {
        module,
        function,
        order,
        dialect,
        style,
        makeup: table(function),
        demands: table(function),
        places: table(function),
        next_store: SecondaryMap::with_default(u32::MAX),
        next: Next { shared_store: u32::MAX, clobber: u32::MAX, access: u32::MAX, branch: u32::MAX },
    };
    placer.survey();
    placer.place_region(function.body);
    let mut is_constant = table(function);
    placer.makeup.iter().for_each(|(value, makeup)| is_constant[value] = makeup.is_constant);
    (placer.places, is_constant)
}

/// The positions of the nearest later nodes of each kind.
struct Next {
    /// To memory that more than one variable may name.
    shared_store: u32,
    /// Anything that writes and is not a plain store.
    clobber: u32,
    /// Anything that writes, or reads what can be written.
    access: u32,
    branch: u32,
}

struct Placer<'a> {
    module: &'a Module,
    function: &'a Function,
    order: &'a Order,
    dialect: Dialect,
    style: Style,
    makeup: SecondaryMap<Value, Makeup>,
    demands: SecondaryMap<Value, Demand>,
    places: SecondaryMap<Value, Place>,
    /// For each variable.
    next_store: SecondaryMap<Value, u32>,
    next: Next,
}

impl Placer<'_> {
    fn survey(&mut self) {
        let function = self.function;
        let mut uses = table::<u8>(function);
        for (value, node) in &function.nodes {
            let size = if let Op::ConstVector(_) = node.op { node.ty.lanes().into() } else { 1 };
            let is_literal = matches!(node.op, Op::Const(_) | Op::ConstVector(_) | Op::Undef);
            self.makeup[value] = Makeup { size, is_constant: is_literal, is_counted: is_literal, ..Makeup::default() };
            match node.op {
                Op::Param(_) | Op::Result(_) => self.places[value] = Place::Statement,
                op if op.is(Properties::FLOATING) => self.places[value] = Place::Nested,
                _ => {}
            }
        }
        function.walk(function.body, &mut |value| {
            function[value].args.iter().for_each(|&arg| uses[arg] = uses[arg].saturating_add(1));
        });
        let limit = if self.style == Style::Minified { 200 } else { 20 };
        function.walk(function.body, &mut |value| {
            let node = &function[value];
            if let Op::Loop(label) = node.op
                && let Some(index) = Test::first_in(function, label).and_then(|test| test.counter(function, label))
            {
                self.makeup[function[function[label].regions[0]].params[index]].is_counted = true;
            }
            self.makeup[value] = self.makeup_of(node, &uses);
            while self.makeup[value].size > limit
                && !matches!(node.ty, Type::Array(_) | Type::Void)
                && let Some(&largest) = node.args.iter().max_by_key(|&&arg| self.nested_size(arg, &uses))
                && self.nested_size(largest, &uses) > 4
            {
                self.makeup[largest].is_oversized = true;
                self.makeup[value] = self.makeup_of(node, &uses);
            }
        });
    }

    fn nested_size(&self, value: Value, uses: &SecondaryMap<Value, u8>) -> u16 {
        let (makeup, node) = (self.makeup[value], &self.function[value]);
        let is_alone = uses[value] > 1 && !makeup.is_counted || self.keeps_name(node);
        if makeup.is_oversized || is_alone { 1 } else { makeup.size }
    }

    fn makeup_of(&self, node: &Node, uses: &SecondaryMap<Value, u8>) -> Makeup {
        let operands = || node.args.iter().map(|&arg| self.makeup[arg]);
        let size = node.args.iter().map(|&arg| self.nested_size(arg, uses)).fold(0, u16::saturating_add);
        let is_free = matches!(node.op, Op::Access | Op::Load(_) | Op::Extract(_) | Op::Swizzle | Op::Splat);
        let mut makeup = Makeup { size: size.saturating_add((!is_free).into()).max(1), ..Makeup::default() };
        match node.op {
            Op::Access => {
                makeup.is_indexed = self.makeup[node.args[0]].is_indexed || !self.makeup[node.args[1]].is_constant;
            }
            Op::Load(_) => {
                makeup.is_constant = self.is_named_constant(node.args[0]);
                makeup.is_counted = makeup.is_constant;
            }
            op if op.is_pure() && !node.args.is_empty() && !is_copy(self.function, node) => {
                let fits = size <= CONSTANT_SIZE && !operands().any(|operand| operand.is_oversized);
                let is_table = op == Op::Construct && !matches!(node.ty, Type::Number(..));
                let is_foldable = (fits || is_table) && !matches!(op, Op::Insert(_) | Op::InsertDynamic);
                makeup.is_constant =
                    is_foldable && !matches!(op, Op::Intrinsic(_)) && operands().all(|operand| operand.is_constant);
                makeup.is_counted = is_foldable && operands().all(|operand| operand.is_counted);
            }
            _ => {}
        }
        makeup
    }

    fn is_named_constant(&self, reference: Value) -> bool {
        let Op::Global(id) = self.function[self.function.variable_of(reference)].op else { return false };
        let global = &self.module[id];
        let is_limit = global.initializer.is_some() && is_built_in(&global.name);
        (is_limit || global.qualifiers.has(Qualifier::ConstantId)) && !self.makeup[reference].is_indexed
    }

    fn space(&self, reference: Value) -> Space {
        self.module.types.space(self.function.ty(reference)).unwrap_or(Space::Generic)
    }

    fn keeps_name(&self, node: &Node) -> bool {
        self.style == Style::Readable && node.name != Name::NONE
    }

    fn place_region(&mut self, region: Region) {
        let (function, span) = (self.function, self.order.span(region));
        let here = |position| Demand { count: 1, position, loops: span.loops, is_imprecise: true, ..Demand::default() };
        let receivers = function.receivers(region, span.parent.map(|parent| parent.0));
        let is_named = |index: usize| receivers.get(index).is_none_or(|&to| function[to].name != Name::NONE);
        for (index, &value) in function[region].exit.values.iter().enumerate() {
            let is_precise = receivers.get(index).is_some_and(|&to| function[to].flags.contains(Flags::PRECISE));
            self.ask(value, Demand { is_imprecise: !is_precise, is_assigned: is_named(index), ..here(span.exit) });
        }
        for &value in function[region].nodes.iter().rev() {
            let (node, position) = (&function[value], self.order.position(value));
            function.regions_of(value).iter().rev().for_each(|&inner| self.place_region(inner));
            let place = self.choose(value, span.loops);
            self.places[value] = place;
            match place {
                Place::Unused => continue,
                Place::Nested => self.ask_operands(node, self.demands[value]),
                Place::Statement | Place::Effect => {
                    self.ask_operands(node, Demand { is_imprecise: !self.is_precise(node), ..here(position) })
                }
            }
            self.note(node, position);
        }
    }

    /// Whether a statement assigns to a `precise` variable.
    fn is_precise(&self, node: &Node) -> bool {
        let Op::Store(_) = node.op else { return node.flags.contains(Flags::PRECISE) && node.ty != Type::Void };
        match self.function[self.function.variable_of(node.args[0])] {
            Node { op: Op::Global(id), .. } => self.module[id].qualifiers.has(Qualifier::Precise),
            Node { flags, .. } => flags.contains(Flags::PRECISE),
        }
    }

    fn choose(&self, value: Value, loops: u32) -> Place {
        let (node, demand, makeup) = (&self.function[value], self.demands[value], self.makeup[value]);
        let is_volatile = node.op.is(Properties::READS) && node.flags.contains(Flags::VOLATILE);
        let has = |any_of| node.properties().intersects(any_of);
        let has_effect = is_volatile || has(Properties::WRITES | Properties::CONTROL);
        if demand.count == 0 {
            return if has_effect { Place::Effect } else { Place::Unused };
        }
        if !is_volatile && self.is_free(node, makeup, demand, loops) {
            return Place::Nested;
        }
        let needs_variable = matches!(node.op, Op::Variable | Op::Insert(_) | Op::InsertDynamic)
            || is_copy(self.function, node)
            || demand.is_index && self.picks_lane(node)
            || node.op == Op::Construct && self.dialect.copies_by_part(&self.module.types, node.ty)
            || node.flags.contains(Flags::PRECISE) && demand.is_imprecise && !matches!(node.op, Op::Load(_));
        let is_named = self.keeps_name(node) && !demand.is_assigned || makeup.is_oversized;
        if demand.count > 1 || demand.loops > loops || needs_variable || is_named {
            return Place::Statement;
        }
        let keeps_flow = !demand.is_conditional && demand.position <= self.next.branch;
        let can_move = match node.op {
            _ if has_effect => keeps_flow && demand.position <= self.next.access,
            Op::Load(_) => demand.position <= self.next_write_to(node.args[0]),
            _ if has(Properties::READS) => demand.position <= self.next.clobber.min(self.next.shared_store),
            _ => keeps_flow || !has(Properties::DERIVATIVES | Properties::CONVERGENT),
        };
        if can_move { Place::Nested } else { Place::Statement }
    }

    /// Whether a value is written out at each use: because it costs nothing, or no variable could hold it.
    fn is_free(&self, node: &Node, makeup: Makeup, demand: Demand, loops: u32) -> bool {
        let is_number = matches!(node.ty, Type::Number(..));
        match node.op {
            Op::Variable => false,
            _ if matches!(node.ty, Type::Ref(_) | Type::Opaque(_)) => true,
            _ if is_number && makeup.is_constant && (makeup.size <= 4 || demand.is_index) => true,
            _ if is_number && makeup.is_counted && demand.is_index && self.dialect.is_es_100 => true,
            Op::Extract(_) | Op::Swizzle | Op::Splat => !makeup.is_oversized,
            Op::Intrinsic(Intrinsic::ArrayLength | Intrinsic::NonUniform) => true,
            Op::Load(_) if self.space(node.args[0]).is_read_only() => {
                !self.makeup[node.args[0]].is_indexed || matches!(node.ty, Type::Array(_) | Type::Struct(_))
            }
            Op::Load(_) if matches!(self.space(node.args[0]), Space::Private | Space::Output) => {
                !self.makeup[node.args[0]].is_indexed
                    && demand.loops == loops
                    && demand.position <= self.next_write_to(node.args[0])
            }
            _ => false,
        }
    }

    /// Whether a node indexes a vector at run time. Mesa 22 miscompiles `v[u[i]] = x`, so `u[i]` gets a variable.
    fn picks_lane(&self, node: &Node) -> bool {
        let part = if let Op::Load(_) = node.op { &self.function[node.args[0]] } else { node };
        let (Op::ExtractDynamic | Op::Access, &[whole, index]) = (part.op, &part.args[..]) else { return false };
        let ty = self.function.ty(whole);
        self.module.types.pointee(ty).unwrap_or(ty).is_vector() && !self.makeup[index].is_constant
    }

    fn next_write_to(&self, reference: Value) -> u32 {
        match self.space(reference) {
            space if space.is_read_only() => u32::MAX,
            Space::Global | Space::Local => self.next.shared_store.min(self.next.clobber),
            _ => self.next_store[self.function.variable_of(reference)].min(self.next.clobber),
        }
    }

    fn note(&mut self, node: &Node, position: u32) {
        match node.op {
            Op::Call(_) if node.flags.contains(Flags::PURE) => return,
            Op::Load(_) if self.space(node.args[0]).is_read_only() => return,
            Op::Store(_) if matches!(self.space(node.args[0]), Space::Global | Space::Local) => {
                self.next.shared_store = position;
            }
            Op::Store(_) => {
                let root = self.function.variable_of(node.args[0]);
                self.next_store[root] = position;
            }
            op if op.is(Properties::WRITES) => self.next.clobber = position,
            _ => {}
        }
        if node.op.is(Properties::READS | Properties::WRITES) {
            self.next.access = position;
        }
        // A call may discard.
        if node.op.is(Properties::CONTROL) || node.op.is(Properties::WRITES) && node.op.is(Properties::CONVERGENT) {
            self.next.branch = position;
        }
    }

    fn ask_operands(&mut self, node: &Node, demand: Demand) {
        for (index, &arg) in node.args.iter().enumerate() {
            let mut demand =
                Demand { is_assigned: matches!((node.op, index), (Op::Store(_), 1) | (Op::Loop(_), _)), ..demand };
            match (node.op, index) {
                (Op::Select, 1..) | (Op::And | Op::Or, 1) => {
                    demand.is_conditional |= self.function.ty(node.args[0]) == Type::BOOL;
                }
                (Op::Access | Op::ExtractDynamic, 1) | (Op::InsertDynamic, 2) => demand.is_index = true,
                // A table deserves a name.
                (Op::ExtractDynamic, 0) if self.function[arg].op == Op::Construct => demand.count = 2,
                _ => {}
            }
            self.ask(arg, demand);
        }
    }

    fn ask(&mut self, value: Value, new: Demand) {
        let is_repeated = self.dialect.copies_by_part(&self.module.types, self.function.ty(value));
        let old = &mut self.demands[value];
        *old = Demand {
            count: old.count.saturating_add(new.count).saturating_add(is_repeated.into()),
            position: old.position.max(new.position),
            loops: old.loops.max(new.loops),
            is_conditional: old.is_conditional || new.is_conditional,
            is_assigned: old.is_assigned || new.is_assigned,
            is_index: old.is_index || new.is_index,
            is_imprecise: old.is_imprecise || new.is_imprecise,
        };
    }
}
