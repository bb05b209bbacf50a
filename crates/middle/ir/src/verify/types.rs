//! The type rule of each op.

use smallvec::SmallVec;

use crate::{Atomic, Function, Module, Node, Op, Scalar, Space, Type, Types};

/// Whether a node's operands and result suit its op.
pub(super) fn holds(module: &Module, function: &Function, node: &Node) -> bool {
    use Type::{Number, Ptr, Ref, Void};

    let (types, ty) = (&module.types, node.ty);
    let args: SmallVec<[Type; 4]> = node.args.iter().map(|&arg| function.ty(arg)).collect();
    if let Some(signature) = node.op.signature() {
        let (Some(&first @ Number(from, lanes)), Number(to, result_lanes)) = (args.first(), ty) else { return false };
        return args.len() == signature.operands
            && args.iter().all(|&arg| arg == first)
            && lanes == result_lanes
            && signature.class.admits(from)
            && signature.yields.admits(from, to);
    }
    let is_index = |index: Type| index.is_int() && !index.is_vector();
    let is_lane_list = |indices: Type| matches!(indices, Number(Scalar::I32 | Scalar::U32, n) if n == ty.lanes());
    let masks = |mask: Type, value: Type| mask == value.with_scalar(Scalar::Bool) && is_storable(value);
    let indexes = |indices: Type, mask: Type| indices.is_int() && indices.lanes() == mask.lanes();
    let part = |whole: Type, index: u32| types.part(whole, index).filter(|_| types.part_count(whole) > Some(index));
    let any_part = |whole: Type| part(whole, 0).filter(|_| !matches!(whole, Type::Struct(_)));
    match (node.op, &args[..]) {
        (Op::Block(_) | Op::Fence(_) | Op::Barrier(_), []) | (Op::Loop(_), _) | (Op::If(_), [Type::BOOL]) => ty == Void,
        (Op::Switch(_), &[selector]) => is_index(selector) && ty == Void,
        (Op::Call(id), _) => module.functions.get(id).is_some_and(|callee| {
            callee.result == ty && callee.params().iter().map(|&param| callee.ty(param)).eq(args.iter().copied())
        }),

        (Op::Select, &[Number(Scalar::Bool, lanes), a, b]) => a == ty && b == ty && (lanes == 1 || lanes == ty.lanes()),
        (Op::Bitcast, &[from @ Number(..)]) => {
            ty.scalar().is_some() && is_storable(from) && is_storable(ty) && from.bytes() == ty.bytes()
        }
        (Op::Splat, &[scalar @ Number(..)]) => ty.is_vector() && ty.with_lanes(1) == scalar,
        (Op::Construct, _) if ty.is_vector() => {
            args.iter().all(|arg| arg.scalar() == ty.scalar())
                && args.iter().map(|arg| usize::from(arg.lanes())).sum::<usize>() == usize::from(ty.lanes())
        }
        (Op::Construct, _) => {
            types.part_count(ty) == Some(args.len() as u32)
                && args.iter().zip(0..).all(|(&arg, i)| part(ty, i) == Some(arg))
        }
        (Op::Extract(index), &[whole]) => part(whole, index) == Some(ty),
        (Op::Insert(index), &[whole, new]) => whole == ty && part(whole, index) == Some(new),
        (Op::ExtractDynamic, &[whole, index]) => any_part(whole) == Some(ty) && is_index(index),
        (Op::InsertDynamic, &[whole, new, index]) => whole == ty && any_part(whole) == Some(new) && is_index(index),
        (Op::Swizzle, &[a @ Number(..), indices]) => a.scalar() == ty.scalar() && is_lane_list(indices),
        (Op::Shuffle, &[a @ Number(..), b, indices]) => {
            a.scalar() == ty.scalar() && b.scalar() == ty.scalar() && is_lane_list(indices)
        }
        (Op::Any | Op::All, [Number(Scalar::Bool, _)]) => ty == Type::BOOL,
        (Op::MaskToBits, [Number(Scalar::Bool, _)]) | (Op::Printf, [Ptr(_), ..]) => ty == Type::I32,
        (Op::MaskFromBits, [Type::I32]) => ty.is_bool(),

        (Op::Alloca(_, align), []) => ty == Ptr(Space::Private) && align.is_power_of_two(),
        (Op::PtrAdd, &[pointer @ Ptr(_), Type::I64]) => pointer == ty,
        (Op::PtrToInt, [Ptr(_)]) | (Op::Bounded(_), [Type::I64]) | (Op::SubgroupBallot, [Type::BOOL]) => {
            ty == Type::I64
        }
        (Op::IntToPtr, [Type::I64]) | (Op::SpaceCast, [Ptr(_)]) => matches!(ty, Ptr(_)),
        (Op::InSpace(_), [Ptr(Space::Generic)]) => ty == Type::BOOL,
        (Op::Variable, []) => matches!(ty, Ref(id) if types[id].space == Space::Private),
        (Op::Access, &[Ref(id), index]) => {
            let (whole, constant) = (types[id], function.as_constant(node.args[1]));
            is_index(index)
                && (constant.is_some() || !matches!(whole.pointee, Type::Struct(_)))
                && matches!(ty, Ref(result) if types[result].space == whole.space)
                && types.part(whole.pointee, constant.unwrap_or(0) as u32) == types.pointee(ty)
        }

        (Op::Load(_), &[address]) => reaches(types, address, ty),
        (Op::Store(_), &[address, value]) | (Op::Atomic(Atomic::Store), &[address, value]) => {
            reaches(types, address, value) && ty == Void
        }
        (Op::MemCopy(..), [Ptr(_), Ptr(_)]) | (Op::MemZero(..), [Ptr(_)]) => ty == Void,
        (Op::Atomic(atomic), &[address, ref operands @ ..]) => {
            let count = match atomic {
                Atomic::Load => 0,
                Atomic::CompareExchange => 2,
                _ => 1,
            };
            let class = atomic.combiner().and_then(Op::signature).map(|signature| signature.class);
            reaches(types, address, ty)
                && matches!(ty, Number(scalar, 1) if class.is_none_or(|class| class.admits(scalar)))
                && operands.len() == count
                && operands.iter().all(|&operand| operand == ty)
        }
        (Op::MaskedLoad, &[Ptr(_), mask]) => masks(mask, ty),
        (Op::MaskedStore, &[Ptr(_), value, mask]) => masks(mask, value) && ty == Void,
        (Op::Gather(1 | 2 | 4 | 8), &[Ptr(_), indices, mask]) => indexes(indices, mask) && masks(mask, ty),
        (Op::Scatter(1 | 2 | 4 | 8), &[Ptr(_), indices, value, mask]) => {
            indexes(indices, mask) && masks(mask, value) && ty == Void
        }

        (Op::Query(query), [] | [Type::I32]) => ty == Type::I64 && query.has_dimension() != args.is_empty(),
        (Op::SubgroupShuffle, &[value @ Number(..), Type::I32]) => value == ty,
        (Op::Image(field), [Ptr(_)]) => ty == field.layout().1,
        (Op::TexelLoad(0..4), [Ptr(_), Type::I32, Type::I32, Type::I32])
        | (Op::TexelSample(0..4), [Ptr(_), Type::I32, Type::F32, Type::F32, Type::F32]) => ty == Type::I32,
        (Op::TexelStore, [Ptr(_), words @ ..]) => words == [Type::I32; 7] && ty == Void,
        (Op::Native(_), [Type::F32]) => ty == Type::F32,
        (Op::PrintfBuffer, []) => ty == Ptr(Space::Global),

        (Op::Intrinsic(intrinsic), _) => intrinsic.accepts(&args, ty),
        (Op::Texture(texture), [Type::Opaque(_), Number(..), operands @ ..]) => {
            matches!(ty, Number(..)) && operands.len() == texture.operands().count()
        }
        _ => false,
    }
}

fn is_storable(ty: Type) -> bool {
    ty.bytes() > 0 && !ty.is_bool()
}

/// Whether a value of this type can be loaded from or stored at an address of that type.
fn reaches(types: &Types, address: Type, value: Type) -> bool {
    match address {
        Type::Ptr(_) => is_storable(value),
        _ => types.pointee(address) == Some(value),
    }
}
