//! Atomics that a GPU or its link to the host would drop.

use hsa::{Buffer, Error, Fault, Memory};

use crate::support::{Program, gpus, grid, name, submit};

const SOURCE: &str = r#"
    kernel void add(global uint *word) { atomic_add(word, 6); }
    kernel void swap(global uint *word) { atomic_xchg(word, 6); }
    kernel void compare(global uint *word) { atomic_cmpxchg(word, 0, 6); }
    // As assembly, since a compiler may prefer a loop of compare-and-swap.
    kernel void or(global uint *word) {
    #if GENERATION < 11
        __asm volatile("global_atomic_or %0, %1, off" :: "v"(word), "v"(6) : "memory");
    #else
        __asm volatile("global_atomic_or_b32 %0, %1, off" :: "v"(word), "v"(6) : "memory");
    #endif
    }
    kernel void float_add(global uint *word) {
    #if GENERATION != 10
        __asm volatile("global_atomic_add_f32 %0, %1, off" :: "v"(word), "v"(1.0f) : "memory");
    #else
        __asm volatile("global_atomic_fmax %0, %1, off" :: "v"(word), "v"(1.0f) : "memory");
    #endif
    }"#;

/// What the word holds afterwards, or `None` if the launch was failed.
fn run<M: Memory>(program: &Program, name: &str, mut word: Buffer<u32, M>) -> Option<u32> {
    let (queue, kernel) = (program.gpu.queue().build().unwrap(), program.kernel(name));
    let launch = queue.launch(&kernel).grid(grid(1, 1)).arg(&mut word);
    match submit(launch).and_then(|done| done.wait()) {
        Err(Error::Fault(Fault::Queue { .. })) => None,
        outcome => Some(outcome.and_then(|()| word.to_vec()).unwrap()[0]),
    }
}

#[test]
fn host_memory_has_only_the_atomics_of_pcie_on_older_discrete_gpus() {
    for gpu in gpus() {
        let program = Program::new(gpu, 64, SOURCE, &[]);
        let has_all = ["gfx942", "gfx950", "gfx1201"].contains(&&*name(gpu));
        let is_apu = name(gpu) == "gfx1151";
        for (name, value, works) in [
            ("add", 6, true),
            ("swap", 6, true),
            ("compare", 6, true),
            ("or", 6, is_apu),
            ("float_add", 1f32.to_bits(), false),
        ] {
            let device = run(&program, name, gpu.zeroed(1).unwrap());
            let host = run(&program, name, gpu.host_zeroed(1).unwrap());
            let expected = [Some(value), (has_all || works).then_some(value)];
            assert_eq!([device, host], expected, "{name} on {program}");
        }
    }
}
