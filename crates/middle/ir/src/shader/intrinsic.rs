//! The table of GLSL's built-in functions, less those that are ops of every program or [texture reads](super::TextureOp).
//!
//! Each has GLSL's name and takes the arguments of the GLSL call, with three differences: a scalar beside vectors is
//! splatted where the function works component by component, an `out` parameter is a reference, and the signedness
//! of integers is read from their types.

use half::f16;

use super::maths::{self, Lanes, Numbers, bits, one};
use crate::{Properties, Type};

/// What an argument must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// Of the result's type.
    Same,
    /// A scalar, vector or matrix.
    Number,
    /// Of an opaque type.
    Handle,
    Reference,
    /// Any number of further arguments, as the handle's type requires.
    Rest,
}

/// The value of a pure function.
pub(super) enum Meaning {
    Unknown,
    /// Of one component of each argument.
    Each(fn(f64, f64, f64) -> f64),
    Whole(fn(&[Numbers]) -> Lanes),
}

macro_rules! intrinsics {
    ($([$($property:ident)*] {$(
        $(#[$doc:meta])* $variant:ident $name:literal ($($param:ident)*) $(= $form:ident($meaning:expr))?;
    )*})*) => {
        crate::keywords! {
            /// A built-in function of GLSL.
            pub enum Intrinsic { $($($(#[$doc])* $variant = $name,)*)* }
        }

        impl Intrinsic {
            pub fn properties(self) -> Properties {
                match self {
                    $($(Self::$variant)|* => Properties::empty()$(.union(Properties::$property))*,)*
                }
            }

            pub fn params(self) -> &'static [Param] {
                match self { $($(Self::$variant => &[$(Param::$param),*],)*)* }
            }

            pub(super) fn meaning(self) -> Meaning {
                match self { $($(Self::$variant => intrinsics!(@meaning $($form($meaning))?),)*)* }
            }
        }
    };
    (@meaning) => { Meaning::Unknown };
    (@meaning $form:ident($meaning:expr)) => { Meaning::$form($meaning) };
}

intrinsics! {
    [] {
        Radians "radians" (Same) = Each(|x, _, _| x.to_radians());
        Degrees "degrees" (Same) = Each(|x, _, _| x.to_degrees());
        Sin "sin" (Same) = Each(|x, _, _| x.sin());
        Cos "cos" (Same) = Each(|x, _, _| x.cos());
        Tan "tan" (Same) = Each(|x, _, _| x.tan());
        Asin "asin" (Same) = Each(|x, _, _| x.asin());
        Acos "acos" (Same) = Each(|x, _, _| x.acos());
        Atan "atan" (Same) = Each(|x, _, _| x.atan());
        /// `atan(y, x)`
        Atan2 "atan2" (Same Same) = Each(|y, x, _| y.atan2(x));
        Sinh "sinh" (Same) = Each(|x, _, _| x.sinh());
        Cosh "cosh" (Same) = Each(|x, _, _| x.cosh());
        Tanh "tanh" (Same) = Each(|x, _, _| x.tanh());
        Asinh "asinh" (Same) = Each(|x, _, _| x.asinh());
        Acosh "acosh" (Same) = Each(|x, _, _| x.acosh());
        Atanh "atanh" (Same) = Each(|x, _, _| x.atanh());
        Pow "pow" (Same Same) = Each(|x, y, _| x.powf(y));
        Exp "exp" (Same) = Each(|x, _, _| x.exp());
        Log "log" (Same) = Each(|x, _, _| x.ln());
        Exp2 "exp2" (Same) = Each(|x, _, _| x.exp2());
        Log2 "log2" (Same) = Each(|x, _, _| x.log2());

        Sign "sign" (Same) = Each(|x, _, _| if x == 0.0 { 0.0 } else { x.signum() });
        /// A half may go either way.
        Round "round" (Same) = Each(|x, _, _| x.round_ties_even());
        Fract "fract" (Same) = Each(|x, _, _| x - x.floor());
        Mod "mod" (Same Same) = Each(|x, y, _| x - y * (x / y).floor());
        Clamp "clamp" (Same Same Same) = Each(|x, low, high| x.max(low).min(high));
        /// With a `bool` weight it is [`Op::Select`](crate::Op::Select).
        Mix "mix" (Same Same Same) = Each(|x, y, a| x * (1.0 - a) + y * a);
        Step "step" (Same Same) = Each(|edge, x, _| f64::from(x >= edge));
        SmoothStep "smoothstep" (Same Same Same) = Each(maths::smooth_step);
        IsNan "isnan" (Number) = Each(|x, _, _| x.is_nan().into());
        IsInf "isinf" (Number) = Each(|x, _, _| x.is_infinite().into());
        Ldexp "ldexp" (Same Number) = Each(|x, exponent, _| maths::scale_by_power_of_two(x, exponent));

        BitfieldReverse "bitfieldReverse" (Same) = Each(|x, _, _| bits(x).reverse_bits().into());
        FindLsb "findLSB" (Number) = Each(|x, _, _| if x == 0.0 { -1.0 } else { bits(x).trailing_zeros().into() });
        FindMsb "findMSB" (Number) = Each(|x, _, _| maths::most_significant_bit(x));
        /// The offset and the count stay scalars.
        BitfieldExtract "bitfieldExtract" (Same Number Number) =
            Whole(|a| a[0].map(|x| maths::extract_bits(x, a[1].word(), a[2].word(), a[0].signed)));
        /// The offset and the count stay scalars.
        BitfieldInsert "bitfieldInsert" (Same Same Number Number) =
            Whole(|a| a[0].zip(&a[1], |base, field| maths::insert_bits(base, field, a[2].word(), a[3].word())));

        PackUnorm2x16 "packUnorm2x16" (Number) = Whole(|a| maths::pack_normalized(&a[0], false));
        PackSnorm2x16 "packSnorm2x16" (Number) = Whole(|a| maths::pack_normalized(&a[0], true));
        PackUnorm4x8 "packUnorm4x8" (Number) = Whole(|a| maths::pack_normalized(&a[0], false));
        PackSnorm4x8 "packSnorm4x8" (Number) = Whole(|a| maths::pack_normalized(&a[0], true));
        PackHalf2x16 "packHalf2x16" (Number) =
            Whole(|a| maths::pack(&a[0], |x| f16::from_f32(x as f32).to_bits().into()));
        UnpackUnorm2x16 "unpackUnorm2x16" (Number) = Whole(|a| maths::unpack_normalized(&a[0], 2, false));
        UnpackSnorm2x16 "unpackSnorm2x16" (Number) = Whole(|a| maths::unpack_normalized(&a[0], 2, true));
        UnpackUnorm4x8 "unpackUnorm4x8" (Number) = Whole(|a| maths::unpack_normalized(&a[0], 4, false));
        UnpackSnorm4x8 "unpackSnorm4x8" (Number) = Whole(|a| maths::unpack_normalized(&a[0], 4, true));
        UnpackHalf2x16 "unpackHalf2x16" (Number) =
            Whole(|a| maths::unpack(&a[0], 2, false, |x| f16::from_bits(x as u16).to_f64()));

        Length "length" (Number) = Whole(|a| one(maths::length(&a[0].lanes)));
        Distance "distance" (Number Number) = Whole(|a| one(maths::length(&a[0].zip(&a[1], |x, y| x - y))));
        Dot "dot" (Number Number) = Whole(|a| one(maths::dot(&a[0], &a[1])));
        Cross "cross" (Same Same) = Whole(|a| maths::cross(&a[0], &a[1]));
        Normalize "normalize" (Same) = Whole(|a| a[0].map(|x| x / maths::length(&a[0].lanes)));
        FaceForward "faceforward" (Same Same Same) =
            Whole(|a| a[0].map(|x| if maths::dot(&a[2], &a[1]) < 0.0 { x } else { -x }));
        Reflect "reflect" (Same Same) = Whole(|a| a[0].zip(&a[1], |i, n| i - 2.0 * maths::dot(&a[1], &a[0]) * n));
        /// The ratio stays a scalar.
        Refract "refract" (Same Same Number) = Whole(|a| maths::refract(&a[0], &a[1], a[2].lanes[0]));

        /// `*` of a matrix and a matrix or vector, in either order. Other operators work column by column.
        MatrixProduct "matrix_product" (Number Number) = Whole(|a| maths::product(&a[0], &a[1]));
        /// `*` of a matrix and then a scalar.
        MatrixScale "matrix_scale" (Same Number) = Whole(|a| a[0].map(|x| x * a[1].lanes[0]));
        OuterProduct "outerProduct" (Number Number) = Whole(|a| maths::outer_product(&a[0], &a[1]));
        Transpose "transpose" (Number) = Whole(|a| maths::transpose(&a[0]));
        Determinant "determinant" (Number) = Whole(|a| one(maths::determinant(&a[0])));
        Inverse "inverse" (Same) = Whole(|a| maths::inverse(&a[0]));

        /// Gives exactly the position that the fixed-function pipeline would.
        Ftransform "ftransform" ();
        /// `.length()` of the array that ends a buffer, or whose length is a [`Formula`](super::Formula).
        ArrayLength "array_length" (Reference);
        /// Vulkan's `sampler2D(texture, sampler)` and its like.
        Combine "combine" (Handle Handle);
        /// The index that it is given, which may differ between invocations. It stands only in an access to descriptors.
        NonUniform "nonuniformEXT" (Same);
        TextureSize "textureSize" (Handle Rest);
        TextureQueryLevels "textureQueryLevels" (Handle);
        TextureSamples "textureSamples" (Handle);
        ImageSize "imageSize" (Handle);
        ImageSamples "imageSamples" (Handle);
        SubpassLoad "subpassLoad" (Handle Rest);

        SubgroupInverseBallot "subgroupInverseBallot" (Number);
        SubgroupBallotBitExtract "subgroupBallotBitExtract" (Number Number);
        SubgroupBallotBitCount "subgroupBallotBitCount" (Number);
        SubgroupBallotInclusiveBitCount "subgroupBallotInclusiveBitCount" (Number);
        SubgroupBallotExclusiveBitCount "subgroupBallotExclusiveBitCount" (Number);
        SubgroupBallotFindLsb "subgroupBallotFindLSB" (Number);
        SubgroupBallotFindMsb "subgroupBallotFindMSB" (Number);
    }

    [DERIVATIVES] {
        DFdx "dFdx" (Same);
        DFdy "dFdy" (Same);
        Fwidth "fwidth" (Same);
        DFdxFine "dFdxFine" (Same);
        DFdyFine "dFdyFine" (Same);
        FwidthFine "fwidthFine" (Same);
        DFdxCoarse "dFdxCoarse" (Same);
        DFdyCoarse "dFdyCoarse" (Same);
        FwidthCoarse "fwidthCoarse" (Same);
        TextureQueryLod "textureQueryLod" (Handle Number);
        /// The reference is to an input or a part of one.
        InterpolateAtCentroid "interpolateAtCentroid" (Reference);
        InterpolateAtSample "interpolateAtSample" (Reference Number);
        InterpolateAtOffset "interpolateAtOffset" (Reference Number);
    }

    [WRITES] {
        Modf "modf" (Same Reference);
        Frexp "frexp" (Same Reference);
        UaddCarry "uaddCarry" (Same Same Reference);
        UsubBorrow "usubBorrow" (Same Same Reference);
        UmulExtended "umulExtended" (Number Number Reference Reference);
        ImulExtended "imulExtended" (Number Number Reference Reference);
    }

    [READS] {
        ImageLoad "imageLoad" (Handle Number Rest);
        AtomicCounter "atomicCounter" (Handle);
    }

    // These may also read the outputs, and the emitting ones leave them undefined.
    [READS WRITES] {
        /// Ends the invocation, so its region ends next, with [`Target::Unreachable`](crate::Target::Unreachable).
        Discard "discard" ();
        /// Turns the invocation into a helper, which goes on running.
        Demote "demote" ();
        IsHelper "helperInvocationEXT" ();
        EmitVertex "EmitVertex" ();
        EndPrimitive "EndPrimitive" ();
        EmitStreamVertex "EmitStreamVertex" (Number);
        EndStreamPrimitive "EndStreamPrimitive" (Number);

        ImageStore "imageStore" (Handle Number Number Rest);
        ImageAtomicAdd "imageAtomicAdd" (Handle Number Number Rest);
        ImageAtomicMin "imageAtomicMin" (Handle Number Number Rest);
        ImageAtomicMax "imageAtomicMax" (Handle Number Number Rest);
        ImageAtomicAnd "imageAtomicAnd" (Handle Number Number Rest);
        ImageAtomicOr "imageAtomicOr" (Handle Number Number Rest);
        ImageAtomicXor "imageAtomicXor" (Handle Number Number Rest);
        ImageAtomicExchange "imageAtomicExchange" (Handle Number Number Rest);
        ImageAtomicCompSwap "imageAtomicCompSwap" (Handle Number Number Number Rest);

        AtomicCounterIncrement "atomicCounterIncrement" (Handle);
        AtomicCounterDecrement "atomicCounterDecrement" (Handle);
        AtomicCounterAdd "atomicCounterAdd" (Handle Same);
        AtomicCounterSubtract "atomicCounterSubtract" (Handle Same);
        AtomicCounterMin "atomicCounterMin" (Handle Same);
        AtomicCounterMax "atomicCounterMax" (Handle Same);
        AtomicCounterAnd "atomicCounterAnd" (Handle Same);
        AtomicCounterOr "atomicCounterOr" (Handle Same);
        AtomicCounterXor "atomicCounterXor" (Handle Same);
        AtomicCounterExchange "atomicCounterExchange" (Handle Same);
        AtomicCounterCompSwap "atomicCounterCompSwap" (Handle Same Same);

        MemoryBarrier "memoryBarrier" ();
        MemoryBarrierAtomicCounter "memoryBarrierAtomicCounter" ();
        MemoryBarrierBuffer "memoryBarrierBuffer" ();
        MemoryBarrierShared "memoryBarrierShared" ();
        MemoryBarrierImage "memoryBarrierImage" ();
        GroupMemoryBarrier "groupMemoryBarrier" ();
        SubgroupMemoryBarrier "subgroupMemoryBarrier" ();
        SubgroupMemoryBarrierBuffer "subgroupMemoryBarrierBuffer" ();
        SubgroupMemoryBarrierShared "subgroupMemoryBarrierShared" ();
        SubgroupMemoryBarrierImage "subgroupMemoryBarrierImage" ();
    }

    [READS WRITES CONVERGENT] {
        /// `[subroutine uniform, arguments..]` May read and write any global, private ones too.
        CallSubroutine "call_subroutine" (Handle Rest);
    }

    [CONVERGENT] {
        AnyInvocation "anyInvocation" (Same);
        AllInvocations "allInvocations" (Same);
        AllInvocationsEqual "allInvocationsEqual" (Same);
        SubgroupElect "subgroupElect" ();
        SubgroupAll "subgroupAll" (Same);
        SubgroupAny "subgroupAny" (Same);
        SubgroupAllEqual "subgroupAllEqual" (Number);
        SubgroupBroadcast "subgroupBroadcast" (Same Number);
        SubgroupBroadcastFirst "subgroupBroadcastFirst" (Same);
        SubgroupBallot "subgroupBallot" (Number);
        SubgroupShuffle "subgroupShuffle" (Same Number);
        SubgroupShuffleXor "subgroupShuffleXor" (Same Number);
        SubgroupShuffleUp "subgroupShuffleUp" (Same Number);
        SubgroupShuffleDown "subgroupShuffleDown" (Same Number);
        SubgroupQuadBroadcast "subgroupQuadBroadcast" (Same Number);
        SubgroupQuadSwapHorizontal "subgroupQuadSwapHorizontal" (Same);
        SubgroupQuadSwapVertical "subgroupQuadSwapVertical" (Same);
        SubgroupQuadSwapDiagonal "subgroupQuadSwapDiagonal" (Same);

        SubgroupAdd "subgroupAdd" (Same);
        SubgroupMul "subgroupMul" (Same);
        SubgroupMin "subgroupMin" (Same);
        SubgroupMax "subgroupMax" (Same);
        SubgroupAnd "subgroupAnd" (Same);
        SubgroupOr "subgroupOr" (Same);
        SubgroupXor "subgroupXor" (Same);
        SubgroupInclusiveAdd "subgroupInclusiveAdd" (Same);
        SubgroupInclusiveMul "subgroupInclusiveMul" (Same);
        SubgroupInclusiveMin "subgroupInclusiveMin" (Same);
        SubgroupInclusiveMax "subgroupInclusiveMax" (Same);
        SubgroupInclusiveAnd "subgroupInclusiveAnd" (Same);
        SubgroupInclusiveOr "subgroupInclusiveOr" (Same);
        SubgroupInclusiveXor "subgroupInclusiveXor" (Same);
        SubgroupExclusiveAdd "subgroupExclusiveAdd" (Same);
        SubgroupExclusiveMul "subgroupExclusiveMul" (Same);
        SubgroupExclusiveMin "subgroupExclusiveMin" (Same);
        SubgroupExclusiveMax "subgroupExclusiveMax" (Same);
        SubgroupExclusiveAnd "subgroupExclusiveAnd" (Same);
        SubgroupExclusiveOr "subgroupExclusiveOr" (Same);
        SubgroupExclusiveXor "subgroupExclusiveXor" (Same);
        SubgroupClusteredAdd "subgroupClusteredAdd" (Same Number);
        SubgroupClusteredMul "subgroupClusteredMul" (Same Number);
        SubgroupClusteredMin "subgroupClusteredMin" (Same Number);
        SubgroupClusteredMax "subgroupClusteredMax" (Same Number);
        SubgroupClusteredAnd "subgroupClusteredAnd" (Same Number);
        SubgroupClusteredOr "subgroupClusteredOr" (Same Number);
        SubgroupClusteredXor "subgroupClusteredXor" (Same Number);
    }
}

impl Intrinsic {
    /// Whether arguments and a result of these types suit [`Self::params`].
    pub(crate) fn accepts(self, args: &[Type], result: Type) -> bool {
        let suits = |(index, param): (usize, &Param)| match (param, args.get(index)) {
            (Param::Same, Some(&arg)) => arg == result,
            (Param::Number, Some(Type::Number(..) | Type::Matrix { .. }))
            | (Param::Handle, Some(Type::Opaque(_)))
            | (Param::Reference, Some(Type::Ref(_)))
            | (Param::Rest, _) => true,
            _ => false,
        };
        let params = self.params();
        params.iter().enumerate().all(suits) && (args.len() == params.len() || params.last() == Some(&Param::Rest))
    }

    /// Whether each component of the result comes from that component of each argument alone.
    pub fn is_componentwise(self) -> bool {
        matches!(self.meaning(), Meaning::Each(_))
    }
}
