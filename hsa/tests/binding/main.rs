//! The binding alone, on the real ROCr. It builds with and without the feature `launch`.

#[allow(dead_code, reason = "each test program uses a part")]
#[path = "../support/harness.rs"]
mod harness;
mod rare;

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::mpsc;
use std::time::Duration;

use comgr::{Build, Source};
use harness::{Outcome, PATIENCE};
use hsa::sys::{self, HsaEntryPoints};
use hsa::*;
use kfd_sim_control::Simulator;

mod support {
    pub(crate) use super::harness;
}

tests! {
    Gpu => [
        handles_go_to_c_and_back,
        caches_wavefronts_and_extensions_are_listed,
        pools_and_regions_give_memory_that_keeps_its_bytes,
        memory_can_be_locked,
        a_group_waits_for_any_of_its_signals,
        a_handler_gets_the_value,
        many_threads_can_submit,
        a_full_queue_refuses,
        packets_decode_to_what_they_were_made_from,
    ];
    Process(&[]) => [
        dropped_queues_are_given_back,
        a_queue_has_settings,
        a_queue_error_reaches_its_closure,
        a_system_event_ends_waits,
    ];
    Alone(&[]) => [
        unasked_it_starts_no_thread_and_registers_no_handler,
        a_copy_waits_for_its_dependencies,
        the_loader_lists_what_is_loaded,
        the_last_reference_stops_the_runtime,
    ];
}

fn main() -> std::process::ExitCode {
    harness::main(&[TESTS, rare::TESTS])
}

fn gpu() -> Agent {
    Runtime::init().unwrap().gpus().next().unwrap()
}

fn vram(bytes: usize) -> Outcome<Allocation> {
    let pool = gpu().find_pool(MemoryFlags::COARSE_GRAINED)?.unwrap();
    Ok(pool.allocate(bytes)?)
}

fn queue() -> Outcome<HardwareQueue> {
    Ok(HardwareQueue::new(gpu(), 64, |status| panic!("{status}"))?)
}

fn bytes_of(memory: &Allocation) -> Outcome<Vec<u8>> {
    let mut bytes = vec![0; memory.size()];
    memory.read(0, &mut bytes)?;
    Ok(bytes)
}

fn round_trip(queue: &HardwareQueue) -> Outcome {
    let done = Signal::new(1)?;
    // SAFETY: the packet names only the signal, and we wait for it.
    unsafe { queue.submit(Packet::MARKER.completing(&done)) }?;
    Ok(done.wait_timeout(Condition::Equal(0), PATIENCE).map(drop)?)
}

fn code(source: &str) -> Outcome<Vec<u8>> {
    let build = Build::new(Source::opencl("k.cl", source)).standard("CL2.0");
    let build = build.cache(&comgr::Cache::new(concat!(
        env!("CARGO_TARGET_TMPDIR"),
        "/hsa-kernels"
    )));
    let target: comgr::TargetId = gpu().isas()?.next().unwrap().name()?.parse()?;
    let build = build.option("-Wl,--warn-unresolved-symbols");
    Ok(build.target(target).executable()?.into_bytes())
}

fn executable() -> Outcome<NativeExecutable> {
    let gpu = gpu();
    let code = code("global int counter; kernel void k(global int *p) { *p = counter++; }")?;
    let mut executable = NativeExecutable::new(gpu)?;
    // SAFETY: we have just compiled it.
    unsafe { executable.load(gpu, CodeObjectReader::new(&*code)?) }?;
    assert!(!executable.is_frozen()?);
    executable.freeze()?;
    Ok(executable)
}

fn handles_go_to_c_and_back() -> Outcome {
    let gpu = gpu();
    assert_eq!(Agent::from_raw(gpu.as_raw())?, Some(gpu));
    assert_eq!(Agent::from_raw(sys::hsa_agent_t { handle: 8 })?, None);
    let pool = gpu.memory_pools()?.next().unwrap();
    assert_eq!(MemoryPool::from_raw(pool.as_raw())?, Some(pool));

    let (signal, mut memory, queue, executable) =
        (Signal::new(7)?, vram(4)?, queue()?, executable()?);
    memory.write(0, b"kept")?;
    // SAFETY: each owner outlives its borrow, and is then given up once and taken back once.
    unsafe {
        assert_eq!(SignalRef::from_raw(signal.as_raw()).load(Acquire)?, 7);
        assert_eq!(
            bytes_of(&Allocation::borrow_raw(memory.as_raw(), 4))?,
            b"kept"
        );
        round_trip(&HardwareQueue::borrow_raw(queue.as_raw()))?;
        assert!(NativeExecutable::borrow_raw(executable.as_raw()).is_frozen()?);

        let clone = signal.clone();
        assert!(clone.into_raw().is_err());
        assert_eq!(
            Signal::from_raw(signal.into_raw().unwrap()).load(Acquire)?,
            7
        );
        assert_eq!(
            bytes_of(&Allocation::from_raw(memory.into_raw(), 4))?,
            b"kept"
        );
        round_trip(&HardwareQueue::from_raw(queue.into_raw()))?;
        let executable = NativeExecutable::from_raw(executable.into_raw());
        let kernel = executable.symbol(gpu, "k.kd")?.unwrap();
        assert_eq!(Symbol::from_raw(kernel.as_raw())?, kernel);
    }
    Ok(())
}

fn caches_wavefronts_and_extensions_are_listed() -> Outcome {
    let (runtime, gpu) = (Runtime::init()?, gpu());
    let sizes = gpu.cache_sizes()?;
    let mut levels = 0;
    for cache in gpu.caches()? {
        assert_eq!(1024 * cache.size()?, sizes[usize::from(cache.level()?) - 1]);
        levels += 1;
    }
    assert!(levels > 0);
    let isa = gpu.isas()?.next().unwrap();
    assert_eq!(Isa::from_name(&isa.name()?)?, isa);
    assert!(Isa::from_name("gfx0").is_err());
    assert!([32, 64].contains(&isa.wavefronts()?.next().unwrap().size()?));

    assert_eq!(Extension::IMAGES.name()?, "HSA_EXTENSION_IMAGES");
    let versions = [1, 9].map(|major| {
        runtime
            .extension_version(Extension::AMD_LOADER, major)
            .unwrap()
    });
    assert_eq!(versions.map(|it| it.is_some()), [true, false]);
    assert!(gpu.extension_version(Extension::IMAGES, 1)?.is_some());
    let images: sys::hsa_ext_images_1_pfn_t = runtime.extension_table()?;
    assert!(images.hsa_ext_image_create.is_some());
    Ok(())
}

fn pools_and_regions_give_memory_that_keeps_its_bytes() -> Outcome {
    let mut all = Vec::new();
    for agent in [gpu(), Runtime::init()?.cpus().next().unwrap()] {
        for pool in agent
            .memory_pools()?
            .filter(|it| it.can_allocate().unwrap())
        {
            assert!(matches!(
                pool.allocate(usize::MAX),
                Err(RuntimeError::OutOfMemory { .. })
            ));
            all.push(pool.allocate(10)?);
        }
        for region in agent.regions()?.filter(|it| it.can_allocate().unwrap()) {
            all.push(region.allocate(10)?);
        }
    }
    assert!(all.len() >= 4);
    for mut memory in all {
        memory.fill(u32::from_le_bytes(*b"abcd"))?;
        memory.write(3, b"--")?;
        assert_eq!(bytes_of(&memory)?, b"abc--bcdab");
        for offset in [9, usize::MAX] {
            assert!(matches!(
                memory.write(offset, b"--"),
                Err(RuntimeError::OutOfBounds { .. })
            ));
        }
    }
    Ok(())
}

fn memory_can_be_locked() -> Outcome {
    let cpu = Runtime::init()?.cpus().next().unwrap();
    for pool in [None, cpu.find_pool(MemoryFlags::FINE_GRAINED)?] {
        let (mut bytes, copy) = (vec![7u8; 1 << 20], vram(16)?);
        // SAFETY: the vector outlives the lock, and both sides of the copy have the bytes.
        let locked = unsafe {
            let locked = LockedMemory::new(&raw mut bytes[..], pool, &[gpu()])?;
            Runtime::copy(copy.address(), locked.address(), 16)?;
            locked
        };
        assert_eq!(
            PointerInfo::of(locked.address())?.unwrap().kind,
            PointerKind::Locked
        );
        assert_eq!(bytes_of(&copy)?, [7; 16]);
        locked.unlock()?;
    }
    Ok(())
}

fn a_group_waits_for_any_of_its_signals() -> Outcome {
    let signals = [
        Signal::new(1)?,
        Signal::without_interrupt(1)?,
        Signal::new(1)?,
    ];
    let group = SignalGroup::new(&signals.each_ref().map(|it| &**it))?;
    let is_index = |index| Condition::Equal(10 + index as i64);
    let early = group.wait_any_timeout(is_index, Duration::from_millis(2));
    assert!(matches!(early, Err(RuntimeError::Timeout)));
    std::thread::scope(|scope| {
        scope.spawn(|| signals[2].store(12, Release));
        assert_eq!(group.wait_any(is_index).unwrap(), (2, 12));
    });
    assert!(matches!(
        SignalGroup::new(&[]),
        Err(RuntimeError::NothingToWaitFor)
    ));
    Ok(())
}

fn a_handler_gets_the_value() -> Outcome {
    let (signal, (sender, values), queue) = (Signal::new(0)?, mpsc::channel(), queue()?);
    signal.on_value(Condition::AtLeast(3), move |value| {
        // Destroying it here would wait for this very thread.
        drop(queue);
        sender.send(value).unwrap();
    })?;
    signal.add(5, Release)?;
    drop(signal);
    assert_eq!(values.recv_timeout(PATIENCE)?, 5);
    Ok(())
}

fn many_threads_can_submit() -> Outcome {
    let (queue, left) = (queue()?, Signal::new(2000)?);
    let submit = || {
        // SAFETY: the packet names only the signal, and we wait for it.
        while let Err(error) = unsafe { queue.submit(Packet::MARKER.completing(&left)) } {
            assert!(matches!(error, RuntimeError::QueueFull));
            std::thread::yield_now();
        }
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| (0..500).for_each(|_| submit()))))
    });
    left.wait_timeout(Condition::Equal(0), PATIENCE)?;
    assert_eq!(queue.write_index()?, 2000);
    Ok(())
}

fn a_full_queue_refuses() -> Outcome {
    let (queue, gate, done) = (queue()?, Signal::new(1)?, Signal::new(0)?);
    let packet = Packet::barrier_and(&[&gate])?.completing(&done);
    // SAFETY: the packets name only the signals, and we wait for them.
    let submit = |packet| unsafe { queue.submit(packet) };
    assert!(matches!(
        submit(Packet::from_bytes([1; 64])),
        Err(RuntimeError::InvalidPacket)
    ));
    let accepted = (0..100).take_while(|_| submit(packet).is_ok()).count() as i64;
    assert!((64..70).contains(&accepted), "{accepted}");
    gate.store(0, Release)?;
    Ok(done
        .wait_timeout(Condition::Equal(-accepted), PATIENCE)
        .map(drop)?)
}

fn packets_decode_to_what_they_were_made_from() -> Outcome {
    let dispatch = KernelDispatch {
        kernel_object: Address::new(1),
        kernarg_address: Address::new(2),
        dimensions: 3,
        grid_size: [4, 5, 6],
        workgroup_size: [7, 8, 9],
        private_segment_size: 10,
        group_segment_size: 11,
    };
    let signal = Signal::new(1)?;
    let packet = Packet::from(dispatch)
        .with_release(FenceScope::Agent)
        .completing(&signal);
    assert_eq!(packet.command(), Command::Dispatch(dispatch));
    // SAFETY: the structure is 64 bytes of integers and a pointer.
    let raw: sys::hsa_kernel_dispatch_packet_t = unsafe { std::mem::transmute(packet.to_bytes()) };
    assert_eq!(
        (raw.header, raw.setup, raw.workgroup_size_z, raw.grid_size_z),
        (0x0d02, 3, 9, 6)
    );
    assert_eq!(
        (raw.group_segment_size, raw.completion_signal),
        (11, signal.as_raw())
    );
    assert_eq!(Packet::from(raw), packet);
    assert!(matches!(
        Packet::barrier_or(&[&*signal; 6]),
        Err(RuntimeError::TooManyDependencies)
    ));
    Ok(())
}

fn unasked_it_starts_no_thread_and_registers_no_handler() -> Outcome {
    let mut table = HsaEntryPoints::load()?.clone();
    (
        table.hsa_amd_register_system_event_handler,
        table.hsa_amd_signal_async_handler,
    ) = (None, None);
    // SAFETY: the functions that remain are ROCr's.
    unsafe { Runtime::init_with(Box::leak(Box::new(table))) }?;
    let held = (queue()?, vram(64)?, executable()?);
    round_trip(&held.0)?;
    bytes_of(&held.1)?;
    // ROCr's threads and the simulator's have the program's name, or one of their own.
    for task in std::fs::read_dir("/proc/self/task")? {
        let name = std::fs::read_to_string(task?.path().join("comm"))?;
        assert!(!name.starts_with("hsa-"), "{name}");
    }
    Ok(())
}

fn a_copy_waits_for_its_dependencies() -> Outcome {
    let (runtime, gpu, mut from, mut to) = (Runtime::init()?, gpu(), vram(16)?, vram(16)?);
    runtime.set_copy_profiling(true)?;
    let (gate, done, start) = (Signal::new(1)?, Signal::new(1)?, runtime.timestamp()?);
    from.write(0, b"0123456789abcdef")?;
    to.fill(0)?;
    let copy = AsyncCopy {
        to: (to.address(), gpu),
        from: (from.address(), gpu),
        bytes: 4,
    };
    // SAFETY: we keep the memory and the signals until each copy has ended.
    unsafe {
        let empty = AsyncCopy { bytes: 0, ..copy }.start(&[], &done);
        assert!(matches!(empty, Err(RuntimeError::NothingToCopy)));
        copy.start(&[Signal::new_static(0)?, &gate], &done)?;
        assert!(
            done.wait_timeout(Condition::Less(1), Duration::from_millis(5))
                .is_err()
        );
        gate.store(0, Release)?;
        done.wait(Condition::Less(1))?;
        assert!(done.copy_times()?.end() > start);

        let side = |memory: &Allocation, offset, row_pitch| Pitched {
            start: memory.address().offset(offset),
            row_pitch,
            layer_pitch: 0,
            on_host: false,
        };
        let rows = RectCopy {
            to: side(&to, 5, 4),
            from: side(&from, 1, 8),
            size: [2, 2, 1],
            gpu,
        };
        done.store(1, Release)?;
        rows.start(&[&gate], &done)?;
        done.wait(Condition::Less(1))?;
    }
    assert_eq!(bytes_of(&to)?, b"0123\x0012\0\x009a\0\0\0\0\0");

    let cpu = runtime.cpus().next().unwrap();
    let mut host = cpu
        .find_pool(MemoryFlags::FINE_GRAINED)?
        .unwrap()
        .allocate(4)?;
    host.allow_access(&[gpu])?;
    let download = AsyncCopy {
        to: (host.address(), cpu),
        ..copy
    };
    let engines = match download.free_engines() {
        Err(RuntimeError::MissingFunction(_)) => return Ok(()),
        engines => engines?,
    };
    done.store(1, Release)?;
    // SAFETY: likewise, and the engine is free.
    unsafe { download.start_on(1 << engines.trailing_zeros(), &[], &done) }?;
    done.wait(Condition::Less(1))?;
    assert_eq!(bytes_of(&host)?, b"0123");
    Ok(())
}

fn the_loader_lists_what_is_loaded() -> Outcome {
    let (loader, gpu) = (Runtime::init()?.loader_extension()?, gpu());
    assert_eq!(loader.segments()?.count(), 0);
    let (executable, _unfrozen) = (executable()?, NativeExecutable::new(gpu)?);
    let (raw, kernel) = (
        executable.as_raw(),
        executable.symbol(gpu, "k.kd")?.unwrap(),
    );
    assert_eq!(loader.executables()?.count(), 2);
    let mut listed = Vec::new();
    // A query from within would deadlock, were the closure run under ROCr's lock.
    loader.for_each_code_object(|code| {
        listed.push((loader.executable_at(kernel.address()).unwrap(), code))
    })?;
    let [(found, code)] = &listed[..] else {
        panic!("{listed:?}")
    };
    assert_eq!(
        (*found, code.executable, code.agent),
        (Some(raw), raw, Some(gpu))
    );
    assert!(
        code.uri.starts_with("memory://") && code.elf_address(kernel.address()).unwrap() < 1 << 16
    );
    assert!(matches!(code.source, CodeSource::Memory(_, 64..)));
    assert!(
        loader
            .segments()?
            .any(|it| it.executable == raw && it.addresses.contains(&kernel.address().get()))
    );

    // SAFETY: this process has no other thread that loads code.
    let descriptor = unsafe { loader.host_address(kernel.address()) }?.unwrap();
    // SAFETY: the executable is alive, and a descriptor has its kernarg size at this offset.
    let kernarg_size = unsafe { descriptor.add(8).cast::<u32>().read() };
    assert_eq!(
        kernel.kernel_segments()?.unwrap().kernarg_size,
        kernarg_size
    );
    assert_eq!(loader.executable_at(Address::new(8))?, None);
    drop(executable);
    assert_eq!(loader.code_objects()?.count(), 0);
    assert_eq!(loader.executables()?.count(), 1);
    Ok(())
}

fn dropped_queues_are_given_back() -> Outcome {
    round_trip(&queue()?)?;
    let before = Simulator::attach()?.queue_count();
    for _ in 0..200 {
        round_trip(&queue()?)?;
    }
    assert_eq!(Simulator::attach()?.queue_count(), before);
    Ok(())
}

fn a_queue_has_settings() -> Outcome {
    let (mut queue, done) = (queue()?, Signal::new(1)?);
    queue.set_priority(Priority::High)?;
    queue.set_profiling(true)?;
    for (mask, units) in [(&[0b1111][..], 0b1111), (&[], 0xff)] {
        queue.set_cu_mask(mask)?;
        let settings = Simulator::attach()?.queue_settings(queue.as_raw()).unwrap();
        assert!(settings.priority > 7 && settings.cu_mask == units);
        match queue.cu_mask() {
            Err(RuntimeError::Unsupported(hsa::Feature::CuMaskQuery)) => {}
            reported => assert_eq!(reported?, [units]),
        }
    }
    let start = Runtime::init()?.timestamp()?;
    // SAFETY: the packet names only the signal, and we wait for it.
    unsafe { queue.submit(Packet::MARKER.completing(&done)) }?;
    done.wait(Condition::Less(1))?;
    assert!(done.dispatch_times(gpu())?.end() + Duration::from_millis(50) > start);
    Ok(())
}

fn a_queue_error_reaches_its_closure() -> Outcome {
    let (sender, errors) = mpsc::channel();
    let queue = HardwareQueue::new(gpu(), 64, move |status| sender.send(status).unwrap())?;
    // SAFETY: the GPU refuses a packet of this type before it touches anything.
    unsafe {
        queue.submit(Packet::from_bytes(std::array::from_fn(|at| {
            9 * u8::from(at == 0)
        })))
    }?;
    assert_eq!(
        errors.recv_timeout(PATIENCE)?,
        Status::INVALID_PACKET_FORMAT
    );
    drop(queue);
    round_trip(&self::queue()?)
}

fn a_system_event_ends_waits() -> Outcome {
    let ((sender, events), runtime) = (mpsc::channel(), Runtime::init()?);
    runtime.on_system_event(move |event| sender.send(event).is_ok())?;
    let (queue, never) = (queue()?, Signal::new(1)?);
    let mut barrier = Packet::MARKER.completing(&never).to_bytes();
    // A signal's value is 8 bytes after its handle.
    barrier[8..16].copy_from_slice(&(0xbad000u64 - 8).to_le_bytes());
    // SAFETY: nothing is mapped there, so the read can only fault.
    unsafe { queue.submit(Packet::from_bytes(barrier)) }?;
    let SystemEvent::Fault(fault) = events.recv_timeout(PATIENCE)? else {
        panic!()
    };
    assert!(
        matches!(fault, GpuFault::Memory { address: 0xbad000, agent, .. } if agent == gpu().as_raw())
    );
    assert!(
        matches!(never.wait(Condition::Equal(0)), Err(RuntimeError::Fault(same)) if same == fault)
    );
    // As `main` would print it.
    assert!(format!("{:?}", RuntimeError::from(fault)).ends_with("restart the process"));
    Ok(())
}

fn the_last_reference_stops_the_runtime() -> Outcome {
    let (first, second) = (Runtime::init()?, Runtime::init()?);
    let gpu = first.gpus().next().unwrap();
    round_trip(&HardwareQueue::new(gpu, 64, drop)?)?;
    let (table, stops) = (first.entry_points(), first.release().shuts_down());
    // SAFETY: no handle is used after the last reference has gone.
    unsafe {
        first.shut_down()?;
        gpu.name()?;
        second.shut_down()?;
        if !stops {
            return round_trip(&HardwareQueue::new(gpu, 64, drop)?);
        }
        assert_eq!(
            table.hsa_shut_down.unwrap()(),
            sys::HSA_STATUS_ERROR_NOT_INITIALIZED
        );
    }
    Ok(())
}
