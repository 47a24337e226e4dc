//! The steps of a compilation, and the languages that they take.

/// One step of a compilation, for [`ActionInfo::run`](crate::ActionInfo::run).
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
    /// Disassembles objects of kind [`Bytes`](crate::DataKind::Bytes), which must still be ELF files. ROCm
    /// 7.2 removed it.
    #[doc(alias = "AMD_COMGR_ACTION_DISASSEMBLE_BYTES_TO_SOURCE")]
    DisassembleBytes,
    /// Extracts from bundles the entries that
    /// [`set_bundle_entry_ids`](crate::ActionInfo::set_bundle_entry_ids) names. A missing entry
    /// gives an empty object. Needs Comgr 2.8.
    #[doc(alias = "AMD_COMGR_ACTION_UNBUNDLE")]
    Unbundle,
    /// Compiles SPIR-V to a relocatable. Needs a Comgr 3 that was built with SPIR-V.
    #[doc(alias = "AMD_COMGR_ACTION_COMPILE_SPIRV_TO_RELOCATABLE")]
    SpirvToRelocatable,
    /// Translates SPIR-V to bitcode. Needs a Comgr 3 that was built with SPIR-V.
    #[doc(alias = "AMD_COMGR_ACTION_TRANSLATE_SPIRV_TO_BC")]
    SpirvToBitcode,
}

/// The language of the sources given to an action.
///
/// Releases number the languages differently, so the numbers are not public.
#[doc(alias = "amd_comgr_language_t")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// OpenCL C 1.2.
    OpenCl12,
    /// OpenCL C 2.0.
    OpenCl20,
    /// HIP.
    Hip,
    /// LLVM IR. Needs Comgr 2.7.
    LlvmIr,
}

impl Language {
    pub(super) const ALL: [Self; 4] = [Self::OpenCl12, Self::OpenCl20, Self::Hip, Self::LlvmIr];
}
