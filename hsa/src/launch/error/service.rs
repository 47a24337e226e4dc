//! What a kernel can get wrong in using a service.

/// Why a kernel's request was not served.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ServiceProblem {
    /// A `printf` format is invalid, or does not match its arguments. The text up to that point was
    /// delivered.
    #[error("cannot print {format:?}: {reason}")]
    #[non_exhaustive]
    Format {
        /// The format, or its first 200 bytes.
        format: String,
        /// What is wrong.
        reason: &'static str,
    },
    /// What the kernel left in a service's buffer is damaged or too large.
    #[error("{reason}; check the kernel for stray writes and overlong strings")]
    #[non_exhaustive]
    BadData {
        /// What is wrong.
        reason: &'static str,
    },
    /// The kernel asked for a hostcall other than `printf` and memory. In particular, a request to
    /// call a host function (service 1) is always refused.
    #[error("it asked for hostcall service {id}, and only printf (2) and memory (3) are offered")]
    #[non_exhaustive]
    Unsupported {
        /// The service's number.
        id: u32,
    },
    /// The kernel freed a large block that `malloc` did not give it, or freed one twice.
    #[error("it freed {address:#x}, which is not allocated")]
    #[non_exhaustive]
    BadFree {
        /// The address given to `free`.
        address: u64,
    },
    /// Standard output or error refused the kernel's text.
    #[error(
        "cannot write its text ({kind}); check where the output goes, or use `Queue::set_output`"
    )]
    #[non_exhaustive]
    Write {
        /// The operating system's error.
        kind: std::io::ErrorKind,
    },
}

impl ServiceProblem {
    pub(crate) const fn bad_data(reason: &'static str) -> Self {
        Self::BadData { reason }
    }
}
