//! Builds and launches with AMD's OpenCL runtime, so that we do not only agree with ourselves.
//!
//! Nothing is ever released.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;
use piglit::{Case, Kind, Program};

use crate::Launcher;

/// A `cl_context`, `cl_mem` and so on. OpenCL's objects may be used from any thread.
type Handle = usize;

/// Calls a function that returns a status. The types must be those of its prototype.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($type),*) -> i32>(stringify!($name))?;
        let status = function($($argument),*);
        ensure!(status == 0, "{} failed with {status}", stringify!($name));
    }};
}

/// Likewise for a function that returns an object, and takes the status's address last.
macro_rules! create {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = unsafe extern "C" fn($($type,)* *mut i32) -> Handle;
        let mut status = 0;
        let object = $library.get::<Function>(stringify!($name))?($($argument,)* &mut status);
        ensure!(status == 0, "{} failed with {status}", stringify!($name));
        object
    }};
}

struct OpenCl {
    library: Library,
    context: Handle,
    queue: Handle,
}

static OPENCL: LazyLock<OpenCl> = LazyLock::new(|| open().unwrap());

fn open() -> Result<OpenCl> {
    const GPU: u64 = 4;
    let path = std::env::var_os("TEST_OPENCL_LIBRARY").context("the release has no OpenCL")?;
    let (mut platform, mut device) = (0, 0);
    // SAFETY: the variable names AMD's OpenCL runtime, whose prototypes these are.
    unsafe {
        let library = Library::new(path)?;
        call!(library, clIcdGetPlatformIDsKHR(
            1 => u32, &mut platform => *mut Handle, null_mut() => *mut u32
        ));
        call!(library, clGetDeviceIDs(
            platform => Handle, GPU => u64, 1 => u32, &mut device => *mut Handle,
            null_mut() => *mut u32
        ));
        let context = create!(library, clCreateContext(
            null() => *const isize, 1 => u32, &device => *const Handle, 0 => usize, 0 => usize
        ));
        let queue = create!(library, clCreateCommandQueue(
            context => Handle, device => Handle, 0 => u64
        ));
        Ok(OpenCl {
            library,
            context,
            queue,
        })
    }
}

pub fn build(program: &Program) -> Result<Launcher> {
    let cl = &*OPENCL;
    let source = CString::new(&*program.source)?;
    // It takes only the options of the OpenCL specification and its own.
    let options = program.options.join(" ").replace("-Wno", "-Wf,-Wno");
    let options = CString::new(options)?;
    // SAFETY: these are the prototypes, and the strings outlive the calls.
    let program = unsafe {
        let program = create!(cl.library, clCreateProgramWithSource(
            cl.context => Handle, 1 => u32, &source.as_ptr() => *const *const c_char,
            null() => *const usize
        ));
        call!(cl.library, clBuildProgram(
            program => Handle, 0 => u32, null() => *const Handle,
            options.as_ptr() => *const c_char, 0 => usize, 0 => usize
        ));
        program
    };
    Ok(Box::new(move |case| launch(cl, program, case)))
}

fn launch(cl: &OpenCl, program: Handle, case: &Case) -> Result<Vec<Vec<u8>>> {
    const COPY_HOST_PTR: u64 = 1 << 5;
    const BLOCKING: u32 = 1;
    let name = CString::new(&*case.kernel)?;
    let mut contents: Vec<_> = case.arguments.iter().map(|it| it.input.clone()).collect();
    let mut buffers = Vec::new();
    // SAFETY: these are the prototypes, each pointer covers the size that goes with it, and the
    // reads block. Piglit's kernels stay within their buffers.
    unsafe {
        let kernel = create!(cl.library, clCreateKernel(
            program => Handle, name.as_ptr() => *const c_char
        ));
        for (index, argument) in case.arguments.iter().enumerate() {
            let (size, data) = (argument.input.len(), argument.input.as_ptr());
            let buffer: Handle;
            let (size, value) = match argument.kind {
                Kind::Value => (size, data),
                Kind::Local => (size, null()),
                Kind::Buffer => {
                    buffer = create!(cl.library, clCreateBuffer(
                        cl.context => Handle, COPY_HOST_PTR => u64, size => usize, data => *const u8
                    ));
                    buffers.push((index, buffer));
                    (size_of::<Handle>(), (&raw const buffer).cast())
                }
                Kind::Image | Kind::Sampler => bail!("no images"),
            };
            call!(cl.library, clSetKernelArg(
                kernel => Handle, index as u32 => u32, size => usize, value => *const u8
            ));
        }
        call!(cl.library, clEnqueueNDRangeKernel(
            cl.queue => Handle, kernel => Handle, case.global_size.len() as u32 => u32,
            case.global_offset.as_ptr() => *const usize, case.global_size.as_ptr() => *const usize,
            case.local_size.as_deref().map_or(null(), <[_]>::as_ptr) => *const usize,
            0 => u32, null() => *const Handle, null_mut() => *mut Handle
        ));
        for (index, buffer) in buffers {
            let found = &mut contents[index];
            call!(cl.library, clEnqueueReadBuffer(
                cl.queue => Handle, buffer => Handle, BLOCKING => u32, 0 => usize,
                found.len() => usize, found.as_mut_ptr().cast() => *mut c_void,
                0 => u32, null() => *const Handle, null_mut() => *mut Handle
            ));
        }
    }
    Ok(contents)
}
