//! What becomes of a mistake that a check has found: a test takes it, or it is printed and counted.

use std::fs::{self, File};
use std::io::Write;
use std::{env, fmt};

use amdgpu_code_object::names;
use kfd_emulator::Check;
use kfd_sim_control::abi::{self, Operation, Request, Slice};

use crate::control;

#[derive(Debug)]
pub struct Mistake {
    pub check: Check,
    /// One line, and then indented details.
    pub report: String,
}

impl Mistake {
    pub fn new(check: Check, report: impl fmt::Display) -> Self {
        let report = report.to_string();
        Self { check, report }
    }

    pub fn raise(&self, work: &Request<'_>) {
        let Self { check, report } = self;
        let [name, text] = [check.name(), report].map(|it| Slice::new(it.as_bytes()));
        if control::taker().is_some_and(|take| take(work, &name, &text)) {
            return;
        }
        tally();
        let kernel = match &work.operation {
            Operation::Dispatch { kernel, .. } => String::from_utf8_lossy(kernel.get()),
            _ => "".into(),
        };
        let is_plain = |name: &&str| {
            name.chars()
                .all(|it| it.is_alphanumeric() || "_:".contains(it))
        };
        // The line is for a shell, so a name that would need quotes stays mangled.
        let setting = match Some(&*names::short(&kernel)).filter(is_plain) {
            Some("") => check.to_string(),
            name => format!("{check}:{}", name.unwrap_or(&kernel)),
        };
        crate::report(format_args!(
            "{check}: {report}\n    to switch this check off: kfd-sim --allow {setting}"
        ));
    }
}

/// Adds a byte to the file of each `kfd-sim` command that this process runs under.
fn tally() {
    let paths = env::var_os(abi::TALLY_VARIABLE).unwrap_or_default();
    let name = format!("/memfd:{} (deleted)", abi::TALLY_FILE.to_string_lossy());
    // The command may have ended, and another process have its number.
    let is_tally = |path: &_| fs::read_link(path).is_ok_and(|it| it.as_os_str() == &*name);
    for path in env::split_paths(&paths).filter(is_tally) {
        let file = File::options().append(true).open(path);
        let _ = file.and_then(|mut file| file.write_all(b"."));
    }
}
