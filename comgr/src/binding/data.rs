//! Data objects: named bytes of some kind.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, ptr};

use comgr_sys::amd_comgr_data_t;

use super::data_kind::DataKind;
use super::error::{ArgumentError, BindingError, Result, found};
use super::handle::handle;
use super::library::{Comgr, call};
use super::status::Status;
use super::text::{c_string, read_bytes, read_text};

/// Leaves room, within a file name's 255 bytes, for the endings that actions append.
const MAX_NAME_PART: usize = 200;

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
/// # Ok::<(), comgr::BindingError>(())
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
    /// [`BindingError::Unsupported`] if this release lacks the kind.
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
    /// - [`BindingError::InvalidInput`] if the name is empty or absolute, has a `\`, has a `/` that its
    ///   kind does not allow, or has a part that is `.`, `..` or over 200 bytes long.
    /// - [`BindingError::Unsupported`] if this release lacks the kind.
    #[doc(alias = "amd_comgr_set_data_name")]
    pub fn named_data(self, kind: DataKind, name: &str, bytes: impl AsRef<[u8]>) -> Result<Data> {
        kind.check_name(name)?;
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

    /// Reads a range of a file into a new data object, which then does not depend on the file.
    ///
    /// # Errors
    ///
    /// - [`BindingError::InvalidInput`] if the range is not within the file.
    /// - [`BindingError::Io`] if the file cannot be read, or shrinks meanwhile.
    /// - [`BindingError::Unsupported`] if this release lacks the kind.
    #[cfg(unix)]
    pub fn data_from_file(
        self,
        kind: DataKind,
        file: &std::fs::File,
        range: std::ops::Range<u64>,
    ) -> Result<Data> {
        use std::os::unix::fs::FileExt;

        check_range(file, &range)?;
        let (mut bytes, size) = (Vec::new(), (range.end - range.start) as usize);
        (bytes.try_reserve_exact(size).map_err(Into::into))
            .and_then(|()| {
                bytes.resize(size, 0);
                file.read_exact_at(&mut bytes, range.start)
            })
            .map_err(BindingError::io("read the file"))?;
        self.data(kind, bytes)
    }

    /// Like [`Comgr::data_from_file`], but maps a range of the file, which saves a copy.
    ///
    /// # Errors
    ///
    /// As for [`Comgr::data_from_file`].
    ///
    /// # Safety
    ///
    /// The file does not change while the object lives. Were it to shrink, that would raise `SIGBUS`.
    #[doc(alias = "amd_comgr_set_data_from_file_slice")]
    #[cfg(unix)]
    pub unsafe fn map_data(
        self,
        kind: DataKind,
        file: &std::fs::File,
        range: std::ops::Range<u64>,
    ) -> Result<Data> {
        check_range(file, &range)?;
        let (data, fd) = (self.data(kind, [])?, std::os::fd::AsRawFd::as_raw_fd(file));
        if !range.is_empty() {
            let size = range.end - range.start;
            // SAFETY: the object is new, the range is in the file, and the caller vouches for that.
            unsafe {
                call!(
                    self,
                    amd_comgr_set_data_from_file_slice(data.raw, fd, range.start, size)
                )
            }?;
        }
        Ok(data)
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

#[cfg(unix)]
fn check_range(file: &std::fs::File, range: &std::ops::Range<u64>) -> Result<()> {
    let metadata = file.metadata().map_err(BindingError::io("read the file"))?;
    let (range, length) = (range.clone(), metadata.len());
    if range.start > range.end || range.end > length {
        return Err(ArgumentError::OutsideFile { range, length }.into());
    }
    Ok(())
}

handle!(Data, amd_comgr_data_t);

impl Data {
    /// Takes over one reference to a data object, and releases it when dropped.
    ///
    /// # Safety
    ///
    /// `raw` must be a live data object of `comgr` that only this thread uses, and that nothing changes
    /// afterwards. It must have a name that [`DataKind::check_name`] accepts, and any bytes must have
    /// been copied in, not mapped from a file.
    pub unsafe fn from_raw(comgr: Comgr, raw: amd_comgr_data_t) -> Self {
        Self {
            comgr,
            raw,
            not_send_or_sync: PhantomData,
        }
    }

    /// The handle, unless the object is empty. Some of Comgr's parsers would read through its null
    /// buffer.
    pub(super) fn raw_to_parse(&self) -> Result<amd_comgr_data_t> {
        match self.len()? {
            0 => Err(ArgumentError::Empty.into()),
            _ => Ok(self.raw),
        }
    }

    /// The handle, if the bytes start as their kind should. Some of Comgr's parsers print or exit
    /// otherwise.
    pub(super) fn raw_of_its_format(&self) -> Result<amd_comgr_data_t> {
        const ELF_MACHINE: usize = 18;
        const AMDGPU: [u8; 2] = 224_u16.to_le_bytes();

        let (raw, mut head) = (self.raw_to_parse()?, [0_u8; 64]);
        let (mut size, to) = (self.len()?.min(head.len()), head.as_mut_ptr().cast());
        // SAFETY: the handle is live, and both the object and `head` have `size` bytes.
        unsafe { call!(self.comgr, amd_comgr_get_data(raw, &mut size, to)) }?;
        let (is_right, format) = match self.kind()? {
            DataKind::Bitcode => (head.starts_with(b"BC\xc0\xde"), "binary bitcode"),
            DataKind::ArchiveBundle => (head.starts_with(b"!<arch>\n"), "an archive"),
            _ => (
                size == head.len()
                    && head.starts_with(b"\x7fELF")
                    && head[ELF_MACHINE..].starts_with(&AMDGPU),
                "an AMD GPU code object",
            ),
        };
        if !is_right {
            return Err(ArgumentError::WrongFormat {
                name: self.name()?,
                format,
            }
            .into());
        }
        Ok(raw)
    }

    /// What it holds.
    ///
    /// # Errors
    ///
    /// [`BindingError::UnknownAnswer`] if an action of a newer Comgr made it with a kind that this crate
    /// does not know.
    #[doc(alias = "amd_comgr_get_data_kind")]
    pub fn kind(&self) -> Result<DataKind> {
        let mut raw = comgr_sys::AMD_COMGR_DATA_KIND_UNDEF;
        // SAFETY: the handle is live and `raw` is writable.
        unsafe { call!(self.comgr, amd_comgr_get_data_kind(self.raw, &mut raw)) }?;
        let kind = DataKind::ALL.iter().find(|kind| kind.as_raw() == raw);
        kind.copied().ok_or_else(|| BindingError::UnknownAnswer {
            function: "amd_comgr_get_data_kind",
            value: raw.0.to_string(),
        })
    }

    /// Its name.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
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
    /// Only the [common errors](crate::BindingError#common-errors).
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
    /// Only the [common errors](crate::BindingError#common-errors).
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Copies its bytes out.
    ///
    /// # Errors
    ///
    /// Only the [common errors](crate::BindingError#common-errors).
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
    /// - [`BindingError::InvalidInput`] if the object is empty.
    /// - [`BindingError::Call`] if it is not a code object, or has a code object version that this release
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

impl DataKind {
    /// Checks that data of this kind may have the name, as [`Comgr::named_data`] does. Comgr joins
    /// names to its temporary folder unchecked, so `../x` would write outside it.
    ///
    /// # Errors
    ///
    /// [`BindingError::InvalidInput`] with the reason.
    pub fn check_name(self, name: &str) -> Result<()> {
        let mut parts = name.split('/');
        let fault = if self != Self::Include && name.contains('/') {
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
        Err(ArgumentError::Name {
            name: name.into(),
            fault,
        }
        .into())
    }
}
