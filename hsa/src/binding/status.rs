//! ROCr's status codes.

use std::ffi::CStr;
use std::fmt;

use hsa_sys::hsa_status_t;

use super::table::call_value;

/// A status code of the runtime. It displays as ROCr's own description.
///
/// ```
/// let status = hsa::Status::from_raw(hsa::sys::HSA_STATUS_ERROR_OUT_OF_RESOURCES);
/// assert_eq!(status, hsa::Status::OUT_OF_RESOURCES);
/// assert_eq!(status.code(), 0x1008);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_status_t", alias = "hsa_status_string")]
#[doc(alias = "hipError_t", alias = "hipGetErrorString")]
pub struct Status(u32);

impl Status {
    /// An argument does not meet the function's conditions.
    pub const INVALID_ARGUMENT: Self = Self(0x1001);
    /// An allocation is not allowed or is too large. From a queue, it means too much LDS.
    pub const INVALID_ALLOCATION: Self = Self(0x1003);
    /// Memory or another resource has run out.
    pub const OUT_OF_RESOURCES: Self = Self(0x1008);
    /// A queue met a malformed packet.
    pub const INVALID_PACKET_FORMAT: Self = Self(0x1009);
    /// A kernel ran an illegal instruction.
    pub const ILLEGAL_INSTRUCTION: Self = Self(42);
    /// A kernel touched memory that it may not.
    pub const MEMORY_FAULT: Self = Self(43);
    /// A kernel trapped, as a failed `assert` does.
    pub const EXCEPTION: Self = Self(0x1016);
    /// The device or driver does not support the operation.
    pub const NOT_SUPPORTED: Self = Self(47);
    /// The operation needs XNACK, which is off.
    pub const XNACK_DISABLED: Self = Self(48);
    /// A dispatch asks for more than the hardware has, such as registers for its work-group.
    pub const INVALID_DISPATCH_PARAMETERS: Self = Self(49);
    /// A resource is not ready yet.
    pub const RESOURCE_NOT_READY: Self = Self(50);

    /// Wraps a status that a raw call returned.
    #[doc(alias = "hsa_status_string")]
    pub const fn from_raw(status: hsa_status_t) -> Self {
        Self(status.0)
    }

    /// The number that the headers give this status.
    pub const fn code(self) -> u32 {
        self.0
    }

    fn description(self) -> Option<&'static CStr> {
        let mut text = std::ptr::null();
        // SAFETY: the function takes any number, and needs no running runtime.
        unsafe { call_value!(hsa_status_string(hsa_status_t(self.0), &mut text)) }.ok()?;
        // SAFETY: it gave a string constant of a library that is never unloaded.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.description(), *self) {
            (Some(text), _) => f.write_str(text.to_string_lossy().trim_end_matches('.')),
            // ROCr returns some statuses for several releases before it can describe them.
            (None, Self::NOT_SUPPORTED) => f.write_str("HSA_STATUS_ERROR_NOT_SUPPORTED"),
            (None, Self::XNACK_DISABLED) => f.write_str("HSA_STATUS_ERROR_XNACK_DISABLED"),
            (None, Self::INVALID_DISPATCH_PARAMETERS) => {
                f.write_str("HSA_STATUS_ERROR_INVALID_DISPATCH_PARAMETERS")
            }
            (None, Self::RESOURCE_NOT_READY) => f.write_str("HSA_STATUS_ERROR_RESOURCE_NOT_READY"),
            (None, _) => write!(f, "status {:#x}", self.0),
        }
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Status({:#x})", self.0)
    }
}

impl std::error::Error for Status {}
