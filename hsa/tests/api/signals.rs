//! Signals.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use hsa::Condition::{AtLeast, Equal, Less, NotEqual};
use hsa::{Error, Signal};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        every_operation_works_in_every_ordering,
        waits_test_their_condition_until_the_deadline,
        another_thread_ends_a_wait,
        waiting_on_several_names_the_one_that_is_met,
        any_of_many_signals_can_end_a_wait,
        waiting_on_signals_without_interrupts_sleeps,
        each_of_many_handlers_gets_its_own_value,
        a_handler_outlives_its_signal_and_its_neighbours_panic,
    ];
    // A wait in another test would widen an acquire here.
    Process(&[]) => [the_launch_after_a_handler_sees_the_hosts_writes];
}

fn every_operation_works_in_every_ordering() -> Outcome {
    let signal = Signal::new(i64::MIN)?;
    assert_eq!(signal.load(Relaxed)?, i64::MIN);
    for order in [Relaxed, Acquire, Release, AcqRel, SeqCst] {
        let expect = |value| assert_eq!(signal.load(order).unwrap(), value, "{order:?}");
        signal.store(1 << 40, order).map(|()| expect(1 << 40))?;
        signal.silent_store(10, order).map(|()| expect(10))?;
        signal.add(5, order).map(|()| expect(15))?;
        signal.subtract(3, order).map(|()| expect(12))?;
        signal.and(6, order).map(|()| expect(4))?;
        signal.or(5, order).map(|()| expect(5))?;
        signal.xor(3, order).map(|()| expect(6))?;
        assert_eq!(signal.swap(-1, order)?, 6);
        assert_eq!(signal.compare_and_swap(0, 8, order)?, -1);
        assert_eq!(signal.compare_and_swap(-1, 9, order)?, -1);
        expect(9);
    }
    Ok(())
}

fn waits_test_their_condition_until_the_deadline() -> Outcome {
    let signal = Signal::new(5)?;
    for met in [Equal(5), NotEqual(4), Less(6), AtLeast(5)] {
        assert_eq!(signal.wait_timeout(met, Duration::ZERO)?, 5);
    }
    for unmet in [Equal(4), NotEqual(5), Less(5), AtLeast(6)] {
        let start = Instant::now();
        assert_fails!(signal.wait_timeout(unmet, MOMENT), Error::Timeout);
        assert!(start.elapsed() >= MOMENT);
    }
    Ok(())
}

fn another_thread_ends_a_wait() -> Outcome {
    let signal = Signal::new(1)?;
    let clone = signal.clone();
    let waiter = std::thread::spawn(move || clone.wait(Less(0)));
    std::thread::sleep(MOMENT);
    signal.store(-3, Release)?;
    drop(signal);
    assert_eq!(waiter.join().unwrap()?, -3);
    Ok(())
}

fn waiting_on_several_names_the_one_that_is_met() -> Outcome {
    let (a, b) = (Signal::new(1)?, Signal::new(1)?);
    let waits = [(&a, Equal(0)), (&a, Less(-5)), (&b, AtLeast(7))];
    assert_fails!(Signal::wait_any_timeout(&waits, MOMENT), Error::Timeout);
    assert_fails!(
        Signal::wait_any(&[]),
        Error::Runtime(hsa::RuntimeError::NothingToWaitFor)
    );
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| Signal::wait_any(&waits));
        std::thread::sleep(MOMENT);
        b.store(8, Release).unwrap();
        assert_eq!(waiter.join().unwrap().unwrap(), (2, 8));
    });
    let both = [(&b, Equal(8)), (&a, Equal(0))];
    assert_fails!(Signal::wait_all_timeout(&both, MOMENT), Error::Timeout);
    a.store(0, Release)?;
    Ok(Signal::wait_all(&both)?)
}

fn waiting_on_signals_without_interrupts_sleeps() -> Outcome {
    let sleeps = || -> Outcome<u64> {
        let status = std::fs::read_to_string("/proc/thread-self/status")?;
        let (_, rest) = status.split_once("\nvoluntary_ctxt_switches:").unwrap();
        Ok(rest.split_whitespace().next().unwrap().parse()?)
    };
    let (signals, before) = ([Signal::new(1)?, Signal::without_interrupt(1)?], sleeps()?);
    for _ in 0..10 {
        let waits = signals.each_ref().map(|it| (it, Equal(0)));
        assert!(Signal::wait_any_timeout(&waits, Duration::from_millis(5)).is_err());
    }
    assert!(sleeps()? >= before + 5);
    Ok(())
}

/// ROCr 6.4's own wait writes past a heap block, by as much as the index of the signal.
fn any_of_many_signals_can_end_a_wait() -> Outcome {
    for (count, index) in [(2, 1), (4, 3), (8, 7), (8, 0), (64, 63), (64, 20)] {
        let signals = (0..count).map(|_| Signal::new(0));
        let signals = signals.collect::<Result<Vec<_>, _>>()?;
        let waits: Vec<_> = signals.iter().map(|each| (each, NotEqual(0))).collect();
        let met = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(MOMENT);
                signals[index].store(7, Release).unwrap();
            });
            Signal::wait_any(&waits)
        });
        assert_eq!(met?, (index, 7));
    }
    Ok(())
}

/// ROCr's handler thread waits on all their signals at once.
fn each_of_many_handlers_gets_its_own_value() -> Outcome {
    let (sender, values) = mpsc::channel();
    let mut signals = Vec::new();
    for index in 1..=32 {
        let (signal, sender) = (Signal::new(0)?, sender.clone());
        signal.notify(NotEqual(0), move |value| {
            sender.send((index, value)).unwrap()
        })?;
        signals.push((index, signal));
    }
    for (index, signal) in signals.into_iter().rev() {
        signal.store(index, Release)?;
        assert_eq!(values.recv_timeout(PATIENCE)?, (index, index));
    }
    Ok(())
}

fn a_handler_outlives_its_signal_and_its_neighbours_panic() -> Outcome {
    let (signal, (sender, values)) = (Signal::new(1)?, mpsc::channel());
    let before_panic = sender.clone();
    signal.notify(Equal(2), move |value| {
        before_panic.send(value).unwrap();
        std::panic::resume_unwind(Box::new(()));
    })?;
    signal.notify(Equal(3), move |value| sender.send(value).unwrap())?;
    assert!(values.recv_timeout(MOMENT).is_err());
    signal.store(2, Release)?;
    assert_eq!(values.recv_timeout(PATIENCE)?, 2);
    signal.store(3, Release)?;
    drop(signal);
    assert_eq!(values.iter().collect::<Vec<_>>(), [3]);
    Ok(())
}

/// The host may go on to write memory that a kernel reaches through a pointer in a structure.
fn the_launch_after_a_handler_sees_the_hosts_writes() -> Outcome {
    const SYSTEM: u16 = 2;
    let (queue, signal, (sender, notified)) = (queue(), Signal::new(0)?, mpsc::channel());
    let log = simulator().record(kfd_sim_control::Scope::queue(queue.as_raw()));
    nothing(&queue)?;
    nothing(&queue)?;
    signal.notify(Equal(0), move |_| sender.send(()).unwrap())?;
    notified.recv_timeout(PATIENCE)?;
    nothing(&queue)?.wait()?;
    let launches = log.dispatches().into_iter();
    let widened: Vec<_> = launches
        .map(|it| it.packet.header >> 9 & 3 == SYSTEM)
        .collect();
    assert_eq!(widened, [true, false, true]);
    Ok(())
}
