//! Rectangles, mapping, images and shared memory.

use super::*;

#[test]
fn rectangles_of_one_buffer_may_interleave() {
    let host = Host::new();
    let buffer = host.buffer(&[1, 0, 2, 0, 3, 0]);
    let copy = |to: [usize; 3]| {
        let (from, extent) = ([0; 3].as_ptr(), [4, 3, 1].as_ptr());
        cl!(clEnqueueCopyBufferRect(
            host.queue,
            buffer,
            buffer,
            from,
            to.as_ptr(),
            extent,
            8,
            0,
            8,
            0,
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!([[3, 0, 0], [5, 0, 0], [4, 0, 0]].map(copy), [CL_MEM_COPY_OVERLAP, CL_INVALID_VALUE, CL_SUCCESS]);
    assert_eq!(host.read(buffer), [1, 1, 2, 2, 3, 3]);
    ok!(clReleaseMemObject(buffer));
}

#[test]
fn host_memory_is_used_in_place_at_any_alignment() {
    let (host, mut words) = (Host::new(), [0_i32; 70]);
    let start: Handle = words[1..].as_mut_ptr().cast();
    let buffer = create!(clCreateBuffer(host.context, CL_MEM_USE_HOST_PTR, 17 * 16, start));
    let kernel = host.kernel("kernel void k(global int4 *x) { x[get_global_id(0)] += 7; }", "");
    assert_eq!([set_argument(kernel, 0, buffer), host.launch(kernel, 17, &[], null_mut())], [CL_SUCCESS; 2]);
    let mapped = create!(clEnqueueMapBuffer(host.queue, buffer, 1, CL_MAP_READ, 0, 4, 0, null(), null_mut()));
    assert_eq!((mapped, query!(clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT) as u32)), (start, vec![1]));
    assert_eq!((words[0], &words[1..69], words[69]), (0, &[7; 68][..], 0));
    ok!(clEnqueueUnmapMemObject(host.queue, buffer, mapped, 0, null(), null_mut()));
    ok!(clReleaseKernel(kernel));
    ok!(clReleaseMemObject(buffer));
}

#[test]
fn a_kernel_samples_what_the_host_filled_in() {
    let host = Host::new();
    let format = cl_image_format { image_channel_order: CL_BGRA, image_channel_data_type: CL_UNORM_INT8 };
    let image = create!(clCreateImage2D(host.context, CL_MEM_READ_ONLY, &format, 3, 2, 0, null_mut()));
    let (color, origin, size) = ([0.2_f32, 0.0, 2.0, 1.0], [1, 1, 0], [2, 1, 1]);
    ok!(clEnqueueFillImage(
        host.queue,
        image,
        color.as_ptr().cast(),
        origin.as_ptr(),
        size.as_ptr(),
        0,
        null(),
        null_mut()
    ));
    let source = "kernel void k(read_only image2d_t image, sampler_t sampler, global int4 *out) {
        int x = get_global_id(0);
        out[x] = convert_int4_rte(255 * read_imagef(image, sampler, (int2)(x * 5, 1)));
    }";
    let (kernel, out) = (host.kernel(source, ""), host.buffer(&[-1; 8]));
    let sampler = create!(clCreateSampler(host.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST));
    for (index, handle) in (0..).zip([image, sampler, out]) {
        assert_eq!(set_argument(kernel, index, handle), CL_SUCCESS);
    }
    assert_eq!(host.launch(kernel, 2, &[], null_mut()), CL_SUCCESS);
    assert_eq!(host.read(out), [0, 0, 0, 0, 51, 0, 255, 255]);
    ok!(clReleaseKernel(kernel));
    ok!(clReleaseSampler(sampler));
    [image, out].into_iter().for_each(|memory| ok!(clReleaseMemObject(memory)));
}

#[test]
fn a_kernel_follows_pointers_in_shared_memory() {
    let host = Host::new();
    let [outer, inner] = [(); 2].map(|()| cl!(clSVMAlloc(host.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0)));
    ok!(clEnqueueSVMMemcpy(host.queue, 1, outer, (&raw const inner).cast(), 8, 0, null(), null_mut()));
    let kernel = host.kernel("kernel void k(global ulong *p) { *(global int *)*p = 42; }", "");
    ok!(clSetKernelArgSVMPointer(kernel, 0, outer));
    assert_eq!(host.launch(kernel, 1, &[], null_mut()), CL_SUCCESS);
    let view = create!(clCreateBuffer(host.context, CL_MEM_USE_HOST_PTR, 4, inner));
    assert_eq!(host.read(view), [42]);
    ok!(clReleaseMemObject(view));
    ok!(clReleaseKernel(kernel));
    ok!(clEnqueueSVMFree(host.queue, 2, [outer, inner].as_mut_ptr(), None, null_mut(), 0, null(), null_mut()));
}
