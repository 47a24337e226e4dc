//! Borrowed ranges of buffers.

use std::fmt;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::block::Block;
use super::span::{Span, same_length};
use super::storage::Storage;
use crate::binding::Address;
use crate::launch::context::Context;
use crate::launch::copy::staging::zeroed_vec;
use crate::launch::error::Result;
use crate::launch::sync::health::check_not_forked;
use crate::launch::track::usage::Access;
use crate::launch::work::usage::Usage;

/// A borrowed range of a [`Buffer`](crate::Buffer), for reading.
///
/// Kernels and copies take it as they take `&Buffer`. Unfinished work is tracked for the whole
/// buffer, so reading a range also waits for writers of other ranges.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let buffer = gpu.upload(&[1, 2, 3, 4])?;
/// assert_eq!(buffer.slice(1..3)?.to_vec()?, [2, 3]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) usage: &'a Usage,
    pub(super) span: Span<'a, T>,
}

/// A borrowed range of a [`Buffer`](crate::Buffer), for writing.
///
/// Kernels take it as they take `&mut Buffer`. Unfinished work is tracked for the whole buffer,
/// unless [`split_at_mut`](SliceMut::split_at_mut) has made two sides of it.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let mut buffer = gpu.zeroed::<u32>(4)?;
/// buffer.slice_mut(2..)?.fill(7)?;
/// assert_eq!(buffer.to_vec()?, [0, 0, 7, 7]);
/// # Ok::<(), hsa::Error>(())
/// ```
pub struct SliceMut<'a, T> {
    pub(crate) usage: &'a mut Usage,
    pub(super) span: Span<'a, T>,
}

impl<'a, T: Pod> Slice<'a, T> {
    /// `storage` must have `len` elements.
    #[inline]
    pub(super) fn whole(storage: &'a Storage, len: usize) -> Self {
        let (usage, span) = (&storage.usage, Span::new(&storage.block, 0, len));
        Self { usage, span }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first element's address on GPUs.
    #[inline]
    pub fn address(&self) -> Address {
        self.span.buffer.expose();
        self.span.place().device
    }

    /// Its block, and its address without exposing that.
    #[inline]
    pub(crate) fn location(&self) -> (&'a Block, Address) {
        (self.span.buffer, self.span.place().device)
    }

    /// A part of this range. The indices count from the start of this range.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if `range` is not within this one.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let span = self.span.narrow(range)?;
        Ok(Self { span, ..*self })
    }

    /// Reinterprets the range's bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::Cast`](crate::BufferProblem::Cast) unless the bytes are a whole number of `U`, and are
    /// aligned for it.
    pub fn cast<U: Pod>(&self) -> Result<Slice<'a, U>> {
        let (usage, span) = (self.usage, self.span.cast()?);
        Ok(Slice { usage, span })
    }

    /// Waits for the buffer's writers, then copies the elements into `out`.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if `out` has another length.
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        same_length(out.len(), self.len())?;
        if self.span.bytes() == 0 {
            return self.usage.wait(Access::Read);
        }
        let (staging, out) = (Context::get()?.staging, bytemuck::cast_slice_mut(out));
        // SAFETY: the range is in bounds, and a new writer needs `&mut`.
        unsafe { staging.download(self.span.place(), out, self.usage, Access::Read) }
    }

    /// Waits for the buffer's writers, then copies the elements into a new vector.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room for the vector.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = zeroed_vec(self.len())?;
        self.read(&mut values)?;
        Ok(values)
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// `storage` must have `len` elements.
    #[inline]
    pub(super) fn whole(storage: &'a mut Storage, len: usize) -> Self {
        let span = Span::new(&storage.block, 0, len);
        let usage = &mut storage.usage;
        Self { usage, span }
    }

    /// Its block, and its address without exposing that.
    #[inline]
    pub(crate) fn location(&self) -> (&'a Block, Address) {
        (self.span.buffer, self.span.place().device)
    }

    /// Blocks until the host may write. The next launch sees that write even if it is not given the
    /// buffer, as when it follows a pointer that was taken from a slice.
    pub(super) fn wait_to_write(&mut self) -> Result<()> {
        self.usage.wait_to_write()?;
        Context::get()?.hub.note_outside_write();
        Ok(())
    }

    pub(super) fn narrow(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let span = self.span.narrow(range)?;
        Ok(Self { span, ..self })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first element's address on GPUs.
    #[inline]
    pub fn address(&self) -> Address {
        Slice::from(self).address()
    }

    /// Borrows a part of this range, to read.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if `range` is not within this one.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        Slice::from(self).slice(range)
    }

    /// Borrows a part of this range, to write.
    ///
    /// `slice_mut(..)` reborrows the whole range, so that you can pass it on and use it again
    /// later.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if `range` is not within this one.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        let (usage, span) = (&mut *self.usage, self.span);
        SliceMut { usage, span }.narrow(range)
    }

    /// Divides the range into the elements before `mid`, and the rest.
    ///
    /// Work on one side does not wait for work on the other. So the sides can be the input and
    /// output of one launch, or be used on two queues at once. Later work on the buffer waits for
    /// both.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if `mid` is past the end.
    ///
    /// # Examples
    ///
    /// ```
    /// # let gpu = hsa::Runtime::get()?.first_gpu()?;
    /// let mut buffer = gpu.upload(&[1, 2, 0, 0])?;
    /// let (front, mut back) = buffer.slice_mut(..)?.split_at_mut(2)?;
    /// back.copy_from_async(&front)?;
    /// assert_eq!(buffer.to_vec()?, [1, 2, 1, 2]);
    /// # Ok::<(), hsa::Error>(())
    /// ```
    pub fn split_at_mut(self, mid: usize) -> Result<(Self, Self)> {
        let (front, back) = (self.span.narrow(..mid)?, self.span.narrow(mid..)?);
        check_not_forked()?;
        let (first, second) = self.usage.split();
        let side = |usage, span| Self { usage, span };
        Ok((side(first, front), side(second, back)))
    }

    /// Reinterprets the range's bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::Cast`](crate::BufferProblem::Cast) unless the bytes are a whole number of `U`, and are
    /// aligned for it.
    pub fn cast<U: Pod>(self) -> Result<SliceMut<'a, U>> {
        let (usage, span) = (self.usage, self.span.cast()?);
        Ok(SliceMut { usage, span })
    }

    /// Waits for all work on the buffer, then copies `values` into the range.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if `values` has another length.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        same_length(self.len(), values.len())?;
        self.wait_to_write()?;
        // SAFETY: the range is in bounds and ours alone.
        unsafe {
            Context::get()?
                .staging
                .upload(self.span.place(), bytemuck::cast_slice(values))
        }
    }
}

impl<'a, T: Pod> From<&'a SliceMut<'_, T>> for Slice<'a, T> {
    #[inline]
    fn from(slice: &'a SliceMut<'_, T>) -> Self {
        let (usage, span) = (&*slice.usage, slice.span);
        Self { usage, span }
    }
}

impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.span.describe("Slice", f)
    }
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.span.describe("SliceMut", f)
    }
}
