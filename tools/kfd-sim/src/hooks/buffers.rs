//! libdrm's buffer objects, through which the runtime maps virtual memory and imports signals.
//!
//! A handle is a number. As in libdrm, importing the same memory again on a GPU gives the same one.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_ulong, c_void};
use std::os::fd::IntoRawFd;
use std::ptr;
use std::sync::{Arc, Mutex};

use super::drm::Device;
use super::mapping;
use crate::NEVER_POISONED;
use crate::backing::View;
use crate::driver::Driver;
use crate::errno::Errno;
use crate::ioctl::memory::{VRAM, request};
use crate::memory::{Metadata, Origin, PAGE_BYTES, Pages, Request};

const KMS_HANDLE: u32 = 1;
const DMA_BUF: u32 = 2;
const PAGE_WRITABLE: u32 = 1 << 2;

struct Buffer {
    pages: Arc<Pages>,
    gpu: usize,
    references: u32,
    addresses: Vec<u64>,
    on_cpu: Option<View>,
}

type Buffers = BTreeMap<usize, Buffer>;

static BUFFERS: Mutex<Buffers> = Mutex::new(BTreeMap::new());

/// Turns an error into libdrm's kind.
fn with_buffers(call: impl FnOnce(&Driver, &mut Buffers) -> Result<(), Errno>) -> c_int {
    let call = |driver| call(driver, &mut BUFFERS.lock().expect(NEVER_POISONED));
    Driver::start()
        .and_then(call)
        .map_or_else(|Errno(errno)| -errno, |()| 0)
}

fn with_buffer(
    handle: usize,
    call: impl FnOnce(&Driver, &mut Buffer) -> Result<(), Errno>,
) -> c_int {
    with_buffers(|driver, buffers| call(driver, buffers.get_mut(&handle).ok_or(Errno::INVALID)?))
}

/// The start of `drm_amdgpu_gem_va`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Change {
    handle: u32,
    padding: u32,
    operation: u32,
    flags: u32,
    address: u64,
    offset: u64,
    len: u64,
}

impl Buffer {
    fn change(&mut self, driver: &Driver, change: Change) -> Result<(), Errno> {
        const MAP: u32 = 1;
        const UNMAP: u32 = 2;
        let Change {
            address,
            offset,
            len,
            ..
        } = change;
        match change.operation {
            MAP => {
                let origin = Origin {
                    len,
                    ..self.pages.origin
                };
                let request = Request {
                    writable: change.flags & PAGE_WRITABLE != 0,
                    executable: true,
                    ..request(driver.config, origin, address, 0)?
                };
                driver.memory.map(request, &self.pages, offset, self.gpu)?;
                self.addresses.push(address);
                Ok(())
            }
            UNMAP => self.unmap(driver, address),
            other => Err(driver.refuse(format!("operation {other} on a GPU's addresses"))),
        }
    }

    fn unmap(&mut self, driver: &Driver, address: u64) -> Result<(), Errno> {
        let index = self.addresses.iter().position(|it| *it == address);
        self.addresses.swap_remove(index.ok_or(Errno::NOT_FOUND)?);
        let gone = driver.memory.unmap(address, &self.pages, self.gpu)?;
        gone.into_iter().for_each(|block| driver.forget(block));
        Ok(())
    }
}

/// `amdgpu_bo_import_result`.
#[repr(C)]
struct Imported {
    handle: usize,
    len: u64,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_bo_import(
    device: &Device,
    kind: u32,
    fd: c_int,
    out: *mut Imported,
) -> c_int {
    with_buffers(|driver, buffers| {
        if kind != DMA_BUF {
            return Err(driver.refuse(format!("amdgpu_bo_import of handle type {kind}")));
        }
        let (pages, gpu) = (Pages::from_dma_buf(fd)?, device.gpu);
        let is_same = |it: &Buffer| it.gpu == gpu && Arc::ptr_eq(&it.pages, &pages);
        let known = buffers.iter().find(|it| is_same(it.1)).map(|it| *it.0);
        let handle = known.unwrap_or(buffers.keys().next_back().unwrap_or(&0) + 1);
        let len = pages.origin.len;
        let buffer = buffers.entry(handle).or_insert(Buffer {
            pages,
            gpu,
            references: 0,
            addresses: Vec::new(),
            on_cpu: None,
        });
        buffer.references += 1;
        // SAFETY: the caller passes a place for the result.
        unsafe { out.write(Imported { handle, len }) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_free(handle: usize) -> c_int {
    with_buffers(|driver, buffers| {
        let buffer = buffers.get_mut(&handle).ok_or(Errno::INVALID)?;
        buffer.references -= 1;
        if buffer.references == 0 {
            while let Some(&address) = buffer.addresses.last() {
                buffer.unmap(driver, address)?;
            }
            buffers.remove(&handle);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_bo_export(handle: usize, kind: u32, out: *mut u32) -> c_int {
    with_buffer(handle, |driver, buffer| {
        let shared = match kind {
            KMS_HANDLE => handle as u32,
            DMA_BUF => buffer.pages.dma_buf()?.into_raw_fd() as u32,
            _ => return Err(driver.refuse(format!("amdgpu_bo_export to handle type {kind}"))),
        };
        // SAFETY: the caller passes a place for the result.
        unsafe { out.write(shared) };
        Ok(())
    })
}

/// Like libdrm's, it ignores the flags, and allows every kind of access.
#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_va_op(
    handle: usize,
    offset: u64,
    len: u64,
    address: u64,
    _flags: u64,
    operation: u32,
) -> c_int {
    let flags = PAGE_WRITABLE;
    let change = Change {
        handle: 0,
        padding: 0,
        operation,
        flags,
        address,
        offset,
        len,
    };
    with_buffer(handle, |driver, buffer| buffer.change(driver, change))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_bo_cpu_map(handle: usize, out: *mut *mut c_void) -> c_int {
    with_buffer(handle, |_, Buffer { pages, on_cpu, .. }| {
        let view = match on_cpu {
            Some(view) => view,
            None => on_cpu.insert(View::new(&pages.file, pages.offset(), pages.origin.len)?),
        };
        // SAFETY: the caller passes a place for the result.
        unsafe { out.write(ptr::with_exposed_provenance_mut(view.address())) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_set_metadata(handle: usize, metadata: &Metadata) -> c_int {
    with_buffer(handle, |_, buffer| {
        let mut label = buffer.pages.label()?;
        label.metadata = *metadata;
        buffer.pages.set_label(label)
    })
}

/// `amdgpu_bo_info`.
#[repr(C)]
struct Info {
    len: u64,
    alignment: u64,
    heap: u32,
    flags: u64,
    metadata: Metadata,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_bo_query_info(handle: usize, out: *mut Info) -> c_int {
    with_buffer(handle, |_, Buffer { pages, .. }| {
        let info = Info {
            len: pages.origin.len,
            alignment: PAGE_BYTES,
            heap: if pages.origin.flags & VRAM == 0 { 2 } else { 4 },
            flags: 0,
            metadata: pages.label()?.metadata,
        };
        // SAFETY: the caller passes a place for the result.
        unsafe { out.write(info) };
        Ok(())
    })
}

#[unsafe(export_name = "drmCommandWriteRead")]
unsafe extern "C" fn command(
    _fd: c_int,
    command: c_ulong,
    argument: *mut u64,
    _len: c_ulong,
) -> c_int {
    const GEM_MMAP: c_ulong = 1;
    const GEM_VA: c_ulong = 8;
    match command {
        // SAFETY: this command's argument is a handle going in, and an offset coming out.
        GEM_MMAP => unsafe {
            with_buffer(*argument as u32 as usize, |_, buffer| {
                argument.write(mapping::offset_for(&buffer.pages));
                Ok(())
            })
        },
        GEM_VA => {
            // SAFETY: that is this command's argument.
            let change = unsafe { argument.cast::<Change>().read() };
            with_buffer(change.handle as usize, |driver, it| {
                it.change(driver, change)
            })
        }
        _ => {
            with_buffers(|driver, _| Err(driver.refuse(format!("amdgpu's command {command:#04x}"))))
        }
    }
}
