//! Finds and opens ROCm's shared libraries, for `comgr-sys` and `hsa-sys`.
//!
//! Use those crates rather than this one: they re-export its errors and wrap the rest.
//!
//! # Search order
//!
//! 1. The file that `COMGR_LIBRARY` or `HSA_LIBRARY` names. If it fails, nothing else is tried.
//! 2. A copy that the process has already mapped, such as one bundled with PyTorch.
//! 3. `ROCM_PATH`, which may be an installation's root or its library folder.
//! 4. `ROCM_HOME`, then AMD's packages in `/opt/rocm/core*`, unless the program's rpath or
//!    `LD_LIBRARY_PATH` leads to the library.
//! 5. The system's own search for the library's names, the newest first.
//! 6. The usual places of AMD's packages, conda, Python wheels and distributions.
//!
//! An empty variable counts as unset. A library is never unloaded.
//!
//! ```
//! match rocm_loader::COMGR.find() {
//!     Ok(library) => println!("{}", library.path().display()),
//!     Err(error) => println!("{error}"), // each place tried, and why it failed
//! }
//! ```

mod error;
mod library;
mod paths;
mod search;
mod table;

#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;

#[cfg(all(test, target_os = "linux"))]
mod discovery_tests;

pub use error::{Attempt, LoadError, MissingFunction};
pub use library::{COMGR, Component, HSA, Library};

#[doc(hidden)]
pub use once_cell::sync::OnceCell as __OnceCell;
