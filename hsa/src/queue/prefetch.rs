//! Fetching the cache lines of later packets early.
//!
//! A slot and its kernarg block were last read by the GPU, a whole lap ago. Releasing the ring's
//! lock waits for our stores to them, so without this each launch would pay for three misses.

/// How many packets ahead to fetch.
pub(super) const AHEAD: usize = 4;
pub(super) const LINE: usize = 64;

#[inline(always)]
pub(super) fn for_writing<T>(address: *mut T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instruction is a hint, which never faults. The intrinsic would need a target
    // feature, and without it fetches only for reading.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
