//! Memory faults in a process that shares ROCr with another library.

use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::process::Output;
use std::ptr;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use hsa::{Error, Fault, Signal, sys};

use crate::support::harness::{has_passed, has_said};
use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Ending(rocr_aborts) => [while_we_are_idle_rocr_deals_with_it, finished_launches_that_nobody_waited_for_are_idle];
    Process(&[("KFD_SIM_QUIET", "1")]) => [while_we_are_busy_it_is_printed_if_nobody_asks];
    Ending(nobody_prints_it) => [while_we_are_busy_a_waiter_gets_it];
}

fn rocr_aborts(child: &Output) -> bool {
    has_said(child, "Memory access fault by GPU")
        && !has_said(child, "the test hangs")
        && child.status.code().is_none()
}

fn nobody_prints_it(child: &Output) -> bool {
    has_passed(child) && !has_said(child, "hsa: ")
}

/// Makes a queue straight through ROCr, and has it wait for a signal at an unmapped address.
fn fault_on_another_queue() {
    let (table, mut queue) = (runtime().entry_points(), ptr::null_mut());
    let (gpu, kind) = (gpu().as_raw(), sys::HSA_QUEUE_TYPE_MULTI.0);
    // SAFETY: the queue is new and ours alone, and a barrier only reads.
    unsafe {
        let create = table.hsa_queue_create.unwrap();
        let status = create(gpu, 64, kind, None, ptr::null_mut(), 0, 0, &mut queue);
        assert_eq!(status, sys::HSA_STATUS_SUCCESS);
        let packet = (*queue).base_address.cast::<u64>();
        // A signal's value is 8 bytes after its handle.
        packet.add(1).write(0xbad000 - 8);
        let barrier_and = sys::HSA_PACKET_TYPE_BARRIER_AND.0 as u16;
        AtomicU16::from_ptr(packet.cast()).store(barrier_and, Ordering::Release);
        table.hsa_queue_store_write_index_relaxed.unwrap()(queue, 1);
        table.hsa_signal_store_screlease.unwrap()((*queue).doorbell_signal, 0);
    }
}

/// The thread that made such a call counts as busy until it has run once more.
fn outlast_blocking_calls() {
    eventually(|| !has_thread("hsa-blocking"));
}

fn while_we_are_idle_rocr_deals_with_it() -> Outcome {
    let mut finished = gpu().upload(&[0u32])?;
    store(&queue(), &mut finished)?;
    gpu().host_zeroed(1)?.copy_from(&finished)?;
    outlast_blocking_calls();
    fault_on_another_queue();
    std::thread::sleep(PATIENCE);
    Ok(())
}

fn finished_launches_that_nobody_waited_for_are_idle() -> Outcome {
    let (queue, _loaded) = (queue(), kernel("nothing"));
    outlast_blocking_calls();
    let log = simulator().record(kfd_sim_control::Scope::queue(queue.as_raw()));
    (0..3).try_for_each(|_| nothing(&queue).map(drop))?;
    wait_for_a_flush(&log);
    fault_on_another_queue();
    std::thread::sleep(PATIENCE);
    Ok(())
}

fn while_we_are_busy_it_is_printed_if_nobody_asks() -> Outcome {
    let (queue, program) = (queue(), load(gpu(), code())?);
    let (pending, mut buffer) = (queue.barrier_and([&Signal::new(1)?])?, gpu().zeroed(2)?);
    store(&queue, &mut buffer)?;
    submit(
        queue
            .launch(&program.kernel("nothing")?)
            .grid(hsa::Grid::SINGLE),
    )?;
    let (printed, stderr) = std::io::pipe()?;
    // SAFETY: both descriptors are open, and standard error stays so.
    unsafe { libc::dup2(stderr.as_raw_fd(), libc::STDERR_FILENO) };
    fault_on_another_queue();
    // None of this returns the fault, so none of it may count as having asked.
    std::thread::sleep(100 * MOMENT);
    let part = buffer.split_off(1)?;
    buffer.unsplit(part)?;
    drop((queue, program, buffer));
    let mut line = String::new();
    BufReader::new(printed).read_line(&mut line)?;
    assert!(line.starts_with("hsa: GPU memory fault at address 0xbad000"));
    assert_fails!(pending.wait(), Error::Fault(Fault::Memory { .. }));
    Ok(())
}

fn while_we_are_busy_a_waiter_gets_it() -> Outcome {
    let pending = queue().barrier_and([&Signal::new(1)?])?;
    fault_on_another_queue();
    assert_fails!(pending.wait(), Error::Fault(_), "0xbad000");
    std::thread::sleep(Duration::from_millis(1200));
    Ok(())
}
