//! Requests about memory. The runtime picks each address, and maps it for the CPU itself.

use kfd_sim_control::Caching;

use super::Array;
use crate::config::Config;
use crate::driver::Driver;
use crate::errno::Errno;
use crate::memory::{Origin, Request, Source};

pub const VRAM: u32 = 1 << 0;
const USER_POINTER: u32 = 1 << 2;
const DOORBELL: u32 = 1 << 3;
const REGISTER_PAGE: u32 = 1 << 4;
const UNCACHED: u32 = 1 << 25;
const COHERENT: u32 = 1 << 26;
pub const EXECUTABLE: u32 = 1 << 30;
pub const WRITABLE: u32 = 1 << 31;

#[repr(C)]
pub struct Allocate {
    address: u64,
    len: u64,
    handle: u64,
    /// In, the host address of a user pointer; out, the offset to map.
    offset: u64,
    gpu_id: u32,
    flags: u32,
}

pub fn allocate(driver: &Driver, arguments: &mut Allocate) -> Result<(), Errno> {
    let Allocate {
        len, gpu_id, flags, ..
    } = *arguments;
    let origin = Origin { len, gpu_id, flags };
    let request = request(driver.config, origin, arguments.address, arguments.offset)?;
    (arguments.handle, arguments.offset) =
        driver.memory.allocate(&driver.backing, request, origin)?;
    Ok(())
}

/// `host_address` counts only for a user pointer.
pub fn request(
    config: &Config,
    origin: Origin,
    address: u64,
    host_address: u64,
) -> Result<Request, Errno> {
    let gpu = config.gpu_index(origin.gpu_id)?;
    let has = |flags| origin.flags & flags != 0;
    let source = if has(USER_POINTER) {
        Source::UserPointer { host_address }
    } else if has(DOORBELL | REGISTER_PAGE) {
        Source::Registers
    } else if has(VRAM) {
        Source::Vram { gpu }
    } else {
        Source::System
    };
    let caching = if has(UNCACHED) {
        Caching::Uncached
    } else if has(COHERENT) {
        Caching::FineGrained
    } else {
        Caching::CoarseGrained
    };
    Ok(Request {
        address,
        len: origin.len,
        source,
        writable: has(WRITABLE),
        executable: has(EXECUTABLE),
        caching,
    })
}

pub fn free(driver: &Driver, handle: u64) -> Result<(), Errno> {
    driver.memory.free(handle).map(|freed| driver.forget(freed))
}

#[repr(C)]
pub struct Mapping {
    handle: u64,
    gpu_ids: Array<u32>,
    done: u32,
}

pub fn set_mapped(driver: &Driver, arguments: &mut Mapping, mapped: bool) -> Result<(), Errno> {
    for &id in arguments.gpu_ids.items().iter() {
        let gpu = driver.config.gpu_index(id)?;
        driver.memory.set_mapped(arguments.handle, gpu, mapped)?;
    }
    arguments.done = arguments.gpu_ids.len;
    Ok(())
}

#[repr(C)]
pub struct Available {
    bytes: u64,
    gpu_id: u32,
}

pub fn available(driver: &Driver, arguments: &mut Available) -> Result<(), Errno> {
    let gpu = driver.config.gpu_index(arguments.gpu_id)?;
    arguments.bytes = driver.memory.free_vram(gpu);
    Ok(())
}
