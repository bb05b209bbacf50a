//! The rest of the pipeline for the CPU: from a kernel's top IR to machine code for one kind of launch.

mod back_end;

use std::ops::RangeInclusive;

use cruller_ir::kernel::Query;
use cruller_ir::{Flags, FunctionId, Global, GlobalId, Module, Op, Type};
pub use cruller_lanes::Vectorized;
use cruller_lanes::vectorize;
use cruller_opt::{KERNEL, TargetDescription, extract, optimize_kernel, runner, split_contractions};
use smallvec::SmallVec;

pub use back_end::{Code, Executable, Isa};
pub use cruller_lanes::{
    BUFFER_PADDING, GroupUse, Input, Interface, Knowable, Layout, Plan, Report, SCRATCH_PADDING, SMALL_BUFFER,
    SMALL_RANGE, Shape, Tactics, Tiling,
};
pub use cruller_opt::KnownArgument;
pub use cruller_x86::Denormals;

/// Everything about a launch that its code depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Specialization {
    pub isa: Isa,
    pub shape: Shape,
    /// A bit for each of the first 64 arguments that shares no memory with another.
    pub disjoint: u64,
    /// The arguments of which something is known, with their indices.
    pub known: SmallVec<[(u32, KnownArgument); 4]>,
    /// A neighbour that an earlier compilation named, in place of the cost model's choice.
    pub plan: Option<Plan>,
}

impl Specialization {
    /// A large launch on separate buffers, for showing the code of a kernel that is not being run.
    pub fn typical(module: &Module, kernel: FunctionId, isa: Isa, group_size: Option<[u32; 3]>) -> Self {
        let (width, groups) = (isa.lanes().into(), GroupUse::of(module, kernel));
        let dimensions = dimensions(module, kernel);
        let group_size = typical_group_size(module, kernel, group_size);
        let range = std::array::from_fn(|dimension| if dimension < dimensions { 1 << (24 / dimensions) } else { 1 });
        let shape = match groups {
            GroupUse::None => Shape::of_items(width, range, [1; 3]),
            _ => Shape::of_groups(width, group_size, group_size, groups),
        };
        Self { isa, shape, disjoint: u64::MAX, known: SmallVec::new(), plan: None }
    }

    fn answers(&self, query: Query, dimension: usize) -> RangeInclusive<u64> {
        let exactly = |answer: u32| answer.into()..=answer.into();
        let size = match self.shape.tiling {
            Tiling::Groups(size) => size[dimension],
            Tiling::Items { .. } => self.shape.group_size[dimension],
        };
        match query {
            Query::LocalSize => exactly(size),
            Query::LocalId => 0..=u64::from(size) - 1,
            Query::EnqueuedLocalSize => exactly(self.shape.group_size[dimension]),
            Query::MaxSubgroupSize => exactly(self.shape.width),
            Query::GlobalOffset if !self.shape.has_origin => exactly(0),
            _ if self.shape.is_small => 0..=SMALL_RANGE,
            _ => 0..=u64::MAX,
        }
    }
}

/// The size that a kernel requires, or else the one that is asked for, or else a common one.
pub fn typical_group_size(module: &Module, kernel: FunctionId, asked: Option<[u32; 3]>) -> [u32; 3] {
    let required = module[kernel].kernel.as_ref().and_then(|kernel| kernel.required_group_size);
    required.or(asked).unwrap_or_else(|| [[256, 1, 1], [16, 16, 1], [16, 4, 4]][dimensions(module, kernel) - 1])
}

/// How many dimensions of its range a kernel asks about.
pub fn dimensions(module: &Module, kernel: FunctionId) -> usize {
    let asked = module.reachable_nodes(kernel).filter_map(|(function, node)| match node.op {
        Op::Query(_) => function.as_constant(*node.args.first()?),
        _ => None,
    });
    asked.max().map_or(1, |last| last.min(2) as usize + 1)
}

/// A kernel and what it calls as bottom IR, for any launch.
pub fn to_scalars(program: &Module, kernel: FunctionId) -> Module {
    let mut module = extract(program, kernel);
    optimize_kernel(&mut module, &TargetDescription::SCALAR, &cruller_opt::Launch::ANY);
    module
}

/// Whether `CRULLER_DEBUG` asks that even small launches get the best code, so that tests reach it.
pub fn is_always_hot() -> bool {
    runner::is_set("hot") || runner::setting("block").is_some()
}

/// Whether `CRULLER_DEBUG` asks that a launch get code for the values of its arguments at once, likewise.
pub fn always_knows_values() -> bool {
    runner::forces("values")
}

/// A kernel as code for a tile of its launch, before and after the back end.
pub struct Compilation {
    pub vectorized: Vectorized,
    pub code: Code,
}

/// `addresses` says where each of the program's globals outside local memory is.
pub fn compile(
    program: &Module,
    kernel: FunctionId,
    specialization: &Specialization,
    addresses: &dyn Fn(GlobalId) -> u64,
) -> Compilation {
    let vectorized = to_vectors(program, kernel, specialization, addresses);
    let flushes = program[kernel].kernel.as_ref().is_some_and(|kernel| kernel.flushes_denormals);
    let denormals = if flushes { Denormals::Flush } else { Denormals::Keep };
    let code = Code::new(&vectorized.module, vectorized.entry, specialization.isa, denormals);
    if runner::is_set("explain") {
        eprintln!("{:?} {:?}", vectorized.interface.plan, vectorized.interface.report.remarks);
    }
    if let Some(Err(error)) = runner::setting("dump").map(|path| std::fs::write(path, code.bytes())) {
        eprintln!("cannot dump the machine code: {error}");
    }
    Compilation { vectorized, code }
}

/// [`compile`], up to the back end.
pub fn to_vectors(
    program: &Module,
    kernel: FunctionId,
    specialization: &Specialization,
    addresses: &dyn Fn(GlobalId) -> u64,
) -> Vectorized {
    let mut module = runner::timed("extract", || extract(program, kernel));
    if !specialization.isa.has_fma() {
        module.functions.values_mut().for_each(split_contractions);
    }
    let function = &mut module[KERNEL];
    let mut arguments = vec![KnownArgument::Unknown; function.params().len()];
    specialization.known.iter().for_each(|&(index, known)| arguments[index as usize] = known);
    for (index, param) in function[function.body].params.clone().into_iter().enumerate() {
        let is_disjoint =
            matches!(function.ty(param), Type::Ptr(_)) && index < 64 && specialization.disjoint >> index & 1 == 1;
        function[param].flags.set(Flags::RESTRICT, is_disjoint);
    }
    let query = &|query, dimension| specialization.answers(query, dimension);
    let target = TargetDescription {
        barrier_unroll: Plan::barrier_unroll(specialization.plan.as_ref()),
        ..TargetDescription::SCALAR
    };
    optimize_kernel(&mut module, &target, &cruller_opt::Launch { query, arguments: &arguments });

    let originals: rustc_hash::FxHashMap<&str, GlobalId> =
        program.globals.iter().map(|(id, global)| (&*global.name, id)).collect();
    let address = |global: &Global| addresses(originals[&*global.name]);
    let vectorized = runner::timed("lanes", || {
        vectorize(&mut module, KERNEL, &specialization.shape, specialization.plan.as_ref(), &address)
    });
    vectorized.module.functions.values().for_each(|function| runner::inspect("lanes", &vectorized.module, function));
    vectorized
}

/// Whether `CRULLER_DEBUG` asks for the vector IR to be interpreted, which any processor can do at any width.
pub fn is_interpreted() -> bool {
    runner::is_set("interpret")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Compiled, Options, Source};

    #[test]
    fn only_a_call_of_fma_must_be_fused() {
        let source = "kernel void k(global float *x) { x[0] = mad(x[1], x[2], fma(x[3], x[4], x[5] * x[6] - x[7])); }";
        let mut module =
            Module::clone(Compiled::build(Source::opencl_c(source), &Options::default()).unwrap().module());
        let kernel = module.find_function("k").unwrap();
        let count = |module: &Module, op| module.reachable_nodes(kernel).filter(|(_, node)| node.op == op).count();
        assert_eq!(count(&module, Op::Fma), 3);
        split_contractions(&mut module[kernel]);
        assert_eq!([Op::Fma, Op::FMul, Op::FAdd].map(|op| count(&module, op)), [1, 2, 2]);
    }
}
