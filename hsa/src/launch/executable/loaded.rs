//! Executables: the modules of one file, on one GPU.

use std::fmt;
use std::sync::Arc;

use amdgpu_code_object::{Metadata, TargetId, names};
use hsa_sys::hsa_executable_t;

use super::module::{Module, Resident, Site, unload};
use crate::binding::{Agent, Symbol};
use crate::common::iterate::closure_iterators;
use crate::launch::error::{Error, Result};

/// A code object or a whole HIP library that is loaded on one GPU, from [`Agent::load`].
///
/// Clones are the same executable, and its [`Kernel`](crate::Kernel)s and [`Global`](crate::Global)s keep it loaded. When all of
/// those have been dropped and its last launch has finished, its fini kernels (the destructors of
/// its globals) run, and it is unloaded. Dropping does not wait for that.
///
/// # Examples
///
/// ```standalone_crate
/// # let _folder = samples::file("saxpy.co", samples::code());
/// let gpu = hsa::Runtime::get()?.first_gpu()?;
/// let code = std::fs::read("saxpy.co")?;
/// // SAFETY: we built that file, and it has no init kernel.
/// let program = unsafe { gpu.load(&code) }?;
/// let saxpy = program.kernel("saxpy")?;
/// assert_eq!(saxpy.name(), "saxpy");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias = "hipModule_t")]
#[doc(alias = "hipModuleUnload", alias = "cl_program")]
pub struct Executable(pub(super) Arc<Loaded>);

pub(super) struct Loaded {
    pub(super) site: Site,
    /// The metadata of the first module, with the kernels of the other modules added.
    pub(super) metadata: Metadata<'static>,
    /// Finds those kernels by their C++ names.
    pub(super) names: names::Index,
    /// One for each code object. The first is always on the GPU.
    pub(super) modules: Vec<Module>,
}

impl Executable {
    /// The native handle, valid while the executable is loaded. A library has one for each code
    /// object, and this is the first.
    pub fn as_raw(&self) -> hsa_executable_t {
        let first = self.0.modules[0].resident.get();
        first.map(|first| first.native.as_raw()).unwrap_or_default()
    }

    /// The GPU that the code is loaded on.
    pub fn agent(&self) -> Agent {
        self.0.site.gpu
    }

    /// The target of the code object that was chosen, or of a library's first.
    pub fn target(&self) -> &TargetId {
        &self.0.modules[0].target
    }

    /// The description of the kernels: for a library, of those in all its code objects.
    pub fn metadata(&self) -> &Metadata<'static> {
        &self.0.metadata
    }

    /// The exported kernels and variables, in no particular order.
    ///
    /// In a library, this loads every code object. To list only kernels, [`Executable::metadata`]
    /// is much cheaper.
    ///
    /// # Errors
    ///
    /// An error of [`Loader::load`](crate::Loader::load) if a code object fails to load.
    pub fn symbols(&self) -> Result<impl Iterator<Item = Symbol<'_>>> {
        let mut symbols = Vec::new();
        for module in 0..self.0.modules.len() {
            symbols.extend(self.0.load(module)?.native.symbols(self.agent())?);
        }
        Ok(symbols.into_iter())
    }

    closure_iterators!(symbol: Symbol<'_>, symbols, Error);
}

impl Loaded {
    /// Puts a module on the GPU, unless it is there.
    pub(super) fn load(&self, module: usize) -> Result<&Resident> {
        let module = &self.modules[module];
        module.load(&self.site, &self.metadata.kernels()[module.kernels.clone()])
    }
}

/// Never blocks. If launches still run the code, it is unloaded when the last of them ends.
impl Drop for Loaded {
    fn drop(&mut self) {
        let resident = Vec::from_iter(
            self.modules
                .iter_mut()
                .filter_map(|module| module.resident.take()),
        );
        let (gpu, externals) = (self.site.gpu, std::mem::take(&mut self.site.externals));
        self.site
            .usage
            .after_all(move || unload(gpu, resident, externals));
    }
}

impl fmt::Debug for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executable")
            .field("gpu", &self.0.site.gpu)
            .field("target", self.target())
            .finish_non_exhaustive()
    }
}
