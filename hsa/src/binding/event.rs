//! System events: faults, and other news of the runtime as a whole.

use std::ffi::c_void;

use hsa_sys::{HSA_STATUS_ERROR, HSA_STATUS_SUCCESS, hsa_amd_event_t, hsa_status_t};

use super::call::call;
use super::error::Result;
use super::fault::{FaultReason, GpuFault};
use super::runtime::Runtime;
use super::{callback, process};

/// What a handler of [`Runtime::on_system_event`] is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hsa_amd_event_t")]
pub enum SystemEvent {
    /// The process's GPU work has ended. ROCr tells of the first fault only.
    Fault(GpuFault),
    /// Memory could not be freed. From ROCr 6.3 on, this comes on the thread that tried.
    #[non_exhaustive]
    FailedFree {
        /// The allocation's address.
        address: u64,
    },
    /// The runtime is stopping. Releases before 7 do not say so.
    Shutdown,
    /// An event of a newer release, by its number.
    Other(u32),
}

impl SystemEvent {
    /// # Safety
    ///
    /// The event's type says which member of its union is filled.
    unsafe fn read(event: &hsa_amd_event_t) -> Self {
        let details = &event.__bindgen_anon_1;
        // SAFETY: each arm reads the member that goes with its type.
        unsafe {
            match event.event_type {
                hsa_sys::HSA_AMD_GPU_MEMORY_FAULT_EVENT => Self::Fault(GpuFault::Memory {
                    agent: details.memory_fault.agent,
                    address: details.memory_fault.virtual_address,
                    reason: FaultReason::from_bits_retain(details.memory_fault.fault_reason_mask),
                }),
                hsa_sys::HSA_AMD_GPU_HW_EXCEPTION_EVENT => Self::Fault(GpuFault::Hardware {
                    agent: details.hw_exception.agent,
                }),
                hsa_sys::HSA_AMD_GPU_MEMORY_ERROR_EVENT => Self::FailedFree {
                    address: details.memory_error.virtual_address,
                },
                hsa_sys::HSA_AMD_SYSTEM_SHUTDOWN_EVENT => Self::Shutdown,
                other => Self::Other(other.0),
            }
        }
    }
}

impl Runtime {
    /// Has ROCr call `handler` at each system event, usually on a thread of its own.
    ///
    /// The handler returns whether it has dealt with the event. All handlers run, and none can be
    /// removed. If none deals with a fault, ROCr prints it and aborts. Otherwise the process goes
    /// on: signal waits then return the fault, and handles free nothing when they are dropped.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Examples
    ///
    /// ```
    /// hsa::Runtime::init()?.on_system_event(|event| {
    ///     eprintln!("{event:?}");
    ///     false // ROCr still aborts at a fault
    /// })?;
    /// # Ok::<(), hsa::RuntimeError>(())
    /// ```
    #[doc(alias = "hsa_amd_register_system_event_handler")]
    pub fn on_system_event<F>(&self, handler: F) -> Result<()>
    where
        F: Fn(SystemEvent) -> bool + Send + Sync + 'static,
    {
        unsafe extern "C" fn run<F: Fn(SystemEvent) -> bool>(
            event: *const hsa_amd_event_t,
            handler: *mut c_void,
        ) -> hsa_status_t {
            // SAFETY: ROCr keeps the event valid during the call, and the handler is leaked.
            let (event, handler) = unsafe { (SystemEvent::read(&*event), &*handler.cast::<F>()) };
            if let SystemEvent::Fault(fault) = event {
                process::note_fault(fault);
            }
            match callback::run_handler(|| handler(event)) {
                Some(true) => HSA_STATUS_SUCCESS,
                _ => HSA_STATUS_ERROR,
            }
        }

        let handler = Box::into_raw(Box::new(handler)).cast();
        // SAFETY: `run` expects this `F`, which is never freed.
        unsafe {
            call!(hsa_amd_register_system_event_handler(
                Some(run::<F>),
                handler
            ))
        }
    }
}
