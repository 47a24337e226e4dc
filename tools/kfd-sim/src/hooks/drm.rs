//! The little of libdrm that the runtime needs to start.

use std::ffi::{c_char, c_int, c_void};
use std::os::fd::{AsRawFd, OwnedFd};

use super::files::{Simulated, into_c_descriptor};
use crate::config::{self, Config};
use crate::errno::Errno;
use crate::{backing, clock};

/// What an `amdgpu_device_handle` points to.
pub struct Device {
    fd: OwnedFd,
    pub gpu: usize,
}

/// `AMDGPU_IDS_FLAGS_FUSION`, from which the runtime knows an APU.
const FLAG_FUSION: u64 = 1;

/// `amdgpu_gpu_info`.
#[repr(C)]
struct GpuInfo {
    identity: [u32; 3],
    family: u32,
    flags: u64,
    clocks_and_engines: [u32; 12],
    counter_khz: u32,
    rest: [u32; 85],
}

#[unsafe(export_name = "drmOpenRender")]
extern "C" fn open_render_node(minor: c_int) -> c_int {
    into_c_descriptor(Simulated::RenderNode(minor as usize).open())
}

#[unsafe(export_name = "drmClose")]
unsafe extern "C" fn close_render_node(fd: c_int) -> c_int {
    // SAFETY: the caller owns the descriptor.
    unsafe { libc::close(fd) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_device_initialize(
    fd: c_int,
    major: *mut u32,
    minor: *mut u32,
    device: *mut *mut Device,
) -> c_int {
    let open = |minor| {
        let fd = Simulated::RenderNode(minor as usize).open()?;
        let gpu = minor as usize - config::render_minor(0);
        Ok(Device { fd, gpu })
    };
    match backing::position(fd).and_then(open) {
        Ok(opened) => {
            // SAFETY: the caller passes three places for results.
            unsafe {
                major.write(3);
                minor.write(57);
                device.write(Box::into_raw(Box::new(opened)));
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
    device.fd.as_raw_fd()
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_get_marketing_name(_device: *mut c_void) -> *const c_char {
    c"Simulated GPU (kfd-sim)".as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_query_gpu_info(device: &Device, out: *mut GpuInfo) -> c_int {
    let gpu = device.gpu;
    let Some(model) = Config::get().ok().and_then(|config| config.gpus.get(gpu)) else {
        return -libc::ENODEV;
    };
    let info = GpuInfo {
        identity: [0; 3],
        family: model.driver_family,
        flags: if model.is_integrated { FLAG_FUSION } else { 0 },
        clocks_and_engines: [0; 12],
        counter_khz: (clock::GPU_HZ / 1000) as u32,
        rest: [0; 85],
    };
    // SAFETY: the caller passes a place for an `amdgpu_gpu_info`, which is 416 bytes like ours.
    unsafe { out.write(info) };
    0
}
