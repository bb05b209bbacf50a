//! What a kernel's code may assume about its launch, and what it is told at run time.

use std::ops::RangeInclusive;

use cruller_ir::kernel::Query;
use cruller_opt::{Grid, KnownArgument, Launch};
use smallvec::SmallVec;

use crate::{SHARED_ALIGNMENT, SUB_GROUP_SIZE};

/// Ids below this are the same as an `int`.
pub const SMALL_RANGE: u64 = i32::MAX as u64;

/// The most threads along the third axis of a block.
const BLOCK_DEPTH: u32 = 64;

/// The card that code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// Its compute capability: 90 for 9.0.
    pub capability: u32,
    /// The most shared memory that one block can ask for.
    pub shared_memory: u32,
}

impl Gpu {
    /// What every card that we support can do.
    pub const BASELINE: Gpu = Gpu { capability: 70, shared_memory: 64 << 10 };

    /// The start of a PTX file.
    pub fn header() -> String {
        let capability = Self::BASELINE.capability;
        format!(
            ".version 7.7\n.target sm_{capability}\n.address_size 64\n\n\
             .extern .shared .align {SHARED_ALIGNMENT} .b8 $shared[];\n"
        )
    }

    /// Keeps variables away from the null pointer. From 8.0 on, the system has the start of shared memory anyway.
    pub(crate) fn first_shared_offset(self) -> u64 {
        (self.capability < 80).into()
    }
}

/// What is known of one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArgumentFacts {
    /// The bits of an integer or a sampler, or the format of an image.
    pub known: KnownArgument,
    /// A buffer that shares no memory with another argument.
    pub is_disjoint: bool,
    /// A buffer that starts at a multiple of 16 bytes.
    pub is_aligned: bool,
}

/// Everything about a launch that its code depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Specialization {
    /// The card.
    pub gpu: Gpu,
    /// The size of every group in the grid.
    pub group_size: [u32; 3],
    /// Larger than `group_size` for the groups at the far edges of a range that it does not divide.
    pub enqueued_size: [u32; 3],
    /// Those of the range.
    pub dimensions: u32,
    /// The grid is the whole range, which has no offset.
    pub is_whole: bool,
    /// Every id and size is below [`SMALL_RANGE`].
    pub is_small: bool,
    /// The `local` arguments take no more than this.
    pub local_argument_bytes: u32,
    /// The one grid of a whole range, if the code is for no other.
    pub grid: Option<Grid>,
    /// One for each argument, or fewer.
    pub arguments: SmallVec<[ArgumentFacts; 8]>,
}

impl Specialization {
    /// For any arguments and any card, in a grid of groups of this size.
    pub fn general(group_size: [u32; 3], dimensions: u32) -> Self {
        Self {
            gpu: Gpu::BASELINE,
            group_size,
            enqueued_size: group_size,
            dimensions,
            is_whole: true,
            is_small: false,
            local_argument_bytes: 0,
            grid: None,
            arguments: SmallVec::new(),
        }
    }

    /// The block of threads that runs a group. One that is too deep is laid out in a row.
    pub fn block(&self) -> [u32; 3] {
        if self.group_size[2] > BLOCK_DEPTH { [self.group_size.iter().product(), 1, 1] } else { self.group_size }
    }

    /// Lends it to the optimiser.
    pub(crate) fn with_launch<T>(&self, passes: impl FnOnce(&Launch) -> T) -> T {
        let arguments = Vec::from_iter(self.arguments.iter().map(|facts| facts.known));
        passes(&Launch { query: &|query, axis| self.answers(query, axis), arguments: &arguments })
    }

    pub(crate) fn answers(&self, query: Query, axis: usize) -> RangeInclusive<u64> {
        let exactly = |answer: u32| answer.into()..=answer.into();
        let size = |query| self.grid?.answer(query, axis);
        match query {
            _ if let Some(answer) = size(query) => answer..=answer,
            Query::GroupId if let Some(count) = size(Query::GroupCount) => 0..=count - 1,
            Query::GlobalId if let Some(count) = size(Query::GlobalSize) => 0..=count - 1,
            Query::LocalSize => exactly(self.group_size[axis]),
            Query::LocalId => 0..=u64::from(self.group_size[axis]) - 1,
            Query::EnqueuedLocalSize => exactly(self.enqueued_size[axis]),
            Query::MaxSubgroupSize => exactly(SUB_GROUP_SIZE),
            Query::Dimensions => exactly(self.dimensions),
            Query::GlobalOffset if self.is_whole => exactly(0),
            _ if self.is_small => 0..=SMALL_RANGE,
            _ => 0..=u64::MAX,
        }
    }
}

/// The last parameter of a kernel that prints, or whose grid is not the whole range.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct LaunchWords {
    /// The address of the buffer that [`cruller_ir::kernel::printf`] describes.
    pub printf_buffer: u64,
    /// Of the whole range.
    pub global_offset: [u64; 3],
    /// Of the whole range.
    pub global_size: [u64; 3],
    /// The id of the grid's first group.
    pub first_group: [u64; 3],
}
