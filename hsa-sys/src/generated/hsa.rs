// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_SUCCESS: hsa_status_t = hsa_status_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_INFO_BREAK: hsa_status_t = hsa_status_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR: hsa_status_t = hsa_status_t(4096);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_ARGUMENT: hsa_status_t = hsa_status_t(4097);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_QUEUE_CREATION: hsa_status_t = hsa_status_t(4098);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_ALLOCATION: hsa_status_t = hsa_status_t(4099);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_AGENT: hsa_status_t = hsa_status_t(4100);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_REGION: hsa_status_t = hsa_status_t(4101);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_SIGNAL: hsa_status_t = hsa_status_t(4102);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_QUEUE: hsa_status_t = hsa_status_t(4103);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_OUT_OF_RESOURCES: hsa_status_t = hsa_status_t(4104);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_PACKET_FORMAT: hsa_status_t = hsa_status_t(4105);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_RESOURCE_FREE: hsa_status_t = hsa_status_t(4106);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_NOT_INITIALIZED: hsa_status_t = hsa_status_t(4107);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_REFCOUNT_OVERFLOW: hsa_status_t = hsa_status_t(4108);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS: hsa_status_t = hsa_status_t(4109);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_INDEX: hsa_status_t = hsa_status_t(4110);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_ISA: hsa_status_t = hsa_status_t(4111);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_ISA_NAME: hsa_status_t = hsa_status_t(4119);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_CODE_OBJECT: hsa_status_t = hsa_status_t(4112);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_EXECUTABLE: hsa_status_t = hsa_status_t(4113);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_FROZEN_EXECUTABLE: hsa_status_t = hsa_status_t(4114);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_SYMBOL_NAME: hsa_status_t = hsa_status_t(4115);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED: hsa_status_t = hsa_status_t(4116);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_VARIABLE_UNDEFINED: hsa_status_t = hsa_status_t(4117);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_EXCEPTION: hsa_status_t = hsa_status_t(4118);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_CODE_SYMBOL: hsa_status_t = hsa_status_t(4120);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL: hsa_status_t = hsa_status_t(4121);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_FILE: hsa_status_t = hsa_status_t(4128);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER: hsa_status_t = hsa_status_t(4129);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_CACHE: hsa_status_t = hsa_status_t(4130);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_WAVEFRONT: hsa_status_t = hsa_status_t(4131);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP: hsa_status_t = hsa_status_t(4132);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_RUNTIME_STATE: hsa_status_t = hsa_status_t(4133);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_FATAL: hsa_status_t = hsa_status_t(4134);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_status_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_dim3_t {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

/// In `hsa.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_ACCESS_PERMISSION_NONE: hsa_access_permission_t = hsa_access_permission_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ACCESS_PERMISSION_RO: hsa_access_permission_t = hsa_access_permission_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ACCESS_PERMISSION_WO: hsa_access_permission_t = hsa_access_permission_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ACCESS_PERMISSION_RW: hsa_access_permission_t = hsa_access_permission_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_access_permission_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_file_t = i32;

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ENDIANNESS_LITTLE: hsa_endianness_t = hsa_endianness_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ENDIANNESS_BIG: hsa_endianness_t = hsa_endianness_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_endianness_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_MACHINE_MODEL_SMALL: hsa_machine_model_t = hsa_machine_model_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_MACHINE_MODEL_LARGE: hsa_machine_model_t = hsa_machine_model_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_machine_model_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PROFILE_BASE: hsa_profile_t = hsa_profile_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PROFILE_FULL: hsa_profile_t = hsa_profile_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_profile_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_VERSION_MAJOR: hsa_system_info_t = hsa_system_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_VERSION_MINOR: hsa_system_info_t = hsa_system_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_TIMESTAMP: hsa_system_info_t = hsa_system_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: hsa_system_info_t = hsa_system_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_SIGNAL_MAX_WAIT: hsa_system_info_t = hsa_system_info_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_ENDIANNESS: hsa_system_info_t = hsa_system_info_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_MACHINE_MODEL: hsa_system_info_t = hsa_system_info_t(6);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYSTEM_INFO_EXTENSIONS: hsa_system_info_t = hsa_system_info_t(7);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_BUILD_VERSION: hsa_system_info_t = hsa_system_info_t(512);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED: hsa_system_info_t = hsa_system_info_t(513);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT: hsa_system_info_t = hsa_system_info_t(514);
/// In `hsa.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_MWAITX_ENABLED: hsa_system_info_t = hsa_system_info_t(515);
/// In `hsa.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED: hsa_system_info_t = hsa_system_info_t(516);
/// In `hsa.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED: hsa_system_info_t = hsa_system_info_t(517);
/// In `hsa.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_XNACK_ENABLED: hsa_system_info_t = hsa_system_info_t(518);
/// In `hsa.h` of ROCm 6.1.0 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR: hsa_system_info_t = hsa_system_info_t(519);
/// In `hsa.h` of ROCm 6.1.0 to 7.2.4.
pub const HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR: hsa_system_info_t = hsa_system_info_t(520);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_system_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXTENSION_FINALIZER: hsa_extension_t = hsa_extension_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXTENSION_IMAGES: hsa_extension_t = hsa_extension_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXTENSION_PERFORMANCE_COUNTERS: hsa_extension_t = hsa_extension_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXTENSION_PROFILING_EVENTS: hsa_extension_t = hsa_extension_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_FIRST_EXTENSION: hsa_extension_t = hsa_extension_t(512);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXTENSION_AMD_PROFILER: hsa_extension_t = hsa_extension_t(512);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXTENSION_AMD_LOADER: hsa_extension_t = hsa_extension_t(513);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXTENSION_AMD_AQLPROFILE: hsa_extension_t = hsa_extension_t(514);
/// In `hsa.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_EXTENSION_AMD_PC_SAMPLING: hsa_extension_t = hsa_extension_t(515);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_extension_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_agent_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_FEATURE_KERNEL_DISPATCH: hsa_agent_feature_t = hsa_agent_feature_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_FEATURE_AGENT_DISPATCH: hsa_agent_feature_t = hsa_agent_feature_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_agent_feature_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_DEVICE_TYPE_CPU: hsa_device_type_t = hsa_device_type_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_DEVICE_TYPE_GPU: hsa_device_type_t = hsa_device_type_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_DEVICE_TYPE_DSP: hsa_device_type_t = hsa_device_type_t(2);
/// In `hsa.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_DEVICE_TYPE_AIE: hsa_device_type_t = hsa_device_type_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_device_type_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT: hsa_default_float_rounding_mode_t =
    hsa_default_float_rounding_mode_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO: hsa_default_float_rounding_mode_t =
    hsa_default_float_rounding_mode_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR: hsa_default_float_rounding_mode_t =
    hsa_default_float_rounding_mode_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_default_float_rounding_mode_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_NAME: hsa_agent_info_t = hsa_agent_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_VENDOR_NAME: hsa_agent_info_t = hsa_agent_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_FEATURE: hsa_agent_info_t = hsa_agent_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_MACHINE_MODEL: hsa_agent_info_t = hsa_agent_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_PROFILE: hsa_agent_info_t = hsa_agent_info_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE: hsa_agent_info_t = hsa_agent_info_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: hsa_agent_info_t =
    hsa_agent_info_t(23);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_FAST_F16_OPERATION: hsa_agent_info_t = hsa_agent_info_t(24);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_WAVEFRONT_SIZE: hsa_agent_info_t = hsa_agent_info_t(6);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_WORKGROUP_MAX_DIM: hsa_agent_info_t = hsa_agent_info_t(7);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: hsa_agent_info_t = hsa_agent_info_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_GRID_MAX_DIM: hsa_agent_info_t = hsa_agent_info_t(9);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_GRID_MAX_SIZE: hsa_agent_info_t = hsa_agent_info_t(10);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_FBARRIER_MAX_SIZE: hsa_agent_info_t = hsa_agent_info_t(11);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_QUEUES_MAX: hsa_agent_info_t = hsa_agent_info_t(12);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_QUEUE_MIN_SIZE: hsa_agent_info_t = hsa_agent_info_t(13);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_QUEUE_MAX_SIZE: hsa_agent_info_t = hsa_agent_info_t(14);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_QUEUE_TYPE: hsa_agent_info_t = hsa_agent_info_t(15);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_NODE: hsa_agent_info_t = hsa_agent_info_t(16);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_DEVICE: hsa_agent_info_t = hsa_agent_info_t(17);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_CACHE_SIZE: hsa_agent_info_t = hsa_agent_info_t(18);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_ISA: hsa_agent_info_t = hsa_agent_info_t(19);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_EXTENSIONS: hsa_agent_info_t = hsa_agent_info_t(20);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_VERSION_MAJOR: hsa_agent_info_t = hsa_agent_info_t(21);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AGENT_INFO_VERSION_MINOR: hsa_agent_info_t = hsa_agent_info_t(22);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_agent_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXCEPTION_POLICY_BREAK: hsa_exception_policy_t = hsa_exception_policy_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXCEPTION_POLICY_DETECT: hsa_exception_policy_t = hsa_exception_policy_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_exception_policy_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_cache_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CACHE_INFO_NAME_LENGTH: hsa_cache_info_t = hsa_cache_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CACHE_INFO_NAME: hsa_cache_info_t = hsa_cache_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CACHE_INFO_LEVEL: hsa_cache_info_t = hsa_cache_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CACHE_INFO_SIZE: hsa_cache_info_t = hsa_cache_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_cache_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_signal_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_signal_value_t = i64;

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SIGNAL_CONDITION_EQ: hsa_signal_condition_t = hsa_signal_condition_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SIGNAL_CONDITION_NE: hsa_signal_condition_t = hsa_signal_condition_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SIGNAL_CONDITION_LT: hsa_signal_condition_t = hsa_signal_condition_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SIGNAL_CONDITION_GTE: hsa_signal_condition_t = hsa_signal_condition_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_signal_condition_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_WAIT_STATE_BLOCKED: hsa_wait_state_t = hsa_wait_state_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_WAIT_STATE_ACTIVE: hsa_wait_state_t = hsa_wait_state_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_wait_state_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_signal_group_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_region_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_QUEUE_TYPE_MULTI: hsa_queue_type_t = hsa_queue_type_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_QUEUE_TYPE_SINGLE: hsa_queue_type_t = hsa_queue_type_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_QUEUE_TYPE_COOPERATIVE: hsa_queue_type_t = hsa_queue_type_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_queue_type_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_queue_type32_t = u32;

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_QUEUE_FEATURE_KERNEL_DISPATCH: hsa_queue_feature_t = hsa_queue_feature_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_QUEUE_FEATURE_AGENT_DISPATCH: hsa_queue_feature_t = hsa_queue_feature_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_queue_feature_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_queue_t {
    pub type_: hsa_queue_type32_t,
    pub features: u32,
    pub base_address: *mut c_void,
    pub doorbell_signal: hsa_signal_t,
    pub size: u32,
    pub reserved1: u32,
    pub id: u64,
}
impl Default for hsa_queue_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_TYPE_VENDOR_SPECIFIC: hsa_packet_type_t = hsa_packet_type_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_TYPE_INVALID: hsa_packet_type_t = hsa_packet_type_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_TYPE_KERNEL_DISPATCH: hsa_packet_type_t = hsa_packet_type_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_TYPE_BARRIER_AND: hsa_packet_type_t = hsa_packet_type_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_TYPE_AGENT_DISPATCH: hsa_packet_type_t = hsa_packet_type_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_TYPE_BARRIER_OR: hsa_packet_type_t = hsa_packet_type_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_packet_type_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FENCE_SCOPE_NONE: hsa_fence_scope_t = hsa_fence_scope_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FENCE_SCOPE_AGENT: hsa_fence_scope_t = hsa_fence_scope_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FENCE_SCOPE_SYSTEM: hsa_fence_scope_t = hsa_fence_scope_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_fence_scope_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_TYPE: hsa_packet_header_t = hsa_packet_header_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_BARRIER: hsa_packet_header_t = hsa_packet_header_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE: hsa_packet_header_t = hsa_packet_header_t(9);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_ACQUIRE_FENCE_SCOPE: hsa_packet_header_t = hsa_packet_header_t(9);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE: hsa_packet_header_t = hsa_packet_header_t(11);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_RELEASE_FENCE_SCOPE: hsa_packet_header_t = hsa_packet_header_t(11);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_packet_header_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_WIDTH_TYPE: hsa_packet_header_width_t = hsa_packet_header_width_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_WIDTH_BARRIER: hsa_packet_header_width_t = hsa_packet_header_width_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_WIDTH_SCACQUIRE_FENCE_SCOPE: hsa_packet_header_width_t =
    hsa_packet_header_width_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_WIDTH_ACQUIRE_FENCE_SCOPE: hsa_packet_header_width_t =
    hsa_packet_header_width_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_WIDTH_SCRELEASE_FENCE_SCOPE: hsa_packet_header_width_t =
    hsa_packet_header_width_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_PACKET_HEADER_WIDTH_RELEASE_FENCE_SCOPE: hsa_packet_header_width_t =
    hsa_packet_header_width_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_packet_header_width_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS: hsa_kernel_dispatch_packet_setup_t =
    hsa_kernel_dispatch_packet_setup_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_kernel_dispatch_packet_setup_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_KERNEL_DISPATCH_PACKET_SETUP_WIDTH_DIMENSIONS:
    hsa_kernel_dispatch_packet_setup_width_t = hsa_kernel_dispatch_packet_setup_width_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_kernel_dispatch_packet_setup_width_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Copy, Clone, Debug)]
pub struct hsa_kernel_dispatch_packet_t {
    pub header: u16,
    pub setup: u16,
    pub workgroup_size_x: u16,
    pub workgroup_size_y: u16,
    pub workgroup_size_z: u16,
    pub reserved0: u16,
    pub grid_size_x: u32,
    pub grid_size_y: u32,
    pub grid_size_z: u32,
    pub private_segment_size: u32,
    pub group_segment_size: u32,
    pub kernel_object: u64,
    pub kernarg_address: *mut c_void,
    pub reserved2: u64,
    pub completion_signal: hsa_signal_t,
}
impl Default for hsa_kernel_dispatch_packet_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_agent_dispatch_packet_t {
    pub header: u16,
    pub type_: u16,
    pub reserved0: u32,
    pub return_address: *mut c_void,
    pub arg: [u64; 4usize],
    pub reserved2: u64,
    pub completion_signal: hsa_signal_t,
}
impl Default for hsa_agent_dispatch_packet_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_barrier_and_packet_t {
    pub header: u16,
    pub reserved0: u16,
    pub reserved1: u32,
    pub dep_signal: [hsa_signal_t; 5usize],
    pub reserved2: u64,
    pub completion_signal: hsa_signal_t,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_barrier_or_packet_t {
    pub header: u16,
    pub reserved0: u16,
    pub reserved1: u32,
    pub dep_signal: [hsa_signal_t; 5usize],
    pub reserved2: u64,
    pub completion_signal: hsa_signal_t,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_SEGMENT_GLOBAL: hsa_region_segment_t = hsa_region_segment_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_SEGMENT_READONLY: hsa_region_segment_t = hsa_region_segment_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_SEGMENT_PRIVATE: hsa_region_segment_t = hsa_region_segment_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_SEGMENT_GROUP: hsa_region_segment_t = hsa_region_segment_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_SEGMENT_KERNARG: hsa_region_segment_t = hsa_region_segment_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_region_segment_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_GLOBAL_FLAG_KERNARG: hsa_region_global_flag_t = hsa_region_global_flag_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_GLOBAL_FLAG_FINE_GRAINED: hsa_region_global_flag_t =
    hsa_region_global_flag_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED: hsa_region_global_flag_t =
    hsa_region_global_flag_t(4);
/// In `hsa.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_REGION_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED: hsa_region_global_flag_t =
    hsa_region_global_flag_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_region_global_flag_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_SEGMENT: hsa_region_info_t = hsa_region_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_GLOBAL_FLAGS: hsa_region_info_t = hsa_region_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_SIZE: hsa_region_info_t = hsa_region_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_ALLOC_MAX_SIZE: hsa_region_info_t = hsa_region_info_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_ALLOC_MAX_PRIVATE_WORKGROUP_SIZE: hsa_region_info_t =
    hsa_region_info_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED: hsa_region_info_t = hsa_region_info_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_RUNTIME_ALLOC_GRANULE: hsa_region_info_t = hsa_region_info_t(6);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_REGION_INFO_RUNTIME_ALLOC_ALIGNMENT: hsa_region_info_t = hsa_region_info_t(7);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_region_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_isa_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_NAME_LENGTH: hsa_isa_info_t = hsa_isa_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_NAME: hsa_isa_info_t = hsa_isa_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_CALL_CONVENTION_COUNT: hsa_isa_info_t = hsa_isa_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE: hsa_isa_info_t = hsa_isa_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT: hsa_isa_info_t =
    hsa_isa_info_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_MACHINE_MODELS: hsa_isa_info_t = hsa_isa_info_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_PROFILES: hsa_isa_info_t = hsa_isa_info_t(6);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_DEFAULT_FLOAT_ROUNDING_MODES: hsa_isa_info_t = hsa_isa_info_t(7);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: hsa_isa_info_t =
    hsa_isa_info_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_FAST_F16_OPERATION: hsa_isa_info_t = hsa_isa_info_t(9);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_WORKGROUP_MAX_DIM: hsa_isa_info_t = hsa_isa_info_t(12);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_WORKGROUP_MAX_SIZE: hsa_isa_info_t = hsa_isa_info_t(13);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_GRID_MAX_DIM: hsa_isa_info_t = hsa_isa_info_t(14);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_GRID_MAX_SIZE: hsa_isa_info_t = hsa_isa_info_t(16);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ISA_INFO_FBARRIER_MAX_SIZE: hsa_isa_info_t = hsa_isa_info_t(17);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_isa_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FP_TYPE_16: hsa_fp_type_t = hsa_fp_type_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FP_TYPE_32: hsa_fp_type_t = hsa_fp_type_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FP_TYPE_64: hsa_fp_type_t = hsa_fp_type_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_fp_type_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FLUSH_MODE_FTZ: hsa_flush_mode_t = hsa_flush_mode_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_FLUSH_MODE_NON_FTZ: hsa_flush_mode_t = hsa_flush_mode_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_flush_mode_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ROUND_METHOD_SINGLE: hsa_round_method_t = hsa_round_method_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_ROUND_METHOD_DOUBLE: hsa_round_method_t = hsa_round_method_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_round_method_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_wavefront_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_WAVEFRONT_INFO_SIZE: hsa_wavefront_info_t = hsa_wavefront_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_wavefront_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_code_object_reader_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_executable_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_STATE_UNFROZEN: hsa_executable_state_t = hsa_executable_state_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_STATE_FROZEN: hsa_executable_state_t = hsa_executable_state_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_executable_state_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_loaded_code_object_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_INFO_PROFILE: hsa_executable_info_t = hsa_executable_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_INFO_STATE: hsa_executable_info_t = hsa_executable_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_INFO_DEFAULT_FLOAT_ROUNDING_MODE: hsa_executable_info_t =
    hsa_executable_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_executable_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_executable_symbol_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYMBOL_KIND_VARIABLE: hsa_symbol_kind_t = hsa_symbol_kind_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYMBOL_KIND_KERNEL: hsa_symbol_kind_t = hsa_symbol_kind_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYMBOL_KIND_INDIRECT_FUNCTION: hsa_symbol_kind_t = hsa_symbol_kind_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_symbol_kind_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYMBOL_LINKAGE_MODULE: hsa_symbol_linkage_t = hsa_symbol_linkage_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_SYMBOL_LINKAGE_PROGRAM: hsa_symbol_linkage_t = hsa_symbol_linkage_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_symbol_linkage_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_VARIABLE_ALLOCATION_AGENT: hsa_variable_allocation_t = hsa_variable_allocation_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_VARIABLE_ALLOCATION_PROGRAM: hsa_variable_allocation_t = hsa_variable_allocation_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_variable_allocation_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_VARIABLE_SEGMENT_GLOBAL: hsa_variable_segment_t = hsa_variable_segment_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_VARIABLE_SEGMENT_READONLY: hsa_variable_segment_t = hsa_variable_segment_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_variable_segment_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_TYPE: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_NAME: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_MODULE_NAME_LENGTH: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_MODULE_NAME: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_AGENT: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(20);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(21);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_LINKAGE: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_IS_DEFINITION: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(17);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALLOCATION: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(6);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SEGMENT: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(7);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALIGNMENT: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(9);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(10);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(22);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(11);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT:
    hsa_executable_symbol_info_t = hsa_executable_symbol_info_t(12);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(13);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(14);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(15);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_CALL_CONVENTION: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(18);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT: hsa_executable_symbol_info_t =
    hsa_executable_symbol_info_t(23);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_CALL_CONVENTION:
    hsa_executable_symbol_info_t = hsa_executable_symbol_info_t(16);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_executable_symbol_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_code_object_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_callback_data_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_OBJECT_TYPE_PROGRAM: hsa_code_object_type_t = hsa_code_object_type_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_code_object_type_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_OBJECT_INFO_VERSION: hsa_code_object_info_t = hsa_code_object_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_OBJECT_INFO_TYPE: hsa_code_object_info_t = hsa_code_object_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_OBJECT_INFO_ISA: hsa_code_object_info_t = hsa_code_object_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_OBJECT_INFO_MACHINE_MODEL: hsa_code_object_info_t = hsa_code_object_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_OBJECT_INFO_PROFILE: hsa_code_object_info_t = hsa_code_object_info_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_OBJECT_INFO_DEFAULT_FLOAT_ROUNDING_MODE: hsa_code_object_info_t =
    hsa_code_object_info_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_code_object_info_t(pub u32);

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_code_symbol_t {
    pub handle: u64,
}

/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_TYPE: hsa_code_symbol_info_t = hsa_code_symbol_info_t(0);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_NAME_LENGTH: hsa_code_symbol_info_t = hsa_code_symbol_info_t(1);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_NAME: hsa_code_symbol_info_t = hsa_code_symbol_info_t(2);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_MODULE_NAME_LENGTH: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(3);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_MODULE_NAME: hsa_code_symbol_info_t = hsa_code_symbol_info_t(4);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_LINKAGE: hsa_code_symbol_info_t = hsa_code_symbol_info_t(5);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_IS_DEFINITION: hsa_code_symbol_info_t = hsa_code_symbol_info_t(17);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_VARIABLE_ALLOCATION: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(6);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_VARIABLE_SEGMENT: hsa_code_symbol_info_t = hsa_code_symbol_info_t(7);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_VARIABLE_ALIGNMENT: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(8);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_VARIABLE_SIZE: hsa_code_symbol_info_t = hsa_code_symbol_info_t(9);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_VARIABLE_IS_CONST: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(10);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(11);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(12);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(13);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(14);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(15);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_KERNEL_CALL_CONVENTION: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(18);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_INDIRECT_FUNCTION_CALL_CONVENTION: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(16);
/// In `hsa.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_CODE_SYMBOL_INFO_KERNEL_WAVEFRONT_SIZE: hsa_code_symbol_info_t =
    hsa_code_symbol_info_t(19);
/// In `hsa.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_code_symbol_info_t(pub u32);

/// In `hsa.h` of ROCm 7.2.4.
pub type hsa_handle_t = i32;
