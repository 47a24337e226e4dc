//! Hearing of the faults that end all GPU work, and deciding whose they are.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::binding::SystemEvent;
use crate::launch::copy::engine::Engines;
use crate::launch::error::Result;
use crate::launch::error::fault::Fault;
use crate::launch::ring::pool::RingPool;

/// How long to wait for a call to return a fault as an error, before reporting it another way.
const GRACE: Duration = Duration::from_secs(1);

/// Installs the handler without which ROCr aborts at a fault. It can never be removed.
pub(super) fn listen(
    rings: &'static RingPool,
    engines: &'static Engines,
    ours: &'static AtomicUsize,
) -> Result<()> {
    let handler = move |event| match event {
        SystemEvent::Fault(fault) => claim(fault.into(), rings, engines, ours),
        _ => false,
    };
    Ok(engines.pools.runtime.on_system_event(handler)?)
}

/// Fails all our work, and returns whether to keep the process alive.
///
/// ROCr names the GPU but not the queue. If we had nothing running there, the fault belongs to
/// another library, which relies on ROCr to print it and abort. Otherwise we cannot tell whose it
/// is, and taking it may leave that library waiting for ever. So we take it only if one of our
/// callers gets it as an error, or if no other library has loaded any code.
fn claim(fault: Fault, rings: &RingPool, engines: &Engines, ours: &'static AtomicUsize) -> bool {
    let (hub, runtime) = (engines.hub, engines.pools.runtime);
    let gpu = if let Fault::Memory { agent, .. } = fault {
        agent
    } else {
        None
    };
    let may_be_ours =
        rings.has_unfinished_work(gpu) || engines.has_unfinished_copies() || hub.blocking.is_busy();
    let notice = hub
        .poison(fault.during(rings.kernels_in_flight(gpu)))
        .notice();
    if !may_be_ours {
        notice.dismiss();
        return false;
    }
    // The loader's lock may be held by a thread that the fault has left stuck.
    let (is_shared, start) = (Arc::new(AtomicBool::new(false)), Instant::now());
    let answer = Arc::clone(&is_shared);
    let _ = hub.blocking.spawn(move || {
        let all = runtime
            .loader_extension()
            .and_then(|loader| loader.executables());
        answer.store(
            all.is_ok_and(|all| all.count() > ours.load(Ordering::Relaxed)),
            Ordering::Relaxed,
        );
    });
    while !notice.is_heard() && start.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(5));
    }
    let is_ours = notice.is_heard() || !is_shared.load(Ordering::Relaxed);
    notice.print_if_unheard();
    is_ours
}
