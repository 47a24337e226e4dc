//! Allocations from pools and regions, with the red zones and the quarantine hidden from the program.
//!
//! ROCr leaves an unmapped page on each side of a block. Within one, it rounds each allocation up
//! to pages, so only one that about fills its last page needs more for a red zone.

use std::ffi::c_void;
use std::ptr;

use hsa_sys::*;
use kfd_emulator::{Check, Origin};

use super::quarantine;
use crate::allocations::{HostTouch, Kind, Record};
use crate::driver::Driver;
use crate::memory::{PAGE_BYTES, Source};

const RED_ZONE_BYTES: u64 = 256;

fn address_of(pointer: *const c_void) -> u64 {
    pointer.expose_provenance() as u64
}

/// Tries again without the quarantine.
fn insist(driver: &Driver, call: impl Fn() -> hsa_status_t) -> hsa_status_t {
    let mut status = call();
    if status == HSA_STATUS_ERROR_OUT_OF_RESOURCES {
        quarantine::empty(driver);
        status = call();
    }
    quarantine::relieve(driver);
    status
}

/// # Safety
/// If `call` succeeds, it has put the address of that many new bytes in `out`.
unsafe fn allocate(
    driver: &Driver,
    size: usize,
    out: *mut *mut c_void,
    call: impl Fn(usize) -> hsa_status_t,
) -> hsa_status_t {
    let attempt = |red_zone: u64| match insist(driver, || call(size + red_zone as usize)) {
        // SAFETY: the caller vouches for `out`.
        HSA_STATUS_SUCCESS => Ok((address_of(unsafe { *out }), red_zone)),
        status => Err(status),
    };
    let placed = attempt(0).and_then(|(start, _)| {
        let end = start + size as u64;
        let next_page = end.next_multiple_of(PAGE_BYTES);
        let block = driver.memory.request_at(start);
        if next_page - end >= RED_ZONE_BYTES || block.is_none_or(|it| it.bytes().end <= next_page) {
            return Ok((start, 0));
        }
        // SAFETY: the program has not seen it.
        unsafe { next!(hsa_memory_free(*out)) };
        attempt(RED_ZONE_BYTES).or_else(|_| attempt(0))
    });
    placed.map_or_else(
        |status| status,
        |(start, red_zone)| {
            record(driver, start, size as u64, red_zone);
            HSA_STATUS_SUCCESS
        },
    )
}

fn record(driver: &Driver, start: u64, len: u64, red_zone: u64) {
    let Some(block) = driver.memory.request_at(start) else {
        return;
    };
    let (bytes, config) = (start..start + len, driver.config);
    let origin = match block.source {
        Source::Vram { .. } if config.runs_kernels && config.checks(Check::Uninitialised) => {
            HostTouch::reset(bytes.clone());
            Origin::Fresh
        }
        Source::Vram { .. } => Origin::Shared,
        _ => Origin::Host,
    };
    // The page before a block is not ours to claim: the program may map it.
    let is_vacant = !block.is_on_host()
        && start > block.address
        && pointer_info(start - PAGE_BYTES).type_ == HSA_EXT_POINTER_TYPE_UNKNOWN;
    let margin = if is_vacant { RED_ZONE_BYTES } else { 0 };
    let surroundings = start - margin..(bytes.end + red_zone).next_multiple_of(PAGE_BYTES);
    let kind = Kind::Pooled {
        red_zone,
        is_watched: false,
    };
    (driver.allocations).insert(Record::new(bytes, origin, surroundings, kind));
}

/// ROCr's own answer.
fn pointer_info(address: u64) -> hsa_amd_pointer_info_t {
    let mut info = hsa_amd_pointer_info_t {
        size: size_of::<hsa_amd_pointer_info_t>() as u32,
        ..Default::default()
    };
    let address = ptr::with_exposed_provenance(address as usize);
    let (count, agents) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: it takes any address, and `info` states its size.
    unsafe {
        next!(hsa_amd_pointer_info(
            address, &mut info, None, count, agents
        ))
    };
    info
}

fn free(driver: &Driver, start: u64, call: impl Fn() -> hsa_status_t) -> hsa_status_t {
    let record = driver.allocations.holding(start);
    let Some(record) = record.filter(|it| it.bytes().start == start) else {
        return call();
    };
    let Kind::Pooled { is_watched, .. } = record.kind else {
        return call();
    };
    if record.allocation.is_freed() {
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    }
    record.allocation.free();
    driver.forget_uses(record.bytes());
    if !is_watched
        && driver.config.checks(Check::Bounds)
        && quarantine::hold(driver, record.bytes())
    {
        return HSA_STATUS_SUCCESS;
    }
    driver.allocations.remove(start);
    call()
}

/// Makes a call after which others watch the allocation at an address, and perhaps write it.
fn watch(
    driver: &Driver,
    address: *const c_void,
    is_exported: bool,
    call: impl FnOnce() -> hsa_status_t,
) -> hsa_status_t {
    let record = driver.allocations.holding(address_of(address));
    if record.as_ref().is_some_and(|it| it.allocation.is_freed()) {
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    }
    let status = call();
    if let (Some(mut record), HSA_STATUS_SUCCESS) = (record, status) {
        if let Kind::Pooled { is_watched, .. } = &mut record.kind {
            *is_watched = true;
        }
        if is_exported && record.origin == Origin::Fresh {
            record.allocation.note_written(record.bytes());
            record = Record::new(
                record.bytes(),
                Origin::Shared,
                record.surroundings,
                record.kind,
            );
        }
        driver.allocations.insert(record);
    }
    status
}

/// The size that ROCr would report but for a red zone. ROCr 5 rounds it up.
fn size_without(red_zone: u64, record: &Record, reported: usize) -> usize {
    let len = record.bytes().end - record.bytes().start;
    let is_exact = reported as u64 == len + red_zone;
    (if is_exact {
        len
    } else {
        len.next_multiple_of(PAGE_BYTES)
    }) as usize
}

replacements! { driver, call:
    fn hsa_amd_memory_pool_allocate(
        pool: hsa_amd_memory_pool_t,
        size: usize,
        flags: u32,
        out: *mut *mut c_void,
    ) {
        // SAFETY: the arguments are the program's, but for the size.
        unsafe {
            allocate(driver, size, out, |size| next!(hsa_amd_memory_pool_allocate(pool, size, flags, out)))
        }
    }

    fn hsa_memory_allocate(region: hsa_region_t, size: usize, out: *mut *mut c_void) {
        // SAFETY: the arguments are the program's, but for the size.
        unsafe { allocate(driver, size, out, |size| next!(hsa_memory_allocate(region, size, out))) }
    }

    fn hsa_amd_memory_pool_free(address: *mut c_void) {
        free(driver, address_of(address), call)
    }

    fn hsa_memory_free(address: *mut c_void) {
        free(driver, address_of(address), call)
    }

    fn hsa_amd_pointer_info(
        address: *const c_void,
        info: *mut hsa_amd_pointer_info_t,
        allocator: Option<unsafe extern "C" fn(usize) -> *mut c_void>,
        count: *mut u32,
        agents: *mut *mut hsa_agent_t,
    ) {
        let (status, address) = (call(), address_of(address));
        let record = driver.allocations.before(address);
        let record = record.filter(|it| it.surroundings.contains(&address));
        if let (Some(record), HSA_STATUS_SUCCESS) = (record, status)
            && let Kind::Pooled { red_zone, .. } = record.kind
        {
            // SAFETY: ROCr has filled the structure, as far as its first field says.
            unsafe {
                let has_size = (*info).size as usize >= std::mem::offset_of!(hsa_amd_pointer_info_t, userData);
                if has_size && red_zone > 0 && (*info).type_ != HSA_EXT_POINTER_TYPE_UNKNOWN {
                    (*info).sizeInBytes = size_without(red_zone, &record, (*info).sizeInBytes);
                }
                let is_beyond = has_size && address - record.bytes().start >= (*info).sizeInBytes as u64;
                if has_size && (is_beyond || record.allocation.is_freed()) {
                    (*info).type_ = HSA_EXT_POINTER_TYPE_UNKNOWN;
                }
            }
        }
        status
    }

    fn hsa_amd_ipc_memory_create(start: *mut c_void, len: usize, handle: *mut hsa_amd_ipc_memory_t) {
        let mut len = len;
        if let Some(record) = driver.allocations.holding(address_of(start))
            && let Kind::Pooled { red_zone: red_zone @ 1.., .. } = record.kind
        {
            let padded = pointer_info(address_of(start)).sizeInBytes;
            let size = size_without(red_zone, &record, padded);
            if ![size, size.next_multiple_of(PAGE_BYTES as usize)].contains(&len) {
                return HSA_STATUS_ERROR_INVALID_ARGUMENT;
            }
            len = padded;
        }
        // SAFETY: the arguments are the program's, but that the length is the one that ROCr knows.
        watch(driver, start, true, || unsafe { next!(hsa_amd_ipc_memory_create(start, len, handle)) })
    }

    fn hsa_amd_portable_export_dmabuf(start: *const c_void, len: usize, fd: *mut i32, offset: *mut u64) {
        watch(driver, start, true, call)
    }

    fn hsa_amd_portable_export_dmabuf_v2(
        start: *const c_void,
        len: usize,
        fd: *mut i32,
        offset: *mut u64,
        flags: u64,
    ) {
        watch(driver, start, true, call)
    }

    fn hsa_amd_register_deallocation_callback(
        address: *mut c_void,
        callback: hsa_amd_deallocation_callback_t,
        data: *mut c_void,
    ) {
        watch(driver, address, false, call)
    }

    fn hsa_amd_vmem_handle_create(
        pool: hsa_amd_memory_pool_t,
        size: usize,
        kind: hsa_amd_memory_type_t,
        flags: u64,
        out: *mut hsa_amd_vmem_alloc_handle_t,
    ) {
        insist(driver, call)
    }

    fn hsa_agent_get_info(agent: hsa_agent_t, attribute: hsa_agent_info_t, out: *mut c_void) {
        if attribute.0 == HSA_AMD_AGENT_INFO_MEMORY_AVAIL.0 {
            quarantine::empty(driver);
        }
        call()
    }

    fn hsa_shut_down() {
        quarantine::empty(driver);
        call()
    }
}
