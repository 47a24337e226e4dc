//! Loading code onto a GPU.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use amdgpu_code_object::{CodeObject, Metadata, TargetId};
use bytemuck::Pod;

use super::loaded::{Executable, Loaded};
use super::module::{External, Module, Site};
use super::select;
use crate::binding::{Address, Agent, AlignedCode};
use crate::launch::context::Context;
use crate::launch::dispatch::plan::Limits;
use crate::launch::error::buffer::BufferProblem;
use crate::launch::error::{Error, Result};
use crate::launch::memory::buffer::Buffer;
use crate::launch::track::usage::Access;
use crate::launch::work::usage::Usage;

/// # Executables
impl Agent {
    /// Loads code onto this GPU, and runs its init kernels (the constructors of its globals).
    ///
    /// `bytes` is a code object, an offload bundle, or a whole HIP library or program. This picks
    /// the code that suits the GPU best, and copies it. [`Loader::load`] has the details, and
    /// [`Executable`] an example.
    ///
    /// # Errors
    ///
    /// As for [`Loader::load`].
    ///
    /// # Safety
    ///
    /// You must trust the code as you would a shared library. [`Loader::load`] has the exact rules.
    #[doc(alias = "hipModuleLoadData", alias = "clCreateProgramWithBinary")]
    pub unsafe fn load(&self, bytes: &[u8]) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.loader().load(bytes) }
    }

    /// Like [`Agent::load`], from a file. If a library keeps its code in kpack archives, this finds
    /// and reads them.
    ///
    /// # Errors
    ///
    /// As for [`Loader::load_file`].
    ///
    /// # Safety
    ///
    /// As for [`Loader::load_file`].
    #[doc(alias = "hipModuleLoad")]
    pub unsafe fn load_file(&self, path: impl AsRef<Path>) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.loader().load_file(path) }
    }

    /// Returns a [`Loader`], for code that needs `extern` variables to be defined.
    pub fn loader(&self) -> Loader {
        Loader {
            gpu: *self,
            externals: Vec::new(),
        }
    }
}

/// Loads code, and defines the variables that the code declares `extern`. [`Agent::loader`] makes
/// one.
///
/// # Examples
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
    /// Makes `buffer` the variable `name`.
    ///
    /// The executable owns the buffer from then on. [`Executable::global`] reads and writes it.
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
    ///
    /// Nothing keeps that memory alive, or orders the work on it.
    pub fn define_address(mut self, name: &str, address: Address) -> Self {
        self.externals.push(External {
            name: name.into(),
            address,
            owned: None,
        });
        self
    }

    /// Picks the code for this GPU from `bytes`, validates it, loads it, and runs its init kernels.
    ///
    /// The code is copied, so `bytes` can be dropped afterwards. The call first waits for all work
    /// on the buffers that were given to [`Loader::define`]. If it fails, they are dropped.
    ///
    /// A HIP library has a code object for each source file. Only one is loaded now. Each of the
    /// others is loaded when one of its kernels or globals is first asked for. Its init kernels run
    /// then, and its errors are returned then.
    ///
    /// # Errors
    ///
    /// - [`RuntimeError::NotAGpu`](crate::RuntimeError::NotAGpu) if the agent is not a GPU.
    /// - [`Error::CodeObject`] if the bytes are damaged, hold no code for this GPU, or are a
    ///   library whose code is in kpack archives. Use [`Loader::load_file`] for such a library.
    /// - [`CodeProblem::TooNew`](crate::CodeProblem::TooNew) if this ROCr cannot load that code object version.
    /// - [`CodeProblem::UndefinedSymbol`](crate::CodeProblem::UndefinedSymbol) if the code uses a variable that nothing defines.
    /// - [`RuntimeError::NulInName`](crate::RuntimeError::NulInName) if the name of a variable that you defined contains a NUL.
    /// - [`BufferProblem::NoAccess`](crate::BufferProblem::NoAccess) if the GPU cannot use a buffer that you defined.
    /// - [`Error::Fault`] if an init kernel fails, and an error of
    ///   [`QueueBuilder::build`](crate::QueueBuilder::build) or
    ///   [`Launch::submit`](crate::Launch::submit) if one cannot start.
    ///
    /// # Safety
    ///
    /// Validation catches damage, not malice. You must trust the code as you would a shared
    /// library.
    ///
    /// - Its init and fini kernels must keep the rules of
    ///   [`Launch::submit`](crate::Launch::submit), and must make no hostcall if the GPU's link has
    ///   no atomics. That must hold whatever safe code has written to the globals by then: fini
    ///   kernels run some time after the executable is dropped, and a library's init kernels can
    ///   run long after this call.
    /// - Each variable that you define must be as large as the code takes it to be.
    /// - An address given to [`Loader::define_address`] must be valid and free of races whenever a
    ///   kernel uses it, a fini kernel included.
    pub unsafe fn load(self, bytes: &[u8]) -> Result<Executable> {
        // SAFETY: the caller vouches for the code.
        unsafe { self.load_chosen(|isas| select::from_bytes(bytes, isas)) }
    }

    /// Like [`Loader::load`], from a file.
    ///
    /// From ROCm 7.13 on, AMD's libraries keep their code in separate files, called kpack archives.
    /// This finds them from the library's path, as HIP does.
    ///
    /// # Errors
    ///
    /// [`CodeProblem::File`](crate::CodeProblem::File) if the file or an archive cannot be read, and [`CodeProblem::NoKpackArchive`](crate::CodeProblem::NoKpackArchive) if
    /// no archive has the library's code for this GPU. Otherwise, as for [`Loader::load`].
    ///
    /// # Safety
    ///
    /// As for [`Loader::load`]. You must trust the archives too, including any that
    /// `ROCM_KPACK_PATH` or `ROCM_KPACK_PATH_PREFIX` leads to.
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
        Context::get()?.hub.health.check()?;
        gpu.require_gpu()?;
        let targets: Vec<_> = gpu.isas()?.map(|isa| isa.target()).collect::<Result<_>>()?;
        let (mut metadata, mut modules) = (None::<Metadata<'static>>, Vec::new());
        for code in choose(&targets)? {
            let object = CodeObject::parse(&code)?;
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
            if !storage.block.place.access.contains(gpu) {
                return Err(Error::Buffer(BufferProblem::NoAccess));
            }
            storage.usage.wait(Access::Write)?;
        }
        let site = Site {
            gpu,
            externals: self.externals,
            limits: Limits::of(gpu)?,
            usage: Usage::default(),
        };
        let loaded = Loaded {
            site,
            metadata: metadata.unwrap_or_default(),
            names: Default::default(),
            modules,
        };
        loaded.load(0)?;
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
