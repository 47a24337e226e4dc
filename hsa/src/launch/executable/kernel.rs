//! Kernels that are ready to launch.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use amdgpu_code_object::{Footprint, KernelDescriptor, names};

use super::global::Global;
use super::loaded::{Executable, Loaded};
use crate::binding::Address;
use crate::launch::dispatch::plan::Plan;
use crate::launch::dispatch::residency::Residency;
use crate::launch::error::code::CodeProblem;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::work::usage::Usage;

/// A kernel that is ready for [`Queue::launch`](crate::Queue::launch), from [`Executable::kernel`].
///
/// It keeps its executable loaded. Clones are cheap.
///
/// # Examples
///
/// ```
/// # let program = samples::program();
/// let kernel = program.kernel("saxpy")?;
/// assert_eq!(kernel.metadata().explicit_arguments().count(), 3);
/// # Ok::<(), hsa::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "hipFunction_t", alias = "cl_kernel")]
pub struct Kernel {
    pub(super) executable: Executable,
    pub(super) module: usize,
    pub(super) plan: Arc<Plan>,
}

/// # Kernels
impl Executable {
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
    /// - [`CodeProblem::NoSuchKernel`](crate::CodeProblem::NoSuchKernel) if no kernel has the name. The error lists those that there are.
    /// - [`Error::AmbiguousKernel`] if a C++ name fits several. The error lists their signatures.
    /// - [`Error::Launch`] if the kernel's metadata is missing, or describes a kernel that this
    ///   crate cannot launch.
    /// - An error of [`Loader::load`](crate::Loader::load) if the code object fails to load.
    #[doc(alias = "hipModuleGetFunction", alias = "clCreateKernel")]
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
        for index in self.0.names.find(all, |kernel| kernel.name(), name) {
            let signature = names::signature(all[index].name());
            candidates.entry(signature).or_insert(index);
        }
        let only = candidates.values().next().filter(|_| candidates.len() == 1);
        match candidates.get(name).or(only) {
            Some(&index) => self.kernel_at(index),
            None if candidates.is_empty() => Err(Error::Code(CodeProblem::NoSuchKernel {
                name: name.into(),
                available: all.iter().map(|kernel| kernel.name().into()).collect(),
            })),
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
    /// [`CodeProblem::NoKernelAt`] if there are not that many kernels. [`Error::Launch`] and errors of
    /// loading are as for [`Executable::kernel`].
    pub fn kernel_at(&self, index: usize) -> Result<Kernel> {
        let (loaded, all) = (&*self.0, self.0.metadata.kernels());
        let metadata = all.get(index).ok_or(CodeProblem::NoKernelAt {
            index,
            count: all.len(),
        })?;
        let module = (loaded.modules).partition_point(|module| module.kernels.end <= index);
        let plan = loaded.load(module)?.plan(&loaded.site, metadata)?;
        Ok(Kernel {
            executable: self.clone(),
            module,
            plan: Arc::new(plan),
        })
    }
}

impl Kernel {
    /// Makes launches of this kernel insist on the exact types of their arguments.
    ///
    /// Every launch refuses numbers that the kernel would misread. After this call it also refuses
    /// the other sign, bytes and structures, wherever OpenCL's metadata gives a
    /// [`RustType`](amdgpu_code_object::RustType). [`Bytes`](crate::Bytes) still pass.
    ///
    /// ```
    /// # let (gpu, queue, program) = (samples::gpu(), samples::queue(), samples::program());
    /// // kernel void saxpy(float a, global const float *x, global float *y)
    /// let saxpy = program.kernel("saxpy")?.typed();
    /// let (x, mut y) = (gpu.upload(&[0u8; 4])?, gpu.zeroed::<f32>(1)?);
    /// let launch = queue.launch(&saxpy).grid(hsa::Grid::SINGLE);
    /// // SAFETY: the work-item touches one element of each buffer.
    /// let refused = unsafe { launch.arg(2f32).arg(&x).arg(&mut y).submit() }.unwrap_err();
    /// assert!(refused.to_string().ends_with("it takes f32, but was given u8"));
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[must_use]
    pub fn typed(mut self) -> Self {
        Arc::make_mut(&mut self.plan).require_exact_types();
        self
    }

    /// The name, without `.kd`.
    pub fn name(&self) -> &str {
        self.plan.metadata.name()
    }

    /// The kernel's arguments, registers, memory and limits.
    #[doc(alias = "hipFuncGetAttribute", alias = "clGetKernelArgInfo")]
    pub fn metadata(&self) -> &amdgpu_code_object::Kernel<'static> {
        &self.plan.metadata
    }

    /// The registers and LDS that the kernel uses on its GPU. [`Footprint::occupancy`] then tells
    /// how many wavefronts of a launch can be resident at once.
    ///
    /// Returns `None` for a GPU whose resources this crate does not know.
    #[doc(alias = "hipOccupancyMaxActiveBlocksPerMultiprocessor")]
    pub fn footprint(&self) -> Option<Footprint> {
        // Generic code does not say how many registers this GPU has.
        Footprint::new(
            &self.plan.gpu.target().ok()?,
            self.metadata(),
            self.descriptor()?,
        )
    }

    fn descriptor(&self) -> Option<KernelDescriptor> {
        let resident = self.executable.0.modules[self.module].resident.get()?;
        resident.descriptors.get(self.metadata().symbol()).copied()
    }

    /// Makes launches of this kernel cooperative, so that its work-groups can wait for each other.
    ///
    /// One that calls `grid.sync()` is so already. This is for one with a barrier of its own, or
    /// one that reaches the call through a pointer that it is given.
    ///
    /// A launch is then refused unless [all its work-groups](Self::max_resident_groups) can be
    /// resident at once. It takes turns with the GPU's other cooperative launches, HIP's too.
    ///
    /// # Errors
    ///
    /// [`LaunchProblem::NotCooperative`] if there is no [`footprint`](Self::footprint).
    #[doc(
        alias = "hipModuleLaunchCooperativeKernel",
        alias = "hipLaunchCooperativeKernel"
    )]
    pub fn cooperative(mut self) -> Result<Self> {
        let descriptor = self
            .descriptor()
            .ok_or_else(|| self.plan.refuse(LaunchProblem::BadMetadata))?;
        Arc::make_mut(&mut self.plan).make_cooperative(descriptor)?;
        Ok(self)
    }

    /// How many work-groups of `size` work-items the GPU holds at once, if a launch adds
    /// `dynamic_lds` bytes of LDS to each. The result is `None` if there is no
    /// [`footprint`](Self::footprint).
    ///
    /// # Examples
    ///
    /// ```
    /// # let kernel = samples::kernel("saxpy");
    /// let groups = kernel.max_resident_groups(256, 0).unwrap();
    /// let grid = hsa::Grid::groups(groups, 256)?;
    /// # assert!(groups > 0);
    /// # Ok::<(), hsa::Error>(())
    /// ```
    pub fn max_resident_groups(&self, size: usize, dynamic_lds: usize) -> Option<usize> {
        let residency = Residency::new(self.plan.gpu, self.metadata(), self.descriptor()?).ok()?;
        Some(residency.limit(size, self.plan.group_memory.saturating_add(dynamic_lds)) as usize)
    }

    /// The work-group size that keeps the most work-items resident. If several sizes tie, this is
    /// the largest.
    ///
    /// `dynamic_lds` is given a size, and returns the bytes of LDS that a launch of that size would
    /// add. The result is `None` if no size can run, or if there is no
    /// [`footprint`](Self::footprint).
    ///
    /// # Examples
    ///
    /// ```
    /// # let kernel = samples::kernel("saxpy");
    /// let size = kernel.suggested_workgroup_size(|_| 0).unwrap_or(64);
    /// assert_eq!(size, 256);
    /// let grid = hsa::Grid::covering(1 << 20, size)?;
    /// # Ok::<(), hsa::Error>(())
    /// ```
    #[doc(alias = "hipOccupancyMaxPotentialBlockSize")]
    pub fn suggested_workgroup_size(
        &self,
        mut dynamic_lds: impl FnMut(usize) -> usize,
    ) -> Option<usize> {
        let dynamic_lds = |size| dynamic_lds(size as usize).try_into().unwrap_or(u32::MAX);
        Some(self.footprint()?.best_workgroup_size(dynamic_lds)? as usize)
    }

    /// The executable that the kernel belongs to.
    pub fn executable(&self) -> &Executable {
        &self.executable
    }

    /// Finds a global variable in the kernel's own code object.
    ///
    /// # Errors
    ///
    /// [`CodeProblem::NoSuchGlobal`](crate::CodeProblem::NoSuchGlobal) if that code object exports no such
    /// variable.
    pub fn global(&self, name: &str) -> Result<Global> {
        self.executable.global_in(self.module, name)
    }

    /// The address of the kernel's descriptor: a dispatch packet's `kernel_object`.
    pub fn address(&self) -> Address {
        self.plan.object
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
        &self.executable.0.site.usage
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
