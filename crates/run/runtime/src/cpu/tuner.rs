//! Finds the fastest plan for a kernel that runs long enough to repay the search.
//!
//! The cost model names a plan and ranks its neighbours, but cannot know the data or the processor. So a neighbour is
//! compiled, and real launches are dealt out to the two in alternating slices, which see the same arguments, caches
//! and load on the machine. Every plan gives the same results.

use std::sync::Arc;
use std::time::Duration;

use cruller_kernel::cpu::Plan;

use super::code::Code;

const TRIAL_LIMIT: usize = 14;
/// The evidence that a verdict needs.
const LEAST_PAIRS: usize = 12;
const LEAST_TIME: Duration = Duration::from_millis(1);
/// A rival must take at most this share of the champion's time.
const MARGIN: f32 = 0.96;
/// A few pairs decide if one side takes this many times as long in each.
const CLEAR_MARGIN: f32 = 1.25;

pub struct Tuner {
    pub champion: Arc<Code>,
    pub rival: Option<Arc<Code>>,
    tried: Vec<Plan>,
    pairs: Vec<Pair>,
    /// How many times as long as the search spends compiling the kernel must run.
    patience: u32,
    run_time: Duration,
    /// Of every plan so far.
    pub compile_time: Duration,
}

/// The times of two neighbouring slices of equal size.
#[derive(Clone, Copy)]
pub struct Pair {
    pub champion: Duration,
    pub rival: Duration,
}

impl Pair {
    fn ratio(&self) -> f32 {
        self.rival.as_secs_f32() / self.champion.as_secs_f32()
    }
}

/// Whether a rival is so much slower that it should get no more slices.
pub fn is_hopeless(pairs: &[Pair]) -> bool {
    is_one_sided(pairs, |ratio| ratio > CLEAR_MARGIN)
}

fn is_one_sided(pairs: &[Pair], test: fn(f32) -> bool) -> bool {
    pairs.len() >= 4 && pairs.iter().map(Pair::ratio).all(test)
}

impl Tuner {
    pub fn new(code: Arc<Code>, patience: u32) -> Tuner {
        let (tried, compile_time) = (vec![code.interface.plan.clone()], code.compile_time);
        Tuner {
            champion: code,
            patience,
            rival: None,
            tried,
            pairs: Vec::new(),
            run_time: Duration::ZERO,
            compile_time,
        }
    }

    fn untried(&self) -> Option<&Plan> {
        let mut plans = self.champion.interface.neighbours.iter();
        plans.find(|plan| !self.tried.contains(plan)).filter(|_| self.tried.len() <= TRIAL_LIMIT)
    }

    pub fn is_settled(&self) -> bool {
        self.rival.is_none() && self.untried().is_none()
    }

    /// Compiles the next rival, if there is none and the kernel has earned one.
    pub fn find_rival(&mut self, compile: impl FnOnce(&Plan) -> Option<Code>) {
        let is_due = self.rival.is_none() && self.run_time >= self.compile_time * self.patience;
        let Some(plan) = self.untried().filter(|_| is_due).cloned() else { return };
        self.rival = compile(&plan).inspect(|code| self.compile_time += code.compile_time).map(Arc::new);
        // A plan may leave choices open, which its code has settled.
        let settled = self.rival.as_ref().map(|code| code.interface.plan.clone());
        self.tried.extend(settled.filter(|settled| *settled != plan).into_iter().chain([plan.clone()]));
    }

    /// Takes the time of a launch, and that of its slices if it had this rival.
    pub fn record(&mut self, time: Duration, rival: Option<&Arc<Code>>, pairs: &[Pair]) {
        self.run_time += time;
        if rival.map(Arc::as_ptr) != self.rival.as_ref().map(Arc::as_ptr) {
            return;
        }
        self.pairs.extend(pairs);
        if let Some(rival_wins) = verdict(&mut self.pairs) {
            let rival = self.rival.take().filter(|_| rival_wins);
            self.champion = rival.unwrap_or_else(|| self.champion.clone());
            self.pairs.clear();
        }
    }
}

/// Whether the rival is faster, once that is known.
fn verdict(pairs: &mut [Pair]) -> Option<bool> {
    let total = |pairs: &[Pair], side: fn(&Pair) -> Duration| pairs.iter().map(side).sum::<Duration>();
    if is_hopeless(pairs) {
        return Some(false);
    }
    if is_one_sided(pairs, |ratio| ratio < 1.0 / CLEAR_MARGIN) {
        return Some(true);
    }
    if pairs.len() < LEAST_PAIRS || total(pairs, |pair| pair.champion) < LEAST_TIME {
        return None;
    }
    // The extremes are slices that were interrupted, or that met cold caches.
    pairs.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    let usual = &pairs[pairs.len() / 6..pairs.len() - pairs.len() / 6];
    Some(total(usual, |pair| pair.rival) < total(usual, |pair| pair.champion).mul_f32(MARGIN))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(rivals: &[u64]) -> Option<bool> {
        let pair = |&rival| Pair { champion: Duration::from_micros(100), rival: Duration::from_micros(rival) };
        verdict(&mut rivals.iter().map(pair).collect::<Vec<_>>())
    }

    #[test]
    fn a_verdict_needs_evidence_and_ignores_interruptions() {
        assert_eq!(judge(&[90; 6]), None);
        assert_eq!(judge(&[50; 4]), Some(true));
        assert_eq!(judge(&[200; 4]), Some(false));
        assert_eq!(judge(&[99; 12]), Some(false));
        assert_eq!(judge(&[[80; 11].as_slice(), &[5000]].concat()), Some(true));
    }
}
