//! Failures that the GPU reports after work was submitted.

use std::collections::HashSet;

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
/// let Err(hsa::Error::Fault(fault @ hsa::Fault::Memory { address: 0, .. })) = outcome else {
///     panic!("{outcome:?}");
/// };
/// assert_eq!(fault.kernels(), ["iota"]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A GPU made an illegal memory access. No GPU work of this process runs again.
    #[error(
        "GPU memory fault at address {address:#x} ({reason}){}; check the kernel's indexing, \
         and restart the process to use the GPU again",
        in_flight(.kernels)
    )]
    #[non_exhaustive]
    Memory {
        /// The GPU that faulted.
        agent: Option<Agent>,
        /// The address, which the hardware may have rounded down to a page.
        address: u64,
        /// What was wrong with the access.
        reason: FaultReason,
        /// What [`Fault::kernels`] returns.
        kernels: Vec<String>,
    },
    /// A GPU hung or was reset. No GPU work of this process runs again.
    #[error("the GPU hung or failed{}; see the kernel log, and restart the process", in_flight(.kernels))]
    #[non_exhaustive]
    Hardware {
        /// What [`Fault::kernels`] returns.
        kernels: Vec<String>,
    },
    /// A queue stopped at a packet, for instance at a trap or an illegal instruction. Work that
    /// does not depend on that queue goes on.
    #[error("a queue stopped with {status}{}; {}", in_flight(.kernels), Lost::advice(*.lost))]
    #[non_exhaustive]
    Queue {
        /// What the runtime reported.
        status: Status,
        /// What the call that returned this was using, if the failed work has made it unusable.
        lost: Option<Lost>,
        /// What [`Fault::kernels`] returns.
        kernels: Vec<String>,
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

/// The part of a message that names the kernels.
fn in_flight(kernels: &[String]) -> String {
    const MAX_NAMED: usize = 4;
    let (named, others) = kernels.split_at(kernels.len().min(MAX_NAMED));
    let named = named.join("`, `");
    match (kernels.len(), others.len()) {
        (0, _) => String::new(),
        (_, 0) => format!(", with `{named}` in flight"),
        (_, others) => format!(", with `{named}` and {others} more in flight"),
    }
}

impl Fault {
    /// The demangled names of this crate's kernels that were in flight on the queue or the GPU that
    /// failed. Each is named once, and each queue's oldest comes first.
    ///
    /// A GPU does not say which kernel it was running. So beside the culprit, these may be one that
    /// had just ended, and those that had yet to start. An assertion's message names its own function.
    pub fn kernels(&self) -> &[String] {
        match self {
            Self::Memory { kernels, .. }
            | Self::Hardware { kernels }
            | Self::Queue { kernels, .. } => kernels,
            Self::Assertion { .. } | Self::Copy => &[],
        }
    }

    /// Records what was in flight at a fault that has ended all work.
    pub(crate) fn during(mut self, mut names: Vec<String>) -> Self {
        if let Self::Memory { kernels, .. } | Self::Hardware { kernels } = &mut self {
            let mut seen = HashSet::new();
            names.retain(|name| seen.insert(name.clone()));
            *kernels = names;
        }
        self
    }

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
                kernels: Vec::new(),
            },
            GpuFault::Hardware { .. } => Self::Hardware {
                kernels: Vec::new(),
            },
        }
    }
}
