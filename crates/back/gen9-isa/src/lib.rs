//! What Intel's Gen9 GPUs accept: instructions and their encoding, messages, launch layouts and the zebin container.
//!
//! The back end writes with this crate and the simulator reads with it. The simulator also runs the output of Intel's
//! compiler, so each fact here is checked against something that Cruller did not write.
#![forbid(unsafe_code)]

mod compact;
mod decode;
mod encode;
mod fields;
mod instruction;
pub mod layout;
mod listing;
pub mod message;
mod rules;
pub mod zebin;

pub use decode::{Located, decode};
pub use encode::encode;
pub use instruction::{
    Condition, DataType, Detail, Form, Instruction, Opcode, Operand, Predicate, Reduction, Region, Register,
};
pub use listing::listing;
pub use rules::{Model, check, check_order};

/// The bytes in a general register.
pub const REGISTER_SIZE: usize = 32;
/// The general registers of a thread.
pub const REGISTER_COUNT: usize = 128;
/// The lowest register from which a thread may send its last message.
pub const FIRST_END_REGISTER: usize = 112;
