//! A two-layer network on a caching allocator: run launch by launch, then recorded and replayed.
//!
//! Without a GPU: `cargo xtask sim -- cargo run -p hsa --example network`.

mod allocator;

use std::sync::Arc;

use allocator::Allocator;
use anyhow::{Result, ensure};
use comgr::{Comgr, Source};
use hsa::{AnyArg, Buffer, Grid, Kernel, Queue, Recording, Rectangle, Runtime, SliceMut};

/// A layer, for one row of `x` along y and one output along x. `leak` scales negative results.
const SOURCE: &str = "
kernel void dense(float leak, uint inputs, global const float *weights, global const float *bias,
                  global const float *x, global float *y) {
    size_t output = get_global_id(0), row = get_global_id(1);
    float sum = bias[output];
    for (uint i = 0; i < inputs; i++) sum += weights[output * inputs + i] * x[row * inputs + i];
    y[row * get_global_size(0) + output] = sum < 0 ? leak * sum : sum;
}";

const INPUTS: usize = 12;
const HIDDEN: usize = 32;
const OUTPUTS: usize = 4;
const SAMPLES: usize = 20;
const BATCH: usize = 8;
/// A sample's inputs are followed by a label.
const PITCH: usize = INPUTS + 1;

struct Layer {
    inputs: usize,
    outputs: usize,
    /// The weights and then the biases, for the CPU to check against.
    values: Vec<f32>,
    weights: Arc<Buffer<f32>>,
    bias: Arc<Buffer<f32>>,
}

impl Layer {
    fn new(allocator: &mut Allocator, inputs: usize, outputs: usize) -> Result<Self> {
        let values = numbers((inputs + 1) * outputs);
        let mut weights = allocator.allocate(values.len())?;
        weights.write(&values)?;
        let bias = Arc::new(weights.split_off(inputs * outputs)?);
        Ok(Self {
            inputs,
            outputs,
            values,
            weights: Arc::new(weights),
            bias,
        })
    }

    fn grid(&self, rows: usize) -> hsa::Result<Grid> {
        Grid::exact([self.outputs, rows], [self.outputs, 1])
    }

    fn on_cpu(&self, leak: f32, x: &[f32]) -> Vec<f32> {
        let (weights, bias) = self.values.split_at(self.inputs * self.outputs);
        let output = |(weights, bias): (&[f32], &f32)| {
            let sum = bias + weights.iter().zip(x).map(|(w, x)| w * x).sum::<f32>();
            if sum < 0.0 { leak * sum } else { sum }
        };
        weights.chunks(self.inputs).zip(bias).map(output).collect()
    }
}

/// Multiples of a quarter, whose sums and products are exact in any order.
fn numbers(len: usize) -> Vec<f32> {
    (0..len).map(|i| (i * i % 13) as f32 / 4.0 - 1.5).collect()
}

struct Network {
    queue: Queue,
    dense: Kernel,
    layers: [Layer; 2],
}

impl Network {
    /// Runs all the samples at once, with each launch put together at run time.
    fn run(
        &self,
        allocator: &mut Allocator,
        samples: &Buffer<f32>,
        leak: f32,
    ) -> Result<Buffer<f32>> {
        let mut scratch = allocator.allocate(SAMPLES * (INPUTS + HIDDEN + OUTPUTS))?;
        let (mut x, mut rest) = scratch.split_at_mut(SAMPLES * INPUTS)?;
        x.copy_2d_from_async(samples, Rectangle::new(INPUTS, SAMPLES).source_pitch(PITCH))?;
        for (layer, leak) in self.layers.iter().zip([leak, 1.0]) {
            let mut y: SliceMut<'_, f32>;
            (y, rest) = rest.split_at_mut(SAMPLES * layer.outputs)?;
            let args = &mut [
                AnyArg::value(leak),
                AnyArg::value(layer.inputs as u32),
                (&*layer.weights).into(),
                (&*layer.bias).into(),
                x.slice(..)?.into(),
                y.slice_mut(..)?.into(),
            ];
            let launch = self.queue.launch(&self.dense).grid(layer.grid(SAMPLES)?);
            // SAFETY: `x` and `y` have a row for each sample, of the layer's widths.
            unsafe { launch.args(args).submit() }?;
            x = y;
        }
        // Keep only the outputs. The rest can be given back before anything has run.
        scratch.copy_within_async(SAMPLES * (INPUTS + HIDDEN).., 0)?;
        allocator.free(scratch.split_off(SAMPLES * OUTPUTS)?)?;
        Ok(scratch)
    }

    /// Records one batch's launches, and replays them for each batch with the leak given for it.
    fn replay(
        &self,
        allocator: &mut Allocator,
        samples: &Buffer<f32>,
        leaks: &[f32],
    ) -> Result<Buffer<f32>> {
        let mut recording = Recording::new();
        let input = recording.keep(allocator.allocate::<f32>(BATCH * INPUTS)?);
        let mut output = input;
        for layer in &self.layers {
            let [weights, bias] =
                [&layer.weights, &layer.bias].map(|it| recording.keep(it.clone()));
            let y = recording.keep(allocator.allocate::<f32>(BATCH * layer.outputs)?);
            let launch = self.queue.launch(&self.dense).grid(layer.grid(BATCH)?);
            let launch = launch.arg(1.0f32).arg(layer.inputs as u32);
            let args = &mut [weights.read(), bias.read(), output.read(), y.write()];
            launch.args(args).record(&mut recording)?;
            output = y;
        }

        let mut results = allocator.allocate(SAMPLES * OUTPUTS)?;
        for (first, &leak) in (0..SAMPLES).step_by(BATCH).zip(leaks) {
            let (rows, x) = (BATCH.min(SAMPLES - first), recording.get_mut(input)?);
            let shape = Rectangle::new(INPUTS, rows).source_pitch(PITCH);
            x.copy_2d_from_async(samples.slice(first * PITCH..)?, shape)?;
            if rows < BATCH {
                x.slice_mut(rows * INPUTS..)?.fill_async(0.0)?;
            }
            recording.set_arg(0, 0, leak)?;
            // SAFETY: each kept buffer has a row for each sample of a batch, of its layer's width.
            unsafe { self.queue.replay(&mut recording) }?;
            let y = recording.get(output)?.slice(..rows * OUTPUTS)?;
            (results.slice_mut(first * OUTPUTS..(first + rows) * OUTPUTS)?).copy_from_async(y)?;
        }
        Ok(results)
    }

    fn check(&self, results: &Buffer<f32>, samples: &[f32], leaks: &[f32]) -> Result<()> {
        let (results, [first, second]) = (results.to_vec()?, &self.layers);
        for (index, (sample, got)) in samples
            .chunks(PITCH)
            .zip(results.chunks(OUTPUTS))
            .enumerate()
        {
            let expected =
                second.on_cpu(1.0, &first.on_cpu(leaks[index / BATCH], &sample[..INPUTS]));
            ensure!(
                got == expected,
                "sample {index} gave {got:?}, not {expected:?}"
            );
        }
        Ok(())
    }
}

pub(crate) fn main() -> Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    if let Ok(bytes) = gpu.free_memory() {
        println!("{} has {} MiB free", gpu.name()?, bytes >> 20);
    }
    let build = Comgr::load()?.build(Source::opencl("dense.cl", SOURCE));
    let built = build.target(gpu.target()?).executable()?;
    let mut allocator = Allocator::new(gpu);
    let network = Network {
        queue: gpu.queue().overlap(true).build()?,
        // SAFETY: the code was compiled just now, from the source above.
        dense: unsafe { gpu.load(built.bytes()) }?.kernel("dense")?,
        layers: [
            Layer::new(&mut allocator, INPUTS, HIDDEN)?,
            Layer::new(&mut allocator, HIDDEN, OUTPUTS)?,
        ],
    };

    // This stands for a tensor of PyTorch's, of which we would know only the address.
    let values = numbers(SAMPLES * PITCH);
    let tensor = gpu.upload(&values)?;
    // SAFETY: the tensor keeps that many elements allocated, and nothing else uses them.
    let samples = unsafe { gpu.adopt(tensor.address(), values.len(), tensor) }?;

    let direct = network.run(&mut allocator, &samples, 0.0)?;
    let leaks = [0.0, 0.25, 0.5];
    let replayed = network.replay(&mut allocator, &samples, &leaks)?;
    network.check(&direct, &values, &[0.0; 3])?;
    network.check(&replayed, &values, &leaks)?;
    println!("All {SAMPLES} samples are right, launched and replayed");
    println!("Blocks taken from the GPU: {}", allocator.blocks);
    Ok(())
}
