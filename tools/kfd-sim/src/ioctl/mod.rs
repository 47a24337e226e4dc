//! The requests that `/dev/kfd` answers.
//!
//! Each structure lists a request's arguments only as far as they are used, and a request is known
//! by its number alone, because the structures grow from release to release.

mod events;
mod memory;
mod queues;
mod system;

use std::ffi::{c_ulong, c_void};
use std::ptr;

use crate::driver::Driver;
use crate::errno::Errno;

pub fn is_kfd_request(request: c_ulong) -> bool {
    (request >> 8) as u8 == b'K'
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
    const SET_CU_MASK: u8 = 0x1a;

    let call = Call {
        stated_bytes: (request >> 16 & 0x3fff) as usize,
        arguments,
    };
    // SAFETY: each number is paired with its structure, which the caller vouches for along with
    // the arrays that it points to.
    unsafe {
        match request as u8 {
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
            0x21 => system::xnack(call.arguments()?),
            0x23 => memory::available(driver, call.arguments()?),
            0x25 => system::enable_runtime(call.arguments()?),
            SET_MEMORY_POLICY | SET_SCRATCH_BASE | SET_TRAP_HANDLER | ACQUIRE_VM | SET_CU_MASK => {
                Ok(())
            }
            _ => Err(Errno::INVALID),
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
