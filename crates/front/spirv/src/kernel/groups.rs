//! What the items of a work-group or a sub-group do together.

use cruller_builtins as c;
use cruller_ir::{Scope, Value};
use cruller_spirv_tables::{GROUP_FOLDS, GROUP_FUNCTIONS, GROUP_SPANS};
use spirv::Op as S;

use crate::Result;
use crate::body::{Body, Computation};

impl Body<'_, '_, '_> {
    /// Reads an instruction, if it is one of these.
    pub(super) fn group_function(&mut self, it: Computation) -> Result<Option<Value>> {
        let Some((&scope, operands)) = it.operands.0.split_first() else { return Ok(None) };
        let span = || {
            GROUP_SPANS
                .iter()
                .find(|row| operands.first() == Some(&(row.0 as u32)))
                .ok_or("this group operation is not supported")
        };
        let (name, mut args) = match it.op {
            S::GroupAsyncCopy => {
                let args = self.arguments(operands, false)?;
                return self.builtin("async_work_group_strided_copy", &args, it.ty).map(Some);
            }
            S::GroupNonUniformBallotBitCount => (span()?.2.into(), self.arguments(&operands[1..], false)?),
            op if let Some(&(_, fold, is_signed)) = GROUP_FOLDS.iter().find(|row| row.0 == op) => {
                (format!("{}_{fold}", span()?.1), self.arguments(&operands[1..], is_signed)?)
            }
            op if let Some(&(_, name)) = GROUP_FUNCTIONS.iter().find(|row| row.0 == op) => {
                (name.into(), self.arguments(operands, false)?)
            }
            _ => return Ok(None),
        };
        // A work-item's local id is a vector here, and a list of arguments there.
        if let [_, (id, c::Type::Number(scalar, lanes @ 2..))] = args[..] {
            args.pop();
            for lane in 0..lanes {
                args.push((self.extract(id, lane.into())?, c::Type::Number(scalar, 1)));
            }
        }
        let group = if self.scope(scope) == Scope::Subgroup { "sub" } else { "work" };
        self.builtin(&format!("{group}_group_{name}"), &args, it.ty).map(Some)
    }
}
