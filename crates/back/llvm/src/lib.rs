//! Writes kernels as the text of LLVM IR, which `llc` and `lld` turn into an AMD code object with no ROCm library.
//!
//! | Phase | Why |
//! |---|---|
//! | `opt` | Inlines the builtins and leaves scalar code. `llc` joins neighbouring accesses again. |
//! | `budget` | Says what private arrays may take of the registers and local memory, so that they need no scratch. |
//! | `function` | Turns regions into basic blocks, and each op into instructions that are defined for every operand. |
//! | `variables` | Writes the program's data. |
#![forbid(unsafe_code)]

mod budget;
mod function;
mod syntax;
mod variables;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use cruller_ir::kernel::Query;
use cruller_ir::{FunctionId, Inline, Module};
pub use cruller_opt::Placement;
use cruller_opt::runner::timed;
use cruller_opt::{KERNEL, Launch, TargetDescription, extract, optimize_kernel, own_local_bytes, place_private_arrays};

/// The most work-items that the hardware has in a group.
pub const MAX_GROUP_SIZE: u32 = 1024;

/// A call costs a stack in scratch memory, so nearly everything is inlined.
const TARGET: TargetDescription =
    TargetDescription { lower_printf: false, inline_growth: 60_000, ..TargetDescription::SCALAR };

const HEADER: &str = "\
target datalayout = \"e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-\
p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-\
S32-A5-G1-ni:7:8:9\"
target triple = \"amdgcn-amd-amdhsa\"
";

/// The version fixes the layout of the hidden arguments.
const FOOTER: &str = "\
!llvm.module.flags = !{!0}
!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}
";

/// Says what a kernel needs that the target lacks.
pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The most work-items in a group of a kernel that requires no size.
    pub group_size: u32,
    /// Moves private arrays to registers or local memory. Otherwise they are left to LLVM.
    pub places_arrays: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { group_size: 256, places_arrays: true }
    }
}

/// A module of LLVM IR.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub text: String,
    /// One for each kernel, in order.
    pub reports: Vec<Report>,
}

/// What a kernel was compiled for, and what it takes.
#[derive(Clone, Debug)]
pub struct Report {
    /// The most work-items in a group.
    pub group_size: u32,
    /// The local memory of its variables and private arrays, with the worst padding.
    pub local_bytes: u64,
    /// Where the private arrays with run-time indices went.
    pub placements: Vec<Placement>,
}

/// What the kernels of a module share. Each line is kept once, however many of them ask for it.
#[derive(Default)]
struct Output {
    variables: BTreeSet<String>,
    functions: String,
    declarations: BTreeSet<String>,
}

/// Compiles these kernels of a module of top IR.
pub fn compile(program: &Module, kernels: &[FunctionId], options: &Options) -> Result<Compiled> {
    let mut output = Output::default();
    let report = |&kernel: &FunctionId| {
        add_kernel(extract(program, kernel), options, &mut output)
            .map_err(|cause| format!("kernel `{}` {cause}", program[kernel].name))
    };
    let reports = kernels.iter().map(report).collect::<Result<_>>()?;
    let [variables, declarations] = [output.variables, output.declarations].map(String::from_iter);
    Ok(Compiled { text: format!("{HEADER}\n{variables}{}\n{declarations}\n{FOOTER}", output.functions), reports })
}

fn add_kernel(mut module: Module, options: &Options, output: &mut Output) -> Result<Report> {
    let kernel = module[KERNEL].kernel.as_ref().ok_or("is not a kernel")?;
    if let Some(image) = kernel.arguments.iter().find(|argument| argument.kind.is_image()) {
        return Err(format!("takes the image `{}`, and LLVM IR is written without images", image.name));
    }
    let required = kernel.required_group_size;
    let group_size = required.map_or(options.group_size, |sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    if !(1..=MAX_GROUP_SIZE).contains(&group_size) {
        return Err(format!("must have groups of 1 to {MAX_GROUP_SIZE} work-items"));
    }

    // The library keeps its rare paths out of line, which here would give every kernel that has one a stack.
    for function in module.functions.values_mut().filter(|function| function.inline == Inline::Never) {
        function.inline = Inline::Auto;
    }
    let query = |query, axis: usize| answers(query, required.map(|sizes| sizes[axis]), group_size);
    let launch = Launch { query: &query, arguments: &[] };
    optimize_kernel(&mut module, &TARGET, &launch);
    let mut placements = Vec::new();
    if options.places_arrays {
        let budget = budget::for_private_arrays(&module, group_size);
        placements = place_private_arrays(&mut module, KERNEL, &TARGET, &launch, budget);
    }

    for id in module.globals.keys() {
        output.variables.insert(variables::definition(&module, id)?);
    }
    for id in module.functions.keys() {
        let text = timed("llvm", || function::definition(&module, id, group_size, &mut output.declarations))?;
        output.functions += &text;
    }
    Ok(Report { group_size, local_bytes: own_local_bytes(&module), placements })
}

/// A dispatch describes its range in 32 bits, and the offset in 64.
fn answers(query: Query, required: Option<u32>, group_size: u32) -> RangeInclusive<u64> {
    let largest = u64::from(required.unwrap_or(group_size));
    match query {
        Query::LocalId => 0..=largest - 1,
        Query::LocalSize => 1..=largest,
        Query::EnqueuedLocalSize => required.unwrap_or(1).into()..=largest,
        Query::MaxSubgroupSize => 32..=64,
        Query::GlobalId | Query::GlobalOffset => 0..=u64::MAX,
        _ => 0..=u32::MAX.into(),
    }
}
