//! Wherever memory runs out, the application gets an error, and can go on when there is some again.

use std::{fs, iter};

use super::process::{alone, forked, limit, status_field};
use super::*;

const OUT_OF_MEMORY: [cl_int; 3] = [CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE];

const ITEMS: usize = 1 << 18;

/// It needs local and private scratch memory, and room for `printf`.
const SOURCE: &str = r#"kernel void k(global int *x) {
    local int shared[16384];
    int own[1024];
    size_t i = get_global_id(0);
    own[x[i] % 1024] = 7;
    shared[get_local_id(0)] = own[x[i] / 1024];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = shared[get_local_size(0) - 1 - get_local_id(0)];
    if (x[i] != 7) printf("wrong");
}"#;

/// Takes all of the address space and the heap but `spare` bytes, for good.
fn exhaust(spare: u64) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let used = status_field(&status, "VmSize").trim_end_matches(" kB").parse::<u64>().unwrap() << 10;
    limit(libc::RLIMIT_AS, used);
    for size in iter::successors(Some(1 << 30), |size| (*size > 8).then_some(size / 2)) {
        while !std::hint::black_box(sys!(malloc(size))).is_null() {}
    }
    limit(libc::RLIMIT_AS, used + spare);
}

/// Memory runs out just before one of its calls.
struct Application {
    calls_left: usize,
    spare: u64,
    refusals: usize,
}

impl Application {
    /// A call that is refused must succeed once the limit has been lifted.
    fn call<T>(&mut self, call: impl Fn() -> Result<T, cl_int>) -> T {
        if self.calls_left == 0 {
            exhaust(self.spare);
        }
        self.calls_left = self.calls_left.wrapping_sub(1);
        call().unwrap_or_else(|code| {
            limit(libc::RLIMIT_AS, u64::MAX);
            assert!(OUT_OF_MEMORY.contains(&code), "{code}");
            self.refusals += 1;
            call().unwrap()
        })
    }

    fn check(&mut self, call: impl Fn() -> cl_int) {
        self.call(|| Some(call()).filter(|&code| code != CL_SUCCESS).map_or(Ok(()), Err));
    }

    fn run(&mut self, host: &Host) {
        let (context, queue) = (host.context, host.queue);
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
        self.call(|| try_create!(clCreateImage2D(context, 0, &format, 512, 512, 0, null_mut())));
        self.call(|| try_create!(clCreateBuffer(context, 0, 100, null_mut())));
        let buffer = self.call(|| try_create!(clCreateBuffer(context, 0, 4 * ITEMS, null_mut())));
        let shared = self.call(|| {
            let start = cl!(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4096, 0));
            if start.is_null() { Err(CL_OUT_OF_HOST_MEMORY) } else { Ok(start) }
        });
        let program = self
            .call(|| try_create!(clCreateProgramWithSource(context, 1, &mut SOURCE.as_ptr().cast(), &SOURCE.len())));
        self.check(|| cl!(clBuildProgram(program, 0, null(), null(), None, null_mut())));
        let kernel = self.call(|| try_create!(clCreateKernel(program, c"k".as_ptr())));
        self.check(|| set_argument(kernel, 0, buffer));
        self.check(|| {
            let zero = [0].as_ptr();
            match cl!(clEnqueueFillBuffer(queue, buffer, zero.cast(), 4, 0, 4 * ITEMS, 0, null(), null_mut())) {
                CL_SUCCESS => host.launch(kernel, ITEMS, &[], null_mut()),
                code => code,
            }
        });
        // This launch needs a thread, and tells of a failure through its event.
        self.check(|| cl!(clSetKernelArgSVMPointer(kernel, 0, shared)));
        self.check(|| {
            let mut event = null_mut();
            match host.launch(kernel, 1, &[], &mut event) {
                CL_SUCCESS if cl!(clWaitForEvents(1, &event)) != CL_SUCCESS => CL_OUT_OF_RESOURCES,
                code => code,
            }
        });
        limit(libc::RLIMIT_AS, u64::MAX);
        assert!(host.read(buffer) == vec![7; ITEMS]);
    }
}

#[test]
fn a_failed_allocation_is_an_error_at_every_step() {
    const CALLS: usize = 11;
    alone(&[("CRULLER_THREADS", "3")], || {
        let host = Host::new();
        for calls_left in 0..CALLS {
            for spare in [0, 200 << 10, 10 << 20, 40 << 20] {
                forked(|| {
                    let mut application = Application { calls_left, spare, refusals: 0 };
                    application.run(&host);
                    assert!(application.calls_left > CALLS, "memory never ran out");
                    // The build is the sixth call, and its stack is larger than anything spare.
                    assert!(application.refusals == 1 || calls_left > 5);
                });
            }
        }
    });
}
