//! Telling a program that a copy or fill has failed.
//!
//! HSA's way is a negative signal, but ROCr's own blocking copy, HIP 7 and many programs wait for
//! exactly 0. So only those who ask get that. A blocking call returns an error, and HIP and OpenCL
//! hear of it as of a failed kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, MutexGuard};

use hsa_sys::{HSA_STATUS_ERROR_EXCEPTION, hsa_queue_t, hsa_status_t};

use crate::NEVER_POISONED;

pub type Callback = unsafe extern "C" fn(hsa_status_t, *mut hsa_queue_t, *mut c_void);

#[derive(Debug, Default)]
pub struct CopyFailures(Mutex<Listeners>);

#[derive(Debug, Default)]
struct Listeners {
    /// The destination and source of each blocking call, and whether it has failed.
    calls: BTreeMap<u64, ([Range<u64>; 2], bool)>,
    calls_made: u64,
    signals: BTreeSet<u64>,
    /// By their addresses, each with its callback and the data for that.
    queues: BTreeMap<usize, (Callback, usize)>,
}

impl CopyFailures {
    fn listeners(&self) -> MutexGuard<'_, Listeners> {
        self.0.lock().expect(NEVER_POISONED)
    }

    pub fn clear(&self) {
        *self.listeners() = Listeners::default();
    }

    /// Makes a blocking call. Also returns whether its work has failed.
    pub fn block<T>(&self, sides: [Range<u64>; 2], call: impl FnOnce() -> T) -> (T, bool) {
        let mut listeners = self.listeners();
        listeners.calls_made += 1;
        let number = listeners.calls_made;
        listeners.calls.insert(number, (sides, false));
        drop(listeners);
        let result = call();
        let call = self.listeners().calls.remove(&number);
        (result, call.is_some_and(|it| it.1))
    }

    pub fn add_signal(&self, signal: u64) {
        self.listeners().signals.insert(signal);
    }

    /// # Safety
    /// The callback may be called on any thread, until the queue is removed.
    pub unsafe fn add_queue(&self, queue: *mut hsa_queue_t, callback: Callback, data: *mut c_void) {
        let (queue, data) = (queue.expose_provenance(), data.expose_provenance());
        self.listeners().queues.insert(queue, (callback, data));
    }

    pub fn remove_queue(&self, queue: *mut hsa_queue_t) {
        self.listeners().queues.remove(&queue.addr());
    }

    /// Fails the blocking calls that write or read there. Returns whether there are any.
    pub fn fail_calls(&self, destination: u64, source: Option<u64>) -> bool {
        let mut is_found = false;
        for ([to, from], has_failed) in self.listeners().calls.values_mut() {
            if to.contains(&destination) || source.is_some_and(|it| from.contains(&it)) {
                (*has_failed, is_found) = (true, true);
            }
        }
        is_found
    }

    /// Tells of a failure whose signal is about to fire. Returns whether to make that negative.
    pub fn fail_signal(&self, signal: u64) -> bool {
        let listeners = self.listeners();
        let is_understood = listeners.signals.contains(&signal);
        if let (Some((&queue, &(callback, data))), false) =
            (listeners.queues.first_key_value(), is_understood)
        {
            let (queue, data) = (
                ptr::with_exposed_provenance_mut(queue),
                ptr::with_exposed_provenance_mut(data),
            );
            // SAFETY: the lock keeps the queue from being removed.
            unsafe { callback(HSA_STATUS_ERROR_EXCEPTION, queue, data) };
        }
        is_understood
    }
}
