//! AMD's loader extension: what code the whole process has loaded, and where.

use std::ffi::c_void;
use std::ops::Range;
use std::{fmt, ptr};

use bytemuck::Pod;
use hsa_sys::*;

use super::native::NativeExecutable;
use crate::binding::address::Address;
use crate::binding::agent::Agent;
use crate::binding::call::call;
use crate::binding::error::{Result, RuntimeError};
use crate::binding::runtime::Runtime;
use crate::binding::status::Status;
use crate::binding::{attribute, callback};
use crate::common::contain;
use crate::common::iterate::closure_iterators;

/// Where the loader read a code object from. The memory or the file may be gone by now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hsa_ven_amd_loader_code_object_storage_type_t")]
pub enum CodeSource {
    /// This many bytes of host memory.
    Memory(Address, usize),
    /// The file with this descriptor.
    File(i32),
    /// ROCr does not say.
    Unknown,
}

/// A code object on a GPU, as it was when it was listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hsa_loaded_code_object_t")]
pub struct LoadedCodeObject {
    /// The C handle, valid only as long as its executable is.
    pub raw: hsa_loaded_code_object_t,
    /// Its executable.
    pub executable: hsa_executable_t,
    /// The GPU that has it.
    pub agent: Option<Agent>,
    /// Where it is on the GPU.
    pub addresses: Range<u64>,
    /// What was added to the addresses in its ELF file.
    pub load_delta: i64,
    /// Where it came from.
    pub source: CodeSource,
    /// The same as debuggers spell it: `file://PATH#offset=N&size=N`, or `memory://PID#…`.
    pub uri: String,
}

impl LoadedCodeObject {
    /// The address in the ELF file that a GPU's address stands for, if it lies in this code object.
    pub fn elf_address(&self, address: Address) -> Option<u64> {
        let is_here = self.addresses.contains(&address.get());
        is_here.then(|| address.get().wrapping_sub(self.load_delta as u64))
    }
}

/// A segment of a loaded code object, as it was when it was listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "hsa_ven_amd_loader_segment_descriptor_t")]
pub struct LoadedSegment {
    /// Its executable.
    pub executable: hsa_executable_t,
    /// The GPU that has it.
    pub agent: Option<Agent>,
    /// Where it is on the GPU.
    pub addresses: Range<u64>,
}

/// AMD's loader extension, from [`Runtime::loader_extension`]. It sees the code of every library in
/// the process.
///
/// Another thread can destroy an executable at any time, so the lists are copies, and name
/// executables by their C handles. Closures run on such a copy, with no lock of ROCr's held.
///
/// ```
/// let loader = hsa::Runtime::init()?.loader_extension()?;
/// loader.for_each_code_object(|code| println!("{:#x?}: {}", code.addresses, code.uri))?;
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias = "hsa_ven_amd_loader_1_03_pfn_t")]
pub struct LoaderExtension(hsa_ven_amd_loader_1_03_pfn_t);

impl Runtime {
    /// AMD's loader extension.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn loader_extension(&self) -> Result<LoaderExtension> {
        self.extension_table().map(LoaderExtension)
    }
}

impl LoaderExtension {
    /// The raw functions.
    pub fn as_raw(&self) -> &hsa_ven_amd_loader_1_03_pfn_t {
        &self.0
    }

    /// The process's executables, frozen or not.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_ven_amd_loader_iterate_executables")]
    pub fn executables(&self) -> Result<impl Iterator<Item = hsa_executable_t> + use<>> {
        // SAFETY: `collect` pairs the visitor with its data.
        let handles = callback::collect(|visit, data| unsafe {
            call!(self.0 => hsa_ven_amd_loader_iterate_executables(visit, data))
        })?;
        Ok(handles.into_iter().filter(is_executable))
    }

    /// The code objects of all frozen executables.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn code_objects(&self) -> Result<impl Iterator<Item = LoadedCodeObject> + use<>> {
        type Gathered<'a> = (&'a LoaderExtension, Result<Vec<LoadedCodeObject>>);

        unsafe extern "C" fn visit(raw: hsa_executable_t, data: *mut c_void) -> hsa_status_t {
            if !is_executable(&raw) {
                return HSA_STATUS_SUCCESS;
            }
            // SAFETY: `data` is the pair below. ROCr holds the lock that destroying an executable
            // takes, and the executable's own lock guards each query against changes.
            let ((loader, all), executable) = unsafe {
                (
                    &mut *data.cast::<Gathered<'_>>(),
                    NativeExecutable::borrow_raw(raw),
                )
            };
            let gathered = contain(
                || match (loader.code_objects_of(&executable), all.as_mut()) {
                    (Ok(more), Ok(all)) => all.extend(more),
                    (Err(error), _) => *all = Err(error),
                    (_, Err(_)) => {}
                },
            );
            gathered.map_or(HSA_STATUS_ERROR, |()| HSA_STATUS_SUCCESS)
        }

        let mut gathered: Gathered<'_> = (self, Ok(Vec::new()));
        // SAFETY: `visit` expects this pair, which is not touched until ROCr returns.
        unsafe {
            call!(self.0 => hsa_ven_amd_loader_iterate_executables(Some(visit), (&raw mut gathered).cast()))
        }?;
        Ok(gathered.1?.into_iter())
    }

    /// The code objects of one executable. There are none until it is frozen.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_ven_amd_loader_executable_iterate_loaded_code_objects")]
    #[doc(alias = "hsa_ven_amd_loader_loaded_code_object_get_info")]
    pub fn code_objects_of(&self, executable: &NativeExecutable) -> Result<Vec<LoadedCodeObject>> {
        if !executable.is_frozen()? {
            return Ok(Vec::new());
        }
        let (raw, handles) = (executable.as_raw(), self.handles_of(executable)?);
        // SAFETY: these belong to the executable, which is frozen.
        handles
            .into_iter()
            .map(|code| unsafe { self.describe(raw, code) })
            .collect()
    }

    /// The code object that a GPU's address lies in, if there is one.
    /// [`elf_address`](LoadedCodeObject::elf_address) then gives what a symbolizer takes.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    pub fn code_object_at(&self, address: Address) -> Result<Option<LoadedCodeObject>> {
        Ok((self.code_objects()?).find(|code| code.addresses.contains(&address.get())))
    }

    /// Where each of an executable's code objects came from. It need not be frozen.
    pub(in crate::binding) fn sources_of(
        &self,
        executable: &NativeExecutable,
    ) -> Result<Vec<(hsa_loaded_code_object_t, CodeSource)>> {
        // SAFETY: the code object belongs to a live executable.
        let with_source = |raw| Ok((raw, unsafe { self.source(raw) }?));
        (self.handles_of(executable)?.into_iter().map(with_source)).collect()
    }

    fn handles_of(&self, executable: &NativeExecutable) -> Result<Vec<hsa_loaded_code_object_t>> {
        unsafe extern "C" fn visit(
            _: hsa_executable_t,
            code: hsa_loaded_code_object_t,
            data: *mut c_void,
        ) -> hsa_status_t {
            // SAFETY: `data` comes from the `collect` below, which gathers code objects.
            unsafe { callback::push(code, data) }
        }

        let raw = executable.as_raw();
        // SAFETY: the executable is live, and `visit` takes `collect`'s data.
        callback::collect(|_, data| unsafe {
            call!(self.0 => hsa_ven_amd_loader_executable_iterate_loaded_code_objects(raw, Some(visit), data))
        })
    }

    /// # Safety
    ///
    /// `raw` belongs to a live executable.
    unsafe fn source(&self, raw: hsa_loaded_code_object_t) -> Result<CodeSource> {
        // SAFETY: the code object is live, and each `out` has room for its attribute.
        let get = |key, out| unsafe {
            call!(self.0 => hsa_ven_amd_loader_loaded_code_object_get_info(raw, key, out))
        };
        let storage = number(
            get,
            HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE,
        )?;
        Ok(
            match hsa_ven_amd_loader_code_object_storage_type_t(storage) {
                HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY => CodeSource::Memory(
                    Address::new(number(
                        get,
                        HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE,
                    )?),
                    number(
                        get,
                        HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE,
                    )?,
                ),
                HSA_VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_FILE => CodeSource::File(number(
                    get,
                    HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_FILE,
                )?),
                _ => CodeSource::Unknown,
            },
        )
    }

    /// # Safety
    ///
    /// `raw` belongs to `executable`, which is live and frozen.
    unsafe fn describe(
        &self,
        executable: hsa_executable_t,
        raw: hsa_loaded_code_object_t,
    ) -> Result<LoadedCodeObject> {
        // SAFETY: the code object is live, and each `out` has room for its attribute.
        let get = |key, out| unsafe {
            call!(self.0 => hsa_ven_amd_loader_loaded_code_object_get_info(raw, key, out))
        };
        let base: u64 = number(get, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE)?;
        let size: u64 = number(get, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE)?;
        // A code object that is loaded for the whole program has no agent.
        let handle = number(get, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT).unwrap_or(0);
        let uri_length: u32 = number(get, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH)?;
        Ok(LoadedCodeObject {
            raw,
            executable,
            agent: Agent::from_raw(hsa_agent_t { handle })?,
            addresses: base..base + size,
            load_delta: number(get, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA)?,
            // SAFETY: the executable is live.
            source: unsafe { self.source(raw) }?,
            uri: attribute::text(uri_length as usize, |out| {
                get(HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI, out)
            })?,
        })
    }

    /// The segments of all frozen executables. ROCr loads each code object as one.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_ven_amd_loader_query_segment_descriptors")]
    pub fn segments(&self) -> Result<impl Iterator<Item = LoadedSegment> + use<>> {
        // Debian's ROCr aborts in its own query while the newest executable is still empty.
        Ok(self.code_objects()?.map(|code| LoadedSegment {
            executable: code.executable,
            agent: code.agent,
            addresses: code.addresses,
        }))
    }

    closure_iterators!(executable: hsa_executable_t, executables, RuntimeError);
    closure_iterators!(code_object: LoadedCodeObject, code_objects, RuntimeError);
    closure_iterators!(segment: LoadedSegment, segments, RuntimeError);

    /// The frozen executable whose code or variables a GPU's address lies in, if there is one.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_ven_amd_loader_query_executable")]
    pub fn executable_at(&self, address: Address) -> Result<Option<hsa_executable_t>> {
        // ROCr's own query would race with another thread's load.
        let found = (self.code_objects()?).find(|code| code.addresses.contains(&address.get()));
        Ok(found.map(|code| code.executable))
    }

    /// Where the host has its copy of the loaded code at a GPU's address, such as a kernel's
    /// descriptor. The copy lives as long as the executable.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    ///
    /// # Safety
    ///
    /// No other thread is loading a code object, since ROCr searches without the executables' locks.
    #[doc(alias = "hsa_ven_amd_loader_query_host_address")]
    pub unsafe fn host_address(&self, address: Address) -> Result<Option<*const u8>> {
        let mut found = ptr::null();
        // SAFETY: the address is only looked up, and the caller rules out the race.
        let outcome = unsafe {
            call!(self.0 => hsa_ven_amd_loader_query_host_address(address.as_ptr(), &mut found))
        };
        match outcome {
            Err(error) if error.status() == Some(Status::INVALID_ARGUMENT) => Ok(None),
            outcome => outcome.map(|()| Some(found.cast())),
        }
    }
}

/// Older releases, such as 6.0, list a null handle for each executable that has been destroyed.
fn is_executable(listed: &hsa_executable_t) -> bool {
    listed.handle != 0
}

type Key = hsa_ven_amd_loader_loaded_code_object_info_t;

fn number<T: Pod>(get: impl Fn(Key, *mut c_void) -> Result<()>, key: Key) -> Result<T> {
    attribute::read(|out| get(key, out))
}

impl fmt::Debug for LoaderExtension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoaderExtension").finish_non_exhaustive()
    }
}
