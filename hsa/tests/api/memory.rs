//! Buffers, access and copies.

use std::ops::Bound;

use hsa::{Error, MemoryFlags};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        data_survives_every_kind_of_copy,
        large_copies_cross_staging_chunks,
        fills_stay_within_their_range,
        bounds_and_lengths_are_checked,
        empty_buffers_work,
        impossible_allocations_are_errors,
        a_pinned_vector_comes_back,
        an_allocation_is_read_into_memory_that_its_gpu_cannot_reach,
    ];
    Simulator => [
        host_memory_is_mapped_only_once_allowed,
        new_buffers_are_zeroed,
        an_allocation_gives_up_while_others_drop_buffers,
    ];
    TwoGpus => [a_copy_between_gpus_works_with_any_grants];
    TwoSimulatedGpus => [a_second_grant_keeps_the_first];
    Process(&[("KFD_SIM_BAR", "small"), ("HSA_CO_DMACOPY_SIZE", "0")]) => [
        the_host_never_touches_device_memory,
    ];
    Process(&[("KFD_SIM_GPUS", "gfx1030,gfx90a"), ("KFD_SIM_PEERS", "off")]) => [
        unlinked_gpus_cannot_share,
    ];
    Process(&[("KFD_SIM_VRAM_MIB", "256")]) => [an_allocation_waits_for_a_deferred_free];
}

fn data_survives_every_kind_of_copy() -> Outcome {
    let (gpu, values) = (gpu(), (0..1001u16).collect::<Vec<_>>());
    let (mut host, mut other_host) = (gpu.host_zeroed(1001)?, gpu.host_zeroed(1001)?);
    let (mut device, mut pinned) = (gpu.zeroed(1001)?, gpu.pin(vec![0; 1001])?);
    host.as_mut_slice()?.copy_from_slice(&values);
    pinned.copy_from_async(&host)?;
    device.copy_from_async(&pinned)?;
    let mut other_device = gpu.zeroed(1001)?;
    other_device.copy_from_async(&device)?;
    other_host.copy_from(&other_device)?;
    assert_eq!(other_host.as_slice()?, values);
    pinned.slice_mut(1..4)?.copy_from(device.slice(998..)?)?;
    assert_eq!(pinned.as_slice()?[..5], [0, 998, 999, 1000, 4]);
    Ok(())
}

fn large_copies_cross_staging_chunks() -> Outcome {
    // A period of 251 shows a chunk that is out of place.
    let values = (0..251u8).collect::<Vec<_>>().repeat(13_000);
    let buffer = gpu().upload(&values)?;
    assert!(buffer.to_vec()? == values);
    assert!(buffer.slice(3..(1 << 20) + 3)?.to_vec()? == values[3..(1 << 20) + 3]);
    Ok(())
}

fn fills_stay_within_their_range() -> Outcome {
    let mut bytes = gpu().zeroed::<u8>(16)?;
    bytes.slice_mut(4..12)?.fill(1)?;
    bytes.slice_mut(1..3)?.fill(2)?;
    bytes.slice_mut(9..13)?.fill(3)?;
    assert_eq!(
        bytes.to_vec()?,
        [0, 2, 2, 0, 1, 1, 1, 1, 1, 3, 3, 3, 3, 0, 0, 0]
    );

    let mut wide = gpu().zeroed::<u64>(3)?;
    wide.slice_mut(..2)?.fill(0x1_0000_0002)?;
    assert_eq!(wide.to_vec()?, [0x1_0000_0002, 0x1_0000_0002, 0]);

    let mut odd = gpu().zeroed::<[u8; 3]>(400_000)?;
    odd.fill([1, 2, 3])?;
    assert!(odd.to_vec()?.as_flattened() == [1, 2, 3].repeat(400_000));

    let mut host = gpu().host_zeroed::<u32>(3)?;
    host.slice_mut(1..)?.fill(0x0102_0304)?;
    assert_eq!(host.as_slice()?, [0, 0x0102_0304, 0x0102_0304]);
    Ok(())
}

fn bounds_and_lengths_are_checked() -> Outcome {
    let (mut four, three) = (gpu().upload(&[1, 2, 3, 4])?, gpu().upload(&[5, 6, 7])?);
    assert_fails!(
        four.slice(2..5),
        Error::Buffer(hsa::BufferProblem::OutOfBounds { .. }),
        "2..5",
        "4 elements"
    );
    assert_fails!(
        four.slice(..=usize::MAX),
        Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
    );
    assert_fails!(
        four.slice((Bound::Excluded(3), Bound::Excluded(3))),
        Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
    );
    assert_fails!(
        four.slice(1..3)?.slice(..3),
        Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
    );
    assert_fails!(
        four.slice_mut(5..),
        Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
    );
    assert_fails!(
        four.write(&[0; 5]),
        Error::Buffer(hsa::BufferProblem::LengthMismatch { from: 5, to: 4, .. })
    );
    assert_fails!(
        four.read(&mut [0; 3]),
        Error::Buffer(hsa::BufferProblem::LengthMismatch { from: 4, to: 3, .. })
    );
    assert_fails!(
        four.copy_from(&three),
        Error::Buffer(hsa::BufferProblem::LengthMismatch { .. })
    );
    assert_eq!(four.slice(1..)?.slice(1..=2)?.to_vec()?, [3, 4]);
    Ok(())
}

/// ROCr refuses to allocate no bytes, and never signals the end of copying them.
fn empty_buffers_work() -> Outcome {
    let (mut device, mut host) = (gpu().upload::<u32>(&[])?, gpu().host_zeroed::<u32>(0)?);
    assert!(device.copy_from_async(&host)?.is_done()?);
    device.fill(1)?;
    assert!(device.to_vec()?.is_empty() && host.as_mut_slice()?.is_empty());
    assert!(gpu().pin(Vec::<u8>::new())?.into_vec()?.is_empty());
    assert!(
        gpu()
            .zeroed::<u32>(4)?
            .slice_mut(4..)?
            .copy_from_async(&device)?
            .is_done()?
    );
    assert_eq!(gpu().upload(&[(); 3])?.to_vec()?.len(), 3);
    Ok(())
}

fn impossible_allocations_are_errors() -> Outcome {
    assert_fails!(
        gpu().zeroed::<u64>(usize::MAX / 2),
        Error::OutOfMemory { .. }
    );
    assert_fails!(gpu().host_zeroed::<u8>(1 << 50), Error::OutOfMemory { .. });
    let device_pool = gpu().memory_pools()?.next().unwrap();
    assert_fails!(
        device_pool.host_zeroed::<u8>(1),
        Error::Buffer(hsa::BufferProblem::UnsuitablePool)
    );

    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C, align(8192))]
    struct TwoPages([u8; 8192]);
    assert_fails!(
        gpu().host_zeroed::<TwoPages>(1),
        Error::Buffer(hsa::BufferProblem::UnsuitablePool)
    );
    Ok(())
}

/// Pinned memory has another address on the GPU, and neighbours on the heap can share a page.
fn a_pinned_vector_comes_back() -> Outcome {
    let (first, second) = (vec![0u32; 4], vec![9u32; 4]);
    let elements = first.as_ptr();
    let (mut first, second) = (gpu().pin(first)?, gpu().pin(second)?);
    let mut device = gpu().zeroed(4)?;
    device.copy_from(&second)?;
    drop(second);
    first.copy_from_async(&device)?;
    let first = first.into_vec()?;
    assert_eq!((first.as_ptr(), first.as_slice()), (elements, &[9; 4][..]));
    Ok(())
}

fn host_memory_is_mapped_only_once_allowed() -> Outcome {
    let cpu = runtime().cpus().next().unwrap();
    let coherent =
        |pool: &hsa::MemoryPool| pool.flags().unwrap().contains(MemoryFlags::FINE_GRAINED);
    let mut host = cpu
        .memory_pools()?
        .find(coherent)
        .unwrap()
        .host_zeroed::<u32>(4)?;
    let (address, queue) = (host.address().get(), queue());
    let is_mapped = || simulator().allocation(address).unwrap().is_mapped_on(0);
    assert!(!host.is_accessible_from(gpu()) && !is_mapped());
    assert_fails!(
        store(&queue, &mut host),
        Error::Argument { index: 0, .. },
        "allow_access"
    );
    host.copy_from(&gpu().upload(&[1; 4])?)?;
    assert!(host.as_slice()? == [1; 4] && !is_mapped());
    host.allow_access(gpu())?;
    assert!(host.is_accessible_from(gpu()) && is_mapped());
    Ok(store(&queue, &mut host)?.wait()?)
}

fn new_buffers_are_zeroed() -> Outcome {
    let log = simulator().record(Scope::all());
    let buffer = gpu().zeroed::<u8>(4099)?;
    let start = buffer.address().get();
    let ours = log.transfers().into_iter().filter_map(|it| {
        let offset = it.destination.checked_sub(start).filter(|it| *it < 4099)?;
        Some((offset, it.len))
    });
    assert!(Vec::from_iter(ours).ends_with(&[(0, 4096), (4096, 3)]));
    Ok(())
}

fn an_allocation_gives_up_while_others_drop_buffers() -> Outcome {
    let (queue, mut source) = (queue(), gpu().zeroed::<u32>(1)?);
    let _gate = hold(&queue);
    store(&queue, &mut source)?;
    let drop_in_flight = || gpu().zeroed(1)?.copy_from_async(&source);
    drop_in_flight()?;
    let huge = std::thread::spawn(|| gpu().zeroed::<u8>(1 << 50));
    eventually(|| {
        drop_in_flight().unwrap();
        huge.is_finished()
    });
    assert_fails!(huge.join().unwrap(), Error::OutOfMemory { .. });
    Ok(())
}

fn a_copy_between_gpus_works_with_any_grants() -> Outcome {
    let (mut source, mut destination) = (gpu().upload(&[1, 2])?, second_gpu().zeroed(2)?);
    destination.copy_from(&source)?;
    assert_eq!(destination.to_vec()?, [1, 2]);
    destination.fill(0)?;
    source.allow_access(second_gpu())?;
    destination.copy_from(&source)?;
    assert_eq!(destination.to_vec()?, [1, 2]);
    destination.allow_access(gpu())?;
    destination.write(&[3, 4])?;
    source.copy_from(&destination)?;
    assert_eq!(source.to_vec()?, [3, 4]);
    Ok(())
}

/// ROCr's own call replaces the set of GPUs.
fn a_second_grant_keeps_the_first() -> Outcome {
    let mut host = gpu().host_zeroed::<u32>(4)?;
    host.allow_access(second_gpu())?;
    let allocation = simulator().allocation(host.address().get()).unwrap();
    assert!(allocation.is_mapped_on(0) && allocation.is_mapped_on(1));
    Ok(())
}

/// Behind a small BAR, a host access to device memory is a crash.
fn the_host_never_touches_device_memory() -> Outcome {
    let mut buffer = gpu().upload(&[1u8, 2, 3])?;
    buffer.slice_mut(1..2)?.fill(9)?;
    assert_eq!(buffer.to_vec()?, [1, 9, 3]);
    assert_eq!(load(gpu(), code())?.global("counter")?.read::<i32>()?, 7);
    Ok(store(&queue(), &mut gpu().zeroed(1)?)?.wait()?)
}

fn unlinked_gpus_cannot_share() -> Outcome {
    let mut buffer = gpu().zeroed::<u8>(1)?;
    assert_fails!(
        buffer.allow_access(second_gpu()),
        Error::Buffer(hsa::BufferProblem::NoPeerAccess)
    );
    assert!(!buffer.is_accessible_from(second_gpu()));
    Ok(())
}

fn an_allocation_waits_for_a_deferred_free() -> Outcome {
    const SIZE: usize = 4 << 20;
    let pool = gpu().memory_pools()?.next().unwrap();
    let (queue, mut first) = (queue(), pool.zeroed::<u32>(SIZE / 4)?);
    store(&queue, &mut first)?.wait()?;
    let allocate = runtime()
        .entry_points()
        .hsa_amd_memory_pool_allocate
        .unwrap();
    // SAFETY: the pool allows allocation. Raw calls use up the rest without zeroing it.
    while unsafe { allocate(pool.as_raw(), SIZE, 0, &mut std::ptr::null_mut()) }.0 == 0 {}
    assert_fails!(
        pool.zeroed::<u8>(SIZE),
        Error::OutOfMemory { bytes: SIZE, .. }
    );
    let gate = hold(&queue);
    store(&queue, &mut first)?;
    drop(first);
    let second = std::thread::spawn(move || pool.zeroed::<u8>(SIZE));
    // Longer than it would wait for work that is behind a signal.
    std::thread::sleep(std::time::Duration::from_millis(1200));
    drop(gate);
    assert_eq!(second.join().unwrap()?.len(), SIZE);
    Ok(())
}

fn an_allocation_is_read_into_memory_that_its_gpu_cannot_reach() -> Outcome {
    let mut device = gpu().memory_pools()?.next().unwrap().allocate(4096)?;
    let cpu = runtime().cpus().next().unwrap();
    let mut host = cpu
        .memory_pools()?
        .next()
        .unwrap()
        .host_zeroed::<u8>(4096)?;
    device.fill(0x0707_0707)?;
    device.read(0, host.as_mut_slice()?)?;
    assert_eq!(host.as_slice()?, [7; 4096]);
    Ok(())
}
