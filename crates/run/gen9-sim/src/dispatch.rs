//! Does what the runtime and the thread dispatcher do: binds a launch's arguments, and runs the threads of each group.

use cruller_gen9_isa::layout::{Binding, Field, FieldKind, Kernel, LOCAL_MEMORY_SIZE, SCRATCH_SIZE, Sampler, header};
use cruller_gen9_isa::message::Message;
use cruller_gen9_isa::{Form, Opcode, REGISTER_SIZE};
use cruller_ir::kernel::sampler;

use crate::code::Step;
use crate::port::Ports;
use crate::thread::{LEFTOVER, Thread, low_bits};
use crate::{Argument, Code, Counts, Fault, Launch, Memory, Range, Result, alu};

/// The steps that a thread runs before the next gets a turn, so that one may spin until another writes.
const TURN: usize = 1024;
const MAX_THREADS: usize = 64;

pub(crate) fn run(code: &Code, launch: &Launch) -> std::result::Result<Counts, Fault> {
    let (kernel, Range { global, local, .. }) = (&code.kernel, launch.range);
    let items = local.iter().fold(1, |items: usize, &size| items.saturating_mul(size as usize));
    let threads = items.div_ceil(kernel.width.into());
    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(format!("a group of {items} work-items needs {threads} threads").into());
    }
    let (local_offsets, local_size) = local_layout(kernel, launch.arguments)?;
    let scratch_per_thread = (kernel.scratch as usize).next_multiple_of(1024);
    if scratch_per_thread > SCRATCH_SIZE {
        return Err(format!("a thread needs {scratch_per_thread} bytes of scratch space").into());
    }
    let (mut local_memory, mut scratch) = (vec![LEFTOVER; local_size], vec![LEFTOVER; threads * scratch_per_thread]);
    let mut ports =
        bind(kernel, launch, Memory::new(&mut local_memory), Memory::new(&mut scratch), scratch_per_thread)?;
    let mut counts = Counts::default();
    let [columns, rows, layers] = group_count(&launch.range);
    let ids = (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])));
    for (id, number) in ids.zip(0_u32..) {
        let size = std::array::from_fn(|axis| local[axis].min(global[axis] - id[axis] * local[axis]));
        let group = Group { kernel, launch, id, size, local_offsets: &local_offsets, barrier: (number % 15 + 1) << 24 };
        ports.barrier = kernel.has_barrier.then_some(group.barrier);
        run_group(&code.steps, &ports, &mut group.threads(scratch_per_thread)?, &mut counts)?;
    }
    Ok(counts)
}

fn group_count(range: &Range) -> [u32; 3] {
    std::array::from_fn(|axis| range.global[axis].div_ceil(range.local[axis]))
}

fn argument<'a>(arguments: &[Argument<'a>], index: u16) -> Result<Argument<'a>> {
    arguments.get(usize::from(index)).copied().ok_or_else(|| format!("argument {index} is missing"))
}

/// Where each argument's local memory starts after the kernel's own, and the size of all of it.
fn local_layout(kernel: &Kernel, arguments: &[Argument]) -> Result<(Vec<usize>, usize)> {
    let (mut offsets, mut end) = (vec![0; arguments.len()], 0_usize);
    for (index, field) in kernel.fields.iter().filter_map(|field| Some((field.argument?, field))) {
        if let (FieldKind::LocalOffset, Argument::Local(size)) = (field.kind, argument(arguments, index)?) {
            offsets[usize::from(index)] = end.next_multiple_of(field.detail.max(1) as usize);
            end = offsets[usize::from(index)] + size.min(u32::MAX as usize);
        }
    }
    end += kernel.local_memory as usize;
    if end <= LOCAL_MEMORY_SIZE {
        Ok((offsets, end))
    } else {
        Err(format!("a group needs {end} bytes of local memory"))
    }
}

fn bind<'a>(
    kernel: &Kernel,
    launch: &Launch<'a>,
    local: Memory<'a>,
    scratch: Memory<'a>,
    scratch_per_thread: usize,
) -> Result<Ports<'a>> {
    let (mut bindings, mut samplers) = (vec![None; 256], vec![None; 256]);
    for &(index, binding) in &kernel.bindings {
        bindings[usize::from(index)] = Some(match binding {
            Binding::Argument(index) => argument(launch.arguments, index)?,
            Binding::PrintfBuffer => Argument::Buffer(launch.printf_buffer),
        });
    }
    for &(index, sampler) in &kernel.samplers {
        samplers[usize::from(index)] = match sampler {
            Sampler::Constant(bits) => Some(bits),
            Sampler::Argument(index) => match argument(launch.arguments, index)? {
                Argument::Sampler(bits) => Some(bits),
                _ => None,
            },
        };
    }
    let buffers = launch.arguments.iter().filter_map(|argument| match *argument {
        Argument::Buffer(memory) => Some(memory),
        _ => None,
    });
    let flat = buffers.chain([launch.printf_buffer]).chain(launch.other_memory.iter().copied()).collect();
    Ok(Ports { bindings, samplers, flat, local, scratch, scratch_per_thread, barrier: None })
}

struct Group<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch<'a>,
    id: [u32; 3],
    size: [u32; 3],
    local_offsets: &'a [usize],
    barrier: u32,
}

impl Group<'_> {
    fn threads(&self, scratch_per_thread: usize) -> Result<Vec<Thread>> {
        let (kernel, width) = (self.kernel, u32::from(self.kernel.width));
        let fields: Vec<_> = kernel.fields.iter().map(|field| self.contents(field)).collect::<Result<_>>()?;
        let items: u32 = self.size.iter().product();
        let thread = |index: u32| {
            let lanes = width.min(items - index * width);
            let mut thread = Thread::new(low_bits(lanes), u64::from(index) * scratch_per_thread as u64);
            // The bits around the barrier and the scratch address are in use too.
            let scratch = thread.scratch_start as u32 | 0x155;
            let dwords = header::GROUP_ID.into_iter().zip(self.id);
            for (dword, bits) in dwords.chain([(header::BARRIER, self.barrier | 0x55), (header::SCRATCH, scratch)]) {
                thread.set(4 * dword, 4, bits.into());
            }
            for (lane, item) in (index * width..).take(lanes as usize).enumerate() {
                let ids = [item % self.size[0], item / self.size[0] % self.size[1], item / self.size[0] / self.size[1]];
                for (axis, id) in ids.into_iter().enumerate().take(kernel.local_id_axes.into()) {
                    thread.set(REGISTER_SIZE + axis * kernel.local_id_size() + 2 * lane, 2, id.into());
                }
            }
            for (field, bytes) in kernel.fields.iter().zip(&fields) {
                thread.file[kernel.fields_start() + field.offset as usize..][..bytes.len()].copy_from_slice(bytes);
            }
            thread
        };
        Ok((0..items.div_ceil(width)).map(thread).collect())
    }

    /// No more bytes than the field has.
    fn contents(&self, field: &Field) -> Result<Vec<u8>> {
        let range = &self.launch.range;
        let dwords = |values: &[u32]| values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let argument = field.argument.map(|index| argument(self.launch.arguments, index)).transpose()?;
        let mut bytes: Vec<u8> = match (field.kind, argument) {
            (FieldKind::GlobalOffset, _) => dwords(&range.offset),
            (FieldKind::LocalSize, _) => dwords(&self.size),
            (FieldKind::EnqueuedLocalSize, _) => dwords(&range.local),
            (FieldKind::GlobalSize, _) => dwords(&range.global),
            (FieldKind::GroupCount, _) => dwords(&group_count(range)),
            (FieldKind::Dimensions, _) => dwords(&[range.dimensions]),
            (FieldKind::PrintfBuffer, _) => self.launch.printf_buffer.address().to_le_bytes().into(),
            (FieldKind::PrivateBase | FieldKind::BufferOffset, _) => dwords(&[0, 0]),
            (FieldKind::Value, Some(Argument::Bytes(bytes))) => {
                bytes.iter().copied().skip(field.detail as usize).collect()
            }
            (FieldKind::Address, Some(Argument::Buffer(memory))) => memory.address().to_le_bytes().into(),
            (FieldKind::LocalOffset, Some(Argument::Local(_))) => {
                dwords(&[field.argument.map_or(0, |index| self.local_offsets[usize::from(index)]) as u32, 0])
            }
            (FieldKind::ImageWidth, Some(Argument::Image(image))) => dwords(&[image.descriptor.width]),
            (FieldKind::ImageHeight, Some(Argument::Image(image))) => dwords(&[image.descriptor.height]),
            (FieldKind::ImageDepth | FieldKind::ImageLayers, Some(Argument::Image(image))) => {
                dwords(&[image.descriptor.depth])
            }
            (FieldKind::ImageOrder, Some(Argument::Image(image))) => dwords(&[image.descriptor.order]),
            (FieldKind::ImageDataType, Some(Argument::Image(image))) => dwords(&[image.descriptor.data_type]),
            (FieldKind::SamplerAddressing, Some(Argument::Sampler(bits))) => {
                // Intel's runtime numbers the modes in an order of its own.
                const MODES: [u32; 8] = [0, 2, 1, 3, 4, 0, 0, 0];
                dwords(&[MODES[(bits & sampler::ADDRESS_BITS) as usize / 2]])
            }
            (FieldKind::SamplerNeedsSnap, Some(Argument::Sampler(bits))) => {
                let snaps = bits & (sampler::ADDRESS_BITS | sampler::FILTER_LINEAR) == sampler::ADDRESS_CLAMP;
                dwords(&[if snaps { u32::MAX } else { 0 }])
            }
            (kind, _) => {
                return Err(format!("the launch has nothing for the field `{kind}` at offset {}", field.offset));
            }
        };
        bytes.truncate(field.size as usize);
        Ok(bytes)
    }
}

fn run_group(
    steps: &[Step],
    ports: &Ports,
    threads: &mut [Thread],
    counts: &mut Counts,
) -> std::result::Result<(), Fault> {
    while threads.iter().any(|thread| !thread.has_ended) {
        let before = counts.instructions;
        for thread in threads.iter_mut() {
            take_turn(steps, ports, thread, counts)?;
        }
        if threads.iter().all(|thread| thread.is_at_barrier || thread.has_ended) {
            for thread in threads.iter_mut() {
                thread.is_at_barrier = false;
                thread.set_notifications(thread.notifications() + 1);
            }
        } else if counts.instructions == before {
            return Err(String::from("a thread waits for a barrier that it has not signalled").into());
        }
    }
    Ok(())
}

fn take_turn(
    steps: &[Step],
    ports: &Ports,
    thread: &mut Thread,
    counts: &mut Counts,
) -> std::result::Result<(), Fault> {
    for _ in 0..TURN {
        if thread.has_ended {
            break;
        }
        let step = steps.get(thread.step).ok_or_else(|| String::from("the thread runs past the end of the code"))?;
        if step.located.instruction.opcode == Opcode::Wait {
            let Some(rest) = thread.notifications().checked_sub(1) else { break };
            thread.set_notifications(rest);
        }
        thread.resume_channels();
        thread.step = execute(step, ports, thread).map_err(|cause| Fault::at(&step.located, cause))?;
        counts.instructions += 1;
        counts.memory_messages += u64::from(step.message.is_some_and(Message::moves_data));
    }
    Ok(())
}

/// Gives the next step.
fn execute(step: &Step, ports: &Ports, thread: &mut Thread) -> Result<usize> {
    let it = &step.located.instruction;
    match (it.opcode.form(), step.message) {
        (Form::Jump | Form::Fork, _) => return thread.branch(step),
        (Form::Bare, _) => {}
        (_, Some(message)) => ports.send(thread, it, message)?,
        (_, None) => alu::execute(thread, it)?,
    }
    Ok(thread.step + 1)
}
