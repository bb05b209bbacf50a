//! The order of commands: user events, failures, callbacks and profiling.

use super::*;

#[test]
fn a_user_event_holds_back_an_in_order_queue() {
    let (host, log) = (Host::with_queue(CL_QUEUE_PROFILING_ENABLE), Log::default());
    let (counter, gate) = (Counter::new(&host), create!(clCreateUserEvent(host.context)));
    let (first, second) = (counter.enqueue(&host, &[gate]), counter.enqueue(&host, &[]));
    for stage in [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED] {
        ok!(clSetEventCallback(second, stage, Some(Log::status), log.as_data()));
    }
    assert_eq!([status(first), status(second)], [CL_SUBMITTED; 2]);
    let early = cl!(clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()));
    assert_eq!(early, CL_PROFILING_INFO_NOT_AVAILABLE);

    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(cl!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    assert_eq!((host.read(counter.buffer), log.take()), (vec![2], vec![2, 1, 0]));
    let time = |(event, name)| query!(clGetEventProfilingInfo(event, name) as u64)[0];
    let (queued, start, end) = (CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END);
    assert!([(second, queued), (first, start), (first, end), (second, start), (second, end)].map(time).is_sorted());
    release_events(&[gate, first, second]);
}

#[test]
fn only_a_barrier_holds_back_an_out_of_order_queue() {
    let host = Host::with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (counter, gate) = (Counter::new(&host), create!(clCreateUserEvent(host.context)));
    let (held, free) = (counter.enqueue(&host, &[gate]), counter.enqueue(&host, &[]));
    ok!(clEnqueueBarrier(host.queue));
    let behind = counter.enqueue(&host, &[]);
    assert_eq!([held, free, behind].map(status), [CL_SUBMITTED, CL_COMPLETE, CL_SUBMITTED]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(host.read(counter.buffer), [3]);
    release_events(&[gate, held, free, behind]);
}

#[test]
fn a_failure_stops_the_commands_that_named_it_and_no_others() {
    let host = Host::new();
    let (counter, gate) = (Counter::new(&host), create!(clCreateUserEvent(host.context)));
    let (doomed, spared) = (counter.enqueue(&host, &[gate]), counter.enqueue(&host, &[]));
    ok!(clSetUserEventStatus(gate, -1234));
    assert_eq!(cl!(clWaitForEvents(1, &doomed)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!((status(gate), status(spared), host.read(counter.buffer)), (-1234, CL_COMPLETE, vec![1]));
    release_events(&[gate, doomed, spared]);
}

#[test]
fn releasing_a_user_event_unset_does_not_hang_its_queue() {
    let host = Host::new();
    let (counter, gate) = (Counter::new(&host), create!(clCreateUserEvent(host.context)));
    let waiting = counter.enqueue(&host, &[gate]);
    ok!(clReleaseEvent(gate));
    ok!(clFinish(host.queue));
    assert!(status(waiting) < 0);
    ok!(clReleaseEvent(waiting));
}

#[test]
fn a_callback_may_enqueue_and_wait() {
    unsafe extern "C" fn count_again(_event: Handle, _status: cl_int, data: Handle) {
        // SAFETY: the test passes these two.
        let (host, counter) = unsafe { *data.cast::<(&Host, &Counter)>() };
        ok!(clReleaseEvent(counter.enqueue(host, &[])));
        ok!(clFinish(host.queue));
    }
    let host = Host::new();
    let (counter, gate) = (Counter::new(&host), create!(clCreateUserEvent(host.context)));
    let (first, mut data) = (counter.enqueue(&host, &[gate]), (&host, &counter));
    ok!(clSetEventCallback(first, CL_COMPLETE, Some(count_again), (&raw mut data).cast()));
    let second = counter.enqueue(&host, &[]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(host.read(counter.buffer), [3]);
    release_events(&[gate, first, second]);
}
