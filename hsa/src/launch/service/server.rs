//! The thread that serves one queue's kernels. A slow sink holds up no other queue.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use super::hostcall::HostcallBuffer;
use super::message;
use super::message::{Messages, Received};
use super::output::{Output, Sink};
use super::state::Services;
use crate::binding::Condition;
use crate::common::{contain, lock};
use crate::launch::context::Context;
use crate::launch::error::service::ServiceProblem;
use crate::launch::error::{Error, Result};
use crate::launch::ring::progress::Ring;
use crate::launch::sync::worker::spawn;
use crate::launch::track::ticket::Ticket;
use crate::launch::work::item::{Work, after_all};

const PRINTF: u32 = 2;
const MEMORY: u32 = 3;

/// One `printf` is several requests in a row, so the thread looks for more before it sleeps.
const LINGER: Duration = Duration::from_micros(200);

/// Makes a queue's services, and starts their thread.
///
/// A signal handler on ROCr's own thread would save this one. But once a process has two queues,
/// ROCr 7.2 can spin for as long as a handler is registered, and that handler would never end.
pub(crate) fn start_services(ring: &'static Ring) -> Result<Arc<Services>> {
    let services = Arc::new(Services::new(ring)?);
    let server = Server {
        services: Arc::clone(&services),
        sink: Sink::default(),
        messages: Messages::default(),
        watched: None,
    };
    let thread = spawn("hsa-services", || server.run())?;
    services.server.get_or_init(|| thread.id());
    Context::get()?.exit.add(Arc::downgrade(&services) as _);
    Ok(services)
}

struct Server {
    services: Arc<Services>,
    sink: Sink,
    messages: Messages,
    /// The ticket whose end will wake the thread.
    watched: Option<Ticket>,
}

impl Server {
    fn run(mut self) {
        let services = Arc::clone(&self.services);
        while let Ok(rung) = services.doorbell.load(Ordering::Acquire) {
            let is_closed = services.is_closed.load(Ordering::Acquire);
            self.take_new_sink();
            if let Some(buffer) = services.hostcall.get() {
                self.serve(buffer);
            }
            let unfinished = self.print_ended();
            if is_closed {
                break;
            }
            if let Some(ticket) = unfinished.filter(|_| self.watched != unfinished) {
                let (ring, services) = (services.ring, Arc::downgrade(&services));
                Work::Packet { ring, ticket }
                    .on_end(move |_, _| services.upgrade().iter().for_each(|it| it.wake()));
                self.watched = unfinished;
            }
            let _ = services.doorbell.sleep(
                Condition::NotEqual(rung),
                Duration::from_secs(3600),
                Ordering::Acquire,
            );
        }
        contain(|| drop(self));
    }

    fn take_new_sink(&mut self) {
        let new = lock(&self.services.new_sink).take();
        if new.is_some() {
            contain(|| self.sink = Sink(new));
        }
    }

    fn send(&mut self, output: Output<'_>) -> Result<(), ServiceProblem> {
        self.take_new_sink();
        let sent = self.sink.send(output);
        self.services.sent.fetch_add(1, Ordering::Relaxed);
        sent
    }

    /// Prints the launches that have ended. Returns the ticket of the first that has not.
    fn print_ended(&mut self) -> Option<Ticket> {
        let ring = self.services.ring;
        loop {
            let (ticket, launch) = self.services.first_unprinted()?;
            let Some(outcome) = ring.progress(ticket) else {
                return Some(ticket);
            };
            if let Err(problem) = launch.print(outcome.is_ok(), |output| self.send(output)) {
                self.report(ticket, Some(launch.kernel()), problem);
            }
            if outcome.is_err() {
                after_all(&[Work::Packet { ring, ticket }], || drop(launch));
            }
            lock(&self.services.unprinted).pop_front();
            ring.settle(ticket);
        }
    }

    fn serve(&mut self, buffer: &HostcallBuffer) {
        let mut last_request = None;
        loop {
            let served = buffer.serve(&mut |service, words| {
                self.answer(service, words).unwrap_or_else(|problem| {
                    self.report_hostcall(problem);
                    // A null pointer, or printf's -1.
                    if service == PRINTF { u64::MAX } else { 0 }
                })
            });
            match served {
                Ok(true) => last_request = Some(Instant::now()),
                Ok(false) if last_request.is_some_and(|last| last.elapsed() < LINGER) => {
                    thread::yield_now()
                }
                Ok(false) => return,
                Err(problem) => return self.report_hostcall(problem),
            }
        }
    }

    fn answer(&mut self, service: u32, words: [u64; 8]) -> Result<u64, ServiceProblem> {
        let heap = || {
            Context::get()
                .ok()?
                .heaps
                .of(self.services.ring.kind.gpu)
                .ok()
        };
        match (service, words) {
            (MEMORY, [0, bytes, ..]) => {
                Ok(heap().and_then(|heap| heap.allocate(bytes)).unwrap_or(0))
            }
            (MEMORY, [address, ..]) => heap().map_or(Ok(()), |heap| heap.free(address)).map(|()| 0),
            (PRINTF, _) => match self.messages.receive(words)? {
                Received::Part(descriptor) => Ok(descriptor),
                Received::Whole(message) => self.print(&message),
            },
            (id, _) => Err(ServiceProblem::Unsupported { id }),
        }
    }

    fn print(&mut self, message: &[u64]) -> Result<u64, ServiceProblem> {
        // The text of earlier launches goes first.
        self.print_ended();
        message::print(message, |output, is_assertion| {
            if let (Output::Stderr(text) | Output::Stdout(text), true) = (output, is_assertion) {
                self.services
                    .ring
                    .epilogue
                    .note_assertion(|| String::from_utf8_lossy(text).trim_end().into());
            }
            self.send(output)
        })
    }

    /// A hostcall does not name its launch, which is one of those not known to have finished.
    fn report_hostcall(&self, problem: ServiceProblem) {
        self.report(self.services.ring.first_unfinished(), None, problem);
    }

    fn report(&self, ticket: Ticket, kernel: Option<&str>, problem: ServiceProblem) {
        let (ring, kernel) = (self.services.ring, kernel.map(String::from));
        ring.epilogue
            .report(&ring.hub.health, ticket, Error::Service { kernel, problem });
    }
}
