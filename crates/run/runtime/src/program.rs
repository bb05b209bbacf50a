//! Programs: a built module, the memory of its variables, and its kernels.

use std::sync::Arc;

use cruller_kernel::{Compiled, Form, Options, Source};

use crate::globals::Globals;
use crate::{Error, Kernel, Result};

/// A program that is ready to run on any device. Machine code is made for a kernel when it is first launched.
pub struct Program {
    kernels: Vec<Arc<Kernel>>,
    globals: Arc<Globals>,
}

impl Program {
    /// Builds OpenCL C source, with options as `clBuildProgram` takes them.
    pub fn build(source: &str, options: &str) -> Result<Program> {
        Program::load(&Compiled::build(Source::opencl_c(source), &Options::parse(options)?)?)
    }

    /// Gives a built program, from whatever source, its own copy of its variables.
    pub fn load(built: &Compiled) -> Result<Program> {
        if built.form() != Form::Executable {
            return Err(Error::Build("the program has not been linked".into()));
        }
        let module = built.module();
        let globals = Arc::new(Globals::new(module)?);
        let kernel = |(id, _)| Arc::new(Kernel::new(module.clone(), id, globals.clone(), built.needs_uniform_groups()));
        Ok(Program { kernels: module.kernels().map(kernel).collect(), globals })
    }

    /// In the order of the source.
    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Result<Arc<Kernel>> {
        self.kernels.iter().find(|kernel| kernel.name() == name).cloned().ok_or(Error::NoSuchKernel)
    }

    /// The bytes that its variables in the global address space take.
    pub fn variables_size(&self) -> usize {
        self.globals.variables_size()
    }
}
