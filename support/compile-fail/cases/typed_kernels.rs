//! What the functions that `comgr-build` generates rule out.

use hsa::{Buffer, Image, Queue, Sampler};

// comgr-build's tests keep this equal to what it generates. The bundle beside it is left empty.
#[path = "../../../tools/comgr-build/tests/generate/kinds.rs"]
mod kinds;
use kinds::Kernels;

// kernel void saxpy(float a, global const float *x, global float *y, uint n)
fn integer_for_a_float(k: &Kernels, q: &Queue, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    let _ = k.saxpy(q, 2, x, y, 64);
}

fn scalars_swapped(k: &Kernels, q: &Queue, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    let _ = k.saxpy(q, 64u32, x, y, 2.0f32);
}

fn bytes_for_floats(k: &Kernels, q: &Queue, x: &Buffer<u8>, y: &mut Buffer<f32>) {
    let _ = k.saxpy(q, 2.0, x, y, 64);
}

fn shared_buffer_is_written(k: &Kernels, q: &Queue, x: &Buffer<f32>) {
    let _ = k.saxpy(q, 2.0, x, x, 64);
}

fn shared_image_is_written(k: &Kernels, q: &Queue, image: &Image, sampler: &Sampler) {
    let _ = k.images(q, image, image, sampler);
}

// __global__ void fill(float *), and extern "C" __global__ void plain(float, const float *)
fn wrong_types_for_hip(k: &Kernels, q: &Queue, doubles: &mut Buffer<f64>) {
    let _ = k.fill_float_ptr(q, &mut *doubles);
    let _ = k.plain(q, 2, doubles);
}

fn main() {}
