//! A queue's life, its indices and its doorbell.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fmt, ptr};

use hsa_sys::{amd_queue_t, hsa_queue_t, hsa_signal_t, hsa_status_t};

use super::indices::QueueIndices;
use crate::binding::address::Address;
use crate::binding::agent::{Agent, DeviceKind};
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::handle::{Borrowed, owned_handle};
use crate::binding::memory::PointerInfo;
use crate::binding::packet::{Command, Packet};
use crate::binding::release::Release;
use crate::binding::status::Status;
use crate::binding::table::call_value;
use crate::binding::{attribute, callback, process};
use crate::common::lock;

/// From ROCm 6.1 on, ROCr appends each queue to a list that has no lock.
pub(in crate::binding) static CREATING: Mutex<()> = Mutex::new(());

type ErrorHandler = Box<dyn Fn(Status) + Send + Sync>;

/// A ring of AQL [packets](Packet) that a GPU runs, which takes one of the driver's queues. The
/// driver gives a process 127 for most GPUs, ROCr's own included.
///
/// Dropping it gives the driver's queue back. ROCr's memory for it is freed too if the release
/// [does that soundly](Release::destroys_queues), and if this is not a callback of ROCr's.
///
/// # Examples
///
/// ```
/// use hsa::{Condition, HardwareQueue, Packet, Signal};
///
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let queue = HardwareQueue::new(gpu, 64, |status| eprintln!("the queue stopped: {status}"))?;
/// let done = Signal::new(1)?;
/// // SAFETY: the packet names only `done`, and we keep that and the queue until it has finished.
/// unsafe { queue.submit(Packet::MARKER.completing(&done)) }?;
/// done.wait(Condition::Equal(0))?;
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[doc(alias = "hsa_queue_t")]
pub struct HardwareQueue {
    raw: *mut hsa_queue_t,
    // Copies of constant fields, which lie in uncached memory.
    packets: *mut Packet,
    doorbell: hsa_signal_t,
    size: u32,
    apertures: [u32; 2],
    /// Whether the ring may be in VRAM, as with `HSA_ALLOCATE_QUEUE_DEV_MEM=1`.
    in_device_memory: bool,
    /// Null if the queue was made elsewhere.
    on_error: *mut ErrorHandler,
}

// SAFETY: the pointers are valid on any thread, the handler is `Send` and `Sync`, and ROCr's index
// and doorbell functions are thread-safe.
unsafe impl Send for HardwareQueue {}
// SAFETY: as for `Send`.
unsafe impl Sync for HardwareQueue {}

owned_handle!(HardwareQueue, *mut hsa_queue_t);

impl HardwareQueue {
    /// Creates a queue of `size` slots, which is a power of two from [`Agent::min_queue_size`] to
    /// [`Agent::max_queue_size`].
    ///
    /// ROCr calls `on_error` on its handler thread when it has stopped the queue, as at a trap or a
    /// malformed packet. The signals of unfinished packets then never change.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] for any other agent, and [`RuntimeError::Call`] for another size,
    /// or if the driver has no queue left. Debian's ROCr 7.2 aborts then, so count your queues.
    #[doc(alias = "hsa_queue_create", alias = "hsa_queue_destroy")]
    pub fn new(
        gpu: Agent,
        size: u32,
        on_error: impl Fn(Status) + Send + Sync + 'static,
    ) -> Result<Self> {
        unsafe extern "C" fn report(
            status: hsa_status_t,
            _: *mut hsa_queue_t,
            handler: *mut c_void,
        ) {
            // SAFETY: the handler is freed only after `hsa_queue_destroy`, which waits for this.
            let handler = unsafe { &*handler.cast::<ErrorHandler>() };
            callback::run_handler(|| handler(Status::from_raw(status)));
        }

        process::check_gpus_run()?;
        gpu.require_gpu()?;
        let on_error = Box::into_raw(Box::new(Box::new(on_error) as ErrorHandler));
        let (kind, mut raw) = (hsa_sys::HSA_QUEUE_TYPE_MULTI.0, ptr::null_mut());
        let creating = lock(&CREATING);
        // SAFETY: `report` expects this handler, and `u32::MAX` leaves the segment sizes open.
        let created = unsafe {
            call!(hsa_queue_create(
                gpu.as_raw(),
                size,
                kind,
                Some(report),
                on_error.cast(),
                u32::MAX,
                u32::MAX,
                &mut raw
            ))
        };
        drop(creating);
        // SAFETY: ROCr has refused the handler, so it is still ours.
        created.inspect_err(|_| drop(unsafe { Box::from_raw(on_error) }))?;
        // SAFETY: the queue is new, and a GPU's.
        let mut queue = unsafe { Self::from_raw(raw) };
        queue.on_error = on_error;
        Ok(queue)
    }

    /// The GPU's one queue that has its hardware barriers (GWS). It lasts as long as the runtime.
    ///
    /// The whole process shares it, HIP too, so give each packet the barrier bit. An error in it
    /// aborts the process.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] for any other agent, and [`RuntimeError::Call`] if it has none.
    #[doc(alias = "HSA_QUEUE_TYPE_COOPERATIVE")]
    pub fn cooperative(gpu: Agent) -> Result<Borrowed<'static, Self>> {
        process::check_gpus_run()?;
        gpu.require_gpu()?;
        let (size, kind) = (gpu.min_queue_size()?, hsa_sys::HSA_QUEUE_TYPE_COOPERATIVE.0);
        let (mut raw, open, _creating) = (ptr::null_mut(), u32::MAX, lock(&CREATING));
        // SAFETY: there is no handler. ROCr counts references to the queue, and ours is kept.
        unsafe {
            call!(hsa_queue_create(
                gpu.as_raw(),
                size,
                kind,
                None,
                ptr::null_mut(),
                open,
                open,
                &mut raw
            ))?;
            Ok(Self::borrow_raw(raw))
        }
    }

    /// Takes ownership of a C handle.
    ///
    /// # Safety
    ///
    /// `raw` is a live queue of a GPU, which nothing else destroys, and this is no forked child.
    pub unsafe fn from_raw(raw: *mut hsa_queue_t) -> Self {
        let amd = raw.cast::<amd_queue_t>();
        // SAFETY: a GPU's queue is the start of an `amd_queue_t`, where these fields are constant.
        unsafe {
            Self {
                raw,
                packets: (*raw).base_address.cast(),
                doorbell: (*raw).doorbell_signal,
                size: (*raw).size,
                apertures: [
                    (*amd).private_segment_aperture_base_hi,
                    (*amd).group_segment_aperture_base_hi,
                ],
                in_device_memory: may_be_device_memory(Address::of((*raw).base_address)),
                on_error: ptr::null_mut(),
            }
        }
    }

    /// The number of slots.
    #[inline]
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The high halves of the private and the group apertures, which are hidden arguments on gfx8.
    #[inline]
    pub fn apertures(&self) -> [u32; 2] {
        self.apertures
    }

    /// The GPU that runs it.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::MissingFunction`] up to ROCm 6.1.
    #[doc(alias = "hsa_amd_queue_get_info")]
    pub fn agent(&self) -> Result<Agent> {
        let handle = self.attribute(hsa_sys::HSA_AMD_QUEUE_INFO_AGENT)?;
        Agent::from_raw(hsa_sys::hsa_agent_t { handle })?.ok_or(RuntimeError::NotAGpu)
    }

    /// The number by which the hardware's traces name its doorbell.
    ///
    /// # Errors
    ///
    /// As for [`agent`](Self::agent).
    pub fn doorbell_id(&self) -> Result<u64> {
        self.attribute(hsa_sys::HSA_AMD_QUEUE_INFO_DOORBELL_ID)
    }

    fn attribute(&self, key: hsa_sys::hsa_queue_info_attribute_t) -> Result<u64> {
        // SAFETY: the queue is live, and `out` has room for any attribute.
        attribute::read(|out| unsafe { call!(hsa_amd_queue_get_info(self.raw, key, out)) })
    }

    /// Its indices, with every operation and ordering.
    #[inline]
    pub fn indices(&self) -> QueueIndices<'_> {
        // SAFETY: they borrow the queue.
        unsafe { QueueIndices::new(self.raw) }
    }

    /// How many packets the GPU has read. Their slots are free, but they may still be running.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn read_index(&self) -> Result<u64> {
        self.indices().load_read(Ordering::Acquire)
    }

    /// How many slots producers have reserved.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn write_index(&self) -> Result<u64> {
        self.indices().load_write(Ordering::Acquire)
    }

    /// What the slot of `index` holds. That can be a mix of two packets while a producer writes it.
    /// A GPU overwrites the header of each packet that it has read, and leaves the rest.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// No Rust code of this process writes the slot meanwhile.
    pub unsafe fn peek(&self, index: u64) -> Result<Packet> {
        process::check_not_forked()?;
        let words: [u32; 16] = std::array::from_fn(|word| {
            // SAFETY: the word is in the ring, and the caller vouches for its writers.
            unsafe { AtomicU32::from_ptr(self.slot(index).add(word)) }.load(Ordering::Acquire)
        });
        Ok(Packet(bytemuck::cast(words)))
    }

    /// Reserves `count` consecutive slots, and returns the first one's index. Any number of threads
    /// can do this at once. The GPU stops at a reserved slot until it is [written](Self::write).
    ///
    /// # Errors
    ///
    /// [`RuntimeError::QueueFull`] if that many are not free.
    ///
    /// # Safety
    ///
    /// The queue has no other kind of producer than this and [`submit`](Self::submit). A tool
    /// that has a program's queue submits to it only in `queue_created`.
    pub unsafe fn reserve(&self, count: u32) -> Result<u64> {
        loop {
            let first = self.write_index()?;
            let end = first + u64::from(count);
            if end > self.read_index()? + u64::from(self.size) {
                return Err(RuntimeError::QueueFull);
            }
            // SAFETY: the queue is live, and its other producers move the index atomically too.
            if unsafe {
                self.indices()
                    .compare_and_swap_write(first, end, Ordering::AcqRel)
            }? == first
            {
                return Ok(first);
            }
        }
    }

    /// Fills a slot. The GPU may run the packet at once, and is sure to after the
    /// [doorbell](Self::ring_doorbell).
    ///
    /// # Safety
    ///
    /// This process has reserved the slot, and not yet written it. The packet meets the conditions
    /// of [`submit`](Self::submit).
    #[inline]
    pub unsafe fn write(&self, index: u64, packet: Packet) {
        // SAFETY: the caller vouches for the slot and the packet.
        unsafe {
            let header = self.write_body(index, packet);
            self.order_writes();
            self.write_header(index, header);
        }
    }

    /// Tells the GPU that the packets up to and including `index` are written.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// The slots up to `index` have been reserved.
    #[inline(always)]
    pub unsafe fn ring_doorbell(&self, index: u64) -> Result<()> {
        process::check_not_forked()?;
        // SAFETY: the queue is live, and the caller vouches for the index.
        Ok(unsafe { call_value!(hsa_signal_store_screlease(self.doorbell, index as i64)) }?)
    }

    /// Reserves a slot, writes `packet` and rings the doorbell. Returns the packet's index.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::QueueFull`] if no slot is free, and [`RuntimeError::InvalidPacket`] for a
    /// packet of that type.
    ///
    /// # Safety
    ///
    /// - The packet is not checked. A kernel can touch any memory that its GPU has mapped, and must
    ///   stay within memory that it may use, without a race against the host.
    /// - The queue, and all code, memory and signals that the packet uses, must live until it has
    ///   finished, or until the queue has failed and been [inactivated](Self::inactivate).
    /// - The queue has no other kind of producer than this and [`reserve`](Self::reserve). A tool
    ///   that has a program's queue submits to it only in `queue_created`.
    pub unsafe fn submit(&self, packet: Packet) -> Result<u64> {
        if packet.command() == Command::Invalid {
            return Err(RuntimeError::InvalidPacket);
        }
        // SAFETY: the slot is the one just reserved, and the caller vouches for the rest.
        unsafe {
            let index = self.reserve(1)?;
            self.write(index, packet);
            self.ring_doorbell(index).map(|()| index)
        }
    }

    /// Stops the queue for good, and gives the driver's queue back. Once this has succeeded, none
    /// of its packets touches anything.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Fault`] after a GPU fault.
    ///
    /// # Safety
    ///
    /// The queue is idle, waits at a barrier, or has reported an error. Otherwise ROCr may be about
    /// to give a kernel scratch memory, and would update a queue that is gone. Nothing is submitted
    /// to it afterwards.
    #[doc(alias = "hsa_queue_inactivate")]
    pub unsafe fn inactivate(&self) -> Result<()> {
        process::check_gpus_run()?;
        // SAFETY: the queue is live, and the caller vouches for its state.
        unsafe { call!(hsa_queue_inactivate(self.raw)) }
    }

    #[inline(always)]
    pub(super) fn slot(&self, index: u64) -> *mut u32 {
        let index = index as usize & (self.size as usize - 1);
        self.packets.wrapping_add(index).cast()
    }

    /// Writes all but the first 32 bits, and returns those. Until they are stored, the GPU takes
    /// the slot for empty.
    ///
    /// # Safety
    ///
    /// The slot is free, and ours.
    #[inline(always)]
    pub(super) unsafe fn write_body(&self, index: u64, Packet([first, body @ ..]): Packet) -> u32 {
        let slot = self.slot(index);
        // SAFETY: the slot is in the ring, and the caller vouches for it.
        unsafe {
            // Word by word: wider moves would stall on the stores that built the packet.
            for (index, word) in (1..).zip(body) {
                slot.cast::<u64>().add(index).write_volatile(word);
            }
            slot.add(1).write((first >> 32) as u32);
        }
        first as u32
    }

    /// # Safety
    ///
    /// The slot has the body of a packet that is sound to run.
    #[inline(always)]
    pub(super) unsafe fn write_header(&self, index: u64, header: u32) {
        // SAFETY: the slot is in the ring, and the GPU reads its header atomically.
        unsafe { AtomicU32::from_ptr(self.slot(index)) }.store(header, Ordering::Release);
    }

    /// The host maps VRAM write-combined, where a release store can overtake earlier stores. ROCr
    /// fences only before the doorbell, and a busy GPU reads a header without waiting for that.
    #[inline(always)]
    pub(super) fn order_writes(&self) {
        if self.in_device_memory {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: every x86-64 processor has SSE.
            unsafe {
                std::arch::x86_64::_mm_sfence();
            }
            #[cfg(not(target_arch = "x86_64"))]
            std::sync::atomic::fence(Ordering::SeqCst);
        }
    }
}

/// False only if ROCr says that a CPU owns the address: a needless fence is harmless.
fn may_be_device_memory(address: Address) -> bool {
    let owner = PointerInfo::of(address)
        .ok()
        .flatten()
        .and_then(|info| info.owner);
    owner.is_none_or(|owner| owner.kind() != DeviceKind::Cpu)
}

impl Drop for HardwareQueue {
    fn drop(&mut self) {
        // Destroying waits for ROCr's handler thread.
        if !process::may_free() || !Release::loaded().destroys_queues() || callback::is_in_handler()
        {
            // SAFETY: whoever submitted a packet promised that the queue is idle or has failed.
            let _ = unsafe { self.inactivate() };
            return;
        }
        // SAFETY: likewise, and once the call has returned, ROCr is done with the handler.
        unsafe {
            if call!(hsa_queue_destroy(self.raw)).is_ok() && !self.on_error.is_null() {
                drop(Box::from_raw(self.on_error));
            }
        }
    }
}

impl fmt::Debug for HardwareQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HardwareQueue")
            .field("raw", &self.raw)
            .field("size", &self.size)
            .field("in_device_memory", &self.in_device_memory)
            .finish_non_exhaustive()
    }
}
