use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::abi::{Control, Operation, Request, Verdict};
use crate::watchers::{self, lock};
use crate::{Dispatch, Error, Scope, Work};

/// Holds each dispatch, copy and fill in a [`Scope`] as if it were still running.
///
/// [`Simulator::hold`](crate::Simulator::hold) makes one. Dropping it releases all work but that
/// for which a [`Held`] still exists.
///
/// Barrier packets are not held. Queues run in order, so whatever is behind held work waits too,
/// and all the copies of a process share the runtime's few copy queues. Memory that held work
/// needs must stay allocated: freeing it is a mistake or a memory fault.
///
/// # Examples
///
/// ```standalone_crate
/// # use kfd_sim_control::{QueueError, Scope, Simulator};
/// # let queue = samples::queue();
/// # let launch_saxpy = || samples::launch_saxpy(&queue);
/// let gate = Simulator::attach()?.hold(Scope::kernel("saxpy"));
/// let done = launch_saxpy();
/// gate.next()?.fail(QueueError::IllegalInstruction);
/// assert!(done.wait().is_err());
/// # Ok::<(), kfd_sim_control::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the gate opens when this is dropped"]
pub struct Gate {
    control: &'static Control,
    shared: Arc<Shared>,
}

/// A dispatch, copy or fill that waits at a [`Gate`]. Dropping it lets the work run.
#[derive(Debug)]
#[must_use = "the work runs when this is dropped"]
pub struct Held {
    control: &'static Control,
    gate: Arc<Shared>,
    id: WorkId,
    work: Work,
    verdict: Verdict,
}

/// An error with which a GPU stops a queue. Each names the status that the queue's callback gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum QueueError {
    /// `HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS`: the packet has no dimensions, or a size of zero.
    InvalidDimensions,
    /// `HSA_STATUS_ERROR_INVALID_ALLOCATION`: over 64 KiB of LDS.
    GroupMemoryTooLarge,
    /// `HSA_STATUS_ERROR_INVALID_CODE_OBJECT`: the kernel object is null.
    InvalidKernel,
    /// `HSA_STATUS_ERROR_INVALID_PACKET_FORMAT`: an unknown packet type.
    InvalidPacket,
    /// `HSA_STATUS_ERROR_INVALID_ARGUMENT`: over 1024 work-items in a work-group.
    WorkgroupTooLarge,
    /// `HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION`: a wavefront met an instruction that it cannot run.
    IllegalInstruction,
    /// `HSA_STATUS_ERROR_EXCEPTION`: a wavefront trapped.
    Trap,
    /// `HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION`: an access outside LDS or scratch.
    ApertureViolation,
}

type WorkId = [u64; 2];

#[derive(Debug)]
pub(crate) struct Shared {
    scope: Scope,
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Debug, Default)]
struct State {
    verdicts: HashMap<WorkId, Verdict>,
    unclaimed: VecDeque<(WorkId, Work)>,
    open: bool,
}

impl Gate {
    pub(crate) fn close(control: &'static Control, scope: Scope) -> Self {
        let shared = Arc::new(Shared {
            scope,
            state: Mutex::default(),
            arrived: Condvar::new(),
        });
        watchers::change(control, |all| all.gates.push(shared.clone()));
        Self { control, shared }
    }

    /// Returns the next dispatch, copy or fill that the gate holds. Waits up to ten seconds for one.
    ///
    /// # Errors
    /// [`Error::NothingArrived`] if none does.
    pub fn next(&self) -> Result<Held, Error> {
        self.next_within(Duration::from_secs(10))
    }

    /// Like [`next`](Self::next), with a time limit of your own.
    ///
    /// # Errors
    /// [`Error::NothingArrived`] if no work arrives in time.
    pub fn next_within(&self, timeout: Duration) -> Result<Held, Error> {
        (self.control.wake)();
        let Shared { state, arrived, .. } = &*self.shared;
        let (mut state, _) = arrived
            .wait_timeout_while(lock(state), timeout, |state| state.unclaimed.is_empty())
            .unwrap_or_else(PoisonError::into_inner);
        let next = state.unclaimed.pop_front();
        let (id, work) = next.ok_or(Error::NothingArrived(timeout))?;
        Ok(Held {
            control: self.control,
            gate: self.shared.clone(),
            id,
            work,
            verdict: Verdict::Run,
        })
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        watchers::change(self.control, |_| {
            let mut state = lock(&self.shared.state);
            state.open = true;
            while let Some((id, _)) = state.unclaimed.pop_front() {
                state.verdicts.remove(&id);
            }
        });
    }
}

impl Held {
    /// The work, as it was when it arrived.
    pub fn work(&self) -> &Work {
        &self.work
    }

    /// The work, if it is a kernel launch.
    pub fn dispatch(&self) -> Option<&Dispatch> {
        match &self.work {
            Work::Dispatch(dispatch) => Some(dispatch),
            _ => None,
        }
    }

    /// Lets the work run, as dropping `self` does.
    pub fn release(self) {}

    /// Ends the work with a memory fault at `address`, which stops its queue for good.
    ///
    /// The runtime reports one fault per process, and aborts unless the program has a handler for
    /// it, so give each such test a process of its own.
    pub fn fault(mut self, address: u64) {
        self.verdict = Verdict::Fault(address);
    }

    /// Ends the work with a queue error, which stops its queue for good.
    ///
    /// A copy or fill runs on one of the runtime's own queues, so it ends with a
    /// [memory fault](Self::fault) at its destination instead.
    pub fn fail(mut self, error: QueueError) {
        self.verdict = match &self.work {
            Work::Transfer(transfer) => Verdict::Fault(transfer.destination),
            _ => Verdict::Fail(error),
        };
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut state = lock(&self.gate.state);
        state.verdicts.insert(self.id, self.verdict);
        (self.control.wake)();
    }
}

impl Shared {
    pub(crate) fn judge(&self, request: &Request<'_>) -> Verdict {
        let is_barrier = matches!(request.operation, Operation::Barrier { .. });
        if is_barrier || !self.scope.covers(&request.operation) {
            return Verdict::Run;
        }
        let mut state = lock(&self.state);
        match state.verdicts.get(&request.id) {
            Some(verdict) => *verdict,
            None if state.open => Verdict::Run,
            None => {
                state.verdicts.insert(request.id, Verdict::Hold);
                let work = Work::copied_from(request);
                state.unclaimed.push_back((request.id, work));
                self.arrived.notify_all();
                Verdict::Hold
            }
        }
    }

    /// Called once the driver has the final verdict on this work.
    pub(crate) fn forget(&self, request: &Request<'_>) {
        lock(&self.state).verdicts.remove(&request.id);
    }

    /// A dropped gate stays in force until the driver has collected every verdict that matters.
    pub(crate) fn is_spent(&self) -> bool {
        let state = lock(&self.state);
        let mut verdicts = state.verdicts.values();
        state.open && verdicts.all(|verdict| *verdict == Verdict::Run)
    }
}
