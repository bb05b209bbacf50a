//! The text form, which round-trips: [`parse`] reads what [`print`] writes.
//!
//! ```text
//! file "scale.cl"
//! struct #0 "Light" { "colour": f32x3, "cones": [4 x f32] }
//! global @table: ptr.constant size 8 align 4 = bytes "0100000002000000"
//!
//! kernel @scale(%0: ptr.global [restrict]) arguments(("data" "float*" pointer 8 4 [restrict])) {
//!   %1: i64 = query.global_id 0:i32 !0:2       ; from line 2 of file 0
//!   %2: i64 = shl %1, 2:i64
//!   %3: ptr.global = ptr_add %0, %2
//!   %4: f32 = load.4 %3
//!   %5 "scaled": f32 = fmul %4, 0.5:f32 [fast]
//!   store.4 %3, %5
//!   return
//! }
//! ```
//!
//! An `else` arm that only yields is left out, and so is a `yield` with no values.

mod lex;
mod parse;
mod print;

pub use parse::{ParseError, parse};
pub(crate) use print::annotated;
pub use print::{print, print_function, print_type};
