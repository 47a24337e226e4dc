//! The write index and the doorbell, which for a queue that we watch are its [`Ring`]'s.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use hsa_sys::{hsa_queue_t, hsa_signal_t};

use super::next::{replacements, session};
use crate::binding::tool::ring::Ring;

/// # Safety
///
/// The queue is live.
#[inline]
unsafe fn with_index<R>(
    queue: *const hsa_queue_t,
    apply: impl FnOnce(&AtomicU64) -> R,
) -> Option<R> {
    // SAFETY: the field is constant.
    let doorbell = unsafe { (*queue).doorbell_signal };
    session().with_ring(doorbell, |ring| apply(&ring.write_index))
}

/// Returns false if the signal is no doorbell of a queue that we watch.
#[inline]
fn ring_doorbell(signal: hsa_signal_t, index: i64) -> bool {
    let session = session();
    let Some(ring) = session.with_ring(signal, Arc::<Ring>::clone) else {
        return false;
    };
    let backlog = ring.ring_doorbell(index as u64, &session.watcher);
    if backlog > 0 || ring.is_stalled() {
        session.note_work(backlog);
    }
    true
}

/// Each kind of function has several orderings, and we give them all the strongest.
macro_rules! orderings {
    (load: $($load:ident)*; store: $($store:ident)*; add: $($add:ident)*; cas: $($cas:ident)*;
     ring: $($ring:ident)*;) => {
        replacements! { next:
            $(fn $load(queue: *const hsa_queue_t) -> u64 {
                // SAFETY: the argument is the program's.
                unsafe { with_index(queue, |it| it.load(Acquire)).unwrap_or_else(|| next(queue)) }
            })*

            $(fn $store(queue: *const hsa_queue_t, value: u64) {
                let store = |index: &AtomicU64| index.store(value, Release);
                // SAFETY: the arguments are the program's.
                unsafe { with_index(queue, store).unwrap_or_else(|| next(queue, value)) }
            })*

            $(fn $add(queue: *const hsa_queue_t, count: u64) -> u64 {
                let add = |index: &AtomicU64| index.fetch_add(count, AcqRel);
                // SAFETY: the arguments are the program's.
                unsafe { with_index(queue, add).unwrap_or_else(|| next(queue, count)) }
            })*

            $(fn $cas(queue: *const hsa_queue_t, old: u64, new: u64) -> u64 {
                let swap = |index: &AtomicU64| {
                    let (Ok(seen) | Err(seen)) = index.compare_exchange(old, new, AcqRel, Acquire);
                    seen
                };
                // SAFETY: the arguments are the program's.
                unsafe { with_index(queue, swap).unwrap_or_else(|| next(queue, old, new)) }
            })*

            $(fn $ring(signal: hsa_signal_t, value: i64) {
                if !ring_doorbell(signal, value) {
                    // SAFETY: the arguments are the program's.
                    unsafe { next(signal, value) };
                }
            })*
        }
    };
}

orderings! {
    load: hsa_queue_load_write_index_relaxed hsa_queue_load_write_index_scacquire;
    store: hsa_queue_store_write_index_relaxed hsa_queue_store_write_index_screlease;
    add: hsa_queue_add_write_index_relaxed hsa_queue_add_write_index_scacquire
        hsa_queue_add_write_index_screlease hsa_queue_add_write_index_scacq_screl;
    cas: hsa_queue_cas_write_index_relaxed hsa_queue_cas_write_index_scacquire
        hsa_queue_cas_write_index_screlease hsa_queue_cas_write_index_scacq_screl;
    ring: hsa_signal_store_relaxed hsa_signal_store_screlease
        hsa_signal_silent_store_relaxed hsa_signal_silent_store_screlease;
}
