//! Runs several trips of a short loop at once, so that their loads are in flight together.

use cruller_ir::{Function, Module, Node, Op, Type, Unroll, Value};
use cruller_opt::{CountedLoop, TargetDescription, unroll_partly};

/// The most nodes that the trips of a batch have together, and the most trips.
const BATCH_SIZE: u32 = 200;
const MOST_TRIPS: u32 = 8;

pub(crate) fn batch_loops(module: &Module, target: &TargetDescription, function: &mut Function) {
    let (mut loops, mut counters) = (Vec::new(), Vec::new());
    function.walk(function.body, &mut |value| {
        if let Op::Loop(label) = function[value].op
            && function[label].unroll != Unroll::Never
            && let Some(counted) = CountedLoop::recognize(function, value)
            && let trips @ 2.. = trips(function, value)
        {
            loops.push((label, trips));
            counters.push((value, counted));
        }
    });
    counters.into_iter().for_each(|(value, counted)| widen_counter(function, value, counted));
    if !loops.is_empty() {
        unroll_partly(module, target, function, &loops);
    }
}

/// Gives an unsigned index that cannot wrap a twin of 64 bits, so that the trips of a batch share their address.
fn widen_counter(function: &mut Function, node: Value, counted: CountedLoop) {
    let (body, mut extensions) = (function.regions_of(node)[0], Vec::new());
    function.walk(body, &mut |value| {
        let node = &function[value];
        extensions
            .extend((node.op == Op::ZExt && node.ty == Type::I64 && node.args[0] == counted.counter).then_some(value));
    });
    let cannot_wrap = matches!(counted.test, Op::ULt | Op::SLt) && function.as_constant(counted.step) == Some(1);
    let start = function.as_signed(function[node].args[counted.index]).filter(|&start| start >= 0);
    let Some(start) = start.filter(|_| cannot_wrap && !counted.is_descending && !extensions.is_empty()) else { return };
    let twin = function.add_param(body, Type::I64);
    let [start, zero, one] = [start, 0, 1].map(|constant| function.int(Type::I64, constant));
    let next = function.nodes.push(Node::new(Op::IAdd, Type::I64, &[twin, one]));
    function[node].args.push(start);
    function[body].nodes.push(next);
    function[body].exit.values.push(next);
    for value in extensions {
        function[value] = Node::new(Op::IAdd, Type::I64, &[twin, zero]);
    }
}

fn trips(function: &Function, value: Value) -> u32 {
    let (mut size, mut loads, mut is_simple) = (0, false, true);
    function.walk(function.regions_of(value)[0], &mut |inner| {
        let op = function[inner].op;
        size += 1;
        loads |= matches!(op, Op::Load(_));
        is_simple &= !matches!(op, Op::Loop(_) | Op::Call(_) | Op::Barrier(_));
    });
    if loads && is_simple { 1 << (BATCH_SIZE / size).clamp(1, MOST_TRIPS).ilog2() } else { 1 }
}
