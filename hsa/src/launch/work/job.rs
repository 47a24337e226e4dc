//! The state of work that is on no ring: a copy, a fill, or a wait for other work.

use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use crate::binding::Timestamps;
use crate::common::lock;
use crate::launch::error::Result;
use crate::launch::error::fault::Fault;
use crate::launch::sync::grave::{Grave, Holdings};
use crate::launch::sync::health::{Failure, Outcome, Progress};
use crate::launch::sync::hub::Hub;
use crate::launch::sync::signals::PooledSignal;
use crate::launch::track::ticket::Ticket;

/// Whose failure would let a copy run too early, and fire its signal all the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reliance {
    #[default]
    Nothing,
    /// The ring with this source.
    Ring(usize),
    Several,
}

impl Reliance {
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, one) | (one, Self::Nothing) => one,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

/// A copy that ROCr has been given, and which therefore needs nothing more of the host.
pub(crate) struct OnEngine {
    pub(crate) reliance: Reliance,
    /// The failure of any work whose signal ROCr was given to wait for.
    pub(crate) earlier_failure: Box<dyn Fn() -> Option<Failure> + Send>,
}

pub(crate) struct Job {
    pub(crate) hub: &'static Hub,
    pub(crate) is_timed: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    progress: Progress,
    /// Present from the start, or from when something first waits on a signal, until the end.
    signal: Option<PooledSignal>,
    on_engine: Option<OnEngine>,
    holdings: Option<Holdings>,
    grave: Weak<Grave>,
    times: Option<Timestamps>,
}

impl Job {
    pub(crate) fn new(hub: &'static Hub, is_timed: bool, holdings: Holdings) -> Arc<Self> {
        let holdings = Some(holdings);
        let state = Mutex::new(State {
            holdings,
            ..State::default()
        });
        Arc::new(Self {
            hub,
            is_timed,
            state,
        })
    }

    /// The number that identifies the job among rings and jobs.
    pub(crate) fn source(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn progress(&self) -> Progress {
        self.check(&mut lock(&self.state))
    }

    fn check(&self, state: &mut State) -> Progress {
        if let Some(engine) = &state.on_engine
            && let Some(signal) = state.signal.take_if(|signal| signal.has_fired())
        {
            let own = || {
                signal
                    .is_negative()
                    .then(|| self.hub.health.failure(Fault::Copy))
            };
            let outcome = (engine.earlier_failure)().or_else(own).map_or(Ok(()), Err);
            if self.is_timed && outcome.is_ok() {
                state.times = signal.copy_times().ok();
            }
            self.conclude(state, outcome);
        }
        match &state.progress {
            Some(Ok(())) => Some(Ok(())),
            other => self
                .hub
                .health
                .unfinished(other.as_ref().and_then(|it| it.as_ref().err())),
        }
    }

    fn conclude(&self, state: &mut State, outcome: Outcome) {
        self.hub.note_outside_write();
        if let (Some(holdings), Err(_)) = (state.holdings.take(), &outcome) {
            let grave = Grave::new(self.hub.events);
            state.grave = Arc::downgrade(&grave);
            self.hub.events.run(move || holdings(&grave));
        }
        (state.progress, state.on_engine) = (Some(outcome), None);
    }

    /// The job's signal, unless it has ended. That also fires if the job fails on an engine.
    pub(crate) fn signal(&self) -> Result<Option<PooledSignal>> {
        let state = &mut *lock(&self.state);
        if self.check(state).is_none() && state.signal.is_none() {
            state.signal = Some(self.hub.signals.take()?);
        }
        Ok(state.signal.clone().filter(|_| self.check(state).is_none()))
    }

    /// What the job relies on, if ROCr has it.
    pub(crate) fn reliance(&self) -> Option<Reliance> {
        lock(&self.state).on_engine.as_ref().map(|it| it.reliance)
    }

    /// Notes that ROCr will fire the job's signal.
    pub(crate) fn note_on_engine(&self, engine: OnEngine) {
        lock(&self.state).on_engine = Some(engine);
    }

    /// Ends a job that ROCr does not have.
    pub(crate) fn end(self: &Arc<Self>, outcome: Outcome) {
        let (mut state, has_succeeded) = (lock(&self.state), outcome.is_ok());
        self.conclude(&mut state, outcome);
        match state.signal.take() {
            Some(signal) if has_succeeded => signal.fire(),
            Some(signal) => signal.cancel(),
            None => {}
        }
        drop(state);
        self.announce();
    }

    /// Has the `hsa-events` thread run the job's waiters, if it has ended.
    pub(crate) fn announce(self: &Arc<Self>) {
        let job = Arc::clone(self);
        self.hub.events.run(move || job.run_waiters());
    }

    pub(crate) fn run_waiters(&self) {
        // This gives the signal back, even if nobody waits.
        let progress = self.progress();
        self.hub
            .waiters
            .run_ended(self.source(), Ticket::FIRST, |_| progress.clone());
    }

    /// What keeps the memory of a failed job, unless nothing before the job is running any more.
    pub(crate) fn grave(&self) -> Option<Arc<Grave>> {
        lock(&self.state).grave.upgrade()
    }

    /// The times of a job that has succeeded, if it recorded any.
    pub(crate) fn times(&self) -> Option<Timestamps> {
        lock(&self.state).times
    }
}

/// Takes no lock, which in a forked child might be held for ever.
impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({self:p})")
    }
}
