//! The driver as a guest in the application's process: forks, affinity, signals and exit.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::{fs, mem, thread};

use super::process::{alone, forked, status_field};
use super::*;

const THREE_THREADS: &[(&str, &str)] = &[("CRULLER_THREADS", "3")];

/// Runs and checks a launch that is large enough to share between threads.
fn large_launch(host: &Host) {
    const ITEMS: usize = 1 << 20;
    let counter = Counter { kernel: host.kernel(INCREMENT, ""), buffer: host.buffer(&vec![6; ITEMS]) };
    assert_eq!(set_argument(counter.kernel, 0, counter.buffer), CL_SUCCESS);
    assert_eq!(host.launch(counter.kernel, ITEMS, &[], null_mut()), CL_SUCCESS);
    assert!(host.read(counter.buffer) == vec![7; ITEMS]);
}

/// The `status` file of each thread that has started since `before` was taken.
fn threads_since(before: &[String]) -> Vec<String> {
    let all = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path().join("status"));
    let is_old = |status: &str| before.iter().any(|old| status_field(old, "Pid") == status_field(status, "Pid"));
    all.map(|path| fs::read_to_string(path).unwrap()).filter(|status| !is_old(status)).collect()
}

fn threads_started_by(work: impl FnOnce()) -> Vec<String> {
    let before = threads_since(&[]);
    work();
    threads_since(&before)
}

#[test]
fn a_child_has_its_own_threads_whenever_it_was_forked() {
    alone(THREE_THREADS, || {
        let in_child = |work: &dyn Fn()| forked(|| assert_eq!(threads_started_by(work).len(), 2));
        in_child(&|| large_launch(&Host::new()));
        let host = Host::new();
        assert_eq!(threads_started_by(|| host.cycle(1)).len(), 0);
        for _ in 0..5 {
            in_child(&|| large_launch(&host));
            large_launch(&host);
        }
    });
}

#[test]
fn one_allowed_core_gets_no_threads() {
    alone(&[], || {
        // SAFETY: zeros are an empty set, which has room for any core.
        let this_core = unsafe {
            let mut set = mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
            set
        };
        assert_eq!(sys!(sched_setaffinity(0, size_of_val(&this_core), &this_core)), 0);
        let host = Host::new();
        assert_eq!(query!(clGetDeviceInfo(host.device, CL_DEVICE_MAX_COMPUTE_UNITS) as u32), [1]);
        assert_eq!(threads_started_by(|| large_launch(&host)).len(), 0);
    });
}

#[test]
fn the_applications_signals_stay_its_own() {
    alone(THREE_THREADS, || {
        let dispositions = || {
            let status = fs::read_to_string("/proc/thread-self/status").unwrap();
            ["SigCgt", "SigIgn", "SigBlk"].map(|field| status_field(&status, field).to_owned())
        };
        let before = dispositions();
        let helpers = threads_started_by(|| large_launch(&Host::new()));
        assert_eq!((dispositions(), helpers.len()), (before, 2));
        for status in helpers {
            let blocked = u64::from_str_radix(status_field(&status, "SigBlk"), 16).unwrap();
            assert!([libc::SIGINT, libc::SIGTERM, libc::SIGCHLD].iter().all(|signal| blocked >> (signal - 1) & 1 == 1));
        }
    });
}

#[test]
fn a_handler_may_interrupt_a_kernel() {
    static FLAG: AtomicI32 = AtomicI32::new(0);
    extern "C" fn release(_signal: i32) {
        std::hint::black_box([0_u8; 16 << 10]);
        FLAG.store(2, SeqCst);
    }
    alone(&[], || {
        let host = Host::new();
        let source = "kernel void k(volatile global int *flag) { *flag = 1; while (*flag == 1); *flag += 1; }";
        let (kernel, launcher) = (host.kernel(source, ""), sys!(pthread_self()));
        ok!(clSetKernelArgSVMPointer(kernel, 0, FLAG.as_ptr().cast()));
        sys!(signal(libc::SIGUSR1, release as *const () as usize));
        thread::spawn(move || {
            wait_until_set(&FLAG);
            sys!(pthread_kill(launcher, libc::SIGUSR1))
        });
        assert_eq!((host.launch(kernel, 1, &[], null_mut()), FLAG.load(SeqCst)), (CL_SUCCESS, 3));
    });
}

fn wait_until_set(flag: &AtomicI32) {
    while flag.load(SeqCst) == 0 {
        thread::yield_now();
    }
}

#[test]
fn the_process_exits_with_work_queued_and_running() {
    alone(THREE_THREADS, || {
        let host = mem::ManuallyDrop::new(Host::new());
        let endless = host.kernel("kernel void k(volatile global int *flag) { for (;;) *flag = 1; }", "");
        let flag = cl!(clSVMAlloc(host.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0));
        ok!(clSetKernelArgSVMPointer(endless, 0, flag));
        assert_eq!(host.launch(endless, 1 << 20, &[], null_mut()), CL_SUCCESS);
        // SAFETY: the memory is never freed.
        wait_until_set(unsafe { AtomicI32::from_ptr(flag.cast()) });
        let waiting = Counter::new(&host).enqueue(&host, &[create!(clCreateUserEvent(host.context))]);
        assert_eq!(status(waiting), CL_SUBMITTED);
    });
}

#[test]
fn an_exit_handler_may_use_the_driver() {
    /// By now the thread's own variables have been destroyed.
    extern "C" fn work() {
        let host = Host::new();
        let (counter, gate) = (Counter::new(&host), create!(clCreateUserEvent(host.context)));
        counter.enqueue(&host, &[gate]);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(host.read(counter.buffer), [1]);
        large_launch(&host);
    }
    alone(THREE_THREADS, || {
        assert_eq!(sys!(atexit(work)), 0);
        work();
    });
}
