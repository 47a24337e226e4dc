// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_STATUS_SUCCESS: amd_comgr_status_t = amd_comgr_status_t(0);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_STATUS_ERROR: amd_comgr_status_t = amd_comgr_status_t(1);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_STATUS_ERROR_INVALID_ARGUMENT: amd_comgr_status_t = amd_comgr_status_t(2);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_STATUS_ERROR_OUT_OF_RESOURCES: amd_comgr_status_t = amd_comgr_status_t(3);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_status_t(pub u32);

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_language_t(pub u32);

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_UNDEF: amd_comgr_data_kind_t = amd_comgr_data_kind_t(0);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_SOURCE: amd_comgr_data_kind_t = amd_comgr_data_kind_t(1);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_INCLUDE: amd_comgr_data_kind_t = amd_comgr_data_kind_t(2);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_PRECOMPILED_HEADER: amd_comgr_data_kind_t = amd_comgr_data_kind_t(3);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_DIAGNOSTIC: amd_comgr_data_kind_t = amd_comgr_data_kind_t(4);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_LOG: amd_comgr_data_kind_t = amd_comgr_data_kind_t(5);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_BC: amd_comgr_data_kind_t = amd_comgr_data_kind_t(6);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_RELOCATABLE: amd_comgr_data_kind_t = amd_comgr_data_kind_t(7);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_EXECUTABLE: amd_comgr_data_kind_t = amd_comgr_data_kind_t(8);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_BYTES: amd_comgr_data_kind_t = amd_comgr_data_kind_t(9);
/// In `amd_comgr.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_FATBIN: amd_comgr_data_kind_t = amd_comgr_data_kind_t(16);
/// In `amd_comgr.h` of ROCm 6.0.2 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_AR: amd_comgr_data_kind_t = amd_comgr_data_kind_t(17);
/// In `amd_comgr.h` of ROCm 6.0.2 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_BC_BUNDLE: amd_comgr_data_kind_t = amd_comgr_data_kind_t(18);
/// In `amd_comgr.h` of ROCm 6.0.2 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_AR_BUNDLE: amd_comgr_data_kind_t = amd_comgr_data_kind_t(19);
/// In `amd_comgr.h` of ROCm 6.3.3 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_OBJ_BUNDLE: amd_comgr_data_kind_t = amd_comgr_data_kind_t(20);
/// In `amd_comgr.h` of ROCm 7.0.2 to 7.2.4.
pub const AMD_COMGR_DATA_KIND_SPIRV: amd_comgr_data_kind_t = amd_comgr_data_kind_t(21);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_data_kind_t(pub u32);

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_data_t {
    pub handle: u64,
}

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_data_set_t {
    pub handle: u64,
}

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_action_info_t {
    pub handle: u64,
}

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_metadata_node_t {
    pub handle: u64,
}

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_symbol_t {
    pub handle: u64,
}

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_disassembly_info_t {
    pub handle: u64,
}

/// In `amd_comgr.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_symbolizer_info_t {
    pub handle: u64,
}

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_action_kind_t(pub u32);

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_METADATA_KIND_NULL: amd_comgr_metadata_kind_t = amd_comgr_metadata_kind_t(0);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_METADATA_KIND_STRING: amd_comgr_metadata_kind_t = amd_comgr_metadata_kind_t(1);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_METADATA_KIND_MAP: amd_comgr_metadata_kind_t = amd_comgr_metadata_kind_t(2);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_METADATA_KIND_LIST: amd_comgr_metadata_kind_t = amd_comgr_metadata_kind_t(3);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_metadata_kind_t(pub u32);

/// In `amd_comgr.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_UNKNOWN: amd_comgr_symbol_type_t = amd_comgr_symbol_type_t(-1);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_NOTYPE: amd_comgr_symbol_type_t = amd_comgr_symbol_type_t(0);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_OBJECT: amd_comgr_symbol_type_t = amd_comgr_symbol_type_t(1);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_FUNC: amd_comgr_symbol_type_t = amd_comgr_symbol_type_t(2);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_SECTION: amd_comgr_symbol_type_t = amd_comgr_symbol_type_t(3);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_FILE: amd_comgr_symbol_type_t = amd_comgr_symbol_type_t(4);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_COMMON: amd_comgr_symbol_type_t = amd_comgr_symbol_type_t(5);
/// In `amd_comgr.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_COMGR_SYMBOL_TYPE_AMDGPU_HSA_KERNEL: amd_comgr_symbol_type_t =
    amd_comgr_symbol_type_t(10);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_symbol_type_t(pub i32);

/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_INFO_NAME_LENGTH: amd_comgr_symbol_info_t = amd_comgr_symbol_info_t(0);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_INFO_NAME: amd_comgr_symbol_info_t = amd_comgr_symbol_info_t(1);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_INFO_TYPE: amd_comgr_symbol_info_t = amd_comgr_symbol_info_t(2);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_INFO_SIZE: amd_comgr_symbol_info_t = amd_comgr_symbol_info_t(3);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_INFO_IS_UNDEFINED: amd_comgr_symbol_info_t = amd_comgr_symbol_info_t(4);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
pub const AMD_COMGR_SYMBOL_INFO_VALUE: amd_comgr_symbol_info_t = amd_comgr_symbol_info_t(5);
/// In `amd_comgr.h` of ROCm 2.7.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_comgr_symbol_info_t(pub u32);

/// In `amd_comgr.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct amd_comgr_code_object_info_t {
    pub isa: *const c_char,
    pub size: usize,
    pub offset: u64,
}
impl Default for amd_comgr_code_object_info_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
