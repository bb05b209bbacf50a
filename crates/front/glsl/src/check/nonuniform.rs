//! `nonuniformEXT`. The mark spreads from an integer to all that is computed from it, and reaches the IR only where it
//! matters: around an index into an array of descriptors.

use cruller_ir::shader::{Intrinsic, Opaque, Qualifier};
use cruller_ir::{EntitySet, Op, Space, Type};

use super::{Checked, Checker};
use crate::tree::{ExprId, Kind, VariableId};

#[derive(Default)]
pub struct Marks {
    pub exprs: EntitySet<ExprId>,
    pub variables: EntitySet<VariableId>,
}

impl Checker<'_> {
    /// `nonuniformEXT(operand)`
    pub fn nonuniform(&mut self, operand: ExprId) -> Checked<ExprId> {
        self.marks.exprs.insert(operand);
        let node = &self.program[operand];
        match (node.kind, node.args.clone()) {
            (Kind::Op(Op::Intrinsic(Intrinsic::Combine)), handles) => {
                handles.into_iter().try_for_each(|handle| self.nonuniform(handle).map(drop))?;
            }
            (Kind::Part, args) => {
                self.nonuniform(args[0])?;
                self.marks.exprs.insert(args[1]);
                self.program.exprs[operand].args[1] = self.marked_index(args[0], args[1])?;
            }
            _ => {}
        }
        Ok(operand)
    }

    /// Whether each element of an array is a handle or a block that the application binds.
    pub(super) fn holds_descriptors(&self, array: ExprId) -> bool {
        let Kind::Variable(id) = self.program[array].kind else { return false };
        let variable = &self.program[id];
        let is_block =
            variable.qualifiers.has(Qualifier::Block) && matches!(variable.space, Space::Constant | Space::Global);
        let element = self.program.types.innermost(variable.ty);
        is_block && element != variable.ty || matches!(element, Type::Opaque(handle) if handle != Opaque::AtomicCounter)
    }

    /// `index` as it must stand between the brackets after `array`.
    pub(super) fn marked_index(&mut self, array: ExprId, index: ExprId) -> Checked<ExprId> {
        let (mark, node) = (Op::Intrinsic(Intrinsic::NonUniform), &self.program[index]);
        let is_wanted = self.marks.exprs.contains(index) && node.constant.is_none() && node.kind != Kind::Op(mark);
        if is_wanted && self.holds_descriptors(array) { self.op(mark, node.ty, &[index], node.span) } else { Ok(index) }
    }

    /// Marks a new node if any operand is marked, and the variable that it writes.
    pub(super) fn spread_marks(&mut self, expr: ExprId) {
        let node = &self.program[expr];
        if node.args.iter().any(|&arg| self.marks.exprs.contains(arg)) {
            self.marks.exprs.insert(expr);
            if let Some(id) = (node.kind == Kind::Assign).then(|| self.program.root(node.args[0])).flatten() {
                self.marks.variables.insert(id);
            }
        }
    }
}
