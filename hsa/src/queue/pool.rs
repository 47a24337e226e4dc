//! The process's native queues, which are used again instead of destroyed.
//!
//! Destroying one blocks on ROCr's handler thread, so it deadlocks there; it can lose its wake-up
//! in 5.2; and from 6.2 on it leaves a dangling pointer in a list that ROCr walks when memory
//! runs out. Rings that live for ever also let a fence name one without counting references.

use std::ffi::c_void;
use std::sync::Mutex;

use hsa_sys::{hsa_queue_t, hsa_status_t};

use super::Ring;
use super::native::NativeQueue;
use crate::process::{self, lock};
use crate::sync::Dependent;
use crate::{Agent, Fault, Result, Status, callback};

static ALL: Mutex<Vec<&'static Ring>> = Mutex::new(Vec::new());
/// Rings that no `Queue` owns. Some may still be running their last owner's packets.
static UNOWNED: Mutex<Vec<&'static Ring>> = Mutex::new(Vec::new());
static CREATING: Mutex<()> = Mutex::new(());

pub(super) fn acquire(gpu: Agent, size: u32, profiling: bool) -> Result<&'static Ring> {
    process::check_healthy()?;
    let suits = |ring: &&Ring| {
        (ring.gpu, ring.native.size, ring.profiling) == (gpu, size, profiling) && ring.is_idle()
    };
    {
        let mut unowned = lock(&UNOWNED);
        if let Some(position) = unowned.iter().rposition(suits) {
            return Ok(unowned.remove(position));
        }
    }
    let ring = Ring::new(gpu, size as usize, profiling, || {
        let _creating = lock(&CREATING);
        NativeQueue::create(gpu, size, profiling, on_error)
    })?;
    let ring = &*Box::leak(Box::new(ring));
    lock(&ALL).push(ring);
    Ok(ring)
}

pub(super) fn release(ring: &'static Ring) {
    if !process::is_forked() {
        lock(&UNOWNED).push(ring);
    }
}

/// Whether a packet of ours may be running on `gpu`, or without one on any.
pub(crate) fn has_unfinished_work(gpu: Option<Agent>) -> bool {
    let is_there = |ring: &Ring| gpu.is_none_or(|gpu| gpu == ring.gpu);
    (lock(&ALL).iter()).any(|ring| is_there(ring) && ring.is_busy())
}

/// Without this callback ROCr aborts. It has suspended the queue, whose signals will never fire.
extern "C" fn on_error(status: hsa_status_t, source: *mut hsa_queue_t, _: *mut c_void) {
    callback::contain(|| {
        let ring = (lock(&ALL).iter().copied()).find(|ring| ring.native.as_raw() == source);
        let Some(ring) = ring else { return };
        let everything = Dependent::Barrier {
            ring,
            ticket: 0,
            alternatives: None,
        };
        let status = Status::from_raw(status);
        everything.fail(Fault::Queue { status });
    });
}
