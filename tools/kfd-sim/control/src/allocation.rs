/// A live allocation, as the driver sees it.
///
/// The runtime carves device buffers under 2 MiB out of shared blocks, and the driver sees only
/// the blocks. `HSA_DISABLE_FRAGMENT_ALLOCATOR=1` gives each buffer an allocation of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Allocation {
    /// A number that no other allocation of the process ever has. Addresses are reused.
    pub id: u64,
    /// The device address of the first byte.
    pub address: u64,
    /// The size in bytes.
    pub len: u64,
    /// Where the bytes are.
    pub kind: MemoryKind,
    /// Whether a GPU's L2 cache may keep them.
    pub caching: Caching,
    /// Whether a GPU may fetch instructions from them.
    pub is_executable: bool,
    pub(crate) gpus: u64,
}

impl Allocation {
    /// Whether the GPU at this index of `KFD_SIM_GPUS` can access the allocation.
    pub fn is_mapped_on(&self, gpu: usize) -> bool {
        gpu < 64 && self.gpus >> gpu & 1 == 1
    }
}

/// Where the bytes of an [`Allocation`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum MemoryKind {
    /// In a GPU's own memory.
    Device,
    /// In host memory, from a memory pool or pinned by `hsa_amd_memory_lock`.
    Host,
    /// In a page of doorbells or other registers.
    Registers,
}

/// How the runtime asked the driver to map an [`Allocation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Caching {
    /// Cached, and coherent only at fences.
    CoarseGrained,
    /// Coherent while a kernel runs.
    FineGrained,
    /// Fine grained, and never cached, as the host's kernarg pool is.
    Uncached,
}
