//! Builds a shader's vectors in one step from where their lanes really come, however many steps the source took.
//!
//! ```text
//! %a = swizzle %uv, <0 1>
//! %b = shuffle %old, %a, <4 5 2 3>
//! %c = insert.3 %b, 1.0                 =>      %d = shuffle %uv, <1.0>, <1 0 4>
//! %d = swizzle %c, <1 0 3>
//! ```
//!
//! A vector that no single op can build stays as it was, so this never adds a node. The steps that it skips often die.

use cruller_ir::{Op, Scalar, Type, Value, Values};
use smallvec::SmallVec;

use super::Simplifier;

/// How many steps back a lane is followed.
const STEPS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Undefined,
    Constant(u64),
    Of(Value, u64),
    Scalar(Value),
}

type Lanes = SmallVec<[Lane; 4]>;

impl Simplifier {
    /// A simpler form of a node that gives a vector.
    pub(super) fn simplify_lanes(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if !matches!(op, Op::Construct | Op::Insert(_) | Op::Swizzle | Op::Shuffle) {
            return self.compute_once(op, ty, args);
        }
        let lanes = (0..ty.lanes().into()).map(|lane| self.step(op, args, lane).map(|lane| self.origin(lane)));
        let lanes: Lanes = lanes.collect::<Option<_>>()?;
        let (new_op, new_args) = self.of_parts(ty, &lanes).or_else(|| self.of_vectors(ty, &lanes))?;
        match new_args[..] {
            [whole] if new_op == Op::Construct => Some(whole),
            _ => Some(self.number(new_op, ty, &new_args, self.possible_ones(new_op, ty, &new_args))),
        }
    }

    /// Does for one lane what would be the same in all.
    fn compute_once(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let is_lanewise = op.signature().is_some() || matches!(op, Op::Intrinsic(it) if it.is_componentwise());
        if !is_lanewise || !args.iter().all(|&arg| matches!(self[arg].op, Op::Splat | Op::Const(_))) {
            return None;
        }
        let lanes: Values = args.iter().map(|&arg| self.lane(arg, 0)).collect();
        let lane = self.emit(op, ty.with_lanes(1), &lanes);
        Some(self.emit(Op::Splat, ty, &[lane]))
    }

    /// Which operand a lane of a node is, if the node only moves lanes.
    fn step(&self, op: Op, args: &[Value], lane: u64) -> Option<Lane> {
        let (sources, lane) = match op {
            Op::Splat => (args, 0),
            Op::Construct => (args, lane),
            Op::Insert(at) if u64::from(at) == lane => (&args[1..], 0),
            Op::Insert(_) => (args, lane),
            Op::Swizzle | Op::Shuffle => (&args[..args.len() - 1], self.constant_lane(*args.last()?, lane as usize)?),
            _ => return None,
        };
        let (source, lane) = self.locate(sources, lane as u32)?;
        Some(if self.ty(source).is_vector() { Lane::Of(source, lane.into()) } else { Lane::Scalar(source) })
    }

    fn origin(&self, mut lane: Lane) -> Lane {
        for _ in 0..STEPS {
            let (value, index) = match lane {
                Lane::Of(vector, index) => (vector, index),
                Lane::Scalar(scalar) => (scalar, 0),
                Lane::Undefined | Lane::Constant(_) => break,
            };
            let node = &self[value];
            let next = match (node.op, self.constant_lane(value, index as usize)) {
                (_, Some(bits)) => Some(Lane::Constant(bits)),
                (Op::Undef, _) => Some(Lane::Undefined),
                (Op::Extract(at), _) if self.ty(node.args[0]).is_vector() => Some(Lane::Of(node.args[0], at.into())),
                (op, _) => self.step(op, &node.args, index),
            };
            let Some(next) = next else { break };
            lane = next;
        }
        lane
    }

    /// A `Construct` of constants, scalars and whole vectors, or a `Splat`. One part is the vector itself.
    fn of_parts(&mut self, ty: Type, lanes: &[Lane]) -> Option<(Op, Values)> {
        let mut defined = lanes.iter().filter(|&&lane| lane != Lane::Undefined);
        match defined.clone().next() {
            None => return Some((Op::Construct, [self.undef(ty)][..].into())),
            Some(first @ &Lane::Scalar(scalar)) if defined.all(|lane| lane == first) => {
                return Some((Op::Splat, [scalar][..].into()));
            }
            _ if lanes.iter().all(|lane| matches!(lane, Lane::Constant(_) | Lane::Undefined)) => {
                return Some((Op::Construct, [self.constants_of(ty, lanes)?][..].into()));
            }
            _ => {}
        }
        let (mut parts, mut rest) = (Values::new(), lanes);
        while let Some(&first) = rest.first() {
            let part = match first {
                Lane::Undefined => self.undef(ty.with_lanes(1)),
                Lane::Constant(bits) => self.constant(ty.with_lanes(1), bits),
                Lane::Scalar(scalar) => scalar,
                Lane::Of(vector, _) => {
                    let run = rest.get(..self.ty(vector).lanes().into())?;
                    is_in_place(run, vector, None).then_some(vector)?
                }
            };
            rest = &rest[self.ty(part).lanes().into()..];
            parts.push(part);
        }
        Some((Op::Construct, parts))
    }

    /// A `Swizzle` of one vector, a `Shuffle` of two, or an `Insert` into one.
    fn of_vectors(&mut self, ty: Type, lanes: &[Lane]) -> Option<(Op, Values)> {
        let mut sources = Values::new();
        for lane in lanes {
            if let &Lane::Of(vector, _) = lane
                && !sources.contains(&vector)
            {
                sources.push(vector);
            }
        }
        let scalar = lanes.iter().zip(0..).find_map(|(lane, at)| match *lane {
            Lane::Scalar(scalar) => Some((scalar, at)),
            _ => None,
        });
        if let Some((scalar, at)) = scalar {
            let whole = *sources.first().filter(|&&whole| self.ty(whole) == ty)?;
            return is_in_place(lanes, whole, Some(at)).then(|| (Op::Insert(at as u32), [whole, scalar][..].into()));
        }
        let first = *sources.first()?;
        if lanes.iter().any(|lane| matches!(lane, Lane::Constant(_))) {
            sources.push(self.constants_of(ty, lanes)?);
        }
        let second = u64::from(self.ty(first).lanes());
        let index = |(lane, at): (&Lane, u64)| match *lane {
            Lane::Of(vector, index) if vector == first => index,
            Lane::Of(_, index) => second + index,
            Lane::Constant(_) => second + at,
            Lane::Undefined | Lane::Scalar(_) => at % second,
        };
        let indices: SmallVec<[u64; 4]> = lanes.iter().zip(0..).map(index).collect();
        let op = *[Op::Swizzle, Op::Shuffle].get(sources.len() - 1)?;
        if op == Op::Swizzle && self.ty(first) == ty && is_in_place(lanes, first, None) {
            return Some((Op::Construct, sources));
        }
        sources.push(self.constant_vector(Scalar::I32, &indices));
        Some((op, sources))
    }

    /// A constant vector that agrees with the lanes that are constant.
    fn constants_of(&mut self, ty: Type, lanes: &[Lane]) -> Option<Value> {
        let bits = |lane: &Lane| if let Lane::Constant(bits) = *lane { Some(bits) } else { None };
        let filler = lanes.iter().find_map(bits)?;
        let all: SmallVec<[u64; 4]> = lanes.iter().map(|lane| bits(lane).unwrap_or(filler)).collect();
        Some(self.constant_vector(ty.scalar()?, &all))
    }
}

/// Whether the lanes are those of a vector, in order, but for one.
fn is_in_place(lanes: &[Lane], vector: Value, except: Option<u64>) -> bool {
    let fits =
        |(&lane, at): (&Lane, u64)| [Lane::Of(vector, at), Lane::Undefined].contains(&lane) || except == Some(at);
    lanes.iter().zip(0..).all(fits)
}
