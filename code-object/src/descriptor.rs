use crate::elf::Elf;
use crate::{Family, Result, Symbol, TargetId};

/// The 64 bytes that the GPU reads to start a kernel, named by the kernel's `.kd` symbol.
///
/// ```
/// # let bytes = samples::code_for_gfx90a();
/// let object = amdgpu_code_object::CodeObject::parse(&bytes)?;
/// let descriptor = object.descriptor("saxpy")?.unwrap();
/// assert_eq!(descriptor.group_segment_fixed_size(), 0); // no LDS
/// # Ok::<(), amdgpu_code_object::Error>(())
/// ```
#[doc(alias = "kernel_descriptor_t")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelDescriptor([u8; 64]);

impl KernelDescriptor {
    /// Wraps a descriptor's bytes.
    pub fn from_bytes(bytes: [u8; 64]) -> Self {
        Self(bytes)
    }

    /// The descriptor's bytes.
    pub fn as_bytes(&self) -> &[u8; 64] {
        &self.0
    }

    /// Bytes of group memory (LDS) per work-group, without the dynamic LDS of a launch.
    pub fn group_segment_fixed_size(&self) -> u32 {
        u32::from_le_bytes(self.field(0))
    }

    /// Bytes of private memory (scratch) per work-item, without a dynamic stack.
    pub fn private_segment_fixed_size(&self) -> u32 {
        u32::from_le_bytes(self.field(4))
    }

    /// The size of the kernarg segment in bytes. 0 can mean that the compiler did not state it.
    pub fn kernarg_size(&self) -> u32 {
        u32::from_le_bytes(self.field(8))
    }

    /// The distance from the descriptor to the first instruction; 0 until the object is linked.
    pub fn entry_offset(&self) -> i64 {
        i64::from_le_bytes(self.field(16))
    }

    /// The `COMPUTE_PGM_RSRC1` register: register allocation and floating-point modes.
    pub fn compute_pgm_rsrc1(&self) -> u32 {
        u32::from_le_bytes(self.field(48))
    }

    /// The `COMPUTE_PGM_RSRC2` register: scratch, and which IDs a wave starts with.
    pub fn compute_pgm_rsrc2(&self) -> u32 {
        u32::from_le_bytes(self.field(52))
    }

    /// The `COMPUTE_PGM_RSRC3` register, whose meaning depends on the processor.
    pub fn compute_pgm_rsrc3(&self) -> u32 {
        u32::from_le_bytes(self.field(44))
    }

    /// The flags that choose which pointers a wave starts with, the wave size and the stack.
    pub fn kernel_code_properties(&self) -> u16 {
        u16::from_le_bytes(self.field(56))
    }

    /// Lanes per wavefront: 32 or 64.
    pub fn wavefront_size(&self) -> u32 {
        if self.kernel_code_properties() & (1 << 10) == 0 {
            64
        } else {
            32
        }
    }

    /// Whether the kernel needs a stack of unknown size. Set from code object version 5.
    pub fn uses_dynamic_stack(&self) -> bool {
        self.kernel_code_properties() & (1 << 11) != 0
    }

    /// The registers that each wave is given on `target`, which can be more than the code uses.
    pub fn registers(&self, target: &TargetId) -> Registers {
        let (rsrc1, allocated) = (self.compute_pgm_rsrc1(), self.allocated_vgprs(target));
        let (vgprs, agprs) = if target.has_unified_registers() {
            let first_agpr = ((self.compute_pgm_rsrc3() & 63) + 1) * 4;
            let vgprs = first_agpr.min(allocated);
            (vgprs, allocated - vgprs)
        } else if target.family() == Some(Family::Cdna1) {
            (allocated, allocated)
        } else {
            (allocated, 0)
        };
        let sgprs = (!target.has_wave32()).then_some(((rsrc1 >> 6 & 15) + 1) * 8);
        Registers {
            vgprs,
            agprs,
            sgprs,
        }
    }

    /// Whether a work-group may spread over both compute units of a WGP. Never before gfx10.
    pub fn wgp_mode(&self, target: &TargetId) -> bool {
        target.has_wave32() && self.compute_pgm_rsrc1() & (1 << 29) != 0
    }

    /// Whether a work-group may be split over compute units. Only from CDNA 2 on.
    pub fn tg_split(&self, target: &TargetId) -> bool {
        target.has_unified_registers() && self.compute_pgm_rsrc3() & (1 << 16) != 0
    }

    /// What a wave takes of the vector register file, which holds AGPRs too where it is unified.
    pub(crate) fn allocated_vgprs(&self, target: &TargetId) -> u32 {
        ((self.compute_pgm_rsrc1() & 63) + 1) * self.vgpr_granule(target)
    }

    /// The unit in which the descriptor counts VGPRs.
    pub(crate) fn vgpr_granule(&self, target: &TargetId) -> u32 {
        if target.family() == Some(Family::Gfx125) {
            16
        } else if target.has_unified_registers() || self.wavefront_size() == 32 {
            8
        } else {
            4
        }
    }

    pub(crate) fn read(elf: &Elf<'_>, symbol: &Symbol<'_>) -> Result<Self> {
        let bytes = symbol.bytes().and_then(<[u8]>::first_chunk);
        bytes.copied().map(Self).ok_or_else(|| {
            let problem = format!("{:?} is not a 64-byte kernel descriptor", symbol.name());
            elf.fault(symbol.entry, problem)
        })
    }

    fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[offset + index])
    }
}

/// The registers that a [`KernelDescriptor`] reserves for each wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Registers {
    /// Vector registers per lane, without the accumulation registers.
    pub vgprs: u32,
    /// Accumulation registers per lane. Only CDNA processors have any.
    pub agprs: u32,
    /// Scalar registers, those for VCC, the scratch base and the XNACK mask included. `None` from
    /// gfx10 on, where every wave has them all.
    pub sgprs: Option<u32>,
}
