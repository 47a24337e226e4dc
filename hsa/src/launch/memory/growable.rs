//! Buffers that grow and shrink without moving.

use bytemuck::Pod;

use super::block::{Backing, Block};
use super::buffer::Buffer;
use super::chunks::Chunks;
use super::fill::fill_now;
use super::kind::Growable;
use super::slice::SliceMut;
use super::storage::Storage;
use crate::binding::{AddressRange, Agent, Mapping, MemoryPool};
use crate::launch::context::Context;
use crate::launch::copy::place::Place;
use crate::launch::error::Result;
use crate::launch::error::buffer::BufferProblem;

/// Memory is mapped in multiples of a GPU's large page.
const GRANULE: usize = 2 << 20;
/// A mapping is given back only whole, so this is the most that shrinking can leave unused.
const MAX_CHUNK: usize = 64 << 20;

/// A buffer that can be [resized](Buffer::resize) without moving, from [`Agent::reserve`].
pub type GrowableBuffer<T> = Buffer<T, Growable>;

impl Chunks {
    /// Puts zeros behind the first `bytes` addresses, where there is no memory yet.
    fn map(&mut self, place: Place, bytes: usize) -> Result<()> {
        let (context, end) = (Context::get()?, bytes.next_multiple_of(GRANULE));
        if end <= self.mapped {
            return Ok(());
        }
        let (gpus, mut added) = (
            Vec::from_iter(context.pools.members(place.access)),
            Vec::new(),
        );
        for start in (self.mapped..end).step_by(MAX_CHUNK) {
            let size = MAX_CHUNK.min(end - start);
            let memory = context
                .frees
                .allocate(self.pool, size, MemoryPool::allocate_physical)?;
            let mut mapping = self.range.map(start, &memory)?;
            mapping.allow_access(&gpus)?;
            added.push(mapping);
        }
        // SAFETY: no work knows of these bytes yet.
        unsafe { fill_now(place.offset(self.mapped), end - self.mapped, &[0]) }?;
        self.mappings.append(&mut added);
        self.mapped = end;
        Ok(())
    }
}

/// # Growable buffers
impl Agent {
    /// Reserves addresses for `capacity` elements, and returns an empty buffer that can grow to that
    /// many. Only the elements that it has take any of this GPU's memory.
    ///
    /// Before 6.4, ROCr reserves addresses by allocating that much host memory.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::Unsupported`](crate::RuntimeError::Unsupported) before ROCm 6.0.
    /// - [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) if this agent is not a GPU.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there are not that many addresses.
    ///
    /// # Examples
    ///
    /// ```
    /// # let gpu = hsa::Runtime::get()?.first_gpu()?;
    /// let mut cache = gpu.reserve::<f32>(1 << 26)?;
    /// let address = cache.address();
    /// cache.resize(2)?;
    /// cache.write(&[1.0, 2.0])?;
    /// cache.resize(1 << 20)?;
    /// assert_eq!((cache.address(), cache.slice(..3)?.to_vec()?), (address, vec![1.0, 2.0, 0.0]));
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(alias = "hipMemAddressReserve")]
    pub fn reserve<T: Pod>(&self, capacity: usize) -> Result<GrowableBuffer<T>> {
        self.require_gpu()?;
        let (pool, capacity) = (
            Context::get()?.pools.own(*self)?,
            capacity.saturating_mul(size_of::<T>()),
        );
        let size = capacity.max(1).checked_next_multiple_of(GRANULE);
        let range = AddressRange::reserve(size.unwrap_or(capacity), GRANULE)?;
        let place = Place::on(*self, range.address());
        let backing = Backing::Growable(Box::new(Chunks {
            pool,
            range,
            mappings: Vec::new(),
            capacity,
            mapped: 0,
            used: 0,
        }));
        Ok(Buffer::new(Storage::new(Block::of(place, backing)), 0))
    }
}

/// # Growing and shrinking
impl<T: Pod> Buffer<T, Growable> {
    fn chunks(&mut self) -> Result<&mut Chunks> {
        match &mut self.storage.block.backing {
            Backing::Growable(chunks) => Ok(chunks),
            _ => Err(BufferProblem::Split.into()),
        }
    }

    /// Sets the number of elements. New ones are zero, and the others stay where they are.
    ///
    /// This does not wait for work on the buffer. It takes memory in steps of 2 MiB, and gives none
    /// back: [`shrink_to_fit`](Self::shrink_to_fit) does that.
    ///
    /// # Errors
    ///
    /// The buffer is unchanged after any of these:
    ///
    /// - [`BufferProblem::Capacity`] if fewer elements were reserved.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the GPU has no room.
    /// - [`BufferProblem::Split`] if [`split_off`](Self::split_off) has ever been called.
    #[doc(alias = "hipMemMap")]
    pub fn resize(&mut self, len: usize) -> Result<()> {
        let (place, old) = (self.storage.block.place, self.len);
        let (chunks, bytes) = (self.chunks()?, len.saturating_mul(size_of::<T>()));
        if bytes > chunks.capacity {
            let capacity = chunks.capacity / size_of::<T>();
            return Err(BufferProblem::Capacity { len, capacity }.into());
        }
        chunks.map(place, bytes)?;
        // Earlier work may still use what the buffer has had before.
        let reused = old * size_of::<T>()..chunks.used.min(bytes);
        chunks.used = chunks.used.max(bytes);
        self.len = len;
        if reused.is_empty() {
            return Ok(());
        }
        let clear = |all: SliceMut<'_, T>| all.cast::<u8>()?.slice_mut(reused)?.fill_async(0);
        clear(self.into()).map(drop).inspect_err(|_| self.len = old)
    }

    /// Gives back the memory past the last element, but for up to 64 MiB that was mapped with it.
    /// If there is any, this first waits for all work on the buffer.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`](crate::Error::Fault) if work on the buffer has failed, and
    /// [`BufferProblem::Split`] if [`split_off`](Self::split_off) has ever been called.
    #[doc(alias = "hipMemUnmap")]
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        let end = self.address().offset(self.len * size_of::<T>());
        let is_spare = |mapping: &mut Mapping| mapping.address() >= end;
        if self.chunks()?.mappings.last_mut().is_some_and(is_spare) {
            self.synchronize()?;
        }
        let chunks = self.chunks()?;
        while let Some(spare) = chunks.mappings.pop_if(is_spare) {
            chunks.mapped -= spare.size();
        }
        chunks.used = chunks.used.min(chunks.mapped);
        Ok(())
    }
}
