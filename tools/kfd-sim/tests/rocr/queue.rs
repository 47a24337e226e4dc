//! Queues, and the submission of packets.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use hsa_sys::*;
use kfd_sim_control::{DispatchPacket, Scope};

use crate::machine;
use crate::process::eventually;

const SLOTS: u64 = 64;

pub struct Queue {
    pub raw: *mut hsa_queue_t,
    error: &'static OnceLock<hsa_status_t>,
}

unsafe extern "C" fn note_error(status: hsa_status_t, _: *mut hsa_queue_t, error: *mut c_void) {
    // SAFETY: `Queue::new` passes a leaked `OnceLock`.
    unsafe { &*error.cast::<OnceLock<hsa_status_t>>() }.get_or_init(|| status);
}

impl Queue {
    pub fn new(gpu: hsa_agent_t) -> Self {
        let error = &*Box::leak(Box::new(OnceLock::new()));
        let data = ptr::from_ref(error).cast_mut().cast();
        let (size, kind, mut raw) = (SLOTS as u32, HSA_QUEUE_TYPE_MULTI.0, ptr::null_mut());
        check!(hsa_queue_create(
            gpu,
            size,
            kind,
            Some(note_error),
            data,
            0,
            0,
            &mut raw
        ));
        Self { raw, error }
    }

    pub fn scope(&self) -> Scope {
        Scope::queue(self.raw)
    }

    pub fn wait_for_error(&self) -> hsa_status_t {
        eventually(|| self.error.get().copied())
    }

    /// Returns the packet's completion signal.
    pub fn dispatch(&self, packet: DispatchPacket) -> hsa_signal_t {
        self.submit(bytemuck::cast(packet))
    }

    /// Submits a packet of any kind but a dispatch, and returns its new completion signal.
    pub fn barrier(&self, header: u32, body: &[u64]) -> hsa_signal_t {
        let mut words = [header.into(), 0, 0, 0, 0, 0, 0, machine::signal(1).handle];
        words[1..=body.len()].copy_from_slice(body);
        self.submit(words)
    }

    fn submit(&self, words: [u64; 8]) -> hsa_signal_t {
        let index = call!(hsa_queue_add_write_index_relaxed(self.raw, 1));
        let read_index = || call!(hsa_queue_load_read_index_scacquire(self.raw));
        eventually(|| (index - read_index() < SLOTS).then_some(()));

        let [header, body @ ..]: [u32; 16] = bytemuck::cast(words);
        // SAFETY: the queue is live, and the slot is reserved and has been consumed.
        let doorbell = unsafe {
            let ring = (*self.raw).base_address.cast::<[u32; 16]>();
            let slot = ring.add((index % SLOTS) as usize).cast::<u32>();
            slot.add(1).cast::<[u32; 15]>().write(body);
            AtomicU32::from_ptr(slot).store(header, Ordering::Release);
            (*self.raw).doorbell_signal
        };
        call!(hsa_signal_store_screlease(doorbell, index as i64));
        hsa_signal_t { handle: words[7] }
    }
}
