//! Loading code onto a GPU.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use amdgpu_code_object::{CodeObject, Metadata, TargetId};
use bytemuck::Pod;

use super::aligned::AlignedCode;
use super::module::Module;
use super::native::External;
use super::{Executable, Loaded, select};
use crate::launch::Limits;
use crate::sync::{Access, Usage};
use crate::{Address, Agent, Buffer, Error, Result, process};

/// # Executables
impl Agent {
    /// Loads a code object, or the code for this GPU in an offload bundle or a whole HIP library.
    ///
    /// # Safety
    ///
    /// As for [`Loader::load`].
    pub unsafe fn load(&self, bytes: &[u8]) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.loader().load(bytes) }
    }

    /// [`load`](Self::load)s a file, or the kpack archives that a library refers to.
    ///
    /// # Errors
    ///
    /// Those of [`Loader::load_file`].
    ///
    /// # Safety
    ///
    /// As for [`Loader::load_file`].
    pub unsafe fn load_file(&self, path: impl AsRef<Path>) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.loader().load_file(path) }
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
/// ```
/// # let gpu = samples::gpu();
/// # let code = &samples::compile("extern __attribute__((visibility(\"default\"))) global float weights[4];
/// #     kernel void first(global float *out) { *out = weights[0]; }");
/// let loader = gpu.loader().define("weights", gpu.upload(&[0.25f32; 4])?);
/// // SAFETY: we compiled `code`, which declares `extern global float weights[4]`.
/// let program = unsafe { loader.load(code) }?;
/// assert_eq!(program.global("weights")?.read::<[f32; 4]>()?, [0.25; 4]);
/// # Ok::<(), hsa::Error>(())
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

    /// Picks the code for this GPU from `bytes`, validates and loads it, and runs its init
    /// kernels. The code is copied.
    ///
    /// A HIP library has a code object for each source file. One is loaded now, and each other when
    /// one of its kernels or globals is first asked for.
    ///
    /// # Safety
    ///
    /// Validation catches damage, not malice: the code must be trusted as a shared library is.
    ///
    /// - Its init and fini kernels must keep the rules of [`Launch::submit`](crate::Launch::submit),
    ///   and make no hostcall if the GPU's link has no atomics. Fini kernels run some time after
    ///   the executable is dropped, on whatever its globals then hold.
    /// - Each variable that you define must be as large as the code takes it to be.
    /// - An address given to [`Loader::define_address`] must be valid and free of races whenever
    ///   a kernel uses it, a fini kernel included.
    pub unsafe fn load(self, bytes: &[u8]) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.load_chosen(|isas| select::from_bytes(bytes, isas)) }
    }

    /// [`load`](Self::load)s a file. From ROCm 7.13, AMD's libraries keep their code in kpack
    /// archives, which this finds from the library's path as HIP does.
    ///
    /// # Errors
    ///
    /// [`Error::File`], [`Error::NoKpackArchive`], or an error of [`load`](Self::load).
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load). The trust extends to the archives, among them any in
    /// `ROCM_KPACK_PATH` or `ROCM_KPACK_PATH_PREFIX`.
    pub unsafe fn load_file(self, path: impl AsRef<Path>) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.load_chosen(|isas| select::from_file(path.as_ref(), isas)) }
    }

    /// # Safety
    ///
    /// As for [`load`](Self::load), for the code objects that `choose` gives for the GPU's ISAs.
    unsafe fn load_chosen(
        self,
        choose: impl FnOnce(&[TargetId]) -> Result<Vec<AlignedCode>>,
    ) -> Result<Executable> {
        let gpu = self.gpu;
        process::check_healthy()?;
        gpu.require_gpu()?;
        let targets: Vec<_> = gpu.isas()?.map(|isa| isa.target()).collect::<Result<_>>()?;
        let (mut metadata, mut modules) = (None::<Metadata<'static>>, Vec::new());
        for code in choose(&targets)? {
            let object = CodeObject::parse(code.bytes())?;
            let own = object.metadata()?.into_owned();
            let start = metadata.as_ref().map_or(0, |all| all.kernels().len());
            let kernels = start..start + own.kernels().len();
            let formats = own.printf_formats().map(String::from).collect();
            match &mut metadata {
                Some(all) => all.extend(own.kernels().iter().cloned()),
                None => metadata = Some(own),
            }
            modules.push(Module::new(&object, code.clone(), kernels, formats)?);
        }
        for (storage, _) in self.externals.iter().flat_map(|external| &external.owned) {
            if !storage.allocation.place.access.contains(gpu) {
                return Err(Error::NoAccess);
            }
            storage.usage.wait(Access::Write)?;
        }
        let loaded = Loaded {
            gpu,
            metadata: metadata.unwrap_or_default(),
            modules,
            externals: self.externals,
            limits: Limits::of(gpu)?,
            usage: Usage::default(),
        };
        loaded.modules[0].load(&loaded)?;
        Ok(Executable(Arc::new(loaded)))
    }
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
