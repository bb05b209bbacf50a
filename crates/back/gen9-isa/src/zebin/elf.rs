//! The sections, symbols and relocations of a zebin.

use object::elf::{self, FileHeader64};
use object::read::elf::ElfFile;
use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};

use super::{Data, Program, Segment, Signature, Symbol, read_info, write_info};
use crate::layout::Relocation;

const MACHINE: u16 = 205;
const INFO_SECTION_TYPE: u32 = 0xFF00_0011;
/// The relocation of a 64-bit address.
const ADDRESS: u32 = 1;
const NOTE_OWNER: &[u8; 8] = b"IntelGT\0";
const CORE_FAMILY_NOTE: u32 = 2;
const GEN9_CORE: u32 = 12;
/// The hardware fetches this far past the last instruction.
const PREFETCH: usize = 128;

/// Reads the output of Cruller or of Intel's compiler.
pub fn read(bytes: &[u8]) -> Result<Program, String> {
    let invalid = |error: object::Error| format!("not a valid zebin: {error}");
    let file = ElfFile::<FileHeader64<LittleEndian>>::parse(bytes).map_err(invalid)?;
    let mut program = Program::default();
    let mut symbol_indices = Vec::new();
    for symbol in file.symbols() {
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        if let Some(segment) = section.and_then(|section| Segment::from_name(section.name().ok()?)) {
            let name = symbol.name().map_err(invalid)?.into();
            program.symbols.push(Symbol { name, segment, offset: symbol.address(), size: symbol.size() });
            symbol_indices.push(RelocationTarget::Symbol(symbol.index()));
        }
    }
    let contents = |name: &str| -> Result<Option<Data>, String> {
        let Some(section) = file.section_by_name(name) else { return Ok(None) };
        let relocations = section.relocations().map(|(offset, relocation)| {
            let symbol = symbol_indices.iter().position(|&target| target == relocation.target());
            let symbol = symbol.filter(|_| relocation.flags() == RelocationFlags::Elf { r_type: ADDRESS });
            let symbol = symbol.ok_or_else(|| format!("{name} has a relocation of an unknown kind"))?;
            Ok(Relocation { offset: offset as usize, symbol, addend: relocation.addend() as u64 })
        });
        let relocations = relocations.collect::<Result<_, String>>()?;
        Ok(Some(Data { bytes: section.data().map_err(invalid)?.into(), relocations }))
    };
    let info = contents(".ze_info")?.ok_or("the zebin has no .ze_info")?;
    program.kernels = read_info::kernels(&String::from_utf8_lossy(&info.bytes))?;
    for kernel in &mut program.kernels {
        let text =
            contents(&format!(".text.{}", kernel.name))?.ok_or_else(|| format!("`{}` has no code", kernel.name))?;
        (kernel.code, kernel.relocations) = (text.bytes, text.relocations);
    }
    for (data, segment) in program.data.iter_mut().zip(Segment::ALL) {
        *data = contents(segment.name())?.unwrap_or_default();
    }
    Ok(program)
}

struct Section<'a> {
    name: String,
    relocations_name: String,
    kind: u32,
    flags: u32,
    bytes: Vec<u8>,
    relocations: &'a [Relocation],
}

fn sections<'a>(program: &'a Program, signatures: &[Signature]) -> Vec<Section<'a>> {
    let section = |name: String, kind, flags, bytes, relocations| Section {
        relocations_name: format!(".rela{name}"),
        name,
        kind,
        flags,
        bytes,
        relocations,
    };
    let mut sections = Vec::new();
    for kernel in &program.kernels {
        let mut code = kernel.code.clone();
        code.resize((code.len() + PREFETCH).next_multiple_of(64), 0);
        let flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        sections.push(section(format!(".text.{}", kernel.name), elf::SHT_PROGBITS, flags, code, &kernel.relocations));
    }
    for (data, &segment) in program.data.iter().zip(Segment::ALL).filter(|(data, _)| !data.bytes.is_empty()) {
        let flags = elf::SHF_ALLOC | if segment == Segment::Variables { elf::SHF_WRITE } else { 0 };
        sections.push(section(segment.name().into(), elf::SHT_PROGBITS, flags, data.bytes.clone(), &data.relocations));
    }
    let info = write_info::text(&program.kernels, signatures).into_bytes();
    sections.push(section(".ze_info".into(), INFO_SECTION_TYPE, 0, info, &[]));
    let header = [NOTE_OWNER.len() as u32, 4, CORE_FAMILY_NOTE].map(u32::to_le_bytes);
    let note = [header.as_flattened(), NOTE_OWNER, &GEN9_CORE.to_le_bytes()].concat();
    sections.push(section(".note.intelgt.compat".into(), elf::SHT_NOTE, 0, note, &[]));
    sections
}

/// Writes a program whose symbols are all in segments that have bytes. Each kernel has a signature.
pub fn write(program: &Program, signatures: &[Signature]) -> Vec<u8> {
    const ALIGNMENT: usize = 64;
    let sections = sections(program, signatures);
    let relocated = || sections.iter().enumerate().filter(|(_, section)| !section.relocations.is_empty());
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);

    writer.reserve_file_header();
    writer.reserve_null_section_index();
    let placed: Vec<_> = sections
        .iter()
        .map(|it| {
            (
                writer.reserve_section_index(),
                writer.add_section_name(it.name.as_bytes()),
                writer.reserve(it.bytes.len(), ALIGNMENT),
            )
        })
        .collect();
    let relocation_tables: Vec<_> = relocated()
        .map(|(_, it)| {
            writer.reserve_section_index();
            (
                writer.add_section_name(it.relocations_name.as_bytes()),
                writer.reserve_relocations(it.relocations.len(), true),
            )
        })
        .collect();
    writer.reserve_null_symbol_index();
    let symbols: Vec<_> = (program.symbols.iter())
        .map(|symbol| {
            let section = sections.iter().position(|section| section.name == symbol.segment.name());
            let section = section.map(|index| placed[index].0);
            writer.reserve_symbol_index(section);
            (writer.add_string(symbol.name.as_bytes()), section)
        })
        .collect();
    let symbol_table = writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let header =
        FileHeader { os_abi: 0, abi_version: 1, e_type: elf::ET_REL, e_machine: MACHINE, e_entry: 0, e_flags: 0 };
    writer.write_file_header(&header).expect("a vector takes any length");
    for section in &sections {
        writer.write_align(ALIGNMENT);
        writer.write(&section.bytes);
    }
    for (_, section) in relocated() {
        writer.write_align_relocation();
        for it in section.relocations {
            let (r_offset, r_sym, r_addend) = (it.offset as u64, it.symbol as u32 + 1, it.addend as i64);
            writer.write_relocation(true, &Rel { r_offset, r_sym, r_type: ADDRESS, r_addend });
        }
    }
    writer.write_null_symbol();
    for (symbol, &(name, section)) in program.symbols.iter().zip(&symbols) {
        let (st_info, st_value, st_size) = (elf::STB_GLOBAL << 4 | elf::STT_OBJECT, symbol.offset, symbol.size);
        writer.write_symbol(&Sym { name: Some(name), section, st_info, st_other: 0, st_shndx: 0, st_value, st_size });
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for (section, &(_, name, offset)) in sections.iter().zip(&placed) {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: section.kind,
            sh_flags: section.flags.into(),
            sh_addr: 0,
            sh_offset: offset as u64,
            sh_size: section.bytes.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 4,
            sh_entsize: 0,
        });
    }
    for ((index, section), &(name, offset)) in relocated().zip(&relocation_tables) {
        writer.write_relocation_section_header(
            name,
            placed[index].0,
            symbol_table,
            offset,
            section.relocations.len(),
            true,
        );
    }
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    bytes
}
