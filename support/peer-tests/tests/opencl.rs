//! The same kernels through AMD's OpenCL runtime and through `hsa`, on the emulator.

mod common;

use anyhow::Result;
use comgr::{Build, Source};
use common::printed_by;
use hsa::{
    Addressing, ChannelOrder, ChannelType, Filter, Grid, ImageFormat, ImageShape, Kernel, Runtime,
};
use kfd_sim_control::{Recorder, Scope, Simulator};
use peer_tests::opencl::{Argument, Program, Range};

const SINGLE: Range<'_> = Range {
    offset: &[0],
    global: &[1],
    local: None,
};

fn kernel(source: &str, name: &str) -> Result<Kernel> {
    let gpu = Runtime::get()?.first_gpu()?;
    let built = Build::new(Source::opencl("peer.cl", source))
        .target(gpu.target()?)
        .executable()?;
    // SAFETY: the code was compiled just now.
    Ok(unsafe { gpu.load(built.bytes()) }?.kernel(name)?)
}

/// What `calls` print through us and through AMD's runtime, with `n` at 42.
fn print_both(test: &str, calls: &str) -> Result<[String; 2]> {
    let source = format!("kernel void print(int n) {{ {calls} }}");
    let ours = printed_by(test, "ours", || {
        let kernel = kernel(&source, "print")?;
        let queue = kernel.executable().agent().queue().build()?;
        // SAFETY: the kernel only prints.
        Ok(unsafe { queue.launch(&kernel).grid(Grid::SINGLE).arg(42i32).submit() }?.wait()?)
    })?;
    let theirs = printed_by(test, "theirs", || {
        let mut arguments = [Argument::Value(42i32.to_le_bytes().into())];
        // SAFETY: likewise.
        unsafe { Program::build(&source, "")?.launch("print", SINGLE, &mut arguments) }
    })?;
    Ok([ours, theirs])
}

#[test]
fn printf_gives_the_same_text() -> Result<()> {
    let calls = r#"
        printf("%d %5i|%-5u|%+d %05d %#o %#x %X %c %% %ld %lu\n", -n, n, n, n, n, n, n, n, n, -(long)n, (ulong)n << 40);
        printf("%f %.2f %10.3e %E %g %G %a\n", n / 8.f, n / 9.f, n * 1e3f, n * 1e-3f, n * 1e9f, n * 1e-9, n / 8.f);
        printf("%v4hld %#v2hlx %.1v3hlf %v2ld %v4hhu %v2lg\n", (int4)n, (uint2)n, (float3)n, (long2)-n, (uchar4)n, (double2)n);
        printf("%s: %8s|%-8s|\ttab\n", "a", "right", "abc");"#;
    let [ours, theirs] = print_both("printf_gives_the_same_text", calls)?;
    assert_eq!((ours.lines().count(), ours.as_str()), (4, theirs.as_str()));
    Ok(())
}

/// The manual lists these.
#[test]
fn where_amds_text_is_not_cs_ours_is() -> Result<()> {
    let calls = r#"printf("% d\n%hhd\n%5f\n", n, (char)-n, n * INFINITY); printf("%s %d\n", "four", n); printf("end");"#;
    let [ours, theirs] = print_both("where_amds_text_is_not_cs_ours_is", calls)?;
    assert_eq!(ours, " 42\n-42\n  inf\nfour 42\nend");
    assert_eq!(theirs, "42\n214\ninfinity\nfour* 0\nend\n");
    Ok(())
}

/// The image's and the sampler's descriptors in the last dispatch, without the pixels' address.
fn descriptors(log: &Recorder) -> Result<([u32; 11], [u32; 4])> {
    let handles: [u64; 2] = log.dispatches().pop().unwrap().argument(0).unwrap();
    let (simulator, mut image, mut sampler) = (Simulator::attach()?, [0u32; 11], [0u32; 4]);
    // SAFETY: both are alive, and nothing writes them.
    unsafe {
        simulator.read(handles[0], bytemuck::bytes_of_mut(&mut image))?;
        simulator.read(handles[1], bytemuck::bytes_of_mut(&mut sampler))?;
    }
    (image[0], image[1]) = (0, image[1] >> 8);
    Ok((image, sampler))
}

#[test]
fn a_kernel_gets_the_same_descriptors() -> Result<()> {
    use {Addressing::*, ChannelOrder::*, ChannelType::*};
    const SOURCE: &str = "kernel void descriptors(read_only image2d_t image, sampler_t sampler) {}";
    let (ours, theirs) = (kernel(SOURCE, "descriptors")?, Program::build(SOURCE, "")?);
    let (gpu, log) = (
        ours.executable().agent(),
        Simulator::attach()?.record(Scope::kernel("descriptors")),
    );
    let queue = gpu.queue().build()?;

    // With OpenCL's numbers for them.
    let formats = [
        (R, Float, [0x10b0, 0x10de]),
        (A, Unorm16, [0x10b1, 0x10d3]),
        (Rg, Half, [0x10b2, 0x10dd]),
        (Rgba, Float, [0x10b5, 0x10de]),
        (Rgba, Snorm8, [0x10b5, 0x10d0]),
        (Rgba, Int16, [0x10b5, 0x10d8]),
        (Rgba, Uint32, [0x10b5, 0x10dc]),
        (Bgra, Unorm8, [0x10b6, 0x10d2]),
        (Argb, Uint8, [0x10b7, 0x10da]),
        (Luminance, Unorm8, [0x10b9, 0x10d2]),
    ];
    let modes = [None, ClampToEdge, ClampToBorder, Repeat, MirroredRepeat]
        .into_iter()
        .zip(0x1130..0x1135);
    let filters = [(Filter::Nearest, 0x1140), (Filter::Linear, 0x1141)].into_iter();
    for (((order, stored, cl_format), (mode, cl_mode)), (filter, cl_filter)) in
        formats.into_iter().zip(modes.cycle()).zip(filters.cycle())
    {
        let (format, normalized) = (ImageFormat::new(order, stored), mode != ClampToEdge);
        let image = gpu.image(ImageShape::d2(256, 3), format)?;
        let sampler = gpu
            .sampler()
            .normalized(normalized)
            .addressing(mode)
            .filter(filter)
            .build()?;
        // SAFETY: the kernel does nothing.
        unsafe {
            queue
                .launch(&ours)
                .grid(Grid::SINGLE)
                .arg(&image)
                .arg(&sampler)
                .submit()
        }?
        .wait()?;
        let from_us = descriptors(&log)?;

        let mut arguments = [
            Argument::Image {
                format: cl_format,
                size: [256, 3],
                pixels: image.to_vec()?,
            },
            Argument::Sampler([normalized.into(), cl_mode, cl_filter]),
        ];
        // SAFETY: likewise.
        unsafe { theirs.launch("descriptors", SINGLE, &mut arguments) }?;
        assert_eq!(
            from_us,
            descriptors(&log)?,
            "{format:?} {mode:?} {filter:?}"
        );
    }
    assert_eq!(log.count(), 20);
    Ok(())
}
