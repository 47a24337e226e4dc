//! A program that is linked to HIP and knows nothing of this project. `release-check` runs it.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

type Handle = *mut c_void;

#[link(name = "amdhip64")]
#[link(name = "hiprtc")]
unsafe extern "C" {
    fn hiprtcCreateProgram(
        program: &mut Handle,
        source: *const c_char,
        name: *const c_char,
        headers: i32,
        texts: *const c_void,
        names: *const c_void,
    ) -> i32;
    fn hiprtcCompileProgram(program: Handle, count: i32, options: *const c_void) -> i32;
    fn hiprtcGetCodeSize(program: Handle, size: &mut usize) -> i32;
    fn hiprtcGetCode(program: Handle, code: *mut u8) -> i32;
    fn hipModuleLoadData(module: &mut Handle, code: *const u8) -> i32;
    fn hipModuleGetFunction(kernel: &mut Handle, module: Handle, name: *const c_char) -> i32;
    fn hipMalloc(pointer: &mut Handle, size: usize) -> i32;
    fn hipMemcpyDtoH(to: *mut u32, from: Handle, size: usize) -> i32;
    fn hipModuleLaunchKernel(
        kernel: Handle,
        groups_x: u32,
        groups_y: u32,
        groups_z: u32,
        items_x: u32,
        items_y: u32,
        items_z: u32,
        lds_bytes: u32,
        stream: Handle,
        arguments: *const &Handle,
        extra: *const c_void,
    ) -> i32;
}

fn main() {
    let source = cr#"extern "C" __global__ void squares(unsigned *out) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        out[i] = i * i;
    }"#;
    let (source, name) = (source.as_ptr(), c"squares".as_ptr());
    let [mut program, mut module, mut kernel, mut buffer, stream] = [null_mut(); 5];
    let (mut size, mut squares, none) = (0, [0; 256], null());
    let ok = |status| assert_eq!(status, 0);
    // SAFETY: these are HIP's prototypes, and each buffer has the size that it is used with.
    unsafe {
        ok(hiprtcCreateProgram(
            &mut program,
            source,
            name,
            0,
            none,
            none,
        ));
        ok(hiprtcCompileProgram(program, 0, none));
        ok(hiprtcGetCodeSize(program, &mut size));
        let mut code = vec![0; size];
        ok(hiprtcGetCode(program, code.as_mut_ptr()));
        ok(hipModuleLoadData(&mut module, code.as_ptr()));
        ok(hipModuleGetFunction(&mut kernel, module, name));
        ok(hipMalloc(&mut buffer, 1024));
        ok(hipModuleLaunchKernel(
            kernel, 4, 1, 1, 64, 1, 1, 0, stream, &&buffer, none,
        ));
        ok(hipMemcpyDtoH(squares.as_mut_ptr(), buffer, 1024));
    }
    assert_eq!(squares, std::array::from_fn(|i| (i * i) as u32));
}
