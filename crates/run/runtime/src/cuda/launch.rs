//! Turns a launch into grids, and its arguments into parameters.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use cruller_ir::kernel::ImageDescriptor;
use cruller_ir::kernel::printf::{HEADER, USED};
use cruller_opt::runner::skips;
use cruller_ptx::{
    ArgumentFacts, Grid, KnownArgument, LaunchWords, SHARED_ALIGNMENT, SMALL_RANGE, SUB_GROUP_SIZE, Specialization,
};
use smallvec::SmallVec;

use super::driver::{Current, Memory};
use super::mirror::Access;
use super::variant::{Variant, Variants};
use crate::cpu::for_each_box;
use crate::launch::{Launch, Resolved};
use crate::printf::ALLOCATED_SIZE;
use crate::{Argument, Error, Result};

/// The most blocks along each axis of a grid.
const GRID_LIMIT: [u64; 3] = [i32::MAX as u64, 65535, 65535];
/// Launches whose `local` arguments differ by less than this may share their code.
const LOCAL_STEP: u32 = 4096;
const WORD: usize = size_of::<u64>();

pub(super) fn run(launch: &Launch) -> Result<()> {
    let turn = launch.turn.expect("each queue of this device has a stream");
    let current = &turn.stream.enter()?;
    let shared = launch.context.shared_buffers();
    shared.iter().try_for_each(|buffer| buffer.pin(current))?;
    let printed = (launch.printf_buffer != 0).then(|| start_printing(current, launch.printf_buffer)).transpose()?;

    let wide = |sizes: [usize; 3]| sizes.map(|size| size as u64);
    let (global_size, global_offset) = (wide(launch.range.global), wide(launch.range.offset));
    let group = wide(launch.range.group_size(SUB_GROUP_SIZE as usize));
    let mut specialization = Specialization {
        gpu: current.driver.gpu,
        is_small: (0..3).all(|axis| global_offset[axis] + global_size[axis] < SMALL_RANGE),
        local_argument_bytes: local_bytes(launch.arguments).next_multiple_of(LOCAL_STEP),
        arguments: argument_facts(launch),
        ..Specialization::general(group.map(|side| side as u32), launch.range.dimensions as u32)
    };
    let printf_buffer = printed.as_ref().map_or(0, |memory| memory.address);
    let mut parts = SmallVec::<[_; 2]>::new();
    let mut add_part = |start: [u64; 3], size: [u64; 3]| {
        specialization.group_size = [0, 1, 2].map(|axis| size[axis].min(group[axis]) as u32);
        specialization.is_whole =
            size == global_size && global_offset == [0; 3] && specialization.group_size == specialization.enqueued_size;
        let first_group = [0, 1, 2].map(|axis| start[axis] / group[axis]);
        parts.push(Part {
            variant: Variants::general(current, launch.kernel, &specialization)?,
            groups: [0, 1, 2].map(|axis| size[axis].div_ceil(group[axis]) as u32),
            block: specialization.block(),
            words: LaunchWords { printf_buffer, global_offset, global_size, first_group },
        });
        Ok(())
    };
    // The whole groups, and then the smaller ones at the far edges, each in as many grids as they need.
    let whole = [0, 1, 2].map(|axis| (global_size[axis] / group[axis]).max(1) * group[axis]);
    for_each_box(global_size, whole, |outer, size| {
        for_each_box(size, [0, 1, 2].map(|axis| GRID_LIMIT[axis] * group[axis]), |inner, size| {
            add_part([0, 1, 2].map(|axis| outer[axis] + inner[axis]), size)
        })
    })?;

    for mut part in parts {
        let mut tuner = None;
        if specialization.is_whole && !skips("race") {
            let local_argument_bytes = local_bytes(launch.arguments);
            let grid = Grid { groups: part.groups, group_size: specialization.group_size, local_argument_bytes };
            let tuner = tuner.insert(Variants::tuner(launch.kernel, &part.variant, grid, launch.arguments));
            let compile = |tuning: &_| Variants::tuned(current, launch.kernel, &specialization, tuning);
            part.variant = tuner.choose(current, launch.arguments, compile)?;
        }
        let parameters = parameters(launch, &part.variant)?;
        turn.begin();
        let start = || part.start(current, &parameters, local_bytes(launch.arguments));
        tuner.map_or_else(start, |mut tuner| tuner.observe(current, start))?;
    }

    match printed {
        Some(printed) => collect_printed(current, launch.printf_buffer, &printed),
        // The host reaches shared memory without asking us.
        None if !shared.is_empty() => current.synchronize(),
        None => Ok(()),
    }
}

fn local_bytes(arguments: &[Argument]) -> u32 {
    let size = |argument: &Argument| if let &Argument::Local(size) = argument { size as u32 } else { 0 };
    arguments.iter().map(|argument| size(argument).next_multiple_of(SHARED_ALIGNMENT)).sum()
}

fn argument_facts(launch: &Launch) -> SmallVec<[ArgumentFacts; 8]> {
    let object = |argument| match argument {
        Resolved::Pointer { object, .. } | Resolved::Image { texels: object, .. } => object,
        _ => 0..0,
    };
    let objects: SmallVec<[Range<usize>; 12]> = launch.resolved_arguments().map(object).collect();
    let facts = |(argument, ours): (&Argument, &Range<usize>)| match argument {
        Argument::Buffer(buffer) => ArgumentFacts {
            is_disjoint: objects.iter().filter(|other| other.start < ours.end && ours.start < other.end).count() == 1,
            is_aligned: (ours.start - buffer.whole().addresses().start).is_multiple_of(16),
            ..ArgumentFacts::default()
        },
        Argument::Local(_) => ArgumentFacts { is_aligned: true, ..ArgumentFacts::default() },
        Argument::Image(image) => {
            let &ImageDescriptor { order, data_type, .. } = image.descriptor();
            ArgumentFacts { known: KnownArgument::Image { order, data_type }, ..ArgumentFacts::default() }
        }
        Argument::Sampler(sampler) => {
            ArgumentFacts { known: KnownArgument::Bits(sampler.bits().into()), ..ArgumentFacts::default() }
        }
        Argument::Value(_) | Argument::Pointer { .. } => ArgumentFacts::default(),
    };
    launch.arguments.iter().zip(&objects).map(facts).collect()
}

enum Parameter<'a> {
    Bytes(&'a [u8]),
    Word(u64),
    Image(ImageDescriptor),
}

/// Moves the buffers to the card.
fn parameters<'a>(launch: &Launch<'a>, variant: &Variant) -> Result<SmallVec<[Parameter<'a>; 12]>> {
    let mut parameters = SmallVec::<[Parameter; 12]>::new();
    for (index, (argument, &may_write)) in launch.arguments.iter().zip(&variant.writes).enumerate() {
        let access = if may_write { Access::Write } else { Access::Read };
        parameters.push(match argument {
            Argument::Value(bytes) => Parameter::Bytes(bytes),
            Argument::Buffer(buffer) => Parameter::Word(buffer.move_to_card(access)?),
            Argument::Pointer { address: 1.., within: None, .. } => return Err(Error::ArgumentKind(index)),
            &Argument::Pointer { address, .. } => Parameter::Word(address as u64),
            Argument::Local(_) => {
                Parameter::Word((variant.shared_bytes + local_bytes(&launch.arguments[..index])).into())
            }
            Argument::Image(image) => {
                let data = image.buffer().move_to_card(access)?;
                Parameter::Image(ImageDescriptor { data, ..*image.descriptor() })
            }
            Argument::Sampler(sampler) => Parameter::Word(sampler.bits().into()),
        });
    }
    Ok(parameters)
}

/// The groups of a launch that make one grid.
struct Part {
    variant: Arc<Variant>,
    groups: [u32; 3],
    block: [u32; 3],
    words: LaunchWords,
}

impl Part {
    fn start(&self, current: &Current, parameters: &[Parameter], local_bytes: u32) -> Result<()> {
        let pointer = |parameter: &Parameter| match parameter {
            Parameter::Bytes(bytes) => bytes.as_ptr(),
            Parameter::Word(word) => ptr::from_ref(word).cast(),
            Parameter::Image(descriptor) => ptr::from_ref(descriptor).cast(),
        };
        let words = ptr::from_ref(&self.words).cast();
        let pointers: SmallVec<[_; 16]> = parameters.iter().map(pointer).chain([words]).collect();
        let Variant { code, shared_bytes, factors, .. } = &*self.variant;
        let grid = [0, 1, 2].map(|axis| self.groups[axis].div_ceil(factors[axis]));
        let shared_bytes = shared_bytes + local_bytes * factors.iter().product::<u32>();
        // SAFETY: the arguments have been checked against the kernel's parameters.
        unsafe { current.launch(code, [grid, self.block], shared_bytes, &pointers) }
    }
}

/// A buffer on the card with the header of the host's.
fn start_printing(current: &Current, buffer: usize) -> Result<Memory> {
    let memory = current.allocate(ALLOCATED_SIZE)?;
    // SAFETY: the launch's buffer starts with its header.
    unsafe { current.upload(memory.address, buffer..buffer + HEADER * WORD) }.map(|()| memory)
}

fn collect_printed(current: &Current, buffer: usize, printed: &Memory) -> Result<()> {
    // SAFETY: both parts lie in the launch's own buffer, which nothing else uses now.
    unsafe {
        current.download(buffer..buffer + HEADER * WORD, printed.address)?;
        let used = ptr::with_exposed_provenance::<usize>(buffer).add(USED).read();
        let size = used.saturating_add(HEADER).saturating_mul(WORD).min(ALLOCATED_SIZE);
        current.download(buffer..buffer + size, printed.address)
    }
}
