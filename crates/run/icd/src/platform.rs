//! The one platform.

use std::sync::LazyLock;

use crate::boundary::*;
use crate::device::{Device, DeviceState};

pub const NAME: &str = "Cruller";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 Cruller ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);

/// The extensions that are the driver's work rather than the compiler's.
const EXTENSIONS: [&str; 4] =
    ["cl_khr_icd", "cl_khr_il_program", "cl_khr_create_command_queue", "cl_khr_extended_versioning"];

pub type Platform = Object<PlatformState>;

pub struct PlatformState {
    pub devices: Vec<Arc<Device>>,
}

impl Kind for PlatformState {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

impl Platform {
    pub fn get() -> &'static Platform {
        static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
            silence_panics();
            let devices = runtime::Device::visible().iter().map(|&device| Object::new(DeviceState(device)));
            Object::new(PlatformState { devices: devices.collect() })
        });
        &PLATFORM
    }

    /// The devices of the given types; at least one.
    pub fn devices_of(&self, types: cl_device_type) -> Result<Vec<&Device>> {
        let is_valid = types == CL_DEVICE_TYPE_ALL || (1..CL_DEVICE_TYPE_CUSTOM << 1).contains(&types);
        require(is_valid, CL_INVALID_DEVICE_TYPE)?;
        let is_default = |index| index == 0 && types & CL_DEVICE_TYPE_DEFAULT != 0;
        let found = self.devices.iter().enumerate().filter(|&(index, it)| is_default(index) || it.ty() & types != 0);
        let devices = Vec::from_iter(found.map(|(_, device)| &**device));
        require(!devices.is_empty(), CL_DEVICE_NOT_FOUND).map(|()| devices)
    }
}

/// Every device has them all.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().chain(cruller_kernel::EXTENSIONS).copied()
}

pub fn reply_extensions(reply: Reply) -> Result<()> {
    reply.string(Vec::from_iter(extensions()).join(" "))
}

pub fn reply_versioned_extensions(reply: Reply) -> Result<()> {
    reply.versioned_names(extensions().map(|name| (name, make_version(1, 0, 0))))
}

api!(
    fn clGetPlatformIDs(results: Results<cl_platform_id>) -> Result<()> {
        require(results.is_wanted(), CL_INVALID_VALUE)?;
        results.set([Platform::get().handle()].into_iter());
        Ok(())
    }

    fn clGetPlatformInfo(_platform: Option<&Platform>, name: cl_platform_info, reply: Reply) -> Result<()> {
        match name {
            CL_PLATFORM_PROFILE => reply.string(PROFILE),
            CL_PLATFORM_VERSION => reply.string(VERSION),
            CL_PLATFORM_NUMERIC_VERSION => reply.uint(NUMERIC_VERSION),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => reply.string(NAME),
            CL_PLATFORM_EXTENSIONS => reply_extensions(reply),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => reply_versioned_extensions(reply),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.ulong(1),
            CL_PLATFORM_ICD_SUFFIX_KHR => reply.string("CRULLER"),
            _ => Reply::UNKNOWN,
        }
    }

    fn clGetDeviceIDs(
        _platform: Option<&Platform>,
        types: cl_device_type,
        results: Results<cl_device_id>,
    ) -> Result<()> {
        require(results.is_wanted(), CL_INVALID_VALUE)?;
        let found = Platform::get().devices_of(types);
        results.set(found.as_deref().unwrap_or_default().iter().map(|device| device.handle()));
        found.map(drop)
    }

    /// The compiler keeps nothing between builds.
    fn clUnloadPlatformCompiler(_platform: &Platform) -> Result<()> {
        clUnloadCompiler()
    }

    fn clUnloadCompiler() -> Result<()> {
        Ok(())
    }
);
