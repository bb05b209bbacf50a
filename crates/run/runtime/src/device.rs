//! The devices, their limits, and which of them a process sees.

use std::env;
use std::sync::LazyLock;

use crate::launch::Launch;
use crate::{Argument, Result, cpu, cuda, gen9, reference};

/// Something that runs kernels.
pub struct Device {
    id: &'static str,
    /// Whether it appears when `CRULLER_DEVICES` is not set.
    is_real: bool,
    backend: &'static dyn Backend,
}

/// What a device is, and the most that a launch may ask of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Whether OpenCL lists it as a GPU rather than as a CPU.
    pub is_gpu: bool,
    /// Work-items in a group, along one dimension or in all.
    pub group_size: usize,
    /// Bytes of local memory for a group.
    pub local_memory: usize,
    /// Whether buffers move to it, and its atomics are not atomic to the host.
    pub has_own_memory: bool,
}

/// What differs between devices. One with memory of its own moves a launch's buffers there in `launch`.
pub(crate) trait Backend: Sync {
    fn is_present(&self) -> bool {
        true
    }
    fn name(&self) -> String;
    fn limits(&self) -> Limits {
        Limits { is_gpu: false, group_size: 4096, local_memory: 256 << 10, has_own_memory: false }
    }
    fn compute_units(&self) -> usize {
        cpu::Pool::global().threads()
    }
    fn hardware(&self) -> &'static cpu::Hardware {
        cpu::Hardware::get()
    }
    fn memory_size(&self) -> u64 {
        cpu::Hardware::memory_size()
    }
    fn sub_group_size(&self) -> usize;
    /// Whether kernels may follow pointers to memory that the runtime does not know.
    fn reaches_all_memory(&self) -> bool;
    /// Runs the kernel to its end, or puts it in the launch's stream.
    fn launch(&self, launch: &Launch) -> Result<()>;
    /// One for each queue, if the device runs behind the host.
    fn open_stream(&self) -> Result<Option<cuda::Stream>> {
        Ok(None)
    }
}

static DEVICES: [Device; 4] = [
    Device { id: "cpu", is_real: true, backend: &cpu::Cpu },
    Device { id: "cuda", is_real: true, backend: &cuda::Cuda },
    Device { id: "gen9-sim", is_real: false, backend: &gen9::Simulated },
    Device { id: "reference", is_real: false, backend: &reference::Reference },
];

impl Device {
    /// The devices that `CRULLER_DEVICES` names, in its order; by default, the real ones.
    pub fn visible() -> &'static [&'static Device] {
        static VISIBLE: LazyLock<Vec<&Device>> = LazyLock::new(|| match env::var("CRULLER_DEVICES") {
            Ok(ids) if !ids.is_empty() => {
                let mut devices: Vec<&Device> = Vec::new();
                for device in ids.split([',', ' ']).filter_map(Device::find) {
                    if !devices.iter().any(|earlier| earlier.id == device.id) {
                        devices.push(device);
                    }
                }
                devices
            }
            _ => Device::all().filter(|device| device.is_real).collect(),
        });
        &VISIBLE
    }

    /// Every device that the machine has, visible or not.
    pub fn all() -> impl Iterator<Item = &'static Device> {
        DEVICES.iter().filter(|device| device.backend.is_present())
    }

    /// The device with this [id](Device::id), visible or not, if the machine has it.
    pub fn find(id: &str) -> Option<&'static Device> {
        DEVICES.iter().find(|device| device.id == id && device.backend.is_present())
    }

    /// `cpu`, `cuda`, `gen9-sim` or `reference`.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// A description for people.
    pub fn name(&self) -> String {
        self.backend.name()
    }

    /// The most that a launch may ask of it.
    pub fn limits(&self) -> Limits {
        self.backend.limits()
    }

    /// How many groups can run at the same time.
    pub fn compute_units(&self) -> usize {
        self.backend.compute_units()
    }

    /// The work-items in every sub-group but, perhaps, the last of a group.
    pub fn sub_group_size(&self) -> usize {
        self.backend.sub_group_size()
    }

    /// Whether kernels may follow pointers to any of the host's memory, and not only to buffers and shared memory.
    pub fn reaches_all_memory(&self) -> bool {
        self.backend.reaches_all_memory()
    }

    /// The processor and memory behind the device.
    pub fn hardware(&self) -> &'static cpu::Hardware {
        self.backend.hardware()
    }

    /// The bytes that its buffers can take together.
    pub fn memory_size(&self) -> u64 {
        self.backend.memory_size()
    }

    pub(crate) fn open_stream(&self) -> Result<Option<cuda::Stream>> {
        self.backend.open_stream()
    }

    pub(crate) fn launch(&self, launch: &Launch) -> Result<()> {
        if !self.limits().has_own_memory {
            launch.arguments.iter().filter_map(Argument::buffer).try_for_each(|buffer| buffer.move_to_host(true))?;
        }
        self.backend.launch(launch)
    }
}
