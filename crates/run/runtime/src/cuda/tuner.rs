//! Finds faster code for a kernel that keeps being launched on the same grid.
//!
//! Once the launches have taken as long as a compilation does, a rival is compiled for that grid and for the integer
//! arguments that have not changed. Real launches then alternate between it and the champion, timed by the card, and
//! the faster stays. So the search never takes much longer than the kernel has run.

use std::sync::Arc;
use std::time::Duration;

use cruller_opt::runner::is_set;
use cruller_ptx::{Grid, Tuning};
use smallvec::SmallVec;

use super::driver::{Current, Marker};
use super::variant::Variant;
use crate::launch::word;
use crate::{Argument, Result};

const TRIAL_LIMIT: usize = 5;
/// A verdict needs this many launches of each.
const PAIRS: usize = 5;
/// A rival must take at most this share of the champion's time.
const MARGIN: f32 = 0.97;
/// Shorter launches are mostly overhead.
const LEAST_TIME: Duration = Duration::from_micros(12);

pub(super) struct Tuner {
    /// The grid, the arguments that have been the same in every launch, and the next plan to try.
    tuning: Tuning,
    general: Arc<Variant>,
    champion: Arc<Variant>,
    rival: Option<Arc<Variant>>,
    /// The start and end of the launches that are being timed.
    spans: Vec<[Marker; 2]>,
    launch_time: Option<Duration>,
    /// Since the last compilation.
    launches: u32,
    compile_time: Duration,
}

/// The bits of each argument that may be an integer.
fn bits(arguments: &[Argument]) -> impl Iterator<Item = Option<u64>> {
    arguments.iter().map(|argument| match argument {
        Argument::Value(bytes) if bytes.len() <= 8 => Some(word(bytes)),
        _ => None,
    })
}

/// The sides take turns to go first, in case the launches alternate between light and heavy.
fn is_rivals_turn(index: usize) -> bool {
    matches!(index % 4, 1 | 2)
}

/// The rival's time over the champion's, in the median pair.
fn ratio(times: &[Duration]) -> f32 {
    let ratio = |(pair, times): (usize, &[Duration; 2])| {
        let rival = usize::from(is_rivals_turn(2 * pair + 1));
        times[rival].as_secs_f32() / times[1 - rival].as_secs_f32()
    };
    let mut ratios = Vec::from_iter(times.as_chunks().0.iter().enumerate().map(ratio));
    ratios.sort_by(f32::total_cmp);
    ratios[ratios.len() / 2]
}

impl Tuner {
    pub fn new(general: &Arc<Variant>, grid: Grid, arguments: &[Argument]) -> Tuner {
        Tuner {
            tuning: Tuning { grid, arguments: bits(arguments).collect(), plan: 0 },
            general: general.clone(),
            champion: general.clone(),
            rival: None,
            spans: Vec::new(),
            launch_time: None,
            launches: 0,
            compile_time: general.compile_time,
        }
    }

    pub fn serves(&self, general: &Arc<Variant>, grid: Grid) -> bool {
        Arc::ptr_eq(&self.general, general) && self.tuning.grid == grid
    }

    /// The code for the next launch. `compile` gives none if there is no such plan.
    pub fn choose(
        &mut self,
        current: &Current,
        arguments: &[Argument],
        compile: impl FnOnce(&Tuning) -> Option<Variant>,
    ) -> Result<Arc<Variant>> {
        self.forget_what_changed(arguments);
        self.launches = self.launches.saturating_add(1);
        if self.spans.len() == self.wanted_spans() && self.spans.last().is_some_and(|last| current.has_passed(&last[1]))
        {
            self.judge(current)?;
        }
        let has_earned = |time| time >= LEAST_TIME && time * self.launches >= self.compile_time;
        let is_forced = is_set("hot") && self.tuning.plan == 0;
        if self.rival.is_none()
            && self.tuning.plan < TRIAL_LIMIT
            && (self.launch_time.is_some_and(has_earned) || is_forced)
        {
            self.rival = compile(&self.tuning).map(Arc::new);
            self.tuning.plan = if self.rival.is_some() && !is_forced { self.tuning.plan + 1 } else { TRIAL_LIMIT };
            (self.launches, self.compile_time) =
                (0, self.rival.as_ref().map_or(self.compile_time, |it| it.compile_time));
            self.champion = self.rival.take_if(|_| is_forced).unwrap_or_else(|| self.champion.clone());
        }
        let rival = self.rival.as_ref().filter(|_| self.wants_span() && is_rivals_turn(self.spans.len()));
        Ok(rival.unwrap_or(&self.champion).clone())
    }

    /// Starts the launch that was just chosen, and times it if that is wanted.
    pub fn observe(&mut self, current: &Current, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let start = self.wants_span().then(|| current.mark(true)).transpose()?;
        launch()?;
        if let Some(start) = start {
            self.spans.push([start, current.mark(true)?]);
        }
        Ok(())
    }

    /// A grid that is used once is not worth timing.
    fn wanted_spans(&self) -> usize {
        match self.rival {
            Some(_) => 2 * PAIRS,
            None => usize::from(self.launch_time.is_none() && self.launches > 1),
        }
    }

    fn wants_span(&self) -> bool {
        self.spans.len() < self.wanted_spans()
    }

    /// Code that counted on an argument goes when that changes, and the search starts again without it.
    fn forget_what_changed(&mut self, arguments: &[Argument]) {
        let mut is_stale = false;
        for (index, (known, given)) in self.tuning.arguments.iter_mut().zip(bits(arguments)).enumerate() {
            if known.take_if(|known| Some(*known) != given).is_some() {
                is_stale |= self.rival.iter().chain([&self.champion]).any(|it| it.fixed_arguments.contains(&index));
            }
        }
        if is_stale {
            (self.champion, self.rival, self.tuning.plan, self.launches) = (self.general.clone(), None, 0, 0);
            self.spans.clear();
        }
    }

    fn judge(&mut self, current: &Current) -> Result<()> {
        let time = |[start, end]: [Marker; 2]| {
            // The launches may have been on several streams.
            current.wait_for(&end)?;
            current.nanoseconds(&start, &end).map(Duration::from_nanos)
        };
        let times = self.spans.drain(..).map(time).collect::<Result<SmallVec<[_; 2 * PAIRS]>>>()?;
        self.launch_time = times.iter().min().copied();
        let Some(rival) = self.rival.take() else { return Ok(()) };
        let ratio = ratio(&times);
        if is_set("explain") {
            let (factors, fixed, time) = (rival.factors, &rival.fixed_arguments, rival.compile_time);
            eprintln!(
                "groups joined {factors:?}, arguments {fixed:?} fixed, built in {time:.0?}: {ratio:.2} of the time"
            );
        }
        if ratio < MARGIN {
            self.champion = rival;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_ignores_an_interruption() {
        let mut times = Vec::from_iter((0..2 * PAIRS).map(|index| if is_rivals_turn(index) { 50 } else { 100 }));
        times[1] = 5000;
        assert_eq!(ratio(&Vec::from_iter(times.into_iter().map(Duration::from_secs))), 0.5);
    }
}
