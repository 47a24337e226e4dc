//! Data objects: named bytes of some kind.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, ptr};

use comgr_sys::{amd_comgr_data_kind_t, amd_comgr_data_t};

use crate::error::found;
use crate::library::call;
use crate::text::{c_string, read_bytes, read_text};
use crate::{Comgr, Error, Result, Status};

/// Leaves room, within a file name's 255 bytes, for the endings that actions append.
const MAX_NAME_PART: usize = 200;

pub(crate) const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
pub(crate) const ELF_MAGIC: &[u8] = b"\x7fELF";

macro_rules! data_kinds {
    ($($(#[$doc:meta])* $kind:ident = $raw:ident, $ending:literal;)*) => {
        /// What a data object holds.
        #[doc(alias = "amd_comgr_data_kind_t")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DataKind {
            $($(#[$doc])* $kind,)*
        }

        impl DataKind {
            pub(crate) const ALL: &[Self] = &[$(Self::$kind),*];

            pub(crate) fn as_raw(self) -> amd_comgr_data_kind_t {
                match self {
                    $(Self::$kind => comgr_sys::$raw,)*
                }
            }

            /// The file ending, by which Clang recognises bitcode and objects.
            pub(crate) fn ending(self) -> &'static str {
                match self {
                    $(Self::$kind => $ending,)*
                }
            }
        }
    };
}

data_kinds! {
    /// Source text, assembly included.
    #[doc(alias = "AMD_COMGR_DATA_KIND_SOURCE")]
    Source = AMD_COMGR_DATA_KIND_SOURCE, "s";
    /// A header, which sources include by its name.
    #[doc(alias = "AMD_COMGR_DATA_KIND_INCLUDE")]
    Include = AMD_COMGR_DATA_KIND_INCLUDE, "h";
    /// A precompiled header.
    #[doc(alias = "AMD_COMGR_DATA_KIND_PRECOMPILED_HEADER")]
    PrecompiledHeader = AMD_COMGR_DATA_KIND_PRECOMPILED_HEADER, "pch";
    /// A diagnostic. No known release produces one.
    #[doc(alias = "AMD_COMGR_DATA_KIND_DIAGNOSTIC")]
    Diagnostic = AMD_COMGR_DATA_KIND_DIAGNOSTIC, "txt";
    /// An action's log.
    #[doc(alias = "AMD_COMGR_DATA_KIND_LOG")]
    Log = AMD_COMGR_DATA_KIND_LOG, "log";
    /// LLVM bitcode or IR text.
    #[doc(alias = "AMD_COMGR_DATA_KIND_BC")]
    Bitcode = AMD_COMGR_DATA_KIND_BC, "bc";
    /// A relocatable code object.
    #[doc(alias = "AMD_COMGR_DATA_KIND_RELOCATABLE")]
    Relocatable = AMD_COMGR_DATA_KIND_RELOCATABLE, "o";
    /// An executable code object.
    #[doc(alias = "AMD_COMGR_DATA_KIND_EXECUTABLE")]
    Executable = AMD_COMGR_DATA_KIND_EXECUTABLE, "so";
    /// Any bytes.
    #[doc(alias = "AMD_COMGR_DATA_KIND_BYTES")]
    Bytes = AMD_COMGR_DATA_KIND_BYTES, "bin";
    /// An offload bundle of executables, to look code objects up in.
    #[doc(alias = "AMD_COMGR_DATA_KIND_FATBIN")]
    FatBinary = AMD_COMGR_DATA_KIND_FATBIN, "fatbin";
    /// An archive.
    #[doc(alias = "AMD_COMGR_DATA_KIND_AR")]
    Archive = AMD_COMGR_DATA_KIND_AR, "a";
    /// An offload bundle of bitcode.
    #[doc(alias = "AMD_COMGR_DATA_KIND_BC_BUNDLE")]
    BitcodeBundle = AMD_COMGR_DATA_KIND_BC_BUNDLE, "bc";
    /// An archive of offload bundles.
    #[doc(alias = "AMD_COMGR_DATA_KIND_AR_BUNDLE")]
    ArchiveBundle = AMD_COMGR_DATA_KIND_AR_BUNDLE, "a";
    /// An offload bundle of code objects, to unbundle.
    #[doc(alias = "AMD_COMGR_DATA_KIND_OBJ_BUNDLE")]
    ObjectBundle = AMD_COMGR_DATA_KIND_OBJ_BUNDLE, "o";
    /// A SPIR-V module.
    #[doc(alias = "AMD_COMGR_DATA_KIND_SPIRV")]
    Spirv = AMD_COMGR_DATA_KIND_SPIRV, "spv";
}

/// A data object: named bytes of some [kind](DataKind), held by Comgr. Neither the name nor the
/// bytes change once it is made.
///
/// It is neither `Send` nor `Sync`, because data sets share it through a reference count that is
/// not atomic.
///
/// ```
/// use comgr::{Comgr, DataKind};
///
/// let data = Comgr::load()?.named_data(DataKind::Include, "tile.h", b"#define TILE 16")?;
/// assert_eq!(data.name()?, "tile.h");
/// assert_eq!(data.to_vec()?, b"#define TILE 16");
/// # Ok::<(), comgr::Error>(())
/// ```
#[doc(alias = "amd_comgr_data_t")]
#[doc(alias = "amd_comgr_release_data")]
pub struct Data {
    comgr: Comgr,
    raw: amd_comgr_data_t,
    not_send_or_sync: PhantomData<*const ()>,
}

impl Comgr {
    /// Copies `bytes` into a new data object, and gives it a unique name.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] if this release lacks the kind.
    #[doc(alias = "amd_comgr_create_data")]
    #[doc(alias = "amd_comgr_set_data")]
    #[doc(alias = "amd_comgr_release_data")]
    pub fn data(self, kind: DataKind, bytes: impl AsRef<[u8]>) -> Result<Data> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        self.named_data(kind, &format!("data{number}.{}", kind.ending()), bytes)
    }

    /// Copies `bytes` into a new data object called `name`.
    ///
    /// Actions write the object to a file of that name, so it must be a plain file name. That of
    /// an [`Include`](DataKind::Include) may lead down through folders, as in `math/vec.h`.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidInput`] if the name is empty or absolute, has a `\`, has a `/` that its
    ///   kind does not allow, or has a part that is `.`, `..` or over 200 bytes long.
    /// - [`Error::Unsupported`] if this release lacks the kind.
    #[doc(alias = "amd_comgr_set_data_name")]
    pub fn named_data(self, kind: DataKind, name: &str, bytes: impl AsRef<[u8]>) -> Result<Data> {
        check_name(name, kind == DataKind::Include)?;
        let (name, bytes) = (c_string(name)?, bytes.as_ref());
        let data = self.empty_data(kind)?;
        // SAFETY: the handle is live, and Comgr copies the C string and the slice.
        unsafe {
            call!(self, amd_comgr_set_data_name(data.raw, name.as_ptr()))?;
            // Comgr refuses an empty buffer, but treats one that was never set as empty.
            if !bytes.is_empty() {
                let start = bytes.as_ptr().cast();
                call!(self, amd_comgr_set_data(data.raw, bytes.len(), start))?;
            }
        }
        Ok(data)
    }

    /// Reads a range of a file into a new data object.
    ///
    /// The file must not shrink during the call, or the process gets `SIGBUS`. Afterwards the
    /// object does not depend on it.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidInput`] if the range is not within the file.
    /// - [`Error::Io`] if the file's length cannot be read, and [`Error::Call`] if its bytes
    ///   cannot.
    /// - [`Error::Unsupported`] if this release lacks the kind.
    /// - [`Error::MissingFunction`] before Comgr 2.3.
    #[doc(alias = "amd_comgr_set_data_from_file_slice")]
    #[cfg(unix)]
    pub fn data_from_file(
        self,
        kind: DataKind,
        file: &std::fs::File,
        range: std::ops::Range<u64>,
    ) -> Result<Data> {
        use std::os::fd::AsRawFd;

        let length = file.metadata().map_err(Error::io("read the file"))?.len();
        if range.start > range.end || range.end > length {
            let message = format!("bytes {range:?} are not within a file of {length} bytes");
            return Err(Error::invalid(message));
        }
        let (fd, size) = (file.as_raw_fd(), range.end - range.start);
        let mapped = self.empty_data(kind)?;
        // SAFETY: the handle and the descriptor are live, and the range is within the file.
        unsafe {
            call!(
                self,
                amd_comgr_set_data_from_file_slice(mapped.raw, fd, range.start, size)
            )?;
        }
        // Copy it: Comgr may have mapped the file, and then lacks the final NUL that LLVM's parsers
        // read.
        self.data(kind, mapped.to_vec()?)
    }

    /// The result has no name, and asking for one would crash: it must not reach a user.
    fn empty_data(self, kind: DataKind) -> Result<Data> {
        self.release().check_data_kind(kind)?;
        let mut raw = amd_comgr_data_t::default();
        // SAFETY: success stores a new handle, with one reference, in `raw`.
        unsafe {
            call!(self, amd_comgr_create_data(kind.as_raw(), &mut raw))?;
            Ok(Data::from_raw(self, raw))
        }
    }
}

impl Data {
    /// # Safety
    ///
    /// This takes over one reference to `raw`, a data object of `comgr` that only this thread
    /// uses. Unless the object has a name, the result must stay within the crate.
    pub(crate) unsafe fn from_raw(comgr: Comgr, raw: amd_comgr_data_t) -> Self {
        Self {
            comgr,
            raw,
            not_send_or_sync: PhantomData,
        }
    }

    /// The C handle, valid while `self` is.
    pub fn as_raw(&self) -> amd_comgr_data_t {
        self.raw
    }

    pub(crate) fn comgr(&self) -> Comgr {
        self.comgr
    }

    /// The handle, unless the object is empty. Some of Comgr's parsers would read through its null
    /// buffer.
    pub(crate) fn raw_to_parse(&self) -> Result<amd_comgr_data_t> {
        match self.len()? {
            0 => Err(Error::invalid("the data object is empty")),
            _ => Ok(self.raw),
        }
    }

    /// The handle, if the bytes start as their kind should. Some of Comgr's parsers print or exit
    /// otherwise.
    pub(crate) fn raw_of_its_format(&self) -> Result<amd_comgr_data_t> {
        const ELF_MACHINE: usize = 18;
        const AMDGPU: [u8; 2] = 224_u16.to_le_bytes();

        let (raw, mut head) = (self.raw_to_parse()?, [0_u8; 64]);
        let (mut size, to) = (self.len()?.min(head.len()), head.as_mut_ptr().cast());
        // SAFETY: the handle is live, and both the object and `head` have `size` bytes.
        unsafe { call!(self.comgr, amd_comgr_get_data(raw, &mut size, to)) }?;
        let (is_right, format) = match self.kind()? {
            DataKind::Bitcode => (head.starts_with(BITCODE_MAGIC), "binary bitcode"),
            DataKind::ArchiveBundle => (head.starts_with(b"!<arch>\n"), "an archive"),
            _ => (
                size == head.len()
                    && head.starts_with(ELF_MAGIC)
                    && head[ELF_MACHINE..].starts_with(&AMDGPU),
                "an AMD GPU code object",
            ),
        };
        match is_right {
            true => Ok(raw),
            false => Err(Error::invalid(format!("{} is not {format}", self.name()?))),
        }
    }

    /// What it holds.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if an action of a newer Comgr made it with a kind that this crate
    /// does not know.
    #[doc(alias = "amd_comgr_get_data_kind")]
    pub fn kind(&self) -> Result<DataKind> {
        let mut raw = comgr_sys::AMD_COMGR_DATA_KIND_UNDEF;
        // SAFETY: the handle is live and `raw` is writable.
        unsafe { call!(self.comgr, amd_comgr_get_data_kind(self.raw, &mut raw)) }?;
        let kind = DataKind::ALL.iter().find(|kind| kind.as_raw() == raw);
        kind.copied()
            .ok_or_else(|| Error::invalid(format!("data kind {} is unknown", raw.0)))
    }

    /// Its name.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::Error#common-errors).
    #[doc(alias = "amd_comgr_get_data_name")]
    pub fn name(&self) -> Result<String> {
        // SAFETY: the handle is live and named, and `read_text` passes the size reported.
        read_text(|size, to| unsafe {
            call!(self.comgr, amd_comgr_get_data_name(self.raw, size, to))
        })
    }

    /// How many bytes it holds.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::Error#common-errors).
    pub fn len(&self) -> Result<usize> {
        let (mut size, nowhere) = (0, ptr::null_mut());
        // SAFETY: the handle is live, and a null buffer asks for the size alone.
        let asked = unsafe { call!(self.comgr, amd_comgr_get_data(self.raw, &mut size, nowhere)) };
        // With these arguments, "invalid" can only mean that no bytes were ever set.
        found(asked, Status::INVALID_ARGUMENT).map(|_| size)
    }

    /// Whether it holds no bytes.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::Error#common-errors).
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Copies its bytes out.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::Error#common-errors).
    #[doc(alias = "amd_comgr_get_data")]
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        if self.is_empty()? {
            return Ok(Vec::new());
        }
        // SAFETY: the handle is live, and `read_bytes` passes the size reported.
        read_bytes(|size, to| unsafe { call!(self.comgr, amd_comgr_get_data(self.raw, size, to)) })
    }

    /// The ISA of a relocatable or executable, such as `amdgcn-amd-amdhsa--gfx1030`.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidInput`] if the object is empty.
    /// - [`Error::Call`] if it is not a code object, or has a code object version that this release
    ///   cannot read.
    #[doc(alias = "amd_comgr_get_data_isa_name")]
    pub fn isa_name(&self) -> Result<String> {
        let raw = self.raw_to_parse()?;
        // SAFETY: the handle is live and has bytes, and `read_text` passes the size reported.
        read_text(|size, to| unsafe {
            call!(self.comgr, amd_comgr_get_data_isa_name(raw, size, to))
        })
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        // SAFETY: this gives up our one reference, on the only thread that has any.
        let _ = unsafe { call!(self.comgr, amd_comgr_release_data(self.raw)) };
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data")
            .field("kind", &self.kind().ok())
            .field("name", &self.name().ok())
            .field("len", &self.len().ok())
            .finish()
    }
}

/// Comgr joins names to its temporary folder unchecked, so `../x` would write outside it.
pub(crate) fn check_name(name: &str, may_have_folders: bool) -> Result<()> {
    let mut parts = name.split('/');
    let fault = if !may_have_folders && name.contains('/') {
        "it contains `/`"
    } else if name.contains(['\\', '\0']) || (cfg!(windows) && name.contains(':')) {
        "it contains a character that file names cannot hold"
    } else if parts.clone().any(|part| matches!(part, "" | "." | "..")) {
        "it is empty or absolute, or has a `.` or `..` part"
    } else if parts.any(|part| part.len() > MAX_NAME_PART) {
        "a part of it is longer than 200 bytes"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "{name:?} cannot be a name: {fault}"
    )))
}
