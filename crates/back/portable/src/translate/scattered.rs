//! Gathers, scatters and masked accesses, one lane at a time.
//!
//! A lane outside the mask is not skipped but sent to spare memory, so nothing branches on a lane. Consecutive lanes
//! are first tested for a full mask, which is the usual one and takes a plain access.

use cranelift_codegen::ir::InstBuilder;
use cruller_ir::Scalar::{I32, I64};
use cruller_ir::{Op, Value};

use super::Translator;
use super::access::Address;
use super::operand::{Kind, Known, LANES, Operand};

type Addresses = [Address; LANES];

fn consecutive(first: Address, kind: Kind) -> Addresses {
    std::array::from_fn(|lane| first.plus(lane * kind.scalar.bytes() as usize))
}

impl Translator<'_> {
    pub(super) fn lane_addresses(&mut self, pointer: Value, indices: Value, scale: u8) -> Addresses {
        let (address, indices) = (self.address(pointer), self.operand(indices));
        // Leaving the vector unit is what costs, so 32-bit indices leave in pairs.
        let pairs = self.cast(Kind::vector(I64).register(), indices.value());
        let pairs = [0, 1].map(|pair| Operand::single(I64, self.cursor.ins().extractlane(pairs, pair)));
        std::array::from_fn(|lane| {
            let index = match (indices.kind.is_wide(), lane % 2) {
                (true, _) => self.extract(indices, lane),
                (false, 0) => {
                    let low = self.convert(Op::Trunc, pairs[lane / 2], I32);
                    self.convert(Op::SExt, low, I64)
                }
                (false, _) => self.with(Op::AShr, pairs[lane / 2], 32),
            };
            self.indexed(address, index, scale.into())
        })
    }

    /// Where each lane is really accessed, if anywhere.
    fn under_mask(&mut self, addresses: Addresses, mask: Operand) -> [Option<Address>; LANES] {
        if let Known::Constant(lanes) = mask.known {
            return std::array::from_fn(|lane| (lanes[lane] != 0).then_some(addresses[lane]));
        }
        // The lanes keep their offsets, so the spare memory is entered as far before its start as the first is.
        let (bits, spare) = (self.mask_to_bits(mask), self.spare_memory());
        let spare = self.with(Op::ISub, spare.base, i64::from(addresses[0].offset) as u64);
        std::array::from_fn(|lane| {
            let bit = self.with(Op::And, bits, 1 << lane).value();
            let base = self.cursor.ins().select(bit, addresses[lane].base.value(), spare.value());
            Some(Address { base: Operand::single(I64, base), ..addresses[lane] })
        })
    }

    pub(super) fn gather(&mut self, kind: Kind, addresses: Addresses, mask: Operand) -> Operand {
        let (addresses, single) = (self.under_mask(addresses, mask), Kind::single(kind.scalar));
        let loaded = self.vector_of(kind.scalar, |this, lane| match addresses[lane] {
            Some(address) => this.load(single, address),
            None => this.constant(single, 0),
        });
        let zeros = self.constant(kind, 0);
        let loaded = if let Known::Constant(_) = mask.known { loaded } else { self.select(mask, loaded, zeros) };
        if kind.is_narrow() { Operand { known: Known::Clean, ..loaded } } else { loaded }
    }

    pub(super) fn scatter(&mut self, addresses: Addresses, data: Operand, mask: Operand) {
        for (lane, address) in self.under_mask(addresses, mask).into_iter().enumerate() {
            if let Some(address) = address {
                let scalar = self.extract(data, lane);
                self.store(address, scalar);
            }
        }
    }

    pub(super) fn masked_load(&mut self, kind: Kind, address: Address, mask: Operand) -> Operand {
        let loaded = self.by_fullness(
            mask,
            |this| Some(this.load(kind, address)),
            |this| Some(this.gather(kind, consecutive(address, kind), mask)),
        );
        loaded.expect("both ways load")
    }

    pub(super) fn masked_store(&mut self, address: Address, data: Operand, mask: Operand) {
        let whole = |this: &mut Self| {
            this.store(address, data);
            None
        };
        self.by_fullness(mask, whole, |this| {
            this.scatter(consecutive(address, data.kind), data, mask);
            None
        });
    }

    /// Takes one way if the mask is full, and another, out of line, if it is not.
    fn by_fullness(
        &mut self,
        mask: Operand,
        whole: impl FnOnce(&mut Self) -> Option<Operand>,
        partial: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        if let Known::Constant(_) = mask.known {
            return if mask.bits() == Some(1) { whole(self) } else { partial(self) };
        }
        let (is_full, end) = (self.test_lanes(Op::All, mask), self.new_block());
        let [then, otherwise] = self.fork(is_full);
        self.enter(then);
        let first = whole(self);
        self.jump(end, first.as_slice());
        self.enter(otherwise);
        self.cursor.func.layout.set_cold(otherwise);
        let second = partial(self);
        self.jump(end, second.as_slice());
        self.enter(end);
        first.map(|first| Operand { known: first.known, ..self.add_parameter(end, first.kind) })
    }
}
