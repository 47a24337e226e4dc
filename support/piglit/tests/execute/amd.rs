//! Builds and launches with AMD's OpenCL runtime, so that we do not only agree with ourselves.

use anyhow::Result;
use peer_tests::opencl::{self, Argument, Range};
use piglit::{Case, Kind, Program};

use crate::Launcher;

pub fn build(program: &Program) -> Result<Launcher> {
    // It takes only the options of the OpenCL specification and its own.
    let options = program.options.join(" ").replace("-Wno", "-Wf,-Wno");
    let program = opencl::Program::build(&program.source, &options)?;
    Ok(Box::new(move |case| launch(program, case)))
}

fn convert(argument: &piglit::Argument) -> Result<Argument> {
    let bytes = argument.input.clone();
    Ok(match argument.kind {
        Kind::Value => Argument::Value(bytes),
        Kind::Local => Argument::Local(bytes.len()),
        Kind::Buffer => Argument::Buffer(bytes),
        Kind::Image => Argument::Image {
            format: [
                argument.choose("image_channel_order", &[("RGBA", 0x10b5)])?,
                argument.choose(
                    "image_channel_data_type",
                    &[
                        ("SIGNED_INT8", 0x10d7),
                        ("UNSIGNED_INT8", 0x10da),
                        ("FLOAT", 0x10de),
                    ],
                )?,
            ],
            size: argument.image_size()?,
            pixels: bytes,
        },
        Kind::Sampler => Argument::Sampler([
            argument.choose("normalized_coords", &[("0", 0), ("1", 1)])?,
            argument.choose(
                "addressing_mode",
                &[("NONE", 0x1130), ("CLAMP_TO_EDGE", 0x1131)],
            )?,
            argument.choose("filter_mode", &[("NEAREST", 0x1140), ("LINEAR", 0x1141)])?,
        ]),
    })
}

fn launch(program: opencl::Program, case: &Case) -> Result<Vec<Vec<u8>>> {
    let mut arguments = case
        .arguments
        .iter()
        .map(convert)
        .collect::<Result<Vec<_>>>()?;
    let range = Range {
        offset: &case.global_offset,
        global: &case.global_size,
        local: case.local_size.as_deref(),
    };
    // SAFETY: piglit's kernels stay within their buffers.
    unsafe { program.launch(&case.kernel, range, &mut arguments) }?;
    let contents = arguments.into_iter().map(|argument| match argument {
        Argument::Buffer(bytes) | Argument::Image { pixels: bytes, .. } => bytes,
        _ => Vec::new(),
    });
    Ok(contents.collect())
}
