//! A wave that waits holds up nothing else.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use hsa::Grid;
use hsa::sys::*;

use crate::support::{Program, grid, name, programs, submit};

const SOURCE: &str = "
    #define LOAD(flag) atomic_load_explicit(flag, memory_order_acquire, memory_scope_all_svm_devices)

    kernel void answer_the_host(global atomic_uint *flags, uint sleeps) {
        atomic_store_explicit(flags, 1, memory_order_release, memory_scope_all_svm_devices);
        while (!LOAD(flags + 1))
            if (sleeps) __builtin_amdgcn_s_sleep(1);
        atomic_store(flags, LOAD(flags + 1));
    }

    // Each wave waits for the one after it, in its group or the next.
    kernel void follow_later_waves(global atomic_uint *flags) {
        uint wave = get_global_id(0) / LANES, value = 0;
        if (wave + 1 < get_global_size(0) / LANES)
            while (!(value = LOAD(flags + wave + 1)));
        atomic_store(flags + wave, value + 1);
    }

    #if GENERATION < 11 && !defined(__gfx942__) && !defined(__gfx950__)
    // Barrier 0 is that of `grid.sync()`, for which `hsa` wants a cooperative launch.
    kernel void set_up(global uint *data) { __builtin_amdgcn_ds_gws_init(*data - 1, 1); }

    // In each round, a group takes what the next one had.
    kernel void rotate_groups(volatile global uint *data) {
        uint group = get_group_id(0), groups = get_num_groups(0);
        for (int round = 0; round < 3; round++) {
            uint next = data[(group + 1) % groups];
            __builtin_amdgcn_ds_gws_barrier(groups - 1, 1);
            data[group] = next;
            __builtin_amdgcn_ds_gws_barrier(groups - 1, 1);
        }
    }
    #endif";

static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| programs(SOURCE, &[]));

#[test]
fn a_wave_waits_for_waves_that_have_not_started() {
    for program in &*PROGRAMS {
        let grid = grid(8 * program.lanes, 2 * program.lanes);
        let flags = program.run("follow_later_waves", grid, &[0u32; 8]);
        assert_eq!(flags, [8, 7, 6, 5, 4, 3, 2, 1], "{program}");
    }
}

#[test]
fn work_groups_meet_at_the_global_barrier() {
    let has_it = |it: &&Program| ["gfx90a", "gfx1030"].contains(&&*name(it.gpu));
    for program in PROGRAMS.iter().filter(has_it) {
        program.run("set_up", Grid::SINGLE, &[5u32]);
        let rotated = program.run("rotate_groups", grid(5, 1), &[0u32, 1, 2, 3, 4]);
        assert_eq!(rotated, [3, 4, 0, 1, 2], "{program}");
    }
}

#[test]
fn copies_and_other_queues_go_on_while_a_wave_waits_for_the_host() {
    for (program, sleeps) in PROGRAMS.iter().zip([1u32, 0].into_iter().cycle()) {
        let (queue, kernel) = (
            program.gpu.queue().build().unwrap(),
            program.kernel("answer_the_host"),
        );
        let mut memory = program.gpu.host_zeroed::<u32>(2).unwrap();
        let (address, first) = (
            memory.address(),
            memory.as_mut_slice().unwrap().as_mut_ptr(),
        );
        // SAFETY: `memory` outlives the launch, and both sides use it only atomically.
        let flags = [0, 1].map(|index| unsafe { AtomicU32::from_ptr(first.add(index)) });
        let launch = queue.launch(&kernel).grid(Grid::SINGLE);
        let done = submit(launch.arg(address).arg(sleeps)).unwrap();
        while flags[0].load(SeqCst) == 0 {
            assert!(!done.is_done().unwrap());
            std::thread::sleep(std::time::Duration::from_millis(1));
        }

        let other = program.run(
            "follow_later_waves",
            grid(program.lanes, program.lanes),
            &[0u32],
        );
        assert_eq!((other[0], done.is_done().unwrap()), (1, false), "{program}");
        flags[1].store(42, SeqCst);
        done.wait().unwrap();
        assert_eq!(flags[0].load(SeqCst), 42, "{program}");
    }
}

/// How often this thread has gone to sleep.
fn sleeps() -> u64 {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
    let mut lines = status.lines();
    let count = lines.find_map(|it| it.strip_prefix("voluntary_ctxt_switches:"));
    count.unwrap().trim().parse().unwrap()
}

#[test]
fn a_thread_that_spins_on_a_signal_leaves_its_core_to_a_kernel() {
    let (program, signal) = (&PROGRAMS[0], hsa::Signal::new(1).unwrap());
    let functions = hsa::Runtime::get().unwrap().entry_points();
    let wait = functions.hsa_signal_wait_scacquire.unwrap();
    // SAFETY: the signal is alive.
    let spin = |condition, value, ticks| unsafe {
        wait(
            signal.as_raw(),
            condition,
            value,
            ticks,
            HSA_WAIT_STATE_ACTIVE,
        )
    };
    let (queue, kernel) = (
        program.gpu.queue().build().unwrap(),
        program.kernel("answer_the_host"),
    );
    let mut memory = program.gpu.host_zeroed::<u32>(2).unwrap();
    let launch = queue.launch(&kernel).grid(Grid::SINGLE);
    let done = submit(launch.arg(memory.address()).arg(0u32)).unwrap();
    // SAFETY: `memory` outlives the launch, and both sides use it only atomically.
    let answer = unsafe { AtomicU32::from_ptr(memory.as_mut_slice().unwrap().as_mut_ptr().add(1)) };

    let before = sleeps();
    let has_slept = (0..500).any(|_| {
        assert_eq!(spin(HSA_SIGNAL_CONDITION_EQ, 0, 10_000_000), 1);
        sleeps() > before + 20
    });
    answer.store(1, SeqCst);
    done.wait().unwrap();
    assert!(has_slept);
    for (condition, value) in [
        (HSA_SIGNAL_CONDITION_EQ, 1),
        (HSA_SIGNAL_CONDITION_NE, 0),
        (HSA_SIGNAL_CONDITION_LT, 2),
        (HSA_SIGNAL_CONDITION_GTE, 1),
    ] {
        assert_eq!(spin(condition, value, u64::MAX), 1);
    }
}
