//! What the items of a work-group or a sub-group do together.

use cruller_builtins as c;
use cruller_ir::{Scope, Value};
use spirv::{GroupOperation, Op as S};

use crate::Result;
use crate::body::{Body, Computation};

/// The end of each builtin's name. Its first operand is a value, and any others are indices.
const PLAIN: [(S, &str); 19] = [
    (S::GroupAll, "all"),
    (S::GroupAny, "any"),
    (S::GroupBroadcast, "broadcast"),
    (S::GroupNonUniformElect, "elect"),
    (S::GroupNonUniformAll, "non_uniform_all"),
    (S::GroupNonUniformAny, "non_uniform_any"),
    (S::GroupNonUniformAllEqual, "non_uniform_all_equal"),
    (S::GroupNonUniformBroadcast, "non_uniform_broadcast"),
    (S::GroupNonUniformBroadcastFirst, "broadcast_first"),
    (S::GroupNonUniformBallot, "ballot"),
    (S::GroupNonUniformInverseBallot, "inverse_ballot"),
    (S::GroupNonUniformBallotBitExtract, "ballot_bit_extract"),
    (S::GroupNonUniformBallotFindLSB, "ballot_find_lsb"),
    (S::GroupNonUniformBallotFindMSB, "ballot_find_msb"),
    (S::GroupNonUniformShuffle, "shuffle"),
    (S::GroupNonUniformShuffleXor, "shuffle_xor"),
    (S::GroupNonUniformShuffleUp, "shuffle_up"),
    (S::GroupNonUniformShuffleDown, "shuffle_down"),
    (S::GroupNonUniformRotateKHR, "rotate"),
];

/// What each instruction folds with, and whether it reads integers as signed.
const FOLDS: [(S, &str, bool); 8] = [
    (S::GroupIAdd, "add", true),
    (S::GroupFAdd, "add", true),
    (S::GroupSMin, "min", true),
    (S::GroupUMin, "min", false),
    (S::GroupFMin, "min", true),
    (S::GroupSMax, "max", true),
    (S::GroupUMax, "max", false),
    (S::GroupFMax, "max", true),
];

/// The builtins that fold, and those that count bits of a ballot.
const SPANS: [(GroupOperation, &str, &str); 3] = [
    (GroupOperation::Reduce, "reduce", "ballot_bit_count"),
    (GroupOperation::InclusiveScan, "scan_inclusive", "ballot_inclusive_scan"),
    (GroupOperation::ExclusiveScan, "scan_exclusive", "ballot_exclusive_scan"),
];

impl Body<'_, '_, '_> {
    /// Reads an instruction, if it is one of these.
    pub(super) fn group_function(&mut self, it: Computation) -> Result<Option<Value>> {
        let Some((&scope, operands)) = it.operands.0.split_first() else { return Ok(None) };
        let span = || {
            SPANS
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
            op if let Some(&(_, fold, is_signed)) = FOLDS.iter().find(|row| row.0 == op) => {
                (format!("{}_{fold}", span()?.1), self.arguments(&operands[1..], is_signed)?)
            }
            op if let Some(&(_, name)) = PLAIN.iter().find(|row| row.0 == op) => {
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
