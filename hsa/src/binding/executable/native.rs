//! ROCr's executables.

use std::ffi::CString;
use std::ptr;

use hsa_sys::hsa_executable_t;

use super::reader::CodeObjectReader;
use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::handle::owned_handle;
use crate::binding::{attribute, process};

/// ROCr's executable: code objects that are loaded and linked together. Dropping it unloads them.
///
/// Define its external variables, [load](Self::load) its code, [freeze](Self::freeze) it, and then
/// look up [symbols](Self::symbol). ROCr runs no init or fini kernel. The example `dispatch` goes
/// on to launch a kernel.
#[derive(Debug)]
#[doc(alias = "hsa_executable_t")]
pub struct NativeExecutable {
    raw: hsa_executable_t,
    /// ROCr reads their bytes for as long as the executable lives.
    readers: Vec<CodeObjectReader>,
}

owned_handle!(NativeExecutable, hsa_executable_t);

fn c_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| RuntimeError::NulInName)
}

impl NativeExecutable {
    /// Creates an empty executable for GPUs with the profile of `gpu`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NotAGpu`] for any other agent.
    #[doc(alias = "hsa_executable_create_alt", alias = "hsa_executable_destroy")]
    pub fn new(gpu: Agent) -> Result<Self> {
        process::check_gpus_run()?;
        gpu.require_gpu()?;
        let profile = hsa_sys::hsa_profile_t(gpu.attribute(hsa_sys::HSA_AGENT_INFO_PROFILE.0)?);
        let rounding = hsa_sys::HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT;
        let mut raw = hsa_executable_t::default();
        // SAFETY: the options may be null, and the executable is then new.
        unsafe {
            call!(hsa_executable_create_alt(
                profile,
                rounding,
                ptr::null(),
                &mut raw
            ))?;
            Ok(Self::from_raw(raw))
        }
    }

    /// Takes ownership of a C handle.
    ///
    /// # Safety
    ///
    /// `raw` is a live executable that nothing else destroys or changes.
    pub unsafe fn from_raw(raw: hsa_executable_t) -> Self {
        let readers = Vec::new();
        Self { raw, readers }
    }

    /// Puts the `extern` variable `name` at `address`, for code that is loaded on `gpu` later.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if the name is taken, or the executable is frozen.
    #[doc(alias = "hsa_executable_agent_global_variable_define")]
    pub fn define(&mut self, gpu: Agent, name: &str, address: Address) -> Result<()> {
        let name = c_name(name)?;
        // SAFETY: the executable is live, and ROCr copies the name and only stores the address.
        unsafe {
            call!(hsa_executable_agent_global_variable_define(
                self.raw,
                gpu.as_raw(),
                name.as_ptr(),
                address.as_ptr()
            ))
        }
    }

    /// Like [`define`](Self::define), for a variable that kernels only read.
    ///
    /// # Errors
    ///
    /// As for [`define`](Self::define).
    #[doc(alias = "hsa_executable_readonly_variable_define")]
    pub fn define_readonly(&mut self, gpu: Agent, name: &str, address: Address) -> Result<()> {
        let (gpu, name, at) = (gpu.as_raw(), c_name(name)?, address.as_ptr());
        // SAFETY: as in `define`.
        unsafe {
            call!(hsa_executable_readonly_variable_define(
                self.raw,
                gpu,
                name.as_ptr(),
                at
            ))
        }
    }

    /// Defines one of the [program's own symbols](Self::program_symbols).
    ///
    /// # Errors
    ///
    /// As for [`define`](Self::define).
    #[doc(alias = "hsa_executable_global_variable_define")]
    pub fn define_for_program(&mut self, name: &str, address: Address) -> Result<()> {
        let (name, at) = (c_name(name)?, address.as_ptr());
        // SAFETY: as in `define`.
        unsafe {
            call!(hsa_executable_global_variable_define(
                self.raw,
                name.as_ptr(),
                at
            ))
        }
    }

    /// Loads a code object that belongs to no agent, as HSAIL's shared variables did.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), and it has no segment that needs an agent.
    #[doc(alias = "hsa_executable_load_program_code_object")]
    pub unsafe fn load_for_program(&mut self, reader: CodeObjectReader) -> Result<()> {
        let (raw, options, loaded) = (reader.as_raw(), ptr::null(), ptr::null_mut());
        self.readers.push(reader);
        // SAFETY: the caller vouches for the code, and the reader outlives the executable.
        unsafe {
            call!(hsa_executable_load_program_code_object(
                self.raw, raw, options, loaded
            ))
        }
    }

    /// Whether its code objects fit together, under the vendor's `options` if there are any. No
    /// tested ROCr finds fault with any.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::NulInName`] if the options contain a NUL.
    #[doc(
        alias = "hsa_executable_validate",
        alias = "hsa_executable_validate_alt"
    )]
    pub fn is_valid(&self, options: Option<&str>) -> Result<bool> {
        let (options, mut problem) = (options.map(c_name).transpose()?, u32::MAX);
        // SAFETY: the executable is live, and the options end in a NUL.
        unsafe {
            match &options {
                Some(text) => call!(hsa_executable_validate_alt(
                    self.raw,
                    text.as_ptr(),
                    &mut problem
                )),
                None => call!(hsa_executable_validate(self.raw, &mut problem)),
            }
        }?;
        Ok(problem == 0)
    }

    /// Loads a code object on `gpu`, and keeps its reader: for ever, after [`into_raw`](Self::into_raw).
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if the code is for another GPU, has a version that this ROCr does not
    /// know, or uses a variable that is not defined.
    ///
    /// # Safety
    ///
    /// The code object is well formed. ROCr ignores its length, and checks no segment or relocation.
    #[doc(alias = "hsa_executable_load_agent_code_object")]
    pub unsafe fn load(&mut self, gpu: Agent, reader: CodeObjectReader) -> Result<()> {
        process::check_gpus_run()?;
        gpu.require_gpu()?;
        let raw = reader.as_raw();
        // A load that fails can leave the code object in the executable.
        self.readers.push(reader);
        // SAFETY: the caller vouches for the code, and the reader outlives the executable.
        unsafe {
            call!(hsa_executable_load_agent_code_object(
                self.raw,
                gpu.as_raw(),
                raw,
                ptr::null(),
                ptr::null_mut()
            ))
        }
    }

    /// Copies the code to the GPU, after which its kernels can run. This blocks, for ever if the
    /// GPU faults meanwhile.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`] if it is frozen already.
    #[doc(alias = "hsa_executable_freeze")]
    pub fn freeze(&mut self) -> Result<()> {
        process::check_gpus_run()?;
        // SAFETY: the executable is live, and the options may be null.
        unsafe { call!(hsa_executable_freeze(self.raw, ptr::null())) }
    }

    /// Whether it has been frozen.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_executable_get_info")]
    pub fn is_frozen(&self) -> Result<bool> {
        let key = hsa_sys::HSA_EXECUTABLE_INFO_STATE;
        // SAFETY: the executable is live, and `out` has room for any attribute.
        let state: u32 =
            attribute::read(|out| unsafe { call!(hsa_executable_get_info(self.raw, key, out)) })?;
        Ok(state == hsa_sys::HSA_EXECUTABLE_STATE_FROZEN.0)
    }
}

impl Drop for NativeExecutable {
    fn drop(&mut self) {
        // SAFETY: symbols borrow it, and whoever launched a kernel promised to keep it.
        if !process::may_free() || unsafe { call!(hsa_executable_destroy(self.raw)) }.is_err() {
            std::mem::forget(std::mem::take(&mut self.readers));
        }
    }
}
