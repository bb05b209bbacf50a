//! Writes out every trip of a loop whose trips can be counted.
//!
//! ```text
//! loop (%i = 0) {                    store %a[0], 0
//!   if %i >= 2 { break }      =>     store %a[1], 1
//!   store %a[%i], %i
//!   yield %i + 1
//! }
//! ```
//!
//! It does so if the result is small, or else, within a larger budget, if the source asks or if that makes every index
//! into a private array constant, so that the array can be promoted.

mod indices;
mod trips;

use cruller_ir::{EntitySet, Function, Label, Module, Op, Properties, Region, SecondaryMap, Unroll, Value};

use self::trips::Simulator;
use crate::context::Context;
use crate::edit::contains;
use crate::inline::weight;
use crate::memory::{Aliases, forward_accesses};
use crate::rebuild::{Rewriter, rebuild};
use crate::runner::skips;
use crate::{Launch, Style, TargetDescription, remove_dead_code};

/// No loop with more trips is unrolled, even if nothing would be left of it.
const MOST_TRIPS: u64 = 1024;
/// The most trips of a loop with barriers that is unrolled for that alone: enough for a tree over the largest group.
pub const MOST_BARRIER_TRIPS: u64 = 12;
/// How many loops of the largest size one pass may write out.
const LARGE_LOOPS: u64 = 8;

/// Makes each of these [counted loops](crate::CountedLoop) run several trips for each test of its counter, with a copy
/// after it for the trips that are left over. A loop with no constant stride stays as it is.
///
/// The function, which must be optimised, is rebuilt, so all its values and labels change.
pub fn unroll_partly(module: &Module, target: &TargetDescription, function: &mut Function, loops: &[(Label, u32)]) {
    struct Batches<'a>(&'a [(Label, u32)]);

    impl Rewriter for Batches<'_> {
        fn batches(&self, label: Label) -> u32 {
            self.0.iter().find(|chosen| chosen.0 == label).map_or(1, |chosen| chosen.1)
        }
    }

    rebuild(Context { module, target, launch: Launch::ANY }, function, &mut Batches(loops));
    // A trip often reads what the one before it wrote.
    forward_accesses(module, &Aliases::new(module, function), function);
    remove_dead_code(function);
}

pub(crate) struct Unroller<'a> {
    target: &'a TargetDescription,
    /// The loops whose counters index private arrays.
    indexing: EntitySet<Label>,
    simulator: Simulator,
    sizes: SecondaryMap<Region, Option<u64>>,
    /// Once the function has grown by this much, only small loops are unrolled.
    fuel: u64,
}

impl<'a> Unroller<'a> {
    pub fn new(context: Context<'a>, function: &Function) -> Self {
        let indexing = indices::indexing_loops(&context.module.types, function);
        let fuel = u64::from(context.target.large_unroll) * LARGE_LOOPS;
        Self { target: context.target, indexing, simulator: Simulator::default(), sizes: SecondaryMap::new(), fuel }
    }

    /// Whether some loop would be unrolled.
    pub fn has_work(&mut self, function: &Function) -> bool {
        let mut found = false;
        function.walk(function.body, &mut |value| {
            found = found || self.plan(function, value, &|value| function.as_constant(value)).is_some();
        });
        found
    }

    /// How often the body is entered, and how large the copies are together.
    fn plan(
        &mut self,
        function: &Function,
        node: Value,
        constant: &dyn Fn(Value) -> Option<u64>,
    ) -> Option<(u32, u64)> {
        let Op::Loop(label) = function[node].op else { return None };
        let (body, unroll) = (function[label].regions[0], function[label].unroll);
        let is_wanted = unroll == Unroll::Always || self.indexing.contains(label);
        let small = u64::from(self.target.small_unroll);
        let has_barrier = || contains(function, body, &|node| matches!(node.op, Op::Barrier(_)));
        let is_between_barriers = !is_wanted && self.target.barrier_unroll > 0 && has_barrier();
        let budget = match (is_wanted, is_between_barriers) {
            (true, _) => self.fuel.min(self.target.large_unroll.into()).max(small),
            (_, true) => self.fuel.min(self.target.barrier_unroll.into()),
            _ => small,
        };
        (unroll != Unroll::Never && !skips("unroll")).then_some(())?;
        // A trip that leaves any node behind uses up some of the budget.
        let most_trips = |folded_nodes| match function[body].nodes.len() as u64 > folded_nodes {
            true => MOST_TRIPS.min(budget),
            false => MOST_TRIPS,
        };
        let count = self.simulator.count(function, node, constant, &most_trips)?;
        // The trip that only finds that the loop is over costs nothing.
        let full_trips = u64::from(count.entries) - u64::from(count.ends_at_once);
        if full_trips <= 1 {
            return Some((count.entries, 0));
        }
        let is_heavy = |node: &cruller_ir::Node| match node.op {
            Op::Loop(_) | Op::Call(_) => true,
            op => op.is(Properties::CONVERGENT),
        };
        let is_too_heavy = match is_between_barriers {
            true => full_trips > MOST_BARRIER_TRIPS,
            false => !is_wanted && contains(function, body, &is_heavy),
        };
        if is_too_heavy {
            return None;
        }
        let size = self.size(function, body).saturating_sub(count.folded_nodes).saturating_mul(full_trips);
        (size <= budget).then_some((count.entries, size))
    }

    /// The size of a region once the loops in it have been unrolled.
    fn size(&mut self, function: &Function, region: Region) -> u64 {
        if let Some(size) = self.sizes[region] {
            return size;
        }
        let sizes = function[region].nodes.iter().map(|&value| {
            if let Some((_, size @ 1..)) = self.plan(function, value, &|value| function.as_constant(value)) {
                return size;
            }
            let own = if self.target.style == Style::Source { 1 } else { weight(function, &function[value]) };
            own + function.regions_of(value).iter().map(|&inner| self.size(function, inner)).sum::<u64>()
        });
        let size = sizes.sum();
        *self.sizes[region].insert(size)
    }
}

impl Rewriter for Unroller<'_> {
    fn unrolls(&mut self, old: &Function, node: Value, constant: &dyn Fn(Value) -> Option<u64>) -> Option<u32> {
        let (entries, size) = self.plan(old, node, constant)?;
        // Inner loops pay for themselves when their turn comes.
        if !contains(old, old.regions_of(node)[0], &|node| matches!(node.op, Op::Loop(_))) {
            self.fuel = self.fuel.saturating_sub(size);
        }
        Some(entries)
    }
}
