//! What `hsa` has lent each launch.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use kfd_emulator::{Argument, Loan};

use super::Allocations;
use crate::NEVER_POISONED;

/// Addresses with their loans. Without one, the kernel may use the whole allocation.
type Lent = Vec<(u64, Option<Loan>)>;

/// By the address of the launch's kernargs, which no tool changes.
#[derive(Debug, Default)]
pub struct Loans(Mutex<BTreeMap<u64, Lent>>);

impl Loans {
    fn all(&self) -> MutexGuard<'_, BTreeMap<u64, Lent>> {
        self.0.lock().expect(NEVER_POISONED)
    }

    pub fn add(&self, kernargs: u64, address: u64, loan: Option<Loan>) {
        self.all()
            .entry(kernargs)
            .or_default()
            .push((address, loan));
    }

    pub fn forget(&self, bytes: Range<u64>) {
        let mut all = self.all();
        while let Some((&kernargs, _)) = all.range(bytes.clone()).next() {
            all.remove(&kernargs);
        }
    }

    /// Gives each argument its loan, unless the launch has another way into that allocation: a use
    /// that it declares, or an address elsewhere in its kernargs.
    pub fn grant(
        &self,
        (address, kernargs): (u64, &[u8]),
        arguments: &mut [Argument],
        allocations: &Allocations,
    ) {
        let Some(mut lent) = self.all().get(&address).cloned() else {
            return;
        };
        let words = kernargs.as_chunks().0.iter();
        let mut others = Vec::from_iter(words.map(|word| u64::from_le_bytes(*word)));
        for argument in &mut *arguments {
            let address = argument.address;
            if let Some(index) = lent.iter().position(|it| it.0 == address && it.1.is_some()) {
                argument.loan = lent.remove(index).1;
                (others.iter().position(|it| *it == address)).map(|at| others.swap_remove(at));
            }
        }
        others.extend(lent.iter().map(|it| it.0));
        for argument in arguments {
            let whole = allocations.holding(argument.address).map(|it| it.bytes());
            if whole.is_none_or(|whole| others.iter().any(|it| whole.contains(it))) {
                argument.loan = None;
            }
        }
    }
}
