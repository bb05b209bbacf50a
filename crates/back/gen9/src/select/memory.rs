//! Loads, stores and atomics, and the payloads of messages.

use cruller_gen9_isa::message::{Access, AtomicOp, Message, Surface, registers};
use cruller_gen9_isa::{DataType, Detail, Opcode, Operand, REGISTER_SIZE};
use cruller_ir::{Atomic, EntityRef, Value};
use smallvec::SmallVec;

use super::Selector;
use super::operands::{data_type, immediate, part};
use crate::bundle::{Address, Bundle};
use crate::interface::Input;
use crate::machine::from_channel;

/// A value for a payload, and the type to write it as.
pub(super) type Part = (Operand, DataType);

/// The channels that one message serves.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    pub first: u8,
    pub count: u8,
}

impl Channels {
    pub fn all(count: u8) -> Self {
        Self { first: 0, count }
    }

    /// The lanes that the message has room for.
    pub fn lanes(self) -> u8 {
        self.count.max(8)
    }

    /// The bytes of a payload or response that hold an element for each lane.
    pub fn part_size(self, ty: DataType) -> usize {
        registers(self.lanes(), ty.size()) * REGISTER_SIZE
    }
}

impl Selector<'_> {
    pub(super) fn send(
        &mut self,
        message: Message,
        channels: Channels,
        response: Operand,
        first: Operand,
        second: Operand,
    ) {
        let send = message.encode();
        let opcode = if send.second_length > 0 { Opcode::Sends } else { Opcode::Send };
        let instruction = self.push(opcode, channels.count, response, &[first, second]);
        (instruction.first_channel, instruction.detail) = (channels.first, Detail::Send(send));
    }

    fn payload_run(&mut self, count: usize, channels: Channels) -> Operand {
        let payload = self.run(count);
        self.properties(payload).is_uniform = channels.count == 1;
        payload
    }

    /// Sends addresses and data, each as parts with the type to write them as.
    pub(super) fn exchange(
        &mut self,
        message: Message,
        channels: Channels,
        response: Operand,
        addresses: &[Part],
        data: &[Part],
    ) {
        // The two payloads may not overlap, so a value that is in both is copied, and the copy stays.
        let is_shared = |address: &Part| data.iter().any(|part| part.0.register == address.0.register);
        let first = match addresses.iter().any(is_shared) {
            true => {
                let copy = self.gathered(addresses, channels);
                self.properties(copy).is_pinned = true;
                copy
            }
            false => self.payload(addresses, channels),
        };
        let second = self.payload(data, channels);
        self.send(message, channels, response, first, second);
    }

    /// Consecutive registers that hold the parts.
    fn payload(&mut self, parts: &[Part], channels: Channels) -> Operand {
        let Some(&(first, ty)) = parts.first() else { return Operand::NULL };
        let (start, size) = (from_channel(first, channels.first), channels.part_size(ty));
        let is_in_place = |(index, &(operand, ty)): (usize, &Part)| {
            let expected = Operand::new(start.register, ty).strided(u8::from(channels.count > 1));
            from_channel(operand, channels.first) == expected.advanced(usize::from(start.offset) + index * size)
        };
        let is_aligned = !start.is_immediate() && usize::from(start.offset).is_multiple_of(REGISTER_SIZE);
        if is_aligned && parts.iter().enumerate().all(is_in_place) {
            let register = *self.properties(start);
            if register.fixed.is_none() && usize::from(start.offset) + parts.len() * size <= register.size {
                return start;
            }
        }
        self.gathered(parts, channels)
    }

    fn gathered(&mut self, parts: &[Part], channels: Channels) -> Operand {
        let size = channels.part_size(parts[0].1);
        let payload = self.payload_run(parts.len() * size / REGISTER_SIZE, channels);
        for (index, &(operand, ty)) in parts.iter().enumerate() {
            let (destination, source) =
                (payload.typed(ty).advanced(index * size), from_channel(operand, channels.first));
            self.push(Opcode::Mov, channels.count, destination, &[source]).first_channel = channels.first;
        }
        payload
    }

    /// The surface that a pointer leads to, and the address in it, with its type.
    fn locate(&mut self, pointer: Value) -> (Surface, Part) {
        let Address { start, whole_offset, offset, constant } = Address::of(self.function, pointer);
        let constant = immediate(constant as u32);
        // A bundle of loads is sent with the first of them, perhaps before its lowest address has been computed.
        let offset = match (whole_offset.map(|whole| self.place(whole)), offset) {
            (Some(Operand::NULL), Some(offset)) => {
                let offset = self.source(offset, DataType::I32);
                self.compute(Opcode::Add, self.channels_of(offset), DataType::I32, &[offset, constant])
            }
            (whole, _) => whole.unwrap_or(constant),
        };
        if let Some(Input::Surface(surface)) = self.lowered.input(start) {
            return (surface, (offset, DataType::I32));
        }
        let start = self.place(start).typed(DataType::I64);
        if offset == immediate(0) {
            return (Surface::Flat, (start, DataType::I64));
        }
        let (start, offset) = (self.in_register(start), self.spread(offset));
        let offset = if whole_offset.is_some() { offset.typed(DataType::U32) } else { offset };
        let channels = self.channels_of(start).max(self.channels_of(offset));
        (Surface::Flat, (self.compute(Opcode::Add, channels, DataType::I64, &[start, offset]), DataType::I64))
    }

    pub(super) fn access(&mut self, Bundle { shape, members, .. }: &Bundle) {
        let node = &self.function[members[0].0];
        let (writes, (surface, address)) = (node.args.len() == 2, self.locate(node.args[0]));
        let channels = Channels::all(members.iter().map(|member| self.channels(member.0)).max().unwrap_or(1));
        let message = Message::Access(Access { writes, surface, lanes: channels.lanes(), shape: *shape });
        if writes {
            let dwords = members.chunk_by(|a, b| a.1 == b.1);
            let parts: SmallVec<[_; 4]> = dwords.map(|members| self.stored_dword(members, channels.count)).collect();
            self.messages.note_write(surface);
            return self.exchange(message, channels, Operand::NULL, &[address], &parts);
        }
        let response = self.payload_run(message.lengths()[0], channels);
        self.exchange(message, channels, response, &[address], &[]);
        for &(load, index, byte) in members {
            let dword =
                response.advanced(index * channels.part_size(DataType::I32)).strided(u8::from(channels.count > 1));
            self.places[load.index()] = part(dword, byte, data_type(self.function.ty(load)));
        }
    }

    /// The values of the stores that share a dword.
    fn stored_dword(&mut self, stores: &[(Value, usize, usize)], channels: u8) -> Part {
        let stored = |this: &Self, store: Value| this.function[store].args[1];
        if let [(store, ..)] = *stores {
            let (source, ty) = self.for_copy(stored(self, store));
            // A narrow value at the start of a dword can go as it is.
            let starts_dword = usize::from(source.region.vertical) * source.ty.size() == 4 && source.offset % 4 == 0;
            let is_narrow = self.function.ty(stored(self, store)).bytes() < 4;
            return (if is_narrow && starts_dword { source.typed(ty).strided(1) } else { source }, ty);
        }
        let dword = self.fresh(channels, DataType::I32);
        for &(store, _, byte) in stores {
            let (value, size) = (stored(self, store), self.function.ty(stored(self, store)).bytes());
            let (source, ty) = (self.for_copy(value).0, if size == 1 { DataType::U8 } else { DataType::U16 });
            let source = if source.is_immediate() {
                self.constant_register(self.function.as_constant(value).unwrap_or(0), DataType::I32)
            } else {
                source
            };
            self.push(Opcode::Mov, channels, part(dword, byte, ty), &[part(source, 0, ty)]);
        }
        (dword, DataType::I32)
    }

    /// Flat atomics have eight lanes.
    pub(super) fn atomic(&mut self, value: Value, atomic: Atomic) -> Operand {
        let (node, width) = (&self.function[value], self.code.width);
        let op = match (atomic, self.function.as_signed(node.args[1])) {
            (Atomic::Add, Some(1)) => AtomicOp::Increment,
            (Atomic::Add, Some(-1)) => AtomicOp::Decrement,
            (Atomic::Add, _) => AtomicOp::Add,
            (Atomic::And, _) => AtomicOp::And,
            (Atomic::Or, _) => AtomicOp::Or,
            (Atomic::Xor, _) => AtomicOp::Xor,
            (Atomic::SMin, _) => AtomicOp::SMin,
            (Atomic::SMax, _) => AtomicOp::SMax,
            (Atomic::UMin, _) => AtomicOp::UMin,
            (Atomic::UMax, _) => AtomicOp::UMax,
            (Atomic::CompareExchange, _) => AtomicOp::CompareExchange,
            _ => AtomicOp::Exchange,
        };
        let ((surface, address), ty) = (self.locate(node.args[0]), data_type(node.ty));
        let (returns, lanes) = (self.use_counts[value.index()] > 0, if surface == Surface::Flat { 8 } else { width });
        let result = if returns { self.fresh(width, ty) } else { Operand::NULL };
        let operands: SmallVec<[_; 2]> =
            node.args[1..][..op.operand_count()].iter().map(|&arg| self.for_copy(arg)).collect();
        for first in (0..width).step_by(lanes.into()) {
            let channels = Channels { first, count: lanes };

            let message = Message::Atomic { surface, lanes, op, size: ty.size() as u8, returns };
            self.exchange(message, channels, from_channel(result, first), &[address], &operands);
        }
        self.messages.note_write(surface);
        result
    }
}
