//! The table through which a loader calls the driver, and the functions that extensions add.

use std::{mem, ptr};

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::boundary::*;
use crate::context::Context;
use crate::event::Event;
use crate::kernel::Kernel;
use crate::memory::Memory;
use crate::memory::sampler::Sampler;
use crate::platform::Platform;
use crate::program::Program;
use crate::queue::Queue;
use crate::{absent, device, kernel, platform, program, queue};

macro_rules! table {
    ($($module:path => $($name:ident)*;)* @ $($($slot:ident)|* = $entry:expr;)*) => {
        pub static DISPATCH: cl_icd_dispatch = cl_icd_dispatch {
            $($($name: Some({ use $module as module; module::$name::entry }),)*)*
            $($($slot: Some($entry),)*)*
            // SAFETY: null is a valid slot. Those left are Direct3D's, which only a loader on Windows has.
            ..unsafe { mem::zeroed() }
        };
    };
}

table! {
    crate::platform => clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clUnloadPlatformCompiler clUnloadCompiler;
    crate::device => clGetDeviceInfo clRetainDevice clGetHostTimer clGetDeviceAndHostTimer;
    crate::context => clCreateContext clCreateContextFromType clGetContextInfo clSetContextDestructorCallback;
    crate::queue => clCreateCommandQueue clCreateCommandQueueWithProperties clGetCommandQueueInfo
        clSetCommandQueueProperty clFlush clFinish clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
        clEnqueueMarker clEnqueueBarrier clEnqueueWaitForEvents;
    crate::event => clCreateUserEvent clSetUserEventStatus clWaitForEvents clSetEventCallback clGetEventInfo
        clGetEventProfilingInfo;
    crate::memory => clGetMemObjectInfo clSetMemObjectDestructorCallback;
    crate::memory::buffer => clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer;
    crate::memory::image => clCreateImageWithProperties clCreateImage clCreateImage2D clCreateImage3D
        clGetSupportedImageFormats clGetImageInfo;
    crate::memory::sampler => clCreateSampler clCreateSamplerWithProperties clGetSamplerInfo;
    crate::program => clCreateProgramWithSource clCreateProgramWithBinary clGetProgramInfo clGetProgramBuildInfo;
    crate::program::il => clCreateProgramWithIL clSetProgramSpecializationConstant;
    crate::program::build => clBuildProgram clCompileProgram clLinkProgram;
    crate::kernel => clCreateKernel clCreateKernelsInProgram clCloneKernel clSetKernelArg clSetKernelArgSVMPointer
        clSetKernelExecInfo;
    crate::kernel::info => clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo clGetKernelSubGroupInfo;
    crate::enqueue::buffer => clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueFillBuffer
        clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect;
    crate::enqueue::image => clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueCopyBufferToImage clEnqueueFillImage;
    crate::enqueue::map => clEnqueueMapBuffer clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueMigrateMemObjects;
    crate::enqueue::shared => clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill
        clEnqueueSVMMap clEnqueueSVMUnmap clEnqueueSVMMigrateMem;
    crate::enqueue::launch => clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel;
    crate::absent => clCreateSubDevices clCreateSubDevicesEXT clSetDefaultDeviceCommandQueue
        clCreateProgramWithBuiltInKernels clSetProgramReleaseCallback clCreatePipe clGetPipeInfo clGetGLContextInfoKHR
        clCreateFromGLBuffer clCreateFromGLTexture clCreateEventFromGLsyncKHR clGetGLObjectInfo clGetGLTextureInfo
        clEnqueueAcquireGLObjects clCreateFromEGLImageKHR clCreateEventFromEGLSyncKHR;
    crate::dispatch => clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform;
    @
    clRetainContext = Context::retain;
    clReleaseContext = Context::release;
    clRetainCommandQueue = Queue::retain;
    clReleaseCommandQueue = Queue::release;
    clRetainMemObject = Memory::retain;
    clReleaseMemObject = Memory::release;
    clRetainSampler = Sampler::retain;
    clReleaseSampler = Sampler::release;
    clRetainProgram = Program::retain;
    clReleaseProgram = Program::release;
    clRetainKernel = Kernel::retain;
    clReleaseKernel = Kernel::release;
    clRetainEvent = Event::retain;
    clReleaseEvent = Event::release;
    clReleaseDevice | clRetainDeviceEXT | clReleaseDeviceEXT = device::clRetainDevice::entry;
    clGetKernelSubGroupInfoKHR = kernel::info::clGetKernelSubGroupInfo::entry;
    clCreateFromGLRenderbuffer = absent::clCreateFromGLBuffer::entry;
    clCreateFromGLTexture2D | clCreateFromGLTexture3D = absent::clCreateFromGLTexture::entry;
    clEnqueueReleaseGLObjects | clEnqueueAcquireEGLObjectsKHR | clEnqueueReleaseEGLObjectsKHR =
        absent::clEnqueueAcquireGLObjects::entry;
}

api!(
    fn clGetExtensionFunctionAddress(name: Option<&CStr>) -> Address {
        match name.unwrap_or_default().to_bytes() {
            b"clIcdGetPlatformIDsKHR" => platform::clGetPlatformIDs::entry as Address,
            b"clGetPlatformInfo" => platform::clGetPlatformInfo::entry as Address,
            b"clCreateCommandQueueWithPropertiesKHR" => queue::clCreateCommandQueueWithProperties::entry as Address,
            b"clCreateProgramWithILKHR" => program::il::clCreateProgramWithIL::entry as Address,
            _ => ptr::null_mut(),
        }
    }

    fn clGetExtensionFunctionAddressForPlatform(_platform: &Platform, name: Option<&CStr>) -> Address {
        clGetExtensionFunctionAddress(name)
    }
);
