//! Comgr's version numbers.

use std::fmt;

/// A Comgr interface version, which differs from the version of ROCm.
///
/// | ROCm | 5.2 | 6.0 | 6.1 | 6.3 | 7.0 and 7.2 |
/// | --- | --- | --- | --- | --- | --- |
/// | Comgr | 2.4 | 2.6 | 2.7 | 2.8 | 3.0 |
///
/// ```
/// use comgr::{Comgr, Version};
///
/// assert!(Comgr::load()?.version() >= Version::new(2, 4));
/// # Ok::<(), comgr::BindingError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: usize,
    minor: usize,
}

impl Version {
    /// Makes a version, to compare with [`Comgr::version`](crate::Comgr::version).
    pub const fn new(major: usize, minor: usize) -> Self {
        Self { major, minor }
    }

    /// The major version.
    pub const fn major(self) -> usize {
        self.major
    }

    /// The minor version.
    pub const fn minor(self) -> usize {
        self.minor
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
