//! The units that messages go to: the data port, the sampler, the gateway and the thread spawner.

use cruller_gen9_isa::layout::header;
use cruller_gen9_isa::message::{Access, AtomicOp, Message, Shape, Surface};
use cruller_gen9_isa::{Instruction, REGISTER_SIZE};

use crate::thread::{Thread, channels_in};
use crate::{Argument, Image, Memory, Result};

/// Intel's compiler marks local addresses above these bits, so that none is null.
const LOCAL_ADDRESS_BITS: u64 = 0x0FFF_FFFF;

/// The memory and state that a launch's messages can name.
pub(crate) struct Ports<'a> {
    pub bindings: Vec<Option<Argument<'a>>>,
    pub samplers: Vec<Option<u32>>,
    pub flat: Vec<Memory<'a>>,
    pub local: Memory<'a>,
    /// The scratch space of all the threads of a group.
    pub scratch: Memory<'a>,
    pub scratch_per_thread: usize,
    /// What the running group's threads find in their header, if they may use a barrier.
    pub barrier: Option<u32>,
}

/// One message on its way: the thread's registers seen as a payload and a response.
struct Exchange<'t> {
    thread: &'t mut Thread,
    /// Copied, because the response may overwrite it.
    payload: [u8; 30 * REGISTER_SIZE],
    response: usize,
    response_end: usize,
    lanes: usize,
    enabled: u32,
}

impl<'t> Exchange<'t> {
    fn new(thread: &'t mut Thread, it: &Instruction, message: Message) -> Self {
        let (mut payload, mut length) = ([0; 30 * REGISTER_SIZE], 0);
        for (index, source) in it.sources().iter().enumerate() {
            let run = &thread.file[source.byte_address().unwrap_or(0)..][..it.footprint(index + 1)];
            payload[length..][..run.len()].copy_from_slice(run);
            length += run.len();
        }
        let (response, enabled) =
            (it.destination.byte_address().unwrap_or(0), thread.unmasked(it) & thread.predicate(it));
        let lanes = message.lanes().unwrap_or(1).into();
        Self { thread, payload, response, response_end: response + it.footprint(0), lanes, enabled }
    }

    /// An element of the payload, counted from byte `start`.
    fn sent(&self, start: usize, size: usize, index: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.payload[start + index * size..][..size]);
        u64::from_le_bytes(bytes)
    }

    fn answer(&mut self, size: usize, index: usize, bits: u64) {
        let at = self.response + index * size;
        if at < self.response_end {
            self.thread.set(at, size, bits);
        }
    }

    /// The dword of a lane in each of several runs, of which the first is at byte `start`. Those past `count` are zero.
    fn dwords<const N: usize>(&self, start: usize, count: usize, lane: usize) -> [u32; N] {
        std::array::from_fn(|part| if part < count { self.sent(start, 4, part * self.lanes + lane) as u32 } else { 0 })
    }

    fn transfer(&mut self, memory: Memory, writes: bool) {
        match writes {
            true => memory.write(&self.payload[REGISTER_SIZE..][..memory.size()]),
            false => memory.read(&mut self.thread.file[self.response..][..memory.size()]),
        }
    }
}

impl<'a> Ports<'a> {
    pub fn send(&self, thread: &mut Thread, it: &Instruction, message: Message) -> Result {
        let exchange = &mut Exchange::new(thread, it, message);
        match message {
            Message::Access(access) => self.access(exchange, access)?,
            Message::Atomic { surface, op, size, .. } => self.atomic(exchange, surface, op, size.into())?,
            Message::Block { writes, surface, bytes, scale } => {
                let address = if surface == Surface::Flat { exchange.sent(0, 8, 0) } else { exchange.sent(0, 4, 2) };
                let memory = self.reach(exchange.thread, surface, address * u64::from(scale), bytes.into(), 4)?;
                exchange.transfer(memory, writes);
            }
            Message::Scratch { writes, first, count } => {
                self.scratch(exchange, it, writes, first.into(), count.into())?
            }
            Message::Typed { writes: true, image, coordinates } => {
                let (image, count) = (self.image(image)?, usize::from(coordinates));
                for lane in channels_in(exchange.enabled) {
                    image.store(exchange.dwords(0, count, lane), exchange.dwords(count * REGISTER_SIZE, 4, lane))?;
                }
            }
            Message::Typed { image, coordinates, .. } => self.sample(exchange, image, None, coordinates, false)?,
            Message::Sample { image, sampler, coordinates, .. } => {
                self.sample(exchange, image, sampler, coordinates, it.send().is_some_and(|send| send.has_header()))?;
            }
            Message::Fence { .. } | Message::FlushSampler => {}
            Message::Barrier => {
                if self.barrier != Some(exchange.sent(0, 4, header::BARRIER) as u32) {
                    return Err("the message does not name the group's barrier".into());
                }
                exchange.thread.is_at_barrier = true;
            }
            Message::EndOfThread if exchange.thread.waiting.is_empty() => exchange.thread.has_ended = true,
            Message::EndOfThread => return Err("the thread ends while channels wait".into()),
        }
        Ok(())
    }

    fn reach(&self, thread: &Thread, surface: Surface, address: u64, size: usize, align: usize) -> Result<Memory<'a>> {
        let memory = match surface {
            Surface::Bound(index) => match self.bindings.get(usize::from(index)) {
                Some(Some(Argument::Buffer(buffer))) => buffer.part(address, size),
                _ => return Err(format!("surface {index} is not a buffer")),
            },
            Surface::Local => self.local.part(address & LOCAL_ADDRESS_BITS, size),
            Surface::Scratch => (self.scratch.part(thread.scratch_start, self.scratch_per_thread))
                .and_then(|own| own.part(address.wrapping_sub(thread.scratch_start), size)),
            Surface::Flat => self.flat.iter().find_map(|memory| memory.at(address, size)),
        };
        match memory {
            None => Err(format!("{size} bytes at {address:#x} lie outside {surface}")),
            Some(_) if !address.is_multiple_of(align as u64) => Err(format!("{address:#x} in {surface} is misaligned")),
            Some(memory) => Ok(memory),
        }
    }

    fn access(&self, exchange: &mut Exchange, Access { writes, surface, shape, .. }: Access) -> Result {
        let (size, data) = (shape.part_size(), exchange.lanes * surface.address_size());
        let align = if matches!(shape, Shape::Bytes(_)) { 1 } else { size };
        for lane in channels_in(exchange.enabled) {
            let address = exchange.sent(0, surface.address_size(), lane);
            for (part, offset) in shape.offsets().enumerate() {
                let memory = self.reach(exchange.thread, surface, address.wrapping_add(offset as u64), size, align)?;
                let index = part * exchange.lanes + lane;
                match writes {
                    true => memory.set(exchange.sent(data, size.max(4), index)),
                    // The rest of a byte's dword is undefined.
                    false => exchange.answer(
                        size.max(4),
                        index,
                        memory.get() | 0xCDCD_CDCD_u64.unbounded_shl(8 * size as u32),
                    ),
                }
            }
        }
        Ok(())
    }

    fn atomic(&self, exchange: &mut Exchange, surface: Surface, op: AtomicOp, size: usize) -> Result {
        let signed = |bits: &u64| (*bits << (64 - 8 * size)) as i64;
        for lane in channels_in(exchange.enabled) {
            let memory =
                self.reach(exchange.thread, surface, exchange.sent(0, surface.address_size(), lane), size, size)?;
            let operand =
                |index| exchange.sent(exchange.lanes * surface.address_size(), size, index * exchange.lanes + lane);
            let (old, a) = (memory.get(), operand(0));
            memory.set(match op {
                AtomicOp::And => old & a,
                AtomicOp::Or => old | a,
                AtomicOp::Xor => old ^ a,
                AtomicOp::Exchange => a,
                AtomicOp::Increment => old.wrapping_add(1),
                AtomicOp::Decrement => old.wrapping_sub(1),
                AtomicOp::Add => old.wrapping_add(a),
                AtomicOp::Subtract => old.wrapping_sub(a),
                AtomicOp::SubtractFrom => a.wrapping_sub(old),
                AtomicOp::SMax => std::cmp::max_by_key(old, a, signed),
                AtomicOp::SMin => std::cmp::min_by_key(old, a, signed),
                AtomicOp::UMax => old.max(a),
                AtomicOp::UMin => old.min(a),
                AtomicOp::CompareExchange if old == a => operand(1),
                AtomicOp::CompareExchange => old,
            });
            exchange.answer(size, lane, old);
        }
        Ok(())
    }

    /// A write leaves out the dwords of channels that are off.
    fn scratch(&self, exchange: &mut Exchange, it: &Instruction, writes: bool, first: usize, count: usize) -> Result {
        let start = exchange.sent(0, 4, header::SCRATCH) & u64::from(header::SCRATCH_BITS);
        let memory = self.reach(
            exchange.thread,
            Surface::Scratch,
            start + (first * REGISTER_SIZE) as u64,
            count * REGISTER_SIZE,
            4,
        )?;
        if it.ignores_mask || !writes {
            exchange.transfer(memory, writes);
            return Ok(());
        }
        for dword in
            (0..memory.size() / 4).filter(|dword| exchange.enabled >> (dword % usize::from(it.channels)) & 1 == 1)
        {
            memory
                .part(4 * dword as u64, 4)
                .into_iter()
                .for_each(|part| part.set(exchange.sent(REGISTER_SIZE, 4, dword)));
        }
        Ok(())
    }

    fn image(&self, index: u8) -> Result<&Image<'a>> {
        match self.bindings.get(usize::from(index)) {
            Some(Some(Argument::Image(image))) => Ok(image),
            _ => Err(format!("surface {index} is not an image")),
        }
    }

    fn sample(&self, exchange: &mut Exchange, image: u8, sampler: Option<u8>, count: u8, has_header: bool) -> Result {
        let image = self.image(image)?;
        let state =
            |index: u8| self.samplers.get(usize::from(index)).copied().flatten().ok_or("the sampler is not set");
        let sampler = sampler.map(state).transpose()?;
        let left_out = if has_header { exchange.sent(0, 4, 2) >> 12 } else { 0 };
        for lane in channels_in(exchange.enabled) {
            let coordinates = exchange.dwords(REGISTER_SIZE * usize::from(has_header), count.into(), lane);
            let colour = match sampler {
                Some(sampler) => image.sample(sampler, coordinates.map(f32::from_bits))?,
                None => image.fetch(coordinates)?,
            };
            for (part, channel) in (0..4).filter(|channel| left_out >> channel & 1 == 0).enumerate() {
                exchange.answer(4, part * exchange.lanes + lane, colour[channel].into());
            }
        }
        Ok(())
    }
}
