//! Objects live as long as something needs them, and no longer.

use super::*;

#[test]
fn a_waiting_command_outlives_all_that_it_was_made_from() {
    let (host, log) = (Host::new(), Log::default());
    let (counter, gate) = (Counter::new(&host), create!(clCreateUserEvent(host.context)));
    ok!(clSetMemObjectDestructorCallback(counter.buffer, Some(Log::mark::<2>), log.as_data()));
    ok!(clSetMemObjectDestructorCallback(counter.buffer, Some(Log::mark::<1>), log.as_data()));
    ok!(clSetContextDestructorCallback(host.context, Some(Log::mark::<3>), log.as_data()));
    let mut result = 0;
    assert_eq!(host.launch(counter.kernel, 1, &[gate], null_mut()), CL_SUCCESS);
    ok!(clEnqueueReadBuffer(host.queue, counter.buffer, 0, 0, 4, (&raw mut result).cast(), 0, null(), null_mut()));
    drop((counter, host));
    assert_eq!(log.take(), []);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!((result, log.take()), (1, vec![1, 2]));
    ok!(clReleaseEvent(gate));
    assert_eq!(log.take(), [3]);
}

#[test]
fn being_an_argument_does_not_keep_a_buffer() {
    let (host, log) = (Host::new(), Log::default());
    let (kernel, buffer) = (host.kernel(INCREMENT, ""), host.buffer(&[0]));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(Log::mark::<1>), log.as_data()));
    assert_eq!(set_argument(kernel, 0, buffer), CL_SUCCESS);
    ok!(clReleaseMemObject(buffer));
    assert_eq!((log.take(), host.launch(kernel, 1, &[], null_mut())), (vec![1], CL_INVALID_MEM_OBJECT));
    ok!(clReleaseKernel(kernel));
}

#[test]
fn a_sub_buffer_keeps_its_parent() {
    let host = Host::new();
    let (parent, part) = (host.buffer(&Vec::from_iter(0..64)), cl_buffer_region { origin: 128, size: 8 });
    let child = create!(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const part).cast()));
    ok!(clReleaseMemObject(parent));
    assert_eq!(host.read(child), [32, 33]);
    assert_eq!(query!(clGetMemObjectInfo(child, CL_MEM_ASSOCIATED_MEMOBJECT) as Handle), [parent]);
    ok!(clReleaseMemObject(child));
}

#[test]
fn a_launch_keeps_the_arguments_that_it_was_enqueued_with() {
    let host = Host::new();
    let kernel = host.kernel("kernel void k(global int *x, int digit) { *x = *x * 10 + digit; }", "");
    let (buffer, gate) = (host.buffer(&[0]), create!(clCreateUserEvent(host.context)));
    assert_eq!(set_argument(kernel, 0, buffer), CL_SUCCESS);
    for digit in 1..=3 {
        assert_eq!([set_argument(kernel, 1, digit), host.launch(kernel, 1, &[gate], null_mut())], [CL_SUCCESS; 2]);
    }
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(host.read(buffer), [123]);
    ok!(clReleaseEvent(gate));
    ok!(clReleaseKernel(kernel));
    ok!(clReleaseMemObject(buffer));
}
