//! However many threads run a launch, it gives what its work-groups give one after another.

use std::fs;

use hsa::Grid;

use crate::support::{Program, gpus, grid, in_own_process};

const SIDE: usize = 256;
const SOURCE: &str = r#"
    // Enough work for other threads to be woken.
    static uint stir(uint x) {
        #pragma nounroll
        for (int i = 0; i < 100; i++) __asm volatile("" : "+v"(x));
        return 3 * x + 1;
    }
    #define X get_global_id(0)
    #define CELL data[get_global_id(1) * get_global_size(0) + X]

    kernel void to_other_half(global uint *data) { data[get_global_size(0) + X] = stir(data[X]); }
    kernel void tiles_in_place(global uint *data) { CELL = stir(CELL); }
    kernel void read_own_stores(global uint *data) {
        ((global uchar *)data)[4 * X + 1] = 7;
        barrier(CLK_GLOBAL_MEM_FENCE);
        uint neighbour = data[X ^ 63];
        barrier(CLK_GLOBAL_MEM_FENCE);
        data[X] = stir(neighbour);
    }
    // These two race, and the races start late.
    kernel void read_earlier_group(global uint *data) { data[X] = stir(data[X < 40000 ? X : X - 64]); }
    kernel void draw_tickets(global uint *data) {
        if (stir(X) > 120000 && get_local_id(0) == 0) data[X] = atomic_inc(data);
    }
    kernel void trap_twice(global uint *data) {
        if (stir(X) == 3 * 40001 + 1 || X == 40500) __builtin_trap();
    }"#;

fn stir(x: u32) -> u32 {
    x.wrapping_mul(3).wrapping_add(1)
}

fn check_results(program: &Program) {
    const ITEMS: usize = SIDE * SIDE;
    let numbers: Vec<u32> = (0..ITEMS as u32).collect();
    let check = |kernel: &str, grid: Grid, step: fn(&mut [u32], usize)| {
        let mut expected = numbers.clone();
        (0..ITEMS).for_each(|item| step(&mut expected, item));
        assert!(program.run(kernel, grid, &numbers) == expected, "{kernel}");
    };
    check("to_other_half", grid(ITEMS / 2, 64), |data, x| {
        data[ITEMS / 2 + x % (ITEMS / 2)] = stir(data[x % (ITEMS / 2)])
    });
    let tiles = Grid::exact([SIDE, SIDE], [8, 8]).unwrap();
    check("tiles_in_place", tiles, |data, x| data[x] = stir(data[x]));
    let line = grid(ITEMS, 64);
    check("read_own_stores", line, |data, x| {
        data[x] = stir((x as u32 ^ 63) & !0xff00 | 0x700)
    });
    check("read_earlier_group", line, |data, x| {
        data[x] = stir(data[if x < 40000 { x } else { x - 64 }])
    });
    check("draw_tickets", line, |data, x| {
        if x >= 40000 && x % 64 == 0 {
            (data[x], data[0]) = (data[0], data[0] + 1);
        }
    });
}

#[test]
fn results_and_reports_are_those_of_one_thread() {
    for threads in ["1", "3"] {
        let test = "threads::results_and_reports_are_those_of_one_thread";
        // A launch that is checked runs on one thread.
        let variables = [("KFD_SIM_THREADS", threads), ("KFD_SIM_ALLOW", "all")];
        let report = in_own_process(test, threads, &variables, || {
            let program = Program::new(gpus().next().unwrap(), 64, SOURCE, &[]);
            check_results(&program);
            (program.try_run("trap_twice", grid(SIDE * SIDE, 64), &[0u32])).unwrap_err();

            let tasks = fs::read_dir("/proc/self/task").unwrap();
            let names =
                tasks.flat_map(|task| fs::read_to_string(task.unwrap().path().join("comm")));
            let helpers = names.filter(|name| name.trim() == "kfd-emulator").count();
            assert_eq!(helpers > 0, threads != "1");
        });
        let names_the_first = |report: &String| report.contains("work-item [40001, 0, 0]");
        assert!(report.iter().all(names_the_first), "{report:?}");
    }
}
