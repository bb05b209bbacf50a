//! What is written as a call: conversions, built-in functions, texture reads and the shader's own functions.

use cruller_ir::shader::{Dimension, ImageShape, Intrinsic, Opaque, Operand, Read, Stage, TextureOp};
use cruller_ir::{Atomic, Node, Op, Scalar, Scope, Type, Value};

use super::Body;
use super::operator::Binding;

/// The built-in function for an op.
fn function_for(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAbs | FAbs => "abs",
        SMin | UMin | FMin => "min",
        SMax | UMax | FMax => "max",
        PopCount => "bitCount",
        Fma => "fma",
        Sqrt => "sqrt",
        FastRsqrt => "inversesqrt",
        Floor => "floor",
        Ceil => "ceil",
        RoundToZero => "trunc",
        RoundToEven => "roundEven",
        IEq | FEq => "equal",
        INe | FNe => "notEqual",
        SLt | ULt | FLt => "lessThan",
        SLe | ULe | FLe => "lessThanEqual",
        Not => "not",
        Any => "any",
        All => "all",
        Barrier(Scope::Subgroup) => "subgroupBarrier",
        Barrier(_) => "barrier",
        Fence(Scope::Subgroup) => "subgroupMemoryBarrier",
        Fence(Scope::Workgroup) => "groupMemoryBarrier",
        Fence(Scope::Device) => "memoryBarrier",
        Atomic(atomic) => return atomic_function(atomic),
        Intrinsic(self::Intrinsic::Atan2) => "atan",
        Intrinsic(intrinsic) => intrinsic.name(),
        _ => return None,
    })
}

fn atomic_function(atomic: Atomic) -> Option<&'static str> {
    use Atomic::*;
    Some(match atomic {
        Load => return None,
        Store | Exchange => "atomicExchange",
        CompareExchange => "atomicCompSwap",
        Add | FAdd => "atomicAdd",
        And => "atomicAnd",
        Or => "atomicOr",
        Xor => "atomicXor",
        SMin | UMin | FMin => "atomicMin",
        SMax | UMax | FMax => "atomicMax",
    })
}

/// The function that reads the bits of one scalar type as another.
fn bit_cast(from: Scalar, to: Scalar) -> Option<&'static str> {
    use Scalar::*;
    const CASTS: [(Scalar, Scalar, &str, &str); 10] = [
        (F32, I32, "floatBitsToInt", "intBitsToFloat"),
        (F32, U32, "floatBitsToUint", "uintBitsToFloat"),
        (F64, U32, "unpackDouble2x32", "packDouble2x32"),
        (F64, I64, "doubleBitsToInt64", "int64BitsToDouble"),
        (F64, U64, "doubleBitsToUint64", "uint64BitsToDouble"),
        (I64, I32, "unpackInt2x32", "packInt2x32"),
        (U64, U32, "unpackUint2x32", "packUint2x32"),
        (F16, I16, "float16BitsToInt16", "int16BitsToFloat16"),
        (F16, U16, "float16BitsToUint16", "uint16BitsToFloat16"),
        (U32, F16, "unpackFloat2x16", "packFloat2x16"),
    ];
    let both_ways = CASTS.into_iter().flat_map(|(a, b, there, back)| [(a, b, there), (b, a, back)]);
    both_ways.into_iter().find_map(|(a, b, name)| ((a, b) == (from, to)).then_some(name))
}

/// Whether `pack32`, `unpack8` and their like go between these scalars.
fn is_packing(from: Scalar, to: Scalar) -> bool {
    from.is_int() && to.is_int() && from.is_unsigned() == to.is_unsigned()
}

/// The arguments that may be scalars beside vectors, if all of them are.
fn scalar_arguments(op: Op) -> std::ops::Range<usize> {
    use Intrinsic::*;
    match op {
        Op::Intrinsic(Step) => 0..1,
        Op::Intrinsic(SmoothStep) => 0..2,
        Op::Intrinsic(Mod) | Op::SMin | Op::UMin | Op::FMin | Op::SMax | Op::UMax | Op::FMax => 1..2,
        Op::Intrinsic(Clamp) => 1..3,
        Op::Intrinsic(Mix) => 2..3,
        _ => 0..0,
    }
}

impl Body<'_, '_> {
    pub(super) fn call(&mut self, node: &Node) {
        use Intrinsic::*;
        let (op, ty, args) = (node.op, node.ty, &node.args[..]);
        let from = args.first().map_or(Type::Void, |&first| self.function.ty(first));
        match (op, from, ty) {
            (Op::Call(id), ..) => self.put(&self.module[id].name),
            (Op::Select, ..) => {
                self.put("mix");
                return self.arguments(op, &[args[2], args[1], args[0]]);
            }
            (Op::Atomic(Atomic::Load), ..) => {
                self.put("atomicAdd(");
                self.expression(args[0]);
                self.put(", ");
                self.lanes(ty, &[0]);
                return self.put(")");
            }
            (Op::Intrinsic(statement @ (Discard | Demote)), ..) => return self.put(statement.name()),
            (Op::Intrinsic(ArrayLength), ..) => {
                self.operand(args[0], Binding::Postfix);
                return self.put(".length()");
            }
            (Op::Intrinsic(CallSubroutine), ..) => {
                self.expression(args[0]);
                return self.arguments(op, &args[1..]);
            }
            (Op::Intrinsic(TextureQueryLod), ..) if !self.shader.since(400, 0) => self.put("textureQueryLOD"),
            (Op::Texture(read), Type::Opaque(Opaque::Combined(shape) | Opaque::Texture(shape)), _) => {
                self.texture_function(read, shape, ty);
            }
            (Op::Bitcast, Type::Number(from, _), Type::Number(to, _)) if let Some(name) = bit_cast(from, to) => {
                self.put(name);
            }
            (Op::Bitcast, ..) if from.is_int() && ty.is_int() && from.lanes() == ty.lanes() => self.ty(ty),
            (Op::Bitcast, Type::Number(old, lanes), Type::Number(new, count))
                if is_packing(old, new) && lanes.min(count) == 1 =>
            {
                put!(self, "{}pack{}", if lanes == 1 { "un" } else { "" }, new.bits());
            }
            (Op::Trunc | Op::ZExt | Op::SExt | Op::FConvert | Op::SToF | Op::UToF | Op::FToS | Op::FToU, ..) => {
                // A `bool` becomes a float directly.
                let widened = self.nested(args[0]).filter(|inner| inner.op == Op::ZExt && ty.is_float());
                self.ty(ty);
                return self.arguments(
                    op,
                    widened.filter(|it| self.function.ty(it.args[0]).is_bool()).map_or(args, |it| &it.args),
                );
            }
            (Op::Intrinsic(Combine), ..) => self.ty(ty),
            _ => match function_for(op) {
                Some(name) => {
                    self.put(name);
                    self.put(if self.is_from_extension(op) { "ARB" } else { "" });
                }
                None => self.unspellable = Some(op),
            },
        }
        self.arguments(op, args);
    }

    /// Whether a function of GLSL 4.60 is here only by the extension that it came from.
    fn is_from_extension(&self, op: Op) -> bool {
        use Intrinsic::*;
        let Op::Intrinsic(intrinsic) = op else { return false };
        let is_recent = |range: std::ops::RangeInclusive<Intrinsic>| range.contains(&intrinsic);
        self.shader.version < 460
            && (is_recent(AtomicCounterAdd..=AtomicCounterCompSwap) || is_recent(AnyInvocation..=AllInvocationsEqual))
    }

    fn arguments(&mut self, op: Op, args: &[Value]) {
        let scalars = scalar_arguments(op);
        let narrows = args[scalars.clone()].iter().all(|&arg| self.is_uniform(arg));
        self.put("(");
        for (index, &arg) in args.iter().enumerate() {
            self.separate(index);
            if narrows && scalars.contains(&index) {
                self.narrowed(arg, Binding::Conditional);
            } else {
                self.expression(arg);
            }
        }
        self.put(")");
    }

    fn texture_function(&mut self, read: TextureOp, shape: ImageShape, result: Type) {
        let has = |operand| read.has(operand);
        // The old functions have the sampler's shape in their names, and their shadow reads give a `vec4`.
        let has_old_name = matches!(read.read, Read::Sample | Read::Project) && !has(Operand::Offset);
        let is_old = has_old_name
            && (!self.dialect.is_modern
                || shape.is_shadow() && result.is_vector()
                || self.scope.has("texture") && !shape.is_shadow() && result.is_float()
                || shape.dimension == Dimension::Rect
                    && self.shader.version < 140
                    && result.is_vector()
                    && result.is_float());
        self.put(match read.read {
            Read::Fetch => "texelFetch",
            Read::Gather => "textureGather",
            _ if is_old && shape.is_shadow() => "shadow",
            _ => "texture",
        });
        if is_old {
            self.put(if shape.dimension == Dimension::External { "2D" } else { shape.dimension.name() });
            self.put(if shape.is_arrayed() { "Array" } else { "" });
        }
        let is_es = self.shader.is_es();
        let is_extended =
            has(Operand::GradientX) || shape.is_shadow() || has(Operand::Lod) && self.is_stage(Stage::Fragment);
        let words = [
            ("Proj", read.read == Read::Project),
            ("Lod", has(Operand::Lod) && read.read != Read::Fetch),
            ("Grad", has(Operand::GradientX)),
            ("Offset", has(Operand::Offset)),
            ("Offsets", has(Operand::Offsets)),
            ("ARB", is_old && !is_es && has(Operand::GradientX)),
            ("EXT", is_old && is_es && is_extended),
        ];
        words.into_iter().filter(|word| word.1).for_each(|word| self.put(word.0));
    }
}
