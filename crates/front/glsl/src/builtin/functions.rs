//! The built-in functions that take no texture or image. [`prototype`](super::prototype) explains the notation.

use std::result::Result;

use cruller_ir::Op::{self, *};
use cruller_ir::Scalar::{self, *};
use cruller_ir::shader::Intrinsic;
use cruller_ir::{Atomic as Access, Scope, Type};

use super::prototype::Prototype;
use super::{Absence, Meaning, Overload, Overloads};
use crate::language::feature::*;
use crate::language::{Language, Stages, any_of};
use crate::types::by_class;

/// A family of overloads.
pub struct Row {
    feature: Feature,
    stages: Stages,
    /// What `T` stands for.
    scalars: &'static [Scalar],
    prototype: Prototype,
    does: Does,
}

#[derive(Clone, Copy)]
enum Does {
    /// The intrinsic that has the function's name.
    Named,
    /// One op for each of floats, signed integers and the rest.
    ByClass([Op; 3]),
    Reversed([Op; 3]),
    Just(Meaning),
}

const fn row(feature: Feature, scalars: &'static [Scalar], prototype: &str) -> Row {
    Row { feature, stages: Stages::all(), scalars, prototype: Prototype::parse(prototype), does: Does::Named }
}

/// The same bits as another type.
const fn cast(feature: Feature, prototype: &str) -> Row {
    row(feature, PLAIN, prototype).op(Bitcast)
}

impl Row {
    const fn only_in(self, stages: Stages) -> Self {
        Self { stages, ..self }
    }

    const fn means(self, meaning: Meaning) -> Self {
        Self { does: Does::Just(meaning), ..self }
    }

    const fn op(self, op: Op) -> Self {
        self.means(Meaning::Op(op))
    }

    const fn ops(self, ops: [Op; 3]) -> Self {
        Self { does: Does::ByClass(ops), ..self }
    }

    const fn reversed(self, ops: [Op; 3]) -> Self {
        Self { does: Does::Reversed(ops), ..self }
    }
}

pub fn overloads(
    language: &Language,
    rows: &[Row],
    name: &str,
    args: &[Type],
    found: &mut Overloads,
) -> Result<(), Absence> {
    let mut outcome = Err(Absence::Needs(rows[0].feature));
    for row in rows.iter().filter(|row| language.has(row.feature)) {
        if !language.is_in(row.stages) {
            outcome = outcome.or(Err(Absence::WrongStage));
            continue;
        }
        outcome = Ok(());
        let Some(size) = row.prototype.size_for(args) else { continue };
        for &scalar in row.scalars.iter().filter(|&&scalar| language.has(of_scalar(scalar))) {
            let meaning = match row.does {
                Does::Named => {
                    let intrinsic = Intrinsic::from_name(name.strip_suffix("ARB").unwrap_or(name));
                    Meaning::Op(Op::Intrinsic(intrinsic.expect("the table names an intrinsic")))
                }
                Does::ByClass(ops) => Meaning::Op(by_class(scalar, ops)),
                Does::Reversed(ops) => Meaning::Reversed(by_class(scalar, ops)),
                Does::Just(meaning) => meaning,
            };
            let params = row.prototype.params(scalar, size).collect();
            found.push(Overload { params, result: row.prototype.result(scalar, size), meaning });
        }
    }
    outcome
}

const FLOAT: &[Scalar] = &[F32, F16];
const REAL: &[Scalar] = &[F32, F64, F16];
const SIGNED: &[Scalar] = &[I32, I8, I16, I64];
const WORD: &[Scalar] = &[I32, U32];
const LONG: &[Scalar] = &[I64, U64];
const INTEGER: &[Scalar] = &[I32, U32, I8, U8, I16, U16, I64, U64];
const NUMERIC: &[Scalar] = &[F32, I32, U32, F64, F16, I8, U8, I16, U16, I64, U64];
const BITS: &[Scalar] = &[I32, U32, Bool, I8, U8, I16, U16, I64, U64];
const ANY: &[Scalar] = Scalar::ALL;
/// Also for a prototype without `T`.
const PLAIN: &[Scalar] = &[F32];

const PACKING: Feature = since(400, 310).or(any_of!(ARB_shading_language_packing | ARB_gpu_shader5));
const PACKING_16: Feature = since(420, 300).or(any_of!(ARB_shading_language_packing));
const PACKING_UNORM_16: Feature = since(400, 300).or(PACKING.extensions);
const EXPONENTS: Feature = INTEGER_FUNCTIONS.or(DOUBLES.extensions);
const INTEGER_MIX: Feature = since(450, 310).or(any_of!(EXT_shader_integer_mix | ARB_ES3_1_compatibility));
const DERIVATIVES: Feature = since(110, 300).or(any_of!(OES_standard_derivatives));
const DERIVATIVE_CONTROL: Feature = desktop(450).or(any_of!(ARB_derivative_control));
const ATOMICS: Feature = BUFFER_BLOCKS.or(COMPUTE.extensions);
const LONG_ATOMICS: Feature = only_with(any_of!(EXT_shader_atomic_int64));
const FLOAT_ATOMICS: Feature = only_with(any_of!(EXT_shader_atomic_float));
const NOISE: Feature = DESKTOP.only_in(Api::OpenGl);
const COUNTER_OPS: Feature = desktop(460).only_in(Api::OpenGl);
const COUNTER_OPS_ARB: Feature = only_with(any_of!(ARB_shader_atomic_counter_ops));
const VOTE: Feature = only_with(any_of!(KHR_shader_subgroup_vote));
const BALLOT: Feature = only_with(any_of!(KHR_shader_subgroup_ballot));
const ARITHMETIC: Feature = only_with(any_of!(KHR_shader_subgroup_arithmetic));
const CLUSTERED: Feature = only_with(any_of!(KHR_shader_subgroup_clustered));
const QUAD: Feature = only_with(any_of!(KHR_shader_subgroup_quad));

const MIN: [Op; 3] = [FMin, SMin, UMin];
const MAX: [Op; 3] = [FMax, SMax, UMax];
const ATOMIC_MIN: [Op; 3] = [Atomic(Access::FMin), Atomic(Access::SMin), Atomic(Access::UMin)];
const ATOMIC_MAX: [Op; 3] = [Atomic(Access::FMax), Atomic(Access::SMax), Atomic(Access::UMax)];
const LESS: [Op; 3] = [FLt, SLt, ULt];
const LESS_OR_EQUAL: [Op; 3] = [FLe, SLe, ULe];

macro_rules! table {
    ($($($name:literal)+ => $($row:expr),+;)*) => {
        /// Empty if no version has such a function.
        pub fn rows(name: &str) -> &'static [Row] {
            match name {
                $($($name)|+ => const { &[$($row),+] },)*
                _ => &[],
            }
        }
    };
}

table! {
    "radians" "degrees" "sin" "cos" "tan" "asin" "acos" "exp" "log" "exp2" "log2" => row(ALWAYS, FLOAT, "Tn = Tn");
    "sinh" "cosh" "tanh" "asinh" "acosh" "atanh" => row(GLSL_130, FLOAT, "Tn = Tn");
    "atan" => row(ALWAYS, FLOAT, "Tn = Tn"), row(ALWAYS, FLOAT, "Tn = Tn Tn").op(Op::Intrinsic(Intrinsic::Atan2));
    "pow" => row(ALWAYS, FLOAT, "Tn = Tn Tn");
    "sqrt" => row(ALWAYS, REAL, "Tn = Tn").op(Sqrt);
    "inversesqrt" => row(ALWAYS, REAL, "Tn = Tn").op(FastRsqrt);

    "abs" => row(ALWAYS, REAL, "Tn = Tn").op(FAbs), row(GLSL_130, SIGNED, "Tn = Tn").op(IAbs);
    "sign" => row(ALWAYS, REAL, "Tn = Tn"), row(GLSL_130, SIGNED, "Tn = Tn");
    "floor" => row(ALWAYS, REAL, "Tn = Tn").op(Floor);
    "ceil" => row(ALWAYS, REAL, "Tn = Tn").op(Ceil);
    "trunc" => row(GLSL_130, REAL, "Tn = Tn").op(RoundToZero);
    "roundEven" => row(GLSL_130, REAL, "Tn = Tn").op(RoundToEven);
    "round" => row(GLSL_130, REAL, "Tn = Tn");
    "fract" "normalize" => row(ALWAYS, REAL, "Tn = Tn");
    "mod" => row(ALWAYS, REAL, "Tn = Tn Tn"), row(ALWAYS, REAL, "Tv = Tv T1");
    "modf" => row(GLSL_130, REAL, "Tn = Tn &Tn");
    "min" => row(ALWAYS, REAL, "Tn = Tn Tn").ops(MIN), row(ALWAYS, REAL, "Tv = Tv T1").ops(MIN),
        row(GLSL_130, INTEGER, "Tn = Tn Tn").ops(MIN), row(GLSL_130, INTEGER, "Tv = Tv T1").ops(MIN);
    "max" => row(ALWAYS, REAL, "Tn = Tn Tn").ops(MAX), row(ALWAYS, REAL, "Tv = Tv T1").ops(MAX),
        row(GLSL_130, INTEGER, "Tn = Tn Tn").ops(MAX), row(GLSL_130, INTEGER, "Tv = Tv T1").ops(MAX);
    "clamp" => row(ALWAYS, REAL, "Tn = Tn Tn Tn"), row(ALWAYS, REAL, "Tv = Tv T1 T1"),
        row(GLSL_130, INTEGER, "Tn = Tn Tn Tn"), row(GLSL_130, INTEGER, "Tv = Tv T1 T1");
    "mix" => row(ALWAYS, REAL, "Tn = Tn Tn Tn"), row(ALWAYS, REAL, "Tv = Tv Tv T1"),
        row(GLSL_130, REAL, "Tn = Tn Tn bn").reversed([Select; 3]),
        row(INTEGER_MIX, BITS, "Tn = Tn Tn bn").reversed([Select; 3]);
    "step" => row(ALWAYS, REAL, "Tn = Tn Tn"), row(ALWAYS, REAL, "Tv = T1 Tv");
    "smoothstep" => row(ALWAYS, REAL, "Tn = Tn Tn Tn"), row(ALWAYS, REAL, "Tv = T1 T1 Tv");
    "isnan" "isinf" => row(GLSL_130, REAL, "bn = Tn");
    "fma" => row(GPU_SHADER5.or(DOUBLES.extensions), REAL, "Tn = Tn Tn Tn").op(Fma);
    "frexp" => row(EXPONENTS, REAL, "Tn = Tn &in");
    "ldexp" => row(EXPONENTS, REAL, "Tn = Tn in");

    "floatBitsToInt" => cast(BIT_ENCODING, "in = fn");
    "floatBitsToUint" => cast(BIT_ENCODING, "un = fn");
    "intBitsToFloat" => cast(BIT_ENCODING, "fn = in");
    "uintBitsToFloat" => cast(BIT_ENCODING, "fn = un");
    "packUnorm2x16" => row(PACKING_UNORM_16, PLAIN, "u1 = f2");
    "unpackUnorm2x16" => row(PACKING_UNORM_16, PLAIN, "f2 = u1");
    "packSnorm2x16" "packHalf2x16" => row(PACKING_16, PLAIN, "u1 = f2");
    "unpackSnorm2x16" "unpackHalf2x16" => row(PACKING_16, PLAIN, "f2 = u1");
    "packUnorm4x8" "packSnorm4x8" => row(PACKING, PLAIN, "u1 = f4");
    "unpackUnorm4x8" "unpackSnorm4x8" => row(PACKING, PLAIN, "f4 = u1");
    "packDouble2x32" => cast(DOUBLES, "d1 = u2");
    "unpackDouble2x32" => cast(DOUBLES, "u2 = d1");

    "doubleBitsToInt64" => cast(INT64, "ln = dn");
    "doubleBitsToUint64" => cast(INT64, "Ln = dn");
    "int64BitsToDouble" => cast(INT64, "dn = ln");
    "uint64BitsToDouble" => cast(INT64, "dn = Ln");
    "packInt2x32" => cast(INT64, "l1 = i2");
    "packUint2x32" => cast(INT64, "L1 = u2");
    "unpackInt2x32" => cast(INT64, "i2 = l1");
    "unpackUint2x32" => cast(INT64, "u2 = L1");
    "float16BitsToInt16" "halfBitsToInt16" => cast(FLOAT16, "sn = hn");
    "float16BitsToUint16" "halfBitsToUint16" => cast(FLOAT16, "Sn = hn");
    "int16BitsToFloat16" "int16BitsToHalf" => cast(FLOAT16, "hn = sn");
    "uint16BitsToFloat16" "uint16BitsToHalf" => cast(FLOAT16, "hn = Sn");
    "packFloat2x16" => cast(FLOAT16, "u1 = h2");
    "unpackFloat2x16" => cast(FLOAT16, "h2 = u1");
    "packInt2x16" => cast(INT16, "i1 = s2");
    "packUint2x16" => cast(INT16, "u1 = S2");
    "unpackInt2x16" => cast(INT16, "s2 = i1");
    "unpackUint2x16" => cast(INT16, "S2 = u1");
    "packInt4x16" => cast(INT16, "l1 = s4");
    "packUint4x16" => cast(INT16, "L1 = S4");
    "unpackInt4x16" => cast(INT16, "s4 = l1");
    "unpackUint4x16" => cast(INT16, "S4 = L1");
    "pack16" => cast(INT8, "s1 = y2"), cast(INT8, "S1 = Y2");
    "pack32" => cast(INT8, "i1 = y4"), cast(INT8, "u1 = Y4"), cast(INT16, "i1 = s2"), cast(INT16, "u1 = S2");
    "pack64" => cast(INT16, "l1 = s4"), cast(INT16, "L1 = S4"), cast(INT64, "l1 = i2"), cast(INT64, "L1 = u2");
    "unpack8" => cast(INT8, "y2 = s1"), cast(INT8, "Y2 = S1"), cast(INT8, "y4 = i1"), cast(INT8, "Y4 = u1");
    "unpack16" => cast(INT16, "s2 = i1"), cast(INT16, "S2 = u1"), cast(INT16, "s4 = l1"), cast(INT16, "S4 = L1");
    "unpack32" => cast(INT64, "i2 = l1"), cast(INT64, "u2 = L1");

    "length" => row(ALWAYS, REAL, "T1 = Tn");
    "distance" "dot" => row(ALWAYS, REAL, "T1 = Tn Tn");
    "cross" => row(ALWAYS, REAL, "T3 = T3 T3");
    "faceforward" => row(ALWAYS, REAL, "Tn = Tn Tn Tn");
    "reflect" => row(ALWAYS, REAL, "Tn = Tn Tn");
    "refract" => row(ALWAYS, REAL, "Tn = Tn Tn T1");
    "ftransform" => row(COMPATIBILITY, PLAIN, "f4 =").only_in(Stages::VERTEX);

    "matrixCompMult" => row(ALWAYS, REAL, "Tm = Tm Tm").means(Meaning::ColumnProducts);
    "outerProduct" => row(GLSL_120, REAL, "Tm = Tc Tr");
    "transpose" => row(GLSL_120, REAL, "Tt = Tm");
    "determinant" => row(GLSL_150, REAL, "T1 = Ts");
    "inverse" => row(GLSL_140, REAL, "Ts = Ts");

    "lessThan" => row(ALWAYS, NUMERIC, "bv = Tv Tv").ops(LESS);
    "lessThanEqual" => row(ALWAYS, NUMERIC, "bv = Tv Tv").ops(LESS_OR_EQUAL);
    "greaterThan" => row(ALWAYS, NUMERIC, "bv = Tv Tv").reversed(LESS);
    "greaterThanEqual" => row(ALWAYS, NUMERIC, "bv = Tv Tv").reversed(LESS_OR_EQUAL);
    "equal" => row(ALWAYS, ANY, "bv = Tv Tv").ops([FEq, IEq, IEq]);
    "notEqual" => row(ALWAYS, ANY, "bv = Tv Tv").ops([FNe, INe, INe]);
    "any" => row(ALWAYS, PLAIN, "b1 = bv").op(Any);
    "all" => row(ALWAYS, PLAIN, "b1 = bv").op(All);
    "not" => row(ALWAYS, PLAIN, "bv = bv").op(Not);

    "uaddCarry" "usubBorrow" => row(INTEGER_FUNCTIONS, PLAIN, "un = un un &un");
    "umulExtended" => row(INTEGER_FUNCTIONS, PLAIN, "-- = un un &un &un");
    "imulExtended" => row(INTEGER_FUNCTIONS, PLAIN, "-- = in in &in &in");
    "bitfieldExtract" => row(INTEGER_FUNCTIONS, WORD, "Tn = Tn i1 i1");
    "bitfieldInsert" => row(INTEGER_FUNCTIONS, WORD, "Tn = Tn Tn i1 i1");
    "bitfieldReverse" => row(INTEGER_FUNCTIONS, WORD, "Tn = Tn");
    "bitCount" => row(INTEGER_FUNCTIONS, WORD, "in = Tn").op(PopCount);
    "findLSB" "findMSB" => row(INTEGER_FUNCTIONS, WORD, "in = Tn");

    "dFdx" "dFdy" "fwidth" => row(DERIVATIVES, PLAIN, "Tn = Tn").only_in(Stages::FRAGMENT);
    "dFdxFine" "dFdyFine" "fwidthFine" "dFdxCoarse" "dFdyCoarse" "fwidthCoarse" =>
        row(DERIVATIVE_CONTROL, PLAIN, "Tn = Tn").only_in(Stages::FRAGMENT);
    "interpolateAtCentroid" => row(SAMPLE_INTERPOLATION, PLAIN, "Tn = @Tn").only_in(Stages::FRAGMENT);
    "interpolateAtSample" => row(SAMPLE_INTERPOLATION, PLAIN, "Tn = @Tn i1").only_in(Stages::FRAGMENT);
    "interpolateAtOffset" => row(SAMPLE_INTERPOLATION, PLAIN, "Tn = @Tn f2").only_in(Stages::FRAGMENT);

    "helperInvocationEXT" => row(DEMOTION, PLAIN, "b1 =").only_in(Stages::FRAGMENT);

    "noise1" => row(NOISE, PLAIN, "f1 = fn").means(Meaning::Zero);
    "noise2" => row(NOISE, PLAIN, "f2 = fn").means(Meaning::Zero);
    "noise3" => row(NOISE, PLAIN, "f3 = fn").means(Meaning::Zero);
    "noise4" => row(NOISE, PLAIN, "f4 = fn").means(Meaning::Zero);

    "EmitVertex" "EndPrimitive" => row(GEOMETRY, PLAIN, "-- =").only_in(Stages::GEOMETRY);
    "EmitStreamVertex" "EndStreamPrimitive" => row(STREAMS, PLAIN, "-- = !i1").only_in(Stages::GEOMETRY);

    "barrier" => row(TESSELLATION, PLAIN, "-- =").only_in(Stages::CONTROL).op(Barrier(Scope::Workgroup)),
        row(COMPUTE, PLAIN, "-- =").only_in(Stages::COMPUTE).op(Barrier(Scope::Workgroup));
    "memoryBarrier" => row(IMAGES.or(ATOMICS.extensions), PLAIN, "-- =");
    "memoryBarrierBuffer" "memoryBarrierImage" => row(ATOMICS, PLAIN, "-- =");
    "memoryBarrierAtomicCounter" => row(ATOMICS.only_in(Api::OpenGl), PLAIN, "-- =");
    "memoryBarrierShared" "groupMemoryBarrier" => row(COMPUTE, PLAIN, "-- =").only_in(Stages::COMPUTE);

    "atomicAdd" => row(ATOMICS, WORD, "T1 = *T1 T1").op(Atomic(Access::Add)),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1").op(Atomic(Access::Add)),
        row(FLOAT_ATOMICS, &[F32, F64], "T1 = *T1 T1").op(Atomic(Access::FAdd));
    "atomicExchange" => row(ATOMICS, WORD, "T1 = *T1 T1").op(Atomic(Access::Exchange)),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1").op(Atomic(Access::Exchange)),
        row(FLOAT_ATOMICS, &[F32, F64], "T1 = *T1 T1").op(Atomic(Access::Exchange));
    "atomicAnd" => row(ATOMICS, WORD, "T1 = *T1 T1").op(Atomic(Access::And)),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1").op(Atomic(Access::And));
    "atomicOr" => row(ATOMICS, WORD, "T1 = *T1 T1").op(Atomic(Access::Or)),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1").op(Atomic(Access::Or));
    "atomicXor" => row(ATOMICS, WORD, "T1 = *T1 T1").op(Atomic(Access::Xor)),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1").op(Atomic(Access::Xor));
    "atomicMin" => row(ATOMICS, WORD, "T1 = *T1 T1").ops(ATOMIC_MIN),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1").ops(ATOMIC_MIN);
    "atomicMax" => row(ATOMICS, WORD, "T1 = *T1 T1").ops(ATOMIC_MAX),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1").ops(ATOMIC_MAX);
    "atomicCompSwap" => row(ATOMICS, WORD, "T1 = *T1 T1 T1").op(Atomic(Access::CompareExchange)),
        row(LONG_ATOMICS, LONG, "T1 = *T1 T1 T1").op(Atomic(Access::CompareExchange));

    "atomicCounter" "atomicCounterIncrement" "atomicCounterDecrement" => row(ATOMIC_COUNTERS, PLAIN, "u1 = a1");
    "atomicCounterAdd" "atomicCounterSubtract" "atomicCounterMin" "atomicCounterMax" "atomicCounterAnd"
    "atomicCounterOr" "atomicCounterXor" "atomicCounterExchange" => row(COUNTER_OPS, PLAIN, "u1 = a1 u1");
    "atomicCounterCompSwap" => row(COUNTER_OPS, PLAIN, "u1 = a1 u1 u1");
    "atomicCounterAddARB" "atomicCounterSubtractARB" "atomicCounterMinARB" "atomicCounterMaxARB" "atomicCounterAndARB"
    "atomicCounterOrARB" "atomicCounterXorARB" "atomicCounterExchangeARB" => row(COUNTER_OPS_ARB, PLAIN, "u1 = a1 u1");
    "atomicCounterCompSwapARB" => row(COUNTER_OPS_ARB, PLAIN, "u1 = a1 u1 u1");

    "anyInvocation" "allInvocations" "allInvocationsEqual" => row(desktop(460), PLAIN, "b1 = b1");
    "anyInvocationARB" "allInvocationsARB" "allInvocationsEqualARB" =>
        row(only_with(any_of!(ARB_shader_group_vote)), PLAIN, "b1 = b1");

    "subgroupBarrier" => row(SUBGROUPS, PLAIN, "-- =").op(Barrier(Scope::Subgroup));
    "subgroupMemoryBarrier" "subgroupMemoryBarrierBuffer" "subgroupMemoryBarrierImage" => row(SUBGROUPS, PLAIN, "-- =");
    "subgroupMemoryBarrierShared" => row(SUBGROUPS, PLAIN, "-- =").only_in(Stages::COMPUTE);
    "subgroupElect" => row(SUBGROUPS, PLAIN, "b1 =");
    "subgroupAll" "subgroupAny" => row(VOTE, PLAIN, "b1 = b1");
    "subgroupAllEqual" => row(VOTE, ANY, "b1 = Tn");
    "subgroupBroadcast" => row(BALLOT, ANY, "Tn = Tn u1");
    "subgroupBroadcastFirst" => row(BALLOT, ANY, "Tn = Tn");
    "subgroupBallot" => row(BALLOT, PLAIN, "u4 = b1");
    "subgroupInverseBallot" => row(BALLOT, PLAIN, "b1 = u4");
    "subgroupBallotBitExtract" => row(BALLOT, PLAIN, "b1 = u4 u1");
    "subgroupBallotBitCount" "subgroupBallotInclusiveBitCount" "subgroupBallotExclusiveBitCount"
    "subgroupBallotFindLSB" "subgroupBallotFindMSB" => row(BALLOT, PLAIN, "u1 = u4");
    "subgroupShuffle" "subgroupShuffleXor" => row(only_with(any_of!(KHR_shader_subgroup_shuffle)), ANY, "Tn = Tn u1");
    "subgroupShuffleUp" "subgroupShuffleDown" =>
        row(only_with(any_of!(KHR_shader_subgroup_shuffle_relative)), ANY, "Tn = Tn u1");
    "subgroupAdd" "subgroupMul" "subgroupMin" "subgroupMax"
    "subgroupInclusiveAdd" "subgroupInclusiveMul" "subgroupInclusiveMin" "subgroupInclusiveMax"
    "subgroupExclusiveAdd" "subgroupExclusiveMul" "subgroupExclusiveMin" "subgroupExclusiveMax" =>
        row(ARITHMETIC, NUMERIC, "Tn = Tn");
    "subgroupAnd" "subgroupOr" "subgroupXor" "subgroupInclusiveAnd" "subgroupInclusiveOr" "subgroupInclusiveXor"
    "subgroupExclusiveAnd" "subgroupExclusiveOr" "subgroupExclusiveXor" => row(ARITHMETIC, BITS, "Tn = Tn");
    "subgroupClusteredAdd" "subgroupClusteredMul" "subgroupClusteredMin" "subgroupClusteredMax" =>
        row(CLUSTERED, NUMERIC, "Tn = Tn !u1");
    "subgroupClusteredAnd" "subgroupClusteredOr" "subgroupClusteredXor" => row(CLUSTERED, BITS, "Tn = Tn !u1");
    "subgroupQuadBroadcast" => row(QUAD, ANY, "Tn = Tn u1");
    "subgroupQuadSwapHorizontal" "subgroupQuadSwapVertical" "subgroupQuadSwapDiagonal" => row(QUAD, ANY, "Tn = Tn");
}
