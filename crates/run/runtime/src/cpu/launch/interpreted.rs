//! Runs the vector IR in the interpreter, in place of its machine code, for `CRULLER_DEBUG=interpret`.
//!
//! That checks every wide access against its object, and tests sixteen lanes on a processor that has only eight.

use cruller_interpret::{Argument, Fault, Machine, Program};
use cruller_ir::Space;
use cruller_kernel::cpu::{self, BUFFER_PADDING, SCRATCH_PADDING, Vectorized};
use cruller_kernel::guarded;

use super::inputs::Inputs;
use super::shape::{Geometry, Part};
use crate::launch::Launch;
use crate::reference::{lend, lend_launch};
use crate::{Buffer, Error, Result};

pub fn run_part(launch: &Launch, geometry: &Geometry, part: &Part) -> Result<()> {
    let (kernel, addresses) = (launch.kernel, launch.kernel.globals().addresses());
    let compile = || Ok(cpu::compile(kernel.module(), kernel.function(), &part.specialization, &|id| addresses[id]));
    let vectorized = guarded(compile).map_err(|error| Error::Launch(error.to_string().into()))?.vectorized;
    let inputs = Inputs::new(launch, geometry, part, &vectorized.interface);
    interpret(launch, &vectorized, &inputs, part).map_err(|fault| Error::Fault(fault.to_string().into()))
}

fn interpret(launch: &Launch, code: &Vectorized, inputs: &Inputs, part: &Part) -> std::result::Result<(), Fault> {
    let (interface, grid) = (&code.interface, part.bounds.grid(&code.interface));
    let program = Program::new(&code.module, &code.module[code.entry])?;
    let mut machine = Machine::new(&program);
    lend_launch(&mut machine, launch);
    let buffers = launch.arguments.iter().filter(|argument| argument.is_own()).filter_map(crate::Argument::buffer);
    let globals = launch.kernel.module().globals.iter().map(|(id, global)| {
        let start = launch.kernel.globals().addresses()[id] as usize;
        start..start + global.size as usize
    });
    for object in buffers.map(Buffer::addresses).chain(globals) {
        lend(
            &mut machine,
            "padded memory",
            Space::Constant,
            object.start.saturating_sub(BUFFER_PADDING)..object.end + BUFFER_PADDING,
        );
    }
    let by_value = inputs.structs.iter().map(|bytes| (bytes.as_ptr().expose_provenance(), bytes.len()));
    for (start, size) in by_value {
        lend(&mut machine, "a struct argument", Space::Constant, start..start + size);
    }
    let mut place = |name, bytes: &[u8]| Argument::Bits(machine.buffer(name, bytes).address());
    let scratch = |bytes: u64| vec![0xa5; (bytes + SCRATCH_PADDING) as usize];
    let words = place("inputs", bytemuck::cast_slice(&inputs.words));
    let shared = place("shared scratch", &scratch(inputs.shared_bytes));
    let private = place("private scratch", &scratch(interface.private_bytes));
    let mut outcome = Ok(());
    grid.for_each_tile(0..grid.cells(), |tile| {
        let tile = Argument::Bits(machine.buffer("tile", bytemuck::cast_slice(&tile[..])).address());
        if outcome.is_ok() {
            outcome = machine.call(&[words, shared, private, tile]).map(drop);
        }
    });
    outcome
}
