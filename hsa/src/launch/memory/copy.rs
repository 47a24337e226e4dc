//! Copies between buffers, and within one.

use std::ops::RangeBounds;

use bytemuck::Pod;

use super::slice::{Slice, SliceMut};
use super::span::same_length;
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::copy::schedule::Operation;
use crate::launch::error::Result;
use crate::launch::work::completion::Completion;
use crate::launch::work::usage::Usage;

impl<T: Pod> SliceMut<'_, T> {
    /// Copies another buffer or range into this one, and waits for the copy.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_from_async`], and [`Error::Fault`](crate::Error::Fault) if the copy
    /// fails.
    pub fn copy_from<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<()> {
        self.copy_from_async(source)?.wait()
    }

    /// Starts to copy another buffer or range into this one, and does not wait.
    ///
    /// The copy runs after the source's earlier writers, and after all earlier work on the
    /// destination. Later work that conflicts with the copy runs after it. Either buffer can be
    /// dropped meanwhile.
    ///
    /// If no GPU has [access](crate::Buffer::allow_access) to both, the elements pass through host
    /// memory. That is slower, and its timestamps cover only its last step.
    ///
    /// # Errors
    ///
    /// - [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if the two have different lengths.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room to stage it.
    /// - [`Error::Fault`](crate::Error::Fault) if work that the copy must wait for has failed.
    pub fn copy_from_async<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<Completion> {
        let source = source.into();
        same_length(self.len(), source.len())?;
        if self.span.bytes() > 0 && !self.span.place().meets(source.span.place()) {
            return self.copy_through_host(source);
        }
        // SAFETY: the ranges are equally long, and cannot overlap as one is borrowed mutably.
        unsafe { self.copy_in(source.span.place(), Some(source.usage)) }
    }

    /// Copies the range `source` to index `destination`, and waits for the copy.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_within_async`], and [`Error::Fault`](crate::Error::Fault) if the
    /// copy fails.
    pub fn copy_within(
        &mut self,
        source: impl RangeBounds<usize>,
        destination: usize,
    ) -> Result<()> {
        self.copy_within_async(source, destination)?.wait()
    }

    /// Starts to copy the range `source` to index `destination`, and does not wait.
    ///
    /// If the two ranges overlap, the elements pass through a temporary buffer.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if either range is not within this one,
    /// and [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for the temporary
    /// buffer.
    pub fn copy_within_async(
        &mut self,
        source: impl RangeBounds<usize>,
        destination: usize,
    ) -> Result<Completion> {
        let span = self.span.narrow(source)?;
        let mut to = self.slice_mut(destination..destination.saturating_add(span.len))?;
        let from = span.place();
        if to.span.place().device.get().abs_diff(from.device.get()) >= span.bytes() as u64 {
            // SAFETY: the ranges are equally long, do not overlap, and share their usage.
            return unsafe { to.copy_in(from, None) };
        }
        let mut temporary = from.owner.uncleared(span.len)?;
        let usage = &*to.usage;
        temporary.copy_from_async(Slice { usage, span })?;
        to.copy_from_async(&temporary)
    }

    /// Submits a copy from `from` to this range.
    ///
    /// # Safety
    ///
    /// `from` has as many bytes as this range, and does not overlap it. `source` tracks the work on
    /// those bytes. If it is `None`, this range's own usage does.
    unsafe fn copy_in(&mut self, from: Place, source: Option<&Usage>) -> Result<Completion> {
        let context = Context::get()?;
        context.hub.health.check()?;
        if self.span.bytes() == 0 {
            return Ok(Completion::new(None));
        }
        let copy = context
            .staging
            .engines
            .plan(self.span.place(), from, self.span.bytes())?;
        // SAFETY: the caller vouches for the ranges and their usages.
        unsafe {
            context
                .schedule
                .submit(Operation::Copy(copy), source, self.usage)
        }
    }
}
