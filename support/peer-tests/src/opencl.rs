//! Just enough of AMD's OpenCL runtime to build and launch a kernel.
//!
//! The library is opened at run time from `TEST_OPENCL_LIBRARY`. Nothing is ever released.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use libloading::Library;

use crate::call::{call, check};

/// A `cl_context`, `cl_mem` and so on. OpenCL's objects may be used from any thread.
type Handle = usize;

/// Like [`call`], for a function that returns an object and takes the status's address last.
macro_rules! create {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = unsafe extern "C" fn($($type,)* *mut i32) -> Handle;
        let mut status = 0;
        let object = $library.get::<Function>(stringify!($name))?($($argument,)* &mut status);
        check(stringify!($name), status)?;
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

/// A kernel argument. Buffers and images hold the kernel's results after a launch.
#[derive(Debug)]
pub enum Argument {
    /// The bytes of a value.
    Value(Vec<u8>),
    /// This many bytes of local memory.
    Local(usize),
    /// The contents of a buffer.
    Buffer(Vec<u8>),
    /// A 2D image. It is made over a buffer, so that it lies in rows, which the emulator needs.
    Image {
        /// A `cl_channel_order` and a `cl_channel_type`.
        format: [u32; 2],
        /// The width and the height.
        size: [usize; 2],
        /// Row after row, with no gaps.
        pixels: Vec<u8>,
    },
    /// Whether coordinates are normalised, a `cl_addressing_mode` and a `cl_filter_mode`.
    Sampler([u32; 3]),
}

/// The work-items of a launch along each axis.
#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    /// The first ID.
    pub offset: &'a [usize],
    /// How many there are.
    pub global: &'a [usize],
    /// How many a work-group has, unless the runtime is to choose.
    pub local: Option<&'a [usize]>,
}

/// A program that AMD's runtime has built for its first GPU.
#[derive(Clone, Copy, Debug)]
pub struct Program(Handle);

/// Rows of an image over a buffer are padded to a multiple of this many pixels.
const PITCH_ALIGN: usize = 256;

impl Program {
    /// Builds OpenCL C with options that are separated by spaces.
    pub fn build(source: &str, options: &str) -> Result<Self> {
        let (cl, source, options) = (&*OPENCL, CString::new(source)?, CString::new(options)?);
        // SAFETY: these are the prototypes, and the strings outlive the calls.
        unsafe {
            let program = create!(cl.library, clCreateProgramWithSource(
                cl.context => Handle, 1 => u32, &source.as_ptr() => *const *const c_char,
                null() => *const usize
            ));
            call!(cl.library, clBuildProgram(
                program => Handle, 0 => u32, null() => *const Handle,
                options.as_ptr() => *const c_char, 0 => usize, 0 => usize
            ));
            Ok(Self(program))
        }
    }

    /// Launches a kernel, and waits for it.
    ///
    /// # Safety
    /// The kernel must be harmless to run with these arguments, and the range's lists as long as
    /// each other.
    pub unsafe fn launch(
        self,
        name: &str,
        range: Range<'_>,
        arguments: &mut [Argument],
    ) -> Result<()> {
        let (cl, name, mut buffers) = (&*OPENCL, CString::new(name)?, Vec::new());
        // SAFETY: these are the prototypes, each pointer covers the size that goes with it, and the
        // caller vouches for the rest.
        unsafe {
            let kernel = create!(cl.library, clCreateKernel(
                self.0 => Handle, name.as_ptr() => *const c_char
            ));
            for (index, argument) in arguments.iter().enumerate() {
                let (object, buffer) = cl.create(argument)?;
                buffers.push(buffer);
                let (size, value) = match argument {
                    Argument::Value(bytes) => (bytes.len(), bytes.as_ptr()),
                    Argument::Local(size) => (*size, null()),
                    _ => (size_of::<Handle>(), (&raw const object).cast()),
                };
                call!(cl.library, clSetKernelArg(
                    kernel => Handle, index as u32 => u32, size => usize, value => *const u8
                ));
            }
            call!(cl.library, clEnqueueNDRangeKernel(
                cl.queue => Handle, kernel => Handle, range.global.len() as u32 => u32,
                range.offset.as_ptr() => *const usize, range.global.as_ptr() => *const usize,
                range.local.map_or(null(), <[_]>::as_ptr) => *const usize,
                0 => u32, null() => *const Handle, null_mut() => *mut Handle
            ));
            call!(cl.library, clFinish(cl.queue => Handle));
        }
        for (argument, buffer) in arguments.iter_mut().zip(buffers) {
            match argument {
                Argument::Buffer(bytes) => cl.read(buffer, 0, bytes)?,
                Argument::Image { size, pixels, .. } => {
                    let (row, pitch) = row_and_pitch(*size, pixels);
                    for (index, row) in pixels.chunks_mut(row).enumerate() {
                        cl.read(buffer, index * pitch, row)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn row_and_pitch([width, height]: [usize; 2], pixels: &[u8]) -> (usize, usize) {
    let row = pixels.len() / height;
    (row, row / width * width.next_multiple_of(PITCH_ALIGN))
}

impl OpenCl {
    /// The object that the kernel gets, and the buffer that has its contents. Either may be null.
    fn create(&self, argument: &Argument) -> Result<(Handle, Handle)> {
        const IMAGE_2D: usize = 0x10f1;
        Ok(match argument {
            Argument::Value(_) | Argument::Local(_) => (0, 0),
            Argument::Buffer(bytes) => self.buffer(bytes).map(|buffer| (buffer, buffer))?,
            Argument::Image {
                format,
                size,
                pixels,
            } => {
                let (row, pitch) = row_and_pitch(*size, pixels);
                let pad = |pixels: &[u8]| [pixels, &vec![0; pitch - row]].concat();
                let buffer = self.buffer(&Vec::from_iter(pixels.chunks(row).flat_map(pad)))?;
                let description = [IMAGE_2D, size[0], size[1], 0, 0, pitch, 0, 0, buffer];
                // SAFETY: this is the prototype, and the words are those of a `cl_image_desc`.
                let image = unsafe {
                    create!(self.library, clCreateImage(
                        self.context => Handle, 0 => u64, format => *const [u32; 2],
                        &description => *const [usize; 9], 0 => usize
                    ))
                };
                (image, buffer)
            }
            &Argument::Sampler([normalized, addressing, filter]) => {
                // SAFETY: this is the prototype.
                let sampler = unsafe {
                    create!(self.library, clCreateSampler(
                        self.context => Handle, normalized => u32, addressing => u32, filter => u32
                    ))
                };
                (sampler, 0)
            }
        })
    }

    fn buffer(&self, bytes: &[u8]) -> Result<Handle> {
        const COPY_HOST_PTR: u64 = 1 << 5;
        // SAFETY: this is the prototype, and the bytes are copied.
        Ok(unsafe {
            create!(self.library, clCreateBuffer(
                self.context => Handle, COPY_HOST_PTR => u64, bytes.len() => usize,
                bytes.as_ptr() => *const u8
            ))
        })
    }

    fn read(&self, buffer: Handle, offset: usize, out: &mut [u8]) -> Result<()> {
        const BLOCKING: u32 = 1;
        // SAFETY: this is the prototype, and the read ends before the call does.
        unsafe {
            call!(self.library, clEnqueueReadBuffer(
                self.queue => Handle, buffer => Handle, BLOCKING => u32, offset => usize,
                out.len() => usize, out.as_mut_ptr().cast() => *mut c_void,
                0 => u32, null() => *const Handle, null_mut() => *mut Handle
            ));
        }
        Ok(())
    }
}
