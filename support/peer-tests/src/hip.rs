//! Just enough of AMD's HIP runtime to launch a kernel.
//!
//! The library is opened at run time from `TEST_HIP_LIBRARY`. Nothing is ever freed.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::ptr::{self, null_mut};

use anyhow::{Context, Result};
use libloading::Library;

use crate::call::{call, check};

type Handle = *mut c_void;
type Parameters = *mut *mut c_void;

#[rustfmt::skip]
type ModuleLaunch = unsafe extern "C" fn(
    Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, Parameters, Parameters,
) -> c_int;

#[rustfmt::skip]
type ExtModuleLaunch = unsafe extern "C" fn(
    Handle, u32, u32, u32, u32, u32, u32, usize, Handle, Parameters, Parameters, Handle, Handle, u32,
) -> c_int;

/// ROCm 6.0 exports it only under its C++ name.
const OLD_EXT_MODULE_LAUNCH: &str = "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j";

/// The HIP runtime, with one stream on its first GPU.
#[derive(Debug)]
pub struct Hip {
    library: &'static Library,
    stream: Handle,
    module_launch: ModuleLaunch,
    ext_module_launch: ExtModuleLaunch,
    graph_launch: unsafe extern "C" fn(Handle, Handle) -> c_int,
}

/// A kernel that HIP has loaded.
#[derive(Clone, Copy, Debug)]
pub struct Function(Handle);

/// Launches that HIP has captured, ready to run.
#[derive(Clone, Copy, Debug)]
pub struct Graph(Handle);

/// The size of a launch.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// Whole groups along each axis, for `hipModuleLaunchKernel`.
    Groups([u32; 3]),
    /// Work-items along each axis, for `hipExtModuleLaunchKernel`.
    Items([u32; 3]),
}

/// A kernel argument, as HIP takes it: the address of its value.
pub fn argument<T>(value: &T) -> *mut c_void {
    ptr::from_ref(value).cast_mut().cast()
}

impl Hip {
    /// Opens the runtime and creates the stream.
    pub fn open() -> Result<Self> {
        Self::open_on(0)
    }

    /// The same, for this thread to use the GPU with that index.
    pub fn open_on(device: usize) -> Result<Self> {
        const NON_BLOCKING: c_uint = 1;
        let path = std::env::var_os("TEST_HIP_LIBRARY")
            .context("no HIP runtime: run this through `cargo xtask sim --rocm 6.3.3`")?;
        let mut stream = null_mut();
        // SAFETY: the variable names AMD's HIP runtime, whose prototypes these are. It stays loaded.
        unsafe {
            let library = &*Box::leak(Box::new(Library::new(path)?));
            call!(library, hipSetDevice(device as c_int => c_int));
            call!(library, hipStreamCreateWithFlags(&mut stream => *mut Handle, NON_BLOCKING => c_uint));
            Ok(Self {
                library,
                stream,
                module_launch: *library.get("hipModuleLaunchKernel")?,
                ext_module_launch: *(library.get("hipExtModuleLaunchKernel"))
                    .or_else(|_| library.get(OLD_EXT_MODULE_LAUNCH))?,
                graph_launch: *library.get("hipGraphLaunch")?,
            })
        }
    }

    /// Loads a code object and finds a kernel in it.
    ///
    /// # Safety
    /// `image` must be a well-formed code object.
    pub unsafe fn load(&self, image: &[u8], name: &str) -> Result<Function> {
        let (image, name) = (image.to_vec().leak().as_ptr(), CString::new(name)?);
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: these are the prototypes, and the image outlives the module.
        unsafe {
            call!(self.library, hipModuleLoadData(&mut module => *mut Handle, image => *const u8));
            call!(self.library, hipModuleGetFunction(
                &mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char
            ));
        }
        Ok(Function(function))
    }

    /// Allocates device memory, and returns its address.
    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: this is the prototype, on a 64-bit machine.
        unsafe { call!(self.library, hipMalloc(&mut address => *mut u64, bytes => usize)) };
        Ok(address)
    }

    /// Launches a kernel on the stream.
    ///
    /// # Safety
    /// There must be an [`argument`] of the right type for each parameter, and the kernel must be
    /// harmless to run with them.
    #[inline]
    pub unsafe fn launch(
        &self,
        Function(kernel): Function,
        size: Size,
        [width, height, depth]: [u32; 3],
        dynamic_group_bytes: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let (stream, arguments) = (self.stream, arguments.as_mut_ptr());
        // SAFETY: the handles are live, and the caller vouches for the rest.
        #[rustfmt::skip]
        let status = unsafe {
            match size {
                Size::Groups([x, y, z]) => (self.module_launch)(
                    kernel, x, y, z, width, height, depth, dynamic_group_bytes,
                    stream, arguments, null_mut(),
                ),
                Size::Items([x, y, z]) => (self.ext_module_launch)(
                    kernel, x, y, z, width, height, depth, dynamic_group_bytes as usize,
                    stream, arguments, null_mut(), null_mut(), null_mut(), 0,
                ),
            }
        };
        check("a launch", status)
    }

    /// Launches `groups` work-groups of `size` work-items that can wait for each other.
    ///
    /// # Safety
    /// As for [`Hip::launch`].
    pub unsafe fn launch_cooperative(
        &self,
        Function(kernel): Function,
        groups: u32,
        size: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        // SAFETY: this is the prototype, the handles are live, and the caller vouches for the rest.
        unsafe {
            call!(self.library, hipModuleLaunchCooperativeKernel(
                kernel => Handle, groups => u32, 1 => u32, 1 => u32, size => u32, 1 => u32, 1 => u32,
                0 => u32, self.stream => Handle, arguments.as_mut_ptr() => Parameters
            ));
        }
        Ok(())
    }

    /// The stream, as an argument for [`Hip::call`].
    pub fn stream(&self) -> u64 {
        self.stream.expose_provenance() as u64
    }

    /// Calls any function whose parameters, up to eight, are all integers or pointers.
    ///
    /// # Safety
    /// The arguments must meet that function's conditions.
    pub unsafe fn call(&self, name: &str, arguments: &[u64]) -> Result<()> {
        type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> c_int;
        let mut all = [0; 8];
        all[..arguments.len()].copy_from_slice(arguments);
        let [a, b, c, d, e, f, g, h] = all;
        // SAFETY: on x86-64 each such argument has a slot of 64 bits, and extra ones are ignored.
        check(name, unsafe {
            self.library.get::<Function>(name)?(a, b, c, d, e, f, g, h)
        })
    }

    /// Captures what `launches` puts on the stream, in place of running it.
    pub fn capture(&self, launches: impl FnOnce() -> Result<()>) -> Result<Graph> {
        const GLOBAL_MODE: c_int = 0;
        let (library, mut graph, mut ready) = (self.library, null_mut(), null_mut());
        // SAFETY: this is the prototype, and the stream is live.
        unsafe {
            call!(library, hipStreamBeginCapture(self.stream => Handle, GLOBAL_MODE => c_int))
        };
        launches()?;
        // SAFETY: these are the prototypes, and the log and the failed node are optional.
        unsafe {
            call!(library, hipStreamEndCapture(self.stream => Handle, &mut graph => *mut Handle));
            call!(library, hipGraphInstantiate(
                &mut ready => *mut Handle, graph => Handle,
                null_mut() => *mut Handle, null_mut() => *mut c_char, 0 => usize
            ));
        }
        Ok(Graph(ready))
    }

    /// Launches a graph on the stream.
    ///
    /// # Safety
    /// Its launches must be harmless to run again.
    #[inline]
    pub unsafe fn replay(&self, Graph(graph): Graph) -> Result<()> {
        // SAFETY: the handles are live, and the caller vouches for the rest.
        check("hipGraphLaunch", unsafe {
            (self.graph_launch)(graph, self.stream)
        })
    }

    /// Waits for the stream's work.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: this is the prototype, and the stream is live.
        unsafe { call!(self.library, hipStreamSynchronize(self.stream => Handle)) };
        Ok(())
    }
}
