//! Raw bindings to AMD's HSA runtime (ROCr), loaded at run time.
//!
//! This crate builds without ROCm. It has the types and constants of ROCr 5.2 to 7.2 under their C
//! names, and [`HsaEntryPoints`] has a function pointer for every exported function. AMD's
//! headers document what they mean. The `hsa` crate is the safe interface.
//!
//! - C enums are integer newtypes, since newer releases add values.
//! - A structure that changed has its newest shape. A field keeps its offset in every release
//!   that has it, and an older one leaves it undefined. Layouts are those of 64-bit Linux.
//! - [`HsaEntryPoints::symbol`] reaches a function that is newer than these headers.
//! - ROCr does not export the loader extension's functions. `hsa_system_get_major_extension_table`
//!   fills a [`hsa_ven_amd_loader_1_03_pfn_t`] with them.
//! - [`HsaApiTable`] reads and replaces the functions of the API tables, as a tool does.
//! - The AIE packets, which ROCr 7 reshapes, and the bit-field records of PC sampling are left out.
//!
//! # Finding the library
//!
//! If `HSA_LIBRARY` is set, [`HsaEntryPoints::load`] opens that file and no other. Otherwise it
//! follows [the search order](rocm_loader#search-order). With the feature `link`, the same search
//! runs at build time, and the program is linked to the library that it finds.

mod api_table;
mod generated;

pub use api_table::*;
pub use generated::*;
pub use rocm_loader::{Attempt, LoadError, MissingFunction};

impl HsaEntryPoints {
    /// As [`load`](Self::load), and makes the runtime's symbols visible to libraries that are
    /// loaded later (`RTLD_GLOBAL`), as its WSL back end needs. Call it before `hsa_init`.
    ///
    /// # Errors
    ///
    /// No library could be loaded, as for [`load`](Self::load).
    pub fn load_global() -> Result<&'static Self, LoadError> {
        let table = Self::load()?;
        if let Some(path) = table.path() {
            rocm_loader::HSA.make_global(path)?;
        }
        Ok(table)
    }
}
