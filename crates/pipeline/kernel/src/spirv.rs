//! Kernels from and to SPIR-V.

use cruller_ir::{FunctionId, Module};
use cruller_opencl_c::Library;
use cruller_opt::{Launch, TargetDescription, optimize_kernels};

pub use cruller_front_spirv::{holds_kernels, specialize};

use crate::{Error, Options, Result, Source, guarded};

/// Another compiler takes the result, and knows its device better.
const TARGET: TargetDescription =
    TargetDescription { lower_bulk_memory: true, small_unroll: 16, ..TargetDescription::PORTABLE };

pub(crate) fn read(source: Source, options: &Options, linkable: bool) -> Result<Module> {
    let options = options.for_front_end(linkable);
    let mut library = Library::new(&options);
    cruller_front_spirv::read_kernels(source.bytes, linkable, &mut |module, name, types| {
        library.find(module, name, types)
    })
    .map_err(|error| Error::Program(format!("error: {}: {error}\n", source.path)))
}

/// These kernels of a program, optimised, as a module that `clCreateProgramWithIL` takes.
pub fn write(program: &Module, kernels: &[FunctionId]) -> Result<Vec<u8>> {
    guarded(|| {
        let mut module = program.clone();
        cruller_back_spirv::prepare_kernels(&mut module);
        optimize_kernels(&mut module, kernels.to_vec(), &TARGET, &Launch::ANY);
        cruller_back_spirv::write_kernels(&module).map_err(|error| Error::Program(format!("error: {error}\n")))
    })
}
