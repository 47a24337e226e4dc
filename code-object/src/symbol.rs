use std::borrow::Cow;
use std::ffi::CStr;
use std::fmt;

use object::elf::{self, SectionType, Sym64};
use object::read::elf::{SectionHeader as _, Sym as _, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex};

use crate::Result;
use crate::cursor::slice;
use crate::elf::{Elf, Header, Section, string_is};

/// An entry of an ELF symbol table.
///
/// ```
/// # let bytes = samples::code_for_gfx90a();
/// let symbols = amdgpu_code_object::CodeObject::parse(&bytes)?.symbols()?;
/// assert!(symbols.iter().any(|symbol| symbol.name() == "saxpy.kd" && symbol.is_defined()));
/// # Ok::<(), amdgpu_code_object::Error>(())
/// ```
#[derive(Clone)]
pub struct Symbol<'a> {
    name: Cow<'a, str>,
    pub(crate) entry: &'a Sym64<LE>,
    pub(crate) section: Option<(usize, &'a Section)>,
    file: &'a [u8],
}

/// What a [`Symbol`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SymbolKind {
    /// Not stated: an assembly label, or most undefined symbols.
    Untyped,
    /// A variable or a kernel descriptor.
    Object,
    /// A function, or a kernel's code.
    Function,
    /// A section.
    Section,
    /// A source file.
    File,
    /// Anything else.
    Unknown,
}

/// Who can refer to a [`Symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binding {
    /// Only this object. HSA does not load local symbols.
    Local,
    /// Any object.
    Global,
    /// Any object; it may be overridden, or stay undefined.
    Weak,
}

impl<'a> Symbol<'a> {
    /// The name, not demangled. Bytes that are not UTF-8 are replaced.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it names.
    pub fn kind(&self) -> SymbolKind {
        match self.entry.st_type() {
            elf::STT_NOTYPE => SymbolKind::Untyped,
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Object,
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_SECTION => SymbolKind::Section,
            elf::STT_FILE => SymbolKind::File,
            _ => SymbolKind::Unknown,
        }
    }

    /// Who can refer to it.
    pub fn binding(&self) -> Binding {
        match self.entry.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        }
    }

    /// Whether this object defines it, rather than needing it from elsewhere.
    pub fn is_defined(&self) -> bool {
        self.entry.st_shndx(LE) != elf::SHN_UNDEF
    }

    /// Its address in an executable, or its offset in its section in a relocatable object.
    /// Neither is an offset in the file.
    pub fn value(&self) -> u64 {
        self.entry.st_value(LE)
    }

    /// Its size in bytes; 0 if not stated.
    pub fn size(&self) -> u64 {
        self.entry.st_size(LE)
    }

    /// The index of the section that holds it, if one does.
    pub fn section_index(&self) -> Option<usize> {
        self.section.map(|(index, _)| index)
    }

    /// Whether it lies in memory that kernels may write.
    pub fn is_writable(&self) -> bool {
        self.section.map_or(self.is_common(), |(_, section)| {
            section.sh_flags(LE).contains(elf::SHF_WRITE)
        })
    }

    /// Its bytes in the file. `None` if it is undefined, starts as zeros, or overruns its section.
    pub fn bytes(&self) -> Option<&'a [u8]> {
        let (offset, size) = self.section?.1.file_range(LE)?;
        slice(
            slice(self.file, offset, size)?,
            self.offset_in_section()?,
            self.size(),
        )
    }

    /// Its offset in its section, or `None` if it does not fit there.
    ///
    /// Subtracting the section's address is right for executables. It is also right for files whose
    /// symbol values are relative to sections, because that address is then 0.
    pub(crate) fn offset_in_section(&self) -> Option<u64> {
        let (_, section) = self.section?;
        let offset = self.value().checked_sub(section.sh_addr(LE))?;
        (offset.checked_add(self.size())? <= section.sh_size(LE)).then_some(offset)
    }

    /// Whether the linker is yet to give it zeroed storage.
    pub(crate) fn is_common(&self) -> bool {
        self.entry.st_shndx(LE) == elf::SHN_COMMON
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symbol")
            .field("name", &self.name)
            .field("kind", &self.kind())
            .field("binding", &self.binding())
            .field("section_index", &self.section_index())
            .field("value", &self.value())
            .field("size", &self.size())
            .finish()
    }
}

/// One of a file's two symbol tables. A missing one is empty.
pub(crate) struct Table<'a> {
    elf: Elf<'a>,
    entries: SymbolTable<'a, Header>,
    names: &'a [u8],
}

impl<'a> Table<'a> {
    pub fn new(elf: Elf<'a>, kind: SectionType) -> Result<Self> {
        let found = elf
            .sections
            .enumerate()
            .find(|(_, section)| section.sh_type(LE) == kind);
        let Some((index, section)) = found else {
            return Ok(Self {
                elf,
                entries: SymbolTable::default(),
                names: &[],
            });
        };
        let fault = |error| elf.fault(section, error);
        let entries = elf
            .sections
            .symbol_table_by_index(LE, elf.bytes, index)
            .map_err(fault)?;
        let names = elf.contents(elf.sections.section(section.link(LE)).map_err(fault)?)?;
        Ok(Self {
            elf,
            entries,
            names,
        })
    }

    /// `.symtab`, or `.dynsym` if the file is stripped.
    pub fn static_or_dynamic(elf: Elf<'a>) -> Result<Self> {
        let full = Self::new(elf, elf::SHT_SYMTAB)?;
        if full.entries.is_empty() {
            Self::new(elf, elf::SHT_DYNSYM)
        } else {
            Ok(full)
        }
    }

    /// Every symbol but the null one that a table starts with.
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        // Linkers let names share their endings, but only a forgery makes every symbol share one
        // huge name, which would take quadratic time to read.
        let mut room = self.elf.bytes.len().saturating_mul(16);
        let entries = self.entries.enumerate().skip(1);
        entries
            .map(|(index, entry)| {
                let symbol = self.symbol(index, entry)?;
                room = room.checked_sub(symbol.name.len()).ok_or_else(|| {
                    self.elf.fault(
                        entry,
                        "symbol names add up to over 16 times the file's size",
                    )
                })?;
                Ok(symbol)
            })
            .collect()
    }

    /// The definition of `name`. A linked file may also keep local symbols of that name.
    pub fn find(&self, name: &str) -> Result<Option<Symbol<'a>>> {
        let definitions = self.entries.enumerate().filter(|(_, entry)| {
            entry.st_shndx(LE) != elf::SHN_UNDEF && string_is(self.names, entry.st_name(LE), name)
        });
        let best = definitions.min_by_key(|(_, entry)| entry.st_bind() == elf::STB_LOCAL);
        best.map(|(index, entry)| self.symbol(index, entry))
            .transpose()
    }

    /// The smallest function or variable that covers `address`.
    pub fn at(&self, address: u64) -> Result<Option<Symbol<'a>>> {
        let covering = self.entries.enumerate().filter(|(_, entry)| {
            let offset = address.checked_sub(entry.st_value(LE));
            matches!(entry.st_type(), elf::STT_FUNC | elf::STT_OBJECT)
                && entry.st_shndx(LE) != elf::SHN_UNDEF
                && offset.is_some_and(|offset| offset < entry.st_size(LE))
        });
        let best = covering
            .min_by_key(|(_, entry)| (entry.st_size(LE), entry.st_bind() == elf::STB_LOCAL));
        best.map(|(index, entry)| self.symbol(index, entry))
            .transpose()
    }

    fn symbol(&self, index: SymbolIndex, entry: &'a Sym64<LE>) -> Result<Symbol<'a>> {
        let fault = |problem: &dyn fmt::Display| {
            self.elf
                .fault(entry, format_args!("symbol {index}: {problem}"))
        };
        let name = self
            .names
            .get(entry.st_name(LE) as usize..)
            .unwrap_or_default();
        let name = CStr::from_bytes_until_nul(name)
            .map_err(|_| fault(&"its name lies outside the string table"))?;
        let section = self
            .entries
            .symbol_section(LE, entry, index)
            .and_then(|index| {
                let section = index.map(|index| Ok((index.0, self.elf.sections.section(index)?)));
                section.transpose()
            });
        Ok(Symbol {
            name: name.to_string_lossy(),
            entry,
            section: section.map_err(|error| fault(&error))?,
            file: self.elf.bytes,
        })
    }
}
