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
    pub mistake: Option<Mistake>,
}

impl Work {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            touches: Vec::new(),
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
        let (destination, source) = match subject {
            Subject::Launch { .. } => return Err(QueueError::Trap.into()),
            Subject::Copy {
                source,
                destination,
                ..
            } => (destination, Some(source)),
            Subject::Fill { destination, .. } => (destination, None),
        };
        *has_failed = !self.driver.copy_failures.fail_calls(destination, source);
        Ok(())
    }

    fn check_fences(self, order: Retired, work: Option<&Work>) -> Option<Mistake> {
        let visibility = self.driver.visibility.as_ref()?;
        let mut packet = Packet {
            gpu: self.index,
            queue: self.queue,
            position: self.position,
            order,
            kernel: None,
            kernargs: None,
            touches: work.map_or(&[], |it| &it.touches),
        };
        if let Some(Subject::Launch {
            packet: launch,
            kernel,
            arguments,
            ..
        }) = work.map(|it| &it.subject)
        {
            if self
                .driver
                .config
                .allowed
                .checks(Some(kernel))
                .has(Check::Fence)
            {
                packet.kernel = Some(kernel);
                packet.kernargs = Some((launch.kernarg_address, arguments));
            } else {
                packet.touches = &[];
                visibility.settle();
            }
        }
        let report = visibility.retire(&self.driver.memory, &packet)?;
        Some(Mistake::new(Check::Fence, report))
    }
}
