//! The system clock, and the GPU's, which is derived from it.

pub const SYSTEM_HZ: u64 = 1_000_000_000;
pub const GPU_HZ: u64 = 100_000_000;

/// `CLOCK_BOOTTIME`, which is also what the runtime reads for its own timestamps.
pub fn system_ticks() -> u64 {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `now` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut now) };
    now.tv_sec as u64 * SYSTEM_HZ + now.tv_nsec as u64
}

pub fn to_gpu_ticks(system_ticks: u64) -> u64 {
    system_ticks / (SYSTEM_HZ / GPU_HZ)
}

pub fn gpu_ticks() -> u64 {
    to_gpu_ticks(system_ticks())
}
