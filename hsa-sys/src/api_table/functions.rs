//! The functions that the API tables hold.

#![allow(non_camel_case_types)]

use std::ffi::c_void;
use std::ops::{Deref, DerefMut};

use crate::generated::*;

/// What ROCr calls when it has stopped a queue.
pub type QueueErrorCallback =
    Option<unsafe extern "C" fn(status: hsa_status_t, source: *mut hsa_queue_t, data: *mut c_void)>;

/// In `hsa_api_trace.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_queue_intercept_packet_writer =
    Option<unsafe extern "C" fn(packets: *const c_void, count: u64)>;

/// In `hsa_api_trace.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_queue_intercept_handler = Option<
    unsafe extern "C" fn(
        packets: *const c_void,
        count: u64,
        first_index: u64,
        data: *mut c_void,
        writer: hsa_amd_queue_intercept_packet_writer,
    ),
>;

/// In `hsa_api_trace.h` of ROCm 5.2.3 to 7.2.4.
pub type hsa_amd_runtime_queue_notifier =
    Option<unsafe extern "C" fn(queue: *const hsa_queue_t, agent: hsa_agent_t, data: *mut c_void)>;

/// In `hsa_ext_amd.h` after ROCm 7.2.4. This is version 1.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct hsa_amd_queue_create_desc_t {
    pub version: u16,
    pub flags: u16,
    /// 0 for a queue of AQL packets.
    pub engine_type: u8,
    pub reserved_header: [u8; 3],
    pub queue_size_bytes: u32,
    pub priority: hsa_amd_queue_priority_t,
    pub callback: QueueErrorCallback,
    pub callback_data: *mut c_void,
    pub queue: *mut hsa_queue_t,
    /// A union of each kind of engine's parameters.
    pub engine: [u64; 4],
    pub traffic_class: u32,
    pub reserved: [u8; 20],
}

/// A copy of what the [API tables](crate::HsaApiTable) hold.
///
/// It dereferences to the exported functions. Its own fields are those that only the tables have, and
/// those that make queues in releases after 7.2.4. Each is `None` if the release has no slot for it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApiFunctions {
    entry_points: HsaEntryPoints,
    /// Makes a queue whose packets pass through handlers. ROCr 7.2 overruns the heap if over 256 of
    /// them are pending where the ring wraps round.
    pub hsa_amd_queue_intercept_create: Option<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            size: u32,
            type_: hsa_queue_type32_t,
            callback: QueueErrorCallback,
            data: *mut c_void,
            private_segment_size: u32,
            group_segment_size: u32,
            queue: *mut *mut hsa_queue_t,
        ) -> hsa_status_t,
    >,
    /// Adds a handler to such a queue.
    pub hsa_amd_queue_intercept_register: Option<
        unsafe extern "C" fn(
            queue: *mut hsa_queue_t,
            callback: hsa_amd_queue_intercept_handler,
            data: *mut c_void,
        ) -> hsa_status_t,
    >,
    /// Asks to be told of the queues that ROCr makes for itself.
    pub hsa_amd_runtime_queue_create_register: Option<
        unsafe extern "C" fn(
            callback: hsa_amd_runtime_queue_notifier,
            data: *mut c_void,
        ) -> hsa_status_t,
    >,
    /// Gives a handle of a queue that others may share.
    pub hsa_amd_counted_queue_acquire: Option<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            type_: hsa_queue_type_t,
            priority: hsa_amd_queue_priority_t,
            callback: QueueErrorCallback,
            data: *mut c_void,
            flags: u64,
            queue: *mut *mut hsa_queue_t,
        ) -> hsa_status_t,
    >,
    /// Takes such a handle back.
    pub hsa_amd_counted_queue_release:
        Option<unsafe extern "C" fn(queue: *mut hsa_queue_t) -> hsa_status_t>,
    /// Makes a queue for each descriptor.
    pub hsa_amd_queue_create: Option<
        unsafe extern "C" fn(
            agent: hsa_agent_t,
            descs: *mut hsa_amd_queue_create_desc_t,
            count: u32,
        ) -> hsa_status_t,
    >,
}

impl ApiFunctions {
    pub(super) fn none() -> Self {
        Self {
            // SAFETY: no address is given.
            entry_points: unsafe { HsaEntryPoints::from_resolver(|_| std::ptr::null_mut()) },
            hsa_amd_queue_intercept_create: None,
            hsa_amd_queue_intercept_register: None,
            hsa_amd_runtime_queue_create_register: None,
            hsa_amd_counted_queue_acquire: None,
            hsa_amd_counted_queue_release: None,
            hsa_amd_queue_create: None,
        }
    }
}

impl Deref for ApiFunctions {
    type Target = HsaEntryPoints;

    fn deref(&self) -> &HsaEntryPoints {
        &self.entry_points
    }
}

impl DerefMut for ApiFunctions {
    fn deref_mut(&mut self) -> &mut HsaEntryPoints {
        &mut self.entry_points
    }
}
