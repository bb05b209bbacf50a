//! Devices, and all that can be asked about one.

use cruller_kernel::FEATURES;
use runtime::{ALIGNMENT, ImageKind};

use crate::boundary::*;
use crate::platform::{self, Platform};

// Nothing enforces these three. Applications size their work by them, so they stay near those of other drivers.
const PARAMETER_BYTES: usize = 4096;
const CONSTANT_BYTES: usize = 4 << 20;
const PARAMETERS_OF_A_KIND: cl_uint = 256;

pub const QUEUE_PROPERTIES: cl_bitfield = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

const FLOATS: cl_bitfield =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
const ATOMICS: cl_bitfield = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

// `cl_ext_float_atomics`, which `opencl-sys` lacks.
const SINGLE_ATOMIC_CAPABILITIES: cl_device_info = 0x4231;
const DOUBLE_ATOMIC_CAPABILITIES: cl_device_info = 0x4232;
const HALF_ATOMIC_CAPABILITIES: cl_device_info = 0x4233;
/// Addition, minimum and maximum, in global and in local memory.
const FLOAT_ATOMICS: cl_bitfield = 0x6_0006;

/// OpenCL C 2.0 compiles too, but a device may list it only if it has pipes and device-side enqueue.
const LANGUAGE_VERSIONS: [(cl_version, cl_version); 4] = [(1, 0), (1, 1), (1, 2), (3, 0)];

const SPIRV_MINORS: std::ops::RangeInclusive<cl_version> = 0..=6;

pub type Device = Object<DeviceState>;

pub struct DeviceState(pub &'static runtime::Device);

impl Kind for DeviceState {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl DeviceState {
    pub fn ty(&self) -> cl_device_type {
        if self.0.limits().is_gpu { CL_DEVICE_TYPE_GPU } else { CL_DEVICE_TYPE_CPU }
    }

    pub fn max_allocation(&self) -> u64 {
        self.0.memory_size() / 2
    }

    fn shared_memory(&self) -> cl_device_svm_capabilities {
        let system = if self.0.reaches_all_memory() { CL_DEVICE_SVM_FINE_GRAIN_SYSTEM } else { 0 };
        let atomics = if self.0.limits().has_own_memory { 0 } else { CL_DEVICE_SVM_ATOMICS };
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | atomics | system
    }
}

api!(
    fn clGetDeviceInfo(device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
        let limits = device.0.limits();
        let lanes = device.0.sub_group_size();
        match name {
            CL_DEVICE_TYPE => reply.ulong(device.ty()),
            CL_DEVICE_NAME => reply.string(device.0.name()),
            CL_DEVICE_VENDOR => reply.string(platform::NAME),
            CL_DEVICE_PLATFORM => reply.handle(Platform::get()),
            CL_DEVICE_PROFILE => reply.string(platform::PROFILE),
            CL_DEVICE_VERSION => reply.string(platform::VERSION),
            CL_DEVICE_NUMERIC_VERSION => reply.uint(platform::NUMERIC_VERSION),
            CL_DRIVER_VERSION => reply.string(env!("CARGO_PKG_VERSION")),
            CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.string("v0000-01-01-00"),
            CL_DEVICE_EXTENSIONS => platform::reply_extensions(reply),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => platform::reply_versioned_extensions(reply),
            CL_DEVICE_OPENCL_C_VERSION => reply.string("OpenCL C 1.2 Cruller"),
            CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => reply.uint(make_version(1, 2, 0)),
            CL_DEVICE_OPENCL_C_ALL_VERSIONS => reply
                .versioned_names(LANGUAGE_VERSIONS.map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0)))),
            CL_DEVICE_OPENCL_C_FEATURES => {
                reply.versioned_names(FEATURES.iter().map(|&name| (name, platform::NUMERIC_VERSION)))
            }
            CL_DEVICE_IL_VERSION => {
                reply.string(Vec::from_iter(SPIRV_MINORS.map(|it| format!("SPIR-V_1.{it}"))).join(" "))
            }
            CL_DEVICE_ILS_WITH_VERSION => {
                reply.versioned_names(SPIRV_MINORS.map(|it| ("SPIR-V", make_version(1, it, 0))))
            }

            CL_DEVICE_MAX_COMPUTE_UNITS => reply.uint(device.0.compute_units() as cl_uint),
            CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.uint(device.0.hardware().megahertz),
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.uint(3),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.array(&[limits.group_size; 3]),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.size(limits.group_size),
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.size(lanes),
            CL_DEVICE_MAX_NUM_SUB_GROUPS => reply.uint(limits.group_size.div_ceil(lanes) as cl_uint),
            CL_DEVICE_EXECUTION_CAPABILITIES => reply.ulong(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
            CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => reply.ulong(QUEUE_PROPERTIES),
            CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.size(1),
            CL_DEVICE_PRINTF_BUFFER_SIZE => reply.size(runtime::PRINTF_BUFFER_SIZE),

            // Work-items fill the lanes, so wider types in the source gain nothing.
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
            | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => reply.uint(1),
            CL_DEVICE_SINGLE_FP_CONFIG => reply.ulong(FLOATS | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => reply.ulong(FLOATS),
            CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => reply.ulong(ATOMICS),
            SINGLE_ATOMIC_CAPABILITIES | DOUBLE_ATOMIC_CAPABILITIES => reply.ulong(FLOAT_ATOMICS),
            CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => reply
                .ulong(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED),
            CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => reply.ulong(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),

            CL_DEVICE_ADDRESS_BITS => reply.uint(usize::BITS),
            CL_DEVICE_GLOBAL_MEM_SIZE => reply.ulong(device.0.memory_size()),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE => reply.ulong(device.max_allocation()),
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.uint(ALIGNMENT as cl_uint * u8::BITS),
            CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => reply.uint(ALIGNMENT as cl_uint),
            CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => reply.uint(CL_READ_WRITE_CACHE),
            CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => reply.uint(64),
            CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => reply.ulong(device.0.hardware().cache_size),
            CL_DEVICE_LOCAL_MEM_TYPE => reply.uint(if limits.is_gpu { CL_LOCAL } else { CL_GLOBAL }),
            CL_DEVICE_LOCAL_MEM_SIZE => reply.ulong(limits.local_memory as u64),
            CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => reply.ulong(CONSTANT_BYTES as u64),
            CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
                reply.size(CONSTANT_BYTES)
            }
            CL_DEVICE_SVM_CAPABILITIES => reply.ulong(device.shared_memory()),
            CL_DEVICE_MAX_PARAMETER_SIZE => reply.size(PARAMETER_BYTES),
            CL_DEVICE_MAX_CONSTANT_ARGS
            | CL_DEVICE_MAX_SAMPLERS
            | CL_DEVICE_MAX_READ_IMAGE_ARGS
            | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
            | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => reply.uint(PARAMETERS_OF_A_KIND),

            CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => reply.size(ImageKind::D2.max_size()[0]),
            CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => reply.size(ImageKind::D3.max_size()[0]),
            CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => reply.size(ImageKind::D1Buffer.max_size()[0]),
            CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => reply.size(ImageKind::D2Array.max_size()[2]),
            CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => reply.uint(1),

            CL_DEVICE_REFERENCE_COUNT => reply.uint(1),
            CL_DEVICE_HOST_UNIFIED_MEMORY => reply.bool(!limits.has_own_memory),
            CL_DEVICE_AVAILABLE
            | CL_DEVICE_COMPILER_AVAILABLE
            | CL_DEVICE_LINKER_AVAILABLE
            | CL_DEVICE_ENDIAN_LITTLE
            | CL_DEVICE_IMAGE_SUPPORT
            | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
            | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
            | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
            | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => reply.bool(true),
            _ => reply_absent(name, reply),
        }
    }

    /// Every device is a root device, which lives for good.
    fn clRetainDevice(_device: &Device) -> Result<()> {
        Ok(())
    }

    fn clGetHostTimer(_device: &Device, host: Out<cl_ulong>) -> Result<()> {
        require(host.is_wanted(), CL_INVALID_VALUE).map(|()| host.set(runtime::now()))
    }

    fn clGetDeviceAndHostTimer(_device: &Device, device: Out<cl_ulong>, host: Out<cl_ulong>) -> Result<()> {
        require(device.is_wanted() && host.is_wanted(), CL_INVALID_VALUE)?;
        let now = runtime::now();
        device.set(now);
        host.set(now);
        Ok(())
    }
);

/// The queries about what no device has. Each answer is a zero of the right type.
fn reply_absent(name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_VENDOR_ID
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE..=CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS..=CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => reply.uint(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | HALF_ATOMIC_CAPABILITIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => reply.ulong(0),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => reply.size(0),
        CL_DEVICE_BUILT_IN_KERNELS => reply.string(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => reply.array::<u8>(&[]),
        _ => Reply::UNKNOWN,
    }
}
