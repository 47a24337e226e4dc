//! On Windows, the hook must be in the program itself. Other systems have none.

use std::ffi::OsString;
use std::io;
use std::process::Command;

pub(crate) fn is_privileged() -> bool {
    false
}

pub(crate) fn release_inherited() -> io::Result<()> {
    Ok(())
}

pub(crate) fn as_seen_by_worker(argument: &str) -> String {
    argument.into()
}

pub(super) fn loader_arguments() -> io::Result<Vec<OsString>> {
    Ok(Vec::new())
}

pub(super) fn prepare(_: &mut Command, _hook: *const ()) -> io::Result<()> {
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetModuleHandleW(name: *const u16) -> *const u8;
        }
        unsafe extern "C" {
            static __ImageBase: u8;
        }
        // SAFETY: null asks for the program's own file.
        if unsafe { GetModuleHandleW(std::ptr::null()) } == &raw const __ImageBase {
            return Ok(());
        }
    }
    Err(io::Error::other(
        "only a program can be a worker here, not a library",
    ))
}
