//! Every case that is not run, or not checked in full, and why.

use piglit::{Case, NonFinite};

/// A file, and how the names of its cases start.
const LEFT_OUT: &[(&str, &str)] = &[
    // Asks for a work-group of 2^60 work-items, to see that the test runner skips it.
    ("program-tester-check-local-size-test-should-skip", ""),
];

/// Files with expected NaNs or infinities that the OpenCL specification contradicts.
const WRONG_NON_FINITE: &[&str] = &[];

pub fn is_left_out(file: &str, case: &Case) -> bool {
    case.has_images()
        || (LEFT_OUT.iter()).any(|&(name, start)| name == file && case.name.starts_with(start))
}

pub fn non_finite(file: &str) -> NonFinite {
    match WRONG_NON_FINITE.contains(&file) {
        true => NonFinite::Ignored,
        false => NonFinite::Checked,
    }
}
