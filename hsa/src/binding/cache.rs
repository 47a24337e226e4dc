//! An agent's data caches.

use bytemuck::Pod;
use hsa_sys::{hsa_cache_info_t, hsa_cache_t};

use super::agent::Agent;
use super::attribute::{self, attributes};
use super::call::call;
use super::callback;
use super::error::{Result, RuntimeError};
use super::handle::lasting_handle;
use crate::common::iterate::closure_iterators;

/// A data cache, from [`Agent::caches`].
///
/// Its name is not offered: releases disagree on whether that attribute is text or a pointer.
///
/// ```
/// # let gpu = hsa::Runtime::init()?.gpus().next().unwrap();
/// for cache in gpu.caches()? {
///     println!("L{}: {} KiB", cache.level()?, cache.size()?);
/// }
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_cache_t")]
pub struct Cache(hsa_cache_t);

lasting_handle!(Cache, hsa_cache_t);

impl Agent {
    /// The agent's data caches.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_agent_iterate_caches")]
    pub fn caches(&self) -> Result<impl Iterator<Item = Cache> + use<>> {
        // SAFETY: agents last, and `collect` pairs the visitor with its data.
        let handles = callback::collect(|visit, data| unsafe {
            call!(hsa_agent_iterate_caches(self.as_raw(), visit, data))
        })?;
        Ok(handles.into_iter().map(Cache))
    }

    closure_iterators!(cache: Cache, caches, RuntimeError);
}

impl Cache {
    attributes! {
        /// The level, from 1.
        #[doc(alias = "hsa_cache_get_info")]
        level: u8 = HSA_CACHE_INFO_LEVEL;
        /// The size as the driver gives it, which for a GPU is in KiB.
        size: u32 = HSA_CACHE_INFO_SIZE;
    }

    fn attribute<T: Pod>(&self, key: u32) -> Result<T> {
        let key = hsa_cache_info_t(key);
        // SAFETY: caches last, and `out` has room for any attribute.
        attribute::read(|out| unsafe { call!(hsa_cache_get_info(self.0, key, out)) })
    }
}
