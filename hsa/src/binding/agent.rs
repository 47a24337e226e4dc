//! Agents: the CPUs and GPUs that the runtime knows.

use bytemuck::Pod;
use hsa_sys::{hsa_agent_info_t, hsa_agent_t};

use super::attribute::{self, attributes};
use super::call::call;
use super::error::{Result, RuntimeError};
use super::{callback, lease};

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
/// Get one from the [`Runtime`](crate::Runtime). It is a small handle that stays valid as long as
/// the runtime runs.
///
/// # Examples
///
/// ```
/// for gpu in hsa::Runtime::init()?.gpus() {
///     println!("{} is a {}", gpu.product_name()?, gpu.name()?);
///     gpu.for_each_memory_pool(|pool| println!("{:?} bytes", pool.size()))?;
///     assert_eq!(hsa::Agent::from_raw(gpu.as_raw())?, Some(gpu));
/// }
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_agent_t", alias = "hsa_agent_get_info")]
#[doc(alias = "hipDeviceProp_t", alias = "hipGetDeviceProperties")]
#[doc(alias = "cl_device_id", alias = "clGetDeviceInfo")]
pub struct Agent {
    raw: hsa_agent_t,
    kind: DeviceKind,
    ordinal: u32,
    /// A tool outlives the runtime if its program stops and starts it.
    start: u16,
}

impl Agent {
    pub(super) fn discover() -> Result<Vec<Self>> {
        let _running = lease::hold()?;
        // SAFETY: `collect` pairs the visitor with its data.
        let handles =
            callback::collect(|visit, data| unsafe { call!(hsa_iterate_agents(visit, data)) })?;
        let mut counts = [0; 3];
        let describe = |raw| {
            let device = attribute_of(raw, hsa_sys::HSA_AGENT_INFO_DEVICE.0)?;
            let kind = match hsa_sys::hsa_device_type_t(device) {
                hsa_sys::HSA_DEVICE_TYPE_CPU => DeviceKind::Cpu,
                hsa_sys::HSA_DEVICE_TYPE_GPU => DeviceKind::Gpu,
                _ => DeviceKind::Other,
            };
            let ordinal = counts[kind as usize];
            counts[kind as usize] += 1;
            Ok(Self {
                raw,
                kind,
                ordinal,
                start: lease::start(),
            })
        };
        handles.into_iter().map(describe).collect()
    }

    /// The agent with this C handle, if the runtime has one.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn from_raw(raw: hsa_agent_t) -> Result<Option<Self>> {
        Ok(Self::discover()?.into_iter().find(|agent| agent.raw == raw))
    }

    /// The C handle. That of a [stale](Self::is_stale) agent is null, which ROCr refuses.
    pub fn as_raw(&self) -> hsa_agent_t {
        if self.is_stale() {
            return hsa_agent_t::default();
        }
        self.raw
    }

    /// Whether a [tool](mod@crate::tool)'s program has restarted the runtime since this was found.
    pub fn is_stale(&self) -> bool {
        self.start != lease::start()
    }

    /// Whether this is a CPU or a GPU.
    #[inline]
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// The agent's position among ROCr's agents of its kind, from 0.
    #[inline]
    pub fn ordinal(&self) -> usize {
        self.ordinal as usize
    }

    /// The processor's name, such as `gfx1100`.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_agent_get_info")]
    pub fn name(&self) -> Result<String> {
        self.text(hsa_sys::HSA_AGENT_INFO_NAME.0)
    }

    /// The vendor's name.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn vendor_name(&self) -> Result<String> {
        self.text(hsa_sys::HSA_AGENT_INFO_VENDOR_NAME.0)
    }

    /// The name that the product is sold under.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hipDeviceGetName")]
    pub fn product_name(&self) -> Result<String> {
        self.text(hsa_sys::HSA_AMD_AGENT_INFO_PRODUCT_NAME.0)
    }

    /// The identifier that `ROCR_VISIBLE_DEVICES` takes. It ends in `-XX` if the device has none.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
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
        /// The number of dies (XCCs) that the compute units are spread over.
        dies: u32 = HSA_AMD_AGENT_INFO_NUM_XCC;
        /// How many compute units a cooperative launch can count on.
        cooperative_compute_units: u32 = HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT;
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
        /// The most work-items in a grid, capped at `u32::MAX`. Its ISA has the figure in 64 bits.
        max_grid_size: u32 = HSA_AGENT_INFO_GRID_MAX_SIZE;
        /// The most work-items along each axis of a grid.
        ///
        /// From 7.0 on, ROCr reports HIP's lower limits here. A launch can still have up to
        /// `u32::MAX` work-items along each axis.
        max_grid_dimensions: [u32; 3] = HSA_AGENT_INFO_GRID_MAX_DIM;
        /// The most queues that ROCr claims to allow at once. The driver may allow fewer.
        max_queues: u32 = HSA_AGENT_INFO_QUEUES_MAX;
        /// The fewest packets that a queue can hold.
        min_queue_size: u32 = HSA_AGENT_INFO_QUEUE_MIN_SIZE;
        /// The most packets that a queue can hold.
        max_queue_size: u32 = HSA_AGENT_INFO_QUEUE_MAX_SIZE;
    }

    /// How many bytes of this GPU's memory the driver could allocate now, to any process.
    ///
    /// ROCr carves allocations under 2 MiB out of blocks that it keeps, so those may not change the
    /// figure.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] for any other agent, and [`RuntimeError::Call`] on ROCm 5.2, which
    /// lacks the attribute.
    #[doc(alias = "hipMemGetInfo", alias = "HSA_AMD_AGENT_INFO_MEMORY_AVAIL")]
    pub fn free_memory(&self) -> Result<usize> {
        self.require_gpu()?;
        self.attribute(hsa_sys::HSA_AMD_AGENT_INFO_MEMORY_AVAIL.0)
    }

    /// Whether a GPU keeps fine-grained memory coherent with the host, as it does unless told not to.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] for any other agent.
    #[doc(alias = "hsa_amd_coherency_get_type")]
    pub fn is_coherent(&self) -> Result<bool> {
        let mut kind = hsa_sys::HSA_AMD_COHERENCY_TYPE_COHERENT;
        // SAFETY: agents last.
        unsafe { call!(hsa_amd_coherency_get_type(self.as_raw(), &mut kind)) }?;
        Ok(kind == hsa_sys::HSA_AMD_COHERENCY_TYPE_COHERENT)
    }

    /// Sets [that](Self::is_coherent). Only Kaveri APUs act on it.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if the agent is no GPU.
    ///
    /// # Safety
    ///
    /// No other thread asks or sets it meanwhile, and no work relies on coherence that this ends.
    #[doc(alias = "hsa_amd_coherency_set_type")]
    pub unsafe fn set_coherent(&self, is_coherent: bool) -> Result<()> {
        let kind = if is_coherent {
            hsa_sys::HSA_AMD_COHERENCY_TYPE_COHERENT
        } else {
            hsa_sys::HSA_AMD_COHERENCY_TYPE_NONCOHERENT
        };
        // SAFETY: agents last, and the caller vouches for the rest.
        unsafe { call!(hsa_amd_coherency_set_type(self.as_raw(), kind)) }
    }

    /// The CPU whose memory is nearest to this agent, if the release says.
    pub fn nearest_cpu(&self) -> Option<Self> {
        if self.kind == DeviceKind::Cpu {
            return Some(*self);
        }
        let handle = self.attribute(hsa_sys::HSA_AMD_AGENT_INFO_NEAREST_CPU.0);
        Self::from_raw(hsa_agent_t {
            handle: handle.ok()?,
        })
        .ok()?
    }

    /// Checks that this is a GPU.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] if it is not.
    pub fn require_gpu(&self) -> Result<()> {
        match self.kind {
            DeviceKind::Gpu => Ok(()),
            _ => Err(RuntimeError::NotAGpu),
        }
    }

    pub(super) fn attribute<T: Pod>(&self, key: u32) -> Result<T> {
        let _running = lease::hold()?;
        attribute_of(self.as_raw(), key)
    }

    /// Reads a name. ROCr has 64 bytes for it, and clears only 63 of them.
    fn text(&self, key: u32) -> Result<String> {
        // SAFETY: agents live as long as the runtime, and `out` has room for any attribute.
        attribute::text(64, |out| unsafe {
            call!(hsa_agent_get_info(
                self.as_raw(),
                hsa_agent_info_t(key),
                out
            ))
        })
    }
}

fn attribute_of<T: Pod>(agent: hsa_agent_t, key: u32) -> Result<T> {
    // SAFETY: the handle came from ROCr, and `out` has room for any attribute.
    attribute::read(|out| unsafe { call!(hsa_agent_get_info(agent, hsa_agent_info_t(key), out)) })
}
