//! Why a wave stops running.

use crate::device::Status;
use kfd_sim_control::QueueError;

/// The outcome of an instruction: `Ok` goes on to the next.
pub type Step<T = ()> = Result<T, Stop>;

#[derive(Debug)]
pub enum Stop {
    End,
    Barrier,
    /// The wave waits for something, and lets others run.
    Sleep,
    Failed(Box<Failure>),
}

#[derive(Debug)]
pub struct Failure {
    /// What the driver tells the runtime.
    pub status: Status,
    pub cause: String,
    /// The lane at fault, if it is not the whole wave.
    pub lane: Option<usize>,
}

impl Stop {
    pub fn failed(status: Status, cause: impl Into<String>) -> Self {
        Self::Failed(Box::new(Failure {
            status,
            cause: cause.into(),
            lane: None,
        }))
    }

    pub fn illegal(cause: impl Into<String>) -> Self {
        Self::failed(Status::Error(QueueError::IllegalInstruction), cause)
    }

    pub fn in_lane(mut self, lane: usize) -> Self {
        if let Self::Failed(failure) = &mut self {
            failure.lane = Some(lane);
        }
        self
    }
}
