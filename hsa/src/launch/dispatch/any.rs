//! Arguments whose types are known only at run time.

use amdgpu_code_object::RustType;
use bytemuck::NoUninit;

use super::arg::sealed::{Describe, Described};
use super::arg::{Arg, GivenType, KernelArg};

/// The largest value that an [`AnyArg`] holds itself.
const INLINE: usize = 32;

/// An argument of any kind, for a launch that is put together in a loop. It allocates nothing.
///
/// Make one with [`AnyArg::value`], or with `from` for every other [`KernelArg`]. Pass a list of
/// them to [`Launch::args`](crate::Launch::args).
///
/// ```
/// use hsa::{AnyArg, Grid};
///
/// # let (gpu, queue, saxpy) = (samples::gpu(), samples::queue(), samples::kernel("saxpy"));
/// // kernel void saxpy(float a, global const float *x, global float *y)
/// let (inputs, mut y) = ([gpu.upload(&[1.0f32; 64])?], gpu.zeroed::<f32>(64)?);
/// let mut args = vec![AnyArg::value(2.0f32)];
/// args.extend(inputs.iter().map(AnyArg::from));
/// args.push((&mut y).into());
/// let launch = queue.launch(&saxpy).grid(Grid::covering(64, 64)?);
/// // SAFETY: each work-item touches one element of each buffer.
/// unsafe { launch.args(&mut args).submit() }?;
/// assert_eq!(y.to_vec()?, [2.0; 64]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Debug)]
pub struct AnyArg<'a>(Inner<'a>);

#[derive(Debug)]
enum Inner<'a> {
    Inline([u8; INLINE], usize, GivenType),
    Other(Arg<'a>),
}

impl<'a> AnyArg<'a> {
    #[inline]
    pub(crate) fn new(arg: Arg<'a>) -> Self {
        Self(Inner::Other(arg))
    }

    /// A value of up to 32 bytes. A larger one does not compile: borrow it with [`Bytes`](crate::Bytes).
    #[inline]
    pub fn value<T: NoUninit>(value: T) -> Self {
        const { assert!(size_of::<T>() <= INLINE, "pass a large value as `Bytes`") };
        let mut bytes = [0; INLINE];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        Self(Inner::Inline(
            bytes,
            size_of::<T>(),
            Some(RustType::of::<T>),
        ))
    }

    /// Declares that the kernel uses this buffer or image without its being an argument, as
    /// [`Launch::reads`](crate::Launch::reads) and [`writes`](crate::Launch::writes) do. Other
    /// kinds of argument stay as they are.
    #[inline]
    #[must_use]
    pub fn indirect(mut self) -> Self {
        match &mut self.0 {
            Inner::Other(Arg::Read(_, reach) | Arg::Write(_, reach)) => reach.is_argument = false,
            Inner::Other(Arg::Kept(kept)) => kept.is_argument = false,
            _ => {}
        }
        self
    }
}

impl KernelArg for AnyArg<'_> {}

impl Describe for AnyArg<'_> {
    #[inline]
    fn describe(&mut self) -> Described<'_> {
        Described(match &mut self.0 {
            Inner::Inline(bytes, len, given) => Arg::Value(&bytes[..*len], *given),
            Inner::Other(arg) => arg.reborrow(),
        })
    }
}
