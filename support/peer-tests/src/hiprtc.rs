//! AMD's run-time compiler for HIP.
//!
//! The library is the one beside `TEST_HIP_LIBRARY`. It needs a Comgr in the process already.

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::PathBuf;
use std::ptr::null;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use libloading::Library;

use crate::call::status;

type Program = usize;
type Texts = *const *const c_char;

static HIPRTC: LazyLock<Library> = LazyLock::new(|| open().unwrap());

fn open() -> Result<Library> {
    let hip = std::env::var_os("TEST_HIP_LIBRARY").context("the release has no HIP")?;
    let hip = PathBuf::from(hip);
    let name = hip.file_name().context("no file")?.to_string_lossy();
    // SAFETY: that is AMD's hipRTC.
    Ok(unsafe { Library::new(hip.with_file_name(name.replace("amdhip64", "hiprtc"))) }?)
}

/// Compiles a source with one name expression. Gives the code object and the lowered name.
pub fn compile(source: &str, name: &str, options: &[&str]) -> Result<(Vec<u8>, String)> {
    let (source, name) = (CString::new(source)?, CString::new(name)?);
    let options = options.iter().map(|&option| CString::new(option));
    let options = options.collect::<Result<Vec<_>, _>>()?;
    let list = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
    let (mut program, mut size, mut lowered) = (0, 0, null());
    // SAFETY: these are the prototypes, the strings outlive the calls, and each buffer has the
    // size that was reported for it.
    unsafe {
        status!(HIPRTC, hiprtcCreateProgram(
            &mut program => *mut Program, source.as_ptr() => *const c_char,
            c"peer.hip".as_ptr() => *const c_char, 0 => c_int, null() => Texts, null() => Texts
        ));
        ensure!(program != 0, "hipRTC made no program");
        status!(HIPRTC, hiprtcAddNameExpression(program => Program, name.as_ptr() => *const c_char));
        let count = list.len().try_into()?;
        let failure = status!(HIPRTC, hiprtcCompileProgram(
            program => Program, count => c_int, list.as_ptr() => Texts
        ));
        status!(HIPRTC, hiprtcGetProgramLogSize(program => Program, &mut size => *mut usize));
        let mut log = vec![0; size + 1];
        status!(HIPRTC, hiprtcGetProgramLog(program => Program, log.as_mut_ptr() => *mut u8));
        ensure!(failure == 0, "{}", String::from_utf8_lossy(&log));

        status!(HIPRTC, hiprtcGetCodeSize(program => Program, &mut size => *mut usize));
        let mut code = vec![0; size];
        status!(HIPRTC, hiprtcGetCode(program => Program, code.as_mut_ptr() => *mut u8));
        status!(HIPRTC, hiprtcGetLoweredName(
            program => Program, name.as_ptr() => *const c_char, &mut lowered => *mut *const c_char
        ));
        ensure!(!lowered.is_null(), "hipRTC has no symbol for {name:?}");
        let lowered = CStr::from_ptr(lowered).to_str()?.into();
        status!(HIPRTC, hiprtcDestroyProgram(&mut program => *mut Program));
        Ok((code, lowered))
    }
}
