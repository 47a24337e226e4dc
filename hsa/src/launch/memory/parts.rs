//! Owned parts of one allocation, and casts.

use std::mem;

use bytemuck::Pod;

use super::buffer::Buffer;
use super::kind::Memory;
use super::refused::Refused;
use super::slice::Slice;
use super::storage::Storage;
use crate::launch::error::Result;
use crate::launch::sync::health::check_not_forked;
use crate::launch::work::usage::Usage;

/// # Parts and casts
///
/// None of these methods waits, copies or allocates GPU memory. Later work is still ordered after
/// the buffer's unfinished work.
impl<T: Pod, M: Memory> Buffer<T, M> {
    /// Shortens the buffer to `at` elements, and returns the rest as a buffer of its own.
    ///
    /// From then on, work on one part does not wait for work on the other. The allocation is freed
    /// when all its parts have been dropped and their work has finished.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::OutOfBounds`](crate::BufferProblem::OutOfBounds) if `at` is past the end.
    ///
    /// # Examples
    ///
    /// ```
    /// # let gpu = hsa::Runtime::get()?.first_gpu()?;
    /// let mut bytes = gpu.zeroed::<u8>(1024)?;
    /// let mut floats = bytes.split_off(512)?.cast::<f32>()?;
    /// floats.fill(1.5)?;
    /// assert_eq!((bytes.len(), floats.len()), (512, 128));
    /// bytes.unsplit(floats.cast()?)?;
    /// assert_eq!(bytes.slice(512..516)?.to_vec()?, 1.5f32.to_le_bytes());
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(alias = "clCreateSubBuffer")]
    pub fn split_off(&mut self, at: usize) -> Result<Self> {
        let len = self.slice(at..)?.len();
        check_not_forked()?;
        let storage = Storage {
            usage: self.storage.usage.duplicate(),
            block: self.storage.block.share(at * size_of::<T>()),
        };
        self.len = at;
        Ok(Self::new(storage, len))
    }

    /// Undoes [`Buffer::split_off`]: lengthens the buffer with the part that follows it.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::NotAdjacent`](crate::BufferProblem::NotAdjacent) unless `next` starts where this buffer
    /// ends, in the same allocation. The [`Refused`] gives `next` back.
    pub fn unsplit(&mut self, mut next: Self) -> Result<(), Refused<Self>> {
        let (ours, theirs) = (&mut self.storage, &mut next.storage);
        let bytes = self.len * size_of::<T>();
        if let Err(error) =
            check_not_forked().and_then(|()| ours.block.extend(bytes, &theirs.block))
        {
            return Err(Refused::new(error, next));
        }
        ours.usage = Usage::join(&[&ours.usage, &theirs.usage]);
        // This buffer now tracks `next`'s work, so dropping `next` need not defer anything.
        mem::take(&mut theirs.usage);
        self.len += next.len;
        Ok(())
    }

    /// Reinterprets the buffer's bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// [`BufferProblem::Cast`](crate::BufferProblem::Cast) unless the bytes are a whole number of `U`, and are
    /// aligned for it. The [`Refused`] gives the buffer back.
    pub fn cast<U: Pod>(self) -> Result<Buffer<U, M>, Refused<Self>> {
        match Slice::from(&self).cast::<U>().map(|slice| slice.len()) {
            Ok(len) => Ok(Buffer::new(self.storage, len)),
            Err(error) => Err(Refused::new(error, self)),
        }
    }
}
