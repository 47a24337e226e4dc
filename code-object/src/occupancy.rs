//! Occupancy: how many of a kernel's wavefronts a SIMD can hold, and which resource limits that.

use std::fmt;

use crate::{Family, Kernel, KernelDescriptor, TargetId, processor};

const TRAP_HANDLER_SGPRS: u32 = 16;

/// The registers and LDS that a kernel needs on a GPU. They give its [`Occupancy`] for any launch.
///
/// ```
/// use amdgpu_code_object::{CodeObject, Footprint};
///
/// # let bytes = samples::code_for_gfx90a();
/// let object = CodeObject::parse(&bytes)?;
/// let (metadata, descriptor) = (object.metadata()?, object.descriptor("saxpy")?.unwrap());
/// let saxpy = metadata.kernel("saxpy").unwrap();
/// let footprint = Footprint::new(object.target(), saxpy, descriptor).unwrap();
///
/// let occupancy = footprint.occupancy(256, 20_000);
/// assert_eq!((occupancy.waves_per_simd(), occupancy.max_waves_per_simd()), (3, 8));
/// let advice = occupancy.bottlenecks()[0].to_string();
/// assert_eq!(advice, "20000 bytes of LDS: 3616 fewer would gain a wave");
/// # Ok::<(), amdgpu_code_object::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    unit: Unit,
    lanes: u32,
    vgprs: u32,
    sgprs: u32,
    lds: u32,
    max_size: u32,
    required_size: Option<u32>,
}

/// The hardware that a work-group is confined to: a compute unit, or a WGP of two.
#[derive(Clone, Copy, Debug)]
struct Unit {
    simds: u32,
    waves_per_simd: u32,
    barriers: u32,
    /// The register file of one SIMD, in registers per lane.
    vgprs: Pool,
    /// The most SGPRs with which 10, 9, 8 and so on waves fit. Empty from gfx10, where SGPRs do
    /// not limit occupancy.
    sgpr_steps: &'static [u32],
    /// The scalar register file of one SIMD, where that limits occupancy.
    sgprs: Option<Pool>,
    lds: Pool,
    lds_per_workgroup: u32,
}

/// A register file or LDS, which the GPU allocates in whole granules.
#[derive(Clone, Copy, Debug)]
struct Pool {
    size: u32,
    granule: u32,
}

impl Pool {
    /// How many allocations of `amount` fit.
    fn fits(self, amount: u32) -> u32 {
        let granules = amount.div_ceil(self.granule);
        (self.size / self.granule)
            .checked_div(granules)
            .unwrap_or(u32::MAX)
    }

    /// The largest amount of which `count` allocations fit.
    fn share(self, count: u32) -> u32 {
        self.size / self.granule / count * self.granule
    }
}

impl Unit {
    fn of(target: &TargetId, descriptor: KernelDescriptor) -> Option<Self> {
        const KIB: u32 = 1024;
        let name = processor::by_name(target.processor())?.name;
        let pool = |size, granule| Pool { size, granule };
        let gcn = Self {
            simds: 4,
            waves_per_simd: 10,
            barriers: 16,
            vgprs: pool(256, 4),
            sgpr_steps: &[80, 88, 100],
            sgprs: Some(pool(800, 16)),
            lds: pool(64 * KIB, 512),
            lds_per_workgroup: 64 * KIB,
        };
        let cdna2 = Self {
            waves_per_simd: 8,
            vgprs: pool(512, 8),
            ..gcn
        };
        let units = 1 + u32::from(descriptor.wgp_mode(target));
        // The figures are for wave32. A wave64 register takes the room of two.
        let halves = descriptor.wavefront_size() / 32;
        let rdna = |waves_per_simd, vgprs: u32, vgpr_granule: u32, lds_granule| Self {
            simds: 2 * units,
            waves_per_simd,
            barriers: 16 * units,
            vgprs: pool(vgprs / halves, vgpr_granule / halves),
            sgpr_steps: &[],
            sgprs: None,
            lds: pool(64 * KIB * units, lds_granule),
            ..gcn
        };
        Some(match target.family()? {
            Family::Gcn if target.generation()? < 7 => return None,
            Family::Gcn if target.generation()? == 7 => Self {
                sgpr_steps: &[48, 56, 64, 72, 80],
                sgprs: Some(pool(512, 8)),
                ..gcn
            },
            Family::Cdna4 => Self {
                lds: pool(160 * KIB, 1280),
                lds_per_workgroup: 160 * KIB,
                ..cdna2
            },
            Family::Cdna2 | Family::Cdna3 => cdna2,
            Family::Gcn | Family::Cdna1 => gcn,
            Family::Rdna1 => rdna(20, 1024, 8, 512),
            Family::Gfx125 => Self {
                simds: 4,
                barriers: 16,
                lds: pool(320 * KIB, 2 * KIB),
                lds_per_workgroup: 320 * KIB,
                ..rdna(16, 1024, 16, KIB)
            },
            Family::Rdna4 => rdna(16, 1536, 24, KIB),
            Family::Rdna3 if matches!(name, "gfx1100" | "gfx1101" | "gfx1151") => {
                rdna(16, 1536, 24, KIB)
            }
            Family::Rdna2 | Family::Rdna3 => rdna(16, 1024, 16, KIB),
        })
    }

    fn waves_with_sgprs(self, sgprs: u32) -> u32 {
        match self.sgpr_steps {
            [] => u32::MAX,
            steps => 10 - steps.iter().filter(|&&most| sgprs > most).count() as u32,
        }
    }
}

impl Footprint {
    /// The footprint of a kernel on `target`.
    ///
    /// Pass the code object's target or, for generic code, that of the GPU that will run it.
    /// Returns `None` for a processor whose resources this crate does not know: one before gfx7,
    /// one after gfx12, or one that is newer than the crate.
    pub fn new(
        target: &TargetId,
        kernel: &Kernel<'_>,
        descriptor: KernelDescriptor,
    ) -> Option<Self> {
        let unit = Unit::of(target, descriptor)?;
        // The GPU goes by the descriptor, which can reserve more than the code uses.
        let (reserved, granule) = (
            descriptor.allocated_vgprs(target),
            descriptor.vgpr_granule(target),
        );
        let is_exact = kernel.vgpr_count().div_ceil(granule) == reserved / granule;
        let product = |size: [u32; 3]| size.into_iter().fold(1, u32::saturating_mul);
        Some(Self {
            unit,
            lanes: descriptor.wavefront_size(),
            vgprs: if is_exact {
                kernel.vgpr_count()
            } else {
                reserved
            },
            sgprs: kernel.sgpr_count(),
            lds: descriptor.group_segment_fixed_size(),
            max_size: kernel.max_flat_workgroup_size().min(1024),
            required_size: kernel.required_workgroup_size().map(product),
        })
    }

    /// The work-group size that the kernel requires, or else the largest that it allows.
    pub fn max_workgroup_size(&self) -> u32 {
        self.required_size.unwrap_or(self.max_size)
    }

    /// The occupancy with work-groups of this many work-items and bytes of dynamic LDS.
    pub fn occupancy(&self, workgroup_size: u32, dynamic_lds: u32) -> Occupancy {
        let (unit, lds) = (self.unit, self.lds.saturating_add(dynamic_lds));
        let mut occupancy = Occupancy {
            waves_per_simd: 0,
            max_waves_per_simd: unit.waves_per_simd,
            workgroups: 0,
            resident_waves: 0,
            bottlenecks: Vec::new(),
        };
        let mut blame = |resource, used, enough| {
            occupancy.bottlenecks.push(Bottleneck {
                resource,
                used,
                enough,
            });
        };
        let sizes = self.required_size.unwrap_or(1).max(1)..=self.max_workgroup_size();
        if !sizes.contains(&workgroup_size) {
            blame(Resource::WorkgroupSize, workgroup_size, Some(*sizes.end()));
            return occupancy;
        }
        if lds > unit.lds_per_workgroup {
            blame(Resource::Lds, lds, Some(unit.lds_per_workgroup));
            return occupancy;
        }

        let waves_per_group = workgroup_size.div_ceil(self.lanes);
        let groups_of = |waves: u32| waves.min(unit.waves_per_simd) * unit.simds / waves_per_group;
        // Waves that do not spread evenly count for the fullest SIMD, as they do in LLVM.
        let waves_of = |groups: u32| groups.saturating_mul(waves_per_group).div_ceil(unit.simds);
        // A work-group of one wave needs no barrier.
        let barriers = if waves_per_group == 1 {
            u32::MAX
        } else {
            unit.barriers
        };
        let groups_by_size = groups_of(unit.waves_per_simd).min(barriers);
        let groups_by_lds = unit.lds.fits(lds);
        let by_vgprs = unit.vgprs.fits(self.vgprs);
        let by_sgprs = unit.waves_with_sgprs(self.sgprs);
        let groups = groups_by_size.min(groups_by_lds);
        let waves = by_vgprs.min(by_sgprs).min(waves_of(groups));

        if waves < unit.waves_per_simd {
            if by_vgprs == waves {
                blame(
                    Resource::Vgprs,
                    self.vgprs,
                    Some(unit.vgprs.share(waves + 1)),
                );
            }
            if by_sgprs == waves {
                blame(
                    Resource::Sgprs,
                    self.sgprs,
                    Some(unit.sgpr_steps[9 - waves as usize]),
                );
            }
            if waves_of(groups_by_lds) == waves {
                let groups = waves * unit.simds / waves_per_group + 1;
                blame(Resource::Lds, lds, Some(unit.lds.share(groups)));
            }
            if waves_of(groups_by_size) == waves {
                blame(Resource::WorkgroupSize, workgroup_size, None);
            }
        }
        occupancy.waves_per_simd = waves;
        // LLVM's figure leaves out the SGPRs that each wave has for the trap handler.
        let with_trap_handler = self.sgprs.saturating_add(TRAP_HANDLER_SGPRS);
        let by_sgprs = unit
            .sgprs
            .map_or(by_sgprs, |pool| pool.fits(with_trap_handler).min(by_sgprs));
        occupancy.workgroups = groups.min(groups_of(by_vgprs.min(by_sgprs)));
        occupancy.resident_waves = occupancy.workgroups * waves_per_group;
        occupancy
    }

    /// The work-group size that keeps the most work-items resident. The largest wins a tie.
    ///
    /// `dynamic_lds` is called with each size, and returns the bytes of dynamic LDS that a
    /// work-group of that size needs. The result is `None` if no size can run.
    #[doc(alias = "hipOccupancyMaxPotentialBlockSize")]
    pub fn best_workgroup_size(&self, mut dynamic_lds: impl FnMut(u32) -> u32) -> Option<u32> {
        let whole_waves = (self.lanes..=self.max_size).step_by(self.lanes as usize);
        let sizes = whole_waves.chain([self.max_workgroup_size()]);
        let rated = sizes.map(|size| {
            let groups = self.occupancy(size, dynamic_lds(size)).workgroups;
            // Work-items, since the lanes that a partial wave leaves idle are worth nothing.
            (groups * size, size)
        });
        rated
            .max()
            .filter(|&(items, _)| items > 0)
            .map(|(_, size)| size)
    }
}

/// How full a kernel can keep a GPU at one work-group size, from [`Footprint::occupancy`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupancy {
    waves_per_simd: u32,
    max_waves_per_simd: u32,
    workgroups: u32,
    resident_waves: u32,
    bottlenecks: Vec<Bottleneck>,
}

impl Occupancy {
    /// The waves that a SIMD has resources for, as LLVM counts them. 0 if the launch is impossible.
    pub fn waves_per_simd(&self) -> u32 {
        self.waves_per_simd
    }

    /// The waves that a SIMD of this processor holds at most.
    pub fn max_waves_per_simd(&self) -> u32 {
        self.max_waves_per_simd
    }

    /// The work-groups that fit a compute unit or, for a kernel in WGP mode, a pair of them. Up to
    /// gfx9 this allows for the trap handler's SGPRs, which can cost a wave that LLVM counts.
    #[doc(alias = "hipOccupancyMaxActiveBlocksPerMultiprocessor")]
    pub fn resident_workgroups(&self) -> u32 {
        self.workgroups
    }

    /// The waves of the resident work-groups. A work-group is resident whole or not at all, so
    /// large ones can leave some of [`waves_per_simd`](Self::waves_per_simd) unused.
    pub fn resident_waves(&self) -> u32 {
        self.resident_waves
    }

    /// The resources that limit occupancy. One more wave per SIMD fits only if all of them change.
    /// Empty at full occupancy.
    pub fn bottlenecks(&self) -> &[Bottleneck] {
        &self.bottlenecks
    }
}

/// A resource that limits an [`Occupancy`]. It displays as advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bottleneck {
    resource: Resource,
    used: u32,
    enough: Option<u32>,
}

impl Bottleneck {
    /// The resource.
    pub fn resource(&self) -> Resource {
        self.resource
    }

    /// How much of it the launch takes.
    pub fn used(&self) -> u32 {
        self.used
    }

    /// The most that the launch could use and still gain a wave per SIMD.
    ///
    /// `None` if the work-group size divides the wave slots or barriers badly. A larger size may
    /// then help as much as a smaller one.
    pub fn enough(&self) -> Option<u32> {
        self.enough
    }
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (used, unit) = (self.used, self.resource.unit());
        match (self.resource, self.enough) {
            (_, None) => write!(f, "{used} {unit}: another size would pack better"),
            (Resource::WorkgroupSize, Some(size)) => {
                write!(f, "{used} {unit}: the kernel was built for {size}")
            }
            (_, Some(most)) => write!(f, "{used} {unit}: {} fewer would gain a wave", used - most),
        }
    }
}

/// What a [`Bottleneck`] runs out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resource {
    /// Vector registers per work-item, accumulation registers included.
    Vgprs,
    /// Scalar registers per wave.
    Sgprs,
    /// Bytes of LDS per work-group, fixed and dynamic.
    Lds,
    /// Work-items per work-group.
    WorkgroupSize,
}

impl Resource {
    /// A short name: `vgprs`, `sgprs`, `lds` or `workgroup_size`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Lds => "lds",
            Self::WorkgroupSize => "workgroup_size",
        }
    }

    fn unit(self) -> &'static str {
        match self {
            Self::Vgprs => "VGPRs",
            Self::Sgprs => "SGPRs",
            Self::Lds => "bytes of LDS",
            Self::WorkgroupSize => "work-items per work-group",
        }
    }
}
