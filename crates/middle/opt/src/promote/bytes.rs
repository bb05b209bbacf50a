//! Cuts a kernel's private objects into scalar slots by byte range, so that unions and casts are promoted too.
//!
//! Any cut is correct, since an access that does not match a slot shifts and masks its way through those it overlaps.
//! The cut follows the accesses so that this is rare.

use std::ops::Range;

use cruller_ir::{EntityRef, Flags, Function, Name, Op, Scalar, Type, Value, Values};

use super::{Objects, Slot, Tracker};
use crate::edit::{Editor, align_at};

/// An object that takes part in a longer copy stays in memory.
const LONGEST_COPY: u32 = 1024;
/// Through how many copies in a row an object learns the types of its parts.
const COPY_CHAIN: usize = 4;

/// A byte of an object: the object's number in the high half, and in the low half an offset from [`START`]. An
/// access out of bounds, in code that never runs, thus gets slots of its own.
type Address = u64;
const START: u64 = 1 << 31;

fn object_of(address: Address) -> usize {
    (address >> 32) as usize
}

/// A scalar at an address.
#[derive(Clone, Copy, PartialEq)]
struct Cell {
    start: Address,
    ty: Type,
}

impl Cell {
    fn end(self) -> Address {
        self.start + u64::from(self.ty.bytes())
    }

    /// Of the cells at one address, the first in this order becomes the slot.
    fn rank(&self) -> (Address, u32) {
        let preference = match self.ty {
            Type::Ptr(_) => 0,
            ty if ty.bytes() == 4 => 1,
            ty => 10 - ty.bytes(),
        };
        (self.start, preference)
    }
}

fn lanes_at(start: Address, ty: Type) -> impl Iterator<Item = Cell> {
    let lane = ty.with_lanes(1);
    (0..u64::from(ty.lanes())).map(move |index| Cell { start: start + index * u64::from(lane.bytes()), ty: lane })
}

/// Integers that cover a range, each aligned and no wider than a word.
fn filling(mut range: Range<Address>) -> impl Iterator<Item = Cell> {
    std::iter::from_fn(move || {
        let room = range.end.checked_sub(range.start)?.checked_ilog2()?;
        let cell = Cell { start: range.start, ty: int(1 << room.min(range.start.trailing_zeros()).min(2)) };
        range.start = cell.end();
        Some(cell)
    })
}

fn int(bytes: u32) -> Type {
    Scalar::int(bytes * 8).expect("a scalar has 1, 2, 4 or 8 bytes").into()
}

pub(super) struct Bytes {
    /// Where each pointer points, or 0.
    addresses: Vec<Address>,
    /// Object 0 stands for all other memory.
    is_promoted: Vec<bool>,
    /// The slots, in order.
    cells: Vec<Cell>,
}

pub(super) fn survey(function: &Function) -> Option<(Bytes, Vec<Slot>)> {
    if !function.nodes.values().any(|node| matches!(node.op, Op::Alloca(..))) {
        return None;
    }
    let mut bytes = Bytes { addresses: vec![0; function.nodes.len()], is_promoted: vec![false], cells: Vec::new() };
    let (mut accessed, mut copies) = (Vec::new(), Vec::new());
    function.walk(function.body, &mut |value| bytes.note(function, value, &mut accessed, &mut copies));
    function.walk_regions(function.body, &mut |region| bytes.escape(&function[region].exit.values));
    if !bytes.is_promoted.contains(&true) {
        return None;
    }
    accessed.retain(|cell: &Cell| bytes.is_promoted[object_of(cell.start)]);
    bytes.cut(accessed, &copies);
    let slots = bytes.cells.iter().map(|cell| Slot::new(cell.ty, Name::NONE, Flags::empty())).collect();
    Some((bytes, slots))
}

/// The addresses of both sides of a copy, and its length.
type Copied = ([Address; 2], u64);

impl Bytes {
    fn note(&mut self, function: &Function, value: Value, accessed: &mut Vec<Cell>, copies: &mut Vec<Copied>) {
        let node = &function[value];
        let address = |index: usize| self.addresses[node.args[index].index()];
        match node.op {
            // Nobody can watch a private variable. But `volatile` is also how a float is kept from being contracted.
            _ if node.flags.contains(Flags::VOLATILE) && !function.ty(*node.args.get(1).unwrap_or(&value)).is_int() => {
                self.escape(&node.args);
            }
            Op::Alloca(..) => {
                self.addresses[value.index()] = (self.is_promoted.len() as u64) << 32 | START;
                self.is_promoted.push(true);
            }
            Op::PtrAdd if address(0) != 0 => {
                let moved = function.as_constant(node.args[1]).map(|offset| address(0).wrapping_add(offset));
                let middle = address(0) >> 32 << 32 | START;
                match moved.filter(|moved| moved.abs_diff(middle) < START / 2) {
                    Some(moved) => self.addresses[value.index()] = moved,
                    None => self.escape(&node.args),
                }
            }
            Op::Load(_) if address(0) != 0 => accessed.extend(lanes_at(address(0), node.ty)),
            Op::Store(_) if address(0) != 0 => {
                accessed.extend(lanes_at(address(0), function.ty(node.args[1])));
                self.escape(&node.args[1..]);
            }
            Op::MemCopy(size @ ..=LONGEST_COPY, _) => copies.push(([address(0), address(1)], size.into())),
            Op::MemZero(size, _) if u64::from(size) < START / 2 => {}
            _ => self.escape(&node.args),
        }
    }

    #[inline]
    fn escape(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.is_promoted[object_of(self.addresses[value.index()])] = false);
    }

    fn cut(&mut self, mut accessed: Vec<Cell>, copies: &[Copied]) {
        let is_promoted = |address: Address| self.is_promoted[object_of(address)];
        let mut needed: Vec<Range<Address>> = accessed.iter().map(|cell| cell.start..cell.end()).collect();
        for &(sides, size) in copies {
            needed.extend(sides.into_iter().filter(|&side| is_promoted(side)).map(|side| side..side + size));
        }
        let inner: Vec<_> = copies.iter().filter(|(sides, _)| sides.iter().all(|&side| is_promoted(side))).collect();
        self.choose(&mut accessed);
        for _ in 0..COPY_CHAIN {
            let count = self.cells.len();
            for &&([to, from], size) in &inner {
                for (a, b) in [(to, from), (from, to)] {
                    let cells = self.cells[self.overlapping(a..a + size)].iter();
                    let inside = cells.filter(|cell| cell.start >= a && cell.end() <= a + size);
                    accessed.extend(inside.map(|cell| Cell { start: cell.start - a + b, ..*cell }));
                }
            }
            self.choose(&mut accessed);
            if self.cells.len() == count {
                break;
            }
        }
        self.fill_gaps(needed);
    }

    /// Picks the best cells that do not overlap.
    fn choose(&mut self, accessed: &mut Vec<Cell>) {
        accessed.sort_by_key(Cell::rank);
        accessed.dedup_by(|later, earlier| later.start < earlier.end());
        self.cells.clone_from(accessed);
    }

    fn fill_gaps(&mut self, mut needed: Vec<Range<Address>>) {
        needed.sort_unstable_by_key(|range| range.start);
        let (mut covered, mut fillers) = (0, Vec::new());
        for range in needed {
            if range.end <= covered {
                continue;
            }
            covered = covered.max(range.start);
            for cell in &self.cells[self.overlapping(covered..range.end)] {
                fillers.extend(filling(covered..cell.start));
                covered = cell.end();
            }
            fillers.extend(filling(covered..range.end));
            covered = covered.max(range.end);
        }
        self.cells.append(&mut fillers);
        self.cells.sort_by_key(|cell| cell.start);
    }

    fn overlapping(&self, range: Range<Address>) -> Range<usize> {
        let first = self.cells.partition_point(|cell| cell.end() <= range.start);
        first..first + self.cells[first..].iter().take_while(|cell| cell.start < range.end).count()
    }

    /// Where a pointer points, if that is in a promoted object.
    #[inline]
    fn address(&self, pointer: Value) -> Option<Address> {
        self.addresses.get(pointer.index()).copied().filter(|&address| self.is_promoted[object_of(address)])
    }

    fn read(&self, tracker: &mut Tracker, wanted: Cell) -> Value {
        let mut bits = None;
        for slot in self.overlapping(wanted.start..wanted.end()) {
            let (cell, value) = (self.cells[slot], tracker.get(slot));
            if (cell.start, cell.end()) == (wanted.start, wanted.end()) {
                return reinterpret(&mut tracker.editor, value, wanted.ty);
            }
            let part = shift_into(&mut tracker.editor, value, cell, wanted);
            bits = Some(bits.map_or(part, |bits| tracker.editor.emit(Op::Or, word(wanted), &[bits, part])));
        }
        from_word(&mut tracker.editor, bits.expect("slots cover every byte that is read"), wanted.ty)
    }

    fn write(&self, tracker: &mut Tracker, given: Cell, value: Value) {
        for slot in self.overlapping(given.start..given.end()) {
            let cell = self.cells[slot];
            let new = if (cell.start, cell.end()) == (given.start, given.end()) {
                reinterpret(&mut tracker.editor, value, cell.ty)
            } else {
                let written = (cell.start..cell.end()).rev().map(|byte| (given.start..given.end()).contains(&byte));
                let kept = written.fold(0, |mask, is_written| mask << 8 | if is_written { 0 } else { 0xff });
                let (old, editor) = (tracker.get(slot), &mut tracker.editor);
                let (old, part) = (shift_into(editor, old, cell, cell), shift_into(editor, value, given, cell));
                let rest = editor.with_constant(Op::And, old, kept);
                let bits = editor.emit(Op::Or, word(cell), &[rest, part]);
                from_word(editor, bits, cell.ty)
            };
            tracker.set(slot, new);
        }
    }

    /// The slots in a range, with those that stick out of it cut down.
    fn pieces(&self, start: Address, size: u32) -> Vec<Cell> {
        let (end, mut pieces) = (start + u64::from(size), Vec::new());
        for &cell in &self.cells[self.overlapping(start..end)] {
            if cell.start >= start && cell.end() <= end {
                pieces.push(cell);
            } else {
                pieces.extend(filling(cell.start.max(start)..cell.end().min(end)));
            }
        }
        pieces
    }

    /// `guide` is the address of a side that is promoted.
    fn copy(&self, tracker: &mut Tracker, [to, from]: [Value; 2], guide: Address, size: u32, align: u32) {
        for Cell { start, ty } in self.pieces(guide, size) {
            let offset = start - guide;
            let (align, bytes) = (align_at(align, offset), tracker.editor.constant(Type::I64, offset));
            let moved = |editor: &mut Editor, base: Value| editor.emit(Op::PtrAdd, editor.ty(base), &[base, bytes]);
            let value = match self.address(from) {
                Some(from) => self.read(tracker, Cell { start: from + offset, ty }),
                None => {
                    let pointer = moved(&mut tracker.editor, from);
                    tracker.editor.emit(Op::Load(align), ty, &[pointer])
                }
            };
            match self.address(to) {
                Some(to) => self.write(tracker, Cell { start: to + offset, ty }, value),
                None => {
                    let pointer = moved(&mut tracker.editor, to);
                    tracker.editor.emit(Op::Store(align), Type::Void, &[pointer, value]);
                }
            }
        }
    }
}

impl Objects for Bytes {
    fn written(&self, function: &Function, value: Value) -> Range<usize> {
        let node = &function[value];
        let size = match node.op {
            Op::Store(_) => function.ty(node.args[1]).bytes(),
            Op::MemCopy(size, _) | Op::MemZero(size, _) => size,
            _ => return 0..0,
        };
        self.address(node.args[0]).map_or(0..0, |start| self.overlapping(start..start + u64::from(size)))
    }

    fn absorb(&self, tracker: &mut Tracker, value: Value) -> bool {
        let node = &tracker.editor[value];
        let (op, ty) = (node.op, node.ty);
        let address = match op {
            Op::Alloca(..) | Op::PtrAdd => self.address(value),
            Op::Load(_) | Op::Store(_) | Op::MemZero(..) => self.address(node.args[0]),
            Op::MemCopy(..) => node.args.iter().find_map(|&side| self.address(side)),
            _ => None,
        };
        let Some(address) = address else { return false };
        match op {
            Op::Alloca(..) => tracker.declare(self.overlapping(address - START..address + START)),
            Op::Load(_) => {
                let lanes: Values = lanes_at(address, ty).map(|cell| self.read(tracker, cell)).collect();
                let loaded = if ty.is_vector() { tracker.editor.emit(Op::Construct, ty, &lanes) } else { lanes[0] };
                tracker.editor.replace(value, loaded);
            }
            Op::Store(_) => {
                let (stored, ty) = (node.args[1], tracker.editor.ty(node.args[1]));
                for (cell, index) in lanes_at(address, ty).zip(0..) {
                    let lane = ty.is_vector().then(|| tracker.editor.emit(Op::Extract(index), cell.ty, &[stored]));
                    self.write(tracker, cell, lane.unwrap_or(stored));
                }
            }
            Op::MemZero(size, _) => {
                for cell in self.pieces(address, size) {
                    let zero = tracker.editor.constant(cell.ty, 0);
                    self.write(tracker, cell, zero);
                }
            }
            Op::MemCopy(size, align) => self.copy(tracker, [node.args[0], node.args[1]], address, size, align),
            _ => {}
        }
        true
    }
}

/// The same bits as another scalar or pointer of the same size.
fn reinterpret(editor: &mut Editor, value: Value, to: Type) -> Value {
    match (editor.ty(value), to) {
        (from, _) if from == to => value,
        (Type::Ptr(_), _) => {
            let bits = editor.emit(Op::PtrToInt, Type::I64, &[value]);
            reinterpret(editor, bits, to)
        }
        (_, Type::Ptr(_)) => {
            let bits = reinterpret(editor, value, Type::I64);
            editor.emit(Op::IntToPtr, to, &[bits])
        }
        _ => editor.emit(Op::Bitcast, to, &[value]),
    }
}

/// The integer in which the bits of a cell are put together.
fn word(cell: Cell) -> Type {
    int(cell.ty.bytes().max(4))
}

fn resize(editor: &mut Editor, value: Value, to: Type) -> Value {
    match editor.ty(value).bytes() {
        bytes if bytes == to.bytes() => value,
        bytes => editor.emit(if bytes < to.bytes() { Op::ZExt } else { Op::Trunc }, to, &[value]),
    }
}

fn from_word(editor: &mut Editor, bits: Value, to: Type) -> Value {
    let bits = resize(editor, bits, int(to.bytes()));
    reinterpret(editor, bits, to)
}

/// The bytes of the value in `from` where they belong in the [`word`] of `to`.
fn shift_into(editor: &mut Editor, value: Value, from: Cell, to: Cell) -> Value {
    let bits = reinterpret(editor, value, int(from.ty.bytes()));
    let bits = resize(editor, bits, int(word(from).bytes().max(to.ty.bytes())));
    let op = if from.start < to.start { Op::LShr } else { Op::Shl };
    let shifted = editor.with_constant(op, bits, from.start.abs_diff(to.start) * 8);
    resize(editor, shifted, word(to))
}
