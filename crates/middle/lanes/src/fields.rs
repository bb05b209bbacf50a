//! Finds the accesses that differ only in a small displacement, such as the fields of a struct or the lanes of a
//! source vector, and that can happen together: loads at the first of them, and stores at the last.

use cruller_ir::{EntityRef, Flags, Function, Node, Op, Properties, Region, Scalar, Space, Type, Value, Values};
use smallvec::SmallVec;

use crate::Axes;
use crate::routine::{Access, Routine};
use crate::stride::Strides;

/// How many sets are collected at once.
const OPEN_LIMIT: usize = 16;
/// How many stored fields a set of loads stays open past.
const STALE_LIMIT: usize = 64;

pub(crate) struct Fields {
    /// One more than the index of each node's set; zero if it is alone.
    set_of: Vec<u32>,
    sets: Vec<Values>,
}

impl Fields {
    /// A set spans less than a vector of `width` fields.
    pub fn new(function: &Function, width: u32) -> Self {
        let mut fields = Self { set_of: vec![0; function.nodes.len()], sets: Vec::new() };
        function.walk_regions(function.body, &mut |region| fields.collect(function, region, width.into()));
        fields
    }

    /// The set that an access is in, in program order.
    pub fn of(&self, value: Value) -> Values {
        match self.set_of[value.index()].checked_sub(1) {
            Some(set) => self.sets[set as usize].clone(),
            None => Values::from_slice(&[value]),
        }
    }

    pub fn sets(&self) -> impl Iterator<Item = &[Value]> {
        self.sets.iter().map(|set| &set[..])
    }

    /// The powers of two that are the length of some set.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        [16, 8, 4, 2].into_iter().filter(|&length| self.sets.iter().any(|set| set.len() == length))
    }

    /// Whether some set is of stores.
    pub fn has_stores(&self, function: &Function) -> bool {
        self.sets.iter().any(|set| matches!(function[set[0]].op, Op::Scatter(_)))
    }

    fn collect(&mut self, function: &Function, region: Region, width: i64) {
        let mut open: SmallVec<[Set; 4]> = SmallVec::new();
        for &value in &function[region].nodes {
            let node = &function[value];
            let Some(access) = Access::of(function, value).filter(|_| !node.flags.contains(Flags::VOLATILE)) else {
                if node.op.is(Properties::READS | Properties::WRITES | Properties::CONTROL) {
                    open.drain(..).for_each(|set| self.add(set));
                }
                continue;
            };
            let joined = open.iter_mut().position(|set| set.admit(function, value, &access, width));
            let written = match (access.stored, joined) {
                (None, _) => Displacements::new(),
                (_, Some(set)) => open[set].members.iter().map(|&member| displacement(function, member)).collect(),
                (_, None) => Displacements::from_slice(&[access.displacement]),
            };
            let mut index = 0;
            open.retain(|set| {
                let stays = joined == Some(index) || set.lets_pass(function, &access, &written);
                index += 1;
                if !stays {
                    self.add(set.clone());
                }
                stays
            });
            if joined.is_none() {
                if open.len() == OPEN_LIMIT {
                    self.add(open.remove(0));
                }
                open.push(Set { first: access, members: Values::from_slice(&[value]), stale: Displacements::new() });
            }
        }
        open.into_iter().for_each(|set| self.add(set));
    }

    fn add(&mut self, set: Set) {
        if set.members.len() > 1 {
            set.members.iter().for_each(|member| self.set_of[member.index()] = self.sets.len() as u32 + 1);
            self.sets.push(set.members);
        }
    }
}

type Displacements = SmallVec<[i64; 8]>;

#[derive(Clone)]
struct Set {
    first: Access,
    members: Values,
    /// For loads: the fields that are stored after the first of them happens, and so cannot be loaded with it.
    stale: Displacements,
}

impl Set {
    fn admit(&mut self, function: &Function, value: Value, access: &Access, width: i64) -> bool {
        let is_alike = self.first.is_in_record_of(access) && self.first.stored.is_some() == access.stored.is_some();
        let size = i64::from(access.ty.bytes());
        let is_near = |&member: &Value| {
            let distance = displacement(function, member).wrapping_sub(access.displacement);
            distance != 0 && distance.unsigned_abs() < (width * size) as u64
        };
        let fits = is_alike
            && access.space != Space::Private
            && self.members.iter().all(is_near)
            && !self.stale.contains(&access.displacement);
        if fits {
            self.members.push(value);
        }
        fits
    }

    /// Whether the set stays open past an access outside it. `written` is what a store's own set has in it so far.
    fn lets_pass(&mut self, function: &Function, other: &Access, written: &[i64]) -> bool {
        if !self.first.conflicts_with(function, other) {
            return true;
        }
        if self.first.stored.is_none() {
            self.stale.retain(|field| !written.contains(field));
            self.stale.extend_from_slice(written);
        }
        let is_untouched = |&member: &Value| displacement(function, member) != other.displacement;
        self.first.is_in_record_of(other)
            && self.stale.len() <= STALE_LIMIT
            && (self.first.stored.is_none() || self.members.iter().all(is_untouched))
    }
}

fn displacement(function: &Function, member: Value) -> i64 {
    Access::of(function, member).map_or(0, |access| access.displacement)
}

/// Turns the 8- and 16-bit fields that fill a word, such as those of a `uchar4`, into one access and shifts.
///
/// It leaves those where the words of neighbouring items would overlap, as in a stencil.
pub(crate) fn merge_narrow_fields(routine: &mut Routine) {
    let function = &routine.function;
    let is_narrow =
        |function: &Function, value| Access::of(function, value).is_some_and(|access| access.ty.bytes() < 4);
    if !function.nodes.keys().any(|value| is_narrow(function, value)) {
        return;
    }
    let strides = Strides::new(routine, &routine.variance(|_| Axes::all()), 0, true);
    let function = &mut routine.function;
    // What takes the place of a node in its region.
    let mut replacements: Vec<Option<Vec<Value>>> = vec![None; function.nodes.len()];
    for mut members in Fields::new(function, 64).sets {
        let stride = Access::of(function, members[0]).and_then(|access| strides.of_access(&access));
        if !is_narrow(function, members[0]) || stride.is_some_and(|stride| stride % 4 != 0) {
            continue;
        }
        let (order, size) = (members.clone(), Access::of(function, members[0]).map_or(4, |access| access.ty.bytes()));
        members.sort_by_key(|&member| displacement(function, member));
        let (count, mut rest) = (4 / size as usize, &members[..]);
        while let Some(word) = rest.get(..count) {
            let is_whole =
                displacement(function, word[count - 1]) - displacement(function, word[0]) == (4 - size).into();
            if is_whole {
                let in_order: Values = order.iter().copied().filter(|member| word.contains(member)).collect();
                merge_word(function, word, &in_order, &mut replacements);
            }
            rest = &rest[if is_whole { count } else { 1 }..];
        }
    }
    for region in function.regions.values_mut() {
        let replace = |value: Value| replacements[value.index()].take().unwrap_or_else(|| vec![value]);
        region.nodes = std::mem::take(&mut region.nodes).into_iter().flat_map(replace).collect();
    }
}

/// `word` has the fields by address, and `in_order` by their place in the program.
fn merge_word(function: &mut Function, word: &[Value], in_order: &[Value], replacements: &mut [Option<Vec<Value>>]) {
    let (lowest, bits) = (function[word[0]].clone(), 32 / word.len() as u32);
    let narrow = Type::from(Scalar::int(bits).unwrap_or(Scalar::I8));
    let mut nodes = Vec::new();
    let mut emit = |function: &mut Function, op, ty, args: &[Value]| {
        nodes.push(function.nodes.push(Node { location: lowest.location, ..Node::new(op, ty, args) }));
        nodes[nodes.len() - 1]
    };
    let shifts: Values =
        (0..word.len() as u32).map(|field| function.constant(Type::I32, (field * bits).into())).collect();
    // The lowest field's pointer may be computed after the first load.
    let access = Access::of(function, word[0]).expect("a field is an access");
    let bytes = function.int(Type::I64, access.displacement);
    let pointer = emit(function, Op::PtrAdd, function.ty(access.root), &[access.root, bytes]);
    word.iter().for_each(|field| replacements[field.index()] = Some(Vec::new()));
    if access.stored.is_none() {
        let whole = emit(function, lowest.op, Type::I32, &[pointer, access.index, lowest.args[2]]);
        for (&field, &shift) in word.iter().zip(&shifts) {
            let moved = emit(function, Op::LShr, Type::I32, &[whole, shift]);
            let part = emit(function, Op::Trunc, narrow, &[moved]);
            (function[field].op, function[field].args) = (Op::Bitcast, Values::from_slice(&[part]));
        }
        nodes.extend(word);
        replacements[in_order[0].index()] = Some(nodes);
    } else {
        let mut whole = function.constant(Type::I32, 0);
        for (&field, &shift) in word.iter().zip(&shifts) {
            let part = emit(function, Op::Bitcast, narrow, &[function[field].args[2]]);
            let part = emit(function, Op::ZExt, Type::I32, &[part]);
            let moved = emit(function, Op::Shl, Type::I32, &[part, shift]);
            whole = emit(function, Op::Or, Type::I32, &[whole, moved]);
        }
        emit(function, lowest.op, Type::Void, &[pointer, access.index, whole, lowest.args[3]]);
        replacements[in_order[in_order.len() - 1].index()] = Some(nodes);
    }
}
