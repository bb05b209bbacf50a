//! Lays the dimensions of a group or range along the axes that the machine code loops over.
//!
//! Vectors run along the first axis. Dimensions of size one get no axis, and leading ones too narrow to fill a vector
//! share the first: a group of 8 x 8 becomes 64 items in a line.

/// Where the ids of one dimension lie: `id = position on the axis / step % period`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    pub axis: usize,
    pub step: u32,
    /// Absent for the last dimension on an axis.
    pub period: Option<u32>,
    /// Ids from this one up to the period are padding.
    pub padding: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub(crate) placements: [Option<Placement>; 3],
}

impl Layout {
    /// Lays out dimensions of these sizes for vectors of `width` lanes.
    ///
    /// Shared dimensions are padded to powers of two, so that their ids are bit fields, unless `in_order` asks that
    /// each vector hold consecutive items, as sub-groups do.
    pub fn new(sizes: [u64; 3], width: u32, in_order: bool) -> Self {
        let mut placements = [None; 3];
        let (mut axis, mut step) = (0, 1);
        for (dimension, &size) in sizes.iter().enumerate().filter(|&(_, &size)| size > 1) {
            let period = if in_order { size } else { size.next_power_of_two() };
            let line = period.saturating_mul(step.into());
            let is_narrow = if in_order { line % u64::from(width) != 0 } else { line < width.into() };
            let is_shared = axis == 0 && is_narrow && sizes[dimension + 1..].iter().any(|&later| later > 1);
            placements[dimension] = Some(Placement {
                axis,
                step,
                period: is_shared.then_some(period as u32),
                padding: (is_shared && period != size).then_some(size as u32),
            });
            (axis, step) = if is_shared { (axis, line as u32) } else { (axis + 1, 1) };
        }
        Self { placements }
    }

    /// How many positions each axis has.
    pub fn extents(&self, sizes: [u64; 3]) -> [u64; 3] {
        let mut extents = [1; 3];
        for (placement, size) in self.placements.iter().zip(sizes) {
            if let Some(placement) = placement {
                // The last dimension on an axis has the longest step.
                extents[placement.axis] = size.saturating_mul(placement.step.into()).max(extents[placement.axis]);
            }
        }
        extents
    }

    pub(crate) fn has_shared_axis(&self) -> bool {
        self.placements.iter().flatten().any(|placement| placement.period.is_some())
    }

    /// Has the first axis and another trade places.
    pub(crate) fn lead_with(&mut self, axis: usize) {
        for placement in self.placements.iter_mut().flatten().filter(|placement| [0, axis].contains(&placement.axis)) {
            placement.axis = axis - placement.axis;
        }
    }

    /// How many axes have more than one position.
    pub fn axes(&self) -> usize {
        self.placements.iter().flatten().map(|placement| placement.axis + 1).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::Layout;

    #[test]
    fn narrow_dimensions_share_the_first_axis() {
        let extents = |sizes, in_order| Layout::new(sizes, 16, in_order).extents(sizes);
        assert_eq!(extents([32, 4, 2], false), [32, 4, 2]);
        assert_eq!(extents([8, 8, 2], false), [64, 2, 1]);
        assert_eq!(extents([1, 1, 100], false), [100, 1, 1]);
        assert_eq!(extents([3, 2, 5], false), [40, 1, 1]);
        assert_eq!(extents([20, 3, 1], false), [20, 3, 1]);
        assert_eq!(extents([20, 4, 3], true), [80, 3, 1]);
    }
}
