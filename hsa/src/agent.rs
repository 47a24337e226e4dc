//! Agents: the CPUs and GPUs that the runtime knows.

use std::fmt;
use std::hash::{Hash, Hasher};

use amdgpu_code_object::TargetId;
use bytemuck::Pod;
use hsa_sys::{hsa_agent_info_t, hsa_agent_t};
use once_cell::sync::OnceCell;

use crate::attribute::{self, attributes};
use crate::call::call;
use crate::callback::{self, closure_iterators};
use crate::{Error, Isa, MemoryFlags, MemoryPool, Region, Result, Runtime, Segment};

/// What kind of device an [`Agent`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "hsa_device_type_t")]
pub enum DeviceKind {
    /// The cores and memory of one NUMA node.
    Cpu,
    /// A GPU.
    Gpu,
    /// Another accelerator, such as an AI engine.
    Other,
}

/// A CPU or a GPU: what HIP and OpenCL call a device.
///
/// Get one from the [`Runtime`]. It makes [buffers](Self::zeroed), [executables](Self::load),
/// [queues](Self::queue) and [images](Self::image). An agent is a small handle that stays valid
/// until the process ends.
///
/// # Examples
///
/// ```
/// let gpu = hsa::Runtime::get()?.first_gpu()?;
/// println!("{} runs code for {}", gpu.product_name()?, gpu.target()?);
/// gpu.for_each_memory_pool(|pool| println!("{:?} bytes", pool.size()))?;
/// assert_eq!(gpu.target()?.processor(), gpu.name()?);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias = "hsa_agent_t", alias = "hsa_agent_get_info")]
#[doc(alias = "hipDeviceProp_t", alias = "hipGetDeviceProperties")]
#[doc(alias = "cl_device_id", alias = "clGetDeviceInfo")]
pub struct Agent(&'static Record);

struct Record {
    raw: hsa_agent_t,
    kind: DeviceKind,
    /// The set that holds only this GPU. It is empty for other kinds of agent.
    as_set: GpuSet,
    own_pool: OnceCell<MemoryPool>,
    host_pool: OnceCell<MemoryPool>,
}

/// A set of GPUs. The driver numbers at most 128 of them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GpuSet(u128);

impl GpuSet {
    pub(crate) const ALL: Self = Self(u128::MAX);

    #[inline]
    pub(crate) fn contains(self, agent: Agent) -> bool {
        self.0 & agent.0.as_set.0 != 0
    }

    pub(crate) fn with(self, agent: Agent) -> Self {
        Self(self.0 | agent.0.as_set.0)
    }
}

impl Agent {
    pub(crate) fn discover() -> Result<Vec<Self>> {
        // SAFETY: `collect` pairs the visitor with its data.
        let handles =
            callback::collect(|visit, data| unsafe { call!(hsa_iterate_agents(visit, data)) })?;
        let mut next_gpu = 1u128;
        let describe = |raw| {
            let device = attribute_of(raw, hsa_sys::HSA_AGENT_INFO_DEVICE.0)?;
            let (kind, bit) = match hsa_sys::hsa_device_type_t(device) {
                hsa_sys::HSA_DEVICE_TYPE_CPU => (DeviceKind::Cpu, 0),
                hsa_sys::HSA_DEVICE_TYPE_GPU => {
                    let bit = next_gpu;
                    next_gpu <<= 1;
                    (DeviceKind::Gpu, bit)
                }
                _ => (DeviceKind::Other, 0),
            };
            Ok(Self(Box::leak(Box::new(Record {
                raw,
                kind,
                as_set: GpuSet(bit),
                own_pool: OnceCell::new(),
                host_pool: OnceCell::new(),
            }))))
        };
        handles.into_iter().map(describe).collect()
    }

    pub(crate) fn find(raw: hsa_agent_t) -> Option<Self> {
        Runtime::started()?
            .agents()
            .find(|agent| agent.0.raw == raw)
    }

    /// The native handle.
    pub fn as_raw(&self) -> hsa_agent_t {
        self.0.raw
    }

    /// Whether this is a CPU or a GPU.
    pub fn kind(&self) -> DeviceKind {
        self.0.kind
    }

    /// The processor's name, such as `gfx1100`.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_agent_get_info")]
    pub fn name(&self) -> Result<String> {
        self.text(hsa_sys::HSA_AGENT_INFO_NAME.0)
    }

    /// The vendor's name.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    pub fn vendor_name(&self) -> Result<String> {
        self.text(hsa_sys::HSA_AGENT_INFO_VENDOR_NAME.0)
    }

    /// The name that the product is sold under.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hipDeviceGetName")]
    pub fn product_name(&self) -> Result<String> {
        self.text(hsa_sys::HSA_AMD_AGENT_INFO_PRODUCT_NAME.0)
    }

    /// The identifier that `ROCR_VISIBLE_DEVICES` takes. It ends in `-XX` if the device has none.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    pub fn uuid(&self) -> Result<String> {
        self.text(hsa_sys::HSA_AMD_AGENT_INFO_UUID.0)
    }

    attributes! {
        /// The driver's number for this device.
        node: u32 = HSA_AGENT_INFO_NODE;
        /// The PCI device ID.
        chip_id: u32 = HSA_AMD_AGENT_INFO_CHIP_ID;
        /// The PCI domain.
        pci_domain: u32 = HSA_AMD_AGENT_INFO_DOMAIN;
        /// The PCI bus, device and function, packed into 8, 5 and 3 bits.
        pci_bdf: u32 = HSA_AMD_AGENT_INFO_BDFID;
        /// The number of compute units, or of a CPU's cores.
        compute_units: u32 = HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT;
        /// The number of SIMD units in a compute unit.
        simds_per_compute_unit: u32 = HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU;
        /// The number of shader engines.
        shader_engines: u32 = HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES;
        /// How many wavefronts a compute unit holds at once.
        max_waves_per_compute_unit: u32 = HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU;
        /// The highest clock frequency, in MHz.
        max_clock_mhz: u32 = HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY;
        /// The size of a cache line, in bytes.
        cache_line_size: u32 = HSA_AMD_AGENT_INFO_CACHELINE_SIZE;
        /// The bytes of data cache at levels 1 to 4, with 0 for a level that is not there. For a
        /// CPU, ROCr reports 1024 times the true size.
        cache_sizes: [u32; 4] = HSA_AGENT_INFO_CACHE_SIZE;
        /// The number of work-items in a wavefront.
        #[doc(alias = "warpSize")]
        wavefront_size: u32 = HSA_AGENT_INFO_WAVEFRONT_SIZE;
        /// The most work-items in a work-group.
        max_workgroup_size: u32 = HSA_AGENT_INFO_WORKGROUP_MAX_SIZE;
        /// The most work-items along each axis of a work-group.
        max_workgroup_dimensions: [u16; 3] = HSA_AGENT_INFO_WORKGROUP_MAX_DIM;
        /// The most work-items in a grid, capped at `u32::MAX`. [`Isa::max_grid_size`] has 64 bits.
        max_grid_size: u32 = HSA_AGENT_INFO_GRID_MAX_SIZE;
        /// The most work-items along each axis of a grid.
        ///
        /// From 7.0 on, ROCr reports HIP's lower limits here. A launch can still have up to
        /// `u32::MAX` work-items along each axis.
        max_grid_dimensions: [u32; 3] = HSA_AGENT_INFO_GRID_MAX_DIM;
        /// The most queues that can exist at once.
        max_queues: u32 = HSA_AGENT_INFO_QUEUES_MAX;
        /// The fewest packets that a queue can hold.
        min_queue_size: u32 = HSA_AGENT_INFO_QUEUE_MIN_SIZE;
        /// The most packets that a queue can hold.
        max_queue_size: u32 = HSA_AGENT_INFO_QUEUE_MAX_SIZE;
    }

    /// The most bytes of LDS that a work-group can have. It is 0 for an agent that is not a GPU.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "sharedMemPerBlock", alias = "CL_DEVICE_LOCAL_MEM_SIZE")]
    pub fn max_group_memory(&self) -> Result<usize> {
        for pool in self.memory_pools()? {
            if pool.segment()? == Segment::Group {
                return pool.size();
            }
        }
        Ok(0)
    }

    /// The target to compile for, with this GPU's `xnack` and `sramecc` settings.
    ///
    /// # Errors
    ///
    /// [`Error::NotAGpu`] for any other agent, and [`Error::UnknownIsa`] if the name that ROCr
    /// gives is not a target ID.
    #[doc(alias = "gcnArchName")]
    pub fn target(&self) -> Result<TargetId> {
        self.require_gpu()?;
        self.isas()?.next().ok_or(Error::NotAGpu)?.target()
    }

    /// The instruction sets that a GPU runs: its own, then any generic one. A CPU has none.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_agent_iterate_isas")]
    pub fn isas(&self) -> Result<impl Iterator<Item = Isa> + use<>> {
        // A CPU's only entry would be a null handle.
        let handles = if self.kind() == DeviceKind::Gpu {
            // SAFETY: agents live for ever, and `collect` pairs the visitor with its data.
            callback::collect(|visit, data| unsafe {
                call!(hsa_agent_iterate_isas(self.0.raw, visit, data))
            })?
        } else {
            Vec::new()
        };
        Ok(handles.into_iter().map(Isa::new))
    }

    /// The pools of this agent's own memory, from which buffers are allocated.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_amd_agent_iterate_memory_pools")]
    pub fn memory_pools(&self) -> Result<impl Iterator<Item = MemoryPool> + use<>> {
        let owner = *self;
        // SAFETY: agents live for ever, and `collect` pairs the visitor with its data.
        let handles = callback::collect(|visit, data| unsafe {
            call!(hsa_amd_agent_iterate_memory_pools(self.0.raw, visit, data))
        })?;
        Ok(handles
            .into_iter()
            .map(move |raw| MemoryPool::new(raw, owner)))
    }

    /// The memory that the agent can reach, as the HSA standard describes it.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_agent_iterate_regions")]
    pub fn regions(&self) -> Result<impl Iterator<Item = Region> + use<>> {
        // SAFETY: agents live for ever, and `collect` pairs the visitor with its data.
        let handles = callback::collect(|visit, data| unsafe {
            call!(hsa_agent_iterate_regions(self.0.raw, visit, data))
        })?;
        Ok(handles.into_iter().map(Region::new))
    }

    closure_iterators!(isa: Isa, isas);
    closure_iterators!(memory_pool: MemoryPool, memory_pools);
    closure_iterators!(region: Region, regions);

    pub(crate) fn require_gpu(&self) -> Result<()> {
        match self.kind() {
            DeviceKind::Gpu => Ok(()),
            _ => Err(Error::NotAGpu),
        }
    }

    /// The pool for this agent's own buffers. An APU may have none, and then uses host memory.
    pub(crate) fn own_pool(&self) -> Result<MemoryPool> {
        let find = || match self.pool_with(MemoryFlags::COARSE_GRAINED)? {
            Some(pool) => Ok(pool),
            None => self.host_pool(),
        };
        self.0.own_pool.get_or_try_init(find).copied()
    }

    /// Coherent host memory near this agent.
    pub(crate) fn host_pool(&self) -> Result<MemoryPool> {
        let find = || self.host_pool_with(MemoryFlags::FINE_GRAINED);
        self.0.host_pool.get_or_try_init(find).copied()
    }

    pub(crate) fn host_pool_with(&self, flags: MemoryFlags) -> Result<MemoryPool> {
        let nearest = match self.kind() {
            DeviceKind::Cpu => Some(*self),
            // Older releases do not know the attribute.
            _ => (self
                .attribute(hsa_sys::HSA_AMD_AGENT_INFO_NEAREST_CPU.0)
                .ok())
            .and_then(|handle| Self::find(hsa_agent_t { handle })),
        };
        for cpu in nearest.into_iter().chain(Runtime::get()?.cpus()) {
            if let Some(pool) = cpu.pool_with(flags)? {
                return Ok(pool);
            }
        }
        Err(Error::UnsuitablePool)
    }

    fn pool_with(&self, flags: MemoryFlags) -> Result<Option<MemoryPool>> {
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

    pub(crate) fn attribute<T: Pod>(&self, key: u32) -> Result<T> {
        attribute_of(self.0.raw, key)
    }

    /// Reads a name. ROCr has 64 bytes for it, and clears only 63 of them.
    fn text(&self, key: u32) -> Result<String> {
        // SAFETY: agents live for ever, and `out` has room for any attribute.
        attribute::text(64, |out| unsafe {
            call!(hsa_agent_get_info(self.0.raw, hsa_agent_info_t(key), out))
        })
    }
}

fn attribute_of<T: Pod>(agent: hsa_agent_t, key: u32) -> Result<T> {
    // SAFETY: the handle came from ROCr, and `out` has room for any attribute.
    attribute::read(|out| unsafe { call!(hsa_agent_get_info(agent, hsa_agent_info_t(key), out)) })
}

impl PartialEq for Agent {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Agent {}

impl Hash for Agent {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.raw.hash(state);
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("kind", &self.0.kind)
            .field("handle", &format_args!("{:#x}", self.0.raw.handle))
            .finish()
    }
}
