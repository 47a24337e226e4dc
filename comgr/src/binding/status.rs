//! What a native call returns when it fails.

use std::fmt;

use comgr_sys::amd_comgr_status_t;

/// A failure status of a native call.
#[doc(alias = "amd_comgr_status_t")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Status(amd_comgr_status_t);

impl Status {
    /// A failure with no more specific status.
    pub const ERROR: Self = Self(comgr_sys::AMD_COMGR_STATUS_ERROR);
    /// An argument, or the bytes of a data object, was not acceptable.
    pub const INVALID_ARGUMENT: Self = Self(comgr_sys::AMD_COMGR_STATUS_ERROR_INVALID_ARGUMENT);
    /// Memory ran out.
    pub const OUT_OF_RESOURCES: Self = Self(comgr_sys::AMD_COMGR_STATUS_ERROR_OUT_OF_RESOURCES);

    /// Wraps a status that a raw call returned.
    pub const fn from_raw(status: amd_comgr_status_t) -> Self {
        Self(status)
    }

    /// The number that the header gives this status.
    pub const fn code(self) -> u32 {
        self.0.0
    }
}

impl std::error::Error for Status {}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ERROR => f.write_str("error"),
            Self::INVALID_ARGUMENT => f.write_str("invalid argument"),
            Self::OUT_OF_RESOURCES => f.write_str("out of resources"),
            Self(other) => write!(f, "status {}", other.0),
        }
    }
}
