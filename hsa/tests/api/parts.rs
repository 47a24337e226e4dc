//! Parts of a buffer, owned and borrowed, and casts.

use hsa::{Buffer, Completion, Error, Fault, Grid, Lost, Queue, Slice, SliceMut};
use kfd_sim_control::{QueueError, Scope};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        parts_keep_their_elements_and_join_again,
        only_neighbours_join,
        casts_need_whole_aligned_elements,
        a_split_or_cast_pinned_buffer_still_gives_its_values,
        a_slice_can_be_split_any_number_of_times,
        reading_a_buffer_that_was_split_allocates_nothing,
    ];
    Simulator => [
        parts_do_not_wait_for_each_other,
        parts_inherit_unfinished_work,
        a_joined_buffer_waits_for_both_parts,
        a_buffer_waits_for_both_sides_even_if_they_are_forgotten,
        an_overlapping_queue_orders_the_whole_after_its_parts,
        the_last_part_and_its_work_keep_the_allocation,
    ];
    TwoGpus => [each_part_gets_its_own_grants];
    Process(&[]) => [a_queue_fault_loses_only_the_part_that_it_used];
}

fn store_in(queue: &Queue, out: SliceMut<'_, u32>) -> hsa::Result<Completion> {
    let kernel = kernel("store");
    submit(queue.launch(&kernel).grid(Grid::SINGLE).arg(out).arg(1u32))
}

fn copy_in(queue: &Queue, from: Slice<'_, u32>, to: SliceMut<'_, u32>) -> hsa::Result<Completion> {
    let kernel = kernel("copy");
    submit(queue.launch(&kernel).grid(Grid::SINGLE).arg(from).arg(to))
}

fn two_parts() -> Outcome<[Buffer<u32>; 2]> {
    let mut front = gpu().zeroed(128)?;
    let back = front.split_off(64)?;
    Ok([front, back])
}

fn parts_keep_their_elements_and_join_again() -> Outcome {
    let mut front = gpu().upload(&[1u16, 2, 3, 4, 5])?;
    assert_fails!(
        front.split_off(6),
        Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
    );
    let (empty, mut back) = (front.split_off(5)?, front.split_off(2)?);
    assert_eq!(back.address().get(), front.address().get() + 4);
    assert_eq!(
        (front.to_vec()?, back.to_vec()?),
        (vec![1, 2], vec![3, 4, 5])
    );
    back.slice_mut(1..)?.copy_from_async(&front)?;
    back.unsplit(empty)?;
    front.unsplit(back)?;
    assert_eq!(front.to_vec()?, [1, 2, 3, 1, 2]);

    let mut host = gpu().host_zeroed::<u8>(4)?;
    let mut rest = host.split_off(1)?;
    let [first, others] = [host.as_mut_slice()?, rest.as_mut_slice()?];
    (first[0], others[2]) = (7, 9);
    host.unsplit(rest)?;
    assert_eq!(host.as_slice()?, [7, 0, 0, 9]);
    Ok(())
}

fn only_neighbours_join() -> Outcome {
    let mut first = gpu().upload(&[1, 2, 3])?;
    let (third, mut second) = (first.split_off(2)?, first.split_off(1)?);
    let refused = first.unsplit(third).unwrap_err();
    assert!(matches!(
        refused.error(),
        Error::Buffer(hsa::BufferProblem::NotAdjacent)
    ));
    assert_eq!(refused.into_buffer().to_vec()?, [3]);
    assert!(first.unsplit(gpu().zeroed(1)?).is_err() && first.len() == 1);
    assert!(second.unsplit(first).is_err());
    Ok(())
}

fn casts_need_whole_aligned_elements() -> Outcome {
    let mut bytes = gpu().upload(&[1u8, 0, 2, 0, 3, 0, 4, 0])?;
    assert_eq!(bytes.slice(2..6)?.cast::<u16>()?.to_vec()?, [2, 3]);
    assert_fails!(
        bytes.slice(1..3)?.cast::<u16>(),
        Error::Buffer(hsa::BufferProblem::Cast { .. }),
        "aligned to 2"
    );
    assert_fails!(
        bytes.slice(..3)?.cast::<u16>(),
        Error::Buffer(hsa::BufferProblem::Cast { .. }),
        "3 bytes"
    );
    assert_fails!(
        bytes.slice(..)?.cast::<()>(),
        Error::Buffer(hsa::BufferProblem::Cast { .. })
    );
    bytes.slice_mut(4..)?.cast::<u32>()?.fill(9)?;
    let odd = bytes.split_off(3)?.cast::<[u8; 5]>()?;
    assert_eq!(odd.to_vec()?, [[0, 9, 0, 0, 0]]);
    let refused = bytes.cast::<u16>().unwrap_err();
    assert_eq!(refused.into_buffer().to_vec()?, [1, 0, 2]);

    // Even with no elements, a host slice must be aligned.
    let mut host = gpu().host_zeroed::<u8>(1)?;
    assert!(host.split_off(1)?.cast::<u64>().is_err());
    assert_eq!(gpu().host_zeroed::<u8>(0)?.cast::<u64>()?.as_slice()?, []);
    Ok(())
}

fn a_split_or_cast_pinned_buffer_still_gives_its_values() -> Outcome {
    let pinned = || gpu().pin(vec![1u16, 2, 3]);
    assert_eq!(pinned()?.cast::<u8>()?.into_vec()?, [1, 0, 2, 0, 3, 0]);
    let mut front = pinned()?;
    let back = front.split_off(1)?;
    assert_eq!((front.into_vec()?, back.into_vec()?), (vec![1], vec![2, 3]));
    Ok(())
}

fn a_slice_can_be_split_any_number_of_times() -> Outcome {
    const COUNT: u32 = 20_000;
    let mut buffer = gpu().host_zeroed::<u32>(COUNT as usize)?;
    assert_fails!(
        buffer.split_at_mut(usize::MAX),
        Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
    );
    let mut rest = buffer.slice_mut(..)?;
    for index in 0..COUNT {
        let mut first;
        (first, rest) = rest.split_at_mut(1)?;
        first.write(&[index])?;
    }
    assert!(buffer.as_slice()?.iter().copied().eq(0..COUNT));
    Ok(())
}

fn reading_a_buffer_that_was_split_allocates_nothing() -> Outcome {
    let (queue, copy, [mut whole, mut out]) = (queue(), kernel("copy"), two_parts()?);
    store_in(&queue, whole.split_at_mut(1)?.0)?;
    let before = allocator::allocations();
    for _ in 0..100 {
        submit(
            queue
                .launch(&copy)
                .grid(Grid::SINGLE)
                .arg(&whole)
                .arg(&mut out),
        )?;
    }
    // The queue's first flushes may need some.
    assert!(allocator::allocations() - before < 25);
    Ok(())
}

fn parts_do_not_wait_for_each_other() -> Outcome {
    let (slow, fast, [mut front, mut back]) = (queue(), queue(), two_parts()?);
    let mut whole = gpu().zeroed::<u32>(128)?;
    let (left, mut right) = whole.split_at_mut(64)?;
    let _gate = hold(&slow);
    let held = [store(&slow, &mut front)?, store_in(&slow, left)?];
    copy_in(&fast, (&back).into(), right.slice_mut(..)?)?;
    copy_in(&fast, (&right).into(), (&mut back).into())?.wait_timeout(PATIENCE)?;
    assert_eq!(right.slice(1..2)?.to_vec()?, [0]);
    held.iter().for_each(assert_pending);
    Ok(())
}

fn parts_inherit_unfinished_work() -> Outcome {
    let (slow, [mut written, mut read]) = (queue(), two_parts()?);
    let gate = hold(&slow);
    copy(&slow, &read, &mut written)?;
    let mut host = gpu().host_zeroed::<u32>(1)?;
    let waiting = [
        host.copy_from_async(&written.split_off(63)?.cast()?)?,
        store(&queue(), &mut read.split_off(32)?)?,
        store_in(&queue(), read.split_at_mut(16)?.1)?,
    ];
    waiting.iter().for_each(assert_pending);
    drop(gate);
    Ok(waiting.iter().try_for_each(Completion::wait)?)
}

fn a_joined_buffer_waits_for_both_parts() -> Outcome {
    for slow in 0..2 {
        let (queues, [mut front, mut back]) = ([queue(), queue()], two_parts()?);
        let gate = hold(&queues[slow]);
        let writes = [
            store(&queues[0], &mut front)?,
            store(&queues[1], &mut back)?,
        ];
        front.unsplit(back)?;
        let read = copy(&queues[1 - slow], &front, &mut gpu().zeroed(1)?)?;
        writes[1 - slow].wait()?;
        assert_pending(&read);
        drop(gate);
        read.wait()?;
    }
    Ok(())
}

fn a_buffer_waits_for_both_sides_even_if_they_are_forgotten() -> Outcome {
    let (slow, mut whole) = (queue(), gpu().zeroed::<u32>(128)?);
    let gate = hold(&slow);
    let (left, mut right) = whole.split_at_mut(64)?;
    copy_in(&slow, (&left).into(), right.slice_mut(..)?)?;
    let _forgotten = std::mem::ManuallyDrop::new((left, right));
    let read = copy(&queue(), &whole, &mut gpu().zeroed(1)?)?;
    // A second split must not lose the first one's work.
    let overwrite = whole.split_at_mut(1)?.0.fill_async(1)?;
    [&read, &overwrite].into_iter().for_each(assert_pending);
    drop(gate);
    Ok(overwrite.wait()?)
}

fn an_overlapping_queue_orders_the_whole_after_its_parts() -> Outcome {
    let queue = gpu().queue().overlap(true).build()?;
    let ([mut front, mut back], mut out) = (two_parts()?, gpu().zeroed(1)?);
    let log = simulator().record(Scope::queue(queue.as_raw()));
    let gate = hold(&queue);
    store(&queue, &mut front)?;
    store(&queue, &mut back)?;
    front.unsplit(back)?;
    copy(&queue, &front, &mut out)?;
    let (left, right) = front.split_at_mut(64)?;
    store_in(&queue, left)?;
    store_in(&queue, right)?;
    store(&queue, &mut front)?;
    drop(gate);
    queue.synchronize()?;
    let dispatches = log.dispatches();
    let barrier_bits: Vec<_> = (dispatches[1..].iter())
        .map(|it| it.packet.header >> 8 & 1)
        .collect();
    assert_eq!(barrier_bits, [0, 1, 1, 0, 1]);
    Ok(())
}

fn the_last_part_and_its_work_keep_the_allocation() -> Outcome {
    let (queue, mut front) = (queue(), gpu().host_zeroed::<u32>(2)?);
    let (is_allocated, mut back) = (watch(front.address()), front.split_off(1)?);
    let gate = hold(&queue);
    store(&queue, &mut back)?;
    drop((front, back));
    std::thread::sleep(MOMENT);
    assert!(is_allocated());
    drop(gate);
    eventually(|| !is_allocated());
    Ok(())
}

fn each_part_gets_its_own_grants() -> Outcome {
    let [mut front, mut back] = two_parts()?;
    back.allow_access(second_gpu())?;
    assert!(back.is_accessible_from(second_gpu()) && !front.is_accessible_from(second_gpu()));
    back.copy_from(&second_gpu().upload(&[7; 64])?)?;
    front.unsplit(back)?;
    assert!(front.is_accessible_from(second_gpu()));
    assert_eq!(front.slice(63..65)?.to_vec()?, [0, 7]);
    Ok(())
}

fn a_queue_fault_loses_only_the_part_that_it_used() -> Outcome {
    let (queue, [mut kept, mut lost]) = (queue(), two_parts()?);
    let gate = hold(&queue);
    store(&queue, &mut lost)?;
    gate.next()?.fail(QueueError::IllegalInstruction);
    let is_lost = |outcome: hsa::Result<()>| {
        matches!(
            outcome,
            Err(Error::Fault(Fault::Queue {
                lost: Some(Lost::Buffer),
                ..
            }))
        )
    };
    assert!(is_lost(lost.synchronize()));
    assert!(is_lost(lost.fill_async(1).map(drop)));
    assert!(is_lost(lost.copy_within(..2, 1)));
    assert!(is_lost(lost.split_off(1)?.to_vec().map(drop)));
    kept.fill(1)?;
    kept.unsplit(lost)?;
    assert!(is_lost(kept.to_vec().map(drop)));
    Ok(())
}
