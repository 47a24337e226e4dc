use bytemuck::{Pod, Zeroable};

use crate::abi::{Operation, Request};

/// One thing that a GPU was asked to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// A launch of a kernel other than the runtime's own copy and fill kernels.
    Dispatch(Dispatch),
    /// A barrier packet.
    Barrier(Barrier),
    /// A copy or a fill, by a copy engine or by one of the runtime's own kernels.
    Transfer(Transfer),
}

/// A kernel launch, as the GPU read it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispatch {
    /// The GPU's index in `KFD_SIM_GPUS`.
    pub gpu: usize,
    /// The address of the queue's `hsa_queue_t`.
    pub queue: u64,
    /// The kernel's symbol without `.kd`, or empty if its code object has no metadata for it.
    pub kernel: String,
    /// The packet.
    pub packet: DispatchPacket,
    /// The whole kernarg segment, hidden arguments included.
    pub arguments: Vec<u8>,
}

impl Dispatch {
    /// The value at a byte offset of the kernarg segment, or `None` if it reaches past the end.
    pub fn argument<T: Pod>(&self, offset: usize) -> Option<T> {
        let bytes = self.arguments.get(offset..)?.get(..size_of::<T>())?;
        Some(bytemuck::pod_read_unaligned(bytes))
    }
}

/// The 64 bytes of an AQL kernel dispatch packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[doc(alias = "hsa_kernel_dispatch_packet_t")]
#[repr(C)]
pub struct DispatchPacket {
    /// The packet type, the barrier bit and the fence scopes.
    pub header: u16,
    /// The number of dimensions.
    pub setup: u16,
    /// Work-items per work-group, along each axis.
    pub workgroup_size: [u16; 3],
    /// Must be zero.
    pub reserved0: u16,
    /// Work-items in all, along each axis.
    pub grid_size: [u32; 3],
    /// Bytes of scratch per work-item.
    pub private_segment_size: u32,
    /// Bytes of LDS per work-group, dynamic LDS included.
    pub group_segment_size: u32,
    /// The address of the kernel's descriptor.
    pub kernel_object: u64,
    /// The address of the kernarg segment.
    pub kernarg_address: u64,
    /// Must be zero.
    pub reserved2: u64,
    /// The signal to decrement afterwards, or zero.
    pub completion_signal: u64,
}

/// A barrier packet whose condition was met.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias("hsa_barrier_and_packet_t", "hsa_barrier_or_packet_t"))]
#[doc(alias = "hsa_amd_barrier_value_packet_t")]
#[non_exhaustive]
pub struct Barrier {
    /// The GPU's index in `KFD_SIM_GPUS`.
    pub gpu: usize,
    /// The address of the queue's `hsa_queue_t`.
    pub queue: u64,
    /// What it waited for.
    pub kind: BarrierKind,
    /// The packet type, the barrier bit and the fence scopes.
    pub header: u16,
    /// The handles of the signals that it waited on; zero where unused.
    pub dependencies: [u64; 5],
    /// The signal to decrement afterwards, or zero.
    pub completion_signal: u64,
}

/// What a [`Barrier`] waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum BarrierKind {
    /// A barrier-AND packet, which waits until every dependency is zero.
    And,
    /// A barrier-OR packet, which waits until any dependency is zero.
    Or,
    /// AMD's barrier-value packet, which waits until one signal meets a condition.
    Value,
}

/// A copy or a fill. The runtime splits a large one into several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// The GPU's index in `KFD_SIM_GPUS`.
    pub gpu: usize,
    /// The device address read, or `None` for a fill.
    pub source: Option<u64>,
    /// The device address written.
    pub destination: u64,
    /// The number of bytes; for a rectangle, from the first byte written to the last.
    pub len: u64,
}

impl Work {
    pub(crate) fn copied_from(request: &Request<'_>) -> Self {
        let gpu = request.gpu;
        let transfer = |source, destination, len| {
            Self::Transfer(Transfer {
                gpu,
                source,
                destination,
                len,
            })
        };
        match request.operation {
            Operation::Dispatch {
                queue,
                packet,
                ref kernel,
                ref arguments,
                ..
            } => Self::Dispatch(Dispatch {
                gpu,
                queue,
                kernel: String::from_utf8_lossy(kernel.get()).into_owned(),
                packet,
                arguments: arguments.get().to_vec(),
            }),
            Operation::Barrier {
                queue,
                kind,
                header,
                dependencies,
                completion_signal,
            } => Self::Barrier(Barrier {
                gpu,
                queue,
                kind,
                header,
                dependencies,
                completion_signal,
            }),
            Operation::Copy {
                source,
                destination,
                len,
            } => transfer(Some(source), destination, len),
            Operation::Fill { destination, len } => transfer(None, destination, len),
        }
    }
}
