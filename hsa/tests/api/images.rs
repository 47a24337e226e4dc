//! Images and samplers.

use comgr::Source;
use hsa::{Addressing, ArgumentProblem, ChannelOrder, ChannelType, Error, Filter, Geometry, Grid};
use hsa::{ImageFormat, ImageProblem, ImageShape, Kernel};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        pixels_survive_a_round_trip_in_every_shape,
        what_the_gpu_lacks_is_refused,
        arguments_are_checked_against_their_parameters,
    ];
    Simulator => [descriptors_are_passed_and_outlive_their_launch];
    RealGpu => [kernels_read_and_write_each_format, samplers_address_and_filter, kernels_reach_each_shape];
    Alone(&[("HSA_DISABLE_IMAGE", "1")]) => [a_gpu_without_images_says_so];
}

const SOURCE: &str = "
    #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    #define XY (int2)(get_global_id(0), get_global_id(1))
    #define XYZ (int4)(XY, get_global_id(2), 0)
    kernel void convert(read_only image2d_t from, write_only image2d_t to) {
        write_imagef(to, XY, read_imagef(from, XY));
    }
    kernel void convert_int(read_only image2d_t from, write_only image2d_t to) {
        write_imagei(to, XY, read_imagei(from, XY));
    }
    kernel void sample(read_only image2d_t from, sampler_t how, global float *x) {
        x[get_global_id(0)] = read_imagef(from, how, (float2)(x[get_global_id(0)], 0.5f)).x;
    }
    kernel void shapes(read_only image1d_t line, read_only image1d_array_t lines,
                       read_only image2d_array_t planes, write_only image3d_t volume) {
        int4 at = XYZ;
        float4 sum = read_imagef(line, at.x) + read_imagef(lines, at.xz) + read_imagef(planes, at);
        write_imagef(volume, at, sum + 1000 * get_image_depth(volume) + 10000 * get_image_width(line));
    }";

const FLOAT: ImageFormat = ImageFormat::new(ChannelOrder::R, ChannelType::Float);

fn image_kernel(name: &str) -> Outcome<Kernel> {
    Ok(load_build(build(gpu(), Source::opencl("images.cl", SOURCE)))?.kernel(name)?)
}

fn pixels_survive_a_round_trip_in_every_shape() -> Outcome {
    let shapes = [
        ImageShape::d1(5),
        ImageShape::d1_buffer(70_000),
        ImageShape::d1_array(3, 4),
        ImageShape::d2(64, 3),
        ImageShape::d2(67, 3),
        ImageShape::d2_array(40, 3, 2),
        ImageShape::d3(40, 3, 4),
    ];
    for shape in shapes {
        assert!(gpu().image_formats(shape.geometry())?.contains(&FLOAT));
        let mut image = gpu().image(shape, FLOAT)?;
        let pixels = Vec::from_iter(0..shape.size().iter().product::<usize>() as u32);
        assert_eq!(image.to_vec::<u32>()?, vec![0; pixels.len()]);
        image.write(&pixels)?;
        assert_eq!(image.to_vec::<u32>()?, pixels);
        assert_fails!(
            image.write(&pixels[1..]),
            Error::Buffer(hsa::BufferProblem::LengthMismatch { .. })
        );
        assert_fails!(
            image.to_vec::<[u8; 13]>(),
            Error::Buffer(hsa::BufferProblem::LengthMismatch { .. })
        );
        assert_fails!(
            image.to_vec::<()>(),
            Error::Buffer(hsa::BufferProblem::LengthMismatch { .. })
        );
    }
    Ok(())
}

fn what_the_gpu_lacks_is_refused() -> Outcome {
    let unpacked = ImageFormat::new(ChannelOrder::Rgb, ChannelType::Float);
    assert!(!gpu().image_formats(Geometry::D2)?.contains(&unpacked));
    assert_fails!(
        gpu().image(ImageShape::d2(1, 1), unpacked),
        Error::Image {
            problem: ImageProblem::Format,
            ..
        }
    );
    for [width, height] in [[0, 1], [1, 0], [1 << 20, 1], [1, 1 << 20], [usize::MAX; 2]] {
        let image = gpu().image(ImageShape::d2(width, height), FLOAT);
        assert_fails!(
            image,
            Error::Image {
                problem: ImageProblem::Size,
                ..
            }
        );
    }
    let cpu = runtime().cpus().next().unwrap();
    assert_fails!(
        cpu.image(ImageShape::d1(1), FLOAT),
        Error::Image {
            problem: ImageProblem::NoImages,
            ..
        }
    );
    Ok(())
}

fn a_gpu_without_images_says_so() -> Outcome {
    assert!(!gpu().supports_images());
    assert_fails!(
        gpu().image_formats(Geometry::D2),
        Error::Runtime(hsa::RuntimeError::Image(ImageProblem::NoImages))
    );
    assert_fails!(
        gpu().sampler().build(),
        Error::Runtime(hsa::RuntimeError::Image(ImageProblem::NoImages))
    );
    Ok(())
}

fn arguments_are_checked_against_their_parameters() -> Outcome {
    let (queue, convert) = (queue(), image_kernel("convert")?);
    let launch = || queue.launch(&convert).grid(Grid::SINGLE);
    let srgb = ImageFormat::new(ChannelOrder::Srgba, ChannelType::Unorm8);
    let (plain, mut encoded) = (
        gpu().image(ImageShape::d2(1, 1), FLOAT)?,
        gpu().image(ImageShape::d2(1, 1), srgb)?,
    );
    let (mut volume, sampler) = (
        gpu().image(ImageShape::d3(1, 1, 1), FLOAT)?,
        gpu().sampler().build()?,
    );
    let with_source = || launch().arg(&plain);
    assert_fails!(
        submit(with_source().arg(&plain)),
        Error::Argument {
            problem: ArgumentProblem::NotMutable,
            ..
        }
    );
    assert_fails!(
        submit(with_source().arg(&mut encoded)),
        Error::Argument { .. },
        "only read"
    );
    assert_fails!(
        submit(with_source().arg(&mut volume)),
        Error::Argument { .. },
        "takes image2d_t",
        "given image3d_t"
    );
    assert_fails!(
        submit(with_source().arg(&sampler)),
        Error::Argument { .. },
        "given a sampler"
    );
    assert_fails!(
        submit(with_source().arg(&mut gpu().zeroed::<u8>(1)?)),
        Error::Argument { .. },
        "given a buffer"
    );
    let store = kernel("store");
    let launch = queue
        .launch(&store)
        .grid(Grid::SINGLE)
        .arg(&mut volume)
        .arg(1u32);
    assert_fails!(submit(launch), Error::Argument { .. }, "takes a buffer");
    Ok(())
}

fn descriptors_are_passed_and_outlive_their_launch() -> Outcome {
    let (queue, sample) = (queue(), image_kernel("sample")?);
    let (image, sampler) = (
        gpu().image(ImageShape::d2(3, 1), FLOAT)?,
        gpu().sampler().build()?,
    );
    let handles = [image.as_raw().handle, sampler.as_raw().handle];
    let alive = handles.map(|handle| watch(hsa::Address::new(handle)));
    let (gate, mut x) = (hold(&queue), gpu().zeroed::<f32>(1)?);
    submit(
        queue
            .launch(&sample)
            .grid(Grid::SINGLE)
            .arg(&image)
            .arg(&sampler)
            .arg(&mut x),
    )?;
    drop((image, sampler));
    let held = gate.next()?;
    assert_eq!(held.dispatch().unwrap().argument(0), Some(handles));
    std::thread::sleep(MOMENT);
    assert!(alive.iter().all(|is_alive| is_alive()));
    drop((held, gate));
    eventually(|| !alive.iter().any(|is_alive| is_alive()));
    Ok(())
}

fn kernels_read_and_write_each_format() -> Outcome {
    use {ChannelOrder::*, ChannelType::*};
    fn check<A: bytemuck::Pod, B: bytemuck::Pod + PartialEq + std::fmt::Debug>(
        (order, stored): (ChannelOrder, ChannelType),
        pixel: A,
        seen: [B; 4],
    ) -> Outcome {
        let is_integer = matches!(stored, Int8 | Int16);
        let (queue, kernel) = (
            queue(),
            image_kernel(if is_integer { "convert_int" } else { "convert" })?,
        );
        let (shape, wide) = (ImageShape::d2(3, 2), if is_integer { Int32 } else { Float });
        let mut original = gpu().image(shape, ImageFormat::new(order, stored))?;
        let mut widened = gpu().image(shape, ImageFormat::new(Rgba, wide))?;
        let mut narrowed = gpu().image(shape, original.format())?;
        original.write(&[pixel; 6])?;
        let launch = || {
            queue
                .launch(&kernel)
                .grid(Grid::groups([1, 1], [3, 2]).unwrap())
        };
        submit(launch().arg(&original).arg(&mut widened))?;
        submit(launch().arg(&widened).arg(&mut narrowed))?;
        assert_eq!(
            widened.to_vec::<[B; 4]>()?,
            [seen; 6],
            "{order:?} {stored:?}"
        );
        assert_eq!(
            narrowed.to_vec::<u8>()?,
            original.to_vec::<u8>()?,
            "{order:?} {stored:?}"
        );
        Ok(())
    }
    check((R, Float), 2.5f32, [2.5f32, 0.0, 0.0, 1.0])?;
    check((Rg, Half), [0x3e00u16, 0xc000], [1.5f32, -2.0, 0.0, 1.0])?;
    check((Rgba, Unorm8), [0u8, 51, 255, 102], [0.0f32, 0.2, 1.0, 0.4])?;
    check((Bgra, Unorm8), [0u8, 51, 255, 102], [1.0f32, 0.2, 0.0, 0.4])?;
    check((A, Unorm16), 65535u16, [0.0f32, 0.0, 0.0, 1.0])?;
    check((Ra, Snorm8), [-127i8, 127], [-1.0f32, 0.0, 0.0, 1.0])?;
    check((Luminance, Float), 3.0f32, [3.0f32, 3.0, 3.0, 1.0])?;
    check((Rgba, Int8), [-128i8, -1, 0, 127], [-128i32, -1, 0, 127])?;
    check((R, Int16), -300i16, [-300i32, 0, 0, 1])
}

fn samplers_address_and_filter() -> Outcome {
    use {Addressing::*, Filter::*};
    let (queue, sample) = (queue(), image_kernel("sample")?);
    let mut image = gpu().image(ImageShape::d2(4, 1), FLOAT)?;
    image.write(&[10.0f32, 20.0, 30.0, 40.0])?;
    for (normalized, addressing, filter, at, expected) in [
        (
            false,
            ClampToEdge,
            Nearest,
            [-3.0f32, 1.9, 7.0],
            [10.0f32, 20.0, 40.0],
        ),
        (
            false,
            ClampToBorder,
            Nearest,
            [-0.5, 3.5, 4.0],
            [0.0, 40.0, 0.0],
        ),
        (
            false,
            ClampToEdge,
            Linear,
            [0.0, 1.0, 2.75],
            [10.0, 15.0, 32.5],
        ),
        (
            true,
            Repeat,
            Nearest,
            [-0.125, 0.375, 1.375],
            [40.0, 20.0, 20.0],
        ),
        (true, Repeat, Linear, [0.0, 0.25, 1.5], [25.0, 15.0, 25.0]),
        (
            true,
            MirroredRepeat,
            Nearest,
            [-0.125, 1.125, 1.375],
            [10.0, 40.0, 30.0],
        ),
    ] {
        let settings = gpu()
            .sampler()
            .normalized(normalized)
            .addressing(addressing)
            .filter(filter);
        let (sampler, mut x) = (settings.clone().build()?, gpu().upload(&at)?);
        submit(
            queue
                .launch(&sample)
                .grid(Grid::groups(1, 3)?)
                .arg(&image)
                .arg(&sampler)
                .arg(&mut x),
        )?;
        assert_eq!(x.to_vec()?, expected, "{settings:?}");
    }
    Ok(())
}

fn kernels_reach_each_shape() -> Outcome {
    let counting = |shape: ImageShape| -> Outcome<_> {
        let (mut image, len) = (gpu().image(shape, FLOAT)?, shape.size().iter().product());
        image.write(&Vec::from_iter((0..len).map(|index: usize| index as f32)))?;
        Ok(image)
    };
    let (line, lines) = (
        counting(ImageShape::d1(5))?,
        counting(ImageShape::d1_array(5, 2))?,
    );
    let (planes, mut volume) = (
        counting(ImageShape::d2_array(5, 3, 2))?,
        counting(ImageShape::d3(5, 3, 2))?,
    );
    let (queue, shapes) = (queue(), image_kernel("shapes")?);
    let launch = queue
        .launch(&shapes)
        .grid(Grid::groups([1, 1, 1], [5, 3, 2])?);
    submit(launch.arg(&line).arg(&lines).arg(&planes).arg(&mut volume))?;
    let expected = (0..30).map(|at| (at % 5 + (at / 15 * 5 + at % 5) + at + 52_000) as f32);
    assert_eq!(volume.to_vec::<f32>()?, Vec::from_iter(expected));
    Ok(())
}
