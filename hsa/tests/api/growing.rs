//! Virtual memory: growable buffers, and the handles under them.

use hsa::{AddressRange, BufferProblem, Error, Feature, Grid, MemoryFlags, RuntimeError};

use crate::support::*;
use crate::{assert_fails, tests};

const MIB: usize = 1 << 20;

tests! {
    Gpu => [
        sizes_past_the_reserve_are_refused,
        a_mapping_keeps_its_range_and_its_memory,
    ];
    RealGpu => [elements_stay_and_new_ones_are_zero, a_kernel_runs_across_mappings];
    TwoGpus => [a_peer_reaches_what_is_added_later];
    Simulator => [nothing_is_unmapped_under_unfinished_work];
    EmulatedMachine(&[("KFD_SIM_VRAM_MIB", "256")]) => [only_elements_take_memory];
    AloneOnRealGpu(&[]) => [a_terabyte_can_be_reserved];
}

/// Skips the test where there is no virtual memory, once that has been seen to be a typed error.
fn reserve<T: hsa::bytemuck::Pod>(capacity: usize) -> Outcome<hsa::GrowableBuffer<T>> {
    if !runtime().supports(Feature::VirtualMemory) {
        assert!(crate::hidden::is_5_2());
        assert_fails!(
            gpu().reserve::<T>(capacity),
            Error::Runtime(RuntimeError::Unsupported(Feature::VirtualMemory)),
            "ROCm 6.0"
        );
        return skip("ROCm 5.2 has no virtual memory");
    }
    Ok(gpu().reserve(capacity)?)
}

fn elements_stay_and_new_ones_are_zero() -> Outcome {
    let (mut buffer, mut model) = (reserve::<[u8; 3]>(2 * MIB)?, Vec::new());
    let address = buffer.address();
    for (round, len) in (1..).zip([5, MIB, 7, 0, MIB + 1, MIB / 2, 2 * MIB]) {
        buffer.resize(len)?;
        model.resize(len, [0; 3]);
        if round % 3 == 0 {
            buffer.shrink_to_fit()?;
        }
        assert!(
            buffer.to_vec()?.as_flattened() == model.as_flattened(),
            "{len}"
        );
        assert_eq!(buffer.address(), address);
        buffer.fill_async([round; 3])?;
        model = vec![[round; 3]; len];
    }
    Ok(())
}

fn sizes_past_the_reserve_are_refused() -> Outcome {
    let mut buffer = reserve::<u32>(10)?;
    buffer.resize(10)?;
    for len in [11, usize::MAX] {
        assert_fails!(
            buffer.resize(len),
            Error::Buffer(BufferProblem::Capacity { .. }),
            "only 10"
        );
    }
    assert_eq!(buffer.split_off(4)?.len(), 6);
    assert_fails!(buffer.resize(5), Error::Buffer(BufferProblem::Split));
    for capacity in [1 << 50, usize::MAX] {
        assert_fails!(gpu().reserve::<u32>(capacity), Error::OutOfMemory { .. });
    }
    assert!(reserve::<u32>(0)?.to_vec()?.is_empty());
    Ok(reserve::<()>(0)?.resize(9)?)
}

fn a_mapping_keeps_its_range_and_its_memory() -> Outcome {
    reserve::<u8>(0)?;
    let pool = gpu().find_pool(MemoryFlags::COARSE_GRAINED)?.unwrap();
    let (range, memory) = (
        AddressRange::reserve(8 * MIB, 2 * MIB)?,
        pool.allocate_physical(4 * MIB)?,
    );
    assert_fails!(
        range.map(6 * MIB, &memory),
        Error::Runtime(RuntimeError::OutOfBounds { .. })
    );
    let mut mapping = range.map(2 * MIB, &memory)?;
    assert_fails!(
        range.map(0, &memory),
        Error::Runtime(RuntimeError::Call { .. })
    );
    // SAFETY: no other library is in the process.
    assert_eq!(unsafe { memory.pool() }?, Some(pool));
    drop((range, memory));
    assert!(!mapping.is_accessible_from(gpu())?);
    mapping.allow_access(&[gpu()])?;
    assert!(mapping.is_accessible_from(gpu())?);

    // SAFETY: likewise.
    let dma_buf = unsafe { mapping.memory()?.export() }?;
    // SAFETY: the memory has that size, and nothing else uses it.
    let (mut one, again) = unsafe {
        let fd = std::os::fd::AsFd::as_fd(&dma_buf);
        (
            gpu().import_dma_buf::<u32>(fd, 8, 1)?,
            hsa::PhysicalMemory::import(fd, 4 * MIB)?,
        )
    };
    one.write(&[77])?;
    drop((mapping, dma_buf, one));
    let mut mapping = AddressRange::reserve(4 * MIB, 2 * MIB)?.map(0, &again)?;
    mapping.allow_access(&[gpu()])?;
    let (out, done) = (gpu().host_zeroed::<u32>(1)?, hsa::Signal::new(1)?);
    let (to, from) = (
        (out.address(), out.agent()),
        (mapping.address().offset(8), gpu()),
    );
    // SAFETY: both sides have a word, and we wait.
    unsafe { hsa::AsyncCopy { to, from, bytes: 4 }.start(&[], &done) }?;
    done.wait(hsa::Condition::Equal(0))?;
    assert_eq!(out.as_slice()?, [77]);
    Ok(())
}

fn a_kernel_runs_across_mappings() -> Outcome {
    let (mut buffer, queue) = (reserve::<u32>(MIB)?, queue());
    let count =
        crate::hardware::opencl("kernel void k(global uint *it) { it[get_global_id(0)]++; }")?;
    for len in [MIB / 2, MIB / 2 + 64] {
        buffer.resize(len)?;
        let launch = queue.launch(&count).grid(Grid::covering(128, 64)?);
        submit(launch.arg(buffer.slice_mut(len - 128..)?))?;
    }
    assert_eq!(
        buffer.slice(MIB / 2 - 128..)?.to_vec()?,
        [[1; 64], [2; 64], [1; 64]].concat()
    );
    Ok(())
}

fn a_peer_reaches_what_is_added_later() -> Outcome {
    let mut buffer = reserve::<u32>(MIB)?;
    buffer.resize(1)?;
    if !runtime().release().maps_virtual_memory_for_peers() {
        assert_fails!(
            buffer.allow_access(second_gpu()),
            Error::Buffer(BufferProblem::NoPeerAccess)
        );
        return skip("ROCm 6.0 gives a peer no virtual memory");
    }
    buffer.allow_access(second_gpu())?;
    buffer.resize(MIB)?;
    let store = load(second_gpu(), kernels(second_gpu()).executable()?.bytes())?.kernel("store")?;
    let queue = second_gpu().queue().build()?;
    for index in [0, MIB - 1] {
        let launch = queue.launch(&store).grid(Grid::SINGLE);
        submit(launch.arg(buffer.slice_mut(index..)?).arg(1u32))?.wait()?;
    }
    Ok(())
}

fn nothing_is_unmapped_under_unfinished_work() -> Outcome {
    for drops in [false, true] {
        let (mut buffer, queue) = (reserve::<u32>(MIB)?, queue());
        buffer.resize(1)?;
        let (gate, address) = (hold(&queue), buffer.address());
        let is_mapped = watch(address);
        store(&queue, &mut buffer)?;
        let held = gate.next()?;
        // None of this waits.
        [MIB, 0]
            .into_iter()
            .try_for_each(|len| buffer.resize(len))?;
        let ending =
            std::thread::spawn(move || (!drops).then(|| buffer.shrink_to_fit().map(|()| buffer)));
        std::thread::sleep(5 * MOMENT);
        assert!(is_mapped());
        play_store(address, 5)?;
        held.release();
        let _kept = ending.join().unwrap().transpose()?;
        eventually(|| !is_mapped());
    }
    Ok(())
}

fn only_elements_take_memory() -> Outcome {
    let mut buffer = reserve::<u8>(300 * MIB)?;
    buffer.resize(1)?;
    buffer.write(&[7])?;
    let free = gpu().free_memory()?;
    assert_fails!(buffer.resize(300 * MIB), Error::OutOfMemory { .. });
    assert_eq!((buffer.to_vec()?, gpu().free_memory()?), (vec![7], free));

    let descriptors = || std::fs::read_dir("/proc/self/fd").map(Iterator::count);
    let before = descriptors()?;
    for _ in 0..3 {
        buffer.resize(70 * MIB)?;
        assert_eq!(gpu().free_memory()?, free - 68 * MIB);
        buffer.resize(1)?;
        buffer.shrink_to_fit()?;
        assert_eq!(gpu().free_memory()?, free);
    }
    assert_eq!(descriptors()?, before);
    Ok(())
}

fn a_terabyte_can_be_reserved() -> Outcome {
    crate::hardware::require_rocr([6, 4], "this ROCr backs addresses with host memory")?;
    let mut buffer = reserve::<u8>(1 << 40)?;
    buffer.resize(3)?;
    assert_eq!(buffer.to_vec()?, [0; 3]);
    Ok(())
}
