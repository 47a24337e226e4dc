//! Seeing a queue's packets before the GPU does.
//!
//! A GPU reads no further than the queue's write index and doorbell. So the program gets a write
//! index of ours, and at its doorbell we look at its packets where they lie, and then move the real
//! ones.
//!
//! ROCr's own way, `hsa_amd_queue_intercept_create`, puts a second ring in front. That overruns the
//! heap in 7.2, can reorder packets before 6.0, and fits only one of the calls that make queues.

use std::cell::Cell;
use std::sync::atomic::{self, AtomicBool, AtomicU16, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use hsa_sys::{hsa_queue_t, hsa_signal_t};

use super::code::CodeMap;
use super::event::{Dispatch, QueueId, Submission};
use super::hooks::{Hooks, Watch};
use super::track::{Shared, Track, Work};
use crate::binding::address::Address;
use crate::binding::packet::{Command, Packet};
use crate::binding::table::call_value;
use crate::common::lock;

/// What a ring needs to pass packets on.
pub(super) struct Watcher {
    pub(super) hooks: Hooks,
    pub(super) code: CodeMap,
    pub(super) shared: &'static Shared,
}

pub(super) struct Ring {
    pub(super) id: QueueId,
    pub(super) doorbell: hsa_signal_t,
    /// The write index as the program sees it.
    pub(super) write_index: AtomicU64,
    pub(super) track: Arc<Track>,
    /// Whether ROCr keeps it running after its last handle has been given back.
    pub(super) is_shared: bool,
    packets: Address,
    size: u64,
    /// Whether the doorbell has been rung for a packet that was not yet written.
    is_stalled: AtomicBool,
    gate: Mutex<Gate>,
}

struct Gate {
    /// The program's handles of the queue. ROCr gives out several for one that is shared.
    handles: Vec<Address>,
    /// The real write index, as we last left it.
    passed: u64,
    /// The end of the packets that the program has rung for.
    rung: u64,
}

impl Ring {
    /// # Safety
    ///
    /// `queue` is a GPU's, and lives until it is [removed](Self::remove_handle).
    pub(super) unsafe fn new(
        id: QueueId,
        queue: *mut hsa_queue_t,
        is_shared: bool,
        shared: &'static Shared,
    ) -> Self {
        // SAFETY: the queue is live, and these fields are constant.
        let (passed, doorbell, packets, size) = unsafe {
            (
                call_value!(hsa_queue_load_write_index_scacquire(queue)).unwrap_or(0),
                (*queue).doorbell_signal,
                Address::of((*queue).base_address),
                (*queue).size.into(),
            )
        };
        Self {
            id,
            doorbell,
            write_index: AtomicU64::new(passed),
            track: Track::new(shared),
            is_shared,
            packets,
            size,
            is_stalled: AtomicBool::new(false),
            gate: Mutex::new(Gate {
                handles: vec![Address::of(queue)],
                passed,
                rung: passed,
            }),
        }
    }

    /// Returns false if the ring has lost its last handle.
    ///
    /// # Safety
    ///
    /// As for [`Ring::new`], with the same ring.
    pub(super) unsafe fn add_handle(&self, queue: *mut hsa_queue_t) -> bool {
        let handles = &mut lock(&self.gate).handles;
        handles.extend(handles.first().map(|_| Address::of(queue)));
        !handles.is_empty()
    }

    /// Returns whether it was the last.
    pub(super) fn remove_handle(&self, queue: *mut hsa_queue_t) -> bool {
        let handles = &mut lock(&self.gate).handles;
        let position = handles.iter().position(|it| *it == Address::of(queue));
        position.map(|it| handles.remove(it)).is_some() && handles.is_empty()
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.is_stalled.load(Ordering::Relaxed)
    }

    /// Passes on the packets that have been written. Returns how much work waits to be reported.
    pub(super) fn ring_doorbell(&self, index: u64, watcher: &Watcher) -> usize {
        let gate = &mut *lock(&self.gate);
        gate.rung = gate.rung.max(index.wrapping_add(1));
        self.pass_on(gate, watcher)
    }

    /// Passes on packets that were written after their doorbell, as by a kernel.
    pub(super) fn retry(&self, watcher: &Watcher) {
        if let Ok(mut gate) = self.gate.try_lock() {
            self.pass_on(&mut gate, watcher);
        }
    }

    fn pass_on(&self, gate: &mut Gate, watcher: &Watcher) -> usize {
        let Some(queue) = gate.handles.first().map(|it| it.as_ptr::<hsa_queue_t>()) else {
            self.is_stalled.store(false, Ordering::Relaxed);
            return 0;
        };
        // SAFETY: the lock keeps the handle from being removed.
        let (read, real) = unsafe {
            (
                call_value!(hsa_queue_load_read_index_scacquire(queue)).unwrap_or(0),
                call_value!(hsa_queue_load_write_index_scacquire(queue)).unwrap_or(0),
            )
        };
        // What a producer has put in without ROCr's functions may be running already.
        let first = gate.passed.max(real).max(read);
        if first != gate.passed {
            self.write_index.fetch_max(first, Ordering::AcqRel);
        }
        let reserved = self.write_index.load(Ordering::Acquire);
        // A slot further on still holds the packet of the lap before.
        let end = reserved.max(gate.rung).min(read + self.size);
        let (mut next, mut backlog) = (first, 0);
        while next < end
            // SAFETY: the queue is live, and the GPU has not been told of the slot.
            && let Some(waiting) = unsafe { self.inspect(next, watcher) }
        {
            (next, backlog) = (next + 1, backlog.max(waiting));
        }
        (self.is_stalled).store(next < reserved.min(gate.rung), Ordering::Relaxed);
        if std::mem::replace(&mut gate.passed, next) != next {
            // The ring may be in write-combined memory.
            atomic::fence(Ordering::SeqCst);
            // SAFETY: the queue is live, and has packets up to there.
            unsafe {
                if next > first {
                    let _ = call_value!(hsa_queue_store_write_index_screlease(queue, next));
                }
                let _ = call_value!(hsa_signal_store_screlease(self.doorbell, next as i64 - 1));
            }
        }
        backlog
    }

    /// Shows the tool a packet, and gives it a stand-in if it needs one. Returns `None` for an empty
    /// slot, or else how much work waits to be reported.
    ///
    /// # Safety
    ///
    /// The queue is live, and the GPU has not been told of the slot.
    unsafe fn inspect(&self, index: u64, watcher: &Watcher) -> Option<usize> {
        let offset = (index & (self.size - 1)) as usize * size_of::<Packet>();
        let slot = self.packets.offset(offset).as_ptr::<[u64; 8]>();
        // SAFETY: the slot is in the ring. A producer stores the header last, and then leaves it.
        let written = unsafe {
            let header = AtomicU16::from_ptr(slot.cast()).load(Ordering::Acquire);
            (u32::from(header as u8) != hsa_sys::HSA_PACKET_TYPE_INVALID.0).then(|| Packet(*slot))
        }?;
        let submission = Submission {
            queue: self.id,
            index,
            packet: Cell::new(written),
        };
        if watcher.hooks.watches(Watch::PACKETS) {
            watcher
                .hooks
                .tell(|tool| tool.packet_submitted(&submission));
        }
        let (packet, backlog) = self.follow(submission.packet(), index, watcher);
        if packet != written {
            // SAFETY: the slot is ours until the GPU is told, and a hook has vouched for its packet.
            unsafe { slot.write(packet.0) };
        }
        Some(backlog)
    }

    fn follow(&self, packet: Packet, index: u64, watcher: &Watcher) -> (Packet, usize) {
        let theirs = packet.completion_signal();
        let is_awaited = theirs.handle != 0;
        let work = match packet.command() {
            Command::Dispatch(packet) if watcher.hooks.watches(Watch::DISPATCHES) => {
                Work::Dispatch(Dispatch {
                    queue: self.id,
                    index,
                    packet,
                    kernel: watcher.code.kernel(packet.kernel_object),
                })
            }
            _ if is_awaited && self.track.is_relaying() => Work::Other,
            _ => return (packet, 0),
        };
        let Some(stand_in) = watcher.shared.stand_ins.take(is_awaited) else {
            return (packet, 0);
        };
        // SAFETY: the program keeps a packet's signal until it is completed, or we see it destroyed.
        let backlog =
            unsafe { (self.track).follow(work, stand_in, theirs, packet.has_barrier_bit()) };
        (packet.completing(stand_in.signal), backlog)
    }
}
