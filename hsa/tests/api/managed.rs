//! Managed buffers, with and without the driver's shared virtual memory.

use comgr::Source;
use hsa::{Advice, BufferProblem, Error, Feature, Grid, RuntimeError, SvmMemory, SvmState};

use crate::support::*;
use crate::{assert_fails, tests};

const SVM: (&str, &str) = ("KFD_SIM_SVM", "on");

tests! {
    RealGpu => [host_and_gpu_take_turns, variables_work_as_in_hip];
    EmulatedMachine(&[SVM]) => [with_svm_host_and_gpu_take_turns];
    EmulatedMachine(&[SVM]) => [hints_reach_the_driver, pages_last_as_long_as_their_work];
    EmulatedProcess => [without_svm_hints_do_nothing];
}

fn host_and_gpu_take_turns() -> Outcome {
    let (queue, cpu) = (queue(), runtime().cpus().next().unwrap());
    let [mut input, mut out] = [gpu().managed::<u32>(3000)?, gpu().managed(3000)?];
    assert_eq!(
        input.address(),
        hsa::Address::of(input.as_slice()?.as_ptr())
    );
    assert_eq!(out.as_slice()?, [0; 3000]);
    for value in 1..4 {
        input.as_mut_slice()?[0] = value;
        input.prefetch_async(.., gpu())?;
        copy(&queue, &input, &mut out)?;
        out.prefetch_async(..1, cpu)?;
        assert_eq!(out.as_slice()?[0], value);
    }
    let mut device = gpu().zeroed(3000)?;
    input.fill_async(9)?;
    device.copy_from_async(&input)?;
    out.copy_from_async(&device)?;
    assert_eq!(out.as_slice()?, [9; 3000]);
    assert!(gpu().managed::<u32>(0)?.as_slice()?.is_empty());
    assert_fails!(gpu().managed::<u32>(usize::MAX), Error::OutOfMemory { .. });
    Ok(())
}

fn with_svm_host_and_gpu_take_turns() -> Outcome {
    assert!(runtime().supports(Feature::Svm));
    // Pinning then takes the same route.
    let (pinned, mut out) = (gpu().pin(vec![4u32])?, gpu().managed(1)?);
    copy(&queue(), &pinned, &mut out)?;
    assert_eq!((out.to_vec()?, pinned.into_vec()?), (vec![4], vec![4]));
    variables_work_as_in_hip()?;
    host_and_gpu_take_turns()
}

fn hints_reach_the_driver() -> Outcome {
    let mut front = gpu().managed::<u32>(4096)?;
    let mut back = front.split_off(2048)?;
    for advice in [
        Advice::ReadMostly(true),
        Advice::CoarseGrained(true),
        Advice::PreferredLocation(Some(gpu())),
        Advice::AccessedBy(gpu()),
    ] {
        back.advise(..1024, advice)?;
    }
    back.prefetch_async(..1024, gpu())?.wait()?;
    let hints = back.hints(..1024)?;
    assert!(hints.is_read_mostly && hints.is_coarse_grained);
    assert_eq!(
        [hints.preferred_location, hints.prefetch_location],
        [Some(gpu()); 2]
    );
    assert_eq!(
        [back.hints(..)?, front.hints(..)?],
        [SvmState::default(); 2]
    );
    back.advise(.., Advice::PreferredLocation(None))?;
    assert_eq!(back.hints(..1)?.preferred_location, None);
    assert_fails!(
        back.prefetch_async(..2049, gpu()),
        Error::Buffer(BufferProblem::OutOfBounds { .. })
    );
    Ok(back.prefetch_async(..0, gpu())?.wait()?)
}

fn pages_last_as_long_as_their_work() -> Outcome {
    let (queue, mut buffer) = (queue(), gpu().managed::<u32>(1)?);
    let (gate, address) = (hold(&queue), buffer.address());
    store(&queue, &mut buffer)?;
    let (held, moved) = (gate.next()?, buffer.prefetch_async(.., gpu())?);
    drop(buffer);
    assert_pending(&moved);
    play_store(address, 1)?;
    held.release();
    moved.wait()?;
    // SAFETY: the read is refused once the pages have gone, and nothing writes them.
    eventually(|| unsafe { simulator().read(address.get(), &mut [0]) }.is_err());
    Ok(())
}

fn without_svm_hints_do_nothing() -> Outcome {
    assert_fails!(
        SvmMemory::new(1),
        Error::Runtime(RuntimeError::Unsupported(Feature::Svm))
    );
    let mut buffer = gpu().managed::<u32>(1)?;
    buffer.advise(.., Advice::ReadMostly(true))?;
    buffer.prefetch_async(.., gpu())?.wait()?;
    assert_eq!(buffer.hints(..)?, SvmState::default());
    Ok(store(&queue(), &mut buffer)?.wait()?)
}

fn variables_work_as_in_hip() -> Outcome {
    let text = r#"__attribute__((managed)) int start = 41;
        __attribute__((managed)) int zeros[2000];
        static __attribute__((managed)) int step = 2;
        __attribute__((noinline)) __device__ int next() { return start += step++; }
        extern "C" __global__ void k() { zeros[1999] += next(); }"#;
    let (queue, source) = (queue(), || build(gpu(), Source::hip("managed.hip", text)));
    for build in [
        source(),
        source().option("-O0"),
        source().option("-fgpu-rdc"),
    ] {
        let program = load_build(build)?;
        let (start, kernel) = (program.global("start")?, program.kernel("k")?);
        let launch = || submit(queue.launch(&kernel).grid(Grid::SINGLE));
        launch()?;
        assert_eq!(start.read::<i32>()?, 43);
        // SAFETY: the host has the variable there, and no kernel runs.
        unsafe { *start.address().as_ptr::<i32>() += 100 };
        launch()?;
        assert_eq!(
            program.global("zeros")?.to_vec::<i32>()?[1998..],
            [0, 43 + 146]
        );
        start.write(&7)?;
        // SAFETY: likewise.
        assert_eq!(unsafe { *start.address().as_ptr::<i32>() }, 7);
    }
    Ok(())
}
