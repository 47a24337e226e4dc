//! The `hsa` crate on the real ROCr, over the simulated driver or a GPU.

#[path = "../support/mod.rs"]
mod support;

mod adoption;
mod agents;
mod arguments;
mod checks;
mod completion;
mod cooperative;
mod executables;
mod exits;
mod faults;
mod flushes;
mod generated;
mod growing;
mod hardware;
mod hidden;
mod images;
mod libraries;
mod lifetimes;
mod limits;
mod managed;
mod manual;
mod memory;
mod ordering;
mod out_parameters;
mod parts;
mod pointers;
mod queues;
mod recordings;
mod results;
mod services;
mod sharing;
mod signals;
mod startup;
mod tables;
mod transfers;
mod types;

fn main() -> std::process::ExitCode {
    support::harness::main(&[
        adoption::TESTS,
        agents::TESTS,
        arguments::TESTS,
        checks::TESTS,
        completion::TESTS,
        cooperative::TESTS,
        executables::TESTS,
        exits::TESTS,
        faults::TESTS,
        flushes::TESTS,
        growing::TESTS,
        hardware::TESTS,
        generated::TESTS,
        hidden::TESTS,
        images::TESTS,
        libraries::TESTS,
        lifetimes::TESTS,
        limits::TESTS,
        managed::TESTS,
        manual::TESTS,
        memory::TESTS,
        ordering::TESTS,
        out_parameters::TESTS,
        parts::TESTS,
        pointers::TESTS,
        queues::TESTS,
        recordings::TESTS,
        results::TESTS,
        services::TESTS,
        sharing::TESTS,
        signals::TESTS,
        startup::TESTS,
        tables::TESTS,
        transfers::TESTS,
        types::TESTS,
    ])
}
