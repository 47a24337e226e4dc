//! Writing offload bundles.

use std::io::{self, Read as _, Write};

use super::bundle::MAGIC;
use crate::TargetId;

/// An entry's offset, size and ID length.
const ENTRY_HEADER_SIZE: usize = 24;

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
#[doc(alias = "clang-offload-bundler")]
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
    /// Any error that writing to `out` returns.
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
    #[expect(clippy::missing_panics_doc, reason = "writing to a Vec cannot fail")]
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
