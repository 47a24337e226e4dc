//! A native queue: its ring of packets, its indices and its doorbell.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};

use hsa_sys::{MissingFunction, amd_queue_t, hsa_amd_pointer_info_t};
use hsa_sys::{hsa_queue_t, hsa_signal_t, hsa_status_t};

use super::{Packet, prefetch};
use crate::call::{call, call_value};
use crate::{Agent, DeviceKind, Result};

pub(super) type ErrorCallback = extern "C" fn(hsa_status_t, *mut hsa_queue_t, *mut c_void);

/// An `hsa_queue_t`, which is never destroyed, with copies of its constant fields.
#[derive(Debug)]
pub(crate) struct NativeQueue {
    raw: *mut hsa_queue_t,
    packets: *mut [u64; 8],
    doorbell: hsa_signal_t,
    pub(super) size: u32,
    /// Whether the ring is in VRAM, as with `HSA_ALLOCATE_QUEUE_DEV_MEM=1`.
    pub(super) in_device_memory: bool,
    /// The high halves of the private and the group apertures.
    pub(crate) apertures: [u32; 2],
}

/// How far the ring has been written. There is one for each queue, under its lock.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    /// The write index that the GPU knows.
    committed: u64,
    /// The index of the next slot to write.
    written: u64,
    /// The header of the packet at `committed`. Until it is stored, the GPU reads no further.
    first_header: u32,
}

// SAFETY: the pointers are valid for ever on any thread, ROCr's index and doorbell functions are
// thread-safe, and writing takes the one `Cursor`.
unsafe impl Send for NativeQueue {}
// SAFETY: as for `Send`.
unsafe impl Sync for NativeQueue {}

impl NativeQueue {
    /// The caller must serialise calls: from ROCm 6.2 on, ROCr appends the queue to a list that has
    /// no lock.
    pub(super) fn create(
        gpu: Agent,
        size: u32,
        profiling: bool,
        on_error: ErrorCallback,
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the callback takes no data, and `u32::MAX` leaves the segment sizes open.
        unsafe {
            call!(hsa_queue_create(
                gpu.as_raw(),
                size,
                hsa_sys::HSA_QUEUE_TYPE_MULTI.0,
                Some(on_error),
                ptr::null_mut(),
                u32::MAX,
                u32::MAX,
                &mut raw
            ))
        }?;
        if profiling {
            // SAFETY: the queue is live, and has run nothing yet.
            unsafe { call!(hsa_amd_profiling_set_profiler_enabled(raw, 1)) }?;
        }
        let amd = raw.cast::<amd_queue_t>();
        // SAFETY: a GPU's queue is the start of an `amd_queue_t`, where these fields are constant.
        Ok(unsafe {
            Self {
                raw,
                packets: (*raw).base_address.cast(),
                doorbell: (*raw).doorbell_signal,
                size: (*raw).size,
                in_device_memory: may_be_device_memory((*raw).base_address),
                apertures: [
                    (*amd).private_segment_aperture_base_hi,
                    (*amd).group_segment_aperture_base_hi,
                ],
            }
        })
    }

    #[inline]
    pub(crate) fn as_raw(&self) -> *mut hsa_queue_t {
        self.raw
    }

    /// How many slots can be written without overwriting a packet that the GPU has yet to read.
    pub(super) fn free_slots(&self, cursor: &Cursor) -> Result<u64, MissingFunction> {
        // SAFETY: the queue is live.
        let read = unsafe { call_value!(hsa_queue_load_read_index_scacquire(self.raw)) }?;
        Ok(read + u64::from(self.size) - cursor.written)
    }

    #[inline(always)]
    fn slot(&self, index: u64) -> *mut u32 {
        let index = index as usize & (self.size as usize - 1);
        self.packets.wrapping_add(index).cast()
    }

    /// Writes a packet, which the GPU does not see until [`NativeQueue::commit`].
    ///
    /// # Safety
    ///
    /// A slot is free, and what the packet names is valid until it has finished.
    #[inline(always)]
    pub(super) unsafe fn append(&self, cursor: &mut Cursor, packet: Packet) {
        let (slot, [first, body @ ..]) = (self.slot(cursor.written), packet.words());
        prefetch::for_writing(self.slot(cursor.written + prefetch::AHEAD as u64));
        // SAFETY: the slot is in the ring and free. The GPU stops at the first packet whose header,
        // its first 32 bits, is still invalid.
        unsafe {
            // Word by word: wider moves would stall on the stores that built the packet.
            for (index, word) in (1..).zip(body) {
                slot.cast::<u64>().add(index).write_volatile(word);
            }
            slot.add(1).write((first >> 32) as u32);
            match cursor.written == cursor.committed {
                true => cursor.first_header = first as u32,
                false => AtomicU32::from_ptr(slot).store(first as u32, Ordering::Release),
            }
        }
        cursor.written += 1;
    }

    /// Hands the appended packets, of which there is at least one, to the GPU.
    #[inline(always)]
    pub(super) fn commit(&self, cursor: &mut Cursor) -> Result<(), MissingFunction> {
        let first = self.slot(std::mem::replace(&mut cursor.committed, cursor.written));
        if self.in_device_memory {
            drain_write_combining();
        }
        let last = cursor.written as i64 - 1;
        // SAFETY: the queue is live, and `append`'s callers vouched for the packets. As the only
        // producer we need no atomic add on the index.
        unsafe {
            call_value!(hsa_queue_store_write_index_screlease(
                self.raw,
                cursor.written
            ))?;
            AtomicU32::from_ptr(first).store(cursor.first_header, Ordering::Release);
            call_value!(hsa_signal_store_screlease(self.doorbell, last))
        }
    }
}

/// False only if ROCr says that a CPU owns the address: a needless fence is harmless.
fn may_be_device_memory(address: *const c_void) -> bool {
    let mut info = hsa_amd_pointer_info_t {
        size: size_of::<hsa_amd_pointer_info_t>() as u32,
        ..Default::default()
    };
    let (count, agents) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: `info` states its size, and the list of agents is optional.
    let known = unsafe {
        call!(hsa_amd_pointer_info(
            address, &mut info, None, count, agents
        ))
    };
    let owner = known.ok().and_then(|()| Agent::find(info.agentOwner));
    owner.is_none_or(|owner| owner.kind() != DeviceKind::Cpu)
}

/// The host maps VRAM write-combined, where a release store can overtake earlier stores. ROCr
/// fences only before the doorbell, and a busy GPU reads a header without waiting for that.
#[inline]
fn drain_write_combining() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::sync::atomic::fence(Ordering::SeqCst);
}
