//! Images, fences and barriers.

use cruller_gen9_isa::layout::header;
use cruller_gen9_isa::message::{Message, Surface};
use cruller_gen9_isa::{DataType, Opcode, Operand, Register};
use cruller_ir::{Op, Region, Scope, Value};
use smallvec::SmallVec;

use super::Selector;
use super::memory::{Channels, Part};
use super::operands::immediate;
use crate::bundle::Address;
use crate::interface::Input;
use crate::lower::Lowered;
use crate::machine::HEADER;

/// What earlier messages mean for later ones.
pub(super) struct State {
    /// Whether the thread may have written outside local memory, so that a barrier needs a fence.
    has_written: bool,
    writes_images: bool,
    /// The latest read of a texel, which has all four components.
    texel: Option<(Value, Operand)>,
}

impl State {
    pub fn new(Lowered { function, .. }: &Lowered) -> Self {
        let writes_images = function.nodes.values().any(|node| node.op == Op::TexelStore);
        Self { has_written: false, writes_images, texel: None }
    }

    /// A texel is known only until control flow or a write.
    pub fn forget_texel(&mut self) {
        self.texel = None;
    }

    pub fn note_write(&mut self, surface: Surface) {
        self.has_written |= !matches!(surface, Surface::Local | Surface::Scratch);
    }
}

impl Selector<'_> {
    /// The image's index, and those of the three coordinates that it has.
    fn texel_place(&self, image: Value, coordinates: &[Value]) -> (u8, SmallVec<[Part; 4]>) {
        let Some(Input::Image(index, kind)) = self.lowered.input(image) else {
            unreachable!("lowering resolves images")
        };
        let layer = kind.is_layered_image().then_some(&coordinates[2]);
        (index, coordinates[..kind.image_dimensions()].iter().chain(layer).map(|&value| self.for_copy(value)).collect())
    }

    pub(super) fn read_texel(&mut self, value: Value, component: u32) -> Operand {
        let (node, channels) = (&self.function[value], Channels::all(self.channels(value)));
        let known = self.messages.texel.filter(|&(other, _)| self.function[other].args == node.args);
        let colour = known.map(|known| known.1).unwrap_or_else(|| {
            let (image, coordinates) = self.texel_place(node.args[0], &node.args[node.args.len() - 3..]);
            let sampler =
                self.function.as_constant(node.args[1]).filter(|_| node.args.len() == 5).map(|index| index as u8);
            let message =
                Message::Sample { image, sampler, lanes: channels.lanes(), coordinates: coordinates.len() as u8 };
            let colour = self.run(message.lengths()[0]);
            self.exchange(message, channels, colour, &coordinates, &[]);
            colour
        });
        self.messages.texel = Some((value, colour));
        colour.advanced(component as usize * channels.part_size(DataType::I32)).strided(u8::from(channels.count > 1))
    }

    pub(super) fn write_texel(&mut self, args: &[Value]) {
        let (image, coordinates) = self.texel_place(args[0], &args[1..4]);
        let colour: SmallVec<[_; 4]> = args[4..].iter().map(|&value| self.for_copy(value)).collect();
        let message = Message::Typed { writes: true, image, coordinates: coordinates.len() as u8 };
        for first in (0..self.code.width).step_by(8) {
            self.exchange(message, Channels { first, count: 8 }, Operand::NULL, &coordinates, &colour);
        }
        (self.messages.has_written, self.messages.texel) = (true, None);
    }

    /// A write late in a loop comes before a barrier early in its next trip. If there is none, one fence serves all trips.
    pub(super) fn fence_before_loop(&mut self, body: Region) {
        let (function, mut has_barrier) = (self.function, false);
        let had_written = std::mem::take(&mut self.messages.has_written);
        function.walk(body, &mut |value| match function[value].op {
            Op::Store(_) | Op::Atomic(_) => {
                self.messages.note_write(self.lowered.surface(Address::of(function, function[value].args[0]).start));
            }
            Op::Barrier(_) => has_barrier = true,
            op => self.messages.has_written |= op == Op::TexelStore,
        });
        // Only the kernel's own block and this loop are open, so the fence is sure to run.
        if had_written && has_barrier && !self.messages.has_written && self.open.len() == 2 {
            self.fence();
        } else {
            self.messages.has_written |= had_written;
        }
    }

    /// Local memory needs none, since its accesses stay in order.
    pub(super) fn fence(&mut self) {
        let flushes_images = self.messages.writes_images;
        for message in
            [Message::Fence { flushes_images }].into_iter().chain(flushes_images.then_some(Message::FlushSampler))
        {
            let response = self.run(1);
            self.send(message, Channels::all(1), response, Operand::new(HEADER, DataType::U32), Operand::NULL);
            // Reading the response waits for it.
            self.push(Opcode::Mov, 1, Operand::NULL.typed(DataType::I32), &[response.strided(0)]);
        }
        self.messages.forget_texel();
    }

    /// A sub-group is one thread, whose channels are always in step.
    pub(super) fn barrier(&mut self, scope: Scope) {
        if self.messages.has_written {
            self.fence();
            // A fence inside control flow may not run.
            self.messages.has_written = self.open.len() > 1;
        }
        if scope == Scope::Subgroup {
            return;
        }
        let (payload, own) =
            (self.run(1), Operand::new(HEADER, DataType::I32).advanced(4 * header::BARRIER).strided(0));
        self.push(Opcode::And, 8, payload, &[own, immediate(header::BARRIER_BITS)]).ignores_mask = true;
        let notification = Operand::new(Register::Notification, DataType::U32);
        self.push(Opcode::Mov, 1, notification, &[Operand::immediate(0, DataType::U32)]).switches_thread = true;
        self.send(Message::Barrier, Channels::all(1), Operand::NULL, payload, Operand::NULL);
        self.push(Opcode::Wait, 1, Operand::NULL, &[]);
        self.kernel.has_barrier = true;
    }
}
