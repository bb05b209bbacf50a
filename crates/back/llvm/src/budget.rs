//! What a kernel's private arrays may take of a compute unit. The figures are gfx900's, which has the least to give.

use cruller_ir::Module;
use cruller_opt::{KERNEL, PrivateBudget, own_local_bytes, takes_local_argument};

/// The local memory of a compute unit, which its groups share.
const LOCAL_MEMORY: u64 = 64 << 10;
const WAVE_SIZE: u32 = 64;
/// Two waves for each of the four SIMDs, so that one can run while the other waits.
const RESIDENT_WAVES: u32 = 8;
/// The vector registers of a SIMD, which its waves share.
const REGISTERS: u32 = 256;

pub(crate) fn for_private_arrays(module: &Module, group_size: u32) -> PrivateBudget {
    let (kernel, own_bytes, waves) = (&module[KERNEL], own_local_bytes(module), group_size.div_ceil(WAVE_SIZE));
    // Where the kernel's own variables already allow fewer groups, what those groups leave over is free.
    let groups = u64::from(RESIDENT_WAVES.div_ceil(waves)).min(LOCAL_MEMORY / own_bytes.max(1)).max(1);
    let local_bytes = if takes_local_argument(kernel) { 0 } else { (LOCAL_MEMORY / groups).saturating_sub(own_bytes) };
    // Arrays get half of a wave's registers.
    let registers = REGISTERS / waves.max(RESIDENT_WAVES).div_ceil(4) / 2;
    PrivateBudget { few_elements: 4, registers, indexed_registers: 0, local_bytes, group_size }
}
