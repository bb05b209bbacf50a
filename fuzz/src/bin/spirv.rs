#![no_main]

cruller_fuzz::target!(SPIRV);
