//! Memory objects: what buffers and images have in common.

pub mod buffer;
mod flags;
pub mod image;
pub mod sampler;

use parking_lot::Mutex;
use runtime::Region;

use crate::boundary::*;
use crate::context::Context;
pub use flags::{Access, Flags};

pub type Memory = Object<MemoryState>;

pub struct MemoryState {
    pub contents: Contents,
    pub flags: Flags,
    /// The buffer or image whose bytes this one shares.
    parent: Option<Arc<Memory>>,
    properties: Properties<cl_mem_properties>,
    /// The regions that have been mapped and not yet unmapped, once for each time.
    pub mappings: Mutex<Vec<Region>>,
    // Last, so that the object's destructor callbacks run before the context's.
    pub context: Arc<Context>,
}

pub enum Contents {
    Buffer(Arc<runtime::Buffer>),
    Image(Arc<runtime::Image>),
}

impl Kind for MemoryState {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Memory {
    fn create(
        context: &Context,
        contents: Contents,
        flags: Flags,
        parent: Option<&Memory>,
        properties: Properties<cl_mem_properties>,
    ) -> Arc<Memory> {
        let (context, parent) = (context.share(), parent.map(Memory::share));
        Object::new(MemoryState { contents, flags, parent, properties, mappings: Mutex::default(), context })
    }

    /// The bytes, of an image too.
    pub fn bytes(&self) -> &Arc<runtime::Buffer> {
        match &self.contents {
            Contents::Buffer(buffer) => buffer,
            Contents::Image(image) => image.buffer(),
        }
    }

    /// This object as a buffer that is used in `context`.
    pub fn buffer(&self, context: &Context) -> Result<&Arc<runtime::Buffer>> {
        let Contents::Buffer(buffer) = &self.contents else { return Err(Code(CL_INVALID_MEM_OBJECT)) };
        context.check_same(&self.context).map(|()| buffer)
    }

    /// This object as an image that is used in `context`.
    pub fn image(&self, context: &Context) -> Result<&Arc<runtime::Image>> {
        let Contents::Image(image) = &self.contents else { return Err(Code(CL_INVALID_MEM_OBJECT)) };
        context.check_same(&self.context).map(|()| image)
    }

    fn address(&self) -> usize {
        self.bytes().addresses().start
    }
}

api!(
    fn clGetMemObjectInfo(memory: &Memory, name: cl_mem_info, reply: Reply) -> Result<()> {
        let host_address = || memory.flags.uses_host_memory().then(|| memory.address());
        match (name, &memory.contents) {
            (CL_MEM_TYPE, Contents::Buffer(_)) => reply.uint(CL_MEM_OBJECT_BUFFER),
            (CL_MEM_TYPE, Contents::Image(image)) => reply.uint(image::type_of(image.kind())),
            (CL_MEM_SIZE, Contents::Buffer(buffer)) => reply.size(buffer.size()),
            (CL_MEM_SIZE, Contents::Image(image)) => reply.size(image.layout().padded_size()),
            (CL_MEM_FLAGS, _) => reply.ulong(memory.flags.bits()),
            (CL_MEM_HOST_PTR, _) => reply.size(host_address().unwrap_or(0)),
            (CL_MEM_MAP_COUNT, _) => reply.uint(memory.mappings.lock().len() as cl_uint),
            (CL_MEM_REFERENCE_COUNT, _) => reply.uint(memory.reference_count()),
            (CL_MEM_CONTEXT, _) => reply.handle(&memory.context),
            (CL_MEM_ASSOCIATED_MEMOBJECT, _) => reply.optional_handle(memory.parent.as_deref()),
            (CL_MEM_OFFSET, _) => reply.size(memory.parent.as_ref().map_or(0, |it| memory.address() - it.address())),
            (CL_MEM_USES_SVM_POINTER, _) => {
                reply.bool(host_address().is_some_and(|address| memory.context.inner.find_shared(address).is_some()))
            }
            (CL_MEM_PROPERTIES, _) => reply.array(memory.properties.as_given()),
            _ => Reply::UNKNOWN,
        }
    }

    fn clSetMemObjectDestructorCallback(memory: &Memory, notify: Callback<Notify>) -> Result<()> {
        memory.bytes().on_drop(notify.required()?.about(memory.handle()));
        Ok(())
    }
);
