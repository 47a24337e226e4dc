//! Copies between buffers, and within one.

use std::ops::RangeBounds;

use bytemuck::Pod;

use super::span::same_length;
use super::transfer::Transfer;
use super::{Place, Slice, SliceMut};
use crate::sync::{Usage, submit_copy};
use crate::{Completion, Result, process};

impl<T: Pod> SliceMut<'_, T> {
    /// Copies in another buffer or range of the same length, and waits for that.
    pub fn copy_from<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<()> {
        self.copy_from_async(source)?.wait()
    }

    /// Starts to copy in another buffer or range of the same length.
    ///
    /// The copy runs after earlier work on either buffer that conflicts with it, and later work
    /// runs after it. Unless both are in host memory, some GPU must have access to both.
    pub fn copy_from_async<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<Completion> {
        let source = source.into();
        same_length(self.len(), source.len())?;
        // SAFETY: the ranges are equally long, and apart as one is borrowed mutably.
        unsafe { self.copy_in(source.span.place(), Some(source.usage)) }
    }

    /// Copies the elements of `source` to those from index `destination` on, and waits for that.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_within_async`], or the copy's [`Fault`](crate::Fault).
    pub fn copy_within(
        &mut self,
        source: impl RangeBounds<usize>,
        destination: usize,
    ) -> Result<()> {
        self.copy_within_async(source, destination)?.wait()
    }

    /// Starts to copy the elements of `source` to those from index `destination` on.
    ///
    /// The two may overlap, and the elements then pass through a temporary allocation.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds), or
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) for that allocation.
    pub fn copy_within_async(
        &mut self,
        source: impl RangeBounds<usize>,
        destination: usize,
    ) -> Result<Completion> {
        let span = self.span.narrow(source)?;
        let mut to = self.slice_mut(destination..destination.saturating_add(span.len))?;
        let from = span.place();
        if to.address().get().abs_diff(from.device) >= span.bytes() as u64 {
            // SAFETY: the ranges are equally long and apart, and share their usage.
            return unsafe { to.copy_in(from, None) };
        }
        let mut temporary = from.owner.uncleared(span.len)?;
        let usage = &*to.usage;
        temporary.copy_from_async(Slice { usage, span })?;
        to.copy_from_async(&temporary)
    }

    /// # Safety
    ///
    /// `from` has as many bytes as this range, apart from it. `source` tracks them, or else this
    /// range's usage does.
    unsafe fn copy_in(&mut self, from: Place, source: Option<&Usage>) -> Result<Completion> {
        process::check_healthy()?;
        if self.span.bytes() == 0 {
            return Ok(Completion::new(None));
        }
        let transfer = Transfer::new(self.span.place(), from, self.span.bytes())?;
        submit_copy(source, self.usage, transfer.is_timed(), move |done| {
            // SAFETY: the caller vouches for the ranges, whose usage makes host access and frees
            // wait for `done`.
            unsafe { transfer.start(done) }
        })
    }
}
