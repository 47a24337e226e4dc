//! Setting every element of a range.

use bytemuck::Pod;

use super::slice::SliceMut;
use crate::launch::context::Context;
use crate::launch::copy::fill::Fill;
use crate::launch::copy::place::Place;
use crate::launch::copy::schedule::Operation;
use crate::launch::error::Result;
use crate::launch::work::completion::Completion;

impl<T: Pod> SliceMut<'_, T> {
    /// Waits for all work on the buffer, then sets every element to `value`.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.wait_to_write()?;
        // SAFETY: the range is in bounds and ours alone.
        unsafe {
            fill_now(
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
        let (context, element) = (Context::get()?, bytemuck::bytes_of(&value).to_vec());
        if bytes == 0 {
            return context.hub.health.check().map(|()| Completion::new(None));
        }
        let fill = Operation::Fill(Fill {
            place,
            bytes,
            element,
        });
        // SAFETY: the range is in bounds, and its usage tracks it.
        unsafe { context.schedule.submit(fill, None, self.usage) }
    }
}

/// Repeats `element` over a range, and blocks until that is done or the GPU faults.
///
/// # Safety
///
/// `place` has `bytes` bytes, which are a whole number of elements. Nothing else touches them.
pub(super) unsafe fn fill_now(place: Place, bytes: usize, element: &[u8]) -> Result<()> {
    let (context, element) = (Context::get()?, element.to_vec());
    // SAFETY: the caller vouches for the range until this ends, or a fault keeps it from being freed.
    let run = move || unsafe {
        Fill {
            place,
            bytes,
            element,
        }
        .run(context.staging)
    };
    match (bytes, place.host) {
        (0, _) => Ok(()),
        (_, 0) => context.hub.call_blocking(run),
        _ => run(),
    }
}
