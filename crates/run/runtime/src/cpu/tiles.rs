//! Cuts a box of work into the tiles that a kernel's code is called on.

use std::ops::Range;

/// A box, divided into cells that are numbered along the first axis first.
pub struct Grid {
    starts: [u64; 3],
    ends: [u64; 3],
    cell: [u64; 3],
    counts: [u64; 3],
}

impl Grid {
    /// The sides of a cell are powers of two.
    pub fn new(starts: [u64; 3], ends: [u64; 3], cell: [u32; 3]) -> Grid {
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
    use super::Grid;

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
