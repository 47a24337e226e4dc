//! Compressed offload bundles: a short header, then a plain bundle in zlib or zstd.

use std::io;

use crate::cursor::Cursor;
use crate::limits::Budget;
use crate::{Error, Result};

pub(super) const MAGIC: &[u8; 4] = b"CCOB";

pub(super) enum Method {
    Zlib,
    Zstd,
}

/// Unpacks the bundle that `bytes` start with, found at `offset`. Also gives its packed length.
pub(super) fn read(bytes: &[u8], offset: u64, budget: &mut Budget) -> Result<(Vec<u8>, usize)> {
    let fault = |problem: String| Error::malformed(offset, problem);
    let mut cursor = Cursor::new(bytes, offset, "the compressed bundle");
    cursor.take(MAGIC.len() as u64)?;
    let version = u16::from_le_bytes(cursor.array()?);
    let method = match u16::from_le_bytes(cursor.array()?) {
        0 => Method::Zlib,
        1 => Method::Zstd,
        other => return Err(fault(format!("compression method {other} is unknown"))),
    };
    let mut short = || cursor.u32_le().map(u64::from);
    let (total, size) = match version {
        1 => (None, short()?),
        2 => (Some(short()?), short()?),
        3 => (Some(cursor.u64_le()?), cursor.u64_le()?),
        _ => {
            return Err(fault(format!(
                "compressed bundle version {version} is not 1, 2 or 3"
            )));
        }
    };
    #[cfg_attr(not(feature = "compression"), expect(unused_variables))]
    let hash: [u8; 8] = cursor.array()?;

    let header = cursor.offset() - offset;
    let payload = match total.map(|total| total.checked_sub(header)) {
        Some(Some(length)) => cursor.take(length)?,
        Some(None) => {
            return Err(fault(
                "the compressed bundle is shorter than its header".into(),
            ));
        }
        None => cursor.rest(),
    };
    budget.spend(size, offset)?;
    let mut unread = payload;
    let plain = unpack(method, &mut unread, size, super::bundle::MAGIC, offset)?;
    #[cfg(feature = "compression")]
    check_hash(&plain, hash).map_err(|error| damaged(offset, error))?;
    // Version 1 states no length: it ends where the decoder stopped.
    let length = payload.len() - if total.is_some() { 0 } else { unread.len() };
    Ok((plain, header as usize + length))
}

/// Decompresses the start of `input`, found at `offset`, to `size` bytes that begin with `magic`.
pub(super) fn unpack(
    method: Method,
    input: &mut &[u8],
    size: u64,
    magic: &[u8],
    offset: u64,
) -> Result<Vec<u8>> {
    decompress(method, input, size, magic).map_err(|error| damaged(offset, error))
}

fn damaged(offset: u64, error: io::Error) -> Error {
    Error::Compressed {
        offset,
        source: error.into(),
    }
}

/// The header has the first half of the plain bundle's MD5. Clang's zstd frames have no checksum of
/// their own, so nothing else would notice a changed byte of code.
#[cfg(feature = "compression")]
fn check_hash(plain: &[u8], hash: [u8; 8]) -> io::Result<()> {
    if md5::compute(plain).starts_with(&hash) {
        return Ok(());
    }
    let problem = "it does not have the hash that its header states";
    Err(io::Error::new(io::ErrorKind::InvalidData, problem))
}

#[cfg(feature = "compression")]
fn decompress(method: Method, input: &mut &[u8], size: u64, magic: &[u8]) -> io::Result<Vec<u8>> {
    use io::Read;
    use ruzstd::decoding::{DEFAULT_MAX_WINDOW_SIZE, StreamingDecoder};

    let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    let decoder: Box<dyn Read> = match method {
        Method::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(input)),
        Method::Zstd => {
            let window = size.max(DEFAULT_MAX_WINDOW_SIZE);
            let decoder = StreamingDecoder::new_with_max_window_size(input, window);
            Box::new(decoder.map_err(io::Error::other)?)
        }
    };
    // The buffer grows with what is really decoded, so a false size allocates nothing.
    let mut plain = Vec::new();
    let mut decoder = decoder.take(size.saturating_add(1));
    decoder
        .by_ref()
        .take(magic.len() as u64)
        .read_to_end(&mut plain)?;
    if plain != magic {
        return Err(invalid("it does not hold a plain offload bundle".into()));
    }
    decoder.read_to_end(&mut plain)?;
    if plain.len() as u64 != size {
        let problem = format!("it does not hold the {size} bytes that its header states");
        return Err(invalid(problem));
    }
    plain.shrink_to_fit();
    Ok(plain)
}

#[cfg(not(feature = "compression"))]
fn decompress(_: Method, _: &mut &[u8], _: u64, _: &[u8]) -> io::Result<Vec<u8>> {
    let advice = "enable the `compression` feature of amdgpu-code-object";
    Err(io::Error::new(io::ErrorKind::Unsupported, advice))
}
