//! Kernels: what one takes, what it needs, and whether a launch suits it.

use std::sync::{Arc, OnceLock};

use cruller_ir::kernel::{self as ir, ArgumentKind};
use cruller_ir::{EntitySet, FunctionId, Module, Op, Space, Type};

use crate::globals::Globals;
use crate::{Argument, ChannelOrder, Error, Image, ImageKind, NdRange, Result, cpu, cuda, gen9};

/// One kernel of a program. It holds no arguments, so any number of threads can launch it at once.
pub struct Kernel {
    module: Arc<Module>,
    function: FunctionId,
    globals: Arc<Globals>,
    needs_uniform_groups: bool,
    needs: OnceLock<Needs>,
    cpu_variants: cpu::Variants,
    cuda_variants: cuda::Variants,
    gen9_variants: gen9::Variants,
}

/// What a kernel and the functions that it calls use, as the source has it.
#[derive(Default)]
struct Needs {
    local_memory: usize,
    private_memory: usize,
    prints: bool,
}

impl Kernel {
    pub(crate) fn new(
        module: Arc<Module>,
        function: FunctionId,
        globals: Arc<Globals>,
        needs_uniform_groups: bool,
    ) -> Kernel {
        let (needs, cpu_variants, cuda_variants, gen9_variants) = Default::default();
        Kernel { module, function, globals, needs_uniform_groups, needs, cpu_variants, cuda_variants, gen9_variants }
    }

    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.module[self.function].name
    }

    /// Its parameters and attributes.
    pub fn signature(&self) -> &ir::Kernel {
        self.module[self.function].kernel.as_deref().expect("a kernel has a signature")
    }

    /// What a pointer parameter points into. Images are global, and everything else is private.
    pub fn space_of(&self, index: usize) -> Space {
        let function = &self.module[self.function];
        match (self.signature().arguments[index].kind, function.ty(function.params()[index])) {
            (ArgumentKind::Pointer, Type::Ptr(space)) => space,
            (kind, _) if kind.is_image() => Space::Global,
            _ => Space::Private,
        }
    }

    /// The bytes of its `local` variables, which a group needs besides those of its arguments.
    pub fn local_memory_size(&self) -> usize {
        self.needs().local_memory
    }

    /// The bytes of its private variables. Most end up in registers.
    pub fn private_memory_size(&self) -> usize {
        self.needs().private_memory
    }

    /// How long its launches have spent on making the machine code that it keeps.
    pub fn compile_time(&self) -> std::time::Duration {
        self.cpu_variants.compile_time()
    }

    /// Whether the parameter at `index` can take `argument`.
    pub fn check_argument(&self, index: usize, argument: &Argument) -> Result<()> {
        let parameter = self.signature().arguments.get(index).ok_or(Error::ArgumentCount)?;
        let is_local = || self.space_of(index) == Space::Local;
        let sized = |is_right| if is_right { Ok(()) } else { Err(Error::ArgumentSize(index)) };
        match (parameter.kind, argument) {
            (ArgumentKind::Value | ArgumentKind::Struct, Argument::Value(bytes)) => {
                sized(bytes.len() == parameter.size as usize)
            }
            (ArgumentKind::Pointer, Argument::Buffer(_) | Argument::Pointer { .. }) if !is_local() => Ok(()),
            (ArgumentKind::Pointer, &Argument::Local(size)) if is_local() => sized(size > 0),
            (ArgumentKind::Sampler, Argument::Sampler(_)) => Ok(()),
            (kind, Argument::Image(image)) if takes_image(kind, image) => Ok(()),
            _ => Err(Error::ArgumentKind(index)),
        }
    }

    /// Gives the bytes of local memory that a group needs with these arguments.
    pub(crate) fn check_arguments(&self, arguments: &[Argument]) -> Result<usize> {
        if arguments.len() != self.signature().arguments.len() {
            return Err(Error::ArgumentCount);
        }
        let mut local_memory = self.local_memory_size();
        for (index, argument) in arguments.iter().enumerate() {
            self.check_argument(index, argument)?;
            if let &Argument::Local(size) = argument {
                local_memory = local_memory.saturating_add(size);
            }
        }
        Ok(local_memory)
    }

    /// Also fills in the required group size.
    pub(crate) fn check_range(&self, mut range: NdRange) -> Result<NdRange> {
        let product = |sizes: [usize; 3]| sizes.into_iter().try_fold(1, usize::checked_mul);
        let wraps = (0..3).any(|axis| range.offset[axis].checked_add(range.global[axis]).is_none());
        if !(1..=3).contains(&range.dimensions) || wraps || product(range.global).is_none() {
            return Err(Error::InvalidRange);
        }
        let required = self.signature().required_group_size.map(|size| size.map(|side| side as usize));
        range.local = range.local.or(required);
        let is_valid = |local| {
            required.is_none_or(|required| local == required)
                && product(local).is_some_and(|items| items > 0)
                && (!self.needs_uniform_groups || (0..3).all(|axis| range.global[axis].is_multiple_of(local[axis])))
        };
        if range.global.contains(&0) || range.local.is_none_or(is_valid) {
            Ok(range)
        } else {
            Err(Error::InvalidGroupSize)
        }
    }

    /// The whole program, as top IR.
    pub(crate) fn module(&self) -> &Arc<Module> {
        &self.module
    }

    pub(crate) fn function(&self) -> FunctionId {
        self.function
    }

    pub(crate) fn globals(&self) -> &Globals {
        &self.globals
    }

    pub(crate) fn cpu_variants(&self) -> &cpu::Variants {
        &self.cpu_variants
    }

    pub(crate) fn cuda_variants(&self) -> &cuda::Variants {
        &self.cuda_variants
    }

    pub(crate) fn gen9_variants(&self) -> &gen9::Variants {
        &self.gen9_variants
    }

    pub(crate) fn prints(&self) -> bool {
        self.needs().prints
    }

    fn needs(&self) -> &Needs {
        self.needs.get_or_init(|| Needs::of(&self.module, self.function))
    }
}

impl Needs {
    fn of(module: &Module, kernel: FunctionId) -> Needs {
        let mut needs = Needs::default();
        let mut seen_globals = EntitySet::new();
        for (_, node) in module.reachable_nodes(kernel) {
            match node.op {
                Op::Global(id) if node.ty == Type::Ptr(Space::Local) && seen_globals.insert(id) => {
                    needs.local_memory = needs.local_memory.saturating_add(module[id].size as usize);
                }
                Op::Alloca(size, _) => needs.private_memory += size as usize,
                Op::Printf | Op::PrintfBuffer => needs.prints = true,
                _ => {}
            }
        }
        needs
    }
}

fn takes_image(parameter: ArgumentKind, image: &Image) -> bool {
    let is_depth = image.format().order == ChannelOrder::Depth;
    match image.kind() {
        ImageKind::D1 => parameter == ArgumentKind::Image1d,
        ImageKind::D1Buffer => parameter == ArgumentKind::Image1dBuffer,
        ImageKind::D1Array => parameter == ArgumentKind::Image1dArray,
        ImageKind::D2 => parameter == ArgumentKind::Image2d || is_depth && parameter == ArgumentKind::Image2dDepth,
        ImageKind::D2Array => {
            parameter == ArgumentKind::Image2dArray || is_depth && parameter == ArgumentKind::Image2dArrayDepth
        }
        ImageKind::D3 => parameter == ArgumentKind::Image3d,
    }
}
