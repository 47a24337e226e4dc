//! How buffers order the work of queues, copies and the host.

use std::sync::atomic::Ordering;

use hsa::{Grid, Signal};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::tests;

tests! {
    Simulator => [
        another_queue_waits_for_the_writer,
        readers_overlap_and_a_writer_waits_for_them_all,
        the_host_waits_for_the_writer,
        the_host_reads_beside_readers_but_writes_after_them,
        copies_and_launches_wait_for_each_other,
        debug_output_does_not_follow_a_chain_of_copies,
        an_indirect_buffer_is_ordered_too,
    ];
    Gpu => [a_dependency_survives_the_reuse_of_its_slot];
    TwoSimulatedGpus => [another_gpu_waits_for_the_writer];
    Undelayed(&Simulator) => [one_queue_needs_no_barriers];
}

fn buffers<const N: usize>() -> [hsa::Buffer<u32>; N] {
    std::array::from_fn(|_| gpu().zeroed(1).unwrap())
}

fn one_queue_needs_no_barriers() -> Outcome {
    let (queue, [mut a, mut b]) = (queue(), buffers());
    let (log, gate) = (
        simulator().record(Scope::queue(queue.as_raw())),
        hold(&queue),
    );
    store(&queue, &mut a)?;
    copy(&queue, &a, &mut b)?;
    copy(&queue, &b, &mut a)?;
    drop(gate);
    queue.synchronize()?;
    // The only barrier is the wait's flush.
    let waits: Vec<_> = log.barriers().iter().map(|it| it.dependencies).collect();
    assert_eq!((log.dispatches().len(), waits), (3, vec![[0; 5]]));
    Ok(())
}

fn another_queue_waits_for_the_writer() -> Outcome {
    let (first, second, third, [mut a, mut b]) = (queue(), queue(), queue(), buffers());
    let (log, gate) = (
        simulator().record(Scope::queue(second.as_raw())),
        hold(&first),
    );
    store(&first, &mut a)?;
    let (read, overwrite) = (copy(&second, &a, &mut b)?, store(&third, &mut a)?);
    let held = gate.next()?;
    let signal = held.dispatch().unwrap().packet.completion_signal;
    assert_pending(&read);
    assert_pending(&overwrite);
    held.release();
    overwrite.wait()?;
    assert!(read.is_done()?);
    assert_eq!(log.barriers()[0].dependencies, [signal, 0, 0, 0, 0]);
    Ok(())
}

fn readers_overlap_and_a_writer_waits_for_them_all() -> Outcome {
    for slow in 0..2 {
        let (queues, [mut shared, mut a, mut b]) = ([queue(), queue(), queue()], buffers());
        let gate = hold(&queues[slow]);
        let reads = [
            copy(&queues[0], &shared, &mut a)?,
            copy(&queues[1], &shared, &mut b)?,
        ];
        reads[1 - slow].wait()?;
        let write = store(&queues[if slow == 1 { 0 } else { 2 }], &mut shared)?;
        assert_pending(&write);
        drop(gate);
        write.wait()?;
    }
    Ok(())
}

fn the_host_waits_for_the_writer() -> Outcome {
    let (queue, [mut device], mut host) = (queue(), buffers(), gpu().host_zeroed::<u32>(1)?);
    let gate = hold(&queue);
    store(&queue, &mut device)?;
    store(&queue, &mut host)?;
    std::thread::scope(|scope| {
        let readers = [
            scope.spawn(|| device.to_vec().unwrap()[0]),
            scope.spawn(|| host.as_slice().unwrap()[0]),
        ];
        for address in [device.address(), host.address()] {
            let held = gate.next()?;
            std::thread::sleep(MOMENT);
            play_store(address, 42)?;
            held.release();
        }
        assert_eq!(readers.map(|reader| reader.join().unwrap()), [42; 2]);
        Ok(())
    })
}

fn the_host_reads_beside_readers_but_writes_after_them() -> Outcome {
    let (queue, [mut out], mut host) = (queue(), buffers(), gpu().host_zeroed::<u32>(1)?);
    let gate = hold(&queue);
    let read = copy(&queue, &host, &mut out)?;
    assert_eq!(host.as_slice()?, [0]);
    let writer =
        std::thread::spawn(move || host.as_mut_slice().map(drop).and_then(|()| read.is_done()));
    std::thread::sleep(MOMENT);
    drop(gate);
    assert!(writer.join().unwrap()?);
    Ok(())
}

fn copies_and_launches_wait_for_each_other() -> Outcome {
    let (first, second, [mut a, mut b, mut c]) = (queue(), queue(), buffers());
    let (gate, mut host) = (hold(&first), gpu().host_zeroed::<u32>(1)?);
    store(&first, &mut a)?;
    let copies = [host.copy_from_async(&a)?, b.copy_from_async(&host)?];
    let launch = copy(&second, &b, &mut c)?;
    let explicit = queue().barrier_and(&copies)?;
    for waiting in [&copies[0], &copies[1], &launch, &explicit] {
        assert_pending(waiting);
    }
    let held = gate.next()?;
    play_store(a.address(), 42)?;
    held.release();
    launch.wait()?;
    explicit.wait()?;
    assert_eq!(b.to_vec()?, [42]);
    Ok(())
}

fn debug_output_does_not_follow_a_chain_of_copies() -> Outcome {
    let (queue, [mut a, mut b, mut c]) = (queue(), buffers());
    let _gate = hold(&queue);
    store(&queue, &mut a)?;
    let first = b.copy_from_async(&a)?;
    let alone = format!("{first:?} {b:?}");
    c.copy_from_async(&b)?;
    assert_eq!(format!("{first:?} {b:?}"), alone);
    Ok(())
}

fn an_indirect_buffer_is_ordered_too() -> Outcome {
    let (first, second, [mut a, mut b]) = (queue(), queue(), buffers());
    let (gate, store, copy) = (hold(&first), kernel("store"), kernel("copy"));
    submit(
        first
            .launch(&store)
            .grid(Grid::SINGLE)
            .arg(a.address())
            .writes(&mut a)
            .arg(1u32),
    )?;
    let read = submit(
        second
            .launch(&copy)
            .grid(Grid::SINGLE)
            .reads(&a)
            .arg(a.address())
            .arg(&mut b),
    )?;
    assert_pending(&read);
    drop(gate);
    Ok(read.wait()?)
}

/// `waiter` reaches its barrier only when the slot that it waits for holds a packet that waits
/// for `waiter`. Were the slot's signal armed again, the two would deadlock.
fn a_dependency_survives_the_reuse_of_its_slot() -> Outcome {
    let (producer, waiter) = (queue(), queue());
    let (start, resume) = (Signal::new(1)?, Signal::new(1)?);
    let produced = producer.barrier_and([&start])?;
    waiter.barrier_and([&resume])?;
    let consumed = waiter.barrier_and([&produced])?;
    start.store(0, Ordering::Release)?;
    for _ in 1..producer.size() {
        nothing(&producer)?;
    }
    let lapped = producer.barrier_and([&consumed])?;
    assert!(produced.is_done()?);
    resume.store(0, Ordering::Release)?;
    Ok(lapped.wait_timeout(PATIENCE)?)
}

fn another_gpu_waits_for_the_writer() -> Outcome {
    let (first, second) = (queue(), second_gpu().queue().size(64).build()?);
    let program = load(second_gpu(), kernels(second_gpu()).executable()?.bytes())?;
    let (copy, [mut a], mut b) = (
        program.kernel("copy")?,
        buffers(),
        second_gpu().zeroed::<u32>(1)?,
    );
    a.allow_access(second_gpu())?;
    let gate = hold(&first);
    store(&first, &mut a)?;
    let read = submit(second.launch(&copy).grid(Grid::SINGLE).arg(&a).arg(&mut b))?;
    assert_pending(&read);
    drop(gate);
    Ok(read.wait()?)
}
