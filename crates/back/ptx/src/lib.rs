//! Compiles kernels to PTX, the text that NVIDIA's driver turns into machine code.
//!
//! The driver allocates registers and schedules, so the work here is what it cannot know or will not do.
//!
//! | Phase | Why |
//! |---|---|
//! | `library` | Puts the special-function unit in place of library code, before the optimiser inlines that. |
//! | `opt` | Optimises for one kind of launch, and moves private arrays to registers or shared memory. |
//! | `tune` | Only for a launch that keeps coming: fixes its grid and integer arguments, and has a block run several groups. |
//! | `speculate` | Takes addresses out of short arms, and the rest of a wide load out of any. |
//! | `batch` | Unrolls short loops, which the driver seldom does. |
//! | `access` | Finds how each address is aligned, and which buffers are only read. |
//! | `bundle` | Joins neighbouring accesses into wide ones. |
//! | `emit` | Writes each function, and `variables` the program's data. |
#![forbid(unsafe_code)]

mod access;
mod batch;
mod bundle;
mod emit;
mod launch;
mod library;
mod speculate;
mod tune;
mod variables;

use cruller_ir::{Flags, FunctionId, GlobalId, Module, SecondaryMap, Space, Type};
use cruller_opt::runner::{prints, run, skips, timed};
pub use cruller_opt::{Grid, KnownArgument, Place, Placement};
use cruller_opt::{
    KERNEL, PrivateBudget, TargetDescription, extract, optimize_kernel, place_private_arrays, unroll_partly,
};
pub use launch::{ArgumentFacts, Gpu, LaunchWords, SMALL_RANGE, Specialization};
use rustc_hash::FxHashMap;
pub use tune::{Tuning, tune};
pub use variables::variables;

/// The work-items in a sub-group, which is a warp.
pub const SUB_GROUP_SIZE: u32 = 32;
/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u32 = 1024;
/// The alignment of shared memory, and of each `local` argument in it: that of the widest type.
pub const SHARED_ALIGNMENT: u32 = 128;

/// Fewer work-items than this on a multiprocessor cannot hide its latencies, so private arrays leave room for them.
const RESIDENT_ITEMS: u32 = 512;

const TARGET: TargetDescription = TargetDescription { small_unroll: 320, ..TargetDescription::SCALAR };

/// Says what the kernel needs that PTX lacks.
pub type Result<T> = std::result::Result<T, String>;

/// A kernel as PTX.
///
/// Its parameters are the kernel's own, with an offset into shared memory for a `local` pointer and a descriptor for
/// an image, and then [`LaunchWords`] if it needs them.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The name of its entry.
    pub entry: String,
    /// Its functions, to follow [`Gpu::header`].
    pub text: String,
    /// The dynamic shared memory that its variables take. That of `local` arguments comes after.
    pub shared_bytes: u32,
    /// For each argument, whether the kernel may write to its memory.
    pub writes: Vec<bool>,
    /// Where the private arrays with run-time indices went.
    pub placements: Vec<Placement>,
    /// How many groups a block runs along each axis. It needs the memory of `local` arguments for each.
    pub factors: [u32; 3],
    /// The indices of the integer arguments whose values are in the code.
    pub fixed_arguments: Vec<usize>,
}

/// Says where each of a program's globals is on the device.
pub type Addresses<'a> = &'a dyn Fn(GlobalId) -> u64;

/// Compiles one kernel of a module of top IR.
///
/// Without `addresses`, the code names the globals of [`variables`].
pub fn compile(
    program: &Module,
    kernel: FunctionId,
    specialization: &Specialization,
    addresses: Option<Addresses>,
) -> Result<Compiled> {
    finish(program, kernel, optimize(program, kernel, specialization), specialization, addresses)
}

/// The kernel alone, as bottom IR.
fn optimize(program: &Module, kernel: FunctionId, specialization: &Specialization) -> Module {
    let mut module = timed("extract", || extract(program, kernel));
    library::use_hardware(&mut module);
    library::inline_users_of_the_launch(&mut module);
    let function = &mut module[KERNEL];
    for (param, facts) in function[function.body].params.clone().into_iter().zip(&specialization.arguments) {
        if facts.is_disjoint {
            function[param].flags |= Flags::RESTRICT;
        }
    }
    specialization.with_launch(|launch| optimize_kernel(&mut module, &TARGET, launch));
    module
}

/// Takes what [`optimize`] made of a kernel to PTX.
fn finish(
    program: &Module,
    kernel: FunctionId,
    mut module: Module,
    specialization: &Specialization,
    addresses: Option<Addresses>,
) -> Result<Compiled> {
    let budget = budget(specialization, lay_out_shared(&module, specialization.gpu).1);
    let placements = match skips("place") {
        true => Vec::new(),
        false => {
            specialization.with_launch(|launch| place_private_arrays(&mut module, KERNEL, &TARGET, launch, budget))
        }
    };
    let mut function = std::mem::take(&mut module[KERNEL]);
    if run("speculate", &module, &mut function, |it| speculate::speculate(&module, it, &specialization.arguments)) {
        unroll_partly(&module, &TARGET, &mut function, &[]);
    }
    timed("batch", || batch::batch_loops(&module, &TARGET, &mut function));
    module[KERNEL] = function;

    let (offsets, shared_bytes) = lay_out_shared(&module, specialization.gpu);
    let originals: FxHashMap<&str, GlobalId> = program.globals.iter().map(|(id, global)| (&*global.name, id)).collect();
    let address = |id: GlobalId| match addresses {
        _ if module[id].ty == Type::Ptr(Space::Local) => format!("$shared+{}", offsets[id]),
        Some(addresses) => addresses(originals[&*module[id].name]).to_string(),
        None => variables::symbol(originals[&*module[id].name]),
    };
    let name = &program[kernel].name;
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let entry = if is_plain { name.clone() } else { format!("${kernel}") };
    let unit = emit::Unit { module: &module, specialization, entry: &entry, address: &address };
    let (text, writes) = timed("ptx", || unit.emit()).map_err(|cause| format!("kernel `{name}` {cause}"))?;
    if prints("ptx") {
        eprintln!("{text}");
    }
    let shared_bytes = u32::try_from(shared_bytes).map_err(|_| format!("kernel `{name}` has too much local memory"))?;
    Ok(Compiled { entry, text, shared_bytes, writes, placements, factors: [1; 3], fixed_arguments: Vec::new() })
}

/// The offset of each `local` variable, and the size of them all.
fn lay_out_shared(module: &Module, gpu: Gpu) -> (SecondaryMap<GlobalId, u64>, u64) {
    let (mut offsets, mut end) = (SecondaryMap::<_, u64>::new(), gpu.first_shared_offset());
    for (id, global) in module.globals.iter().filter(|(_, global)| global.ty == Type::Ptr(Space::Local)) {
        offsets[id] = end.next_multiple_of(global.align.max(access::WIDEST).into());
        end = offsets[id] + global.size;
    }
    (offsets, end.next_multiple_of(SHARED_ALIGNMENT.into()))
}

fn budget(specialization: &Specialization, own_bytes: u64) -> PrivateBudget {
    /// Covers the padding between the arrays.
    const MARGIN: u64 = 1024;
    let group_size: u32 = specialization.group_size.iter().product();
    let groups = RESIDENT_ITEMS.div_ceil(group_size.next_multiple_of(SUB_GROUP_SIZE));
    let room = u64::from(specialization.gpu.shared_memory / groups);
    let local_bytes = room.saturating_sub(own_bytes + u64::from(specialization.local_argument_bytes) + MARGIN);
    PrivateBudget { few_elements: 4, registers: 16, indexed_registers: 0, local_bytes, group_size }
}
