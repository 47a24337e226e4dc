//! Scheduling asynchronous copies and fills.
//!
//! A copy goes to ROCr at once if an engine [can wait](Chain) for the work before it. Otherwise it
//! waits here, where it holds up no other. Either way, ROCr gets only a few at a time.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::engine::{Chain, Engines};
use super::fill::Fill;
use super::rows::Rows;
use super::staging::Staging;
use crate::binding::{Agent, AsyncCopy, RuntimeError, SvmMemory};
use crate::common::lock;
use crate::launch::error::fault::Fault;
use crate::launch::error::{Error, Result};
use crate::launch::track::usage::Access;
use crate::launch::work::completion::Completion;
use crate::launch::work::item::{Work, when_all};
use crate::launch::work::job::Job;
use crate::launch::work::usage::Usage;

/// How many jobs run at once. ROCr starts a thread for each host-to-host copy.
const MAX_RUNNING: usize = 32;
/// With this many jobs unfinished, a submitter waits for one to end.
const MAX_BACKLOG: usize = 1024;
/// The submitter stops waiting after this long, since the jobs may be waiting for it.
const BACKLOG_TIMEOUT: Duration = Duration::from_secs(1);

/// What a job does. It moves at least one byte.
pub(crate) enum Operation {
    Copy(AsyncCopy),
    Rows(Rows),
    Fill(Fill),
    Prefetch(Arc<SvmMemory>, Range<usize>, Agent),
}

pub(crate) struct Schedule {
    staging: &'static Staging,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    /// Jobs that wait only for fewer to be running.
    ready: VecDeque<(Arc<Job>, Operation)>,
    running: usize,
    unfinished: usize,
    ended: u64,
    /// The value of `ended` when a submitter last waited for the backlog.
    stalled_at: Option<u64>,
}

impl Schedule {
    pub(crate) fn new(staging: &'static Staging) -> Self {
        let (state, ended) = Default::default();
        Self {
            staging,
            state,
            ended,
        }
    }

    /// Runs `operation` after the work that conflicts with reading `source` and writing
    /// `destination`, and orders later work after it.
    ///
    /// # Safety
    ///
    /// The operation's places have its bytes, and do not overlap. `destination` tracks those that
    /// it writes, and `source`, or else `destination`, those that it reads.
    pub(crate) unsafe fn submit(
        &'static self,
        operation: Operation,
        source: Option<&Usage>,
        destination: &mut Usage,
    ) -> Result<Completion> {
        let Engines { hub, pools, .. } = *self.staging.engines;
        hub.health.check()?;
        self.wait_for_backlog();
        let mut earlier = destination.unfinished(Access::Write)?;
        earlier.extend(source.map_or(Ok(Vec::new()), |source| source.unfinished(Access::Read))?);
        // A copy within the host is on no device, and ROCr 5.2 records no times for it.
        let is_on_gpu = matches!(&operation, Operation::Copy(copy) if copy.gpu().is_some());
        let job = Work::job_after(
            hub,
            earlier.clone(),
            is_on_gpu && pools.runtime.profiles_copies(),
        );
        lock(&self.state).unfinished += 1;

        let can_chain =
            is_on_gpu || matches!(&operation, Operation::Rows(rows) if rows.as_one().is_some());
        if earlier.is_empty() {
            self.admit(Arc::clone(&job), operation)?;
        } else if !(can_chain && self.start_behind(&earlier, &job, &operation)) {
            let job = Arc::clone(&job);
            when_all(&earlier, move |outcome| match outcome {
                // A job that cannot start has recorded that.
                Ok(()) => drop(self.admit(job, operation)),
                Err(failure) => {
                    job.end(Err(failure));
                    self.note_end();
                }
            });
        }
        let work = Work::Job(job);
        destination.note_copy(source, &work);
        Ok(Completion::new(Some(work)))
    }

    /// Keeps a submitter from running ahead of jobs that are making progress.
    fn wait_for_backlog(&self) {
        let state = lock(&self.state);
        let ended = state.ended;
        if state.unfinished >= MAX_BACKLOG && state.running > 0 && state.stalled_at != Some(ended) {
            let waited = self
                .ended
                .wait_timeout_while(state, BACKLOG_TIMEOUT, |now| now.ended == ended);
            waited.unwrap_or_else(PoisonError::into_inner).0.stalled_at = Some(ended);
        }
    }

    /// Tries to give ROCr a job together with the signals of `earlier`. It leaves half the turns
    /// to jobs that wait for nothing.
    fn start_behind(
        &'static self,
        earlier: &[Work],
        job: &Arc<Job>,
        operation: &Operation,
    ) -> bool {
        let mut state = lock(&self.state);
        if state.running >= MAX_RUNNING / 2 {
            return false;
        }
        state.running += 1;
        drop(state);
        let started = Chain::after(earlier).is_some_and(|chain| {
            self.start_on_engine(job, operation, chain)
                .is_ok_and(|started| started)
        });
        if !started {
            self.pass_turn();
        }
        started
    }

    /// Starts a job that waits for nothing more, or has it wait for its turn.
    fn admit(&'static self, job: Arc<Job>, operation: Operation) -> Result<()> {
        let mut state = lock(&self.state);
        if state.running == MAX_RUNNING {
            state.ready.push_back((job, operation));
            return Ok(());
        }
        state.running += 1;
        drop(state);
        self.start(job, operation)
    }

    /// Starts a job that has been counted as running.
    fn start(&'static self, job: Arc<Job>, operation: Operation) -> Result<()> {
        let started = self
            .start_on_engine(&job, &operation, Chain::default())
            .and_then(|started| {
                let job = Arc::clone(&job);
                let run = move || self.end(&job, self.run_blocking(&operation).is_ok());
                if started {
                    Ok(())
                } else {
                    self.staging.engines.hub.blocking.spawn(run)
                }
            });
        started.inspect_err(|_| {
            self.end(&job, false);
            // The caller has the cause.
            if let Some(Err(failure)) = job.progress() {
                failure.notice().hear();
            }
        })
    }

    /// Returns false if no engine can do it.
    fn start_on_engine(
        &'static self,
        job: &Arc<Job>,
        operation: &Operation,
        chain: Chain,
    ) -> Result<bool> {
        let engines = self.staging.engines;
        let rectangle = match operation {
            Operation::Copy(_) => None,
            Operation::Rows(rows) if rows.as_one().is_some() => rows.as_one(),
            Operation::Rows(_) | Operation::Fill(_) | Operation::Prefetch(..) => return Ok(false),
        };
        let Some(done) = job.signal()? else {
            return engines.hub.health.check().map(|()| false);
        };
        // SAFETY: whoever submitted the job vouched for its memory, whose usages make host access
        // and frees wait for it. `track` keeps the signals.
        let started = engines.track(&chain, &done, |after| unsafe {
            match (operation, rectangle) {
                (Operation::Copy(copy), _) => copy.start(after, &done),
                (_, rectangle) => {
                    rectangle.map_or(Ok(()), |rectangle| rectangle.start(after, &done))
                }
            }
        });
        match started {
            // ROCr refuses a rectangle if the GPU has no engine for it, or they are turned off.
            Err(Error::Runtime(RuntimeError::Call { .. })) if rectangle.is_some() => {
                return Ok(false);
            }
            other => other?,
        }
        job.note_on_engine(chain.into_state());
        let job = Arc::clone(job);
        done.on_change(move || {
            job.run_waiters();
            self.note_end();
            self.pass_turn();
        });
        Ok(true)
    }

    fn run_blocking(&self, operation: &Operation) -> Result<()> {
        let engines = self.staging.engines;
        engines.hub.health.check()?;
        // SAFETY: as in `start_on_engine`. Nothing is in flight when these return, unless after a
        // fault that keeps all memory from being freed.
        unsafe {
            match operation {
                Operation::Fill(fill) => fill.run(self.staging),
                Operation::Rows(rows) => rows.copy_each(engines),
                Operation::Prefetch(memory, bytes, to) => {
                    let done = engines.hub.signals.take()?;
                    memory.prefetch(bytes.clone(), *to, &[], &done)?;
                    engines.wait(&done)
                }
                Operation::Copy(_) => Err(Fault::Copy.into()),
            }
        }
    }

    /// Ends a running job that ROCr does not have.
    fn end(&'static self, job: &Arc<Job>, has_succeeded: bool) {
        let health = &self.staging.engines.hub.health;
        let failed = || {
            health
                .unfinished(None)
                .unwrap_or_else(|| Err(health.failure(Fault::Copy)))
        };
        job.end(if has_succeeded { Ok(()) } else { failed() });
        self.note_end();
        self.pass_turn();
    }

    fn note_end(&self) {
        let mut state = lock(&self.state);
        state.unfinished -= 1;
        state.ended += 1;
        self.ended.notify_all();
    }

    fn pass_turn(&'static self) {
        let mut state = lock(&self.state);
        match state.ready.pop_front() {
            // As a task, so that a run of failures does not recurse.
            Some((job, operation)) => job.hub.events.run(move || drop(self.start(job, operation))),
            None => state.running -= 1,
        }
    }
}
