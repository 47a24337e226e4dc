//! What can be changed on a hardware queue.

use super::hardware::HardwareQueue;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::feature::Feature;
use crate::binding::status::Status;

/// How urgent a queue's work is, beside that of other queues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "hsa_amd_queue_priority_t")]
pub enum Priority {
    /// Less than usual.
    Low,
    /// As a new queue's.
    #[default]
    Normal,
    /// More than usual.
    High,
}

/// # Settings
///
/// ROCr changes these without a lock, so they need the queue's only reference.
impl HardwareQueue {
    /// Sets whether packets leave [their times](crate::SignalRef::dispatch_times) in their
    /// completion signals. The GPU may notice a change only on a queue that has run nothing yet.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_profiling_set_profiler_enabled")]
    pub fn set_profiling(&mut self, enabled: bool) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe {
            call!(hsa_amd_profiling_set_profiler_enabled(
                self.as_raw(),
                enabled.into()
            ))
        }
    }

    /// Sets the queue's priority.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if the queue has stopped.
    #[doc(alias = "hsa_amd_queue_set_priority")]
    pub fn set_priority(&mut self, priority: Priority) -> Result<()> {
        let priority = match priority {
            Priority::Low => hsa_sys::HSA_AMD_QUEUE_PRIORITY_LOW,
            Priority::Normal => hsa_sys::HSA_AMD_QUEUE_PRIORITY_NORMAL,
            Priority::High => hsa_sys::HSA_AMD_QUEUE_PRIORITY_HIGH,
        };
        // SAFETY: the queue is live.
        unsafe { call!(hsa_amd_queue_set_priority(self.as_raw(), priority)) }
    }

    /// Keeps the queue's kernels to the compute units whose bits are set, or with an empty mask
    /// lets them use all. From gfx10 on, units must be chosen in pairs.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::InvalidCuMask`] if ROCr refuses the mask. It accepts one that leaves no unit.
    #[doc(alias = "hsa_amd_queue_cu_set_mask")]
    pub fn set_cu_mask(&mut self, mask: &[u32]) -> Result<()> {
        let bits = 32 * mask.len().min(MAX_MASK_WORDS) as u32;
        // SAFETY: the queue is live, and the mask has that many bits.
        let outcome = unsafe {
            call!(hsa_amd_queue_cu_set_mask(
                self.as_raw(),
                bits,
                mask.as_ptr()
            ))
        };
        outcome.or_else(|error| match error.status() {
            // It was applied, within `HSA_CU_MASK`.
            Some(status) if status.code() == hsa_sys::HSA_STATUS_CU_MASK_REDUCED.0 => Ok(()),
            Some(Status::INVALID_ARGUMENT) => Err(RuntimeError::InvalidCuMask),
            _ => Err(error),
        })
    }

    /// The compute units that the queue's kernels may use, without trailing words of zeros.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Unsupported`] without [`Feature::CuMaskQuery`].
    #[doc(alias = "hsa_amd_queue_cu_get_mask")]
    pub fn cu_mask(&self) -> Result<Vec<u32>> {
        Feature::CuMaskQuery.require()?;
        let (mut mask, bits) = (vec![0; MAX_MASK_WORDS], 32 * MAX_MASK_WORDS as u32);
        // SAFETY: the queue is live, and the mask has room for that many bits.
        unsafe {
            call!(hsa_amd_queue_cu_get_mask(
                self.as_raw(),
                bits,
                mask.as_mut_ptr()
            ))
        }?;
        while mask.pop_if(|last| *last == 0).is_some() {}
        Ok(mask)
    }
}

/// The driver takes no more than 1,024 bits.
const MAX_MASK_WORDS: usize = 32;
