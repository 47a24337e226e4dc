//! The fast way to fill a queue that has one producer.

use std::ops::Deref;
use std::sync::atomic::Ordering;

use super::hardware::HardwareQueue;
use crate::binding::error::Result;
use crate::binding::packet::Packet;
use crate::binding::process;
use crate::common::prefetch;

/// A [`HardwareQueue`] with a single producer, which needs no atomic operation, and hands the GPU
/// any number of packets with one doorbell.
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// # let queue = hsa::HardwareQueue::new(gpu, 64, |status| eprintln!("{status}"))?;
/// let (mut writer, done) = (hsa::PacketWriter::new(queue)?, hsa::Signal::new(2)?);
/// assert!(writer.free_slots()? >= 2);
/// // SAFETY: there is room, and we keep the queue and the signal until both have finished.
/// unsafe { writer.extend([hsa::Packet::MARKER.completing(&done); 2]) };
/// writer.commit()?;
/// done.wait(hsa::Condition::Equal(0))?;
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Debug)]
pub struct PacketWriter {
    queue: HardwareQueue,
    /// The write index that the GPU knows.
    committed: u64,
    /// The index of the next slot to write.
    written: u64,
    /// The header of the packet at `committed`. Until it is stored, the GPU reads no further.
    first_header: u32,
}

impl PacketWriter {
    /// Becomes the queue's only producer.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn new(queue: HardwareQueue) -> Result<Self> {
        let index = queue.write_index()?;
        Ok(Self {
            queue,
            committed: index,
            written: index,
            first_header: 0,
        })
    }

    /// Gives the queue back. It must get no more packets if some were not committed.
    pub fn into_inner(self) -> HardwareQueue {
        self.queue
    }

    /// How many packets can be appended without overwriting one that the GPU has yet to read.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn free_slots(&self) -> Result<u64> {
        Ok((self.read_index()? + u64::from(self.size())).saturating_sub(self.written))
    }

    /// The latest packets that the ring still holds, with their indices, newest first. A GPU
    /// overwrites the header of each that it has read, and leaves the rest. A forked child gets none.
    pub fn recent(&self) -> impl Iterator<Item = (u64, Packet)> {
        let count = if process::is_forked() { 0 } else { self.size() };
        // SAFETY: the slot is in the ring, which only `&mut self` and the GPU write.
        let read = |at| unsafe { self.slot(at).cast::<[u64; 8]>().read_volatile() };
        let indices = self.written.saturating_sub(count.into())..self.written;
        indices.rev().map(move |at| (at, Packet(read(at))))
    }

    /// Appends a packet, which the GPU does not see until [`PacketWriter::commit`].
    ///
    /// # Safety
    ///
    /// A slot is [free](Self::free_slots), and this is no forked child. The packet meets the first
    /// two conditions of [`HardwareQueue::submit`], and nothing else has written to the queue since
    /// [`PacketWriter::new`].
    #[inline(always)]
    pub unsafe fn append(&mut self, packet: Packet) {
        // SAFETY: the conditions are the same.
        unsafe { self.extend([packet]) };
    }

    /// Appends several packets, and returns how many.
    ///
    /// # Safety
    ///
    /// As for [`PacketWriter::append`], for each of them.
    #[inline(always)]
    pub unsafe fn extend(&mut self, packets: impl IntoIterator<Item = Packet>) -> u64 {
        // A copy of the index stays in a register.
        let mut index = self.written;
        for packet in packets {
            prefetch::for_writing(self.slot(index + prefetch::AHEAD as u64));
            // SAFETY: the caller vouches for the slot and the packet.
            let header = unsafe { self.write_body(index, packet) };
            if index == self.committed {
                self.first_header = header;
            } else {
                // SAFETY: likewise.
                unsafe { self.write_header(index, header) };
            }
            index += 1;
        }
        index - std::mem::replace(&mut self.written, index)
    }

    /// Hands the appended packets to the GPU, if there are any.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[inline(always)]
    pub fn commit(&mut self) -> Result<()> {
        process::check_not_forked()?;
        let first = std::mem::replace(&mut self.committed, self.written);
        if first == self.written {
            return Ok(());
        }
        self.order_writes();
        // SAFETY: whoever appended the packets vouched for them, and that we are the only producer.
        unsafe {
            self.indices()
                .store_write(self.written, Ordering::Release)?;
            self.write_header(first, self.first_header);
            self.ring_doorbell(self.written - 1)
        }
    }
}

impl Deref for PacketWriter {
    type Target = HardwareQueue;

    #[inline]
    fn deref(&self) -> &HardwareQueue {
        &self.queue
    }
}
