//! The faults that end a process's GPU work.

use hsa_sys::hsa_agent_t;

/// A fault after which the driver runs none of the process's queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuFault {
    /// A GPU made an illegal memory access.
    #[error("GPU memory fault at address {address:#x} ({reason}); restart the process")]
    #[non_exhaustive]
    #[doc(alias = "hsa_amd_gpu_memory_fault_info_t")]
    Memory {
        /// The GPU. ROCr names no queue or kernel.
        agent: hsa_agent_t,
        /// The address, which the hardware may have rounded down to a page.
        address: u64,
        /// What was wrong with the access.
        reason: FaultReason,
    },
    /// A GPU hung or was reset. ROCr reports this from 6.0 on.
    #[error("the GPU hung or failed; see the kernel log, and restart the process")]
    #[non_exhaustive]
    #[doc(alias = "hsa_amd_gpu_hw_exception_info_t")]
    Hardware {
        /// The GPU. A reset can take linked GPUs with it.
        agent: hsa_agent_t,
    },
}

bitflags::bitflags! {
    /// The causes of a [`GpuFault::Memory`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[doc(alias = "hsa_amd_memory_fault_reason_t")]
    pub struct FaultReason: u32 {
        /// Nothing is mapped there for this GPU.
        const PAGE_NOT_PRESENT = 1;
        /// A write to read-only memory.
        const READ_ONLY = 1 << 1;
        /// A jump into memory that is not executable.
        const NOT_EXECUTABLE = 1 << 2;
        /// The memory is for the host alone.
        const HOST_ONLY = 1 << 3;
        /// An uncorrectable error in DRAM.
        const DRAM_ECC = 1 << 4;
        /// The address is not exact.
        const IMPRECISE = 1 << 5;
        /// An uncorrectable error in SRAM.
        const SRAM_ECC = 1 << 6;
        /// The GPU was reset.
        const HANG = 1 << 31;
    }
}

impl std::fmt::Display for FaultReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_empty() {
            return f.write_str("no reason given");
        }
        bitflags::parser::to_writer(self, f)
    }
}
