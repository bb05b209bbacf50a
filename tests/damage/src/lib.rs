//! What must hold of each reader on any bytes at all, with valid inputs to start from and ways to damage them.
//!
//! This package's tests take a few thousand seeded steps from the valid inputs. `fuzz/` takes millions, guided by
//! coverage. What it has found is kept in `inputs/`.

mod check;
mod mutate;
mod seeds;

use fastrand::Rng;

/// One of the languages and formats that Cruller reads.
pub struct Reader {
    pub name: &'static str,
    check: fn(&[u8]) -> bool,
    /// Inputs made from the files of the project's tests. Most are valid.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Changes an input a little, perhaps with a part of a second one.
    pub damage: fn(&mut Rng, &[u8], &[u8]) -> Vec<u8>,
    /// The folders whose source names the keywords and builtins.
    folders: &'static [&'static str],
}

impl Reader {
    /// Text with the words that the reader knows, many of which no seed has.
    pub fn vocabulary(&self) -> String {
        seeds::vocabulary(self.folders)
    }

    /// Whether the input is accepted.
    ///
    /// # Panics
    /// If the compiler does, or if it accepts the input and makes something malformed of it.
    pub fn accepts(&self, input: &[u8]) -> bool {
        cruller_ir::on_large_stack(|| (self.check)(input))
    }
}

pub const PREPROCESSOR: Reader = Reader {
    name: "preprocessor",
    check: check::preprocessor,
    seeds: seeds::preprocessor,
    damage: mutate::text,
    folders: &["crates/front/syntax/src"],
};
pub const OPENCL_C: Reader = Reader {
    name: "opencl_c",
    check: check::opencl_c,
    seeds: seeds::opencl_c,
    damage: mutate::text,
    folders: &["crates/front/opencl-c/src", "crates/middle/builtins/library"],
};
pub const GLSL: Reader = Reader {
    name: "glsl",
    check: check::glsl,
    seeds: seeds::glsl,
    damage: mutate::text,
    folders: &["crates/front/glsl/src", "crates/middle/ir/src/shader"],
};
pub const SPIRV: Reader =
    Reader { name: "spirv", check: check::spirv, seeds: seeds::spirv, damage: mutate::spirv, folders: &[] };
pub const LLVM: Reader = Reader {
    name: "llvm",
    check: check::llvm,
    seeds: seeds::llvm,
    damage: mutate::text,
    folders: &["crates/front/llvm/src"],
};
pub const IR: Reader =
    Reader { name: "ir", check: check::ir, seeds: seeds::ir, damage: mutate::text, folders: &["crates/middle/ir/src"] };
pub const BINARY: Reader =
    Reader { name: "binary", check: check::binary, seeds: seeds::binary, damage: mutate::bytes, folders: &[] };
