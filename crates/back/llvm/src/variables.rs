//! Writes a global as a packed struct of bytes and addresses.

use cruller_ir::{Constant, GlobalId, Module, Relocation, Space};

use crate::Result;
use crate::syntax::{Operand, address_of, address_space, list, quoted};

pub(crate) fn definition(module: &Module, id: GlobalId) -> Result<String> {
    let global = &module[id];
    let Some(space) = module.types.space(global.ty).filter(|_| !global.is_imported) else {
        return Err(format!("uses `{}`, which has no definition", global.name));
    };
    let contents = match &global.initializer {
        _ if space == Space::Local => bytes(global.size, "undef"),
        Some(Constant::Bytes { data, relocations }) => packed(module, data, relocations, global.size),
        _ => bytes(global.size, "zeroinitializer"),
    };
    let linkage = if space == Space::Global { "protected" } else { "internal" };
    let kind = if space.is_read_only() { "constant" } else { "global" };
    let (name, space, align) = (address_of(module, id).name, address_space(space), global.align.max(1));
    Ok(format!("{name} = {linkage} addrspace({space}) {kind} {contents}, align {align}\n"))
}

fn bytes(count: u64, contents: &str) -> Operand {
    Operand::new(&format!("[{count} x i8]"), contents)
}

fn packed(module: &Module, data: &[u8], relocations: &[Relocation], size: u64) -> Operand {
    let literal = |data: &[u8]| bytes(data.len() as u64, &format!("c{}", quoted(data)));
    let (mut data, mut relocations) = (data.to_vec(), relocations.to_vec());
    relocations.sort_by_key(|relocation| relocation.offset);
    data.resize(data.len().max(relocations.last().map_or(0, |last| last.offset as usize + 8)), 0);

    let (mut parts, mut done) = (Vec::new(), 0);
    for Relocation { offset, target } in relocations {
        let (offset, target) = (offset as usize, address_of(module, target));
        let addend = i64::from_le_bytes(std::array::from_fn(|byte| data[offset + byte]));
        parts.push(literal(&data[done..offset]));
        parts.push(Operand::new(&target.ty, format!("getelementptr (i8, {target}, i64 {addend})")));
        done = offset + 8;
    }
    parts.push(literal(&data[done..]));
    parts.push(bytes(size.saturating_sub(data.len() as u64), "zeroinitializer"));
    Operand {
        ty: format!("<{{ {} }}>", list(parts.iter().map(|part| &part.ty))),
        name: format!("<{{ {} }}>", list(&parts)),
    }
}
