//! Lets an emulator, which translates no addresses, reach locked host memory.
//!
//! The device address of such memory is a range that the runtime reserves and leaves inaccessible.
//! Private pages cannot be mapped twice, so the range holds a copy while the emulator runs.

use std::ptr;

use super::{Block, Memory, Source};
use crate::NEVER_POISONED;

#[derive(Debug)]
pub struct Mirror {
    handle: u64,
    original: Vec<u8>,
}

impl Block {
    fn is_locked_elsewhere(&self) -> bool {
        let address = self.request.address;
        matches!(self.request.source, Source::UserPointer { host_address } if host_address != address)
    }

    /// The host pointer, the device address as a pointer, and the length.
    fn sides(&self) -> (*mut u8, *mut u8, usize) {
        let [host, device] = [self.host_address, self.request.address as usize];
        let [host, device] = [host, device].map(ptr::with_exposed_provenance_mut);
        (host, device, self.request.len as usize)
    }
}

impl Memory {
    /// Copies each piece of locked memory that one of `pointers` lies in to its device address.
    pub fn mirror_locked(&self, pointers: &[u64]) -> Vec<Mirror> {
        let table = self.table.read().expect(NEVER_POISONED);
        let is_used = |block: &Block| {
            let range = block.request.address..block.request.address + block.request.len;
            pointers.iter().any(|pointer| range.contains(pointer))
        };
        let mirror = |block: &Block| {
            let (host, device, len) = block.sides();
            // SAFETY: while the block lives, its pages are readable and its device range is
            // reserved for it alone. The range is written only once it has been made writable.
            unsafe {
                if libc::mprotect(device.cast(), len, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                    return None;
                }
                ptr::copy(host, device, len);
                Some(Mirror {
                    handle: block.handle,
                    original: std::slice::from_raw_parts(device, len).to_vec(),
                })
            }
        };
        let locked = table.blocks.iter().filter(|it| it.is_locked_elsewhere());
        locked.filter(|it| is_used(it)).filter_map(mirror).collect()
    }

    /// Writes back only the bytes that changed, since the pages also hold other data of the host's.
    pub fn write_back(&self, mirrors: Vec<Mirror>) {
        let table = self.table.read().expect(NEVER_POISONED);
        for Mirror { handle, original } in mirrors {
            let Ok(index) = table.index_of(handle) else {
                continue;
            };
            let (host, device, len) = table.blocks[index].sides();
            // SAFETY: the block still lives, so both sides are as `mirror_locked` left them, and
            // as long as `original`.
            unsafe {
                for (offset, before) in original.into_iter().enumerate() {
                    let now = device.add(offset).read();
                    if now != before {
                        host.add(offset).write_volatile(now);
                    }
                }
                libc::madvise(device.cast(), len, libc::MADV_DONTNEED);
                libc::mprotect(device.cast(), len, libc::PROT_NONE);
            }
        }
    }
}
