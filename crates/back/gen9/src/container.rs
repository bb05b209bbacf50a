//! Puts kernels, and the variables and constants that they reach, in a zebin.

use cruller_gen9_isa::layout::Relocation;
use cruller_gen9_isa::zebin::{self, Program, Segment, Signature};
use cruller_ir::kernel::ArgumentKind;
use cruller_ir::{Constant, Function, Module, Space, Type};
use rustc_hash::FxHashMap;

use crate::{Compiled, Result, Symbol};

/// A segment is held in memory and written out whole.
const MOST_DATA: u64 = 1 << 30;

/// The file that Intel's runtime takes in `clCreateProgramWithBinary`. The kernels must not bind the `printf` buffer.
pub fn zebin(module: &Module, kernels: Vec<Compiled>) -> Result<Vec<u8>> {
    let mut linker = Linker { module, program: Program::default(), indices: FxHashMap::default(), symbols: Vec::new() };
    let signatures: Vec<Signature> = kernels.iter().filter_map(|it| signature(module, &module[it.function])).collect();
    for mut compiled in kernels {
        for relocation in &mut compiled.kernel.relocations {
            relocation.symbol = linker.index(compiled.symbols[relocation.symbol]);
        }
        linker.program.kernels.push(compiled.kernel);
    }
    while let Some(&symbol) = linker.symbols.get(linker.program.symbols.len()) {
        linker.place(symbol)?;
    }

    Ok(zebin::write(&linker.program, &signatures))
}

fn signature<'a>(module: &Module, function: &'a Function) -> Option<Signature<'a>> {
    let kernel = function.kernel.as_deref()?;
    let spaces = kernel.arguments.iter().zip(function.params()).map(|(argument, &param)| {
        module.types.space(function.ty(param)).filter(|_| argument.kind == ArgumentKind::Pointer)
    });
    Some(Signature { kernel, spaces: spaces.collect() })
}

struct Linker<'a> {
    module: &'a Module,
    program: Program,
    indices: FxHashMap<Symbol, usize>,
    /// Those past the program's own have no place yet.
    symbols: Vec<Symbol>,
}

impl Linker<'_> {
    fn index(&mut self, symbol: Symbol) -> usize {
        *self.indices.entry(symbol).or_insert_with(|| {
            self.symbols.push(symbol);
            self.symbols.len() - 1
        })
    }

    fn place(&mut self, symbol: Symbol) -> Result<()> {
        let global = &self.module[symbol.global];
        let (segment, suffix) = match global.ty {
            _ if symbol.is_printed => (Segment::Strings, ".printed"),
            Type::Ptr(Space::Constant) => (Segment::Constants, ""),
            _ => (Segment::Variables, ""),
        };
        let offset = self.program.data[segment as usize].bytes.len().next_multiple_of(global.align.max(1) as usize);
        if global.size > MOST_DATA.saturating_sub(offset as u64) {
            return Err(format!("`{}` takes the program's data past {MOST_DATA} bytes", global.name));
        }
        let mut bytes = vec![0; global.size.max(1) as usize];
        if let Some(Constant::Bytes { data, relocations }) = &global.initializer {
            bytes[..data.len()].copy_from_slice(data);
            for relocation in relocations {
                let (at, symbol) =
                    (relocation.offset as usize, self.index(Symbol { global: relocation.target, is_printed: false }));
                let addend = bytes[at..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
                self.program.data[segment as usize].relocations.push(Relocation {
                    offset: offset + at,
                    symbol,
                    addend,
                });
            }
        }
        let data = &mut self.program.data[segment as usize].bytes;
        data.resize(offset, 0);
        data.extend(bytes);
        let name = format!("{}{suffix}", global.name);
        self.program.symbols.push(zebin::Symbol { name, segment, offset: offset as u64, size: global.size });
        Ok(())
    }
}
