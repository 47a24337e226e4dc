use crate::{Error, Result};

/// How many times its own size a file may decompress to. AMD's libraries reach about 60.
const EXPANSION: u64 = 1024;

/// Bounds on the memory and stack that a file can make the reader use. Exceeding one gives
/// [`Error::LimitExceeded`].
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
    /// What a file may decompress to however small it is.
    allowance: u64,
    nesting: u8,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            decompressed_size: 2 << 30,
            allowance: 256 << 20,
            nesting: 32,
        }
    }
}

impl Limits {
    /// The most bytes that one compressed bundle, or the entries that are read of one kpack
    /// archive, may decompress to. The default is 2 GiB.
    ///
    /// A whole file may also decompress to no more than 1,024 times its size, or 256 MiB if that is
    /// more.
    pub fn decompressed_size(&self) -> u64 {
        self.decompressed_size
    }

    /// Sets [`decompressed_size`](Self::decompressed_size), and allows that much in place of the
    /// 256 MiB.
    #[must_use]
    pub fn with_decompressed_size(mut self, bytes: u64) -> Self {
        (self.decompressed_size, self.allowance) = (bytes, bytes);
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

/// Counts what one file decompresses to.
#[derive(Clone)]
pub(crate) struct Budget {
    each: u64,
    total: u64,
    spent: u64,
}

impl Budget {
    pub(crate) fn new(limits: Limits, file_size: usize) -> Self {
        Self {
            each: limits.decompressed_size,
            total: (limits.allowance).max((file_size as u64).saturating_mul(EXPANSION)),
            spent: 0,
        }
    }

    /// Fails unless a bundle or archive at `offset` may decompress to `size` bytes.
    pub(crate) fn spend(&mut self, size: u64, offset: u64) -> Result<()> {
        self.spent = self.spent.saturating_add(size);
        let (size, limit) = if size > self.each {
            (size, self.each)
        } else if self.spent > self.total {
            (self.spent, self.total)
        } else {
            return Ok(());
        };
        Err(Error::LimitExceeded {
            what: format!("code that decompresses to {size} bytes"),
            offset,
            limit,
        })
    }
}
