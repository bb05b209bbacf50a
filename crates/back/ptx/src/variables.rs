//! Defines a program's variables, constants and strings, for PTX that stands alone.

use std::fmt::Write;

use cruller_ir::{Constant, Global, GlobalId, Module, Relocation, Space, Type};
use rustc_hash::FxHashSet;

const WORD: usize = size_of::<u64>();

pub(crate) fn symbol(id: GlobalId) -> String {
    format!("${id}")
}

/// Every global outside local memory, as words, which is the only way to give one an address as its value.
pub fn variables(program: &Module) -> String {
    // What holds addresses comes last, and is declared ahead only if something else points to it.
    let [mut plain, mut declarations, mut pointing] = [(); 3].map(|()| String::new());
    let targets = FxHashSet::from_iter(program.globals.values().flat_map(relocations).map(|it| it.target));
    for (id, global) in program.globals.iter().filter(|(_, global)| global.ty != Type::Ptr(Space::Local)) {
        let (align, length) = (global.align.max(WORD as u32), global.size.div_ceil(WORD as u64).max(1));
        let declarator = format!(".global .align {align} .u64 {}[{length}]", symbol(id));
        let is_plain = relocations(global).is_empty();
        if !is_plain && targets.contains(&id) {
            let _ = writeln!(declarations, ".extern {declarator};");
        }
        let mut words = vec![String::from("0")];
        if let Some(Constant::Bytes { data, relocations }) = &global.initializer {
            let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)).to_string();
            // What is left out at the end is zero.
            let ends = relocations.iter().map(|it| it.offset as usize).chain(data.iter().rposition(|&byte| byte != 0));
            let count = ends.max().unwrap_or(0) / WORD + 1;
            words = data.chunks(WORD).take(count).map(word).collect();
            words.resize(count, "0".into());
            for relocation in relocations {
                let word = &mut words[relocation.offset as usize / WORD];
                *word = format!("{}+{word}", symbol(relocation.target));
            }
        }
        let definitions = if is_plain { &mut plain } else { &mut pointing };
        let _ = writeln!(definitions, ".visible {declarator} = {{{}}};", words.join(", "));
    }
    plain + &declarations + &pointing
}

fn relocations(global: &Global) -> &[Relocation] {
    if let Some(Constant::Bytes { relocations, .. }) = &global.initializer { relocations } else { &[] }
}
