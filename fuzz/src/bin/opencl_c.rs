#![no_main]

cruller_fuzz::target!(OPENCL_C);
