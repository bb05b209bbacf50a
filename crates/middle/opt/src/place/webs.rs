//! Groups a function's allocas by which of their pointers may meet, in a select or at the end of a construct.

use cruller_ir::{EntityRef, Flags, Function, Op, Properties, Region, Space, Type, Value};

use super::Place;

const PRIVATE: Type = Type::Ptr(Space::Private);
/// How much more an access counts for each loop that it is in.
const LOOP_WEIGHT: f32 = 8.0;

pub(super) struct Member {
    pub alloca: Value,
    pub bytes: u32,
    /// Where it starts, with the web's members laid end to end.
    pub offset: u32,
}

#[derive(Default)]
pub(super) struct Web {
    pub members: Vec<Member>,
    /// The sizes of the scalars that are loaded and stored, all powers of two, as a set of bits.
    sizes: u32,
    uses: f32,
    pub obstacle: Option<Place>,
}

impl Web {
    pub fn bytes(&self) -> u32 {
        self.members.last().map_or(0, |last| last.offset.saturating_add(last.bytes))
    }

    /// The size of every access, if they have only one.
    pub fn element(&self) -> Option<u32> {
        self.sizes.is_power_of_two().then_some(self.sizes)
    }

    /// The 32-bit words of a lone array that is never accessed in smaller parts.
    pub fn whole_words(&self) -> Option<u32> {
        (self.members.len() == 1 && self.sizes.is_multiple_of(4) && self.bytes() > 0).then(|| self.bytes().div_ceil(4))
    }

    pub fn local_bytes(&self, group_size: u32) -> u64 {
        u64::from(self.bytes()).next_multiple_of(4) * u64::from(group_size)
    }

    /// How much each of its bytes is used.
    pub fn density(&self) -> f32 {
        self.uses / self.bytes().max(1) as f32
    }
}

pub(super) struct Webs {
    pub all: Vec<Web>,
    /// For each pointer that may be into an alloca.
    indices: Vec<Option<u32>>,
}

impl Webs {
    pub fn index_of(&self, pointer: Value) -> Option<usize> {
        self.indices.get(pointer.index()).copied().flatten().map(|index| index as usize)
    }
}

pub(super) fn find(function: &Function) -> Webs {
    let mut sets = Sets { function, parents: function.nodes.keys().collect() };
    sets.join_in(function.body, None);
    let mut webs = Webs { all: Vec::new(), indices: vec![None; function.nodes.len()] };
    let mut makes_pointers = false;
    function.walk(function.body, &mut |value| match function[value].op {
        Op::Alloca(bytes, align) => {
            let index = *webs.indices[sets.leader(value).index()].get_or_insert(webs.all.len() as u32) as usize;
            webs.all.resize_with(webs.all.len().max(index + 1), Web::default);
            let offset = webs.all[index].bytes().checked_next_multiple_of(align.max(1)).unwrap_or(u32::MAX);
            webs.all[index].members.push(Member { alloca: value, bytes, offset });
        }
        Op::IntToPtr => makes_pointers |= matches!(function.ty(value), Type::Ptr(Space::Private | Space::Generic)),
        Op::Call(_) => makes_pointers = true,
        _ => {}
    });
    function.nodes.keys().for_each(|value| webs.indices[value.index()] = webs.indices[sets.leader(value).index()]);
    survey(function, function.body, 1.0, makes_pointers, &mut webs);
    webs
}

/// If the function `makes_pointers` from integers, an address that becomes an integer escapes.
fn survey(function: &Function, region: Region, weight: f32, makes_pointers: bool, webs: &mut Webs) {
    for &value in &function[region].nodes {
        let node = &function[value];
        if let Some(index) =
            webs.index_of(value).filter(|_| !matches!(node.op, Op::Alloca(..) | Op::PtrAdd | Op::Select))
        {
            webs.all[index].obstacle = Some(Place::Escapes);
        }
        for (position, &arg) in node.args.iter().enumerate() {
            let Some(index) = webs.index_of(arg) else { continue };
            let web = &mut webs.all[index];
            let obstacle = match node.op {
                Op::PtrAdd | Op::Select | Op::Loop(_) => None,
                Op::PtrToInt if !makes_pointers => None,
                Op::Load(align) | Op::Store(align) if position == 0 => {
                    let size = function.ty(*node.args.get(1).unwrap_or(&value)).with_lanes(1).bytes();
                    (web.sizes, web.uses) = (web.sizes | size, web.uses + weight);
                    (align < size || node.flags.contains(Flags::VOLATILE)).then_some(Place::Irregular)
                }
                Op::Atomic(_) | Op::MemCopy(..) | Op::MemZero(..) => Some(Place::Irregular),
                _ => Some(Place::Escapes),
            };
            web.obstacle = web.obstacle.or(obstacle);
        }
        let inside = if let Op::Loop(_) = node.op { weight * LOOP_WEIGHT } else { weight };
        function.regions_of(value).iter().for_each(|&inner| survey(function, inner, inside, makes_pointers, webs));
    }
}

/// Disjoint sets of private pointers.
struct Sets<'a> {
    function: &'a Function,
    parents: Vec<Value>,
}

impl Sets<'_> {
    fn leader(&mut self, mut value: Value) -> Value {
        while self.parents[value.index()] != value {
            self.parents[value.index()] = self.parents[self.parents[value.index()].index()];
            value = self.parents[value.index()];
        }
        value
    }

    /// Null and undefined pointers go with any.
    fn join(&mut self, from: Value, to: Value) {
        if self.function.ty(from) == PRIVATE && !self.function[from].op.is(Properties::FLOATING) {
            let (from, to) = (self.leader(from), self.leader(to));
            self.parents[to.index()] = from;
        }
    }

    fn join_in(&mut self, region: Region, owner: Option<Value>) {
        let function = self.function;
        for &value in &function[region].nodes {
            let node = &function[value];
            match node.op {
                Op::PtrAdd | Op::Select => node.args.iter().for_each(|&arg| self.join(arg, value)),
                Op::Loop(label) => {
                    let params = &function[function[label].regions[0]].params;
                    node.args.iter().zip(params).for_each(|(&initial, &param)| self.join(initial, param));
                }
                _ => {}
            }
            function.regions_of(value).iter().for_each(|&inner| self.join_in(inner, Some(value)));
        }
        let given = function[region].exit.values.iter().zip(function.receivers(region, owner));
        given.for_each(|(&value, &receiver)| self.join(value, receiver));
    }
}
