//! The functions of the library that SPIR-V has instructions for: maths, images, and what groups do together.

use std::sync::LazyLock;

use cruller_builtins as c;
use cruller_ir::{Function, Node, Scalar, Scope, Type};
use cruller_spirv_tables::{
    DERIVED_QUERIES, GROUP_FOLDS, GROUP_FUNCTIONS, GROUP_SPANS, GroupForm, Opcode, builtin_name,
};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Op as S, OpenclStd100Op as C};

use crate::body::Body;
use crate::sections::{Id, Ids};

/// The extended instructions on floats, by the names of their builtins.
static MATHS: LazyLock<FxHashMap<String, C>> =
    LazyLock::new(|| (0..=C::fast_normalize as u32).filter_map(C::from_u32).map(|op| (builtin_name(op), op)).collect());

pub enum Native {
    Maths(C),
    Query(BuiltIn),
    Group(Scope, S, GroupForm),
    ReadImage,
    WriteImage,
}

/// What a function is in SPIR-V, if it is one of these.
pub fn native(function: &Function) -> Option<Native> {
    use c::Scalar::{Uchar, Uint, Ulong, Ushort};

    let instance = c::Instance::from_symbol(&function.name)?;
    let (name, is_signed) =
        (instance.name(), !matches!(instance.result(), c::Type::Number(Uchar | Ushort | Uint | Ulong, _)));
    let params: Vec<Type> = function.params().iter().map(|&param| function.ty(param)).collect();
    if let Some(&(built_in, _)) = DERIVED_QUERIES.iter().find(|row| row.1 == name) {
        return Some(Native::Query(built_in));
    }
    for (prefix, native) in [("read_image", Native::ReadImage), ("write_image", Native::WriteImage)] {
        if name.starts_with(prefix) {
            return Some(native);
        }
    }
    let groups = [("sub_group_", Scope::Subgroup), ("work_group_", Scope::Workgroup)];
    if let Some((name, scope)) =
        groups.into_iter().find_map(|(prefix, scope)| Some((name.strip_prefix(prefix)?, scope)))
    {
        if let Some(&(op, _)) = GROUP_FUNCTIONS.iter().find(|row| row.1 == name && row.0 != S::GroupNonUniformRotateKHR)
        {
            return (params.len() <= 2).then_some(Native::Group(scope, op, GroupForm::Plain));
        }
        let (span, fold) = name.rsplit_once('_')?;
        let over = GROUP_SPANS.iter().find(|row| row.1 == span)?.0;
        let suits = |&&(op, name, signed): &&(S, &str, bool)| {
            let is_float = matches!(op, S::GroupFAdd | S::GroupFMin | S::GroupFMax);
            name == fold && is_float == function.result.is_float() && (signed == is_signed || op == S::GroupIAdd)
        };
        return Some(Native::Group(scope, GROUP_FOLDS.iter().find(suits)?.0, GroupForm::Over(over)));
    }
    // Overloads that mix scalars with vectors call those that do not.
    let first = params.first().filter(|first| first.is_float())?;
    let is_uniform = params.iter().all(|param| param.lanes() == first.lanes() || matches!(param, Type::Ptr(_)));
    MATHS.get(name).filter(|_| is_uniform).map(|&op| Native::Maths(op))
}

impl Body<'_, '_> {
    pub(super) fn builtin(&mut self, callee: &Function, node: &Node) -> Id {
        match native(callee) {
            Some(Native::Maths(op)) => {
                let first = self.function.ty(node.args[0]);
                let out = if matches!(op, C::frexp | C::remquo | C::lgamma_r) {
                    first.with_scalar(Scalar::I32)
                } else {
                    first
                };
                let operand = |&arg| {
                    if self.function.ty(arg).scalar().is_some() { self.id(arg) } else { self.typed_pointer(arg, out) }
                };
                let operands: Ids = node.args.iter().map(operand).collect();
                self.emit(Opcode::OpenCl(op), node.ty, &operands)
            }
            Some(Native::Query(built_in)) => self.load_built_in(built_in, node.ty),
            Some(Native::Group(scope, op, form)) => self.group(scope, op, form, node),
            Some(Native::ReadImage) => self.read_image(node),
            Some(Native::WriteImage) => self.write_image(node),
            None => self.writer.refuse(format_args!("`{}`, which has no body here", callee.name)),
        }
    }

    /// OpenCL C has an `int` wherever SPIR-V has a `bool`.
    fn group(&mut self, scope: Scope, op: S, form: GroupForm, node: &Node) -> Id {
        let is_vote = matches!(op, S::GroupAll | S::GroupAny | S::GroupNonUniformAll | S::GroupNonUniformAny);
        let gives_bool = is_vote
            || matches!(
                op,
                S::GroupNonUniformElect
                    | S::GroupNonUniformAllEqual
                    | S::GroupNonUniformInverseBallot
                    | S::GroupNonUniformBallotBitExtract
            );
        let ([zero, one], mut operands) = ([0, 1].map(|word| self.writer.word(word)), self.args(node));
        if is_vote || op == S::GroupNonUniformBallot {
            operands[0] = self.emit(S::INotEqual, Type::BOOL, &[operands[0], zero]);
        }
        let ty = if gives_bool { Type::BOOL } else { node.ty };
        let result = if op as u32 >= S::GroupNonUniformElect as u32 {
            self.subgroup(op, form, ty, operands)
        } else {
            self.writer.out.require(Capability::Groups);
            let over = if let GroupForm::Over(over) = form { Some(over as u32) } else { None };
            let operands: Ids = [self.scope(scope)].into_iter().chain(over).chain(operands).collect();
            self.emit(op, ty, &operands)
        };
        if gives_bool { self.emit(S::Select, node.ty, &[result, one, zero]) } else { result }
    }
}
