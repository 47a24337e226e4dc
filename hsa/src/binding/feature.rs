//! What only some releases and drivers can do.

use std::fmt;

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
    /// Samplers that address each axis in its own way.
    SamplerAxes,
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
            Self::SamplerAxes => {
                "addressing by axis, which needs ROCm 6.4 to 7.2, or 7.15 and later"
            }
            Self::CuMaskQuery => {
                "a true report of a queue's compute units, which ROCr 7 gets wrong"
            }
        })
    }
}
