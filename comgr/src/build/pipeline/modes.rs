//! The modes in which wavefronts run.

use amdgpu_code_object::{KernelDescriptor, TargetId};

/// A local symbol in the objects that we write, whose value is their [`Modes::bits`]. The ELF
/// header does not record the modes.
pub(super) const MODES_SYMBOL: &str = "comgr.modes";

/// How a kernel's wavefronts run. Each function that the kernel calls must be compiled to suit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Modes {
    pub(super) wave64: bool,
    /// A work-group stays on one CU of a WGP, so its fences can skip a cache.
    pub(super) cu_mode: bool,
    /// A work-group may be split over CUs.
    pub(super) tg_split: bool,
}

impl Modes {
    pub(super) fn of_features(features: &str, target: &TargetId) -> Self {
        let has = |name| features.split(',').any(|feature| feature == name);
        Self {
            wave64: has("+wavefrontsize64") || !target.has_wave32(),
            cu_mode: has("+cumode") && target.has_wave32(),
            tg_split: has("+tgsplit"),
        }
    }

    pub(super) fn of_kernel(descriptor: &KernelDescriptor, target: &TargetId) -> Self {
        Self {
            wave64: descriptor.wavefront_size() == 64,
            cu_mode: target.has_wave32() && !descriptor.wgp_mode(target),
            tg_split: descriptor.tg_split(target),
        }
    }

    pub(super) fn from_bits(bits: u64) -> Self {
        Self {
            wave64: bits & 1 != 0,
            cu_mode: bits & 2 != 0,
            tg_split: bits & 4 != 0,
        }
    }

    pub(super) fn bits(self) -> u8 {
        u8::from(self.wave64) | u8::from(self.cu_mode) << 1 | u8::from(self.tg_split) << 2
    }

    /// If `caller` cannot call code of these modes, the end of a sentence that says how that code
    /// was compiled.
    pub(super) fn unfit_for(self, caller: Self) -> Option<&'static str> {
        if self.wave64 && !caller.wave64 {
            Some("for 64 lanes, not for 32")
        } else if !self.wave64 && caller.wave64 {
            Some("for 32 lanes, not for 64")
        } else if self.cu_mode && !caller.cu_mode {
            Some("with -mcumode, unlike its caller")
        } else if !self.tg_split && caller.tg_split {
            Some("without -mtgsplit, unlike its caller")
        } else {
            None
        }
    }
}
