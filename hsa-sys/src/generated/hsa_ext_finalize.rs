// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug)]
pub struct BrigModuleHeader {
    _unused: [u8; 0],
}

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub type BrigModule_t = *mut BrigModuleHeader;

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_STATUS_ERROR_INVALID_PROGRAM: hsa_status_t = hsa_status_t(8192);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_STATUS_ERROR_INVALID_MODULE: hsa_status_t = hsa_status_t(8193);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_STATUS_ERROR_INCOMPATIBLE_MODULE: hsa_status_t = hsa_status_t(8194);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_STATUS_ERROR_MODULE_ALREADY_INCLUDED: hsa_status_t = hsa_status_t(8195);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_STATUS_ERROR_SYMBOL_MISMATCH: hsa_status_t = hsa_status_t(8196);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_STATUS_ERROR_FINALIZATION_FAILED: hsa_status_t = hsa_status_t(8197);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_STATUS_ERROR_DIRECTIVE_MISMATCH: hsa_status_t = hsa_status_t(8198);

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_ext_module_t = BrigModule_t;

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_ext_program_t {
    pub handle: u64,
}

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_PROGRAM_INFO_MACHINE_MODEL: hsa_ext_program_info_t = hsa_ext_program_info_t(0);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_PROGRAM_INFO_PROFILE: hsa_ext_program_info_t = hsa_ext_program_info_t(1);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_PROGRAM_INFO_DEFAULT_FLOAT_ROUNDING_MODE: hsa_ext_program_info_t =
    hsa_ext_program_info_t(2);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_ext_program_info_t(pub u32);

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_FINALIZER_CALL_CONVENTION_AUTO: hsa_ext_finalizer_call_convention_t =
    hsa_ext_finalizer_call_convention_t(-1);
/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_ext_finalizer_call_convention_t(pub i32);

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_ext_control_directives_t {
    pub control_directives_mask: u64,
    pub break_exceptions_mask: u16,
    pub detect_exceptions_mask: u16,
    pub max_dynamic_group_size: u32,
    pub max_flat_grid_size: u64,
    pub max_flat_workgroup_size: u32,
    pub reserved1: u32,
    pub required_grid_size: [u64; 3usize],
    pub required_workgroup_size: hsa_dim3_t,
    pub required_dim: u8,
    pub reserved2: [u8; 75usize],
}
impl Default for hsa_ext_control_directives_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_finalize.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_ext_finalizer_1_00_pfn_t {
    pub hsa_ext_program_create: Option<
        unsafe extern "C" fn(
            machine_model: hsa_machine_model_t,
            profile: hsa_profile_t,
            default_float_rounding_mode: hsa_default_float_rounding_mode_t,
            options: *const c_char,
            program: *mut hsa_ext_program_t,
        ) -> hsa_status_t,
    >,
    pub hsa_ext_program_destroy:
        Option<unsafe extern "C" fn(program: hsa_ext_program_t) -> hsa_status_t>,
    pub hsa_ext_program_add_module: Option<
        unsafe extern "C" fn(program: hsa_ext_program_t, module: hsa_ext_module_t) -> hsa_status_t,
    >,
    pub hsa_ext_program_iterate_modules: Option<
        unsafe extern "C" fn(
            program: hsa_ext_program_t,
            callback: Option<
                unsafe extern "C" fn(
                    program: hsa_ext_program_t,
                    module: hsa_ext_module_t,
                    data: *mut c_void,
                ) -> hsa_status_t,
            >,
            data: *mut c_void,
        ) -> hsa_status_t,
    >,
    pub hsa_ext_program_get_info: Option<
        unsafe extern "C" fn(
            program: hsa_ext_program_t,
            attribute: hsa_ext_program_info_t,
            value: *mut c_void,
        ) -> hsa_status_t,
    >,
    pub hsa_ext_program_finalize: Option<
        unsafe extern "C" fn(
            program: hsa_ext_program_t,
            isa: hsa_isa_t,
            call_convention: i32,
            control_directives: hsa_ext_control_directives_t,
            options: *const c_char,
            code_object_type: hsa_code_object_type_t,
            code_object: *mut hsa_code_object_t,
        ) -> hsa_status_t,
    >,
}
