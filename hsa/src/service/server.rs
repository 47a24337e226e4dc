//! The thread that serves one native queue's kernels. A slow sink holds up no other queue.

use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::heap::Heap;
use super::hostcall::HostcallBuffer;
use super::message::{self, Messages, Received};
use super::{Output, ServiceProblem};
use crate::process::{self, lock};
use crate::queue::Ring;
use crate::sync::Fence;
use crate::{Condition, Result, signal};

const PRINTF: u32 = 2;
const MEMORY: u32 = 3;

/// One `printf` is several requests in a row, so the thread looks for more before it sleeps.
const LINGER: Duration = Duration::from_micros(200);
/// How long it sleeps when nothing is sure to wake it. Kernels of the phase protocol skip the
/// doorbell if any of them rang in the last 10 µs.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

pub(super) fn start(ring: &'static Ring) -> Result<Thread> {
    let server = Server {
        ring,
        messages: Messages::default(),
        watched: None,
        listening: Default::default(),
    };
    process::spawn("hsa-services", || server.run())
}

/// Wakes `server` whenever the doorbell rings.
///
/// A signal handler on ROCr's own thread would save this thread. But once a process has two queues,
/// ROCr 7.2 can spin for as long as a handler is registered, and this handler would never end.
fn listen(buffer: &HostcallBuffer, server: &Thread) {
    const LONG: Duration = Duration::from_secs(3600);
    // No doorbell has this value, so the first wait only reads it.
    let mut rung = i64::MIN;
    // SAFETY: the borrow keeps the doorbell alive.
    let next =
        |rung| unsafe { signal::sleep(buffer.doorbell.as_raw(), Condition::NotEqual(rung), LONG) };
    while let Ok(value) = next(rung) {
        rung = value;
        server.unpark();
    }
}

struct Server {
    ring: &'static Ring,
    messages: Messages,
    /// The ticket whose end will wake the thread.
    watched: Option<u64>,
    /// For each protocol, whether a thread is listening to its doorbell.
    listening: [bool; 2],
}

impl Server {
    fn run(mut self) {
        loop {
            match self.work() {
                Ok(true) => thread::park(),
                Ok(false) | Err(_) => thread::park_timeout(POLL_INTERVAL),
            }
        }
    }

    /// Does all that there is to do. Returns whether more work is sure to wake the thread.
    fn work(&mut self) -> Result<bool> {
        let (ring, services) = (self.ring, &self.ring.services);
        for (index, buffer) in services.hostcall.iter().enumerate() {
            if let Some(buffer) = buffer.get() {
                self.serve(buffer);
                if !self.listening[index] {
                    let this = thread::current();
                    process::spawn("hsa-doorbell", move || listen(buffer, &this))?;
                    self.listening[index] = true;
                }
            }
        }
        let unprinted = services.print_ended(ring);
        let unreleased = services.reset_if_released(ring);
        let polled = *lock(&services.last_phase_launch);
        let polled = polled.filter(|&ticket| ring.status(ticket) == Ok(false));
        if let Some(ticket) = [unprinted, unreleased, polled].into_iter().flatten().min()
            && self.watched != Some(ticket)
        {
            let this = thread::current();
            Fence::Packet { ring, ticket }.on_end(move |_| this.unpark())?;
            self.watched = Some(ticket);
        }
        Ok(polled.is_none())
    }

    fn serve(&mut self, buffer: &HostcallBuffer) {
        let (ring, mut last_request) = (self.ring, None);
        loop {
            let served = buffer.serve(&mut |service, words| {
                self.answer(service, words).unwrap_or_else(|problem| {
                    report(ring, problem);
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
                Err(problem) => return report(ring, problem),
            }
        }
    }

    fn answer(&mut self, service: u32, words: [u64; 8]) -> Result<u64, ServiceProblem> {
        let heap = || Heap::of(self.ring.gpu).ok();
        match (service, words) {
            (PRINTF, _) => match self.messages.receive(words)? {
                Received::Part(descriptor) => Ok(descriptor),
                Received::Whole(message) => self.print(&message),
            },
            (MEMORY, [0, bytes, ..]) => {
                Ok(heap().and_then(|heap| heap.allocate(bytes)).unwrap_or(0))
            }
            (MEMORY, [address, ..]) => heap().map_or(Ok(()), |heap| heap.free(address)).map(|()| 0),
            (id, _) => Err(ServiceProblem::Unsupported { id }),
        }
    }

    fn print(&self, message: &[u64]) -> Result<u64, ServiceProblem> {
        let services = &self.ring.services;
        // The text of earlier launches goes first.
        services.print_ended(self.ring);
        message::print(message, |output, is_assertion| {
            if let (Output::Stderr(text) | Output::Stdout(text), true) = (output, is_assertion) {
                lock(&services.assertion)
                    .get_or_insert_with(|| String::from_utf8_lossy(text).trim_end().into());
            }
            lock(&services.sink).send(output);
        })
    }
}

/// A hostcall does not name its launch, which is one of those not known to have finished.
fn report(ring: &Ring, problem: ServiceProblem) {
    let tickets = (0..=ring.last_ticket().unwrap_or(0)).rev();
    let first = tickets
        .take_while(|&ticket| ring.status(ticket) != Ok(true))
        .last();
    ring.services.report(first.unwrap_or(0), None, problem);
}
