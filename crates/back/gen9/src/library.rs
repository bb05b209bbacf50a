//! Replaces functions of the builtin library with what the hardware has.
//!
//! The library reaches an image's texels through a pointer, but on a GPU their arrangement in memory is the driver's
//! secret. Three functions are behind every access, and here each becomes a message.

use cruller_ir::{
    Builder, Exit, Function, FunctionId, Inline, Module, Op, Scalar, SecondaryMap, Type, Value, Values, callees_first,
};
use cruller_opt::{KERNEL, library_name, use_instruction};

use crate::Result;

/// Moves a texel's number inside the texel, without moving a layer's number to the next layer.
const INTO_TEXEL: f64 = 0.25;

/// The most nodes that a kernel may have once its calls are inlined.
const MOST_NODES: usize = 4 << 20;

/// Also has every function inlined, since there are no calls.
pub(crate) fn use_hardware(module: &mut Module) -> Result<()> {
    for function in module.functions.values_mut() {
        use_instruction(function, &[]);
        if let Some(replacement) = image_access(function) {
            *function = replacement;
        }
        function.inline = Inline::Always;
    }
    if inlined_size(module) <= MOST_NODES {
        Ok(())
    } else {
        Err(format!("has more than {MOST_NODES} operations once inlined"))
    }
}

fn inlined_size(module: &Module) -> usize {
    let calls = |id: FunctionId| {
        module[id]
            .nodes
            .values()
            .filter_map(|node| if let Op::Call(callee) = node.op { Some((callee, ())) } else { None })
    };
    let mut sizes = SecondaryMap::<FunctionId, usize>::new();
    for id in callees_first([KERNEL], calls).unwrap_or_default() {
        module[id].walk(module[id].body, &mut |value| {
            let size = if let Op::Call(callee) = module[id][value].op { sizes[callee] } else { 1 };
            sizes[id] = sizes[id].saturating_add(size);
        });
    }
    sizes[KERNEL]
}

fn image_access(function: &Function) -> Option<Function> {
    let name = library_name(function)?;
    let access = name.strip_suffix('4').and_then(|name| name.split_once('_')).map_or(name, |(access, _)| access);
    let start = || Builder::new(function.declaration());
    let (b, result) = match (access, function.params().len()) {
        ("read", 2) => read(start(), Op::TexelLoad, 1),
        ("sample", 3) => read(start(), Op::TexelSample, 2),
        ("write", 3) => {
            let mut b = start();
            let &[image, place, colour] = b.params() else { return None };
            let colour = bitcast(&mut b, colour, Type::I32.with_lanes(4));
            let args = [&[image][..], &lanes(&mut b, place, 3), &lanes(&mut b, colour, 4)].concat();
            b.emit(Op::TexelStore, Type::Void, &args);
            (b, None)
        }
        _ => return None,
    };
    Some(b.finish(Exit::returning(result.as_slice())))
}

/// The coordinates are the parameter at `place`, and the last.
fn read(mut b: Builder, op: fn(u32) -> Op, place: usize) -> (Builder, Option<Value>) {
    let mut args = Values::from_slice(&b.params()[..place]);
    let mut coordinates = b.params()[place];
    if op(0) == Op::TexelSample(0) && b.ty(coordinates).is_int() {
        let ty = b.ty(coordinates).with_scalar(Scalar::F32);
        let (corner, step) = (b.emit(Op::SToF, ty, &[coordinates]), b.float(ty, INTO_TEXEL));
        coordinates = b.binary(Op::FAdd, corner, step);
    }
    args.extend(lanes(&mut b, coordinates, 3));
    let components = [0, 1, 2, 3].map(|component| b.emit(op(component), Type::I32, &args));
    let (colour, ty) = (b.emit(Op::Construct, Type::I32.with_lanes(4), &components), b.result);
    let colour = bitcast(&mut b, colour, ty);
    (b, Some(colour))
}

/// The last lane is repeated, so that the layer of a one-dimensional array is its `z` too.
fn lanes(b: &mut Builder, vector: Value, count: u8) -> Values {
    let ty = b.ty(vector);
    let lane = |lane: u8| match ty.lanes() {
        1 => vector,
        lanes => b.emit(Op::Extract(lane.min(lanes - 1).into()), ty.with_lanes(1), &[vector]),
    };
    (0..count).map(lane).collect()
}

fn bitcast(b: &mut Builder, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { b.emit(Op::Bitcast, ty, &[value]) }
}
