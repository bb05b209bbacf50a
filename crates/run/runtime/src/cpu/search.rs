//! The code for one kind of launch, and the search for better: other plans, and code for the values of arguments.
//!
//! Arguments such as a radius, a stride or a divisor mostly stay the same from launch to launch. Once the kernel has
//! run with one set of their values for longer than compiling takes, that set gets code and a [`Tuner`] of its own.
//! An argument that is seen to change is left out of the set, unless its value is a small one that decides much.

use std::sync::Arc;
use std::time::Duration;

use cruller_kernel::cpu::{self, Knowable, KnownArgument, Specialization, Tiling};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Pool;
use super::code::Code;
use super::pace::{Pace, WORTH_SHARING};
use super::tuner::{Pair, Tuner};
use crate::launch::{Launch, word};
use crate::{Argument, Kernel, Result};

/// How many sets of values get code, and how many more are watched.
const SPECIALIZED_LIMIT: usize = 16;
const WATCHED_LIMIT: usize = 64;
/// Each set that has code makes the kernel run this many times longer between two compilations for the next.
const PATIENCE_STEP: u32 = 4;
/// A first launch that may be long stops after one of this many stages, to see how long.
const FIRST_STAGES: usize = 16;

type Values = SmallVec<[(u32, KnownArgument); 4]>;

pub struct Variant {
    pub specialization: Specialization,
    /// The cost model's choice, for any values.
    pub first: Arc<Code>,
    pub pace: Pace,
    tuners: Mutex<Tuners>,
}

struct Tuners {
    general: Tuner,
    specialized: Vec<(Values, Tuner)>,
    /// With how long each has run, the oldest first.
    watched: Vec<(Values, Duration)>,
    /// For each knowable argument, the only value that it has had, once there has been a launch.
    constants: Option<SmallVec<[Option<u64>; 4]>>,
}

/// What to run next.
pub struct Turn {
    pub champion: Arc<Code>,
    pub rival: Option<Arc<Code>>,
    /// Whether [`Variant::record`] wants to hear how it went.
    pub is_searching: bool,
    values: Values,
}

impl Variant {
    pub fn new(kernel: &Kernel, specialization: Specialization) -> Result<Variant> {
        let first = Arc::new(Code::new(kernel, &specialization)?);
        let items = match specialization.shape.tiling {
            Tiling::Groups(size) => size.iter().product(),
            Tiling::Items { .. } => 1,
        };
        let tuners = Tuners {
            general: Tuner::new(first.clone(), 1),
            specialized: Vec::new(),
            watched: Vec::new(),
            constants: None,
        };
        let pace = Pace::guess(first.interface.cycles * items as f32);
        Ok(Variant { specialization, first, pace, tuners: Mutex::new(tuners) })
    }

    pub fn compile_time(&self) -> Duration {
        let tuners = self.tuners.lock();
        tuners.specialized.iter().map(|(_, tuner)| tuner).chain([&tuners.general]).map(|tuner| tuner.compile_time).sum()
    }

    pub fn is_worth_sharing(&self, volume: u64) -> bool {
        self.pace.get() * volume as f32 > WORTH_SHARING
    }

    /// How many stages to cut so much work into, for each to earn a compilation.
    pub fn stages(&self, turn: &Turn, volume: u64) -> usize {
        let seconds = self.pace.get() * 1e-9 * volume as f32 / Pool::global().threads() as f32;
        let stages = seconds / turn.champion.compile_time.as_secs_f32();
        if self.pace.is_guess() && stages * FIRST_STAGES as f32 > 1.0 { FIRST_STAGES } else { stages as usize }
    }

    /// For a launch that is too small to learn from.
    pub fn plain_turn(&self) -> Turn {
        let champion = self.tuners.lock().general.champion.clone();
        Turn { champion, rival: None, is_searching: false, values: Values::new() }
    }

    /// Compiles whatever the kernel has earned.
    pub fn next_turn(&self, launch: &Launch) -> Turn {
        let compile = |known: &[(u32, KnownArgument)], plan| {
            let known = self.specialization.known.iter().chain(known).copied().collect();
            Code::new(launch.kernel, &Specialization { known, plan, ..self.specialization.clone() }).ok()
        };
        let mut tuners = self.tuners.lock();
        let values = tuners.values(launch, &self.first.interface.knowable);
        let patience = 1 + PATIENCE_STEP * tuners.specialized.len() as u32;
        let has_earned =
            |(own, time): &(Values, Duration)| *own == values && *time >= self.first.compile_time * patience;
        if tuners.is_watched(&values) && (tuners.watched.iter().any(has_earned) || cpu::always_knows_values()) {
            tuners.watched.retain(|(own, _)| *own != values);
            let tuner = compile(&values, None).map(|code| Tuner::new(Arc::new(code), patience));
            tuners.specialized.extend(tuner.map(|tuner| (values.clone(), tuner)));
        }
        let is_watched = tuners.is_watched(&values);
        let (tuner, known) = tuners.of(&values);
        tuner.find_rival(|plan| compile(known, Some(plan.clone())));
        let is_searching = is_watched || !tuner.is_settled();
        Turn { champion: tuner.champion.clone(), rival: tuner.rival.clone(), is_searching, values }
    }

    /// Takes the time of a turn, and that of its slices if it had a rival.
    pub fn record(&self, turn: &Turn, time: Duration, pairs: &[Pair]) {
        let mut tuners = self.tuners.lock();
        if tuners.is_watched(&turn.values) {
            match tuners.watched.iter_mut().find(|(own, _)| *own == turn.values) {
                Some((_, total)) => *total += time,
                None => tuners.watched.push((turn.values.clone(), time)),
            }
            if tuners.watched.len() > WATCHED_LIMIT {
                tuners.watched.remove(0);
            }
        }
        tuners.of(&turn.values).0.record(time, turn.rival.as_ref(), pairs);
    }
}

impl Tuners {
    /// The arguments of a launch that its code should be made for.
    fn values(&mut self, launch: &Launch, knowable: &[Knowable]) -> Values {
        let bits = |argument: &Knowable| match &launch.arguments[argument.index as usize] {
            Argument::Value(bytes) => word(bytes),
            Argument::Sampler(sampler) => sampler.bits().into(),
            _ => unreachable!("the arguments have been checked"),
        };
        let constants = self.constants.get_or_insert_with(|| knowable.iter().map(bits).map(Some).collect());
        let known = |(argument, constant): (&Knowable, &mut Option<u64>)| {
            let bits = bits(argument);
            constant.take_if(|constant| *constant != bits);
            (constant.is_some() || bits < argument.decisive_below)
                .then_some((argument.index, KnownArgument::Bits(bits)))
        };
        knowable.iter().zip(constants).filter_map(known).collect()
    }

    /// The tuner for launches with these values, and those that its code is made for.
    fn of(&mut self, values: &Values) -> (&mut Tuner, &[(u32, KnownArgument)]) {
        let own = self.specialized.iter_mut().find(|(own, _)| own == values);
        own.map_or((&mut self.general, &[][..]), |(own, tuner)| (tuner, &own[..]))
    }

    /// Whether these values have no code yet, and may get some.
    fn is_watched(&self, values: &Values) -> bool {
        !values.is_empty()
            && self.specialized.len() < SPECIALIZED_LIMIT
            && self.specialized.iter().all(|(own, _)| own != values)
    }
}
