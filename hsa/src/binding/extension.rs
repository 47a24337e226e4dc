//! Extensions, and their tables of functions.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use hsa_sys::hsa_extension_t;

use super::agent::Agent;
use super::call::call;
use super::error::Result;
use super::runtime::Runtime;

/// An extension of HSA.
///
/// ```
/// let runtime = hsa::Runtime::init()?;
/// assert!(runtime.extension_version(hsa::Extension::AMD_LOADER, 1)?.is_some());
/// let table: hsa::sys::hsa_ven_amd_loader_1_03_pfn_t = runtime.extension_table()?;
/// assert!(table.hsa_ven_amd_loader_query_host_address.is_some());
/// # Ok::<(), hsa::RuntimeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_extension_t")]
pub struct Extension(u16);

impl Extension {
    /// Images and samplers.
    pub const IMAGES: Self = Self::from_raw(hsa_sys::HSA_EXTENSION_IMAGES);
    /// AMD's timestamps of dispatches and copies.
    pub const AMD_PROFILER: Self = Self::from_raw(hsa_sys::HSA_EXTENSION_AMD_PROFILER);
    /// AMD's queries of loaded code. [`LoaderExtension`](crate::LoaderExtension) wraps it.
    pub const AMD_LOADER: Self = Self::from_raw(hsa_sys::HSA_EXTENSION_AMD_LOADER);
    /// AMD's sampling of program counters.
    pub const AMD_PC_SAMPLING: Self = Self::from_raw(hsa_sys::HSA_EXTENSION_AMD_PC_SAMPLING);

    /// The extension with this number.
    pub const fn from_raw(raw: hsa_extension_t) -> Self {
        Self(raw.0 as u16)
    }

    /// The extension's number.
    pub const fn as_raw(self) -> hsa_extension_t {
        hsa_extension_t(self.0 as u32)
    }

    /// The name that ROCr gives it, such as `HSA_EXTENSION_IMAGES`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if ROCr does not know it.
    #[doc(alias = "hsa_extension_get_name")]
    pub fn name(self) -> Result<String> {
        let mut name = c"".as_ptr();
        // SAFETY: the function takes any number, and gives a string constant.
        unsafe {
            call!(hsa_extension_get_name(self.0, &mut name))?;
            Ok(CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}

/// A C structure of an extension's functions, for [`Runtime::extension_table`].
///
/// # Safety
///
/// It holds only `Option`s of function pointers, which are those of that version of that
/// extension, in ROCr's order.
pub unsafe trait ExtensionTable {
    /// The extension.
    const EXTENSION: Extension;
    /// Its major version.
    const MAJOR_VERSION: u16 = 1;
}

macro_rules! tables {
    ($($table:ident: $extension:ident;)*) => {$(
        // SAFETY: ROCr's headers declare the structure for this extension.
        unsafe impl ExtensionTable for hsa_sys::$table {
            const EXTENSION: Extension = Extension::$extension;
        }
    )*};
}

tables! {
    hsa_ext_images_1_pfn_t: IMAGES;
    hsa_ven_amd_loader_1_03_pfn_t: AMD_LOADER;
    hsa_ven_amd_pc_sampling_1_00_pfn_t: AMD_PC_SAMPLING;
}

impl Runtime {
    /// The newest minor version that ROCr has of this major version, if it has any.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_system_major_extension_supported")]
    pub fn extension_version(&self, extension: Extension, major: u16) -> Result<Option<u16>> {
        let (mut minor, mut supported) = (0, false);
        // SAFETY: the function takes any numbers.
        unsafe {
            call!(hsa_system_major_extension_supported(
                extension.0,
                major,
                &mut minor,
                &mut supported
            ))
        }?;
        Ok(supported.then_some(minor))
    }

    /// The functions of an extension. Those that the release lacks are `None`.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the release lacks the extension.
    #[doc(alias = "hsa_system_get_major_extension_table")]
    pub fn extension_table<T: ExtensionTable>(&self) -> Result<T> {
        let mut table = MaybeUninit::<T>::zeroed();
        let (extension, size) = (T::EXTENSION.0, size_of::<T>());
        let into = table.as_mut_ptr().cast();
        // SAFETY: ROCr writes at most `size` bytes of pointers.
        let fill = |major| unsafe {
            call!(hsa_system_get_major_extension_table(
                extension, major, size, into
            ))
        };
        match fill(T::MAJOR_VERSION) {
            // From 6.0 on, ROCr compares the version with that of its internal table, which is 2.
            Err(_) if T::EXTENSION == Extension::IMAGES && T::MAJOR_VERSION == 1 => fill(2)?,
            outcome => outcome?,
        }
        // SAFETY: each field is a function or zero, which is a valid `None`.
        Ok(unsafe { table.assume_init() })
    }
}

impl Agent {
    /// The newest minor version that this agent has of this major version, if it has any.
    ///
    /// # Errors
    ///
    /// Only the [common ones](crate::RuntimeError).
    #[doc(alias = "hsa_agent_major_extension_supported")]
    pub fn extension_version(&self, extension: Extension, major: u16) -> Result<Option<u16>> {
        let (mut minor, mut supported) = (0, false);
        // SAFETY: agents last, and the function takes any numbers.
        unsafe {
            call!(hsa_agent_major_extension_supported(
                extension.0,
                self.as_raw(),
                major,
                &mut minor,
                &mut supported
            ))
        }?;
        Ok(supported.then_some(minor))
    }
}
