//! Shaders through the whole pipeline.

mod files;
mod generated;
mod library;
