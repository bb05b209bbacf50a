//! Memory objects. All have their bytes in the host's memory, and the host reaches them only through a [`Region`].

mod allocation;
mod buffer;
mod format;
mod image;
mod recycle;
mod region;
mod sampler;
pub(crate) mod transfer;

pub use allocation::ALIGNMENT;
pub(crate) use allocation::Allocation;
pub use buffer::Buffer;
pub use format::{ChannelOrder, ChannelType, Format};
pub use image::{Image, ImageKind};
pub use region::{Layout, Region};
pub use sampler::{Addressing, Filter, Sampler};
pub use transfer::Pattern;
