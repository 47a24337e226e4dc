//! Dropping and forgetting things while the GPU uses them.
//!
//! The simulator faults if a held packet's code, arguments, signals or buffers are freed.

use std::sync::atomic::Ordering;
use std::sync::mpsc;

use hsa::{Address, Condition, Grid, Signal};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::tests;

tests! {
    Simulator => [
        an_idle_buffer_is_freed_at_once,
        everything_dropped_in_flight_is_freed_afterwards,
        a_buffer_waits_for_its_last_reader,
        forgetting_frees_nothing,
        a_notify_handler_can_drop_anything,
    ];
    Process(&[]) => [a_copy_keeps_its_buffers];
    Process(&[("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1")]) => [code_and_externals_outlive_their_launches];
}

fn an_idle_buffer_is_freed_at_once() -> Outcome {
    let mut host = gpu().host_zeroed::<u32>(1)?;
    let is_allocated = watch(host.address());
    store(&queue(), &mut host)?.wait()?;
    drop(host);
    assert!(!is_allocated());
    Ok(())
}

fn everything_dropped_in_flight_is_freed_afterwards() -> Outcome {
    let (queue, program) = (queue(), load(gpu(), code())?);
    let (input, mut output) = (
        gpu().pin(vec![0u32; 1 << 16])?,
        gpu().host_zeroed::<u32>(1)?,
    );
    let watches = [watch(input.address()), watch(output.address())];
    let (gate, kernel) = (hold(&queue), program.kernel("copy")?);
    let done = submit(
        queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .arg(&input)
            .arg(&mut output),
    )?;
    drop((queue, program, kernel, input, output));
    assert_pending(&done);
    assert!(watches.iter().all(|is_allocated| is_allocated()));
    drop(gate);
    eventually(|| !watches.iter().any(|is_allocated| is_allocated()));
    Ok(done.wait()?)
}

fn a_buffer_waits_for_its_last_reader() -> Outcome {
    let (first, second, input) = (queue(), queue(), gpu().host_zeroed::<u32>(1)?);
    let (gates, is_allocated) = ([hold(&first), hold(&second)], watch(input.address()));
    let early = copy(&first, &input, &mut gpu().zeroed(1)?)?;
    let late = copy(&second, &input, &mut gpu().zeroed(1)?)?;
    drop(input);
    gates[0].next()?.release();
    early.wait()?;
    assert_pending(&late);
    assert!(is_allocated());
    drop(gates);
    eventually(|| !is_allocated());
    Ok(())
}

fn forgetting_frees_nothing() -> Outcome {
    let (queue, mut output) = (queue(), gpu().host_zeroed::<u32>(1)?);
    let (gate, is_allocated) = (hold(&queue), watch(output.address()));
    std::mem::forget(store(&queue, &mut output)?);
    std::mem::forget((queue, output.slice_mut(..)?));
    drop(output);
    let held = gate.next()?;
    assert!(is_allocated());
    held.release();
    eventually(|| !is_allocated());
    Ok(())
}

/// On ROCr's own handler thread, destroying a native queue would deadlock. So would waiting for
/// work that needs scratch memory, which that thread hands out.
fn a_notify_handler_can_drop_anything() -> Outcome {
    let (queue, program, mut output) =
        (queue(), load(gpu(), code())?, gpu().host_zeroed::<u32>(1)?);
    let (gate, kernel) = (Signal::new(1)?, program.kernel("scratch")?);
    queue.barrier_and([&gate])?;
    let done = submit(queue.launch(&kernel).grid(Grid::SINGLE).arg(&mut output))?;
    let is_allocated = watch(output.address());
    let idle = (
        crate::support::queue(),
        load(gpu(), code())?,
        gpu().pin(vec![0u8; 1])?,
    );
    let (sender, dropped) = mpsc::channel();
    Signal::new(0)?.notify(Condition::Equal(0), move |_| {
        drop((queue, program, kernel, output, idle));
        sender.send(()).unwrap();
    })?;
    dropped.recv_timeout(PATIENCE)?;
    gate.store(0, Ordering::Release)?;
    done.wait()?;
    eventually(|| !is_allocated());
    Ok(())
}

fn a_copy_keeps_its_buffers() -> Outcome {
    let (source, mut destination) = (gpu().pin(vec![7u32; 1 << 16])?, gpu().zeroed(1 << 16)?);
    let gate = simulator().hold(Scope::memory(source.address().get(), 4));
    let is_allocated = watch(source.address());
    drop(destination.copy_from_async(&source)?);
    drop(source);
    let held = gate.next()?;
    assert!(is_allocated());
    held.release();
    assert_eq!(destination.slice(65535..)?.to_vec()?, [7]);
    eventually(|| !is_allocated());
    Ok(())
}

fn code_and_externals_outlive_their_launches() -> Outcome {
    let (queue, external) = (queue(), gpu().zeroed::<u8>(1)?);
    let external_address = external.address();
    // SAFETY: the code is ours.
    let program = unsafe { gpu().loader().define("unused", external).load(code()) }?;
    let (kernel, gate) = (program.kernel("nothing")?, hold(&queue));
    let watches: [Address; 2] = [kernel.address(), external_address];
    let watches = watches.map(watch);
    let done = submit(queue.launch(&kernel).grid(Grid::SINGLE))?;
    drop((program, kernel));
    assert_pending(&done);
    assert!(watches.iter().all(|is_allocated| is_allocated()));
    drop(gate);
    eventually(|| !watches.iter().any(|is_allocated| is_allocated()));
    Ok(())
}
