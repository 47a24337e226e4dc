//! A library for `KFD_SIM_EXECUTOR`. Where an emulator would run the kernel's instructions, this
//! one takes every kernel for `out[i] = value`, with the arguments `(uint *out, uint value)`.

use std::ffi::c_int;
use std::ptr;

use kfd_sim_control::DispatchPacket;

#[repr(C)]
struct Arguments {
    out: *mut u32,
    value: u32,
}

/// Runs one dispatch. Any result but 0 stops the queue with an error.
///
/// # Safety
/// The kernel must take those arguments, and `out` must have an element for each work-item.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfd_sim_execute(packet: &DispatchPacket) -> c_int {
    let segment = ptr::with_exposed_provenance::<Arguments>(packet.kernarg_address as usize);
    // SAFETY: behind a large BAR device addresses are host addresses, and the caller vouches for
    // what is there.
    unsafe {
        let Arguments { out, value } = segment.read();
        if out.is_null() {
            return 1;
        }
        std::slice::from_raw_parts_mut(out, packet.grid_size[0] as usize).fill(value);
    }
    0
}
