//! Invalid arguments give the specified codes.

use super::*;

#[test]
fn every_slot_that_a_loader_uses_is_filled() {
    let slots = format!("{:#?}", table());
    let mut empty = slots.lines().filter(|line| line.ends_with("None,"));
    assert_eq!(empty.find(|slot| !slot.contains("D3D") && !slot.contains("DX9")), None);
    assert!(slots.contains("clCreateFromD3D10BufferKHR: None,"));
}

#[test]
fn a_null_handle_or_one_of_another_kind_is_refused() {
    let host = Host::new();
    for wrong in [null_mut(), host.device] {
        assert_eq!(cl!(clRetainContext(wrong)), CL_INVALID_CONTEXT);
        assert_eq!(cl!(clFinish(wrong)), CL_INVALID_COMMAND_QUEUE);
        assert_eq!(cl!(clReleaseMemObject(wrong)), CL_INVALID_MEM_OBJECT);
        assert_eq!(cl!(clWaitForEvents(1, &wrong)), CL_INVALID_EVENT);
        assert_eq!(cl!(clEnqueueMarkerWithWaitList(host.queue, 1, &wrong, null_mut())), CL_INVALID_EVENT_WAIT_LIST);
        assert_eq!(try_create!(clCreateKernel(wrong, c"k".as_ptr())), Err(CL_INVALID_PROGRAM));
    }
}

#[test]
fn a_query_never_writes_past_its_room() {
    let (host, mut name) = (Host::new(), [0_u8; 4]);
    let code = cl!(clGetDeviceInfo(host.device, CL_DEVICE_VENDOR, 3, name.as_mut_ptr().cast(), null_mut()));
    assert_eq!((code, name), (CL_INVALID_VALUE, [0; 4]));
    assert_eq!(query!(clGetDeviceInfo(host.device, CL_DEVICE_VENDOR) as u8), b"Cruller\0");
    assert_eq!(cl!(clGetDeviceInfo(host.device, 0, 0, null_mut(), null_mut())), CL_INVALID_VALUE);
}

#[test]
fn buffers_check_their_flags_sizes_and_ranges() {
    let (host, other, mut word) = (Host::new(), Host::new(), 0);
    let data: Handle = (&raw mut word).cast();
    for (flags, size, data, code) in [
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut(), CL_INVALID_VALUE),
        (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, data, CL_INVALID_VALUE),
        (CL_MEM_USE_HOST_PTR, 4, null_mut(), CL_INVALID_HOST_PTR),
        (0, 4, data, CL_INVALID_HOST_PTR),
        (0, 0, null_mut(), CL_INVALID_BUFFER_SIZE),
        (0, usize::MAX, null_mut(), CL_INVALID_BUFFER_SIZE),
    ] {
        assert_eq!(try_create!(clCreateBuffer(host.context, flags, size, data)), Err(code));
    }
    let buffer = create!(clCreateBuffer(host.context, CL_MEM_HOST_READ_ONLY, 8, null_mut()));
    let read = |queue, offset| cl!(clEnqueueReadBuffer(queue, buffer, 1, offset, 4, data, 0, null(), null_mut()));
    assert_eq!([4, 5, usize::MAX].map(|at| read(host.queue, at)), [CL_SUCCESS, CL_INVALID_VALUE, CL_INVALID_VALUE]);
    assert_eq!(read(other.queue, 0), CL_INVALID_CONTEXT);
    assert_eq!(
        cl!(clEnqueueWriteBuffer(host.queue, buffer, 1, 0, 4, data, 0, null(), null_mut())),
        CL_INVALID_OPERATION
    );
    assert_eq!(
        cl!(clEnqueueCopyBuffer(host.queue, buffer, buffer, 0, 3, 4, 0, null(), null_mut())),
        CL_MEM_COPY_OVERLAP
    );
    assert_eq!(cl!(clEnqueueUnmapMemObject(host.queue, buffer, data, 0, null(), null_mut())), CL_INVALID_VALUE);
    ok!(clReleaseMemObject(buffer));
}

#[test]
fn launches_check_their_arguments_and_sizes() {
    let host = Host::new();
    let kernel = host.kernel("kernel void k(int n, local int *scratch) {}", "");
    let launch = |dimensions, [offset, global, local]: [usize; 3]| {
        cl!(clEnqueueNDRangeKernel(host.queue, kernel, dimensions, &offset, &global, &local, 0, null(), null_mut()))
    };
    assert_eq!(launch(1, [0, 4, 2]), CL_INVALID_KERNEL_ARGS);
    assert_eq!(set_argument(kernel, 2, 0), CL_INVALID_ARG_INDEX);
    assert_eq!(set_argument(kernel, 0, 0_u64), CL_INVALID_ARG_SIZE);
    assert_eq!(set_argument(kernel, 1, 0), CL_INVALID_ARG_VALUE);
    assert_eq!(set_argument(kernel, 0, 0), CL_SUCCESS);
    ok!(clSetKernelArg(kernel, 1, usize::MAX, null()));
    assert_eq!(launch(1, [0, 4, 2]), CL_OUT_OF_RESOURCES);
    ok!(clSetKernelArg(kernel, 1, 16, null()));
    assert_eq!(launch(0, [0, 4, 2]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(launch(1, [0, 4, 3]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(1, [0, 4, 0]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(1, [0, 1 << 20, 1 << 20]), CL_INVALID_WORK_ITEM_SIZE);
    assert_eq!(launch(1, [usize::MAX, 4, 2]), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!([launch(1, [0, 0, 2]), launch(1, [0, 4, 2])], [CL_SUCCESS; 2]);
    ok!(clReleaseKernel(kernel));
}
