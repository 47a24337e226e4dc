//! Offload bundles of assembly, IR or preprocessed source: each entry lies between two comments.

use memchr::memmem;

use super::entry::{Entry, MAX_ID};
use crate::{Error, Result};

const START: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____START__ ";
const END: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____END__ ";

pub(super) fn is_bundle(bytes: &[u8]) -> bool {
    start_of_entry(without_mark(bytes)).is_some()
}

/// Reads the bundle that is all of `bytes`, found at `offset`.
pub(super) fn read(bytes: &[u8], offset: u64) -> Result<Vec<Entry<'_>>> {
    let (mut entries, mut rest) = (Vec::new(), without_mark(bytes));
    while !rest.trim_ascii_start().is_empty() {
        let at = offset + (bytes.len() - rest.len()) as u64;
        let fault = |problem: &str| Error::malformed(at, format!("the text bundle {problem}"));
        let (comment, id, body) =
            start_of_entry(rest).ok_or_else(|| fault("has text outside its entries"))?;
        let end = [comment, END, id].concat();
        let length = memmem::find(body, &end).ok_or_else(|| fault("is cut short"))?;
        let content = &body[..length];
        let content = (content.strip_prefix(b"\r\n").or(content.get(1..))).unwrap_or_default();
        if !content.trim_ascii().is_empty() {
            entries.extend(Entry::new(&String::from_utf8_lossy(id), content));
        }
        rest = &body[length + end.len()..];
    }
    Ok(entries)
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The comment sign and the ID on the line that starts an entry, and the text from that line's end.
fn start_of_entry(text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let text = text.trim_ascii_start();
    let comment = [&b"#"[..], b";", b"//"]
        .into_iter()
        .find(|sign| text.starts_with(sign))?;
    let rest = text[comment.len()..].strip_prefix(START)?;
    let (id, body) = rest.split_at(
        rest.iter()
            .take(MAX_ID)
            .position(|&byte| matches!(byte, b'\n' | b'\r'))?,
    );
    Some((comment, id.trim_ascii(), body))
}
