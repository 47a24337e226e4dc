//! Walks a file, opening each part only when it is reached.

use std::collections::BTreeSet;
use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;

use super::entry::{Entry, Kind};
use super::image::{Image, Storage};
use super::part::Part;
use super::{
    Container, Content, Unreadable, archive, bundle, compressed, host, kpack, offload, text,
};
use crate::elf::Elf;
use crate::limits::Budget;
use crate::{CodeObject, Error, Result, TargetId};

const EXPECTED: &str = "an AMD GPU code object, an offload bundle, or a HIP library or program";

/// The iterator of [`Container::contents`].
#[derive(Clone)]
pub struct Contents<'a> {
    container: Container<'a>,
    /// A stack of the parts still to read, each with the static library's member that holds it.
    waiting: Vec<(Part<'a>, Option<Arc<str>>)>,
    /// The member that is being read.
    member: Option<Arc<str>>,
    /// How many bundles have been numbered.
    bundles: usize,
    budget: Budget,
    /// Whether this is a host file or static library in which no GPU code was found so far.
    lacks_gpu_code: bool,
}

impl<'a> Contents<'a> {
    pub(super) fn new(container: Container<'a>) -> Self {
        Self {
            container,
            waiting: vec![(Part::File(container.bytes), None)],
            member: None,
            bundles: 0,
            budget: Budget::new(container.limits, container.bytes.len()),
            lacks_gpu_code: false,
        }
    }

    /// The smaller parts that `part` consists of.
    fn open(&mut self, part: Part<'a>) -> Result<Vec<Part<'a>>> {
        match part {
            Part::File(bytes) => self.open_file(bytes),
            Part::Bundles(bytes) => self.open_bundle(bytes),
            Part::Offload(bytes) => self.open_offload(bytes),
            Part::Entries(entries) => Ok(self.bundle(entries, &self.file())),
            Part::Packed(entry, bundle) => {
                let plain = entry.decompress(self.offset_of(entry.bytes))?;
                let (storage, bytes) = match plain.map(Arc::new) {
                    Some(plain) => (Storage::Decompressed(plain), None),
                    None => (self.file(), Some(entry.bytes)),
                };
                let (bytes, id) = (bytes.unwrap_or(&storage), Some(entry.name.into()));
                Ok(vec![self.image(
                    entry.target,
                    &storage,
                    bytes,
                    Some(bundle),
                    id,
                )])
            }
            Part::Unreadable(form) => {
                let member = self.member.clone();
                Ok(vec![Part::Ready(Content::Unreadable(Unreadable {
                    form,
                    member,
                }))])
            }
            ready @ Part::Ready(_) => Ok(vec![ready]),
        }
    }

    fn open_file(&mut self, bytes: &'a [u8]) -> Result<Vec<Part<'a>>> {
        let Container {
            limits, library, ..
        } = self.container;
        let is_member = self.member.is_some();
        if library.is_some() || (!is_member && bytes.starts_with(kpack::MAGIC)) {
            return kpack::read(bytes, library, limits, &mut self.budget);
        } else if super::is_bundle(bytes) {
            return Ok(vec![Part::Bundles(bytes)]);
        } else if text::is_bundle(bytes) {
            return Ok(vec![Part::Entries(text::read(
                bytes,
                self.offset_of(bytes),
            )?)]);
        } else if bytes.starts_with(offload::MAGIC) {
            return Ok(vec![Part::Offload(bytes)]);
        } else if !is_member && archive::is_archive(bytes) {
            self.lacks_gpu_code = true;
            let members = archive::members(bytes)?.into_iter().rev();
            self.waiting
                .extend(members.map(|(name, part)| (part, Some(name))));
            return Ok(Vec::new());
        }
        let elf = match Elf::parse(bytes, EXPECTED) {
            Err(Error::WrongFormat { found, .. }) if is_member => {
                let has_gpu_code = host::mentions_gpu_code(bytes);
                return Ok(Vec::from_iter(
                    has_gpu_code.then_some(Part::Unreadable(found)),
                ));
            }
            elf => elf?,
        };
        if !elf.is_amdgpu() {
            let parts = host::parts(&elf, limits)?;
            self.lacks_gpu_code |= !is_member && parts.is_empty();
            return Ok(parts);
        }
        let target = match CodeObject::parse_entry(bytes, None, limits) {
            Err(Error::WrongFormat { found, .. }) if is_member => {
                return Ok(vec![Part::Unreadable(found)]);
            }
            object => object?.target().clone(),
        };
        let bundle = is_member.then(|| self.next_bundle());
        Ok(vec![self.image(target, &self.file(), bytes, bundle, None)])
    }

    /// Opens the first bundle, and leaves the rest for later.
    fn open_bundle(&mut self, bytes: &'a [u8]) -> Result<Vec<Part<'a>>> {
        let Some(bytes) = after_padding(bytes) else {
            return Ok(Vec::new());
        };
        let offset = self.offset_of(bytes);
        let (mut parts, length) = if bytes.starts_with(compressed::MAGIC) {
            let (plain, length) = compressed::read(bytes, offset, &mut self.budget)?;
            let plain = Arc::new(plain);
            let (entries, _) = bundle::read(&plain, 0).map_err(|error| Error::Compressed {
                offset,
                source: error.into(),
            })?;
            (
                self.bundle(entries, &Storage::Decompressed(plain.clone())),
                length,
            )
        } else {
            let (entries, length) = bundle::read(bytes, offset)?;
            (self.bundle(entries, &self.file()), length)
        };
        parts.push(Part::Bundles(&bytes[length..]));
        Ok(parts)
    }

    /// Each binary has the code for one target, so those up to a repeated target count as a bundle.
    fn open_offload(&mut self, mut bytes: &'a [u8]) -> Result<Vec<Part<'a>>> {
        let (mut parts, mut ids) = (Vec::new(), BTreeSet::new());
        while let Some(rest) = after_padding(bytes) {
            let (entries, length) = offload::read(rest, self.offset_of(rest))?;
            for entry in entries {
                if !ids.insert(entry.id.clone()) {
                    ids = [entry.id.clone()].into();
                }
                match parts.last_mut() {
                    Some(Part::Entries(bundle)) if ids.len() > 1 => bundle.push(entry),
                    _ => parts.push(Part::Entries(vec![entry])),
                }
            }
            bytes = &rest[length..];
        }
        Ok(parts)
    }

    /// The entries of one bundle, whose bytes are in `storage`.
    fn bundle(&mut self, entries: Vec<Entry<'_>>, storage: &Storage<'a>) -> Vec<Part<'a>> {
        let bundle = Some(self.next_bundle());
        let part = |Entry { id, kind, bytes }| match kind {
            Kind::Amd(target) => self.image(target, storage, bytes, bundle, Some(id)),
            Kind::Unreadable(form) => Part::Unreadable(form),
        };
        entries.into_iter().map(part).collect()
    }

    fn image(
        &self,
        target: TargetId,
        storage: &Storage<'a>,
        bytes: &[u8],
        bundle: Option<usize>,
        entry_id: Option<String>,
    ) -> Part<'a> {
        let start = offset_in(storage, bytes);
        Part::Ready(Content::Image(Image {
            target,
            storage: storage.clone(),
            range: start..start + bytes.len(),
            bundle,
            entry_id,
            member: self.member.clone(),
            limits: self.container.limits,
        }))
    }

    fn next_bundle(&mut self) -> usize {
        self.bundles += 1;
        self.bundles - 1
    }

    fn file(&self) -> Storage<'a> {
        Storage::File(self.container.bytes)
    }

    fn offset_of(&self, part: &[u8]) -> u64 {
        offset_in(self.container.bytes, part) as u64
    }
}

fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// Bundles and binaries are padded with zeros. A search for their magic would find it in payloads.
fn after_padding(bytes: &[u8]) -> Option<&[u8]> {
    Some(&bytes[bytes.iter().position(|&byte| byte != 0)?..])
}

impl<'a> Iterator for Contents<'a> {
    type Item = Result<Content<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some((part, member)) = self.waiting.pop() {
            if let Part::Ready(content) = part {
                self.lacks_gpu_code = false;
                return Some(Ok(content));
            }
            self.member = member.clone();
            match self.open(part) {
                Ok(parts) => {
                    let parts = parts.into_iter().rev();
                    self.waiting
                        .extend(parts.map(|part| (part, member.clone())));
                }
                Err(error) => {
                    (self.waiting, self.lacks_gpu_code) = (Vec::new(), false);
                    return Some(Err(error.in_member(member.as_deref())));
                }
            }
        }
        std::mem::take(&mut self.lacks_gpu_code).then_some(Err(Error::NoDeviceCode))
    }
}

impl FusedIterator for Contents<'_> {}

impl fmt::Debug for Contents<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents")
            .field("container", &self.container)
            .finish_non_exhaustive()
    }
}
