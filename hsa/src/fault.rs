//! Failures that the GPU reports after work was submitted.

use std::ffi::c_void;
use std::io::Write;
use std::time::Duration;

use hsa_sys::{HSA_STATUS_ERROR, HSA_STATUS_SUCCESS, hsa_amd_event_t, hsa_status_t};

use crate::call::call;
use crate::{Agent, Result, Status, callback, memory, process, queue};

/// How long to wait for a call to return a fault as an error, before printing it instead.
const GRACE: Duration = Duration::from_secs(1);

/// Why submitted work will never finish.
///
/// Whatever that work uses is leaked, since the GPU may still be using it.
///
/// # Examples
///
/// ```standalone_crate
/// # let (queue, iota) = (samples::queue(), samples::kernel("iota"));
/// let launch = queue.launch(&iota).grid(hsa::Grid::SINGLE).arg(hsa::Address::NULL);
/// // SAFETY: nothing is mapped at null, so the kernel's write can only fault.
/// let outcome = unsafe { launch.submit() }?.wait();
/// assert!(matches!(outcome, Err(hsa::Error::Fault(hsa::Fault::Memory { address: 0, .. }))));
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[doc(
    alias = "hsa_amd_event_t",
    alias = "hsa_amd_register_system_event_handler"
)]
pub enum Fault {
    /// A GPU made an illegal memory access. No GPU work of this process runs again.
    #[error(
        "GPU memory fault at address {address:#x} ({reason}); check the kernel's indexing, \
         and restart the process to use the GPU again"
    )]
    #[non_exhaustive]
    Memory {
        /// The GPU that faulted.
        agent: Option<Agent>,
        /// The address, which the hardware may have rounded down to a page.
        address: u64,
        /// What was wrong with the access.
        reason: FaultReason,
    },
    /// A GPU hung or was reset. No GPU work of this process runs again.
    #[error("the GPU hung or failed; see the kernel log, and restart the process")]
    #[non_exhaustive]
    Hardware,
    /// A queue stopped at a packet, for instance at a trap or an illegal instruction. Work that
    /// does not depend on that queue goes on.
    ///
    /// A failed queue cannot be freed, and a process can have 100 on a GPU.
    #[error("a queue stopped with {status}; {}", Lost::advice(*.lost))]
    #[non_exhaustive]
    Queue {
        /// What the runtime reported.
        status: Status,
        /// What the call that returned this was using, if the failed work has made it unusable.
        lost: Option<Lost>,
    },
    /// A kernel's `assert` failed, which stopped its queue as in [`Fault::Queue`].
    #[error("{message} Its queue has stopped, and the buffers that it was writing are lost")]
    #[non_exhaustive]
    Assertion {
        /// What the first work-item to fail printed: the file, line, function and condition.
        message: &'static str,
    },
    /// A copy could not start, or the runtime reported that it failed.
    #[error("a copy failed; its destination is no longer usable")]
    #[non_exhaustive]
    Copy,
}

impl Fault {
    /// Records that the caller was using `what`, which the failed work has made unusable.
    pub(crate) fn losing(mut self, what: Lost) -> Self {
        if let Self::Queue { lost, .. } = &mut self {
            *lost = Some(what);
        }
        self
    }
}

/// What a [`Fault::Queue`] has made unusable. A new queue does not bring it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lost {
    /// A buffer. If the failed work only read it, it can still be read.
    Buffer,
    /// The globals of an executable.
    Executable,
}

impl Lost {
    fn advice(lost: Option<Self>) -> &'static str {
        match lost {
            None => {
                "create a new queue to go on (a failed one is never freed, \
                 and a process can have 100 on a GPU)"
            }
            Some(Self::Buffer) => "a buffer that it was using is lost; allocate a new one",
            Some(Self::Executable) => "an executable that it was running is lost; load it again",
        }
    }
}

bitflags::bitflags! {
    /// The causes of a [`Fault::Memory`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[doc(alias = "hsa_amd_memory_fault_reason_t")]
    pub struct FaultReason: u32 {
        /// Nothing is mapped there for this GPU.
        const PAGE_NOT_PRESENT = 1;
        /// A write to read-only memory.
        const READ_ONLY = 1 << 1;
        /// A jump into memory that is not executable.
        const NOT_EXECUTABLE = 1 << 2;
        /// The memory is for the host alone.
        const HOST_ONLY = 1 << 3;
        /// An uncorrectable error in DRAM.
        const DRAM_ECC = 1 << 4;
        /// The address is not exact.
        const IMPRECISE = 1 << 5;
        /// An uncorrectable error in SRAM.
        const SRAM_ECC = 1 << 6;
        /// The GPU was reset.
        const HANG = 1 << 31;
    }
}

impl std::fmt::Display for FaultReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_empty() {
            return f.write_str("no reason given");
        }
        bitflags::parser::to_writer(self, f)
    }
}

/// Installs the handler without which ROCr aborts at a fault. It can never be removed.
pub(crate) fn install_handler() -> Result<()> {
    // SAFETY: the handler is a plain function that takes no data.
    unsafe {
        call!(hsa_amd_register_system_event_handler(
            Some(on_system_event),
            std::ptr::null_mut()
        ))
    }
}

/// Returning an error passes the event on to other handlers. If none takes it, ROCr deals with it.
unsafe extern "C" fn on_system_event(
    event: *const hsa_amd_event_t,
    _: *mut c_void,
) -> hsa_status_t {
    // SAFETY: ROCr keeps the event valid during the call.
    let (fault, gpu) = match unsafe { (*event).event_type } {
        hsa_sys::HSA_AMD_GPU_MEMORY_FAULT_EVENT => {
            // SAFETY: the event's type says that this member of the union is filled.
            let info = unsafe { (*event).__bindgen_anon_1.memory_fault };
            let agent = Agent::find(info.agent);
            let fault = Fault::Memory {
                agent,
                address: info.virtual_address,
                reason: FaultReason::from_bits_retain(info.fault_reason_mask),
            };
            (fault, agent)
        }
        // A reset can take linked GPUs with it.
        hsa_sys::HSA_AMD_GPU_HW_EXCEPTION_EVENT => (Fault::Hardware, None),
        // A failed free, the runtime's shutdown, or something newer: no queue has stopped.
        _ => return HSA_STATUS_ERROR,
    };
    match callback::contain(|| claim(fault, gpu)) {
        Some(true) => HSA_STATUS_SUCCESS,
        _ => HSA_STATUS_ERROR,
    }
}

/// Fails all our work, and returns whether the fault may be ours.
///
/// ROCr names the GPU but not the queue. If we had nothing running there, the fault belongs to
/// another library, which relies on ROCr to print it and abort. Otherwise we cannot tell whose it
/// is, and taking it may leave that library waiting for ever. So we print it ourselves, unless one
/// of our callers gets it as an error.
fn claim(fault: Fault, gpu: Option<Agent>) -> bool {
    let may_be_ours = queue::has_unfinished_work(gpu) || memory::has_unfinished_copies();
    process::poison(fault);
    if may_be_ours && !process::fault_is_noticed_within(GRACE) {
        let _ = writeln!(std::io::stderr(), "hsa: {fault}");
    }
    may_be_ours
}
