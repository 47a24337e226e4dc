//! Describing a launch.

use std::fmt;

use bytemuck::Pod;

use super::dispatch::any::AnyArg;
use super::dispatch::arg::Arguments;
use super::dispatch::arg::{Arg, Both, Indirect, KernelArg, Then, ThenAll};
use super::dispatch::grid::Grid;
use super::dispatch::settings::Settings;
use super::dispatch::submit::dispatch;
use super::error::Result;
use super::executable::kernel::Kernel;
use super::memory::buffer::Buffer;
use super::memory::kind::Memory;
use super::queue::Queue;
use super::service::kind::Service;
use super::work::completion::Completion;
use crate::binding::Address;

/// A launch that is being described, from [`Queue::launch`].
///
/// Nothing is checked or reserved until [`submit`](Launch::submit), so it can be dropped at any
/// point. It borrows its buffers only until then.
///
/// ```
/// # let (gpu, queue, saxpy) = (samples::gpu(), samples::queue(), &samples::kernel("saxpy"));
/// // kernel void saxpy(float a, global const float *x, global float *y)
/// let (x, mut y) = (gpu.upload(&[1.0f32; 256])?, gpu.zeroed::<f32>(256)?);
/// let launch = queue.launch(saxpy).grid(hsa::Grid::covering(256, 64)?);
/// // SAFETY: each of the 256 work-items touches one element of `x` and of `y`.
/// unsafe { launch.arg(2.0f32).arg(&x).arg(&mut y).submit() }?;
/// assert_eq!(y.to_vec()?, [2.0; 256]); // waits for the launch
/// # Ok::<(), hsa::Error>(())
/// ```
#[must_use = "a launch does nothing until it is submitted"]
pub struct Launch<'a, A = ()> {
    pub(crate) queue: &'a Queue,
    pub(crate) kernel: &'a Kernel,
    pub(crate) settings: Settings,
    pub(crate) args: A,
}

/// # Launches
impl Queue {
    /// Returns a builder for a launch of `kernel`. Give it a grid and arguments, and then call
    /// [`Launch::submit`].
    #[inline]
    pub fn launch<'a>(&'a self, kernel: &'a Kernel) -> Launch<'a> {
        Launch {
            queue: self,
            kernel,
            settings: Settings::default(),
            args: (),
        }
    }
}

impl<'a, A: Arguments> Launch<'a, A> {
    /// Sets the work-items to run. Every launch needs this.
    #[inline]
    pub fn grid(mut self, grid: Grid) -> Self {
        self.settings.grid = Some(grid);
        self
    }

    /// Sets what OpenCL's `get_global_id` adds along each axis. Other languages ignore it.
    #[inline]
    pub fn global_offset(mut self, offset: [u64; 3]) -> Self {
        self.settings.global_offset = offset;
        self
    }

    /// Gives each work-group this much LDS after the kernel's own, for HIP's `extern __shared__`.
    #[inline]
    #[doc(alias = "sharedMemBytes")]
    pub fn dynamic_group_memory(mut self, bytes: usize) -> Self {
        self.settings.dynamic_group_memory = bytes;
        self
    }

    /// Sets each work-item's stack, if the kernel [has a dynamic one](Kernel::uses_dynamic_stack).
    /// The default is 1 KiB, and it is never less than the kernel's fixed part.
    #[inline]
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.settings.stack = Some(bytes);
        self
    }

    /// Passes your own `printf` buffer, hostcall buffer or heap, in place of the one that this crate
    /// provides. [`Address::NULL`] suits a service that the kernel declares but never uses.
    #[inline]
    pub fn service(mut self, service: Service, address: Address) -> Self {
        self.settings.services[service as usize] = Some(address);
        self
    }

    /// Adds the next argument. [`KernelArg`] lists what can be passed.
    #[inline]
    #[doc(alias = "clSetKernelArg")]
    pub fn arg<T: KernelArg>(self, arg: T) -> Launch<'a, impl Arguments + use<A, T>> {
        self.with(|args| Then(args, arg))
    }

    /// Adds any number of arguments, such as a list of [`AnyArg`] made at run time.
    #[inline]
    pub fn args<'b, T: KernelArg>(
        self,
        more: &'b mut [T],
    ) -> Launch<'a, impl Arguments + use<'b, A, T>> {
        self.with(|args| ThenAll(args, more))
    }

    /// Adds a tuple of up to 16 arguments. A chain of over a hundred calls of [`arg`](Launch::arg)
    /// passes the compiler's recursion limit, and this shortens it.
    #[inline]
    pub fn arg_tuple<T: Arguments>(self, tuple: T) -> Launch<'a, impl Arguments + use<A, T>> {
        self.with(|args| Both(args, tuple))
    }

    /// Gives all the explicit arguments as one block, laid out as the kernel's metadata says. It
    /// may end in the padding that a C structure of them would have.
    ///
    /// Only its size is checked. Declare each buffer that it points into with
    /// [`reads`](Launch::reads), [`writes`](Launch::writes) or [`AnyArg::indirect`]. A `__local`
    /// pointer in it is an offset into [`dynamic_group_memory`](Launch::dynamic_group_memory),
    /// counted from the start of the kernel's own group memory.
    #[inline]
    #[doc(alias = "HIP_LAUNCH_PARAM_BUFFER_POINTER")]
    pub fn packed<'b>(self, block: &'b [u8]) -> Launch<'a, impl Arguments + use<'b, A>> {
        self.with(|args| Then(args, AnyArg::new(Arg::Packed(block))))
    }

    /// Declares that the kernel reads `buffer` through an [`Address`], perhaps within a structure.
    /// The buffer is then checked, ordered and kept alive as if it were an argument.
    #[inline]
    pub fn reads<'b, T: Pod, M: Memory>(
        self,
        buffer: &'b Buffer<T, M>,
    ) -> Launch<'a, impl Arguments + use<'b, A, T, M>> {
        self.with(|args| Then(args, Indirect::Read(&buffer.storage)))
    }

    /// Like [`Launch::reads`], for a buffer that the kernel may write.
    #[inline]
    pub fn writes<'b, T: Pod, M: Memory>(
        self,
        buffer: &'b mut Buffer<T, M>,
    ) -> Launch<'a, impl Arguments + use<'b, A, T, M>> {
        self.with(|args| Then(args, Indirect::Write(&mut buffer.storage)))
    }

    #[inline]
    fn with<B>(self, extend: impl FnOnce(A) -> B) -> Launch<'a, B> {
        Launch {
            queue: self.queue,
            kernel: self.kernel,
            settings: self.settings,
            args: extend(self.args),
        }
    }

    /// Checks the launch against the kernel's metadata and the GPU's limits, and submits it.
    ///
    /// It runs after the queue's earlier packets, and after any other work that conflicts with it
    /// over a buffer. This blocks only while the queue is full. An empty grid runs nothing, and
    /// gives the completion of [`Queue::flush`].
    ///
    /// # Errors
    ///
    /// Nothing is submitted if this fails.
    ///
    /// - [`Error::Argument`](crate::Error::Argument) if one argument does not suit the kernel;
    ///   [`ArgumentProblem`](crate::ArgumentProblem) lists the causes.
    /// - [`Error::Launch`](crate::Error::Launch) for a wrong grid, number of arguments, amount of
    ///   LDS or GPU; [`LaunchProblem`](crate::LaunchProblem) lists the causes.
    /// - [`Error::Fault`](crate::Error::Fault) if an earlier kernel has stopped this queue, or
    ///   another queue that was using one of the buffers.
    ///
    /// A failure of the kernel itself is reported by a later wait.
    ///
    /// # Safety
    ///
    /// A kernel can touch any memory that its GPU has mapped, which includes host memory. With
    /// these arguments and this grid it must:
    ///
    /// - stay within the buffers passed, its executable's globals, and its LDS and scratch;
    /// - write a buffer that was passed as shared only through an argument that is not `const`, and
    ///   only if the host is not reading it and holds no slice of it;
    /// - use an [`Address`] only if its buffer is also an argument, or given to
    ///   [`reads`](Launch::reads) or [`writes`](Launch::writes), or if you keep that memory valid
    ///   and free of races until the launch has finished, and for ever if it fails;
    /// - not use a service that is null, and use a block from `malloc` only until it is freed.
    ///
    /// That must hold for whatever its buffers and globals contain when it runs. Any holder of
    /// the executable can write a [`Global`](crate::Global), even while the kernel runs.
    #[inline(always)]
    #[doc(alias("hipModuleLaunchKernel", "hipLaunchKernel", "clEnqueueNDRangeKernel"))]
    pub unsafe fn submit(self) -> Result<Completion> {
        // Borrowing the arguments within `self` would keep the settings in memory too.
        let Self {
            queue,
            kernel,
            settings,
            mut args,
        } = self;
        let (plan, code) = (kernel.plan(), kernel.usage());
        // SAFETY: the caller vouches for the kernel.
        unsafe { dispatch(queue, plan, code, &settings, &mut args) }
    }
}

impl<A> fmt::Debug for Launch<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch")
            .field("kernel", &self.kernel.name())
            .field("grid", &self.settings.grid)
            .finish_non_exhaustive()
    }
}
