//! Memory that comes and goes.

use std::ffi::c_void;

use hsa_sys::*;

use super::next::{replacements, session};
use crate::binding::address::Address;
use crate::binding::tool::event::Memory;
use crate::binding::tool::event::MemoryOrigin::{self, Allocated, Locked, Mapped};
use crate::binding::tool::session::Session;
use crate::common::lock;

/// `name` is the address that the program will free it with.
fn add(name: Address, memory: Memory) {
    let session = session();
    (lock(&session.memory)
        .entry((memory.origin, name))
        .or_default())
    .push(memory);
    session.hooks().tell(|tool| tool.memory_allocated(memory));
}

/// # Safety
///
/// If the status is success, `address` points to the new memory's.
unsafe fn after_call(
    status: hsa_status_t,
    origin: MemoryOrigin,
    name: Option<*mut c_void>,
    address: *const *mut c_void,
    size: usize,
) -> hsa_status_t {
    if status == HSA_STATUS_SUCCESS {
        // SAFETY: the caller vouches for the pointer.
        let address = Address::of(unsafe { *address });
        let gpu = (origin != Locked)
            .then(|| Session::gpu_at(address))
            .flatten();
        let memory = Memory {
            address,
            size,
            gpu,
            origin,
        };
        add(name.map_or(address, |it| Address::of(it)), memory);
    }
    status
}

/// Tells the tool first, since another thread may be given the address as soon as it is free.
fn release(
    origin: MemoryOrigin,
    start: *mut c_void,
    len: usize,
    free: impl FnOnce() -> hsa_status_t,
) -> hsa_status_t {
    let (session, start) = (session(), Address::of(start));
    let end = Address::new(start.get().saturating_add(len as u64));
    let mut all = lock(&session.memory);
    let named = all.range_mut((origin, start)..(origin, end));
    let gone = Vec::from_iter(named.filter_map(|(key, stack)| Some((*key, stack.pop()?))));
    for (key, _) in &gone {
        if all[key].is_empty() {
            all.remove(key);
        }
    }
    drop(all);
    for &(_, memory) in &gone {
        session.hooks().tell(|tool| tool.memory_freed(memory));
    }
    let status = free();
    if status != HSA_STATUS_SUCCESS {
        gone.into_iter()
            .for_each(|(key, memory)| add(key.1, memory));
    }
    status
}

replacements! { next:
    fn hsa_amd_memory_pool_allocate(
        pool: hsa_amd_memory_pool_t,
        size: usize,
        flags: u32,
        out: *mut *mut c_void,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_call(next(pool, size, flags, out), Allocated, None, out, size) }
    }

    fn hsa_memory_allocate(region: hsa_region_t, size: usize, out: *mut *mut c_void) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_call(next(region, size, out), Allocated, None, out, size) }
    }

    fn hsa_amd_memory_pool_free(address: *mut c_void) -> hsa_status_t {
        // SAFETY: the argument is the program's.
        release(Allocated, address, 1, || unsafe { next(address) })
    }

    fn hsa_memory_free(address: *mut c_void) -> hsa_status_t {
        // SAFETY: the argument is the program's.
        release(Allocated, address, 1, || unsafe { next(address) })
    }

    fn hsa_amd_memory_lock(
        host: *mut c_void,
        size: usize,
        agents: *mut hsa_agent_t,
        count: i32,
        out: *mut *mut c_void,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_call(next(host, size, agents, count, out), Locked, Some(host), out, size) }
    }

    fn hsa_amd_memory_lock_to_pool(
        host: *mut c_void,
        size: usize,
        agents: *mut hsa_agent_t,
        count: i32,
        pool: hsa_amd_memory_pool_t,
        flags: u32,
        out: *mut *mut c_void,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe {
            let status = next(host, size, agents, count, pool, flags, out);
            after_call(status, Locked, Some(host), out, size)
        }
    }

    fn hsa_amd_memory_unlock(host: *mut c_void) -> hsa_status_t {
        // SAFETY: the argument is the program's.
        release(Locked, host, 1, || unsafe { next(host) })
    }

    fn hsa_amd_vmem_map(
        address: *mut c_void,
        size: usize,
        offset: usize,
        memory: hsa_amd_vmem_alloc_handle_t,
        flags: u64,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_call(next(address, size, offset, memory, flags), Mapped, None, &address, size) }
    }

    fn hsa_amd_vmem_unmap(address: *mut c_void, size: usize) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        release(Mapped, address, size, || unsafe { next(address, size) })
    }

    fn hsa_amd_ipc_memory_attach(
        handle: *const hsa_amd_ipc_memory_t,
        size: usize,
        count: u32,
        agents: *const hsa_agent_t,
        out: *mut *mut c_void,
    ) -> hsa_status_t {
        // SAFETY: the arguments are the program's.
        unsafe { after_call(next(handle, size, count, agents, out), Mapped, None, out, size) }
    }

    fn hsa_amd_ipc_memory_detach(address: *mut c_void) -> hsa_status_t {
        // SAFETY: the argument is the program's.
        release(Mapped, address, 1, || unsafe { next(address) })
    }
}
