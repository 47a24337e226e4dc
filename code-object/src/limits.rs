/// Bounds on the memory and stack that a file can make the reader use. Exceeding one gives
/// [`Error::LimitExceeded`](crate::Error::LimitExceeded).
///
/// ```
/// use amdgpu_code_object::{Container, Limits};
///
/// # let upload = [];
/// let limits = Limits::default().with_decompressed_size(64 << 20);
/// let container = Container::new(&upload).with_limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    decompressed_size: u64,
    nesting: u8,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            decompressed_size: 2 << 30,
            nesting: 32,
        }
    }
}

impl Limits {
    /// The most bytes that one compressed bundle or kpack entry may decompress to.
    /// The default is 2 GiB.
    pub fn decompressed_size(&self) -> u64 {
        self.decompressed_size
    }

    /// Sets [`decompressed_size`](Self::decompressed_size).
    #[must_use]
    pub fn with_decompressed_size(mut self, bytes: u64) -> Self {
        self.decompressed_size = bytes;
        self
    }

    /// The deepest that maps and lists in metadata may nest; 32 by default. Compilers write 5.
    pub fn nesting(&self) -> u8 {
        self.nesting
    }

    /// Sets [`nesting`](Self::nesting).
    #[must_use]
    pub fn with_nesting(mut self, levels: u8) -> Self {
        self.nesting = levels;
        self
    }
}
