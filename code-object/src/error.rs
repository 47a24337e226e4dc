use std::error::Error as _;
use std::fmt;

use crate::{KpackReference, TargetId, Unreadable};

/// The result of reading a code object or a container.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a code object or a container could not be read.
///
/// An offset counts from the start of the bytes given to [`Container`](crate::Container) or
/// [`CodeObject`](crate::CodeObject), whichever reported it. If the ELF headers of a static
/// library's member are damaged, the offset counts from the start of that member.
///
/// Its `Debug` form is its message and cause, since `main` and `unwrap` print that.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is some other kind of file.
    #[error("expected {expected}, found {found}")]
    #[non_exhaustive]
    WrongFormat {
        /// What can be read here.
        expected: &'static str,
        /// What the input looks like.
        found: String,
    },
    /// The input is an ELF file or static library for another machine, with nothing for a GPU.
    #[error("this is a host ELF file or static library with no GPU code")]
    NoDeviceCode,
    /// The input is a library whose GPU code is in kpack archives. The reference finds them.
    #[error(
        "this library keeps its GPU code in kpack archives: open it by its path, or read {}",
        .0.search_paths().join(" or ")
    )]
    InKpack(KpackReference),
    /// All the GPU code in the input has a form that this crate cannot read.
    #[error("the GPU code is in a form that cannot be read: {0}")]
    Unreadable(Unreadable),
    /// The input is damaged or cut short.
    #[error("damaged at byte {offset:#x}: {problem}")]
    #[non_exhaustive]
    Malformed {
        /// Where the faulty structure starts.
        offset: u64,
        /// What is wrong with it.
        problem: String,
    },
    /// The object has version 1 or 2, whose metadata and kernel layout differ from later ones.
    #[error(
        "code object version {version} is obsolete: rebuild with -mcode-object-version=4 or later"
    )]
    #[non_exhaustive]
    ObsoleteVersion {
        /// 1 or 2.
        version: u32,
    },
    /// The input exceeds one of the [`Limits`](crate::Limits).
    #[error(
        "{what} at byte {offset:#x} is over the limit of {limit}; raise it if you trust the file"
    )]
    #[non_exhaustive]
    LimitExceeded {
        /// What is too large.
        what: String,
        /// Where it starts.
        offset: u64,
        /// The limit in force.
        limit: u64,
    },
    /// A compressed bundle or kpack entry is damaged, or the feature `compression` is off.
    #[error("cannot unpack the compressed code at byte {offset:#x}")]
    #[non_exhaustive]
    Compressed {
        /// Where the compressed bundle or kpack entry starts.
        offset: u64,
        /// The cause. An offset in it counts from the start of the decompressed bytes.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// No code object in the container runs on the device.
    #[error(
        "no code object runs on {}: the file has code for {}; build it for this target",
        list(.wanted),
        list(.available)
    )]
    #[non_exhaustive]
    NoMatch {
        /// The device's ISAs.
        wanted: Vec<TargetId>,
        /// The targets in the container, sorted.
        available: Vec<TargetId>,
    },
    /// A buffer is not as long as the global that was to be copied into it.
    #[error("the global has {global} bytes, but the buffer has {buffer}")]
    #[non_exhaustive]
    SizeMismatch {
        /// The global's size.
        global: u64,
        /// The buffer's length.
        buffer: usize,
    },
}

impl Error {
    #[cold]
    pub(crate) fn malformed(offset: u64, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self::Malformed { offset, problem }
    }

    /// Says which member of a static library is damaged.
    pub(crate) fn in_member(self, member: Option<&str>) -> Self {
        match (self, member) {
            (Self::Malformed { offset, problem }, Some(member)) => {
                Self::malformed(offset, format!("in the member {member:?}, {problem}"))
            }
            (error, _) => error,
        }
    }

    /// Names what `bytes` hold instead, so that the user sees which file was mixed up.
    pub(crate) fn wrong_format(expected: &'static str, bytes: &[u8]) -> Self {
        let found = match bytes {
            [] => "an empty file".into(),
            [b'B', b'C', 0xc0, 0xde, ..] => "LLVM bitcode".into(),
            [b'M', b'Z', ..] => "a Windows binary".into(),
            [0x7f, b'E', b'L', b'F', ..] => "an ELF file that is not 64-bit little-endian".into(),
            _ if bytes.starts_with(b"!<arch>\n") => "a static library".into(),
            _ if crate::container::is_bundle(bytes) => "an offload bundle".into(),
            _ => {
                let start = bytes.get(..16).unwrap_or(bytes);
                format!("a file that starts with \"{}\"", start.escape_ascii())
            }
        };
        Self::WrongFormat { expected, found }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        (self.source()).map_or(Ok(()), |cause| write!(f, ": {cause}"))
    }
}

fn list(targets: &[TargetId]) -> String {
    if targets.is_empty() {
        return "no target".into();
    }
    let names: Vec<_> = targets.iter().map(TargetId::to_string).collect();
    names.join(", ")
}
