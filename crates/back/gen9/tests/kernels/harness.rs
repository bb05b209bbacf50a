//! Gives a kernel awkward arguments, and runs it in each way that the back end can compile it.

use std::sync::Arc;

use cruller_gen9::{Compiled, Options, SUB_GROUP_SIZE, compile};
use cruller_gen9_isa::Model;
use cruller_gen9_sim::{Argument, Code, Image, Launch, Memory, Range};
use cruller_interpret::{self as interpret, Machine, Program};
use cruller_ir::kernel::{self, ArgumentKind, ImageDescriptor, sampler};
use cruller_ir::{Constant, Function, Module, Space, Type};
use cruller_kernel::Source;

/// Two groups, each of which leaves its last thread part empty.
const GROUP: u32 = 27;
const ITEMS: u32 = 2 * GROUP;
const BUFFER_SIZE: usize = 16 << 10;
const LOCAL_SIZE: usize = 1024;
const SAMPLER: u32 = sampler::ADDRESS_CLAMP | sampler::FILTER_NEAREST;
const PRELUDE: &str = "#define I get_global_id(0)\n#define L get_local_id(0)\n";

pub fn build(source: &str) -> Arc<Module> {
    let (text, options) = (format!("{PRELUDE}{source}"), cruller_kernel::Options::parse("-cl-std=CL3.0").unwrap());
    cruller_kernel::Compiled::build(Source::opencl_c(&text), &options)
        .unwrap_or_else(|error| panic!("{error}"))
        .module()
        .clone()
}

/// The kernel `k`.
pub fn compiled(module: &Module, options: &Options) -> cruller_gen9::Result<Compiled> {
    compile(module, module.find_function("k").unwrap(), options)
}

/// Words that make edge cases as integers, floats and halves of doubles, among random ones.
fn contents(seed: usize, size: usize) -> Vec<u8> {
    const AWKWARD: [u32; 12] =
        [0, 0, 1, 33, u32::MAX, u32::MAX, 1 << 31, i32::MAX as u32, 0x7F80_0000, 0x4004_0000, 0xC020_0000, 0x3FE0_0000];
    let mut rng = fastrand::Rng::with_seed(seed as u64);
    let words =
        std::iter::repeat_with(move || if rng.bool() { rng.u32(..) } else { AWKWARD[rng.usize(..AWKWARD.len())] });
    words.flat_map(u32::to_le_bytes).take(size).collect()
}

/// Eight texels along each axis that it has, of four unsigned bytes.
fn descriptor(kind: ArgumentKind, data: u64) -> ImageDescriptor {
    let height = if kind.image_dimensions() > 1 { 8 } else { 1 };
    let depth = if kind.image_dimensions() > 2 || kind.is_layered_image() { 8 } else { 1 };
    ImageDescriptor { data, row_pitch: 32, slice_pitch: 256, width: 8, height, depth, order: 0x10B5, data_type: 0x10DA }
}

/// Each argument, whether it is local memory, and its first contents.
fn arguments(function: &Function) -> impl Iterator<Item = (&kernel::Argument, bool, Vec<u8>)> {
    function.kernel.as_ref().unwrap().arguments.iter().enumerate().map(|(index, argument)| {
        let is_memory = argument.kind == ArgumentKind::Pointer || argument.kind.is_image();
        let is_local = function.ty(function.params()[index]) == Type::Ptr(Space::Local);
        (argument, is_local, contents(index, if is_memory { BUFFER_SIZE } else { argument.size as usize }))
    })
}

fn interpreted(module: &Module, function: &Function) -> Vec<Vec<u8>> {
    let program = Program::new(module, function).unwrap();
    let mut machine = Machine::new(&program);
    let given: Vec<_> = arguments(function).collect();
    let buffers: Vec<_> = given.iter().map(|(argument, _, bytes)| machine.buffer(&argument.name, bytes)).collect();
    let image = |(given, buffer): (&(&kernel::Argument, _, _), &interpret::Pointer)| {
        let it = descriptor(given.0.kind, buffer.address());
        let (wide, narrow) =
            ([it.data, it.row_pitch, it.slice_pitch], [it.width, it.height, it.depth, it.order, it.data_type, 0]);
        [wide.map(u64::to_le_bytes).as_flattened(), narrow.map(u32::to_le_bytes).as_flattened()].concat()
    };
    let images: Vec<_> = given.iter().zip(&buffers).map(image).collect();
    let arguments = given.iter().enumerate().map(|(index, (argument, is_local, bytes))| match argument.kind {
        _ if *is_local => interpret::Argument::Local(LOCAL_SIZE as u64),
        ArgumentKind::Pointer => interpret::Argument::Pointer(buffers[index]),
        ArgumentKind::Sampler => interpret::Argument::Bits(SAMPLER.into()),
        kind => interpret::Argument::Bytes(if kind.is_image() { &images[index] } else { bytes }),
    });
    let range = interpret::Range {
        subgroup_size: SUB_GROUP_SIZE.into(),
        ..interpret::Range::new(&[ITEMS.into()], &[GROUP.into()])
    };
    machine.run(&arguments.collect::<Vec<_>>(), &range).unwrap();
    buffers.into_iter().map(|buffer| machine.contents(buffer)).collect()
}

fn simulated(module: &Module, function: &Function, compiled: Compiled) -> Vec<Vec<u8>> {
    let initial = |symbol: &cruller_gen9::Symbol| {
        let mut bytes = vec![0; module[symbol.global].size as usize];
        if let Some(Constant::Bytes { data, .. }) = &module[symbol.global].initializer {
            bytes[..data.len()].copy_from_slice(data);
        }
        bytes
    };
    let mut globals: Vec<_> = compiled.symbols.iter().map(initial).collect();
    let globals: Vec<_> = globals.iter_mut().map(|bytes| Memory::new(bytes)).collect();
    let addresses: Vec<_> = globals.iter().map(|memory| memory.address()).collect();
    let code = Code::load(compiled.kernel, &addresses, Model::Broxton).unwrap();
    let mut given: Vec<_> = arguments(function).collect();
    let arguments = given.iter_mut().map(|(argument, is_local, bytes)| match argument.kind {
        _ if *is_local => Argument::Local(LOCAL_SIZE),
        ArgumentKind::Pointer => Argument::Buffer(Memory::new(bytes)),
        ArgumentKind::Sampler => Argument::Sampler(SAMPLER),
        kind if kind.is_image() => {
            Argument::Image(Image { kind, descriptor: descriptor(kind, 0), texels: Memory::new(bytes) })
        }
        _ => Argument::Bytes(bytes),
    });
    let (range, arguments) = (Range::new(&[ITEMS], &[GROUP]), arguments.collect::<Vec<_>>());
    code.run(&Launch { range, arguments: &arguments, other_memory: &globals, printf_buffer: Memory::default() })
        .unwrap();
    given.into_iter().map(|(_, _, bytes)| bytes).collect()
}

/// The kernel `k` leaves the same bytes as on the interpreter: as it is usually compiled, and with flat addresses and so
/// few registers that it is narrow and spills.
#[track_caller]
pub fn agrees(source: &str) {
    agrees_with(source, &[Options::default(), Options { binds_buffers: false, registers: 30, ..Options::default() }]);
}

#[track_caller]
pub fn agrees_with(source: &str, ways: &[Options]) {
    let module = build(source);
    let function = &module[module.find_function("k").unwrap()];
    let expected = interpreted(&module, function);
    for options in ways {
        let actual = simulated(&module, function, compiled(&module, options).unwrap());
        for (index, (expected, actual)) in expected.iter().zip(&actual).enumerate() {
            let difference = expected.chunks(8).zip(actual.chunks(8)).enumerate().find(|(_, (a, b))| a != b);
            assert_eq!(difference, None, "argument {index}, with {options:?}, of\n{source}");
        }
    }
}
