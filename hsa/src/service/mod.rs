//! What kernels ask of the host through hidden arguments: `printf`, `assert` and `malloc`.
//!
//! Each native queue has [`Services`], whose parts are made when a kernel first declares them.
//! Hostcalls are answered while the kernel runs, by the queue's [`server`] thread. A printf buffer
//! is printed after its launch, by that thread or by whoever waits for the launch first.

mod float;
mod format;
mod heap;
mod hostcall;
mod message;
mod opencl;
mod output;
mod printf;
mod problem;
mod provide;
mod records;
mod server;
mod shared;

use std::collections::VecDeque;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Thread;

use hostcall::HostcallBuffer;
use once_cell::sync::OnceCell;
pub use output::Output;
use output::Sink;
use printf::{PrintfBuffers, Printing};
pub use problem::ServiceProblem;
pub(crate) use provide::{Protocols, Provision, provide};

use crate::process::{self, lock};
use crate::queue::Ring;
use crate::{Address, Error, Fault, Queue, Result, Status, callback};

/// Something that the host offers kernels through a hidden argument.
///
/// A kernel that declares one is given it, unless [`Launch::service`](crate::Launch::service)
/// names another address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Service {
    /// The buffer of OpenCL's `printf`, and of HIP's with `-mprintf-kind=buffered`.
    Printf,
    /// The buffer through which HIP's `printf`, `assert` and `malloc` call the host.
    Hostcall,
    /// The heap of device-side `malloc`.
    Heap,
}

/// Shows the hidden argument's name in the metadata.
impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Printf => "hidden_printf_buffer",
            Self::Hostcall => "hidden_hostcall_buffer",
            Self::Heap => "hidden_heap_v1",
        })
    }
}

/// One native queue's services.
///
/// Locks are taken in the order `printf`, `sink`, the ring's, then any one of the others.
#[derive(Default)]
pub(crate) struct Services {
    /// Set once anything here needs looking after.
    server: OnceCell<Thread>,
    /// By `Protocol`.
    hostcall: [OnceCell<HostcallBuffer>; 2],
    heap: OnceCell<Address>,
    /// Held from choosing a buffer until its launch is submitted.
    printf: Mutex<PrintfBuffers>,
    sink: Mutex<Sink>,
    /// In the order of their tickets. A launch stays until its text has been sent.
    unprinted: Mutex<VecDeque<(u64, Printing)>>,
    last_phase_launch: Mutex<Option<u64>>,
    /// The first problem that no wait has returned, and the first ticket whose wait may.
    problem: Mutex<Option<(u64, Error)>>,
    assertion: Mutex<Option<String>>,
    /// Whether the `Queue` was dropped, and its sink is yet to be.
    released: AtomicBool,
}

// A panicking sink is contained, and the cells are set whole or not at all. Programs rely on `Queue`
// and `Completion` being unwind-safe.
impl RefUnwindSafe for Services {}

/// # `printf`
impl Queue {
    /// Sends what this queue's kernels print to `sink`, in place of standard output and error.
    ///
    /// The sink gets one call's text at a time, on any thread, and has had all of a launch's when
    /// a wait for that launch returns. It is dropped after the queue and its last launch. It must
    /// not use this queue or wait for its work, which may be waiting for the sink.
    ///
    /// ```
    /// # let gpu = hsa::Runtime::get()?.first_gpu()?;
    /// let queue = gpu.queue().build()?;
    /// queue.set_output(|output| match output {
    ///     hsa::Output::Stdout(text) => eprint!("[gpu] {}", String::from_utf8_lossy(text)),
    ///     other => eprintln!("{other:?}"),
    /// })?;
    /// # Ok::<(), hsa::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Forked`], or [`Error::Thread`].
    pub fn set_output(&self, sink: impl FnMut(Output<'_>) + Send + 'static) -> Result<()> {
        let services = Services::start(self.ring)?;
        let earlier = lock(&services.sink).0.replace(Box::new(sink));
        drop(earlier);
        Ok(())
    }

    /// Sets how many bytes of `printf` records each later launch is sure to have room for: 4 MiB
    /// unless set. A launch that may have lost some gives [`Output::Truncated`].
    ///
    /// A record holds a call's arguments, not its text. HIP's `printf` has no such limit, unless
    /// it was built with `-mprintf-kind=buffered`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] over 1 GiB, [`Error::Forked`], or [`Error::Thread`].
    pub fn set_printf_capacity(&self, bytes: usize) -> Result<()> {
        lock(&Services::start(self.ring)?.printf).set_capacity(bytes)
    }
}

impl Services {
    fn start(ring: &'static Ring) -> Result<&'static Self> {
        process::check_not_forked()?;
        ring.services
            .server
            .get_or_try_init(|| server::start(ring))?;
        Ok(&ring.services)
    }

    fn wake(&self) {
        if let Some(server) = self.server.get() {
            server.unpark();
        }
    }

    /// Delivers the output of what has ended, when a wait for `ticket` is about to return.
    #[inline]
    pub(crate) fn settle(&self, ring: &Ring, ticket: u64) -> Result<()> {
        match self.server.get() {
            None => Ok(()),
            Some(_) => self.deliver(ring, ticket),
        }
    }

    fn deliver(&self, ring: &Ring, ticket: u64) -> Result<()> {
        self.print_ended(ring);
        let problem = lock(&self.problem).take_if(|(first, _)| *first <= ticket);
        problem.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Prints the launches that have ended. Returns the ticket of the next.
    fn print_ended(&self, ring: &Ring) -> Option<u64> {
        loop {
            let (ticket, launch) = lock(&self.unprinted).front().cloned()?;
            let status = ring.status(ticket);
            if status == Ok(false) {
                return Some(ticket);
            }
            let mut sink = lock(&self.sink);
            // Another thread may have printed it meanwhile.
            if lock(&self.unprinted)
                .front()
                .is_some_and(|(first, _)| *first == ticket)
            {
                if let Err(problem) = launch.print(status.is_ok(), &mut sink) {
                    self.report(ticket, Some(launch.kernel()), problem);
                }
                lock(&self.unprinted).pop_front();
            }
        }
    }

    fn report(&self, ticket: u64, kernel: Option<&str>, problem: ServiceProblem) {
        let kernel = kernel.map(String::from);
        lock(&self.problem).get_or_insert((ticket, Error::Service { kernel, problem }));
    }

    /// The error for a wait that ends in `fault`, after the output so far has been delivered.
    #[cold]
    pub(crate) fn explain(&self, ring: &Ring, fault: Fault) -> Error {
        self.print_ended(ring);
        let stacks = self.hostcall[hostcall::Protocol::Stack as usize].get();
        match stacks.is_some_and(HostcallBuffer::was_misread) {
            true => Error::Service {
                kernel: None,
                problem: ServiceProblem::HiddenProtocol,
            },
            false => fault.into(),
        }
    }

    /// The fault for a queue that stopped with `status`, if a failed assertion is the cause.
    pub(crate) fn failed_assertion(&self, status: Status) -> Option<Fault> {
        let trapped = status == Status::from_raw(hsa_sys::HSA_STATUS_ERROR_EXCEPTION);
        // One for each failed queue, which is lost too.
        let message = lock(&self.assertion).take().filter(|_| trapped)?.leak();
        Some(Fault::Assertion { message })
    }

    /// Notes that the `Queue` was dropped.
    pub(crate) fn release(&self) {
        self.released
            .store(self.server.get().is_some(), Ordering::Release);
        self.wake();
    }

    /// Readies an idle ring for a new `Queue`.
    pub(crate) fn reset(&self, ring: &Ring) {
        self.reset_if_released(ring);
        let _ = lock(&self.printf).set_capacity(printf::DEFAULT_CAPACITY);
    }

    /// Drops a dropped `Queue`'s sink once its launches have ended, or else returns the ticket of
    /// the last.
    fn reset_if_released(&self, ring: &Ring) -> Option<u64> {
        if !self.released.load(Ordering::Acquire) {
            return None;
        }
        self.print_ended(ring);
        // A new owner's reset needs this lock, so while the flag is set nothing is submitted.
        let mut sink = lock(&self.sink);
        if !self.released.load(Ordering::Acquire) {
            return None;
        }
        if let Some(last) = ring.last_ticket()
            && (ring.status(last) == Ok(false) || !lock(&self.unprinted).is_empty())
        {
            return Some(last);
        }
        let earlier = std::mem::take(&mut *sink);
        lock(&self.problem).take();
        self.released.store(false, Ordering::Release);
        drop(sink);
        callback::contain(|| drop(earlier));
        None
    }
}
