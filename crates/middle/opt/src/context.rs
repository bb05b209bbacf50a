//! What passes know besides the function: the target, the launch and the module.

use std::ops::RangeInclusive;

use cruller_ir::Module;
use cruller_ir::kernel::Query;

use crate::Style;

/// What a target wants of bottom IR. Sizes count nodes, and a vector's node once for each lane.
#[derive(Clone, Copy, Debug)]
pub struct TargetDescription {
    pub style: Style,
    /// Leaves no vector, except for a kernel's parameters, which only `Extract` uses.
    pub scalarize: bool,
    /// Scalarising spares loads and stores, which only `Extract` and `Construct` then touch.
    pub keep_vector_accesses: bool,
    /// Computes in at least 32 bits. Narrower types remain only at accesses, conversions and calls.
    pub widen: bool,
    /// Turns `Printf` into stores to the [buffer](cruller_ir::kernel::printf).
    pub lower_printf: bool,
    /// Turns `MemCopy` and `MemZero` into loads and stores.
    pub lower_bulk_memory: bool,
    /// A function of this size is inlined however many callers it has.
    pub inline_size: u32,
    /// How much the copies of one function may add to the code.
    pub inline_growth: u32,
    /// How large a loop may become by unrolling when that only saves its overhead.
    pub small_unroll: u32,
    /// How large it may become when the source asks, or when that frees an array from memory.
    pub large_unroll: u32,
    /// How large a loop with barriers may become, for the constants that each trip then has.
    pub barrier_unroll: u32,
    /// The most work that both arms of an `if` may do together and still become selects.
    pub flatten: u32,
}

impl TargetDescription {
    /// For a code generator of our own, which takes simple scalar code.
    pub const SCALAR: Self = Self {
        style: Style::Machine,
        scalarize: true,
        keep_vector_accesses: false,
        widen: true,
        lower_printf: true,
        lower_bulk_memory: true,
        inline_size: 200,
        inline_growth: 6000,
        small_unroll: 160,
        large_unroll: 12_000,
        barrier_unroll: 0,
        flatten: 12,
    };

    /// For a target that takes every type and op of a kernel.
    pub const PORTABLE: Self =
        Self { scalarize: false, widen: false, lower_printf: false, lower_bulk_memory: false, ..Self::SCALAR };

    /// A driver compiles a shader again and knows better what to inline and unroll, so here smaller is better.
    pub(crate) const SHADER: Self = Self {
        style: Style::Source,
        inline_size: 24,
        inline_growth: 400,
        small_unroll: 16,
        large_unroll: 0,
        ..Self::PORTABLE
    };
}

/// What holds for every launch that the optimised kernel will serve.
///
/// To say that a buffer overlaps no other, set [`RESTRICT`](cruller_ir::Flags::RESTRICT) on its parameter.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The answers that a query may give in dimension 0, 1 or 2. A query without a dimension is asked with 0.
    pub query: &'a dyn Fn(Query, usize) -> RangeInclusive<u64>,
    /// One for each parameter, or fewer.
    pub arguments: &'a [KnownArgument],
}

impl Launch<'_> {
    /// Nothing is known.
    pub const ANY: Launch<'static> = Launch { query: &|_, _| 0..=u64::MAX, arguments: &[] };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum KnownArgument {
    #[default]
    Unknown,
    /// The bits of a scalar or a sampler.
    Bits(u64),
    /// An image's `cl_channel_order` and `cl_channel_type`.
    Image { order: u32, data_type: u32 },
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// The function in hand has been taken out of it.
    pub module: &'a Module,
    pub target: &'a TargetDescription,
    pub launch: Launch<'a>,
}
