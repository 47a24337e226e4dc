//! Workers, on whichever release `COMGR_LIBRARY` names.

mod fatal;
#[cfg(target_os = "linux")]
mod processes;
mod working;

#[cfg(target_os = "linux")]
use std::env;

use comgr::{Build, Comgr, Error, Source, WorkerError, Workers};
use libtest_mimic::{Arguments, Trial};

const IDLE: &str = "kernel void idle() {}";

/// The preprocessor would take years to expand this.
fn endless() -> String {
    let doubling = (1..64).map(|n| format!("#define A{n} A{0} + A{0}\n", n - 1));
    format!(
        "#define A0 1\n{}#if A63\n#endif",
        doubling.collect::<String>()
    )
}

fn workers() -> Workers {
    Workers::new().unwrap()
}

fn build(workers: &Workers, source: Source) -> Build {
    workers.build(source).target("gfx900".parse().unwrap())
}

/// A build in the shared workers.
fn by_default(source: Source) -> Build {
    Build::new(source).target("gfx900".parse().unwrap())
}

/// A build in this process.
fn here(source: Source) -> Build {
    let build = Comgr::load().unwrap().build(source);
    build.target("gfx900".parse().unwrap())
}

fn idle() -> Source {
    Source::opencl("k.cl", IDLE)
}

fn opencl(workers: &Workers, text: &str) -> Build {
    build(workers, Source::opencl("k.cl", text))
}

#[track_caller]
fn death<T: std::fmt::Debug>(result: comgr::Result<T>) -> WorkerError {
    match result {
        Err(Error::Worker(error)) => error,
        other => panic!("expected a worker's error, not {other:?}"),
    }
}

macro_rules! trials {
    ($($test:path),* $(,)?) => {
        [$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() {
    #[cfg(target_os = "linux")]
    if let Ok(role) = env::var(processes::ROLE) {
        return processes::play(&role);
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut trials = Vec::from(trials![
        fatal::an_exit_carries_its_status_and_output,
        fatal::no_input_ends_more_than_its_build,
        fatal::a_hang_ends_at_the_time_limit,
        fatal::disassembling_junk_ends_only_the_worker,
        working::results_are_those_of_this_process,
        working::llvm_options_do_not_reach_other_builds,
        working::errors_keep_their_types,
        working::sources_spread_over_workers_link_the_same,
        working::the_cache_sees_headers_that_workers_read,
    ]);
    #[cfg(target_os = "linux")]
    trials.extend(trials![
        processes::nothing_is_left_however_the_parent_ends,
        processes::a_header_in_the_current_folder_is_not_taken_for_the_base_header,
        processes::temporary_paths_are_hidden_wherever_llvm_puts_them,
        processes::an_empty_tmpdir_is_the_current_folder_as_it_is_for_llvm,
        processes::the_hook_does_nothing_unasked,
        processes::comgrs_own_cache_neither_grows_nor_hides_a_changed_file,
        processes::the_time_limit_covers_sending,
        processes::a_forked_child_has_workers_of_its_own,
        processes::a_program_that_was_removed_or_run_by_its_loader_still_builds,
        processes::a_program_that_cannot_be_a_worker_is_told_what_to_call,
        processes::a_temporary_folder_that_is_full_or_missing_is_an_error,
        processes::standard_input_is_not_the_request_pipe,
        processes::a_worker_keeps_no_descriptor_of_the_programs_but_can_be_given_one,
        processes::a_changed_variable_reaches_the_workers,
        processes::only_an_option_that_prints_a_report_ends_a_worker,
        processes::a_hit_does_not_load_comgr,
        processes::a_library_that_fails_to_load_is_explained,
        processes::memory_and_open_files_stay_flat,
    ]);
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
