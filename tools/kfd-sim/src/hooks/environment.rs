//! Puts this library first in `HSA_TOOLS_LIB`, as ROCr alone sees that.
//!
//! A setting in the real environment would be lost to a program that sets the variable, and a
//! library that ROCr finds by its `HSA_AMD_TOOL_PRIORITY` comes after those in the variable.

use std::arch::naked_asm;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Mutex;

use super::text;
use crate::NEVER_POISONED;
use crate::config::Config;

unsafe extern "C" {
    /// The same as `getenv` in any program that can be preloaded. Unlike `dlsym`, it is safe to
    /// call while an allocator starts.
    fn secure_getenv(name: *const c_char) -> *const c_char;
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    naked_asm!("mov rsi, [rsp]", "jmp {}", sym getenv_for)
}

unsafe extern "C" fn getenv_for(name: *const c_char, caller: *const c_void) -> *const c_char {
    static ANSWER: Mutex<Option<CString>> = Mutex::new(None);

    // SAFETY: `name` is a C string, and so is a value.
    let (value, is_tools) = unsafe { (secure_getenv(name), text(name) == "HSA_TOOLS_LIB") };
    if !is_tools
        || !file_of(caller).to_string_lossy().contains("hsa-runtime")
        || !Config::get().is_ok_and(|it| it.runs_kernels || it.checks_anything())
    {
        return value;
    }
    let mut list = vec![b'"'];
    for &byte in file_of(getenv_for as *const c_void).to_bytes() {
        list.extend(b"\"\\".contains(&byte).then_some(b'\\'));
        list.push(byte);
    }
    list.push(b'"');
    if !value.is_null() {
        list.push(b' ');
        // SAFETY: it is a C string.
        list.extend(unsafe { CStr::from_ptr(value) }.to_bytes());
    }
    let list = CString::new(list).unwrap_or_default();
    // ROCr copies it at once, under its lock.
    ANSWER.lock().expect(NEVER_POISONED).insert(list).as_ptr()
}

pub fn file_of(code: *const c_void) -> CString {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address, and fills `info` if it succeeds.
    unsafe {
        match libc::dladdr(code, info.as_mut_ptr()) {
            0 => CString::default(),
            _ => CStr::from_ptr(info.assume_init().dli_fname).into(),
        }
    }
}
