//! A compiled kernel, and what its threads expect to start with.
//!
//! | Registers | Contents |
//! |---|---|
//! | `r0` | the [`header`] |
//! | from `r1` | a 16-bit local id for each lane and axis, each axis starting a register |
//! | then | the [`Field`]s, the same for all threads |

use crate::REGISTER_SIZE;

/// The dwords of `r0`.
pub mod header {
    pub const GROUP_ID: [usize; 3] = [1, 6, 7];
    pub const BARRIER: usize = 2;
    /// The bits of that dword that a barrier message carries.
    pub const BARRIER_BITS: u32 = 0x8F00_0000;
    pub const SCRATCH: usize = 5;
    /// The bits of that dword that give the address of the thread's scratch space.
    pub const SCRATCH_BITS: u32 = !1023;
}

/// The bits of `cr0` that keep denormals of double, single and half precision.
pub const KEEP_DENORMALS: u32 = 0x4C0;
/// The bytes of local memory that a group can have.
pub const LOCAL_MEMORY_SIZE: usize = 64 << 10;
/// The bytes of scratch space that a thread can have.
pub const SCRATCH_SIZE: usize = 2 << 20;
/// The work-items that a group can have on any Gen9 device, at any width.
pub const MAX_GROUP_SIZE: usize = 256;

/// The buffer that `printf` fills, as Intel's runtime reads it.
///
/// Its first dword is the offset of the next record. A record is the address of its format, then for each argument a
/// dword with its [`kind`](printf::KINDS), for a vector another with its length, and the values, each padded to a dword.
pub mod printf {
    use cruller_ir::Scalar;

    pub const SIZE: u32 = 4 << 20;
    pub const FIRST_RECORD: u32 = 4;
    /// Written in place of the first record that does not fit.
    pub const END: u32 = u32::MAX;
    pub const STRING: u32 = 5;
    pub const POINTER: u32 = 7;
    /// Each scalar, its kind, and the kind of a vector of it.
    pub const KINDS: [(Scalar, u32, u32); 6] = [
        (Scalar::I8, 1, 9),
        (Scalar::I16, 2, 10),
        (Scalar::I32, 3, 11),
        (Scalar::I64, 6, 12),
        (Scalar::F32, 4, 13),
        (Scalar::F64, 8, 14),
    ];
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    pub name: String,
    pub code: Vec<u8>,
    /// The work-items in a thread: 8, 16 or 32.
    pub width: u8,
    /// How many axes have local ids.
    pub local_id_axes: u8,
    pub fields: Vec<Field>,
    /// What each entry of the binding table holds.
    pub bindings: Vec<(u8, Binding)>,
    /// What each entry of the sampler table holds.
    pub samplers: Vec<(u8, Sampler)>,
    pub relocations: Vec<Relocation>,
    /// The bytes of its own local variables. Those of its arguments follow them.
    pub local_memory: u32,
    /// In bytes, for each thread.
    pub scratch: u32,
    pub has_barrier: bool,
}

impl Kernel {
    /// The bytes of one axis of local ids.
    pub fn local_id_size(&self) -> usize {
        (2 * usize::from(self.width)).next_multiple_of(REGISTER_SIZE)
    }

    /// The byte of the register file where the fields start.
    pub fn fields_start(&self) -> usize {
        REGISTER_SIZE + usize::from(self.local_id_axes) * self.local_id_size()
    }

    /// The byte of the register file where the fields end.
    pub fn fields_end(&self) -> usize {
        self.fields_start()
            + self.fields.iter().map(|field| field.offset as usize + field.size as usize).max().unwrap_or(0)
    }
}

/// A value that the runtime puts in each thread's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub kind: FieldKind,
    pub offset: u32,
    pub size: u32,
    /// The kernel's argument that it tells of, if any.
    pub argument: Option<u16>,
    /// For a value, where in the argument it starts; for local memory, the alignment.
    pub detail: u32,
}

cruller_ir::keywords! {
    /// Spelled as in `.ze_info`. Sizes and offsets of the range are three dwords.
    pub enum FieldKind {
        GlobalOffset = "global_id_offset",
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        GlobalSize = "global_size",
        GroupCount = "group_count",
        Dimensions = "work_dimensions",
        PrintfBuffer = "printf_buffer",
        PrivateBase = "private_base_stateless",
        Value = "arg_byvalue",
        /// A buffer's flat address.
        Address = "buffer_address",
        /// How far a buffer starts from its surface, which is aligned to a dword.
        BufferOffset = "buffer_offset",
        /// Where an argument's local memory starts, counted from the end of the kernel's own.
        LocalOffset = "slm",
        ImageWidth = "image_width",
        ImageHeight = "image_height",
        ImageDepth = "image_depth",
        ImageLayers = "image_array_size",
        ImageOrder = "image_channel_order",
        ImageDataType = "image_channel_data_type",
        SamplerAddressing = "sampler_address",
        /// Whether the sampler picks the nearest texel and has a border, so that the kernel must move small negative
        /// coordinates out of the image itself.
        SamplerNeedsSnap = "sampler_snap_wa",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A buffer or image.
    Argument(u16),
    /// A zebin cannot ask for this.
    PrintfBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampler {
    Argument(u16),
    /// The bits of [`cruller_ir::kernel::sampler`].
    Constant(u32),
}

/// Eight bytes that the loader fills with the address of a symbol, plus an addend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: usize,
    pub symbol: usize,
    pub addend: u64,
}

impl Relocation {
    /// Returns `None` if it lies outside the bytes.
    pub fn apply(self, bytes: &mut [u8], address: u64) -> Option<()> {
        *bytes.get_mut(self.offset..)?.first_chunk_mut()? = address.wrapping_add(self.addend).to_le_bytes();
        Some(())
    }
}
