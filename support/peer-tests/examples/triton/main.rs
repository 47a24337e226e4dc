//! Launches a kernel that `kernels.py` compiled, and compares its result with the host's.
//! `cargo xtask suites triton` runs both.

use std::env;

use anyhow::{Result, bail, ensure};
use hsa::{Buffer, Grid};

/// Rows of each matrix. It is no multiple of the larger tiles, so the kernels' masks matter.
const N: usize = 80;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [name, element, size, file, work_items, lds] = &arguments[..] else {
        bail!("usage: triton KERNEL ELEMENT SIZE CODE_OBJECT WORK_ITEMS LDS_BYTES");
    };
    let (format, size) = (Format::named(element)?, size.parse()?);
    let tiles = N.div_ceil(size);
    let (a, b, groups, expected) = if name == "product" {
        let (a, b) = (format.random(N * N, 1), format.random(N * N, 2));
        let expected = product(&a.values, &b.values);
        (a, b, [tiles, tiles], expected)
    } else {
        let (a, b) = (format.random(N * size, 1), format.random(2 * N * size, 2));
        let expected = attention(&a.values, &b.values, size, format);
        (a, b, [tiles, 1], expected)
    };

    let gpu = hsa::Runtime::get()?.first_gpu()?;
    // SAFETY: Triton compiled the file for this GPU.
    let kernel = unsafe { gpu.load_file(file) }?.kernel(name)?;
    let (a, b) = (gpu.upload(&a.bytes)?, gpu.upload(&b.bytes)?);
    let mut out: Buffer<f32> = gpu.uncleared(expected.len())?;
    let queue = gpu.queue().build()?;
    let launch = (queue.launch(&kernel))
        .grid(Grid::groups(groups, [work_items.parse()?, 1])?)
        .dynamic_group_memory(lds.parse()?);
    // Triton adds two pointers to scratch memory, which these kernels do not use.
    let unused = hsa::Address::NULL;
    let launch = launch.arg_tuple((&a, &b, &mut out, N as i32, unused, unused));
    // SAFETY: the kernels mask their accesses to these sizes, and write only `out`.
    unsafe { launch.submit() }?.wait()?;

    for (index, (got, (value, tolerance))) in out.to_vec()?.into_iter().zip(expected).enumerate() {
        let is_close = (f64::from(got) - value).abs() <= tolerance;
        ensure!(is_close, "element {index} is {got}, not {value}");
    }
    println!("{name} {element} {size} is right");
    Ok(())
}

/// Each element, and how far off it may be when the sum is in single precision.
fn product(a: &[f64], b: &[f64]) -> Vec<(f64, f64)> {
    let element = |index: usize| {
        let terms = (0..N).map(|k| a[index / N * N + k] * b[k * N + index % N]);
        let magnitude: f64 = terms.clone().map(f64::abs).sum();
        (terms.sum(), magnitude * 1e-6)
    };
    (0..N * N).map(element).collect()
}

/// Each element, and how far off it may be when the weights are rounded to `format`.
fn attention(queries: &[f64], rest: &[f64], size: usize, format: Format) -> Vec<(f64, f64)> {
    let (keys, values) = rest.split_at(N * size);
    let tolerance = 0.5f64.powi(format.fraction).max(1e-5);
    let mut out = Vec::new();
    for (token, query) in queries.chunks(size).enumerate() {
        let weights = Vec::from_iter(keys.chunks(size).take(token + 1).map(|key| {
            let score: f64 = key.iter().zip(query).map(|(k, q)| k * q).sum();
            (score / (size as f64).sqrt()).exp()
        }));
        out.extend((0..size).map(|feature| {
            let column = values[feature..].iter().step_by(size);
            let total: f64 = column.zip(&weights).map(|(v, w)| v * w).sum();
            (total / weights.iter().sum::<f64>(), tolerance)
        }));
    }
    out
}

/// The widths of a float's fields. Without an exponent, it is an integer.
#[derive(Clone, Copy)]
struct Format {
    exponent: i32,
    fraction: i32,
}

#[derive(Default)]
struct Matrix {
    values: Vec<f64>,
    bytes: Vec<u8>,
}

impl Format {
    fn named(name: &str) -> Result<Self> {
        let (exponent, fraction) = match name {
            "fp32" => (8, 23),
            "fp16" => (5, 10),
            "bf16" => (8, 7),
            "fp8e5" => (5, 2),
            "i8" => (0, 7),
            _ => bail!("unknown element type {name}"),
        };
        Ok(Self { exponent, fraction })
    }

    /// Any integers, or floats of either sign from 1/4 to 2.
    fn random(self, count: usize, seed: u64) -> Matrix {
        let Self { exponent, fraction } = self;
        let (mut random, mut matrix) = (fastrand::Rng::with_seed(seed), Matrix::default());
        for _ in 0..count {
            let (sign, digits) = (random.i32(0..2), random.i32(0..1 << fraction));
            let (value, biased) = if exponent == 0 {
                (f64::from(digits - (sign << fraction)), 0)
            } else {
                let power = random.i32(-2..=0);
                let value = f64::from((1 - 2 * sign) * (digits + (1 << fraction)));
                let bias = (1 << (exponent - 1)) - 1;
                (value * 2f64.powi(power - fraction), power + bias)
            };
            let bits = (sign << exponent | biased) << fraction | digits;
            let width = (1 + exponent + fraction) as usize / 8;
            matrix.values.push(value);
            matrix.bytes.extend(&bits.to_le_bytes()[..width]);
        }
        matrix
    }
}
