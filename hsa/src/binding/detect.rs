//! Finding out which features are there.

use super::attribute;
use super::error::{Result, RuntimeError};
use super::feature::Feature;
use super::release::Release;
use super::runtime::Runtime;

impl Feature {
    fn is_supported(self) -> bool {
        let key = match self {
            Self::VirtualMemory => hsa_sys::HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED,
            Self::DmaBuf => hsa_sys::HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED,
            Self::Svm => hsa_sys::HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED,
            Self::SamplerAxes => return Release::loaded().samplers_filter_mipmaps().is_some(),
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

impl Runtime {
    /// Whether the loaded release and the driver both have `feature`.
    pub fn supports(&self, feature: Feature) -> bool {
        feature.is_supported()
    }
}
