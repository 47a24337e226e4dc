//! The kernels that `--kernel` selects, and their descriptors.

use std::collections::{BTreeSet, HashMap};

use amdgpu_code_object::{Kernel, KernelDescriptor, Symbol, names};
use anyhow::{Result, bail};

use crate::output::printable;

/// Picks the kernels that `--kernel` names, or all of them without it.
pub struct KernelFilter<'a> {
    wanted: Option<&'a str>,
    has_matched: bool,
    /// A few of the other kernels, for the error message if none matches.
    others: BTreeSet<String>,
}

impl<'a> KernelFilter<'a> {
    const MAX_OTHERS: usize = 8;

    pub fn new(wanted: Option<&'a str>) -> Self {
        Self {
            wanted: wanted.map(str::trim),
            has_matched: false,
            others: BTreeSet::new(),
        }
    }

    pub fn is_set(&self) -> bool {
        self.wanted.is_some()
    }

    pub fn pick<'k>(&mut self, kernels: &'k [Kernel<'k>]) -> Vec<&'k Kernel<'k>> {
        let Some(wanted) = self.wanted else {
            return kernels.iter().collect();
        };
        let (picked, others): (Vec<_>, Vec<_>) = kernels
            .iter()
            .partition(|kernel| kernel.symbol() == wanted || names::matches(kernel.name(), wanted));
        self.has_matched |= !picked.is_empty();
        let room = Self::MAX_OTHERS - self.others.len();
        let others = others.into_iter().take(room);
        self.others
            .extend(others.map(|kernel| printable(&names::short(kernel.name())).into_owned()));
        picked
    }

    /// Fails if a kernel was asked for and never found.
    pub fn finish(self) -> Result<()> {
        let Some(wanted) = self.wanted.filter(|_| !self.has_matched) else {
            return Ok(());
        };
        if self.others.is_empty() {
            bail!(
                "no kernel is named {wanted:?}: the machine code has none, and bitcode is not searched"
            );
        }
        let others = Vec::from_iter(self.others).join(", ");
        bail!("no kernel is named {wanted:?}; the kernels include {others}")
    }
}

/// Kernel descriptors by the names of their symbols, which end in `.kd`.
pub type Descriptors<'a> = HashMap<&'a str, KernelDescriptor>;

/// Reads all descriptors in one pass. `CodeObject::descriptor` would search once for each.
pub fn descriptors<'a>(symbols: &'a [Symbol<'_>]) -> Descriptors<'a> {
    let read = |symbol: &'a Symbol<'_>| {
        let bytes = *symbol.bytes()?.first_chunk()?;
        Some((symbol.name(), KernelDescriptor::from_bytes(bytes)))
    };
    let is_descriptor = |symbol: &&Symbol<'_>| symbol.name().ends_with(".kd");
    symbols
        .iter()
        .filter(is_descriptor)
        .filter_map(read)
        .collect()
}
