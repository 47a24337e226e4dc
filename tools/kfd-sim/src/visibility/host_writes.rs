//! Notices that the host has changed a byte which a GPU may have in its cache, by keeping a copy.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr;

use super::User;

/// How many bytes are watched. Each costs two system calls for each kernel.
pub const WATCHED: usize = 16;

#[derive(Debug)]
struct Cached {
    gpu: usize,
    queue: u32,
    address: u64,
    host_address: u64,
    value: Option<u8>,
    is_stale: bool,
}

#[derive(Debug, Default)]
pub struct HostWrites(VecDeque<Cached>);

impl HostWrites {
    /// A byte of a range of which the user's queue has an outdated copy.
    pub fn stale_in(&self, user: &User, bytes: &Range<u64>) -> Option<u64> {
        let stale = self
            .0
            .iter()
            .filter(|it| it.is_stale && it.queue == user.queue);
        stale.map(|it| it.address).find(|it| bytes.contains(it))
    }

    /// Notes that a kernel used a byte.
    pub fn watch(&mut self, user: &User, address: u64, host_address: u64) {
        self.0
            .retain(|it| (it.queue, it.address) != (user.queue, address));
        self.0.truncate(WATCHED - 1);
        self.0.push_front(Cached {
            gpu: user.gpu,
            queue: user.queue,
            address,
            host_address,
            value: peek(host_address),
            is_stale: false,
        });
    }

    /// Reads the bytes again. `by_host` says whether a change since the last look is the host's.
    pub fn look(&mut self, by_host: bool) {
        for cached in &mut self.0 {
            let value = peek(cached.host_address);
            cached.is_stale |= by_host && value.zip(cached.value).is_some_and(|(a, b)| a != b);
            cached.value = value;
        }
    }

    /// A GPU's queues share its cache.
    pub fn acquire(&mut self, gpu: usize) {
        self.0.retain(|cached| cached.gpu != gpu);
    }

    pub fn forget(&mut self, range: &Range<u64>) {
        self.0.retain(|cached| !range.contains(&cached.address));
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
