//! What `hsa` has lent each launch, which it tells through a function that it looks up by name.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use kfd_emulator::{Argument, Check, Loan};

use super::Allocations;
use crate::NEVER_POISONED;
use crate::config::Config;
use crate::driver::Driver;

// `hsa`'s kinds of access. With any other, the kernel may use the whole allocation.
const READ: u64 = 0;
const WRITE: u64 = 1;
/// Comes before a launch's loans.
const RESET: u64 = 3;

#[derive(Clone, Copy, Debug)]
struct Lent {
    address: u64,
    len: u64,
    access: u64,
}

/// By the address of the launch's kernargs, which no tool changes.
#[derive(Debug, Default)]
pub struct Loans(Mutex<BTreeMap<u64, Vec<Lent>>>);

#[unsafe(no_mangle)]
extern "C" fn gpu_checker_1() -> Option<extern "C" fn(u64, u64, u64, u64)> {
    let config = Config::get().ok()?;
    (config.runs_kernels && config.checks(Check::Contract)).then_some(lend)
}

extern "C" fn lend(kernargs: u64, address: u64, len: u64, access: u64) {
    if let Some(driver) = Driver::running() {
        let mut all = driver.loans.all();
        let loans = all.entry(kernargs).or_default();
        match access {
            RESET => loans.clear(),
            _ => loans.push(Lent {
                address,
                len,
                access,
            }),
        }
    }
}

impl Loans {
    fn all(&self) -> MutexGuard<'_, BTreeMap<u64, Vec<Lent>>> {
        self.0.lock().expect(NEVER_POISONED)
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
            let is_it =
                |it: &Lent| it.address == argument.address && matches!(it.access, READ | WRITE);
            if let Some(index) = lent.iter().position(is_it) {
                let Lent {
                    address,
                    len,
                    access,
                } = lent.remove(index);
                let writable = access == WRITE;
                argument.loan = Some(Loan { len, writable });
                (others.iter().position(|it| *it == address)).map(|at| others.swap_remove(at));
            }
        }
        others.extend(lent.iter().map(|it| it.address));
        for argument in arguments {
            let whole = allocations.holding(argument.address).map(|it| it.bytes());
            if whole.is_none_or(|whole| others.iter().any(|it| whole.contains(it))) {
                argument.loan = None;
            }
        }
    }
}
