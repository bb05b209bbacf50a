//! Cuts a private struct around its arrays with run-time indices, so that its other members can be promoted.
//!
//! ```text
//! %s = alloca 68                             %top = alloca 4
//! %n = load %s                               %stack = alloca 64
//! store %s + 4 + (bounded 60 %n * 4), %x  => %n = load %top
//!                                            store %stack + %n * 4, %x
//! ```
//!
//! An object is left whole if its address escapes, or if any offset into it has no bound. Afterwards no
//! [`Op::Bounded`] is left.

use std::ops::Range;

use cruller_ir::{Function, Op, Region, SecondaryMap, Space, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::edit::{Editor, align_at, contains};

const PRIVATE: Type = Type::Ptr(Space::Private);
/// A bulk access to an object with more arrays than this would be cut into too many parts.
const MOST_ARRAYS: usize = 32;

/// A pointer, as an object and what has been added to it.
#[derive(Clone)]
struct Path {
    object: Value,
    constant: i64,
    offsets: Values,
    /// The most that the offsets come to.
    reach: i64,
}

/// Some bytes of an object, which become an object of their own.
struct Piece {
    bytes: Range<i64>,
    align: u32,
    alloca: Option<Value>,
}

impl Piece {
    /// Where its object starts in the old one, so that accesses keep their alignment.
    fn origin(&self) -> i64 {
        self.bytes.start - self.bytes.start % i64::from(self.align)
    }
}

#[derive(Default)]
struct Object {
    /// The bytes that each access may touch, with its alignment, and whether its address varies.
    accesses: Vec<(Range<i64>, u32, bool)>,
    is_pinned: bool,
}

/// Returns whether it changed anything.
pub(crate) fn split_members(function: &mut Function) -> bool {
    if !contains(function, function.body, &|node| matches!(node.op, Op::Bounded(_))) {
        return false;
    }
    let (mut paths, mut objects) = (SecondaryMap::new(), FxHashMap::default());
    function.walk(function.body, &mut |value| note(function, value, &mut paths, &mut objects));
    function.walk_regions(function.body, &mut |region| pin(&function[region].exit.values, &paths, &mut objects));
    let pieces = objects.into_iter().filter_map(|(id, object)| Some((id, cut(function[id].op, object)?))).collect();
    let body = function.body;
    Splitter { editor: Editor::new(function), paths, pieces }.region(body);
    true
}

type Paths = SecondaryMap<Value, Option<Path>>;

fn pin(pointers: &[Value], paths: &Paths, objects: &mut FxHashMap<Value, Object>) {
    for path in pointers.iter().filter_map(|&pointer| paths[pointer].as_ref()) {
        objects.entry(path.object).or_default().is_pinned = true;
    }
}

/// The constant part of an offset, and the most that the rest can be.
fn bounds(function: &Function, offset: Value) -> Option<(i64, i64)> {
    match function[offset].op {
        Op::Const(bits) => Some((i32::try_from(bits as i64).ok()?.into(), 0)),
        Op::Bounded(most) => Some((0, most.into())),
        _ => None,
    }
}

fn note(function: &Function, value: Value, paths: &mut Paths, objects: &mut FxHashMap<Value, Object>) {
    let node = &function[value];
    let (pointers, size, align) = match node.op {
        Op::Alloca(..) => {
            return paths[value] = Some(Path { object: value, constant: 0, offsets: Values::new(), reach: 0 });
        }
        Op::PtrAdd
            if let (Some(mut path), Some((constant, reach))) =
                (paths[node.args[0]].clone(), bounds(function, node.args[1])) =>
        {
            (path.constant, path.reach) = (path.constant + constant, path.reach + reach);
            path.offsets.extend(function.as_constant(node.args[1]).is_none().then_some(node.args[1]));
            return paths[value] = Some(path);
        }
        Op::Load(align) => (1, node.ty.bytes(), align),
        Op::Store(align) => (1, function.ty(node.args[1]).bytes(), align),
        Op::MemZero(size, align) | Op::MemCopy(size, align) => (node.args.len(), size, align),
        _ => (0, 0, 0),
    };
    pin(&node.args[pointers..], paths, objects);
    let is_bulk = matches!(node.op, Op::MemZero(..) | Op::MemCopy(..));
    for path in node.args[..pointers].iter().filter_map(|&pointer| paths[pointer].as_ref()) {
        let (object, varies) = (objects.entry(path.object).or_default(), !path.offsets.is_empty());
        let Op::Alloca(whole, _) = function[path.object].op else { continue };
        object.is_pinned |= path.constant < 0 || path.constant + i64::from(size) > whole.into() || size == 0;
        // A bulk access at a fixed place is cut with the object.
        if varies || !is_bulk {
            let end = (path.constant + path.reach + i64::from(size)).min(whole.into());
            object.accesses.push((path.constant..end, align.max(1), varies));
        }
    }
}

/// The pieces that cover an object, in order, if there are several: each array, and each stretch between two.
fn cut(alloca: Op, mut object: Object) -> Option<Vec<Piece>> {
    let (Op::Alloca(size, align), false) = (alloca, object.is_pinned) else { return None };
    object.accesses.sort_by_key(|(bytes, ..)| bytes.start);
    let mut runs: Vec<(Range<i64>, bool)> = Vec::new();
    for (bytes, _, varies) in &object.accesses {
        match runs.last_mut().filter(|(run, _)| bytes.start < run.end) {
            Some((run, is_array)) => (run.end, *is_array) = (run.end.max(bytes.end), *is_array || *varies),
            None => runs.push((bytes.clone(), *varies)),
        }
    }
    let edges = runs.iter().filter(|(_, is_array)| *is_array).flat_map(|(run, _)| [run.start, run.end]);
    let mut edges = Vec::from_iter([0].into_iter().chain(edges).chain([size.into()]));
    edges.dedup();
    (3..=2 * MOST_ARRAYS).contains(&edges.len()).then_some(())?;
    let piece = |ends: &[i64]| {
        let inside = object.accesses.iter().filter(|(bytes, ..)| (ends[0]..ends[1]).contains(&bytes.start));
        let align = inside.map(|&(_, align, _)| align).fold(align_at(align, ends[0] as u64), u32::max);
        Piece { bytes: ends[0]..ends[1], align, alloca: None }
    };
    Some(edges.windows(2).map(piece).collect())
}

struct Splitter<'a> {
    editor: Editor<'a>,
    paths: Paths,
    pieces: FxHashMap<Value, Vec<Piece>>,
}

impl Splitter<'_> {
    fn region(&mut self, region: Region) {
        let (nodes, outer) = self.editor.enter(region);
        for value in nodes {
            self.editor.visit(value);
            let node = self.editor[value].clone();
            match node.op {
                Op::Bounded(_) => {
                    self.editor.replace(value, node.args[0]);
                    continue;
                }
                Op::Alloca(..) => {
                    for piece in self.pieces.get_mut(&value).into_iter().flatten() {
                        let size = (piece.bytes.end - piece.origin()) as u32;
                        let alloca = self.editor.emit(Op::Alloca(size, piece.align), PRIVATE, &[]);
                        (self.editor[alloca].name, piece.alloca) = (node.name, Some(alloca));
                    }
                }
                Op::Load(_) | Op::Store(_) => self.editor[value].args[0] = self.moved(node.args[0], 0).0,
                Op::MemZero(size, align) | Op::MemCopy(size, align) => {
                    self.bulk(&node.args, size, align);
                    continue;
                }
                _ => {}
            }
            self.editor.keep(value);
            Vec::from(self.editor.regions_of(value)).into_iter().for_each(|inner| self.region(inner));
        }
        self.editor.leave(region, outer);
    }

    /// The address `bytes` past a pointer, with how many bytes from there are in one piece, and that piece's alignment.
    fn moved(&mut self, pointer: Value, bytes: i64) -> (Value, i64, u32) {
        let found = self.paths[pointer].as_ref().and_then(|path| Some((path, self.pieces.get(&path.object)?)));
        let (mut address, mut constant, mut room, mut align) = (pointer, bytes, i64::MAX, u32::MAX);
        if let Some((path, pieces)) = found {
            let place = path.constant + bytes;
            let piece = &pieces[pieces.partition_point(|piece| piece.bytes.end <= place)];
            address = piece.alloca.expect("an alloca comes before the accesses to it");
            (constant, room, align) = (place - piece.origin(), piece.bytes.end - place, piece.align);
            for &bounded in &path.offsets {
                address = self.editor.emit(Op::PtrAdd, PRIVATE, &[address, self.editor[bounded].args[0]]);
            }
        }
        let constant = self.editor.int(Type::I64, constant);
        (self.editor.emit(Op::PtrAdd, self.editor.ty(address), &[address, constant]), room, align)
    }

    fn bulk(&mut self, pointers: &[Value], size: u32, align: u32) {
        let mut done = 0;
        while done < size {
            let (mut length, mut align, mut addresses) = (size - done, align_at(align, done.into()), Values::new());
            for &pointer in pointers {
                let (address, room, most) = self.moved(pointer, done.into());
                (length, align) = (room.min(length.into()) as u32, align.min(most));
                addresses.push(address);
            }
            let op = if pointers.len() == 1 { Op::MemZero(length, align) } else { Op::MemCopy(length, align) };
            self.editor.emit(op, Type::Void, &addresses);
            done += length;
        }
    }
}
