//! Keeps each operation at least as precise as the source made it.
//!
//! GLSL ES computes an operation at the highest precision among its operands, and a literal has none. So putting a
//! variable's value in its place can lower the precision of what uses it. One operand then goes through a variable
//! again:
//!
//! ```text
//! highp float offset = 4096.0;       %sum = fadd %level, 4096.0 [highp]       highp float t = 4096.0;
//! sum = level + offset;         =>                                       =>   sum = level + t;
//! ```
//!
//! Such a variable is a `Bitcast` to the same type, as [`is_copy`] tells.

use cruller_ir::shader::{Intrinsic, Qualifier, QualifierKind, Qualifiers};
use cruller_ir::{Flags, Function, Module, Node, Op, Properties, Region, Scalar, SecondaryMap, Type, Value};

use crate::dialect::Dialect;
use crate::plan::for_each_transfer;

/// `lowp`, `mediump` or `highp`, in that order, after none at all.
pub type Precision = Option<Qualifier>;

pub fn declared(qualifiers: &Qualifiers) -> Precision {
    qualifiers.of_kind(QualifierKind::Precision)
}

pub fn flagged(flags: Flags) -> Precision {
    [(Flags::HIGHP, Qualifier::HighP), (Flags::MEDIUMP, Qualifier::MediumP), (Flags::LOWP, Qualifier::LowP)]
        .into_iter()
        .find_map(|(flag, word)| flags.contains(flag).then_some(word))
}

/// Whether a node exists only to be a variable of its own precision.
pub fn is_copy(function: &Function, node: &Node) -> bool {
    node.op == Op::Bitcast && function.ty(node.args[0]) == node.ty
}

/// The precision that each value of a function has as it is written.
#[derive(Default)]
pub struct Precisions {
    of: SecondaryMap<Value, Precision>,
    /// The highest that the function uses, which serves for a variable that holds only constants.
    pub ceiling: Precision,
}

impl Precisions {
    pub fn settle(function: &mut Function, module: &Module, dialect: Dialect) -> Self {
        if !dialect.has_precision {
            return Self::default();
        }
        // Outside GLSL ES, whatever has no precision is `highp`.
        let unstated = module.shader.as_ref().is_some_and(|shader| !shader.is_es()).then_some(Qualifier::HighP);
        let mut solver = Solver { module, unstated, found: Self::default(), changed: true };
        for (value, node) in &function.nodes {
            let precision = match node.op {
                Op::Global(id) => declared(&module[id].qualifiers).or(unstated),
                Op::Param(region) if region == function.body => flagged(node.flags).or(unstated),
                _ => None,
            };
            solver.found.of[value] = precision;
            solver.found.ceiling = solver.found.ceiling.max(precision).max(flagged(node.flags));
        }
        let mut regions = Vec::new();
        function.walk_regions(function.body, &mut |region| regions.push(region));
        while std::mem::take(&mut solver.changed) {
            function.walk(function.body, &mut |value| solver.raise(value, solver.of_node(function, &function[value])));
            for_each_transfer(function, |receiver, given| {
                let wanted = solver.for_constant(function, &function[receiver], given);
                solver.raise(receiver, solver.found.of[given].max(wanted));
            });
        }
        regions.into_iter().for_each(|region| solver.add_copies(function, region));
        solver.found
    }

    pub fn of(&self, value: Value) -> Precision {
        self.of[value]
    }
}

struct Solver<'a> {
    module: &'a Module,
    unstated: Precision,
    found: Precisions,
    changed: bool,
}

impl Solver<'_> {
    fn raise(&mut self, value: Value, precision: Precision) {
        if precision > self.found.of[value] {
            self.found.of[value] = precision;
            self.changed = true;
        }
    }

    fn of_node(&self, function: &Function, node: &Node) -> Precision {
        if node.ty.is_bool() || node.ty == Type::Void {
            return None;
        }
        let types = &self.module.types;
        let whole = node.args.first().map(|&whole| function.ty(whole)).map(|ty| types.pointee(ty).unwrap_or(ty));
        let member = |id, index: u64| {
            let members: &[_] = &types.structs[id].members;
            declared(&members[index as usize].qualifiers).or(self.unstated)
        };
        match (node.op, whole) {
            (Op::Access, Some(Type::Struct(id))) => member(id, function.as_constant(node.args[1])?),
            (Op::Extract(index), Some(Type::Struct(id))) => member(id, index.into()),
            _ if inherits(function, node) => self.inherited(node).max(self.wanted(function, node)),
            _ => flagged(node.flags).or(self.unstated).or(self.inherited(node)),
        }
    }

    /// What the operands give an operation.
    fn inherited(&self, node: &Node) -> Precision {
        deciding_operands(node).iter().map(|&arg| self.found.of[arg]).max().flatten()
    }

    /// The least that will do. Moving data loses nothing, except the digits of a constant.
    fn wanted(&self, function: &Function, node: &Node) -> Precision {
        use Op::*;
        match node.op {
            Access | Load(_) | Extract(_) | ExtractDynamic | Swizzle | Splat => None,
            Construct | Insert(_) | InsertDynamic | Select => {
                self.inherited(node)?;
                deciding_operands(node).iter().map(|&arg| self.for_constant(function, node, arg)).max().flatten()
            }
            _ => flagged(node.flags).or(self.unstated),
        }
    }

    /// What a node needs in order to hold this operand, if that is a constant.
    fn for_constant(&self, function: &Function, node: &Node, operand: Value) -> Precision {
        let ty = function.ty(operand);
        let is_coarse = |bits: u64| match ty.scalar() {
            Some(scalar) if scalar.is_float() => {
                scalar.float(bits).abs() < 2.0 && (scalar.float(bits) * 256.0).fract() == 0.0
            }
            scalar => scalar.unwrap_or(Scalar::I64).signed(bits).unsigned_abs() < 256,
        };
        let mut lanes = (0..ty.lanes().into()).filter_map(|lane| function.constant_lane(operand, lane));
        flagged(node.flags).or(self.found.ceiling).filter(|_| !lanes.all(is_coarse))
    }

    fn add_copies(&mut self, function: &mut Function, region: Region) {
        for value in std::mem::take(&mut function[region].nodes) {
            let node = &function[value];
            let wanted = self.wanted(function, node);
            if inherits(function, node) && wanted > self.inherited(node).or(self.unstated) && !is_copy(function, node) {
                let is_number = |&&arg: &&Value| match function.ty(arg) {
                    Type::Number(scalar, _) | Type::Matrix { scalar, .. } => scalar != Scalar::Bool,
                    _ => false,
                };
                let candidates = deciding_operands(node).iter().filter(is_number);
                if let Some(&operand) = candidates.min_by_key(|&&arg| !function[arg].op.is(Properties::FLOATING)) {
                    let flags = node.flags & Flags::PRECISE;
                    let copy = Node { flags, ..Node::new(Op::Bitcast, function.ty(operand), &[operand]) };
                    let copy = function.nodes.push(copy);
                    self.found.of[copy] = wanted;
                    function[region].nodes.push(copy);
                    function[value].args.iter_mut().filter(|arg| **arg == operand).for_each(|arg| *arg = copy);
                }
            }
            function[region].nodes.push(value);
        }
    }
}

/// Whether GLSL takes a node's precision from its operands, and not from a declaration.
fn inherits(function: &Function, node: &Node) -> bool {
    match node.op {
        Op::Intrinsic(intrinsic) => {
            let is_handle = |&first: &Value| matches!(function.ty(first), Type::Opaque(_) | Type::Ref(_));
            node.ty != Type::Void && !node.args.first().is_none_or(is_handle) && !converts_packed(intrinsic)
        }
        Op::Texture(_) => false,
        Op::Construct | Op::Insert(_) | Op::Select if matches!(node.ty, Type::Struct(_)) => false,
        op => op.is_pure() || matches!(op, Op::Load(_)),
    }
}

/// The packing functions declare the precision of their results.
fn converts_packed(intrinsic: Intrinsic) -> bool {
    (Intrinsic::PackUnorm2x16..=Intrinsic::UnpackHalf2x16).contains(&intrinsic)
}

/// Not an index, a shift count, a condition or the number of a lane.
fn deciding_operands(node: &Node) -> &[Value] {
    use Op::*;
    match node.op {
        Access | ExtractDynamic | Swizzle | Shl | LShr | AShr | Texture(_) => &node.args[..1],
        Intrinsic(_) if node.op.is(Properties::CONVERGENT) => &node.args[..node.args.len().min(1)],
        InsertDynamic => &node.args[..2],
        Select => &node.args[1..],
        _ => &node.args,
    }
}
