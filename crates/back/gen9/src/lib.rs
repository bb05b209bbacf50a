//! Compiles kernels for Intel's Gen9 GPUs. A hardware thread runs 16 or 8 work-items, one in each channel.
//!
//! | Phase | Why |
//! |---|---|
//! | `library` | Puts the sampler and the maths unit in place of library code, before the optimiser inlines that. |
//! | `budget` | Says what private arrays may take of the registers and local memory, so that they need no scratch. |
//! | `lower` | Rewrites bottom IR in the machine's terms: 32-bit halves, a surface and an offset for each access, and a parameter for everything that the `interface` provides. |
//! | `order` | Only if registers run short: computes values just before they are needed. |
//! | `select` | Makes instructions on virtual registers. Uniform values take one channel, and `bundle` lets neighbouring accesses share a message. |
//! | `coalesce` | Removes the copies at the ends of regions and into payloads. Then `constants` loads two at a time. |
//! | `allocate` | Gives out runs of registers, and has `spill` move what does not fit to scratch space. |
//! | `flow` | Shortens branches, now that it is known which copies remain. |
//! | `schedule` | Moves messages away from their uses. |
//! | `emit` | Splits what is too wide, places joins, and encodes. |
#![forbid(unsafe_code)]

mod allocate;
mod budget;
mod bundle;
mod coalesce;
mod constants;
mod container;
mod emit;
mod flow;
mod interface;
mod library;
mod liveness;
mod lower;
mod machine;
mod order;
mod schedule;
mod select;
mod spill;

use std::ops::RangeInclusive;

pub use container::zebin;
use cruller_gen9_isa::layout::{self, Kernel};
use cruller_gen9_isa::{REGISTER_COUNT, decode, listing};
use cruller_ir::kernel::Query;
use cruller_ir::{FunctionId, GlobalId, Module, Op};
use cruller_opt::runner::{inspect, prints, timed};
use cruller_opt::{KERNEL, Launch, TargetDescription, extract, optimize_kernel, place_private_arrays};
pub use cruller_opt::{Place, Placement};
use rustc_hash::FxHashMap;

/// The work-items in a sub-group. A kernel that can tell is always compiled this wide.
pub const SUB_GROUP_SIZE: u8 = 16;

const TARGET: TargetDescription =
    TargetDescription { lower_printf: false, small_unroll: 320, ..TargetDescription::SCALAR };

/// Says what the kernel needs that Gen9 lacks.
pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Reaches buffers through the binding table. Each pointer argument must then be the start of at most 4 GiB.
    pub binds_buffers: bool,
    /// Gives the `printf` buffer an entry too, which a zebin cannot ask for.
    pub binds_printf_buffer: bool,
    /// How many registers to use. Fewer than all force narrow code and spills.
    pub registers: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { binds_buffers: true, binds_printf_buffer: false, registers: REGISTER_COUNT }
    }
}

#[derive(Clone, Debug)]
pub struct Compiled {
    /// What it was compiled from.
    pub function: FunctionId,
    pub kernel: Kernel,
    /// What the kernel's relocations refer to.
    pub symbols: Vec<Symbol>,
    /// Where the private arrays with run-time indices went.
    pub placements: Vec<Placement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub global: GlobalId,
    /// The address is only handed to `printf`, so it is the host that must be able to read it.
    pub is_printed: bool,
}

impl Compiled {
    /// The code in the notation of Intel's assembler.
    pub fn listing(&self) -> String {
        listing(&decode(&self.kernel.code).expect("what is encoded can be decoded"))
    }
}

/// One way to compile a kernel.
#[derive(Clone, Copy)]
struct Attempt {
    width: u8,
    /// Gives up hoisting, arrays in registers and the order of the source, to keep fewer values alive.
    is_frugal: bool,
    may_spill: bool,
}

/// Compiles one kernel of a module of top IR.
pub fn compile(program: &Module, kernel: FunctionId, options: &Options) -> Result<Compiled> {
    let mut module = extract(program, kernel);
    let mut compiled =
        compile_alone(&mut module, options).map_err(|cause| format!("kernel `{}` {cause}", program[kernel].name))?;
    let originals: FxHashMap<&str, GlobalId> = program.globals.iter().map(|(id, global)| (&*global.name, id)).collect();
    compiled.symbols.iter_mut().for_each(|symbol| symbol.global = originals[&*module[symbol.global].name]);
    Ok(Compiled { function: kernel, ..compiled })
}

fn compile_alone(module: &mut Module, options: &Options) -> Result<Compiled> {
    let sees_width = |op| matches!(op, Op::Query(Query::MaxSubgroupSize) | Op::SubgroupShuffle | Op::SubgroupBallot);
    let has_sub_groups =
        module.functions.values().flat_map(|function| function.nodes.values()).any(|node| sees_width(node.op));
    let group_size = module[KERNEL].kernel.as_ref().and_then(|kernel| kernel.required_group_size);
    library::use_hardware(module)?;
    let launch = Launch { query: &|query, axis| answers(query, axis, group_size), arguments: &[] };
    optimize_kernel(module, &TARGET, &launch);
    let budget = budget::for_private_arrays(module, group_size);
    let mut placements = place_private_arrays(module, KERNEL, &TARGET, &launch, budget);

    let attempts = [
        Attempt { width: SUB_GROUP_SIZE, is_frugal: false, may_spill: false },
        Attempt { width: SUB_GROUP_SIZE, is_frugal: true, may_spill: has_sub_groups },
        Attempt { width: 8, is_frugal: true, may_spill: true },
    ];
    for attempt in &attempts[..3 - usize::from(has_sub_groups)] {
        if let Some(compiled) = generate(module, options, *attempt)? {
            if prints("gen9") {
                eprintln!("; {} at SIMD{}\n{}", compiled.kernel.name, attempt.width, compiled.listing());
            }
            for placement in placements.iter_mut().filter(|it| attempt.is_frugal && it.place == Place::IndexedRegisters)
            {
                placement.place = Place::Crowded;
            }
            return Ok(Compiled { placements, ..compiled });
        }
    }
    Err("needs more registers or private memory than a thread has".into())
}

/// Intel's runtime describes a range in 32 bits.
fn answers(query: Query, axis: usize, group_size: Option<[u32; 3]>) -> RangeInclusive<u64> {
    let required = group_size.map(|size| u64::from(size[axis]));
    let largest = required.unwrap_or(layout::MAX_GROUP_SIZE as u64);
    match query {
        Query::LocalId => 0..=largest - 1,
        Query::LocalSize => 1..=largest,
        Query::EnqueuedLocalSize => required.unwrap_or(1)..=largest,
        Query::MaxSubgroupSize => SUB_GROUP_SIZE.into()..=SUB_GROUP_SIZE.into(),
        _ => 0..=u32::MAX.into(),
    }
}

/// `None` if the kernel does not fit.
fn generate(module: &Module, options: &Options, attempt: Attempt) -> Result<Option<Compiled>> {
    let mut lowered = timed("gen9-lower", || lower::lower(module, options, attempt))?;
    if attempt.is_frugal {
        timed("gen9-order", || order::shorten_lifetimes(&mut lowered.function));
    }
    inspect("gen9-lower", module, &lowered.function);
    let (mut code, mut kernel) = timed("gen9-select", || select::select(&lowered, attempt.width));
    timed("gen9-coalesce", || coalesce::coalesce(&mut code));
    constants::pair_constants(&mut code);
    let allocation = timed("gen9-allocate", || allocate::allocate(&mut code, options.registers, attempt.may_spill));
    let Some(spilled) = allocation else { return Ok(None) };
    let scratch = spilled + lowered.interface.private_size * usize::from(attempt.width);
    if scratch > layout::SCRATCH_SIZE {
        return Ok(None);
    }
    kernel.scratch = if scratch == 0 { 0 } else { scratch.next_power_of_two().max(1024) as u32 };
    timed("gen9-flow", || flow::shorten_branches(&mut code));
    timed("gen9-schedule", || schedule::schedule(&mut code.items));
    (kernel.code, kernel.relocations) = timed("gen9-emit", || emit::emit(&code));
    Ok(Some(Compiled { function: KERNEL, kernel, symbols: lowered.interface.symbols, placements: Vec::new() }))
}
