//! The driver as a guest on the application's threads.

use std::thread;

use super::*;

fn on_threads(count: i32, work: impl Fn(i32) + Sync) {
    thread::scope(|scope| {
        for index in 0..count {
            let work = &work;
            thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, move || work(index)).unwrap();
        }
    });
}

#[test]
fn threads_build_and_launch_on_one_queue() {
    let host = Host::new();
    on_threads(8, |thread| (0..20).for_each(|cycle| host.cycle(thread * 100 + cycle)));
}

#[test]
fn an_in_order_queue_runs_one_command_at_a_time() {
    let host = Host::new();
    let counter = Counter::new(&host);
    let (kernel, host) = (counter.kernel.expose_provenance(), &host);
    on_threads(4, |_| {
        for _ in 0..200 {
            let gate = create!(clCreateUserEvent(host.context));
            let launch = |after| host.launch(std::ptr::with_exposed_provenance_mut(kernel), 1, after, null_mut());
            assert_eq!([launch(&[]), launch(std::slice::from_ref(&gate))], [CL_SUCCESS; 2]);
            ok!(clSetUserEventStatus(gate, CL_COMPLETE));
            ok!(clReleaseEvent(gate));
        }
    });
    assert_eq!(host.read(counter.buffer), [4 * 200 * 2]);
}

#[test]
fn a_small_stack_takes_deep_programs_and_long_chains_of_commands() {
    on_threads(1, |_| {
        let host = Host::new();
        let nested = format!("{}x[0] += 1;{}", "if (x[0] >= 0) {".repeat(200), "}".repeat(200));
        let kernel = host.kernel(&format!("kernel void k(global int *x) {{ {nested} }}"), "");
        let (counter, gate) = (Counter { kernel, buffer: host.buffer(&[0]) }, create!(clCreateUserEvent(host.context)));
        assert_eq!(set_argument(kernel, 0, counter.buffer), CL_SUCCESS);
        for _ in 0..20_000 {
            ok!(clEnqueueMarkerWithWaitList(host.queue, 1, &gate, null_mut()));
        }
        let last = counter.enqueue(&host, &[]);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(host.read(counter.buffer), [1]);
        release_events(&[gate, last]);
    });
}
