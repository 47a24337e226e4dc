//! The kinds of memory that a buffer can live in.

mod sealed {
    pub trait Sealed {}
}

/// Where a [`Buffer`](crate::Buffer) lives: [`Device`], [`Host`] or [`Pinned`].
pub trait Memory: sealed::Sealed {}

/// Memory that the host can borrow as a slice: [`Host`] or [`Pinned`].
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

impl sealed::Sealed for Device {}
impl sealed::Sealed for Host {}
impl sealed::Sealed for Pinned {}
impl Memory for Device {}
impl Memory for Host {}
impl Memory for Pinned {}
impl HostMemory for Host {}
impl HostMemory for Pinned {}
