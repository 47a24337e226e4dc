//! Typed buffers.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::ptr::NonNull;

use bytemuck::Pod;

use super::{
    Address, Device, Host, HostMemory, Memory, Pinned, Rectangle, Slice, SliceMut, Storage,
};
use crate::sync::Access;
use crate::{Agent, Completion, DeviceKind, Result};

/// A buffer in host memory, from [`Agent::host_zeroed`].
pub type HostBuffer<T> = Buffer<T, Host>;

/// A vector that GPUs can reach, from [`Agent::pin`].
pub type PinnedBuffer<T> = Buffer<T, Pinned>;

/// An array of `T` that GPUs can use.
///
/// A buffer remembers the unfinished work that writes or reads it. Host access waits for that
/// work, launches and copies are ordered after it, and a buffer dropped meanwhile is freed when
/// it ends. Work that writes takes the buffer as `&mut`, but only while it is being submitted.
///
/// ```
/// let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let source = gpu.upload(&[1.0f32, 2.0, 3.0])?;
/// let mut copy = gpu.host_zeroed::<f32>(3)?;
/// copy.copy_from_async(&source)?;
/// drop(source);
/// assert_eq!(copy.as_slice()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Debug)]
pub struct Buffer<T, M: Memory = Device> {
    pub(crate) storage: Storage,
    pub(super) len: usize,
    kind: PhantomData<(T, M)>,
}

impl<T: Pod, M: Memory> Buffer<T, M> {
    /// `storage` must have `len` elements; for `HostMemory`, aligned and in host memory.
    pub(super) fn new(storage: Storage, len: usize) -> Self {
        let kind = PhantomData;
        Self { storage, len, kind }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first element's address on GPUs. Null if it was allocated with no bytes.
    #[inline]
    pub fn address(&self) -> Address {
        Address::new(self.storage.allocation.place.device)
    }

    /// The agent whose memory this is: a CPU for host and pinned buffers.
    pub fn agent(&self) -> Agent {
        self.storage.allocation.place.owner
    }

    /// Whether kernels on `gpu` can use the buffer.
    pub fn is_accessible_from(&self, gpu: Agent) -> bool {
        self.storage.allocation.place.access.contains(gpu)
    }

    /// Lets `gpu` use the buffer as well. The first grant to a GPU waits for all work on it.
    pub fn allow_access(&mut self, gpu: Agent) -> Result<()> {
        if gpu.kind() == DeviceKind::Gpu && !self.is_accessible_from(gpu) {
            self.storage.usage.wait(Access::Write)?;
        }
        self.storage.allocation.allow(gpu)
    }

    /// A range of the buffer, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        Slice::from(self).slice(range)
    }

    /// A range of the buffer, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        SliceMut::from(self).narrow(range)
    }

    /// The elements before `mid`, and the rest, to write: see [`SliceMut::split_at_mut`].
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if `mid` is past the end.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(SliceMut<'_, T>, SliceMut<'_, T>)> {
        SliceMut::from(self).split_at_mut(mid)
    }

    /// Waits for all work on the buffer, so that another library can read or write its memory.
    /// The buffer's next use sees what that has finished writing.
    ///
    /// # Errors
    ///
    /// The [`Fault`](crate::Fault) that ended the work.
    pub fn synchronize(&mut self) -> Result<()> {
        self.storage.usage.wait_to_write()
    }

    /// Waits for the last writer, then copies the elements into `out`, of the same length.
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        Slice::from(self).read(out)
    }

    /// Waits for the last writer, then copies the elements into a vector.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Slice::from(self).to_vec()
    }

    /// Waits for all work on the buffer, then copies in `values`, of the same length.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        SliceMut::from(self).write(values)
    }

    /// Waits for all work on the buffer, then sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        SliceMut::from(self).fill(value)
    }

    /// Starts to set every element to `value`.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::fill_async`].
    pub fn fill_async(&mut self, value: T) -> Result<Completion> {
        SliceMut::from(self).fill_async(value)
    }

    /// Copies in another buffer or range of the same length, and waits for that.
    pub fn copy_from<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<()> {
        SliceMut::from(self).copy_from(source)
    }

    /// Starts to copy in another buffer or range. See [`SliceMut::copy_from_async`].
    pub fn copy_from_async<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<Completion> {
        SliceMut::from(self).copy_from_async(source)
    }

    /// Copies the elements of `source` to those from index `destination` on, and waits for that.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_within`].
    pub fn copy_within(
        &mut self,
        source: impl RangeBounds<usize>,
        destination: usize,
    ) -> Result<()> {
        SliceMut::from(self).copy_within(source, destination)
    }

    /// Starts to copy the elements of `source` to those from index `destination` on.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_within_async`].
    pub fn copy_within_async(
        &mut self,
        source: impl RangeBounds<usize>,
        destination: usize,
    ) -> Result<Completion> {
        SliceMut::from(self).copy_within_async(source, destination)
    }

    /// Copies in a [`Rectangle`] of another buffer or range, and waits for that.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_2d_from`].
    pub fn copy_2d_from<'s>(
        &mut self,
        source: impl Into<Slice<'s, T>>,
        shape: Rectangle,
    ) -> Result<()> {
        SliceMut::from(self).copy_2d_from(source, shape)
    }

    /// Starts to copy in a [`Rectangle`] of another buffer or range.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_2d_from_async`].
    pub fn copy_2d_from_async<'s>(
        &mut self,
        source: impl Into<Slice<'s, T>>,
        shape: Rectangle,
    ) -> Result<Completion> {
        SliceMut::from(self).copy_2d_from_async(source, shape)
    }
}

impl<T: Pod, M: HostMemory> Buffer<T, M> {
    /// Waits for the last writer, then borrows the elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.storage.usage.wait(Access::Read)?;
        // SAFETY: the elements are initialised, and no work can write them without `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(self.elements(), self.len) })
    }

    /// Waits for all work on the buffer, then borrows the elements.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.synchronize()?;
        // SAFETY: the elements are initialised, and no work can use them while they are borrowed.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.elements(), self.len) })
    }

    fn elements(&self) -> *mut T {
        let host = self.storage.allocation.place.host_ptr();
        host.map_or(NonNull::dangling().as_ptr(), <*mut u8>::cast)
    }
}

impl<T: Pod> Buffer<T, Pinned> {
    /// Waits for all work on the buffer, unlocks it, and gives the vector back. Once the
    /// buffer has been split, or while it is cast, the vector is a copy.
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        self.storage.usage.wait(Access::Write)?;
        match self.storage.allocation.unpin()? {
            Some(values) => Ok(values),
            None => self.to_vec(),
        }
    }
}

impl<'a, T: Pod, M: Memory> From<&'a Buffer<T, M>> for Slice<'a, T> {
    #[inline]
    fn from(buffer: &'a Buffer<T, M>) -> Self {
        Self::whole(&buffer.storage, buffer.len)
    }
}

impl<'a, T: Pod, M: Memory> From<&'a mut Buffer<T, M>> for SliceMut<'a, T> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T, M>) -> Self {
        Self::whole(&mut buffer.storage, buffer.len)
    }
}
