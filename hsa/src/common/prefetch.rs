//! Prefetching the cache lines that later launches will write.
//!
//! A launch writes three lines that the GPU was the last to read: its slot, and two of its kernarg
//! block. Unlocking the ring waits for those stores, so the aim is to have the lines by then. Over
//! the simulated driver this nearly halves a launch's cost on a Xeon, and gains nothing on an EPYC.
//! It has not been measured with a real GPU.

/// How many packets ahead to fetch.
pub(crate) const AHEAD: usize = 4;

#[inline(always)]
pub(crate) fn for_writing<T>(address: *mut T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instruction is a hint, which never faults. The intrinsic would need a target
    // feature, and without it fetches only for reading.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
