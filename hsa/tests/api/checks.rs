//! What the emulator's checks learn from this crate, and what becomes of a mistake.

use comgr::Source;
use hsa::{Arguments, Error, Executable, Fault, Grid, Launch, Queue, Recording};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    EmulatedProcess => [
        a_kernel_may_use_only_what_it_is_lent,
        a_replay_is_lent_what_the_recording_has_now,
        sizes_are_exact_and_freed_memory_stays_freed,
        garbage_fails_only_its_own_download,
    ];
}

const SOURCE: &str = r#"
    extern "C" __global__ void put(char *bytes, int at) { bytes[at] = 1; }
    extern "C" __global__ void bump(char *bytes, int at) { bytes[at] += 1; }
    extern "C" __global__ void both(char *bytes, char *other) { *bytes = *other = 1; }
    extern "C" __global__ void follow(char *bytes, unsigned long other) { *bytes = *(char *)other = 1; }
    extern "C" __global__ void table(char *bytes, char *const *other) { *bytes = **other = 1; }"#;

fn program() -> Outcome<Executable> {
    load_build(build(gpu(), Source::hip("checks.hip", SOURCE)))
}

/// Runs work on a new queue, and returns its mistake as `check: report`, or nothing.
fn mistake_of(work: impl FnOnce(&Queue) -> Outcome) -> String {
    let mistakes = simulator().expect_mistakes(Scope::all());
    let (outcome, found) = (work(&queue()), mistakes.take());
    assert_eq!(usize::from(outcome.is_err()), found.len(), "{outcome:?}");
    String::from_iter(
        found
            .iter()
            .map(|it| format!("{}: {}", it.check, it.report)),
    )
}

fn run(launch: Launch<'_, impl Arguments>) -> Outcome {
    Ok(submit(launch.grid(Grid::SINGLE))?.wait()?)
}

#[track_caller]
fn assert_is(mistake: String, check: &str) {
    assert_eq!(mistake.split(':').next(), Some(check), "{mistake}");
}

fn a_kernel_may_use_only_what_it_is_lent() -> Outcome {
    let program = program()?;
    let [put, both, follow, table] =
        ["put", "both", "follow", "table"].map(|it| program.kernel(it).unwrap());
    let new = || gpu().zeroed::<u8>(64).unwrap();
    for (at, check) in [(0, ""), (7, ""), (8, "contract"), (-1, "contract")] {
        let work = |it: &Queue| run(it.launch(&put).arg(new().slice_mut(8..16)?).arg(at));
        assert_is(mistake_of(work), check);
    }
    let shared = mistake_of(|it| run(it.launch(&put).arg(&new()).arg(0)));
    assert!(shared.contains("argument 0"), "{shared}");
    assert_is(shared, "contract");

    // An address, or a use that is declared, reaches the rest of the allocation.
    let (mut buffer, mut second) = (new(), new());
    let last = buffer.slice(63..)?.address();
    let as_pointer = |it: &Queue| run(it.launch(&both).arg(buffer.slice_mut(..1)?).arg(last));
    assert_is(mistake_of(as_pointer), "");
    let as_value = |it: &Queue| {
        run(it
            .launch(&follow)
            .arg(buffer.slice_mut(..1)?)
            .arg(last.get()))
    };
    assert_is(mistake_of(as_value), "");
    let mut rest = second.split_off(32)?;
    let pointers = gpu().upload(&[rest.address().get()])?;
    let declared = |it: &Queue| {
        run(it
            .launch(&table)
            .arg(&mut second)
            .arg(&pointers)
            .writes(&mut rest))
    };
    assert_is(mistake_of(declared), "");
    let undeclared = |it: &Queue| run(it.launch(&table).arg(&mut second).arg(&pointers));
    assert_is(mistake_of(undeclared), "contract");
    Ok(())
}

fn a_replay_is_lent_what_the_recording_has_now() -> Outcome {
    let put = program()?.kernel("put")?;
    let mut recording = Recording::new();
    let kept = recording.keep(gpu().zeroed::<u8>(64)?);
    queue()
        .launch(&put)
        .grid(Grid::SINGLE)
        .arg(kept.write())
        .arg(40)
        .record(&mut recording)?;
    // SAFETY: the emulator stops the kernel before it strays.
    let replay = |queue: &Queue, it: &mut Recording| Ok(unsafe { queue.replay(it) }?.wait()?);
    assert_is(mistake_of(|queue| replay(queue, &mut recording)), "");
    let _rest = recording.get_mut(kept)?.split_off(32)?;
    assert_is(
        mistake_of(|queue| replay(queue, &mut recording)),
        "contract",
    );
    Ok(())
}

fn sizes_are_exact_and_freed_memory_stays_freed() -> Outcome {
    let put = program()?.kernel("put")?;
    let put_at =
        |address: hsa::Address, at: i32| mistake_of(|it| run(it.launch(&put).arg(address).arg(at)));
    for len in [1001, 4096, 2 << 20] {
        let [_before, device, _after] = [(); 3].map(|()| gpu().zeroed::<u8>(len).unwrap());
        let (host, pinned) = (gpu().host_zeroed::<u8>(len)?, gpu().pin(vec![0_u8; len])?);
        for address in [device.address(), host.address(), pinned.address()] {
            let len = len as i32;
            for (at, check) in [(0, ""), (len - 1, ""), (len, "bounds"), (-1, "bounds")] {
                assert_is(put_at(address, at), check);
            }
        }
        let freed = [device.address(), host.address()];
        drop((device, host));
        let _later = (gpu().zeroed::<u8>(len)?, gpu().host_zeroed::<u8>(len)?);
        freed
            .into_iter()
            .for_each(|it| assert_is(put_at(it, 0), "bounds"));
    }
    Ok(())
}

fn garbage_fails_only_its_own_download() -> Outcome {
    let (bump, queue) = (program()?.kernel("bump")?, queue());
    let mistakes = simulator().expect_mistakes(Scope::all());
    let [mut fresh, mut copy, mut by_host] = [(); 3].map(|()| gpu().uncleared::<u8>(64).unwrap());
    run(queue.launch(&bump).arg(&mut fresh).arg(9))?;
    fresh.slice(..9)?.to_vec()?;
    copy.copy_from_async(&fresh)?.wait()?;
    assert_eq!(mistakes.take(), []);
    for buffer in [&fresh, &copy] {
        assert_fails!(buffer.to_vec(), Error::Fault(Fault::Copy { .. }));
        let found = mistakes.take().pop().unwrap();
        let is_placed = found.report.contains("offset 9 ") && found.report.contains("kernel bump");
        assert!(found.check == "uninitialised" && is_placed, "{found:?}");
    }

    // Work that waits for such a download on a shared engine does not block that.
    let (mut host, mut back) = (gpu().host_zeroed::<u8>(64)?, gpu().uncleared::<u8>(64)?);
    let gate = simulator().hold(Scope::memory(fresh.address().get(), 64));
    let failed = [host.copy_from_async(&fresh)?, back.copy_from_async(&host)?];
    drop(gate);
    failed.iter().for_each(|it| assert!(it.wait().is_err()));

    // SAFETY: the simulated GPU has a large BAR, and nothing uses the buffer.
    unsafe { by_host.address().as_ptr::<u8>().add(9).write_volatile(4) };
    copy = gpu().uncleared(64)?;
    copy.copy_from_async(&by_host)?.wait()?;
    for buffer in [&mut by_host, &mut copy] {
        run(queue.launch(&bump).arg(&mut *buffer).arg(9))?;
        assert_eq!(buffer.to_vec()?[9], 5);
    }
    Ok(())
}
