//! Checking a launch against its kernel, encoding it, and submitting it.

pub(crate) mod any;
pub(crate) mod arg;
pub(crate) mod check;
pub(crate) mod encode;
pub(crate) mod grid;
pub(crate) mod hidden;
mod kinds;
pub(crate) mod loans;
pub(crate) mod plan;
pub(crate) mod residency;
pub(crate) mod settings;
pub(crate) mod submit;
pub(crate) mod types;
pub(crate) mod untracked;
pub(crate) mod uses;
