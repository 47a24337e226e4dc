//! Positions in a ring's work.

use std::ops::{Add, AddAssign, Sub};
use std::sync::atomic::{AtomicU64, Ordering};

/// The number of a launch or barrier on its ring. It is no slot index: flushes take slots too.
///
/// A ticket that is called an *end* is the first one that is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

impl Ticket {
    pub(crate) const FIRST: Self = Self(0);
    /// The end of all tickets.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// The last ticket before this end, if there is one.
    #[inline]
    pub(crate) fn previous(self) -> Option<Self> {
        self.0.checked_sub(1).map(Self)
    }

    /// The ticket's place in a list that is reused in turn. `len` is a power of two.
    #[inline]
    pub(crate) fn index_in(self, len: usize) -> usize {
        self.0 as usize & (len - 1)
    }
}

impl Add<u64> for Ticket {
    type Output = Self;

    #[inline]
    fn add(self, count: u64) -> Self {
        Self(self.0 + count)
    }
}

impl AddAssign<u64> for Ticket {
    #[inline]
    fn add_assign(&mut self, count: u64) {
        self.0 += count;
    }
}

/// How many tickets lie from `earlier` up to `self`, or 0 if it is not earlier.
impl Sub for Ticket {
    type Output = u64;

    #[inline]
    fn sub(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// A ticket that threads share. Loads acquire, and stores release.
#[derive(Debug, Default)]
pub(crate) struct AtomicTicket(AtomicU64);

impl AtomicTicket {
    pub(crate) fn new(ticket: Ticket) -> Self {
        Self(AtomicU64::new(ticket.0))
    }

    #[inline]
    pub(crate) fn load(&self) -> Ticket {
        Ticket(self.0.load(Ordering::Acquire))
    }

    #[inline]
    pub(crate) fn store(&self, ticket: Ticket) {
        self.0.store(ticket.0, Ordering::Release);
    }
}
