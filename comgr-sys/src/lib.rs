//! Raw bindings to AMD's Code Object Manager (Comgr), loaded at run time.
//!
//! This crate builds without ROCm. It has every type and constant of Comgr 1.3 to 3.0 under its C
//! name, and [`ComgrEntryPoints`] has a function pointer for every function. AMD's `amd_comgr.h`
//! documents what they mean. The `comgr` crate is the safe interface.
//!
//! C enums are integer newtypes, since newer releases add values. Their `_LAST` markers are left
//! out, as each release has its own.
//!
//! # Two numberings
//!
//! Comgr 3 renumbered the actions and languages, so a number from the wrong release usually selects
//! another action. Take them from [`v2`] or [`v3`] by the major version that
//! `amd_comgr_get_version` reports, and refuse a major version that you do not know.
//!
//! # Finding the library
//!
//! If `COMGR_LIBRARY` is set, [`ComgrEntryPoints::load`] opens that file and no other. Otherwise it
//! follows [the search order](rocm_loader#search-order). With the feature `link`, the same search
//! runs at build time, and the program is linked to the library that it finds.

mod generated;

pub use generated::*;
pub use rocm_loader::{Attempt, LoadError, MissingFunction};
