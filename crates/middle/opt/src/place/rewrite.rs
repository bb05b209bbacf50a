//! Turns the pointers of the webs that move into integer offsets, and their accesses into those of the new home.

use cruller_ir::kernel::Query;
use cruller_ir::{Function, GlobalId, Op, Properties, Region, Space, Type, Value, Values};

use super::webs::{Web, Webs};
use crate::edit::Editor;

const LOCAL: Type = Type::Ptr(Space::Local);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Private,
    Registers,
    Local(GlobalId),
}

/// A pointer is its offset in the low half, and a number for its web in the high half, so that it compares as before.
fn start_of(web: usize) -> u64 {
    (web as u64 + 1) << 32
}

pub(super) fn rewrite(function: &mut Function, webs: &Webs, homes: &[Home], group_size: u32) {
    if homes.iter().any(|&home| home != Home::Private) {
        let body = function.body;
        Mover { editor: Editor::new(function), webs, homes, group_size, bases: vec![None; homes.len()] }
            .visit(body, None);
    }
}

struct Mover<'a> {
    editor: Editor<'a>,
    webs: &'a Webs,
    homes: &'a [Home],
    group_size: u32,
    /// For each web that moves: its new alloca, or this item's first word of local memory.
    bases: Vec<Option<Value>>,
}

impl Mover<'_> {
    fn moving_web(&self, pointer: Value) -> Option<usize> {
        self.webs.index_of(pointer).filter(|&web| self.homes[web] != Home::Private)
    }

    fn visit(&mut self, region: Region, owner: Option<Value>) {
        let (nodes, outer) = self.editor.enter(region);
        if owner.is_none() {
            (0..self.homes.len()).for_each(|web| self.bases[web] = self.shared_base(web));
        }
        for value in nodes {
            let web = self.editor[value].args.first().and_then(|&pointer| self.moving_web(pointer));
            self.editor.visit(value);
            match (self.editor[value].op, web) {
                (Op::Alloca(..), _) if let Some(web) = self.moving_web(value) => self.move_alloca(value, web),
                (Op::Load(_) | Op::Store(_), Some(web)) => self.move_access(value, web),
                (Op::PtrToInt, Some(_)) => self.editor.replace(value, self.editor[value].args[0]),
                _ => self.keep(value),
            }
        }
        self.editor.leave(region, outer);
        let (receivers, mut given) =
            (Values::from_slice(self.editor.receivers(region, owner)), self.editor[region].exit.values.clone());
        self.convert_constants(&mut given, &receivers);
        self.editor[region].exit.values = given;
    }

    fn keep(&mut self, value: Value) {
        self.editor.keep(value);
        let (op, mut args) = (self.editor[value].op, self.editor[value].args.clone());
        let regions: Vec<Region> = self.editor.regions_of(value).into();
        let mut defined = op.label().map_or(Values::from_slice(&[value]), |label| self.editor[label].results.clone());
        if let Op::Loop(_) = op {
            let params = self.editor[regions[0]].params.clone();
            self.convert_constants(&mut args, &params);
            defined.extend(params);
        } else if op == Op::Select {
            self.convert_constants(&mut args[1..], &[value; 2]);
        } else if op == Op::PtrAdd && self.moving_web(value).is_some() {
            self.editor[value].op = Op::IAdd;
        }
        self.editor[value].args = args;
        for pointer in defined {
            if self.moving_web(pointer).is_some() {
                self.editor[pointer].ty = Type::I64;
            }
        }
        regions.into_iter().for_each(|region| self.visit(region, Some(value)));
    }

    /// Makes integers of the null and undefined pointers that become offsets.
    fn convert_constants(&mut self, values: &mut [Value], receivers: &[Value]) {
        for (value, &receiver) in values.iter_mut().zip(receivers) {
            let op = self.editor[*value].op;
            if op.is(Properties::FLOATING) && self.moving_web(receiver).is_some() {
                *value = self.editor.floating(op, Type::I64);
            }
        }
    }

    /// The base of a web that needs one at the start of the function. A lone alloca stays in its own scope.
    fn shared_base(&mut self, index: usize) -> Option<Value> {
        let web = &self.webs.all[index];
        match self.homes[index] {
            Home::Registers if web.members.len() > 1 => Some(self.new_alloca(web)),
            Home::Local(id) => {
                let mut flat = self.editor.constant(Type::I64, 0);
                for dimension in (0..3).rev() {
                    let dimension = self.editor.constant(Type::I32, dimension);
                    let [size, id] = [Query::LocalSize, Query::LocalId]
                        .map(|query| self.editor.emit(Op::Query(query), Type::I64, &[dimension]));
                    let before = self.editor.emit(Op::IMul, Type::I64, &[flat, size]);
                    flat = self.editor.emit(Op::IAdd, Type::I64, &[before, id]);
                }
                let (start, bytes) =
                    (self.editor.floating(Op::Global(id), LOCAL), self.editor.with_constant(Op::IMul, flat, 4));
                Some(self.editor.emit(Op::PtrAdd, LOCAL, &[start, bytes]))
            }
            _ => None,
        }
    }

    fn new_alloca(&mut self, web: &Web) -> Value {
        self.editor.emit(Op::Alloca(web.bytes(), 8), Type::Ptr(Space::Private), &[])
    }

    fn move_alloca(&mut self, alloca: Value, index: usize) {
        let web = &self.webs.all[index];
        self.bases[index] = self.bases[index].or_else(|| Some(self.new_alloca(web)));
        let offset = web.members.iter().find(|member| member.alloca == alloca).map_or(0, |member| member.offset);
        let offset = self.editor.constant(Type::I64, start_of(index) + u64::from(offset));
        self.editor.replace(alloca, offset);
    }

    fn move_access(&mut self, access: Value, web: usize) {
        let (pointer, stored) = (self.editor[access].args[0], self.editor[access].args.get(1).copied());
        let ty = self.editor.ty(stored.unwrap_or(access));
        let (lane_type, first) = (ty.with_lanes(1), self.editor.emit(Op::Trunc, Type::I32, &[pointer]));
        let access_lane = |lane: u32| {
            let offset = self.editor.with_constant(Op::IAdd, first, (lane * lane_type.bytes()).into());
            let stored = stored.map(|stored| {
                if ty.is_vector() { self.editor.emit(Op::Extract(lane), lane_type, &[stored]) } else { stored }
            });
            match self.homes[web] {
                Home::Local(_) => self.in_local_memory(web, offset, lane_type, stored),
                _ => self.in_registers(web, offset, lane_type, stored),
            }
        };
        let lanes: Values = (0..ty.lanes().into()).map(access_lane).collect();
        if stored.is_none() {
            let loaded = if ty.is_vector() { self.editor.emit(Op::Construct, ty, &lanes) } else { lanes[0] };
            self.editor.replace(access, loaded);
        }
    }

    fn base(&self, web: usize) -> Value {
        self.bases[web].expect("an alloca comes before the accesses to it")
    }

    /// Accesses every element, and selects.
    fn in_registers(&mut self, web: usize, offset: Value, ty: Type, stored: Option<Value>) -> Value {
        let (size, mut found) = (ty.bytes(), self.editor.undef(ty));
        for place in (0..self.webs.all[web].bytes() / size).map(|element| u64::from(element * size)) {
            let (bytes, here) = (self.editor.constant(Type::I64, place), self.editor.constant(Type::I32, place));
            let pointer = self.editor.emit(Op::PtrAdd, Type::Ptr(Space::Private), &[self.base(web), bytes]);
            let is_here = self.editor.emit(Op::IEq, Type::BOOL, &[offset, here]);
            let old = self.editor.emit(Op::Load(size), ty, &[pointer]);
            found = match stored {
                None => self.editor.emit(Op::Select, ty, &[is_here, old, found]),
                Some(stored) => {
                    let new = self.editor.emit(Op::Select, ty, &[is_here, stored, old]);
                    self.editor.emit(Op::Store(size), Type::Void, &[pointer, new])
                }
            };
        }
        found
    }

    fn in_local_memory(&mut self, web: usize, offset: Value, ty: Type, stored: Option<Value>) -> Value {
        if ty.bytes() == 8 {
            return self.in_two_words(web, offset, ty, stored);
        }
        let word = if ty.bytes() < 4 { self.editor.with_constant(Op::And, offset, !3) } else { offset };
        let (row, byte) = (
            self.editor.with_constant(Op::IMul, word, self.group_size.into()),
            self.editor.emit(Op::ISub, Type::I32, &[offset, word]),
        );
        let bytes = self.editor.emit(Op::IAdd, Type::I32, &[row, byte]);
        let bytes = self.editor.emit(Op::ZExt, Type::I64, &[bytes]);
        let pointer = self.editor.emit(Op::PtrAdd, LOCAL, &[self.base(web), bytes]);
        match stored {
            None => self.editor.emit(Op::Load(ty.bytes()), ty, &[pointer]),
            Some(stored) => self.editor.emit(Op::Store(ty.bytes()), Type::Void, &[pointer, stored]),
        }
    }

    fn in_two_words(&mut self, web: usize, offset: Value, ty: Type, stored: Option<Value>) -> Value {
        let (to_bits, from_bits) =
            if let Type::Ptr(_) = ty { (Op::PtrToInt, Op::IntToPtr) } else { (Op::Bitcast, Op::Bitcast) };
        let bits = stored.map(|stored| self.editor.emit(to_bits, Type::I64, &[stored]));
        let halves = [0, 32].map(|shift| {
            let half = bits.map(|bits| self.editor.with_constant(Op::LShr, bits, shift));
            let half = half.map(|half| self.editor.emit(Op::Trunc, Type::I32, &[half]));
            let offset = self.editor.with_constant(Op::IAdd, offset, shift / 8);
            self.in_local_memory(web, offset, Type::I32, half)
        });
        if stored.is_some() {
            return halves[1];
        }
        let [low, high] = halves.map(|half| self.editor.emit(Op::ZExt, Type::I64, &[half]));
        let high = self.editor.with_constant(Op::Shl, high, 32);
        let bits = self.editor.emit(Op::Or, Type::I64, &[low, high]);
        self.editor.emit(from_bits, ty, &[bits])
    }
}
