//! LLVM's offload binaries: a header, entries with their keys and values, and images.

use super::entry::{Entry, Kind, MAX_ID};
use crate::cursor::{Cursor, slice};
use crate::{Error, Result};

pub(super) const MAGIC: &[u8; 4] = b"\x10\xff\x10\xad";
const HEADER_SIZE: u64 = 32;
const ENTRY_SIZE: u64 = 40;
/// The flag of an entry that has only strings.
const NO_IMAGE: u32 = 1;

/// Reads the binary that `bytes` start with, found at `offset`. Gives its entries and its length.
pub(super) fn read(bytes: &[u8], offset: u64) -> Result<(Vec<Entry<'_>>, usize)> {
    let mut header = Cursor::new(bytes, offset, "the offload binary's header");
    if header.array()? != *MAGIC {
        return Err(Error::malformed(
            offset,
            "expected the start of an offload binary",
        ));
    }
    let version = header.u32_le()?;
    if !(1..=2).contains(&version) {
        let kind = Kind::Unreadable(format!("an offload binary of version {version}"));
        return Ok((
            vec![Entry {
                id: String::new(),
                kind,
                bytes,
            }],
            bytes.len(),
        ));
    }
    let (size, table, count) = (header.u64_le()?, header.u64_le()?, header.u64_le()?);
    let bytes = slice(bytes, 0, size)
        .filter(|_| size >= HEADER_SIZE)
        .ok_or_else(|| {
            let problem = format!(
                "an offload binary states {size} bytes, and {} are left",
                bytes.len()
            );
            Error::malformed(offset, problem)
        })?;
    let mut binary = Binary {
        bytes,
        offset,
        version,
        room: size,
    };
    // In version 1, the count's place holds the size of the only entry.
    let count = if version == 1 { 1 } else { count };
    let mut table = binary.part(
        table,
        count.saturating_mul(ENTRY_SIZE),
        "the table of entries",
    )?;
    let mut entries = Vec::new();
    while !table.rest().is_empty() {
        entries.extend(binary.entry(&mut table)?);
    }
    Ok((entries, bytes.len()))
}

struct Binary<'a> {
    bytes: &'a [u8],
    offset: u64,
    version: u32,
    /// Parts that share bytes could multiply the work without bound, so together they must fit.
    room: u64,
}

impl<'a> Binary<'a> {
    fn part(&mut self, start: u64, size: u64, what: &'static str) -> Result<Cursor<'a>> {
        let fault = |problem| {
            Error::malformed(
                self.offset,
                format!("{what} of an offload binary {problem}"),
            )
        };
        let bytes = slice(self.bytes, start, size).ok_or_else(|| fault("ends outside it"))?;
        self.room = (self.room.checked_sub(size)).ok_or_else(|| fault("overlaps another part"))?;
        Ok(Cursor::new(bytes, self.offset + start, what))
    }

    fn entry(&mut self, table: &mut Cursor<'_>) -> Result<Option<Entry<'a>>> {
        let at = table.offset();
        let [_image_kind, producer] = [table.array()?, table.array()?].map(u16::from_le_bytes);
        let flags = table.u32_le()?;
        let (strings, count) = (table.u64_le()?, table.u64_le()?);
        let (image, size) = (table.u64_le()?, table.u64_le()?);
        let has_sizes = self.version > 1;
        if size == 0 || (has_sizes && flags & NO_IMAGE != 0) {
            return Ok(None);
        }
        let table_size = count.saturating_mul(if has_sizes { 24 } else { 16 });
        let mut strings = self.part(strings, table_size, "a table of strings")?;
        let (mut triple, mut arch) = (&b""[..], &b""[..]);
        while !strings.rest().is_empty() {
            let (key, value) = (strings.u64_le()?, strings.u64_le()?);
            let value_size = has_sizes.then(|| strings.u64_le()).transpose()?;
            let value = || {
                let text = value_size
                    .map_or_else(|| self.string(value), |size| slice(self.bytes, value, size));
                (text.filter(|text| text.len() <= MAX_ID))
                    .ok_or_else(|| Error::malformed(at, "an offload entry's target is unreadable"))
            };
            if slice(self.bytes, key, 7) == Some(b"triple\0") {
                triple = value()?;
            } else if slice(self.bytes, key, 5) == Some(b"arch\0") {
                arch = value()?;
            }
        }
        let producer = match producer {
            1 => "openmp",
            2 => "cuda",
            // LLVM 21 made these numbers bits.
            3 | 4 => "hip",
            8 => "sycl",
            _ => "none",
        };
        let [triple, arch] = [triple, arch].map(String::from_utf8_lossy);
        let separator = if triple.split('-').count() > 3 {
            "-"
        } else {
            "--"
        };
        let image = self.part(image, size, "an image")?.rest();
        Ok(Entry::new(
            &format!("{producer}-{triple}{separator}{arch}"),
            image,
        ))
    }

    fn string(&self, start: u64) -> Option<&'a [u8]> {
        let rest = self.bytes.get(usize::try_from(start).ok()?..)?;
        Some(&rest[..rest.iter().take(MAX_ID + 1).position(|&byte| byte == 0)?])
    }
}
