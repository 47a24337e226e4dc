// Written by `cargo xtask bindgen`. Do not edit.

use super::*;

/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
pub type amd_signal_kind64_t = i64;

/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_SIGNAL_KIND_INVALID: amd_signal_kind_t = amd_signal_kind_t(0);
/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_SIGNAL_KIND_USER: amd_signal_kind_t = amd_signal_kind_t(1);
/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_SIGNAL_KIND_DOORBELL: amd_signal_kind_t = amd_signal_kind_t(-1);
/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
pub const AMD_SIGNAL_KIND_LEGACY_DOORBELL: amd_signal_kind_t = amd_signal_kind_t(-2);
/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct amd_signal_kind_t(pub i32);

/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[repr(align(64))]
#[derive(Copy, Clone)]
pub struct amd_signal_t {
    pub kind: amd_signal_kind64_t,
    pub __bindgen_anon_1: amd_signal_t__bindgen_ty_1,
    pub event_mailbox_ptr: u64,
    pub event_id: u32,
    pub reserved1: u32,
    pub start_ts: u64,
    pub end_ts: u64,
    pub __bindgen_anon_2: amd_signal_t__bindgen_ty_2,
    pub reserved3: [u32; 2usize],
}
impl Default for amd_signal_t {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Copy, Clone)]
pub union amd_signal_t__bindgen_ty_1 {
    pub value: i64,
    pub hardware_doorbell_ptr: *mut u64,
}
impl Default for amd_signal_t__bindgen_ty_1 {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}

/// In `amd_hsa_signal.h` of ROCm 5.2.3 to 7.2.4.
#[repr(C)]
#[derive(Copy, Clone)]
pub union amd_signal_t__bindgen_ty_2 {
    pub queue_ptr: *mut amd_queue_v2_t,
    pub reserved2: u64,
}
impl Default for amd_signal_t__bindgen_ty_2 {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
