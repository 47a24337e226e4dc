//! Finding those who must hear of a copy that has failed.

use std::ffi::c_void;
use std::ops::Range;

use hsa_sys::*;

use crate::copy_failures::Callback;
use crate::driver::Driver;
use crate::hooks::environment::file_of;

fn range(start: *const c_void, len: usize) -> Range<u64> {
    start.addr() as u64..start.addr().saturating_add(len) as u64
}

fn block(
    driver: &Driver,
    sides: [Range<u64>; 2],
    call: impl FnOnce() -> hsa_status_t,
) -> hsa_status_t {
    match driver.copy_failures.block(sides, call) {
        (HSA_STATUS_SUCCESS, true) => HSA_STATUS_ERROR,
        (status, _) => status,
    }
}

/// Theirs fails all later calls, or aborts, whichever queue it is given.
fn is_hips_or_opencls(callback: &Callback) -> bool {
    let file = file_of(*callback as *const c_void);
    ["amdhip64", "amdocl"]
        .iter()
        .any(|it| file.to_string_lossy().contains(it))
}

replacements! { driver, call:
    fn hsa_memory_copy(to: *mut c_void, from: *const c_void, len: usize) {
        block(driver, [range(to, len), range(from, len)], call)
    }

    fn hsa_amd_memory_fill(to: *mut c_void, word: u32, count: usize) {
        block(driver, [range(to, count.saturating_mul(4)), 0..0], call)
    }

    fn hsa_queue_create(
        agent: hsa_agent_t,
        size: u32,
        kind: hsa_queue_type32_t,
        callback: QueueErrorCallback,
        data: *mut c_void,
        private_bytes: u32,
        group_bytes: u32,
        out: *mut *mut hsa_queue_t,
    ) {
        let status = call();
        if let (Some(callback), HSA_STATUS_SUCCESS) = (callback.filter(is_hips_or_opencls), status) {
            // SAFETY: that is the function's result, and ROCr too calls back on a thread of its own.
            unsafe { driver.copy_failures.add_queue(*out, callback, data) };
        }
        status
    }

    fn hsa_queue_destroy(queue: *mut hsa_queue_t) {
        driver.copy_failures.remove_queue(queue);
        call()
    }
}
