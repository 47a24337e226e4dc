//! What reaches the user though the program never asks: kernels' text, and errors.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::process::Output;
use std::sync::Mutex;

use hsa::{Completion, Error, Grid, Queue, ServiceProblem};
use kfd_sim_control::{Gate, QueueError, Recorder, Scope};

use crate::services::{OPENCL, opencl};
use crate::support::harness::{has_passed, has_said};
use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Ending(says_one_illegal_instruction) => [a_fault_that_no_call_returned_is_printed];
    EndingOnRealGpu(has_the_last_line) => [text_is_printed_if_only_a_copy_was_waited_for];
    EndingOnRealGpu(names_the_bad_format) => [a_service_error_that_no_call_returned_is_printed];
    AloneOnRealGpu(&[]) => [a_failed_write_is_an_error, a_new_queue_takes_no_error_of_a_dropped_one];
    Ending(has_passed) => [nothing_is_unloaded_once_the_process_exits];
}

fn says_one_illegal_instruction(child: &Output) -> bool {
    let stderr = String::from_utf8_lossy(&child.stderr);
    let ours = Vec::from_iter(stderr.lines().filter(|line| line.starts_with("hsa: ")));
    has_passed(child) && matches!(ours[..], [line] if line.contains("ILLEGAL_INSTRUCTION"))
}

fn a_fault_that_no_call_returned_is_printed() -> Outcome {
    let fail = |error| {
        let queue = queue();
        let (gate, launched) = (hold(&queue), nothing(&queue)?);
        gate.next()?.fail(error);
        Outcome::Ok(launched)
    };
    fail(QueueError::IllegalInstruction)?;
    // ROCr reports them in turn.
    std::thread::sleep(50 * MOMENT);
    let heard = fail(QueueError::IllegalInstruction)?;
    assert_fails!(heard.wait(), Error::Fault(_));
    Ok(())
}

fn print(queue: &Queue, kernel: &str, items: usize) -> Outcome<Completion> {
    let kernel = opencl(OPENCL)?.kernel(kernel)?;
    Ok(submit(queue.launch(&kernel).grid(Grid::exact(items, 1)?))?)
}

fn has_the_last_line(child: &Output) -> bool {
    has_passed(child) && String::from_utf8_lossy(&child.stdout).contains("1999,1999\n")
}

/// Learns that the queue's work has ended, without waiting for its text.
fn wait_through_another_queue(done: &Completion) -> Outcome {
    let (other, mut device, mut host) = (queue(), gpu().zeroed(1)?, gpu().host_zeroed(1)?);
    other.barrier_and([done])?;
    store(&other, &mut device)?;
    Ok(host.copy_from(&device)?)
}

fn text_is_printed_if_only_a_copy_was_waited_for() -> Outcome {
    wait_through_another_queue(&print(&queue(), "many", 2000)?)
}

fn names_the_bad_format(child: &Output) -> bool {
    has_passed(child) && has_said(child, "hsa: ") && has_said(child, "%y")
}

fn a_service_error_that_no_call_returned_is_printed() -> Outcome {
    wait_through_another_queue(&print(&queue(), "bad", 1)?)
}

fn a_failed_write_is_an_error() -> Outcome {
    opencl(OPENCL)?;
    let stdout = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned()?;
    let full = File::options().write(true).open("/dev/full")?;
    // SAFETY: both descriptors are open, and standard output stays so.
    let redirect = |to: &dyn AsRawFd| unsafe { libc::dup2(to.as_raw_fd(), libc::STDOUT_FILENO) };
    redirect(&full);
    let outcome = print(&queue(), "many", 1)?.wait();
    redirect(&stdout);
    assert_fails!(
        outcome,
        Error::Service {
            problem: ServiceProblem::Write { .. },
            ..
        }
    );
    Ok(())
}

fn a_new_queue_takes_no_error_of_a_dropped_one() -> Outcome {
    let bad = print(&queue(), "bad", 1)?;
    wait_through_another_queue(&bad)?;
    std::thread::sleep(25 * MOMENT);
    for queue in std::array::from_fn::<_, 3, _>(|_| queue()) {
        queue.synchronize()?;
    }
    assert_fails!(bad.wait(), Error::Service { .. });
    Ok(())
}

fn nothing_is_unloaded_once_the_process_exits() -> Outcome {
    static SCENE: Mutex<Option<(Gate, Recorder)>> = Mutex::new(None);
    extern "C" fn end_the_launch() {
        let (gate, fini) = SCENE.lock().unwrap().take().unwrap();
        drop(gate);
        std::thread::sleep(100 * MOMENT);
        assert_eq!(fini.count(), 0);
    }
    let build = with_destructor();
    // SAFETY: it takes nothing. It is registered between ROCr's handlers and `hsa`'s, and runs so.
    unsafe { libc::atexit(end_the_launch) };
    let (queue, kernel) = (queue(), load_build(build)?.kernel("k")?);
    let fini = simulator().record(Scope::kernel("amdgcn.device.fini"));
    *SCENE.lock().unwrap() = Some((hold(&queue), fini));
    Ok(submit(queue.launch(&kernel).grid(Grid::SINGLE)).map(drop)?)
}
