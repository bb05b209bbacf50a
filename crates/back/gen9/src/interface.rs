//! What a kernel gets from outside: its binding table, samplers, symbols, and the registers that it starts with.

use cruller_gen9_isa::layout::{Binding, Field, FieldKind, Kernel, LOCAL_MEMORY_SIZE, Sampler};
use cruller_gen9_isa::message::Surface;
use cruller_ir::kernel::{Argument, ArgumentKind};
use cruller_ir::{Function, GlobalId, Module, SecondaryMap, Space, Type, Value};

use crate::{Options, Result, Symbol};

/// Messages name a sampler in four bits.
const SAMPLER_COUNT: usize = 16;

/// What a parameter of the lowered function stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// A dword of `r0`.
    Header(u8),
    LocalId(u8),
    /// The part of a field that starts at this byte. As a pointer, the bytes of a struct.
    Field(FieldKey, u32),
    /// Where the work-item's private memory starts in scratch space.
    PrivateStart,
    /// A pointer to a private array that is kept in registers: its allocation, and its dwords.
    Array(Value, u32),
    /// A pointer to the start of a surface.
    Surface(Surface),
    /// A flat pointer to the symbol with this index.
    Symbol(usize),
    /// An image, by its place in the binding table.
    Image(u8, ArgumentKind),
}

impl Input {
    /// For a pointer: whether accesses through it need no message.
    pub fn is_in_registers(self) -> bool {
        matches!(self, Self::Field(..) | Self::Array(..))
    }
}

/// A field, and the argument that it tells of.
pub(crate) type FieldKey = (FieldKind, Option<u16>);

pub(crate) struct Interface {
    /// Has no code yet, and only the fields that must be there whether or not they are read.
    kernel: Kernel,
    pub symbols: Vec<Symbol>,
    pub local_offsets: SecondaryMap<GlobalId, u32>,
    /// In bytes, for each work-item.
    pub private_size: usize,
}

impl Interface {
    /// Images come first in the binding table, because buffers that are left out can still be reached.
    pub fn new(module: &Module, function: &Function, arguments: &[Argument], options: &Options) -> Result<Self> {
        let mut kernel = Kernel { name: function.name.clone(), local_id_axes: 3, ..Kernel::default() };
        let indexed = || (0..).zip(arguments.iter().zip(function.params()));
        let is_local = |&param| function.ty(param) == Type::Ptr(Space::Local);
        let images = indexed().filter(|(_, (argument, _))| argument.kind.is_image());
        if images.clone().count() > Surface::TABLE_SIZE {
            return Err(format!("has more than {} images", Surface::TABLE_SIZE));
        }
        let buffers =
            indexed().filter(|(_, (argument, param))| argument.kind == ArgumentKind::Pointer && !is_local(param));
        let bound = images.chain(buffers.filter(|_| options.binds_buffers)).take(Surface::TABLE_SIZE);
        kernel.bindings = bound.zip(0..).map(|((argument, _), index)| (index, Binding::Argument(argument))).collect();

        let mut interface = Self { kernel, symbols: Vec::new(), local_offsets: SecondaryMap::new(), private_size: 0 };
        for (index, (argument, param)) in indexed() {
            let (kind, size, detail) = match argument.kind {
                ArgumentKind::Value | ArgumentKind::Struct => (FieldKind::Value, argument.size, 0),
                ArgumentKind::Pointer if is_local(param) => (FieldKind::LocalOffset, 4, argument.align.max(4)),
                ArgumentKind::Pointer if interface.binding(Binding::Argument(index)).is_none() => {
                    (FieldKind::Address, 8, 0)
                }
                ArgumentKind::Sampler => {
                    interface.sampler(Sampler::Argument(index))?;
                    continue;
                }
                _ => continue,
            };
            interface.kernel.fields.push(Field { kind, offset: 0, size, argument: Some(index), detail });
        }
        interface.lay_out_local_variables(module)?;
        Ok(interface)
    }

    pub fn binding(&self, binding: Binding) -> Option<u8> {
        self.kernel.bindings.iter().find(|entry| entry.1 == binding).map(|entry| entry.0)
    }

    pub fn bound_argument(&self, surface: Surface) -> Option<u16> {
        self.kernel.bindings.iter().find_map(|&(index, binding)| match binding {
            Binding::Argument(argument) if surface == Surface::Bound(index) => Some(argument),
            _ => None,
        })
    }

    /// `None` if the table is full.
    pub fn bind(&mut self, binding: Binding) -> Option<u8> {
        let next = self.kernel.bindings.len();
        if self.binding(binding).is_none() && next < Surface::TABLE_SIZE {
            self.kernel.bindings.push((next as u8, binding));
        }
        self.binding(binding)
    }

    pub fn sampler(&mut self, sampler: Sampler) -> Result<u8> {
        let samplers = &mut self.kernel.samplers;
        let index = samplers.iter().position(|entry| entry.1 == sampler).unwrap_or(samplers.len());
        if index == SAMPLER_COUNT {
            return Err(format!("has more than {SAMPLER_COUNT} samplers"));
        }
        samplers.extend((index == samplers.len()).then_some((index as u8, sampler)));
        Ok(index as u8)
    }

    pub fn symbol(&mut self, symbol: Symbol) -> usize {
        self.symbols.iter().position(|&other| other == symbol).unwrap_or_else(|| {
            self.symbols.push(symbol);
            self.symbols.len() - 1
        })
    }

    /// The bytes of the kernel's own local variables, which the arguments' follow.
    pub fn local_size(&self) -> u32 {
        self.kernel.local_memory
    }

    fn lay_out_local_variables(&mut self, module: &Module) -> Result<()> {
        let mut end = 0_u64;
        for (id, global) in module.globals.iter().filter(|(_, global)| global.ty == Type::Ptr(Space::Local)) {
            let offset = end.checked_next_multiple_of(global.align.max(4).into()).unwrap_or(u64::MAX);
            (self.local_offsets[id], end) = (offset as u32, offset.saturating_add(global.size));
        }
        if end > LOCAL_MEMORY_SIZE as u64 {
            return Err(format!("needs {end} bytes of local memory, and a group has {LOCAL_MEMORY_SIZE}"));
        }
        let arguments = self.kernel.fields.iter().filter(|field| field.kind == FieldKind::LocalOffset);
        self.kernel.local_memory =
            (end as u32).next_multiple_of(arguments.map(|field| field.detail).max().unwrap_or(1));
        Ok(())
    }

    /// The kernel without its code, with a place for each field that is `used`.
    pub fn lay_out(&self, width: u8, used: impl Iterator<Item = FieldKey>) -> Kernel {
        let mut kernel = Kernel { width, ..self.kernel.clone() };
        for (kind, argument) in used {
            if !kernel.fields.iter().any(|field| (field.kind, field.argument) == (kind, argument)) {
                let size = match kind {
                    FieldKind::Address | FieldKind::PrintfBuffer => 8,
                    _ if kind < FieldKind::Dimensions => 12,
                    _ => 4,
                };
                kernel.fields.push(Field { kind, offset: 0, size, argument, detail: 0 });
            }
        }
        let mut end = 0_u32;
        for field in &mut kernel.fields {
            field.offset = end.next_multiple_of(if field.size % 8 == 0 { 8 } else { 4 });
            end = field.offset + field.size;
        }
        kernel
    }
}
