//! Queues, and the signals that their packets complete.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::io::Write;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use hsa_sys::*;

use super::next::{replacements, session};
use crate::binding::address::Address;
use crate::binding::queue::{CREATING, HardwareQueue};
use crate::binding::status::Status;
use crate::binding::table::call_value;
use crate::binding::tool::event::QueueId;
use crate::binding::tool::hooks::Watch;
use crate::binding::tool::ring::Ring;
use crate::binding::tool::session::next_queue_number;
use crate::common::lock;

/// The program's callback for a queue's errors, and its data.
type Route = (QueueErrorCallback, Address);

/// The data for [`on_error`]. A shared queue keeps it for longer than the handle that it came with,
/// so none is freed, and equal ones are one.
fn route(callback: QueueErrorCallback, data: *mut c_void) -> *mut c_void {
    static ROUTES: Mutex<BTreeMap<(usize, Address), &Route>> = Mutex::new(BTreeMap::new());
    let key = (callback.map_or(0, |it| it as usize), Address::of(data));
    let new = || &*Box::leak(Box::new((callback, key.1)));
    let route = *lock(&ROUTES).entry(key).or_insert_with(new);
    std::ptr::from_ref(route).cast_mut().cast()
}

thread_local! {
    /// A tool that was loaded before us may make the queue through the table, and so through us.
    static IS_CREATING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the program from making a queue while the tool makes one of its own.
fn create(next: impl FnOnce() -> hsa_status_t) -> hsa_status_t {
    if IS_CREATING.replace(true) {
        return next();
    }
    let _creating = lock(&CREATING);
    let status = next();
    IS_CREATING.set(false);
    status
}

const ERRORS: QueueErrorCallback = Some(on_error);

unsafe extern "C" fn on_error(raw: hsa_status_t, queue: *mut hsa_queue_t, route: *mut c_void) {
    let (session, status) = (session(), Status::from_raw(raw));
    // SAFETY: ROCr passes a live queue, and the route that it was made with.
    let (ring, (callback, data)) = unsafe { (ring_of(queue), *route.cast::<Route>()) };
    if let Some(ring) = ring {
        ring.track.fail();
        let in_flight = ring.track.in_flight();
        session.reporter.catch_up();
        (session.hooks()).tell(|tool| tool.queue_failed(ring.id, status, &in_flight));
        session.hooks().tell(|tool| tool.flush());
    }
    let Some(callback) = callback else {
        // This is what ROCr does for a queue that has no callback.
        let _ = writeln!(
            std::io::stderr(),
            "hsa: the queue at {queue:p} stopped with {status}"
        );
        std::process::abort();
    };
    // SAFETY: ROCr would have called it so.
    unsafe { callback(raw, queue, data.as_ptr()) };
}

/// # Safety
///
/// The queue is null or live.
unsafe fn ring_of(queue: *const hsa_queue_t) -> Option<Arc<Ring>> {
    // SAFETY: the field is constant.
    let doorbell = (!queue.is_null()).then(|| unsafe { (*queue).doorbell_signal })?;
    session().with_ring(doorbell, Arc::clone)
}

/// Starts watching a queue, if `status` says that there is one.
///
/// # Safety
///
/// In that case `out` points to a queue of AQL packets that the program has yet to get.
unsafe fn after_create(
    status: hsa_status_t,
    agent: hsa_agent_t,
    out: *const *mut hsa_queue_t,
    is_counted: bool,
) -> hsa_status_t {
    /// Keeps two handles of a shared queue from getting a ring each.
    static ADDING: Mutex<()> = Mutex::new(());

    let session = session();
    let is_new = status == HSA_STATUS_SUCCESS && !IS_CREATING.get();
    let Some(gpu) = session.gpu(agent).filter(|_| is_new) else {
        return status;
    };
    // SAFETY: the queue is a GPU's and live, and we will see it destroyed.
    unsafe {
        let (queue, adding) = (*out, lock(&ADDING));
        if ring_of(queue).is_some_and(|ring| ring.add_handle(queue)) {
            return status;
        }
        if session.hooks().watches(Watch::DISPATCHES) {
            let _ = call_value!(hsa_amd_profiling_set_profiler_enabled(queue, 1));
        }
        let number = next_queue_number();
        let id = QueueId { number, gpu };
        let is_shared = is_counted || (*queue).type_ == HSA_QUEUE_TYPE_COOPERATIVE.0;
        let ring = Arc::new(Ring::new(id, queue, is_shared, session.watcher.shared));
        session.change_rings(|rings| rings.insert(0, (Some(ring.doorbell), Arc::clone(&ring))));
        drop(adding);
        let queue = HardwareQueue::borrow_raw(queue);
        session.hooks().tell(|tool| tool.queue_created(id, &queue));
        // The program goes on after any packets that the hook has submitted.
        (ring.write_index).fetch_max(queue.write_index().unwrap_or(0), Ordering::AcqRel);
    }
    status
}

/// Stops watching a queue, if this is its last handle.
///
/// # Safety
///
/// The queue is null or live.
unsafe fn destroy(queue: *mut hsa_queue_t, next: impl FnOnce() -> hsa_status_t) -> hsa_status_t {
    // SAFETY: the conditions are the same.
    let Some(ring) = unsafe { ring_of(queue) }.filter(|ring| ring.remove_handle(queue)) else {
        return next();
    };
    let (session, is_it) = (session(), |other: &Arc<Ring>| Arc::ptr_eq(other, &ring));
    session.reporter.catch_up();
    // SAFETY: it is a GPU's, and is destroyed only below.
    let borrowed = unsafe { HardwareQueue::borrow_raw(queue) };
    (session.hooks()).tell(|tool| tool.queue_destroyed(ring.id, &borrowed));
    // The next queue may get the same doorbell.
    session
        .change_rings(|all| (all.iter_mut().filter(|it| is_it(&it.1))).for_each(|it| it.0 = None));
    let status = next();
    if status == HSA_STATUS_SUCCESS && !ring.is_shared {
        ring.track.abandon();
    }
    session.reporter.catch_up();
    session.change_rings(|all| all.retain(|it| it.0.is_some() || it.1.track.is_busy()));
    status
}

replacements! { next:
    fn hsa_queue_create(
        agent: hsa_agent_t,
        size: u32,
        kind: hsa_queue_type32_t,
        callback: QueueErrorCallback,
        data: *mut c_void,
        private: u32,
        group: u32,
        out: *mut *mut hsa_queue_t,
    ) -> hsa_status_t {
        let route = route(callback, data);
        // SAFETY: the arguments are the program's, but for a callback that calls its own.
        unsafe {
            let status = create(|| next(agent, size, kind, ERRORS, route, private, group, out));
            after_create(status, agent, out, false)
        }
    }

    fn hsa_amd_queue_intercept_create(
        agent: hsa_agent_t,
        size: u32,
        kind: hsa_queue_type32_t,
        callback: QueueErrorCallback,
        data: *mut c_void,
        private: u32,
        group: u32,
        out: *mut *mut hsa_queue_t,
    ) -> hsa_status_t {
        let route = route(callback, data);
        // SAFETY: the arguments are another tool's, but for a callback that calls its own.
        unsafe {
            let status = create(|| next(agent, size, kind, ERRORS, route, private, group, out));
            after_create(status, agent, out, false)
        }
    }

    fn hsa_amd_counted_queue_acquire(
        agent: hsa_agent_t,
        kind: hsa_queue_type_t,
        priority: hsa_amd_queue_priority_t,
        callback: QueueErrorCallback,
        data: *mut c_void,
        flags: u64,
        out: *mut *mut hsa_queue_t,
    ) -> hsa_status_t {
        let route = route(callback, data);
        // SAFETY: the arguments are the program's, but for a callback that calls its own.
        unsafe {
            let status = create(|| next(agent, kind, priority, ERRORS, route, flags, out));
            after_create(status, agent, out, true)
        }
    }

    fn hsa_amd_queue_create(
        agent: hsa_agent_t,
        list: *mut hsa_amd_queue_create_desc_t,
        count: u32,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's, but for callbacks that call its own. A descriptor
        // starts with its version, and we read no more of one that we do not know.
        unsafe {
            let descriptors = (0..count as usize).map(|index| list.add(index));
            if list.is_null() || !descriptors.clone().all(|it| (*it).version == 1) {
                return next(agent, list, count);
            }
            let of_packets = descriptors.filter(|it| (**it).engine_type == 0);
            let originals = Vec::from_iter(of_packets.map(|it| (it, *it)));
            for &(descriptor, original) in &originals {
                (*descriptor).callback = ERRORS;
                (*descriptor).callback_data = route(original.callback, original.callback_data);
                (*descriptor).queue = std::ptr::null_mut();
            }
            let status = create(|| next(agent, list, count));
            // Some may have been made even if the call has failed.
            for (descriptor, original) in originals {
                let queue = (*descriptor).queue;
                *descriptor = hsa_amd_queue_create_desc_t { queue, ..original };
                if !queue.is_null() {
                    after_create(HSA_STATUS_SUCCESS, agent, &queue, false);
                }
            }
            status
        }
    }

    fn hsa_queue_destroy(queue: *mut hsa_queue_t) -> hsa_status_t {
        // SAFETY: the argument is the program's.
        unsafe { destroy(queue, || next(queue)) }
    }

    fn hsa_amd_counted_queue_release(queue: *mut hsa_queue_t) -> hsa_status_t {
        // SAFETY: the argument is the program's.
        unsafe { destroy(queue, || next(queue)) }
    }

    fn hsa_queue_inactivate(queue: *mut hsa_queue_t) -> hsa_status_t {
        // SAFETY: the argument is the program's.
        let (ring, status) = unsafe { (ring_of(queue), next(queue)) };
        if let Some(ring) = ring.filter(|_| status == HSA_STATUS_SUCCESS) {
            ring.track.abandon();
        }
        status
    }

    fn hsa_amd_profiling_set_profiler_enabled(queue: *mut hsa_queue_t, enable: i32) -> hsa_status_t {
        let is_needed = session().hooks().watches(Watch::DISPATCHES);
        // SAFETY: the queue is the program's.
        unsafe { next(queue, if is_needed { 1 } else { enable }) }
    }

    fn hsa_signal_destroy(signal: hsa_signal_t) -> hsa_status_t {
        let session = session();
        if session.watcher.shared.owed.load(Ordering::SeqCst) > 0 {
            session.tracks().for_each(|track| track.forget(signal));
        }
        lock(&session.watcher.shared.copy_times).remove(&signal);
        // SAFETY: the argument is the program's.
        unsafe { next(signal) }
    }
}
