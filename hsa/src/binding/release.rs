//! What differs between ROCr releases. No other module looks at a version.

use hsa_sys::{HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR, HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR};
use once_cell::sync::OnceCell;

use super::{attribute, table};

/// The traits of the loaded ROCr that a runtime must work around, from
/// [`Runtime::release`](crate::Runtime::release).
///
/// ```
/// let release = hsa::Runtime::init()?.release();
/// assert!(release.newest_code_object().is_none_or(|newest| newest >= 5));
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    /// The version of AMD's extension, which ROCr reports from 6.1 on.
    extension: (u16, u16),
}

impl Release {
    // The first two report no version, so they get one below all that are reported.
    const ROCM_5: Self = Self::with_extension(0, 5);
    const ROCM_6_0: Self = Self::with_extension(0, 6);
    const ROCM_6_1: Self = Self::with_extension(1, 4);
    const ROCM_6_4: Self = Self::with_extension(1, 7);

    const fn with_extension(major: u16, minor: u16) -> Self {
        let extension = (major, minor);
        Self { extension }
    }

    /// The runtime must have started.
    pub(super) fn loaded() -> Self {
        static LOADED: OnceCell<Release> = OnceCell::new();
        *LOADED.get_or_init(|| {
            let major = attribute::of_system(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR);
            let minor = attribute::of_system(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR);
            let has_vmem =
                table::installed().is_some_and(|it| !it.missing().contains(&"hsa_amd_vmem_map"));
            match (major, minor) {
                (Ok(major), Ok(minor)) => Self::with_extension(major, minor),
                _ if has_vmem => Self::ROCM_6_0,
                _ => Self::ROCM_5,
            }
        })
    }

    /// The newest code object version that the loader takes, if it is known to have a limit.
    pub fn newest_code_object(self) -> Option<u32> {
        (self.extension <= Self::ROCM_6_1.extension).then_some(5)
    }

    /// Whether `hsa_queue_destroy` is sound, so that dropping a
    /// [`HardwareQueue`](crate::HardwareQueue) frees all of it.
    ///
    /// ROCr 5 can miss its wake-up in that call. From 6.1 until version 1.31 of AMD's extension, it
    /// leaves a dangling pointer in a list that it walks when memory runs out.
    pub fn destroys_queues(self) -> bool {
        self == Self::ROCM_6_0 || self.extension >= (1, 31)
    }

    /// Whether the last `hsa_shut_down` is sound. In ROCr 6.1 it locks a mutex that it has freed, if
    /// a GPU has ever had a queue.
    pub fn shuts_down(self) -> bool {
        self != Self::ROCM_6_1
    }

    /// Whether a [handler](crate::SignalRef::on_value) can keep ROCr from reporting a memory fault.
    ///
    /// Up to 6.1 one thread does both. It looks for no fault while it spins, as it may when a
    /// signal has a second waiter, or no interrupt.
    pub fn handlers_can_hide_faults(self) -> bool {
        self.extension <= Self::ROCM_6_1.extension
    }

    /// Whether a GPU can be given virtual memory that lies in another. ROCr 6.0 maps it for the
    /// owner, whichever GPU is named.
    pub fn maps_virtual_memory_for_peers(self) -> bool {
        self.extension > Self::ROCM_6_0.extension
    }

    /// Whether GPUs can execute memory that was allocated without
    /// [`EXECUTABLE`](crate::AllocationFlags::EXECUTABLE), a flag that ROCr 6.4 brought.
    pub fn executes_all_memory(self) -> bool {
        self.extension < Self::ROCM_6_4.extension
    }

    /// Whether `hsa_ext_sampler_descriptor_v2_t` has a filter for mipmaps before its address modes.
    /// It gained one somewhere between 7.2 and 7.15. This is `None` for those, and before 6.4.
    pub(super) fn samplers_filter_mipmaps(self) -> Option<bool> {
        let is_new = self.extension >= (1, 29);
        let is_old = (Self::ROCM_6_4.extension..=(1, 15)).contains(&self.extension);
        (is_old || is_new).then_some(is_new)
    }

    /// ROCr 7 does not keep its record of a queue's mask up to date, and with `HSA_CU_MASK` can
    /// abort for lack of one.
    pub(super) fn reports_cu_masks(self) -> bool {
        self.extension <= Self::ROCM_6_4.extension
    }

    /// Up to 6.4, the dma-buf transport keeps an exported size in an `int`. If that is negative, the
    /// importer waits for ever.
    pub(super) fn exports_any_size(self) -> bool {
        self.extension > Self::ROCM_6_4.extension
    }

    /// Whether the dma-buf transport drops its record of an export when that is freed.
    pub(super) fn forgets_freed_exports(self) -> bool {
        self.extension >= (1, 29)
    }

    /// From 6.4 on, `hsa_amd_signal_wait_any` stores the signal's value at the signal's index in a
    /// vector that has one element. From 7.0 on, a timeout also makes it index a vector with -1.
    pub(super) fn wait_any_is_sound(self) -> bool {
        self.extension < Self::ROCM_6_4.extension
    }
}

#[cfg(test)]
mod tests {
    use super::Release;

    #[test]
    fn unsound_calls_are_avoided_where_they_are_unsound() {
        let [v6_3, v7_2, nightly] = [6, 14, 31].map(|minor| Release::with_extension(1, minor));
        let [v5, v6_0, v6_1] = [Release::ROCM_5, Release::ROCM_6_0, Release::ROCM_6_1];
        let all = [v5, v6_0, v6_1, v6_3, Release::ROCM_6_4, v7_2, nightly];
        let [waits, destroys] = [Release::wait_any_is_sound, Release::destroys_queues]
            .map(|is_sound| all.map(is_sound).map(u8::from));
        assert_eq!(waits, [1, 1, 1, 1, 0, 0, 0]);
        assert_eq!(destroys, [0, 1, 0, 0, 0, 0, 1]);
    }
}
