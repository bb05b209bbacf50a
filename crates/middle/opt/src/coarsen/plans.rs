//! Ranks the ways to coarsen a kernel. The model only has to put good ones early, since the device times them.

use cruller_ir::{Op, Region, Space, Type};

use super::Coarsener;
use super::jam::{inputs, is_rolled, usual_arm};
use crate::dependence::Sources;
use crate::edit::contains;
use crate::place::LARGEST_RESULT;

const FACTORS: [u32; 4] = [1, 2, 4, 8];
const MOST_GROUPS: u32 = 16;
/// Larger code takes too long to compile, and wants too many registers.
const MOST_NODES: f32 = 1500.0;
/// With more values than this alive in a loop, too few items fit on a multiprocessor.
const MOST_ALIVE: f32 = 112.0;
/// A smaller grid would leave much of a card idle.
const LEAST_ITEMS: u64 = 1 << 16;

/// The costs count instructions. This one is the wait for a load or barrier, shared by all that run in step.
const WAIT: f32 = 24.0;
const ACCESS: f32 = 4.0;
const START_OF_GROUP: f32 = 40.0;
const TRIPS: f32 = 32.0;
/// What each joined group adds to the time, through the registers that it takes.
const CROWDING: f32 = 0.03;

/// A way to coarsen a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Coarsening {
    /// How many groups are joined along each axis.
    pub factors: [u32; 3],
    /// The estimated time for each of them, in no unit.
    pub cost: f32,
}

#[derive(Default)]
struct Estimate {
    time: f32,
    nodes: f32,
    /// The most values that a loop keeps alive.
    alive: f32,
}

impl Coarsener {
    /// The ways that are worth timing, the most promising first. One of them joins nothing.
    pub fn plans(&self) -> Vec<Coarsening> {
        let items: u64 = self.grid.groups.iter().chain(&self.grid.group_size).map(|&side| u64::from(side)).product();
        // Private arrays are short of room as it is.
        let has_arrays = contains(
            &self.function,
            self.function.body,
            &|node| matches!(node.op, Op::Alloca(size, _) if size > LARGEST_RESULT),
        );
        let plan = |factors: [u32; 3]| {
            let (count, mut estimate) = (factors.iter().product::<u32>(), Estimate::default());
            let fits = count <= MOST_GROUPS
                && items / u64::from(count) >= LEAST_ITEMS
                && (0..3).all(|axis| factors[axis] <= self.grid.groups[axis]);
            (count == 1 || fits && self.is_possible && !has_arrays).then_some(())?;
            self.estimate(self.function.body, factors, Sources::empty(), 1.0, &mut estimate);
            let cost = (estimate.time + START_OF_GROUP) / count as f32 * (1.0 + CROWDING * count as f32);
            (count == 1 || estimate.nodes <= MOST_NODES && estimate.alive <= MOST_ALIVE)
                .then_some(Coarsening { factors, cost })
        };
        let all = FACTORS.iter().flat_map(|&z| FACTORS.iter().flat_map(move |&y| FACTORS.map(|x| [x, y, z])));
        let mut plans = Vec::from_iter(all.filter_map(plan));
        plans.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        plans
    }

    /// Groups take turns at the region along the axes in `apart`. It runs `weight` times.
    fn estimate(&self, region: Region, factors: [u32; 3], apart: Sources, weight: f32, total: &mut Estimate) {
        let function = &self.function;
        let copies = |sources: Sources| -> f32 {
            (0..3)
                .filter(|&axis| (sources | apart).contains(Sources::axis(axis)))
                .map(|it| factors[it] as f32)
                .product()
        };
        let mut waits = false;
        for &value in &function[region].nodes {
            let node = &function[value];
            let Some(label) = node.op.label() else {
                let is_access = matches!(node.op, Op::Load(_) | Op::Store(_) | Op::Atomic(_));
                waits |= matches!(node.op, Op::Barrier(_))
                    || matches!(node.op, Op::Load(_)) && function.ty(node.args[0]) != Type::Ptr(Space::Local);
                total.time += weight * copies(self.dependences.of(value)) * if is_access { ACCESS } else { 1.0 };
                total.nodes += copies(self.dependences.of(value));
                continue;
            };
            let steering = self.dependences.steering(label);
            let usual = usual_arm(function, value, steering).filter(|_| copies(steering) > copies(apart));
            if let Op::Loop(_) = node.op {
                let kept = inputs(function, value).into_iter().chain(function[label].results.iter().copied());
                let in_step = |value| copies(self.dependences.of(value) | steering) / copies(steering);
                total.alive = total.alive.max(kept.map(in_step).sum());
            }
            let inside = if let Op::Loop(_) = node.op { weight * TRIPS } else { weight };
            let (turns, before) = (copies(steering) / copies(apart), total.nodes);
            for &arm in &function[label].regions {
                self.estimate(arm, factors, apart | steering, if usual.is_some() { 0.0 } else { inside }, total);
            }
            if is_rolled(function, value, turns as usize) {
                total.nodes = before + (total.nodes - before) / turns;
            }
            if let Some(arm) = usual {
                self.estimate(function[label].regions[arm], factors, apart, inside, total);
            }
        }
        if waits {
            total.time += weight * copies(apart) * WAIT;
        }
    }
}
