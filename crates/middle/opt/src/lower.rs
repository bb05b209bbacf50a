//! Passes that remove what a target cannot take.

mod bulk;
mod carry;
mod contractions;
mod printf;
mod scalarize;
mod spaces;
mod widen;

pub(crate) use bulk::lower_bulk_memory;
pub use contractions::split_contractions;
pub(crate) use printf::lower_printf;
pub(crate) use scalarize::{Scalarizer, carry_lanes, scalarize_signatures};
pub(crate) use spaces::infer_spaces;
pub(crate) use widen::widen;
