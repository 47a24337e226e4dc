//! Loading code onto a GPU.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use amdgpu_code_object::{CodeObject, Container, KernelDescriptor, KernelKind};
use bytemuck::Pod;

use super::native::{External, NativeExecutable};
use super::{Executable, Finalisers, Loaded};
use crate::launch::{Limits, run_single};
use crate::sync::{Access, Usage};
use crate::{Address, Agent, Buffer, Error, Result, Runtime, process};

/// # Executables
impl Agent {
    /// Loads a code object, or the best match for this GPU in an offload bundle or a HIP binary.
    ///
    /// # Safety
    ///
    /// As for [`Loader::load`].
    pub unsafe fn load(&self, bytes: &[u8]) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.loader().load(bytes) }
    }

    /// Starts a load that defines external variables.
    pub fn loader(&self) -> Loader {
        Loader {
            gpu: *self,
            externals: Vec::new(),
        }
    }
}

/// A load that defines the variables which the code declares `extern`. From [`Agent::loader`].
///
/// ```no_run
/// # fn load(gpu: hsa::Agent, code: &[u8]) -> hsa::Result<()> {
/// let loader = gpu.loader().define("weights", gpu.upload(&[0.25f32; 4])?);
/// // SAFETY: we compiled `code`, which declares `extern global float weights[4]`.
/// let program = unsafe { loader.load(code) }?;
/// assert_eq!(program.global("weights")?.read::<[f32; 4]>()?, [0.25; 4]);
/// # Ok(()) }
/// ```
#[must_use = "call `load` to get the executable"]
pub struct Loader {
    gpu: Agent,
    externals: Vec<External>,
}

impl Loader {
    /// Makes `buffer` the variable `name`. The executable owns it from then on, and
    /// [`Executable::global`] reaches it.
    pub fn define<T: Pod>(mut self, name: &str, buffer: Buffer<T>) -> Self {
        let bytes = buffer.len() * size_of::<T>();
        self.externals.push(External {
            name: name.into(),
            address: buffer.address(),
            owned: Some((buffer.storage, bytes)),
        });
        self
    }

    /// Puts the variable `name` at an address, such as that of another executable's global.
    pub fn define_address(mut self, name: &str, address: Address) -> Self {
        self.externals.push(External {
            name: name.into(),
            address,
            owned: None,
        });
        self
    }

    /// Picks the code object for this GPU from `bytes`, validates and loads it, and runs its init
    /// kernels. The bytes are copied.
    ///
    /// # Safety
    ///
    /// Validation catches damage, not malice: the code must be trusted as a shared library is.
    ///
    /// - Its init and fini kernels must keep the rules of [`Launch::submit`](crate::Launch::submit),
    ///   with every [`Service`](crate::Service) null. Fini kernels run some time after the
    ///   executable is dropped, on whatever its globals then hold.
    /// - Each variable that you define must be as large as the code takes it to be.
    /// - An address given to [`Loader::define_address`] must be valid and free of races whenever
    ///   a kernel uses it, a fini kernel included.
    pub unsafe fn load(self, bytes: &[u8]) -> Result<Executable> {
        let gpu = self.gpu;
        process::check_healthy()?;
        gpu.require_gpu()?;
        let targets: Vec<_> = gpu.isas()?.map(|isa| isa.target()).collect::<Result<_>>()?;
        let image = Container::new(bytes).best_match(&targets)?;
        let object = image.parse()?;
        // ROCr ignores the length that it is given, and checks no segment or relocation.
        object.validate()?;
        let version = object.version();
        if let Some(newest) = Runtime::get()?.release.newest_code_object
            && version > newest
        {
            return Err(Error::CodeObjectTooNew { version, newest });
        }
        let descriptors = self.read_symbols(&object)?;
        for (storage, _) in self.externals.iter().flat_map(|external| &external.owned) {
            if !storage.allocation.place.access.contains(gpu) {
                return Err(Error::NoAccess);
            }
            storage.usage.wait(Access::Write)?;
        }
        let mut loaded = Loaded {
            gpu,
            target: object.target().clone(),
            metadata: object.metadata()?.into_owned(),
            descriptors,
            limits: Limits::of(gpu)?,
            usage: Usage::default(),
            finalisers: None,
            // SAFETY: the object is validated, and the caller trusts it.
            native: Some(unsafe { NativeExecutable::load(gpu, object.bytes(), self.externals) }?),
        };
        // SAFETY: the caller vouches for the init and fini kernels.
        unsafe { initialise(&mut loaded) }?;
        Ok(Executable(Arc::new(loaded)))
    }

    /// Returns the kernel descriptors by symbol, and fails if a variable has no definition.
    fn read_symbols(&self, object: &CodeObject<'_>) -> Result<HashMap<String, KernelDescriptor>> {
        // ROCr notices a missing definition only where the relocation's addend is 0.
        for import in object.imports()? {
            let name = import.name();
            if !self.externals.iter().any(|external| external.name == name) {
                return Err(Error::UndefinedSymbol { name: name.into() });
            }
        }
        let mut descriptors = HashMap::new();
        for symbol in object.dynamic_symbols()? {
            let name = symbol.name();
            if name.ends_with(".kd")
                && let Some(Ok(bytes)) = symbol.bytes().map(<[u8; 64]>::try_from)
            {
                descriptors.insert(name.into(), KernelDescriptor::from_bytes(bytes));
            }
        }
        Ok(descriptors)
    }
}

/// Runs the init kernels and readies the fini kernels. ROCr leaves both to its caller.
///
/// # Safety
///
/// They are harmless to run.
unsafe fn initialise(loaded: &mut Loaded) -> Result<()> {
    let plans = |kind| -> Result<Vec<_>> {
        let kernels = loaded.metadata.kernels().iter();
        (kernels.filter(|kernel| kernel.kind() == kind))
            .map(|kernel| loaded.plan(kernel))
            .collect()
    };
    let (init, fini) = (plans(KernelKind::Init)?, plans(KernelKind::Fini)?);
    if init.is_empty() && fini.is_empty() {
        return Ok(());
    }
    let queue = loaded.gpu.queue().size(0).build()?;
    for plan in &init {
        // SAFETY: the caller vouches for the kernel, and `loaded` outlives its usage.
        unsafe { run_single(queue.ring, plan, &loaded.usage) }?.wait()?;
    }
    loaded.finalisers = (!fini.is_empty()).then_some(Finalisers { queue, plans: fini });
    Ok(())
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self
            .externals
            .iter()
            .map(|external| &external.name)
            .collect();
        f.debug_struct("Loader")
            .field("gpu", &self.gpu)
            .field("externals", &names)
            .finish()
    }
}
