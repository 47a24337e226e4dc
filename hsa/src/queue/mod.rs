//! Queues: the public API, over the native queue that it wraps.
//!
//! | Module | Job |
//! | --- | --- |
//! | `pool` | Creates native queues, and reuses them. |
//! | `ring` | Knows which of a queue's packets have finished. It defines *ticket* and *flush*. |
//! | `reservation` | Adds packets to a queue, under its lock. |
//! | `order` | Chooses a launch's barrier bit and acquire fence. |
//! | `barrier` | Makes a queue wait for signals, copies and other queues. |
//! | `native`, `packet`, `kernargs`, `prefetch` | Write the memory that the GPU reads. |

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
    /// Returns a builder for a new [`Queue`] on this GPU.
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
    /// Sets how many packets can be unfinished at once. The default is 128.
    ///
    /// The size is rounded up to a power of two, and to the GPU's minimum.
    pub fn size(mut self, packets: u32) -> Self {
        self.size = packets;
        self
    }

    /// Sets whether launches and barriers record [`Timestamps`](crate::Timestamps), which
    /// [`Completion::timestamps`] returns. The default is `false`.
    #[doc(
        alias = "hsa_amd_profiling_set_profiler_enabled",
        alias = "CL_QUEUE_PROFILING_ENABLE"
    )]
    pub fn profiling(mut self, enabled: bool) -> Self {
        self.profiling = enabled;
        self
    }

    /// Sets whether a launch may start before earlier ones have finished, if neither writes a
    /// buffer that the other uses. The default is `false`.
    ///
    /// Barriers, [packets of your own](Queue::submit_packet) and launches with an
    /// [`Address`](crate::Address) argument stay in order with everything. Kernels that share only
    /// a global variable are not ordered.
    #[doc(alias = "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE")]
    pub fn overlap(mut self, enabled: bool) -> Self {
        self.overlap = enabled;
        self
    }

    /// Creates the queue.
    ///
    /// It reuses the native queue of a dropped `Queue` with the same size and profiling, if one is
    /// idle. If eight of those are still busy, it waits briefly for the oldest.
    ///
    /// # Errors
    ///
    /// - [`Error::NotAGpu`] if the agent is not a GPU.
    /// - [`Error::QueueTooLarge`] if the size is over [`Agent::max_queue_size`].
    /// - [`Error::TooManyQueues`] if the process has 100 queues on the GPU, and none can be reused.
    /// - [`Error::OutOfMemory`] if there is no host memory for the queue's kernargs.
    #[doc(
        alias = "hsa_queue_create",
        alias = "hipStreamCreate",
        alias = "clCreateCommandQueue"
    )]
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

/// An in-order stream of launches and barriers on one GPU, like a HIP stream.
///
/// Any number of threads can submit to it. Submitting blocks while the queue is full. Dropping it
/// never blocks: unfinished work runs on, and the native queue is kept for a later `Queue`, not
/// destroyed.
///
/// # Examples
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
#[doc(
    alias = "hsa_queue_t",
    alias = "hsa_queue_destroy",
    alias = "hipStream_t",
    alias = "hipStreamDestroy",
    alias = "cl_command_queue",
    alias = "stream"
)]
pub struct Queue {
    pub(crate) ring: &'static Ring,
}

impl Queue {
    /// Returns the native queue.
    ///
    /// Do not write packets to it, move its indices or destroy it; use [`Queue::submit_packet`]
    /// instead. If you change a setting such as its priority, change it back before you drop the
    /// queue, or a later `Queue` inherits it.
    pub fn as_raw(&self) -> *mut hsa_queue_t {
        self.ring.native.as_raw()
    }

    /// Returns the GPU that runs the packets.
    pub fn agent(&self) -> Agent {
        self.ring.gpu
    }

    /// Returns how many packets can be unfinished at once.
    pub fn size(&self) -> u32 {
        self.ring.size
    }

    /// Returns a builder for a launch of `kernel`. Give it a grid and arguments, and then call
    /// [`Launch::submit`].
    #[inline]
    pub fn launch<'a>(&'a self, kernel: &'a Kernel) -> Launch<'a> {
        Launch::new(self, kernel)
    }

    /// Makes later work on this queue wait until all the `dependencies` are met. The host does not
    /// wait for them.
    ///
    /// A [`Completion`] is met when its work has finished. If that work fails, so does this queue.
    /// A [`Signal`](crate::Signal) is met when it is 0, and must stay 0 until the barrier has
    /// passed. Work that shares a buffer is ordered without a barrier.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`] if this queue has failed, or a dependency already has.
    ///
    /// # Examples
    ///
    /// ```
    /// # let (producer, consumer) = (samples::queue(), samples::queue());
    /// # samples::launch_nothing(&producer);
    /// let produced = producer.flush()?; // hipEventRecord
    /// consumer.barrier_and([&produced])?; // hipStreamWaitEvent
    /// consumer.synchronize()?;
    /// assert!(produced.is_done()?);
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(
        alias = "hsa_barrier_and_packet_t",
        alias = "hipStreamWaitEvent",
        alias = "clEnqueueBarrierWithWaitList"
    )]
    pub fn barrier_and<'a>(
        &self,
        dependencies: impl IntoIterator<Item: Into<Dependency<'a>>>,
    ) -> Result<Completion> {
        Barrier::all(self.ring, dependencies.into_iter().map(Into::into))
    }

    /// Makes later work on this queue wait until any one of the `dependencies` is met.
    ///
    /// They are met as for [`Queue::barrier_and`]. If they all fail, so does this queue.
    ///
    /// # Errors
    ///
    /// - [`Error::NothingToWaitFor`] if there are no dependencies.
    /// - [`Error::TooManyDependencies`] if there are more than five.
    /// - [`Error::Fault`] if this queue has failed, or all the dependencies already have.
    #[doc(alias = "hsa_barrier_or_packet_t")]
    pub fn barrier_or<'a>(
        &self,
        dependencies: impl IntoIterator<Item: Into<Dependency<'a>>>,
    ) -> Result<Completion> {
        Barrier::any(self.ring, dependencies.into_iter().map(Into::into))
    }

    /// Submits an AQL packet that you have built yourself.
    ///
    /// The queue sets the packet's barrier bit and replaces its completion signal. The fence scopes
    /// stay as you set them.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidPacket`] if the packet's type is `HSA_PACKET_TYPE_INVALID`.
    /// - [`Error::Fault`] if this queue has failed.
    ///
    /// # Safety
    ///
    /// The packet is not checked, and nothing is kept alive for it. Its code, arguments, signals
    /// and buffers must be valid on this GPU until it has finished, and for ever if it fails.
    /// Buffers do not know of it, so you must order it against other queues, copies and the
    /// host's slices. The conditions of [`Launch::submit`] apply too.
    #[doc(
        alias = "hsa_queue_load_read_index_scacquire",
        alias = "hsa_queue_store_write_index_screlease"
    )]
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

    /// Returns a completion for everything submitted so far, like recording a HIP event. This never
    /// blocks.
    ///
    /// Most launches carry no completion signal. A *flush* adds one after them, with a system-scope
    /// release fence. A wait adds a flush by itself, but only at the end of the queue. Flushing
    /// earlier has three effects on the work so far:
    ///
    /// - A wait for it does not also wait for later launches. This matters if one of those is long,
    ///   or waits for the host.
    /// - It does not fail if a later launch stops the queue.
    /// - The first [`Completion::is_done`] after it has ended returns `true`.
    ///
    /// The completion has no timestamps; use those of the launches.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`] if the queue's work is already known to have failed.
    #[doc(alias = "hipEventRecord", alias = "clEnqueueMarkerWithWaitList")]
    pub fn flush(&self) -> Result<Completion> {
        process::check_not_forked()?;
        let last = self.ring.last();
        last.iter().try_for_each(|last| last.event().map(drop))?;
        Ok(Completion::new(last))
    }

    /// Blocks until everything submitted so far has finished.
    ///
    /// # Errors
    ///
    /// As for [`Completion::wait`].
    #[doc(alias = "hipStreamSynchronize", alias = "clFinish")]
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

// Programs written against the first release may rely on these auto traits.
const _: () = {
    const fn is_unwind_safe<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    is_unwind_safe::<(Queue, Completion, Dependency<'_>)>()
};
