//! Memory regions.

use bytemuck::Pod;
use hsa_sys::{hsa_region_info_t, hsa_region_t};

use super::agent::Agent;
use super::attribute::{self, attributes};
use super::call::call;
use super::callback;
use super::error::{Result, RuntimeError};
use super::handle::lasting_handle;
use super::pool::{MemoryFlags, Segment};
use crate::common::iterate::closure_iterators;

/// Memory that an agent can reach, as the HSA standard describes it.
///
/// A [`MemoryPool`](crate::MemoryPool) is AMD's description of the same memory, and says more.
///
/// # Examples
///
/// ```
/// let mut regions = hsa::Runtime::init()?.gpus().next().unwrap().regions()?;
/// let lds = regions.find(|it| it.segment().is_ok_and(|it| it == hsa::Segment::Group));
/// assert_eq!(lds.unwrap().size()?, 64 << 10);
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_region_t", alias = "hsa_region_get_info")]
pub struct Region(hsa_region_t);

lasting_handle!(Region, hsa_region_t);

impl Agent {
    /// The memory that the agent can reach, as the HSA standard describes it.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_agent_iterate_regions")]
    pub fn regions(&self) -> Result<impl Iterator<Item = Region> + use<>> {
        // SAFETY: agents last, and `collect` pairs the visitor with its data.
        let handles = callback::collect(|visit, data| unsafe {
            call!(hsa_agent_iterate_regions(self.as_raw(), visit, data))
        })?;
        Ok(handles.into_iter().map(Region))
    }

    closure_iterators!(region: Region, regions, RuntimeError);
}

impl Region {
    /// The region's address space.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_region_get_info")]
    pub fn segment(&self) -> Result<Segment> {
        self.attribute(hsa_sys::HSA_REGION_INFO_SEGMENT.0)
            .map(Segment::from_raw)
    }

    /// How the memory behaves. No flag is set outside the global segment.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn flags(&self) -> Result<MemoryFlags> {
        self.attribute(hsa_sys::HSA_REGION_INFO_GLOBAL_FLAGS.0)
            .map(MemoryFlags::from_bits_retain)
    }

    /// Whether the runtime can allocate here.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn can_allocate(&self) -> Result<bool> {
        self.attribute(hsa_sys::HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED.0)
            .map(|allowed: u8| allowed != 0)
    }

    attributes! {
        /// The region's size, in bytes.
        size: usize = HSA_REGION_INFO_SIZE;
        /// The largest allocation, in bytes.
        max_allocation: usize = HSA_REGION_INFO_ALLOC_MAX_SIZE;
        /// The multiple of bytes that allocations are rounded up to.
        granule: usize = HSA_REGION_INFO_RUNTIME_ALLOC_GRANULE;
        /// The alignment of allocations, in bytes.
        alignment: usize = HSA_REGION_INFO_RUNTIME_ALLOC_ALIGNMENT;
    }

    fn attribute<T: Pod>(&self, key: u32) -> Result<T> {
        // SAFETY: regions last, and `out` has room for any attribute.
        attribute::read(|out| unsafe {
            call!(hsa_region_get_info(self.0, hsa_region_info_t(key), out))
        })
    }
}
