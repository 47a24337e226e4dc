//! Other people's kernels, from Debian's packages, against the same sums on the CPU.

use std::path::PathBuf;
use std::{array, env, fs};

use anyhow::{Context, Result, ensure};
use comgr::{Build, Source};
use hsa::{Agent, ChannelOrder, ChannelType, Grid, ImageFormat, ImageShape, Local, Runtime};

fn input(variable: &str) -> Result<PathBuf> {
    Ok(env::var_os(variable)
        .context("run this through `cargo xtask test`")?
        .into())
}

/// At least one.
fn gpus_among(names: &[&str]) -> Result<Vec<Agent>> {
    let is_named = |gpu: &Agent| gpu.name().is_ok_and(|name| names.contains(&name.as_str()));
    let gpus = Vec::from_iter(Runtime::get()?.gpus().filter(is_named));
    ensure!(!gpus.is_empty(), "this needs one of {names:?}");
    Ok(gpus)
}

/// darktable's sharpening blurs the first channel along rows, then along columns.
#[test]
fn darktable_blurs_an_image() -> Result<()> {
    const SIZE: [usize; 2] = [70, 21];
    const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
    let [width, height] = SIZE;
    // Small whole numbers and these weights leave nothing to round.
    let pixel = |index: usize| array::from_fn(|channel| (index * (37 + channel) % 251) as f32);
    let original: Vec<[f32; 4]> = (0..width * height).map(pixel).collect();
    let blur = |from: &[[f32; 4]], axis: usize| {
        Vec::from_iter(
            from.iter()
                .enumerate()
                .map(|(index, &[_, green, blue, alpha])| {
                    let taps = WEIGHTS.iter().enumerate().map(|(tap, weight)| {
                        let mut at = [index % width, index / width];
                        at[axis] = (at[axis] + tap).saturating_sub(2).min(SIZE[axis] - 1);
                        weight * from[at[1] * width + at[0]][0]
                    });
                    [taps.sum(), green, blue, alpha]
                }),
        )
    };
    let expected = blur(&blur(&original, 0), 1);

    let folder = input("TEST_DARKTABLE")?;
    let source = Source::opencl("sharpen.cl", fs::read_to_string(folder.join("sharpen.cl"))?);
    let build = Build::new(source)
        .include_dir(folder)
        .define("AMD", 1)
        .option("-cl-fast-relaxed-math");
    // The emulator has the images of these.
    for gpu in gpus_among(&["gfx1100", "gfx1030", "gfx90a"])? {
        let built = build.clone().target(gpu.target()?).executable()?;
        // SAFETY: darktable's code has no init kernel.
        let (program, queue) = (unsafe { gpu.load(built.bytes()) }?, gpu.queue().build()?);
        let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Float);
        let new_image = || gpu.image(ImageShape::d2(width, height), format);
        let (mut image, weights) = (new_image()?, gpu.upload(&WEIGHTS)?);
        image.write(&original)?;
        for (name, group) in [("sharpen_hblur", [16, 1]), ("sharpen_vblur", [1, 16])] {
            let (kernel, mut blurred) = (program.kernel(name)?, new_image()?);
            let launch = queue.launch(&kernel).grid(Grid::covering(SIZE, group)?);
            let launch = launch.arg(&image).arg(&mut blurred).arg(&weights).arg(2i32);
            let launch = launch.arg(width as i32).arg(height as i32).arg(16i32);
            // SAFETY: the local memory has room for a group's pixels and two more on each side.
            unsafe { launch.arg(Local::array::<f32>(20)).submit() }?;
            image = blurred;
        }
        assert_eq!(image.to_vec::<[f32; 4]>()?, expected, "{gpu:?}");
    }
    Ok(())
}

/// Philox 4x32 with 10 rounds (Salmon et al., 2011).
fn philox(mut x: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let (a, b) = (0xd251_1f53 * u64::from(x[0]), 0xcd9e_8d57 * u64::from(x[2]));
        x = [
            (b >> 32) as u32 ^ x[1] ^ key[0],
            b as u32,
            (a >> 32) as u32 ^ x[3] ^ key[1],
            a as u32,
        ];
        key = [
            key[0].wrapping_add(0x9e37_79b9),
            key[1].wrapping_add(0xbb67_ae85),
        ];
    }
    x
}

#[test]
fn rocrand_generates_the_philox_sequence() -> Result<()> {
    const KEY: [u32; 2] = [0xdead_beef, 7];
    const COUNT: usize = 10_000;
    assert_eq!(
        philox([0; 4], [0; 2]),
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]
    );
    let expected = Vec::from_iter(
        (0..)
            .flat_map(|counter| philox([counter, 0, 0, 0], KEY))
            .take(COUNT),
    );

    let library = fs::read(input("TEST_ROCRAND")?.join("librocrand.so.1.1"))?;
    // The library has no code for later ones.
    for gpu in gpus_among(&["gfx1030", "gfx90a"])? {
        // SAFETY: rocRAND has no init kernel.
        let kernel = unsafe { gpu.load(&library) }?.kernel(
            "generate_kernel<unsigned, uniform_distribution<unsigned>>(\
             rocrand_host::detail::philox4x32_10_device_engine, unsigned *, unsigned long, \
             uniform_distribution<unsigned>)",
        )?;
        // The counter, its four numbers, the key, and how many of the four are used up.
        let engine = [[0; 4], philox([0; 4], KEY), [KEY[0], KEY[1], 0, 0]];
        let (queue, mut numbers) = (gpu.queue().build()?, gpu.zeroed::<u32>(COUNT)?);
        let launch = queue.launch(&kernel).grid(Grid::groups(2, 256)?);
        // SAFETY: the kernel writes `COUNT` numbers.
        unsafe {
            launch
                .arg(engine)
                .arg(&mut numbers)
                .arg(COUNT as u64)
                .arg(0u8)
                .submit()
        }?;
        assert_eq!(numbers.to_vec()?, expected, "{gpu:?}");
    }
    Ok(())
}
