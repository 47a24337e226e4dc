//! 2D copies.

use std::collections::VecDeque;
use std::ptr;

use bytemuck::Pod;
use hsa_sys::{hsa_dim3_t, hsa_pitched_ptr_t};

use super::transfer::{Transfer, start_on_thread, track};
use super::{Place, Slice, SliceMut};
use crate::call::call;
use crate::sync::{Event, submit_copy};
use crate::{Agent, Completion, Error, Result};

/// The widest pitch that a copy engine's packet can hold, in bytes.
const MAX_PITCH: usize = 1 << 28;
/// How many copies are in flight at once when rows are copied one by one.
const ROWS_IN_FLIGHT: usize = 16;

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
            _ if pitch < width => Err(Error::Pitch { pitch, width }),
            (0, _) | (_, 0) => Ok(0),
            _ => Ok(pitch.saturating_mul(height - 1).saturating_add(width)),
        }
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
    /// - [`Error::Pitch`] if a pitch is less than the width.
    /// - [`Error::OutOfBounds`] if the last row ends outside the source or the destination.
    /// - [`Error::NoAccess`] if no GPU can use both, unless both are in host memory.
    /// - [`Error::Fault`] if work that the copy must wait for has failed.
    #[doc(alias = "hsa_amd_memory_async_copy_rect")]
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
        let rows = Rows {
            to: (destination.place(), bytes(shape.destination_pitch)),
            from: (source.span.place(), bytes(shape.source_pitch)),
            width: bytes(shape.width),
            height: shape.height,
        };
        let gpu = Transfer::new(rows.to.0, rows.from.0, rows.width)?.gpu();
        // SAFETY: the rows are in bounds, and the sides cannot overlap as one is borrowed mutably.
        // Their usage makes host access and frees wait for `done`.
        submit_copy(Some(source.usage), self.usage, false, move |done| unsafe {
            match gpu.and_then(|gpu| rows.start_whole(gpu, done)) {
                // ROCr refuses if the GPU has no copy engine for it, or they are turned off.
                None | Some(Err(Error::Call { .. })) => {
                    start_on_thread(done, move || rows.copy_each())
                }
                Some(started) => started,
            }
        })
    }
}

/// A 2D copy in bytes, with the place and pitch of each side.
#[derive(Clone, Copy)]
struct Rows {
    to: (Place, usize),
    from: (Place, usize),
    width: usize,
    height: usize,
}

impl Rows {
    /// Starts the copy on a copy engine, or returns `None` if none can describe it.
    ///
    /// # Safety
    ///
    /// As for [`Transfer::start`].
    unsafe fn start_whole(self, gpu: Agent, done: &Event) -> Option<Result<()>> {
        // The base must be aligned, so what is left over goes in the offset.
        let side = |(place, pitch): (Place, usize)| {
            let x = place.device as usize % 4;
            let base = place.device_ptr().wrapping_byte_sub(x);
            let offset = hsa_dim3_t {
                x: x as u32,
                y: 0,
                z: 0,
            };
            (pitch.is_multiple_of(4) && (x + self.width..=MAX_PITCH).contains(&pitch)).then_some((
                hsa_pitched_ptr_t {
                    base,
                    pitch,
                    slice: 0,
                },
                offset,
            ))
        };
        let ((to, to_offset), (from, from_offset)) = (side(self.to)?, side(self.from)?);
        let range = hsa_dim3_t {
            x: self.width as u32,
            y: self.height.try_into().ok()?,
            z: 1,
        };
        let direction = match (self.from.0.host, self.to.0.host) {
            (0, 0) => hsa_sys::hsaDeviceToDevice,
            (0, _) => hsa_sys::hsaDeviceToHost,
            _ => hsa_sys::hsaHostToDevice,
        };
        // SAFETY: the caller vouches for the memory, and `gpu` reaches both sides.
        Some(track(done, || unsafe {
            call!(hsa_amd_memory_async_copy_rect(
                &to,
                &to_offset,
                &from,
                &from_offset,
                &range,
                gpu.as_raw(),
                direction,
                0,
                ptr::null(),
                done.as_raw()
            ))
        }))
    }

    /// Copies row by row, and blocks until that is done.
    ///
    /// # Safety
    ///
    /// As for [`Transfer::start`], until this returns. If it fails, rows may still be in flight, so
    /// the memory must then be leaked.
    unsafe fn copy_each(self) -> Result<()> {
        let mut in_flight = VecDeque::<Event>::new();
        for row in 0..self.height {
            let [to, from] = [self.to, self.from].map(|(place, pitch)| place.offset(row * pitch));
            if let (Some(to), Some(from)) = (to.host_ptr(), from.host_ptr()) {
                // SAFETY: the caller vouches for both rows.
                unsafe { to.copy_from_nonoverlapping(from, self.width) };
                continue;
            }
            if in_flight.len() == ROWS_IN_FLIGHT {
                (in_flight.pop_front().iter()).try_for_each(Event::wait_for_copy)?;
            }
            let done = Event::new()?;
            // SAFETY: the caller vouches for both rows, and `start` keeps the event until it fires.
            unsafe { Transfer::new(to, from, self.width)?.start(&done) }?;
            in_flight.push_back(done);
        }
        in_flight.iter().try_for_each(Event::wait_for_copy)
    }
}
