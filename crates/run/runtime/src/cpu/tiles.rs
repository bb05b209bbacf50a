//! Cuts a box of work into the tiles that a kernel's code is called on.

use std::ops::Range;

use cruller_kernel::cpu::Interface;

/// A multiple of every plan's grain, on any axis.
const COARSEST_GRAIN: u64 = 128;

/// A box of groups, or of positions.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub starts: [u64; 3],
    pub ends: [u64; 3],
    pub holds_groups: bool,
}

impl Bounds {
    pub fn volume(&self) -> u64 {
        (0..3).map(|axis| self.ends[axis] - self.starts[axis]).product()
    }

    pub fn is_empty(&self) -> bool {
        self.volume() == 0
    }

    /// Cuts off and gives about one of so many equal parts, or everything if it cannot be cut.
    pub fn take(&mut self, parts: usize) -> Bounds {
        let (unit, mut taken) = (if self.holds_groups { 1 } else { COARSEST_GRAIN }, *self);
        let length = |axis: usize| self.ends[axis] - self.starts[axis];
        let axis = (0..3).rfind(|&axis| length(axis) >= 2 * unit).unwrap_or(0);
        let cut = length(axis).div_ceil(parts.max(1) as u64).next_multiple_of(unit).min(length(axis));
        self.starts[axis] += cut;
        taken.ends[axis] = self.starts[axis];
        taken
    }

    /// The cells that some code can be called on.
    #[inline]
    pub fn grid(&self, code: &Interface) -> Grid {
        self.common_grid(code, code)
    }

    /// The cells that either of two plans for the same code can be called on.
    #[inline]
    pub fn common_grid(mut self, first: &Interface, second: &Interface) -> Grid {
        if self.holds_groups {
            return Grid::new(self.starts, self.ends, [1; 3]);
        }
        self.starts.swap(0, first.leading_axis);
        self.ends.swap(0, first.leading_axis);
        Grid::new(self.starts, self.ends, [0, 1, 2].map(|axis| first.grain[axis].max(second.grain[axis])))
    }
}

/// A box, divided into cells that are numbered along the first axis first.
pub struct Grid {
    starts: [u64; 3],
    ends: [u64; 3],
    cell: [u64; 3],
    counts: [u64; 3],
}

impl Grid {
    /// The sides of a cell are powers of two.
    fn new(starts: [u64; 3], ends: [u64; 3], cell: [u32; 3]) -> Grid {
        let counts = [0, 1, 2].map(|axis| ((ends[axis] - starts[axis] - 1) >> cell[axis].trailing_zeros()) + 1);
        Grid { starts, ends, cell: cell.map(u64::from), counts }
    }

    pub fn cells(&self) -> usize {
        self.counts.iter().product::<u64>() as usize
    }

    /// Covers a range of cells with at most five boxes, each given as its three starts and then its three ends.
    #[inline]
    pub fn for_each_tile(&self, cells: Range<usize>, mut visit: impl FnMut(&[u64; 6])) {
        if cells.len() == self.cells() {
            return visit(&std::array::from_fn(|index| [self.starts, self.ends][index / 3][index % 3]));
        }
        let strides = [1, self.counts[0], self.counts[0] * self.counts[1]];
        let (mut next, end) = (cells.start as u64, cells.end as u64);
        while next < end {
            let first = [0, 1, 2].map(|axis| next / strides[axis] % self.counts[axis]);
            let is_whole = |&axis: &usize| next.is_multiple_of(strides[axis]) && end - next >= strides[axis];
            let along = (0..3).rfind(is_whole).unwrap_or(0);
            let length = ((end - next) / strides[along]).min(self.counts[along] - first[along]);
            let mut tile = [0; 6];
            for axis in 0..3 {
                let count = [self.counts[axis], length, 1][(axis.cmp(&along) as i8 + 1) as usize];
                tile[axis] = self.starts[axis] + first[axis] * self.cell[axis];
                tile[3 + axis] = self.ends[axis].min(tile[axis] + count * self.cell[axis]);
            }
            visit(&tile);
            next += length * strides[along];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Bounds, Grid};

    #[test]
    fn stages_start_on_the_grain_and_leave_nothing_out() {
        let mut left = Bounds { starts: [0; 3], ends: [1000, 300, 2], holds_groups: false };
        let stages: Vec<Bounds> = std::iter::from_fn(|| (!left.is_empty()).then(|| left.take(3))).collect();
        assert!(stages.len() > 2 && stages.iter().flat_map(|stage| stage.starts).all(|start| start % 128 == 0));
        assert_eq!(stages.iter().map(Bounds::volume).sum::<u64>(), 600_000);
    }

    #[test]
    fn any_two_ranges_cover_each_position_once() {
        let grid = Grid::new([0, 2, 1], [10, 7, 4], [4, 2, 1]);
        for cut in 0..=grid.cells() {
            let mut visits = [[[0; 10]; 7]; 4];
            for cells in [0..cut, cut..grid.cells()] {
                grid.for_each_tile(cells, |tile| {
                    let [x, y, z, x_end, y_end, z_end] = tile.map(|bound| bound as usize);
                    let rows = visits[z..z_end].iter_mut().flat_map(|layer| &mut layer[y..y_end]);
                    rows.flat_map(|row| &mut row[x..x_end]).for_each(|count| *count += 1);
                });
            }
            assert!(visits[1..].iter().all(|layer| layer[2..] == [[1; 10]; 5]));
        }
    }
}
