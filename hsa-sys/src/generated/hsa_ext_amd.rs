// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_signal_condition32_t = u32;

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_PACKET_TYPE_BARRIER_VALUE: hsa_amd_packet_type_t = hsa_amd_packet_type_t(2);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_PACKET_TYPE_AIE_ERT: hsa_amd_packet_type_t = hsa_amd_packet_type_t(3);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_packet_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_packet_type8_t = u8;

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_vendor_packet_header_t {
    pub header: u16,
    pub AmdFormat: hsa_amd_packet_type8_t,
    pub reserved: u8,
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_barrier_value_packet_t {
    pub header: hsa_amd_vendor_packet_header_t,
    pub reserved0: u32,
    pub signal: hsa_signal_t,
    pub value: hsa_signal_value_t,
    pub mask: hsa_signal_value_t,
    pub cond: hsa_signal_condition32_t,
    pub reserved1: u32,
    pub reserved2: u64,
    pub reserved3: u64,
    pub completion_signal: hsa_signal_t,
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_INVALID_MEMORY_POOL: hsa_status_t = hsa_status_t(40);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION: hsa_status_t = hsa_status_t(41);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION: hsa_status_t = hsa_status_t(42);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_ERROR_MEMORY_FAULT: hsa_status_t = hsa_status_t(43);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_STATUS_CU_MASK_REDUCED: hsa_status_t = hsa_status_t(44);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_STATUS_ERROR_OUT_OF_REGISTERS: hsa_status_t = hsa_status_t(45);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_STATUS_ERROR_RESOURCE_BUSY: hsa_status_t = hsa_status_t(46);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_STATUS_ERROR_NOT_SUPPORTED: hsa_status_t = hsa_status_t(47);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_IOMMU_SUPPORT_NONE: hsa_amd_iommu_version_t = hsa_amd_iommu_version_t(0);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_IOMMU_SUPPORT_V2: hsa_amd_iommu_version_t = hsa_amd_iommu_version_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_iommu_version_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_clock_counters_t {
    pub gpu_clock_counter: u64,
    pub cpu_clock_counter: u64,
    pub system_clock_counter: u64,
    pub system_clock_frequency: u64,
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_CHIP_ID: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40960);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_CACHELINE_SIZE: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40961);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40962);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(40963);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_DRIVER_NODE_ID: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40964);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(40965);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_BDFID: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40966);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_MEMORY_WIDTH: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40967);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(40968);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_PRODUCT_NAME: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40969);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40970);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40971);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40972);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(40973);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_HDP_FLUSH: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40974);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_DOMAIN: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40975);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40976);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_UUID: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40977);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_ASIC_REVISION: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40978);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(40979);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(40980);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_MEMORY_AVAIL: hsa_amd_agent_info_t = hsa_amd_agent_info_t(40981);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(40982);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41223);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_UCODE_VERSION: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41224);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_SDMA_UCODE_VERSION: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41225);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41226);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41227);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_IOMMU_SUPPORT: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41232);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_NUM_XCC: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41233);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_DRIVER_UID: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41234);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_NEAREST_CPU: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41235);
/// In `hsa_ext_amd.h` of ROCm 6.1.0 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41236);
/// In `hsa_ext_amd.h` of ROCm 6.1.0 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_AQL_EXTENSIONS: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41237);
/// In `hsa_ext_amd.h` of ROCm 6.4.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_MAX: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41238);
/// In `hsa_ext_amd.h` of ROCm 6.4.3 to 7.2.4.
pub const HSA_AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT: hsa_amd_agent_info_t =
    hsa_amd_agent_info_t(41239);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_AGENT_INFO_CLOCK_COUNTERS: hsa_amd_agent_info_t = hsa_amd_agent_info_t(41240);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_agent_info_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.1.0 to 7.2.4.
pub const HSA_AMD_MEMORY_PROPERTY_AGENT_IS_APU: hsa_amd_agent_memory_properties_t =
    hsa_amd_agent_memory_properties_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.1.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_agent_memory_properties_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_0: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_1: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(2);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_2: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(4);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_3: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(8);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_4: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(16);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_5: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(32);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_6: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(64);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_7: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(128);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_8: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(256);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_9: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(512);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_10: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(1024);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_11: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(2048);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_12: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(4096);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_13: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(8192);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_14: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(16384);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SDMA_ENGINE_15: hsa_amd_sdma_engine_id_t = hsa_amd_sdma_engine_id_t(32768);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_sdma_engine_id_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_hdp_flush_t {
    pub HDP_MEM_FLUSH_CNTL: *mut u32,
    pub HDP_REG_FLUSH_CNTL: *mut u32,
}
impl Default for hsa_amd_hdp_flush_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_REGION_INFO_HOST_ACCESSIBLE: hsa_amd_region_info_t = hsa_amd_region_info_t(40960);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_REGION_INFO_BASE: hsa_amd_region_info_t = hsa_amd_region_info_t(40961);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_REGION_INFO_BUS_WIDTH: hsa_amd_region_info_t = hsa_amd_region_info_t(40962);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_REGION_INFO_MAX_CLOCK_FREQUENCY: hsa_amd_region_info_t =
    hsa_amd_region_info_t(40963);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_region_info_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_COHERENCY_TYPE_COHERENT: hsa_amd_coherency_type_t = hsa_amd_coherency_type_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_COHERENCY_TYPE_NONCOHERENT: hsa_amd_coherency_type_t =
    hsa_amd_coherency_type_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_coherency_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_DMABUF_MAPPING_TYPE_NONE: hsa_amd_dma_buf_mapping_type_t =
    hsa_amd_dma_buf_mapping_type_t(0);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_DMABUF_MAPPING_TYPE_PCIE: hsa_amd_dma_buf_mapping_type_t =
    hsa_amd_dma_buf_mapping_type_t(1);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_dma_buf_mapping_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_profiling_dispatch_time_t {
    pub start: u64,
    pub end: u64,
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_profiling_async_copy_time_t {
    pub start: u64,
    pub end: u64,
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SIGNAL_AMD_GPU_ONLY: hsa_amd_signal_attribute_t = hsa_amd_signal_attribute_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SIGNAL_IPC: hsa_amd_signal_attribute_t = hsa_amd_signal_attribute_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_signal_attribute_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_signal_handler =
    Option<unsafe extern "C" fn(value: hsa_signal_value_t, arg: *mut c_void) -> bool>;

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SEGMENT_GLOBAL: hsa_amd_segment_t = hsa_amd_segment_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SEGMENT_READONLY: hsa_amd_segment_t = hsa_amd_segment_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SEGMENT_PRIVATE: hsa_amd_segment_t = hsa_amd_segment_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SEGMENT_GROUP: hsa_amd_segment_t = hsa_amd_segment_t(3);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_segment_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_pool_t {
    pub handle: u64,
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT: hsa_amd_memory_pool_global_flag_t =
    hsa_amd_memory_pool_global_flag_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED: hsa_amd_memory_pool_global_flag_t =
    hsa_amd_memory_pool_global_flag_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED: hsa_amd_memory_pool_global_flag_t =
    hsa_amd_memory_pool_global_flag_t(4);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED:
    hsa_amd_memory_pool_global_flag_t = hsa_amd_memory_pool_global_flag_t(8);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_pool_global_flag_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_LOCATION_CPU: hsa_amd_memory_pool_location_t =
    hsa_amd_memory_pool_location_t(0);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_LOCATION_GPU: hsa_amd_memory_pool_location_t =
    hsa_amd_memory_pool_location_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_pool_location_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_SEGMENT: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_SIZE: hsa_amd_memory_pool_info_t = hsa_amd_memory_pool_info_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(5);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(6);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(7);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(15);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(16);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_LOCATION: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(17);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE: hsa_amd_memory_pool_info_t =
    hsa_amd_memory_pool_info_t(18);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_pool_info_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_STANDARD_FLAG: hsa_amd_memory_pool_flag_t =
    hsa_amd_memory_pool_flag_t(0);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_PCIE_FLAG: hsa_amd_memory_pool_flag_t = hsa_amd_memory_pool_flag_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_CONTIGUOUS_FLAG: hsa_amd_memory_pool_flag_t =
    hsa_amd_memory_pool_flag_t(2);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG: hsa_amd_memory_pool_flag_t =
    hsa_amd_memory_pool_flag_t(4);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_MEMORY_POOL_UNCACHED_FLAG: hsa_amd_memory_pool_flag_t =
    hsa_amd_memory_pool_flag_t(8);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_pool_flag_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_pitched_ptr_t {
    pub base: *mut c_void,
    pub pitch: usize,
    pub slice: usize,
}
impl Default for hsa_pitched_ptr_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const hsaHostToHost: hsa_amd_copy_direction_t = hsa_amd_copy_direction_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const hsaHostToDevice: hsa_amd_copy_direction_t = hsa_amd_copy_direction_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const hsaDeviceToHost: hsa_amd_copy_direction_t = hsa_amd_copy_direction_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const hsaDeviceToDevice: hsa_amd_copy_direction_t = hsa_amd_copy_direction_t(3);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_copy_direction_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED: hsa_amd_memory_pool_access_t =
    hsa_amd_memory_pool_access_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT: hsa_amd_memory_pool_access_t =
    hsa_amd_memory_pool_access_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT: hsa_amd_memory_pool_access_t =
    hsa_amd_memory_pool_access_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_pool_access_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_LINK_INFO_TYPE_HYPERTRANSPORT: hsa_amd_link_info_type_t =
    hsa_amd_link_info_type_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_LINK_INFO_TYPE_QPI: hsa_amd_link_info_type_t = hsa_amd_link_info_type_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_LINK_INFO_TYPE_PCIE: hsa_amd_link_info_type_t = hsa_amd_link_info_type_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_LINK_INFO_TYPE_INFINBAND: hsa_amd_link_info_type_t = hsa_amd_link_info_type_t(3);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_LINK_INFO_TYPE_XGMI: hsa_amd_link_info_type_t = hsa_amd_link_info_type_t(4);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_link_info_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_memory_pool_link_info_t {
    pub min_latency: u32,
    pub max_latency: u32,
    pub min_bandwidth: u32,
    pub max_bandwidth: u32,
    pub atomic_support_32bit: bool,
    pub atomic_support_64bit: bool,
    pub coherent_support: bool,
    pub link_type: hsa_amd_link_info_type_t,
    pub numa_distance: u32,
}
impl Default for hsa_amd_memory_pool_link_info_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS: hsa_amd_agent_memory_pool_info_t =
    hsa_amd_agent_memory_pool_info_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: hsa_amd_agent_memory_pool_info_t =
    hsa_amd_agent_memory_pool_info_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO: hsa_amd_agent_memory_pool_info_t =
    hsa_amd_agent_memory_pool_info_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_agent_memory_pool_info_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_image_descriptor_t {
    pub version: u32,
    pub deviceID: u32,
    pub data: [u32; 1usize],
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_POINTER_TYPE_UNKNOWN: hsa_amd_pointer_type_t = hsa_amd_pointer_type_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_POINTER_TYPE_HSA: hsa_amd_pointer_type_t = hsa_amd_pointer_type_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_POINTER_TYPE_LOCKED: hsa_amd_pointer_type_t = hsa_amd_pointer_type_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_POINTER_TYPE_GRAPHICS: hsa_amd_pointer_type_t = hsa_amd_pointer_type_t(3);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_EXT_POINTER_TYPE_IPC: hsa_amd_pointer_type_t = hsa_amd_pointer_type_t(4);
/// In `hsa_ext_amd.h` of ROCm 6.4.3 to 7.2.4.
pub const HSA_EXT_POINTER_TYPE_RESERVED_ADDR: hsa_amd_pointer_type_t = hsa_amd_pointer_type_t(5);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_EXT_POINTER_TYPE_HSA_VMEM: hsa_amd_pointer_type_t = hsa_amd_pointer_type_t(6);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_pointer_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_pointer_info_t {
    pub size: u32,
    pub type_: hsa_amd_pointer_type_t,
    pub agentBaseAddress: *mut c_void,
    pub hostBaseAddress: *mut c_void,
    pub sizeInBytes: usize,
    pub userData: *mut c_void,
    pub agentOwner: hsa_agent_t,
    pub global_flags: u32,
    pub registered: u8,
}
impl Default for hsa_amd_pointer_info_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_ipc_memory_t {
    pub handle: [u32; 8usize],
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_ipc_signal_t = hsa_amd_ipc_memory_t;

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_GPU_MEMORY_FAULT_EVENT: hsa_amd_event_type_t = hsa_amd_event_type_t(0);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_GPU_HW_EXCEPTION_EVENT: hsa_amd_event_type_t = hsa_amd_event_type_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_GPU_MEMORY_ERROR_EVENT: hsa_amd_event_type_t = hsa_amd_event_type_t(2);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_SYSTEM_SHUTDOWN_EVENT: hsa_amd_event_type_t = hsa_amd_event_type_t(3);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_event_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT: hsa_amd_memory_fault_reason_t =
    hsa_amd_memory_fault_reason_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_READ_ONLY: hsa_amd_memory_fault_reason_t =
    hsa_amd_memory_fault_reason_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_NX: hsa_amd_memory_fault_reason_t = hsa_amd_memory_fault_reason_t(4);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_HOST_ONLY: hsa_amd_memory_fault_reason_t =
    hsa_amd_memory_fault_reason_t(8);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_DRAMECC: hsa_amd_memory_fault_reason_t =
    hsa_amd_memory_fault_reason_t(16);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_IMPRECISE: hsa_amd_memory_fault_reason_t =
    hsa_amd_memory_fault_reason_t(32);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_SRAMECC: hsa_amd_memory_fault_reason_t =
    hsa_amd_memory_fault_reason_t(64);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_MEMORY_FAULT_HANG: hsa_amd_memory_fault_reason_t =
    hsa_amd_memory_fault_reason_t(2147483648);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_fault_reason_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_gpu_memory_fault_info_t {
    pub agent: hsa_agent_t,
    pub virtual_address: u64,
    pub fault_reason_mask: u32,
}

/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_MEMORY_ERROR_MEMORY_IN_USE: hsa_amd_memory_error_reason_t =
    hsa_amd_memory_error_reason_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_error_reason_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_gpu_memory_error_info_t {
    pub agent: hsa_agent_t,
    pub virtual_address: u64,
    pub error_reason_mask: u32,
}

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_HW_EXCEPTION_RESET_TYPE_OTHER: hsa_amd_hw_exception_reset_type_t =
    hsa_amd_hw_exception_reset_type_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_hw_exception_reset_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_HW_EXCEPTION_CAUSE_GPU_HANG: hsa_amd_hw_exception_reset_cause_t =
    hsa_amd_hw_exception_reset_cause_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_HW_EXCEPTION_CAUSE_ECC: hsa_amd_hw_exception_reset_cause_t =
    hsa_amd_hw_exception_reset_cause_t(2);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_hw_exception_reset_cause_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_gpu_hw_exception_info_t {
    pub agent: hsa_agent_t,
    pub reset_type: hsa_amd_hw_exception_reset_type_t,
    pub reset_cause: hsa_amd_hw_exception_reset_cause_t,
}
impl Default for hsa_amd_gpu_hw_exception_info_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Copy, Clone)]
pub struct hsa_amd_event_t {
    pub event_type: hsa_amd_event_type_t,
    pub __bindgen_anon_1: hsa_amd_event_t__bindgen_ty_1,
}
impl Default for hsa_amd_event_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Copy, Clone)]
pub union hsa_amd_event_t__bindgen_ty_1 {
    pub memory_fault: hsa_amd_gpu_memory_fault_info_t,
    pub hw_exception: hsa_amd_gpu_hw_exception_info_t,
    pub memory_error: hsa_amd_gpu_memory_error_info_t,
}
impl Default for hsa_amd_event_t__bindgen_ty_1 {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_system_event_callback_t =
    Option<unsafe extern "C" fn(event: *const hsa_amd_event_t, data: *mut c_void) -> hsa_status_t>;

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_QUEUE_PRIORITY_LOW: hsa_amd_queue_priority_t = hsa_amd_queue_priority_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_QUEUE_PRIORITY_NORMAL: hsa_amd_queue_priority_t = hsa_amd_queue_priority_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_QUEUE_PRIORITY_HIGH: hsa_amd_queue_priority_t = hsa_amd_queue_priority_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_queue_priority_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_QUEUE_CREATE_SYSTEM_MEM: hsa_amd_queue_create_flag_t =
    hsa_amd_queue_create_flag_t(0);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_QUEUE_CREATE_DEVICE_MEM_RING_BUF: hsa_amd_queue_create_flag_t =
    hsa_amd_queue_create_flag_t(1);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_QUEUE_CREATE_DEVICE_MEM_QUEUE_DESCRIPTOR: hsa_amd_queue_create_flag_t =
    hsa_amd_queue_create_flag_t(2);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_queue_create_flag_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_deallocation_callback_t =
    Option<unsafe extern "C" fn(ptr: *mut c_void, user_data: *mut c_void)>;

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED: hsa_amd_svm_model_t = hsa_amd_svm_model_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED: hsa_amd_svm_model_t = hsa_amd_svm_model_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_GLOBAL_FLAG_INDETERMINATE: hsa_amd_svm_model_t = hsa_amd_svm_model_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_svm_model_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG: hsa_amd_svm_attribute_t = hsa_amd_svm_attribute_t(0);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_READ_ONLY: hsa_amd_svm_attribute_t = hsa_amd_svm_attribute_t(1);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_HIVE_LOCAL: hsa_amd_svm_attribute_t = hsa_amd_svm_attribute_t(2);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_MIGRATION_GRANULARITY: hsa_amd_svm_attribute_t =
    hsa_amd_svm_attribute_t(3);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION: hsa_amd_svm_attribute_t =
    hsa_amd_svm_attribute_t(4);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION: hsa_amd_svm_attribute_t =
    hsa_amd_svm_attribute_t(5);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_READ_MOSTLY: hsa_amd_svm_attribute_t = hsa_amd_svm_attribute_t(6);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_GPU_EXEC: hsa_amd_svm_attribute_t = hsa_amd_svm_attribute_t(7);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE: hsa_amd_svm_attribute_t =
    hsa_amd_svm_attribute_t(512);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE: hsa_amd_svm_attribute_t =
    hsa_amd_svm_attribute_t(513);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS: hsa_amd_svm_attribute_t =
    hsa_amd_svm_attribute_t(514);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
pub const HSA_AMD_SVM_ATTRIB_ACCESS_QUERY: hsa_amd_svm_attribute_t = hsa_amd_svm_attribute_t(515);
/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_svm_attribute_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_svm_attribute_pair_t {
    pub attribute: u64,
    pub value: u64,
}

/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_VMEM_ADDRESS_NO_REGISTER: hsa_amd_vmem_address_reserve_flag_t =
    hsa_amd_vmem_address_reserve_flag_t(1);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_vmem_address_reserve_flag_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_vmem_alloc_handle_t {
    pub handle: u64,
}

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const MEMORY_TYPE_NONE: hsa_amd_memory_type_t = hsa_amd_memory_type_t(0);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
pub const MEMORY_TYPE_PINNED: hsa_amd_memory_type_t = hsa_amd_memory_type_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_memory_type_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 6.0.2 to 7.2.4.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_memory_access_desc_t {
    pub permissions: hsa_access_permission_t,
    pub agent_handle: hsa_agent_t,
}
impl Default for hsa_amd_memory_access_desc_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_QUEUE_INFO_AGENT: hsa_queue_info_attribute_t = hsa_queue_info_attribute_t(0);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_QUEUE_INFO_DOORBELL_ID: hsa_queue_info_attribute_t =
    hsa_queue_info_attribute_t(1);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_queue_info_attribute_t(pub u32);

/// In `hsa_ext_amd.h` of ROCm 7.2.4.
#[repr(C)]
#[derive(Copy, Clone)]
pub struct hsa_amd_ais_file_handle_t {
    pub __bindgen_anon_1: hsa_amd_ais_file_handle_t__bindgen_ty_1,
}
impl Default for hsa_amd_ais_file_handle_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 7.2.4.
#[repr(C)]
#[derive(Copy, Clone)]
pub union hsa_amd_ais_file_handle_t__bindgen_ty_1 {
    pub handle: *mut c_void,
    pub fd: i32,
    pub pad: [u8; 8usize],
}
impl Default for hsa_amd_ais_file_handle_t__bindgen_ty_1 {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
pub const HSA_AMD_LOG_FLAG_BLIT_KERNEL_PKTS: hsa_amd_log_flag_t = hsa_amd_log_flag_t(0);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_LOG_FLAG_AQL: hsa_amd_log_flag_t = hsa_amd_log_flag_t(0);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_LOG_FLAG_SDMA: hsa_amd_log_flag_t = hsa_amd_log_flag_t(1);
/// In `hsa_ext_amd.h` of ROCm 7.2.4.
pub const HSA_AMD_LOG_FLAG_INFO: hsa_amd_log_flag_t = hsa_amd_log_flag_t(2);
/// In `hsa_ext_amd.h` of ROCm 6.3.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct hsa_amd_log_flag_t(pub u32);
