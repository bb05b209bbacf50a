//! `cl_mem_flags`: three groups of bits, for the kernels' access, the host's, and where the bytes come from.

use crate::boundary::*;

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const ORIGIN: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A valid combination.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl FromC for Flags {
    type Raw = cl_mem_flags;

    unsafe fn from_c(bits: cl_mem_flags) -> Result<Flags> {
        Flags::new(bits)
    }
}

impl Flags {
    pub fn new(bits: cl_mem_flags) -> Result<Flags> {
        let is_valid = bits & !(KERNEL_ACCESS | HOST_ACCESS | ORIGIN) == 0
            && (bits & KERNEL_ACCESS).count_ones() <= 1
            && (bits & HOST_ACCESS).count_ones() <= 1
            && (bits & CL_MEM_USE_HOST_PTR == 0 || bits & ORIGIN == CL_MEM_USE_HOST_PTR);
        require(is_valid, CL_INVALID_VALUE).map(|()| Flags(bits))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn uses_host_memory(self) -> bool {
        self.0 & CL_MEM_USE_HOST_PTR != 0
    }

    pub fn check_host_pointer(self, host: *mut c_void) -> Result<()> {
        require(host.is_null() == (self.0 & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0), CL_INVALID_HOST_PTR)
    }

    pub fn lets_kernels(self, access: Access) -> bool {
        self.0 & if access == Access::Read { CL_MEM_WRITE_ONLY } else { CL_MEM_READ_ONLY } == 0
    }

    fn lets_host(self, access: Access) -> bool {
        let opposite = if access == Access::Read { CL_MEM_HOST_WRITE_ONLY } else { CL_MEM_HOST_READ_ONLY };
        self.0 & (opposite | CL_MEM_HOST_NO_ACCESS) == 0
    }

    pub fn check_host(self, access: Access) -> Result<()> {
        require(self.lets_host(access), CL_INVALID_OPERATION)
    }

    /// The flags of an object that shares its parent's bytes. It takes the groups that it leaves out, and may not
    /// allow more than the parent does.
    pub fn within(self, parent: Flags) -> Result<Flags> {
        let group = |mask| if self.0 & mask == 0 { parent.0 & mask } else { self.0 & mask };
        let flags = Flags(group(KERNEL_ACCESS) | group(HOST_ACCESS) | group(ORIGIN));
        let is_allowed = |access| {
            flags.lets_kernels(access) <= parent.lets_kernels(access)
                && flags.lets_host(access) <= parent.lets_host(access)
        };
        require(self.0 & ORIGIN == 0 && is_allowed(Access::Read) && is_allowed(Access::Write), CL_INVALID_VALUE)?;
        Ok(flags)
    }
}
