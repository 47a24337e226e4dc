// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_LANGUAGE_NONE: amd_comgr_language_t = amd_comgr_language_t(0);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_LANGUAGE_OPENCL_1_2: amd_comgr_language_t = amd_comgr_language_t(1);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_LANGUAGE_OPENCL_2_0: amd_comgr_language_t = amd_comgr_language_t(2);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_LANGUAGE_HIP: amd_comgr_language_t = amd_comgr_language_t(3);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_LANGUAGE_LLVM_IR: amd_comgr_language_t = amd_comgr_language_t(4);

/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_SOURCE_TO_PREPROCESSOR: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(0);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_ADD_PRECOMPILED_HEADERS: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(1);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_COMPILE_SOURCE_TO_BC: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(2);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_LINK_BC_TO_BC: amd_comgr_action_kind_t = amd_comgr_action_kind_t(3);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(4);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_CODEGEN_BC_TO_ASSEMBLY: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(5);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_RELOCATABLE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(6);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(7);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_ASSEMBLE_SOURCE_TO_RELOCATABLE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(8);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_DISASSEMBLE_RELOCATABLE_TO_SOURCE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(9);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_DISASSEMBLE_EXECUTABLE_TO_SOURCE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(10);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_DISASSEMBLE_BYTES_TO_SOURCE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(11);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(12);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_COMPILE_SOURCE_TO_RELOCATABLE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(13);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_COMPILE_SOURCE_TO_EXECUTABLE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(14);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_UNBUNDLE: amd_comgr_action_kind_t = amd_comgr_action_kind_t(15);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_COMPILE_SPIRV_TO_RELOCATABLE: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(16);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_ACTION_TRANSLATE_SPIRV_TO_BC: amd_comgr_action_kind_t =
    amd_comgr_action_kind_t(19);
