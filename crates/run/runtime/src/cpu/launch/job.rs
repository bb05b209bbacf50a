//! Shares a box of work out among the threads, to one plan or to two that race.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};

use super::inputs::Inputs;
use super::shape::{Geometry, Part};
use crate::cpu::Pool;
use crate::cpu::code::Code;
use crate::cpu::pace::{Pace, WORTH_SHARING};
use crate::cpu::tiles::{Bounds, Grid};
use crate::cpu::tuner::{Pair, is_hopeless};
use crate::launch::Launch;
use crate::{Error, Result};

/// How many slices a job is cut into when two plans run side by side, and when they must take turns.
const SLICES: usize = 48;
const TURNS: usize = 16;

/// Keeps code whose atomics are plain accesses from running beside another queue's atomics.
static ATOMICS: RwLock<()> = RwLock::new(());

pub struct Job<'a> {
    pub launch: &'a Launch<'a>,
    pub geometry: &'a Geometry,
    pub part: &'a Part,
    pub bounds: Bounds,
    pub pace: &'a Pace,
}

impl Job<'_> {
    pub fn run(&self, code: &Code) -> Result<()> {
        let grid = self.bounds.grid(&code.interface);
        let (runner, mut cells) = (self.runner(code, &grid), 0..grid.cells());
        let volume = self.bounds.volume() as f32 / grid.cells() as f32;
        let grain = || (WORTH_SHARING / (self.pace.get() * volume)) as usize;
        if !code.interface.has_loops && cells.len() <= grain() {
            runner.share(cells, usize::MAX);
            return runner.finish();
        }
        // Nothing says how many trips loops make until they have run.
        if self.pace.is_guess() && (2..=grain()).contains(&cells.len()) {
            self.pace.set(timed(|| runner.share(0..1, 1)), volume);
            cells.start = 1;
        }
        let (count, grain) = (cells.len(), grain().max(1));
        let threads = if code.is_serial() { 1 } else { count.div_ceil(grain).min(Pool::global().threads()) };
        self.pace.set(timed(|| runner.share(cells, grain)) * threads as u32, count as f32 * volume);
        runner.finish()
    }

    /// Runs pairs of slices, one for each plan, which take turns to go first.
    pub fn race(&self, champion: &Code, rival: &Code) -> Result<Vec<Pair>> {
        let grid = self.bounds.common_grid(&champion.interface, &rival.interface);
        let (runners, pairs) = ([champion, rival].map(|code| self.runner(code, &grid)), Mutex::new(Vec::new()));
        let race = |mut cells: Range<usize>, slice: usize, run: &dyn Fn(&Runner, Range<usize>)| {
            while cells.len() >= 2 * slice && !is_hopeless(&pairs.lock()) {
                let (mut times, first) = ([Duration::ZERO; 2], cells.start / (2 * slice) % 2);
                for side in [first, 1 - first] {
                    times[side] = timed(|| run(&runners[side], cells.start..cells.start + slice));
                    cells.start += slice;
                }
                pairs.lock().push(Pair { champion: times[0], rival: times[1] });
            }
            if !cells.is_empty() {
                run(&runners[0], cells);
            }
        };
        if champion.is_serial() || rival.is_serial() {
            race(0..grid.cells(), grid.cells().div_ceil(TURNS), &|runner, cells| runner.share(cells, 1));
        } else {
            let _others = champion.interface.has_own_atomics.then(|| ATOMICS.read());
            let slice = grid.cells().div_ceil(SLICES);
            Pool::global()
                .run(grid.cells(), 2 * slice, |_, cells| race(cells, slice, &|runner, cells| runner.run(cells)));
        }
        runners.into_iter().try_for_each(Runner::finish)?;
        Ok(pairs.into_inner())
    }

    fn runner<'a>(&self, code: &'a Code, grid: &'a Grid) -> Runner<'a> {
        let inputs = Inputs::new(self.launch, self.geometry, self.part, &code.interface);
        Runner { code, inputs, grid, lacks_memory: AtomicBool::new(false) }
    }
}

/// Code, with its inputs for one launch.
struct Runner<'a> {
    code: &'a Code,
    inputs: Inputs,
    grid: &'a Grid,
    lacks_memory: AtomicBool,
}

impl Runner<'_> {
    /// On this thread.
    #[inline]
    fn run(&self, cells: Range<usize>) {
        // SAFETY: every plan of a variant has its shape, and the grid suits this one.
        // What the kernel does with its buffers is the application's to vouch for.
        if unsafe { self.code.run(&self.inputs.words, self.inputs.shared_bytes, self.grid, cells) }.is_err() {
            self.lacks_memory.store(true, Relaxed);
        }
    }

    /// On as many threads as the code allows, of which each takes at least `grain` cells.
    #[inline]
    fn share(&self, cells: Range<usize>, grain: usize) {
        if self.code.is_serial() {
            let _alone = ATOMICS.write();
            return self.run(cells);
        }
        let _others = self.code.interface.has_own_atomics.then(|| ATOMICS.read());
        Pool::global().run(cells.len(), grain, |_, own| self.run(cells.start + own.start..cells.start + own.end));
    }

    fn finish(self) -> Result<()> {
        if self.lacks_memory.into_inner() { Err(Error::OutOfMemory) } else { Ok(()) }
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
