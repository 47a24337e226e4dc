//! `hsa`'s tools, `trace` and `crash_report`, and the probe, under programs that know nothing of them.

mod programs;
mod run;

use std::env;
use std::process::{Command, ExitCode};

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use run::{Ran, example, program, under};

/// Both tools, and a witness of what the simulator ran.
const ALL: [&str; 3] = ["probe", "trace", "crash_report"];

fn main() -> Result<ExitCode> {
    if let Ok(name) = env::var(run::PROGRAM) {
        return programs::run(&name).map(|()| ExitCode::SUCCESS);
    }
    macro_rules! trials {
        ($($needs:literal => [$($test:ident),* $(,)?];)*) => {
            vec![$($(
                Trial::test(stringify!($test), || $test().map_err(|it| format!("{it:?}").into()))
                    .with_ignored_flag(env::var_os($needs).is_none())
            ),*),*]
        };
    }
    kfd_sim_control::Simulator::attach()?;
    let mut trials = trials! {
        "TEST_HIP_LIBRARY" => [hip_is_traced_from_four_threads, a_use_after_free_under_hip_is_reported];
        "TEST_OPENCL_LIBRARY" => [opencl_is_traced, a_fault_under_opencl_is_reported];
        "HSA_LIBRARY" => [
            our_examples_are_traced,
            our_faults_are_reported,
            signals_fire_in_order_under_bursts,
            each_hook_is_told,
            a_panic_or_an_error_stays_in_the_tool,
            packets_and_functions_can_be_replaced,
            every_kind_of_queue_is_seen,
            a_slow_hook_holds_the_program_up,
            work_that_ends_during_the_exit_is_traced,
        ];
    };
    let stays_up = !hsa::Runtime::init()?.release().shuts_down();
    let restarts = trials! {
        "HSA_LIBRARY" => [the_runtime_stops_and_starts_under_a_tool, a_tool_that_owns_memory_keeps_the_runtime];
    };
    trials.extend(
        restarts
            .into_iter()
            .map(|it| it.with_ignored_flag(stays_up)),
    );
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn assert_reported(ran: &Ran, parts: &[&str]) {
    let Ran { status, errors, .. } = ran;
    for part in parts {
        assert!(errors.contains(part), "{status}, no `{part}` in:\n{errors}");
    }
}

fn hip_is_traced_from_four_threads() -> Result<()> {
    for tools in [&ALL[..2], &ALL] {
        let mut hip = program("hip");
        // The graphs then wrap round the ring.
        hip.env("ROC_AQL_QUEUE_SIZE", "256");
        let ran = under(tools, "witness", hip)?.succeeded()?;
        ran.check_trace();
        let kernels = ran.spans("kernel").into_iter();
        assert_eq!(
            kernels
                .filter(|it| it["name"] == "bump(unsigned int*)")
                .count(),
            4 * 420
        );
        let copied = ran
            .spans("copy")
            .into_iter()
            .map(|it| it["args"]["bytes"].as_u64());
        assert!(copied.sum::<Option<u64>>() >= Some(8 << 20));
        let counters = ran.events.iter().filter(|it| it["name"] == "GPU 0 memory");
        assert!(counters.map(|it| it["args"]["bytes"].as_u64()).max() >= Some(Some(8 << 20)));
    }
    Ok(())
}

/// A program that gets as far as the memory fault that it would cause on a GPU.
fn faulting(name: &str) -> Command {
    let mut command = program(name);
    command.env("KFD_SIM_ALLOW", "bounds,contract");
    command
}

fn a_use_after_free_under_hip_is_reported() -> Result<()> {
    let ran = under(&ALL[1..], "", faulting("hip freed"))?;
    let place = "bytes into a freed allocation of 4194304 bytes";
    assert_reported(
        &ran,
        &[
            "crash_report: GPU memory fault",
            place,
            "  poke, grid [1, 1, 1]",
        ],
    );
    assert_reported(&ran, &["index = 7 (0x7)", "value = 2.5"]);
    // The process still dies, and the trace has what came before.
    assert!(!ran.status.success());
    assert_eq!(
        ran.spans("kernel")
            .iter()
            .filter(|it| it["name"] == "poke")
            .count(),
        1
    );
    Ok(())
}

fn opencl_is_traced() -> Result<()> {
    let ran = under(&ALL, "witness", program("opencl"))?.succeeded()?;
    ran.check_trace();
    assert!(
        ran.probe
            .contains(&"bump(unsigned int*) [100, 1, 1]".into())
    );
    Ok(())
}

fn a_fault_under_opencl_is_reported() -> Result<()> {
    let ran = under(&["crash_report"], "", program("opencl fault"))?;
    assert_reported(
        &ran,
        &[
            "crash_report: GPU memory fault",
            "  poke, grid",
            "value = 2.5",
        ],
    );
    assert_reported(
        &ran,
        &["index = 1099511627776", "bytes into a live allocation"],
    );
    Ok(())
}

fn our_examples_are_traced() -> Result<()> {
    // Each checks its own results.
    for name in ["vector_add", "dispatch", "network"] {
        let ran = under(&ALL, "witness", example(name))?.succeeded()?;
        assert!(
            ran.check_trace() > 0 && !ran.errors.contains("crash_report"),
            "{name}"
        );
    }
    Ok(())
}

fn our_faults_are_reported() -> Result<()> {
    let ran = under(&ALL[1..], "", faulting("ours overrun"))?.succeeded()?;
    assert_reported(
        &ran,
        &["That is 0 bytes past the end of a live allocation of 4194304 bytes"],
    );
    assert_reported(
        &ran,
        &[
            "  poke, grid",
            "index = 1048576",
            ", 0 bytes into a live allocation",
        ],
    );
    assert!(!ran.errors.contains("bump") && ran.output.contains("with `poke` in flight"));

    let ran = under(&ALL[1..], "", program("ours trap"))?.succeeded()?;
    assert_reported(
        &ran,
        &["of GPU 0 stopped with", "  trap, grid", "code = -3"],
    );
    assert!(ran.output.contains("with `trap` in flight"));
    assert_eq!(ran.spans("kernel").len(), 1);
    Ok(())
}

fn signals_fire_in_order_under_bursts() -> Result<()> {
    for tools in [&ALL[..2], &ALL] {
        let ran = under(tools, "witness", program("bursts"))?.succeeded()?;
        assert_eq!(ran.check_trace(), 883);
        // One queue that runs its kernels in turn is one track.
        assert!(ran.spans("kernel").iter().all(|it| it["tid"] == 1));
    }
    Ok(())
}

fn each_hook_is_told() -> Result<()> {
    let ran = under(&["probe"], "log", program("tour"))?.succeeded()?;
    let is_later = |line: &&String| line.starts_with("finished") || line.starts_with("copied");
    let (later, at_once): (Vec<_>, Vec<_>) = ran.probe.iter().partition(is_later);
    let expected = [
        "frozen: Ok(true), 3 kernels",
        "Allocated 8 on None",
        "Allocated 256 on None",
        "created queue 0 of GPU 0, 64 slots",
        "packet 0: bump(unsigned int*)",
        "Allocated 4096 on Some(0)",
        "Locked 100 on None",
        "destroyed queue 0 of GPU 0, Ok(1) packets",
        "freed 100",
        "freed 4096",
        "freed 8",
        "freed 256",
        "unloading 1 code object",
        "unload",
    ];
    assert_eq!(at_once, expected, "{}", ran.errors);
    let mut later = later;
    later.sort();
    let copies = [
        "copied 10 from Some(0) to None",
        "copied 100 from None to Some(0)",
    ];
    let expected = [copies[0], copies[1], "finished 0: 1 argument, line 2"];
    assert_eq!(later, expected, "{}", ran.errors);
    assert_eq!(ran.output, "[1, 1]");
    Ok(())
}

fn a_panic_or_an_error_stays_in_the_tool() -> Result<()> {
    for (probe, message, count) in [
        ("panic", "the probe panics at: ", 17),
        ("panic at once", "the probe panics at once", 1),
        ("wrong", "did not load: no probe `wrong`", 1),
    ] {
        let ran = under(&["trace", "probe"], probe, program("tour"))?.succeeded()?;
        assert_eq!(ran.errors.matches(message).count(), count, "{}", ran.errors);
        assert_eq!((&*ran.output, ran.spans("kernel").len()), ("[1, 1]", 1));
    }
    Ok(())
}

fn packets_and_functions_can_be_replaced() -> Result<()> {
    let ran = under(&["probe"], "patch", program("tour"))?.succeeded()?;
    assert_eq!(
        ran.probe,
        ["allocating 8", "allocating 256", "allocating 4096"]
    );
    assert_eq!(ran.output, "[1, 0]");
    Ok(())
}

fn every_kind_of_queue_is_seen() -> Result<()> {
    let ran = under(&["trace", "probe"], "log", program("queues"))?.succeeded()?;
    let count = |start| ran.probe.iter().filter(|it| it.starts_with(start)).count();
    assert_eq!(
        ran.output,
        format!("{} {}", count("created"), count("finished"))
    );
    assert_eq!(count("destroyed"), count("created"));
    assert_eq!(ran.spans("kernel").len(), count("finished"));
    assert!(env::var("TEST_ROCM")? != "7.15" || count("finished") == 9);
    Ok(())
}

fn a_slow_hook_holds_the_program_up() -> Result<()> {
    let ran = under(&["probe"], "slow", program("many"))?.succeeded()?;
    let (finished, lead) = ran.probe[0].split_once(' ').unwrap();
    assert!(
        finished == "20000" && lead.parse::<u32>()? < 13_000,
        "{lead}"
    );
    Ok(())
}

fn work_that_ends_during_the_exit_is_traced() -> Result<()> {
    let ran = under(&["probe", "trace"], "witness", program("unfinished"))?;
    assert_eq!(ran.succeeded()?.check_trace(), 1);
    Ok(())
}

fn the_runtime_stops_and_starts_under_a_tool() -> Result<()> {
    let mut ran = under(&ALL, "asker", program("restart"))?.succeeded()?;
    assert_eq!(ran.output, "stopped: true\nstopped: true");
    assert_eq!(ran.spans("kernel").len(), 2);
    ran.probe.retain(|line| line != "unloaded");
    assert_eq!(
        ran.probe,
        ["first agent works: true", "first agent works: false"]
    );
    Ok(())
}

fn a_tool_that_owns_memory_keeps_the_runtime() -> Result<()> {
    let ran = under(&["probe"], "owner", program("restart"))?.succeeded()?;
    assert_eq!(ran.output, "stopped: false\nstopped: false");
    assert_eq!(ran.probe, ["written: Ok(())"; 2]);
    Ok(())
}
