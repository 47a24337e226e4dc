//! One code object of an executable, which goes onto the GPU when it is first needed.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use amdgpu_code_object::{CodeObject, KernelDescriptor, KernelKind, SymbolKind, TargetId};
use once_cell::sync::OnceCell;

use super::aligned::AlignedCode;
use super::native::NativeExecutable;
use super::{Loaded, Symbol};
use crate::launch::{Plan, run_single};
use crate::service::Protocols;
use crate::sync::Usage;
use crate::{Error, LaunchProblem, Queue, Result, Runtime, process};

pub(super) struct Module {
    pub(super) target: TargetId,
    /// Its kernels' positions in the executable's metadata.
    pub(super) kernels: Range<usize>,
    /// The variables and kernel descriptors that it defines.
    pub(super) exports: HashSet<String>,
    printf_formats: Vec<String>,
    code: AlignedCode,
    pub(super) resident: OnceCell<Resident>,
}

/// A module on the GPU.
pub(super) struct Resident {
    pub(super) native: NativeExecutable,
    /// By symbol name.
    pub(super) descriptors: HashMap<String, KernelDescriptor>,
    protocols: Arc<Protocols>,
    /// The fini kernels, and an idle queue for them, so that starting them never has to wait.
    finalisers: Option<(Queue, Vec<Plan>)>,
}

impl Module {
    pub(super) fn new(
        object: &CodeObject<'_>,
        code: AlignedCode,
        kernels: Range<usize>,
        printf_formats: Vec<String>,
    ) -> Result<Self> {
        let symbols = object.dynamic_symbols()?;
        let exports = symbols
            .iter()
            .filter(|symbol| symbol.is_defined() && symbol.kind() != SymbolKind::Function);
        Ok(Self {
            target: object.target().clone(),
            kernels,
            exports: exports.map(|symbol| symbol.name().into()).collect(),
            printf_formats,
            code,
            resident: OnceCell::new(),
        })
    }

    /// Loads the module and runs its init kernels, unless that was done. A failure can be retried.
    pub(super) fn load(&self, owner: &Loaded) -> Result<&Resident> {
        // In a forked child, a thread that no longer exists may hold the cell.
        process::check_not_forked()?;
        self.resident.get_or_try_init(|| {
            process::check_healthy()?;
            let object = CodeObject::parse(self.code.bytes())?;
            check(&object, owner)?;
            let resident = Resident {
                descriptors: descriptors(&object)?,
                protocols: Arc::new(Protocols::of(&object, &self.printf_formats)?),
                finalisers: None,
                // SAFETY: the object is validated, and whoever called `load` trusts it.
                native: unsafe { NativeExecutable::load(owner.gpu, &self.code, &owner.externals) }?,
            };
            resident.initialise(owner, &owner.metadata.kernels()[self.kernels.clone()])
        })
    }
}

fn check(object: &CodeObject<'_>, owner: &Loaded) -> Result<()> {
    // ROCr ignores the length that it is given, and checks no segment or relocation.
    object.validate()?;
    let version = object.version();
    if let Some(newest) = Runtime::get()?.release.newest_code_object
        && version > newest
    {
        return Err(Error::CodeObjectTooNew { version, newest });
    }
    // ROCr notices a missing definition only where the relocation's addend is 0.
    for import in object.imports()? {
        let name = import.name();
        if owner.external(name).is_none() {
            return Err(Error::UndefinedSymbol { name: name.into() });
        }
    }
    Ok(())
}

fn descriptors(object: &CodeObject<'_>) -> Result<HashMap<String, KernelDescriptor>> {
    let symbols = object.dynamic_symbols()?;
    let symbols = symbols
        .iter()
        .filter(|symbol| symbol.name().ends_with(".kd"));
    let descriptors = symbols.filter_map(|symbol| {
        let bytes = symbol.bytes()?.try_into().ok()?;
        Some((symbol.name().into(), KernelDescriptor::from_bytes(bytes)))
    });
    Ok(descriptors.collect())
}

impl Resident {
    pub(super) fn plan(
        &self,
        owner: &Loaded,
        kernel: &amdgpu_code_object::Kernel<'static>,
    ) -> Result<Plan> {
        let symbol = Symbol::find(&self.native, kernel.symbol())?;
        let (symbol, descriptor) = (symbol.zip(self.descriptors.get(kernel.symbol())))
            .ok_or_else(|| Error::launch(kernel.name(), LaunchProblem::BadMetadata))?;
        Plan::new(
            kernel,
            descriptor,
            symbol.address().get(),
            owner.gpu,
            owner.limits,
            Arc::clone(&self.protocols),
        )
    }

    /// Runs the init kernels and readies the fini kernels. ROCr leaves both to its caller.
    fn initialise(
        mut self,
        owner: &Loaded,
        kernels: &[amdgpu_code_object::Kernel<'static>],
    ) -> Result<Self> {
        let plans = |kind| -> Result<Vec<_>> {
            (kernels.iter().filter(|kernel| kernel.kind() == kind))
                .map(|kernel| self.plan(owner, kernel))
                .collect()
        };
        let (init, fini) = (plans(KernelKind::Init)?, plans(KernelKind::Fini)?);
        if init.is_empty() && fini.is_empty() {
            return Ok(self);
        }
        let queue = owner.gpu.queue().size(0).build()?;
        for plan in &init {
            // SAFETY: whoever called `load` vouched for the kernel, and we keep its code.
            let launch = unsafe { run_single(queue.ring, plan, &owner.usage) }?;
            if let Err(error) = launch.wait() {
                // After a fault the GPU may still be using the code.
                std::mem::forget(self.native);
                return Err(error);
            }
        }
        self.finalisers = (!fini.is_empty()).then_some((queue, fini));
        Ok(self)
    }

    /// Starts the fini kernels, and notes them in `usage`. The caller must keep the returned
    /// executable until they have finished.
    pub(super) fn finalise(self, usage: &Usage) -> NativeExecutable {
        if let Some((queue, plans)) = self.finalisers {
            for plan in &plans {
                // SAFETY: whoever called `load` vouched for the kernel, and our caller keeps its code.
                let _ = unsafe { run_single(queue.ring, plan, usage) };
            }
        }
        self.native
    }
}
