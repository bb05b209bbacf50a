//! Turns each op on vectors into one op for each lane, for targets that spend their vectors on work-items.
//!
//! ```text
//! %c: f32x2 = fadd %a, %b     =>     %c0: f32 = fadd %a0, %b0
//!                                    %c1: f32 = fadd %a1, %b1
//! ```
//!
//! Each result is put together by a `Construct`, which the simplifier sees through and which then dies.

use cruller_ir::{
    EntitySet, Function, FunctionId, Module, Node, Op, Region, Scalar, Space, Target, Type, Value, Values,
};
use smallvec::SmallVec;

use super::carry::{Carrier, carry, pack_all, unpack_all};
use crate::Simplifier;

use crate::edit::{Editor, align_at};
use crate::inline::Inliner;
use crate::rebuild::Rewriter;

type Lanes = SmallVec<[Value; 16]>;

/// Carries vectors through constructs lane by lane, as the [`Scalarizer`] needs. Returns whether it changed anything.
pub(crate) fn carry_lanes(function: &mut Function) -> bool {
    let is_carried = |node: &Node| node.ty.is_vector() && matches!(node.op, Op::Param(_) | Op::Result(_));
    let has_vectors = !function.controls.is_empty() && function.nodes.values().any(is_carried);
    if has_vectors {
        carry(function, &ByLane);
    }
    has_vectors
}

struct ByLane;

impl Carrier for ByLane {
    fn parts(&self, function: &Function, receiver: Value) -> Option<(Type, u8)> {
        Some(function.ty(receiver)).filter(|ty| ty.is_vector()).map(|ty| (ty.with_lanes(1), ty.lanes()))
    }

    fn unpack(&self, editor: &mut Editor, whole: Value, part: Type, index: u8) -> Value {
        editor.emit(Op::Extract(index.into()), part, &[whole])
    }

    fn pack(&self, _: &mut Editor, _: Type, parts: Values) -> (Op, Values) {
        (Op::Construct, parts)
    }
}

/// Makes the functions that are really called take vectors lane by lane, and return them through private memory.
pub(crate) fn scalarize_signatures(module: &mut Module, is_called: impl Fn(FunctionId) -> bool) {
    let mut changed = EntitySet::new();
    for (id, function) in module.functions.iter_mut().filter(|(id, function)| function.is_defined && is_called(*id)) {
        if function.result.is_vector() || function.params().iter().any(|&param| function.ty(param).is_vector()) {
            changed.insert(id);
            scalarize_definition(function);
        }
    }
    if !changed.is_empty() {
        for function in module.functions.values_mut() {
            let body = function.body;
            scalarize_calls(&mut Editor::new(function), body, &|id| changed.contains(id));
        }
    }
}

fn scalarize_definition(function: &mut Function) {
    let (body, mut editor) = (function.body, Editor::new(function));
    let ((nodes, outer), params) = (editor.enter(body), editor[body].params.clone());
    editor[body].params = pack_all(&mut editor, &ByLane, &params);
    nodes.into_iter().for_each(|value| editor.keep(value));
    editor.leave(body, outer);
    if function.result.is_vector() {
        let align = std::mem::take(&mut function.result).with_lanes(1).bytes();
        let (address, mut regions) = (function.add_param(body, Type::Ptr(Space::Private)), Vec::new());
        function.walk_regions(body, &mut |region| regions.push(region));
        regions.retain(|&region| function[region].exit.target == Target::Return);
        for region in regions {
            let args = [address, function[region].exit.values.remove(0)];
            let store = function.nodes.push(Node::new(Op::Store(align), Type::Void, &args));
            function[region].nodes.push(store);
        }
    }
}

fn scalarize_calls(editor: &mut Editor, region: Region, has_changed: &dyn Fn(FunctionId) -> bool) {
    let (nodes, outer) = editor.enter(region);
    for value in nodes {
        editor.visit(value);
        let (op, ty) = (editor[value].op, editor.ty(value));
        if matches!(op, Op::Call(callee) if has_changed(callee)) {
            let args = editor[value].args.clone();
            let mut args = unpack_all(editor, &ByLane, &args, &args);
            if ty.is_vector() {
                let align = ty.with_lanes(1).bytes();
                let address = editor.emit(Op::Alloca(ty.bytes(), align), Type::Ptr(Space::Private), &[]);
                args.push(address);
                editor.emit(op, Type::Void, &args);
                (editor[value].op, args) = (Op::Load(align), Values::from_slice(&[address]));
            }
            editor[value].args = args;
        }
        editor.regions_of(value).to_vec().into_iter().for_each(|inner| scalarize_calls(editor, inner, has_changed));
        editor.keep(value);
    }
    editor.leave(region, outer);
}

/// It rides on inlining, so that no other pass meets a vector.
pub(crate) struct Scalarizer<'a> {
    pub inliner: &'a Inliner,
    pub keeps_accesses: bool,
}

impl Rewriter for Scalarizer<'_> {
    fn inlines(&self, callee: FunctionId) -> bool {
        self.inliner.inlines(callee)
    }

    fn node(&mut self, out: &mut Simplifier, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if !ty.is_vector() && !args.iter().any(|&arg| out.ty(arg).is_vector()) {
            return None;
        }
        let (lane_ty, count) = (ty.with_lanes(1), u32::from(ty.lanes()));
        let lanes: Lanes = match (op, args) {
            _ if op.signature().is_some() || matches!(op, Op::Select | Op::SubgroupShuffle) => {
                let one_lane = |lane| {
                    let args: Values = args.iter().map(|&arg| out.lane(arg, lane)).collect();
                    out.emit(op, lane_ty, &args)
                };
                (0..count).map(one_lane).collect()
            }
            (Op::Construct, _) => lanes_of(out, args),
            (Op::Insert(index), &[whole, part]) => {
                (0..count).map(|lane| if lane == index { part } else { out.lane(whole, lane) }).collect()
            }
            (Op::InsertDynamic, &[whole, part, index]) => {
                let one_lane = |lane: u32| {
                    let (here, old) = (constant_like(out, index, lane.into()), out.lane(whole, lane));
                    let is_here = out.compare(Op::IEq, index, here);
                    out.select(is_here, part, old)
                };
                (0..count).map(one_lane).collect()
            }
            (Op::ExtractDynamic | Op::Swizzle | Op::Shuffle, &[ref sources @ .., indices]) => {
                let (choices, indices) = (lanes_of(out, sources), lanes_of(out, &[indices]));
                indices.into_iter().map(|index| pick(out, &choices, index)).collect()
            }
            (Op::Bitcast, _) => {
                let lanes = lanes_of(out, args);
                regroup(out, &lanes, lane_ty)
            }
            (Op::Any | Op::All, _) => {
                let joiner = if op == Op::Any { Op::Or } else { Op::And };
                return lanes_of(out, args).into_iter().reduce(|a, b| out.binary(joiner, a, b));
            }
            (Op::Load(align), &[address]) if !self.keeps_accesses => {
                let (unit, offsets) = units(ty, align);
                let load = |offset: u32| {
                    let address = out.offset(address, offset.into());
                    out.load(unit, address, align_at(align, offset.into()))
                };
                let loaded: Lanes = offsets.map(load).collect();
                regroup(out, &loaded, lane_ty)
            }
            (Op::Store(align), &[address, vector]) if !self.keeps_accesses => {
                let ((unit, offsets), lanes) = (units(out.ty(vector), align), lanes_of(out, &[vector]));
                let values = regroup(out, &lanes, unit);
                let store = |(value, offset): (Value, u32)| {
                    let address = out.offset(address, offset.into());
                    out.store(address, value, align_at(align, offset.into()))
                };
                return values.into_iter().zip(offsets).map(store).collect::<Lanes>().pop();
            }
            _ => return None,
        };
        Some(if ty.is_vector() { out.emit(Op::Construct, ty, &lanes) } else { lanes[0] })
    }
}

fn constant_like(out: &mut Simplifier, model: Value, bits: u64) -> Value {
    let ty = out.ty(model);
    out.constant(ty, bits)
}

/// The lanes of scalars and vectors, laid end to end.
pub(super) fn lanes_of(out: &mut Simplifier, values: &[Value]) -> Lanes {
    let mut lanes = Lanes::new();
    for &value in values {
        lanes.extend((0..out.ty(value).lanes().into()).map(|lane| out.lane(value, lane)));
    }
    lanes
}

/// The pieces in which a vector is loaded or stored, and their offsets. Narrow lanes go a word at a time.
fn units(ty: Type, align: u32) -> (Type, impl Iterator<Item = u32>) {
    let lane = ty.with_lanes(1);
    let unit = if lane.bytes() < 4 && ty.bytes().is_multiple_of(4) && align >= 4 { Type::I32 } else { lane };
    (unit, (0..ty.bytes()).step_by(unit.bytes() as usize))
}

/// One of the choices, by an index that counts modulo their number.
fn pick(out: &mut Simplifier, choices: &[Value], index: Value) -> Value {
    let index = out.with_constant(Op::URem, index, choices.len() as u64);
    if let Some(index) = out.as_constant(index) {
        return choices[index as usize];
    }
    let (mut choices, mut bit) = (Lanes::from_slice(choices), 1);
    while choices.len() > 1 {
        let (masked, zero) = (out.with_constant(Op::And, index, bit), constant_like(out, index, 0));
        let is_even = out.compare(Op::IEq, masked, zero);
        choices = choices.chunks(2).map(|pair| out.select(is_even, pair[0], pair[pair.len() - 1])).collect();
        bit <<= 1;
    }
    choices[0]
}

/// The same little-endian bytes, in lanes of another type.
fn regroup(out: &mut Simplifier, lanes: &[Value], to: Type) -> Lanes {
    let (from_bits, to_bits) = (out.ty(lanes[0]).bytes() * 8, to.bytes() * 8);
    if from_bits == to_bits {
        return lanes.iter().map(|&lane| out.emit(Op::Bitcast, to, &[lane])).collect();
    }
    let int = |bits: u32| Type::from(Scalar::int(bits).expect("a lane has 8, 16, 32 or 64 bits"));
    let resize = |out: &mut Simplifier, value: Value, bits: u32| match out.ty(value).bytes() * 8 {
        old if old == bits => value,
        old => out.emit(if old < bits { Op::ZExt } else { Op::Trunc }, int(bits), &[value]),
    };
    let mut regrouped = Lanes::new();
    for group in lanes.chunks((to_bits / from_bits).max(1) as usize) {
        let mut word = out.constant(int(from_bits.max(to_bits).max(32)), 0);
        for (&lane, index) in group.iter().zip(0..) {
            let bits = out.emit(Op::Bitcast, int(from_bits), &[lane]);
            let bits = resize(out, bits, out.ty(word).bytes() * 8);
            let placed = out.with_constant(Op::Shl, bits, index * u64::from(from_bits));
            word = out.binary(Op::Or, word, placed);
        }
        for shift in (0..from_bits.max(to_bits)).step_by(to_bits as usize) {
            let bits = out.with_constant(Op::LShr, word, shift.into());
            let bits = resize(out, bits, to_bits);
            regrouped.push(out.emit(Op::Bitcast, to, &[bits]));
        }
    }
    regrouped
}
