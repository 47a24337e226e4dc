//! Plain offload bundles: a magic string, a count, a table of entries, and their contents.

use super::entry::{Entry, MAX_ID};
use crate::cursor::{Cursor, slice};
use crate::{Error, Result};

pub(super) const MAGIC: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";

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
        entries.extend(Entry::new(&id, content));
    }
    Ok((entries, length.max(bytes.len() - cursor.rest().len())))
}
