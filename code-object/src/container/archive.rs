//! Static libraries.

use std::sync::Arc;

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;

use super::MAX_NAME;
use super::part::Part;
use crate::{Error, Result};

pub(super) fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&THIN_MAGIC)
}

/// The members with their names, in file order.
pub(super) fn members(bytes: &[u8]) -> Result<Vec<(Arc<str>, Part<'_>)>> {
    let fault =
        |at, error| Error::malformed(at, format!("cannot read the static library: {error}"));
    let archive = ArchiveFile::parse(bytes).map_err(|error| fault(0, error))?;
    let (mut members, mut end) = (Vec::new(), 0);
    for member in archive.members() {
        let member = member.map_err(|error| fault(end, error))?;
        if member.name().len() > MAX_NAME {
            return Err(Error::malformed(
                end,
                "a member's name is longer than any path",
            ));
        }
        let part = if member.is_thin() {
            Part::Unreadable("a thin archive's reference to another file".into())
        } else {
            let contents = member.data(bytes).map_err(|error| fault(end, error))?;
            end = member.file_range().0 + contents.len() as u64;
            Part::File(contents)
        };
        members.push((String::from_utf8_lossy(member.name()).into(), part));
    }
    Ok(members)
}
