//! Waiting, awaiting and timestamps.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use hsa::{Error, Fault, Signal};
use kfd_sim_control::{QueueError, Scope};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        a_completion_can_be_polled_and_waited_for,
        a_future_wakes_its_latest_waker_once,
        futures_can_be_awaited_or_abandoned,
        timestamps_outlast_their_slot,
    ];
    Simulator => [
        a_held_completion_neither_waits_for_a_later_launch_nor_fails_with_it,
        the_last_launch_is_seen_to_end_without_being_asked,
    ];
    Alone(&[]) => [copies_have_timestamps_once_enabled];
}

fn a_completion_can_be_polled_and_waited_for() -> Outcome {
    let (queue, gate) = (queue(), Signal::new(1)?);
    queue.synchronize()?;
    queue.barrier_and([&gate])?;
    let done = nothing(&queue)?;
    assert!(!done.is_done()?);
    assert_fails!(done.wait_timeout(Duration::ZERO), Error::Timeout);
    gate.store(0, Ordering::Release)?;
    done.clone().wait_timeout(Duration::MAX)?;
    assert!(done.is_done()?);
    assert_fails!(done.timestamps(), Error::NotProfiled);
    Ok(done.wait_timeout(Duration::ZERO)?)
}

fn a_held_completion_neither_waits_for_a_later_launch_nor_fails_with_it() -> Outcome {
    for is_from_another_thread in [false, true] {
        let (queue, mut early, mut late) = (queue(), gpu().zeroed(1)?, gpu().zeroed(1)?);
        let gate = simulator().hold(Scope::memory(late.address().get(), 4));
        // The first launch is always flushed.
        nothing(&queue)?;
        let earlier = store(&queue, &mut early)?;
        let later = if is_from_another_thread {
            std::thread::scope(|scope| scope.spawn(|| store(&queue, &mut late)).join().unwrap())?
        } else {
            store(&queue, &mut late)?
        };
        let running = gate.next()?;
        assert!(earlier.is_done()?);
        running.fail(QueueError::IllegalInstruction);
        assert_fails!(later.wait(), Error::Fault(Fault::Queue { .. }));
        earlier.wait()?;
        early.to_vec()?;
    }
    Ok(())
}

fn the_last_launch_is_seen_to_end_without_being_asked() -> Outcome {
    let queue = queue();
    let log = simulator().record(Scope::queue(queue.as_raw()));
    nothing(&queue)?;
    let last = nothing(&queue)?;
    wait_for_a_flush(&log);
    assert!(last.is_done()?);
    Ok(())
}

fn a_future_wakes_its_latest_waker_once() -> Outcome {
    let gate = Signal::new(1)?;
    let mut done = queue().barrier_and([&gate])?;
    let mut poll = |wakes: &Arc<CountWakes>| {
        Pin::new(&mut done).poll(&mut Context::from_waker(&Waker::from(wakes.clone())))
    };
    let (earlier, latest) = (Arc::default(), Arc::default());
    assert!(poll(&earlier).is_pending() && poll(&latest).is_pending());
    let wakes = || [&earlier, &latest].map(|wakes| wakes.0.load(Ordering::SeqCst));
    std::thread::sleep(MOMENT);
    assert_eq!(wakes(), [0, 0]);
    gate.store(0, Ordering::Release)?;
    eventually(|| wakes() == [0, 1]);
    assert!(matches!(poll(&latest), Poll::Ready(Ok(()))));
    Ok(())
}

fn futures_can_be_awaited_or_abandoned() -> Outcome {
    let (queue, gate, wakes) = (queue(), Signal::new(1)?, Arc::new(CountWakes::default()));
    let mut abandoned = queue.barrier_and([&gate])?;
    let polled = Pin::new(&mut abandoned).poll(&mut Context::from_waker(&wakes.clone().into()));
    assert!(polled.is_pending());
    drop(abandoned);
    assert_eq!(Arc::strong_count(&wakes), 1);
    gate.store(0, Ordering::Release)?;
    pollster::block_on(async {
        for _ in 0..70 {
            nothing(&queue)?.await?;
        }
        let mut host = gpu().host_zeroed(1)?;
        host.copy_from_async(&gpu().upload(&[7])?)?.await?;
        assert_eq!(host.as_slice()?, [7]);
        Ok(())
    })
}

/// The device's clock is matched to the host's only to within this.
const SKEW: Duration = Duration::from_millis(500);

fn timestamps_outlast_their_slot() -> Outcome {
    let queue = gpu().queue().size(64).profiling(true).build()?;
    let before = runtime().timestamp()?;
    let first = nothing(&queue)?;
    let times = first.timestamps()?;
    assert!(before < times.start() + SKEW && times.start() <= times.end());
    assert!(times.end() < runtime().timestamp()? + SKEW);
    std::thread::sleep(10 * MOMENT);
    let later: Vec<_> = (0..130)
        .map(|_| nothing(&queue))
        .collect::<Result<_, _>>()?;
    let lapped = later[63].timestamps()?;
    assert!(first.timestamps()?.end() + MOMENT < lapped.start());
    Ok(())
}

fn copies_have_timestamps_once_enabled() -> Outcome {
    let (mut host, mut pinned) = (
        gpu().host_zeroed::<u8>(1 << 16)?,
        gpu().pin(vec![0; 1 << 16])?,
    );
    let (mut a, mut b) = (gpu().zeroed(1 << 16)?, gpu().zeroed(1 << 16)?);
    assert_fails!(a.copy_from_async(&host)?.timestamps(), Error::NotProfiled);
    runtime().enable_copy_profiling()?;
    let before = runtime().timestamp()?;
    let copies = [
        a.copy_from_async(&host)?,
        b.copy_from_async(&a)?,
        pinned.copy_from_async(&b)?,
    ];
    assert_fails!(
        host.copy_from_async(&pinned)?.timestamps(),
        Error::NotProfiled
    );
    for (index, copy) in copies.iter().enumerate() {
        let times = copy.timestamps()?;
        assert!(
            before < times.start() + SKEW && times.start() < times.end(),
            "{index}: {times:?}"
        );
        assert!(
            times.end() < runtime().timestamp()? + SKEW,
            "{index}: {times:?}"
        );
    }
    Ok(())
}
