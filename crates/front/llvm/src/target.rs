//! What the numbers of address spaces mean, and how wide pointers are, for a file's target.

use cruller_ir::Space::{self, Constant, Generic, Global, Local, Private};

use crate::index::Index;
use crate::tokens::Token;
use crate::{Error, Result};

type Spaces = &'static [(u32, Space)];

const SPIR: Spaces = &[(0, Private), (1, Global), (2, Constant), (3, Local), (4, Generic)];
/// NVPTX, and AMDGCN since LLVM 7.
const FLAT: Spaces = &[(0, Generic), (1, Global), (3, Local), (4, Constant), (5, Private), (6, Constant)];
/// The PTX target of LLVM 3.0.
const OLD_PTX: Spaces = &[(0, Generic), (1, Constant), (2, Private), (4, Local)];

pub struct Target {
    spaces: Spaces,
    /// The address spaces whose pointers have fewer than 64 bits.
    narrow: Vec<u32>,
}

impl Target {
    pub fn new(index: &Index, tokens: &[Token]) -> Result<Self> {
        let triple = index.triple.map_or("spir64", |triple| triple.text);
        let is_flat = || {
            let is_new = |it: &[Token]| it[0].word() == "ptr" || (it[0].word() == "addrspace" && it[2].word() == "5");
            index.layout.contains("-A5") || tokens.windows(3).any(is_new)
        };
        let (spaces, mut narrow) = match triple.split('-').next().unwrap_or_default() {
            "spir64" | "spirv64" => (SPIR, Vec::new()),
            "spir" | "spirv32" => (SPIR, (0..7).collect()),
            "nvptx64" => (FLAT, Vec::new()),
            "nvptx" => (FLAT, (0..7).collect()),
            "ptx64" => (OLD_PTX, Vec::new()),
            "ptx32" => (OLD_PTX, (0..7).collect()),
            "amdgcn" if is_flat() => (FLAT, vec![3, 5, 6]),
            "amdgcn" => (SPIR, vec![0, 3]),
            _ => {
                let cause = format!("the target `{triple}` is not supported; compile for spir64, nvptx64 or amdgcn");
                return Err(Error { line: index.triple.map(|triple| triple.line), cause });
            }
        };
        narrow.extend(
            index.layout.split('-').filter_map(|rule| rule.strip_prefix('p')?.split_once(":32")?.0.parse::<u32>().ok()),
        );
        Ok(Self { spaces, narrow })
    }

    pub fn space(&self, number: u32) -> Result<Space> {
        let row = self.spaces.iter().find(|row| row.0 == number);
        Ok(row.ok_or_else(|| format!("address space {number} is not supported"))?.1)
    }

    pub fn is_narrow(&self, number: u32) -> bool {
        self.narrow.contains(&number)
    }
}
