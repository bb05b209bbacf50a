//! Routes eight lanes of words as AVX2 likes: whole halves cross once, and all else happens within each half.
//!
//! Records of two to eight fields are transposed this way, since both halves of a vector then want the same moves.

use cruller_ir::Value;
use cruller_opt::Simplifier;
use smallvec::SmallVec;

use super::route::{Pick, Picks, shuffle};

/// Where the lanes of one half come from, in the same half of their sources.
type Quad = [Pick; 4];
/// A vector, and which of its halves.
type Half = (u16, u8);

pub(super) fn route_by_halves(b: &mut Simplifier, sources: &[Value], outputs: &[Picks]) -> Option<Vec<Value>> {
    let whole = |picks: &[Option<Pick>]| Some([picks[0]?, picks[1]?, picks[2]?, picks[3]?]);
    let halves: Vec<Quad> = outputs.iter().flat_map(|picks| picks.chunks(4)).map(whole).collect::<Option<_>>()?;
    cross_last(b, sources, &halves).or_else(|| cross_first(b, sources, &halves))
}

/// For outputs whose halves each draw on one side of the sources, and come in pairs that differ only in the side.
fn cross_last(b: &mut Simplifier, sources: &[Value], halves: &[Quad]) -> Option<Vec<Value>> {
    let (mut quads, mut places) = (Vec::new(), Vec::new());
    for half in halves {
        let side = half[0].lane / 4;
        half.iter().all(|pick| pick.lane / 4 == side).then_some(())?;
        places.push((index_in(&mut quads, half.map(|pick| Pick { lane: pick.lane % 4, ..pick })), side));
    }
    (2 * quads.len() <= halves.len()).then_some(())?;
    let moved = within_halves(b, sources, &quads);
    Some(places.chunks(2).map(|pair| cross(b, &moved, [pair[0], pair[1]])).collect())
}

/// For outputs whose two halves make the same picks from different halves of the sources.
fn cross_first(b: &mut Simplifier, sources: &[Value], halves: &[Quad]) -> Option<Vec<Value>> {
    let (mut pairs, mut quads) = (Vec::<[Half; 2]>::new(), Vec::new());
    for output in halves.chunks(2) {
        (0..4).all(|lane| output[0][lane].lane % 4 == output[1][lane].lane % 4).then_some(())?;
        quads.push(std::array::from_fn(|lane| {
            let pair = [output[0][lane], output[1][lane]].map(|pick| (pick.source, pick.lane / 4));
            Pick { source: index_in(&mut pairs, pair), lane: output[0][lane].lane % 4 }
        }));
    }
    (pairs.len() <= sources.len()).then_some(())?;
    let crossed: Vec<Value> = pairs.into_iter().map(|pair| cross(b, sources, pair)).collect();
    Some(within_halves(b, &crossed, &quads))
}

fn cross(b: &mut Simplifier, vectors: &[Value], pair: [Half; 2]) -> Value {
    let pick = |lane: u8| Some(Pick { source: (lane / 4).into(), lane: 4 * pair[usize::from(lane / 4)].1 + lane % 4 });
    shuffle(b, pair.map(|half| vectors[usize::from(half.0)]), &(0..8).map(pick).collect())
}

/// One instruction takes any two lanes of one vector and any two of another. An output whose first or last two lanes
/// have different sources gets them from a vector in between, which has room for another output's.
fn within_halves(b: &mut Simplifier, sources: &[Value], quads: &[Quad]) -> Vec<Value> {
    let (mut between, mut open) = (Vec::<Quad>::new(), SmallVec::<[usize; 8]>::new());
    let mut bring_together = |first: Pick, second: Pick| {
        if first.source == second.source {
            return [first, second];
        }
        let is_alike = |&index: &usize| [0, 2].map(|lane| between[index][lane].source) == [first.source, second.source];
        let (index, slot) = match open.iter().position(is_alike) {
            Some(position) => (open.remove(position), 1),
            None => {
                open.push(between.len());
                between.push([first, first, second, second]);
                (between.len() - 1, 0)
            }
        };
        (between[index][slot], between[index][slot + 2]) = (first, second);
        [slot, slot + 2].map(|lane| Pick { source: (sources.len() + index) as u16, lane: lane as u8 })
    };
    let mut finish = |quad: &Quad| {
        let ([a, b], [c, d]) = (bring_together(quad[0], quad[1]), bring_together(quad[2], quad[3]));
        [a, b, c, d]
    };
    let finals: Vec<Quad> = quads.iter().map(&mut finish).collect();
    let mut vectors = sources.to_vec();
    for quad in between.iter().chain(&finals) {
        let pick = |lane: u8| {
            Some(Pick { source: (lane % 4 / 2).into(), lane: lane / 4 * 4 + quad[usize::from(lane % 4)].lane })
        };
        let pair = [quad[0], quad[2]].map(|pick| vectors[usize::from(pick.source)]);
        vectors.push(shuffle(b, pair, &(0..8).map(pick).collect()));
    }
    vectors.split_off(vectors.len() - quads.len())
}

/// Adds the item if it is new.
fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u16 {
    let index = list.iter().position(|known| *known == item).unwrap_or(list.len());
    list.extend((index == list.len()).then_some(item));
    index as u16
}
