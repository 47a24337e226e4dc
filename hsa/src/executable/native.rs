//! A native executable, with everything that must outlive it.

use std::ffi::CString;
use std::ptr;

use hsa_sys::{hsa_code_object_reader_t, hsa_executable_t};

use super::aligned::AlignedCode;
use crate::call::call;
use crate::memory::Storage;
use crate::{Address, Agent, Error, Result, process};

/// A variable that the code declares and the user defines.
#[derive(Debug)]
pub(super) struct External {
    pub(super) name: String,
    pub(super) address: Address,
    /// The memory and its size in bytes, if the executable owns it.
    pub(super) owned: Option<(Storage, usize)>,
}

/// ROCr's executable, which is destroyed when this is dropped.
///
/// Its holder must make sure that none of its kernels still runs by then, and that its external
/// variables outlive it.
pub(super) struct NativeExecutable {
    pub(super) raw: hsa_executable_t,
    pub(super) gpu: Agent,
    reader: Option<hsa_code_object_reader_t>,
    /// The reader borrows it.
    code: AlignedCode,
}

impl NativeExecutable {
    /// Defines the external variables, loads the code and freezes the executable.
    ///
    /// # Safety
    ///
    /// `code` is a well-formed code object. ROCr's loader does not check that.
    pub(super) unsafe fn load(
        gpu: Agent,
        code: &AlignedCode,
        externals: &[External],
    ) -> Result<Self> {
        let profile = hsa_sys::hsa_profile_t(gpu.attribute(hsa_sys::HSA_AGENT_INFO_PROFILE.0)?);
        let rounding = hsa_sys::HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT;
        let (agent, no_options) = (gpu.as_raw(), ptr::null());
        let mut raw = hsa_executable_t::default();
        // SAFETY: the options may be null.
        unsafe {
            call!(hsa_executable_create_alt(
                profile, rounding, no_options, &mut raw
            ))
        }?;
        let mut executable = Self {
            raw,
            gpu,
            reader: None,
            code: code.clone(),
        };
        for external in externals {
            let name = CString::new(external.name.as_str()).map_err(|_| Error::NulInName)?;
            let address = ptr::with_exposed_provenance_mut(external.address.get() as usize);
            // SAFETY: the executable is live, and ROCr copies the name and only stores the address.
            unsafe {
                call!(hsa_executable_agent_global_variable_define(
                    raw,
                    agent,
                    name.as_ptr(),
                    address
                ))
            }?;
        }
        let (bytes, mut reader) = (code.bytes(), Default::default());
        // SAFETY: the copy has that many bytes, and is dropped after the reader.
        unsafe {
            call!(hsa_code_object_reader_create_from_memory(
                bytes.as_ptr().cast(),
                bytes.len(),
                &mut reader
            ))
        }?;
        executable.reader = Some(reader);
        // SAFETY: the caller vouches for the code, and the reader is destroyed after the executable.
        unsafe {
            call!(hsa_executable_load_agent_code_object(
                raw,
                agent,
                reader,
                no_options,
                ptr::null_mut()
            ))?;
            call!(hsa_executable_freeze(raw, no_options))?;
        }
        Ok(executable)
    }
}

impl Drop for NativeExecutable {
    fn drop(&mut self) {
        // SAFETY: no kernel runs, and symbols borrow from our holder.
        if process::may_free() && unsafe { call!(hsa_executable_destroy(self.raw)) }.is_ok() {
            if let Some(reader) = self.reader {
                // SAFETY: its only executable is gone.
                let _ = unsafe { call!(hsa_code_object_reader_destroy(reader)) };
            }
        } else {
            std::mem::forget(self.code.clone());
        }
    }
}
