//! Notices that the host has changed a byte which a GPU may have in its cache, by keeping a copy.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr;

/// How many bytes are watched. Each costs two system calls for each kernel.
const WATCHED: usize = 16;

#[derive(Debug)]
struct Cached {
    queue: u32,
    host_address: u64,
    value: Option<u8>,
    is_stale: bool,
}

#[derive(Debug, Default)]
pub struct HostWrites(VecDeque<Cached>);

impl HostWrites {
    /// Notes that a kernel used a byte. Returns whether its queue had an outdated copy.
    pub fn cache(&mut self, queue: u32, host_address: u64) -> bool {
        let is_it = |each: &Cached| (each.queue, each.host_address) == (queue, host_address);
        let earlier = self
            .0
            .iter()
            .position(is_it)
            .and_then(|at| self.0.remove(at));
        self.0.truncate(WATCHED - 1);
        self.0.push_front(Cached {
            queue,
            host_address,
            value: peek(host_address),
            is_stale: false,
        });
        earlier.is_some_and(|earlier| earlier.is_stale)
    }

    /// Reads the bytes again. `by_host` says whether a change since the last look is the host's.
    pub fn look(&mut self, by_host: bool) {
        for cached in &mut self.0 {
            let value = peek(cached.host_address);
            cached.is_stale |= by_host && value.zip(cached.value).is_some_and(|(a, b)| a != b);
            cached.value = value;
        }
    }

    pub fn acquire(&mut self, queue: u32) {
        self.0.retain(|cached| cached.queue != queue);
    }

    pub fn forget(&mut self, range: Range<u64>) {
        self.0
            .retain(|cached| !range.contains(&cached.host_address));
    }
}

/// Reads through the kernel, since HIP keeps memory locked after the program has unmapped it.
fn peek(address: u64) -> Option<u8> {
    let mut byte = 0_u8;
    let [local, remote] = [
        (&raw mut byte).cast(),
        ptr::without_provenance_mut(address as usize),
    ]
    .map(|iov_base| libc::iovec {
        iov_base,
        iov_len: 1,
    });
    // SAFETY: the local side is one byte of ours, and the kernel checks the other.
    let read = unsafe { libc::process_vm_readv(libc::getpid(), &local, 1, &remote, 1, 0) };
    (read == 1).then_some(byte)
}
