//! Memory that is locked, imported or reserved. Others can write it, so all of it counts as written.
//!
//! Shared virtual memory is left out: ROCr hears only of the ranges that get attributes.

use std::ffi::c_void;

use hsa_sys::*;
use kfd_emulator::Origin;

use crate::allocations::{Kind, Record};
use crate::driver::Driver;
use crate::memory::Source;

/// # Safety
/// If the status is success, `out` holds an address.
unsafe fn address_in(status: hsa_status_t, out: *const *mut c_void) -> Option<u64> {
    // SAFETY: the caller vouches for it.
    (status == HSA_STATUS_SUCCESS).then(|| unsafe { *out }.addr() as u64)
}

/// # Safety
/// As for [`address_in`].
unsafe fn mapped(
    driver: &Driver,
    status: hsa_status_t,
    out: *const *mut c_void,
    len: impl FnOnce() -> usize,
) -> hsa_status_t {
    // SAFETY: the caller vouches for `out`.
    if let Some(start) = unsafe { address_in(status, out) }
        && let Some(block) = driver.memory.request_at(start)
        // There, memory is locked where it lies, among the program's other data.
        && block.source != Source::Svm
    {
        let mut bytes = start..start.saturating_add(len() as u64).min(block.bytes().end);
        match driver.allocations.holding(start) {
            Some(earlier) if earlier.kind != Kind::Mapped => return status,
            Some(earlier) => bytes = earlier.bytes().start..earlier.bytes().end.max(bytes.end),
            None => {}
        }
        let origin = if block.is_on_host() {
            Origin::Host
        } else {
            Origin::Shared
        };
        (driver.allocations).insert(Record::new(bytes, origin, block.bytes(), Kind::Mapped));
    }
    status
}

/// # Safety
/// As for [`address_in`].
unsafe fn reserved(
    Driver { allocations, .. }: &Driver,
    status: hsa_status_t,
    out: *const *mut c_void,
    len: usize,
    wanted: u64,
) -> hsa_status_t {
    // SAFETY: the caller vouches for `out`.
    if let Some(start) = unsafe { address_in(status, out) } {
        let bytes = start..start + len as u64;
        // A program can extend one range with another, and use the two as one.
        let neighbours = [start - 1, bytes.end].map(|it| allocations.holding(it));
        let joined = (neighbours.iter().flatten()).filter(|it| it.kind == Kind::Reserved);
        if joined
            .filter_map(|it| allocations.remove(it.bytes().start))
            .count()
            == 0
            && wanted == 0
        {
            allocations.insert(Record::new(
                bytes.clone(),
                Origin::Shared,
                bytes,
                Kind::Reserved,
            ));
        }
    }
    status
}

replacements! { driver, call:
    fn hsa_amd_memory_lock(
        host: *mut c_void,
        size: usize,
        agents: *mut hsa_agent_t,
        count: i32,
        out: *mut *mut c_void,
    ) {
        // SAFETY: that is the function's result.
        unsafe { mapped(driver, call(), out, || size) }
    }

    fn hsa_amd_memory_lock_to_pool(
        host: *mut c_void,
        size: usize,
        agents: *mut hsa_agent_t,
        count: i32,
        pool: hsa_amd_memory_pool_t,
        flags: u32,
        out: *mut *mut c_void,
    ) {
        // SAFETY: that is the function's result.
        unsafe { mapped(driver, call(), out, || size) }
    }

    fn hsa_amd_ipc_memory_attach(
        handle: *const hsa_amd_ipc_memory_t,
        size: usize,
        count: u32,
        agents: *const hsa_agent_t,
        out: *mut *mut c_void,
    ) {
        // SAFETY: that is the function's result.
        unsafe { mapped(driver, call(), out, || size) }
    }

    fn hsa_amd_interop_map_buffer(
        count: u32,
        agents: *mut hsa_agent_t,
        fd: hsa_handle_t,
        flags: u32,
        size: *mut usize,
        out: *mut *mut c_void,
        metadata_size: *mut usize,
        metadata: *mut *const c_void,
    ) {
        // SAFETY: those are the function's results.
        unsafe { mapped(driver, call(), out, || *size) }
    }

    fn hsa_amd_vmem_address_reserve(out: *mut *mut c_void, size: usize, wanted: u64, flags: u64) {
        // SAFETY: that is the function's result.
        unsafe { reserved(driver, call(), out, size, wanted) }
    }

    fn hsa_amd_vmem_address_reserve_align(
        out: *mut *mut c_void,
        size: usize,
        wanted: u64,
        alignment: u64,
        flags: u64,
    ) {
        // SAFETY: that is the function's result.
        unsafe { reserved(driver, call(), out, size, wanted) }
    }

    fn hsa_amd_vmem_address_free(start: *mut c_void, size: usize) {
        // First, since another thread may be given the addresses as soon as they are free.
        let (record, status) = (driver.allocations.remove(start.addr() as u64), call());
        if let Some(record) = record.filter(|_| status != HSA_STATUS_SUCCESS) {
            driver.allocations.insert(record);
        }
        status
    }
}
