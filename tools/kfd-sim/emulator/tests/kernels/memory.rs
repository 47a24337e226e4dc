//! LDS, scratch, calls, flat addresses, atomics and the shape of a launch.

use std::sync::LazyLock;

use hsa::{Grid, Local};

use crate::support::{Program, grid, name, programs, submit};

static PROGRAMS: LazyLock<Vec<Program>> =
    LazyLock::new(|| programs(include_str!("memory.cl"), &[]));

fn check(kernel: &str, grid: Grid, expected: impl Iterator<Item = u32>) {
    let expected: Vec<u32> = expected.collect();
    let numbers: Vec<u32> = (0..expected.len() as u32).collect();
    for program in &*PROGRAMS {
        assert_eq!(program.run(kernel, grid, &numbers), expected, "{program}");
    }
}

#[test]
fn waves_share_lds_across_a_barrier_in_full_and_partial_groups() {
    let groups = [0..256, 256..512, 512..600];
    let reversed = groups.into_iter().flat_map(Iterator::rev);
    check("reverse_in_group", grid(600, 256), reversed);
}

#[test]
fn each_work_item_of_a_ragged_grid_runs_once() {
    let grid = Grid::exact([13, 7, 5], [4, 3, 2]).unwrap();
    check("count_visits", grid, 1..=13 * 7 * 5);
}

#[test]
fn one_flat_access_reaches_global_lds_and_scratch() {
    check(
        "through_generic_pointers",
        grid(96, 96),
        (0..96).map(|i| 2 * i + i % 3),
    );
}

#[test]
fn registers_are_indexed_at_run_time() {
    check(
        "index_a_vector",
        grid(70, 70),
        (0..70).map(|i| i + i % 16 + 16),
    );
}

#[test]
fn atomics_count_every_work_item() {
    let sum = (0..1000).sum::<u32>();
    check(
        "tally",
        grid(1000, 250),
        [sum, 999, 1002, 1003, 4 + 1000 / 3 + 1].into_iter(),
    );
}

#[test]
fn calls_diverge_and_nest() {
    let expected = (0..70).map(|i: u32| i + i % 2 * ((i % 10).pow(2) + 1));
    check("call_in_odd_lanes", grid(70, 70), expected);
}

#[test]
fn a_work_group_has_all_the_lds_of_its_gpu() {
    for program in &*PROGRAMS {
        let bytes = program.gpu.max_group_memory().unwrap();
        assert_eq!(
            bytes >> 10,
            if name(program.gpu) == "gfx950" {
                160
            } else {
                64
            }
        );
        let (kernel, words) = (program.kernel("use_both_ends"), bytes as u32 / 4);
        let mut data = program.gpu.upload(&[words]).unwrap();
        let launch = program
            .queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .arg(&mut data);
        submit(launch.arg(Local::array::<u32>(bytes / 4))).unwrap();
        assert_eq!(data.to_vec().unwrap(), [12], "{program}");
    }
}

#[test]
fn pinned_memory_is_reached_at_its_device_address() {
    for program in &*PROGRAMS {
        let (kernel, mut data) = (
            program.kernel("reverse_in_group"),
            program.gpu.pin(vec![1u32, 2, 3]).unwrap(),
        );
        submit(
            program
                .queue
                .launch(&kernel)
                .grid(grid(3, 3))
                .arg(&mut data),
        )
        .unwrap();
        assert_eq!(data.into_vec().unwrap(), [3, 2, 1], "{program}");
    }
}
