use std::collections::HashMap;
use std::fmt;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{FileHeader as _, SectionHeader as _};

use crate::elf::Elf;
use crate::metadata;
use crate::msgpack::Reader;
use crate::symbol::Table;
use crate::{
    Error, Global, KernelDescriptor, Limits, Metadata, Needs, Result, Symbol, TargetId, Value,
};

const EXPECTED: &str = "an AMD GPU code object";
const OS_ABI_NONE: u8 = 0;
const OS_ABI_HSA: u8 = 64;
const NOTE_OLD_VERSION: (&[u8], u32) = (b"AMD", 1);
const NOTE_METADATA: (&[u8], u32) = (b"AMDGPU", 32);

/// An executable or relocatable AMD GPU code object, of version 3 or later.
///
/// Parsing reads only the headers; each method reads what it needs when called.
///
/// ```standalone_crate
/// # let _folder = samples::file("saxpy.hsaco", samples::code_for_gfx90a());
/// use amdgpu_code_object::CodeObject;
///
/// let bytes = std::fs::read("saxpy.hsaco")?;
/// let object = CodeObject::parse(&bytes)?;
/// assert_eq!(object.target().processor(), "gfx90a");
///
/// let metadata = object.metadata()?;
/// for argument in metadata.kernel("saxpy").ok_or("no such kernel")?.arguments() {
///     println!("{} at offset {}", argument.kind(), argument.offset());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "hsaco")]
#[derive(Clone)]
pub struct CodeObject<'a> {
    pub(crate) elf: Elf<'a>,
    target: TargetId,
    version: u32,
    limits: Limits,
}

impl<'a> CodeObject<'a> {
    /// Reads the headers of the object in `bytes`, which need no alignment.
    /// For a file that may be a bundle, use [`Container`](crate::Container).
    ///
    /// # Errors
    ///
    /// - [`Error::WrongFormat`] if `bytes` are not an ELF file for AMD's HSA runtime.
    /// - [`Error::Malformed`] if the ELF header or the section headers are damaged or cut short.
    /// - [`Error::ObsoleteVersion`] for code object version 1 or 2.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_entry(bytes, None, Limits::default())
    }

    /// `label` is the target that a bundle gives the object, used if its processor is new to us.
    pub(crate) fn parse_entry(
        bytes: &'a [u8],
        label: Option<&TargetId>,
        limits: Limits,
    ) -> Result<Self> {
        let elf = Elf::parse(bytes, EXPECTED)?;
        let version = read_version(&elf)?;
        let target = TargetId::from_flags(elf.header.e_flags(LE).0, version, || {
            label.cloned().or_else(|| {
                let metadata = Metadata::read(metadata_notes(&elf, limits).ok()?).ok()?;
                metadata.target()?.parse().ok()
            })
        });
        Ok(Self {
            elf,
            target,
            version,
            limits,
        })
    }

    /// Replaces the default [`Limits`].
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// The bytes that were parsed.
    pub fn bytes(&self) -> &'a [u8] {
        self.elf.bytes
    }

    /// What the code was built for.
    ///
    /// A processor newer than this crate takes its name from the bundle or the metadata. If neither
    /// has one, it is named by its number, as in `gfx-unknown-0x7e`.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// The code object version, as in `-mcode-object-version`: 3 or more.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Which revision of its generic processor the code was built for; `None` for a specific one.
    pub fn generic_version(&self) -> Option<u32> {
        let version = self.elf.header.e_flags(LE).0 >> 24;
        (version != 0).then_some(version)
    }

    /// Whether it is linked, and so can be loaded on a GPU.
    pub fn is_executable(&self) -> bool {
        self.elf.header.e_type(LE) == elf::ET_DYN
    }

    /// Reads the kernel metadata, merging all its notes. An object without any has no kernels.
    ///
    /// # Errors
    ///
    /// - [`Error::Malformed`] if a note is damaged, lacks a key that the format requires, or has
    ///   a value of the wrong type.
    /// - [`Error::LimitExceeded`] if a note nests deeper than [`Limits::nesting`].
    pub fn metadata(&self) -> Result<Metadata<'a>> {
        let mut metadata = Metadata::read(metadata_notes(&self.elf, self.limits)?)?;
        metadata.complete(&self.elf, self.version);
        Ok(metadata)
    }

    /// Searches an executable's machine code for what its kernels need of a launcher. The keys are
    /// their [symbols](crate::Kernel::symbol), and those that need nothing are left out.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if a table or the metadata is damaged.
    pub fn kernel_needs(&self) -> Result<HashMap<String, Needs>> {
        crate::needs::of_kernels(self)
    }

    /// Reads the metadata as a tree, with the keys that [`metadata`](Self::metadata) ignores.
    ///
    /// If there are several notes, their lists of kernels and of printf formats are joined. Any
    /// other key keeps its first value.
    ///
    /// # Errors
    ///
    /// - [`Error::Malformed`] if a note is damaged or is not a map.
    /// - [`Error::LimitExceeded`] if a note nests deeper than [`Limits::nesting`].
    pub fn raw_metadata(&self) -> Result<Value<'a>> {
        metadata::read_tree(metadata_notes(&self.elf, self.limits)?)
    }

    /// Every symbol, local and undefined ones too. A stripped object has only its
    /// [`dynamic_symbols`](Self::dynamic_symbols).
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the symbol table is damaged.
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        Table::static_or_dynamic(self.elf)?.symbols()
    }

    /// The function or variable of an executable that an address of the ELF file lies in. Of several,
    /// it is the smallest, and an exported one before a local one.
    ///
    /// ```
    /// # let bytes = samples::code_for_gfx90a();
    /// let object = amdgpu_code_object::CodeObject::parse(&bytes)?;
    /// let saxpy = object.symbols()?.into_iter().find(|it| it.name() == "saxpy").unwrap();
    /// assert_eq!(object.symbol_at(saxpy.value() + 4)?.unwrap().name(), "saxpy");
    /// assert!(object.symbol_at(saxpy.value() + saxpy.size())?.is_none_or(|it| it.name() != "saxpy"));
    /// assert!(object.symbol_at(u64::MAX)?.is_none());
    /// # Ok::<(), amdgpu_code_object::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the symbol table is damaged.
    pub fn symbol_at(&self, address: u64) -> Result<Option<Symbol<'a>>> {
        Table::static_or_dynamic(self.elf)?.at(address)
    }

    /// The symbols that a loader sees, undefined ones too. A relocatable object has none.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the symbol table is damaged.
    pub fn dynamic_symbols(&self) -> Result<Vec<Symbol<'a>>> {
        Table::new(self.elf, elf::SHT_DYNSYM)?.symbols()
    }

    /// The undefined symbols that a loader must supply, because a relocation uses them. Compilers
    /// also leave behind undefined symbols that nothing uses.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the symbol table or a relocation is damaged.
    pub fn imports(&self) -> Result<Vec<Symbol<'a>>> {
        crate::relocation::imports(self.elf)
    }

    /// The size and initial value of the variable `name`, if the object defines it.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the symbol table is damaged, or the variable lies outside its
    /// section or the file.
    pub fn global(&self, name: &str) -> Result<Option<Global<'a>>> {
        Global::in_elf(self.elf, name)
    }

    /// The descriptor of a kernel, named with or without `.kd`. `None` if there is no such kernel.
    ///
    /// Each call searches the symbol table. To read thousands, go through
    /// [`symbols`](Self::symbols) once and use [`KernelDescriptor::from_bytes`].
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if the symbol table is damaged, or the symbol has fewer than 64 bytes
    /// in the file.
    pub fn descriptor(&self, kernel: &str) -> Result<Option<KernelDescriptor>> {
        let name = format!("{}.kd", kernel.strip_suffix(".kd").unwrap_or(kernel));
        let symbol = Table::static_or_dynamic(self.elf)?.find(&name)?;
        symbol
            .map(|symbol| KernelDescriptor::read(&self.elf, &symbol))
            .transpose()
    }

    /// The sections that hold machine code.
    ///
    /// # Errors
    ///
    /// [`Error::Malformed`] if a section lies outside the file or the address space, or if the
    /// sections together are larger than the file.
    pub fn code_sections(&self) -> Result<Vec<CodeSection<'a>>> {
        let sections = self
            .elf
            .select(|section| section.sh_flags(LE).contains(elf::SHF_EXECINSTR))?;
        let sections = sections.into_iter().map(|(index, section, bytes)| {
            let address = section.sh_addr(LE);
            match address.checked_add(bytes.len() as u64) {
                Some(_) => Ok(CodeSection {
                    index,
                    address,
                    bytes,
                }),
                None => Err(self.elf.fault(section, "a section's addresses overflow")),
            }
        });
        sections.collect()
    }

    /// Checks that the object can be given to ROCr's loader, which does not check these things:
    ///
    /// - The object is linked, and is as long as its headers say.
    /// - Segments, symbols, relocations and kernel entry points stay in bounds.
    /// - Each undefined symbol is of a kind that the loader can bind.
    ///
    /// This catches damaged files. It says nothing about what the code does.
    ///
    /// # Errors
    ///
    /// - [`Error::WrongFormat`] if the object is relocatable.
    /// - [`Error::Malformed`] for the first other check that fails.
    pub fn validate(&self) -> Result<()> {
        if !self.is_executable() {
            let (expected, found) = (
                "a linked code object",
                "one that is yet to be linked".into(),
            );
            return Err(Error::WrongFormat { expected, found });
        }
        if self.target.is_generic() && self.generic_version().is_none() {
            return Err(self
                .elf
                .fault(&self.elf.header.e_flags, "generic code has no version"));
        }
        crate::validate::executable(self.elf)
    }
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeObject")
            .field("target", &self.target)
            .field("version", &self.version)
            .field("size", &self.elf.bytes.len())
            .finish_non_exhaustive()
    }
}

/// A section of machine code, from [`CodeObject::code_sections`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeSection<'a> {
    index: usize,
    address: u64,
    bytes: &'a [u8],
}

impl<'a> CodeSection<'a> {
    /// The [`section_index`](Symbol::section_index) of the symbols in it.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The [`value`](Symbol::value) that a symbol at its first byte has.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The machine code.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }
}

fn read_version(elf: &Elf<'_>) -> Result<u32> {
    let other = |found| Error::WrongFormat {
        expected: EXPECTED,
        found,
    };
    if !elf.is_amdgpu() {
        let machine = elf.header.e_machine(LE).0;
        return Err(other(format!(
            "an ELF file for another machine (number {machine})"
        )));
    }
    let ident = elf.header.e_ident();
    if ident.os_abi.0 == OS_ABI_HSA && ident.abi_version > 0 {
        return Ok(u32::from(ident.abi_version) + 2);
    }
    // The header does not tell versions 1 and 2 apart; a note does.
    let notes = elf.notes().unwrap_or_default();
    let note = notes
        .iter()
        .find(|note| (note.owner, note.kind) == NOTE_OLD_VERSION);
    match (ident.os_abi.0, note.map(|note| note.content)) {
        (OS_ABI_NONE | OS_ABI_HSA, Some([1, ..])) => Err(Error::ObsoleteVersion { version: 1 }),
        (OS_ABI_NONE, Some([2, ..])) | (OS_ABI_HSA, _) => {
            Err(Error::ObsoleteVersion { version: 2 })
        }
        (abi, _) => Err(other(format!(
            "code for a runtime other than HSA (OS ABI {abi})"
        ))),
    }
}

fn metadata_notes<'a>(elf: &Elf<'a>, limits: Limits) -> Result<impl Iterator<Item = Reader<'a>>> {
    let notes = elf.notes()?.into_iter();
    let notes = notes.filter(|note| (note.owner, note.kind) == NOTE_METADATA);
    Ok(notes.map(move |note| {
        let offset = elf.offset_of(note.content);
        Reader::new(note.content, offset, "the metadata", limits)
    }))
}
