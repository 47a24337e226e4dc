//! Raw bindings to AMD's HSA runtime (ROCr), loaded at run time.
//!
//! This crate builds without ROCm. It holds the union of ROCr 5.2 to 7.2 under their C names: the
//! types and constants, and [`HsaEntryPoints`] with a slot for each exported function. AMD's
//! headers document what they mean. The `hsa` crate is the safe interface.
//!
//! - C enums are integer newtypes, since newer releases add values.
//! - A structure that changed has the shape of ROCr 6.4, whose size and offsets hold in 7.2.
//!   Layouts are those of 64-bit Linux.
//! - [`HsaEntryPoints::symbol`] reaches a function that is newer than these headers.
//! - The loader extension is not exported. `hsa_system_get_major_extension_table` fills a
//!   [`hsa_ven_amd_loader_1_03_pfn_t`] with it.
//! - Left out: the AIE packets, which ROCr 7 reshapes, and the bit-field records of PC sampling.
//!
//! # Finding the library
//!
//! `HSA_LIBRARY` names the file and is final. Without it, [`HsaEntryPoints::load`] follows
//! [the search order](rocm_loader#search-order). Feature `link` instead links the library that
//! the same search finds at build time.

mod generated;

pub use generated::*;
pub use rocm_loader::{Attempt, LoadError, MissingFunction};

impl HsaEntryPoints {
    /// As [`load`](Self::load), and makes the runtime's symbols visible to libraries that are
    /// loaded later (`RTLD_GLOBAL`), as its WSL back end needs. Call it before `hsa_init`.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn load_global() -> Result<&'static Self, LoadError> {
        let table = Self::load()?;
        if let Some(path) = table.path() {
            rocm_loader::HSA.make_global(path)?;
        }
        Ok(table)
    }
}
