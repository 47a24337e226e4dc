//! Each lane starts with its own number plus 100, and ends with what an operation brings it.

use crate::support::{Program, gpus, grid, programs};

/// What a lane keeps if the operation does not write to it.
const OLD: u32 = 7;

/// The generations that have it, an expression of `x`, and from a lane to the lane that it reads.
type Case = (&'static [u32], &'static str, fn(u32) -> Option<u32>);

const ALL: &[u32] = &[9, 10, 11, 12];
const RDNA: &[u32] = &[10, 11, 12];
const CASES: &[Case] = &[
    (ALL, "DPP(0x1b, 15, 15)", |lane| Some(lane ^ 3)),
    (ALL, "DPP(0x103, 15, 15)", |lane| {
        (lane % 16 < 13).then_some(lane + 3)
    }),
    (ALL, "DPP(0x112, 15, 15)", |lane| {
        (lane % 16 >= 2).then(|| lane - 2)
    }),
    (ALL, "DPP(0x121, 15, 15)", |lane| {
        Some(lane / 16 * 16 + (lane + 15) % 16)
    }),
    (ALL, "DPP(0x140, 5, 15)", |lane| {
        (lane & 16 == 0).then_some(lane ^ 15)
    }),
    (ALL, "DPP(0x141, 15, 12)", |lane| {
        (lane & 8 != 0).then_some(lane ^ 7)
    }),
    (&[9], "DPP(0x138, 15, 15)", |lane| lane.checked_sub(1)),
    (&[9], "DPP(0x142, 10, 15)", |lane| {
        (lane & 16 != 0).then_some(lane & 32 | 15)
    }),
    (&[9], "DPP(0x143, 12, 15)", |lane| {
        (lane >= 32).then_some(31)
    }),
    (RDNA, "DPP(0x155, 15, 15)", |lane| Some(lane & !15 | 5)),
    (RDNA, "DPP(0x166, 15, 15)", |lane| Some(lane ^ 6)),
    (RDNA, "__builtin_amdgcn_mov_dpp8(x, 001234567)", |lane| {
        Some(lane ^ 7)
    }),
    (RDNA, "PERMUTE(permlane16)", |lane| Some(lane ^ 15)),
    (RDNA, "PERMUTE(permlanex16)", |lane| Some(lane ^ 31)),
    (ALL, "__builtin_amdgcn_ds_swizzle(x, 0x141f)", |lane| {
        Some(lane ^ 5)
    }),
    (ALL, "__builtin_amdgcn_ds_swizzle(x, 0x80aa)", |lane| {
        Some(lane & !3 | 2)
    }),
    (
        ALL,
        "__builtin_amdgcn_ds_bpermute(4 * (lane ^ 9), x)",
        |lane| Some(lane ^ 9),
    ),
    (ALL, "__builtin_amdgcn_ds_permute(4 * NEXT, x)", |lane| {
        Some(lane & 32 | ((lane + 31) % 32))
    }),
    (ALL, "__builtin_amdgcn_readlane(x, 21)", |_| Some(21)),
    (
        ALL,
        "lane > 4 ? __builtin_amdgcn_readfirstlane(x) : OLD",
        |lane| (lane > 4).then_some(5),
    ),
    (
        ALL,
        "100 + __builtin_amdgcn_mbcnt_hi(~0, __builtin_amdgcn_mbcnt_lo(~0, 0))",
        Some,
    ),
];

#[test]
fn lanes_read_the_lanes_that_they_name() {
    let mut source = format!(
        "#define OLD {OLD}
        #define DPP(control, rows, banks) __builtin_amdgcn_update_dpp(OLD, x, control, rows, banks, 0)
        #define PERMUTE(name) __builtin_amdgcn_##name(OLD, x, 0x89abcdef, 0x01234567, 0, 0)
        #define NEXT (lane & 32 | (lane + 1) % 32)
        kernel void shuffle(global int *out) {{
            int lane = get_local_id(0), x = lane + 100;\n"
    );
    for (index, (generations, expression, _)) in CASES.iter().enumerate() {
        let defined = generations.iter().map(|it| format!("GENERATION == {it}"));
        let condition = defined.collect::<Vec<_>>().join(" || ");
        source +=
            &format!("#if {condition}\nout[{index} * LANES + lane] = {expression};\n#endif\n");
    }
    for program in programs(&(source + "}"), &[]) {
        let lanes = program.lanes;
        let out = program.run(
            "shuffle",
            grid(lanes, lanes),
            &vec![0u32; CASES.len() * lanes],
        );
        for ((generations, expression, source), found) in CASES.iter().zip(out.chunks(lanes)) {
            if generations.contains(&program.generation) {
                let expected =
                    (0..lanes as u32).map(|lane| source(lane).map_or(OLD, |it| it + 100));
                assert_eq!(
                    found,
                    expected.collect::<Vec<_>>(),
                    "{expression} on {program}"
                );
            }
        }
    }
}

#[test]
fn the_device_library_reduces_and_scans() {
    let source = "kernel void scan(global int *x) {
        x += get_global_id(0);
        *x = work_group_scan_inclusive_add(*x) - work_group_reduce_max(*x);
    }";
    let values: Vec<i32> = (0..200).map(|i| i * 37 % 101).collect();
    let expected: Vec<i32> = (1..=200)
        .map(|n| values[..n].iter().sum::<i32>() - 100)
        .collect();
    for gpu in gpus() {
        // Not wave64 on RDNA: ROCm 6.0 and 6.1 compile part of the scan for wave32 all the same.
        let has_wave32 = gpu.target().unwrap().has_wave32();
        let program = Program::new(gpu, if has_wave32 { 32 } else { 64 }, source, &[]);
        assert_eq!(
            program.run("scan", grid(200, 200), &values),
            expected,
            "{program}"
        );
    }
}
