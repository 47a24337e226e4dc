//! Strings and buffers on their way to and from C.

use std::ffi::{CStr, CString, c_char};
use std::ptr;

use super::error::{ArgumentError, BindingError, Result};

pub(super) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| ArgumentError::Nul { text: text.into() }.into())
}

/// Calls `pass` with an array of C strings and its length, both valid only during the call.
pub(super) fn with_c_strings(
    texts: impl IntoIterator<Item: AsRef<str>>,
    pass: impl FnOnce(*mut *const c_char, usize) -> Result<()>,
) -> Result<()> {
    let owned = texts
        .into_iter()
        .map(|text| c_string(text.as_ref()))
        .collect::<Result<Vec<_>>>()?;
    let mut pointers: Vec<_> = owned.iter().map(|text| text.as_ptr()).collect();
    pass(pointers.as_mut_ptr(), pointers.len())
}

/// Runs a getter twice: with null to learn the size, then with a buffer of exactly that size.
///
/// Comgr copies as many bytes as it is told, so any other size would read out of bounds.
pub(super) fn read_bytes(get: impl Fn(&mut usize, *mut c_char) -> Result<()>) -> Result<Vec<u8>> {
    let mut size = 0;
    get(&mut size, ptr::null_mut())?;
    let mut bytes = vec![0_u8; size];
    if size > 0 {
        get(&mut size, bytes.as_mut_ptr().cast())?;
    }
    Ok(bytes)
}

/// [`read_bytes`] for a getter whose size counts a final NUL.
pub(super) fn read_text(get: impl Fn(&mut usize, *mut c_char) -> Result<()>) -> Result<String> {
    let mut bytes = read_bytes(get)?;
    bytes.pop_if(|last| *last == 0);
    Ok(into_text(bytes))
}

pub(super) fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// The text that `function` gave.
///
/// # Safety
///
/// `text` must point to a C string that is never freed or changed.
pub(super) unsafe fn static_text(
    function: &'static str,
    text: *const c_char,
) -> Result<&'static str> {
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_str().map_err(|_| BindingError::UnknownAnswer {
        function,
        value: format!("{text:?}"),
    })
}
