//! The little of libdrm that the runtime needs to start.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::os::fd::{AsRawFd, OwnedFd};

use super::files::{Simulated, into_c_descriptor};
use crate::clock;
use crate::config::{self, Config};
use crate::driver::Driver;
use crate::errno::Errno;

thread_local! {
    /// All device files are one file, so a descriptor does not tell its GPU. The runtime asks about
    /// a GPU straight after it opens its node.
    static LAST_OPENED: Cell<usize> = const { Cell::new(0) };
}

/// What an `amdgpu_device_handle` points to.
struct Device(OwnedFd);

/// `amdgpu_gpu_info`.
#[repr(C)]
struct GpuInfo {
    identity: [u32; 3],
    family: u32,
    clocks_and_engines: [u32; 14],
    counter_khz: u32,
    rest: [u32; 85],
}

#[unsafe(export_name = "drmOpenRender")]
extern "C" fn open_render_node(minor: c_int) -> c_int {
    LAST_OPENED.set(minor as usize);
    into_c_descriptor(Simulated::RenderNode(minor as usize).open())
}

#[unsafe(export_name = "drmClose")]
unsafe extern "C" fn close_render_node(fd: c_int) -> c_int {
    // SAFETY: the caller owns the descriptor.
    unsafe { libc::close(fd) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_device_initialize(
    _fd: c_int,
    major: *mut u32,
    minor: *mut u32,
    device: *mut *mut Device,
) -> c_int {
    match Driver::start().and_then(|driver| driver.backing.duplicate()) {
        Ok(fd) => {
            // SAFETY: the caller passes three places for results.
            unsafe {
                major.write(3);
                minor.write(57);
                device.write(Box::into_raw(Box::new(Device(fd))));
            }
            0
        }
        Err(Errno(errno)) => -errno,
    }
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_deinitialize(_device: Option<Box<Device>>) -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_get_fd(device: &Device) -> c_int {
    device.0.as_raw_fd()
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_get_marketing_name(_device: *mut c_void) -> *const c_char {
    c"Simulated GPU (kfd-sim)".as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_query_gpu_info(_device: *mut c_void, out: *mut GpuInfo) -> c_int {
    let gpu = LAST_OPENED.get().saturating_sub(config::render_minor(0));
    let Some(model) = Config::get().ok().and_then(|config| config.gpus.get(gpu)) else {
        return -libc::ENODEV;
    };
    let info = GpuInfo {
        identity: [0; 3],
        family: model.driver_family,
        clocks_and_engines: [0; 14],
        counter_khz: (clock::GPU_HZ / 1000) as u32,
        rest: [0; 85],
    };
    // SAFETY: the caller passes a place for an `amdgpu_gpu_info`, which is 416 bytes like ours.
    unsafe { out.write(info) };
    0
}

/// Sharing buffers is not simulated, and the real function would misread a [`Device`].
#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_import() -> c_int {
    -libc::ENOSYS
}
