//! The oracle: runs kernel IR at any stage, and checks every access against the object that its pointer came from.
//!
//! A [`Program`] is a function and all that it calls, flattened into steps over numbered registers. A [`Machine`] owns
//! the memory and runs work-items one at a time, each until it returns or reaches a convergent op. Of the items that
//! wait, those furthest behind go on first. So a group behaves as one wide vector would, with its lanes meeting again
//! at the end of every region.
//!
//! ```
//! use cruller_interpret::{Argument, Machine, Program, Range};
//! use cruller_ir::{Builder, Exit, Function, Module, Op, Space, Type, kernel::Query};
//!
//! let mut b = Builder::new(Function::declare("count", &[Type::Ptr(Space::Global)], Type::Void));
//! let (out, x) = (b.params()[0], b.int(Type::I32, 0));
//! let id = b.emit(Op::Query(Query::GlobalId), Type::I64, &[x]);
//! let (address, byte) = (b.binary(Op::PtrAdd, out, id), b.emit(Op::Trunc, Type::I8, &[id]));
//! b.store(address, byte, 1);
//! let (module, kernel) = (Module::default(), b.finish(Exit::returning(&[])));
//!
//! let program = Program::new(&module, &kernel)?;
//! let mut machine = Machine::new(&program);
//! let out = machine.buffer("out", &[0; 3]);
//! machine.run(&[Argument::Pointer(out)], &Range::new(&[3], &[2]))?;
//! assert_eq!(machine.contents(out), [0, 1, 2]);
//! assert!(machine.run(&[Argument::Pointer(out)], &Range::new(&[4], &[2])).is_err());
//! # Ok::<(), cruller_interpret::Fault>(())
//! ```

mod access;
mod item;
mod machine;
mod memory;
mod program;
mod range;

use std::fmt;

pub use machine::{Argument, Machine};
pub use memory::Pointer;
pub use program::Program;
pub use range::Range;

/// Why a program could not go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub cause: String,
    /// As `file:line`. For a fault in library code, the line that called it.
    pub place: Option<String>,
    /// The global id of the work-item.
    pub item: Option<[u64; 3]>,
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self { cause, place: None, item: None }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        if let Some([x, y, z]) = self.item {
            write!(f, "work-item ({x}, {y}, {z}): ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Fault {}
