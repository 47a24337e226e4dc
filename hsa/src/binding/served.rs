//! The addresses whose memory ROCr's dma-buf transport gives to other processes.
//!
//! Up to 7.2 it goes on doing so after the free, with whatever memory lies there by then. So we
//! keep a page at such an address vacant.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::address::Address;
use super::release::Release;
use crate::common::lock;

static LIVE: Mutex<BTreeSet<Address>> = Mutex::new(BTreeSet::new());

/// Notes a new IPC handle, and returns whether it is of the dma-buf transport.
pub(super) fn note(address: Address, handle: &[u32; 8]) -> bool {
    let is_dma_buf = handle[..2] == bytemuck::cast::<_, [u32; 2]>(address.get());
    if is_dma_buf && !Release::loaded().forgets_freed_exports() {
        lock(&LIVE).insert(address);
    }
    is_dma_buf
}

/// Calls `free`, which frees what starts at an address.
pub(super) fn free(address: Address, free: impl FnOnce()) {
    let is_served = lock(&LIVE).remove(&address);
    free();
    if is_served {
        #[cfg(unix)]
        keep_vacant(address);
    }
}

#[cfg(unix)]
fn keep_vacant(address: Address) {
    use std::collections::VecDeque;

    /// Each takes one of the 65,530 mappings that Linux gives a process.
    const MOST_VACANT: usize = 16_384;
    static VACANT: Mutex<VecDeque<Address>> = Mutex::new(VecDeque::new());
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the address is only a hint, so this replaces no mapping.
    let page = unsafe { libc::mmap(address.as_ptr(), 1, libc::PROT_NONE, flags, -1, 0) };
    let mut vacant = lock(&VACANT);
    let surplus = if Address::of(page) == address {
        vacant.push_back(address);
        (vacant.len() > MOST_VACANT)
            .then(|| vacant.pop_front())
            .flatten()
    } else {
        (page != libc::MAP_FAILED).then(|| Address::of(page))
    };
    if let Some(page) = surplus {
        // SAFETY: we mapped it, and nothing uses it.
        unsafe { libc::munmap(page.as_ptr(), 1) };
    }
}
