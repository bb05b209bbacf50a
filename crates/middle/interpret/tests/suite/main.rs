//! Tests of the interpreter, and of the parts of the IR that need it as their oracle.

mod exits;
mod kernels;
mod structurize;
