//! Failures that the GPU reports after work was submitted.

use crate::binding::{Agent, FaultReason, GpuFault, Status};

/// Why submitted work will never finish.
///
/// The work's memory is freed once the GPU cannot touch it, which after a [`Fault::Memory`] or
/// [`Fault::Hardware`] is never. A fault that no call has returned is printed at exit.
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
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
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
        message: String,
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
            None => "create a new queue to go on",
            Some(Self::Buffer) => "a buffer that it was using is lost; allocate a new one",
            Some(Self::Executable) => "an executable that it was running is lost; load it again",
        }
    }
}

impl From<GpuFault> for Fault {
    fn from(fault: GpuFault) -> Self {
        match fault {
            GpuFault::Memory {
                agent,
                address,
                reason,
            } => Self::Memory {
                agent: Agent::from_raw(agent).ok().flatten(),
                address,
                reason,
            },
            GpuFault::Hardware { .. } => Self::Hardware,
        }
    }
}
