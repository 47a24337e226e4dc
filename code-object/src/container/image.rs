//! The code for one target.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::elf::is_elf;
use crate::{CodeObject, Limits, Result, TargetId};

#[derive(Clone)]
pub(super) enum Storage<'a> {
    File(&'a [u8]),
    Decompressed(Arc<Vec<u8>>),
}

impl Deref for Storage<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::File(bytes) => bytes,
            Self::Decompressed(bytes) => bytes,
        }
    }
}

/// The code for one target in a [`Container`](crate::Container): what Clang calls a device image.
///
/// It borrows from the container's bytes. The images of a compressed bundle instead share one
/// decompressed copy of it.
#[derive(Clone)]
pub struct Image<'a> {
    pub(super) target: TargetId,
    pub(super) storage: Storage<'a>,
    pub(super) range: Range<usize>,
    pub(super) bundle: Option<usize>,
    pub(super) entry_id: Option<String>,
    pub(super) member: Option<Arc<str>>,
    pub(super) limits: Limits,
}

impl Image<'_> {
    /// The target that its bundle lists it under, or a bare object's own.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    /// Its bytes, decompressed.
    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.range.clone()]
    }

    /// Whether it looks like a code object. A bundle may hold bitcode or assembly instead.
    pub fn is_code_object(&self) -> bool {
        is_elf(self.bytes())
    }

    /// Reads it as a code object.
    ///
    /// # Errors
    ///
    /// Those of [`CodeObject::parse`]. Bitcode and assembly give
    /// [`Error::WrongFormat`](crate::Error::WrongFormat).
    pub fn parse(&self) -> Result<CodeObject<'_>> {
        CodeObject::parse_entry(self.bytes(), Some(&self.target), self.limits)
    }

    /// Which of the container's bundles holds it, from 0. `None` for a bare object.
    ///
    /// In every format, the images of one bundle are the same source built for several targets.
    pub fn bundle_index(&self) -> Option<usize> {
        self.bundle
    }

    /// Its ID in its bundle, such as `hipv4-amdgcn-amd-amdhsa--gfx90a`, or its name in a kpack
    /// archive, such as `lib/librocrand.so#0`. `None` for a bare object.
    pub fn entry_id(&self) -> Option<&str> {
        self.entry_id.as_deref()
    }

    /// The member of a static library that holds it.
    pub fn member(&self) -> Option<&str> {
        self.member.as_deref()
    }

    /// Where it starts in the container. `None` if it is compressed there.
    pub fn file_offset(&self) -> Option<u64> {
        matches!(self.storage, Storage::File(_)).then_some(self.range.start as u64)
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("target", &self.target)
            .field("size", &self.range.len())
            .field("bundle_index", &self.bundle_index())
            .finish_non_exhaustive()
    }
}
