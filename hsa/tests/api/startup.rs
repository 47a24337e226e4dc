//! Starting the runtime, and forking after that.

use std::sync::LazyLock;

use hsa::{Error, Runtime, Signal};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [there_is_one_runtime];
    Alone(&[("HSA_LIBRARY", "/nowhere/libhsa-runtime64.so")]) => [a_missing_library_is_named];
    Process(&[("KFD_SIM_DEVICE", "missing")]) => [a_missing_driver_is_diagnosed];
    Process(&[("KFD_SIM_DEVICE", "denied")]) => [a_forbidden_driver_is_diagnosed];
    Process(&[("KFD_SIM_GPUS", "none")]) => [a_machine_without_gpus_says_so];
    Alone(&[]) => [threads_can_start_it_together];
    Alone(&[]) => [a_forked_child_gets_errors, so_does_one_forked_during_the_start];
}

fn threads_can_start_it_together() -> Outcome {
    static LINE: std::sync::Barrier = std::sync::Barrier::new(8);
    hsa::sys::HsaEntryPoints::load()?;
    let start = || {
        LINE.wait();
        Runtime::init().map(|runtime| runtime.gpus().count())
    };
    for thread in [(); 8].map(|()| std::thread::spawn(start)) {
        assert!(thread.join().unwrap()? > 0);
    }
    Ok(())
}

fn there_is_one_runtime() -> Outcome {
    let other = std::thread::spawn(Runtime::get).join().unwrap()?;
    assert!(std::ptr::eq(other, runtime()));
    let loaded = runtime().library_path().unwrap().canonicalize()?;
    assert!(std::fs::read_to_string("/proc/self/maps")?.contains(loaded.to_str().unwrap()));
    static COPY: LazyLock<hsa::sys::HsaEntryPoints> =
        LazyLock::new(|| runtime().entry_points().clone());
    // SAFETY: the table is a copy of ROCr's.
    let second = unsafe { Runtime::with_entry_points(&COPY) };
    assert_fails!(second, Error::Runtime(hsa::RuntimeError::AlreadyStarted));
    Ok(())
}

fn a_missing_library_is_named() -> Outcome {
    assert_fails!(
        Runtime::get(),
        Error::Load(_),
        "/nowhere/libhsa-runtime64.so"
    );
    assert_fails!(Signal::new(0), Error::Load(_));
    Ok(())
}

fn a_missing_driver_is_diagnosed() -> Outcome {
    assert_fails!(Runtime::get(), Error::NoDriver { .. }, "/dev/kfd", "amdgpu");
    Ok(())
}

fn a_forbidden_driver_is_diagnosed() -> Outcome {
    assert_fails!(
        Runtime::get(),
        Error::NoPermission { .. },
        "/dev/kfd",
        "render"
    );
    Ok(())
}

fn a_machine_without_gpus_says_so() -> Outcome {
    assert_fails!(
        Runtime::get().and_then(Runtime::first_gpu),
        Error::NoGpu { .. },
        "no GPU",
        "amdrocm-wsl"
    );
    // ROCr 7.2 starts a thread that aborts if the driver gave its first signal no event.
    std::thread::sleep(50 * MOMENT);
    let maps = std::fs::read_to_string("/proc/self/maps")?;
    assert!(maps.contains("libhsa-runtime64") && !maps.contains("libamd_comgr"));
    Ok(())
}

#[cfg(unix)]
fn a_forked_child_gets_errors() -> Outcome {
    use std::sync::atomic::Ordering;

    use hsa::Condition;

    let (gpu, queue, signal) = (gpu(), queue(), Signal::new(1)?);
    let (program, mut host) = (load(gpu, code())?, gpu.host_zeroed::<u32>(4)?);
    let (kernel, pinned) = (program.kernel("nothing")?, gpu.pin(vec![0u8; 64])?);
    let pool = gpu.find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap();
    let watched = pool.allocate(64)?;
    watched.on_free(|| {})?;
    queue.barrier_and([&signal])?;
    let pending = store(&queue, &mut host)?;

    // SAFETY: the child runs only this thread's code, and leaves through `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        assert_fails!(Runtime::get(), Error::Forked);
        assert_fails!(gpu.name(), Error::Forked);
        assert_fails!(gpu.zeroed::<u8>(1), Error::Forked);
        assert_fails!(gpu.queue().build(), Error::Forked);
        assert_fails!(signal.load(Ordering::Relaxed), Error::Forked);
        assert_fails!(signal.wait(Condition::Equal(0)), Error::Forked);
        assert_fails!(watched.on_free(|| {}), Error::Forked);
        // The second would find nothing to cancel, had the first gone ahead.
        assert_fails!(watched.cancel_on_free(), Error::Forked);
        assert_fails!(watched.cancel_on_free(), Error::Forked);
        assert_fails!(host.as_slice(), Error::Forked);
        assert_fails!(pending.wait(), Error::Forked);
        assert_fails!(queue.synchronize(), Error::Forked);
        assert_fails!(queue.barrier_and([&signal]), Error::Forked);
        assert_fails!(
            submit(queue.launch(&kernel).grid(hsa::Grid::SINGLE)),
            Error::Forked
        );
        drop((queue, signal, program, kernel, host, pinned, pending));
        // SAFETY: it ends the child without running the parent's exit handlers.
        unsafe { libc::_exit(42) };
    }
    let mut status = 0;
    // SAFETY: `status` is a place for the result.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert!(
        libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 42,
        "{status:#x}"
    );
    signal.store(0, Ordering::Release)?;
    Ok(pending.wait()?)
}

#[cfg(unix)]
fn so_does_one_forked_during_the_start() -> Outcome {
    use std::sync::Barrier;

    use hsa::sys::{HsaEntryPoints, hsa_status_t};

    static MEETING: Barrier = Barrier::new(2);
    unsafe extern "C" fn slow_init() -> hsa_status_t {
        MEETING.wait();
        MEETING.wait();
        // SAFETY: `hsa_init` has no conditions.
        unsafe { HsaEntryPoints::load().unwrap().hsa_init.unwrap()() }
    }
    let mut table = HsaEntryPoints::load()?.clone();
    table.hsa_init = Some(slow_init);
    // SAFETY: the table is ROCr's, but for a pause.
    let start = || unsafe { Runtime::with_entry_points(Box::leak(Box::new(table))) };
    let starter = std::thread::spawn(start);
    MEETING.wait();
    let mut status = 0;
    // SAFETY: the child runs only this thread's code, and leaves through `_exit` or its alarm.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(30);
            libc::_exit(matches!(Runtime::get(), Err(Error::Forked)).into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    MEETING.wait();
    starter.join().unwrap()?;
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 1);
    Ok(())
}

#[cfg(not(unix))]
use a_forked_child_gets_errors as so_does_one_forked_during_the_start;

#[cfg(not(unix))]
fn a_forked_child_gets_errors() -> Outcome {
    anyhow::bail!("this system has no fork")
}
