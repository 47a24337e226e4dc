//! The kinds of memory that a buffer can live in.

mod sealed {
    pub trait Sealed {}
}

/// Where a [`Buffer`](crate::Buffer) lives: [`Device`], [`Host`], [`Pinned`], [`Managed`],
/// [`Growable`] or [`Shared`].
pub trait Memory: sealed::Sealed {}

/// Memory that the host can borrow as a slice: [`Host`], [`Pinned`] or [`Managed`].
pub trait HostMemory: Memory {}

/// Memory that the host reaches only through copies. It is usually a GPU's own memory.
#[derive(Debug)]
pub enum Device {}

/// Host memory that the runtime allocated.
#[derive(Debug)]
pub enum Host {}

/// The elements of a `Vec`, page-locked so that GPUs can reach them.
#[derive(Debug)]
pub enum Pinned {}

/// Memory that the driver can move between the host and GPUs.
#[derive(Debug)]
pub enum Managed {}

/// A GPU's memory, behind addresses that are reserved for more.
#[derive(Debug)]
pub enum Growable {}

/// A GPU's memory that other processes can be given.
#[derive(Debug)]
pub enum Shared {}

macro_rules! kinds {
    ($($kind:ident),*) => {$(
        impl sealed::Sealed for $kind {}
        impl Memory for $kind {}
    )*};
}

kinds!(Device, Host, Pinned, Managed, Growable, Shared);

impl HostMemory for Host {}
impl HostMemory for Pinned {}
impl HostMemory for Managed {}
