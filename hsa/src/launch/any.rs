//! Arguments whose types are known only at run time.

use bytemuck::NoUninit;

use super::arg::sealed::{Describe, Described};
use super::arg::{Arg, KernelArg};

/// The largest value that an [`AnyArg`] holds itself.
const INLINE: usize = 32;

/// An argument of any kind, for a launch that is put together in a loop. It allocates nothing.
///
/// Make one with [`AnyArg::value`], or with `from` for every other [`KernelArg`]. Pass a list of
/// them to [`Launch::args`](crate::Launch::args).
///
/// ```no_run
/// use hsa::{AnyArg, Buffer};
///
/// # fn run(launch: hsa::Launch<'_>, inputs: &[Buffer<f32>], out: &mut Buffer<f32>) -> hsa::Result<()> {
/// let mut args: Vec<AnyArg> = inputs.iter().map(AnyArg::from).collect();
/// args.extend([AnyArg::value(out.len() as u32), out.into()]);
/// // SAFETY: the kernel stays within that many elements of each buffer.
/// unsafe { launch.args(&mut args).submit() }?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct AnyArg<'a>(Inner<'a>);

#[derive(Debug)]
enum Inner<'a> {
    Inline([u8; INLINE], usize),
    Other(Arg<'a>),
}

impl<'a> AnyArg<'a> {
    #[inline]
    pub(super) fn new(arg: Arg<'a>) -> Self {
        Self(Inner::Other(arg))
    }

    /// A value of up to 32 bytes. A larger one does not compile: borrow it with [`Bytes`](crate::Bytes).
    #[inline]
    pub fn value<T: NoUninit>(value: T) -> Self {
        const { assert!(size_of::<T>() <= INLINE, "pass a large value as `Bytes`") };
        let mut bytes = [0; INLINE];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        Self(Inner::Inline(bytes, size_of::<T>()))
    }

    /// Declares that the kernel uses this buffer or image without its being an argument, as
    /// [`Launch::reads`](crate::Launch::reads) and [`writes`](crate::Launch::writes) do. Other
    /// kinds of argument stay as they are.
    #[inline]
    #[must_use]
    pub fn indirect(mut self) -> Self {
        match &mut self.0 {
            Inner::Other(Arg::Read(_, reach) | Arg::Write(_, reach)) => reach.address = None,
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
            Inner::Inline(bytes, len) => Arg::Value(&bytes[..*len]),
            Inner::Other(arg) => arg.reborrow(),
        })
    }
}
