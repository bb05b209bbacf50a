//! Tests that need nothing but Rust.

mod kernels;
mod shaders;

use spirv::Op;

/// Each instruction of a module, with its operands.
fn instructions(module: &[u8]) -> Vec<(Op, Vec<u32>)> {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    let (mut rest, mut found) = (&words[5..], Vec::new());
    while let Some(&first) = rest.first() {
        found.push((
            Op::from_u32(first & 0xffff).unwrap(),
            rest.split_off(..(first >> 16) as usize).unwrap()[1..].to_vec(),
        ));
    }
    found
}

fn assemble(header: &[u8], instructions: &[(Op, Vec<u32>)]) -> Vec<u8> {
    let words = instructions
        .iter()
        .flat_map(|(op, operands)| [&[(operands.len() as u32 + 1) << 16 | *op as u32], &operands[..]].concat());
    header[..20].iter().copied().chain(words.flat_map(u32::to_le_bytes)).collect()
}
