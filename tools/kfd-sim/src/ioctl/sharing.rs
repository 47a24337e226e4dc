//! Requests that share memory: as a dma-buf, or by the IPC handles of AMD's own kernel module.

use std::ffi::c_int;
use std::os::fd::IntoRawFd;
use std::ptr;
use std::sync::Arc;

use super::memory::{VRAM, WRITABLE, request};
use crate::driver::Driver;
use crate::errno::Errno;
use crate::hooks::mapping;
use crate::memory::{Origin, Pages, Token};

#[repr(C)]
pub struct Export {
    handle: u64,
    flags: u32,
    fd: c_int,
}

pub fn export(driver: &Driver, arguments: &mut Export) -> Result<(), Errno> {
    let dma_buf = driver.memory.pages(arguments.handle)?.dma_buf()?;
    arguments.fd = dma_buf.into_raw_fd();
    Ok(())
}

#[repr(C)]
pub struct Info {
    len: u64,
    metadata: *mut u8,
    metadata_len: u32,
    gpu_id: u32,
    flags: u32,
    fd: c_int,
}

pub fn describe(arguments: &mut Info) -> Result<(), Errno> {
    const GTT: u32 = 1 << 1;
    let pages = Pages::from_dma_buf(arguments.fd)?;
    let (Origin { len, gpu_id, flags }, metadata) = (pages.origin, pages.label()?.metadata);
    (arguments.len, arguments.gpu_id) = (len, gpu_id);
    arguments.flags = flags & (VRAM | GTT);
    let bytes = bytemuck::bytes_of(&metadata.words).get(..metadata.len as usize);
    let room = std::mem::replace(&mut arguments.metadata_len, metadata.len);
    if !arguments.metadata.is_null() {
        let bytes = bytes
            .filter(|_| metadata.len <= room)
            .ok_or(Errno::INVALID)?;
        // SAFETY: the caller of the request vouches for that much room.
        unsafe { ptr::copy(bytes.as_ptr(), arguments.metadata, bytes.len()) };
    }
    Ok(())
}

#[repr(C)]
pub struct Import {
    address: u64,
    handle: u64,
    gpu_id: u32,
    fd: c_int,
}

pub fn import(driver: &Driver, arguments: &mut Import) -> Result<(), Errno> {
    let pages = Pages::from_dma_buf(arguments.fd)?;
    arguments.handle = adopt(driver, pages, arguments.address)?;
    Ok(())
}

fn adopt(driver: &Driver, pages: Arc<Pages>, address: u64) -> Result<u64, Errno> {
    let flags = pages.origin.flags | WRITABLE;
    let request = request(
        driver.config,
        Origin {
            flags,
            ..pages.origin
        },
        address,
        0,
    )?;
    driver.memory.import(request, pages)
}

#[repr(C)]
pub struct IpcExport {
    handle: u64,
    token: Token,
    gpu_id: u32,
    flags: u32,
}

pub fn ipc_export(driver: &Driver, arguments: &mut IpcExport) -> Result<(), Errno> {
    let pages = driver.memory.pages(arguments.handle)?;
    arguments.token = pages.token()?;
    let mut label = pages.label()?;
    label.ipc_flags = arguments.flags.into();
    pages.set_label(label)
}

#[repr(C)]
pub struct IpcImport {
    handle: u64,
    address: u64,
    offset: u64,
    token: Token,
    gpu_id: u32,
    flags: u32,
}

pub fn ipc_import(driver: &Driver, arguments: &mut IpcImport) -> Result<(), Errno> {
    let pages = Pages::from_token(arguments.token).map_err(|_| Errno::INVALID)?;
    arguments.flags = pages.label()?.ipc_flags as u32;
    arguments.offset = mapping::offset_for(&pages);
    arguments.handle = adopt(driver, pages, arguments.address)?;
    Ok(())
}
