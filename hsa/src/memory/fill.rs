//! Setting every element of a range.

use bytemuck::Pod;

use super::staging::{self, CHUNK};
use super::transfer::start_on_thread;
use super::{Place, SliceMut};
use crate::call::call;
use crate::sync::submit_copy;
use crate::{Completion, Result, process};

impl<T: Pod> SliceMut<'_, T> {
    /// Waits for all work on the buffer, then sets every element to `value`.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.usage.wait_to_write()?;
        // SAFETY: the range is in bounds and ours alone.
        unsafe {
            fill(
                self.span.place(),
                self.span.bytes(),
                bytemuck::bytes_of(&value),
            )
        }
    }

    /// Starts to set every element to `value`, and does not wait.
    ///
    /// The fill runs after earlier work on the buffer, and before later work. ROCr has only a
    /// blocking fill, so it runs on a thread of this crate's, and records no timestamps.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed.
    pub fn fill_async(&mut self, value: T) -> Result<Completion> {
        let (place, bytes) = (self.span.place(), self.span.bytes());
        let element = bytemuck::bytes_of(&value).to_vec();
        submit_copy(None, self.usage, false, move |done| {
            // SAFETY: the range is in bounds, and its usage keeps it alive and ours until `done`.
            start_on_thread(done, move || unsafe { fill(place, bytes, &element) })
        })
    }
}

/// Repeats `element` over a range: on the GPU if it can be done in words, or else by uploading.
///
/// # Safety
///
/// `place` has `bytes` bytes, which are a whole number of elements. Nothing else touches them.
unsafe fn fill(place: Place, bytes: usize, element: &[u8]) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    if let Some(word) = as_word(element)
        && place.host == 0
        && place.is_aligned(4)
        && bytes.is_multiple_of(4)
    {
        process::check_healthy()?;
        // SAFETY: the caller vouches for the range, which is aligned. The count is of words.
        return unsafe { call!(hsa_amd_memory_fill(place.device_ptr(), word, bytes / 4)) };
    }
    let tile = element.repeat((CHUNK.min(bytes) / element.len()).max(1));
    let tiles = (0..bytes).step_by(tile.len());
    let chunks = tiles.flat_map(|done| tile[..tile.len().min(bytes - done)].chunks(CHUNK));
    // SAFETY: the chunks add up to the range, which the caller vouches for.
    unsafe { staging::upload_chunks(place, chunks) }
}

/// The 32-bit word that repeats to the same bytes as `element` does, if there is one.
fn as_word(element: &[u8]) -> Option<u32> {
    let byte = |index: usize| element[index % element.len()];
    let repeats = (0..element.len()).all(|index| byte(index) == byte(index + 4));
    repeats.then(|| u32::from_ne_bytes(std::array::from_fn(byte)))
}
