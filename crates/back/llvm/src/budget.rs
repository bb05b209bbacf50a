//! What a kernel's private arrays may take of a compute unit. The figures are gfx900's, which has the least to give.

use cruller_ir::{Module, Space, Type};
use cruller_opt::{KERNEL, PrivateBudget};

const LOCAL: Type = Type::Ptr(Space::Local);
/// The local memory of a compute unit, which its groups share.
const LOCAL_MEMORY: u64 = 64 << 10;
const WAVE_SIZE: u32 = 64;
/// Two waves for each of the four SIMDs, so that one can run while the other waits.
const RESIDENT_WAVES: u32 = 8;
/// The vector registers of a SIMD, which its waves share.
const REGISTERS: u32 = 256;

/// The size of the kernel's `local` variables, in whatever order `llc` lays them out.
pub(crate) fn local_bytes(module: &Module) -> u64 {
    let variables = || module.globals.values().filter(|global| global.ty == LOCAL);
    let align = variables().map(|global| global.align).fold(1, u32::max);
    variables().map(|global| global.size.next_multiple_of(align.into())).sum()
}

pub(crate) fn for_private_arrays(module: &Module, group_size: u32) -> PrivateBudget {
    let (kernel, own_bytes, waves) = (&module[KERNEL], local_bytes(module), group_size.div_ceil(WAVE_SIZE));
    // Where the kernel's own variables already allow fewer groups, what those groups leave over is free.
    let groups = u64::from(RESIDENT_WAVES.div_ceil(waves)).min(LOCAL_MEMORY / own_bytes.max(1)).max(1);
    // A legal launch may give all the local memory to an argument.
    let has_local_argument = kernel.params().iter().any(|&param| kernel.ty(param) == LOCAL);
    let local_bytes = if has_local_argument { 0 } else { (LOCAL_MEMORY / groups).saturating_sub(own_bytes) };
    // Arrays get half of a wave's registers.
    let registers = REGISTERS / waves.max(RESIDENT_WAVES).div_ceil(4) / 2;
    PrivateBudget { few_elements: 4, registers, local_bytes, group_size }
}
