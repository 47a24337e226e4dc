//! The pace of the thread that tells the tool of finished work.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::common::lock;

/// How often unfinished work is looked at.
const PERIOD: Duration = Duration::from_millis(1);
/// How long the program waits for one call of a hook. The hook may be waiting for the program.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Reporter {
    rounds: Mutex<Rounds>,
    changed: Condvar,
    /// Whether the thread is sure to make another round.
    is_awake: AtomicBool,
    reports: AtomicU64,
}

#[derive(Default)]
struct Rounds {
    asked: u64,
    answered: u64,
}

impl Reporter {
    /// Calls `round`, which returns whether any work is unfinished, until that returns `None`.
    pub(super) fn run(&self, mut round: impl FnMut() -> Option<bool>) {
        loop {
            let asked = lock(&self.rounds).asked;
            let is_busy = round();
            let mut rounds = lock(&self.rounds);
            let answered = if is_busy.is_some() { asked } else { u64::MAX };
            if std::mem::replace(&mut rounds.answered, answered) != answered {
                self.changed.notify_all();
            }
            let Some(is_busy) = is_busy else { return };
            let is_answered = |rounds: &mut Rounds| rounds.asked == asked;
            // Work that came during the round has not woken us, so it takes two to fall asleep.
            if self.is_awake.swap(is_busy, Ordering::SeqCst) || is_busy {
                drop(self.changed.wait_timeout_while(rounds, PERIOD, is_answered));
            } else {
                drop(self.changed.wait_while(rounds, |rounds| {
                    is_answered(rounds) && !self.is_awake.load(Ordering::SeqCst)
                }));
            }
        }
    }

    /// To be called after work has been added to a track.
    #[inline]
    pub(super) fn wake(&self) {
        if !self.is_awake.load(Ordering::SeqCst) {
            let _rounds = lock(&self.rounds);
            self.is_awake.store(true, Ordering::SeqCst);
            self.changed.notify_all();
        }
    }

    pub(super) fn note_report(&self) {
        self.reports.fetch_add(1, Ordering::Relaxed);
    }

    /// Waits until all that has finished by now has been reported, or a hook is stuck.
    pub(super) fn catch_up(&self) {
        let mut rounds = lock(&self.rounds);
        rounds.asked += 1;
        self.changed.notify_all();
        let asked = rounds.asked;
        loop {
            let before = self.reports.load(Ordering::Relaxed);
            let waited =
                (self.changed).wait_timeout_while(rounds, PATIENCE, |it| it.answered < asked);
            (rounds, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if rounds.answered >= asked || self.reports.load(Ordering::Relaxed) == before {
                return;
            }
        }
    }
}
