//! A compiler for GPU kernels and shaders.
//!
//! Each half is a cargo feature, and builds without the other. A build script that compiles shaders wants
//! `default-features = false, features = ["shaders"]`.

#![forbid(unsafe_code)]

#[cfg(feature = "kernels")]
pub use cruller_back_llvm as llvm;
#[cfg(feature = "kernels")]
pub use cruller_gen9 as gen9;
#[cfg(feature = "kernels")]
pub use cruller_kernel as kernel;
#[cfg(feature = "kernels")]
pub use cruller_ptx as ptx;
#[cfg(feature = "kernels")]
pub use cruller_runtime as runtime;
#[cfg(feature = "shaders")]
pub use cruller_shader as shader;

#[cfg(all(doctest, feature = "kernels", feature = "shaders"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
