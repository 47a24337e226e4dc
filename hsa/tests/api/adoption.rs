//! Adopting memory. Buffers of our own stand in for another library's here.

use std::sync::Arc;

use hsa::{Address, Buffer, Error};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [every_kind_of_memory_can_be_adopted_in_part, only_mapped_memory_can_be_adopted];
    Simulator => [the_owner_outlives_the_buffers_work];
    Process(&[("KFD_SIM_VRAM_MIB", "256")]) => [an_allocation_waits_for_the_owners_destructor];
    TwoGpus => [adopted_memory_keeps_its_owners_grants];
}

fn adopt(address: u64, len: usize) -> hsa::Result<Buffer<u32>> {
    // SAFETY: each test keeps the memory for as long as it uses the result, and takes turns.
    unsafe { gpu().adopt(Address::new(address), len, ()) }
}

fn every_kind_of_memory_can_be_adopted_in_part() -> Outcome {
    let values = [1, 2, 3, 4];
    let (device, mut host) = (gpu().upload(&values)?, gpu().host_zeroed(4)?);
    host.write(&values)?;
    let pinned = [gpu().pin(values.to_vec())?, gpu().pin(values.to_vec())?];
    let by_host_address = pinned[1].as_slice()?.as_ptr().addr() as u64;
    let addresses = [device.address(), host.address(), pinned[0].address()].map(Address::get);
    for address in addresses.into_iter().chain([by_host_address]) {
        let mut adopted = adopt(address + 4, 2)?;
        assert_eq!(adopted.to_vec()?, [2, 3]);
        adopted.slice_mut(..1)?.fill(8)?;
        (adopted.slice_mut(1..)?).copy_from_async(&gpu().upload(&[9])?)?;
        adopted.synchronize()?;
    }
    for after in [
        device.to_vec()?,
        host.to_vec()?,
        pinned[0].to_vec()?,
        pinned[1].to_vec()?,
    ] {
        assert_eq!(after, [1, 8, 9, 4]);
    }
    Ok(())
}

fn only_mapped_memory_can_be_adopted() -> Outcome {
    let (buffer, ordinary) = (gpu().zeroed::<u32>(1024)?, Box::new([0u32; 4]));
    let address = buffer.address().get();
    let unshared = runtime().cpus().next().unwrap().host_zeroed::<u32>(1)?;
    for (address, len) in [
        (0, 1),
        (ordinary.as_ptr().addr() as u64, 4),
        (unshared.address().get(), 1),
        (address + 4, 1 << 20),
        (address, usize::MAX),
    ] {
        assert_fails!(
            adopt(address, len),
            Error::Buffer(hsa::BufferProblem::NotAdoptable { .. })
        );
    }
    assert_fails!(
        adopt(address + 2, 1),
        Error::Buffer(hsa::BufferProblem::Cast { .. })
    );
    assert!(adopt(0, 0)?.is_empty());
    Ok(())
}

fn the_owner_outlives_the_buffers_work() -> Outcome {
    let (queue, owner) = (queue(), Arc::new(gpu().zeroed::<u32>(2)?));
    // SAFETY: the clone keeps the memory, which nothing else uses.
    let mut front = unsafe { gpu().adopt::<u32>(owner.address(), 2, Arc::clone(&owner)) }?;
    let gate = hold(&queue);
    store(&queue, &mut front.split_off(1)?)?;
    drop(front);
    std::thread::sleep(MOMENT);
    assert_eq!(Arc::strong_count(&owner), 2);
    drop(gate);
    eventually(|| Arc::strong_count(&owner) == 1);
    Ok(())
}

fn an_allocation_waits_for_the_owners_destructor() -> Outcome {
    struct Slow(Buffer<u8>);
    impl Drop for Slow {
        fn drop(&mut self) {
            std::thread::sleep(5 * MOMENT);
        }
    }
    let owner = Slow(gpu().uncleared(160 << 20)?);
    // SAFETY: the owner keeps the memory, which nothing uses.
    drop(unsafe { gpu().adopt::<u32>(owner.0.address(), 1, owner) }?);
    gpu().uncleared::<u8>(160 << 20)?;
    Ok(())
}

fn adopted_memory_keeps_its_owners_grants() -> Outcome {
    // Large enough for ROCr to share its mapping with no other buffer.
    let mut theirs = second_gpu().zeroed::<u32>(1 << 20)?;
    assert_fails!(
        adopt(theirs.address().get(), 1),
        Error::Buffer(hsa::BufferProblem::NotAdoptable { .. })
    );
    theirs.allow_access(gpu())?;
    let adopted = adopt(theirs.address().get(), 1)?;
    assert!(adopted.agent() == second_gpu() && adopted.is_accessible_from(second_gpu()));

    let ours = gpu().zeroed::<u32>(1 << 20)?;
    assert_fails!(
        adopt(ours.address().get(), 1)?.allow_access(second_gpu()),
        Error::Buffer(hsa::BufferProblem::NoPeerAccess)
    );
    Ok(())
}
