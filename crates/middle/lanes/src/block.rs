//! The items that run at once.

use crate::Axes;

/// Rows of vectors side by side. Item `i` of a block is lane `i % lanes` of vector `i / lanes`, counted row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// One for scalar code.
    pub lanes: u32,
    pub columns: u32,
    pub rows: u32,
}

impl Block {
    pub(crate) const SCALAR: Self = Self::single(1);

    pub(crate) const fn single(lanes: u32) -> Self {
        Self { lanes, columns: 1, rows: 1 }
    }

    pub(crate) fn vectors(self) -> usize {
        (self.columns * self.rows) as usize
    }

    pub(crate) fn items(self) -> usize {
        self.vectors() * self.lanes as usize
    }

    /// How many positions it covers on an axis.
    pub fn extent(self, axis: usize) -> u32 {
        [self.lanes * self.columns, self.rows, 1][axis]
    }

    /// Whether another has the same lanes, and one side halved or doubled, or one halved and the other doubled.
    pub(crate) fn is_next_to(self, other: Self) -> bool {
        let steps = |a: u32, b: u32| a.ilog2().abs_diff(b.ilog2());
        let (rows, columns) = (steps(self.rows, other.rows), steps(self.columns, other.columns));
        self.lanes == other.lanes && (rows + columns == 1 || rows == 1 && self.vectors() == other.vectors())
    }

    /// The axes along which its items differ.
    pub(crate) fn axes(self) -> Axes {
        (0..2).filter(|&axis| self.extent(axis) > 1).map(Axes::only).collect()
    }
}
