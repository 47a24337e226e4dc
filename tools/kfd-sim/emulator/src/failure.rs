//! Why a wave stops running.

use crate::checker::Check;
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
    /// The instruction at fault, if it is not the one in hand.
    pub pc: Option<u64>,
    pub details: Vec<Detail>,
}

/// An instruction as one work-item ran it.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Its number in the launch.
    pub group: u64,
    pub item: usize,
    pub pc: u64,
}

#[derive(Debug)]
pub enum Detail {
    Note(String),
    /// Another instruction that is involved, and what to call it.
    At(&'static str, Place),
}

impl Stop {
    pub fn failed(status: Status, cause: impl Into<String>) -> Self {
        Self::Failed(Box::new(Failure {
            status,
            cause: cause.into(),
            lane: None,
            pc: None,
            details: Vec::new(),
        }))
    }

    pub fn illegal(cause: impl Into<String>) -> Self {
        Self::failed(Status::Error(QueueError::IllegalInstruction), cause)
    }

    pub fn mistake(check: Check, cause: impl Into<String>) -> Self {
        Self::failed(Status::Mistake(check), cause)
    }

    pub fn in_lane(self, lane: usize) -> Self {
        self.change(|failure| failure.lane = Some(lane))
    }

    pub fn at(self, pc: u64) -> Self {
        self.change(|failure| failure.pc = Some(pc))
    }

    pub fn with(self, detail: Detail) -> Self {
        self.change(|failure| failure.details.push(detail))
    }

    fn change(mut self, change: impl FnOnce(&mut Failure)) -> Self {
        if let Self::Failed(failure) = &mut self {
            change(failure);
        }
        self
    }
}
