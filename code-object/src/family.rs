//! The families of processors, and what sets each apart.

use crate::TargetId;

/// Processors that share a register file, a memory model and their limits.
///
/// ```
/// use amdgpu_code_object::{Family, TargetId};
///
/// let mi300: TargetId = "gfx942".parse()?;
/// assert_eq!(mi300.family(), Some(Family::Cdna3));
/// assert!(mi300.has_unified_registers() && !mi300.has_images());
/// # Ok::<(), amdgpu_code_object::ParseTargetError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// gfx6 to gfx9, but for the CDNA processors.
    Gcn,
    /// gfx908: MI100.
    Cdna1,
    /// gfx90a: MI200.
    Cdna2,
    /// gfx940 to gfx942: MI300.
    Cdna3,
    /// gfx950: MI350.
    Cdna4,
    /// gfx10.1.
    Rdna1,
    /// gfx10.3.
    Rdna2,
    /// gfx11.
    Rdna3,
    /// gfx12.0.
    Rdna4,
    /// gfx12.5.
    Gfx125,
}

/// A trait of a processor that is newer than this crate is taken from its generation.
impl TargetId {
    /// The processor's generation: 9 for `gfx90a`, 11 for `gfx1100` and `gfx11-generic`.
    /// `None` if the name does not tell.
    pub fn generation(&self) -> Option<u32> {
        Some(self.version()?.0)
    }

    /// The processor's family. `None` if the name does not tell, or the family is a newer one.
    pub fn family(&self) -> Option<Family> {
        Some(match self.version()? {
            (9, "0", "8") => Family::Cdna1,
            (9, "0", "a") => Family::Cdna2,
            (9, "4", _) => Family::Cdna3,
            (9, "5", _) => Family::Cdna4,
            (6..=9, ..) => Family::Gcn,
            (10, "1", _) => Family::Rdna1,
            (10, "3", _) => Family::Rdna2,
            (11, ..) => Family::Rdna3,
            (12, "5", _) => Family::Gfx125,
            (12, "0" | "", _) => Family::Rdna4,
            _ => return None,
        })
    }

    /// Whether the processor can run wavefronts of 32 lanes, as gfx10 and later can. Compilers
    /// default to 32 lanes there.
    pub fn has_wave32(&self) -> bool {
        self.generation() >= Some(10)
    }

    /// Whether a wave's AGPRs follow its VGPRs in one allocation, as they do from CDNA 2 on.
    pub fn has_unified_registers(&self) -> bool {
        use Family::{Cdna2, Cdna3, Cdna4};
        matches!(self.family(), Some(Cdna2 | Cdna3 | Cdna4))
    }

    /// Whether the processor has image instructions, which CDNA 3 and 4 and gfx12.5 lack.
    pub fn has_images(&self) -> bool {
        use Family::{Cdna3, Cdna4, Gfx125};
        !matches!(self.family(), Some(Cdna3 | Cdna4 | Gfx125))
    }

    /// The most work-groups that a kernel can tell apart along each axis. From gfx12 on, the IDs
    /// in y and z share one register.
    pub fn max_workgroups(&self) -> [u32; 3] {
        if self.generation() >= Some(12) {
            [u32::MAX, 1 << 16, 1 << 16]
        } else {
            [u32::MAX; 3]
        }
    }

    /// Whether the GPU's L2 cache keeps fine-grained host memory until an acquire at system scope,
    /// as it does from gfx12 on.
    pub fn caches_fine_grained_memory(&self) -> bool {
        self.generation() >= Some(12)
    }

    /// Whether the processor leaves an atomic on fine-grained host memory to its link to the host.
    /// A discrete GPU then drops any that the link lacks. CDNA 3 and 4, and gfx12 and later, do not.
    pub fn forwards_host_atomics(&self) -> bool {
        let is_spared = matches!(self.family(), Some(Family::Cdna3 | Family::Cdna4));
        !is_spared && self.generation() < Some(12)
    }

    /// The major version, the minor one and the stepping. Those that a generic name omits are empty.
    fn version(&self) -> Option<(u32, &str, &str)> {
        let mut words = self.processor().strip_prefix("gfx")?.split('-');
        let model = words.next()?;
        if self.is_generic() {
            let minor = words.next().filter(|word| *word != "generic");
            return Some((model.parse().ok()?, minor.unwrap_or_default(), ""));
        }
        let (major, rest) = model.split_at_checked(model.len().checked_sub(2)?)?;
        let (minor, stepping) = rest.split_at_checked(1)?;
        Some((major.parse().ok()?, minor, stepping))
    }
}
