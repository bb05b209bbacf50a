//! What the machine code assumes of a launch, and what it reads from it.

use cruller_ir::kernel::{ImageField, Query};
use cruller_ir::{FunctionId, Module, Op, Scope, Space, Type};

use crate::Layout;

/// Offsets into buffers below this size are computed in 32 bits, with room for the constants that move out of them.
pub const SMALL_BUFFER: u64 = (1 << 31) - (1 << 24);

/// How far outside [the driver's own memory](Shape::has_own_buffers) the code may read.
pub const BUFFER_PADDING: usize = 128;

/// Positions on an axis, and the global ids of a [small](Shape::is_small) launch, are below this.
pub const SMALL_RANGE: u64 = (1 << 31) - (1 << 16);

/// What a kernel needs of its work-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GroupUse {
    /// Any items may run together.
    None,
    /// It asks for ids or sizes, but its items do not cooperate.
    Ids,
    /// It has barriers or local memory.
    Cooperation,
    /// It has sub-group operations as well.
    Subgroups,
}

impl GroupUse {
    pub fn of(module: &Module, kernel: FunctionId) -> Self {
        let uses = module.reachable_nodes(kernel).map(|(_, node)| match node.op {
            Op::SubgroupShuffle | Op::SubgroupBallot | Op::Barrier(Scope::Subgroup) => Self::Subgroups,
            Op::Barrier(_) => Self::Cooperation,
            Op::Param(_) | Op::Global(_) if node.ty == Type::Ptr(Space::Local) => Self::Cooperation,
            Op::Query(Query::GlobalId | Query::GlobalSize | Query::GlobalOffset | Query::Dimensions) => Self::None,
            Op::Query(_) => Self::Ids,
            _ => Self::None,
        });
        uses.max().unwrap_or(Self::None)
    }
}

/// What a tile, the box of work that one call does, is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tiling {
    /// Groups of this size, which is below the enqueued size at the far edge of a range.
    Groups([u32; 3]),
    /// Positions on the layout's axes, with no regard for groups. A tile starts at a multiple of the kernel's grain.
    Items {
        /// Lower bounds on the extents of the axes, as powers of two. They only guide the choice of block.
        magnitudes: [u8; 3],
    },
}

/// The facts about a launch that are built into the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The lanes of a vector.
    pub width: u32,
    pub tiling: Tiling,
    /// Of a group, or of the whole range, as the tiling says.
    pub layout: Layout,
    /// The enqueued size of a group.
    pub group_size: [u32; 3],
    /// Whether items must run in vectors, because they exchange values within them.
    pub has_subgroups: bool,
    /// Whether the launch is so short that compiling quickly matters more than running quickly.
    pub is_brief: bool,
    /// Whether there are so many items that what they write is likely to fill its buffers.
    pub has_many_items: bool,
    /// Whether every global id is below [`SMALL_RANGE`].
    pub is_small: bool,
    /// Whether [`Input::Origin`] is anything but zero.
    pub has_origin: bool,
    /// Whether every object that the kernel can reach is below [`SMALL_BUFFER`].
    pub has_small_buffers: bool,
    /// Whether the driver allocated every buffer, so that each is padded and no other thread is using it.
    pub has_own_buffers: bool,
    /// How many threads there are to keep busy.
    pub threads: u32,
    /// A bit for each of the first 64 arguments that is too large to be worth keeping in the caches.
    pub streamed: u64,
}

impl Shape {
    /// A small launch in groups of `size`, of a kernel that makes this use of them.
    pub fn of_groups(width: u32, size: [u32; 3], enqueued: [u32; 3], groups: GroupUse) -> Self {
        let has_subgroups = groups == GroupUse::Subgroups;
        let layout = Layout::new(size.map(u64::from), width, has_subgroups);
        Self { has_subgroups, ..Self::new(width, Tiling::Groups(size), layout, enqueued) }
    }

    /// A small launch of items that need not run with their groups.
    pub fn of_items(width: u32, range: [u64; 3], group_size: [u32; 3]) -> Self {
        let layout = Layout::new(range, width, false);
        // Few steps, so that few launches need code of their own.
        let magnitude = |extent: u64| [0, 2, 4, 6, 8, 12].into_iter().rfind(|bits| extent >> bits > 0).unwrap_or(0);
        Self::new(width, Tiling::Items { magnitudes: layout.extents(range).map(magnitude) }, layout, group_size)
    }

    /// Has the first axis and another trade places.
    pub(crate) fn lead_with(&mut self, axis: usize) {
        self.layout.lead_with(axis);
        if let Tiling::Items { magnitudes } = &mut self.tiling {
            magnitudes.swap(0, axis);
        }
    }

    /// Whether the items of a group could be laid out from the last dimension to the first instead.
    pub(crate) fn can_reverse(&self) -> bool {
        matches!(self.tiling, Tiling::Groups(_))
            && !self.has_subgroups
            && self.layout.placements.iter().flatten().count() > 1
    }

    /// Lays a group out so, if it can be.
    pub(crate) fn reverse(&mut self) {
        if let (Tiling::Groups([x, y, z]), true) = (self.tiling, self.can_reverse()) {
            self.layout = Layout::new([z, y, x].map(u64::from), self.width, false);
            self.layout.placements.reverse();
        }
    }

    /// How many vector registers there are.
    pub(crate) fn registers(&self) -> usize {
        (2 * self.width as usize).max(16)
    }

    /// Whether masks have registers of their own, and masked accesses are as fast as others.
    pub(crate) fn has_cheap_masks(&self) -> bool {
        self.width >= 16
    }

    /// The positions on each axis of a group, or at least those of the range.
    pub(crate) fn extents(&self) -> [u64; 3] {
        match self.tiling {
            Tiling::Groups(size) => self.layout.extents(size.map(u64::from)),
            Tiling::Items { magnitudes } => magnitudes.map(|magnitude| 1 << magnitude),
        }
    }

    fn new(width: u32, tiling: Tiling, layout: Layout, group_size: [u32; 3]) -> Self {
        Self {
            width,
            tiling,
            layout,
            group_size,
            has_subgroups: false,
            is_brief: false,
            has_many_items: true,
            is_small: true,
            has_origin: false,
            has_small_buffers: true,
            has_own_buffers: true,
            threads: 1,
            streamed: 0,
        }
    }
}

/// One 64-bit word that the entry reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The bytes of a value from this offset, or the address of a buffer, struct or image descriptor.
    Argument {
        index: u32,
        offset: u32,
    },
    /// Where a `local` argument starts in the shared scratch memory.
    LocalOffset {
        index: u32,
    },
    Image {
        index: u32,
        field: ImageField,
    },
    Query {
        query: Query,
        dimension: u8,
    },
    /// The global id of the first position or group of a dimension.
    Origin {
        dimension: u8,
    },
    /// The size of the shared scratch memory.
    SharedBytes,
    PrintfBuffer,
}
