//! What the GPU itself does: running the packets of compute and copy queues.

mod aql;
mod barrier;
mod blit;
mod bus;
mod dispatch;
mod execution;
mod image;
mod kernels;
mod queue;
mod sdma;
mod signal;
mod transfer;
mod work;

use kfd_sim_control::QueueError;

pub use bus::Gpu;
pub use kernels::Kernels;
pub use queue::address as queue_address;
pub use signal::meets;

use crate::memory::Fault;

/// A queue as the runtime described it to the driver.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    pub format: Format,
    pub base: u64,
    pub bytes: u64,
    pub read_index_address: u64,
    pub write_index_address: u64,
    pub save_area: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Aql,
    Sdma,
}

/// Why the packet at the head of a queue did not finish.
#[derive(Debug)]
enum Stall {
    /// It waits for a signal, for scratch, or for a test to release it.
    Waiting,
    /// Its kernel has run for a quantum, and has not ended.
    Running,
    Fault(Fault),
    Error(QueueError),
    UnknownCopyPacket(u32),
}

impl From<Fault> for Stall {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<QueueError> for Stall {
    fn from(error: QueueError) -> Self {
        Self::Error(error)
    }
}

/// Goes on only if `condition` holds; otherwise the packet is tried again later.
fn wait_until(condition: bool) -> Result<(), Stall> {
    condition.then_some(()).ok_or(Stall::Waiting)
}

/// Runs one queue's packets, in order and one at a time.
#[derive(Debug)]
pub struct Processor {
    ring: Ring,
    /// The read index: packets for AQL, bytes for SDMA.
    position: u64,
    /// How far the doorbell lets it go.
    limit: u64,
    progress: aql::Progress,
    /// Whether a copy has met a mistake, which the next signal tells.
    has_failed: bool,
}

impl Processor {
    pub fn new(ring: Ring) -> Self {
        Self {
            ring,
            position: 0,
            limit: 0,
            progress: aql::Progress::default(),
            has_failed: false,
        }
    }

    /// Runs up to a packet for each item of `turn`. Returns how many ran, or `None` if the queue
    /// failed, which has then been reported.
    pub fn run(
        &mut self,
        gpu: Gpu<'_>,
        kernels: &mut Kernels,
        doorbell: Option<u64>,
        mut turn: impl Iterator,
    ) -> Option<usize> {
        let mut packets = 0;
        let outcome = self.ring_doorbell(gpu, doorbell).and_then(|()| {
            while self.position < self.limit && turn.next().is_some() {
                let gpu = gpu.at(self.position);
                self.position = match self.ring.format {
                    Format::Aql => aql::step(gpu, &self.ring, kernels, &mut self.progress)?,
                    Format::Sdma => sdma::step(gpu, &self.ring, &mut self.has_failed)?,
                };
                packets += 1;
            }
            Ok(())
        });
        match outcome {
            Ok(()) | Err(Stall::Waiting) => return Some(packets),
            Err(Stall::Running) => return Some(packets + 1),
            Err(Stall::Fault(fault)) => gpu.raise_fault(fault),
            Err(Stall::Error(error)) => {
                if let Err(fault) = queue::raise_error(gpu, &self.ring, error) {
                    gpu.raise_fault(fault);
                }
            }
            Err(Stall::UnknownCopyPacket(header)) => crate::report(format_args!(
                "a copy queue stopped at a packet that is not simulated, with header {header:#x}"
            )),
        }
        None
    }

    fn ring_doorbell(&mut self, gpu: Gpu<'_>, value: Option<u64>) -> Result<(), Stall> {
        self.limit = match (value, self.ring.format) {
            (None, _) => return Ok(()),
            (Some(value), Format::Sdma) => value,
            // Producers can overwrite each other's value, so only the write index is reliable.
            (Some(_), Format::Aql) => gpu.load_u64(self.ring.write_index_address)?,
        };
        if let Some(visibility) = &gpu.driver.visibility {
            visibility.submitted(gpu.queue, self.limit);
        }
        Ok(())
    }
}
