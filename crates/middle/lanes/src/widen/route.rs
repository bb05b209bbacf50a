//! Builds a network of two-source shuffles that gives each output the lanes it wants from any number of sources.
//!
//! It halves the sources. What several outputs want from one half is packed into shared vectors, which that half
//! provides in the same way, so a transposition of `n` vectors takes `n log n` shuffles.

use cruller_ir::{Op, Scalar, Type, Value};
use cruller_opt::Simplifier;
use smallvec::SmallVec;

use super::halves::route_by_halves;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pick {
    pub source: u16,
    pub lane: u8,
}

/// Where each lane of an output comes from. It may be anything if it has no pick.
pub(super) type Picks = SmallVec<[Option<Pick>; 16]>;

pub(super) fn route(b: &mut Simplifier, sources: &[Value], outputs: &[Picks]) -> Vec<Value> {
    let has_halves = b.ty(sources[0]) == Type::I32.with_lanes(8);
    has_halves.then(|| route_by_halves(b, sources, outputs)).flatten().unwrap_or_else(|| bisect(b, sources, outputs))
}

fn bisect(b: &mut Simplifier, sources: &[Value], outputs: &[Picks]) -> Vec<Value> {
    let used = || outputs.iter().flatten().flatten().map(|pick| pick.source);
    let middle = used().min().zip(used().max()).map_or(0, |(least, greatest)| (least + greatest).div_ceil(2));
    let mut halves = [Half::default(), Half::default()];
    // Outputs that start at opposite sides of a source share a vector.
    let first =
        |&output: &usize| outputs[output].iter().flatten().next().map(|pick| (pick.source, pick.lane.reverse_bits()));
    let mut order: Vec<usize> = (0..outputs.len()).collect();
    order.sort_by_key(first);
    // For each output: the two vectors that it reads, and its picks from those.
    let mut plans = vec![([Part::Source(0); 2], Picks::new()); outputs.len()];
    order.into_iter().for_each(|output| plans[output] = plan(&outputs[output], middle, &mut halves));
    let provided =
        halves.map(|half| if half.wanted.is_empty() { Vec::new() } else { bisect(b, sources, &half.wanted) });
    let build = |(parts, picks): &([Part; 2], Picks)| {
        let pair = [0, 1].map(|side| match parts[side] {
            Part::Source(source) => sources[usize::from(source)],
            Part::Provided { half, index } => provided[half][index],
        });
        shuffle(b, pair, picks)
    };
    plans.iter().map(build).collect()
}

/// One of the two vectors that an output is shuffled from.
#[derive(Clone, Copy)]
enum Part {
    Source(u16),
    Provided { half: usize, index: usize },
}

/// What is asked of one half of the sources.
#[derive(Default)]
struct Half {
    wanted: Vec<Picks>,
    /// The vector that is being packed.
    open: Option<usize>,
}

impl Half {
    /// Finds room for some picks in one vector. They keep their lanes, or all flip one bit of them, if they can: that
    /// makes the shuffles of a regular pattern the cheap ones of a processor without general permutes.
    fn pack(&mut self, picks: &Picks) -> usize {
        let placed = |vector: &Picks| {
            let flips = [0, 1, 2, 4, 8].into_iter().filter(|&flip| flip < picks.len());
            flips.map(Some).chain([None]).find_map(|flip| {
                let mut packed = vector.clone();
                for (lane, &pick) in picks.iter().enumerate().filter(|(_, pick)| pick.is_some()) {
                    let is_free = |&lane: &usize| packed[lane].is_none() || packed[lane] == pick;
                    let lane =
                        flip.map_or_else(|| (0..picks.len()).find(is_free), |flip| Some(lane ^ flip).filter(is_free))?;
                    packed[lane] = pick;
                }
                Some(packed)
            })
        };
        match self.open.and_then(|open| Some((open, placed(&self.wanted[open])?))) {
            Some((open, packed)) => self.wanted[open] = packed,
            None => {
                self.open = Some(self.wanted.len());
                self.wanted.push(picks.clone());
            }
        }
        self.open.unwrap_or(0)
    }
}

fn plan(picks: &Picks, middle: u16, halves: &mut [Half; 2]) -> ([Part; 2], Picks) {
    let sources = || picks.iter().flatten().map(|pick| pick.source);
    let (least, greatest) = (sources().min().unwrap_or(0), sources().max().unwrap_or(0));
    let relabel = |find: &dyn Fn(Pick, usize) -> (bool, u8)| -> Picks {
        let relabel_one = |(pick, lane): (&Option<Pick>, usize)| pick.map(|pick| find(pick, lane));
        picks
            .iter()
            .zip(0..)
            .map(relabel_one)
            .map(|found| found.map(|(side, lane)| Pick { source: side.into(), lane }))
            .collect()
    };
    if sources().all(|source| source == least || source == greatest) {
        return ([Part::Source(least), Part::Source(greatest)], relabel(&|pick, _| (pick.source != least, pick.lane)));
    }
    if (least < middle) == (greatest < middle) {
        let half = usize::from(least >= middle);
        halves[half].wanted.push(picks.clone());
        let part = Part::Provided { half, index: halves[half].wanted.len() - 1 };
        return ([part; 2], relabel(&|_, lane| (false, lane as u8)));
    }
    let parts = [0, 1].map(|half| {
        let own: Picks =
            picks.iter().map(|pick| pick.filter(|pick| usize::from(pick.source >= middle) == half)).collect();
        let edge = [least, greatest][half];
        match own.iter().flatten().all(|pick| pick.source == edge) {
            true => Part::Source(edge),
            false => Part::Provided { half, index: halves[half].pack(&own) },
        }
    });
    let find = |pick: Pick, _| {
        let side = pick.source >= middle;
        match parts[usize::from(side)] {
            Part::Source(_) => (side, pick.lane),
            Part::Provided { half, index } => {
                (side, halves[half].wanted[index].iter().position(|&held| held == Some(pick)).unwrap_or(0) as u8)
            }
        }
    };
    (parts, relabel(&find))
}

/// Picks name the first of the pair or the second.
pub(super) fn shuffle(b: &mut Simplifier, [first, second]: [Value; 2], picks: &Picks) -> Value {
    let (lanes, ty) = (picks.len() as u64, b.ty(first));
    let index = |(pick, lane): (&Option<Pick>, u64)| {
        pick.map_or(lane, |pick| u64::from(pick.source) * lanes + u64::from(pick.lane))
    };
    let indices: SmallVec<[u64; 16]> = picks.iter().zip(0..).map(index).collect();
    let is_flat = [first, second].map(|source| {
        let uncast = if b[source].op == Op::Bitcast { b[source].args[0] } else { source };
        matches!(b[uncast].op, Op::Splat | Op::Const(_))
    });
    if first == second {
        let indices: SmallVec<[u64; 16]> = indices.iter().map(|index| index % lanes).collect();
        if is_flat[0] || indices.iter().copied().eq(0..lanes) {
            return first;
        }
        let indices = b.constant_vector(Scalar::I32, &indices);
        return b.emit(Op::Swizzle, ty, &[first, indices]);
    }
    if indices.iter().zip(0..).all(|(&index, lane)| index % lanes == lane || is_flat[(index / lanes) as usize]) {
        let sides: SmallVec<[u64; 16]> = indices.iter().map(|index| index / lanes).collect();
        let sides = b.constant_vector(Scalar::Bool, &sides);
        return b.select(sides, second, first);
    }
    let indices = b.constant_vector(Scalar::I32, &indices);
    b.emit(Op::Shuffle, ty, &[first, second, indices])
}
