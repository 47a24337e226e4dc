//! AQL packets: the 64-byte commands that a GPU reads from a queue.

use hsa_sys::{hsa_kernel_dispatch_packet_t, hsa_signal_t};

pub(super) const KIND_INVALID: u8 = 1;
const KIND_DISPATCH: u16 = 2;
const KIND_BARRIER_AND: u16 = 3;
const KIND_BARRIER_OR: u16 = 5;

/// Makes a packet wait for all earlier ones of its queue.
pub(super) const BARRIER_BIT: u16 = 1 << 8;
pub(super) const ACQUIRE_AGENT: u16 = 1 << 9;
pub(super) const ACQUIRE_SYSTEM: u16 = 2 << 9;
pub(super) const RELEASE_AGENT: u16 = 1 << 11;
pub(super) const RELEASE_SYSTEM: u16 = 2 << 11;

/// How many signals one barrier packet can wait for.
pub(super) const BARRIER_WIDTH: usize = 5;

/// The 64 bytes of an AQL packet, for [`Queue::submit_packet`](crate::Queue::submit_packet).
///
/// ```
/// let mut barrier_and = [0; 64];
/// barrier_and[0] = 3;
/// assert_eq!(hsa::Packet::from_bytes(barrier_and).to_bytes(), barrier_and);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_kernel_dispatch_packet_t", alias = "AQL")]
pub struct Packet([u64; 8]);

impl Packet {
    /// Creates a packet of any type from its bytes.
    pub fn from_bytes(bytes: [u8; 64]) -> Self {
        Self(bytemuck::cast(bytes))
    }

    /// Returns the packet's bytes.
    pub fn to_bytes(self) -> [u8; 64] {
        bytemuck::cast(self.0)
    }

    pub(super) fn kind(&self) -> u8 {
        self.0[0] as u8
    }

    /// The header of a dispatch, before the queue adds its fences and barrier bit.
    pub(crate) const DISPATCH_HEADER: u16 = KIND_DISPATCH;

    /// An empty barrier that makes everything before it visible to the whole system.
    pub(super) const FLUSH: Self =
        Self::barrier([0; BARRIER_WIDTH], false).with(BARRIER_BIT | RELEASE_SYSTEM);

    /// A barrier that passes when all of `signals` are 0 or, with `any`, when one is. Null handles
    /// do not count. It then acquires at system scope.
    pub(super) const fn barrier(signals: [u64; BARRIER_WIDTH], any: bool) -> Self {
        let kind = if any {
            KIND_BARRIER_OR
        } else {
            KIND_BARRIER_AND
        };
        let [a, b, c, d, e] = signals;
        Self([0, a, b, c, d, e, 0, 0]).with(kind | ACQUIRE_SYSTEM)
    }

    /// Sets these bits of the header.
    #[inline]
    pub(super) const fn with(mut self, bits: u16) -> Self {
        self.0[0] |= bits as u64;
        self
    }

    #[inline]
    pub(crate) fn with_kernargs(mut self, segment: &[u8]) -> Self {
        self.0[5] = segment.as_ptr().expose_provenance() as u64;
        self
    }

    pub(crate) fn without_kernargs(mut self) -> Self {
        self.0[5] = 0;
        self
    }

    /// Sets the completion signal.
    #[inline]
    pub(super) fn completing(mut self, signal: hsa_signal_t) -> Self {
        self.0[7] = signal.handle;
        self
    }

    #[inline]
    pub(super) fn words(self) -> [u64; 8] {
        self.0
    }
}

impl From<hsa_kernel_dispatch_packet_t> for Packet {
    #[inline]
    fn from(packet: hsa_kernel_dispatch_packet_t) -> Self {
        let halves = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let quarters = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
        Self([
            halves(
                quarters(packet.header, packet.setup),
                quarters(packet.workgroup_size_x, packet.workgroup_size_y),
            ),
            halves(quarters(packet.workgroup_size_z, 0), packet.grid_size_x),
            halves(packet.grid_size_y, packet.grid_size_z),
            halves(packet.private_segment_size, packet.group_segment_size),
            packet.kernel_object,
            packet.kernarg_address.expose_provenance() as u64,
            0,
            packet.completion_signal.handle,
        ])
    }
}
