//! The requests that `/dev/kfd` answers.
//!
//! Each structure lists a request's arguments only as far as they are used, and a request is known
//! by its number alone, because the structures grow from release to release.

mod events;
pub mod memory;
mod queues;
mod sharing;
mod svm;
mod system;

use std::ffi::{c_ulong, c_void};
use std::{ptr, slice};

use crate::driver::Driver;
use crate::errno::Errno;

/// Whether it is for KFD or for a render node.
pub fn is_gpu_request(request: c_ulong) -> bool {
    matches!((request >> 8) as u8, b'K' | b'd')
}

/// # Safety
/// `arguments` must point to what the kernel would expect for `request`.
pub unsafe fn handle(
    driver: &'static Driver,
    request: c_ulong,
    arguments: *mut c_void,
) -> Result<(), Errno> {
    const SET_MEMORY_POLICY: u8 = 0x04;
    const SET_SCRATCH_BASE: u8 = 0x11;
    const SET_TRAP_HANDLER: u8 = 0x13;
    const ACQUIRE_VM: u8 = 0x15;
    const CREATE_SYNC_OBJECT: u8 = 0xbf;
    const DESTROY_SYNC_OBJECT: u8 = 0xc0;
    const WAIT_FOR_TIMELINE: u8 = 0xca;

    let call = Call {
        stated_bytes: (request >> 16 & 0x3fff) as usize,
        arguments,
    };
    let (config, number) = (driver.config, request as u8);
    if (request >> 8) as u8 != b'K' {
        return match number {
            // A mapping is ready at once, so a wait for its sync object has nothing to do.
            // SAFETY: the request's arguments start with a place for the handle.
            CREATE_SYNC_OBJECT => unsafe { call.arguments().map(|handle: &mut u32| *handle = 1) },
            DESTROY_SYNC_OBJECT | WAIT_FOR_TIMELINE => Ok(()),
            _ => Err(driver.refuse(format!("the render node's request {number:#04x}"))),
        };
    }
    // SAFETY: each number is paired with its structure, which the caller vouches for along with
    // the arrays that it points to.
    unsafe {
        match number {
            0x01 => system::version(call.arguments()?),
            0x02 => queues::create(driver, call.arguments()?),
            0x03 => queues::destroy(driver, call.arguments()?),
            0x05 => system::clocks(call.arguments()?),
            0x07 => queues::update(driver, call.arguments()?),
            0x08 => events::create(driver, call.arguments()?),
            0x09 => driver.events.destroy(*call.arguments()?),
            0x0a => events::set(driver, *call.arguments()?),
            0x0b => driver.events.reset(*call.arguments()?),
            0x0c => events::wait(driver, call.arguments()?),
            0x12 => system::tile_config(driver, call.arguments()?),
            0x14 => system::apertures(driver, call.arguments()?),
            0x16 => memory::allocate(driver, call.arguments()?),
            0x17 => memory::free(driver, *call.arguments()?),
            0x18 => memory::set_mapped(driver, call.arguments()?, true),
            0x19 => memory::set_mapped(driver, call.arguments()?, false),
            0x1a => queues::set_cu_mask(driver, call.arguments()?),
            0x1c => sharing::describe(call.arguments()?),
            0x1d => sharing::import(driver, call.arguments()?),
            0x1e => queues::allocate_gws(driver, call.arguments()?),
            0x20 if config.svm => {
                let header: svm::Header = *call.arguments()?;
                let pairs = arguments.cast::<svm::Header>().add(1).cast();
                svm::serve(
                    driver,
                    header,
                    slice::from_raw_parts_mut(pairs, header.count as usize),
                )
            }
            0x21 => system::xnack(call.arguments()?),
            0x23 => memory::available(driver, call.arguments()?),
            0x24 => sharing::export(driver, call.arguments()?),
            0x25 => system::enable_runtime(call.arguments()?),
            0x80 if config.ipc_handles => sharing::ipc_import(driver, call.arguments()?),
            0x81 if config.ipc_handles => sharing::ipc_export(driver, call.arguments()?),
            // The machine lacks these by choice. ROCr 5.2 tries the last, for debuggers, at each start.
            0x20 | 0x80 | 0x81 | 0x82 => Err(Errno::INVALID),
            SET_MEMORY_POLICY | SET_SCRATCH_BASE | SET_TRAP_HANDLER | ACQUIRE_VM => Ok(()),
            _ => Err(driver.refuse(format!("KFD's request {number:#04x}"))),
        }
    }
}

struct Call {
    stated_bytes: usize,
    arguments: *mut c_void,
}

impl Call {
    /// # Safety
    /// The arguments must begin with a `T`, which nothing else uses during the request.
    unsafe fn arguments<'a, T>(&self) -> Result<&'a mut T, Errno> {
        if self.stated_bytes < size_of::<T>() {
            return Err(Errno::INVALID);
        }
        // SAFETY: the caller vouches for the pointer.
        unsafe { self.arguments.cast::<T>().as_mut() }.ok_or(Errno(libc::EFAULT))
    }
}

/// An array that a request's arguments point to.
#[repr(C, packed(4))]
struct Array<T> {
    start: *mut T,
    len: u32,
}

impl<T> Array<T> {
    fn items(&mut self) -> &mut [T] {
        let items = ptr::slice_from_raw_parts_mut(self.start, self.len as usize);
        // SAFETY: an `Array` exists only inside the arguments of `handle`, whose caller vouches
        // that it is null or points to `len` items.
        unsafe { items.as_mut() }.unwrap_or_default()
    }
}
