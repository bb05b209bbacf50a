#![no_main]

cruller_fuzz::target!(GLSL);
