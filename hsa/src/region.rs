//! Memory regions.

use bytemuck::Pod;
use hsa_sys::{hsa_region_info_t, hsa_region_t};

use crate::attribute::{self, attributes};
use crate::call::call;
use crate::{MemoryFlags, Result, Segment};

/// Memory that an agent can reach, as the HSA standard describes it.
///
/// A region only answers questions. To allocate, use a [`MemoryPool`](crate::MemoryPool), which is
/// AMD's description of the same memory.
///
/// # Examples
///
/// ```
/// let mut regions = hsa::Runtime::get()?.first_gpu()?.regions()?;
/// let lds = regions.find(|it| it.segment().is_ok_and(|it| it == hsa::Segment::Group));
/// assert_eq!(lds.unwrap().size()?, 64 << 10);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_region_t", alias = "hsa_region_get_info")]
pub struct Region(hsa_region_t);

impl Region {
    pub(crate) fn new(raw: hsa_region_t) -> Self {
        Self(raw)
    }

    /// The native handle.
    pub fn as_raw(&self) -> hsa_region_t {
        self.0
    }

    /// The region's address space.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    #[doc(alias = "hsa_region_get_info")]
    pub fn segment(&self) -> Result<Segment> {
        self.attribute(hsa_sys::HSA_REGION_INFO_SEGMENT.0)
            .map(Segment::from_raw)
    }

    /// How the memory behaves. No flag is set outside the global segment.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
    pub fn flags(&self) -> Result<MemoryFlags> {
        self.attribute(hsa_sys::HSA_REGION_INFO_GLOBAL_FLAGS.0)
            .map(MemoryFlags::from_bits_retain)
    }

    /// Whether the runtime can allocate here.
    ///
    /// # Errors
    ///
    /// Only the [errors common to the crate](crate::Error).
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
        // SAFETY: regions live for ever, and `out` has room for any attribute.
        attribute::read(|out| unsafe {
            call!(hsa_region_get_info(self.0, hsa_region_info_t(key), out))
        })
    }
}
