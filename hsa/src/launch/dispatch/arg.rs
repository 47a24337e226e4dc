//! What can be passed to a kernel.
//!
//! A launch keeps its arguments in a list of nested tuples, so that it needs no allocation and
//! the compiler can unroll each pass over them.

use amdgpu_code_object::RustType;
use bytemuck::{NoUninit, Pod};

use self::sealed::{Describe, Described, Visit};

use crate::binding::{Address, Agent, Geometry};
use crate::launch::error::Result;
use crate::launch::image::pixels::Image;
use crate::launch::memory::block::Block;
use crate::launch::memory::exposure::Exposure;
use crate::launch::memory::storage::Storage;
use crate::launch::track::gpus::GpuSet;
use crate::launch::work::usage::Usage;

/// The type of a value or of a buffer's elements, if it has one. It travels as a function,
/// which is small, and which compiles to constants where the type is known.
pub(crate) type GivenType = Option<fn() -> RustType>;

/// An argument, as a launch sees it.
#[derive(Debug)]
pub(crate) enum Arg<'a> {
    Value(&'a [u8], GivenType),
    Address(Address),
    Local(usize),
    Read(&'a Usage, Reach<'a>),
    Write(&'a mut Usage, Reach<'a>),
    /// All the explicit arguments, laid out as in the kernarg segment.
    Packed(&'a [u8]),
    /// Only a recording can resolve this.
    Kept(KeptUse),
}

/// One launch's use of a resource that a recording owns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeptUse {
    pub(crate) recording: u64,
    pub(crate) index: usize,
    pub(crate) writes: bool,
    /// False if the kernel reaches the resource only through a pointer in another argument.
    pub(crate) is_argument: bool,
}

/// What a launch needs to know of a buffer, an image or a sampler.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach<'a> {
    /// The GPUs that have it mapped.
    pub(crate) gpus: GpuSet,
    pub(crate) address: Address,
    /// The length of a buffer or slice that is an argument.
    pub(crate) bytes: usize,
    /// False if the kernel reaches the resource only through a pointer in another argument.
    pub(crate) is_argument: bool,
    pub(crate) exposure: Option<&'a Exposure>,
    pub(crate) role: Role,
    /// Kernels can only read some formats of image.
    pub(crate) is_writable: bool,
    pub(crate) element: GivenType,
}

/// The kinds of argument whose uses are ordered, and which launches keep alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Buffer,
    /// The metadata may not give a parameter's geometry.
    Image(Option<Geometry>),
    Sampler,
}

impl Role {
    /// Whether a parameter of this role takes the argument.
    #[inline(always)]
    pub(crate) fn takes(self, argument: Self) -> bool {
        self == argument || matches!((self, argument), (Self::Image(None), Self::Image(_)))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Buffer => "a buffer",
            Self::Image(geometry) => geometry.map_or("an image", Geometry::type_name),
            Self::Sampler => "a sampler",
        }
    }
}

impl<'a> Reach<'a> {
    #[inline]
    fn indirect(block: &'a Block) -> Self {
        Self {
            gpus: block.place.access,
            address: block.place.device,
            bytes: 0,
            is_argument: false,
            exposure: Some(&block.exposure),
            role: Role::Buffer,
            is_writable: true,
            element: None,
        }
    }

    #[inline]
    pub(crate) fn buffer<T: Pod>(block: &'a Block, len: usize) -> Self {
        Self::slice::<T>((block, block.place.device), len)
    }

    #[inline]
    pub(crate) fn slice<T: Pod>((block, address): (&'a Block, Address), len: usize) -> Self {
        Self {
            address,
            bytes: len * size_of::<T>(),
            is_argument: true,
            element: Some(RustType::of::<T>),
            ..Self::indirect(block)
        }
    }

    /// A kernel gets the handle of an image or a sampler, which is its descriptor's address.
    pub(crate) fn descriptor(gpu: Agent, handle: u64, role: Role) -> Self {
        Self {
            gpus: GpuSet::of(gpu),
            address: Address::new(handle),
            bytes: 0,
            is_argument: true,
            exposure: None,
            role,
            is_writable: true,
            element: None,
        }
    }

    pub(crate) fn image(image: &Image) -> Self {
        let role = Role::Image(Some(image.shape().geometry()));
        Self {
            is_writable: image.layout.is_writable(),
            ..Self::descriptor(image.agent(), image.as_raw().handle, role)
        }
    }
}

impl Arg<'_> {
    #[inline]
    pub(crate) fn reborrow(&mut self) -> Arg<'_> {
        match *self {
            Self::Value(bytes, given) => Arg::Value(bytes, given),
            Self::Address(address) => Arg::Address(address),
            Self::Local(bytes) => Arg::Local(bytes),
            Self::Read(usage, reach) => Arg::Read(usage, reach),
            Self::Write(ref mut usage, reach) => Arg::Write(usage, reach),
            Self::Packed(bytes) => Arg::Packed(bytes),
            Self::Kept(kept) => Arg::Kept(kept),
        }
    }

    /// How many of the kernel's `total` parameters it stands for.
    #[inline(always)]
    pub(crate) fn parameters(&self, total: usize) -> usize {
        match self {
            Self::Read(_, reach) | Self::Write(_, reach) => reach.is_argument.into(),
            Self::Packed(_) => total,
            _ => 1,
        }
    }

    #[inline]
    pub(crate) fn given_type(&self) -> GivenType {
        match self {
            Self::Value(_, given) => *given,
            Self::Read(_, reach) | Self::Write(_, reach) => reach.element,
            _ => None,
        }
    }
}

pub(crate) mod sealed {
    use super::{Arg, Result};

    #[derive(Debug)]
    pub struct Described<'a>(pub(crate) Arg<'a>);

    pub trait Describe {
        fn describe(&mut self) -> Described<'_>;
    }

    pub trait Visit {
        /// Calls `each` on the arguments in order, and hands it back.
        fn visit<F: FnMut(Described<'_>) -> Result<()>>(&mut self, each: F) -> Result<F>;
    }
}

/// Something that [`Launch::arg`](crate::Launch::arg) takes.
///
/// | The kernel has | Pass |
/// | --- | --- |
/// | a value | any [`NoUninit`] type of the same size, or [`Bytes`] |
/// | a pointer that it only reads | `&Buffer` or [`Slice`](crate::Slice) |
/// | a pointer that it may write | `&mut Buffer` or [`SliceMut`](crate::SliceMut) |
/// | a `__local` pointer | [`Local`] |
/// | an image | `&Image`, or `&mut Image` if it is written |
/// | a sampler | `&Sampler` |
/// | any other pointer | [`Address`] |
/// | any of these, chosen at run time | [`AnyArg`](crate::AnyArg) |
///
/// A launch checks each argument's kind, size and type, so that `2` cannot pass for a `float`.
pub trait KernelArg: Describe {}

/// The arguments that a [`Launch`](crate::Launch) has been given so far, or a tuple of up to 16
/// [`KernelArg`]s.
pub trait Arguments: Visit {}

/// LDS (group memory) for an OpenCL `__local` pointer.
///
/// ```
/// assert_eq!(hsa::Local::array::<f32>(256), hsa::Local::bytes(1024));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub(crate) usize);

impl Local {
    /// This many bytes for each work-group.
    pub const fn bytes(bytes: usize) -> Self {
        Self(bytes)
    }

    /// `len` elements of `T` for each work-group.
    pub const fn array<T>(len: usize) -> Self {
        Self(len.saturating_mul(size_of::<T>()))
    }
}

/// A value whose size is known only at run time.
///
/// ```
/// # let (gpu, queue, saxpy) = (samples::gpu(), samples::queue(), samples::kernel("saxpy"));
/// # let (x, mut y) = (gpu.upload(&[1.0f32])?, gpu.zeroed::<f32>(1)?);
/// # let launch = queue.launch(&saxpy).grid(hsa::Grid::SINGLE);
/// let encoded = 2.5f32.to_le_bytes();
/// let launch = launch.arg(hsa::Bytes::new(&encoded));
/// # unsafe { launch.arg(&x).arg(&mut y).submit() }?;
/// # assert_eq!(y.to_vec()?, [2.5]);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bytes<'a>(pub(crate) &'a [u8]);

impl<'a> Bytes<'a> {
    /// The value with these bytes.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }
}

impl<T: NoUninit> KernelArg for T {}

impl<T: NoUninit> Describe for T {
    #[inline]
    fn describe(&mut self) -> Described<'_> {
        Described(Arg::Value(
            bytemuck::bytes_of(self),
            Some(RustType::of::<T>),
        ))
    }
}

/// A buffer that a kernel reaches without its being an argument.
#[derive(Debug)]
pub(crate) enum Indirect<'a> {
    Read(&'a Storage),
    Write(&'a mut Storage),
}

impl Describe for Indirect<'_> {
    #[inline]
    fn describe(&mut self) -> Described<'_> {
        Described(match self {
            Self::Read(storage) => Arg::Read(&storage.usage, Reach::indirect(&storage.block)),
            Self::Write(storage) => Arg::Write(&mut storage.usage, Reach::indirect(&storage.block)),
        })
    }
}

/// A list, then one more argument.
#[derive(Debug)]
pub(crate) struct Then<A, T>(pub(crate) A, pub(crate) T);

/// A list, then any number of arguments.
#[derive(Debug)]
pub(crate) struct ThenAll<'a, A, T>(pub(crate) A, pub(crate) &'a mut [T]);

/// A list, then another.
#[derive(Debug)]
pub(crate) struct Both<A, B>(pub(crate) A, pub(crate) B);

impl<A: Visit, B: Visit> Arguments for Both<A, B> {}
impl<A: Visit, T: Describe> Arguments for Then<A, T> {}
impl<A: Visit, T: Describe> Arguments for ThenAll<'_, A, T> {}

macro_rules! tuples {
    () => {
        impl Arguments for () {}

        impl Visit for () {
            #[inline]
            fn visit<F: FnMut(Described<'_>) -> Result<()>>(&mut self, each: F) -> Result<F> {
                Ok(each)
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first: KernelArg, $($rest: KernelArg),*> Arguments for ($first, $($rest),*) {}

        impl<$first: KernelArg, $($rest: KernelArg),*> Visit for ($first, $($rest),*) {
            #[inline]
            #[expect(non_snake_case, reason = "each field is named after its type")]
            fn visit<F: FnMut(Described<'_>) -> Result<()>>(&mut self, mut each: F) -> Result<F> {
                let ($first, $($rest),*) = self;
                each($first.describe())?;
                $(each($rest.describe())?;)*
                Ok(each)
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E G H I J K L M N O P Q);

impl<A: Visit, B: Visit> Visit for Both<A, B> {
    #[inline]
    fn visit<F: FnMut(Described<'_>) -> Result<()>>(&mut self, each: F) -> Result<F> {
        self.1.visit(self.0.visit(each)?)
    }
}

impl<A: Visit, T: Describe> Visit for Then<A, T> {
    #[inline(always)]
    fn visit<F: FnMut(Described<'_>) -> Result<()>>(&mut self, each: F) -> Result<F> {
        let mut each = self.0.visit(each)?;
        each(self.1.describe())?;
        Ok(each)
    }
}

impl<A: Visit, T: Describe> Visit for ThenAll<'_, A, T> {
    #[inline]
    fn visit<F: FnMut(Described<'_>) -> Result<()>>(&mut self, each: F) -> Result<F> {
        let mut each = self.0.visit(each)?;
        self.1.iter_mut().try_for_each(|arg| each(arg.describe()))?;
        Ok(each)
    }
}
