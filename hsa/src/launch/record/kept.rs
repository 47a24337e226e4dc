//! The buffers and images that a recording owns.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use crate::launch::dispatch::any::AnyArg;
use crate::launch::dispatch::arg::{Arg, KeptUse, KernelArg};
use crate::launch::image::pixels::Image;
use crate::launch::image::sampler::Sampler;
use crate::launch::memory::buffer::Buffer;
use crate::launch::memory::kind::Memory;

pub(super) mod sealed {
    use super::{Any, AnyArg};

    pub trait Resource: Any + Send + Sync {
        fn to_read(&self) -> AnyArg<'_>;

        /// The default is never called: `Kept::write` does not exist for a read-only resource.
        fn to_write(&mut self) -> AnyArg<'_> {
            self.to_read()
        }
    }
}

/// What a [`Recording`](crate::Recording) can keep: a [`Buffer`], an [`Image`] or a [`Sampler`],
/// or an `Arc` of one, which launches can only read.
pub trait Keep: sealed::Resource {}

impl<T: Pod + Send + Sync, M: Memory + Send + Sync + 'static> Keep for Buffer<T, M> {}
impl Keep for Image {}
impl Keep for Sampler {}
impl<R: Keep> Keep for Arc<R> {}

impl<T: Pod + Send + Sync, M: Memory + Send + Sync + 'static> sealed::Resource for Buffer<T, M> {
    fn to_read(&self) -> AnyArg<'_> {
        self.into()
    }

    fn to_write(&mut self) -> AnyArg<'_> {
        self.into()
    }
}

impl sealed::Resource for Image {
    fn to_read(&self) -> AnyArg<'_> {
        self.into()
    }

    fn to_write(&mut self) -> AnyArg<'_> {
        self.into()
    }
}

impl sealed::Resource for Sampler {
    fn to_read(&self) -> AnyArg<'_> {
        self.into()
    }
}

impl<R: Keep> sealed::Resource for Arc<R> {
    fn to_read(&self) -> AnyArg<'_> {
        R::to_read(self)
    }
}

/// A handle to a buffer, image or sampler that a [`Recording`](crate::Recording) owns, from
/// [`Recording::keep`](crate::Recording::keep).
pub struct Kept<R> {
    pub(super) recording: u64,
    pub(super) index: usize,
    pub(super) resource: PhantomData<fn() -> R>,
}

impl<R> Kept<R> {
    /// Returns the argument to pass to a recorded launch that only reads the resource.
    pub fn read(self) -> AnyArg<'static> {
        self.argument(false)
    }

    /// Returns the argument to pass to a recorded launch that may write the resource.
    pub fn write(self) -> AnyArg<'static>
    where
        for<'a> &'a mut R: KernelArg,
    {
        self.argument(true)
    }

    fn argument(self, writes: bool) -> AnyArg<'static> {
        AnyArg::new(Arg::Kept(KeptUse {
            recording: self.recording,
            index: self.index,
            writes,
            is_argument: true,
        }))
    }
}

impl<R> Clone for Kept<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Kept<R> {}

impl<R> fmt::Debug for Kept<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kept").field(&self.index).finish()
    }
}
