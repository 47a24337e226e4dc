//! Buffers that the driver moves between the host and GPUs.

use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use super::block::{Backing, Block};
use super::buffer::Buffer;
use super::kind::Managed;
use super::storage::Storage;
use crate::binding::{Advice, Agent, DeviceKind, Feature, SvmMemory, SvmState};
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::copy::schedule::Operation;
use crate::launch::error::Result;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::work::completion::Completion;

/// A buffer with one address for the host and all GPUs, from [`Agent::managed`].
pub type ManagedBuffer<T> = Buffer<T, Managed>;

/// # Managed buffers
impl Agent {
    /// Allocates `len` zeroed elements that the host can [borrow](Buffer::as_slice), and that every
    /// GPU can use at the same address.
    ///
    /// They start in host memory, and a GPU reads them over its link until they are
    /// [prefetched](Buffer::prefetch_async) or, with XNACK, touched. If the driver lacks
    /// [`Feature::Svm`] they stay there, as in HIP, and hints do nothing.
    ///
    /// # Errors
    ///
    /// As for [`Agent::host_zeroed`].
    ///
    /// # Examples
    ///
    /// ```
    /// # let (gpu, queue, iota) = (samples::gpu(), samples::queue(), samples::kernel("iota"));
    /// let mut values = gpu.managed::<u32>(1024)?;
    /// values.prefetch_async(.., gpu)?;
    /// let launch = queue.launch(&iota).grid(hsa::Grid::covering(1024, 64)?).arg(&mut values);
    /// // SAFETY: `iota` writes one element for each work-item.
    /// unsafe { launch.submit() }?;
    /// assert_eq!(values.as_slice()?[1023], 1023);
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(alias = "hipMallocManaged", alias = "clSVMAlloc")]
    pub fn managed<T: Pod>(&self, len: usize) -> Result<ManagedBuffer<T>> {
        let (context, bytes) = (Context::get()?, len.saturating_mul(size_of::<T>()));
        let (runtime, pool) = (context.pools.runtime, context.pools.host(*self)?);
        let mut storage = if bytes > 0 && runtime.supports(Feature::Svm) {
            if align_of::<T>() > pool.alignment()? {
                return Err(BufferProblem::UnsuitablePool.into());
            }
            let memory = SvmMemory::new(bytes)?;
            let place = Place {
                host: memory.address().get() as usize,
                ..Place::on(pool.agent(), memory.address())
            };
            let backing = Backing::Svm(Arc::new(memory));
            Storage::new(Block::of(place, backing))
        } else {
            pool.host_zeroed::<T>(len)?.storage
        };
        let own = (self.kind() == DeviceKind::Gpu).then_some(*self);
        runtime
            .gpus()
            .chain(own)
            .try_for_each(|gpu| storage.block.allow(gpu))?;
        Ok(Buffer::new(storage, len))
    }
}

/// # Hints
///
/// Each applies to the whole pages that hold its range. It fails with
/// [`BufferProblem::OutOfBounds`] if that is not within the buffer.
#[expect(clippy::missing_errors_doc, reason = "the heading has them")]
impl<T: Pod> Buffer<T, Managed> {
    /// The memory and its bytes, unless there are none or they cannot move.
    fn pages(
        &self,
        range: impl RangeBounds<usize>,
    ) -> Result<Option<(Arc<SvmMemory>, Range<usize>)>> {
        let span = self.slice(range)?.span;
        let memory = self.storage.block.svm()?.filter(|_| span.bytes() > 0);
        Ok(memory.map(|memory| {
            let start = (span.place().device.get() - memory.address().get()) as usize;
            (memory, start..start + span.bytes())
        }))
    }

    /// Starts to move a range to a GPU or a CPU, and does not wait. It is
    /// [ordered](Self#order-and-lifetime) as a writer.
    #[doc(alias = "hipMemPrefetchAsync")]
    pub fn prefetch_async(
        &mut self,
        range: impl RangeBounds<usize>,
        to: Agent,
    ) -> Result<Completion> {
        let Some((memory, bytes)) = self.pages(range)? else {
            return Ok(Completion::new(None));
        };
        let prefetch = Operation::Prefetch(memory, bytes, to);
        // SAFETY: a prefetch changes no byte.
        unsafe {
            Context::get()?
                .schedule
                .submit(prefetch, None, &mut self.storage.usage)
        }
    }

    /// Tells the driver how a range will be used.
    #[doc(alias = "hipMemAdvise")]
    pub fn advise(&mut self, range: impl RangeBounds<usize>, advice: Advice) -> Result<()> {
        let pages = self.pages(range)?;
        Ok(pages.map_or(Ok(()), |(memory, bytes)| memory.advise(bytes, advice))?)
    }

    /// The hints that hold for all of a range.
    #[doc(alias = "hipMemRangeGetAttribute")]
    pub fn hints(&self, range: impl RangeBounds<usize>) -> Result<SvmState> {
        let state = self
            .pages(range)?
            .map(|(memory, bytes)| memory.state(bytes));
        Ok(state.transpose()?.unwrap_or_default())
    }
}
