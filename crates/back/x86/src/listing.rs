//! Readable assembly, made by disassembling the very bytes that run.

use std::collections::BTreeMap;
use std::fmt::Write;

use cruller_ir::{Location, Module};
use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, OpKind, SymbolResolver, SymbolResult};

use crate::Code;

/// The names of functions, branch targets and constants, by offset.
#[derive(Clone)]
struct Names(BTreeMap<u64, String>);

impl SymbolResolver for Names {
    fn symbol(&mut self, inst: &Instruction, _: u32, _: Option<u32>, address: u64, _: u32) -> Option<SymbolResult<'_>> {
        let name = self.0.get(&address).filter(|_| referenced(inst) == Some(address))?;
        Some(SymbolResult::with_str(address, name))
    }
}

/// The offset of the code or the constant that an instruction refers to.
fn referenced(inst: &Instruction) -> Option<u64> {
    match inst.op0_kind() {
        OpKind::NearBranch64 => Some(inst.near_branch64()),
        _ => inst.is_ip_rel_memory_operand().then(|| inst.ip_rel_memory_address()),
    }
}

impl Code {
    /// Assembly in Intel's syntax, with the source lines of the module that was compiled.
    pub fn listing(&self, module: &Module) -> String {
        self.listing_with(module, |_| None)
    }

    /// [`Self::listing`], quoting the text of each source line that `source` has.
    pub fn listing_with<'a>(&self, module: &Module, source: impl Fn(Location) -> Option<&'a str>) -> String {
        let text = &self.bytes[..self.text_bytes];
        let insts: Vec<Instruction> = Decoder::new(64, text, DecoderOptions::NONE).into_iter().collect();
        let mut names: BTreeMap<u64, String> =
            insts.iter().filter_map(referenced).map(|at| (at, String::new())).collect();
        for (number, (&offset, name)) in names.iter_mut().enumerate() {
            *name = format!(".{}{number}", if offset < text.len() as u64 { 'L' } else { 'C' });
        }
        names.insert(0, "entry".into());
        names.extend(self.functions.iter().map(|&(id, offset)| (offset.into(), module[id].name.clone())));

        let mut formatter = IntelFormatter::with_options(Some(Box::new(Names(names.clone()))), None);
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_space_after_operand_separator(true);
        options.set_show_branch_size(false);
        options.set_first_operand_char_index(12);

        let mut out = String::new();
        let mut lines = self.lines.iter().peekable();
        for inst in &insts {
            if let Some(name) = names.get(&inst.ip()) {
                let _ = writeln!(out, "{name}:");
            }
            let passed = std::iter::from_fn(|| lines.next_if(|&&(offset, _)| u64::from(offset) <= inst.ip()));
            if let Some(&(_, location)) = passed.last()
                && let Some(place) = module.describe(location)
            {
                let quoted = source(location).map_or(String::new(), |text| format!("  {text}"));
                let _ = writeln!(out, "    ; {place}{quoted}");
            }
            out.push_str("    ");
            formatter.format(inst, &mut out);
            out.push('\n');
        }
        let mut constants = names.range(text.len() as u64..).peekable();
        while let Some((&start, name)) = constants.next() {
            let end = constants.peek().map_or(self.bytes.len(), |&(&next, _)| next as usize);
            let (words, _) = self.bytes[start as usize..end].as_chunks();
            let words: Vec<_> = words.iter().map(|&word| format!("{:#x}", u32::from_le_bytes(word))).collect();
            let _ = writeln!(out, "{name}: dd {}", words.join(", "));
        }
        out
    }
}
