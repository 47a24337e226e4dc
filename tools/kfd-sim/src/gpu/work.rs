//! What a packet has done, and the judgement of that before its signal fires.

use kfd_emulator::{Check, Touch};
use kfd_sim_control::abi::{Operation, Request, Slice};
use kfd_sim_control::{DispatchPacket, QueueError};

use super::{Gpu, Stall};
use crate::mistakes::Mistake;
use crate::visibility::{Packet, Retired};

/// What a test's scope can select.
#[derive(Debug)]
pub enum Subject {
    Launch {
        queue: u64,
        packet: DispatchPacket,
        kernel: String,
        arguments: Vec<u8>,
        pointers: Vec<u64>,
    },
    Copy {
        source: u64,
        destination: u64,
        len: u64,
    },
    Fill {
        destination: u64,
        len: u64,
    },
}

#[derive(Debug)]
pub struct Work {
    pub subject: Subject,
    pub touches: Vec<Touch>,
    /// Whether it is a kernel that may have ordered itself with others, through memory.
    pub communicates: bool,
    pub mistake: Option<Mistake>,
}

impl Work {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            touches: Vec::new(),
            communicates: false,
            mistake: None,
        }
    }
}

impl Subject {
    pub fn operation(&self) -> Operation<'_> {
        match *self {
            Self::Launch {
                queue,
                packet,
                ref kernel,
                ref arguments,
                ref pointers,
            } => Operation::Dispatch {
                queue,
                packet,
                kernel: Slice::new(kernel.as_bytes()),
                arguments: Slice::new(arguments),
                pointers: Slice::new(pointers),
            },
            Self::Copy {
                source,
                destination,
                len,
            } => Operation::Copy {
                source,
                destination,
                len,
            },
            Self::Fill { destination, len } => Operation::Fill { destination, len },
        }
    }
}

impl Gpu<'_> {
    pub(super) fn request(self, operation: Operation<'_>) -> Request<'_> {
        Request {
            id: [self.queue.into(), self.position],
            gpu: self.index,
            operation,
        }
    }

    /// A launch with a mistake stops its queue. Copies share the runtime's queues, which must go
    /// on, so theirs sets `has_failed` for the next signal. Until then, further ones are not raised.
    pub(super) fn retire(
        self,
        order: Retired,
        work: Option<Work>,
        has_failed: &mut bool,
    ) -> Result<(), Stall> {
        let unfenced = self.check_fences(order, work.as_ref());
        let Some(Work {
            subject, mistake, ..
        }) = work
        else {
            return Ok(());
        };
        let Some(mistake) = mistake.or(unfenced).filter(|_| !*has_failed) else {
            return Ok(());
        };
        mistake.raise(&self.request(subject.operation()));
        *has_failed = match subject {
            Subject::Launch { .. } => return Err(QueueError::Trap.into()),
            Subject::Copy {
                source,
                destination,
                ..
            } => !self.driver.blocking_copies.fail(destination, source),
            Subject::Fill { .. } => true,
        };
        Ok(())
    }

    pub(super) fn check_fences(self, order: Retired, work: Option<&Work>) -> Option<Mistake> {
        let visibility = self.driver.visibility.as_ref()?;
        let mut packet = Packet {
            gpu: self.index,
            queue: self.queue,
            position: self.position,
            order,
            kernel: None,
            kernargs: None,
            touches: &[],
        };
        if let Some(work) = work {
            let mut checks = self.driver.config.allowed.checks(None);
            if let Subject::Launch {
                packet: launch,
                kernel,
                arguments,
                ..
            } = &work.subject
            {
                checks = self.driver.config.allowed.checks(Some(kernel));
                packet.kernel = Some(kernel);
                packet.kernargs = Some((launch.kernarg_address, arguments));
            }
            packet.touches = &work.touches;
            // Without the check, it is not known whether it communicates.
            if work.communicates || !checks.has(Check::Fence) {
                packet.order = order.communicating();
            }
            if !checks.has(Check::Fence) {
                packet.touches = &[];
            }
        }
        let report = visibility.retire(&self.driver.memory, &packet)?;
        Some(Mistake::new(Check::Fence, report))
    }
}
