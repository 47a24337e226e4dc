//! Which types pass for a kernel's, wherever those are known from.

use comgr::{Build, Source};
use hsa::{AnyArg, ArgumentProblem, Bytes, Error, Grid, Kernel, Recording};

use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [
        opencl_is_checked_by_its_metadata,
        cpp_is_checked_by_its_name,
        extern_c_is_checked_by_what_the_build_records,
        a_parameter_pack_is_not_misread,
    ];
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Wrapped(u32);

/// Whether `arg` passes as the kernel's argument `index`, on which every way to launch must agree.
/// The grid is empty, so nothing runs.
fn passes(kernel: &Kernel, index: usize, arg: impl Fn(&mut Recording) -> AnyArg<'static>) -> bool {
    let (queue, mut recording) = (queue(), Recording::new());
    let mut args = blanks(kernel);
    let launch = || queue.launch(kernel).grid(Grid::exact(0, 1).unwrap());
    launch().args(&mut args).record(&mut recording).unwrap();
    let (first, second) = (arg(&mut recording), arg(&mut recording));
    args[index] = first;
    let recorded = is_right(launch().args(&mut args).record(&mut recording), index);
    assert_eq!(
        is_right(recording.set_arg(0, index, second), index),
        recorded
    );
    recorded
}

/// Arguments that have no type.
fn blanks<'a>(kernel: &Kernel) -> Vec<AnyArg<'a>> {
    let blank = |argument: &hsa::code_object::Argument<'_>| match argument.address_space() {
        Some(_) => hsa::Address::NULL.into(),
        None => Bytes::new(&[0; 16][..argument.size() as usize]).into(),
    };
    kernel.metadata().explicit_arguments().map(blank).collect()
}

fn is_right<T>(outcome: hsa::Result<T>, at: usize) -> bool {
    match outcome {
        Ok(_) => true,
        Err(Error::Argument {
            index,
            problem: ArgumentProblem::Type { .. },
            ..
        }) if index == at => false,
        Err(other) => panic!("{other}"),
    }
}

fn takes_value<T: bytemuck::Pod>(kernel: &Kernel, index: usize, value: T) -> bool {
    passes(kernel, index, |_| AnyArg::value(value))
}

fn takes_buffer<T: bytemuck::Pod + Send + Sync>(kernel: &Kernel, index: usize) -> bool {
    passes(kernel, index, |recording| {
        recording.keep(gpu().zeroed::<T>(1).unwrap()).write()
    })
}

/// For a kernel that starts with `float, unsigned, double`.
fn assert_values_are_checked(k: &Kernel) {
    assert!(
        takes_value(k, 0, 2f32) && takes_value(k, 0, Wrapped(2)) && takes_value(k, 0, [1u8; 4])
    );
    assert!(takes_value(k, 0, 0) && !takes_value(k, 0, 2) && !takes_value(k, 0, 2u32));
    assert!(takes_value(k, 1, 1000) && takes_value(k, 1, [1u16; 2]) && !takes_value(k, 1, 1f32));
    assert!(takes_value(k, 2, 1.0) && !takes_value(k, 2, 1usize) && !takes_value(k, 2, [1f32; 2]));
}

/// For one that goes on with pointers to `float4, long, uchar4, char, half`.
fn assert_buffers_are_checked(k: &Kernel) {
    assert!(
        takes_buffer::<f32>(k, 3) && takes_buffer::<[f32; 4]>(k, 3) && takes_buffer::<u8>(k, 3)
    );
    assert!(!takes_buffer::<f64>(k, 3) && !takes_buffer::<[i32; 4]>(k, 3));
    assert!(takes_buffer::<usize>(k, 4) && takes_buffer::<Wrapped>(k, 4));
    assert!(!takes_buffer::<i32>(k, 4) && !takes_buffer::<f64>(k, 4));
    assert!(takes_buffer::<u32>(k, 5) && !takes_buffer::<f32>(k, 5));
    assert!(takes_buffer::<f64>(k, 6));
    assert!(takes_buffer::<u16>(k, 7) && !takes_buffer::<f32>(k, 7));
}

fn hip(text: &str) -> Build {
    build(gpu(), Source::hip("k.hip", text))
}

fn opencl_is_checked_by_its_metadata() -> Outcome {
    let text = "typedef double real;
        kernel void k(float a, uint n, real r, global float4 *v, global long *l,
                      constant uchar4 *pixels, global char *raw, global half *h) {}";
    let k = load_build(build(gpu(), Source::opencl("k.cl", text)))?.kernel("k")?;
    assert_values_are_checked(&k);
    assert_buffers_are_checked(&k);

    let (queue, add) = (queue(), kernel("add"));
    let (doubles, floats) = (gpu().upload(&[1.0])?, gpu().upload(&[1f32])?);
    let mut sum = gpu().zeroed::<f32>(1)?;
    let launch = || queue.launch(&add).grid(Grid::SINGLE).arg(&floats);
    let wrong = launch().arg(&doubles).arg(&mut sum).arg(1);
    assert_fails!(
        submit(wrong),
        Error::Argument { index: 1, .. },
        "takes f32, but was given f64"
    );
    let wrong = launch().arg(&floats).arg(&mut sum).arg(1f32);
    assert_fails!(
        submit(wrong),
        Error::Argument { index: 3, .. },
        "takes u32, but was given f32"
    );
    Ok(submit(launch().arg(&floats).arg(&mut sum).arg(1))?.wait()?)
}

fn cpp_is_checked_by_its_name() -> Outcome {
    let text = "template <class T, unsigned N> struct HIP_vector_type { T lanes[N]; };
        typedef unsigned char pixel __attribute__((ext_vector_type(4)));
        namespace lib {
        template <class T, int N>
        __global__ void k(T a, unsigned n, double r, HIP_vector_type<T, N> *v, long *__restrict,
                          const pixel *pixels, char *raw, _Float16 *h) {}
        template __global__ void k<float, 4>(float, unsigned, double, HIP_vector_type<float, 4> *,
                                             long *__restrict, const pixel *, char *, _Float16 *);
        }";
    // By way of assembly it is like any compiler's code, which has no record of ours.
    let assembly = String::from_utf8(hip(text).assembly()?.into_bytes())?;
    let k = load_build(build(gpu(), Source::assembly("k.s", assembly)))?.kernel("k")?;
    assert_values_are_checked(&k);
    assert_buffers_are_checked(&k);
    Ok(())
}

fn extern_c_is_checked_by_what_the_build_records() -> Outcome {
    let text = r#"struct Pair { float a, b; };
        extern "C" __global__ void k(float a, unsigned n, double r, Pair pair) {}"#;
    let other = Source::hip("other.hip", r#"extern "C" __global__ void other(int) {}"#);
    let object = Source::relocatable("k.o", hip(text).relocatable()?.into_bytes());
    let bitcode = Source::bitcode("k.bc", hip(text).bitcode()?.into_bytes());
    let routes = [
        hip(text),
        build(gpu(), bitcode),
        build(gpu(), object).source(other),
    ];
    for (route, has_other) in routes.into_iter().zip([false, false, true]) {
        let program = load_build(route)?;
        let k = program.kernel("k")?;
        assert_values_are_checked(&k);
        assert!(takes_value(&k, 3, [1f32; 2]));
        assert!(!has_other || !takes_value(&program.kernel("other")?, 0, 1f32));
    }
    Ok(())
}

fn a_parameter_pack_is_not_misread() -> Outcome {
    let text = "template <class... T> __global__ void k(T *...) {}
        template __global__ void k(double *, float *, int *);";
    let k = load_build(hip(text))?.kernel("k")?;
    assert!(takes_buffer::<f64>(&k, 0) && takes_buffer::<f32>(&k, 1) && takes_buffer::<i32>(&k, 2));
    Ok(())
}
