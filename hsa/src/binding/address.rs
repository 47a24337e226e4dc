//! Addresses on GPUs.

/// An address on a GPU.
///
/// A launch takes it as a raw pointer: it does not check it, wait for other work on that memory, or
/// keep the memory alive. To put a pointer in a structure, store the number from [`Address::get`].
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

    /// The address that is `bytes` further on.
    #[inline]
    #[must_use]
    pub const fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes as u64))
    }

    /// The address of a pointer. GPUs share the host's address space, but reach only what is mapped
    /// for them.
    #[inline]
    pub fn of<T>(pointer: *const T) -> Self {
        Self(pointer.expose_provenance() as u64)
    }

    /// The address as a pointer, which the host can follow only into host memory.
    #[inline]
    pub fn as_ptr<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0 as usize)
    }
}
