//! Pointers, and the surface that each access goes to.
//!
//! A pointer whose origin is known reaches its buffer's entry in the binding table with a 32-bit offset. Any other
//! global pointer is a flat address. Local and private pointers are offsets too, with a tag as their high half: that
//! keeps them from being null, and tells an access through a generic pointer where to go.

use cruller_gen9_isa::layout::{Binding, FieldKind};
use cruller_gen9_isa::message::Surface;
use cruller_ir::kernel::ArgumentKind;
use cruller_ir::{Atomic, Exit, Function, GlobalId, Op, Space, Type, Value, Values};
use cruller_opt::Origin;

use super::Lowering;
use super::wide::Pair;
use crate::interface::Input;
use crate::{Result, Symbol};

/// No flat address has these high halves.
const LOCAL_TAG: u32 = 0x4000_0000;
const PRIVATE_TAG: u32 = 0x5000_0000;
/// How deep in an offset's expression constants are looked for.
const SEARCH_DEPTH: usize = 6;

/// The low half, the high half and the offset from the origin.
type Pointer = [Value; 3];

/// Where an access goes: `constant` bytes past `offset` bytes past `start`.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// An input, or a flat address.
    pub start: Value,
    pub offset: Option<Value>,
    pub constant: i64,
}

fn accessed_type(function: &Function, access: Value) -> Type {
    function.ty(function[access].args.get(1).copied().unwrap_or(access))
}

impl Lowering<'_> {
    pub(super) fn pointer_argument(&mut self, index: u16, space: Space) -> Pointer {
        let (argument, zero) = (&self.arguments[usize::from(index)], self.dword(0));
        match argument.kind {
            ArgumentKind::Pointer if space == Space::Local => {
                let (offset, own) = (self.field(FieldKind::LocalOffset, Some(index), 0), self.interface.local_size());
                [self.out.with_constant(Op::IAdd, offset, own.into()), self.dword(LOCAL_TAG), zero]
            }
            ArgumentKind::Pointer => {
                let [low, high] = [0, 1].map(|half| self.field(FieldKind::Address, Some(index), half));
                [low, high, if argument.align < 4 { self.field(FieldKind::BufferOffset, Some(index), 0) } else { zero }]
            }
            _ => [zero; 3],
        }
    }

    pub(super) fn symbol(&mut self, global: GlobalId, is_printed: bool) -> Value {
        let index = self.interface.symbol(Symbol { global, is_printed });
        self.input(Input::Symbol(index), Type::Ptr(Space::Global))
    }

    pub(super) fn halves_of(&mut self, flat: Value) -> Pair {
        let whole = self.verbatim(Op::PtrToInt, Type::I64, &[flat]);
        self.unpack(whole)
    }

    pub(super) fn flat(&mut self, halves: Pair) -> Value {
        let whole = self.pack(halves, Type::I64);
        self.verbatim(Op::IntToPtr, Type::Ptr(Space::Global), &[whole])
    }

    pub(super) fn global(&mut self, id: GlobalId) -> Pointer {
        let (global, zero) = (&self.module[id], self.dword(0));
        if global.ty == Type::Ptr(Space::Local) {
            return [self.dword(self.interface.local_offsets[id]), self.dword(LOCAL_TAG), zero];
        }
        let symbol = self.symbol(id, false);
        let [low, high] = self.halves_of(symbol);
        [low, high, zero]
    }

    pub(super) fn pointer_op(&mut self, value: Value) -> Values {
        let node = &self.old[value];
        let mut pieces = node.args.first().map_or_else(Values::new, |&arg| self.get(arg));
        match node.op {
            Op::Alloca(..) if self.arrays.contains(value) => {
                pieces.extend([0, PRIVATE_TAG, 0].map(|it| self.dword(it)))
            }
            Op::Alloca(size, align) => {
                let offset = self.interface.private_size.next_multiple_of(align.max(4) as usize);
                self.interface.private_size = offset + size as usize;
                self.private_align = self.private_align.max(align as usize);
                let start = self.input(Input::PrivateStart, Type::I32);
                pieces.extend([
                    self.out.with_constant(Op::IAdd, start, offset as u64),
                    self.dword(PRIVATE_TAG),
                    self.dword(0),
                ]);
            }
            Op::PtrAdd => {
                let step = self.pair(node.args[1]);
                let [low, high] = self.add([pieces[0], pieces[1]], step);
                pieces = Values::from_slice(&[low, high, self.out.binary(Op::IAdd, pieces[2], step[0])]);
            }
            Op::PtrToInt => pieces.truncate(2),
            Op::IntToPtr => pieces.push(self.dword(0)),
            Op::InSpace(space) => pieces = Values::from_slice(&[self.is_in(space, pieces[1])]),
            _ => {}
        }
        pieces
    }

    fn is_in(&mut self, space: Space, high: Value) -> Value {
        let (op, tag) = match space {
            Space::Local => (Op::IEq, LOCAL_TAG),
            Space::Private => (Op::IEq, PRIVATE_TAG),
            _ => (Op::SLt, LOCAL_TAG),
        };
        let tag = self.dword(tag);
        self.out.compare(op, high, tag)
    }

    pub(super) fn access(&mut self, value: Value) -> Result<Values> {
        let pointer = self.old[value].args[0];
        let declared = self.module.types.space(self.old.ty(pointer)).unwrap_or(Space::Generic);
        let Origin { root, space } = self.roots.origin(pointer).unwrap_or(Origin { root: None, space: declared });
        let in_space = |space| {
            move |this: &mut Self| this.place(pointer, root, space).and_then(|place| this.access_at(value, place))
        };
        if space != Space::Generic {
            return in_space(space)(self);
        }
        let high = self.get(pointer)[1];
        let (is_global, is_local) = (self.is_in(Space::Global, high), self.is_in(Space::Local, high));
        if matches!(self.old[value].op, Op::Atomic(_)) && accessed_type(self.old, value).bytes() == 8 {
            return in_space(Space::Global)(self);
        }
        self.choose(is_global, in_space(Space::Global), |this| {
            this.choose(is_local, in_space(Space::Local), in_space(Space::Private))
        })
    }

    pub(super) fn surface(&mut self, surface: Surface) -> Value {
        self.input(
            Input::Surface(surface),
            Type::Ptr(if surface == Surface::Scratch { Space::Private } else { Space::Global }),
        )
    }

    fn place(&mut self, pointer: Value, root: Option<Value>, space: Space) -> Result<Place> {
        let (pieces, argument) = (self.get(pointer), root.and_then(|root| self.argument_index(root)));
        let is_struct = |index: usize| self.arguments[index].kind == ArgumentKind::Struct;
        let binding = argument.and_then(|index| self.interface.binding(Binding::Argument(index)));
        let (start, offset) = match (space, binding, root.map(|root| (root, self.old[root].op))) {
            (Space::Local, ..) => (self.surface(Surface::Local), pieces[0]),
            (_, _, Some((array, Op::Alloca(size, _)))) if self.arrays.contains(array) => {
                (self.input(Input::Array(array, size.div_ceil(4)), Type::Ptr(Space::Private)), pieces[2])
            }
            (Space::Private, ..) => (self.surface(Surface::Scratch), pieces[0]),
            (_, Some(index), _) => (self.surface(Surface::Bound(index)), pieces[2]),
            (_, _, Some((_, Op::Global(global)))) => (self.symbol(global, false), pieces[2]),
            _ if argument.is_some_and(|index| is_struct(index.into())) => {
                (self.input(Input::Field((FieldKind::Value, argument), 0), Type::Ptr(Space::Constant)), pieces[2])
            }
            _ if space == Space::Constant
                && (self.old.params().iter().enumerate())
                    .any(|(index, &param)| is_struct(index) && self.roots.has_escaped(param)) =>
            {
                return Err("keeps the address of a struct argument".into());
            }
            _ => return Ok(self.flat_place(pointer)),
        };
        let (offset, constant) = self.split_constant(offset, SEARCH_DEPTH);
        Ok(Place { start, offset: Some(offset), constant: (constant as i32).into() })
    }

    /// Accesses near one pointer share its halves, put together once.
    fn flat_place(&mut self, pointer: Value) -> Place {
        let node = &self.old[pointer];
        let step = (node.op == Op::PtrAdd).then(|| self.old.as_signed(node.args[1])).flatten();
        let (base, constant) =
            step.filter(|step| step.abs() < 1 << 30).map_or((pointer, 0), |step| (node.args[0], step));
        let known = self.flat_pointers.get(&base).copied().filter(|&flat| self.out.is_visible(flat));
        let start = known.unwrap_or_else(|| {
            let halves = self.pair(base);
            let flat = self.flat(halves);
            // Only what the simplifier has seen has a known region.
            self.out.bound(flat, u64::MAX);
            flat
        });
        self.flat_pointers.insert(base, start);
        Place { start, offset: None, constant }
    }

    /// An offset as a value plus a constant, so that accesses to neighbours are seen to be that.
    fn split_constant(&mut self, offset: Value, depth: usize) -> (Value, u32) {
        let (op, args) = (self.out[offset].op, self.out[offset].args.clone());
        let factor = args.get(1).and_then(|&factor| self.out.as_constant(factor)).map(|bits| bits as u32);
        let (operands, constant) = match (op, factor) {
            (Op::Const(bits), _) => return (self.dword(0), bits as u32),
            (Op::IAdd, _) if depth > 0 => {
                let [(a, first), (b, second)] = [args[0], args[1]].map(|arg| self.split_constant(arg, depth - 1));
                ([a, b], first.wrapping_add(second))
            }
            (Op::Shl | Op::IMul, Some(factor)) if depth > 0 => {
                let (a, constant) = self.split_constant(args[0], depth - 1);
                (
                    [a, args[1]],
                    if op == Op::Shl { constant.wrapping_shl(factor) } else { constant.wrapping_mul(factor) },
                )
            }
            _ => return (offset, 0),
        };
        (if operands[..] == args[..] { offset } else { self.out.emit(op, Type::I32, &operands) }, constant)
    }

    /// The pointer `further` bytes past a place, in a form that [`bundle`](crate::bundle) reads.
    pub(super) fn address(&mut self, place: Place, further: u32) -> Value {
        let constant = (place.constant + i64::from(further)) as u64;
        let step = match place.offset {
            Some(offset) => {
                let offset = self.out.with_constant(Op::IAdd, offset, constant);
                self.verbatim(Op::ZExt, Type::I64, &[offset])
            }
            None => self.out.constant(Type::I64, constant),
        };
        self.verbatim(Op::PtrAdd, self.out.ty(place.start), &[place.start, step])
    }

    /// An undefined value is stored as zero, like any other, so it cannot disturb its neighbours.
    fn access_at(&mut self, access: Value, place: Place) -> Result<Values> {
        let (node, ty) = (&self.old[access], accessed_type(self.old, access));
        match node.op {
            Op::Load(align) if ty.bytes() == 8 => {
                let halves = [0, 4].map(|further| self.load(Type::I32, place, further, align.min(4)));
                Ok(match ty {
                    Type::F64 => Values::from_slice(&[self.pack(halves, ty)]),
                    Type::I64 => Values::from_slice(&halves),
                    _ => Values::from_slice(&[halves[0], halves[1], self.dword(0)]),
                })
            }
            Op::Load(align) => Ok(Values::from_slice(&[self.load(ty, place, 0, align)])),
            Op::Store(align) => {
                let data = self.get(node.args[1]);
                let data = if ty == Type::F64 { self.unpack(data[0]).into_iter().collect() } else { data };
                for (piece, further) in data.into_iter().zip([0, 4]) {
                    let address = self.address(place, further);
                    self.out.store(address, piece, align.min(4));
                }
                Ok(Values::new())
            }
            Op::Atomic(atomic) => self.atomic(atomic, ty, place, &node.args[1..]),
            _ => unreachable!("the op is an access"),
        }
    }

    fn load(&mut self, ty: Type, place: Place, further: u32, align: u32) -> Value {
        // A struct argument is in registers, whose elements must be aligned.
        if align < ty.bytes() && self.out.ty(place.start) == Type::Ptr(Space::Constant) {
            let bits = (0..ty.bytes()).fold(self.dword(0), |bits, byte| {
                let loaded = self.load(Type::I8, place, further + byte, 1);
                let widened = self.out.emit(Op::ZExt, Type::I32, &[loaded]);
                let moved = self.out.with_constant(Op::Shl, widened, (8 * byte).into());
                self.out.binary(Op::Or, bits, moved)
            });
            let bits = if ty.bytes() == 2 { self.out.emit(Op::Trunc, Type::I16, &[bits]) } else { bits };
            return self.out.emit(Op::Bitcast, ty, &[bits]);
        }
        let address = self.address(place, further);
        self.out.load(ty, address, align)
    }

    /// The hardware has only integer atomics that give a result.
    fn atomic(&mut self, atomic: Atomic, ty: Type, place: Place, operands: &[Value]) -> Result<Values> {
        let int = if ty.bytes() == 8 { Type::I64 } else { Type::I32 };
        let mut args = Values::from_slice(&[self.atomic_address(int, place)?]);
        for &operand in operands {
            let pieces = self.get(operand);
            args.push(if pieces.len() > 1 {
                self.pack([pieces[0], pieces[1]], int)
            } else {
                self.out.emit(Op::Bitcast, int, &pieces)
            });
        }
        let zero = self.out.constant(int, 0);
        let old = match (atomic, atomic.combiner()) {
            (Atomic::Load, _) => self.out.emit(Op::Atomic(Atomic::Or), int, &[args[0], zero]),
            (Atomic::Store, _) => {
                self.out.emit(Op::Atomic(Atomic::Exchange), int, &args);
                return Ok(Values::new());
            }
            (_, Some(combiner)) if ty.is_float() => {
                let (label, body) = (self.out.add_label(), self.out.open(&[int]));
                let expected = self.out[body].params[0];
                let [a, b] = [expected, args[1]].map(|bits| self.out.emit(Op::Bitcast, ty, &[bits]));
                let combined = self.out.binary(combiner, a, b);
                let desired = self.out.emit(Op::Bitcast, int, &[combined]);
                let found = self.out.emit(Op::Atomic(Atomic::CompareExchange), int, &[args[0], expected, desired]);
                let is_done = self.have_same_bits(found, expected);
                self.out.exit_if(is_done, Exit::breaking(label, &[found]));
                self.out.close(Exit::yielding(&[found]));
                self.out.add_loop(label, &[zero], body, &[int])[0]
            }
            _ => self.out.emit(Op::Atomic(atomic), int, &args),
        };
        Ok(match ty {
            Type::I64 => self.unpack(old).into_iter().collect(),
            _ => Values::from_slice(&[self.out.emit(Op::Bitcast, ty, &[old])]),
        })
    }

    fn have_same_bits(&mut self, a: Value, b: Value) -> Value {
        if self.out.ty(a) == Type::I32 {
            return self.out.compare(Op::IEq, a, b);
        }
        let (a, b) = (self.unpack(a), self.unpack(b));
        self.compare_pairs(Op::IEq, a, b)
    }

    /// Atomics on 64 bits take only flat addresses.
    fn atomic_address(&mut self, int: Type, mut place: Place) -> Result<Value> {
        let input = self.out.params().binary_search(&place.start).ok().map(|index| self.inputs[index]);
        if let (Type::I64, Some(Input::Surface(surface))) = (int, input) {
            let Some(argument) = self.interface.bound_argument(surface) else {
                return Err("has a 64-bit atomic on local memory, which Gen9 lacks".into());
            };
            let [low, high, offset] = self.pointer_argument(argument, Space::Global);
            place.start = self.flat([low, high]);
            place.offset = place.offset.map(|from_surface| self.out.binary(Op::ISub, from_surface, offset));
        }
        Ok(self.address(place, 0))
    }
}
