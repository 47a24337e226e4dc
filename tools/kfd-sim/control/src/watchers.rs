//! The gates, recorders and takers of mistakes in force, and the functions through which the driver consults them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::abi::{Control, Observer, Request, Slice, Taker, Verdict};
use crate::{gate, mistakes, recorder};

pub(crate) struct Watchers {
    pub(crate) gates: Vec<Arc<gate::Shared>>,
    pub(crate) recorders: Vec<Arc<recorder::Shared>>,
    pub(crate) takers: Vec<Arc<mistakes::Shared>>,
}

static WATCHERS: Mutex<Watchers> = Mutex::new(Watchers {
    gates: Vec::new(),
    recorders: Vec::new(),
    takers: Vec::new(),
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
    (control.offer_mistakes)((!watchers.takers.is_empty()).then_some(take as Taker));
    (control.wake)();
}

extern "C" fn take(work: &Request<'_>, check: &Slice<'_, u8>, report: &Slice<'_, u8>) -> bool {
    let offer = |taker: &&Arc<mistakes::Shared>| taker.offer(work, check.get(), report.get());
    lock(&WATCHERS).takers.iter().filter(offer).count() > 0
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
