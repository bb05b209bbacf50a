//! Instructions that compute a value.

use cruller_ir::shader::{Intrinsic as I, Operand, Read};
use cruller_ir::{Op, Scalar};
use spirv::{GlslStd450Op as G, ImageOperands, Op as S, OpenclStd100Op as C};

use Kind::{Any, Bool, Float, Signed, Unsigned};
use Opcode::{Core, Glsl};

/// An instruction of the core or of an extended set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Core(S),
    Glsl(G),
    OpenCl(C),
}

impl From<S> for Opcode {
    fn from(op: S) -> Self {
        Core(op)
    }
}

/// The scalars that a row is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// All that have no row of their own.
    Any,
    Bool,
    Signed,
    Unsigned,
    Float,
}

impl Kind {
    /// Finds the row for operands of this scalar.
    pub fn look_up<T>(scalar: Option<Scalar>, table: impl Fn(Self) -> Option<T>) -> Option<T> {
        let kind = match scalar {
            None => Any,
            Some(Scalar::Bool) => Bool,
            Some(scalar) if scalar.is_float() => Float,
            Some(scalar) if scalar.is_unsigned() => Unsigned,
            Some(_) => Signed,
        };
        table(kind).or_else(|| table(Any))
    }
}

table! {
    /// The instruction that takes the same operands as an op.
    op_to_spirv, op_from_spirv: (Op, Kind) => Opcode {
        (Op::IAdd, Any) => (Core(S::IAdd)),
        (Op::ISub, Any) => (Core(S::ISub)),
        (Op::IMul, Any) => (Core(S::IMul)),
        (Op::INeg, Any) => (Core(S::SNegate)),
        (Op::SDiv, Any) => (Core(S::SDiv)),
        (Op::UDiv, Any) => (Core(S::UDiv)),
        (Op::SRem, Any) => (Core(S::SRem)),
        (Op::URem, Any) => (Core(S::UMod)),
        (Op::And, Any) => (Core(S::BitwiseAnd)),
        (Op::Or, Any) => (Core(S::BitwiseOr)),
        (Op::Xor, Any) => (Core(S::BitwiseXor)),
        (Op::Not, Any) => (Core(S::Not)),
        (Op::Shl, Any) => (Core(S::ShiftLeftLogical)),
        (Op::LShr, Any) => (Core(S::ShiftRightLogical)),
        (Op::AShr, Any) => (Core(S::ShiftRightArithmetic)),
        (Op::PopCount, Any) => (Core(S::BitCount)),
        (Op::IEq, Any) => (Core(S::IEqual)),
        (Op::INe, Any) => (Core(S::INotEqual)),
        (Op::SLt, Any) => (Core(S::SLessThan)),
        (Op::SLe, Any) => (Core(S::SLessThanEqual)),
        (Op::ULt, Any) => (Core(S::ULessThan)),
        (Op::ULe, Any) => (Core(S::ULessThanEqual)),
        (Op::And, Bool) => (Core(S::LogicalAnd)),
        (Op::Or, Bool) => (Core(S::LogicalOr)),
        (Op::Not, Bool) => (Core(S::LogicalNot)),
        (Op::IEq, Bool) => (Core(S::LogicalEqual)),
        (Op::INe, Bool) => (Core(S::LogicalNotEqual)),
        (Op::Xor, Bool) => (Core(S::LogicalNotEqual)),
        (Op::FAdd, Any) => (Core(S::FAdd)),
        (Op::FSub, Any) => (Core(S::FSub)),
        (Op::FMul, Any) => (Core(S::FMul)),
        (Op::FDiv, Any) => (Core(S::FDiv)),
        (Op::FNeg, Any) => (Core(S::FNegate)),
        (Op::FEq, Any) => (Core(S::FOrdEqual)),
        (Op::FNe, Any) => (Core(S::FUnordNotEqual)),
        (Op::FLt, Any) => (Core(S::FOrdLessThan)),
        (Op::FLe, Any) => (Core(S::FOrdLessThanEqual)),
        (Op::ZExt, Any) => (Core(S::UConvert)),
        (Op::SExt, Any) => (Core(S::SConvert)),
        (Op::Trunc, Any) => (Core(S::SConvert)),
        (Op::FConvert, Any) => (Core(S::FConvert)),
        (Op::SToF, Any) => (Core(S::ConvertSToF)),
        (Op::UToF, Any) => (Core(S::ConvertUToF)),
        (Op::FToS, Any) => (Core(S::ConvertFToS)),
        (Op::FToU, Any) => (Core(S::ConvertFToU)),
        (Op::Any, Any) => (Core(S::Any)),
        (Op::All, Any) => (Core(S::All)),
        (Op::IAbs, Any) => (Glsl(G::SAbs)),
        (Op::SMin, Any) => (Glsl(G::SMin)),
        (Op::SMax, Any) => (Glsl(G::SMax)),
        (Op::UMin, Any) => (Glsl(G::UMin)),
        (Op::UMax, Any) => (Glsl(G::UMax)),
        (Op::Fma, Any) => (Glsl(G::Fma)),
        (Op::FAbs, Any) => (Glsl(G::FAbs)),
        (Op::Sqrt, Any) => (Glsl(G::Sqrt)),
        (Op::FastRsqrt, Any) => (Glsl(G::InverseSqrt)),
        (Op::FMin, Any) => (Glsl(G::FMin)),
        (Op::FMax, Any) => (Glsl(G::FMax)),
        (Op::Floor, Any) => (Glsl(G::Floor)),
        (Op::Ceil, Any) => (Glsl(G::Ceil)),
        (Op::RoundToZero, Any) => (Glsl(G::Trunc)),
        (Op::RoundToEven, Any) => (Glsl(G::RoundEven)),
    }
}

table! {
    /// What a kernel has in place of the extended instructions of [`op_to_spirv`].
    op_to_opencl, op_from_opencl: Op => C {
        (Op::IAbs) => (C::s_abs),
        (Op::SMulHigh) => (C::s_mul_hi),
        (Op::UMulHigh) => (C::u_mul_hi),
        (Op::SMin) => (C::s_min),
        (Op::SMax) => (C::s_max),
        (Op::UMin) => (C::u_min),
        (Op::UMax) => (C::u_max),
        (Op::RotateLeft) => (C::rotate),
        (Op::Clz) => (C::clz),
        (Op::Ctz) => (C::ctz),
        (Op::PopCount) => (C::popcount),
        (Op::Fma) => (C::fma),
        (Op::FAbs) => (C::fabs),
        (Op::Sqrt) => (C::sqrt),
        (Op::FMin) => (C::fmin),
        (Op::FMax) => (C::fmax),
        (Op::Floor) => (C::floor),
        (Op::Ceil) => (C::ceil),
        (Op::RoundToZero) => (C::trunc),
        (Op::RoundToEven) => (C::rint),
        (Op::FastRsqrt) => (C::rsqrt),
    }
}

table! {
    /// The instruction that takes the same operands as a function of GLSL.
    intrinsic_to_spirv, intrinsic_from_spirv: (I, Kind) => Opcode {
        (I::Radians, Any) => (Glsl(G::Radians)),
        (I::Degrees, Any) => (Glsl(G::Degrees)),
        (I::Sin, Any) => (Glsl(G::Sin)),
        (I::Cos, Any) => (Glsl(G::Cos)),
        (I::Tan, Any) => (Glsl(G::Tan)),
        (I::Asin, Any) => (Glsl(G::Asin)),
        (I::Acos, Any) => (Glsl(G::Acos)),
        (I::Atan, Any) => (Glsl(G::Atan)),
        (I::Atan2, Any) => (Glsl(G::Atan2)),
        (I::Sinh, Any) => (Glsl(G::Sinh)),
        (I::Cosh, Any) => (Glsl(G::Cosh)),
        (I::Tanh, Any) => (Glsl(G::Tanh)),
        (I::Asinh, Any) => (Glsl(G::Asinh)),
        (I::Acosh, Any) => (Glsl(G::Acosh)),
        (I::Atanh, Any) => (Glsl(G::Atanh)),
        (I::Pow, Any) => (Glsl(G::Pow)),
        (I::Exp, Any) => (Glsl(G::Exp)),
        (I::Log, Any) => (Glsl(G::Log)),
        (I::Exp2, Any) => (Glsl(G::Exp2)),
        (I::Log2, Any) => (Glsl(G::Log2)),
        (I::Sign, Float) => (Glsl(G::FSign)),
        (I::Sign, Signed) => (Glsl(G::SSign)),
        (I::Round, Any) => (Glsl(G::Round)),
        (I::Fract, Any) => (Glsl(G::Fract)),
        (I::Mod, Any) => (Core(S::FMod)),
        (I::Clamp, Float) => (Glsl(G::FClamp)),
        (I::Clamp, Signed) => (Glsl(G::SClamp)),
        (I::Clamp, Unsigned) => (Glsl(G::UClamp)),
        (I::Mix, Any) => (Glsl(G::FMix)),
        (I::Step, Any) => (Glsl(G::Step)),
        (I::SmoothStep, Any) => (Glsl(G::SmoothStep)),
        (I::IsNan, Any) => (Core(S::IsNan)),
        (I::IsInf, Any) => (Core(S::IsInf)),
        (I::Ldexp, Any) => (Glsl(G::Ldexp)),
        (I::BitfieldReverse, Any) => (Core(S::BitReverse)),
        (I::FindLsb, Any) => (Glsl(G::FindILsb)),
        (I::FindMsb, Signed) => (Glsl(G::FindSMsb)),
        (I::FindMsb, Unsigned) => (Glsl(G::FindUMsb)),
        (I::BitfieldExtract, Signed) => (Core(S::BitFieldSExtract)),
        (I::BitfieldExtract, Unsigned) => (Core(S::BitFieldUExtract)),
        (I::BitfieldInsert, Any) => (Core(S::BitFieldInsert)),
        (I::PackUnorm2x16, Any) => (Glsl(G::PackUnorm2x16)),
        (I::PackSnorm2x16, Any) => (Glsl(G::PackSnorm2x16)),
        (I::PackUnorm4x8, Any) => (Glsl(G::PackUnorm4x8)),
        (I::PackSnorm4x8, Any) => (Glsl(G::PackSnorm4x8)),
        (I::PackHalf2x16, Any) => (Glsl(G::PackHalf2x16)),
        (I::UnpackUnorm2x16, Any) => (Glsl(G::UnpackUnorm2x16)),
        (I::UnpackSnorm2x16, Any) => (Glsl(G::UnpackSnorm2x16)),
        (I::UnpackUnorm4x8, Any) => (Glsl(G::UnpackUnorm4x8)),
        (I::UnpackSnorm4x8, Any) => (Glsl(G::UnpackSnorm4x8)),
        (I::UnpackHalf2x16, Any) => (Glsl(G::UnpackHalf2x16)),
        (I::Length, Any) => (Glsl(G::Length)),
        (I::Distance, Any) => (Glsl(G::Distance)),
        (I::Dot, Any) => (Core(S::Dot)),
        (I::Cross, Any) => (Glsl(G::Cross)),
        (I::Normalize, Any) => (Glsl(G::Normalize)),
        (I::FaceForward, Any) => (Glsl(G::FaceForward)),
        (I::Reflect, Any) => (Glsl(G::Reflect)),
        (I::Refract, Any) => (Glsl(G::Refract)),
        (I::MatrixScale, Any) => (Core(S::MatrixTimesScalar)),
        (I::OuterProduct, Any) => (Core(S::OuterProduct)),
        (I::Transpose, Any) => (Core(S::Transpose)),
        (I::Determinant, Any) => (Glsl(G::Determinant)),
        (I::Inverse, Any) => (Glsl(G::MatrixInverse)),
        (I::DFdx, Any) => (Core(S::DPdx)),
        (I::DFdy, Any) => (Core(S::DPdy)),
        (I::Fwidth, Any) => (Core(S::Fwidth)),
        (I::DFdxFine, Any) => (Core(S::DPdxFine)),
        (I::DFdyFine, Any) => (Core(S::DPdyFine)),
        (I::FwidthFine, Any) => (Core(S::FwidthFine)),
        (I::DFdxCoarse, Any) => (Core(S::DPdxCoarse)),
        (I::DFdyCoarse, Any) => (Core(S::DPdyCoarse)),
        (I::FwidthCoarse, Any) => (Core(S::FwidthCoarse)),
        (I::InterpolateAtCentroid, Any) => (Glsl(G::InterpolateAtCentroid)),
        (I::InterpolateAtSample, Any) => (Glsl(G::InterpolateAtSample)),
        (I::InterpolateAtOffset, Any) => (Glsl(G::InterpolateAtOffset)),
        (I::Demote, Any) => (Core(S::DemoteToHelperInvocation)),
        (I::IsHelper, Any) => (Core(S::IsHelperInvocationEXT)),
        (I::EmitVertex, Any) => (Core(S::EmitVertex)),
        (I::EndPrimitive, Any) => (Core(S::EndPrimitive)),
        (I::EmitStreamVertex, Any) => (Core(S::EmitStreamVertex)),
        (I::EndStreamPrimitive, Any) => (Core(S::EndStreamPrimitive)),
        (I::AnyInvocation, Any) => (Core(S::SubgroupAnyKHR)),
        (I::AllInvocations, Any) => (Core(S::SubgroupAllKHR)),
        (I::AllInvocationsEqual, Any) => (Core(S::SubgroupAllEqualKHR)),
    }
}

table! {
    /// The instruction that gives a struct of two members, where a function of GLSL has `out` parameters.
    pair_to_spirv, pair_from_spirv: I => Opcode {
        (I::Modf) => (Glsl(G::ModfStruct)),
        (I::Frexp) => (Glsl(G::FrexpStruct)),
        (I::UaddCarry) => (Core(S::IAddCarry)),
        (I::UsubBorrow) => (Core(S::ISubBorrow)),
        (I::UmulExtended) => (Core(S::UMulExtended)),
        (I::ImulExtended) => (Core(S::SMulExtended)),
    }
}

table! {
    /// The instruction for a read, by whether it compares depths and whether it is told the level of detail.
    read_to_spirv, read_from_spirv: (Read, bool, bool) => S {
        (Read::Sample, false, false) => (S::ImageSampleImplicitLod),
        (Read::Sample, false, true) => (S::ImageSampleExplicitLod),
        (Read::Sample, true, false) => (S::ImageSampleDrefImplicitLod),
        (Read::Sample, true, true) => (S::ImageSampleDrefExplicitLod),
        (Read::Project, false, false) => (S::ImageSampleProjImplicitLod),
        (Read::Project, false, true) => (S::ImageSampleProjExplicitLod),
        (Read::Project, true, false) => (S::ImageSampleProjDrefImplicitLod),
        (Read::Project, true, true) => (S::ImageSampleProjDrefExplicitLod),
        (Read::Fetch, false, false) => (S::ImageFetch),
        (Read::Fetch, false, true) => (S::ImageFetch),
        (Read::Gather, false, false) => (S::ImageGather),
        (Read::Gather, true, false) => (S::ImageDrefGather),
    }
}

/// The optional operands of a read, in the order in which SPIR-V lists them. An offset is constant or not.
pub const IMAGE_OPERANDS: [(Operand, ImageOperands); 8] = [
    (Operand::Bias, ImageOperands::BIAS),
    (Operand::Lod, ImageOperands::LOD),
    (Operand::GradientX, ImageOperands::GRAD),
    (Operand::GradientY, ImageOperands::GRAD),
    (Operand::Offset, ImageOperands::CONST_OFFSET),
    (Operand::Offset, ImageOperands::OFFSET),
    (Operand::Offsets, ImageOperands::CONST_OFFSETS),
    (Operand::Sample, ImageOperands::SAMPLE),
];
