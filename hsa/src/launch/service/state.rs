//! One `Queue`'s services: what its submitters and its server share.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;

use super::grid::Records;
use super::hostcall::HostcallBuffer;
use super::output::Custom;
use super::printf::{PrintfBuffers, Printing};
use crate::binding::Signal;
use crate::common::lock;
use crate::launch::context::AtExit;
use crate::launch::error::Result;
use crate::launch::heap::Heap;
use crate::launch::ring::progress::Ring;
use crate::launch::sync::health::print_error;
use crate::launch::track::ticket::Ticket;

/// How long the process's exit waits for a sink of the program's that takes no text. It may be
/// waiting for the thread that exits.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Services {
    pub(super) ring: &'static Ring,
    /// Kernels ring it for a hostcall, and we for anything else that the server should see.
    pub(super) doorbell: Signal,
    pub(super) hostcall: OnceCell<HostcallBuffer>,
    pub(super) heap: OnceCell<&'static Heap>,
    pub(super) grid_records: OnceCell<Records>,
    /// Held from choosing a buffer until its launch is submitted.
    pub(super) printf: Mutex<PrintfBuffers>,
    /// The launches with a printf buffer, in order. Each stays until its text has been sent.
    pub(super) unprinted: Mutex<VecDeque<(Ticket, Printing)>>,
    /// A sink that the server has yet to take.
    pub(super) new_sink: Mutex<Option<Custom>>,
    has_own_sink: AtomicBool,
    /// How many times the sink has returned.
    pub(super) sent: AtomicU64,
    pub(super) server: OnceCell<ThreadId>,
    /// Whether the `Queue` has been dropped, and the GPU is done with its work.
    pub(super) is_closed: AtomicBool,
}

impl Services {
    pub(super) fn new(ring: &'static Ring) -> Result<Self> {
        Ok(Self {
            ring,
            doorbell: Signal::new(1)?,
            hostcall: OnceCell::new(),
            heap: OnceCell::new(),
            grid_records: OnceCell::new(),
            printf: Mutex::default(),
            unprinted: Mutex::default(),
            new_sink: Mutex::default(),
            has_own_sink: AtomicBool::new(false),
            sent: AtomicU64::new(0),
            server: OnceCell::new(),
            is_closed: AtomicBool::new(false),
        })
    }

    pub(super) fn wake(&self) {
        // This fails only in a forked child, which has no server.
        let _ = self.doorbell.add(1, Ordering::Release);
    }

    pub(crate) fn set_sink(&self, sink: Custom) {
        self.has_own_sink.store(true, Ordering::Relaxed);
        let unused = lock(&self.new_sink).replace(sink);
        drop(unused);
        self.wake();
    }

    pub(crate) fn set_printf_capacity(&self, bytes: usize) -> Result<()> {
        lock(&self.printf).set_capacity(bytes)
    }

    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.wake();
    }

    pub(super) fn first_unprinted(&self) -> Option<(Ticket, Printing)> {
        lock(&self.unprinted).front().cloned()
    }
}

/// Waits until the server has printed the launches that have ended.
impl AtExit for Services {
    fn finish(&self) {
        let is_owed = || {
            self.first_unprinted()
                .is_some_and(|(ticket, _)| self.ring.progress(ticket).is_some())
        };
        let (mut sent, mut since) = (0, Instant::now());
        while is_owed() && self.server.get() != Some(&thread::current().id()) {
            self.wake();
            thread::sleep(Duration::from_millis(1));
            let now = self.sent.load(Ordering::Relaxed);
            if now != sent {
                (sent, since) = (now, Instant::now());
            } else if since.elapsed() > EXIT_PATIENCE && self.has_own_sink.load(Ordering::Relaxed) {
                return print_error("kernels' text is lost, since its sink is stuck at exit");
            }
        }
    }
}
