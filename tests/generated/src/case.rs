//! One kernel with its inputs, and the ways to run it.

mod amdgcn;

use std::error::Error;

use cruller_interpret::{self as interpret, Machine, Range};
use cruller_ir::kernel::Query;
use cruller_ir::{Flags, Function, Module, Op, Type};
use cruller_kernel::cpu::Isa;
use cruller_kernel::{Compiled, Options, Source};
use cruller_opt::{Coarsener, CountedLoop, Grid, KERNEL, KnownArgument, Launch, PrivateBudget, TargetDescription};
use cruller_runtime::{Argument, Buffer, Context, Device, NdRange, Program, Queue, QueueOptions};
use fastrand::Rng;

use crate::generate::{COUNTERS, INPUT_MASK, INPUT_REACH, SLOTS, STRIP, Setting};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The kernel's pointer parameters, in order.
const BUFFERS: [&str; 8] = ["words", "reals", "rows", "twin", "columns", "counters", "sums", "strips"];
const ROWS: usize = 2;
const TWIN: usize = 3;
/// The size of `long16`.
const WIDEST: usize = 128;

/// The contents of each buffer.
pub type Memory = Vec<Vec<u8>>;

pub struct Case {
    setting: Setting,
    compiled: Compiled,
    memory: Memory,
    /// The bytes of the parameters that are passed by value.
    values: [Vec<u8>; 3],
    rng: Rng,
}

impl Case {
    pub fn new(seed: u64, source: &str, setting: Setting) -> Result<Self> {
        let version = if setting.is_version_2 { "2.0" } else { "1.2" };
        let options = Options::parse(&format!("-w -cl-std=CL{version} -cl-fp32-correctly-rounded-divide-sqrt"))?;
        // The interpreter fuses what a processor without the instruction would not.
        let pragma = if Isa::detect().is_none_or(Isa::has_fma) { "" } else { "#pragma OPENCL FP_CONTRACT OFF\n" };
        let compiled = Compiled::build(Source::opencl_c(&format!("{pragma}{source}")), &options)?;
        let (mut rng, items) = (Rng::with_seed(!seed), setting.global.iter().product::<usize>());
        let input_words = (items * INPUT_REACH + INPUT_MASK + 2) * WIDEST / 4;
        // Whole kilobytes repeat, since filling the inputs would otherwise take longer than the kernel.
        let mut fill = |words: usize, make: fn(&mut Rng) -> u32| {
            let period: Vec<u8> = (0..words.min(1021)).flat_map(|_| make(&mut rng).to_le_bytes()).collect();
            let mut bytes = period.repeat(words.div_ceil(period.len() / 4));
            bytes.truncate(words * 4);
            bytes
        };
        let word = |rng: &mut Rng| [rng.u32(..), rng.u32(..), rng.u32(..20), rng.i32(-300..300) as u32][rng.usize(..4)];
        // These bits make a modest number as a float, and in pairs as a double.
        let real = |rng: &mut Rng| (rng.i32(-400..400) as f32 / 32.0).to_bits();
        let cells = |ty: crate::generate::Type| items * SLOTS * ty.bytes() / 4;
        let sizes = [
            input_words,
            input_words,
            cells(setting.row),
            cells(setting.row),
            cells(setting.column),
            COUNTERS,
            items,
            items * STRIP,
        ];
        let memory = sizes
            .iter()
            .enumerate()
            .map(|(index, &words)| fill(words, if index % 5 == 0 { word } else { real }))
            .collect();
        let values = [(items as u32).to_le_bytes().into(), fill(1, |rng| rng.u32(..)), fill(3, word)];
        Ok(Self { setting, compiled, memory, values, rng })
    }

    /// The buffer that a parameter points to.
    fn buffer_of(&self, parameter: usize) -> usize {
        if parameter == TWIN && self.setting.overlaps { ROWS } else { parameter }
    }

    fn range(&self) -> Range {
        let wide = |sizes: &[usize]| sizes.iter().map(|&size| size as u64).collect::<Vec<_>>();
        let mut range = Range::new(&wide(&self.setting.global), &wide(self.setting.local.as_deref().unwrap_or(&[1])));
        range.offset[..self.setting.offset.len()].copy_from_slice(&wide(&self.setting.offset));
        range
    }

    /// Interprets the IR as the front end made it.
    pub fn expected(&self) -> Result<Memory> {
        let module = self.compiled.module();
        self.interpret(module, module.kernels().next().ok_or("there is no kernel")?.1)
    }

    fn interpret(&self, module: &Module, kernel: &Function) -> Result<Memory> {
        self.interpret_over(module, kernel, &self.range())
    }

    fn interpret_over(&self, module: &Module, kernel: &Function, range: &Range) -> Result<Memory> {
        let program = interpret::Program::new(module, kernel)?;
        let mut machine = Machine::new(&program);
        let buffers: Vec<_> =
            BUFFERS.iter().zip(&self.memory).map(|(name, bytes)| machine.buffer(name, bytes)).collect();
        let pointers =
            (0..BUFFERS.len()).map(|parameter| interpret::Argument::Pointer(buffers[self.buffer_of(parameter)]));
        let arguments: Vec<_> =
            pointers.chain(self.values.iter().map(|bytes| interpret::Argument::Bytes(bytes))).collect();
        machine.run(&arguments, range)?;
        Ok(buffers.iter().map(|&buffer| machine.contents(buffer)).collect())
    }

    /// Interprets the optimised IR, for a target and with facts that the seed chooses.
    pub fn optimized(&self) -> Result<Memory> {
        let (mut rng, range, module) = (self.rng.clone(), self.range(), self.compiled.module());
        let mut module = cruller_opt::extract(module, module.kernels().next().ok_or("there is no kernel")?.0);
        let target = if rng.u8(..4) == 0 { TargetDescription::PORTABLE } else { TargetDescription::SCALAR };
        let kernel = &mut module[KERNEL];
        for (index, param) in kernel.params().to_vec().into_iter().enumerate().take(BUFFERS.len()) {
            let overlaps = self.setting.overlaps && (index == ROWS || index == TWIN);
            kernel[param].flags.set(Flags::RESTRICT, !overlaps && rng.u8(..8) > 0);
        }
        let query = |query, axis: usize| match query {
            Query::GlobalId => range.offset[axis]..=range.offset[axis] + range.global_size[axis] - 1,
            Query::LocalId => 0..=range.local_size[axis] - 1,
            Query::GlobalSize => range.global_size[axis]..=range.global_size[axis],
            _ => 0..=u64::from(u32::MAX >> 1),
        };
        let mut arguments = [KnownArgument::Unknown; BUFFERS.len() + 1];
        arguments[BUFFERS.len()] = KnownArgument::Bits(range.global_size.iter().product());
        let launch = if rng.bool() { Launch { query: &query, arguments: &arguments } } else { Launch::ANY };
        cruller_opt::optimize_kernel(&mut module, &target, &launch);
        let range = coarsen(&mut module, &target, self.range(), &mut rng);
        if rng.bool() {
            let group_size = range.local_size.iter().product::<u64>() as u32 + rng.u32(..3);
            let local_bytes = u64::from(group_size) * rng.u64(..400);
            let (few_elements, registers) = (rng.u32(..10), rng.u32(..40));
            let budget = PrivateBudget { few_elements, registers, indexed_registers: 0, local_bytes, group_size };
            cruller_opt::place_private_arrays(&mut module, KERNEL, &target, &Launch::ANY, budget);
        }

        let (mut kernel, mut loops) = (module[KERNEL].clone(), Vec::new());
        kernel.walk(kernel.body, &mut |value| {
            let label = CountedLoop::recognize(&kernel, value).and(kernel[value].op.label());
            loops.extend(label.filter(|_| rng.u8(..3) == 0).map(|label| (label, rng.u32(2..5))));
        });
        if !loops.is_empty() {
            cruller_opt::unroll_partly(&module, &target, &mut kernel, &loops);
        }
        cruller_ir::verify_function(&module, &kernel)?;
        if target.scalarize {
            module.functions.values().try_for_each(check_scalar)?;
        }
        self.interpret_over(&module, &kernel, &range)
    }

    /// Interprets what comes of writing the kernel as SPIR-V and reading that.
    pub fn through_spirv(&self) -> Result<Memory> {
        let kernels: Vec<_> = self.compiled.module().kernels().map(|(id, _)| id).collect();
        let bytes = cruller_kernel::spirv::write(self.compiled.module(), &kernels)?;
        let again = Compiled::build(Source::spirv(&bytes), &Options::parse("")?)?;
        self.interpret(again.module(), again.module().kernels().next().ok_or("there is no kernel")?.1)
    }

    pub fn on_device(&self, device: &'static Device) -> Result<Memory> {
        let queue = Queue::new(&Context::new(&[device]), device, QueueOptions::default())?;
        let buffers =
            self.memory.iter().map(|bytes| Buffer::from_slice(bytes)).collect::<cruller_runtime::Result<Vec<_>>>()?;
        let pointers = (0..BUFFERS.len()).map(|parameter| Argument::from(&buffers[self.buffer_of(parameter)]));
        let arguments: Vec<_> =
            pointers.chain(self.values.iter().map(|bytes| Argument::Value(bytes[..].into()))).collect();
        let range = NdRange::new(&self.setting.global).with_offset(&self.setting.offset);
        let range = self.setting.local.as_ref().map_or(range, |local| range.with_local(local));
        queue.launch(&Program::load(&self.compiled)?.kernel("run")?, &arguments, range)?;
        let mut memory = self.memory.clone();
        buffers.iter().zip(&mut memory).try_for_each(|(buffer, bytes)| queue.read(buffer, 0, bytes))?;
        Ok(memory)
    }
}

/// May join groups, as for a GPU. Gives the range that the kernel then needs.
fn coarsen(module: &mut Module, target: &TargetDescription, mut range: Range, rng: &mut Rng) -> Range {
    let groups = [0, 1, 2].map(|axis| (range.global_size[axis] / range.local_size[axis]) as u32);
    let grid = Grid { groups, group_size: range.local_size.map(|size| size as u32), local_argument_bytes: 0 };
    let is_whole = (0..3).all(|axis| range.global_size[axis].is_multiple_of(range.local_size[axis]));
    let coarsener = Coarsener::new(module, grid);
    if is_whole && coarsener.is_possible() && rng.bool() {
        let factors = groups.map(|count| rng.u32(1..=count.min(3)));
        cruller_opt::coarsen_kernel(module, target, &Launch::ANY, &coarsener, factors);
        range.global_size =
            [0, 1, 2].map(|axis| u64::from(groups[axis].div_ceil(factors[axis])) * range.local_size[axis]);
    }
    range
}

/// Checks what [`TargetDescription::SCALAR`] promises a back end.
fn check_scalar(function: &Function) -> Result<()> {
    let is_narrow = |ty: Type| matches!(ty.bytes(), 1 | 2) && !ty.is_bool();
    let mut offender = None;
    function.walk(function.body, &mut |value| {
        let node = &function[value];
        let results = node.op.label().map_or(&[][..], |label| &function[label].results);
        let mut types = node.args.iter().chain(results).chain([&value]).map(|&value| function.ty(value));
        let takes_narrow =
            matches!(node.op, Op::Load(_) | Op::Store(_) | Op::Call(_) | Op::Trunc | Op::ZExt | Op::SExt);
        if matches!(node.op, Op::MemCopy(..) | Op::MemZero(..))
            || types.any(|ty| ty.is_vector() || is_narrow(ty) && !takes_narrow)
        {
            offender = Some(node.op);
        }
    });
    offender.map_or(Ok(()), |op| Err(format!("`{op}` is not lowered").into()))
}

/// Names the first word that differs.
pub fn compare(expected: &Memory, actual: &Memory) -> Result<()> {
    for ((name, expected), actual) in
        BUFFERS.iter().zip(expected).zip(actual).filter(|(pair, actual)| pair.1 != *actual)
    {
        let words = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>();
        let differing = words(expected).into_iter().zip(words(actual)).enumerate().find(|(_, (a, b))| a != b);
        if let Some((index, (expected, actual))) = differing {
            return Err(format!("word {index} of `{name}` is {actual:#x}, not {expected:#x}").into());
        }
    }
    Ok(())
}
