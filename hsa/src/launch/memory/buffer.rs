//! Typed buffers.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::ptr::NonNull;

use bytemuck::Pod;

use super::kind::{Device, Host, HostMemory, Memory, Pinned};
use super::slice::{Slice, SliceMut};
use super::storage::Storage;
use crate::binding::{Address, Agent, DeviceKind};
use crate::launch::error::Result;
use crate::launch::track::usage::Access;
use crate::launch::work::completion::Completion;

/// A buffer in host memory, from [`Agent::host_zeroed`].
pub type HostBuffer<T> = Buffer<T, Host>;

/// A vector that GPUs can reach, from [`Agent::pin`].
pub type PinnedBuffer<T> = Buffer<T, Pinned>;

/// An array of `T` that GPUs can use.
///
/// `T` is any [`Pod`] type, because a GPU can write any bits. `M` says where the memory is:
///
/// | Type | Made by | The host can |
/// | --- | --- | --- |
/// | `Buffer<T>` | [`Agent::zeroed`], [`Agent::upload`], [`Agent::uncleared`] | copy with [`read`](Self::read) and [`write`](Self::write) |
/// | [`HostBuffer<T>`] | [`Agent::host_zeroed`] | also borrow the elements with [`as_slice`](Self::as_slice) |
/// | [`PinnedBuffer<T>`] | [`Agent::pin`] | also get the vector back with [`into_vec`](Self::into_vec) |
/// | [`ManagedBuffer<T>`](crate::ManagedBuffer) | [`Agent::managed`] | borrow the elements, and [`prefetch_async`](Self::prefetch_async) them |
/// | [`GrowableBuffer<T>`](crate::GrowableBuffer) | [`Agent::reserve`] | copy, and [`resize`](Self::resize) it in place |
/// | [`SharedBuffer<T>`](crate::SharedBuffer) | [`into_shared`](Self::into_shared) | copy, and give it to other processes |
///
/// # Order and lifetime
///
/// A buffer remembers the unfinished launches and copies that use it. Work that takes the buffer as
/// `&mut` is a *writer*, and other work is a *reader*. A reader runs after the earlier writers, and
/// a writer runs after all earlier work. The host follows the same rule by blocking. The Rust
/// borrow lasts only while the work is being submitted.
///
/// A buffer can be dropped at any time. Dropping does not wait: the memory is freed when the last
/// work on it has finished.
///
/// If a writer fails, the contents are lost, and later uses of the buffer return
/// [`Error::Fault`](crate::Error::Fault). A failed reader does the same to later writes.
///
/// # Examples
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
#[doc(alias = "hipFree")]
#[doc(alias = "cl_mem")]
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

    /// The address of the first element on GPUs. It is null for a buffer that was allocated with no
    /// bytes.
    #[inline]
    pub fn address(&self) -> Address {
        self.storage.block.expose();
        self.storage.block.place.device
    }

    /// The agent whose memory this is: a CPU for host and pinned buffers.
    pub fn agent(&self) -> Agent {
        self.storage.block.place.owner
    }

    /// Whether kernels on `gpu` can use the buffer.
    pub fn is_accessible_from(&self, gpu: Agent) -> bool {
        self.storage.block.place.access.contains(gpu)
    }

    /// Lets `gpu` use the buffer too, in kernels and in copies.
    ///
    /// If `gpu` has no access yet, this first waits for all work on the buffer.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) if `gpu` is not a GPU.
    /// [`BufferProblem::NoPeerAccess`](crate::BufferProblem::NoPeerAccess) if it has no link to the memory, or if
    /// the memory was [adopted](Agent::adopt).
    #[doc(alias = "hipDeviceEnablePeerAccess")]
    pub fn allow_access(&mut self, gpu: Agent) -> Result<()> {
        if gpu.kind() == DeviceKind::Gpu && !self.is_accessible_from(gpu) {
            self.storage.usage.wait(Access::Write)?;
        }
        self.storage.block.allow(gpu)
    }

    /// Borrows a range of the buffer, to read.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if the range is not within the buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        Slice::from(self).slice(range)
    }

    /// Borrows a range of the buffer, to write.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if the range is not within the buffer.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        SliceMut::from(self).narrow(range)
    }

    /// Borrows the elements before `mid`, and the rest, to write. Work on one side does not wait
    /// for work on the other: see [`SliceMut::split_at_mut`].
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if `mid` is past the end.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(SliceMut<'_, T>, SliceMut<'_, T>)> {
        SliceMut::from(self).split_at_mut(mid)
    }

    /// Waits for all work on the buffer, so that another library can read or write its memory.
    ///
    /// The buffer's next use sees every write that the other library has finished by then.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed.
    pub fn synchronize(&mut self) -> Result<()> {
        SliceMut::from(self).wait_to_write()
    }

    /// Waits for the buffer's writers, then copies the elements into `out`.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if `out` has another length.
    #[doc(alias = "hipMemcpyDtoH", alias = "clEnqueueReadBuffer")]
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        Slice::from(self).read(out)
    }

    /// Waits for the buffer's writers, then copies the elements into a new vector.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room for the vector.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Slice::from(self).to_vec()
    }

    /// Waits for all work on the buffer, then copies `values` into it.
    ///
    /// For device memory, the bytes pass through a staging buffer. For large or repeated transfers,
    /// [copy](Self::copy_from_async) from a [`HostBuffer`] or a [`PinnedBuffer`] instead.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if `values` has another length.
    #[doc(alias = "hipMemcpyHtoD", alias = "clEnqueueWriteBuffer")]
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        SliceMut::from(self).write(values)
    }

    /// Waits for all work on the buffer, then sets every element to `value`.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed.
    #[doc(alias = "hipMemset")]
    #[doc(alias = "clEnqueueFillBuffer")]
    pub fn fill(&mut self, value: T) -> Result<()> {
        SliceMut::from(self).fill(value)
    }

    /// Starts to set every element to `value`, and does not wait. See [`SliceMut::fill_async`].
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed.
    #[doc(alias = "hipMemsetAsync")]
    pub fn fill_async(&mut self, value: T) -> Result<Completion> {
        SliceMut::from(self).fill_async(value)
    }

    /// Copies another buffer or range into this one, and waits for the copy.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_from`].
    #[doc(alias = "hipMemcpy", alias = "hipMemcpyDtoD")]
    #[doc(alias = "hipMemcpyPeer")]
    pub fn copy_from<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<()> {
        SliceMut::from(self).copy_from(source)
    }

    /// Starts to copy another buffer or range into this one, and does not wait.
    ///
    /// The copy is [ordered](Self#order-and-lifetime) with other work on both buffers.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_from_async`].
    #[doc(alias = "hipMemcpyAsync")]
    #[doc(alias = "clEnqueueCopyBuffer")]
    pub fn copy_from_async<'s>(&mut self, source: impl Into<Slice<'s, T>>) -> Result<Completion> {
        SliceMut::from(self).copy_from_async(source)
    }

    /// Copies the range `source` to index `destination`, and waits for the copy. The two ranges may
    /// overlap.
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

    /// Starts to copy the range `source` to index `destination`, and does not wait. The two ranges
    /// may overlap.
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
}

impl<T: Pod, M: HostMemory> Buffer<T, M> {
    /// Waits for the buffer's writers, then borrows the elements.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if a writer has failed.
    #[doc(alias = "clEnqueueMapBuffer")]
    pub fn as_slice(&self) -> Result<&[T]> {
        self.storage.usage.wait(Access::Read)?;
        // SAFETY: the elements are initialised, and no work can write them without `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(self.elements(), self.len) })
    }

    /// Waits for all work on the buffer, then borrows the elements.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.synchronize()?;
        // SAFETY: the elements are initialised, and no work can use them while they are borrowed.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.elements(), self.len) })
    }

    fn elements(&self) -> *mut T {
        let host = self.storage.block.place.host_ptr();
        host.map_or(NonNull::dangling().as_ptr(), <*mut u8>::cast)
    }
}

impl<T: Pod> Buffer<T, Pinned> {
    /// Waits for all work on the buffer, unlocks its memory, and gives the vector back.
    ///
    /// If the buffer has ever been split with [`split_off`](Self::split_off), or is cast to another
    /// type than the vector's, the result is a copy.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed, and
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room for a copy.
    #[doc(alias = "hipHostUnregister")]
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        self.storage.usage.wait(Access::Write)?;
        match self.storage.block.unpin()? {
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
