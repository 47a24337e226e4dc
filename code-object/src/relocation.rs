//! The relocations that a loader applies.

use std::collections::HashSet;

use object::LittleEndian as LE;
use object::elf::{self, Rela64};
use object::read::elf::SectionHeader as _;

use crate::elf::{Elf, Section};
use crate::symbol::Table;
use crate::{Result, Symbol};

pub(crate) struct Relocation<'a> {
    pub entry: &'a Rela64<LE>,
    pub kind: u32,
    /// An index of the dynamic symbol table; 0 for no symbol.
    pub symbol: u64,
}

impl<'a> Relocation<'a> {
    pub fn all(elf: &Elf<'a>) -> Result<Vec<Self>> {
        // Those that name a target section were the linker's, and the loader skips them.
        let for_loader =
            |section: &Section| section.sh_type(LE) == elf::SHT_RELA && section.sh_info(LE) == 0;
        let mut all = Vec::new();
        for (_, section, _) in elf.select(for_loader)? {
            let fault = |error| elf.fault(section, error);
            let symbols = elf.sections.section(section.link(LE)).map_err(fault)?;
            if symbols.sh_type(LE) != elf::SHT_DYNSYM {
                return Err(elf.fault(section, "relocations do not refer to the dynamic symbols"));
            }
            let entries = section.data_as_array::<Rela64<LE>, _>(LE, elf.bytes);
            for entry in entries.map_err(fault)? {
                let info = entry.r_info.get(LE);
                let (symbol, kind) = (info >> 32, info as u32);
                if symbol >= symbols.sh_size(LE) / 24 {
                    return Err(elf.fault(entry, "a relocation's symbol does not exist"));
                }
                all.push(Self {
                    entry,
                    kind,
                    symbol,
                });
            }
        }
        Ok(all)
    }
}

/// The undefined symbols that a relocation uses.
pub(crate) fn imports(elf: Elf<'_>) -> Result<Vec<Symbol<'_>>> {
    let relocations = Relocation::all(&elf)?;
    let used: HashSet<_> = relocations.iter().map(|each| each.symbol).collect();
    let symbols = (1..).zip(Table::new(elf, elf::SHT_DYNSYM)?.symbols()?);
    let imports = symbols.filter(|(index, symbol)| !symbol.is_defined() && used.contains(index));
    Ok(imports.map(|(_, symbol)| symbol).collect())
}
