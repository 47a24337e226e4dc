//! The handle to submitted work.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use super::{Deadline, Fence, Registration, Stopwatch, Timestamps};
use crate::{Error, Result, process};

/// A launch, barrier or copy that was submitted.
///
/// Wait for it, poll it, `.await` it on any executor, or drop it: the work goes on either way,
/// and keeps what it uses alive.
///
/// Most launches carry no signal. The first wait or poll adds one at the end of the queue, so it
/// can also wait for launches that were submitted in between; see
/// [`Queue::flush`](crate::Queue::flush).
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
#[derive(Debug)]
pub struct Completion {
    /// `None` if there was nothing to do.
    fence: Option<Fence>,
    /// Those of the first and the last packet, on a profiling queue.
    stopwatches: Option<[Stopwatch; 2]>,
    waiting: Option<Box<Registration>>,
}

impl Completion {
    #[inline]
    pub(crate) fn new(fence: Option<Fence>) -> Self {
        Self::timed(fence, None)
    }

    #[inline]
    pub(crate) fn timed(fence: Option<Fence>, stopwatches: Option<[Stopwatch; 2]>) -> Self {
        Self {
            fence,
            stopwatches,
            waiting: None,
        }
    }

    /// The completion of this work and of `next`, which is later on the same queue.
    pub(crate) fn followed_by(self, mut next: Self) -> Self {
        if let (Some([first, _]), Some([start, _])) = (self.stopwatches, &mut next.stopwatches) {
            *start = first;
        }
        next
    }

    /// What to wait for, unless there was nothing to do.
    pub(crate) fn fence(&self) -> Result<Option<&Fence>> {
        process::check_not_forked().map(|()| self.fence.as_ref())
    }

    /// Whether the work has finished, without blocking.
    ///
    /// # Errors
    ///
    /// The [`Fault`](crate::Fault) that ended it.
    pub fn is_done(&self) -> Result<bool> {
        self.fence()?.map_or(Ok(true), Fence::poll)
    }

    /// Sleeps until the work has finished.
    ///
    /// # Errors
    ///
    /// The [`Fault`](crate::Fault) that ended it.
    pub fn wait(&self) -> Result<()> {
        self.wait_until(Deadline::NEVER)
    }

    /// Like [`Completion::wait`], with a time limit.
    ///
    /// # Errors
    ///
    /// Also [`Error::Timeout`], once `timeout` has passed.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        self.wait_until(Deadline::after(timeout))
    }

    fn wait_until(&self, deadline: Deadline) -> Result<()> {
        self.fence()?.map_or(Ok(()), |fence| fence.wait(deadline))
    }

    /// Waits for the work, and returns its times on the device.
    ///
    /// # Errors
    ///
    /// [`Error::NotProfiled`] unless the queue was built with
    /// [`profiling`](crate::QueueBuilder::profiling) or, for a copy,
    /// [`Runtime::enable_copy_profiling`](crate::Runtime::enable_copy_profiling) came first. Empty
    /// and host-to-host copies have no times.
    pub fn timestamps(&self) -> Result<Timestamps> {
        match (self.fence()?, &self.stopwatches) {
            (_, Some([first, last])) => self.wait().and_then(|()| first.until(last)),
            (Some(Fence::Copy(job)), _) if job.is_timed() => {
                self.wait()?;
                job.times().ok_or(Error::NotProfiled)
            }
            _ => Err(Error::NotProfiled),
        }
    }

    fn poll_or_register(&mut self, context: &Context<'_>) -> Result<bool> {
        let (false, Some(fence)) = (self.is_done()?, &self.fence) else {
            return Ok(true);
        };
        if let Some(registration) = &self.waiting {
            registration.wake(fence, context.waker());
        } else {
            let registration = self.waiting.insert(Box::new(Registration::new(fence)?));
            registration.wake(fence, context.waker());
            fence.watch()?;
        }
        fence.poll()
    }
}

impl Clone for Completion {
    fn clone(&self) -> Self {
        Self::timed(self.fence.clone(), self.stopwatches.clone())
    }
}

/// The task is woken from a thread of this crate's. Dropping the future drops its waker.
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
