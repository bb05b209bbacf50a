//! Passes that remove and move loads and stores, and the alias analysis that they share.

mod alias;
mod forward;
mod globals;
mod hoist;
mod merge;

pub(crate) use alias::{Aliases, split_offset};
pub(crate) use forward::forward_accesses;
pub(crate) use globals::localize_globals;
pub(crate) use hoist::hoist_accesses;
pub(crate) use merge::merge_stores;
