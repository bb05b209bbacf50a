//! The builtins of OpenCL C that are instructions or variables in SPIR-V.

use cruller_ir::kernel::ArgumentKind;
use spirv::{BuiltIn, Dim, GroupOperation, Op as S, OpenclStd100Op};

/// The builtin that an extended instruction is named after.
pub fn builtin_name(op: OpenclStd100Op) -> String {
    let name = format!("{op:?}");
    match op {
        OpenclStd100Op::fclamp => "clamp",
        OpenclStd100Op::fmax_common => "max",
        OpenclStd100Op::fmin_common => "min",
        _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(&name),
    }
    .into()
}

table! {
    /// An image's dimension, whether it holds depths, and whether it is an array.
    image_to_spirv, image_from_spirv: ArgumentKind => (Dim, bool, bool) {
        (ArgumentKind::Image1d) => (Dim::Dim1D, false, false),
        (ArgumentKind::Image1dBuffer) => (Dim::DimBuffer, false, false),
        (ArgumentKind::Image1dArray) => (Dim::Dim1D, false, true),
        (ArgumentKind::Image2d) => (Dim::Dim2D, false, false),
        (ArgumentKind::Image2dDepth) => (Dim::Dim2D, true, false),
        (ArgumentKind::Image2dArray) => (Dim::Dim2D, false, true),
        (ArgumentKind::Image2dArrayDepth) => (Dim::Dim2D, true, true),
        (ArgumentKind::Image3d) => (Dim::Dim3D, false, false),
    }
}

/// The built-in variables that the library computes.
pub const DERIVED_QUERIES: [(BuiltIn, &str); 12] = [
    (BuiltIn::GlobalLinearId, "get_global_linear_id"),
    (BuiltIn::LocalInvocationIndex, "get_local_linear_id"),
    (BuiltIn::SubgroupSize, "get_sub_group_size"),
    (BuiltIn::NumSubgroups, "get_num_sub_groups"),
    (BuiltIn::NumEnqueuedSubgroups, "get_enqueued_num_sub_groups"),
    (BuiltIn::SubgroupId, "get_sub_group_id"),
    (BuiltIn::SubgroupLocalInvocationId, "get_sub_group_local_id"),
    (BuiltIn::SubgroupEqMask, "get_sub_group_eq_mask"),
    (BuiltIn::SubgroupGeMask, "get_sub_group_ge_mask"),
    (BuiltIn::SubgroupGtMask, "get_sub_group_gt_mask"),
    (BuiltIn::SubgroupLeMask, "get_sub_group_le_mask"),
    (BuiltIn::SubgroupLtMask, "get_sub_group_lt_mask"),
];

/// The builtins whose names go on from `work_group_` or `sub_group_`. Its first operand is a value, and any others are indices.
pub const GROUP_FUNCTIONS: [(S, &str); 19] = [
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
pub const GROUP_FOLDS: [(S, &str, bool); 8] = [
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
pub const GROUP_SPANS: [(GroupOperation, &str, &str); 3] = [
    (GroupOperation::Reduce, "reduce", "ballot_bit_count"),
    (GroupOperation::InclusiveScan, "scan_inclusive", "ballot_inclusive_scan"),
    (GroupOperation::ExclusiveScan, "scan_exclusive", "ballot_exclusive_scan"),
];

/// SPIR-V counts channel orders from `CL_R`, and types from `CL_SNORM_INT8`.
pub const FIRST_ORDER: u64 = 0x10b0;
/// See [`FIRST_ORDER`].
pub const FIRST_DATA_TYPE: u64 = 0x10d0;
