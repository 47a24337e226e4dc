//! Scheduling asynchronous copies and fills.
//!
//! ROCr could wait for a copy's dependencies itself, but it would do so on an in-order engine that
//! the whole process shares. One dependency that is slow, or has failed, would then stop every
//! other copy. So a copy waits here, where it needs no signal and no handler, and ROCr gets only a
//! few copies at a time.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::waiters::run_ended;
use super::worker::EVENTS;
use super::{Access, Completion, Event, Fence, Timestamps, Usage, announce};
use crate::process::{self, lock};
use crate::{Fault, Lost, Result};

/// How many copies ROCr has at once. It starts a thread for each host-to-host copy.
const MAX_RUNNING: usize = 32;
/// With this many copies unfinished, a submitter waits for one to end.
const MAX_BACKLOG: usize = 1024;
/// The submitter stops waiting after this long, since the copies may be waiting for it.
const BACKLOG_TIMEOUT: Duration = Duration::from_secs(1);

type Start = Box<dyn FnOnce(&Event) -> Result<()> + Send>;

/// One copy or fill, from its submission to its end.
pub(crate) struct Job(Mutex<State>);

struct State {
    outcome: Option<Result<(), Fault>>,
    /// Present until the job starts or fails.
    start: Option<Start>,
    /// How many of its dependencies have yet to finish.
    blockers: usize,
    /// Present from the start, or from when something first waits on a signal, until the end.
    event: Option<Event>,
    timed: bool,
    times: Option<Timestamps>,
}

struct Schedule {
    /// Jobs that wait only for fewer to be running.
    ready: VecDeque<Arc<Job>>,
    running: usize,
    unfinished: usize,
    ended: u64,
    /// The value of `ended` when a submitter last waited for the backlog.
    stalled_at: Option<u64>,
}

static SCHEDULE: Mutex<Schedule> = Mutex::new(Schedule {
    ready: VecDeque::new(),
    running: 0,
    unfinished: 0,
    ended: 0,
    stalled_at: None,
});
static ENDED: Condvar = Condvar::new();

/// Calls `start` once the work that conflicts with reading `source` and writing `destination` has
/// finished, and orders later work after the event that it is given.
///
/// `start` hands the event to ROCr, or fails having started nothing. With `timed`, ROCr records
/// timestamps in it.
pub(crate) fn submit_copy(
    source: Option<&Usage>,
    destination: &mut Usage,
    timed: bool,
    start: impl FnOnce(&Event) -> Result<()> + Send + 'static,
) -> Result<Completion> {
    process::check_healthy()?;
    EVENTS.start()?;
    wait_for_backlog();
    let mut earlier = destination.pending(Access::Write)?;
    earlier.extend(source.map_or(Ok(Vec::new()), |source| source.pending(Access::Read))?);
    for fence in &earlier {
        fence.status().map_err(|it| it.losing(Lost::Buffer))?;
    }
    let job = Arc::new(Job(Mutex::new(State {
        outcome: None,
        start: Some(Box::new(start)),
        // We count as one, so that the job cannot start if we return an error.
        blockers: earlier.len() + 1,
        event: None,
        timed,
        times: None,
    })));
    lock(&SCHEDULE).unfinished += 1;
    let registered = earlier.iter().try_for_each(|fence| {
        let job = Arc::clone(&job);
        fence.on_end(move |outcome| match outcome {
            // A job that cannot start has recorded that.
            Ok(()) => drop(job.unblock()),
            Err(fault) => job.cancel(fault),
        })
    });
    registered.inspect_err(|_| job.cancel(Fault::Copy))?;
    job.unblock()?;
    let fence = Fence::Copy(job);
    destination.note_copy(source, &fence);
    Ok(Completion::new(Some(fence)))
}

/// Keeps a submitter from running ahead of copies that are making progress.
fn wait_for_backlog() {
    let schedule = lock(&SCHEDULE);
    let ended = schedule.ended;
    if schedule.unfinished >= MAX_BACKLOG
        && schedule.running > 0
        && schedule.stalled_at != Some(ended)
    {
        let waited = ENDED.wait_timeout_while(schedule, BACKLOG_TIMEOUT, |now| now.ended == ended);
        waited.unwrap_or_else(PoisonError::into_inner).0.stalled_at = Some(ended);
    }
}

/// Counts a job as ended. If it was running, its turn passes to the next that is ready.
fn note_end(was_running: bool) {
    let mut schedule = lock(&SCHEDULE);
    schedule.unfinished -= 1;
    schedule.ended += 1;
    ENDED.notify_all();
    if was_running {
        match schedule.ready.pop_front() {
            // As a task, so that a run of failures does not recurse.
            Some(next) => drop(EVENTS.run(move || drop(next.start()))),
            None => schedule.running -= 1,
        }
    }
}

impl Job {
    pub(super) fn status(&self) -> Result<bool, Fault> {
        lock(&self.0).status()
    }

    pub(super) fn event(&self) -> Result<Option<Event>> {
        let mut state = lock(&self.0);
        match state.status()? {
            true => Ok(None),
            false => state.event().map(Some),
        }
    }

    /// The times of a job that has succeeded, if it recorded any.
    pub(super) fn times(&self) -> Option<Timestamps> {
        lock(&self.0).times
    }

    pub(super) fn is_timed(&self) -> bool {
        lock(&self.0).timed
    }

    fn unblock(self: &Arc<Self>) -> Result<()> {
        let mut state = lock(&self.0);
        state.blockers -= 1;
        if state.blockers > 0 {
            return Ok(());
        }
        drop(state);
        let mut schedule = lock(&SCHEDULE);
        if schedule.running == MAX_RUNNING {
            schedule.ready.push_back(Arc::clone(self));
            return Ok(());
        }
        schedule.running += 1;
        drop(schedule);
        self.start()
    }

    /// Starts a job that has been counted as running.
    fn start(self: &Arc<Self>) -> Result<()> {
        let (start, event) = {
            let mut state = lock(&self.0);
            (state.start.take(), state.event())
        };
        let started = event.and_then(|event| {
            start.map_or(Ok(()), |start| start(&event))?;
            Ok(event)
        });
        let event = started.inspect_err(|_| {
            self.fail(process::fault().unwrap_or(Fault::Copy));
            note_end(true);
        })?;
        let fence = Fence::Copy(Arc::clone(self));
        // If this fails the job is leaked, which keeps its event. Waits still see its end.
        let _ = event.on_fired(move || {
            // This gives the event back, even if nobody waits.
            let _ = fence.status();
            run_ended(&fence);
            note_end(true);
        });
        Ok(())
    }

    /// Fails a job that is still blocked. It stays blocked, so it never starts.
    fn cancel(self: &Arc<Self>, fault: Fault) {
        let unstarted = lock(&self.0).start.take();
        if unstarted.is_some() {
            self.fail(fault);
            note_end(false);
        }
    }

    fn fail(self: &Arc<Self>, fault: Fault) {
        let mut state = lock(&self.0);
        (state.outcome, state.event) = (Some(Err(fault)), None);
        drop(state);
        announce(Fence::Copy(Arc::clone(self)));
    }
}

impl State {
    fn status(&mut self) -> Result<bool, Fault> {
        if let Some(event) = self.event.take_if(|event| event.has_fired()) {
            let outcome = event.copy_status().map(drop);
            if self.timed && outcome.is_ok() {
                self.times = Timestamps::of_copy(&event).ok();
            }
            self.outcome = Some(outcome);
        }
        match self.outcome {
            Some(Ok(())) => Ok(true),
            // A queue can report a memory fault too, but without the address.
            Some(Err(fault)) => Err(process::fault().unwrap_or(fault)),
            None => process::fault().map_or(Ok(false), Err),
        }
    }

    fn event(&mut self) -> Result<Event> {
        match &mut self.event {
            Some(event) => Ok(event.clone()),
            none => Ok(none.insert(Event::new()?).clone()),
        }
    }
}

/// Takes no lock, which in a forked child might be held for ever.
impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({self:p})")
    }
}
