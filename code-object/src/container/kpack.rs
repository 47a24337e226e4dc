//! kpack archives: a header, code objects that may each be compressed, and a MessagePack table.

use std::borrow::Cow;

use super::MAX_NAME;
use super::compressed::{self, Method};
use super::part::Part;
use crate::cursor::{Cursor, slice};
use crate::limits::Budget;
use crate::msgpack::Reader;
use crate::{Error, Limits, Result, TargetId};

pub(super) const MAGIC: &[u8; 4] = b"KPAK";

/// One code object.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    /// The library's name, `#`, and the index of one of its bundles.
    pub name: &'a str,
    pub target: TargetId,
    pub bytes: &'a [u8],
    /// `None` if it is stored as it is.
    decompressed_size: Option<u64>,
}

impl Entry<'_> {
    /// `None` if it is not compressed.
    pub fn decompress(&self, offset: u64) -> Result<Option<Vec<u8>>> {
        let unpack =
            |size| compressed::unpack(Method::Zstd, &mut { self.bytes }, size, b"", offset);
        self.decompressed_size.map(unpack).transpose()
    }
}

/// The archive's entries, or those of one library.
pub(super) fn read<'a>(
    bytes: &'a [u8],
    library: Option<&str>,
    limits: Limits,
    budget: &mut Budget,
) -> Result<Vec<Part<'a>>> {
    if !bytes.starts_with(MAGIC) {
        return Err(Error::wrong_format("a kpack archive", bytes));
    }
    let mut header = Cursor::new(
        &bytes[MAGIC.len()..],
        MAGIC.len() as u64,
        "the kpack header",
    );
    let version = header.u32_le()?;
    if version != 1 {
        return Ok(vec![Part::Unreadable(format!(
            "a kpack archive of version {version}"
        ))]);
    }
    let at = header.u64_le()?;
    let fault = |problem: &str| Error::malformed(at, format!("the kpack table {problem}"));
    let table = slice(bytes, at, (bytes.len() as u64).saturating_sub(at));
    let table = table.ok_or_else(|| fault("is outside the file"))?;
    let table = Table::read(Reader::new(table, at, "the kpack table", limits))?;

    let is_compressed = table.scheme == "zstd-per-kernel";
    let blob = |Blob { offset, size }| {
        slice(bytes, offset, size).ok_or_else(|| fault("points outside the file"))
    };
    let stored = match &*table.scheme {
        _ if is_compressed => frames(blob(table.zstd)?, table.zstd.offset)?,
        "none" | "" => table.blobs.into_iter().map(blob).collect::<Result<_>>()?,
        other => {
            return Ok(vec![Part::Unreadable(format!(
                "a kpack archive compressed as {other:?}"
            ))]);
        }
    };

    let is_wanted = |name: &str| {
        let owner = name.rsplit_once('#').map_or(name, |(owner, _)| owner);
        library.is_none_or(|library| library == owner)
    };
    let bundles = table
        .bundles
        .into_iter()
        .filter(|(name, _)| is_wanted(name));
    let (mut parts, mut room, mut total) = (Vec::new(), bytes.len(), 0_u64);
    for (index, (name, rows)) in bundles.enumerate() {
        for Row {
            target,
            ordinal,
            size,
        } in rows
        {
            let bytes = *stored
                .get(ordinal as usize)
                .ok_or_else(|| fault("names a code object that is not there"))?;
            // Entries that share bytes could multiply the caller's work without bound.
            room = room
                .checked_sub(bytes.len())
                .ok_or_else(|| fault("has entries that overlap"))?;
            parts.push(match target.parse() {
                Ok(target) => {
                    let decompressed_size = is_compressed.then_some(size);
                    total = total.saturating_add(decompressed_size.unwrap_or(0));
                    Part::Packed(
                        Entry {
                            name,
                            target,
                            bytes,
                            decompressed_size,
                        },
                        index,
                    )
                }
                Err(_) => Part::Unreadable(format!("a kpack entry for {target:?}")),
            });
        }
    }
    budget.spend(total, at)?;
    Ok(parts)
}

/// A count, and then each zstd frame after its size.
fn frames(bytes: &[u8], offset: u64) -> Result<Vec<&[u8]>> {
    let mut cursor = Cursor::new(bytes, offset, "the kpack archive's frames");
    (0..cursor.u32_le()?)
        .map(|_| cursor.u32_le().and_then(|size| cursor.take(size.into())))
        .collect()
}

#[derive(Default)]
struct Table<'a> {
    scheme: Cow<'a, str>,
    blobs: Vec<Blob>,
    zstd: Blob,
    bundles: Vec<(&'a str, Vec<Row<'a>>)>,
}

#[derive(Clone, Copy, Default)]
struct Blob {
    offset: u64,
    size: u64,
}

struct Row<'a> {
    target: Cow<'a, str>,
    ordinal: u32,
    size: u64,
}

impl<'a> Table<'a> {
    fn read(mut reader: Reader<'a>) -> Result<Self> {
        let (at, mut table, mut has_toc) = (reader.offset(), Self::default(), false);
        reader.map(|value, key| {
            match key {
                b"compression_scheme" => table.scheme = value.string()?,
                b"blobs" => value.list(&mut table.blobs, Blob::read)?,
                b"zstd_offset" => table.zstd.offset = value.wide_number()?,
                b"zstd_size" => table.zstd.size = value.wide_number()?,
                b"toc" => {
                    has_toc = true;
                    value.map(|targets, name| table.read_bundle(name, targets))?;
                }
                _ => value.skip()?,
            }
            Ok(())
        })?;
        (has_toc.then_some(table)).ok_or_else(|| Error::malformed(at, "the kpack table lacks toc"))
    }

    fn read_bundle(&mut self, name: &'a [u8], targets: &mut Reader<'a>) -> Result<()> {
        let name = str::from_utf8(name)
            .ok()
            .filter(|name| name.len() <= MAX_NAME);
        let name = name
            .ok_or_else(|| Error::malformed(targets.offset(), "a kpack entry's name is no path"))?;
        let mut rows = Vec::new();
        targets.map(|row, target| Row::read(target, row).map(|row| rows.push(row)))?;
        self.bundles.push((name, rows));
        Ok(())
    }
}

impl Blob {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let [offset, size] = numbers(reader, ["offset", "size"])?;
        Ok(Self { offset, size })
    }
}

impl<'a> Row<'a> {
    fn read(target: &'a [u8], reader: &mut Reader<'a>) -> Result<Self> {
        let [ordinal, size] = numbers(reader, ["ordinal", "original_size"])?;
        Ok(Self {
            target: String::from_utf8_lossy(target),
            ordinal: ordinal.try_into().unwrap_or(u32::MAX),
            size,
        })
    }
}

/// Two numbers of a map, which must have both.
fn numbers(reader: &mut Reader<'_>, keys: [&str; 2]) -> Result<[u64; 2]> {
    let (at, mut found) = (reader.offset(), [None; 2]);
    reader.map(
        |value, key| match keys.iter().position(|wanted| wanted.as_bytes() == key) {
            Some(index) => value
                .wide_number()
                .map(|number| found[index] = Some(number)),
            None => value.skip(),
        },
    )?;
    let lacks = || {
        Error::malformed(
            at,
            format!("a map in the kpack table lacks {}", keys.join(" or ")),
        )
    };
    Ok([found[0].ok_or_else(lacks)?, found[1].ok_or_else(lacks)?])
}
