//! Signals that processes share.

use hsa_sys::{hsa_amd_ipc_signal_t, hsa_signal_t};

use super::owned::Signal;
use crate::binding::address::Address;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::runtime::Runtime;
use crate::binding::served;

/// What names a [`Signal`] to another process.
#[doc(alias = "hsa_amd_ipc_signal_t")]
pub type IpcSignalHandle = [u8; 32];

/// # Between processes
///
/// A shared signal has no interrupt, so a wait for it polls. It keeps its value if another process
/// dies, so give each wait a timeout.
impl Signal {
    /// Creates a signal, and the handle with which other processes [attach](Signal::attach) it.
    ///
    /// # Errors
    ///
    /// Those of [`Runtime::init`], and [`RuntimeError::Ipc`] if the driver does not allow it.
    ///
    /// # Safety
    ///
    /// The signal's page holds pointers that ROCr follows. Whoever attaches it must use it only as
    /// a signal. They can store any value, so no value proves that memory is free to use.
    ///
    /// # Examples
    ///
    /// ```
    /// // SAFETY: only we attach it, while it lives.
    /// let (signal, handle) = unsafe { hsa::Signal::shared(1) }?;
    /// unsafe { hsa::Signal::attach(&handle) }?.store(7, std::sync::atomic::Ordering::Release)?;
    /// assert_eq!(signal.wait(hsa::Condition::AtLeast(2))?, 7);
    /// # Ok::<(), hsa::RuntimeError>(())
    /// ```
    #[doc(alias = "hsa_amd_ipc_signal_create")]
    pub unsafe fn shared(value: i64) -> Result<(Self, IpcSignalHandle)> {
        let signal = Self::with_attribute(value, hsa_sys::HSA_AMD_SIGNAL_IPC)?;
        let mut raw = hsa_amd_ipc_signal_t::default();
        // SAFETY: the signal is live, and was made to be shared.
        unsafe { call!(hsa_amd_ipc_signal_create(signal.as_raw(), &mut raw)) }
            .map_err(RuntimeError::sharing)?;
        served::note(Address::new(signal.as_raw().handle), &raw.handle);
        Ok((signal, bytemuck::cast(raw.handle)))
    }

    /// The signal that another process has [shared](Signal::shared).
    ///
    /// # Errors
    ///
    /// Those of [`Runtime::init`] and of [`IpcMemory::attach`](crate::IpcMemory::attach).
    ///
    /// # Safety
    ///
    /// As for [`Signal::shared`]. The handle came from there, and that process still has the
    /// signal, or else has ended.
    #[doc(alias = "hsa_amd_ipc_signal_attach")]
    pub unsafe fn attach(handle: &IpcSignalHandle) -> Result<Self> {
        Runtime::ensure_started()?;
        let handle = hsa_amd_ipc_signal_t {
            handle: bytemuck::cast(*handle),
        };
        let mut raw = hsa_signal_t::default();
        // SAFETY: the caller vouches for the handle, and each attach takes one destroy.
        unsafe {
            call!(hsa_amd_ipc_signal_attach(&handle, &mut raw)).map_err(RuntimeError::sharing)?;
            Ok(Self::from_raw(raw))
        }
    }
}
