//! The shape of a launch, and the answers to a work-item's queries.

use std::array::from_fn;

use cruller_ir::kernel::Query;

/// An ND-range. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    /// Need not divide the global size: the last groups are then smaller.
    pub local_size: [u64; 3],
    /// At most 64.
    pub subgroup_size: u32,
}

impl Range {
    /// A range with no offset and sub-groups of 16.
    pub fn new(global_size: &[u64], local_size: &[u64]) -> Self {
        let padded = |sizes: &[u64]| from_fn(|axis| sizes.get(axis).copied().unwrap_or(1));
        Self {
            dimensions: global_size.len() as u32,
            offset: [0; 3],
            global_size: padded(global_size),
            local_size: padded(local_size),
            subgroup_size: 16,
        }
    }

    pub fn group_count(&self) -> u64 {
        self.groups().iter().product()
    }

    fn groups(&self) -> [u64; 3] {
        from_fn(|axis| self.global_size[axis].div_ceil(self.local_size[axis]))
    }

    /// The group with this linear id.
    pub(crate) fn group(&self, index: u64) -> Group {
        let id = coordinates(index, self.groups());
        let size = from_fn(|axis| self.local_size[axis].min(self.global_size[axis] - id[axis] * self.local_size[axis]));
        Group { range: *self, id, size }
    }
}

/// One work-group. Its items are known by their linear local ids.
pub(crate) struct Group {
    pub range: Range,
    id: [u64; 3],
    size: [u64; 3],
}

impl Group {
    pub fn item_count(&self) -> u64 {
        self.size.iter().product()
    }

    pub fn global_id(&self, item: u64) -> [u64; 3] {
        let local = coordinates(item, self.size);
        from_fn(|axis| self.range.offset[axis] + self.id[axis] * self.range.local_size[axis] + local[axis])
    }

    pub fn answer(&self, query: Query, dimension: u64, item: u64) -> u64 {
        let by_dimension = match query {
            Query::GlobalId => self.global_id(item),
            Query::LocalId => coordinates(item, self.size),
            Query::GroupId => self.id,
            Query::GlobalSize => self.range.global_size,
            Query::LocalSize => self.size,
            Query::EnqueuedLocalSize => self.range.local_size,
            Query::GroupCount => self.range.groups(),
            Query::GlobalOffset => self.range.offset,
            Query::Dimensions => return self.range.dimensions.into(),
            Query::MaxSubgroupSize => return self.range.subgroup_size.into(),
        };
        by_dimension.get(dimension as usize).copied().unwrap_or(query.beyond_range())
    }
}

fn coordinates(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [index % width, index / width % height, index / width / height]
}
