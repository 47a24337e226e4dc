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
    /// The kernel uses the newer of AMD's two hostcall protocols, but the symbol that identifies
    /// that protocol was stripped. It was given the older one, and faulted.
    #[error(
        "it uses the newer hostcall protocol, but lacks the local symbol `last_signal_time` that \
         shows it; link it without stripping local symbols"
    )]
    HiddenProtocol,
}

impl ServiceProblem {
    pub(super) const fn bad_data(reason: &'static str) -> Self {
        Self::BadData { reason }
    }
}
