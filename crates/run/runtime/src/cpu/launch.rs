//! Runs a launch on the CPU: finds the code for its shape, gathers that code's inputs, and shares out the tiles.

mod inputs;
mod interpreted;
pub(super) mod shape;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use cruller_kernel::cpu::{Plan, Specialization, Tiling, is_interpreted};
use parking_lot::Mutex;

use super::Pool;
use super::code::Code;
use super::tiles::Grid;
use super::tuner::{Pair, is_hopeless};
use super::variant::{Variants, isa};
use crate::launch::Launch;
use crate::{Error, Result};
use inputs::Inputs;
use shape::{Geometry, Part};

/// Work of fewer cycles than this is not worth another thread's while.
const CYCLES_TO_SHARE: f32 = 20_000.0;
/// How many slices a launch is cut into to compare two plans, and the fewest that tell anything.
const SLICES: usize = 48;
const LEAST_SLICES: usize = 4;
const NO_BACK_END: &str = "this processor lacks AVX2, so it needs Cruller built with `--features portable`";

pub fn run(launch: &Launch) -> Result<()> {
    let isa = isa().ok_or_else(|| Error::Launch(NO_BACK_END.into()))?;
    let geometry = Geometry::new(launch, isa);
    let run_part = if is_interpreted() { interpreted::run_part } else { run_part };
    geometry.for_each_part(launch, |part| run_part(launch, &geometry, part))
}

fn run_part(launch: &Launch, geometry: &Geometry, part: &Part) -> Result<()> {
    let variant = Variants::get(launch.kernel, &part.specialization)?;
    let mut tuner = variant.tuner.lock();
    let champion = tuner.champion.clone();
    let bind =
        |code: &Arc<Code>| Bound { inputs: Inputs::new(launch, geometry, part, &code.interface), code: code.clone() };
    let bound = bind(&champion);
    let mut job = Job {
        grid: part.grid(champion.interface.leading_axis, champion.interface.grain),
        lacks_memory: AtomicBool::new(false),
    };
    let items = match part.specialization.shape.tiling {
        Tiling::Groups(size) => size,
        Tiling::Items { .. } => champion.interface.grain,
    };
    let grain =
        (CYCLES_TO_SHARE / (champion.interface.cycles * items.iter().product::<u32>() as f32).max(1.0)) as usize;

    let is_tuning = job.grid.cells() > grain.max(LEAST_SLICES) && !tuner.is_settled();
    if is_tuning {
        let with = |plan: &Plan| Specialization { plan: Some(plan.clone()), ..part.specialization.clone() };
        tuner.find_rival(|plan| Code::new(launch.kernel, &with(plan)).ok());
    }
    let rival = tuner.rival.clone().filter(|_| is_tuning);
    drop(tuner);

    let start = (is_tuning || geometry.is_brief).then(Instant::now);
    let mut pairs = Vec::new();
    if let Some(rival) = &rival {
        let grain = [0, 1, 2].map(|axis| champion.interface.grain[axis].max(rival.interface.grain[axis]));
        job.grid = part.grid(champion.interface.leading_axis, grain);
        pairs = job.race(&bound, &bind(rival));
    } else {
        Pool::global().run(job.grid.cells(), grain.max(1), |_, cells| job.run(&bound, cells));
    }
    match start.map(|start| start.elapsed()) {
        Some(time) if geometry.is_brief => launch.kernel.cpu_variants().count_brief_run(time, champion.compile_time),
        Some(time) => variant.tuner.lock().record(time, rival.as_ref(), &pairs),
        None => {}
    }
    if job.lacks_memory.into_inner() { Err(Error::OutOfMemory) } else { Ok(()) }
}

/// Code, with its inputs for this launch.
struct Bound {
    code: Arc<Code>,
    inputs: Inputs,
}

struct Job {
    grid: Grid,
    lacks_memory: AtomicBool,
}

impl Job {
    #[inline]
    fn run(&self, Bound { code, inputs }: &Bound, cells: Range<usize>) {
        // SAFETY: every plan of a variant has its shape, and the grid suits those in the job.
        // What the kernel does with its buffers is the application's to vouch for.
        if unsafe { code.run(&inputs.words, inputs.shared_bytes, &self.grid, cells) }.is_err() {
            self.lacks_memory.store(true, Relaxed);
        }
    }

    /// Runs the job in pairs of slices, one for each plan, which take turns to go first.
    fn race(&self, champion: &Bound, rival: &Bound) -> Vec<Pair> {
        let (slice, pairs) = (self.grid.cells().div_ceil(SLICES), Mutex::new(Vec::new()));
        let timed = |code: &Bound, first: usize| {
            let start = Instant::now();
            self.run(code, first..first + slice);
            start.elapsed()
        };
        Pool::global().run(self.grid.cells(), 2 * slice, |_, mut cells| {
            while cells.len() >= 2 * slice && !is_hopeless(&pairs.lock()) {
                let (first, second) = (cells.start, cells.start + slice);
                let pair = match (first / (2 * slice)).is_multiple_of(2) {
                    true => Pair { champion: timed(champion, first), rival: timed(rival, second) },
                    false => Pair { rival: timed(rival, first), champion: timed(champion, second) },
                };
                pairs.lock().push(pair);
                cells.start += 2 * slice;
            }
            if !cells.is_empty() {
                self.run(champion, cells);
            }
        });
        pairs.into_inner()
    }
}
