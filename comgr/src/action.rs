//! Actions: the steps of a compilation.

use comgr_sys::{amd_comgr_action_kind_t, amd_comgr_data_t};

use crate::disassembler::check_disassembles;
use crate::exclusive::{lock, on_large_stack};
use crate::library::call;
use crate::{ActionInfo, Data, DataKind, DataSet, Error, Result};

// Comgr keeps pointers into its lists of these inputs' paths, which move when they grow past this.
pub(crate) const MAX_LINKED: usize = 128;
const MAX_PRECOMPILED_HEADERS: usize = 2;

/// One step that Comgr can take. [`Build`](crate::Build) chooses these for you.
///
/// Releases number them differently, so they have no public numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Source to preprocessed source.
    Preprocess,
    /// Adds OpenCL's precompiled header, which works only where Comgr was built. From ROCm 7.2 it
    /// only copies its input.
    AddPrecompiledHeaders,
    /// Source to bitcode.
    CompileToBitcode,
    /// Source to bitcode, with the device libraries linked in. Refused on Comgr 2.7.
    CompileWithDeviceLibraries,
    /// HIP source to a relocatable. From Comgr 2.8.
    CompileToRelocatable,
    /// Source to an executable. From Comgr 2.8.
    CompileToExecutable,
    /// HIP source to a fat binary, by running `hipcc`. Gone in Comgr 3.
    CompileToFatBinary,
    /// Adds the device libraries as bitcode. Gone in Comgr 3.
    AddDeviceLibraries,
    /// Verifies bitcode and links it into one module.
    LinkBitcode,
    /// Bitcode to relocatables.
    CodegenToRelocatable,
    /// Bitcode to assembly.
    CodegenToAssembly,
    /// Assembly to relocatables.
    Assemble,
    /// Links up to 128 relocatables into one.
    LinkToRelocatable,
    /// Links up to 128 relocatables into an executable.
    LinkToExecutable,
    /// Relocatables to assembly. Gone in ROCm 7.2, like the next two.
    DisassembleRelocatable,
    /// Executables to assembly.
    DisassembleExecutable,
    /// Objects of kind [`Bytes`](DataKind::Bytes) to assembly. They must still be ELF files.
    DisassembleBytes,
    /// Takes the entries that [`ActionInfo::set_bundle_entry_ids`] names out of bundles. A missing
    /// entry gives an empty object. From Comgr 2.8.
    Unbundle,
    /// SPIR-V to a relocatable. From Comgr 3, if it was built with SPIR-V.
    SpirvToRelocatable,
    /// SPIR-V to bitcode. From Comgr 3, if it was built with SPIR-V.
    SpirvToBitcode,
}

impl ActionInfo {
    /// Runs an action on `input` and returns its results, the log among them.
    ///
    /// Actions run one at a time in a process, on a stack of their own. Some inputs make Comgr
    /// [end the process](crate#what-can-end-the-process).
    pub fn run(&self, action: Action, input: &DataSet) -> Result<DataSet> {
        let comgr = self.comgr();
        let kind = amd_comgr_action_kind_t(comgr.release().action(action)?);
        self.check(action, input)?;

        self.note_llvm_options();

        let output = comgr.data_set()?;
        let (info, from, to) = (self.as_raw(), input.as_raw(), output.as_raw());
        let done = on_large_stack(|| {
            let _lock = lock();
            // SAFETY: the handles are live and of this library. The only thread that can reach
            // them waits for this one, so their reference counts see no race.
            unsafe { call!(comgr, amd_comgr_do_action(kind, info, from, to)) }
        });
        match done {
            Err(Error::Call { status, .. }) => {
                let log = output.log()?;
                if log.is_empty() {
                    comgr.release().check_silent_failure(action, status)?;
                }
                Err(Error::Action {
                    action,
                    status,
                    log,
                })
            }
            other => other.map(|()| output),
        }
    }

    /// Refuses what would crash Comgr or damage files.
    fn check(&self, action: Action, input: &DataSet) -> Result<()> {
        self.comgr().check_same(input.comgr())?;
        input.check_distinct_names()?;
        let isa = || {
            self.isa_name()?
                .ok_or_else(|| Error::invalid(format!("{action:?} needs an ISA name")))
        };
        let each = |kind, check: fn(&Data) -> Result<amd_comgr_data_t>| {
            input
                .iter(kind)?
                .try_for_each(|data| check(&data?).map(drop))
        };
        let at_most = |limit, kind| match input.count(kind)? <= limit {
            true => Ok(()),
            false => Err(Error::invalid(format!(
                "{action:?} takes at most {limit} inputs of kind {kind:?}"
            ))),
        };
        let disassembles = |kind| {
            check_disassembles(&isa()?)?;
            each(kind, Data::raw_of_its_format)
        };
        at_most(MAX_PRECOMPILED_HEADERS, DataKind::PrecompiledHeader)?;
        match action {
            Action::AddDeviceLibraries => isa().map(drop),
            Action::LinkBitcode => {
                if input.count(DataKind::BitcodeBundle)? + input.count(DataKind::ArchiveBundle)? > 0
                {
                    self.comgr().release().check_bundle_linking()?;
                }
                each(DataKind::ArchiveBundle, Data::raw_of_its_format)?;
                each(DataKind::Bitcode, Data::raw_to_parse)
            }
            Action::LinkToRelocatable | Action::LinkToExecutable => {
                at_most(MAX_LINKED, DataKind::Relocatable)
            }
            Action::DisassembleRelocatable => disassembles(DataKind::Relocatable),
            Action::DisassembleExecutable => disassembles(DataKind::Executable),
            Action::DisassembleBytes => disassembles(DataKind::Bytes),
            Action::Unbundle => each(DataKind::ArchiveBundle, Data::raw_of_its_format),
            _ => Ok(()),
        }
    }
}
