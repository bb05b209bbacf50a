//! Reads OpenCL's kernels, as clang and llvm-spirv make them.

mod builtins;
mod globals;
mod groups;
mod images;
mod interface;
mod memory;

use cruller_builtins::FindBuiltin;
use cruller_ir::Module;
use spirv::{AddressingModel, Capability, Decoration, LinkageType, Op};

use crate::Result;
use crate::index::Index;
use crate::reader::Reader;
use crate::words::{self, Instruction};

/// Whether these bytes start as a module of kernels does.
pub fn holds_kernels(bytes: &[u8]) -> bool {
    let is_kernel = |it: &Instruction| it.op == Op::Capability && it.operands.0 == [Capability::Kernel as u32];
    words::decode(bytes).is_ok_and(|words| words::split(&words).is_ok_and(|all| all.iter().any(is_kernel)))
}

/// Reads the kernels, and what they use. A `linkable` module also keeps all that it exports.
pub fn read_kernels(bytes: &[u8], linkable: bool, library: FindBuiltin) -> Result<Module> {
    let words = words::decode(bytes)?;
    let instructions = words::split(&words)?;
    let index = Index::new(&instructions)?;
    if !index.capabilities.contains(&Capability::Kernel) {
        refuse!("the module holds no kernels");
    }
    if index.addressing != Some(AddressingModel::Physical64) {
        refuse!("kernels must have 64-bit addresses; compile them for the target `spir64`");
    }
    let mut reader = Reader::new(&index, None, Some(library))?;
    reader.is_linkable = linkable;
    reader.declare(|_| true)?;
    reader.initialize_globals()?;
    for entry in &index.entries {
        reader.kernel(entry).map_err(|error| format!("in the kernel `{}`: {error}", entry.name))?;
    }
    for body in index.functions.iter().filter(|_| linkable) {
        let id = body[0].operands.at(1)?;
        if reader.linkage(id)?.is_some_and(|(_, linkage)| linkage != LinkageType::Import) {
            reader.function(id)?;
        }
    }
    reader.read_functions()?;
    reader.finish()
}

/// The module with a new default for the specialisation constant of this number, or `None` if it has no such constant.
/// The value must have the constant's size, which is one byte for a `bool`.
pub fn specialize(bytes: &[u8], number: u32, value: &[u8]) -> Result<Option<Vec<u8>>> {
    let original = words::decode(bytes)?;
    let instructions = words::split(&original)?;
    let (index, mut words, mut found) = (Index::new(&instructions)?, original.clone(), false);
    for constant in index
        .declarations
        .iter()
        .filter(|it| matches!(it.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse))
    {
        let ([ty, id], old) = constant.operands.take()?;
        if index.number((id, None), Decoration::SpecId) != Some(number) {
            continue;
        }
        let declared = index
            .declarations
            .iter()
            .find(|it| matches!(it.op, Op::TypeInt | Op::TypeFloat) && it.operands.at(0) == Ok(ty));
        let size = declared.map_or(Ok(8), |it| it.operands.at(1))? as usize / 8;
        if value.len() != size {
            refuse!("the specialisation constant {number} has {size} bytes");
        }
        if constant.op != Op::SpecConstant {
            let op = if value == [0] { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
            words[constant.offset] = words[constant.offset] & !0xffff | op as u32;
        }
        for (word, bytes) in words[constant.offset + 3..][..old.0.len()].iter_mut().zip(value.chunks(4)) {
            *word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        }
        found = true;
    }
    Ok(found.then(|| words.iter().flat_map(|word| word.to_le_bytes()).collect()))
}
