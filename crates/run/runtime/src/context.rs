//! Contexts: devices that work together, the virtual memory that they share, and where their output goes.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::{Argument, Buffer, Device, Error, Result};

/// Takes what a context has to say. It is called on whichever thread ran the command.
pub trait Handler: Send + Sync {
    /// The output of one launch's `printf` calls. This must not use the queue that is running it.
    fn print(&self, text: &[u8]) {
        let mut output = io::stdout().lock();
        // A kernel has no way to hear of a closed pipe.
        let _ = output.write_all(text).and_then(|()| output.flush());
    }

    /// A command failed as it ran. The error also reaches the caller or the command's event.
    fn report(&self, _error: &Error) {}
}

struct DefaultHandler;

impl Handler for DefaultHandler {}

/// Devices that work together. Buffers, images and programs belong to no context, and can be used in any.
pub struct Context {
    devices: Vec<&'static Device>,
    handler: Box<dyn Handler>,
    /// By first address.
    shared: RwLock<BTreeMap<usize, Shared>>,
}

struct Shared {
    buffer: Arc<Buffer>,
    concurrent: bool,
}

impl Context {
    /// A context whose kernels print to standard output.
    pub fn new(devices: &[&'static Device]) -> Arc<Context> {
        Context::with_handler(devices, DefaultHandler)
    }

    /// A context whose `printf` output and errors go to `handler`.
    pub fn with_handler(devices: &[&'static Device], handler: impl Handler + 'static) -> Arc<Context> {
        Arc::new(Context { devices: devices.to_vec(), handler: Box::new(handler), shared: RwLock::default() })
    }

    /// In the order in which they were given.
    pub fn devices(&self) -> &[&'static Device] {
        &self.devices
    }

    /// Whether a queue of this context can run on `device`.
    pub fn has_device(&self, device: &Device) -> bool {
        self.devices.iter().any(|&ours| ptr::eq(ours, device))
    }

    /// Allocates shared virtual memory: its addresses mean the same to the host and to kernels, which may follow
    /// pointers into it. `alignment` is a power of two.
    ///
    /// `concurrent` says that the host will use it, through atomics, while a kernel runs. Launches that are given
    /// such memory run on a thread of their own, so that the host and the kernel can wait for each other.
    pub fn allocate_shared(&self, size: usize, alignment: usize, concurrent: bool) -> Result<Arc<Buffer>> {
        let buffer = Buffer::shared(size, alignment)?;
        self.shared.write().insert(buffer.addresses().start, Shared { buffer: buffer.clone(), concurrent });
        Ok(buffer)
    }

    /// Lets go of the shared allocation that starts at `address`, if there is one.
    pub fn free_shared(&self, address: usize) {
        self.shared.write().remove(&address);
    }

    /// The shared allocation that `address` points into.
    pub fn find_shared(&self, address: usize) -> Option<Arc<Buffer>> {
        self.with_shared(address, |shared| shared.buffer.clone())
    }

    /// The argument for a pointer that is null, into shared memory, or to anything else that the host can reach.
    pub fn pointer_argument(&self, address: usize) -> Argument {
        let found = self.with_shared(address, |shared| (Some(shared.buffer.clone()), shared.concurrent));
        let (within, concurrent) = found.unwrap_or_default();
        Argument::Pointer { address, within, concurrent }
    }

    fn with_shared<T>(&self, address: usize, read: impl FnOnce(&Shared) -> T) -> Option<T> {
        let allocations = self.shared.read();
        let (_, shared) = allocations.range(..=address).next_back()?;
        shared.buffer.addresses().contains(&address).then(|| read(shared))
    }

    pub(crate) fn shared_buffers(&self) -> Vec<Arc<Buffer>> {
        self.shared.read().values().map(|shared| shared.buffer.clone()).collect()
    }

    pub(crate) fn shared_ranges(&self) -> Vec<Range<usize>> {
        self.shared.read().values().map(|shared| shared.buffer.addresses()).collect()
    }

    pub(crate) fn print(&self, text: &[u8]) {
        self.handler.print(text);
    }

    pub(crate) fn report(&self, error: &Error) {
        self.handler.report(error);
    }
}
