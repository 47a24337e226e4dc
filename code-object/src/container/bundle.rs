//! Plain offload bundles: a magic string, a count, a table of entries, and their contents.

use std::io::{self, Read as _, Write};

use crate::cursor::{Cursor, slice};
use crate::{CodeObject, Error, Result, TargetId};

pub(super) const MAGIC: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";
/// An entry's offset, size and ID length.
const ENTRY_HEADER_SIZE: usize = 24;

pub(super) const MAX_ID: usize = 1024;

/// An entry that holds something for a GPU.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub id: String,
    pub kind: Kind,
    pub bytes: &'a [u8],
}

#[derive(Clone)]
pub(super) enum Kind {
    Amd(TargetId),
    Unreadable(String),
}

impl<'a> Entry<'a> {
    /// `None` if it is for the host. An ID is an offload kind (`hip`, `hipv4`, `openmp`, `host`), a
    /// triple and perhaps a target, joined by dashes. `at` is where it is listed.
    pub fn new(id: &str, bytes: &'a [u8], at: u64) -> Result<Option<Self>> {
        let isa = id.split_once('-').map_or(id, |(_kind, isa)| isa);
        let is_for =
            |architectures: &[&str]| architectures.iter().any(|name| isa.starts_with(name));
        let is_ours = is_for(&["amdgcn", "amdgpu"]) && isa.contains("-amd-amdhsa");
        let kind = if is_ours && isa.contains("-gfx") {
            let fault =
                |error| Error::malformed(at, format!("bundle entry {id:?} is unreadable: {error}"));
            Kind::Amd(isa.parse().map_err(fault)?)
        } else if let Ok(object) = CodeObject::parse(bytes) {
            Kind::Amd(object.target().clone())
        } else if let Some(target) = isa.parse().ok().filter(|_| is_ours) {
            Kind::Amd(target)
        } else if is_for(&["spir"]) {
            Kind::Unreadable(format!("SPIR-V for {isa:?}"))
        } else if is_for(&["amdgcn", "amdgpu", "r600", "nvptx", "-"]) {
            Kind::Unreadable(format!("code for {isa:?}"))
        } else {
            return Ok(None);
        };
        Ok(Some(Self {
            id: id.into(),
            kind,
            bytes,
        }))
    }
}

/// Reads the bundle that `bytes` start with, found at `offset`. Gives its entries and its length.
pub(super) fn read(bytes: &[u8], offset: u64) -> Result<(Vec<Entry<'_>>, usize)> {
    let mut cursor = Cursor::new(bytes, offset, "the bundle's header");
    if cursor.array()? != *MAGIC {
        return Err(Error::malformed(
            offset,
            "expected the start of an offload bundle",
        ));
    }
    let mut entries = Vec::new();
    let (mut length, mut contents) = (0, 0);
    for _ in 0..cursor.u64_le()? {
        let at = cursor.offset();
        let (start, size, id_length) = (cursor.u64_le()?, cursor.u64_le()?, cursor.u64_le()?);
        let id = cursor.take(id_length)?;
        if id.is_empty() || id.len() > MAX_ID {
            return Err(Error::malformed(
                at,
                format!("a bundle entry's ID has {id_length} bytes"),
            ));
        }
        let id = String::from_utf8_lossy(id);
        let fault =
            |problem: String| Error::malformed(at, format!("bundle entry {id:?} {problem}"));
        if size == 0 {
            continue;
        }
        let Some(content) = slice(bytes, start, size) else {
            let left = bytes.len();
            return Err(fault(format!(
                "is cut short: {size} bytes at {start}, in a bundle of {left}"
            )));
        };
        length = length.max(start as usize + content.len());
        contents += content.len();
        // Entries that share bytes could multiply the caller's work without bound.
        if contents > length {
            return Err(fault("overlaps another".into()));
        }
        entries.extend(Entry::new(&id, content, at)?);
    }
    Ok((entries, length.max(bytes.len() - cursor.rest().len())))
}

/// Writes a plain offload bundle, as HIP and `clang-offload-bundler` read them.
///
/// ```
/// use amdgpu_code_object::{BundleWriter, Container};
///
/// # let (for_cdna, for_rdna) = (b"one", b"two");
/// let bundle = BundleWriter::new()
///     .add("gfx90a".parse()?, for_cdna)
///     .add("gfx1100".parse()?, for_rdna)
///     .to_vec();
/// assert_eq!(Container::new(&bundle).images().count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct BundleWriter<'a> {
    entries: Vec<(TargetId, &'a [u8])>,
}

impl<'a> BundleWriter<'a> {
    /// HIP maps code objects straight from the file, a page at a time.
    const ALIGNMENT: usize = 4096;
    /// Clang's tools expect a host entry, even an empty one.
    const HOST: &'static str = "host-x86_64-unknown-linux-gnu-";

    /// An empty bundle.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the code for `target`, replacing any added for it before.
    pub fn add(&mut self, target: TargetId, code: &'a [u8]) -> &mut Self {
        match self.entries.iter_mut().find(|(added, _)| *added == target) {
            Some(entry) => entry.1 = code,
            None => self.entries.push((target, code)),
        }
        self
    }

    /// Writes the bundle to `out`.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        let (header, offsets) = self.layout();
        out.write_all(&header)?;
        let mut written = header.len();
        for ((_, code), offset) in self.entries.iter().zip(offsets) {
            io::copy(&mut io::repeat(0).take((offset - written) as u64), &mut out)?;
            out.write_all(code)?;
            written = offset + code.len();
        }
        Ok(())
    }

    /// The bundle's bytes.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)
            .expect("writing to a Vec cannot fail");
        bytes
    }

    /// The header, and where each entry's code goes.
    fn layout(&self) -> (Vec<u8>, Vec<usize>) {
        let devices = self.entries.iter();
        let devices =
            devices.map(|(target, code)| (format!("hipv4-{}", target.isa_name()), code.len()));
        let table: Vec<_> = [(Self::HOST.to_owned(), 0)]
            .into_iter()
            .chain(devices)
            .collect();

        let mut header = [MAGIC.as_slice(), &(table.len() as u64).to_le_bytes()].concat();
        let table_size: usize = table
            .iter()
            .map(|(id, _)| ENTRY_HEADER_SIZE + id.len())
            .sum();
        let mut end = header.len() + table_size;
        let mut offsets = Vec::new();
        for (id, size) in table {
            let offset = if size == 0 {
                end
            } else {
                end.next_multiple_of(Self::ALIGNMENT)
            };
            for number in [offset, size, id.len()] {
                header.extend((number as u64).to_le_bytes());
            }
            header.extend(id.bytes());
            offsets.push(offset);
            end = offset + size;
        }
        (header, offsets.split_off(1))
    }
}
