//! What kernels compute. These need a GPU that runs instructions.

use comgr::Source;
use hsa::{Grid, Kernel, Local};

use crate::support::*;
use crate::tests;

tests! {
    RealGpu => [
        sums_are_right_across_queues_and_copies,
        kernels_see_the_shape_of_their_launch,
        group_private_and_argument_memory_work,
        kernels_see_globals_and_constructors,
        a_sum_is_right_at_each_wave_size,
        compaction_keeps_every_value_at_each_wave_size,
        the_network_example_is_right,
    ];
}

fn sums_are_right_across_queues_and_copies() -> Outcome {
    const N: usize = 10_000;
    let (add, queues) = (kernel("add"), [queue(), queue()]);
    let step = gpu().upload(&(0..N).map(|i| i as f32).collect::<Vec<_>>())?;
    let (mut from, mut to) = (gpu().zeroed::<f32>(N)?, gpu().zeroed::<f32>(N)?);
    for queue in queues.iter().cycle().take(10) {
        let launch = queue.launch(&add).grid(Grid::covering(N, 64)?);
        submit(launch.arg(&from).arg(&step).arg(&mut to).arg(N as u32))?;
        from.copy_from_async(&to)?;
    }
    assert!(
        from.to_vec()?
            .into_iter()
            .eq((0..N).map(|i| (10 * i) as f32))
    );
    Ok(())
}

fn kernels_see_the_shape_of_their_launch() -> Outcome {
    let newest = if crate::hidden::is_5_2() { 4 } else { 5 };
    for version in 4..=newest {
        let shape = load_build(kernels(gpu()).code_object_version(version))?.kernel("shape")?;
        let (queue, mut out) = (queue(), gpu().host_zeroed::<u64>(10)?);
        let launch = queue
            .launch(&shape)
            .grid(Grid::exact([1000, 13, 4], [64, 2, 2])?);
        submit(launch.global_offset([7, 8, 9]).arg(&mut out))?;
        assert_eq!(
            out.as_slice()?,
            [1000, 13, 4, 64, 2, 2, 7, 8, 9, 3],
            "version {version}"
        );
    }
    Ok(())
}

fn group_private_and_argument_memory_work() -> Outcome {
    let (queue, mut out) = (queue(), gpu().upload(&[9u32])?);
    let [locals, scratch, large] = ["locals", "scratch", "large"].map(kernel);
    let single = |kernel| queue.launch(kernel).grid(Grid::SINGLE);
    submit(single(&scratch).arg(&mut out))?;
    assert_eq!(out.to_vec()?, [10]);
    let recursive = crate::arguments::recursive_kernel()?;
    submit(single(&recursive).stack_size(4096).arg(&mut out))?;
    assert_eq!(out.to_vec()?, [55]);
    submit(single(&large).arg(2u8).arg([40u32; 512]).arg(&mut out))?;
    assert_eq!(out.to_vec()?, [42]);
    submit(
        single(&locals)
            .arg(out.slice_mut(..)?.cast::<f32>()?)
            .arg(Local::bytes(1))
            .arg(Local::bytes(16)),
    )?;
    assert_eq!(out.to_vec()?, [7f32.to_bits()]);
    Ok(())
}

fn kernels_see_globals_and_constructors() -> Outcome {
    let program = load(gpu(), code())?;
    program.global("counter")?.write(&2)?;
    submit(queue().launch(&program.kernel("count")?).grid(Grid::SINGLE))?;
    assert_eq!(program.global("counter")?.read::<i32>()?, 7);

    let source = Source::opencl("init.cl", crate::executables::WITH_CONSTRUCTOR);
    let program = load_build(build(gpu(), source).standard("CL2.0"))?;
    assert_eq!(program.global("state")?.read::<i32>()?, 1);
    Ok(())
}

/// A file of comgr's `device_runtime` example.
macro_rules! example {
    ($file:literal) => {
        include_str!(concat!("../../../comgr/examples/device_runtime/", $file))
    };
}

/// Not a whole number of waves or work-groups.
const COUNT: u32 = 3001;

fn at_each_wave_size(source: &str, name: &str) -> anyhow::Result<Vec<Kernel>> {
    let sizes = [gpu().wavefront_size()?, 64];
    let kernel = |&lanes: &u32| {
        let build = |text| {
            build(gpu(), Source::opencl("example.cl", text))
                .header("runtime.h", example!("runtime.h"))
                .standard("CL2.0")
                .wavefront_size(lanes)
        };
        let runtime = build(example!("amdgcn.cl")).bitcode()?.into_bytes();
        let program = load_build(build(source).source(Source::bitcode("amdgcn.bc", runtime)))?;
        let kernel = program.kernel(name)?;
        assert_eq!(kernel.metadata().wavefront_size(), lanes);
        Ok(kernel)
    };
    sizes.iter().map(kernel).collect()
}

fn a_sum_is_right_at_each_wave_size() -> Outcome {
    // Both halves of each value count, and the low ones carry.
    let values: Vec<_> = (0..COUNT).map(|i| u64::from(i) * 0x1_9e37_79b9).collect();
    for sum in at_each_wave_size(example!("reduce.cl"), "sum")? {
        let (mut total, mut mutex) = (gpu().zeroed::<u64>(1)?, gpu().zeroed::<u32>(1)?);
        let (queue, input) = (queue(), gpu().upload(&values)?);
        let launch = queue.launch(&sum).grid(Grid::groups(5, 192)?);
        submit(
            launch
                .arg(&input)
                .arg(COUNT)
                .arg(&mut total)
                .arg(&mut mutex),
        )?;
        assert_eq!(total.to_vec()?, [values.iter().sum::<u64>()]);
    }
    Ok(())
}

fn compaction_keeps_every_value_at_each_wave_size() -> Outcome {
    let values: Vec<_> = (0..COUNT).map(|i| i * u32::from(i * i % 7 < 2)).collect();
    let expected: Vec<_> = values.iter().copied().filter(|&value| value != 0).collect();
    for compact in at_each_wave_size(example!("compact.cl"), "compact")? {
        let [mut kept, mut count, mut ticks] =
            [expected.len(), 1, 1].map(|len| gpu().zeroed::<u32>(len).unwrap());
        let (queue, input) = (queue(), gpu().upload(&values)?);
        let launch = queue
            .launch(&compact)
            .grid(Grid::covering(values.len(), 128)?);
        let launch = launch.arg(&input).arg(COUNT).arg(&mut kept);
        submit(launch.arg(&mut count).arg(&mut ticks))?;
        let mut kept = kept.to_vec()?;
        kept.sort_unstable();
        assert_eq!(
            (count.to_vec()?[0] as usize, &kept),
            (expected.len(), &expected)
        );
    }
    Ok(())
}

#[path = "../../examples/network/main.rs"]
mod network;

fn the_network_example_is_right() -> Outcome {
    network::main()
}
