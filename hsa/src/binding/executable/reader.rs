//! Code objects on their way to the loader.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use hsa_sys::hsa_code_object_reader_t;

use crate::binding::call::call;
use crate::binding::error::Result;
use crate::binding::handle::owned_handle;
use crate::binding::process;

/// A shared copy of a code object, aligned because ROCr casts it to ELF structures.
#[derive(Clone, Default)]
pub struct AlignedCode {
    words: Option<Arc<Vec<u64>>>,
    len: usize,
}

impl From<&[u8]> for AlignedCode {
    fn from(bytes: &[u8]) -> Self {
        let (mut words, len) = (vec![0u64; bytes.len().div_ceil(8)], bytes.len());
        bytemuck::cast_slice_mut(&mut words)[..len].copy_from_slice(bytes);
        let words = Some(Arc::new(words));
        Self { words, len }
    }
}

impl Deref for AlignedCode {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let words = self.words.as_ref().map_or(&[][..], |words| words);
        &bytemuck::cast_slice(words)[..self.len]
    }
}

impl fmt::Debug for AlignedCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AlignedCode({} bytes)", self.len)
    }
}

/// A code object that a [`NativeExecutable`](crate::NativeExecutable) can load.
#[derive(Debug)]
#[doc(alias = "hsa_code_object_reader_t")]
pub struct CodeObjectReader {
    raw: hsa_code_object_reader_t,
    /// ROCr borrows it. It is empty if the reader was made elsewhere.
    code: AlignedCode,
}

owned_handle!(CodeObjectReader, hsa_code_object_reader_t);

impl CodeObjectReader {
    /// Makes a reader of `code`. ROCr does not look at the bytes until they are loaded.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if there are no bytes.
    #[doc(alias = "hsa_code_object_reader_create_from_memory")]
    #[doc(alias = "hsa_code_object_reader_destroy")]
    pub fn new(code: impl Into<AlignedCode>) -> Result<Self> {
        let (code, mut raw) = (code.into(), hsa_code_object_reader_t::default());
        // SAFETY: the copy has that many bytes, and is dropped after the reader.
        unsafe {
            call!(hsa_code_object_reader_create_from_memory(
                code.as_ptr().cast(),
                code.len(),
                &mut raw
            ))
        }?;
        Ok(Self { raw, code })
    }

    /// Makes a reader that maps `file`, by whose path debuggers and profilers then name the code.
    ///
    /// # Errors
    ///
    /// [`RuntimeError::Call`](crate::RuntimeError::Call) if the file cannot be mapped.
    ///
    /// # Safety
    ///
    /// The file does not change while the reader lives.
    #[doc(alias = "hsa_code_object_reader_create_from_file")]
    #[cfg(unix)]
    pub unsafe fn from_file(file: &std::fs::File) -> Result<Self> {
        let fd = std::os::fd::AsRawFd::as_raw_fd(file);
        let mut raw = hsa_code_object_reader_t::default();
        // SAFETY: the mapping outlasts the descriptor, and the caller vouches for the file.
        unsafe {
            call!(hsa_code_object_reader_create_from_file(fd, &mut raw))?;
            Ok(Self::from_raw(raw))
        }
    }

    /// Takes ownership of a C handle.
    ///
    /// # Safety
    ///
    /// `raw` is a live reader that nothing else destroys, and its memory or file outlives it.
    pub unsafe fn from_raw(raw: hsa_code_object_reader_t) -> Self {
        let code = AlignedCode::default();
        Self { raw, code }
    }
}

impl Drop for CodeObjectReader {
    fn drop(&mut self) {
        // SAFETY: the reader is ours, and an executable that has loaded it owns it.
        let destroy = || unsafe { call!(hsa_code_object_reader_destroy(self.raw)) };
        if !process::may_free() || destroy().is_err() {
            std::mem::forget(self.code.clone());
        }
    }
}
