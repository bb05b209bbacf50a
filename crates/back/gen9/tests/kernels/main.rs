//! Compiles kernels, runs them on the simulator, and compares their buffers with the interpreter's.

mod arithmetic;
mod code;
mod control;
mod harness;
mod memory;
