//! Queues.

mod barrier;
mod kernargs;
mod native;
mod order;
mod packet;
mod pool;
mod prefetch;
mod reservation;
mod ring;

use hsa_sys::hsa_queue_t;

pub(crate) use barrier::Barrier;
pub use barrier::Dependency;
pub(crate) use order::{Hazard, note_outside_write};
pub use packet::Packet;
pub(crate) use pool::has_unfinished_work;
pub(crate) use reservation::Reservation;
pub(crate) use ring::Ring;

use crate::sync::Deadline;
use crate::{Agent, Completion, Error, Kernel, Launch, Result, process};

const DEFAULT_SIZE: u32 = 128;

/// The settings of a new [`Queue`], from [`Agent::queue`].
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let queue = gpu.queue().size(1024).profiling(true).build()?;
/// assert_eq!(queue.size(), 1024);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the queue"]
pub struct QueueBuilder {
    gpu: Agent,
    size: u32,
    profiling: bool,
    overlap: bool,
}

/// # Queues
impl Agent {
    /// Starts to describe a queue on this GPU.
    pub fn queue(&self) -> QueueBuilder {
        QueueBuilder {
            gpu: *self,
            size: DEFAULT_SIZE,
            profiling: false,
            overlap: false,
        }
    }
}

impl QueueBuilder {
    /// How many packets can be unfinished at once: 128 unless set. It is rounded up to a power of
    /// two, and to the GPU's minimum.
    pub fn size(mut self, packets: u32) -> Self {
        self.size = packets;
        self
    }

    /// Whether packets record [`Timestamps`](crate::Timestamps).
    pub fn profiling(mut self, enabled: bool) -> Self {
        self.profiling = enabled;
        self
    }

    /// Whether a launch may start before earlier ones have finished, if their buffers do not
    /// conflict. Off unless set.
    ///
    /// Barriers, packets of your own and launches with an [`Address`](crate::Address) argument
    /// stay in order with everything. Kernels that share a global variable are not ordered.
    pub fn overlap(mut self, enabled: bool) -> Self {
        self.overlap = enabled;
        self
    }

    /// Creates the queue, or takes over the native queue of a dropped one. If eight dropped ones
    /// are still busy, this waits a moment for the oldest.
    ///
    /// # Errors
    ///
    /// [`Error::NotAGpu`], [`Error::QueueTooLarge`] or [`Error::TooManyQueues`].
    pub fn build(self) -> Result<Queue> {
        self.gpu.require_gpu()?;
        let (requested, limit) = (self.size, self.gpu.max_queue_size()?);
        // ROCr's header promises this rounding, but the library refuses instead.
        let size = (requested.max(self.gpu.min_queue_size()?))
            .checked_next_power_of_two()
            .filter(|&size| size <= limit)
            .ok_or(Error::QueueTooLarge { requested, limit })?;
        let ring = pool::acquire(self.gpu, size, self.profiling)?;
        ring.reset(self.overlap);
        Ok(Queue { ring })
    }
}

/// An in-order stream of launches and barriers on one GPU. Any number of threads can submit.
///
/// Submitting blocks while the queue is full. Dropping never does: unfinished work runs on, and
/// the native queue then serves a later `Queue` of the same settings.
///
/// ```
/// # let (gpu, iota) = (samples::gpu(), samples::kernel("iota"));
/// let queue = gpu.queue().build()?;
/// let mut values = gpu.zeroed::<u32>(1024)?;
/// let launch = queue.launch(&iota).grid(hsa::Grid::covering(1024, 64)?).arg(&mut values);
/// // SAFETY: `iota` writes one element for each work-item.
/// unsafe { launch.submit() }?;
/// queue.synchronize()?;
/// assert_eq!(values.to_vec()?[1023], 1023);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Debug)]
pub struct Queue {
    pub(crate) ring: &'static Ring,
}

impl Queue {
    /// The native queue. Do not write packets to it, move its indices or destroy it: use
    /// [`Queue::submit_packet`]. Undo a setting such as its priority before you drop the queue,
    /// or a later `Queue` inherits it.
    pub fn as_raw(&self) -> *mut hsa_queue_t {
        self.ring.native.as_raw()
    }

    /// The GPU that runs the packets.
    pub fn agent(&self) -> Agent {
        self.ring.gpu
    }

    /// How many packets can be unfinished at once.
    pub fn size(&self) -> u32 {
        self.ring.size
    }

    /// Starts to describe a launch of `kernel`.
    #[inline]
    pub fn launch<'a>(&'a self, kernel: &'a Kernel) -> Launch<'a> {
        Launch::new(self, kernel)
    }

    /// Holds back later packets until all the `dependencies` are met.
    ///
    /// Work that shares a buffer is ordered without this. If a dependency fails, so does this
    /// queue. A [`Signal`](crate::Signal) is met when it is 0, and must stay so until the barrier
    /// has passed.
    pub fn barrier_and<'a>(
        &self,
        dependencies: impl IntoIterator<Item: Into<Dependency<'a>>>,
    ) -> Result<Completion> {
        Barrier::all(self.ring, dependencies.into_iter().map(Into::into))
    }

    /// Holds back later packets until one of the `dependencies`, one to five of them, is met.
    /// If they all fail, so does this queue.
    pub fn barrier_or<'a>(
        &self,
        dependencies: impl IntoIterator<Item: Into<Dependency<'a>>>,
    ) -> Result<Completion> {
        Barrier::any(self.ring, dependencies.into_iter().map(Into::into))
    }

    /// Submits a packet of your own. The queue sets its barrier bit and its completion signal.
    ///
    /// # Safety
    ///
    /// The packet is not checked, and nothing is kept alive for it. Its code, arguments, signals
    /// and buffers must be valid on this GPU until it has finished, and for ever if it fails.
    /// Buffers do not know of it, so you must order it against other queues, copies and the
    /// host's slices. Otherwise as for [`Launch::submit`].
    pub unsafe fn submit_packet(&self, packet: Packet) -> Result<Completion> {
        // The GPU would wait for ever for such a packet to be written.
        if packet.kind() == packet::KIND_INVALID {
            return Err(Error::InvalidPacket);
        }
        let mut slot = self.ring.reserve(1)?;
        slot.flush_earlier()?;
        // SAFETY: the caller vouches for the packet.
        unsafe { slot.push_other(packet, true) };
        slot.commit()
    }

    /// Returns the completion of everything submitted so far. This never blocks.
    ///
    /// A wait for any of that work will not wait for later launches. Call this before you launch
    /// a long kernel, or one that waits for the host, if you need earlier results meanwhile.
    /// That work also survives a later launch's queue fault, and is seen to be done at the first
    /// poll after it ends.
    ///
    /// # Errors
    ///
    /// The [`Fault`](crate::Fault) that ended the last packet.
    #[doc(alias = "hipEventRecord")]
    pub fn flush(&self) -> Result<Completion> {
        process::check_not_forked()?;
        let last = self.ring.last();
        last.iter().try_for_each(|last| last.event().map(drop))?;
        Ok(Completion::new(last))
    }

    /// Sleeps until everything submitted so far has finished.
    #[doc(alias = "hipStreamSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        process::check_not_forked()?;
        (self.ring.last()).map_or(Ok(()), |last| last.wait(Deadline::NEVER))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        pool::release(self.ring);
    }
}

const _: () = {
    const fn is_unwind_safe<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    is_unwind_safe::<(Queue, Completion, Dependency<'_>)>()
};
