//! Queues whose packets the program reads itself.

use std::ptr;
use std::sync::atomic::{AtomicU16, Ordering};

use hsa_sys::hsa_queue_t;

use super::indices::QueueIndices;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::handle::owned_handle;
use crate::binding::packet::Packet;
use crate::binding::process;
use crate::binding::region::Region;
use crate::binding::signal::Signal;
use crate::binding::table::call_value;

/// A ring of AQL packets that kernels or other code fill, through its C handle, and that the program
/// reads itself.
#[derive(Debug)]
pub struct SoftQueue {
    raw: *mut hsa_queue_t,
    /// `None` if the queue was made elsewhere.
    _doorbell: Option<Signal>,
}

// SAFETY: the queue belongs to no thread, and reading a packet takes `&mut`.
unsafe impl Send for SoftQueue {}
// SAFETY: as for `Send`.
unsafe impl Sync for SoftQueue {}

owned_handle!(SoftQueue, *mut hsa_queue_t);

impl SoftQueue {
    /// Creates a queue of `size` slots in `region`, whose producers store to `doorbell`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) unless the size is a power of two, and the
    /// region has room.
    ///
    /// # Safety
    ///
    /// The host can write the region's memory, as it can that of a CPU's regions.
    #[doc(alias = "hsa_soft_queue_create")]
    pub unsafe fn new(region: Region, size: u32, doorbell: &Signal) -> Result<Self> {
        let (kind, mut raw) = (hsa_sys::HSA_QUEUE_TYPE_MULTI.0, ptr::null_mut());
        let features = hsa_sys::HSA_QUEUE_FEATURE_AGENT_DISPATCH.0;
        let (region, bell) = (region.as_raw(), doorbell.as_raw());
        // SAFETY: the caller vouches for the region, and the queue keeps the signal.
        unsafe {
            call!(hsa_soft_queue_create(
                region, size, kind, features, bell, &mut raw
            ))
        }?;
        let _doorbell = Some(doorbell.clone());
        Ok(Self { raw, _doorbell })
    }

    /// Takes ownership of a C handle.
    ///
    /// # Safety
    ///
    /// `raw` is a live soft queue, which nothing else reads or destroys.
    pub unsafe fn from_raw(raw: *mut hsa_queue_t) -> Self {
        let _doorbell = None;
        Self { raw, _doorbell }
    }

    /// Its read and write indices.
    pub fn indices(&self) -> QueueIndices<'_> {
        // SAFETY: they borrow the queue.
        unsafe { QueueIndices::new(self.raw) }
    }

    /// Takes the next packet, if it has been written. Moving the read index past it has `order`.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_queue_store_read_index_relaxed")]
    #[doc(alias = "hsa_queue_store_read_index_screlease")]
    pub fn pop(&mut self, order: Ordering) -> Result<Option<Packet>> {
        const EMPTY: u16 = hsa_sys::HSA_PACKET_TYPE_INVALID.0 as u16;
        let (raw, index) = (self.raw, self.indices().load_read(Ordering::Relaxed)?);
        // SAFETY: the slot is in the ring. Producers store its header last and atomically, and
        // leave it alone until the read index has moved.
        unsafe {
            let ring = (*raw).base_address.cast::<[u64; 8]>();
            let slot = ring.add((index % u64::from((*raw).size)) as usize);
            let header = AtomicU16::from_ptr(slot.cast());
            if header.load(Ordering::Acquire) & 0xff == EMPTY {
                return Ok(None);
            }
            let packet = Packet(slot.read());
            header.store(EMPTY, Ordering::Release);
            match order {
                Ordering::Relaxed => {
                    call_value!(hsa_queue_store_read_index_relaxed(raw, index + 1))
                }
                _ => call_value!(hsa_queue_store_read_index_screlease(raw, index + 1)),
            }?;
            Ok(Some(packet))
        }
    }
}

impl Drop for SoftQueue {
    fn drop(&mut self) {
        if process::may_free() {
            // SAFETY: the queue is ours, and whoever gave it to a producer promised to keep it.
            let _ = unsafe { call!(hsa_queue_destroy(self.raw)) };
        }
    }
}
