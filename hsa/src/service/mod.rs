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

/// Something that the host provides to kernels through a hidden argument.
///
/// A kernel whose metadata declares a service gets it automatically, unless
/// [`Launch::service`](crate::Launch::service) supplies another address.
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
    /// The thread that serves the queue. It starts when a kernel or a setting first needs it.
    server: OnceCell<Thread>,
    /// Indexed by `Protocol`.
    hostcall: [OnceCell<HostcallBuffer>; 2],
    heap: OnceCell<Address>,
    /// Held from choosing a buffer until its launch is submitted.
    printf: Mutex<PrintfBuffers>,
    sink: Mutex<Sink>,
    /// The launches with a printf buffer, by ticket. Each stays until its text has been sent.
    unprinted: Mutex<VecDeque<(u64, Printing)>>,
    /// The ticket of the last launch with the phase protocol. The server polls until it ends.
    last_phase_launch: Mutex<Option<u64>>,
    /// The first problem that no wait has returned yet, with the first ticket whose wait may
    /// return it.
    problem: Mutex<Option<(u64, Error)>>,
    /// The message of the first failed `assert`, kept until the trap that follows it.
    assertion: Mutex<Option<String>>,
    /// Whether the `Queue` has been dropped, but not yet its sink.
    released: AtomicBool,
}

// A panicking sink is contained, and the cells are set whole or not at all. Programs rely on
// `Queue` and `Completion` being unwind-safe.
impl RefUnwindSafe for Services {}

/// # `printf`
impl Queue {
    /// Sends what this queue's kernels print to `sink`, instead of standard output and error.
    ///
    /// The sink is called with the text of one `printf` at a time, on any thread. It has received
    /// all of a launch's text by the time that a wait for that launch returns. It is dropped once
    /// the queue has been dropped and its last launch has ended.
    ///
    /// The sink must not use this queue or wait for its work, which may be waiting for the sink.
    ///
    /// # Errors
    ///
    /// [`Error::Thread`] if the thread that serves the queue's kernels cannot start.
    ///
    /// # Examples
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
    pub fn set_output(&self, sink: impl FnMut(Output<'_>) + Send + 'static) -> Result<()> {
        let services = Services::start(self.ring)?;
        let earlier = lock(&services.sink).0.replace(Box::new(sink));
        drop(earlier);
        Ok(())
    }

    /// Sets how many bytes of `printf` records each later launch has room for. The default is
    /// 4 MiB.
    ///
    /// A record holds a call's arguments, not its text. If a launch may have lost records, the sink
    /// gets [`Output::Truncated`]. HIP's `printf` has no such limit, unless it was built with
    /// `-mprintf-kind=buffered`.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`] if `bytes` is over 1 GiB.
    /// - [`Error::Thread`] if the thread that serves the queue's kernels cannot start.
    #[doc(alias = "hipLimitPrintfFifoSize")]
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

    /// Prints the output of launches that have ended, and returns a problem if one is waiting. It
    /// is called just before a wait for `ticket` succeeds.
    #[inline]
    pub(crate) fn deliver(&self, ring: &Ring, ticket: u64) -> Result<()> {
        match self.server.get() {
            None => Ok(()),
            Some(_) => self.print_and_take_problem(ring, ticket),
        }
    }

    fn print_and_take_problem(&self, ring: &Ring, ticket: u64) -> Result<()> {
        self.print_ended(ring);
        let problem = lock(&self.problem).take_if(|(first, _)| *first <= ticket);
        problem.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Prints the launches that have ended. Returns the ticket of the first that has not.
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
        // `Fault` is `Copy`, so the message is leaked: once for each failed queue, which leaks too.
        let message = lock(&self.assertion).take().filter(|_| trapped)?.leak();
        Some(Fault::Assertion { message })
    }

    /// Notes that the `Queue` was dropped.
    pub(crate) fn release(&self) {
        self.released
            .store(self.server.get().is_some(), Ordering::Release);
        self.wake();
    }

    /// Prepares an idle ring for a new `Queue`.
    pub(crate) fn reset(&self, ring: &Ring) {
        self.reset_if_released(ring);
        let _ = lock(&self.printf).set_capacity(printf::DEFAULT_CAPACITY);
    }

    /// If the `Queue` was dropped, drops its sink once its launches have ended. Until they have,
    /// returns the ticket of the last one.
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
