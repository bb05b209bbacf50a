//! Atomics, barriers and sub-group operations.

use cruller_ir::shader::Intrinsic as I;
use cruller_ir::{Atomic, Scope};
use spirv::GroupOperation::{self, ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
use spirv::{MemorySemantics, Op as S};

use crate::Kind::{self, Any, Bool, Float, Signed, Unsigned};
use GroupForm::{Over, Plain, Toward};

table! {
    /// The instruction for an atomic access.
    atomic_to_spirv, atomic_from_spirv: Atomic => S {
        (Atomic::Load) => (S::AtomicLoad),
        (Atomic::Store) => (S::AtomicStore),
        (Atomic::Exchange) => (S::AtomicExchange),
        (Atomic::CompareExchange) => (S::AtomicCompareExchange),
        (Atomic::CompareExchange) => (S::AtomicCompareExchangeWeak),
        (Atomic::Add) => (S::AtomicIAdd),
        (Atomic::And) => (S::AtomicAnd),
        (Atomic::Or) => (S::AtomicOr),
        (Atomic::Xor) => (S::AtomicXor),
        (Atomic::SMin) => (S::AtomicSMin),
        (Atomic::SMax) => (S::AtomicSMax),
        (Atomic::UMin) => (S::AtomicUMin),
        (Atomic::UMax) => (S::AtomicUMax),
        (Atomic::FAdd) => (S::AtomicFAddEXT),
        (Atomic::FMin) => (S::AtomicFMinEXT),
        (Atomic::FMax) => (S::AtomicFMaxEXT),
    }
}

table! {
    /// The instruction to apply to a pointer to a texel.
    image_atomic_to_spirv, image_atomic_from_spirv: (I, Kind) => S {
        (I::ImageAtomicAdd, Any) => (S::AtomicIAdd),
        (I::ImageAtomicAdd, Float) => (S::AtomicFAddEXT),
        (I::ImageAtomicMin, Signed) => (S::AtomicSMin),
        (I::ImageAtomicMin, Unsigned) => (S::AtomicUMin),
        (I::ImageAtomicMax, Signed) => (S::AtomicSMax),
        (I::ImageAtomicMax, Unsigned) => (S::AtomicUMax),
        (I::ImageAtomicAnd, Any) => (S::AtomicAnd),
        (I::ImageAtomicOr, Any) => (S::AtomicOr),
        (I::ImageAtomicXor, Any) => (S::AtomicXor),
        (I::ImageAtomicExchange, Any) => (S::AtomicExchange),
        (I::ImageAtomicCompSwap, Any) => (S::AtomicCompareExchange),
    }
}

table! {
    /// The instruction to apply to a counter. All give the old value, but GLSL's decrement gives the new one.
    counter_to_spirv, counter_from_spirv: I => S {
        (I::AtomicCounter) => (S::AtomicLoad),
        (I::AtomicCounterIncrement) => (S::AtomicIIncrement),
        (I::AtomicCounterDecrement) => (S::AtomicIDecrement),
        (I::AtomicCounterAdd) => (S::AtomicIAdd),
        (I::AtomicCounterSubtract) => (S::AtomicISub),
        (I::AtomicCounterMin) => (S::AtomicUMin),
        (I::AtomicCounterMax) => (S::AtomicUMax),
        (I::AtomicCounterAnd) => (S::AtomicAnd),
        (I::AtomicCounterOr) => (S::AtomicOr),
        (I::AtomicCounterXor) => (S::AtomicXor),
        (I::AtomicCounterExchange) => (S::AtomicExchange),
        (I::AtomicCounterCompSwap) => (S::AtomicCompareExchange),
    }
}

table! {
    /// Which invocations a barrier concerns.
    scope_to_spirv, scope_from_spirv: Scope => spirv::Scope {
        (Scope::Subgroup) => (spirv::Scope::Subgroup),
        (Scope::Workgroup) => (spirv::Scope::Workgroup),
        (Scope::Device) => (spirv::Scope::Device),
    }
}

/// Every kind of memory that both Vulkan and OpenGL have.
pub const SHADER_MEMORY: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::WORKGROUP_MEMORY).union(MemorySemantics::IMAGE_MEMORY);

/// GLSL's fences, each before any that does more.
pub const FENCES: [(I, Scope, MemorySemantics); 10] = [
    (I::SubgroupMemoryBarrierBuffer, Scope::Subgroup, MemorySemantics::UNIFORM_MEMORY),
    (I::SubgroupMemoryBarrierShared, Scope::Subgroup, MemorySemantics::WORKGROUP_MEMORY),
    (I::SubgroupMemoryBarrierImage, Scope::Subgroup, MemorySemantics::IMAGE_MEMORY),
    (I::SubgroupMemoryBarrier, Scope::Subgroup, SHADER_MEMORY),
    (I::MemoryBarrierShared, Scope::Device, MemorySemantics::WORKGROUP_MEMORY),
    (I::GroupMemoryBarrier, Scope::Workgroup, SHADER_MEMORY.union(MemorySemantics::ATOMIC_COUNTER_MEMORY)),
    (I::MemoryBarrierBuffer, Scope::Device, MemorySemantics::UNIFORM_MEMORY),
    (I::MemoryBarrierImage, Scope::Device, MemorySemantics::IMAGE_MEMORY),
    (I::MemoryBarrierAtomicCounter, Scope::Device, MemorySemantics::ATOMIC_COUNTER_MEMORY),
    (I::MemoryBarrier, Scope::Device, SHADER_MEMORY.union(MemorySemantics::ATOMIC_COUNTER_MEMORY)),
];

/// What a sub-group instruction takes besides its scope and the arguments of the GLSL call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupForm {
    Plain,
    /// A literal before the arguments.
    Over(GroupOperation),
    /// A constant after them.
    Toward(u32),
}

table! {
    /// The instruction for a sub-group function that does no arithmetic.
    subgroup_to_spirv, subgroup_from_spirv: I => (S, GroupForm) {
        (I::SubgroupElect) => (S::GroupNonUniformElect, Plain),
        (I::SubgroupAll) => (S::GroupNonUniformAll, Plain),
        (I::SubgroupAny) => (S::GroupNonUniformAny, Plain),
        (I::SubgroupAllEqual) => (S::GroupNonUniformAllEqual, Plain),
        (I::SubgroupBroadcast) => (S::GroupNonUniformBroadcast, Plain),
        (I::SubgroupBroadcastFirst) => (S::GroupNonUniformBroadcastFirst, Plain),
        (I::SubgroupBallot) => (S::GroupNonUniformBallot, Plain),
        (I::SubgroupInverseBallot) => (S::GroupNonUniformInverseBallot, Plain),
        (I::SubgroupBallotBitExtract) => (S::GroupNonUniformBallotBitExtract, Plain),
        (I::SubgroupBallotBitCount) => (S::GroupNonUniformBallotBitCount, Over(Reduce)),
        (I::SubgroupBallotInclusiveBitCount) => (S::GroupNonUniformBallotBitCount, Over(InclusiveScan)),
        (I::SubgroupBallotExclusiveBitCount) => (S::GroupNonUniformBallotBitCount, Over(ExclusiveScan)),
        (I::SubgroupBallotFindLsb) => (S::GroupNonUniformBallotFindLSB, Plain),
        (I::SubgroupBallotFindMsb) => (S::GroupNonUniformBallotFindMSB, Plain),
        (I::SubgroupShuffle) => (S::GroupNonUniformShuffle, Plain),
        (I::SubgroupShuffleXor) => (S::GroupNonUniformShuffleXor, Plain),
        (I::SubgroupShuffleUp) => (S::GroupNonUniformShuffleUp, Plain),
        (I::SubgroupShuffleDown) => (S::GroupNonUniformShuffleDown, Plain),
        (I::SubgroupQuadBroadcast) => (S::GroupNonUniformQuadBroadcast, Plain),
        (I::SubgroupQuadSwapHorizontal) => (S::GroupNonUniformQuadSwap, Toward(0)),
        (I::SubgroupQuadSwapVertical) => (S::GroupNonUniformQuadSwap, Toward(1)),
        (I::SubgroupQuadSwapDiagonal) => (S::GroupNonUniformQuadSwap, Toward(2)),
    }
}

table! {
    /// The instruction for a reduction, which also serves the scans in its column of [`SCANS`].
    reduction_to_spirv, reduction_from_spirv: (I, Kind) => S {
        (I::SubgroupAdd, Any) => (S::GroupNonUniformIAdd),
        (I::SubgroupAdd, Float) => (S::GroupNonUniformFAdd),
        (I::SubgroupMul, Any) => (S::GroupNonUniformIMul),
        (I::SubgroupMul, Float) => (S::GroupNonUniformFMul),
        (I::SubgroupMin, Signed) => (S::GroupNonUniformSMin),
        (I::SubgroupMin, Unsigned) => (S::GroupNonUniformUMin),
        (I::SubgroupMin, Float) => (S::GroupNonUniformFMin),
        (I::SubgroupMax, Signed) => (S::GroupNonUniformSMax),
        (I::SubgroupMax, Unsigned) => (S::GroupNonUniformUMax),
        (I::SubgroupMax, Float) => (S::GroupNonUniformFMax),
        (I::SubgroupAnd, Any) => (S::GroupNonUniformBitwiseAnd),
        (I::SubgroupAnd, Bool) => (S::GroupNonUniformLogicalAnd),
        (I::SubgroupOr, Any) => (S::GroupNonUniformBitwiseOr),
        (I::SubgroupOr, Bool) => (S::GroupNonUniformLogicalOr),
        (I::SubgroupXor, Any) => (S::GroupNonUniformBitwiseXor),
        (I::SubgroupXor, Bool) => (S::GroupNonUniformLogicalXor),
    }
}

/// The sub-group functions that do arithmetic. The first row holds the reductions.
pub const SCANS: [(GroupOperation, [I; 7]); 4] = [
    (
        Reduce,
        [I::SubgroupAdd, I::SubgroupMul, I::SubgroupMin, I::SubgroupMax, I::SubgroupAnd, I::SubgroupOr, I::SubgroupXor],
    ),
    (
        InclusiveScan,
        [
            I::SubgroupInclusiveAdd,
            I::SubgroupInclusiveMul,
            I::SubgroupInclusiveMin,
            I::SubgroupInclusiveMax,
            I::SubgroupInclusiveAnd,
            I::SubgroupInclusiveOr,
            I::SubgroupInclusiveXor,
        ],
    ),
    (
        ExclusiveScan,
        [
            I::SubgroupExclusiveAdd,
            I::SubgroupExclusiveMul,
            I::SubgroupExclusiveMin,
            I::SubgroupExclusiveMax,
            I::SubgroupExclusiveAnd,
            I::SubgroupExclusiveOr,
            I::SubgroupExclusiveXor,
        ],
    ),
    (
        ClusteredReduce,
        [
            I::SubgroupClusteredAdd,
            I::SubgroupClusteredMul,
            I::SubgroupClusteredMin,
            I::SubgroupClusteredMax,
            I::SubgroupClusteredAnd,
            I::SubgroupClusteredOr,
            I::SubgroupClusteredXor,
        ],
    ),
];
