//! 2D copies.

use bytemuck::Pod;

use super::buffer::Buffer;
use super::kind::Memory;
use super::slice::{Slice, SliceMut};
use super::staged::stage;
use crate::launch::context::Context;
use crate::launch::copy::rows::Rows;
use crate::launch::copy::schedule::Operation;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::error::{Error, Result};
use crate::launch::work::completion::Completion;

/// The shape of a 2D copy, in elements.
///
/// A *pitch* is the distance from the start of one row to the start of the next. The rectangle
/// starts at the first element of the source and of the destination, so take slices to place it.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let matrix = gpu.upload(&[1, 2, 3, 4, 5, 6, 7, 8, 9])?;
/// let mut corner = gpu.zeroed::<i32>(4)?;
/// let shape = hsa::Rectangle::new(2, 2).source_pitch(3);
/// corner.copy_2d_from(matrix.slice(4..)?, shape)?;
/// assert_eq!(corner.to_vec()?, [5, 6, 8, 9]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rectangle {
    width: usize,
    height: usize,
    source_pitch: usize,
    destination_pitch: usize,
}

impl Rectangle {
    /// `height` rows of `width` elements, with no gap between them until a pitch is set.
    pub const fn new(width: usize, height: usize) -> Self {
        Self {
            width,
            height,
            source_pitch: width,
            destination_pitch: width,
        }
    }

    /// Sets the source's pitch.
    #[must_use]
    pub const fn source_pitch(mut self, elements: usize) -> Self {
        self.source_pitch = elements;
        self
    }

    /// Sets the destination's pitch.
    #[must_use]
    pub const fn destination_pitch(mut self, elements: usize) -> Self {
        self.destination_pitch = elements;
        self
    }

    /// How many elements a side with this pitch spans.
    fn extent(self, pitch: usize) -> Result<usize> {
        let Self { width, height, .. } = self;
        match (width, height) {
            _ if pitch < width => Err(Error::Buffer(BufferProblem::Pitch { pitch, width })),
            (0, _) | (_, 0) => Ok(0),
            _ => Ok(pitch.saturating_mul(height - 1).saturating_add(width)),
        }
    }
}

/// # 2D copies
impl<T: Pod, M: Memory> Buffer<T, M> {
    /// Copies a [`Rectangle`] of another buffer or range into this one, and waits for the copy.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_2d_from`].
    #[doc(alias = "hipMemcpy2D")]
    pub fn copy_2d_from<'s>(
        &mut self,
        source: impl Into<Slice<'s, T>>,
        shape: Rectangle,
    ) -> Result<()> {
        SliceMut::from(self).copy_2d_from(source, shape)
    }

    /// Starts to copy a [`Rectangle`] of another buffer or range into this one, and does not wait.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_2d_from_async`].
    #[doc(alias = "hipMemcpy2DAsync", alias = "clEnqueueCopyBufferRect")]
    pub fn copy_2d_from_async<'s>(
        &mut self,
        source: impl Into<Slice<'s, T>>,
        shape: Rectangle,
    ) -> Result<Completion> {
        SliceMut::from(self).copy_2d_from_async(source, shape)
    }
}

impl<T: Pod> SliceMut<'_, T> {
    /// Copies a [`Rectangle`] of another buffer or range into this one, and waits for the copy.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_2d_from_async`], and [`Error::Fault`] if the copy fails.
    pub fn copy_2d_from<'s>(
        &mut self,
        source: impl Into<Slice<'s, T>>,
        shape: Rectangle,
    ) -> Result<()> {
        self.copy_2d_from_async(source, shape)?.wait()
    }

    /// Starts to copy a [`Rectangle`] of another buffer or range into this one, and does not wait.
    /// It is ordered as [`copy_from_async`](SliceMut::copy_from_async) is.
    ///
    /// If neither side has gaps between its rows, this is an ordinary copy. With gaps, a copy
    /// engine (SDMA) does it in one transfer if both pitches are multiples of 4 bytes, up to 256
    /// MiB. Otherwise the rows are copied one by one, which is much slower. A copy with gaps
    /// records no timestamps.
    ///
    /// # Errors
    ///
    /// - [`BufferProblem::Pitch`](crate::BufferProblem::Pitch) if a pitch is less than the width.
    /// - [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if the last row ends outside the source or the destination.
    /// - [`Error::Fault`] if work that the copy must wait for has failed.
    pub fn copy_2d_from_async<'s>(
        &mut self,
        source: impl Into<Slice<'s, T>>,
        shape: Rectangle,
    ) -> Result<Completion> {
        let source = source.into().slice(..shape.extent(shape.source_pitch)?)?;
        let destination = self.span.narrow(..shape.extent(shape.destination_pitch)?)?;
        let elements = shape.width.saturating_mul(shape.height);
        if size_of::<T>() == 0 || [source.len(), destination.len] == [elements; 2] {
            // There are no gaps.
            return (self.slice_mut(..elements)?).copy_from_async(source.slice(..elements)?);
        }
        let bytes = |elements: usize| elements.saturating_mul(size_of::<T>());
        let (context, to, from) = (Context::get()?, destination.place(), source.span.place());
        if !to.meets(from) {
            let mut stage = stage(elements, &[from, to])?;
            stage.copy_2d_from_async(source, shape.destination_pitch(shape.width))?;
            return self.copy_2d_from_async(&stage, shape.source_pitch(shape.width));
        }
        let rows = Rows {
            to: (to, bytes(shape.destination_pitch)),
            from: (from, bytes(shape.source_pitch)),
            width: bytes(shape.width),
            height: shape.height,
            gpu: context
                .staging
                .engines
                .plan(to, from, bytes(shape.width))?
                .gpu(),
        };
        // SAFETY: the rows are in bounds, and the sides cannot overlap as one is borrowed mutably.
        unsafe {
            context
                .schedule
                .submit(Operation::Rows(rows), Some(source.usage), self.usage)
        }
    }
}
