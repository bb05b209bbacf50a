//! Calls for the optional features that no device has. A loader passes them on unchecked, so each needs its refusal.

use crate::boundary::*;
use crate::context::Context;
use crate::device::Device;
use crate::memory::Memory;
use crate::program::Program;
use crate::queue::{Order, Queue};

macro_rules! refuse {
    ($($name:ident($($parameters:tt)*) -> $result:tt = $code:expr;)*) => {
        api!($(fn $name($($parameters)*) -> Result<$result> { Err(Code($code)) })*);
    };
}

// What would be made is given as `usize`, a null address.
refuse! {
    clCreateSubDevices(_device: &Device, _how: *const isize, _results: Results<cl_device_id>) -> () = CL_INVALID_VALUE;
    clCreateSubDevicesEXT(_device: &Device, _how: *const u64, _results: Results<cl_device_id>) -> () = CL_INVALID_VALUE;
    clSetDefaultDeviceCommandQueue(_context: &Context, _device: &Device, _queue: cl_command_queue)
        -> () = CL_INVALID_OPERATION;
    clCreateProgramWithBuiltInKernels(_context: &Context, _devices: List<&Device>, _names: *const c_char)
        -> usize = CL_INVALID_VALUE;
    clSetProgramReleaseCallback(_program: &Program, _notify: Callback<Notify>) -> () = CL_INVALID_OPERATION;

    clCreatePipe(_context: &Context, _flags: u64, _size: u32, _count: u32, _how: *const isize)
        -> usize = CL_INVALID_OPERATION;
    clGetPipeInfo(_pipe: &Memory, _name: u32, _reply: Reply) -> () = CL_INVALID_MEM_OBJECT;

    clGetGLContextInfoKHR(_properties: *const isize, _name: u32, _reply: Reply) -> () = CL_INVALID_OPERATION;
    clCreateFromGLBuffer(_context: &Context, _flags: u64, _buffer: u32) -> usize = CL_INVALID_CONTEXT;
    clCreateFromGLTexture(_context: &Context, _flags: u64, _target: u32, _level: i32, _texture: u32)
        -> usize = CL_INVALID_CONTEXT;
    clCreateEventFromGLsyncKHR(_context: &Context, _sync: *mut c_void) -> usize = CL_INVALID_CONTEXT;
    clGetGLObjectInfo(_memory: &Memory, _ty: Out<u32>, _name: Out<u32>) -> () = CL_INVALID_GL_OBJECT;
    clGetGLTextureInfo(_memory: &Memory, _name: u32, _reply: Reply) -> () = CL_INVALID_GL_OBJECT;
    clEnqueueAcquireGLObjects(_queue: &Queue, _objects: List<&Memory>, _order: Order) -> () = CL_INVALID_CONTEXT;

    clCreateFromEGLImageKHR(_context: &Context, _display: Address, _image: Address, _flags: u64, _how: *const isize)
        -> usize = CL_INVALID_OPERATION;
    clCreateEventFromEGLSyncKHR(_context: &Context, _sync: *mut c_void, _display: *mut c_void)
        -> usize = CL_INVALID_OPERATION;
}
