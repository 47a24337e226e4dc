//! Queue errors and memory faults. Each test has its own process, as they leave wreckage behind.

use std::ffi::c_void;
use std::pin::Pin;
use std::sync::atomic::Ordering;
use std::task::{Context, Waker};

use hsa::sys::{HsaEntryPoints, hsa_agent_t, hsa_signal_t, hsa_status_t};
use hsa::{Condition, Error, Fault, FaultReason, Lost, Packet, Runtime, Signal, Status};
use kfd_sim_control::{QueueError, Scope};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Process(&[]) => [
        a_queue_error_fails_its_dependents_and_no_others,
        what_a_queue_error_has_lost_says_so,
        a_kernel_before_a_failed_barrier_can_still_fault,
        a_memory_fault_fails_everything_with_its_address,
        a_fault_names_the_kernels_in_flight,
        a_fault_ends_a_blocking_copy,
        a_copy_can_fault_before_rocr_returns_from_starting_it,
        a_fault_ends_zeroed,
        a_fault_ends_a_fill,
        a_fault_is_heard_beside_handlers_and_a_wait_on_one_signal,
        failed_work_keeps_its_memory_until_earlier_users_end,
        a_copy_behind_failed_work_spares_earlier_readers,
        a_copy_behind_a_failed_launch_fails_and_frees_its_engine,
    ];
    Process(&[("KFD_SIM_BAR", "small"), ("HSA_CO_DMACOPY_SIZE", "0")]) => [a_fault_ends_a_load];
}

macro_rules! assert_illegal {
    ($($result:expr),+ $(,)?) => {$(
        assert_fails!($result, Error::Fault(Fault::Queue { status: Status::ILLEGAL_INSTRUCTION, .. }));
    )+};
}

fn a_queue_error_fails_its_dependents_and_no_others() -> Outcome {
    let [broken, dependent, either, neither, unrelated] = std::array::from_fn(|_| queue());
    let (mut a, mut b) = (gpu().host_zeroed::<u32>(1)?, gpu().zeroed::<u32>(1)?);
    let (mut c, resume, is_allocated) = (gpu().zeroed(1)?, Signal::new(1)?, watch(a.address()));
    let finished = nothing(&broken)?;
    finished.wait()?;
    let gate = hold(&broken);
    let (failing, behind) = (store(&broken, &mut a)?, nothing(&broken)?);
    let copied = b.copy_from_async(&a)?;
    let earlier = dependent.barrier_and([&resume])?;
    let launched = copy(&dependent, &b, &mut c)?;
    let one_left = either.barrier_or([&failing, &earlier])?;
    let none_left = neither.barrier_or([&failing, &behind])?;
    let awaiting = launched.clone();
    let awaiting = std::thread::spawn(move || pollster::block_on(awaiting));
    std::thread::sleep(MOMENT);
    gate.next()?.fail(QueueError::IllegalInstruction);

    assert_illegal!(
        awaiting.join().unwrap(),
        failing.wait(),
        behind.is_done(),
        copied.wait()
    );
    assert_illegal!(
        launched.wait(),
        none_left.wait(),
        a.as_slice(),
        c.to_vec(),
        b.fill(0)
    );
    assert_illegal!(nothing(&broken), nothing(&dependent), broken.synchronize());
    assert_illegal!(store(&unrelated, &mut a), unrelated.barrier_and([&failing]));
    resume.store(0, Ordering::Release)?;
    for survivor in [finished, earlier, one_left, nothing(&unrelated)?] {
        survivor.wait()?;
    }
    assert_eq!(gpu().upload(&[1])?.to_vec()?, [1]);

    drop((broken, a));
    eventually(|| !is_allocated());
    let fresh = queue();
    // SAFETY: the GPU refuses a packet of this type before it touches anything.
    let malformed = unsafe { fresh.submit_packet(Packet::from_bytes([9; 64])) }?;
    assert_fails!(
        malformed.wait(),
        Error::Fault(Fault::Queue {
            status: Status::INVALID_PACKET_FORMAT,
            ..
        })
    );
    Ok(())
}

fn what_a_queue_error_has_lost_says_so() -> Outcome {
    let (broken, input, mut output) = (queue(), gpu().upload(&[7u32])?, gpu().zeroed(1)?);
    let (gate, mut spare) = (hold(&broken), gpu().zeroed::<u32>(1)?);
    let failing = copy(&broken, &input, &mut output)?;
    gate.next()?.fail(QueueError::IllegalInstruction);
    let counter = kernel("copy").executable().global("counter")?;
    let (queue_advice, buffer_advice) = ("create a new queue", "allocate a new one");
    for (outcome, expected, advice) in [
        (failing.wait(), None, queue_advice),
        (store(&broken, &mut spare).map(drop), None, queue_advice),
        (output.to_vec().map(drop), Some(Lost::Buffer), buffer_advice),
        (output.write(&[1]), Some(Lost::Buffer), buffer_advice),
        (
            store(&queue(), &mut output).map(drop),
            Some(Lost::Buffer),
            buffer_advice,
        ),
        (spare.copy_from(&output), Some(Lost::Buffer), buffer_advice),
        (
            counter.read::<i32>().map(drop),
            Some(Lost::Executable),
            "load it again",
        ),
    ] {
        let Err(Error::Fault(fault @ Fault::Queue { lost, .. })) = outcome else {
            panic!("{outcome:?}");
        };
        let message = fault.to_string();
        assert!(lost == expected && message.contains(advice), "{message}");
        assert_eq!(message.contains(queue_advice), lost.is_none());
    }
    // The advice works, and what was only read can still be read.
    assert_eq!(input.to_vec()?, [7]);
    assert_eq!(load(gpu(), code())?.global("counter")?.read::<i32>()?, 7);
    Ok(copy(&queue(), &input, &mut spare)?.wait()?)
}

/// Were the fault taken for another library's, ROCr would abort.
fn a_kernel_before_a_failed_barrier_can_still_fault() -> Outcome {
    let (trapping, faulting) = (queue(), queue());
    let gates = [hold(&trapping), hold(&faulting)];
    let (trapped, running) = (nothing(&trapping)?, nothing(&faulting)?);
    let barrier = faulting.barrier_and([&trapped])?;
    gates[0].next()?.fail(QueueError::IllegalInstruction);
    assert_illegal!(barrier.wait());
    gates[1].next()?.fault(0x1000);
    assert_fails!(running.wait(), Error::Fault(Fault::Memory { .. }));
    Ok(())
}

fn a_memory_fault_fails_everything_with_its_address() -> Outcome {
    let (faulting, other, never) = (queue(), queue(), Signal::new(1)?);
    let (mut host, gate) = (gpu().host_zeroed::<u32>(1)?, hold(&faulting));
    let is_allocated = watch(host.address());
    let (launched, unrelated) = (store(&faulting, &mut host)?, other.barrier_and([&never])?);
    // Were each to get a handler, ROCr 5.2's handler thread would spin and miss the fault.
    for _ in 0..2 {
        let mut awaited = launched.clone();
        let polled = Pin::new(&mut awaited).poll(&mut Context::from_waker(Waker::noop()));
        assert!(polled.is_pending());
    }
    let outcomes = std::thread::scope(|scope| {
        let waiters = [
            scope.spawn(|| launched.wait()),
            scope.spawn(|| pollster::block_on(unrelated.clone())),
            scope.spawn(|| host.as_slice().map(drop)),
            scope.spawn(|| Ok(never.wait(Condition::Equal(0)).map(drop)?)),
            scope.spawn(|| Ok(Signal::wait_any(&[(&never, Condition::Equal(0))]).map(drop)?)),
            scope.spawn(|| (0..100).try_for_each(|_| nothing(&other).map(drop))),
        ];
        std::thread::sleep(5 * MOMENT);
        gate.next().unwrap().fault(0xdead_b000);
        waiters.map(|waiter| waiter.join().unwrap())
    });
    let later = [
        gpu().zeroed::<u8>(1).map(drop),
        load(gpu(), code()).map(drop),
        gpu().queue().build().map(drop),
    ];
    for outcome in outcomes.into_iter().chain(later) {
        let Err(Error::Fault(
            fault @ Fault::Memory {
                agent,
                address,
                reason,
                ..
            },
        )) = outcome
        else {
            panic!("{outcome:?}");
        };
        assert_eq!(
            (agent, address, reason),
            (Some(gpu()), 0xdead_b000, FaultReason::PAGE_NOT_PRESENT)
        );
        assert!(fault.to_string().contains("0xdeadb000"));
    }
    drop((faulting, other, host));
    assert!(is_allocated());
    Ok(())
}

fn a_fault_names_the_kernels_in_flight() -> Outcome {
    let [idle, trapping, faulting] = std::array::from_fn(|_| queue());
    let (input, mut output) = (gpu().upload(&[7u32])?, gpu().zeroed(1)?);
    for queue in [&idle, &trapping, &faulting] {
        // More than a lap of the ring, all finished.
        (0..300).try_for_each(|_| copy(queue, &input, &mut output).map(drop))?;
        queue.synchronize()?;
    }
    let fault_of = |done: hsa::Completion| match done.wait() {
        Err(Error::Fault(fault)) => fault,
        other => panic!("{other:?}"),
    };
    let gates = [hold(&trapping), hold(&faulting)];
    let trapped = store(&trapping, &mut gpu().zeroed::<u32>(1)?)?;
    let (first, _) = (nothing(&faulting)?, store(&faulting, &mut output)?);
    nothing(&faulting)?;

    gates[0].next()?.fail(QueueError::IllegalInstruction);
    assert_eq!(fault_of(trapped).kernels(), ["store"]);
    gates[1].next()?.fault(0x1000);
    let fault = fault_of(first);
    assert_eq!(fault.kernels(), ["nothing", "store"]);
    assert!(
        fault
            .to_string()
            .contains("with `nothing`, `store` in flight")
    );
    Ok(())
}

/// ROCr's own blocking copy would never return.
fn a_fault_ends_a_blocking_copy() -> Outcome {
    let buffer = gpu().zeroed::<u8>(16)?;
    let gate = simulator().hold(Scope::memory(buffer.address().get(), 16));
    let reader = std::thread::spawn(move || buffer.to_vec());
    gate.next()?.fault(0x1000);
    assert_fails!(
        reader.join().unwrap(),
        Error::Fault(Fault::Memory {
            address: 0x1000,
            ..
        })
    );
    Ok(())
}

/// Has the first thing that `call` gives the GPU fault.
fn assert_returns_its_fault(call: impl FnOnce() -> hsa::Result<()> + Send) -> Outcome {
    let gate = simulator().hold(Scope::all());
    let outcome = std::thread::scope(|scope| {
        let caller = scope.spawn(call);
        gate.next().unwrap().fault(0x1000);
        caller.join().unwrap()
    });
    assert_fails!(outcome, Error::Fault(Fault::Memory { .. }), "0x1000");
    Ok(())
}

fn a_copy_can_fault_before_rocr_returns_from_starting_it() -> Outcome {
    unsafe extern "C" fn start_and_stall(
        to: *mut c_void,
        to_agent: hsa_agent_t,
        from: *const c_void,
        from_agent: hsa_agent_t,
        bytes: usize,
        count: u32,
        after: *const hsa_signal_t,
        done: hsa_signal_t,
    ) -> hsa_status_t {
        let start = HsaEntryPoints::load().unwrap().hsa_amd_memory_async_copy;
        let never = Signal::new(1).unwrap();
        // SAFETY: the caller's conditions are the same.
        let status =
            unsafe { start.unwrap()(to, to_agent, from, from_agent, bytes, count, after, done) };
        // Only the fault ends this, just before `hsa` decides whose it is.
        never.wait(Condition::Equal(0)).unwrap_err();
        std::thread::sleep(10 * MOMENT);
        status
    }
    let mut table = HsaEntryPoints::load()?.clone();
    table.hsa_amd_memory_async_copy = Some(start_and_stall);
    // SAFETY: the replacement calls ROCr's own function.
    unsafe { Runtime::with_entry_points(Box::leak(Box::new(table))) }?;
    let buffer = gpu().uncleared::<u8>(16)?;
    assert_returns_its_fault(|| buffer.to_vec().map(drop))
}

fn a_fault_ends_zeroed() -> Outcome {
    assert_returns_its_fault(|| gpu().zeroed::<u32>(64).map(drop))
}

fn a_fault_ends_a_fill() -> Outcome {
    let mut buffer = gpu().zeroed::<u32>(64)?;
    assert_returns_its_fault(|| buffer.fill(7))
}

fn a_fault_ends_a_load() -> Outcome {
    let code = code();
    assert_returns_its_fault(|| load(gpu(), code).map(drop))
}

/// ROCr 5.2 would spin in its one handler thread, and look for no fault.
fn a_fault_is_heard_beside_handlers_and_a_wait_on_one_signal() -> Outcome {
    let (queue, never) = (queue(), Signal::new(1)?);
    let (gate, launched) = (hold(&queue), nothing(&queue)?);
    (0..2).try_for_each(|_| never.notify(Condition::Equal(0), drop))?;
    let waiter = std::thread::spawn(move || never.wait(Condition::Equal(0)));
    std::thread::sleep(10 * MOMENT);
    gate.next()?.fault(0x1000);
    assert_fails!(
        launched.wait_timeout(PATIENCE),
        Error::Fault(Fault::Memory { .. })
    );
    assert_fails!(waiter.join().unwrap(), Error::Fault(Fault::Memory { .. }));
    Ok(())
}

/// The buffer remembers only its writer, which fails while a reader is still running.
fn failed_work_keeps_its_memory_until_earlier_users_end() -> Outcome {
    let [reading, writing, broken] = std::array::from_fn(|_| queue());
    let (mut shared, mut out) = (gpu().host_zeroed::<u32>(1)?, gpu().zeroed(1)?);
    let (is_allocated, gates) = (watch(shared.address()), [hold(&reading), hold(&broken)]);
    let read = copy(&reading, &shared, &mut out)?;
    writing.barrier_and([&nothing(&broken)?])?;
    let written = store(&writing, &mut shared)?;
    gates[1].next()?.fail(QueueError::IllegalInstruction);
    assert_illegal!(written.wait());
    drop((shared, writing));
    std::thread::sleep(25 * MOMENT);
    assert!(is_allocated());
    drop(gates);
    read.wait()?;
    eventually(|| !is_allocated());
    Ok(())
}

/// The copy waits only for the buffer's writer, which fails while a reader is still running.
fn a_copy_behind_failed_work_spares_earlier_readers() -> Outcome {
    for is_own_error in [false, true] {
        let [reading, writing, other] = std::array::from_fn(|_| queue());
        let (mut shared, source) = (gpu().host_zeroed::<u32>(1)?, gpu().upload(&[99])?);
        let (mut out, word) = (gpu().zeroed(1)?, shared.as_slice()?.as_ptr());
        let broken = if is_own_error { &writing } else { &other };
        let gates = [hold(&reading), hold(broken)];
        let read = copy(&reading, &shared, &mut out)?;
        writing.barrier_and([&nothing(broken)?])?;
        let written = store(&writing, &mut shared)?;
        let copied = shared.copy_from_async(&source)?;
        gates[1].next()?.fail(QueueError::IllegalInstruction);
        assert_illegal!(written.wait());
        std::thread::sleep(5 * MOMENT);
        // SAFETY: `shared` lives, and no work that writes it can have run.
        assert_eq!(unsafe { word.read_volatile() }, 0);
        drop(gates);
        read.wait()?;
        assert_illegal!(copied.wait());
    }
    Ok(())
}

fn a_copy_behind_a_failed_launch_fails_and_frees_its_engine() -> Outcome {
    let (queue, other) = (queue(), gpu().upload(&[7u32])?);
    let (mut device, mut host) = (gpu().zeroed(1)?, gpu().host_zeroed(1)?);
    let (gate, is_allocated) = (hold(&queue), watch(host.address()));
    store(&queue, &mut device)?;
    let copied = host.copy_from_async(&device)?;
    gate.next()?.fail(QueueError::IllegalInstruction);
    assert_illegal!(copied.wait(), host.as_slice());
    assert_eq!(other.to_vec()?, [7]);
    drop(host);
    eventually(|| !is_allocated());
    Ok(())
}
