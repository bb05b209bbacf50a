//! Tests of the builtin library, through the compiler and the runtime.

mod facts;
mod images;
mod maths;
