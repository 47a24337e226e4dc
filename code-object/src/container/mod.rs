//! The files that hold code objects.

mod archive;
mod bundle;
mod compressed;
mod content;
mod contents;
mod entry;
mod host;
mod image;
mod kpack;
mod offload;
mod part;
mod reference;
mod text;
mod writer;

use std::collections::BTreeSet;
use std::iter::FusedIterator;
use std::{fmt, iter, mem};

pub use content::{Content, Unreadable};
pub use contents::Contents;
pub use image::Image;
pub use reference::KpackReference;
pub use writer::BundleWriter;

use crate::elf::Elf;
use crate::{Error, Limits, Result, TargetId};

/// The longest name of a section, a library's member or a kpack entry. Many items can share one
/// name, so without a limit reading them would take quadratic time.
const MAX_NAME: usize = 4096;

pub(crate) fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(bundle::MAGIC) || bytes.starts_with(compressed::MAGIC)
}

/// Any file that holds code objects: one bare object, offload bundles or binaries, a kpack archive,
/// or a HIP or OpenMP program, library or object. The format is recognised by the content.
///
/// ```standalone_crate
/// # let _folder = samples::file("librocrand.so", samples::code_for_gfx90a());
/// use amdgpu_code_object::Container;
///
/// let file = std::fs::read("librocrand.so")?;
/// for image in Container::new(&file).images() {
///     let image = image?;
///     println!("{}: {} bytes", image.target(), image.bytes().len());
/// }
/// # assert_eq!(Container::new(&file).images().count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "fatbin", alias = "roc-obj-ls")]
#[derive(Clone, Copy)]
pub struct Container<'a> {
    bytes: &'a [u8],
    limits: Limits,
    /// If set, the bytes are a kpack archive, of which only this library's code is wanted.
    library: Option<&'a str>,
}

impl<'a> Container<'a> {
    /// Wraps a file's bytes. Nothing is read yet.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            limits: Limits::default(),
            library: None,
        }
    }

    /// Whether the bytes start as a file that wraps code objects does: a bundle, an offload binary,
    /// an archive or a host's ELF file. A bare code object does not.
    pub fn is_wrapper(&self) -> bool {
        let bytes = self.bytes;
        // A text could start with one of the short magics, but not with the version that follows.
        let is_binary = bytes.iter().take(32).any(|&byte| byte == 0);
        let magics = [offload::MAGIC, kpack::MAGIC];
        (is_binary && (is_bundle(bytes) || magics.iter().any(|it| bytes.starts_with(*it))))
            || text::is_bundle(bytes)
            || archive::is_archive(bytes)
            || Elf::parse(bytes, "").is_ok_and(|elf| !elf.is_amdgpu())
    }

    /// Replaces the default [`Limits`], for the images too.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// The [`Image`]s, each with the code for one AMD GPU, in file order.
    ///
    /// Bundles are read and decompressed one at a time, as the iterator reaches them. GPU code in
    /// other files or in an unreadable form is skipped; [`contents`](Self::contents) lists it.
    ///
    /// # Errors
    ///
    /// The iterator ends after an error. It yields those of [`contents`](Self::contents), and if it
    /// skipped all the GPU code, [`Error::InKpack`] or [`Error::Unreadable`].
    pub fn images(&self) -> Images<'a> {
        Images {
            contents: self.contents(),
            has_started: false,
            first_skipped: None,
        }
    }

    /// All the GPU code, in file order: images, references to kpack archives, and unreadable code.
    ///
    /// # Errors
    ///
    /// The iterator ends after an error.
    ///
    /// - [`Error::WrongFormat`] if the file is of no kind that holds code objects.
    /// - [`Error::NoDeviceCode`] for a host ELF file or static library without GPU code.
    /// - [`Error::Malformed`] if the file is damaged or cut short.
    /// - [`Error::Compressed`] if compressed code cannot be decompressed.
    /// - [`Error::LimitExceeded`] if the file exceeds the [`Limits`].
    /// - [`Error::ObsoleteVersion`] for a code object of version 1 or 2 outside a bundle.
    pub fn contents(&self) -> Contents<'a> {
        Contents::new(*self)
    }

    /// The code object that suits a device with these ISAs best, as ranked by
    /// [`TargetId::best_match`].
    ///
    /// A HIP library has a bundle for each of its source files; this picks one object from them
    /// all. [`best_of_each_bundle`](Self::best_of_each_bundle) picks one from each.
    ///
    /// # Errors
    ///
    /// [`Error::NoMatch`] if no image runs on the device, or an error of [`images`](Self::images).
    pub fn best_match(&self, isas: &[TargetId]) -> Result<Image<'a>> {
        best_of(self.images(), isas)
    }

    /// The [`best_match`](Self::best_match) within each bundle: all of a library's code for a device.
    ///
    /// # Errors
    ///
    /// [`Error::NoMatch`] if some bundle has nothing for the device, or an error of
    /// [`images`](Self::images).
    pub fn best_of_each_bundle(&self, isas: &[TargetId]) -> Result<Vec<Image<'a>>> {
        let (mut images, mut chosen) = (self.images().peekable(), Vec::new());
        while let Some(first) = images.next().transpose()? {
            let bundle = first.bundle;
            let is_in_it =
                |next: &Result<Image<'_>>| next.as_ref().is_ok_and(|it| it.bundle == bundle);
            let others = iter::from_fn(|| images.next_if(is_in_it));
            chosen.push(best_of(iter::once(Ok(first)).chain(others), isas)?);
        }
        Ok(chosen)
    }
}

fn best_of<'a>(
    images: impl Iterator<Item = Result<Image<'a>>>,
    isas: &[TargetId],
) -> Result<Image<'a>> {
    let mut available = BTreeSet::new();
    let mut best = None;
    for image in images {
        let image = image?;
        available.insert(image.target.clone());
        // Something else, such as bitcode, wins only if there is no code object, and then parsing
        // it says what it is.
        let rank = (image.target.distance(isas)).map(|far| (!image.is_code_object(), far));
        if let Some(rank) = rank
            && best.as_ref().is_none_or(|(least, _)| rank < *least)
        {
            best = Some((rank, image));
        }
    }
    best.map(|(_, image)| image).ok_or_else(|| Error::NoMatch {
        wanted: isas.to_vec(),
        available: available.into_iter().collect(),
    })
}

impl fmt::Debug for Container<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Container")
            .field("size", &self.bytes.len())
            .field("limits", &self.limits)
            .finish()
    }
}

/// The iterator of [`Container::images`].
#[derive(Clone, Debug)]
pub struct Images<'a> {
    contents: Contents<'a>,
    has_started: bool,
    /// The first GPU code that was not an image. It becomes the error if there is no image at all.
    first_skipped: Option<Content<'a>>,
}

impl<'a> Iterator for Images<'a> {
    type Item = Result<Image<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let answer = self.contents.find_map(|content| match content {
            Ok(Content::Image(image)) => Some(Ok(image)),
            Ok(other) => {
                self.first_skipped.get_or_insert(other);
                None
            }
            Err(error) => Some(Err(error)),
        });
        let is_first = !mem::replace(&mut self.has_started, true);
        answer.or_else(|| match self.first_skipped.take().filter(|_| is_first)? {
            Content::Kpack(reference) => Some(Err(Error::InKpack(reference))),
            Content::Unreadable(code) => Some(Err(Error::Unreadable(code))),
            Content::Image(_) => None,
        })
    }
}

impl FusedIterator for Images<'_> {}
