//! What only some releases and drivers can do.

use std::fmt;

use super::attribute;
use super::error::{Result, RuntimeError};
use super::release::Release;
use super::runtime::Runtime;

/// A part of the API that only some releases or drivers have.
///
/// ```
/// let can_grow = hsa::Runtime::init()?.supports(hsa::Feature::VirtualMemory);
/// # assert!(can_grow);
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// Reserving addresses, and mapping memory into them.
    VirtualMemory,
    /// Exporting memory as a dma-buf.
    DmaBuf,
    /// Shared virtual memory: pages of the host's that can migrate to a GPU.
    Svm,
    /// Reading a queue's mask of compute units back.
    CuMaskQuery,
}

impl Feature {
    fn is_supported(self) -> bool {
        let key = match self {
            Self::VirtualMemory => hsa_sys::HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED,
            Self::DmaBuf => hsa_sys::HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED,
            Self::Svm => hsa_sys::HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED,
            Self::CuMaskQuery => return Release::loaded().reports_cu_masks(),
        };
        attribute::of_system(key).is_ok_and(|supported: u8| supported != 0)
    }

    pub(super) fn require(self) -> Result<()> {
        super::process::check_gpus_run()?;
        Runtime::ensure_started()?;
        (self.is_supported().then_some(())).ok_or(RuntimeError::Unsupported(self))
    }
}

/// Names the feature, and what it needs.
impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::VirtualMemory => {
                "virtual memory, which needs ROCm 6.0 and a driver with KFD 1.15"
            }
            Self::DmaBuf => "dma-buf export, which needs ROCm 5.6 and a driver with KFD 1.12",
            Self::Svm => "shared virtual memory, which needs a kernel with CONFIG_HSA_AMD_SVM",
            Self::CuMaskQuery => {
                "a true report of a queue's compute units, which ROCr 7 gets wrong"
            }
        })
    }
}

impl Runtime {
    /// Whether the loaded release and the driver both have `feature`.
    pub fn supports(&self, feature: Feature) -> bool {
        feature.is_supported()
    }
}
