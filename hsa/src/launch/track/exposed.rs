//! What is known of the host memory that pointers may lead to.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use crate::binding::Address;

/// Linux maps memory between these addresses, and few counts or sizes are so large.
const USUAL_START: u64 = 1 << 44;
const END: u64 = 1 << 47;

/// The blocks of host memory whose address the program has taken.
pub(crate) struct Exposed {
    count: AtomicUsize,
    /// No such block has started below this. Under valgrind, for one, they start low.
    lowest: AtomicU64,
}

impl Default for Exposed {
    fn default() -> Self {
        Self {
            count: AtomicUsize::new(0),
            lowest: AtomicU64::new(USUAL_START),
        }
    }
}

impl Exposed {
    pub(crate) fn add(&self, start: Address) {
        self.lowest.fetch_min(start.get(), Ordering::Relaxed);
        self.count.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn remove(&self) {
        self.count.fetch_sub(1, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn any(&self) -> bool {
        self.count.load(Ordering::Relaxed) != 0
    }

    /// Whether a value has a word that looks like an address, and that `counts`.
    #[inline]
    pub(crate) fn has_address(&self, value: &[u8], mut counts: impl FnMut(u64) -> bool) -> bool {
        if value.len() < size_of::<u64>() {
            return false;
        }
        let addresses = self.lowest.load(Ordering::Relaxed)..END;
        // A packed structure can have a pointer anywhere, but floats at odd offsets look like one.
        let may_be_packed = !value.len().is_multiple_of(4) || self.any();
        let step = if may_be_packed { 1 } else { 4 };
        (0..value.len())
            .step_by(step)
            .map_while(|start| Some(u64::from_le_bytes(*value[start..].first_chunk()?)))
            .any(|word| addresses.contains(&word) && counts(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_are_told_from_sizes_and_floats() {
        let exposed = Exposed::default();
        let looks = |parts: &[&[u8]]| exposed.has_address(&parts.concat(), |_| true);
        let pointer = &0x7f12_3456_7000_u64.to_le_bytes();
        assert!(looks(&[pointer]) && looks(&[&[1; 4], pointer]) && looks(&[&[1], pointer]));
        for other in [0, 1 << 36, 1080 << 32 | 1920, u64::MAX, 1.5f64.to_bits()] {
            assert!(!looks(&[&other.to_le_bytes()]), "{other:#x}");
        }
        exposed.add(Address::new(1 << 30));
        assert!(looks(&[&(1_u64 << 36).to_le_bytes()]));
        assert!(looks(&[&[0xff; 2], pointer, &[0xff; 2]]));
    }
}
