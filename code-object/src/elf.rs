//! 64-bit little-endian ELF for any machine, with errors that carry an offset.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::read::elf::{FileHeader as _, SectionHeader as _, SectionTable};

use crate::cursor::slice;
use crate::{Error, Result};

pub(crate) type Header = FileHeader64<LE>;
pub(crate) type Section = SectionHeader64<LE>;
pub(crate) type Segment = ProgramHeader64<LE>;

#[derive(Clone, Copy)]
pub(crate) struct Elf<'a> {
    pub bytes: &'a [u8],
    pub header: &'a Header,
    pub sections: SectionTable<'a, Header>,
}

pub(crate) struct Note<'a> {
    pub owner: &'a [u8],
    pub kind: u32,
    pub content: &'a [u8],
}

pub(crate) fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8], expected: &'static str) -> Result<Self> {
        if is_elf(bytes) && bytes.len() < size_of::<Header>() {
            return Err(Error::malformed(0, "the ELF header is cut short"));
        }
        let header = Header::parse(bytes)
            .ok()
            .filter(|header| header.is_little_endian());
        let header = header.ok_or_else(|| Error::wrong_format(expected, bytes))?;
        let sections = header.sections(LE, bytes).map_err(|error| {
            let length = bytes.len();
            let problem =
                format!("cannot read the section headers of a {length}-byte file: {error}");
            Error::malformed(header.e_shoff(LE), problem)
        })?;
        Ok(Self {
            bytes,
            header,
            sections,
        })
    }

    pub fn is_amdgpu(&self) -> bool {
        self.header.e_machine(LE) == elf::EM_AMDGPU
    }

    /// Where `part`, which must be borrowed from this file, lies in it.
    pub fn offset_of<T: ?Sized>(&self, part: &T) -> u64 {
        let address = std::ptr::from_ref(part).addr();
        address.saturating_sub(self.bytes.as_ptr().addr()) as u64
    }

    /// An error at `part`, which must be borrowed from this file.
    pub fn fault<T: ?Sized>(&self, part: &T, problem: impl ToString) -> Error {
        Error::malformed(self.offset_of(part), problem.to_string())
    }

    /// The bytes of a section; none for one like `.bss`.
    pub fn contents(&self, section: &Section) -> Result<&'a [u8]> {
        let Some((offset, size)) = section.file_range(LE) else {
            return Ok(&[]);
        };
        slice(self.bytes, offset, size).ok_or_else(|| {
            let problem = format!("a section of {size} bytes at {offset:#x} ends outside the file");
            self.fault(section, problem)
        })
    }

    /// The sections that `wanted` picks, with their indexes and bytes.
    ///
    /// Sections that share bytes could multiply the caller's work without bound, so together they
    /// must fit the file.
    pub fn select(
        &self,
        wanted: impl Fn(&Section) -> bool,
    ) -> Result<Vec<(usize, &'a Section, &'a [u8])>> {
        let mut room = self.bytes.len();
        let picked = self
            .sections
            .iter()
            .enumerate()
            .filter(|(_, section)| wanted(section));
        picked
            .map(|(index, section)| {
                let contents = self.contents(section)?;
                let left = room.checked_sub(contents.len());
                room = left.ok_or_else(|| self.fault(section, "sections overlap"))?;
                Ok((index, section, contents))
            })
            .collect()
    }

    /// The string table that holds the sections' names.
    pub fn section_names(&self) -> Result<&'a [u8]> {
        let index = self.header.section_strings_index(LE, self.bytes);
        let names = index.and_then(|index| self.sections.section(index));
        self.contents(names.map_err(|error| self.fault(self.header, error))?)
    }

    /// The bytes of the first section with this name. They are empty if it is missing or damaged.
    pub fn named(&self, name: &str) -> &'a [u8] {
        let names = self.section_names().unwrap_or_default();
        let mut sections = self.sections.iter();
        let section = sections.find(|section| string_is(names, section.sh_name(LE), name));
        (section.and_then(|section| self.contents(section).ok())).unwrap_or_default()
    }

    pub fn notes(&self) -> Result<Vec<Note<'a>>> {
        let mut found = Vec::new();
        for (_, section, contents) in self.select(|section| section.sh_type(LE) == elf::SHT_NOTE)? {
            let notes = section.notes(LE, self.bytes);
            for note in notes
                .map_err(|error| self.fault(section, error))?
                .into_iter()
                .flatten()
            {
                let note = note.map_err(|error| self.fault(contents, error))?;
                found.push(Note {
                    owner: note.name(),
                    kind: note.n_type(LE).0,
                    content: note.desc(),
                });
            }
        }
        Ok(found)
    }
}

/// Compares an entry of a string table without first looking for its end, which may be far off.
pub(crate) fn string_is(table: &[u8], offset: u32, text: &str) -> bool {
    let entry = table.get(offset as usize..).unwrap_or_default();
    entry.get(text.len()) == Some(&0) && entry.starts_with(text.as_bytes()) && !text.contains('\0')
}
