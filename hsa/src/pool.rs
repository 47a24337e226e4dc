//! Memory pools.

use bytemuck::Pod;
use hsa_sys::{hsa_amd_memory_pool_info_t, hsa_amd_memory_pool_t};

use crate::attribute::{self, attributes};
use crate::call::call;
use crate::{Agent, Result};

/// The address space of a [`MemoryPool`] or [`Region`](crate::Region).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_amd_segment_t", alias = "hsa_region_segment_t")]
pub enum Segment {
    /// Memory that all work-items share. Buffers live here.
    Global,
    /// Memory that is constant while a kernel runs.
    ReadOnly,
    /// Each work-item's own memory, also called scratch.
    Private,
    /// Each work-group's own memory, also called LDS or local memory.
    Group,
    /// Another segment.
    Other,
}

impl Segment {
    /// Pools and regions number their segments alike.
    pub(crate) fn from_raw(raw: u32) -> Self {
        match hsa_sys::hsa_amd_segment_t(raw) {
            hsa_sys::HSA_AMD_SEGMENT_GLOBAL => Self::Global,
            hsa_sys::HSA_AMD_SEGMENT_READONLY => Self::ReadOnly,
            hsa_sys::HSA_AMD_SEGMENT_PRIVATE => Self::Private,
            hsa_sys::HSA_AMD_SEGMENT_GROUP => Self::Group,
            _ => Self::Other,
        }
    }
}

bitflags::bitflags! {
    /// How global memory behaves.
    ///
    /// No flag promises that atomics work between host and GPU: that depends on the link.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[doc(alias = "hsa_amd_memory_pool_global_flag_t")]
    #[doc(alias = "hsa_region_global_flag_t")]
    pub struct MemoryFlags: u32 {
        /// It can hold kernargs, the arguments of kernels.
        const KERNARG = 1;
        /// It is coherent between agents while a kernel runs.
        const FINE_GRAINED = 2;
        /// It is coherent only between kernels and copies.
        const COARSE_GRAINED = 4;
        /// It is fine grained, and the GPU's device-scope atomics act at system scope.
        const EXTENDED_FINE_GRAINED = 8;
    }
}

/// Whether an agent can use a [`MemoryPool`]'s buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_amd_memory_pool_access_t")]
pub enum PoolAccess {
    /// The agent cannot use them.
    Never,
    /// The agent can use them as soon as they are allocated.
    ByDefault,
    /// The agent can use a buffer after [`Buffer::allow_access`](crate::Buffer::allow_access).
    OnRequest,
}

/// One kind of an agent's memory, from [`Agent::memory_pools`].
///
/// [`Agent::zeroed`] and [`Agent::host_zeroed`] pick a pool for you. Pick one yourself to get
/// another kind, such as fine-grained memory on the GPU.
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::get()?.first_gpu()?;
/// for pool in gpu.memory_pools()? {
///     if pool.flags()?.contains(hsa::MemoryFlags::FINE_GRAINED) {
///         let flags = pool.zeroed::<u32>(16)?;
///         assert_eq!(flags.to_vec()?, [0; 16]);
///     }
/// }
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_amd_memory_pool_t")]
#[doc(alias = "hsa_amd_memory_pool_get_info")]
pub struct MemoryPool {
    raw: hsa_amd_memory_pool_t,
    owner: Agent,
}

impl MemoryPool {
    pub(crate) fn new(raw: hsa_amd_memory_pool_t, owner: Agent) -> Self {
        Self { raw, owner }
    }

    /// The native handle.
    pub fn as_raw(&self) -> hsa_amd_memory_pool_t {
        self.raw
    }

    /// The agent whose memory this is.
    pub fn agent(&self) -> Agent {
        self.owner
    }

    /// The pool's address space.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_amd_memory_pool_get_info")]
    pub fn segment(&self) -> Result<Segment> {
        self.attribute(hsa_sys::HSA_AMD_MEMORY_POOL_INFO_SEGMENT.0)
            .map(Segment::from_raw)
    }

    /// How the memory behaves. No flag is set outside the global segment.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    pub fn flags(&self) -> Result<MemoryFlags> {
        self.attribute(hsa_sys::HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS.0)
            .map(MemoryFlags::from_bits_retain)
    }

    /// Whether buffers can be allocated here.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    pub fn can_allocate(&self) -> Result<bool> {
        self.attribute(hsa_sys::HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED.0)
            .map(|allowed: u8| allowed != 0)
    }

    attributes! {
        /// The pool's size, in bytes.
        size: usize = HSA_AMD_MEMORY_POOL_INFO_SIZE;
        /// The largest allocation, in bytes.
        max_allocation: usize = HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE;
        /// The multiple of bytes that allocations are rounded up to.
        granule: usize = HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE;
        /// The alignment of allocations, in bytes.
        alignment: usize = HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT;
    }

    /// Whether `agent` can use this pool's buffers.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_amd_agent_memory_pool_get_info")]
    #[doc(alias = "hipDeviceCanAccessPeer")]
    pub fn access(&self, agent: Agent) -> Result<PoolAccess> {
        let access = self.attribute_for(agent, hsa_sys::HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)?;
        Ok(match hsa_sys::hsa_amd_memory_pool_access_t(access) {
            hsa_sys::HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT => PoolAccess::ByDefault,
            hsa_sys::HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT => PoolAccess::OnRequest,
            _ => PoolAccess::Never,
        })
    }

    /// Reads an attribute of the link between `agent` and the pool.
    pub(crate) fn attribute_for<T: Pod>(
        &self,
        agent: Agent,
        key: hsa_sys::hsa_amd_agent_memory_pool_info_t,
    ) -> Result<T> {
        // SAFETY: agents and pools live for ever, and `out` has room for any attribute.
        attribute::read(|out| unsafe {
            call!(hsa_amd_agent_memory_pool_get_info(
                agent.as_raw(),
                self.raw,
                key,
                out
            ))
        })
    }

    fn attribute<T: Pod>(&self, key: u32) -> Result<T> {
        let key = hsa_amd_memory_pool_info_t(key);
        // SAFETY: pools live for ever, and `out` has room for any attribute.
        attribute::read(|out| unsafe { call!(hsa_amd_memory_pool_get_info(self.raw, key, out)) })
    }
}
