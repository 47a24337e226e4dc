//! Addresses on GPUs.

/// An address on a GPU.
///
/// As a kernel argument it is a pointer that nothing checks, orders or keeps alive; see
/// [`Launch::reads`](crate::Launch::reads). `get` gives the number to put in a structure.
///
/// ```
/// assert_eq!(hsa::Address::new(0x1000).get(), 0x1000);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
