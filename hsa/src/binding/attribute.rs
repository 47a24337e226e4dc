//! Reading ROCr's `get_info` attributes.
//!
//! Those functions take no length, and several write more, or another type, than they document.
//! So each gets a zeroed, aligned buffer that is larger than any attribute.

use std::ffi::c_void;

use bytemuck::Pod;
use hsa_sys::hsa_system_info_t;

use super::call::call;
use super::error::Result;

const ROOM: usize = 256;

/// Reads an attribute of a fixed size.
pub(super) fn read<T: Pod>(get: impl FnOnce(*mut c_void) -> Result<()>) -> Result<T> {
    const { assert!(size_of::<T>() <= ROOM / 2) };
    let mut words = [0u64; ROOM / 8];
    get(words.as_mut_ptr().cast())?;
    let bytes = &bytemuck::bytes_of(&words)[..size_of::<T>()];
    Ok(bytemuck::pod_read_unaligned(bytes))
}

/// Reads text of at most `len` bytes, with or without a NUL at its end.
pub(super) fn text(len: usize, get: impl FnOnce(*mut c_void) -> Result<()>) -> Result<String> {
    let mut bytes = vec![0u8; len + ROOM];
    get(bytes.as_mut_ptr().cast())?;
    let end = bytes[..len].iter().position(|&byte| byte == 0);
    Ok(String::from_utf8_lossy(&bytes[..end.unwrap_or(len)]).into_owned())
}

/// Reads an attribute of the runtime as a whole.
pub(super) fn of_system<T: Pod>(key: hsa_system_info_t) -> Result<T> {
    // SAFETY: `out` has room for any attribute.
    read(|out| unsafe { call!(hsa_system_get_info(key, out)) })
}

/// Defines getters over the type's own `attribute` method.
macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $key:ident;)*) => {$(
        $(#[$doc])*
        ///
        #[doc = concat!("This reads the attribute `", stringify!($key), "`.")]
        ///
        /// # Errors
        ///
        /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the loaded release lacks the
        /// attribute, or does not report it for this object.
        pub fn $name(&self) -> $crate::binding::error::Result<$type> {
            self.attribute(hsa_sys::$key.0)
        }
    )*};
}

pub(super) use attributes;
