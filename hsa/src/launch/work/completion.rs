//! The handle to submitted work.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use super::item::{Registration, Work};
use crate::binding::{Signal, Timestamps};
use crate::launch::error::{Error, Result};
use crate::launch::ring::reservation::Submitted;
use crate::launch::sync::health::check_not_forked;

/// A handle to a launch, barrier or copy that was submitted, like a HIP event recorded after it.
///
/// You can wait for it, poll it, `.await` it on any executor, or drop it. The work goes on either
/// way, and keeps what it uses alive.
///
/// While you hold it, it depends on nothing that is submitted later. That costs the GPU a signal and
/// a fence, and keeps later launches from overlapping it, so drop those that you do not need.
///
/// # Examples
///
/// ```
/// # use std::time::Duration;
/// # async fn finish(done: hsa::Completion) -> hsa::Result<()> {
/// match done.wait_timeout(Duration::from_millis(1)) {
///     Err(hsa::Error::Timeout) => done.await,
///     finished => finished,
/// }
/// # }
/// # assert!(pollster::block_on(finish(samples::launch_nothing(&samples::queue()))).is_ok());
/// ```
#[doc(alias = "hipEvent_t", alias = "cl_event", alias = "event")]
pub struct Completion {
    /// `None` if there was nothing to do.
    work: Option<Work>,
    /// On a profiling queue, the signals that hold the times of the first and the last packet.
    stopwatches: Option<[Signal; 2]>,
    waiting: Option<Box<Registration>>,
}

impl From<Submitted> for Completion {
    #[inline]
    fn from(
        Submitted {
            ring,
            last,
            stopwatches,
        }: Submitted,
    ) -> Self {
        let work = Some(Work::Packet { ring, ticket: last });
        Self {
            work,
            stopwatches,
            waiting: None,
        }
    }
}

impl Completion {
    /// A packet must have been flushed.
    #[inline]
    pub(crate) fn new(work: Option<Work>) -> Self {
        Self {
            work,
            stopwatches: None,
            waiting: None,
        }
    }

    /// Has the timestamps start at those of earlier work.
    pub(crate) fn since(mut self, stopwatch: Option<Signal>) -> Self {
        if let (Some([first, _]), Some(earlier)) = (&mut self.stopwatches, stopwatch) {
            *first = earlier;
        }
        self
    }

    /// What to wait for, unless there was nothing to do.
    pub(crate) fn work(&self) -> Result<Option<&Work>> {
        check_not_forked().map(|()| self.work.as_ref())
    }

    /// Returns whether the work has finished, without blocking.
    ///
    /// A launch that prints has finished once its text has been delivered.
    ///
    /// # Errors
    ///
    /// As for [`Completion::wait`].
    #[doc(alias = "hipEventQuery", alias = "hipStreamQuery")]
    pub fn is_done(&self) -> Result<bool> {
        self.work()?.map_or(Ok(true), Work::poll)
    }

    /// Blocks until the work has finished.
    ///
    /// # Errors
    ///
    /// - [`Error::Fault`] if the work failed, or work that it depends on did.
    /// - [`Error::Service`] if a kernel on its queue misused `printf` or `free`, or its text could
    ///   not be written.
    #[doc(alias = "hipEventSynchronize", alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        self.wait_timeout(Duration::MAX)
    }

    /// Blocks until the work has finished, or `timeout` has passed.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`] if the time ran out, and otherwise as for [`Completion::wait`].
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        self.work()?
            .map_or(Ok(()), |work| work.wait_timeout(timeout))
    }

    /// Waits for the work, and returns when it started and ended on the device.
    ///
    /// # Errors
    ///
    /// [`Error::NotProfiled`] if the work recorded no times, and otherwise as for
    /// [`Completion::wait`].
    ///
    /// A launch or barrier records times if its queue was built with
    /// [`profiling`](crate::QueueBuilder::profiling). A copy does if it was submitted after
    /// [`Runtime::enable_copy_profiling`](crate::Runtime::enable_copy_profiling). Empty copies,
    /// host-to-host copies, fills and [`Queue::flush`](crate::Queue::flush) never do.
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn timestamps(&self) -> Result<Timestamps> {
        match (self.work()?, &self.stopwatches) {
            (Some(Work::Packet { ring, .. }), Some([first, last])) => {
                self.wait()?;
                let gpu = ring.kind.gpu;
                Ok(first.dispatch_times(gpu)?.until(last.dispatch_times(gpu)?))
            }
            (Some(Work::Job(job)), _) if job.is_timed => {
                self.wait()?;
                job.times().ok_or(Error::NotProfiled)
            }
            _ => Err(Error::NotProfiled),
        }
    }

    fn poll_or_register(&mut self, context: &Context<'_>) -> Result<bool> {
        let (false, Some(work)) = (self.is_done()?, &self.work) else {
            return Ok(true);
        };
        let waker = context.waker().clone();
        self.waiting = Some(Box::new(work.register(|_| waker.wake())));
        // Work that has ended on the GPU is announced again when its text has been delivered.
        if work.progress().is_none() {
            work.watch();
        }
        work.poll()
    }
}

impl Clone for Completion {
    fn clone(&self) -> Self {
        // The ring cannot count holders, so it flushes now. If that fails, a wait reports it.
        if let Ok(Some(Work::Packet { ring, ticket })) = self.work() {
            let _ = ring.signal(*ticket);
        }
        Self {
            work: self.work.clone(),
            stopwatches: self.stopwatches.clone(),
            waiting: None,
        }
    }
}

impl Drop for Completion {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(Work::Packet { ring, ticket }) = self.work {
            ring.note_dropped(ticket);
        }
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Completion").field(&self.work).finish()
    }
}

/// Resolves to what [`Completion::wait`] would return. One of this crate's threads wakes the task.
/// Dropping the future drops its waker, and does not cancel the work.
impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        match self.poll_or_register(context) {
            Ok(false) => Poll::Pending,
            outcome => {
                self.waiting = None;
                Poll::Ready(outcome.map(drop))
            }
        }
    }
}
