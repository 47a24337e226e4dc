//! The services that kernels can declare.

use std::fmt;

/// Something that the host provides to kernels through a hidden argument.
///
/// A kernel whose metadata declares a service gets it automatically, unless
/// [`Launch::service`](crate::Launch::service) supplies another address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Service {
    /// The buffer of OpenCL's `printf`, and of HIP's with `-mprintf-kind=buffered`.
    Printf,
    /// The buffer through which HIP's `printf`, `assert` and `malloc` call the host.
    Hostcall,
    /// The heap of device-side `malloc`.
    Heap,
    /// The state of `grid.sync()`, for a [cooperative](crate::Kernel::cooperative) kernel. With your
    /// own, the launch still waits for its turn, and one that needs the hardware's barrier is refused.
    GridSync,
}

/// Shows the hidden argument's name in the metadata.
impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Printf => "hidden_printf_buffer",
            Self::Hostcall => "hidden_hostcall_buffer",
            Self::Heap => "hidden_heap_v1",
            Self::GridSync => "hidden_multigrid_sync_arg",
        })
    }
}
