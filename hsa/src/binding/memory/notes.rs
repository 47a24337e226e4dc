//! What a program can attach to an allocation, its own or a [borrowed](Allocation::borrow_raw) one.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard};

use hsa_sys::hsa_amd_deallocation_callback_t;

use super::allocation::Allocation;
use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::{callback, process};
use crate::common::lock;

type Handler = Box<dyn FnOnce() + Send>;

/// By the allocation's address. ROCr would not give back the data of a callback that is cancelled.
fn handlers() -> Result<MutexGuard<'static, BTreeMap<usize, Vec<Handler>>>> {
    static HANDLERS: Mutex<BTreeMap<usize, Vec<Handler>>> = Mutex::new(BTreeMap::new());
    process::check_not_forked().map(|()| lock(&HANDLERS))
}

/// ROCr knows a callback by its address, of which a function could have several.
static RUN_HANDLERS: hsa_amd_deallocation_callback_t = {
    extern "C" fn run(start: *mut c_void, _: *mut c_void) {
        let handlers = handlers().map_or(None, |mut all| all.remove(&start.addr()));
        for handler in handlers.into_iter().flatten() {
            callback::run_handler(handler);
        }
    }
    Some(run)
};

impl Allocation {
    /// Sets the [`user_data`](crate::PointerInfo::user_data) that a lookup of any of its addresses
    /// gives.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_pointer_info_set_userdata")]
    pub fn set_user_data(&mut self, data: usize) -> Result<()> {
        let data = std::ptr::with_exposed_provenance_mut(data);
        // SAFETY: the allocation is live, and ROCr only stores the value.
        unsafe { call!(hsa_amd_pointer_info_set_userdata(self.as_raw(), data)) }
    }

    /// Has the thread that frees the memory call `handler` first, whichever library frees it.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_register_deallocation_callback")]
    pub fn on_free(&self, handler: impl FnOnce() + Send + 'static) -> Result<()> {
        let (raw, data, mut all) = (self.as_raw(), std::ptr::null_mut(), handlers()?);
        if !all.contains_key(&raw.addr()) {
            // SAFETY: the allocation is live, and the callback needs no data.
            unsafe {
                call!(hsa_amd_register_deallocation_callback(
                    raw,
                    RUN_HANDLERS,
                    data
                ))
            }?;
        }
        all.entry(raw.addr()).or_default().push(Box::new(handler));
        Ok(())
    }

    /// Drops the handlers that were given to [`Allocation::on_free`].
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_amd_deregister_deallocation_callback")]
    pub fn cancel_on_free(&self) -> Result<()> {
        let (raw, mut all) = (self.as_raw(), handlers()?);
        let handlers = all.remove(&raw.addr());
        // SAFETY: the allocation is live.
        let cancel =
            |_| unsafe { call!(hsa_amd_deregister_deallocation_callback(raw, RUN_HANDLERS)) };
        let outcome = handlers.as_ref().map_or(Ok(()), cancel);
        // The handlers' destructors may free memory.
        drop(all);
        outcome
    }
}
