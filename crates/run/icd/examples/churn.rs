//! Shows that memory stays flat: eight threads create, build, launch and release, and check every result.
//!
//! ```text
//! cargo build --release
//! cargo run --release --example churn -- target/release/libcruller_opencl.so [CYCLES]
//! ```

#[path = "../src/tests/host.rs"]
#[expect(dead_code, reason = "the driver's tests use the rest")]
mod host;

use std::error::Error;
use std::sync::OnceLock;
use std::time::Instant;
use std::{env, fs, ptr, thread};

use opencl_sys::cl_function_types::clGetPlatformIDs_t;
use opencl_sys::cl_icd::cl_icd_dispatch;

const THREADS: i32 = 8;
const ROUNDS: i32 = 10;

static TABLE: OnceLock<cl_icd_dispatch> = OnceLock::new();

fn table() -> &'static cl_icd_dispatch {
    TABLE.get().expect("the driver is loaded first")
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("usage: churn DRIVER [CYCLES]")?;
    let cycles = env::args().nth(2).map_or(Ok(100_000), |text| text.parse::<i32>())? / (THREADS * ROUNDS);
    // SAFETY: this is what an ICD loader does. The library stays loaded to the end.
    let _driver = unsafe {
        let (driver, mut platform) = (libloading::Library::new(path)?, ptr::null_mut());
        driver.get::<clGetPlatformIDs_t>(b"clIcdGetPlatformIDsKHR")?.ok_or("no platform")?(
            1,
            &mut platform,
            ptr::null_mut(),
        );
        TABLE.get_or_init(|| **platform.cast::<*const cl_icd_dispatch>());
        driver
    };

    let start = Instant::now();
    for round in 1..=ROUNDS {
        thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| (0..cycles).for_each(|seed| host::Host::new().cycle(seed)));
            }
        });
        let status = fs::read_to_string("/proc/self/status")?;
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or_default().trim();
        println!("{:7} cycles  {:6.1} s  {resident}", round * THREADS * cycles, start.elapsed().as_secs_f64());
    }
    Ok(())
}
