//! Runs a launch on the CPU: finds the code for its shape, gathers that code's inputs, and shares out the tiles.

mod inputs;
mod interpreted;
mod job;
pub(super) mod shape;

use std::time::Instant;

use cruller_kernel::cpu::{always_knows_values, is_interpreted};

use super::Pool;
use super::variant::{Variants, isa};
use crate::launch::Launch;
use crate::{Error, Result};
use job::Job;
use shape::{Geometry, Part};

/// A launch with no more cells than this says too little about which plan is faster.
const LEAST_RACED_CELLS: usize = 4;
/// A stage has at least this many cells for each thread.
const STAGE_CELLS: usize = 32;
const NO_BACK_END: &str = "this processor lacks AVX2, so it needs Cruller built with `--features portable`";

pub fn run(launch: &Launch) -> Result<()> {
    let isa = isa().ok_or_else(|| Error::Launch(NO_BACK_END.into()))?;
    let geometry = Geometry::new(launch, isa);
    let run_part = if is_interpreted() { interpreted::run_part } else { run_part };
    geometry.for_each_part(launch, |part| run_part(launch, &geometry, part))
}

/// While the search for the best plan goes on, a long launch runs in stages, so that it gains by the search itself.
fn run_part(launch: &Launch, geometry: &Geometry, part: &Part) -> Result<()> {
    let variant = Variants::get(launch.kernel, &part.specialization)?;
    let mut left = part.bounds;
    while !left.is_empty() {
        let cells = left.grid(&variant.first.interface).cells();
        let is_large = !geometry.is_brief && cells > LEAST_RACED_CELLS && variant.is_worth_sharing(left.volume());
        let turn = if is_large || always_knows_values() { variant.next_turn(launch) } else { variant.plain_turn() };
        let stages = if turn.is_searching { variant.stages(&turn, left.volume()) } else { 1 };
        let bounds = left.take(stages.min(cells / (STAGE_CELLS * Pool::global().threads())));

        let job = Job { launch, geometry, part, bounds, pace: &variant.pace };
        let start = (turn.is_searching || geometry.is_brief).then(Instant::now);
        let pairs = match &turn.rival {
            Some(rival) => job.race(&turn.champion, rival)?,
            None => job.run(&turn.champion).map(|()| Vec::new())?,
        };
        match start.map(|start| start.elapsed()) {
            Some(time) if geometry.is_brief => {
                launch.kernel.cpu_variants().count_brief_run(time, turn.champion.compile_time);
            }
            Some(time) => variant.record(&turn, time, &pairs),
            None => {}
        }
    }
    Ok(())
}
