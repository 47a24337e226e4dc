//! Kernels that are ready to launch.

use std::fmt;
use std::sync::Arc;

use super::Executable;
use crate::launch::Plan;
use crate::sync::Usage;
use crate::{Address, Global, Result};

/// A kernel of an [`Executable`], which it keeps loaded. Clones are cheap.
///
/// ```
/// # let program = samples::program();
/// let kernel = program.kernel("saxpy")?;
/// assert_eq!(kernel.metadata().explicit_arguments().count(), 3);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel {
    pub(super) executable: Executable,
    pub(super) module: usize,
    pub(super) plan: Arc<Plan>,
}

impl Kernel {
    /// The name, without `.kd`.
    pub fn name(&self) -> &str {
        self.plan.metadata.name()
    }

    /// The kernel's arguments, registers, memory and limits.
    pub fn metadata(&self) -> &amdgpu_code_object::Kernel<'static> {
        &self.plan.metadata
    }

    /// The executable that the kernel belongs to.
    pub fn executable(&self) -> &Executable {
        &self.executable
    }

    /// Finds a global variable in the kernel's own code object.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchGlobal`](crate::Error::NoSuchGlobal), or an error of the runtime.
    pub fn global(&self, name: &str) -> Result<Global> {
        self.executable.global_in(self.module, name)
    }

    /// The address of the kernel's descriptor: a dispatch packet's `kernel_object`.
    pub fn address(&self) -> Address {
        Address::new(self.plan.object)
    }

    /// Whether the compiler could not bound the kernel's stack, as with recursion.
    /// See [`Launch::stack_size`](crate::Launch::stack_size).
    pub fn uses_dynamic_stack(&self) -> bool {
        self.plan.dynamic_stack
    }

    #[inline]
    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    #[inline]
    pub(crate) fn usage(&self) -> &Usage {
        &self.executable.0.usage
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.name())
            .field("executable", &self.executable)
            .finish()
    }
}
