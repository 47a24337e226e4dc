//! Fills that do not block, copies within a buffer, 2D copies, and allocation without clearing.

use hsa::{Buffer, Error, Memory, Rectangle};
use kfd_sim_control::Scope;

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Simulator => [uploads_and_downloads_need_not_block];
    EmulatedMachine(&[("KFD_SIM_GPUS", "gfx1030,gfx90a"), ("KFD_SIM_PEERS", "off")]) => [
        gpus_without_a_link_copy_through_the_host,
    ];
    Gpu => [
        copies_within_a_buffer_match_the_standard_librarys,
        rectangles_move_between_every_kind_of_memory,
        a_rectangle_must_fit_both_sides,
    ];
    Simulator => [
        a_fill_does_not_block_and_is_ordered,
        an_aligned_rectangle_is_one_transfer,
    ];
    Process(&[]) => [an_uncleared_buffer_costs_no_fill, a_fill_never_uploads_its_range];
    Alone(&[("HSA_ENABLE_SDMA", "0")]) => [rectangles_need_no_copy_engine];
    Process(&[("KFD_SIM_VRAM_MIB", "256")]) => [free_memory_follows_allocations];
}

fn counting(len: usize) -> Vec<u8> {
    (1..=251).cycle().take(len).collect()
}

fn copies_within_a_buffer_match_the_standard_librarys() -> Outcome {
    fn check<M: Memory>(mut buffer: Buffer<u8, M>) -> Outcome {
        let mut expected = counting(100);
        buffer.write(&expected)?;
        for (source, destination) in [
            (0..50, 50),
            (10..90, 13),
            (7..100, 0),
            (5..9, 5),
            (3..3, 100),
        ] {
            buffer.copy_within_async(source.clone(), destination)?;
            expected.copy_within(source, destination);
        }
        assert_fails!(
            buffer.copy_within(..2, 99),
            Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
        );
        assert_fails!(
            buffer.copy_within(99..101, 0),
            Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
        );
        assert_fails!(
            buffer.copy_within(..2, usize::MAX),
            Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
        );
        assert_eq!(buffer.to_vec()?, expected);
        Ok(())
    }
    check(gpu().uncleared(100)?)?;
    check(gpu().host_zeroed(100)?)?;
    check(gpu().pin(vec![0; 100])?)
}

/// The width and height, then the start and pitch of the source and of the destination.
type Shape = (usize, usize, [usize; 2], [usize; 2]);

const ALIGNED: Shape = (13, 20, [35, 32], [6, 16]);

fn check_rectangle<M: Memory, N: Memory>(
    from: &mut Buffer<u8, M>,
    to: &mut Buffer<u8, N>,
    (width, height, [from_start, from_pitch], [to_start, to_pitch]): Shape,
) -> Outcome {
    let (source, mut expected) = (counting(from.len()), vec![0; to.len()]);
    from.write(&source)?;
    to.fill_async(0)?;
    let shape = Rectangle::new(width, height)
        .source_pitch(from_pitch)
        .destination_pitch(to_pitch);
    (to.slice_mut(to_start..)?).copy_2d_from_async(from.slice(from_start..)?, shape)?;
    for row in 0..height {
        expected[to_start + row * to_pitch..][..width]
            .copy_from_slice(&source[from_start + row * from_pitch..][..width]);
    }
    assert!(to.to_vec()? == expected, "{shape:?}");
    Ok(())
}

fn rectangles_move_between_every_kind_of_memory() -> Outcome {
    const LEN: usize = 700;
    let (mut device, mut other) = (gpu().zeroed(LEN)?, gpu().zeroed(LEN)?);
    let (mut host, mut pinned) = (gpu().host_zeroed(LEN)?, gpu().pin(vec![0; LEN])?);
    // The second has odd pitches, the third rows that its offset takes past the pitch,
    // and the fourth no gaps.
    for shape in [
        ALIGNED,
        (5, 20, [0, 7], [1, 9]),
        (8, 3, [1, 8], [0, 12]),
        (3, 5, [2, 3], [1, 3]),
        (0, 9, [0, 0], [0, 4]),
    ] {
        check_rectangle(&mut device, &mut other, shape)?;
        check_rectangle(&mut device, &mut host, shape)?;
        check_rectangle(&mut pinned, &mut device, shape)?;
        check_rectangle(&mut host, &mut pinned, shape)?;
    }
    // A pitch too wide for the field of a copy engine's packet.
    let wide = (24, 2, [0, 600_000], [4, 28]);
    check_rectangle(&mut gpu().uncleared(600_024)?, &mut host, wide)
}

fn rectangles_need_no_copy_engine() -> Outcome {
    check_rectangle(
        &mut gpu().zeroed(700)?,
        &mut gpu().host_zeroed(700)?,
        ALIGNED,
    )
}

fn a_rectangle_must_fit_both_sides() -> Outcome {
    let (from, mut to) = (gpu().zeroed::<f32>(10)?, gpu().zeroed::<f32>(10)?);
    let shape = Rectangle::new(2, 3);
    to.copy_2d_from(&from, shape.source_pitch(4).destination_pitch(4))?;
    to.copy_2d_from(&from, Rectangle::new(2, 1).source_pitch(usize::MAX))?;
    for pitch in [5, usize::MAX] {
        assert_fails!(
            to.copy_2d_from(&from, shape.source_pitch(pitch)),
            Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
        );
        assert_fails!(
            to.copy_2d_from(&from, shape.destination_pitch(pitch)),
            Error::Buffer(hsa::BufferProblem::OutOfBounds { .. })
        );
    }
    assert_fails!(
        to.copy_2d_from(&from, shape.destination_pitch(1)),
        Error::Buffer(hsa::BufferProblem::Pitch { .. }),
        "width of 2"
    );
    Ok(())
}

fn an_aligned_rectangle_is_one_transfer() -> Outcome {
    let (from, mut to) = (gpu().host_zeroed::<u8>(700)?, gpu().zeroed::<u8>(700)?);
    let log = simulator().record(Scope::memory(from.address().get(), 700));
    to.copy_2d_from(from.slice(3..)?, Rectangle::new(12, 20).source_pitch(32))?;
    assert_eq!(log.count(), 1);
    Ok(())
}

fn a_fill_does_not_block_and_is_ordered() -> Outcome {
    let (queue, mut words) = (queue(), gpu().zeroed::<u32>(6)?);
    let gate = hold(&queue);
    store(&queue, &mut words)?;
    let first = words.fill_async(7)?;
    // No word repeats to this pattern, so it is uploaded.
    words
        .slice_mut(2..)?
        .cast::<[u32; 2]>()?
        .fill_async([1, 2])?;
    let mut host = gpu().host_zeroed::<u32>(7)?;
    host.fill_async(9)?;
    host.slice_mut(1..)?.copy_from_async(&words)?;
    assert_pending(&first);
    // A waiting fill holds up no other.
    gpu().uncleared::<u8>(3)?.fill_async(1)?.wait()?;
    drop((gate, words));
    assert_eq!(host.as_slice()?, [9, 7, 7, 1, 2, 1, 2]);
    Ok(())
}

fn an_uncleared_buffer_costs_no_fill() -> Outcome {
    const LEN: usize = 12_345;
    let log = simulator().record(Scope::all());
    let fills = |buffer: &Buffer<u32>| {
        let whole = (None, buffer.address().get(), 4 * LEN as u64);
        let transfers = log.transfers().into_iter();
        transfers
            .filter(|it| (it.source, it.destination, it.len) == whole)
            .count()
    };
    let (uncleared, zeroed) = (gpu().uncleared(LEN)?, gpu().zeroed(LEN)?);
    assert_eq!(
        (uncleared.len(), fills(&uncleared), fills(&zeroed)),
        (LEN, 0, 1)
    );
    Ok(())
}

fn free_memory_follows_allocations() -> Outcome {
    assert_fails!(
        runtime().cpus().next().unwrap().free_memory(),
        Error::Runtime(hsa::RuntimeError::NotAGpu)
    );
    assert_eq!(gpu().total_memory()?, 256 << 20);
    if runtime().entry_points().hsa_amd_vmem_map.is_none() {
        assert_fails!(
            gpu().free_memory(),
            Error::Runtime(hsa::RuntimeError::Call { .. })
        );
        return Ok(());
    }
    let before = gpu().free_memory()?;
    assert!((128 << 20..=256 << 20).contains(&before), "{before}");
    let _buffer = gpu().uncleared::<u8>(64 << 20)?;
    assert_eq!(gpu().free_memory()?, before - (64 << 20));
    Ok(())
}

fn a_fill_never_uploads_its_range() -> Outcome {
    fn check<T: hsa::bytemuck::Pod + PartialEq>(value: T) -> Outcome {
        let mut buffer = gpu().uncleared::<T>((1 << 20) / size_of::<T>() + 3)?;
        let before = simulator().traffic();
        buffer.slice_mut(1..)?.fill(value)?;
        let uploaded = (simulator().traffic() - before).bytes_uploaded;
        assert!(uploaded <= 17 << 10, "{uploaded} bytes");
        assert!(buffer.to_vec()?[1..].iter().all(|it| *it == value));
        Ok(())
    }
    check(7u8)?;
    check(0x1234u16)?;
    check(1.5f64)?;
    check([1u8, 2, 3])
}

fn uploads_and_downloads_need_not_block() -> Outcome {
    let (queue, mut buffer) = (queue(), gpu().upload(&[0u32, 2])?);
    let gate = hold(&queue);
    store(&queue, &mut buffer)?;
    let (held, before) = (gate.next()?, buffer.to_vec_async()?);
    let upload = buffer.write_async(&[3, 4])?;
    let (after, address) = (buffer.slice(1..)?.to_vec_async()?, buffer.address());
    assert_fails!(
        buffer.write_async(&[3]),
        Error::Buffer(hsa::BufferProblem::LengthMismatch { .. })
    );
    drop(buffer);
    assert_pending(&upload);
    play_store(address, 1)?;
    held.release();
    let after = std::thread::spawn(|| pollster::block_on(after));
    assert_eq!(
        (pollster::block_on(before)?, after.join().unwrap()?),
        (vec![1, 2], vec![4])
    );

    let mut empty = gpu().zeroed::<u8>(0)?;
    empty.write_async(&[])?.wait()?;
    assert!(pollster::block_on(empty.to_vec_async()?)?.is_empty());
    Ok(())
}

fn gpus_without_a_link_copy_through_the_host() -> Outcome {
    // Over two stages' worth, in elements that do not divide one.
    let mut bytes = vec![0; 3 * (12 << 20)];
    bytes
        .chunks_mut(100_003)
        .zip(1..)
        .for_each(|(chunk, value): (_, u32)| chunk[0] = value as u8);
    let source = gpu().upload(&bytes)?.cast::<[u8; 3]>()?;
    let mut copy = second_gpu().uncleared(source.len())?;
    assert_fails!(
        copy.allow_access(gpu()),
        Error::Buffer(hsa::BufferProblem::NoPeerAccess)
    );
    copy.copy_from_async(&source)?;
    drop(source);
    assert!(copy.to_vec()?.as_flattened() == bytes);

    let (matrix, mut corner) = (
        gpu().upload(&[1, 2, 3, 4, 5, 6, 7, 8, 9])?,
        second_gpu().zeroed(6)?,
    );
    let shape = hsa::Rectangle::new(2, 2)
        .source_pitch(3)
        .destination_pitch(4);
    corner.copy_2d_from(matrix.slice(4..)?, shape)?;
    assert_eq!(corner.to_vec()?, [5, 6, 0, 0, 8, 9]);
    Ok(())
}
