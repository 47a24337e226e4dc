//! One code object of an executable, which goes onto the GPU when it is first needed.

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use amdgpu_code_object::{CodeObject, KernelDescriptor, KernelKind, Needs, SymbolKind, TargetId};
use once_cell::sync::OnceCell;

use super::managed::{self, Variables};
use crate::binding::{Address, Agent, AlignedCode, CodeObjectReader, NativeExecutable, Runtime};
use crate::launch::context::Context;
use crate::launch::dispatch::plan::{Limits, Plan};
use crate::launch::dispatch::submit::run_single;
use crate::launch::error::code::CodeProblem;
use crate::launch::error::launch::LaunchProblem;
use crate::launch::error::{Error, Result};
use crate::launch::memory::storage::Storage;
use crate::launch::service::protocols::Protocols;
use crate::launch::sync::health::print_error;
use crate::launch::work::usage::Usage;

/// A variable that the code declares and the user defines.
#[derive(Debug)]
pub(super) struct External {
    pub(super) name: String,
    pub(super) address: Address,
    /// The memory and its size in bytes, if the executable owns it.
    pub(super) owned: Option<(Storage, usize)>,
}

/// What the modules of an executable share.
pub(super) struct Site {
    pub(super) gpu: Agent,
    pub(super) externals: Vec<External>,
    pub(super) limits: Limits,
    /// Launches count as reads, so that they can overlap.
    pub(super) usage: Usage,
}

impl Site {
    pub(super) fn external(&self, name: &str) -> Option<&External> {
        self.externals.iter().find(|external| external.name == name)
    }
}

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
    pub(super) native: Counted,
    /// By symbol name.
    pub(super) descriptors: HashMap<String, KernelDescriptor>,
    /// Likewise, for the kernels that need anything.
    needs: HashMap<String, Needs>,
    pub(super) managed: Variables,
    protocols: Arc<Protocols>,
    finalisers: Vec<Plan>,
}

/// An executable that the context counts as ours, to tell whether other libraries have any.
pub(super) struct Counted(NativeExecutable, &'static AtomicUsize);

impl Deref for Counted {
    type Target = NativeExecutable;

    fn deref(&self) -> &NativeExecutable {
        &self.0
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        // After a fault it is not destroyed.
        if let Ok(context) = Context::get()
            && context.hub.health.may_free()
        {
            context.hub.kernel_names.remove(&self.0);
            self.1.fetch_sub(1, Ordering::Relaxed);
        }
    }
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
    pub(super) fn load(
        &self,
        owner: &Site,
        kernels: &[amdgpu_code_object::Kernel<'static>],
    ) -> Result<&Resident> {
        // In a forked child, a thread that no longer exists may hold the cell.
        let context = Context::get()?;
        self.resident.get_or_try_init(|| {
            let object = CodeObject::parse(&self.code)?;
            check(&object, owner)?;
            let (gpu, code) = (owner.gpu, self.code.clone());
            let externals = Vec::from_iter(
                owner
                    .externals
                    .iter()
                    .map(|it| (it.name.clone(), it.address)),
            );
            let load = move || {
                let mut native = Counted(NativeExecutable::new(gpu)?, context.executables);
                context.executables.fetch_add(1, Ordering::Relaxed);
                for (name, address) in externals {
                    native.0.define(gpu, &name, address)?;
                }
                // SAFETY: the object is validated, and whoever called `load` trusts it.
                unsafe { native.0.load(gpu, CodeObjectReader::new(code.clone())?) }?;
                native.0.freeze()?;
                context.hub.kernel_names.add(&native, code)?;
                Ok(native)
            };
            let native = context.hub.call_blocking(load)?;
            let resident = Resident {
                managed: managed::allocate(gpu, &native, &self.exports)?,
                descriptors: descriptors(&object)?,
                needs: object.kernel_needs()?,
                protocols: Arc::new(Protocols::of(&object, &self.printf_formats)?),
                finalisers: Vec::new(),
                native,
            };
            resident.initialise(owner, kernels)
        })
    }
}

fn check(object: &CodeObject<'_>, owner: &Site) -> Result<()> {
    // ROCr ignores the length that it is given, and checks no segment or relocation.
    object.validate()?;
    let version = object.version();
    if let Some(newest) = Runtime::get()?.release().newest_code_object()
        && version > newest
    {
        return Err(Error::Code(CodeProblem::TooNew { version, newest }));
    }
    // ROCr notices a missing definition only where the relocation's addend is 0.
    for import in object.imports()? {
        let name = import.name();
        if owner.external(name).is_none() {
            return Err(Error::Code(CodeProblem::UndefinedSymbol {
                name: name.into(),
            }));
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
        owner: &Site,
        kernel: &amdgpu_code_object::Kernel<'static>,
    ) -> Result<Plan> {
        let symbol = self.native.symbol(owner.gpu, kernel.symbol())?;
        let (symbol, descriptor) = (symbol.zip(self.descriptors.get(kernel.symbol())))
            .ok_or_else(|| Error::launch(kernel.name(), LaunchProblem::BadMetadata))?;
        Plan::new(
            kernel,
            descriptor,
            symbol.address(),
            owner.gpu,
            owner.limits,
            (
                Arc::clone(&self.protocols),
                self.needs.get(kernel.symbol()).unwrap_or(&Needs::default()),
            ),
            owner.externals.iter().any(|it| it.owned.is_none()),
        )
    }

    /// Runs the init kernels and readies the fini kernels. ROCr leaves both to its caller.
    fn initialise(
        mut self,
        owner: &Site,
        kernels: &[amdgpu_code_object::Kernel<'static>],
    ) -> Result<Self> {
        let plans = |kind| -> Result<Vec<_>> {
            (kernels.iter().filter(|kernel| kernel.kind() == kind))
                .map(|kernel| self.plan(owner, kernel))
                .collect()
        };
        let (init, fini) = (plans(KernelKind::Init)?, plans(KernelKind::Fini)?);
        if let Err(error) = run_each(owner.gpu, &init, &owner.usage) {
            owner.usage.after_all(|| drop(self));
            return Err(error);
        }
        self.finalisers = fini;
        Ok(self)
    }
}

/// Runs init or fini kernels, on a queue that lasts only that long. The caller keeps their code
/// until the work in `code` has ended.
fn run_each(gpu: Agent, plans: &[Plan], code: &Usage) -> Result<()> {
    if plans.is_empty() {
        return Ok(());
    }
    let queue = gpu.queue().size(0).build()?;
    // SAFETY: whoever called `load` vouched for the kernels, and the caller keeps their code.
    plans
        .iter()
        .try_for_each(|plan| unsafe { run_single(&queue, plan, code) }?.wait())
}

/// Runs the fini kernels of modules that no launch uses any more, and then drops everything.
pub(super) fn unload(gpu: Agent, modules: Vec<Resident>, externals: Vec<External>) {
    let Some(context) = Context::get().ok().filter(|it| it.hub.health.may_free()) else {
        return;
    };
    let plans = Vec::from_iter(modules.iter().flat_map(|it| it.finalisers.iter().cloned()));
    if plans.is_empty() {
        return drop((modules, externals));
    }
    let report = |error| {
        print_error(format_args!(
            "a dropped executable's fini kernel failed: {error}"
        ))
    };
    let finalise = move || {
        let usage = Usage::default();
        match run_each(gpu, &plans, &usage) {
            // These are printed at exit.
            Ok(()) | Err(Error::Fault(_) | Error::Service { .. }) => {}
            Err(error) => report(error),
        }
        usage.after_all(|| drop((modules, externals)));
    };
    context
        .finalisers()
        .map_or_else(report, |worker| worker.clean_up(finalise));
}
