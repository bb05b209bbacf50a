//! The optimiser: one set of passes for kernels and shaders.
//!
//! [`extract`] takes one kernel out of a program and [`optimize_kernel`] turns it into bottom IR for a
//! [`TargetDescription`], knowing what a [`Launch`] says. [`optimize_shader`] does the same for a shader. `pipeline`
//! lists the passes in order.
//!
//! There are two kinds of pass. One edits a function in place, and leaves whatever falls out. The other rebuilds it
//! through the [`Simplifier`], which folds, numbers and hoists each node as it arrives, while `rebuild` tidies the
//! control flow. So no pass has clean-up logic of its own.
#![forbid(unsafe_code)]

mod coarsen;
mod context;
mod counted;
mod dead_code;
mod dependence;
mod edit;
mod extract;
mod inline;
mod lower;
mod members;
mod memory;
mod pipeline;
mod place;
mod promote;
mod pure_calls;
mod rebuild;
mod recount;
mod returns;
mod roots;
pub mod runner;
mod simplify;
mod sink;
mod substitute;
mod thread;
mod unroll;

pub use coarsen::{Coarsener, Coarsening, Grid};
pub use context::{KnownArgument, Launch, TargetDescription};
pub use counted::CountedLoop;
pub use dead_code::remove_dead_code;
pub use dependence::{Dependences, Sources};
pub use extract::{KERNEL, extract};
pub use inline::{TooMuchInlining, check_inlining};
pub use lower::split_contractions;
pub use pipeline::{
    coarsen_kernel, improve_again, optimize_kernel, optimize_kernels, optimize_shader, place_private_arrays,
};
pub use place::{Place, Placement, PrivateBudget, own_local_bytes, takes_local_argument};
pub use promote::promote;
pub use roots::{Origin, Roots};
pub use simplify::{Simplifier, Style};
pub use substitute::{library_name, use_instruction};
pub use unroll::{MOST_BARRIER_TRIPS, unroll_partly};
