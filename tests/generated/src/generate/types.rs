//! The scalar and vector types of generated programs.

use std::fmt;

const NAMES: [&str; 10] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    /// An index into [`NAMES`].
    pub scalar: usize,
    pub lanes: usize,
}

impl Type {
    pub const SCALARS: usize = NAMES.len();
    pub const INT: Self = Self { scalar: 4, lanes: 1 };
    pub const UINT: Self = Self { scalar: 5, lanes: 1 };
    pub const FLOAT: Self = Self { scalar: 8, lanes: 1 };

    pub fn is_float(self) -> bool {
        self.scalar >= Self::FLOAT.scalar
    }

    pub fn bits(self) -> usize {
        if self.is_float() { 32 << (self.scalar % 2) } else { 8 << (self.scalar / 2) }
    }

    /// The room that it takes in an array.
    pub fn bytes(self) -> usize {
        self.bits() / 8 * self.lanes.next_power_of_two()
    }

    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// The unsigned integers of the same shape.
    pub fn unsigned(self) -> Self {
        Self { scalar: (self.bits() / 8).ilog2() as usize * 2 + 1, ..self }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(NAMES[self.scalar])?;
        if self.lanes > 1 { write!(out, "{}", self.lanes) } else { Ok(()) }
    }
}
