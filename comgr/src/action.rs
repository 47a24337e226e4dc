//! Actions: the steps of a compilation.

use comgr_sys::{amd_comgr_action_kind_t, amd_comgr_data_t};

use crate::disassembler::check_disassembles;
use crate::exclusive::{lock, on_large_stack};
use crate::library::call;
use crate::{ActionInfo, Data, DataKind, DataSet, Error, Result};

// Every Comgr keeps pointers into its lists of these inputs' paths. A list that grows past this
// size is reallocated, and Comgr then reads freed memory.
pub(crate) const MAX_LINKED: usize = 128;
const MAX_PRECOMPILED_HEADERS: usize = 2;

/// One step of a compilation, for [`ActionInfo::run`]. [`Build`](crate::Build) chooses these for
/// you.
///
/// Releases number the actions differently, so the numbers are not public.
#[doc(alias = "amd_comgr_action_kind_t")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Preprocesses source.
    #[doc(alias = "AMD_COMGR_ACTION_SOURCE_TO_PREPROCESSOR")]
    Preprocess,
    /// Adds OpenCL's precompiled header, which works only on the machine that built Comgr. From
    /// ROCm 7.2 it only copies its input.
    #[doc(alias = "AMD_COMGR_ACTION_ADD_PRECOMPILED_HEADERS")]
    AddPrecompiledHeaders,
    /// Compiles source to bitcode.
    #[doc(alias = "AMD_COMGR_ACTION_COMPILE_SOURCE_TO_BC")]
    CompileToBitcode,
    /// Compiles source to bitcode, and links the device libraries in. It is refused on Comgr 2.7,
    /// where it would exit the process.
    #[doc(alias = "AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC")]
    CompileWithDeviceLibraries,
    /// Compiles HIP source to a relocatable. Needs Comgr 2.8.
    #[doc(alias = "AMD_COMGR_ACTION_COMPILE_SOURCE_TO_RELOCATABLE")]
    CompileToRelocatable,
    /// Compiles source to an executable. Needs Comgr 2.8.
    #[doc(alias = "AMD_COMGR_ACTION_COMPILE_SOURCE_TO_EXECUTABLE")]
    CompileToExecutable,
    /// Compiles HIP source to a fat binary, by running `hipcc`. Comgr 3 removed it.
    #[doc(alias = "AMD_COMGR_ACTION_COMPILE_SOURCE_TO_FATBIN")]
    CompileToFatBinary,
    /// Adds the device libraries as bitcode. Comgr 3 removed it.
    #[doc(alias = "AMD_COMGR_ACTION_ADD_DEVICE_LIBRARIES")]
    AddDeviceLibraries,
    /// Verifies bitcode and links it into one module.
    #[doc(alias = "AMD_COMGR_ACTION_LINK_BC_TO_BC")]
    LinkBitcode,
    /// Compiles bitcode to relocatables.
    #[doc(alias = "AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE")]
    CodegenToRelocatable,
    /// Compiles bitcode to assembly.
    #[doc(alias = "AMD_COMGR_ACTION_CODEGEN_BC_TO_ASSEMBLY")]
    CodegenToAssembly,
    /// Assembles source to relocatables.
    #[doc(alias = "AMD_COMGR_ACTION_ASSEMBLE_SOURCE_TO_RELOCATABLE")]
    Assemble,
    /// Links up to 128 relocatables into one.
    #[doc(alias = "AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_RELOCATABLE")]
    LinkToRelocatable,
    /// Links up to 128 relocatables into an executable.
    #[doc(alias = "AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE")]
    LinkToExecutable,
    /// Disassembles relocatables. ROCm 7.2 removed it: use a [`Disassembler`](crate::Disassembler).
    #[doc(alias = "AMD_COMGR_ACTION_DISASSEMBLE_RELOCATABLE_TO_SOURCE")]
    DisassembleRelocatable,
    /// Disassembles executables. ROCm 7.2 removed it.
    #[doc(alias = "AMD_COMGR_ACTION_DISASSEMBLE_EXECUTABLE_TO_SOURCE")]
    DisassembleExecutable,
    /// Disassembles objects of kind [`Bytes`](DataKind::Bytes), which must still be ELF files. ROCm
    /// 7.2 removed it.
    #[doc(alias = "AMD_COMGR_ACTION_DISASSEMBLE_BYTES_TO_SOURCE")]
    DisassembleBytes,
    /// Extracts from bundles the entries that [`ActionInfo::set_bundle_entry_ids`] names. A missing
    /// entry gives an empty object. Needs Comgr 2.8.
    #[doc(alias = "AMD_COMGR_ACTION_UNBUNDLE")]
    Unbundle,
    /// Compiles SPIR-V to a relocatable. Needs a Comgr 3 that was built with SPIR-V.
    #[doc(alias = "AMD_COMGR_ACTION_COMPILE_SPIRV_TO_RELOCATABLE")]
    SpirvToRelocatable,
    /// Translates SPIR-V to bitcode. Needs a Comgr 3 that was built with SPIR-V.
    #[doc(alias = "AMD_COMGR_ACTION_TRANSLATE_SPIRV_TO_BC")]
    SpirvToBitcode,
}

impl ActionInfo {
    /// Runs an action on `input`, and returns its results and its log in a new set.
    ///
    /// A process runs one action at a time, on a thread with a large stack. Some inputs make Comgr
    /// [end the process](crate#what-can-end-the-process).
    ///
    /// # Errors
    ///
    /// - [`Error::Action`], with the log, if the action fails.
    /// - [`Error::Unsupported`] if this release lacks the action, or is asked to link bundles
    ///   before Comgr 2.7.
    /// - [`Error::InvalidInput`] if the input would crash Comgr. The causes are two objects of one
    ///   name, over 128 relocatables to link, over two precompiled headers, an object that is empty
    ///   or not of its kind, a missing ISA name, gfx6 or gfx7 code to disassemble, and a set from
    ///   another [`Comgr`](crate::Comgr).
    /// - [`Error::Io`] if the thread cannot be started.
    #[doc(alias = "amd_comgr_do_action")]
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
