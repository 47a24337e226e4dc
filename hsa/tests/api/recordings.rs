//! Recording launches and replaying them.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hsa::sys::{HsaEntryPoints, hsa_signal_t};
use hsa::{Address, ArgumentProblem, Buffer, Error, Grid, Kept, LaunchProblem, Queue, Recording};
use kfd_sim_control::Scope;

use crate::hidden::assembly_kernel;
use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    RealGpu => [copies_and_fills_run_in_their_turn];
    Simulator => [a_replay_ends_with_its_last_copy];
    Gpu => [what_cannot_be_recorded_is_refused, replays_allocate_nothing, timestamps_span_a_replay];
    Simulator => [
        a_replay_sends_what_a_launch_would,
        changes_reach_only_later_replays,
        a_recording_longer_than_the_queue_keeps_its_order,
        each_batch_of_a_long_recording_tracks_only_its_own_buffers,
        a_step_with_an_empty_grid_runs_nothing,
        a_replay_takes_what_room_a_stalled_queue_has,
        hidden_arguments_follow_the_queue,
        a_replay_is_ordered_like_a_launch,
        a_replay_outlives_its_recording,
        recorded_launches_overlap_where_they_can,
    ];
    Process(&[]) => [a_replay_rings_one_doorbell];
    RealGpu => [replays_compute_the_right_sums];
    TwoGpus => [a_recording_belongs_to_a_gpu];
}

type Words = Kept<Buffer<u32>>;

fn with_buffers<const N: usize>() -> (Recording, [Words; N]) {
    let mut recording = Recording::new();
    let kept = std::array::from_fn(|_| recording.keep(gpu().zeroed(1).unwrap()));
    (recording, kept)
}

fn record_store(queue: &Queue, to: &mut Recording, out: Words, value: u32) -> hsa::Result<usize> {
    let kernel = kernel("store");
    let launch = queue.launch(&kernel).grid(Grid::SINGLE);
    launch.arg(out.write()).arg(value).record(to)
}

fn record_copy(queue: &Queue, to: &mut Recording, from: Words, out: Words) -> hsa::Result<usize> {
    let kernel = kernel("copy");
    let launch = queue.launch(&kernel).grid(Grid::SINGLE);
    launch.arg(from.read()).arg(out.write()).record(to)
}

pub fn replay(queue: &Queue, recording: &mut Recording) -> hsa::Result<hsa::Completion> {
    // SAFETY: the tests size their grids and buffers so that their kernels stay in bounds.
    unsafe { queue.replay(recording) }
}

/// So a replay notes each buffer as often as it is used, and not once for every batch.
fn each_batch_of_a_long_recording_tracks_only_its_own_buffers() -> Outcome {
    let (queue, (mut recording, outs)) = (queue(), with_buffers::<200>());
    for out in outs {
        record_store(&queue, &mut recording, out, 1)?;
    }
    let gate = simulator().hold(Scope::memory(recording.get(outs[199])?.address().get(), 4));
    let done = replay(&queue, &mut recording)?;
    let mut copies = [gpu().host_zeroed(1)?, gpu().host_zeroed(1)?];
    (copies[0].copy_from_async(recording.get(outs[0])?)?).wait_timeout(PATIENCE)?;
    assert_pending(&copies[1].copy_from_async(recording.get(outs[199])?)?);
    drop(gate);
    Ok(done.wait()?)
}

fn a_step_with_an_empty_grid_runs_nothing() -> Outcome {
    let (queue, (mut recording, [out])) = (queue(), with_buffers());
    for value in 0..3 {
        record_store(&queue, &mut recording, out, value)?;
    }
    let log = simulator().record(Scope::queue(queue.as_raw()));
    for empty in 0..3 {
        recording.set_grid(empty, Grid::covering(0, 64)?)?;
        replay(&queue, &mut recording)?.wait()?;
        recording.set_grid(empty, Grid::SINGLE)?;
    }
    let values = Vec::from_iter(
        log.dispatches()
            .iter()
            .filter_map(|it| it.argument::<u32>(8)),
    );
    assert_eq!(values, [1, 2, 0, 2, 0, 1]);
    Ok(())
}

fn what_cannot_be_recorded_is_refused() -> Outcome {
    let (queue, store, mut borrowed) = (queue(), kernel("store"), gpu().zeroed::<u32>(1)?);
    let ((mut recording, [own]), (_other, [foreign])) = (with_buffers(), with_buffers());
    let launch = || queue.launch(&store).grid(Grid::SINGLE);
    let problem = |outcome| match outcome {
        Err(Error::Launch { problem, .. }) => problem,
        other => panic!("{other:?}"),
    };
    let not_kept = launch().arg(&mut borrowed).arg(1u32).record(&mut recording);
    assert_eq!(problem(not_kept), LaunchProblem::NotKept);
    let elsewhere = record_store(&queue, &mut recording, foreign, 1);
    assert_eq!(problem(elsewhere), LaunchProblem::KeptElsewhere);
    let submitted = submit(launch().arg(own.write()).arg(1u32)).map(|_| 0);
    assert_eq!(problem(submitted), LaunchProblem::KeptElsewhere);
    assert_fails!(
        launch().arg(own.read()).arg(1u32).record(&mut recording),
        Error::Argument {
            problem: ArgumentProblem::NotMutable,
            ..
        }
    );
    assert!(recording.is_empty() && replay(&queue, &mut recording)?.is_done()?);

    assert_eq!(record_store(&queue, &mut recording, own, 1)?, 0);
    assert_fails!(recording.get(foreign), Error::NotRecorded);
    assert_fails!(recording.get_mut(foreign), Error::NotRecorded);
    assert_fails!(recording.set_arg(1, 1, 2u32), Error::NotRecorded);
    assert_fails!(recording.set_arg(0, 2, 2u32), Error::NotRecorded);
    assert_fails!(
        recording.set_arg(0, 1, 2u64),
        Error::Argument { index: 1, .. }
    );
    assert_fails!(
        recording.set_grid(0, Grid::groups(1, 512)?),
        Error::Launch { .. }
    );
    // The refused changes are gone, or encoding the launch again would fail.
    recording.set_arg(0, 0, own.write())?;
    Ok(replay(&queue, &mut recording)?.wait()?)
}

fn replays_allocate_nothing() -> Outcome {
    let (queue, (mut recording, [a, b])) = (queue(), with_buffers());
    for _ in 0..10 {
        record_copy(&queue, &mut recording, a, b)?;
    }
    let mut rounds = |count| -> Outcome<u64> {
        let before = allocator::allocations();
        (0..count).try_for_each(|_| replay(&queue, &mut recording).map(drop))?;
        Ok(allocator::allocations() - before)
    };
    rounds(10)?;
    assert_eq!(rounds(50)?, 0);
    Ok(queue.synchronize()?)
}

fn timestamps_span_a_replay() -> Outcome {
    let queue = gpu().queue().size(64).profiling(true).build()?;
    let (mut recording, [out]) = with_buffers();
    for value in 0..100 {
        record_store(&queue, &mut recording, out, value)?;
    }
    let (before, all) = (nothing(&queue)?, replay(&queue, &mut recording)?);
    let after = nothing(&queue)?.timestamps()?;
    let (before, all) = (before.timestamps()?, all.timestamps()?);
    assert!(all.start() < all.end());
    // The clocks are matched anew for each reading.
    assert!(before.end() < all.start() + 250 * MOMENT && all.end() < after.start() + 250 * MOMENT);
    Ok(())
}

fn a_replay_sends_what_a_launch_would() -> Outcome {
    let (queue, shape, mut recording) = (queue(), kernel("shape"), Recording::new());
    let out = recording.keep(gpu().zeroed::<u64>(10)?);
    let grid = Grid::exact([100, 13, 4], [64, 2, 2])?;
    let launch = || queue.launch(&shape).grid(grid).global_offset([7, 8, 9]);
    let mut direct = observe(&queue, launch().arg(recording.get_mut(out)?))?;
    launch().arg(out.write()).record(&mut recording)?;
    let log = simulator().record(Scope::queue(queue.as_raw()));
    replay(&queue, &mut recording)?.wait()?;
    let replayed = log.dispatches().pop().unwrap();
    direct.packet.kernarg_address = replayed.packet.kernarg_address;
    direct.packet.completion_signal = replayed.packet.completion_signal;
    assert_eq!(replayed, direct);
    Ok(())
}

fn changes_reach_only_later_replays() -> Outcome {
    let (queue, (mut recording, [a, b])) = (queue(), with_buffers());
    let (log, gate) = (
        simulator().record(Scope::queue(queue.as_raw())),
        hold(&queue),
    );
    let step = record_store(&queue, &mut recording, a, 1)?;
    let (address, wider) = (|it: &Buffer<u32>| it.address().get(), gpu().zeroed(4)?);
    let addresses = [recording.get(a)?, recording.get(b)?, &wider].map(address);
    replay(&queue, &mut recording)?;
    recording.set_arg(step, 1, 2u32)?;
    replay(&queue, &mut recording)?;
    recording.set_arg(step, 0, b.write())?;
    replay(&queue, &mut recording)?;
    *recording.get_mut(b)? = wider;
    recording.set_grid(step, Grid::exact(4, 4)?)?;
    replay(&queue, &mut recording)?;
    *recording.get_mut(b)? = gpu().zeroed(4)?;
    let last = address(recording.get(b)?);
    replay(&queue, &mut recording)?;
    drop(gate);
    queue.synchronize()?;
    let seen = log.dispatches().into_iter();
    let seen = seen.map(|it| (it.argument(0), it.argument(8), it.packet.grid_size[0]));
    let [a, b, wider] = addresses;
    let expected = [
        (a, 1u32, 1),
        (a, 2, 1),
        (b, 2, 1),
        (wider, 2, 4),
        (last, 2, 4),
    ];
    let expected = expected.map(|(out, value, items)| (Some(out), Some(value), items));
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    Ok(())
}

fn a_recording_longer_than_the_queue_keeps_its_order() -> Outcome {
    let (queue, (mut recording, [out])) = (queue(), with_buffers());
    let log = simulator().record(Scope::queue(queue.as_raw()));
    for value in 0..150 {
        record_store(&queue, &mut recording, out, value)?;
    }
    replay(&queue, &mut recording)?;
    replay(&queue, &mut recording)?.wait()?;
    let values = log
        .dispatches()
        .into_iter()
        .filter_map(|it| it.argument::<u32>(8));
    assert!(values.eq((0..150).chain(0..150)));
    Ok(())
}

/// Were it to wait for room for all, it would keep out a thread that launches and then opens the gate.
fn a_replay_takes_what_room_a_stalled_queue_has() -> Outcome {
    let (queue, gate, (mut recording, [out])) = (queue(), hsa::Signal::new(1)?, with_buffers());
    for value in 0..queue.size() {
        record_store(&queue, &mut recording, out, value)?;
    }
    let log = simulator().record(Scope::queue(queue.as_raw()));
    queue.barrier_and([&gate])?;
    std::thread::scope(|scope| {
        let replayer = scope.spawn(|| replay(&queue, &mut recording)?.wait());
        let written = runtime()
            .entry_points()
            .hsa_queue_load_write_index_relaxed
            .unwrap();
        let read = runtime()
            .entry_points()
            .hsa_queue_load_read_index_relaxed
            .unwrap();
        // SAFETY: the queue is live.
        eventually(|| unsafe { written(queue.as_raw()) - read(queue.as_raw()) } == 64);
        gate.store(0, Ordering::Release)?;
        replayer.join().unwrap()
    })?;
    let values = log
        .dispatches()
        .into_iter()
        .filter_map(|it| it.argument::<u32>(8));
    assert!(values.eq(0..64));
    Ok(())
}

fn hidden_arguments_follow_the_queue() -> Outcome {
    let hidden = [("queue_ptr", 0, 8), ("hostcall_buffer", 8, 8)];
    let (kernel, mut recording) = (assembly_kernel(16, "", &hidden)?, Recording::new());
    let queues = [queue(), queue()];
    for _ in 0..2 {
        (queues[0].launch(&kernel).grid(Grid::SINGLE)).record(&mut recording)?;
    }
    for queue in &queues {
        let direct = observe(queue, queue.launch(&kernel).grid(Grid::SINGLE))?;
        assert_eq!(direct.argument(0), Some(queue.as_raw().addr() as u64));
        assert_ne!(direct.argument(8), Some(0u64));
        let log = simulator().record(Scope::queue(queue.as_raw()));
        replay(queue, &mut recording)?.wait()?;
        let replayed = log.dispatches().into_iter().map(|it| it.arguments);
        assert_eq!(replayed.collect::<Vec<_>>(), vec![direct.arguments; 2]);
    }
    Ok(())
}

fn a_replay_is_ordered_like_a_launch() -> Outcome {
    let ([producer, replayer, consumer], (mut recording, [a, b, c])) =
        ([queue(), queue(), queue()], with_buffers());
    record_copy(&replayer, &mut recording, a, b)?;
    record_copy(&replayer, &mut recording, b, c)?;
    let (gate, mut host) = (hold(&producer), gpu().host_zeroed::<u32>(1)?);
    store(&producer, recording.get_mut(a)?)?;
    let replayed = replay(&replayer, &mut recording)?;
    let read = copy(&consumer, recording.get(c)?, &mut gpu().zeroed(1)?)?;
    let copied = host.copy_from_async(recording.get(b)?)?;
    [&replayed, &read, &copied]
        .into_iter()
        .for_each(assert_pending);

    // What a replay only reads must not be overwritten before it has run.
    let slow = hold(&replayer);
    drop(gate);
    let overwritten = store(&producer, recording.get_mut(a)?)?;
    assert_pending(&overwritten);
    drop(slow);
    Ok(queue()
        .barrier_and([&read, &copied, &overwritten])?
        .wait()?)
}

/// The simulator faults if a held packet's code or buffers are freed.
fn a_replay_outlives_its_recording() -> Outcome {
    let (queue, mut recording) = (queue(), Recording::new());
    let (input, output) = (gpu().host_zeroed::<u32>(1)?, gpu().host_zeroed::<u32>(1)?);
    let watches = [watch(input.address()), watch(output.address())];
    let (input, output) = (recording.keep(Arc::new(input)), recording.keep(output));
    let kernel = load(gpu(), code())?.kernel("copy")?;
    let launch = queue.launch(&kernel).grid(Grid::SINGLE);
    (launch.arg(input.read()).arg(output.write())).record(&mut recording)?;
    drop(kernel);
    let gate = hold(&queue);
    replay(&queue, &mut recording)?;
    let last = replay(&queue, &mut recording)?;
    drop(recording);
    gate.next()?.release();
    assert_pending(&last);
    assert!(watches.iter().all(|is_allocated| is_allocated()));
    drop(gate);
    eventually(|| !watches.iter().any(|is_allocated| is_allocated()));
    Ok(last.wait()?)
}

fn recorded_launches_overlap_where_they_can() -> Outcome {
    let queue = gpu().queue().overlap(true).build()?;
    let (mut recording, [a, b, c, d]) = with_buffers();
    let log = simulator().record(Scope::queue(queue.as_raw()));
    let conflicts = [
        (record_store(&queue, &mut recording, a, 1)?, true), // with the replay before
        (record_store(&queue, &mut recording, b, 1)?, false),
        (record_copy(&queue, &mut recording, b, c)?, true),
        (record_copy(&queue, &mut recording, b, d)?, false),
        (record_store(&queue, &mut recording, b, 1)?, true),
        (record_store(&queue, &mut recording, a, 1)?, false),
    ];
    let mut expected = conflicts.map(|it| it.1).repeat(2);
    replay(&queue, &mut recording)?;
    replay(&queue, &mut recording)?;
    let untracked: Address = recording.get(d)?.address();
    recording.set_arg(1, 0, untracked)?;
    replay(&queue, &mut recording)?.wait()?;
    expected.extend([true, true, true, false, true, false]);
    assert_eq!(crate::flushes::in_order(&log), expected);
    Ok(())
}

fn a_replay_rings_one_doorbell() -> Outcome {
    // Another thread rings it too, to flush a queue that has gone quiet.
    thread_local!(static STORES: Cell<u32> = const { Cell::new(0) });
    unsafe extern "C" fn counted(signal: hsa_signal_t, value: i64) {
        STORES.set(STORES.get() + 1);
        let store = HsaEntryPoints::load().unwrap().hsa_signal_store_screlease;
        // SAFETY: the caller's conditions are the same.
        unsafe { store.unwrap()(signal, value) }
    }

    let mut table = HsaEntryPoints::load()?.clone();
    table.hsa_signal_store_screlease = Some(counted);
    // SAFETY: the replacement calls ROCr's own function.
    unsafe { hsa::Runtime::with_entry_points(Box::leak(Box::new(table))) }?;
    let (queue, (mut recording, [out])) = (gpu().queue().build()?, with_buffers());
    for value in 0..queue.size() {
        record_store(&queue, &mut recording, out, value)?;
    }
    let log = simulator().record(Scope::queue(queue.as_raw()));
    replay(&queue, &mut recording)?;
    eventually(|| log.dispatches().len() == 128);
    assert_eq!(STORES.get(), 1);
    Ok(())
}

fn replays_compute_the_right_sums() -> Outcome {
    const N: usize = 300;
    let (add, queues, mut recording) = (kernel("add"), [queue(), queue()], Recording::new());
    let step = Arc::new(gpu().upload(&(0..N).map(|i| i as f32).collect::<Vec<_>>())?);
    let step = recording.keep(step);
    let [even, odd] = [gpu().zeroed::<f32>(N)?, gpu().zeroed(N)?].map(|it| recording.keep(it));
    for (from, to) in [(even, odd), (odd, even)] {
        let launch = queues[0].launch(&add).grid(Grid::covering(N, 64)?);
        let launch = launch.arg(from.read()).arg(step.read()).arg(to.write());
        launch.arg(N as u32).record(&mut recording)?;
    }
    for queue in queues.iter().cycle().take(3) {
        replay(queue, &mut recording)?;
    }
    recording.set_arg(1, 3, 100u32)?;
    replay(&queues[0], &mut recording)?;
    let expected = (0..N).map(|i| (if i < 100 { 8 * i } else { 6 * i }) as f32);
    assert!(recording.get(even)?.to_vec()?.into_iter().eq(expected));
    Ok(())
}

fn a_recording_belongs_to_a_gpu() -> Outcome {
    let (queue, (mut recording, [out])) = (queue(), with_buffers());
    record_store(&queue, &mut recording, out, 1)?;
    assert_fails!(
        replay(&second_gpu().queue().size(64).build()?, &mut recording),
        Error::Launch {
            problem: LaunchProblem::WrongGpu,
            ..
        }
    );
    *recording.get_mut(out)? = second_gpu().zeroed(1)?;
    assert_fails!(
        replay(&queue, &mut recording),
        Error::Argument {
            problem: ArgumentProblem::NoAccess,
            ..
        }
    );
    recording.get_mut(out)?.allow_access(gpu())?;
    Ok(replay(&queue, &mut recording)?.wait()?)
}

fn copies_and_fills_run_in_their_turn() -> Outcome {
    let add = crate::hardware::opencl("kernel void k(global uint *it) { it[0] += it[1]; }")?;
    for queue in [
        queue(),
        gpu().queue().overlap(true).profiling(true).build()?,
    ] {
        let mut recording = Recording::new();
        let input = recording.keep(std::sync::Arc::new(gpu().upload(&[0u32, 5])?));
        let work = recording.keep(gpu().zeroed::<u32>(3)?);
        let out = recording.keep(gpu().host_zeroed::<u32>(3)?);
        let launch = |recording: &mut _| {
            queue
                .launch(&add)
                .grid(Grid::SINGLE)
                .arg(work.write())
                .record(recording)
        };
        recording.copy(work, 1..2, input, 1..)?;
        launch(&mut recording)?;
        recording.fill(work, 1..=1, 100)?;
        launch(&mut recording)?;
        launch(&mut recording)?;
        recording.copy(work, 1.., work, ..2)?;
        recording.copy(out, .., work, ..)?;
        for sum in [205, 410, 615] {
            let done = replay(&queue, &mut recording)?;
            assert_eq!(recording.get(out)?.as_slice()?, [sum, sum, 100]);
            done.wait()?;
        }

        let wrong = [
            recording.copy(out, 1.., work, ..),
            recording.fill(out, ..4, 0),
        ];
        assert!(wrong.iter().all(|it| matches!(it, Err(Error::Buffer(_)))));
        assert_fails!(Recording::new().fill(out, .., 0), Error::NotRecorded);
        *recording.get_mut(out)? = gpu().host_zeroed(2)?;
        assert_fails!(replay(&queue, &mut recording), Error::Buffer(_));
    }
    Ok(())
}

fn a_replay_ends_with_its_last_copy() -> Outcome {
    let (queue, other, mut recording) = (queue(), queue(), Recording::new());
    let [from, to] = [gpu().zeroed::<u32>(1)?, gpu().zeroed(1)?].map(|it| recording.keep(it));
    recording.copy(to, .., from, ..)?;
    assert!(!recording.is_empty());
    let gate = hold(&other);
    store(&other, recording.get_mut(from)?)?;
    let (held, done) = (gate.next()?, replay(&queue, &mut recording)?);
    assert_pending(&done);
    play_store(recording.get(from)?.address(), 4)?;
    held.release();
    done.wait()?;
    assert_eq!(recording.get(to)?.to_vec()?, [4]);
    Ok(())
}
