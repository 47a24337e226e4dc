//! Borrowed ranges of buffers, and everything that moves data in or out of one.

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use bytemuck::Pod;

use super::copy::Transfer;
use super::staging::{self, CHUNK};
use super::{Place, Storage};
use crate::call::call;
use crate::sync::{Access, submit_copy};
use crate::{Completion, Error, Result, process};

/// An address on a GPU.
///
/// As a kernel argument it is a pointer that nothing checks, orders or keeps alive; see
/// [`Launch::reads`](crate::Launch::reads). `get` gives the number to put in a structure.
///
/// ```
/// assert_eq!(hsa::Address::new(0x1000).get(), 0x1000);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(u64);

impl Address {
    /// The null pointer.
    pub const NULL: Self = Self(0);

    /// Wraps an address that came from elsewhere.
    pub const fn new(address: u64) -> Self {
        Self(address)
    }

    /// The address as a number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// A range of a [`Buffer`](crate::Buffer), for reading. Pending work is tracked for the whole buffer.
///
/// ```no_run
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let buffer = gpu.upload(&[1, 2, 3, 4])?;
/// assert_eq!(buffer.slice(1..3)?.to_vec()?, [2, 3]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a, T> {
    pub(crate) storage: &'a Storage,
    start: usize,
    len: usize,
    element: PhantomData<T>,
}

/// A range of a [`Buffer`](crate::Buffer), for writing. Pending work is tracked for the whole buffer.
///
/// ```no_run
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let mut buffer = gpu.zeroed::<u32>(4)?;
/// buffer.slice_mut(2..)?.fill(7)?;
/// assert_eq!(buffer.to_vec()?, [0, 0, 7, 7]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Debug)]
pub struct SliceMut<'a, T> {
    pub(crate) storage: &'a mut Storage,
    start: usize,
    len: usize,
    element: PhantomData<T>,
}

fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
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
        return Err(Error::OutOfBounds { start, end, len });
    }
    Ok(start..end)
}

fn same_length(destination: usize, source: usize) -> Result<()> {
    if destination != source {
        return Err(Error::LengthMismatch {
            from: source,
            to: destination,
        });
    }
    Ok(())
}

impl<'a, T: Pod> Slice<'a, T> {
    /// `storage` must have `len` elements.
    #[inline]
    pub(super) fn whole(storage: &'a Storage, len: usize) -> Self {
        Self {
            storage,
            start: 0,
            len,
            element: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first element's address on GPUs.
    #[inline]
    pub fn address(&self) -> Address {
        Address(self.storage.allocation.place.device + (self.start * size_of::<T>()) as u64)
    }

    /// A part of this range.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within(range, self.len)?;
        Ok(Self {
            start: self.start + range.start,
            len: range.len(),
            ..*self
        })
    }

    /// Waits for the last writer, then copies the elements into `out`, of the same length.
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        same_length(out.len(), self.len)?;
        self.storage.usage.wait(Access::Read)?;
        if self.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the range is in bounds, its writer has finished, and a new one needs `&mut`.
        unsafe { staging::download(self.place(), bytemuck::cast_slice_mut(out)) }
    }

    /// Waits for the last writer, then copies the elements into a vector.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let bytes = self.bytes();
        let mut values =
            bytemuck::try_zeroed_vec(self.len).map_err(|()| Error::OutOfMemory { bytes })?;
        self.read(&mut values)?;
        Ok(values)
    }

    fn place(&self) -> Place {
        (self.storage.allocation.place).offset(self.start * size_of::<T>())
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<'a, T: Pod> SliceMut<'a, T> {
    /// `storage` must have `len` elements.
    #[inline]
    pub(super) fn whole(storage: &'a mut Storage, len: usize) -> Self {
        Self {
            storage,
            start: 0,
            len,
            element: PhantomData,
        }
    }

    pub(super) fn narrow(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within(range, self.len)?;
        Ok(Self {
            start: self.start + range.start,
            len: range.len(),
            ..self
        })
    }

    #[inline]
    fn shared(&self) -> Slice<'_, T> {
        Slice {
            start: self.start,
            ..Slice::whole(self.storage, self.len)
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first element's address on GPUs.
    #[inline]
    pub fn address(&self) -> Address {
        self.shared().address()
    }

    /// Waits for all work on the buffer, then copies in `values`, of the same length.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        same_length(self.len, values.len())?;
        let Some((place, _)) = self.exclusive()? else {
            return Ok(());
        };
        // SAFETY: the range is in bounds and ours alone.
        unsafe { staging::upload(place, bytemuck::cast_slice(values)) }
    }

    /// Waits for all work on the buffer, then sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let Some((place, bytes)) = self.exclusive()? else {
            return Ok(());
        };
        let element = bytemuck::bytes_of(&value);
        if let Some(word) = as_word(element)
            && place.host == 0
            && place.device.is_multiple_of(4)
            && bytes.is_multiple_of(4)
        {
            process::check_healthy()?;
            // SAFETY: the range is in bounds, aligned and ours alone. The count is of words.
            return unsafe { call!(hsa_amd_memory_fill(place.device_ptr(), word, bytes / 4)) };
        }
        let tile = element.repeat((CHUNK / element.len()).clamp(1, self.len));
        let tiles = (0..bytes).step_by(tile.len());
        let chunks = tiles.flat_map(|done| tile[..tile.len().min(bytes - done)].chunks(CHUNK));
        // SAFETY: the chunks add up to the range, which is in bounds and ours alone.
        unsafe { staging::upload_chunks(place, chunks) }
    }

    /// Copies in another buffer or range of the same length, and waits for that.
    pub fn copy_from<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<()> {
        self.copy_from_async(source)?.wait()
    }

    /// Starts to copy in another buffer or range of the same length.
    ///
    /// The copy runs after earlier work on either buffer that conflicts with it, and later work
    /// runs after it. Unless both are in host memory, some GPU must have access to both.
    pub fn copy_from_async<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<Completion> {
        let (source, destination) = (source.into(), self.shared());
        same_length(destination.len, source.len)?;
        process::check_healthy()?;
        if source.bytes() == 0 {
            return Ok(Completion::new(None));
        }
        let transfer = Transfer::new(destination.place(), source.place(), source.bytes())?;
        let (from, to) = (&source.storage.usage, &mut self.storage.usage);
        submit_copy(Some(from), to, transfer.is_timed(), move |done| {
            // SAFETY: the ranges are in bounds, and in different buffers as one was borrowed
            // mutably. Their usage makes host access and frees wait for `done`.
            unsafe { transfer.start(done) }
        })
    }

    /// Waits until nothing else uses the buffer. Returns the range, unless it has no bytes.
    fn exclusive(&mut self) -> Result<Option<(Place, usize)>> {
        self.storage.usage.wait_to_write()?;
        let range = self.shared();
        Ok((range.bytes() > 0).then(|| (range.place(), range.bytes())))
    }
}

/// The 32-bit word that repeats to the same bytes as `element` does, if there is one.
fn as_word(element: &[u8]) -> Option<u32> {
    let byte = |index: usize| element[index % element.len()];
    let repeats = (0..element.len()).all(|index| byte(index) == byte(index + 4));
    repeats.then(|| u32::from_ne_bytes(std::array::from_fn(byte)))
}
