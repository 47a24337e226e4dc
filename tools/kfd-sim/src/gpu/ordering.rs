//! What a GPU tells the visibility check, if that is on.

use std::iter;

use super::Gpu;
use crate::visibility::{Retired, Touch};

impl Gpu<'_> {
    pub(super) fn note_doorbell(self, limit: u64) {
        if let Some(visibility) = &self.driver.visibility {
            visibility.submitted(self.queue, limit);
        }
    }

    pub(super) fn note_kernel(self, name: &str, touches: impl Iterator<Item = Touch>) {
        if let Some(visibility) = &self.driver.visibility {
            visibility.touched(self.queue, Some(name), touches);
        }
    }

    pub(super) fn note_kernargs(self, address: u64, bytes: Vec<u8>) {
        if let Some(visibility) = &self.driver.visibility {
            visibility.read_kernargs(self.queue, address, bytes);
        }
    }

    /// Notes one side of a copy or fill.
    pub(super) fn note_transfer(self, address: u64, len: u64, writes: bool) {
        if let (Some(visibility), 1..) = (&self.driver.visibility, len) {
            let (bytes, reads) = (address..address + len, !writes);
            visibility.touched(
                self.queue,
                None,
                iter::once(Touch {
                    bytes,
                    reads,
                    writes,
                }),
            );
        }
    }

    pub(super) fn note_retired(self, packet: Retired) {
        if let Some(visibility) = &self.driver.visibility {
            visibility.retire(
                &self.driver.memory,
                self.index,
                self.queue,
                self.position,
                packet,
            );
        }
    }
}
