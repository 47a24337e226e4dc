//! The kinds of mistake, by the names that switch them off.

use std::fmt;

/// A kind of mistake that can be looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// An access leaves its allocation, its block of the device heap or LDS, or follows a free.
    Bounds,
    /// An access leaves what the launch was lent, or writes what it was lent to read.
    Contract,
    /// Bytes that nothing wrote decide something, or reach the host.
    Uninitialised,
    /// Nothing orders a write and another work-item's use of the same bytes.
    Race,
    /// A register is read before the wait for its load.
    Wait,
    /// Two packets use the same bytes without the fences for that. The driver judges this.
    Fence,
}

impl Check {
    /// Every check.
    pub const ALL: [Self; 6] = [
        Self::Bounds,
        Self::Contract,
        Self::Uninitialised,
        Self::Race,
        Self::Wait,
        Self::Fence,
    ];

    /// What reports and settings call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bounds => "bounds",
            Self::Contract => "contract",
            Self::Uninitialised => "uninitialised",
            Self::Race => "race",
            Self::Wait => "wait",
            Self::Fence => "fence",
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u8);

impl Checks {
    /// Whether a check is in the set.
    #[inline]
    pub fn has(self, check: Check) -> bool {
        self.0 >> check as u8 & 1 != 0
    }

    /// Whether no check is.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl FromIterator<Check> for Checks {
    fn from_iter<I: IntoIterator<Item = Check>>(checks: I) -> Self {
        Self((checks.into_iter()).fold(0, |set, check| set | 1 << check as u8))
    }
}
