//! What the emulator refuses, and what it then says.

use comgr::{Build, Source};
use hsa::{Error, Fault};

use crate::support::{Program, gpus, grid, in_own_process};

const SOURCE: &str = include_str!("failures.cl");

fn program(options: &[&str]) -> Program {
    let gpu = gpus().next().unwrap();
    Program::new(gpu, 64, SOURCE, options)
}

/// Runs a kernel in a new process of the calling test, since a fault spoils the process and the
/// message goes to standard error. Checks that this and the launch's error have all the `words`.
fn fails(test: &str, kernel: &str, variables: &[(&str, &str)], words: &[&str]) {
    let report = in_own_process(&format!("failures::{test}"), kernel, variables, || {
        let outcome = program(&["-g"]).try_run(kernel, grid(256, 128), &[0u32; 256]);
        eprintln!("the launch gives: {}", outcome.unwrap_err());
    });
    let Some(text) = report else { return };
    for word in words
        .iter()
        .chain([&format!("kernel {kernel} on gfx").as_str()])
    {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}

/// Where the source has this text.
fn line_of(text: &str) -> String {
    let index = SOURCE.lines().position(|line| line.contains(text)).unwrap();
    format!("test.cl:{}:", index + 1)
}

macro_rules! failures {
    ($($test:ident: $($kernel:literal $(with $variable:literal = $value:literal)? => $words:expr),*;)*) => {$(
        #[test]
        fn $test() {
            $(fails(stringify!($test), $kernel, &[$(($variable, $value))?], &$words);)*
        }
    )*};
}

failures! {
    a_bad_address_names_the_work_item_the_instruction_and_the_line:
        "store_far_away" => [
            "memory fault in a 4-byte write at 0x1234000",
            "work-item [197, 0, 0]: [69, 0, 0] of group [1, 0, 0]",
            ": global_store_",
            &line_of("*place = 1"),
            &line_of("store_one(get"),
            "gives: GPU memory fault at address 0x1234000",
        ];
    the_last_address_is_as_bad_as_any:
        "read_before_null" => ["memory fault in a 4-byte read at 0xfffffffffffffffc"];
    lds_and_scratch_end_where_the_descriptor_says:
        "overrun_lds" with "KFD_SIM_ALLOW" = "bounds" => ["4-byte write at offset 400 of LDS, which has 400", "work-item [100,", "APERTURE_VIOLATION"],
        "overrun_scratch" with "KFD_SIM_ALLOW" = "bounds" => ["4-byte read at offset", "of scratch, which has", "APERTURE_VIOLATION"];
    an_unknown_instruction_is_named:
        "halt" => ["does not implement", ": s_sethalt 1", "ILLEGAL_INSTRUCTION"];
    registers_end_where_the_descriptor_says:
        "use_an_unreserved_register" => ["descriptor reserves", "v100, 0", "ILLEGAL_INSTRUCTION"];
    a_trap_stops_the_queue:
        "trap" => ["trapped", "work-item [131,", &line_of("__builtin_trap"), "HSA_STATUS_ERROR_EXCEPTION"];
    an_endless_loop_ends_at_the_limit:
        "spin" with "KFD_SIM_INSTRUCTION_LIMIT" = "100000" => ["after 100000 instructions", "EXCEPTION"],
        "sleep" with "KFD_SIM_INSTRUCTION_LIMIT" = "1000000" => ["after 1000000 instructions"];
}

#[test]
fn registers_lds_and_scratch_start_as_garbage() {
    let test = "failures::registers_lds_and_scratch_start_as_garbage";
    in_own_process(test, "all", &[("KFD_SIM_ALLOW", "uninitialised")], || {
        let words = program(&[]).run("read_what_was_never_written", grid(1, 1), &[0u32; 4]);
        assert!(words.iter().all(|word| *word > 1 << 24), "{words:x?}");
    });
}

#[test]
fn other_queues_outlive_a_queue_error() {
    let [failing, other] = [(); 2].map(|()| program(&[]));
    let error = failing.try_run("halt", grid(1, 1), &[0u32]).unwrap_err();
    assert!(
        matches!(error, Error::Fault(Fault::Queue { .. })),
        "{error}"
    );
    assert_eq!(other.run("trap", grid(1, 1), &[5u32]), [6]);
}

#[test]
fn new_code_at_an_old_address_is_decoded_anew() {
    let gpu = gpus().next().unwrap();
    let code = |value: u32| {
        let text = format!("kernel void set(global uint *out) {{ *out = {value}; }}");
        let build = Build::new(Source::opencl("set.cl", text)).target(gpu.target().unwrap());
        (value, build.executable().unwrap().into_bytes())
    };
    for (value, code) in [code(1), code(2)].iter().cycle().take(20) {
        let program = Program::load(gpu, 64, code);
        assert_eq!(program.run("set", grid(1, 1), &[0u32]), [*value]);
    }
}
