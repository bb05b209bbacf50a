//! The op table. Each op is declared here once; the text form, verifier, constant folder and interpreter read it.

#[macro_use]
mod declare;

use std::fmt;

use declare::Immediate;

use crate::kernel::{ImageField, Native, Query};
use crate::scalar::{Encode, fused, int_to_float};
use crate::shader::{Intrinsic, TextureOp};
use crate::{Flags, FunctionId, GlobalId, Label, List, Region, Scalar, Space, Type, keywords};

ops! {
    // All operands have one type, a scalar or a vector; `from` is its scalar, and `to` is the result's.
    lanewise(from, to) {
        IAdd "iadd" (a, b: Unsigned) -> Same [COMMUTATIVE ASSOCIATIVE] = a.wrapping_add(b);
        ISub "isub" (a, b: Unsigned) -> Same [] = a.wrapping_sub(b);
        IMul "imul" (a, b: Unsigned) -> Same [COMMUTATIVE ASSOCIATIVE] = a.wrapping_mul(b);
        INeg "ineg" (a: Unsigned) -> Same [] = a.wrapping_neg();
        IAbs "iabs" (a: Signed) -> Same [] = a.wrapping_abs();
        /// The high half of the double-width product.
        SMulHigh "smul_high" (a, b: Signed) -> Same [COMMUTATIVE] = ((a as i128 * b as i128) >> from.bits()) as i64;
        UMulHigh "umul_high" (a, b: Unsigned) -> Same [COMMUTATIVE] = ((a as u128 * b as u128) >> from.bits()) as u64;
        /// Division never traps. By zero, or when it overflows, each target gives a value of its own.
        SDiv "sdiv" (a, b: Signed) -> Same [] = a.checked_div(b).unwrap_or(a);
        UDiv "udiv" (a, b: Unsigned) -> Same [] = a.checked_div(b).unwrap_or(a);
        /// The remainder has the sign of the dividend.
        SRem "srem" (a, b: Signed) -> Same [] = a.checked_rem(b).unwrap_or(0);
        URem "urem" (a, b: Unsigned) -> Same [] = a.checked_rem(b).unwrap_or(0);
        SMin "smin" (a, b: Signed) -> Same [COMMUTATIVE ASSOCIATIVE] = a.min(b);
        SMax "smax" (a, b: Signed) -> Same [COMMUTATIVE ASSOCIATIVE] = a.max(b);
        UMin "umin" (a, b: Unsigned) -> Same [COMMUTATIVE ASSOCIATIVE] = a.min(b);
        UMax "umax" (a, b: Unsigned) -> Same [COMMUTATIVE ASSOCIATIVE] = a.max(b);

        And "and" (a, b: Bits) -> Same [COMMUTATIVE ASSOCIATIVE] = a & b;
        Or "or" (a, b: Bits) -> Same [COMMUTATIVE ASSOCIATIVE] = a | b;
        Xor "xor" (a, b: Bits) -> Same [COMMUTATIVE ASSOCIATIVE] = a ^ b;
        Not "not" (a: Bits) -> Same [] = !a;
        /// Shifts and rotations count modulo the width, as OpenCL C defines them.
        Shl "shl" (a, n: Unsigned) -> Same [] = a << (n % u64::from(from.bits()));
        LShr "lshr" (a, n: Unsigned) -> Same [] = a >> (n % u64::from(from.bits()));
        AShr "ashr" (a, n: Signed) -> Same [] = a >> n.rem_euclid(from.bits().into());
        RotateLeft "rotl" (a, n: Unsigned) -> Same [] = {
            let n = n as u32 % from.bits();
            (a << n) | (a >> ((from.bits() - n) % from.bits()))
        };
        /// Leading zeros; the width for zero.
        Clz "clz" (a: Unsigned) -> Same [] = a.leading_zeros() - (64 - from.bits());
        /// Trailing zeros; the width for zero.
        Ctz "ctz" (a: Unsigned) -> Same [] = a.trailing_zeros().min(from.bits());
        PopCount "popcount" (a: Unsigned) -> Same [] = a.count_ones();

        /// Greater-than is less-than with the operands swapped.
        IEq "ieq" (a, b: Bits) -> Bool [COMMUTATIVE] = a == b;
        INe "ine" (a, b: Bits) -> Bool [COMMUTATIVE] = a != b;
        SLt "slt" (a, b: Signed) -> Bool [] = a < b;
        SLe "sle" (a, b: Signed) -> Bool [] = a <= b;
        ULt "ult" (a, b: Unsigned) -> Bool [] = a < b;
        ULe "ule" (a, b: Unsigned) -> Bool [] = a <= b;

        /// Float arithmetic rounds to nearest even and keeps denormals. Which NaN comes out is not defined.
        FAdd "fadd" (a, b: Float) -> Same [COMMUTATIVE] = a + b;
        FSub "fsub" (a, b: Float) -> Same [] = a - b;
        FMul "fmul" (a, b: Float) -> Same [COMMUTATIVE] = a * b;
        FDiv "fdiv" (a, b: Float) -> Same [] = a / b;
        /// `a * b + c`, rounded once.
        Fma "fma" (a, b, c: Float) -> Same [] = fused(a, b, c, to);
        FNeg "fneg" (a: FloatBits) -> Same [] = a ^ from.sign_bit();
        FAbs "fabs" (a: FloatBits) -> Same [] = a & !from.sign_bit();
        Sqrt "sqrt" (a: Float) -> Same [] = a.sqrt();
        /// Within 2 ULP, and right at zero and infinity. Denormals may count as zero.
        FastRcp "fast_rcp" (a: Float) -> Same [] = 1.0 / a;
        /// Within 2 ULP, and right at zero and infinity. Denormals may count as zero.
        FastRsqrt "fast_rsqrt" (a: Float) -> Same [] = 1.0 / a.sqrt();
        /// A NaN operand is ignored. Of two zeros, a target may give either.
        FMin "fmin" (a, b: Float) -> Same [] = if a < b || b.is_nan() { a } else { b };
        FMax "fmax" (a, b: Float) -> Same [] = if a > b || b.is_nan() { a } else { b };
        Floor "floor" (a: Float) -> Same [] = a.floor();
        Ceil "ceil" (a: Float) -> Same [] = a.ceil();
        RoundToZero "round_to_zero" (a: Float) -> Same [] = a.trunc();
        RoundToEven "round_to_even" (a: Float) -> Same [] = a.round_ties_even();

        /// As in C: every comparison with a NaN is false, except `FNe`.
        FEq "feq" (a, b: Float) -> Bool [COMMUTATIVE] = a == b;
        FNe "fne" (a, b: Float) -> Bool [COMMUTATIVE] = a != b;
        FLt "flt" (a, b: Float) -> Bool [] = a < b;
        FLe "fle" (a, b: Float) -> Bool [] = a <= b;

        Trunc "trunc" (a: Unsigned) -> NarrowerInt [] = a;
        /// Turns true into 1.
        ZExt "zext" (a: Bits) -> WiderInt [] = a;
        /// Turns true into -1.
        SExt "sext" (a: Bits) -> WiderInt [] = from.signed(a);
        /// To a float of another width.
        FConvert "fconvert" (a: Float) -> Float [] = a;
        SToF "s_to_f" (a: Signed) -> Float [] = int_to_float(a.into(), to);
        UToF "u_to_f" (a: Unsigned) -> Float [] = int_to_float(a.into(), to);
        /// Rounds toward zero. Out of range, each target gives a value of its own.
        FToS "f_to_s" (a: Float) -> Int [] = a as i64;
        FToU "f_to_u" (a: Float) -> Int [] = if a < 0.0 { a as i64 as u64 } else { a as u64 };
    }

    others {
        /// These bits in every lane. Zero is also the null pointer, and an all-zero aggregate.
        Const(u64) "const" [FLOATING];
        /// A vector whose lanes are not all the same.
        ConstVector(List) "const_vector" [FLOATING];
        /// Some value of the type.
        Undef "undef" [FLOATING];
        /// The address of a global.
        Global(GlobalId) "global" [FLOATING];
        /// A parameter of a function's body or of a loop.
        Param(Region) "param" [RECEIVES];
        /// A result of a construct.
        Result(Label) "result" [RECEIVES];

        /// Runs its region once.
        Block(Label) "block" [CONTROL];
        /// `[initial parameters..]` Runs its region again each time that it yields, until something breaks out.
        Loop(Label) "loop" [CONTROL];
        /// `[condition]` Runs the first of two regions if the condition holds, and otherwise the second.
        If(Label) "if" [CONTROL];
        /// `[selector]` Runs the region that its cases name, and otherwise the last.
        Switch(Label) "switch" [CONTROL];
        /// `[arguments..]`
        Call(FunctionId) "call" [READS WRITES CONVERGENT];

        /// `[condition, if true, if false]` A vector condition selects lane by lane; a scalar one selects any type.
        Select "select" [];
        /// `[value]` The same bits as another scalar or vector of the same size.
        Bitcast "bitcast" [];
        /// `[scalar]` A vector with the scalar in every lane.
        Splat "splat" [];
        /// `[parts..]` A vector from scalars and shorter vectors, a matrix from columns, an array or a struct.
        Construct "construct" [];
        /// `[whole]` One lane, column, element or member.
        Extract(u32) "extract" [];
        /// `[whole, part]`
        Insert(u32) "insert" [];
        /// `[whole, index]` An index out of range picks some part.
        ExtractDynamic "extract_dynamic" [];
        /// `[whole, part, index]` An index out of range replaces some part, or none.
        InsertDynamic "insert_dynamic" [];
        /// `[vector, indices]` Lane `i` is `vector[indices[i]]`. Indices are 32 bits wide and count modulo the length.
        Swizzle "swizzle" [];
        /// `[first, second, indices]` A swizzle of two vectors laid end to end.
        Shuffle "shuffle" [];
        /// `[bool vector]`
        Any "any" [];
        /// `[bool vector]`
        All "all" [];
        /// `[bool vector]` An `i32` with lane `i` in bit `i`.
        MaskToBits "mask_to_bits" [];
        /// `[i32]` A bool vector with bit `i` in lane `i`.
        MaskFromBits "mask_from_bits" [];

        /// A private object of this size and alignment, with undefined contents. It lives until its region ends.
        Alloca(u32, u32) "alloca" [ALLOCATES];
        /// `[pointer, i64 bytes]` The result points into the same object.
        PtrAdd "ptr_add" [];
        /// `[i64]` The same offset, which is from 0 to this if it varies. It subscripts a member, and only in top IR.
        Bounded(u32) "bounded" [];
        /// `[pointer]`
        PtrToInt "ptr_to_int" [];
        /// `[i64]`
        IntToPtr "int_to_ptr" [];
        /// `[pointer]` To or from the generic space.
        SpaceCast "space_cast" [];
        /// `[generic pointer]` Whether it points into this space.
        InSpace(Space) "in_space" [];
        /// A private variable of the type that the result refers to. It lives until its region ends.
        Variable "variable" [ALLOCATES];
        /// `[reference, index]` A reference to one part. A struct's index is a constant.
        Access "access" [];

        /// `[pointer or reference]` The immediate is the known alignment, which a reference ignores. Memory that a
        /// pointer reaches holds no `bool`.
        Load(u32) "load" [READS];
        /// `[pointer or reference, value]`
        Store(u32) "store" [WRITES];
        /// `[to, from]` Copies this many bytes, at this alignment. The ranges are the same or apart.
        MemCopy(u32, u32) "mem_copy" [READS WRITES];
        /// `[to]` Clears this many bytes, at this alignment.
        MemZero(u32, u32) "mem_zero" [WRITES];
        /// `[pointer or reference, operands..]` Gives the old value. Relaxed: order comes from `Fence`.
        Atomic(Atomic) "atomic" [READS WRITES];
        /// Orders this item's accesses before and after it, as seen by the others in the scope.
        Fence(Scope) "fence" [READS WRITES];
        /// Waits for every item in the scope that has not returned, and is a fence.
        Barrier(Scope) "barrier" [READS WRITES CONVERGENT];

        /// `[pointer, mask]` Loads consecutive lanes. The others are zero, and their memory is not touched.
        MaskedLoad "masked_load" [READS];
        /// `[pointer, value, mask]`
        MaskedStore "masked_store" [WRITES];
        /// `[pointer, indices, mask]` Lane `i` comes from `pointer + indices[i] * scale`, with signed indices and a
        /// scale of 1, 2, 4 or 8. Lanes outside the mask are zero.
        Gather(u8) "gather" [READS];
        /// `[pointer, indices, value, mask]` Where lanes collide, the highest wins.
        Scatter(u8) "scatter" [WRITES];

        /// `[i32 dimension]`, or no operand if the query has no dimension. Gives an `i64`.
        Query(Query) "query" [];
        /// `[value, i32 lane]` The scalar as another item of the sub-group has it.
        SubgroupShuffle "subgroup_shuffle" [CONVERGENT];
        /// `[bool]` An `i64` with a bit for each item of the sub-group that is here and passes true.
        SubgroupBallot "subgroup_ballot" [CONVERGENT];
        /// `[image]` A field of the descriptor that a kernel's image points to.
        Image(ImageField) "image" [];
        /// `[image, i32 x, y, z]` The bits of one component of a texel's colour, as an `i32`. This op and the next three
        /// appear only where a target has put them in place of the library's code.
        TexelLoad(u32) "texel_load" [READS];
        /// `[image, i32 sampler, f32 u, v, w]` The same, filtered, from an image that the kernel does not write.
        TexelSample(u32) "texel_sample" [];
        /// `[image, i32 x, y, z, i32 red, green, blue, alpha]`
        TexelStore "texel_store" [WRITES];
        /// `[f32]` As accurate as the target's instruction.
        Native(Native) "native" [];
        /// `[format, arguments..]` Gives an `i32`: 0, or -1 if the buffer is full.
        Printf "printf" [READS WRITES];
        /// A global pointer to the buffer that lowered `Printf`s fill.
        PrintfBuffer "printf_buffer" [];

        /// `[arguments..]` A built-in function of GLSL, with properties of its own.
        Intrinsic(Intrinsic) "glsl" [];
        /// `[sampler, coordinate, operands..]` Has properties of its own.
        Texture(TextureOp) "texture" [];
    }
}

bitflags::bitflags! {
    /// What passes need to know about an op.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        const COMMUTATIVE = 1 << 0;
        const ASSOCIATIVE = 1 << 1;
        /// Belongs to no region, is visible everywhere, and exists once in its function.
        const FLOATING = 1 << 2;
        /// Owns regions.
        const CONTROL = 1 << 3;
        /// Makes a new object each time.
        const ALLOCATES = 1 << 4;
        const READS = 1 << 5;
        /// Changes memory or has some other effect, so it stays even if nothing uses it.
        const WRITES = 1 << 6;
        /// Depends on which items run it together, so it keeps its place in the control flow.
        const CONVERGENT = 1 << 7;
        /// Reads the neighbouring fragments, so it never moves into divergent flow.
        const DERIVATIVES = 1 << 8;
        /// Takes its value from the control flow, so it cannot be computed again elsewhere.
        const RECEIVES = 1 << 9;
    }
}

impl Op {
    #[inline]
    pub fn properties(self) -> Properties {
        match self {
            Op::Intrinsic(intrinsic) => intrinsic.properties(),
            Op::Texture(texture) => texture.properties(),
            _ => self.listed_properties(),
        }
    }

    /// A [pure](Flags::PURE) call has no effect, though its callee may take derivatives.
    #[inline]
    pub fn properties_with(self, flags: Flags) -> Properties {
        match self {
            Op::Call(_) if flags.contains(Flags::PURE) => Properties::DERIVATIVES,
            _ => self.properties(),
        }
    }

    #[inline]
    pub fn is(self, any_of: Properties) -> bool {
        self.properties().intersects(any_of)
    }

    /// Whether the result depends on the operands alone, and computing it has no effect.
    #[inline]
    pub fn is_pure(self) -> bool {
        !self.is(Properties::all() - Properties::COMMUTATIVE - Properties::ASSOCIATIVE - Properties::FLOATING)
    }

    /// Whether [`Flags::INEXACT`] means anything for it, when it gives this type.
    pub fn may_be_inexact(self, ty: Type) -> bool {
        matches!(self, Op::FDiv | Op::Sqrt) && ty.scalar() == Some(Scalar::F32)
    }

    /// The label of a block, loop, if or switch.
    #[inline]
    pub fn label(self) -> Option<Label> {
        match self {
            Op::Block(label) | Op::Loop(label) | Op::If(label) | Op::Switch(label) => Some(label),
            _ => None,
        }
    }

    /// The same kind of construct under another label. Other ops stay as they are.
    pub fn with_label(self, label: Label) -> Op {
        match self {
            Op::Block(_) => Op::Block(label),
            Op::Loop(_) => Op::Loop(label),
            Op::If(_) => Op::If(label),
            Op::Switch(_) => Op::Switch(label),
            other => other,
        }
    }
}

/// The type rule of a lanewise op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub operands: usize,
    pub class: Class,
    pub yields: Yields,
}

/// Which scalars a lanewise op takes, and how it reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Integers, read as unsigned or in a way where the sign does not matter.
    Unsigned,
    Signed,
    /// Integers or bools.
    Bits,
    Float,
    /// Floats, changed only in the sign bit.
    FloatBits,
}

impl Class {
    pub fn admits(self, scalar: Scalar) -> bool {
        match self {
            Class::Unsigned | Class::Signed => scalar.is_int(),
            Class::Bits => !scalar.is_float(),
            Class::Float | Class::FloatBits => scalar.is_float(),
        }
    }
}

/// Which scalars a lanewise op gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    Same,
    Bool,
    Int,
    NarrowerInt,
    WiderInt,
    Float,
}

impl Yields {
    pub fn admits(self, from: Scalar, to: Scalar) -> bool {
        match self {
            Yields::Same => to == from,
            Yields::Bool => to == Scalar::Bool,
            Yields::Int => to.is_int(),
            Yields::NarrowerInt => to.is_int() && to.bits() < from.bits(),
            Yields::WiderInt => to.is_int() && to.bits() > from.bits(),
            Yields::Float => to.is_float(),
        }
    }
}

keywords! {
    /// An atomic access to a scalar of 32 or 64 bits. Most take one operand after the address.
    pub enum Atomic {
        /// No operand.
        Load = "load",
        /// No result.
        Store = "store",
        Exchange = "exchange",
        /// Takes the expected integer, then the one to store.
        CompareExchange = "compare_exchange",
        Add = "add", And = "and", Or = "or", Xor = "xor",
        SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax",
        FAdd = "fadd", FMin = "fmin", FMax = "fmax",
    }
}

impl Atomic {
    /// The lanewise op that makes the new value from the old one and the operand.
    pub fn combiner(self) -> Option<Op> {
        Some(match self {
            Atomic::Load | Atomic::Store | Atomic::Exchange | Atomic::CompareExchange => return None,
            Atomic::Add => Op::IAdd,
            Atomic::And => Op::And,
            Atomic::Or => Op::Or,
            Atomic::Xor => Op::Xor,
            Atomic::SMin => Op::SMin,
            Atomic::SMax => Op::SMax,
            Atomic::UMin => Op::UMin,
            Atomic::UMax => Op::UMax,
            Atomic::FAdd => Op::FAdd,
            Atomic::FMin => Op::FMin,
            Atomic::FMax => Op::FMax,
        })
    }
}

keywords! {
    /// Which work-items a barrier or fence concerns.
    pub enum Scope {
        Subgroup = "subgroup",
        Workgroup = "workgroup",
        Device = "device",
    }
}
