//! Memory pools.

use std::mem::offset_of;

use bytemuck::Pod;
use hsa_sys::{hsa_amd_memory_pool_info_t, hsa_amd_memory_pool_t};

use super::agent::Agent;
use super::attribute::{self, attributes};
use super::call::call;
use super::callback;
use super::error::{Result, RuntimeError};
use crate::common::iterate::closure_iterators;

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
    pub(super) fn from_raw(raw: u32) -> Self {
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

/// Whether an agent can use a [`MemoryPool`]'s allocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_amd_memory_pool_access_t")]
pub enum PoolAccess {
    /// The agent cannot use them.
    Never,
    /// The agent can use them as soon as they are allocated.
    ByDefault,
    /// The agent can use one after [`Allocation::allow_access`](crate::Allocation::allow_access).
    OnRequest,
}

/// One kind of an agent's memory, from [`Agent::memory_pools`].
///
/// # Examples
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// let vram = gpu.find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap();
/// assert_eq!(vram.allocate(4096)?.size(), 4096);
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_amd_memory_pool_t")]
#[doc(alias = "hsa_amd_memory_pool_get_info")]
pub struct MemoryPool {
    raw: hsa_amd_memory_pool_t,
    owner: Agent,
}

impl Agent {
    /// The pools of this agent's own memory.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_agent_iterate_memory_pools")]
    pub fn memory_pools(&self) -> Result<impl Iterator<Item = MemoryPool> + use<>> {
        let owner = *self;
        // SAFETY: agents last, and `collect` pairs the visitor with its data.
        let handles = callback::collect(|visit, data| unsafe {
            call!(hsa_amd_agent_iterate_memory_pools(
                self.as_raw(),
                visit,
                data
            ))
        })?;
        Ok(handles
            .into_iter()
            .map(move |raw| MemoryPool { raw, owner }))
    }

    closure_iterators!(memory_pool: MemoryPool, memory_pools, RuntimeError);

    /// The agent's first pool of global memory that allows allocation and has all of `flags`.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn find_pool(&self, flags: MemoryFlags) -> Result<Option<MemoryPool>> {
        for pool in self.memory_pools()? {
            if pool.segment()? == Segment::Global
                && pool.can_allocate()?
                && pool.flags()?.contains(flags)
            {
                return Ok(Some(pool));
            }
        }
        Ok(None)
    }

    /// The most bytes of LDS that a work-group can have. It is 0 for an agent that is not a GPU.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "sharedMemPerBlock", alias = "CL_DEVICE_LOCAL_MEM_SIZE")]
    pub fn max_group_memory(&self) -> Result<usize> {
        for pool in self.memory_pools()? {
            if pool.segment()? == Segment::Group {
                return pool.size();
            }
        }
        Ok(0)
    }
}

impl MemoryPool {
    /// The pool with this C handle, if an agent has one.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn from_raw(raw: hsa_amd_memory_pool_t) -> Result<Option<Self>> {
        for agent in Agent::discover()? {
            if let Some(pool) = agent.memory_pools()?.find(|pool| pool.raw == raw) {
                return Ok(Some(pool));
            }
        }
        Ok(None)
    }

    /// The C handle.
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
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_memory_pool_get_info")]
    pub fn segment(&self) -> Result<Segment> {
        self.attribute(hsa_sys::HSA_AMD_MEMORY_POOL_INFO_SEGMENT.0)
            .map(Segment::from_raw)
    }

    /// How the memory behaves. No flag is set outside the global segment.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn flags(&self) -> Result<MemoryFlags> {
        self.attribute(hsa_sys::HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS.0)
            .map(MemoryFlags::from_bits_retain)
    }

    /// Whether memory can be allocated here.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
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

    /// Whether `agent` can use this pool's allocations.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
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

    /// Whether the link between `agent` and this pool carries 64-bit atomics. Over PCIe those are
    /// only add, swap and compare-and-swap.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn has_atomics_from(&self, agent: Agent) -> Result<bool> {
        use hsa_sys::hsa_amd_memory_pool_link_info_t as Link;

        let hops: u32 =
            self.attribute_for(agent, hsa_sys::HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS)?;
        if hops == 0 {
            return Ok(true);
        }
        let link: [u8; size_of::<Link>()] =
            self.attribute_for(agent, hsa_sys::HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO)?;
        Ok(link[offset_of!(Link, atomic_support_64bit)] != 0)
    }

    /// Reads an attribute of the link between `agent` and the pool.
    fn attribute_for<T: Pod>(
        &self,
        agent: Agent,
        key: hsa_sys::hsa_amd_agent_memory_pool_info_t,
    ) -> Result<T> {
        // SAFETY: agents and pools last, and `out` has room for any attribute.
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
        // SAFETY: pools last, and `out` has room for any attribute.
        attribute::read(|out| unsafe { call!(hsa_amd_memory_pool_get_info(self.raw, key, out)) })
    }
}
