//! Serves doorbells in batches, to count the host's round trips to the GPU.
//!
//! The host's waits cannot be seen, since it may spin. But if it has stopped ringing doorbells
//! while the GPU ignores them, it is waiting.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

const SILENCE: Duration = Duration::from_millis(10);

#[derive(Debug, Default)]
pub struct Batches {
    is_on: AtomicBool,
    count: AtomicU64,
}

impl Batches {
    /// Returns how many batches have been served.
    pub fn set(&self, is_on: bool) -> u64 {
        self.is_on.store(is_on, Ordering::SeqCst);
        self.count.load(Ordering::SeqCst)
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::SeqCst)
    }

    pub fn note_served(&self) {
        self.count.fetch_add(1, Ordering::SeqCst);
    }
}

/// The doorbells that are being ignored, and since when they have not changed.
#[derive(Debug, Default)]
pub struct Unheard(Option<(Vec<(u32, u64)>, Instant)>);

impl Unheard {
    /// Takes each queue whose doorbell is rung, with the value. Returns whether to serve them now.
    pub fn is_due(&mut self, rung: Vec<(u32, u64)>) -> bool {
        match self.0.take() {
            _ if rung.is_empty() => {}
            Some((known, since)) if known == rung && since.elapsed() >= SILENCE => return true,
            Some((known, since)) if known == rung => self.0 = Some((known, since)),
            _ => self.0 = Some((rung, Instant::now())),
        }
        false
    }
}
