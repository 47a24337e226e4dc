//! The checks that `--allow` switches off. The command has this module too, to refuse a bad list.

use amdgpu_code_object::names;
use kfd_emulator::{Check, Checks};

pub const VARIABLE: &str = "KFD_SIM_ALLOW";

/// A list of `NAME` and `NAME:KERNEL`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Allowed(Vec<(Check, Option<String>)>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "cannot allow {0:?}: expected NAME or NAME:KERNEL, where NAME is {names} or all",
    names = Check::ALL.map(Check::name).join(", ")
)]
pub struct BadEntry(String);

impl Allowed {
    pub fn parse(list: &str) -> Result<Self, BadEntry> {
        let mut allowed = Vec::new();
        for entry in entries(list).map(str::trim).filter(|it| !it.is_empty()) {
            let (name, kernel) = match entry.split_once(':') {
                Some((name, kernel)) => (name, Some(kernel.trim())),
                None => (entry, None),
            };
            let name = name.trim().to_lowercase().replace("lized", "lised");
            let is_meant = |check: &Check| name == "all" || name == check.name();
            let checks = Vec::from_iter(Check::ALL.into_iter().filter(is_meant));
            if checks.is_empty() || kernel == Some("") {
                return Err(BadEntry(entry.into()));
            }
            let kernel = kernel.map(|it| it.trim_end_matches(".kd"));
            allowed.extend(checks.into_iter().map(|it| (it, kernel.map(String::from))));
        }
        Ok(Self(allowed))
    }

    /// The checks that stay on for the kernel with this symbol, or else for work that is no kernel.
    pub fn checks(&self, symbol: Option<&str>) -> Checks {
        let applies = |kernel: &Option<String>| {
            (kernel.as_ref()).is_none_or(|wanted| symbol.is_some_and(|it| is_named(it, wanted)))
        };
        let is_on = |check: &Check| !self.0.iter().any(|it| it.0 == *check && applies(&it.1));
        Check::ALL.into_iter().filter(is_on).collect()
    }
}

fn is_named(symbol: &str, wanted: &str) -> bool {
    names::matches(symbol, wanted)
        || symbol.eq_ignore_ascii_case(wanted)
        || names::short(symbol).eq_ignore_ascii_case(wanted)
}

/// Splits at the commas that are not within a C++ name.
fn entries(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split(move |character| {
        depth += i32::from("<(".contains(character)) - i32::from(">)".contains(character));
        character == ',' && depth <= 0
    })
}
