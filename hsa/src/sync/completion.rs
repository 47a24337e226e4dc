//! The handle to submitted work.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use super::{Deadline, Fence, Registration, Stopwatch, Timestamps};
use crate::{Error, Result, process};

/// A handle to a launch, barrier or copy that was submitted, like a HIP event recorded after it.
///
/// You can wait for it, poll it, `.await` it on any executor, or drop it. The work goes on either
/// way, and keeps what it uses alive.
///
/// Most launches carry no completion signal. The first wait or poll adds one at the end of the
/// queue, so it can also wait for launches that were submitted in between.
/// [`Queue::flush`](crate::Queue::flush) avoids that.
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
#[derive(Debug)]
#[doc(alias = "hipEvent_t", alias = "cl_event", alias = "event")]
pub struct Completion {
    /// `None` if there was nothing to do.
    fence: Option<Fence>,
    /// On a profiling queue, the signals that hold the times of the first and the last packet.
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

    /// Returns whether the work has finished, without blocking.
    ///
    /// The first call for a launch can return `false` even though the launch has ended, because
    /// that call is what adds its completion signal. Poll in a loop.
    ///
    /// # Errors
    ///
    /// As for [`Completion::wait`].
    #[doc(alias = "hipEventQuery", alias = "hipStreamQuery")]
    pub fn is_done(&self) -> Result<bool> {
        self.fence()?.map_or(Ok(true), Fence::poll)
    }

    /// Blocks until the work has finished.
    ///
    /// # Errors
    ///
    /// - [`Error::Fault`] if the work failed, or work that it depends on did.
    /// - [`Error::Service`] if a kernel on its queue misused `printf` or `free`.
    #[doc(alias = "hipEventSynchronize", alias = "clWaitForEvents")]
    pub fn wait(&self) -> Result<()> {
        self.wait_until(Deadline::NEVER)
    }

    /// Blocks until the work has finished, or `timeout` has passed.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`] if the time ran out, and otherwise as for [`Completion::wait`].
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        self.wait_until(Deadline::after(timeout))
    }

    fn wait_until(&self, deadline: Deadline) -> Result<()> {
        self.fence()?.map_or(Ok(()), |fence| fence.wait(deadline))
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
    #[doc(
        alias = "hsa_amd_profiling_get_dispatch_time",
        alias = "hsa_amd_profiling_get_async_copy_time",
        alias = "clGetEventProfilingInfo"
    )]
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
