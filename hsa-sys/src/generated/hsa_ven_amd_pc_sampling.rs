// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1: hsa_ven_amd_pcs_method_kind_t =
    hsa_ven_amd_pcs_method_kind_t(0);
/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1: hsa_ven_amd_pcs_method_kind_t =
    hsa_ven_amd_pcs_method_kind_t(1);
/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_ven_amd_pcs_method_kind_t(pub u32);

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS: hsa_ven_amd_pcs_units_t =
    hsa_ven_amd_pcs_units_t(0);
/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES: hsa_ven_amd_pcs_units_t =
    hsa_ven_amd_pcs_units_t(1);
/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_VEN_AMD_PCS_INTERVAL_UNITS_INSTRUCTIONS: hsa_ven_amd_pcs_units_t =
    hsa_ven_amd_pcs_units_t(2);
/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_ven_amd_pcs_units_t(pub u32);

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub type hsa_ven_amd_pcs_data_copy_callback_t = Option<
    unsafe extern "C" fn(
        hsa_callback_data: *mut c_void,
        data_size: usize,
        destination: *mut c_void,
    ) -> hsa_status_t,
>;

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub type hsa_ven_amd_pcs_data_ready_callback_t = Option<
    unsafe extern "C" fn(
        client_callback_data: *mut c_void,
        data_size: usize,
        lost_sample_count: usize,
        data_copy_callback: hsa_ven_amd_pcs_data_copy_callback_t,
        hsa_callback_data: *mut c_void,
    ),
>;

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_ven_amd_pcs_t {
    pub handle: u64,
}

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_VEN_AMD_PCS_CONFIGURATION_FLAGS_INTERVAL_POWER_OF_2:
    hsa_ven_amd_pcs_configuration_flags_t = hsa_ven_amd_pcs_configuration_flags_t(1);
/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_ven_amd_pcs_configuration_flags_t(pub u32);

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_ven_amd_pcs_configuration_t {
    pub method: hsa_ven_amd_pcs_method_kind_t,
    pub units: hsa_ven_amd_pcs_units_t,
    pub min_interval: usize,
    pub max_interval: usize,
    pub flags: u64,
}
impl Default for hsa_ven_amd_pcs_configuration_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
pub type hsa_ven_amd_pcs_iterate_configuration_callback_t = Option<
    unsafe extern "C" fn(
        configuration: *const hsa_ven_amd_pcs_configuration_t,
        callback_data: *mut c_void,
    ) -> hsa_status_t,
>;

/// In `hsa_ven_amd_pc_sampling.h` of ROCm 6.3.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_ven_amd_pc_sampling_1_00_pfn_t {
    pub hsa_ven_amd_pcs_iterate_configuration: Option<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            configuration_callback: hsa_ven_amd_pcs_iterate_configuration_callback_t,
            callback_data: *mut c_void,
        ) -> hsa_status_t,
    >,
    pub hsa_ven_amd_pcs_create: Option<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            method: hsa_ven_amd_pcs_method_kind_t,
            units: hsa_ven_amd_pcs_units_t,
            interval: usize,
            latency: usize,
            buffer_size: usize,
            data_ready_callback: hsa_ven_amd_pcs_data_ready_callback_t,
            client_callback_data: *mut c_void,
            pc_sampling: *mut hsa_ven_amd_pcs_t,
        ) -> hsa_status_t,
    >,
    pub hsa_ven_amd_pcs_create_from_id: Option<
        unsafe extern "C" fn(
            pcs_id: u32,
            agent: hsa_agent_t,
            method: hsa_ven_amd_pcs_method_kind_t,
            units: hsa_ven_amd_pcs_units_t,
            interval: usize,
            latency: usize,
            buffer_size: usize,
            data_ready_callback: hsa_ven_amd_pcs_data_ready_callback_t,
            client_callback_data: *mut c_void,
            pc_sampling: *mut hsa_ven_amd_pcs_t,
        ) -> hsa_status_t,
    >,
    pub hsa_ven_amd_pcs_destroy:
        Option<unsafe extern "C" fn(pc_sampling: hsa_ven_amd_pcs_t) -> hsa_status_t>,
    pub hsa_ven_amd_pcs_start:
        Option<unsafe extern "C" fn(pc_sampling: hsa_ven_amd_pcs_t) -> hsa_status_t>,
    pub hsa_ven_amd_pcs_stop:
        Option<unsafe extern "C" fn(pc_sampling: hsa_ven_amd_pcs_t) -> hsa_status_t>,
    pub hsa_ven_amd_pcs_flush:
        Option<unsafe extern "C" fn(pc_sampling: hsa_ven_amd_pcs_t) -> hsa_status_t>,
}
