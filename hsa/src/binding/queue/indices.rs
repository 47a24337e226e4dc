//! A queue's read and write indices.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

use hsa_sys::hsa_queue_t;

use crate::binding::error::Result;
use crate::binding::process;
use crate::binding::table::call_value;

/// The indices of a [`HardwareQueue`](crate::HardwareQueue) or a [`SoftQueue`](crate::SoftQueue),
/// for a producer with a protocol of its own.
///
/// Each counts packets from 0, and never wraps round. Where HSA lacks an ordering, a stronger one is
/// used. The methods have only the [common errors](crate::RuntimeError).
#[derive(Clone, Copy, Debug)]
pub struct QueueIndices<'queue> {
    raw: *mut hsa_queue_t,
    queue: PhantomData<&'queue hsa_queue_t>,
}

#[expect(clippy::missing_errors_doc, reason = "the type lists them")]
impl QueueIndices<'_> {
    /// # Safety
    ///
    /// The queue outlives the result.
    #[inline]
    pub(super) unsafe fn new(raw: *mut hsa_queue_t) -> Self {
        let queue = PhantomData;
        Self { raw, queue }
    }

    #[inline]
    fn usable(self) -> Result<*mut hsa_queue_t> {
        process::check_not_forked().map(|()| self.raw)
    }

    /// How many packets the consumer has read.
    #[doc(alias = "hsa_queue_load_read_index_relaxed")]
    #[doc(alias = "hsa_queue_load_read_index_scacquire")]
    #[inline]
    pub fn load_read(self, order: Ordering) -> Result<u64> {
        let raw = self.usable()?;
        // SAFETY: the queue is live.
        Ok(unsafe {
            match order {
                Relaxed => call_value!(hsa_queue_load_read_index_relaxed(raw)),
                _ => call_value!(hsa_queue_load_read_index_scacquire(raw)),
            }
        }?)
    }

    /// How many slots producers have reserved.
    #[doc(alias = "hsa_queue_load_write_index_relaxed")]
    #[doc(alias = "hsa_queue_load_write_index_scacquire")]
    #[inline]
    pub fn load_write(self, order: Ordering) -> Result<u64> {
        let raw = self.usable()?;
        // SAFETY: the queue is live.
        Ok(unsafe {
            match order {
                Relaxed => call_value!(hsa_queue_load_write_index_relaxed(raw)),
                _ => call_value!(hsa_queue_load_write_index_scacquire(raw)),
            }
        }?)
    }

    /// Sets the write index.
    ///
    /// # Safety
    ///
    /// As for [`add_write`](Self::add_write). The index does not go back, and the queue has no
    /// other producer.
    #[doc(alias = "hsa_queue_store_write_index_relaxed")]
    #[doc(alias = "hsa_queue_store_write_index_screlease")]
    #[inline(always)]
    pub unsafe fn store_write(self, index: u64, order: Ordering) -> Result<()> {
        let raw = self.usable()?;
        // SAFETY: the queue is live, and the caller vouches for the index.
        Ok(unsafe {
            match order {
                Relaxed => call_value!(hsa_queue_store_write_index_relaxed(raw, index)),
                _ => call_value!(hsa_queue_store_write_index_screlease(raw, index)),
            }
        }?)
    }

    /// Reserves `count` slots, even if they are not free yet, and returns the first one's index.
    ///
    /// # Safety
    ///
    /// All the queue's producers move the index atomically. The caller writes each slot, but only
    /// once it is less than the queue's size ahead of the read index.
    #[doc(alias = "hsa_queue_add_write_index_relaxed")]
    #[doc(alias = "hsa_queue_add_write_index_scacquire")]
    #[doc(alias = "hsa_queue_add_write_index_screlease")]
    #[doc(alias = "hsa_queue_add_write_index_scacq_screl")]
    pub unsafe fn add_write(self, count: u64, order: Ordering) -> Result<u64> {
        let raw = self.usable()?;
        // SAFETY: the queue is live, and the caller vouches for its producers.
        Ok(unsafe {
            match order {
                Relaxed => call_value!(hsa_queue_add_write_index_relaxed(raw, count)),
                Acquire => call_value!(hsa_queue_add_write_index_scacquire(raw, count)),
                Release => call_value!(hsa_queue_add_write_index_screlease(raw, count)),
                _ => call_value!(hsa_queue_add_write_index_scacq_screl(raw, count)),
            }
        }?)
    }

    /// Sets the write index to `new` if it is `old`, and returns the previous one.
    ///
    /// # Safety
    ///
    /// As for [`add_write`](Self::add_write), and the index does not go back.
    #[doc(alias = "hsa_queue_cas_write_index_relaxed")]
    #[doc(alias = "hsa_queue_cas_write_index_scacquire")]
    #[doc(alias = "hsa_queue_cas_write_index_screlease")]
    #[doc(alias = "hsa_queue_cas_write_index_scacq_screl")]
    pub unsafe fn compare_and_swap_write(self, old: u64, new: u64, order: Ordering) -> Result<u64> {
        let raw = self.usable()?;
        // SAFETY: the queue is live, and the caller vouches for its producers.
        Ok(unsafe {
            match order {
                Relaxed => call_value!(hsa_queue_cas_write_index_relaxed(raw, old, new)),
                Acquire => call_value!(hsa_queue_cas_write_index_scacquire(raw, old, new)),
                Release => call_value!(hsa_queue_cas_write_index_screlease(raw, old, new)),
                _ => call_value!(hsa_queue_cas_write_index_scacq_screl(raw, old, new)),
            }
        }?)
    }
}
