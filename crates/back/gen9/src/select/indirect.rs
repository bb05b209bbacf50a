//! Registers that are chosen at run time, through `a0`: small private arrays, struct arguments and sub-group shuffles.
//!
//! An array has a row for each dword, with a channel for each work-item.

use cruller_gen9_isa::{DataType, Opcode, Operand, Region, Register};
use cruller_ir::Value;

use super::Selector;
use super::operands::{data_type, immediate, part};
use crate::bundle::Address;
use crate::interface::Input;
use crate::machine::{Link, from_channel};

impl Selector<'_> {
    pub(super) fn declare_array(&mut self, dwords: u32) -> Operand {
        let array = self.run(dwords as usize * usize::from(self.code.width / 8));
        self.properties(array).is_pinned = true;
        // Mentioned here, it keeps its registers through the loops that use it.
        self.push(Opcode::Mov, 1, array, &[immediate(0)]);
        array
    }

    /// Points `a0` at bytes of an array, and gives the link for the instructions that use it.
    fn aim(&mut self, array: Operand, offset: Operand) -> Link {
        let Register::General(number) = array.register else { unreachable!("the array is in registers") };
        self.properties(array).is_pinned = true;
        let sources = [part(offset, 0, DataType::U16), Operand::immediate(array.offset.into(), DataType::U16)];
        let address = Operand::new(Register::Address, DataType::U16);
        self.push_op(Opcode::Add, self.channels_of(offset), address, &sources).link = Link::PlaceOf(number);
        Link::Reaches(number)
    }

    /// If all channels have one offset, they read elements `stride` apart from there on.
    fn read_at(&mut self, array: Operand, offset: Operand, stride: u8, ty: DataType) -> Operand {
        let (link, is_shared) = (self.aim(array, offset), offset.region.is_scalar());
        let channels = if is_shared && stride == 0 { 1 } else { self.code.width };
        let region = match (is_shared, stride) {
            (false, _) => Region::strided(Region::ADDRESS_PER_ROW),
            (true, 0) => Region::SCALAR,
            (true, _) => Region { vertical: 8, width: 8, horizontal: 1 },
        };
        let integer = [DataType::U8, DataType::U16, DataType::I32][ty.size() / 2];
        let result = self.fresh(channels, DataType::I32);
        self.push_op(
            Opcode::Mov,
            channels,
            result,
            &[Operand { region, ..Operand::new(Register::Indirect(0, 0), integer) }],
        )
        .link = link;
        part(result, 0, ty)
    }

    /// A load or store, if its memory is registers.
    pub(super) fn access_registers(&mut self, access: Value) -> Option<Operand> {
        let node = &self.function[access];
        let Address { start, whole_offset, offset, constant } = Address::of(self.function, node.args[0]);
        let input = self.lowered.input(start).filter(|input| input.is_in_registers())?;
        let (array, ty, width) = (self.place(start), data_type(node.ty), self.code.width);
        let (size, offset) = (self.properties(array).size, offset.and(whole_offset).map(|offset| self.bits(offset)));
        // An access out of bounds may be in code that never runs.
        let fixed = |scale: usize, length: usize| {
            array.advanced((constant as usize).saturating_mul(scale).min(size.saturating_sub(length)))
        };
        if let Input::Field(..) = input {
            return Some(offset.map_or(fixed(1, ty.size()).typed(ty), |offset| self.read_at(array, offset, 0, ty)));
        }
        let Some(offset) = offset else {
            let row = fixed(width.into(), 4 * usize::from(width));
            return Some(match node.args.get(1).map(|&value| self.for_copy(value)) {
                Some((source, ty)) => self.push(Opcode::Mov, width, row.typed(ty), &[source]).destination,
                None => self.copied(row.typed(ty), ty),
            });
        };
        let row =
            self.compute(Opcode::Shl, self.channels_of(offset), DataType::I32, &[offset, immediate(width.ilog2())]);
        Some(match node.args.get(1) {
            Some(&value) => self.write_rows(array, row, value),
            None if row.region.is_scalar() => self.read_at(array, row, 1, ty),
            None => {
                let own = self.compute(Opcode::Add, width, DataType::I32, &[row, self.channel_offsets]);
                self.read_at(array, own, 0, ty)
            }
        })
    }

    /// A destination has only one address, so channels that choose their own rows write one at a time.
    fn write_rows(&mut self, array: Operand, row: Operand, value: Value) -> Operand {
        let (source, width) = (self.packed(value, data_type(self.function.ty(value))), self.code.width);
        let (link, target) = (self.aim(array, row), |word| Operand::new(Register::Indirect(word, 0), source.ty));
        if row.region.is_scalar() {
            self.push_op(Opcode::Mov, width, target(0), &[source]).link = link;
        } else {
            for channel in 0..width {
                let sources =
                    [from_channel(source, channel).strided(0), Operand::immediate(1 << channel, DataType::U16)];
                self.push_op(Opcode::Smov, width, target(channel), &sources).link = link;
            }
        }
        Operand::NULL
    }

    pub(super) fn shuffle(&mut self, value: Value) -> Operand {
        let (node, width) = (&self.function[value], self.code.width);
        let ((source, ty), lane) = (self.for_copy(node.args[0]), self.source(node.args[1], DataType::I32));
        let (array, lane) = (self.compute(Opcode::Mov, width, ty, &[source]), self.in_register(lane));
        let lane =
            self.compute(Opcode::And, self.channels_of(lane), DataType::I32, &[lane, immediate(u32::from(width) - 1)]);
        let offset = self.compute(Opcode::Shl, self.channels_of(lane), DataType::I32, &[lane, immediate(2)]);
        part(self.read_at(array, offset, 0, ty), 0, data_type(node.ty))
    }
}
