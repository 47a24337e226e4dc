//! The same HIP through AMD's hipRTC and through `comgr`, compared by name and by result.

use anyhow::Result;
use comgr::{Comgr, Source};
use hsa::{Grid, Runtime};
use peer_tests::hiprtc;

const ITEMS: usize = 128;

/// Each kernel runs as two groups of 64, on a buffer with one word for each work-item.
fn compare(source: &str, name: &str, options: &[&str]) -> Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    let target = std::env::var("KFD_SIM_GPUS")?;
    let architecture = format!("--offload-arch={target}");
    let options = [options, &[&architecture]].concat();

    let build = Comgr::load()?.build(Source::hip("peer.hip", source));
    let build = build.hip_runtime(true).name_expression(name);
    let ours = build
        .options(options.clone())
        .target(target.parse()?)
        .executable()?;
    let (theirs, symbol) = hiprtc::compile(source, name, &options)?;
    assert_eq!(ours.lowered_name(name), Some(&*symbol));

    let queue = gpu.queue().build()?;
    let run = |code: &[u8]| -> Result<Vec<u32>> {
        let mut out = gpu.zeroed::<u32>(ITEMS)?;
        // SAFETY: the code was just built, and its kernel stays within the buffer.
        unsafe {
            let kernel = gpu.load(code)?.kernel(&symbol)?;
            let launch = queue.launch(&kernel).grid(Grid::groups(2, 64)?);
            launch.arg(out.slice_mut(..)?.cast::<u8>()?).submit()?;
        }
        Ok(out.to_vec()?)
    };
    let expected = run(&theirs)?;
    assert!(expected.iter().any(|&word| word != expected[0]));
    assert_eq!(run(ours.bytes())?, expected);
    Ok(())
}

#[test]
fn a_static_kernel_with_math() -> Result<()> {
    let source = "static __global__ void wave(float *out) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        float x = i * SCALE;
        out[i] = sinf(x) / sqrtf(x + 1) + powf(x, 0.3f) + float(exp(double(x))) + __expf(x);
        if (i == 1) out[i] = sqrtf(x * 1e-39f);
    }";
    compare(source, "wave", &["-DSCALE=0.031f"])
}

#[test]
fn a_template_with_lds_shuffles_and_atomics() -> Result<()> {
    let source = "template <class T, int WIDTH>
    __global__ void __launch_bounds__(WIDTH, 2) sum(T *out) {
        __shared__ T total;
        if (threadIdx.x == 0) total = blockIdx.x;
        __syncthreads();
        T own = threadIdx.x * threadIdx.x;
        for (int step = warpSize / 2; step; step /= 2) own += __shfl_down(own, step);
        if (threadIdx.x % warpSize == 0) atomicAdd(&total, own);
        __syncthreads();
        out[blockIdx.x * WIDTH + threadIdx.x] = total + __popcll(__ballot(own & 1));
    }";
    compare(source, "sum<unsigned, 64>", &[])
}

#[test]
fn halves_vectors_and_constants() -> Result<()> {
    let source = r#"__constant__ float4 weights = {1, 2, 3, 4};
    extern "C" __global__ void mix(float *out) {
        int3 at = make_int3(blockIdx.x * blockDim.x + threadIdx.x, gridDim.x, 0);
        __half2 pair = __hfma2(__floats2half2_rn(at.x, at.y), __float2half2_rn(0.3f), __float2half2_rn(1));
        float4 scaled = weights * __low2float(h2sqrt(pair));
        out[at.x] = scaled.y + scaled.w + float(hip_bfloat16(at.x * 1.01f));
    }"#;
    compare(source, "mix", &["--std=c++17"])
}
