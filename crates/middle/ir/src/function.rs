//! Functions: arenas of nodes, regions and constructs.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::kernel::Kernel;
use crate::{FunctionId, GlobalId, Name, Op, Properties, Scalar, Type, keywords};

/// A node, and the value that it makes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);
entity_impl!(Region, "region");

/// Names a block, loop, if or switch.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "^");

/// The lanes of a constant vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct List(u32);
entity_impl!(List, "list");

pub type Values = SmallVec<[Value; 4]>;

/// A line in one of [`Module::files`](crate::Module::files). The default is nowhere, as for library code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location(u32);

impl Location {
    pub const NONE: Self = Self(0);
    const LINE_BITS: u32 = 22;

    /// A place beyond 1,024 files or four million lines is nowhere.
    pub fn new(file: usize, line: u32) -> Self {
        let fits = file < 1 << (32 - Self::LINE_BITS) && line < 1 << Self::LINE_BITS;
        if fits { Self((file as u32) << Self::LINE_BITS | line) } else { Self::NONE }
    }

    pub fn file(self) -> usize {
        (self.0 >> Self::LINE_BITS) as usize
    }

    pub fn line(self) -> u32 {
        self.0 & ((1 << Self::LINE_BITS) - 1)
    }
}

bitflags::bitflags! {
    /// Licences and obligations of one node.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// May be reassociated, contracted or approximated, and the sign of zero does not matter.
        const FAST = 1 << 0;
        /// No operand or result is infinite or NaN.
        const FINITE = 1 << 1;
        /// GLSL's `precise`: computed exactly as written.
        const PRECISE = 1 << 2;
        const LOWP = 1 << 3;
        const MEDIUMP = 1 << 4;
        const HIGHP = 1 << 5;
        /// The access happens as written, as often as written.
        const VOLATILE = 1 << 6;
        /// On a pointer parameter: what is written through it is reached through no other parameter.
        const RESTRICT = 1 << 7;
        /// On a store of a whole, aligned vector: it may bypass the caches.
        const STREAMING = 1 << 8;
        /// On a reference parameter: GLSL's `out`, where the others are `inout`.
        const OUT = 1 << 9;
        /// On a call: the callee changes nothing, and reads nothing that can change.
        const PURE = 1 << 10;
        /// On a division or square root of `f32`: it need only be as close as OpenCL asks, 2.5 or 3 ULP.
        const INEXACT = 1 << 11;
        /// On an alloca: the target keeps it in registers, and indexes those.
        const IN_REGISTERS = 1 << 12;
        /// On an `fma` of top IR: the source would be as content with two roundings.
        const CONTRACTED = 1 << 13;
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// `Void` for an effect or a construct; a construct's results are nodes of their own.
    pub ty: Type,
    pub args: Values,
    pub flags: Flags,
    pub location: Location,
    /// What the source called it, if that is worth keeping.
    pub name: Name,
}

impl Node {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        let args = Values::from_slice(args);
        Self { op, ty, args, flags: Flags::empty(), location: Location::NONE, name: Name::NONE }
    }

    /// The op's properties, as far as the flags leave them.
    #[inline]
    pub fn properties(&self) -> Properties {
        self.op.properties_with(self.flags)
    }
}

#[derive(Clone, Debug, Default)]
pub struct RegionData {
    /// Only a function's body and a loop have any.
    pub params: Values,
    pub nodes: Vec<Value>,
    pub exit: Exit,
}

/// How a region ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    pub target: Target,
    pub values: Values,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    /// Gives the results of the construct that owns the region; in a loop, the parameters of the next trip.
    Yield,
    /// Leaves an enclosing block or loop, with its results.
    Break(Label),
    Return,
    /// Control provably never gets here, as after an `if` whose arms both break.
    #[default]
    Unreachable,
}

impl Exit {
    pub fn yielding(values: &[Value]) -> Self {
        Self { target: Target::Yield, values: values.into() }
    }

    pub fn breaking(label: Label, values: &[Value]) -> Self {
        Self { target: Target::Break(label), values: values.into() }
    }

    pub fn returning(values: &[Value]) -> Self {
        Self { target: Target::Return, values: values.into() }
    }

    pub fn unreachable() -> Self {
        Self::default()
    }
}

/// The parts of a block, loop, if or switch.
#[derive(Clone, Debug, Default)]
pub struct Control {
    pub regions: SmallVec<[Region; 4]>,
    pub results: Values,
    /// For a switch: a selector's bits, and the index of its region.
    pub cases: Vec<(u64, u32)>,
    pub unroll: Unroll,
}

keywords! {
    /// What the source asked of a loop.
    #[derive(Default)]
    pub enum Unroll {
        #[default]
        Auto = "auto",
        Always = "unroll",
        Never = "no_unroll",
    }
}

keywords! {
    /// What the source asked of a function.
    #[derive(Default)]
    pub enum Inline {
        #[default]
        Auto = "auto",
        Always = "inline",
        Never = "no_inline",
    }
}

/// A function. A node that no region lists is garbage, which stays until the function is rebuilt.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub result: Type,
    /// Its parameters are the function's. It never yields.
    pub body: Region,
    /// False for a declaration, whose body has only parameters.
    pub is_defined: bool,
    /// Whether other modules can call it when they are linked with this one.
    pub is_exported: bool,
    pub inline: Inline,
    pub kernel: Option<Box<Kernel>>,
    pub nodes: PrimaryMap<Value, Node>,
    pub regions: PrimaryMap<Region, RegionData>,
    pub controls: PrimaryMap<Label, Control>,
    lists: PrimaryMap<List, Box<[u64]>>,
    list_ids: FxHashMap<Box<[u64]>, List>,
    floating: FxHashMap<(Op, Type), Value>,
}

impl Default for Function {
    fn default() -> Self {
        Self::declare("", &[], Type::Void)
    }
}

impl Function {
    /// A function without a body; [`Builder`](crate::Builder) gives it one.
    pub fn declare(name: impl Into<String>, params: &[Type], result: Type) -> Self {
        let mut function = Self {
            name: name.into(),
            result,
            body: Region(0),
            is_defined: false,
            is_exported: false,
            inline: Inline::Auto,
            kernel: None,
            nodes: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            controls: PrimaryMap::new(),
            lists: PrimaryMap::new(),
            list_ids: FxHashMap::default(),
            floating: FxHashMap::default(),
        };
        function.add_region(params);
        function
    }

    /// A declaration with this function's signature and attributes, for a pass that rebuilds the body.
    pub fn declaration(&self) -> Self {
        let mut function = Self::declare(self.name.clone(), &[], self.result);
        (function.is_exported, function.inline, function.kernel) = (self.is_exported, self.inline, self.kernel.clone());
        for &param in self.params() {
            let copy = function.nodes.push(Node { op: Op::Param(function.body), ..self[param].clone() });
            function.regions[function.body].params.push(copy);
        }
        function
    }

    /// Points its calls and addresses at other ids, for a move to another module.
    pub fn renumber_symbols(
        &mut self,
        mut function: impl FnMut(FunctionId) -> FunctionId,
        mut global: impl FnMut(GlobalId) -> GlobalId,
    ) {
        self.floating.retain(|(op, _), _| !matches!(op, Op::Global(_)));
        for (value, node) in &mut self.nodes {
            match &mut node.op {
                Op::Call(id) => *id = function(*id),
                Op::Global(id) => {
                    *id = global(*id);
                    self.floating.insert((node.op, node.ty), value);
                }
                _ => {}
            }
        }
    }

    pub fn params(&self) -> &[Value] {
        &self[self.body].params
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// A region with no nodes, which nothing owns yet.
    pub fn add_region(&mut self, params: &[Type]) -> Region {
        let region = self.regions.push(RegionData::default());
        for &ty in params {
            self.add_param(region, ty);
        }
        region
    }

    pub fn add_param(&mut self, region: Region, ty: Type) -> Value {
        let param = self.nodes.push(Node::new(Op::Param(region), ty, &[]));
        self[region].params.push(param);
        param
    }

    /// A label with no regions or results, which no node has yet.
    pub fn add_label(&mut self) -> Label {
        self.controls.push(Control::default())
    }

    pub fn add_result(&mut self, label: Label, ty: Type) -> Value {
        let result = self.nodes.push(Node::new(Op::Result(label), ty, &[]));
        self[label].results.push(result);
        result
    }

    /// Adds a result for each model, with its type, name and flags.
    pub fn add_results_like(&mut self, label: Label, models: &[Value]) -> Values {
        let copy = |&model: &Value| self.nodes.push(Node { op: Op::Result(label), ..self[model].clone() });
        let results: Values = models.iter().map(copy).collect();
        self[label].results.extend_from_slice(&results);
        results
    }

    /// The one node of a [floating](Properties::FLOATING) op.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is(Properties::FLOATING));
        *self.floating.entry((op, ty)).or_insert_with(|| self.nodes.push(Node::new(op, ty, &[])))
    }

    /// Whether the function has ever asked for this floating node.
    pub fn mentions(&self, op: Op, ty: Type) -> bool {
        self.floating.contains_key(&(op, ty))
    }

    /// The constant with these bits, cut to the type's width, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.scalar().map_or(u64::MAX, Scalar::mask)), ty)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, value as u64)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, ty.scalar().unwrap_or(Scalar::F64).float_bits(value))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    /// The constant with these lanes, each cut to the scalar's width.
    pub fn constant_vector(&mut self, scalar: Scalar, lanes: &[u64]) -> Value {
        let ty = Type::Number(scalar, lanes.len() as u8);
        let lanes: SmallVec<[u64; 16]> = lanes.iter().map(|lane| lane & scalar.mask()).collect();
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.constant(ty, lanes[0]);
        }
        let list = self.list_ids.get(&lanes[..]).copied().unwrap_or_else(|| {
            let list = self.lists.push(lanes[..].into());
            self.list_ids.insert(lanes[..].into(), list);
            list
        });
        self.floating(Op::ConstVector(list), ty)
    }

    /// This function's node for a floating node of another.
    pub fn import(&mut self, other: &Function, value: Value) -> Value {
        match (other[value].op, other.ty(value)) {
            (Op::ConstVector(list), Type::Number(scalar, _)) => self.constant_vector(scalar, &other[list]),
            (op, ty) => self.floating(op, ty),
        }
    }

    /// The bits of a constant whose lanes are all the same.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// [`Self::as_constant`], read as two's complement.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        Some(self.ty(value).scalar()?.signed(self.as_constant(value)?))
    }

    /// The bits of one lane of any constant scalar or vector.
    #[inline]
    pub fn constant_lane(&self, value: Value, lane: usize) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            Op::ConstVector(list) => self[list].get(lane).copied(),
            _ => None,
        }
    }

    /// The regions that a node owns.
    #[inline]
    pub fn regions_of(&self, value: Value) -> &[Region] {
        self[value].op.label().map_or(&[], |label| &self[label].regions)
    }

    /// The results or loop parameters that take what a region's exit gives. `owner` is the region's construct.
    pub fn receivers(&self, region: Region, owner: Option<Value>) -> &[Value] {
        match (self[region].exit.target, owner.map(|owner| self[owner].op)) {
            (Target::Yield, Some(Op::Loop(_))) => &self[region].params,
            (Target::Break(label), _) | (Target::Yield, Some(Op::Block(label) | Op::If(label) | Op::Switch(label))) => {
                &self[label].results
            }
            _ => &[],
        }
    }

    /// The variable, global or parameter that a reference is a part of.
    pub fn variable_of(&self, mut reference: Value) -> Value {
        while self[reference].op == Op::Access {
            reference = self[reference].args[0];
        }
        reference
    }

    /// Visits each node in a region at any depth, in program order, a construct before its contents.
    pub fn walk(&self, region: Region, visit: &mut impl FnMut(Value)) {
        for &value in &self[region].nodes {
            visit(value);
            for &inner in self.regions_of(value) {
                self.walk(inner, visit);
            }
        }
    }

    /// Visits a region and each one inside it, outer ones first.
    pub fn walk_regions(&self, region: Region, visit: &mut impl FnMut(Region)) {
        visit(region);
        for &value in &self[region].nodes {
            for &inner in self.regions_of(value) {
                self.walk_regions(inner, visit);
            }
        }
    }
}

macro_rules! arenas {
    ($($key:ty => $field:ident: $data:ty,)*) => {$(
        impl Index<$key> for Function {
            type Output = $data;
            #[inline]
            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Function {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    )*};
}

arenas! {
    Value => nodes: Node,
    Region => regions: RegionData,
    Label => controls: Control,
}

impl Index<List> for Function {
    type Output = [u64];
    fn index(&self, list: List) -> &[u64] {
        &self.lists[list]
    }
}
