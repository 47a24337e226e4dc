//! Heavy and hostile use of queues. Each test has its own process.

#[path = "../support/mod.rs"]
mod support;

mod bounds;
#[cfg(unix)]
mod foreign_faults;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU32, Ordering};

use hsa::{Error, Fault, Grid, Signal};
use kfd_sim_control::Scope;
use support::*;

tests! {
    Process(&[]) => [
        a_million_dispatches_use_flat_memory,
        panics_while_building_never_stall_the_queue,
        owners_are_dropped_or_forgotten_in_flight,
        a_fault_ends_every_producer_and_waiter,
    ];
    Alone(&[]) => [the_process_can_exit_with_live_work];
}

fn main() -> std::process::ExitCode {
    harness::main(&[
        TESTS,
        bounds::TESTS,
        #[cfg(unix)]
        foreign_faults::TESTS,
    ])
}

const THREADS: usize = 8;

fn on_threads<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; THREADS] {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: [_; THREADS] = std::array::from_fn(|index| scope.spawn(move || work(index)));
        threads.map(|thread| thread.join().unwrap())
    })
}

fn resident_bytes() -> Outcome<usize> {
    let pages = std::fs::read_to_string("/proc/self/statm")?;
    Ok(pages.split(' ').nth(1).unwrap().parse::<usize>()? * 4096)
}

fn a_million_dispatches_use_flat_memory() -> Outcome {
    let (queue, add, input) = (queue(), kernel("add"), gpu().zeroed::<f32>(64)?);
    assert_eq!(queue.size(), 64);
    let run = |dispatches: usize| -> Outcome<_> {
        let outcomes = on_threads(|_| -> Outcome {
            let (mut sum, grid) = (gpu().zeroed::<f32>(64)?, Grid::covering(64, 64)?);
            for _ in 0..dispatches / THREADS {
                submit(
                    queue
                        .launch(&add)
                        .grid(grid)
                        .arg(&input)
                        .arg(&input)
                        .arg(&mut sum)
                        .arg(64u32),
                )?;
            }
            Ok(sum.to_vec().map(drop)?)
        });
        outcomes.into_iter().collect::<Outcome>()?;
        Ok((
            allocator::live_bytes(),
            resident_bytes()?,
            simulator().allocations().len(),
        ))
    };
    let before = run(20_000)?;
    let after = run(1_000_000)?;
    // A leak of even one byte for each dispatch on our heap, or eight on any other, would show.
    assert!(after.0 < before.0 + (64 << 10), "{before:?} {after:?}");
    assert!(after.1 < before.1 + (7 << 20), "{before:?} {after:?}");
    assert!(after.2 <= before.2 + 2 * THREADS, "{before:?} {after:?}");
    let read_index = runtime()
        .entry_points()
        .hsa_queue_load_read_index_scacquire
        .unwrap();
    // SAFETY: the queue is live.
    let packets = || unsafe { read_index(queue.as_raw()) };
    // A thread that is preempted before it can drop its completion causes a flush.
    assert!((1_020_000..1_030_000).contains(&packets()), "{}", packets());
    Ok(())
}

fn panics_while_building_never_stall_the_queue() -> Outcome {
    let (queue, kernel, open) = (queue(), kernel("store"), Signal::new(0)?);
    let log = simulator().record(Scope::queue(queue.as_raw()));
    let or_panic = |round: u32| {
        if round.is_multiple_of(2) {
            round
        } else {
            resume_unwind(Box::new(()))
        }
    };
    on_threads(|_| {
        let mut out = gpu().zeroed::<u32>(1).unwrap();
        for round in 0..200 {
            let launch = queue.launch(&kernel).grid(Grid::SINGLE).arg(&mut out);
            let launched = catch_unwind(AssertUnwindSafe(|| {
                submit(launch.arg(or_panic(round))).unwrap()
            }));
            let dependencies = (0..2).map(|index| or_panic(round * index)).map(|_| &open);
            let barred = catch_unwind(AssertUnwindSafe(|| {
                queue.barrier_and(dependencies).unwrap()
            }));
            assert_eq!([launched.is_ok(), barred.is_ok()], [round % 2 == 0; 2]);
        }
    });
    queue.synchronize()?;
    let barriers = log.barriers();
    let asked_for = barriers.iter().filter(|it| it.dependencies[0] != 0);
    assert_eq!(
        [log.dispatches().len(), asked_for.count()],
        [THREADS * 100; 2]
    );
    Ok(())
}

/// The simulator faults if work touches freed memory, which would fail every later wait.
fn owners_are_dropped_or_forgotten_in_flight() -> Outcome {
    let shared = queue();
    let outcomes = on_threads(|thread| -> Outcome<_> {
        let mut watches = Vec::new();
        for round in 0..20 {
            let (own, gate) = (queue(), Signal::new(1)?);
            let kernel = load(gpu(), code())?.kernel("copy")?;
            let (input, mut middle) = (gpu().pin(vec![1u32; 1024])?, gpu().zeroed::<u32>(1024)?);
            let mut output = gpu().host_zeroed::<u32>(1024)?;
            own.barrier_and([&gate])?;
            let first = submit(
                own.launch(&kernel)
                    .grid(Grid::SINGLE)
                    .arg(&input)
                    .arg(&mut middle),
            )?;
            let copied = output.copy_from_async(&middle)?;
            let last = copy(&own, &output, &mut middle)?;
            if (round + thread) % 10 == 0 {
                std::mem::forget((own, kernel, input, output, first, copied));
            } else {
                watches.push(watch(output.address()));
                drop((own, kernel, input, output, first, copied));
            }
            gate.store(0, Ordering::Release)?;
            store(&shared, &mut middle)?;
            drop((gate, middle));
            last.wait()?;
        }
        Ok(watches)
    });
    shared.synchronize()?;
    for watches in outcomes {
        watches?
            .into_iter()
            .for_each(|is_allocated| eventually(|| !is_allocated()));
    }
    Ok(())
}

fn a_fault_ends_every_producer_and_waiter() -> Outcome {
    let (queue, launches) = (queue(), AtomicU32::new(0));
    let outcomes = on_threads(|thread| -> hsa::Result<()> {
        let mut out = gpu().zeroed::<u32>(1)?;
        if thread == 0 {
            eventually(|| launches.load(Ordering::Relaxed) > 2000);
            hold(&queue).next().unwrap().fault(0xbad000);
        }
        loop {
            let done = store(&queue, &mut out)?;
            launches.fetch_add(1, Ordering::Relaxed);
            match thread % 4 {
                0 => done.wait()?,
                1 => pollster::block_on(done)?,
                2 => drop(out.to_vec()?),
                _ => {}
            }
        }
    });
    for outcome in outcomes {
        assert_fails!(
            outcome,
            Error::Fault(Fault::Memory {
                address: 0xbad000,
                ..
            })
        );
    }
    Ok(())
}

/// The test is that the process then exits, promptly and with success.
fn the_process_can_exit_with_live_work() -> Outcome {
    static LAUNCHES: AtomicU32 = AtomicU32::new(0);
    let (stuck, never, mut out) = (queue(), Signal::new(1)?, gpu().zeroed::<u32>(1)?);
    stuck.barrier_and([&never])?;
    let pending = store(&stuck, &mut out)?;
    gpu().host_zeroed(1)?.copy_from_async(&out)?;
    assert_pending(&pending);
    std::thread::spawn(move || pollster::block_on(pending));
    for _ in 0..2 {
        std::thread::spawn(|| -> Outcome {
            let queue = queue();
            loop {
                store(&queue, &mut gpu().host_zeroed(1)?)?;
                LAUNCHES.fetch_add(1, Ordering::Relaxed);
            }
        });
    }
    eventually(|| LAUNCHES.load(Ordering::Relaxed) > 200);
    Ok(())
}
