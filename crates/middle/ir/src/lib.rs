//! Cruller's one intermediate representation: structured SSA.
//!
//! A [`Function`] is a tree of regions. Each region is a list of nodes and one [`Exit`]. A node may be a control
//! construct (`block`, `loop`, `if`, `switch`) that owns further regions. A value is visible from its definition to
//! the end of its region and leaves only as a result of the construct, so dominance is lexical.
//!
//! ```text
//! function @sum(%0: ptr.global, %1: i64) -> f32 {
//!   %2: f32 = loop ^0 (%3: i64 = 0:i64, %4: f32 = 0.0:f32) {
//!     %5: bool = ieq %3, %1
//!     if %5 {
//!       break ^0 %4
//!     }
//!     %6: ptr.global = ptr_add %0, %3
//!     %7: f32 = load.4 %6
//!     %8: f32 = fadd %4, %7
//!     %9: i64 = iadd %3, 4:i64
//!     yield %9, %8
//!   }
//!   return %2
//! }
//! ```
//!
//! Nothing is undefined: integers wrap, division never traps, and `undef` is some value. The one assumption is that
//! memory accesses stay inside their object.
#![forbid(unsafe_code)]

mod absorb;
mod builder;
mod calls;
mod data;
pub mod fold;
mod function;
pub mod kernel;
mod keyword;
mod module;
mod op;
mod replace;
mod scalar;
pub mod shader;
mod stack;
mod structurize;
pub mod text;
mod types;
mod verify;

pub use absorb::absorb_breaks;
pub use builder::{Builder, Case};
pub use calls::callees_first;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use data::InitialBytes;
pub use function::{
    Control, Exit, Flags, Function, Inline, Label, List, Location, Node, Region, RegionData, Target, Unroll, Value,
    Values,
};
pub use module::{Constant, FunctionId, Global, GlobalId, Module, Name, Names, Relocation};
pub use op::{Atomic, Class, Op, Properties, Scope, Signature, Yields};
pub use replace::Replacements;
pub use stack::{on_large_stack, try_on_large_stack};
pub use structurize::{FlowBlock, JumpTable, TooDeep, structurize};
pub use types::{ArrayId, ArrayType, Member, RefId, RefType, Scalar, Space, StructId, StructType, Type, Types};
pub use verify::{VerifyError, verify, verify_function};
