//! Queues, barriers and raw packets.

use std::sync::atomic::{AtomicU32, Ordering};

use hsa::{Dependency, Error, Grid, Local, Packet, Priority, Signal, sys};
use kfd_sim_control::{BarrierKind, MemoryKind, Scope};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Process(&[]) => [priority_and_compute_units_reach_the_driver, the_cooperative_queue_is_one_for_all];
    Process(&[("HSA_CU_MASK", "0:0-3")]) => [a_mask_is_refused_beside_that_of_the_process];
    Gpu => [
        sizes_are_rounded_up_or_refused,
        a_full_ring_blocks_until_there_is_room,
        barrier_and_waits_for_any_number,
        barrier_or_waits_for_one,
        launches_allocate_nothing,
    ];
    Simulator => [every_thread_keeps_its_order];
    Process(&[]) => [native_queues_are_reused_only_when_idle, a_setting_never_reaches_the_next_queue];
    Process(&[("HSA_ALLOCATE_QUEUE_DEV_MEM", "0")]) => [a_ring_in_host_memory_is_not_fenced];
    Process(&[("HSA_ALLOCATE_QUEUE_DEV_MEM", "1")]) => [a_ring_in_device_memory_is_fenced];
    Undelayed(&Simulator) => [a_packet_of_ones_own_runs];
}

fn sizes_are_rounded_up_or_refused() -> Outcome {
    assert_eq!(gpu().queue().size(0).build()?.size(), 64);
    assert_eq!(gpu().queue().size(65).build()?.size(), 128);
    for size in [131073, u32::MAX] {
        assert_fails!(
            gpu().queue().size(size).build(),
            Error::QueueTooLarge { .. },
            "131072"
        );
    }
    Ok(())
}

fn a_full_ring_blocks_until_there_is_room() -> Outcome {
    let (queue, gate, submitted) = (queue(), Signal::new(1)?, AtomicU32::new(0));
    let first = queue.barrier_and([&gate])?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..100 {
                nothing(&queue).unwrap();
                submitted.fetch_add(1, Ordering::SeqCst);
            }
        });
        eventually(|| submitted.load(Ordering::SeqCst) >= 63);
        // The blocked producer must not hold up those who only look.
        assert_pending(&first);
        let while_full = submitted.load(Ordering::SeqCst);
        gate.store(0, Ordering::Release).unwrap();
        assert_eq!(while_full, 63);
    });
    Ok(queue.synchronize()?)
}

fn barrier_and_waits_for_any_number() -> Outcome {
    for closed in [0, 4, 5, 11] {
        let signals: Vec<_> = (0..12)
            .map(|index| Signal::new((index == closed).into()))
            .collect::<Result<_, _>>()?;
        let passed = queue().barrier_and(&signals)?;
        let last = signals[closed].clone();
        drop(signals);
        assert_pending(&passed);
        last.store(0, Ordering::Release)?;
        passed.wait()?;
    }
    Ok(queue().barrier_and([] as [&Signal; 0])?.wait()?)
}

fn barrier_or_waits_for_one() -> Outcome {
    let (queue, other) = (queue(), queue());
    let (never, gate) = (Signal::new(1)?, Signal::new(1)?);
    let earlier = other.barrier_and([&gate])?;
    let passed = queue.barrier_or([Dependency::from(&never), (&earlier).into()])?;
    assert_pending(&passed);
    gate.store(0, Ordering::Release)?;
    passed.wait()?;
    queue
        .barrier_or([Dependency::from(&never), (&earlier).into()])?
        .wait()?;
    assert_fails!(
        queue.barrier_or([&gate; 6]),
        Error::Runtime(hsa::RuntimeError::TooManyDependencies)
    );
    assert_fails!(
        queue.barrier_or([] as [&Signal; 0]),
        Error::Runtime(hsa::RuntimeError::NothingToWaitFor)
    );
    Ok(())
}

fn launches_allocate_nothing() -> Outcome {
    let (queue, other, add, locals) = (queue(), queue(), kernel("add"), kernel("locals"));
    let (a, mut sum) = (gpu().zeroed::<f32>(64)?, gpu().zeroed::<f32>(64)?);
    let mut out = gpu().zeroed::<f32>(64)?;
    let mut rounds = |count| -> Outcome<u64> {
        let before = allocator::allocations();
        for round in 0..count {
            let grid = Grid::covering(64, 64)?;
            let done = submit(
                queue
                    .launch(&add)
                    .grid(grid)
                    .arg(&a)
                    .arg(&a)
                    .arg(&mut sum)
                    .arg(64u32),
            )?;
            let launch = other
                .launch(&locals)
                .grid(Grid::SINGLE)
                .reads(&a)
                .arg(&mut out);
            submit(launch.arg(Local::bytes(1)).arg(Local::bytes(16)))?;
            if round % 100 == 99 {
                done.wait()?;
            }
        }
        Ok(allocator::allocations() - before)
    };
    // A queue that an earlier test gave back may have to replace signals during its first lap.
    rounds(64)?;
    assert_eq!(rounds(300)?, 0);
    Ok(())
}

fn every_thread_keeps_its_order() -> Outcome {
    let (queue, store) = (queue(), kernel("store"));
    let log = simulator().record(Scope::queue(queue.as_raw()));
    std::thread::scope(|scope| {
        for thread in 0..4u32 {
            let (queue, store, mut out) = (&queue, &store, gpu().zeroed::<u32>(1).unwrap());
            scope.spawn(move || {
                for value in thread * 100..(thread + 1) * 100 {
                    submit(
                        queue
                            .launch(store)
                            .grid(Grid::SINGLE)
                            .arg(&mut out)
                            .arg(value),
                    )
                    .unwrap();
                }
            });
        }
    });
    queue.synchronize()?;
    let mut values: Vec<u32> = log
        .dispatches()
        .iter()
        .filter_map(|seen| seen.argument(8))
        .collect();
    values.sort_by_key(|value| value / 100);
    assert_eq!(values, (0..400).collect::<Vec<_>>());
    Ok(())
}

fn a_packet_of_ones_own_runs() -> Outcome {
    let (queue, kernel, arguments) = (queue(), kernel("nothing"), gpu().host_zeroed::<u8>(512)?);
    let log = simulator().record(Scope::queue(queue.as_raw()));
    let dispatch = sys::hsa_kernel_dispatch_packet_t {
        header: 2,
        setup: 3,
        workgroup_size_x: 1,
        workgroup_size_y: 2,
        workgroup_size_z: 3,
        grid_size_x: 4,
        grid_size_y: 5,
        grid_size_z: 6,
        group_segment_size: 8,
        kernel_object: kernel.address().get(),
        kernarg_address: arguments.address().get() as *mut _,
        ..Default::default()
    };
    let of_kind = |kind| {
        Packet::from_bytes(std::array::from_fn(
            |index| if index == 0 { kind } else { 0 },
        ))
    };
    // SAFETY: the kernel does nothing, it and its arguments outlive the wait, and the barrier is empty.
    unsafe {
        queue.submit_packet(dispatch.into())?.wait()?;
        assert_fails!(
            queue.submit_packet(of_kind(1)),
            Error::Runtime(hsa::RuntimeError::InvalidPacket)
        );
        queue.submit_packet(of_kind(3))?.wait()?;
    }
    let packet = log.dispatches()[0].packet;
    assert_eq!(
        (packet.header, packet.setup, packet.group_segment_size),
        (0x102, 3, 8)
    );
    assert_eq!(
        (packet.workgroup_size, packet.grid_size),
        ([1, 2, 3], [4, 5, 6])
    );
    assert_eq!((log.count(), log.barriers()[0].kind), (2, BarrierKind::And));
    Ok(())
}

fn native_queues_are_reused_only_when_idle() -> Outcome {
    let (gate, busy) = (Signal::new(1)?, queue());
    let (passed, raw) = (busy.barrier_and([&gate])?, busy.as_raw());
    drop(busy);
    let other = queue();
    assert_ne!(other.as_raw(), raw);
    let with_two = simulator().queue_count();
    gate.store(0, Ordering::Release)?;
    passed.wait()?;
    let count = simulator().queue_count();
    if runtime().release().destroys_queues() {
        drop((queue(), other));
        eventually(|| simulator().queue_count() == with_two - 2);
        return Ok(());
    }
    for _ in 0..100 {
        assert_eq!(queue().as_raw(), raw);
    }
    assert_eq!(simulator().queue_count(), count);

    let creators: Vec<_> = (0..4).map(|_| std::thread::spawn(queue)).collect();
    let queues: Vec<_> = creators
        .into_iter()
        .map(|creator| creator.join().unwrap())
        .collect();
    assert_eq!(simulator().queue_count(), count + 3);
    queues
        .iter()
        .try_for_each(|queue| Ok(nothing(queue)?.wait()?))
}

fn a_setting_never_reaches_the_next_queue() -> Outcome {
    let mask = |queue: &hsa::Queue| settings_of(queue).map(|(_, mask)| mask);
    let first = queue();
    let all = mask(&first)?;
    let set_mask = runtime().entry_points().hsa_amd_queue_cu_set_mask.unwrap();
    // SAFETY: the queue is alive, and the mask has 32 bits.
    unsafe { set_mask(first.as_raw(), 32, &3) };
    assert_ne!(mask(&first)?, all);
    drop(first);
    assert_eq!(mask(&queue())?, all);
    Ok(())
}

/// A store fence leaves no trace, so this checks the decision against the driver's own record.
fn ring_is_fenced() -> Outcome<bool> {
    let queue = queue();
    nothing(&queue)?.wait()?;
    // SAFETY: the queue is live, and the field is constant.
    let ring = unsafe { (*queue.as_raw()).base_address }.addr() as u64;
    let in_vram = simulator().allocation(ring).unwrap().kind == MemoryKind::Device;
    // SAFETY: the queue outlives the borrow, which only reads.
    let hardware = unsafe { hsa::HardwareQueue::borrow_raw(queue.as_raw()) };
    let fenced = format!("{hardware:?}").contains("in_device_memory: true");
    assert_eq!(fenced, in_vram);
    Ok(fenced)
}

fn a_ring_in_host_memory_is_not_fenced() -> Outcome {
    assert!(!ring_is_fenced()?);
    Ok(())
}

/// Older releases ignore the variable.
fn a_ring_in_device_memory_is_fenced() -> Outcome {
    let honoured = std::env::var("TEST_ROCM").is_ok_and(|release| release == "7.2");
    assert!(ring_is_fenced()? || !honoured);
    Ok(())
}

fn settings_of(queue: &hsa::Queue) -> Outcome<(u32, u32)> {
    // Through the log, since asking for the C handle would itself have the settings reset.
    let log = simulator().record(Scope::kernel("nothing"));
    nothing(queue)?.wait()?;
    let raw = std::ptr::without_provenance::<u8>(log.dispatches()[0].queue as usize);
    let settings = simulator().queue_settings(raw).unwrap();
    Ok((settings.priority, settings.cu_mask))
}

fn priority_and_compute_units_reach_the_driver() -> Outcome {
    let with = |builder: hsa::QueueBuilder| settings_of(&builder.build()?);
    let (high, mask) = with(gpu().queue().priority(Priority::High).cu_mask(&[0b1100]))?;
    assert!(high > 7 && mask == 0b1100, "{high} {mask}");
    assert_eq!(with(gpu().queue().priority(Priority::Low))?, (0, 0xff));
    assert_eq!(with(gpu().queue().cu_mask(&[0xf03, !0]))?, (7, 3));
    assert_eq!(with(gpu().queue())?, (7, 0xff));
    for mask in [&[][..], &[0], &[0xf00], &[0, 3], &[0b0110]] {
        let refused = gpu().queue().cu_mask(mask).build();
        assert_fails!(refused, Error::Runtime(hsa::RuntimeError::InvalidCuMask));
    }
    Ok(())
}

fn a_mask_is_refused_beside_that_of_the_process() -> Outcome {
    assert_eq!(settings_of(&queue())?, (7, 0x0f));
    let refused = gpu().queue().cu_mask(&[0xf0]).build();
    assert_fails!(refused, Error::Runtime(hsa::RuntimeError::InvalidCuMask));
    Ok(())
}

fn the_cooperative_queue_is_one_for_all() -> Outcome {
    let [one, other] = [gpu(); 2].map(hsa::HardwareQueue::cooperative);
    let (queue, done) = (one?, Signal::new(1)?);
    assert_eq!(queue.as_raw(), other?.as_raw());
    // SAFETY: the packet names only the signal, and we wait for it.
    unsafe { queue.submit(hsa::Packet::MARKER.completing(&done)) }?;
    done.wait_timeout(hsa::Condition::Equal(0), PATIENCE)?;
    assert!(
        simulator()
            .queue_settings(queue.as_raw())
            .unwrap()
            .is_cooperative
    );
    Ok(())
}
