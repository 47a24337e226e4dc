//! AQL packets: the 64-byte commands that a GPU reads from a queue.

use hsa_sys::{hsa_kernel_dispatch_packet_t, hsa_signal_t};

use super::address::Address;
use super::error::{Result, RuntimeError};
use super::signal::SignalRef;

const INVALID: u8 = hsa_sys::HSA_PACKET_TYPE_INVALID.0 as u8;
const DISPATCH: u8 = hsa_sys::HSA_PACKET_TYPE_KERNEL_DISPATCH.0 as u8;
const BARRIER_AND: u8 = hsa_sys::HSA_PACKET_TYPE_BARRIER_AND.0 as u8;
const BARRIER_OR: u8 = hsa_sys::HSA_PACKET_TYPE_BARRIER_OR.0 as u8;

// Where the header's fields start.
const BARRIER_BIT: u32 = 8;
const ACQUIRE: u32 = 9;
const RELEASE: u32 = 11;

// The words that hold addresses.
const KERNARGS: usize = 5;
const COMPLETION: usize = 7;

/// How far a packet's fence reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "hsa_fence_scope_t")]
pub enum FenceScope {
    /// There is no fence.
    None,
    /// Other work on the same GPU.
    Agent,
    /// The host, copies and other GPUs too.
    System,
}

/// What a kernel dispatch packet says. [`Packet::from`] encodes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_kernel_dispatch_packet_t")]
pub struct KernelDispatch {
    /// The address of the kernel's descriptor.
    pub kernel_object: Address,
    /// The address of its arguments.
    pub kernarg_address: Address,
    /// The number of axes in use: 1, 2 or 3.
    pub dimensions: u8,
    /// The work-items along each axis, with 1 for an unused one.
    pub grid_size: [u32; 3],
    /// The size of a work-group along each axis, with 1 for an unused one.
    pub workgroup_size: [u16; 3],
    /// Each work-item's scratch memory, in bytes.
    pub private_segment_size: u32,
    /// Each work-group's LDS, in bytes.
    pub group_segment_size: u32,
}

/// What a [`Packet`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hsa_packet_type_t")]
pub enum Command {
    /// Nothing: the slot is empty.
    Invalid,
    /// Run a kernel.
    Dispatch(KernelDispatch),
    /// Wait until each of these signals has been 0. Null handles do not count.
    BarrierAnd([hsa_signal_t; Packet::BARRIER_WIDTH]),
    /// Wait until one of these signals is 0. Null handles do not count.
    BarrierOr([hsa_signal_t; Packet::BARRIER_WIDTH]),
    /// Another type of packet, by its number. A vendor's own is 0.
    Other(u8),
}

/// An AQL packet. It is plain data, and keeps nothing alive that it names.
///
/// A new packet is ordered as strongly as it can be: it has the barrier bit, and both fences at
/// system scope.
///
/// ```
/// use hsa::{Command, FenceScope, Packet, Signal};
///
/// let (gate, done) = (Signal::new(1)?, Signal::new(1)?);
/// let packet = Packet::barrier_and(&[&gate])?.with_acquire(FenceScope::Agent).completing(&done);
/// assert!(matches!(packet.command(), Command::BarrierAnd([first, ..]) if first == gate.as_raw()));
/// assert_eq!((packet.acquire(), packet.release()), (FenceScope::Agent, FenceScope::System));
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "AQL")]
#[must_use]
pub struct Packet(pub(super) [u64; 8]);

impl Packet {
    /// How many signals one barrier packet can wait for.
    pub const BARRIER_WIDTH: usize = 5;

    /// A barrier that waits for no signal, only for its queue's earlier packets.
    pub const MARKER: Self = Self([BARRIER_AND as u64, 0, 0, 0, 0, 0, 0, 0]).ordered();

    /// Creates a packet of any type from its bytes.
    pub fn from_bytes(bytes: [u8; 64]) -> Self {
        Self(bytemuck::cast(bytes))
    }

    /// Returns the packet's bytes.
    pub fn to_bytes(self) -> [u8; 64] {
        bytemuck::cast(self.0)
    }

    /// A barrier that holds up its queue until each of `signals` has been 0.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::TooManyDependencies`] if there are more than five.
    #[doc(alias = "hsa_barrier_and_packet_t")]
    pub fn barrier_and(signals: &[&SignalRef]) -> Result<Self> {
        Self::barrier(BARRIER_AND, signals)
    }

    /// A barrier that holds up its queue until one of `signals` is 0.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NothingToWaitFor`] if there are none, and
    /// [`RuntimeError::TooManyDependencies`] if there are more than five.
    #[doc(alias = "hsa_barrier_or_packet_t")]
    pub fn barrier_or(signals: &[&SignalRef]) -> Result<Self> {
        if signals.is_empty() {
            return Err(RuntimeError::NothingToWaitFor);
        }
        Self::barrier(BARRIER_OR, signals)
    }

    fn barrier(kind: u8, signals: &[&SignalRef]) -> Result<Self> {
        if signals.len() > Self::BARRIER_WIDTH {
            return Err(RuntimeError::TooManyDependencies);
        }
        let mut words = [kind.into(), 0, 0, 0, 0, 0, 0, 0];
        for (word, signal) in words[1..].iter_mut().zip(signals) {
            *word = signal.as_raw().handle;
        }
        Ok(Self(words).ordered())
    }

    #[inline]
    const fn ordered(self) -> Self {
        (self.with_barrier_bit(true).with_acquire(FenceScope::System))
            .with_release(FenceScope::System)
    }

    #[inline]
    const fn with_field(mut self, start: u32, mask: u64, value: u64) -> Self {
        self.0[0] = self.0[0] & !(mask << start) | value << start;
        self
    }

    /// Sets whether the packet waits until all earlier ones of its queue have finished.
    #[inline]
    pub const fn with_barrier_bit(self, set: bool) -> Self {
        self.with_field(BARRIER_BIT, 1, set as u64)
    }

    /// Sets whose earlier writes the packet's work is sure to see.
    #[inline]
    pub const fn with_acquire(self, scope: FenceScope) -> Self {
        self.with_field(ACQUIRE, 3, scope as u64)
    }

    /// Sets who is sure to see the work's writes once it has finished.
    #[inline]
    pub const fn with_release(self, scope: FenceScope) -> Self {
        self.with_field(RELEASE, 3, scope as u64)
    }

    /// Sets the address of a dispatch's arguments.
    #[inline]
    pub const fn with_kernargs(mut self, address: Address) -> Self {
        self.0[KERNARGS] = address.get();
        self
    }

    /// Sets the signal from which the GPU subtracts 1 when the packet has finished.
    #[inline]
    pub fn completing(self, signal: &SignalRef) -> Self {
        self.with_completion_signal(signal.as_raw())
    }

    /// Like [`Packet::completing`], with a C handle, which is null for none.
    #[inline]
    pub const fn with_completion_signal(mut self, signal: hsa_signal_t) -> Self {
        self.0[COMPLETION] = signal.handle;
        self
    }

    /// Whether the packet waits until all earlier ones of its queue have finished.
    pub const fn has_barrier_bit(&self) -> bool {
        self.0[0] >> BARRIER_BIT & 1 == 1
    }

    /// The scope of the fence before the packet's work.
    pub const fn acquire(&self) -> FenceScope {
        self.scope(ACQUIRE)
    }

    /// The scope of the fence after it.
    pub const fn release(&self) -> FenceScope {
        self.scope(RELEASE)
    }

    const fn scope(&self, start: u32) -> FenceScope {
        match self.0[0] >> start & 3 {
            0 => FenceScope::None,
            1 => FenceScope::Agent,
            _ => FenceScope::System,
        }
    }

    /// The completion signal, which is null if there is none.
    pub const fn completion_signal(&self) -> hsa_signal_t {
        let handle = self.0[COMPLETION];
        hsa_signal_t { handle }
    }

    /// Decodes the packet's type and body.
    pub fn command(&self) -> Command {
        let signals = || {
            std::array::from_fn(|index| hsa_signal_t {
                handle: self.0[1 + index],
            })
        };
        let [_, setup, width, height, depth, ..]: [u16; 32] = bytemuck::cast(self.0);
        let [_, _, _, x, y, z, private, group, ..]: [u32; 16] = bytemuck::cast(self.0);
        match self.0[0] as u8 {
            INVALID => Command::Invalid,
            DISPATCH => Command::Dispatch(KernelDispatch {
                kernel_object: Address::new(self.0[4]),
                kernarg_address: Address::new(self.0[KERNARGS]),
                dimensions: setup as u8 & 3,
                grid_size: [x, y, z],
                workgroup_size: [width, height, depth],
                private_segment_size: private,
                group_segment_size: group,
            }),
            BARRIER_AND => Command::BarrierAnd(signals()),
            BARRIER_OR => Command::BarrierOr(signals()),
            other => Command::Other(other),
        }
    }
}

impl From<KernelDispatch> for Packet {
    #[inline]
    fn from(dispatch: KernelDispatch) -> Self {
        let halves = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let quarters = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
        let ([x, y, z], [width, height, depth]) = (dispatch.grid_size, dispatch.workgroup_size);
        let header = quarters(DISPATCH.into(), dispatch.dimensions.into());
        let words = [
            halves(header, quarters(width, height)),
            halves(depth.into(), x),
            halves(y, z),
            halves(dispatch.private_segment_size, dispatch.group_segment_size),
            dispatch.kernel_object.get(),
            dispatch.kernarg_address.get(),
            0,
            0,
        ];
        Self(words).ordered()
    }
}

/// Keeps the header as it is.
impl From<hsa_kernel_dispatch_packet_t> for Packet {
    fn from(raw: hsa_kernel_dispatch_packet_t) -> Self {
        let packet = Self::from(KernelDispatch {
            kernel_object: Address::new(raw.kernel_object),
            kernarg_address: Address::of(raw.kernarg_address),
            dimensions: 0,
            grid_size: [raw.grid_size_x, raw.grid_size_y, raw.grid_size_z],
            workgroup_size: [
                raw.workgroup_size_x,
                raw.workgroup_size_y,
                raw.workgroup_size_z,
            ],
            private_segment_size: raw.private_segment_size,
            group_segment_size: raw.group_segment_size,
        });
        let first = u64::from(raw.header) | u64::from(raw.setup) << 16;
        (packet.with_field(0, u32::MAX.into(), first)).with_completion_signal(raw.completion_signal)
    }
}
