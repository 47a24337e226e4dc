//! Recorded copies and fills.

use std::any::Any;
use std::borrow::Borrow;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use super::kept::sealed::Resource;
use super::kept::{Keep, Kept};
use super::recording::{Recording, Transfer};
use crate::launch::error::{Error, Result};
use crate::launch::memory::buffer::Buffer;
use crate::launch::memory::kind::Memory;
use crate::launch::memory::span::{same_length, within};
use crate::launch::work::completion::Completion;

fn owned(range: impl RangeBounds<usize>) -> (Bound<usize>, Bound<usize>) {
    (range.start_bound().cloned(), range.end_bound().cloned())
}

fn downcast<R: Any>(resource: &mut Box<dyn Resource>) -> Result<&mut R> {
    let resource: &mut dyn Any = &mut **resource;
    resource.downcast_mut().ok_or(Error::NotRecorded)
}

/// # Copies and fills
///
/// A replay starts each in its turn among the launches, and [orders](Buffer#order-and-lifetime) it
/// by its buffers, as the same call would be. The replay's completion covers it.
///
/// ```
/// # let (gpu, queue) = (samples::gpu(), samples::queue());
/// let mut recording = hsa::Recording::new();
/// let device = recording.keep(gpu.upload(&[1, 2, 3])?);
/// let host = recording.keep(gpu.host_zeroed::<i32>(2)?);
/// recording.fill(device, 2.., 7)?;
/// recording.copy(host, .., device, 1..)?;
/// // SAFETY: there are no launches.
/// unsafe { queue.replay(&mut recording) }?;
/// assert_eq!(recording.get(host)?.as_slice()?, [2, 7]);
/// # Ok::<(), hsa::Error>(())
/// ```
impl Recording {
    fn push(
        &mut self,
        start: impl Fn(&mut [Box<dyn Resource>]) -> Result<Completion> + Send + Sync + 'static,
    ) {
        let (position, start) = (self.steps.len(), Box::new(start));
        self.transfers.push(Transfer { position, start });
    }

    /// Adds a fill of a range of a buffer.
    ///
    /// # Errors
    ///
    /// [`Error::NotRecorded`] if the buffer is another recording's, and
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if the range is not within it.
    #[doc(alias = "hipGraphAddMemsetNode")]
    pub fn fill<T, M>(
        &mut self,
        buffer: Kept<Buffer<T, M>>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<()>
    where
        T: Pod + Send + Sync,
        M: Memory + Send + Sync + 'static,
    {
        let range = owned(range);
        self.get(buffer)?.slice(range)?;
        self.push(move |kept| {
            let buffer = downcast::<Buffer<T, M>>(&mut kept[buffer.index])?;
            buffer.slice_mut(range)?.fill_async(value)
        });
        Ok(())
    }

    /// Adds a copy to a range of one buffer, from a range of the same or another.
    ///
    /// # Errors
    ///
    /// As for [`Recording::fill`], and
    /// [`BufferProblem::LengthMismatch`](crate::BufferProblem::LengthMismatch) if the ranges have
    /// different lengths.
    #[doc(alias = "hipGraphAddMemcpyNode")]
    pub fn copy<T, M, N, R>(
        &mut self,
        to: Kept<Buffer<T, M>>,
        to_range: impl RangeBounds<usize>,
        from: Kept<R>,
        from_range: impl RangeBounds<usize>,
    ) -> Result<()>
    where
        T: Pod + Send + Sync,
        M: Memory + Send + Sync + 'static,
        N: Memory,
        R: Keep + Borrow<Buffer<T, N>>,
    {
        let (to_range, from_range) = (owned(to_range), owned(from_range));
        let source: &Buffer<T, N> = self.get(from)?.borrow();
        same_length(
            self.get(to)?.slice(to_range)?.len(),
            source.slice(from_range)?.len(),
        )?;
        self.push(move |kept| {
            let Ok([destination, source]) = kept.get_disjoint_mut([to.index, from.index]) else {
                let both = downcast::<Buffer<T, M>>(&mut kept[to.index])?;
                same_length(both.slice(to_range)?.len(), both.slice(from_range)?.len())?;
                return both.copy_within_async(from_range, within(to_range, both.len())?.start);
            };
            let source: &Buffer<T, N> = (*downcast::<R>(source)?).borrow();
            let destination = downcast::<Buffer<T, M>>(destination)?;
            destination
                .slice_mut(to_range)?
                .copy_from_async(source.slice(from_range)?)
        });
        Ok(())
    }
}
