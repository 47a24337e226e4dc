//! Code that is loaded on a GPU.

mod aligned;
mod global;
mod kernel;
mod loader;
mod module;
mod native;
mod select;
mod symbol;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use amdgpu_code_object::{Metadata, TargetId, names};
use hsa_sys::hsa_executable_t;

pub use global::Global;
pub use kernel::Kernel;
pub use loader::Loader;
use module::Module;
use native::External;
pub use symbol::{Symbol, SymbolKind};

use crate::callback::closure_iterators;
use crate::launch::Limits;
use crate::sync::Usage;
use crate::{Agent, Error, LaunchProblem, Result, process};

/// A code object or a whole HIP library that is loaded on one GPU, from [`Agent::load`].
///
/// Clones are the same executable, and its [`Kernel`]s and [`Global`]s keep it loaded. When all of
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
#[doc(alias = "hsa_executable_t", alias = "hsa_executable_destroy")]
#[doc(alias = "hsa_code_object_reader_destroy", alias = "hipModule_t")]
#[doc(alias = "hipModuleUnload", alias = "cl_program")]
pub struct Executable(Arc<Loaded>);

struct Loaded {
    gpu: Agent,
    /// The metadata of the first module, with the kernels of the other modules added.
    metadata: Metadata<'static>,
    /// One for each code object. The first is always on the GPU.
    modules: Vec<Module>,
    externals: Vec<External>,
    limits: Limits,
    /// Launches count as reads, so that they can overlap.
    usage: Usage,
}

impl Executable {
    /// The native handle, valid while the executable is loaded. A library has one for each code
    /// object, and this is the first.
    pub fn as_raw(&self) -> hsa_executable_t {
        let first = self.0.modules[0].resident.get();
        first.map(|first| first.native.raw).unwrap_or_default()
    }

    /// The GPU that the code is loaded on.
    pub fn agent(&self) -> Agent {
        self.0.gpu
    }

    /// The target of the code object that was chosen, or of a library's first.
    pub fn target(&self) -> &TargetId {
        &self.0.modules[0].target
    }

    /// The description of the kernels: for a library, of those in all its code objects.
    pub fn metadata(&self) -> &Metadata<'static> {
        &self.0.metadata
    }

    /// Finds a kernel by name, and prepares it for launching.
    ///
    /// `name` is the kernel's symbol, with or without `.kd`, or its C++ name: `scale`,
    /// `blas::scale<float>` or the whole signature. If several code objects of a library have the
    /// symbol, this gives the first, and [`Executable::kernel_at`] reaches the others.
    ///
    /// In a library, this loads the kernel's code object if it is not on the GPU yet.
    ///
    /// # Errors
    ///
    /// - [`Error::NoSuchKernel`] if no kernel has the name. The error lists those that there are.
    /// - [`Error::AmbiguousKernel`] if a C++ name fits several. The error lists their signatures.
    /// - [`Error::Launch`] if the kernel's metadata is missing, or describes a kernel that this
    ///   crate cannot launch.
    /// - An error of [`Loader::load`] if the code object fails to load.
    #[doc(alias = "hipModuleGetFunction", alias = "clCreateKernel")]
    #[doc(alias = "hsa_executable_get_symbol_by_name")]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let Loaded {
            metadata, modules, ..
        } = &*self.0;
        let all = metadata.kernels();
        if let Some(found) = metadata.kernel(name) {
            let offset = std::ptr::from_ref(found).addr() - all.as_ptr().addr();
            return self.kernel_at(offset / size_of_val(found));
        }
        let symbol = format!("{}.kd", name.strip_suffix(".kd").unwrap_or(name));
        if modules
            .iter()
            .any(|module| module.exports.contains(&symbol))
        {
            return Err(Error::launch(name, LaunchProblem::BadMetadata));
        }
        let mut candidates = BTreeMap::new();
        for (index, kernel) in all.iter().enumerate() {
            if names::matches(kernel.name(), name) {
                candidates
                    .entry(names::signature(kernel.name()))
                    .or_insert(index);
            }
        }
        let only = candidates.values().next().filter(|_| candidates.len() == 1);
        match candidates.get(name).or(only) {
            Some(&index) => self.kernel_at(index),
            None if candidates.is_empty() => Err(Error::NoSuchKernel {
                name: name.into(),
                available: all.iter().map(|kernel| kernel.name().into()).collect(),
            }),
            None => Err(Error::AmbiguousKernel {
                name: name.into(),
                candidates: candidates.into_keys().map(String::from).collect(),
            }),
        }
    }

    /// Like [`Executable::kernel`], for the kernel at this position in [`Executable::metadata`].
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if there are not that many kernels. [`Error::Launch`] and errors of
    /// loading are as for [`Executable::kernel`].
    pub fn kernel_at(&self, index: usize) -> Result<Kernel> {
        let (loaded, all) = (&*self.0, self.0.metadata.kernels());
        let metadata = all.get(index).ok_or(Error::OutOfBounds {
            start: index,
            end: index.saturating_add(1),
            len: all.len(),
        })?;
        let module = (loaded.modules).partition_point(|module| module.kernels.end <= index);
        let plan = loaded.modules[module]
            .load(loaded)?
            .plan(loaded, metadata)?;
        Ok(Kernel {
            executable: self.clone(),
            module,
            plan: Arc::new(plan),
        })
    }

    /// Finds a global variable, or a buffer that was given to [`Loader::define`].
    ///
    /// If several code objects of a library have the name, this gives the first. [`Kernel::global`]
    /// gives the one that a particular kernel uses.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchGlobal`] if no such variable is exported, or an error of [`Loader::load`] if
    /// its code object fails to load.
    #[doc(alias = "hipModuleGetGlobal")]
    pub fn global(&self, name: &str) -> Result<Global> {
        let mut modules = self.0.modules.iter();
        let module = modules.position(|module| module.exports.contains(name));
        self.global_in(module.unwrap_or(0), name)
    }

    fn global_in(&self, module: usize, name: &str) -> Result<Global> {
        let found = match self.0.external(name) {
            Some(external) => (external.owned.as_ref()).map(|(_, size)| (external.address, *size)),
            None => Symbol::find(&self.0.modules[module].load(&self.0)?.native, name)?
                .filter(|symbol| symbol.kind() == SymbolKind::Variable)
                .map(|symbol| (symbol.address(), symbol.size())),
        };
        let name = name.to_owned();
        match found {
            Some((address, size)) => Ok(Global {
                executable: self.clone(),
                name,
                address,
                size,
            }),
            None => Err(Error::NoSuchGlobal { name }),
        }
    }

    /// The exported kernels and variables, in no particular order.
    ///
    /// In a library, this loads every code object. To list only kernels, [`Executable::metadata`]
    /// is much cheaper.
    ///
    /// # Errors
    ///
    /// An error of [`Loader::load`] if a code object fails to load.
    #[doc(alias = "hsa_executable_iterate_agent_symbols")]
    pub fn symbols(&self) -> Result<impl Iterator<Item = Symbol<'_>>> {
        let mut symbols = Vec::new();
        for module in &self.0.modules {
            symbols.extend(Symbol::all(&module.load(&self.0)?.native)?);
        }
        Ok(symbols.into_iter())
    }

    closure_iterators!(symbol: Symbol<'_>, symbols);
}

impl Loaded {
    fn external(&self, name: &str) -> Option<&External> {
        self.externals.iter().find(|external| external.name == name)
    }
}

/// Never blocks. If launches still run the code, it is unloaded when the last of them ends.
impl Drop for Loaded {
    fn drop(&mut self) {
        if !process::may_free() {
            return;
        }
        let modules = self.modules.iter_mut();
        let resident: Vec<_> = modules
            .filter_map(|module| module.resident.take())
            .collect();
        let externals = std::mem::take(&mut self.externals);
        self.usage.after_all(move || {
            let usage = Usage::default();
            let code: Vec<_> = resident
                .into_iter()
                .map(|module| module.finalise(&usage))
                .collect();
            usage.after_all(move || drop((code, externals)));
        });
    }
}

impl fmt::Debug for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executable")
            .field("gpu", &self.0.gpu)
            .field("target", self.target())
            .finish_non_exhaustive()
    }
}
