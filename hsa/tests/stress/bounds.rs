//! Bursts must not use up what ROCr has few of, nor leave anything behind.

use std::ffi::c_void;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::task::{Context, Waker};

use hsa::sys::{self, HsaEntryPoints, hsa_agent_t, hsa_signal_t, hsa_status_t};
use hsa::{Completion, Condition, Error, Fault, Packet, Runtime, Signal};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Process(&[]) => [
        a_chain_of_copies_takes_few_signals_and_leaves_nothing,
        a_submitter_does_not_run_far_ahead_of_its_copies,
        only_a_few_copies_run_at_once,
        rocr_gets_a_copy_while_its_launch_runs,
        executables_with_destructors_hold_no_queue_or_thread,
        a_fault_is_reported_after_many_profiled_completions,
        flushes_past_the_limit_of_interrupts_still_work,
        queues_dropped_busy_are_reused,
        failed_queues_are_given_back_and_live_ones_counted,
        a_slow_closure_delays_no_copy_or_free,
    ];
    Alone(&[]) => [
        a_copy_behind_a_signal_holds_up_no_other,
        parts_cost_in_proportion_to_their_number,
        queues_dropped_behind_a_gate_do_not_block,
        cancelled_futures_leave_nothing,
        a_hostcall_buffer_leaves_no_handler,
    ];
}

static SIGNALS: AtomicUsize = AtomicUsize::new(0);
static HANDLERS: AtomicUsize = AtomicUsize::new(0);
static COPIES: AtomicUsize = AtomicUsize::new(0);

/// Has calls of a function counted on their way to ROCr.
macro_rules! count {
    ($table:ident.$name:ident($($argument:ident: $type:ty),*) in $counter:ident) => {{
        unsafe extern "C" fn counted($($argument: $type),*) -> hsa_status_t {
            $counter.fetch_add(1, Ordering::SeqCst);
            // SAFETY: the caller's conditions are the same.
            unsafe { HsaEntryPoints::load().unwrap().$name.unwrap()($($argument),*) }
        }
        $table.$name = Some(counted);
    }};
}

/// Starts the runtime, counting signals with interrupts, handlers and copies.
fn start_counting() -> Outcome {
    let mut table = HsaEntryPoints::load()?.clone();
    count!(table.hsa_signal_create(
        value: i64, count: u32, consumers: *const hsa_agent_t, signal: *mut hsa_signal_t
    ) in SIGNALS);
    count!(table.hsa_amd_signal_async_handler(
        signal: hsa_signal_t, condition: sys::hsa_signal_condition_t, value: i64,
        handler: sys::hsa_amd_signal_handler, data: *mut c_void
    ) in HANDLERS);
    count!(table.hsa_amd_memory_async_copy(
        to: *mut c_void, to_agent: hsa_agent_t, from: *const c_void, from_agent: hsa_agent_t,
        bytes: usize, count: u32, waits: *const hsa_signal_t, done: hsa_signal_t
    ) in COPIES);
    // SAFETY: each replacement calls ROCr's own function.
    unsafe { Runtime::with_entry_points(Box::leak(Box::new(table))) }?;
    Ok(())
}

fn counted(counter: &AtomicUsize) -> usize {
    counter.load(Ordering::SeqCst)
}

/// Launches, checks that a wait could sleep, and has the launch fault while a future awaits it.
fn assert_that_waits_sleep_and_faults_arrive() -> Outcome {
    let queue = queue();
    let gate = hold(&queue);
    let (mut launch, held) = (nothing(&queue)?, gate.next()?);
    let signal = held.dispatch().unwrap().packet.completion_signal as *const sys::amd_signal_t;
    // SAFETY: a handle is the address of a signal, which lives while its packet is held.
    let has_interrupt = unsafe { (*signal).event_mailbox_ptr } != 0;
    assert!(has_interrupt);
    poll_once(&mut launch, Waker::noop());
    assert_pending(&launch);
    held.fault(0xbad000);
    assert_fails!(
        launch.wait_timeout(PATIENCE),
        Error::Fault(Fault::Memory { .. })
    );
    Ok(())
}

fn poll_once(work: &mut Completion, waker: &Waker) {
    let polled = Pin::new(work).poll(&mut Context::from_waker(waker));
    assert!(polled.is_pending());
}

/// ROCr's handler thread looks at every watched signal for each that fires, so a handler for each
/// waiting copy would make the cost quadratic.
fn a_chain_of_copies_takes_few_signals_and_leaves_nothing() -> Outcome {
    start_counting()?;
    let (queue, gate, source) = (queue(), Signal::new(1)?, gpu().upload(&[7u32; 16])?);
    let mut destination = gpu().zeroed::<u32>(16)?;
    queue.barrier_and([&gate])?;
    store(&queue, &mut destination)?;
    let before = allocator::live_bytes();
    let copies: Vec<_> = (0..6000)
        .map(|_| destination.copy_from_async(&source))
        .collect::<Result<_, _>>()?;
    assert_eq!(counted(&HANDLERS), 1);
    gate.store(0, Ordering::Release)?;
    copies[5999].wait()?;
    assert!(copies.iter().all(|copy| copy.is_done().unwrap()));
    assert!(counted(&HANDLERS) <= 6001 && counted(&SIGNALS) < 50);
    drop(copies);
    eventually(|| allocator::live_bytes() < before + (32 << 10));
    assert_eq!(destination.to_vec()?, [7; 16]);
    assert_that_waits_sleep_and_faults_arrive()
}

fn a_submitter_does_not_run_far_ahead_of_its_copies() -> Outcome {
    start_counting()?;
    let (source, mut destination) = (gpu().host_zeroed::<u8>(16)?, gpu().zeroed::<u8>(16)?);
    let gate = simulator().hold(Scope::memory(destination.address().get(), 16));
    let submitted = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..1100 {
                destination.copy_from_async(&source).unwrap();
                submitted.fetch_add(1, Ordering::SeqCst);
            }
        });
        // It goes on once the held copy has made no progress for a second.
        eventually(|| counted(&submitted) >= 1024);
        let full = std::time::Instant::now();
        std::thread::sleep(10 * MOMENT);
        assert!(counted(&submitted) == 1024 || full.elapsed() > 250 * MOMENT);
    });
    drop(gate);
    Ok(destination.to_vec().map(drop)?)
}

fn only_a_few_copies_run_at_once() -> Outcome {
    start_counting()?;
    let mut source = gpu().host_zeroed::<u8>(16)?;
    source.fill(7)?;
    let gate = simulator().hold(Scope::memory(source.address().get(), 16));
    let mut destinations = Vec::new();
    for _ in 0..200 {
        let mut destination = gpu().zeroed::<u8>(16)?;
        destination.copy_from_async(&source)?;
        destinations.push(destination);
    }
    assert_eq!(counted(&COPIES), 32);
    drop(gate);
    for destination in destinations {
        assert_eq!(destination.to_vec()?, [7; 16]);
    }
    Ok(())
}

fn rocr_gets_a_copy_while_its_launch_runs() -> Outcome {
    start_counting()?;
    let (queue, mut device, mut host) = (queue(), gpu().zeroed(1)?, gpu().host_zeroed(1)?);
    let (gate, before) = (hold(&queue), counted(&COPIES));
    store(&queue, &mut device)?;
    let (copied, running) = (host.copy_from_async(&device)?, gate.next()?);
    assert_eq!(counted(&COPIES), before + 1);
    assert_pending(&copied);
    play_store(device.address(), 42)?;
    running.release();
    assert_eq!(host.as_slice()?, [42]);
    Ok(())
}

fn a_copy_behind_a_signal_holds_up_no_other() -> Outcome {
    let (queue, gate, other) = (queue(), Signal::new(1)?, gpu().upload(&[7u32])?);
    let (mut device, mut host) = (gpu().zeroed(1)?, gpu().host_zeroed(1)?);
    queue.barrier_and([&gate])?;
    // The launch waits for the signal only through another queue.
    let behind = crate::support::queue();
    behind.barrier_and([&nothing(&queue)?])?;
    store(&behind, &mut device)?;
    let copied = host.copy_from_async(&device)?;
    assert_eq!(other.to_vec()?, [7]);
    assert_pending(&copied);
    gate.store(0, Ordering::Release)?;
    Ok(copied.wait()?)
}

fn executables_with_destructors_hold_no_queue_or_thread() -> Outcome {
    let build = with_destructor();
    let (built, fini) = (
        build.executable()?,
        simulator().record(Scope::kernel("amdgcn.device.fini")),
    );
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let first = load(gpu(), built.bytes())?;
    let before = (simulator().queue_count(), threads());
    let all = (0..150).map(|_| load(gpu(), built.bytes()));
    let all = all.collect::<Result<Vec<_>, _>>()?;
    assert!(simulator().queue_count() <= before.0 + 1);
    eventually(|| threads() <= before.1);
    drop((first, all));
    eventually(|| fini.count() == 151);
    Ok(())
}

/// Each part is the source of a copy that cannot start, and is then joined to the others.
fn parts_cost_in_proportion_to_their_number() -> Outcome {
    fn bytes_allocated(parts: usize) -> Outcome<u64> {
        let (queue, gate) = (queue(), Signal::new(1)?);
        let (mut whole, mut outs) = (gpu().zeroed::<u32>(parts + 1)?, gpu().zeroed(parts)?);
        queue.barrier_and([&gate])?;
        store(&queue, &mut whole)?;
        let before = allocator::bytes_allocated();
        let (mut all, mut rest) = (Vec::new(), outs.slice_mut(..)?);
        for index in (1..=parts).rev() {
            let (part, mut out);
            (part, (out, rest)) = (whole.split_off(index)?, rest.split_at_mut(1)?);
            out.copy_from_async(&part)?;
            all.push(part);
        }
        for part in all.into_iter().rev() {
            whole.unsplit(part)?;
        }
        let allocated = allocator::bytes_allocated() - before;
        gate.store(0, Ordering::Release)?;
        whole.fill(0)?;
        outs.to_vec()?;
        Ok(allocated)
    }
    let (few, many) = (bytes_allocated(100)?, bytes_allocated(1000)?);
    assert!(many < 15 * few, "{few} bytes, then {many}");
    Ok(())
}

fn a_fault_is_reported_after_many_profiled_completions() -> Outcome {
    let queue = gpu().queue().profiling(true).build()?;
    runtime().enable_copy_profiling()?;
    let (source, mut destination) = (gpu().host_zeroed::<u8>(16)?, gpu().zeroed::<u8>(16)?);
    let mut held = Vec::new();
    for _ in 0..5000 {
        held.extend([nothing(&queue)?, destination.copy_from_async(&source)?]);
    }
    for work in &held {
        let times = work.timestamps()?;
        assert!(!times.start().is_zero() && times.start() <= times.end());
    }
    assert_that_waits_sleep_and_faults_arrive()
}

fn flushes_past_the_limit_of_interrupts_still_work() -> Outcome {
    start_counting()?;
    let (queue, wakes) = (
        gpu().queue().size(2048).build()?,
        Arc::<CountWakes>::default(),
    );
    let (gate, waker) = (Signal::new(1)?, Waker::from(wakes.clone()));
    queue.barrier_and([&gate])?;
    let mut launches = Vec::new();
    for index in 0..1500 {
        launches.push(nothing(&queue)?);
        poll_once(&mut launches[index], &waker);
    }
    assert!(counted(&SIGNALS) <= 513 && counted(&HANDLERS) <= 512);
    assert_pending(&launches[1499]);
    gate.store(0, Ordering::Release)?;
    eventually(|| counted(&wakes.0) == 1500);
    queue.synchronize()?;
    assert_that_waits_sleep_and_faults_arrive()
}

fn queues_dropped_busy_are_reused() -> Outcome {
    nothing(&queue())?.wait()?;
    let before = simulator().queue_count();
    for _ in 0..2000 {
        nothing(&queue())?;
    }
    // Eight, unless this machine stalls for so long that a wait times out.
    let after = simulator().queue_count();
    assert!(after <= before + 16, "{before} native queues, then {after}");
    Ok(())
}

fn queues_dropped_behind_a_gate_do_not_block() -> Outcome {
    let gate = Signal::new(1)?;
    let barriers: Vec<_> = (0..12)
        .map(|_| queue().barrier_and([&gate]))
        .collect::<Result<_, _>>()?;
    gate.store(0, Ordering::Release)?;
    Ok(queue().barrier_and(&barriers)?.wait()?)
}

/// Debian's ROCr 7.2 aborts if it is the driver that refuses.
fn failed_queues_are_given_back_and_live_ones_counted() -> Outcome {
    for _ in 0..300 {
        // SAFETY: the GPU refuses a packet of this type before it touches anything.
        let malformed = unsafe { queue().submit_packet(Packet::from_bytes([9; 64])) }?;
        assert_fails!(malformed.wait(), Error::Fault(Fault::Queue { .. }));
    }
    let mut live: Vec<_> = (0..100).map(|_| queue()).collect();
    assert_fails!(
        gpu().queue().size(64).build(),
        Error::TooManyQueues { .. },
        "100 queues"
    );
    // One of another size takes the place of a dropped one.
    for size in [64, 128, 256] {
        live.pop();
        live.push(gpu().queue().size(size).build()?);
        live[99].barrier_and([&Signal::new(0)?])?.wait()?;
    }
    Ok(())
}

fn a_slow_closure_delays_no_copy_or_free() -> Outcome {
    let ((entered, inside), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    Signal::new(0)?.notify(Condition::Equal(0), move |_| {
        entered.send(()).unwrap();
        let _ = released.recv();
    })?;
    inside.recv_timeout(PATIENCE)?;
    let (queue, gate) = (queue(), Signal::new(1)?);
    let (mut source, mut destination) = (gpu().host_zeroed::<u32>(1)?, gpu().zeroed::<u32>(1)?);
    let is_allocated = watch(source.address());
    queue.barrier_and([&gate])?;
    store(&queue, &mut source)?;
    let copied = destination.copy_from_async(&source)?;
    drop(source);
    gate.store(0, Ordering::Release)?;
    pollster::block_on(copied)?;
    eventually(|| !is_allocated());
    drop(release);
    Ok(())
}

fn cancelled_futures_leave_nothing() -> Outcome {
    let (queue, gate, wakes) = (queue(), Signal::new(1)?, Arc::<CountWakes>::default());
    let (mut source, mut destination) = (gpu().zeroed::<u32>(1)?, gpu().zeroed::<u32>(1)?);
    queue.barrier_and([&gate])?;
    let pending = [
        store(&queue, &mut source)?,
        destination.copy_from_async(&source)?,
    ];
    let before = allocator::live_bytes();
    for work in pending.iter().cycle().take(20_000) {
        poll_once(&mut work.clone(), &wakes.clone().into());
    }
    assert_eq!(Arc::strong_count(&wakes), 1);
    assert!(allocator::live_bytes() < before + (8 << 10));
    gate.store(0, Ordering::Release)?;
    pending[1].wait()?;
    assert_eq!(counted(&wakes.0), 0);
    Ok(())
}

/// ROCr 7.2 would spin on one for the rest of the process.
fn a_hostcall_buffer_leaves_no_handler() -> Outcome {
    start_counting()?;
    let source = "kernel void k(global ulong *out) { *out = ((constant ulong *)__builtin_amdgcn_implicitarg_ptr())[*out]; }";
    let kernel = load_build(build(gpu(), comgr::Source::opencl("k.cl", source)))?.kernel("k")?;
    let (queue, mut out) = (queue(), gpu().zeroed::<u64>(1)?);
    submit(queue.launch(&kernel).grid(hsa::Grid::SINGLE).arg(&mut out))?.wait()?;
    eventually(|| has_thread("hsa-services"));
    assert_eq!(counted(&HANDLERS), 0);
    Ok(())
}
