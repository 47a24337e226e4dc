//! The signals, fences and barrier bits that a queue's packets carry.

use std::sync::atomic::Ordering;

use hsa::{Grid, Packet, Queue, Signal};
use kfd_sim_control::{Recorder, Scope, Work};

use crate::support::*;
use crate::tests;

tests! {
    Gpu => [
        a_wait_is_not_held_up_by_a_later_barrier,
        flushes_take_no_room_from_launches,
        the_largest_queue_can_be_flushed,
    ];
    Simulator => [
        a_flush_keeps_a_wait_from_later_launches,
        launching_and_waiting_in_turn_takes_one_packet_each,
        launches_overlap_only_if_asked_and_free_of_conflicts,
        untracked_work_does_not_overlap,
    ];
    // A wait in another test would widen an acquire here.
    Undelayed(&Process(&[])) => [acquires_are_widened_after_outside_writes];
    Undelayed(&Simulator) => [
        few_of_a_thousand_launches_are_flushed,
        a_wait_is_not_held_up_by_a_kernel_that_may_wait_for_the_host,
    ];
}

const BARRIER_BIT: u16 = 1 << 8;
/// A dispatch with the barrier bit and agent-scope fences, as HIP's has.
const PLAIN: u16 = 0x0b02;
const ACQUIRING: u16 = 0x0d02;
const FLUSHING: u16 = 0x1502;
const FLUSH: u16 = 0x1503;
const WAIT: u16 = 0x0503;

fn record(queue: &Queue) -> Recorder {
    simulator().record(Scope::queue(queue.as_raw()))
}

/// Each packet's header, and whether it has a signal.
fn packets(log: &Recorder) -> Vec<(u16, bool)> {
    let describe = |work| match work {
        Work::Dispatch(it) => (it.packet.header, it.packet.completion_signal != 0),
        Work::Barrier(it) => (it.header, it.completion_signal != 0),
        other => panic!("{other:?}"),
    };
    log.work().into_iter().map(describe).collect()
}

pub fn in_order(log: &Recorder) -> Vec<bool> {
    let dispatches = log.dispatches().into_iter();
    (dispatches.map(|it| it.packet.header & BARRIER_BIT != 0)).collect()
}

fn few_of_a_thousand_launches_are_flushed() -> Outcome {
    let (kernel, mut out) = (kernel("store"), gpu().host_zeroed::<u32>(1)?);
    for (size, overlap) in [(64, false), (128, false), (128, true), (2048, false)] {
        let queue = gpu().queue().size(size).overlap(overlap).build()?;
        let log = record(&queue);
        for value in 0..1000u32 {
            let launch = queue.launch(&kernel).grid(Grid::SINGLE);
            submit(launch.arg(&mut out).arg(value))?;
        }
        queue.synchronize()?;
        let packets = packets(&log);
        let costly = |(header, signal): &&(u16, bool)| *signal || header >> 11 & 3 == 2;
        assert_eq!(log.dispatches().len(), 1000);
        assert!(packets.iter().filter(costly).count() <= 33, "{packets:x?}");
        assert_eq!(packets.last(), Some(&(FLUSH, true)));
    }
    Ok(())
}

fn launching_and_waiting_in_turn_takes_one_packet_each() -> Outcome {
    let queue = queue();
    let log = record(&queue);
    for _ in 0..5 {
        nothing(&queue)?.wait()?;
    }
    assert_eq!(packets(&log), [(FLUSHING, true); 5]);
    Ok(())
}

fn a_wait_is_not_held_up_by_a_later_barrier() -> Outcome {
    let (queue, other, gate) = (queue(), queue(), Signal::new(1)?);
    let mut gated = gpu().zeroed(1)?;
    other.barrier_and([&gate])?;
    store(&other, &mut gated)?;
    let mut own = [0; 64];
    own[0] = 3;
    own[8..16].copy_from_slice(&gate.as_raw().handle.to_le_bytes());
    let mut last = Vec::new();
    for kind in 0..4 {
        let queue = crate::support::queue();
        nothing(&queue)?;
        let earlier = nothing(&queue)?;
        last.push(match kind {
            0 => queue.barrier_and([&gate])?,
            1 => queue.barrier_or([&gate])?,
            2 => copy(&queue, &gated, &mut gpu().zeroed(1)?)?,
            // SAFETY: it is a barrier, whose signal outlives the wait below.
            _ => unsafe { queue.submit_packet(Packet::from_bytes(own)) }?,
        });
        earlier.wait_timeout(PATIENCE)?;
    }
    gate.store(0, Ordering::Release)?;
    Ok(queue.barrier_and(&last)?.wait()?)
}

fn a_flush_keeps_a_wait_from_later_launches() -> Outcome {
    let (queue, mut out) = (queue(), gpu().zeroed(1)?);
    assert!(queue.flush()?.is_done()?);
    let gate = simulator().hold(Scope::memory(out.address().get(), 4));
    nothing(&queue)?;
    let (earlier, flushed) = (nothing(&queue)?, queue.flush()?);
    let later = store(&queue, &mut out)?;
    earlier.wait_timeout(PATIENCE)?;
    assert!(flushed.is_done()?);
    assert_pending(&later);
    drop(gate);
    Ok(later.wait()?)
}

fn a_wait_is_not_held_up_by_a_kernel_that_may_wait_for_the_host() -> Outcome {
    let (queue, kernel, flag) = (queue(), kernel("store"), gpu().host_zeroed::<u32>(1)?);
    let (log, gate) = (
        record(&queue),
        simulator().hold(Scope::memory(flag.address().get(), 4)),
    );
    nothing(&queue)?;
    let earlier = nothing(&queue)?;
    for _ in 0..5 {
        submit(
            queue
                .launch(&kernel)
                .grid(Grid::SINGLE)
                .arg(flag.address())
                .arg(1u32),
        )?;
    }
    earlier.wait_timeout(PATIENCE)?;
    drop(gate);
    queue.synchronize()?;
    // One before the run of five, and the last wait's.
    assert_eq!(log.barriers().len(), 2);
    Ok(())
}

/// Were this to block, nobody would open the gate.
fn flushes_take_no_room_from_launches() -> Outcome {
    let (queue, gate) = (queue(), Signal::new(1)?);
    queue.barrier_and([&gate])?;
    for _ in 1..queue.size() {
        assert!(!nothing(&queue)?.is_done()?);
    }
    gate.store(0, Ordering::Release)?;
    Ok(queue.synchronize()?)
}

/// Its native ring cannot be twice its size.
fn the_largest_queue_can_be_flushed() -> Outcome {
    let queue = gpu().queue().size(gpu().max_queue_size()?).build()?;
    nothing(&queue)?;
    Ok(nothing(&queue)?.wait()?)
}

fn acquires_are_widened_after_outside_writes() -> Outcome {
    let (queue, other, gate) = (queue(), queue(), Signal::new(1)?);
    let (mut host, mut a, mut b) = (
        gpu().host_zeroed::<u32>(1)?,
        gpu().zeroed(1)?,
        gpu().zeroed(1)?,
    );
    let (mut filled, store_kernel) = (gpu().zeroed::<u32>(1)?, kernel("store"));
    let counter = store_kernel.executable().global("counter")?;
    copy(&queue, &host, &mut a)?;
    copy(&queue, &filled, &mut a)?;
    queue.synchronize()?;

    // A queue that ran dry during a slow step would get a flush.
    let (log, running, mut expected) = (record(&queue), hold(&queue), Vec::new());
    let mut expect = |done: hsa::Result<_>, headers: &[u16]| {
        expected.extend(headers.iter().map(|&header| (header, header >> 11 == 2)));
        done.map(drop)
    };
    expect(store(&queue, &mut a), &[FLUSHING])?;
    expect(store(&queue, &mut a), &[PLAIN])?;
    // A new buffer, and those that the host has written.
    expect(store(&queue, &mut b), &[ACQUIRING])?;
    host.as_mut_slice()?[0] = 1;
    expect(copy(&queue, &host, &mut a), &[ACQUIRING])?;
    expect(copy(&queue, &host, &mut a), &[PLAIN])?;
    filled.fill(1)?;
    expect(copy(&queue, &filled, &mut a), &[ACQUIRING])?;
    // Memory that nothing tracks.
    let untracked = queue.launch(&store_kernel).grid(Grid::SINGLE);
    let untracked = untracked.arg(b.address()).writes(&mut b).arg(1u32);
    expect(submit(untracked), &[FLUSH, ACQUIRING])?;
    expect(store(&queue, &mut a), &[PLAIN])?;
    // A wait for any work, and a copy that no buffer knows of.
    other.barrier_and([&Signal::new(0)?])?.wait()?;
    expect(store(&queue, &mut a), &[ACQUIRING])?;
    let foreign = load(gpu(), code())?.global("counter")?;
    expect(store(&queue, &mut a), &[PLAIN])?;
    foreign.write(&1)?;
    expect(store(&queue, &mut a), &[ACQUIRING])?;
    // Another queue's write, and a barrier for a signal.
    let mut theirs = gpu().host_zeroed(1)?;
    other.barrier_and([&gate])?;
    store(&other, &mut theirs)?;
    expect(copy(&queue, &theirs, &mut a), &[FLUSH, WAIT, ACQUIRING])?;
    expect(queue.barrier_and([&gate]), &[FLUSH, FLUSH])?;
    expect(store(&queue, &mut a), &[ACQUIRING])?;
    expect(queue.flush(), &[FLUSH])?;
    gate.store(0, Ordering::Release)?;
    drop(running);
    counter.read::<i32>()?;
    assert_eq!(packets(&log), expected);
    Ok(())
}

fn launches_overlap_only_if_asked_and_free_of_conflicts() -> Outcome {
    for overlap in [true, false] {
        let queue = gpu().queue().size(64).overlap(overlap).build()?;
        let [mut a, mut b, mut c, mut d] = std::array::from_fn(|_| gpu().zeroed(1).unwrap());
        let log = record(&queue);
        let conflicts = [
            (store(&queue, &mut a).map(drop)?, true), // carries a flush
            (store(&queue, &mut b).map(drop)?, false),
            (copy(&queue, &b, &mut c).map(drop)?, true), // read after write
            (copy(&queue, &b, &mut d).map(drop)?, false),
            (store(&queue, &mut a).map(drop)?, false), // its writer is before the last barrier
            (store(&queue, &mut b).map(drop)?, true),  // write after read
            (store(&queue, &mut b).map(drop)?, true),  // write after write
            (nothing(&queue).map(drop)?, false),
        ];
        queue.synchronize()?;
        assert_eq!(in_order(&log), conflicts.map(|it| it.1 || !overlap));
    }
    Ok(())
}

fn untracked_work_does_not_overlap() -> Outcome {
    let (queue, kernel) = (gpu().queue().overlap(true).build()?, kernel("store"));
    let (log, out) = (record(&queue), gpu().zeroed::<u32>(1)?);
    nothing(&queue)?;
    let untracked = queue.launch(&kernel).grid(Grid::SINGLE);
    submit(untracked.arg(out.address()).arg(1u32))?;
    nothing(&queue)?;
    nothing(&queue)?;
    queue.barrier_and([&Signal::new(0)?])?;
    nothing(&queue)?;
    nothing(&queue)?.wait()?;
    assert_eq!(in_order(&log), [true, true, true, false, true, false]);
    Ok(())
}
