//! Reads piglit's OpenCL execution tests, and compares results with their expected values.
//!
//! Piglit's `tests/cl/doc_program.cl` describes the format. The test `execute` runs them.
#![allow(clippy::missing_errors_doc, reason = "tests only pass the errors on")]

mod program;
mod values;

pub use program::{Argument, Case, Kind, Program};
pub use values::{NonFinite, Values};
