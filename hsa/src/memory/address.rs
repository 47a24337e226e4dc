//! Addresses on GPUs.

/// An address on a GPU.
///
/// A launch takes it as a raw pointer. The launch does not check it, does not wait for other work
/// on that memory, and does not keep the memory alive. [`Launch::reads`](crate::Launch::reads) and
/// [`Launch::writes`](crate::Launch::writes) add the last two for a buffer that a kernel reaches
/// through an address.
///
/// To put a pointer in a structure, store the number from [`Address::get`].
///
/// # Examples
///
/// ```
/// assert_eq!(hsa::Address::new(0x1000).get(), 0x1000);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "hipDeviceptr_t")]
pub struct Address(u64);

impl Address {
    /// The null pointer.
    pub const NULL: Self = Self(0);

    /// Wraps an address that came from elsewhere.
    pub const fn new(address: u64) -> Self {
        Self(address)
    }

    /// The address as a number.
    pub const fn get(self) -> u64 {
        self.0
    }
}
