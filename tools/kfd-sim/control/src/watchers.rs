//! The gates and recorders in force, and the one observer through which the driver consults them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::abi::{Control, Observer, Request, Verdict};
use crate::{gate, recorder};

pub(crate) struct Watchers {
    pub(crate) gates: Vec<Arc<gate::Shared>>,
    pub(crate) recorders: Vec<Arc<recorder::Shared>>,
}

static WATCHERS: Mutex<Watchers> = Mutex::new(Watchers {
    gates: Vec::new(),
    recorders: Vec::new(),
});

/// Locks without regard to poison, so that one failed test does not fail the others.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Edits the set. While it is empty the driver has no observer, and runs at full speed.
pub(crate) fn change(control: &Control, edit: impl FnOnce(&mut Watchers)) {
    let mut watchers = lock(&WATCHERS);
    edit(&mut watchers);
    watchers.gates.retain(|gate| !gate.is_spent());
    let needed = !watchers.gates.is_empty() || !watchers.recorders.is_empty();
    (control.observe)(needed.then_some(observe as Observer));
    (control.wake)();
}

extern "C" fn observe(request: &Request<'_>) -> Verdict {
    let watchers = lock(&WATCHERS);
    let mut verdicts = watchers.gates.iter().map(|gate| gate.judge(request));
    let verdict = verdicts
        .find(|verdict| *verdict != Verdict::Run)
        .unwrap_or(Verdict::Run);
    if verdict != Verdict::Hold {
        for gate in &watchers.gates {
            gate.forget(request);
        }
        for recorder in &watchers.recorders {
            recorder.note(request);
        }
    }
    verdict
}
