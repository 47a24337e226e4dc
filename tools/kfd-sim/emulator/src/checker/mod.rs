//! Finds a kernel's mistakes while it runs.
#![allow(dead_code)]

mod allocation;
mod check;

pub use allocation::{Allocation, Origin};
pub use check::{Check, Checks};
