use std::mem;
use std::sync::{Arc, Mutex};

use crate::Scope;
use crate::abi::{Control, Request};
use crate::watchers::{self, lock};

/// Takes the mistakes that the simulator's checks find in a [`Scope`], for a test that expects them.
///
/// [`Simulator::expect_mistakes`](crate::Simulator::expect_mistakes) makes one. While it lives, those
/// mistakes are not printed, and do not change `kfd-sim`'s exit code. The work still fails, and its
/// mistake is here by then.
///
/// # Examples
///
/// ```standalone_crate
/// # use kfd_sim_control::{Scope, Simulator};
/// # let (gpu, queue, saxpy) = (samples::gpu(), samples::queue(), samples::kernel("saxpy"));
/// # let (x, mut y) = (gpu.upload(&[1.0f32; 63])?, gpu.zeroed::<f32>(63)?);
/// let mistakes = Simulator::attach()?.expect_mistakes(Scope::kernel("saxpy"));
/// // One work-item too many.
/// let launch = queue.launch(&saxpy).grid(hsa::Grid::exact(64, 64)?);
/// let done = unsafe { launch.arg(2.0f32).arg(&x).arg(&mut y).submit() }?;
/// assert!(done.wait().is_err());
/// assert_eq!(mistakes.take()[0].check, "bounds");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "mistakes are printed again when this is dropped"]
pub struct Mistakes {
    control: &'static Control,
    shared: Arc<Shared>,
}

/// What a check has found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// The check's name, as `kfd-sim --allow` takes it.
    pub check: String,
    /// One line that says what is wrong, and then where.
    pub report: String,
}

#[derive(Debug)]
pub(crate) struct Shared {
    scope: Scope,
    found: Mutex<Vec<Mistake>>,
}

impl Mistakes {
    pub(crate) fn expect(control: &'static Control, scope: Scope) -> Self {
        let found = Mutex::default();
        let shared = Arc::new(Shared { scope, found });
        watchers::change(control, |all| all.takers.push(shared.clone()));
        Self { control, shared }
    }

    /// Those found since the last call, in order.
    pub fn take(&self) -> Vec<Mistake> {
        mem::take(&mut lock(&self.shared.found))
    }
}

impl Drop for Mistakes {
    fn drop(&mut self) {
        watchers::change(self.control, |all| {
            all.takers.retain(|other| !Arc::ptr_eq(other, &self.shared));
        });
    }
}

impl Shared {
    /// Returns whether the mistake is in the scope.
    pub(crate) fn offer(&self, work: &Request<'_>, check: &[u8], report: &[u8]) -> bool {
        let is_covered = self.scope.covers(&work.operation);
        if is_covered {
            let [check, report] = [check, report].map(|it| String::from_utf8_lossy(it).into());
            lock(&self.found).push(Mistake { check, report });
        }
        is_covered
    }
}
