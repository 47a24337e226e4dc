//! The process's native queues, which are reused instead of destroyed.
//!
//! `hsa_queue_destroy` is not safe to rely on:
//!
//! - It waits for ROCr's handler thread, so it deadlocks if it is called there.
//! - In ROCm 5.2 it can miss its wake-up.
//! - From 6.2 on it leaves a dangling pointer in a list that ROCr walks when memory runs out.
//!
//! Since a ring lives for ever, a fence can also name one without counting references.

use std::ffi::c_void;
use std::sync::Mutex;
use std::time::Duration;

use hsa_sys::{hsa_queue_t, hsa_status_t};

use super::Ring;
use super::native::NativeQueue;
use crate::process::{self, lock};
use crate::sync::Deadline;
use crate::{Agent, Error, Fault, Result, Status, callback};

/// The driver gives a process 127 queues on a GPU, and ROCr and HIP need some. Debian's ROCr 7.2
/// aborts when the driver refuses one, so we refuse first.
const MAX_QUEUES: usize = 100;
/// With this many dropped queues of the right kind still busy, a new one waits for the oldest.
const MAX_DRAINING: usize = 8;
/// How long that wait can last, for each busy queue. It must end, since the queues may be waiting
/// for the thread that is creating the new one.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(50);

/// A ring that no `Queue` owns. It may still be running its last owner's packets.
struct Unowned {
    ring: &'static Ring,
    /// Whether a wait for it to drain has timed out.
    overdue: bool,
}

static ALL: Mutex<Vec<&'static Ring>> = Mutex::new(Vec::new());
static UNOWNED: Mutex<Vec<Unowned>> = Mutex::new(Vec::new());
static CREATING: Mutex<()> = Mutex::new(());

pub(super) fn acquire(gpu: Agent, size: u32, profiling: bool) -> Result<&'static Ring> {
    let suits = |ring: &Ring| (ring.gpu, ring.size, ring.profiling) == (gpu, size, profiling);
    if let Some(ring) = reuse(suits)? {
        return Ok(ring);
    }
    // Twice the slots, so that flushes do not count against the size.
    let slots = (2 * size).min(gpu.max_queue_size()?);
    let _creating = lock(&CREATING);
    check_queue_limit(gpu)?;
    let create = || NativeQueue::create(gpu, slots, profiling, on_error);
    let ring = Ring::new(gpu, size, profiling, create)?;
    let ring = &*Box::leak(Box::new(ring));
    lock(&ALL).push(ring);
    Ok(ring)
}

/// Takes an idle ring, waiting for one if a program drops queues faster than they drain.
fn reuse(suits: impl Fn(&Ring) -> bool) -> Result<Option<&'static Ring>> {
    loop {
        process::check_healthy()?;
        let mut unowned = lock(&UNOWNED);
        unowned.retain(|it| !it.ring.has_failed());
        let is_idle = |ring: &Ring| !ring.is_busy() && !ring.has_failed();
        if let Some(index) = (unowned.iter()).rposition(|it| suits(it.ring) && is_idle(it.ring)) {
            return Ok(Some(unowned.remove(index).ring));
        }
        let busy = unowned.iter().filter(|it| suits(it.ring));
        let (overdue, draining): (Vec<_>, Vec<_>) = busy.partition(|it| it.overdue);
        // Each timeout doubles the number that may be busy, so stuck queues cause few timeouts.
        if draining.len() < MAX_DRAINING.max(overdue.len()) {
            return Ok(None);
        }
        let (oldest, timeout) = (
            draining[0].ring.last(),
            DRAIN_TIMEOUT * draining.len() as u32,
        );
        drop(unowned);
        match oldest.map_or(Ok(()), |last| last.wait(Deadline::after(timeout))) {
            Ok(()) | Err(Error::Fault(_)) => {}
            Err(_) => (lock(&UNOWNED).iter_mut()).for_each(|it| it.overdue |= suits(it.ring)),
        }
    }
}

fn check_queue_limit(gpu: Agent) -> Result<()> {
    let all = Vec::from_iter(lock(&ALL).iter().copied().filter(|it| it.gpu == gpu));
    if all.len() < MAX_QUEUES {
        return Ok(());
    }
    let (limit, failed) = (MAX_QUEUES, all.iter().filter(|it| it.has_failed()).count());
    Err(Error::TooManyQueues { limit, failed })
}

pub(super) fn release(ring: &'static Ring) {
    if !process::is_forked() {
        ring.services.release();
        // Without a flush it would never be known to be idle. If this fails, the wait in `reuse`
        // tries again.
        let _ = process::quietly(|| ring.last().map(|last| last.event()));
        let overdue = false;
        lock(&UNOWNED).push(Unowned { ring, overdue });
    }
}

/// Whether a packet of ours may be running on `gpu`, or on any GPU if that is `None`.
pub(crate) fn has_unfinished_work(gpu: Option<Agent>) -> bool {
    let is_there = |ring: &Ring| gpu.is_none_or(|gpu| gpu == ring.gpu);
    (lock(&ALL).iter()).any(|ring| is_there(ring) && ring.may_fault())
}

/// ROCr calls this when it has suspended a queue, whose signals will then never fire. Without the
/// callback it would abort.
extern "C" fn on_error(status: hsa_status_t, source: *mut hsa_queue_t, _: *mut c_void) {
    callback::contain(|| {
        let ring = (lock(&ALL).iter().copied()).find(|ring| ring.native.as_raw() == source);
        let Some(ring) = ring else { return };
        let (status, lost) = (Status::from_raw(status), None);
        let assertion = ring.services.failed_assertion(status);
        ring.stop_at(0, assertion.unwrap_or(Fault::Queue { status, lost }));
    });
}
