//! How buffers, images and the like become arguments.

use bytemuck::Pod;

use super::any::AnyArg;
use super::arg::sealed::{Describe, Described};
use super::arg::{Arg, Bytes, KernelArg, Local, Reach, Role};
use crate::binding::Address;
use crate::launch::image::pixels::Image;
use crate::launch::image::sampler::Sampler;
use crate::launch::memory::buffer::Buffer;
use crate::launch::memory::kind::Memory;
use crate::launch::memory::slice::{Slice, SliceMut};

/// Each expression is given the argument by reference for `describe`, and by value for `from`.
macro_rules! kernel_args {
    ($([$($generics:tt)*] $type:ty, |$this:ident| $arg:expr;)*) => {$(
        impl<'a, $($generics)*> KernelArg for $type {}

        impl<'a, $($generics)*> Describe for $type {
            #[inline]
            fn describe(&mut self) -> Described<'_> {
                let $this = self;
                Described($arg)
            }
        }

        impl<'a, $($generics)*> From<$type> for AnyArg<'a> {
            #[inline]
            fn from($this: $type) -> Self {
                Self::new($arg)
            }
        }
    )*};
}

kernel_args! {
    [] Bytes<'a>, |bytes| Arg::Value(bytes.0, None);
    [] Address, |address| Arg::Address(address.to_owned());
    [] Local, |local| Arg::Local(local.0);
    [T: Pod, M: Memory] &'a Buffer<T, M>, |buffer| {
        let reach = Reach::buffer::<T>(&buffer.storage.block, buffer.len());
        Arg::Read(&buffer.storage.usage, reach)
    };
    [T: Pod] Slice<'a, T>, |slice| {
        let reach = Reach::slice::<T>(slice.location(), slice.len());
        Arg::Read(slice.usage, reach)
    };
    [T: Pod, M: Memory] &'a mut Buffer<T, M>, |buffer| {
        let reach = Reach::buffer::<T>(&buffer.storage.block, buffer.len());
        Arg::Write(&mut buffer.storage.usage, reach)
    };
    [T: Pod] SliceMut<'a, T>, |slice| {
        let reach = Reach::slice::<T>(slice.location(), slice.len());
        Arg::Write(slice.usage, reach)
    };
    [] &'a Image, |image| Arg::Read(&image.rows.storage.usage, Reach::image(image));
    [] &'a mut Image, |image| {
        let reach = Reach::image(image);
        Arg::Write(&mut image.rows.storage.usage, reach)
    };
    [] &'a Sampler, |sampler| {
        let reach = Reach::descriptor(sampler.agent(), sampler.as_raw().handle, Role::Sampler);
        Arg::Read(&sampler.usage, reach)
    };
}
