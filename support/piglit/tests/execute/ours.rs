//! Builds with `comgr` and launches with `hsa`.

use anyhow::{Result, bail};
use comgr::{Build, Cache, Source};
use hsa::{Addressing, ChannelOrder, ChannelType, Filter, Image, ImageFormat, ImageShape, Sampler};
use hsa::{Agent, AnyArg, Buffer, Bytes, Grid, Kernel, Local, Queue, Runtime};
use piglit::{Argument, Case, Kind, Program};

use crate::Launcher;

pub fn build(program: &Program, lanes: Option<u32>) -> Result<Launcher> {
    let gpu = Runtime::get()?.first_gpu()?;
    let mut build = Build::new(Source::opencl("piglit.cl", &program.source))
        .target(gpu.target()?)
        .options(&program.options)
        // Work on the emulator then costs no builds.
        .cache(&Cache::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/piglit")));
    if let Some(lanes) = lanes {
        build = build.wavefront_size(lanes);
    }
    // SAFETY: the code was compiled just now, from piglit's source.
    let executable = unsafe { gpu.load(build.executable()?.bytes()) }?;
    let queue = gpu.queue().build()?;
    Ok(Box::new(move |case| {
        launch(gpu, &queue, &executable.kernel(&case.kernel)?, case)
    }))
}

/// What an argument needs to stay alive through the launch.
enum Held<'a> {
    Value(&'a [u8]),
    Local(usize),
    Buffer(Buffer<u8>),
    Image(Image),
    Sampler(Sampler),
}

impl<'a> Held<'a> {
    fn new(gpu: Agent, argument: &'a Argument) -> Result<Self> {
        Ok(match argument.kind {
            Kind::Value => Self::Value(&argument.input),
            Kind::Local => Self::Local(argument.input.len()),
            Kind::Buffer => Self::Buffer(gpu.upload(&argument.input)?),
            Kind::Image => Self::Image(image(gpu, argument)?),
            Kind::Sampler => Self::Sampler(sampler(gpu, argument)?),
        })
    }

    fn as_argument(&mut self) -> AnyArg<'_> {
        match self {
            Self::Value(bytes) => AnyArg::from(Bytes::new(bytes)),
            Self::Local(bytes) => AnyArg::from(Local::bytes(*bytes)),
            Self::Buffer(buffer) => AnyArg::from(buffer),
            Self::Image(image) => AnyArg::from(image),
            Self::Sampler(sampler) => AnyArg::from(&*sampler),
        }
    }

    fn contents(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Buffer(buffer) => buffer.to_vec()?,
            Self::Image(image) => image.to_vec()?,
            _ => Vec::new(),
        })
    }
}

fn image(gpu: Agent, argument: &Argument) -> Result<Image> {
    use ChannelType::{Float, Int8, Uint8};
    let types = [
        ("SIGNED_INT8", Int8),
        ("UNSIGNED_INT8", Uint8),
        ("FLOAT", Float),
    ];
    let format = ImageFormat::new(
        argument.choose("image_channel_order", &[("RGBA", ChannelOrder::Rgba)])?,
        argument.choose("image_channel_data_type", &types)?,
    );
    let [width, height] = argument.image_size()?;
    let mut image = gpu.image(ImageShape::d2(width, height), format)?;
    image.write(&argument.input)?;
    Ok(image)
}

fn sampler(gpu: Agent, argument: &Argument) -> Result<Sampler> {
    let modes = [
        ("NONE", Addressing::None),
        ("CLAMP_TO_EDGE", Addressing::ClampToEdge),
    ];
    let filters = [("NEAREST", Filter::Nearest), ("LINEAR", Filter::Linear)];
    let settings = (gpu.sampler())
        .normalized(argument.choose("normalized_coords", &[("0", false), ("1", true)])?)
        .addressing(argument.choose("addressing_mode", &modes)?)
        .filter(argument.choose("filter_mode", &filters)?);
    Ok(settings.build()?)
}

fn launch(gpu: Agent, queue: &Queue, kernel: &Kernel, case: &Case) -> Result<Vec<Vec<u8>>> {
    let held = case.arguments.iter().map(|it| Held::new(gpu, it));
    let mut held = held.collect::<Result<Vec<_>>>()?;
    let mut arguments: Vec<_> = held.iter_mut().map(Held::as_argument).collect();
    let mut offset = [0; 3];
    for (axis, &start) in offset.iter_mut().zip(&case.global_offset) {
        *axis = start as u64;
    }
    let launch = queue.launch(kernel).grid(grid(case)?).global_offset(offset);
    // SAFETY: piglit's kernels stay within their buffers, each of which is passed as writable.
    unsafe { launch.args(&mut arguments).submit() }?.wait()?;
    held.iter().map(Held::contents).collect()
}

fn grid(case: &Case) -> Result<Grid> {
    let items = &case.global_size[..];
    // The largest group that divides the grid, as OpenCL 1.2 requires, and has at most 256 items.
    let mut room = 256;
    let largest = |items: &usize| {
        let size = (1..=room)
            .rfind(|&size| items.is_multiple_of(size))
            .unwrap_or(1);
        room /= size;
        size
    };
    let group = (case.local_size.clone()).unwrap_or_else(|| items.iter().map(largest).collect());
    Ok(match (items, &group[..]) {
        (&[x], &[width]) => Grid::exact(x, width)?,
        (&[x, y], &[width, height]) => Grid::exact([x, y], [width, height])?,
        (&[x, y, z], &[width, height, depth]) => Grid::exact([x, y, z], [width, height, depth])?,
        _ => bail!("a grid of {items:?} in groups of {group:?}"),
    })
}
