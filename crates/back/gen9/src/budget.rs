//! What a kernel's private arrays may take of a thread's registers and a subslice's local memory.

use cruller_gen9_isa::layout::{LOCAL_MEMORY_SIZE, MAX_GROUP_SIZE};
use cruller_ir::Module;
use cruller_opt::{KERNEL, PrivateBudget, own_local_bytes, takes_local_argument};

use crate::SUB_GROUP_SIZE;

/// Two threads for each of a subslice's eight execution units, so that one can run while the other waits.
const RESIDENT_ITEMS: u32 = 16 * SUB_GROUP_SIZE as u32;
/// Half of the dwords that a work-item has in registers.
const INDEXED_REGISTERS: u32 = 32;

pub(crate) fn for_private_arrays(module: &Module, required_size: Option<[u32; 3]>) -> PrivateBudget {
    let required = required_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    let group_size = required.unwrap_or(u32::MAX).clamp(1, MAX_GROUP_SIZE as u32);
    // A group of unknown size takes room for the largest, and may well be half as large.
    let groups = if required.is_some() { RESIDENT_ITEMS.div_ceil(group_size) } else { 2 };
    // The hardware gives out local memory in powers of two.
    let room = LOCAL_MEMORY_SIZE as u64 / u64::from(groups.next_power_of_two());
    let local_bytes =
        if takes_local_argument(&module[KERNEL]) { 0 } else { room.saturating_sub(own_local_bytes(module)) };
    PrivateBudget { few_elements: 4, registers: 7, indexed_registers: INDEXED_REGISTERS, local_bytes, group_size }
}
