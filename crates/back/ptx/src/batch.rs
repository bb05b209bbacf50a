//! Runs several trips of a short loop at once, so that their loads are in flight together.

use cruller_ir::{Function, Module, Op, Unroll, Value};
use cruller_opt::{CountedLoop, TargetDescription, unroll_partly};

/// The most nodes that the trips of a batch have together, and the most trips.
const BATCH_SIZE: u32 = 200;
const MOST_TRIPS: u32 = 8;

pub(crate) fn batch_loops(module: &Module, target: &TargetDescription, function: &mut Function) {
    let mut loops = Vec::new();
    function.walk(function.body, &mut |value| {
        if let Op::Loop(label) = function[value].op
            && function[label].unroll != Unroll::Never
            && CountedLoop::recognize(function, value).is_some()
            && let trips @ 2.. = trips(function, value)
        {
            loops.push((label, trips));
        }
    });
    if !loops.is_empty() {
        unroll_partly(module, target, function, &loops);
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
