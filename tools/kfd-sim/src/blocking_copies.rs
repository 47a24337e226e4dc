//! The calls of `hsa_memory_copy` that are under way.
//!
//! ROCr waits there for a signal to be exactly 0, so a copy's failure has to come back another way.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::NEVER_POISONED;

#[derive(Debug)]
struct Call {
    sides: [Range<u64>; 2],
    has_failed: AtomicBool,
}

#[derive(Debug, Default)]
pub struct BlockingCopies(Mutex<Vec<Arc<Call>>>);

impl BlockingCopies {
    fn calls(&self) -> MutexGuard<'_, Vec<Arc<Call>>> {
        self.0.lock().expect(NEVER_POISONED)
    }

    /// Also returns whether the copy has failed.
    pub fn run<T>(&self, sides: [Range<u64>; 2], copy: impl FnOnce() -> T) -> (T, bool) {
        let has_failed = AtomicBool::new(false);
        let call = Arc::new(Call { sides, has_failed });
        self.calls().push(Arc::clone(&call));
        let result = copy();
        self.calls().retain(|other| !Arc::ptr_eq(other, &call));
        (result, call.has_failed.load(Ordering::Relaxed))
    }

    /// Fails the calls that copy to or from there. Returns whether there are any.
    pub fn fail(&self, destination: u64, source: u64) -> bool {
        let is_it =
            |it: &&Arc<Call>| it.sides[0].contains(&destination) || it.sides[1].contains(&source);
        let calls = self.calls();
        let failed = calls.iter().filter(is_it);
        failed
            .map(|it| it.has_failed.store(true, Ordering::Relaxed))
            .count()
            > 0
    }
}
