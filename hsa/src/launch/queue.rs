//! Queues: streams of launches and barriers, over a ring.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hsa_sys::hsa_queue_t;
use once_cell::sync::OnceCell;

use super::context::Context;
use super::error::{Error, Result};
use super::ring::hardware::{QueueFacts, RingKind};
use super::ring::progress::Ring;
use super::ring::settings::{RingSettings, check_cu_mask};
use super::service::output::Output;
use super::service::server::start_services;
use super::service::state::Services;
use super::sync::health::check_not_forked;
use super::track::usage::Tracked;
use super::work::barrier::{Barrier, Dependency};
use super::work::completion::Completion;
use super::work::item::{Work, after_all};
use crate::binding::{Agent, Command, Packet, Priority, RuntimeError};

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
    settings: RingSettings,
}

/// # Queues
impl Agent {
    /// Returns a builder for a new [`Queue`] on this GPU.
    pub fn queue(&self) -> QueueBuilder {
        QueueBuilder {
            gpu: *self,
            size: DEFAULT_SIZE,
            profiling: false,
            settings: RingSettings::default(),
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
    #[doc(alias = "CL_QUEUE_PROFILING_ENABLE")]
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
        self.settings.overlap = enabled;
        self
    }

    /// Sets how urgent the queue's kernels are, beside those of other queues on the GPU. The default
    /// is [`Priority::Normal`].
    #[doc(alias = "hipStreamCreateWithPriority")]
    pub fn priority(mut self, priority: Priority) -> Self {
        self.settings.priority = priority;
        self
    }

    /// Keeps the queue's kernels to the compute units whose bits are set. By default they use all.
    ///
    /// Consecutive bits go round the GPU's [dies](Agent::dies), and then its shader engines. Each
    /// die needs one. From gfx10 on, bits 2n and 2n + 1 must be equal. `HSA_CU_MASK` must not
    /// be set as well.
    #[doc(alias = "hipExtStreamCreateWithCUMask")]
    pub fn cu_mask(mut self, mask: &[u32]) -> Self {
        self.settings.cu_mask = Some(mask.to_vec());
        self
    }

    /// Creates the queue.
    ///
    /// If eight dropped queues of the same size are still busy, it waits briefly for the oldest.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) if the agent is not a GPU.
    /// - [`Error::QueueTooLarge`] if the size is over [`Agent::max_queue_size`].
    /// - [`RuntimeError::InvalidCuMask`] if the GPU cannot run on those compute units.
    /// - [`Error::TooManyQueues`] if 100 queues on this GPU are in use or still running work.
    /// - [`Error::OutOfMemory`] if there is no host memory for the queue's kernargs.
    #[doc(alias = "hipStreamCreate", alias = "clCreateCommandQueue")]
    pub fn build(self) -> Result<Queue> {
        self.gpu.require_gpu()?;
        let (requested, limit) = (self.size, self.gpu.max_queue_size()?);
        // ROCr's header promises this rounding, but the library refuses instead.
        let size = (requested.max(self.gpu.min_queue_size()?))
            .checked_next_power_of_two()
            .filter(|&size| size <= limit)
            .ok_or(Error::QueueTooLarge { requested, limit })?;
        if let Some(mask) = &self.settings.cu_mask {
            check_cu_mask(self.gpu, mask)?;
        }
        let kind = RingKind {
            gpu: self.gpu,
            size,
            profiling: self.profiling,
        };
        let (ring, facts) = Context::get()?.rings.acquire(kind, &self.settings)?;
        let services = OnceCell::new();
        Ok(Queue {
            ring,
            facts,
            services,
        })
    }
}

/// An in-order stream of launches and barriers on one GPU, like a HIP stream.
///
/// Any number of threads can submit to it. Submitting blocks while the queue is full. Dropping it
/// never blocks: unfinished work runs on, and the hardware queue is given back after that.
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
#[doc(
    alias = "hipStream_t",
    alias = "hipStreamDestroy",
    alias = "cl_command_queue",
    alias = "stream"
)]
pub struct Queue {
    pub(crate) ring: &'static Ring,
    pub(crate) facts: QueueFacts,
    services: OnceCell<Arc<Services>>,
}

impl Queue {
    /// Returns the hardware queue's C handle, valid while this queue lives.
    ///
    /// Do not write packets to it, move its indices or destroy it; use [`Queue::submit_packet`]
    /// instead. You may change its settings.
    pub fn as_raw(&self) -> *mut hsa_queue_t {
        self.ring.is_exposed.store(true, Ordering::Relaxed);
        self.facts.address.as_ptr()
    }

    /// The queue's services, which start when they are first needed.
    pub(crate) fn services(&self) -> Result<&Services> {
        check_not_forked()?;
        Ok(self
            .services
            .get_or_try_init(|| start_services(self.ring))?)
    }

    /// Returns the GPU that runs the packets.
    pub fn agent(&self) -> Agent {
        self.ring.kind.gpu
    }

    /// Returns how many packets can be unfinished at once.
    pub fn size(&self) -> u32 {
        self.ring.kind.size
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
    #[doc(alias = "hipStreamWaitEvent", alias = "clEnqueueBarrierWithWaitList")]
    pub fn barrier_and<'a>(
        &self,
        dependencies: impl IntoIterator<Item: Into<Dependency<'a>>>,
    ) -> Result<Completion> {
        Barrier::new(self.ring).all(dependencies.into_iter().map(Into::into))
    }

    /// Makes later work on this queue wait until any one of the `dependencies` is met.
    ///
    /// They are met as for [`Queue::barrier_and`]. If they all fail, so does this queue.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::NothingToWaitFor`](crate::RuntimeError::NothingToWaitFor) if there are no dependencies.
    /// - [`RuntimeError::TooManyDependencies`](crate::RuntimeError::TooManyDependencies) if there are more than five.
    /// - [`Error::Fault`] if this queue has failed, or all the dependencies already have.
    pub fn barrier_or<'a>(
        &self,
        dependencies: impl IntoIterator<Item: Into<Dependency<'a>>>,
    ) -> Result<Completion> {
        Barrier::new(self.ring).any(dependencies.into_iter().map(Into::into))
    }

    /// Submits an AQL packet that you have built yourself.
    ///
    /// The queue sets the packet's barrier bit and replaces its completion signal. The fence scopes
    /// stay as you set them.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::InvalidPacket`](crate::RuntimeError::InvalidPacket) if the packet's type is `HSA_PACKET_TYPE_INVALID`.
    /// - [`Error::Fault`] if this queue has failed.
    ///
    /// # Safety
    ///
    /// The packet is not checked, and nothing is kept alive for it. Its code, arguments, signals
    /// and buffers must be valid on this GPU until it has finished, and for ever if it fails.
    /// Buffers do not know of it, so you must order it against other queues, copies and the
    /// host's slices. The conditions of [`Launch::submit`](crate::Launch::submit) apply too.
    pub unsafe fn submit_packet(&self, packet: Packet) -> Result<Completion> {
        // The GPU would wait for ever for such a packet to be written.
        if packet.command() == Command::Invalid {
            return Err(Error::Runtime(RuntimeError::InvalidPacket));
        }
        let mut slot = self.ring.reserve(1)?;
        slot.flush_earlier()?;
        slot.note_gate([]);
        // SAFETY: the caller vouches for the packet.
        unsafe { slot.push_other(packet, true) };
        slot.commit().map(Completion::from)
    }

    /// Returns a completion for everything submitted so far, like recording a HIP event. This never
    /// blocks.
    ///
    /// The completion has no timestamps; use those of the launches.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`] if the queue's work is already known to have failed.
    #[doc(alias = "hipEventRecord", alias = "clEnqueueMarkerWithWaitList")]
    pub fn flush(&self) -> Result<Completion> {
        check_not_forked()?;
        let last = Work::last_of(self.ring);
        if let Some(work @ Work::Packet { ticket, .. }) = &last {
            self.ring.signal(*ticket)?;
            work.progress().transpose()?;
        }
        Ok(Completion::new(last))
    }

    /// Blocks until everything submitted so far has finished.
    ///
    /// # Errors
    ///
    /// As for [`Completion::wait`].
    #[doc(alias = "hipStreamSynchronize", alias = "clFinish")]
    pub fn synchronize(&self) -> Result<()> {
        check_not_forked()?;
        Work::last_of(self.ring).map_or(Ok(()), |last| last.wait())
    }
}

/// # `printf`
impl Queue {
    /// Sends what this queue's kernels print to `sink`, instead of standard output and error.
    ///
    /// The sink is called with the text of one `printf` at a time, on a thread of its own. It has received
    /// all of a launch's text by the time that a wait for that launch returns. It is dropped once
    /// the queue has been dropped and its last launch has ended.
    ///
    /// The sink must not use this queue or wait for its work, which may be waiting for the sink.
    ///
    /// # Errors
    ///
    /// [`Error::Thread`] if the thread that serves the queue's kernels cannot start.
    ///
    /// # Examples
    ///
    /// ```
    /// # let gpu = hsa::Runtime::get()?.first_gpu()?;
    /// let queue = gpu.queue().build()?;
    /// queue.set_output(|output| match output {
    ///     hsa::Output::Stdout(text) => eprint!("[gpu] {}", String::from_utf8_lossy(text)),
    ///     other => eprintln!("{other:?}"),
    /// })?;
    /// # Ok::<(), hsa::Error>(())
    /// ```
    pub fn set_output(&self, sink: impl FnMut(Output<'_>) + Send + 'static) -> Result<()> {
        self.services()?.set_sink(Box::new(sink));
        Ok(())
    }

    /// Sets how many bytes of `printf` records each later launch has room for. The default is
    /// 4 MiB.
    ///
    /// A record holds a call's arguments, not its text. If a launch may have lost records, the sink
    /// gets [`Output::Truncated`]. HIP's `printf` has no such limit, unless it was built with
    /// `-mprintf-kind=buffered`.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`] if `bytes` is over 1 GiB.
    /// - [`Error::Thread`] if the thread that serves the queue's kernels cannot start.
    #[doc(alias = "hipLimitPrintfFifoSize")]
    pub fn set_printf_capacity(&self, bytes: usize) -> Result<()> {
        self.services()?.set_printf_capacity(bytes)
    }
}

/// # Device-side `malloc`
impl Agent {
    /// Limits the memory that `malloc` in this GPU's kernels can hold. Past the limit, `malloc`
    /// returns null. By default it can take all of the GPU's memory.
    ///
    /// Blocks over 3 KiB count in whole 4 KiB pages. Smaller blocks fall into 16 size classes, and
    /// come from slabs of 2 MiB. Each class in use takes at least one slab, and slabs are never
    /// freed.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) if the agent is not a GPU.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if it has no room for the heap's 128 KiB
    ///   of state.
    #[doc(alias = "hipLimitMallocHeapSize")]
    pub fn set_heap_limit(&self, bytes: usize) -> Result<()> {
        Context::get()?.heaps.of(*self)?.set_limit(bytes);
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let services = self.services.take();
        // In a forked child, a thread that no longer exists may hold the services' locks.
        let Ok(context) = Context::get() else {
            return std::mem::forget(services);
        };
        let last = Work::last_of(self.ring).filter(|last| !last.has_succeeded());
        context.rings.release(self.ring);
        after_all(last.as_slice(), move || {
            services.iter().for_each(|services| services.close());
            context.hub.events.clean_up(|| context.rings.reap());
        });
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("gpu", &self.agent())
            .field("size", &self.size())
            .field("raw", &self.facts.address)
            .finish_non_exhaustive()
    }
}
