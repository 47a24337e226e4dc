// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub type amd_queue_properties32_t = u32;

/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_TRAP_HANDLER_SHIFT: amd_queue_properties_t =
    amd_queue_properties_t(0);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_TRAP_HANDLER_WIDTH: amd_queue_properties_t =
    amd_queue_properties_t(1);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_TRAP_HANDLER: amd_queue_properties_t =
    amd_queue_properties_t(1);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_IS_PTR64_SHIFT: amd_queue_properties_t = amd_queue_properties_t(1);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_IS_PTR64_WIDTH: amd_queue_properties_t = amd_queue_properties_t(1);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_IS_PTR64: amd_queue_properties_t = amd_queue_properties_t(2);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_TRAP_HANDLER_DEBUG_SGPRS_SHIFT: amd_queue_properties_t =
    amd_queue_properties_t(2);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_TRAP_HANDLER_DEBUG_SGPRS_WIDTH: amd_queue_properties_t =
    amd_queue_properties_t(1);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_TRAP_HANDLER_DEBUG_SGPRS: amd_queue_properties_t =
    amd_queue_properties_t(4);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_PROFILING_SHIFT: amd_queue_properties_t =
    amd_queue_properties_t(3);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_PROFILING_WIDTH: amd_queue_properties_t =
    amd_queue_properties_t(1);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_ENABLE_PROFILING: amd_queue_properties_t = amd_queue_properties_t(8);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE_SHIFT: amd_queue_properties_t =
    amd_queue_properties_t(4);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE_WIDTH: amd_queue_properties_t =
    amd_queue_properties_t(1);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE: amd_queue_properties_t =
    amd_queue_properties_t(16);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_RESERVED1_SHIFT: amd_queue_properties_t = amd_queue_properties_t(5);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_RESERVED1_WIDTH: amd_queue_properties_t = amd_queue_properties_t(27);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_QUEUE_PROPERTIES_RESERVED1: amd_queue_properties_t = amd_queue_properties_t(-32);
/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_queue_properties_t(pub i32);

/// In `amd_hsa_queue.h` of ROCm 6.1.0 to 7.2.4.
pub type amd_queue_capabilities32_t = u32;

/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
pub const AMD_QUEUE_CAPS_CP_ASYNC_RECLAIM_SHIFT: amd_queue_capabilities_t =
    amd_queue_capabilities_t(0);
/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
pub const AMD_QUEUE_CAPS_CP_ASYNC_RECLAIM_WIDTH: amd_queue_capabilities_t =
    amd_queue_capabilities_t(1);
/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
pub const AMD_QUEUE_CAPS_CP_ASYNC_RECLAIM: amd_queue_capabilities_t = amd_queue_capabilities_t(1);
/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
pub const AMD_QUEUE_CAPS_SW_ASYNC_RECLAIM_SHIFT: amd_queue_capabilities_t =
    amd_queue_capabilities_t(1);
/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
pub const AMD_QUEUE_CAPS_SW_ASYNC_RECLAIM_WIDTH: amd_queue_capabilities_t =
    amd_queue_capabilities_t(1);
/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
pub const AMD_QUEUE_CAPS_SW_ASYNC_RECLAIM: amd_queue_capabilities_t = amd_queue_capabilities_t(2);
/// In `amd_hsa_queue.h` of ROCm 6.1.0 to 6.3.3.
pub const AMD_QUEUE_CAPS_ASYNC_RECLAIM_SHIFT: amd_queue_capabilities_t =
    amd_queue_capabilities_t(0);
/// In `amd_hsa_queue.h` of ROCm 6.1.0 to 6.3.3.
pub const AMD_QUEUE_CAPS_ASYNC_RECLAIM_WIDTH: amd_queue_capabilities_t =
    amd_queue_capabilities_t(1);
/// In `amd_hsa_queue.h` of ROCm 6.1.0 to 6.3.3.
pub const AMD_QUEUE_CAPS_ASYNC_RECLAIM: amd_queue_capabilities_t = amd_queue_capabilities_t(1);
/// In `amd_hsa_queue.h` of ROCm 6.1.0 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_queue_capabilities_t(pub u32);

/// In `amd_hsa_queue.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[repr(align(64))]
#[derive(Debug, Copy, Clone)]
pub struct amd_queue_t {
    pub hsa_queue: hsa_queue_t,
    pub caps: u32,
    pub reserved1: [u32; 3usize],
    pub write_dispatch_id: u64,
    pub group_segment_aperture_base_hi: u32,
    pub private_segment_aperture_base_hi: u32,
    pub max_cu_id: u32,
    pub max_wave_id: u32,
    pub max_legacy_doorbell_dispatch_id_plus_1: u64,
    pub legacy_doorbell_lock: u32,
    pub reserved2: [u32; 9usize],
    pub read_dispatch_id: u64,
    pub read_dispatch_id_field_base_byte_offset: u32,
    pub compute_tmpring_size: u32,
    pub scratch_resource_descriptor: [u32; 4usize],
    pub scratch_backing_memory_location: u64,
    pub reserved3: [u32; 2usize],
    pub scratch_wave64_lane_byte_size: u32,
    pub queue_properties: amd_queue_properties32_t,
    pub reserved4: [u32; 2usize],
    pub queue_inactive_signal: hsa_signal_t,
    pub reserved5: [u32; 14usize],
}
impl Default for amd_queue_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct scratch_last_used_index_xcc_t {
    pub main: u64,
    pub alt: u64,
}

/// In `amd_hsa_queue.h` of ROCm 6.4.3 to 7.2.4.
#[repr(C)]
#[repr(align(64))]
#[derive(Debug, Copy, Clone)]
pub struct amd_queue_v2_t {
    pub hsa_queue: hsa_queue_t,
    pub caps: u32,
    pub reserved1: [u32; 3usize],
    pub write_dispatch_id: u64,
    pub group_segment_aperture_base_hi: u32,
    pub private_segment_aperture_base_hi: u32,
    pub max_cu_id: u32,
    pub max_wave_id: u32,
    pub max_legacy_doorbell_dispatch_id_plus_1: u64,
    pub legacy_doorbell_lock: u32,
    pub reserved2: [u32; 9usize],
    pub read_dispatch_id: u64,
    pub read_dispatch_id_field_base_byte_offset: u32,
    pub compute_tmpring_size: u32,
    pub scratch_resource_descriptor: [u32; 4usize],
    pub scratch_backing_memory_location: u64,
    pub scratch_backing_memory_byte_size: u64,
    pub scratch_wave64_lane_byte_size: u32,
    pub queue_properties: amd_queue_properties32_t,
    pub scratch_max_use_index: u64,
    pub queue_inactive_signal: hsa_signal_t,
    pub alt_scratch_max_use_index: u64,
    pub alt_scratch_resource_descriptor: [u32; 4usize],
    pub alt_scratch_backing_memory_location: u64,
    pub alt_scratch_dispatch_limit_x: u32,
    pub alt_scratch_dispatch_limit_y: u32,
    pub alt_scratch_dispatch_limit_z: u32,
    pub alt_scratch_wave64_lane_byte_size: u32,
    pub alt_compute_tmpring_size: u32,
    pub reserved5: u32,
    pub scratch_last_used_index: [scratch_last_used_index_xcc_t; 128usize],
}
impl Default for amd_queue_v2_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
