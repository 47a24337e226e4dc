use amdgpu_code_object::{CodeObject, Footprint, Resource};

use crate::llvm::Folder;

/// What a kernel takes.
#[derive(Clone, Copy, Debug)]
struct Needs {
    vgprs: u32,
    sgprs: u32,
    lds: u32,
    size: u32,
}

const LITTLE: Needs = Needs {
    vgprs: 4,
    sgprs: 16,
    lds: 4,
    size: 64,
};

/// Each kernel's footprint, and its occupancy according to LLVM. A size of 0 leaves it open.
fn compile(target: &str, kernels: &[Needs]) -> Vec<(Footprint, u32)> {
    let source = kernels.iter().enumerate().map(|(index, needs)| {
        let Needs { vgprs, sgprs, lds, size } = needs;
        let attribute = match size {
            0 => "amdgpu_flat_work_group_size(1, 1024)".into(),
            _ => format!("reqd_work_group_size({size}, 1, 1)"),
        };
        format!(
            "__attribute__(({attribute})) kernel void k{index}() {{ local volatile char bytes[{lds}]; \
             __asm__ volatile(\"\" :: \"v\"(bytes) : \"v{}\", \"s{}\"); }}\n",
            vgprs - 1,
            sgprs - 1
        )
    });
    let folder = Folder::with(&[("in.cl", String::from_iter(source).as_bytes())]);
    let remarks = folder.run(&format!(
        "clang --target=amdgcn-amd-amdhsa -nogpulib -O1 -w -c in.cl -o out -mcpu={target} \
         -Rpass-analysis=kernel-resource-usage"
    ));
    let figures = remarks.split("Occupancy [waves/SIMD]: ").skip(1);
    let figures = figures.map(|rest| rest.split(' ').next().unwrap().parse().unwrap());
    let bytes = folder.read("out");
    let object = CodeObject::parse(&bytes).unwrap();
    let metadata = object.metadata().unwrap();
    let footprints = metadata.kernels().iter().map(|kernel| {
        let descriptor = object.descriptor(kernel.name()).unwrap().unwrap();
        Footprint::new(object.target(), kernel, descriptor).unwrap()
    });
    let found = Vec::from_iter(footprints.zip(figures));
    assert_eq!(found.len(), kernels.len());
    found
}

const TARGETS: [&str; 14] = [
    "gfx700",
    "gfx803",
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx1010",
    "gfx1030",
    "gfx1030 -mwavefrontsize64",
    "gfx1100",
    "gfx1100 -mcumode",
    "gfx1102",
    "gfx1151 -mwavefrontsize64",
    "gfx1201",
];

#[test]
fn waves_agree_with_llvm_and_the_advice_gains_exactly_one() {
    let mut kernels = vec![LITTLE];
    kernels.extend([25, 41, 65, 97, 129, 200, 256].map(|vgprs| Needs { vgprs, ..LITTLE }));
    kernels.extend([60, 84, 96].map(|sgprs| Needs { sgprs, ..LITTLE }));
    // LLVM 19 does not round LDS up to the GPU's granule.
    for size in [32, 128, 192, 448, 1024] {
        kernels.extend([4, 5 << 10, 20 << 10, 64 << 10].map(|lds| Needs {
            lds,
            size,
            ..LITTLE
        }));
    }
    for target in TARGETS {
        let mut improved = Vec::new();
        for (&needs, (footprint, expected)) in kernels.iter().zip(compile(target, &kernels)) {
            let occupancy = footprint.occupancy(needs.size, 0);
            assert_eq!(occupancy.waves_per_simd(), expected, "{target} {needs:?}");
            let is_full = expected == occupancy.max_waves_per_simd();
            assert_eq!(
                occupancy.bottlenecks().is_empty(),
                is_full,
                "{target} {needs:?}"
            );

            let [only] = occupancy.bottlenecks() else {
                continue;
            };
            let Some(enough) = only.enough() else {
                continue;
            };
            for (spare, gains) in [(0, true), (1, false)] {
                let (mut needs, less) = (needs, only.used() - enough - spare);
                *match only.resource() {
                    Resource::Vgprs => &mut needs.vgprs,
                    Resource::Sgprs => &mut needs.sgprs,
                    _ => &mut needs.lds,
                } -= less;
                improved.push((needs, expected, gains));
            }
        }
        let kernels = Vec::from_iter(improved.iter().map(|&(needs, ..)| needs));
        assert!(kernels.len() > 20);
        for ((needs, before, gains), (footprint, _)) in
            improved.into_iter().zip(compile(target, &kernels))
        {
            let waves = footprint.occupancy(needs.size, 0).waves_per_simd();
            assert_eq!(waves > before, gains, "{target} {needs:?}");
        }
    }
}

/// AMD has measured that 28 such waves fit a compute unit of gfx942, where LLVM 19 counts 32.
#[test]
fn resident_work_groups_leave_room_for_the_trap_handler() {
    let kernels = [70, 86].map(|sgprs| Needs {
        sgprs,
        size: 64,
        ..LITTLE
    });
    let fits = compile("gfx942", &kernels)
        .into_iter()
        .map(|(footprint, llvms)| (llvms, footprint.occupancy(64, 0).resident_workgroups()));
    assert_eq!(Vec::from_iter(fits), [(8, 32), (8, 28)]);
}

#[test]
fn the_best_size_keeps_the_most_waves_resident() {
    let open = Needs { size: 0, ..LITTLE };
    let kernels = [
        open,
        Needs { vgprs: 36, ..open },
        Needs { size: 96, ..LITTLE },
    ];
    let [light, heavy, fixed] = compile("gfx900", &kernels)[..] else {
        panic!()
    };
    let (light, heavy, fixed) = (light.0, heavy.0, fixed.0);
    // The 40 slots of a compute unit take four groups of ten waves, but only two of 16.
    assert_eq!(light.best_workgroup_size(|_| 0), Some(640));
    let large = heavy.occupancy(1024, 0);
    assert_eq!(
        (
            large.waves_per_simd(),
            large.resident_workgroups(),
            large.resident_waves()
        ),
        (7, 1, 16)
    );
    assert_eq!(heavy.best_workgroup_size(|_| 0), Some(896));
    assert_eq!(light.best_workgroup_size(|size| size * 100), Some(640));
    assert_eq!(light.best_workgroup_size(|size| size * 500), Some(128));
    assert_eq!(light.best_workgroup_size(|_| u32::MAX), None);
    assert_eq!(fixed.best_workgroup_size(|_| 0), Some(96));

    for (size, lds, advice) in [
        (0, 0, "built for 96"),
        (64, 0, "built for 96"),
        (96, 65536, "4 fewer"),
    ] {
        let occupancy = fixed.occupancy(size, lds);
        assert_eq!(occupancy.waves_per_simd(), 0);
        assert!(occupancy.bottlenecks()[0].to_string().contains(advice));
    }
}

#[test]
fn a_descriptor_gives_the_registers_and_modes_that_llvm_asked_for() {
    for (options, clobbers, registers, wgp_mode, tg_split) in [
        ("gfx900", "", (36, 0, Some(48)), false, false),
        ("gfx908", r#", "a40""#, (44, 44, Some(48)), false, false),
        ("gfx90a", r#", "a40""#, (36, 44, Some(48)), false, false),
        ("gfx942 -mtgsplit", "", (36, 4, Some(48)), false, true),
        ("gfx1030", "", (40, 0, None), true, false),
        (
            "gfx1100 -mcumode -mwavefrontsize64",
            "",
            (36, 0, None),
            false,
            false,
        ),
    ] {
        let source =
            format!(r#"kernel void k() {{ __asm__ volatile("" ::: "v32", "s40"{clobbers}); }}"#);
        let folder = Folder::with(&[("in.cl", source.as_bytes())]);
        folder.run(&format!(
            "clang --target=amdgcn-amd-amdhsa -nogpulib -O1 -c in.cl -o out -mcpu={options}"
        ));
        let bytes = folder.read("out");
        let object = CodeObject::parse(&bytes).unwrap();
        let (target, descriptor) = (object.target(), object.descriptor("k").unwrap().unwrap());
        let found = descriptor.registers(target);
        assert_eq!(
            (found.vgprs, found.agprs, found.sgprs),
            registers,
            "{options}"
        );
        assert_eq!(descriptor.wgp_mode(target), wgp_mode, "{options}");
        assert_eq!(descriptor.tg_split(target), tg_split, "{options}");
    }
}
