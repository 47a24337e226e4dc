//! The checks that ROCr's loader leaves out. It ignores the length it is given, only asserts
//! segment bounds, and writes wherever a relocation points.

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{FileHeader as _, ProgramHeader as _, SectionHeader as _};

use crate::cursor::slice;
use crate::elf::{Elf, Section, Segment};
use crate::relocation::{self, Relocation};
use crate::symbol::Table;
use crate::{Binding, KernelDescriptor, Result, SymbolKind};

pub(crate) fn executable(elf: Elf<'_>) -> Result<()> {
    let image = image_as_loaded(&elf)?;
    check_sections(&elf, image)?;
    let segments = Segments::read(&elf, image)?;
    // Symbols are checked against segments, not sections: segments are what gets loaded.
    for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
        check_symbols(&elf, &Table::new(elf, kind)?, &segments)?;
    }
    check_relocations(&elf, &segments)
}

/// The bytes that the loader believes it has: up to the end of the section headers, or of the
/// section that starts last.
fn image_as_loaded<'a>(elf: &Elf<'a>) -> Result<&'a [u8]> {
    let header = elf.header;
    if header.e_version(LE) != 1 || header.e_shnum(LE) == 0 || elf.sections.is_empty() {
        return Err(elf.fault(
            header,
            "the ELF header has a bad version or counts no sections",
        ));
    }
    let mut last = (
        header.e_shoff(LE),
        size_of_val(elf.sections.iter().as_slice()) as u64,
    );
    for section in elf.sections.iter() {
        if section.sh_offset(LE) > last.0 {
            last = (
                section.sh_offset(LE),
                section.file_range(LE).map_or(0, |(_, size)| size),
            );
        }
    }
    let length = last.0.saturating_add(last.1);
    slice(elf.bytes, 0, length).ok_or_else(|| {
        let actual = elf.bytes.len();
        elf.fault(
            header,
            format!("the headers describe {length} bytes, but there are {actual}"),
        )
    })
}

fn check_sections(elf: &Elf<'_>, image: &[u8]) -> Result<()> {
    let names = elf.section_names()?;
    let count = elf.sections.len();
    let mut symbol_tables = Vec::new();
    for section in elf.sections.iter() {
        let kind = section.sh_type(LE);
        let is_symbol_table = matches!(kind, elf::SHT_SYMTAB | elf::SHT_DYNSYM);
        let is_table = is_symbol_table || kind == elf::SHT_RELA;
        let (offset, size) = section.file_range(LE).unwrap_or_default();
        let problem = if slice(image, offset, size).is_none() {
            "a section ends outside the image"
        } else if section.sh_name(LE) as usize >= names.len() || names.last() != Some(&0) {
            "a section's name lies outside the string table"
        } else if section.sh_link(LE) as usize >= count
            || (kind == elf::SHT_RELA && section.sh_info(LE) as usize >= count)
        {
            "a section refers to one that does not exist"
        } else if is_table && section.sh_entsize(LE) != 24 {
            "a table's entries are not 24 bytes long"
        } else if symbol_tables.contains(&kind) {
            "there are two symbol tables of one kind"
        } else {
            symbol_tables.extend(is_symbol_table.then_some(kind));
            continue;
        };
        return Err(elf.fault(section, problem));
    }
    elf.notes().map(drop)
}

/// The loadable segments, in rising order of address.
struct Segments<'a>(Vec<&'a Segment>);

impl<'a> Segments<'a> {
    fn read(elf: &Elf<'a>, image: &'a [u8]) -> Result<Self> {
        let headers = elf.header.program_headers(LE, image);
        let mut loaded = Vec::new();
        let mut end = 0;
        for segment in headers.map_err(|error| elf.fault(elf.header, error))? {
            if slice(image, segment.p_offset(LE), segment.p_filesz(LE)).is_none() {
                return Err(elf.fault(segment, "a segment ends outside the image"));
            }
            if segment.p_type(LE) != elf::PT_LOAD {
                continue;
            }
            let (start, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
            let problem = if segment.p_filesz(LE) > size {
                "a segment is larger in the file than in memory"
            } else if start < end {
                "segments overlap or are out of order"
            } else if start.saturating_add(size) > 1 << 48 {
                "a segment ends outside the GPU's address space"
            } else if segment.p_align(LE).count_ones() > 1 {
                "a segment's alignment is not a power of two"
            } else {
                end = start + size;
                loaded.push(segment);
                continue;
            };
            return Err(elf.fault(segment, problem));
        }
        if loaded.is_empty() {
            return Err(elf.fault(elf.header, "there is no segment to load"));
        }
        Ok(Self(loaded))
    }

    fn holding(&self, address: u64, size: u64) -> Option<&'a Segment> {
        let after = self
            .0
            .partition_point(|segment| segment.p_vaddr(LE) <= address);
        let segment = self.0[after.checked_sub(1)?];
        let end = (address - segment.p_vaddr(LE)).checked_add(size)?;
        (end <= segment.p_memsz(LE)).then_some(segment)
    }
}

fn check_symbols(elf: &Elf<'_>, table: &Table<'_>, segments: &Segments<'_>) -> Result<()> {
    let is_loaded = |section: &Section| section.sh_flags(LE).contains(elf::SHF_ALLOC);
    for symbol in table.symbols()? {
        let fault = |problem| elf.fault(symbol.entry, format!("{:?} {problem}", symbol.name()));
        // The loader looks up the section of each exported variable, and crashes if there is none.
        let is_exported = symbol.binding() != Binding::Local;
        if is_exported && symbol.kind() == SymbolKind::Object && symbol.section.is_none() {
            return Err(fault("is a variable that lies in no section; link it in"));
        }
        let is_descriptor = symbol.name().ends_with(".kd") && symbol.is_defined();
        let has_storage = matches!(symbol.kind(), SymbolKind::Object | SymbolKind::Function)
            && symbol
                .section
                .is_some_and(|(_, section)| is_loaded(section));
        if !is_descriptor && !has_storage {
            continue;
        }
        let segment = segments.holding(symbol.value(), symbol.size());
        let segment = segment.ok_or_else(|| fault("lies outside the loaded segments"))?;
        symbol
            .offset_in_section()
            .ok_or_else(|| fault("lies outside its section"))?;
        if !is_descriptor {
            continue;
        }
        // The host reads a descriptor through its section, the GPU through its segment.
        let descriptor = KernelDescriptor::read(elf, &symbol)?;
        let within = symbol.value() - segment.p_vaddr(LE);
        let stored = segment.data(LE, elf.bytes).unwrap_or_default();
        if slice(stored, within, 64) != Some(descriptor.as_bytes()) {
            return Err(fault("differs between its section and its segment"));
        }
        let entry = symbol.value().checked_add_signed(descriptor.entry_offset());
        let code = entry.and_then(|entry| segments.holding(entry, 4));
        if !code.is_some_and(|segment| segment.p_flags(LE).contains(elf::PF_X)) {
            return Err(fault("has an entry point outside the code"));
        }
    }
    Ok(())
}

fn check_relocations(elf: &Elf<'_>, segments: &Segments<'_>) -> Result<()> {
    for relocation in Relocation::all(elf)? {
        let width = match relocation.kind {
            0 => 0,         // NONE
            1 | 2 | 6 => 4, // ABS32_LO, ABS32_HI, ABS32
            _ => 8,
        };
        let target = relocation.entry.r_offset.get(LE);
        if segments.holding(target, width).is_none() {
            let problem = "a relocation writes outside the loaded segments";
            return Err(elf.fault(relocation.entry, problem));
        }
    }
    // The loader takes a symbol that has a type for a definition, and binds it to the image's start.
    let imports = relocation::imports(*elf)?;
    match (imports.iter()).find(|import| import.kind() != SymbolKind::Untyped) {
        Some(import) => Err(elf.fault(
            import.entry,
            format!(
                "{:?} is undefined, and has a type, so the loader cannot bind it; link it in",
                import.name()
            ),
        )),
        None => Ok(()),
    }
}
