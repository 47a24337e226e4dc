//! Copies that do not block, and pass through host memory of their own.

use bytemuck::Pod;

use super::buffer::Buffer;
use super::kind::Memory;
use super::slice::{Slice, SliceMut};
use super::span::same_length;
use crate::binding::DeviceKind;
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::error::Result;
use crate::launch::work::completion::Completion;

/// The most bytes that move at once between two GPUs.
const CHUNK: usize = 16 << 20;

/// Host memory that can be copied to and from each of `sides`.
pub(super) fn stage<T: Pod>(len: usize, sides: &[Place]) -> Result<Buffer<T>> {
    let mut stage = Context::get()?.pools.host(sides[0].owner)?.uncleared(len)?;
    for side in sides.iter().filter(|it| it.owner.kind() == DeviceKind::Gpu) {
        stage.allow_access(side.owner)?;
    }
    Ok(stage)
}

impl<T: Pod> SliceMut<'_, T> {
    /// Starts to copy `values` into the range, and does not wait for that or for earlier work.
    ///
    /// The values are first copied to new host memory. For repeated transfers,
    /// [copy](Self::copy_from_async) from a [`HostBuffer`](crate::HostBuffer) that you keep.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::copy_from_async`].
    #[doc(alias = "hipMemcpyHtoDAsync")]
    pub fn write_async(&mut self, values: &[T]) -> Result<Completion> {
        same_length(self.len(), values.len())?;
        let mut stage = stage(values.len(), &[self.span.place()])?;
        stage.write(values)?;
        self.copy_from_async(&stage)
    }

    /// Copies from an equally long range that no GPU shares with this one.
    pub(super) fn copy_through_host(&mut self, source: Slice<'_, T>) -> Result<Completion> {
        let (sides, total) = ([source.span.place(), self.span.place()], self.len());
        let step = CHUNK.div_ceil(size_of::<T>()).min(total);
        // One stage is filled while the other is emptied.
        let stages = (0..total.div_ceil(step).min(2)).map(|_| stage(step, &sides));
        let (mut stages, mut last) = (stages.collect::<Result<Vec<_>>>()?, Completion::new(None));
        for (index, start) in (0..total).step_by(step).enumerate() {
            let range = start..total.min(start + step);
            let mut stage = stages[index % 2].slice_mut(..range.len())?;
            stage.copy_from_async(source.slice(range.clone())?)?;
            last = self.slice_mut(range)?.copy_from_async(&stage)?;
        }
        Ok(last)
    }
}

impl<T: Pod> Slice<'_, T> {
    /// Starts to copy the elements to the host, after the buffer's earlier writers. The future
    /// borrows nothing, and gives them as they were before any later work.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room, and
    /// [`Error::Fault`](crate::Error::Fault) if a writer has failed. The future can give either too.
    #[doc(alias = "hipMemcpyDtoHAsync")]
    pub fn to_vec_async(&self) -> Result<impl Future<Output = Result<Vec<T>>> + use<T>> {
        let mut stage = stage(self.len(), &[self.span.place()])?;
        let copied = stage.copy_from_async(*self)?;
        Ok(async move { copied.await.and_then(|()| stage.to_vec()) })
    }
}

/// # Transfers as futures
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let mut buffer = gpu.uncleared::<u32>(3)?;
/// buffer.write_async(&[1, 2, 3])?;
/// let download = buffer.to_vec_async()?;
/// assert_eq!(pollster::block_on(download)?, [1, 2, 3]);
/// # Ok::<(), hsa::Error>(())
/// ```
impl<T: Pod, M: Memory> Buffer<T, M> {
    /// Starts to copy `values` into the buffer, and does not wait.
    ///
    /// # Errors
    ///
    /// As for [`SliceMut::write_async`].
    pub fn write_async(&mut self, values: &[T]) -> Result<Completion> {
        SliceMut::from(self).write_async(values)
    }

    /// Starts to copy the elements to the host, and returns a future of them.
    ///
    /// # Errors
    ///
    /// As for [`Slice::to_vec_async`].
    pub fn to_vec_async(&self) -> Result<impl Future<Output = Result<Vec<T>>> + use<T, M>> {
        Slice::from(self).to_vec_async()
    }
}
