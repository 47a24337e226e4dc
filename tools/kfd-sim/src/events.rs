//! Events: how the driver wakes a thread that sleeps on a signal, or reports a memory fault.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::NEVER_POISONED;
use crate::errno::Errno;
use crate::memory::Fault;

/// Signals are numbered by their slot in the mailbox page; other events come after.
const SIGNAL_SLOTS: u32 = 4096;

/// Without event ages (ROCr 5.2) a wake-up can be lost. Ending such waits early makes the runtime
/// look at its signals again.
const AGELESS_WAIT_LIMIT: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signal,
    MemoryFault,
    Other,
}

/// One event of a wait, and what became of it.
#[derive(Debug)]
pub struct Awaited {
    pub id: u32,
    /// The age that the waiter last saw, or 0 if it keeps no ages.
    pub known_age: u64,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Signalled { age: u64 },
    Faulted { gpu: usize, fault: Fault },
    Other,
}

#[derive(Debug)]
struct Event {
    kind: Kind,
    auto_reset: bool,
    raised: bool,
    age: u64,
    fault: Option<(usize, Fault)>,
    waiters: Vec<Arc<Condvar>>,
}

impl Event {
    fn set(&mut self) {
        self.age += 1;
        self.raised = !self.auto_reset || self.waiters.is_empty();
        self.waiters.iter().for_each(|waiter| waiter.notify_one());
    }

    /// The outcome, if the event is raised or has been set since it had `age`.
    fn take_outcome(&mut self, age: u64) -> Option<Outcome> {
        if !self.raised && self.age == age {
            return None;
        }
        self.raised &= !self.auto_reset;
        Some(match (self.kind, self.fault) {
            (Kind::Signal, _) => Outcome::Signalled { age: self.age },
            (_, Some((gpu, fault))) => Outcome::Faulted { gpu, fault },
            (_, None) => Outcome::Other,
        })
    }
}

#[derive(Debug, Default)]
pub struct Events(Mutex<HashMap<u32, Event>>);

impl Events {
    fn lock(&self) -> MutexGuard<'_, HashMap<u32, Event>> {
        self.0.lock().expect(NEVER_POISONED)
    }

    /// Once the signal slots run out this fails, and the runtime falls back on spinning.
    pub fn create(&self, kind: Kind, auto_reset: bool) -> Result<u32, Errno> {
        let mut events = self.lock();
        let ids = match kind {
            Kind::Signal => 1..SIGNAL_SLOTS,
            Kind::MemoryFault | Kind::Other => SIGNAL_SLOTS..2 * SIGNAL_SLOTS,
        };
        // Events are seldom destroyed, so the first free number is usually near their count.
        let near = (events.len() as u32).clamp(ids.start, ids.end);
        let mut candidates = (near..ids.end).chain(ids.start..near);
        let id = candidates.find(|id| !events.contains_key(id));
        let id = id.ok_or(Errno(libc::ENOSPC))?;
        let event = Event {
            kind,
            auto_reset,
            raised: false,
            age: 1,
            fault: None,
            waiters: Vec::new(),
        };
        events.insert(id, event);
        Ok(id)
    }

    pub fn destroy(&self, id: u32) -> Result<(), Errno> {
        // Its waiters wake to find it gone.
        let mut events = self.lock();
        events.remove(&id).ok_or(Errno::INVALID)?.set();
        Ok(())
    }

    pub fn set(&self, id: u32) -> Result<(), Errno> {
        self.lock().get_mut(&id).ok_or(Errno::INVALID)?.set();
        Ok(())
    }

    pub fn reset(&self, id: u32) -> Result<(), Errno> {
        self.lock().get_mut(&id).ok_or(Errno::INVALID)?.raised = false;
        Ok(())
    }

    pub fn report_fault(&self, gpu: usize, fault: Fault) {
        for event in self.lock().values_mut() {
            if event.kind == Kind::MemoryFault {
                // The first fault is the cause; later ones must not replace it before it is read.
                event.fault.get_or_insert((gpu, fault));
                event.set();
            }
        }
    }

    /// Waits for any or all of the events. Returns `false` if the time ran out.
    pub fn wait(
        &self,
        awaited: &mut [Awaited],
        all: bool,
        mut timeout: Duration,
    ) -> Result<bool, Errno> {
        if awaited.iter().all(|each| each.known_age == 0) {
            timeout = timeout.min(AGELESS_WAIT_LIMIT);
        }
        let started = Instant::now();
        let mut events = self.lock();
        let starting_age = |each: &Awaited| match events.get(&each.id) {
            Some(event) if event.kind == Kind::Signal && each.known_age != 0 => Ok(each.known_age),
            Some(event) => Ok(event.age),
            None => Err(Errno::INVALID),
        };
        let ages: Vec<u64> = awaited.iter().map(starting_age).collect::<Result<_, _>>()?;
        let waiter = Arc::new(Condvar::new());
        loop {
            for (each, age) in awaited.iter_mut().zip(&ages) {
                let event = events.get_mut(&each.id).ok_or(Errno(libc::EIO))?;
                each.outcome = each.outcome.or_else(|| event.take_outcome(*age));
            }
            let ready = awaited.iter().filter(|each| each.outcome.is_some()).count();
            let woken = ready == awaited.len() || (ready > 0 && !all);
            let left = timeout.saturating_sub(started.elapsed());
            if woken || left.is_zero() {
                return Ok(woken);
            }
            edit_waiters(&mut events, awaited, |list| list.push(waiter.clone()));
            (events, _) = waiter.wait_timeout(events, left).expect(NEVER_POISONED);
            edit_waiters(&mut events, awaited, |list| {
                list.retain(|other| !Arc::ptr_eq(other, &waiter));
            });
        }
    }
}

fn edit_waiters(
    events: &mut HashMap<u32, Event>,
    awaited: &[Awaited],
    edit: impl Fn(&mut Vec<Arc<Condvar>>),
) {
    for each in awaited {
        if let Some(event) = events.get_mut(&each.id) {
            edit(&mut event.waiters);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn poll(events: &Events, id: u32, known_age: u64) -> Option<Outcome> {
        let outcome = None;
        let mut awaited = [Awaited {
            id,
            known_age,
            outcome,
        }];
        events.wait(&mut awaited, false, Duration::ZERO).unwrap();
        awaited[0].outcome
    }

    #[test]
    fn an_age_reveals_a_wake_up_that_another_waiter_consumed() {
        let events = Events::default();
        let id = events.create(Kind::Signal, true).unwrap();
        assert_eq!(poll(&events, id, 1), None);
        events.set(id).unwrap();
        assert_eq!(poll(&events, id, 0), Some(Outcome::Signalled { age: 2 }));
        assert_eq!(poll(&events, id, 0), None);
        assert_eq!(poll(&events, id, 1), Some(Outcome::Signalled { age: 2 }));
        assert_eq!(poll(&events, id, 2), None);
    }

    #[test]
    fn signal_slots_run_out_and_are_reused() {
        let events = Events::default();
        let created = std::iter::from_fn(|| events.create(Kind::Signal, true).ok());
        assert_eq!(created.count(), 4095);
        assert_eq!(events.create(Kind::MemoryFault, false), Ok(4096));
        events.destroy(7).unwrap();
        assert_eq!(events.create(Kind::Signal, true), Ok(7));
    }
}
