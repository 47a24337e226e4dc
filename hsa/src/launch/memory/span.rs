//! The arithmetic of ranges: bounds, lengths and casts.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::block::Block;
use crate::launch::copy::place::Place;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::error::{Error, Result};

/// A run of elements within a buffer, without the record of the work on them.
#[derive(Clone, Copy)]
pub(super) struct Span<'a, T> {
    pub(super) buffer: &'a Block,
    /// The distance from the buffer's start, in bytes.
    offset: usize,
    pub(super) len: usize,
    element: PhantomData<T>,
}

impl<'a, T> Span<'a, T> {
    #[inline]
    pub(super) fn new(buffer: &'a Block, offset: usize, len: usize) -> Self {
        Self {
            buffer,
            offset,
            len,
            element: PhantomData,
        }
    }

    #[inline]
    pub(super) fn place(&self) -> Place {
        self.buffer.place.offset(self.offset)
    }

    pub(super) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(super) fn narrow(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within(range, self.len)?;
        let offset = self.offset + range.start * size_of::<T>();
        Ok(Self::new(self.buffer, offset, range.len()))
    }

    pub(super) fn cast<U>(&self) -> Result<Span<'a, U>> {
        let (place, bytes) = (self.place(), self.bytes());
        let (size, align) = (size_of::<U>(), align_of::<U>());
        let len = if size == size_of::<T>() {
            Some(self.len)
        } else {
            bytes.checked_div(size).filter(|len| len * size == bytes)
        };
        match len {
            Some(len) if place.is_aligned(align) => Ok(Span::new(self.buffer, self.offset, len)),
            _ => Err(Error::Buffer(BufferProblem::Cast {
                address: place.device.get(),
                bytes,
                size,
                align,
            })),
        }
    }

    pub(super) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("address", &format_args!("{:#x}", self.place().device.get()))
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

pub(crate) fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        return Err(Error::Buffer(BufferProblem::OutOfBounds {
            start,
            end,
            len,
        }));
    }
    Ok(start..end)
}

pub(crate) fn same_length(destination: usize, source: usize) -> Result<()> {
    if destination != source {
        return Err(Error::Buffer(BufferProblem::LengthMismatch {
            from: source,
            to: destination,
        }));
    }
    Ok(())
}
