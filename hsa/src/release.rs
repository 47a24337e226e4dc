//! What differs between ROCr releases. No other module looks at a version.
//!
//! Most differences need no switch, because one way works everywhere: queues are pooled rather
//! than destroyed, and a kernel's stack use and argument alignment are read from its code object.

use hsa_sys::{HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR, HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR};

use crate::attribute;

/// The behaviour of the loaded release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    /// The newest code object version that the loader is known to take, if it has a limit.
    pub(crate) newest_code_object: Option<u32>,
    /// Whether `hsa_amd_signal_wait_any` is safe to call. From 6.4 on, it stores the signal's value
    /// at the signal's index in a vector that has one element. From 7.0 on, a timeout also makes it
    /// index a vector with -1.
    pub(crate) wait_any_is_sound: bool,
}

impl Release {
    pub(crate) fn detect() -> Self {
        let major = attribute::of_system(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR);
        let minor = attribute::of_system(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR);
        Self::with_extension_version(major.ok().zip(minor.ok()))
    }

    /// The version of AMD's extension is 1.4 in ROCm 6.1 and 1.7 in 6.4. Releases before 6.1 do not
    /// report it.
    fn with_extension_version(version: Option<(u16, u16)>) -> Self {
        let version = version.unwrap_or((1, 0));
        Self {
            newest_code_object: (version <= (1, 4)).then_some(5),
            wait_any_is_sound: version < (1, 7),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Release;

    #[test]
    fn wait_any_is_avoided_from_6_4_on() {
        let sound = |version| Release::with_extension_version(version).wait_any_is_sound;
        assert!(sound(None) && sound(Some((1, 6))));
        assert!(!sound(Some((1, 7))) && !sound(Some((1, 11))) && !sound(Some((2, 0))));
    }
}
