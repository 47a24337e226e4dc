//! Each check finds a wrong kernel, and passes a right one that looks like it.

use std::sync::LazyLock;

use hsa::Buffer;
use kfd_sim_control::{Mistake, Scope, Simulator};

use crate::support::{Program, gpus, grid, name, submit};

const SOURCE: &str = include_str!("mistakes.cl");
const COUNT: usize = 381;

static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    let program = |gpu| {
        let has_wave32 = ["gfx1100", "gfx1201"].contains(&name(gpu).as_str());
        Program::new(
            gpu,
            if has_wave32 { 32 } else { 64 },
            SOURCE,
            &["-gline-tables-only"],
        )
    };
    gpus().map(program).collect()
});

/// Launches a kernel and downloads what it may have written. Either wait may meet a mistake.
fn run(program: &Program, kernel: &str) -> Option<Mistake> {
    let (gpu, queue) = (program.gpu, program.gpu.queue().build().unwrap());
    let mut out: Buffer<i32> = gpu.uncleared(COUNT).unwrap();
    let rising = gpu.upload(&Vec::from_iter(0..COUNT as i32)).unwrap();
    let mut zeros = gpu.zeroed::<i32>(COUNT).unwrap();

    let simulator = Simulator::attach().unwrap();
    let memory = |it: &Buffer<i32>| Scope::memory(it.address().get(), 4 * COUNT as u64);
    let expected = [Scope::queue(queue.as_raw()), memory(&out), memory(&zeros)];
    let expected = expected.map(|scope| simulator.expect_mistakes(scope));

    let kernel = program.kernel(kernel);
    let launch = queue.launch(&kernel).grid(grid(384, 128));
    let outcome =
        submit(launch.arg(&mut out).arg(&rising).arg(&mut zeros)).and_then(|it| it.wait());
    let outcome = outcome
        .and_then(|()| out.to_vec())
        .and_then(|_| zeros.to_vec());
    let mistake = expected.iter().flat_map(|it| it.take()).next();
    assert_eq!(
        outcome.is_err(),
        mistake.is_some(),
        "on {program}: {outcome:?}, {mistake:?}"
    );
    mistake
}

/// A word that starts with `@` stands for the line of the source that has the rest.
fn check_pair(pair: &str, check: &str, words: &[&str]) {
    for program in PROGRAMS.iter() {
        if let Some(alarm) = run(program, &format!("right_{pair}")) {
            panic!("a false alarm on {program}: {}", alarm.report);
        }
        let found = run(program, &format!("wrong_{pair}"));
        let Mistake {
            check: found,
            report,
            ..
        } = found.unwrap_or_else(|| panic!("missed on {program}"));
        assert_eq!(found, check, "{report}");
        let line = |text| SOURCE.lines().position(|it| it.contains(text)).unwrap() + 1;
        for &word in words
            .iter()
            .chain([&format!("kernel wrong_{pair} on").as_str()])
        {
            let word =
                (word.strip_prefix('@')).map_or(word.into(), |it| format!("test.cl:{}:", line(it)));
            assert!(report.contains(&word), "no {word:?} in:\n{report}");
        }
    }
}

macro_rules! pairs {
    ($($check:literal { $($pair:ident: $words:expr,)* })*) => {$($(
        #[test]
        fn $pair() {
            check_pair(stringify!($pair), $check, &$words);
        }
    )*)*};
}

pairs! {
    "bounds" {
        last_byte: ["1-byte write leaves", "work-item [300,", "@4 * COUNT - 1", "ends 1 byte past the end of the 1524-byte", "argument 2"],
        first_byte: ["1-byte read leaves", "work-item [7,", "starts 1 byte before"],
        wide_load: ["past the end of an allocation is stored", "work-item [95,", "@int4 four", "@four.y", "ends 12 bytes past"],
        lds_end: ["offset 512 of LDS, which has 512 bytes, ends 1 past", "work-item [127,"],
        heap_end: ["leaves its block", "ends 1 byte past the end of the 21-byte block"],
        heap_freed: ["read of memory that was freed", "8 bytes into the 16-byte block"],
        heap_freed_twice: ["freed twice", "@in[1 + WRONG]"],
    }
    "contract" {
        input_written: ["got as `&`", "work-item [200,", "argument 1"],
    }
    "uninitialised" {
        branch_on_buffer: ["decides a branch", "the load:", "0 bytes into the 1524-byte allocation of argument 0"],
        address_from_lds: ["decides an address", "work-item [127,", "offset 0 of LDS"],
        scratch_reaches_host: ["work-item [7,", "@cells[own % 8]", "of scratch"],
        register_reaches_host: ["a register that nothing wrote"],
        unwritten_sum: ["@atomic_add(WRONG"],
        unwritten_bitmap: ["@atomic_or"],
        branch_on_byte: ["decides a branch"],
        other_lanes_garbage: ["@int value = ((volatile", "of LDS"],
        padding: ["@copy * 3", "@int4 copy"],
        heap_unwritten: ["@block[2 + WRONG]"],
    }
    "race" {
        read_after_write: ["races with a write by another wavefront", "work-item [100,", "work-item [3,", "offset 12 of LDS"],
        write_after_read: ["races with a read", "work-item [127,", "@lds)[127] = -1", "@int seen = ((volatile"],
        late_writer: ["races with a read", "@seen + 1"],
        in_step: ["by another wavefront"],
        shift_in_place: ["write of global memory races with a read"],
        table_in_use: ["races with a read by another work-group", "work-item [127,"],
        groups_agree: ["by another work-group", "work-item [128,", "work-item [0,"],
        lanes_agree: ["work-item [32,", "work-item [0,"],
        bytes_of_a_word: ["1-byte write", "work-item [128,"],
        histogram: ["of LDS races with", "@atomic_inc"],
        lock: ["36 bytes into", "@zeros[9]"],
        flag_in_lds: ["work-item [64,", "@lds[1] = id"],
        compare_and_swap: ["races with a write"],
        maximum_elsewhere: ["read of LDS races with a write"],
        byte_flags: ["@out[8 + id"],
        padded_values_agree: ["two lanes"],
        last_group: ["by another work-group", "work-item [355,", "@if (own == 5)"],
    }
    "wait" {
        vector_wait: ["before the wait for its load", "v_not_b32", "global_load_"],
        scalar_wait: ["s_mov_b32", "s_load_"],
    }
}
