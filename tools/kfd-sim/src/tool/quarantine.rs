//! Freed allocations that ROCr has not been told of, so that it cannot hand out their addresses.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, MutexGuard};

use crate::NEVER_POISONED;
use crate::driver::Driver;

const MOST_ALLOCATIONS: usize = 1024;
const MOST_BYTES: u64 = 256 << 20;

#[derive(Default)]
struct Quarantine {
    /// The oldest is first.
    held: VecDeque<Range<u64>>,
    bytes: u64,
}

/// It stays locked while it frees, so that whoever empties it finds the memory free.
static QUARANTINE: Mutex<Quarantine> = Mutex::new(Quarantine {
    held: VecDeque::new(),
    bytes: 0,
});

fn lock() -> MutexGuard<'static, Quarantine> {
    QUARANTINE.lock().expect(NEVER_POISONED)
}

/// Returns false if the allocation is too large to be held.
pub fn hold(driver: &Driver, bytes: Range<u64>) -> bool {
    let (len, limit) = (
        bytes.end - bytes.start,
        MOST_BYTES.min(driver.config.vram_bytes / 8),
    );
    if len > limit {
        return false;
    }
    let mut quarantine = lock();
    quarantine.held.push_back(bytes);
    quarantine.bytes += len;
    quarantine.free_while(driver, |it| {
        it.held.len() > MOST_ALLOCATIONS || it.bytes > limit || is_memory_short(driver)
    });
    true
}

/// Makes room for what ROCr allocates by itself, such as scratch, which we could not try again.
pub fn relieve(driver: &Driver) {
    if is_memory_short(driver) {
        empty(driver);
    }
}

pub fn empty(driver: &Driver) {
    lock().free_while(driver, |_| true);
}

/// Forgets the allocations of a runtime that has stopped.
pub fn abandon() {
    *lock() = Quarantine::default();
}

fn is_memory_short(Driver { config, memory, .. }: &Driver) -> bool {
    (0..config.gpus.len()).any(|gpu| memory.free_vram(gpu) < config.vram_bytes / 4)
}

impl Quarantine {
    fn free_while(&mut self, driver: &Driver, is_needed: impl Fn(&Self) -> bool) {
        while is_needed(self)
            && let Some(Range { start, end }) = self.held.pop_front()
        {
            self.bytes -= end - start;
            driver.allocations.remove(start);
            // SAFETY: the program has freed it, and ROCr has not.
            unsafe {
                next!(hsa_memory_free(ptr::with_exposed_provenance_mut(
                    start as usize
                )))
            };
        }
    }
}
