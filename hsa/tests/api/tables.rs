//! Rare failures, forced by replacing functions in ROCr's table; and the record of native calls.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use hsa::sys::{self, HsaEntryPoints, hsa_agent_t, hsa_signal_t, hsa_status_t};
use hsa::{Condition, Error, Fault, Runtime, Signal, Status};

use crate::support::*;
use crate::{assert_fails, tests};

#[cfg(feature = "tracing")]
use traced::calls_are_traced;

#[cfg(feature = "tracing")]
tests! {
    Alone(&[]) => [rare_failures_are_typed_errors, of_the_other_events_only_a_reset_poisons_the_process, calls_are_traced];
}

#[cfg(not(feature = "tracing"))]
tests! {
    Alone(&[]) => [rare_failures_are_typed_errors, of_the_other_events_only_a_reset_poisons_the_process];
}

static WAITS: AtomicU32 = AtomicU32::new(0);

/// Returns at once, as ROCr's wait is allowed to.
extern "C" fn wake_early(
    _: hsa_signal_t,
    _: sys::hsa_signal_condition_t,
    _: i64,
    _: u64,
    _: sys::hsa_wait_state_t,
) -> i64 {
    WAITS.fetch_add(1, Ordering::Relaxed);
    1
}

/// Reports failure as ROCr does: through a negative signal.
extern "C" fn fail_copy(
    _: *mut c_void,
    _: hsa_agent_t,
    _: *const c_void,
    _: hsa_agent_t,
    _: usize,
    _: u32,
    _: *const hsa_signal_t,
    done: hsa_signal_t,
) -> hsa_status_t {
    let store = HsaEntryPoints::load()
        .unwrap()
        .hsa_signal_store_screlease
        .unwrap();
    // SAFETY: the caller passes a live signal.
    unsafe { store(done, -1) };
    sys::HSA_STATUS_SUCCESS
}

extern "C" fn refuse_fill(_: *mut c_void, _: u32, _: usize) -> hsa_status_t {
    sys::HSA_STATUS_ERROR_INVALID_ALLOCATION
}

extern "C" fn must_not_shut_down() -> hsa_status_t {
    std::process::abort()
}

fn rare_failures_are_typed_errors() -> Outcome {
    let mut table = HsaEntryPoints::load()?.clone();
    table.hsa_signal_wait_scacquire = Some(wake_early);
    table.hsa_amd_memory_async_copy = Some(fail_copy);
    table.hsa_amd_memory_fill = Some(refuse_fill);
    table.hsa_shut_down = Some(must_not_shut_down);
    table.hsa_amd_memory_lock_to_pool = None;
    // SAFETY: each replacement does what ROCr's own function may do.
    let gpu = unsafe { Runtime::with_entry_points(Box::leak(Box::new(table))) }?.first_gpu()?;

    let never = Signal::new(1)?;
    eventually(|| {
        let outcome = never.wait_timeout(Condition::Equal(0), 25 * MOMENT);
        assert_fails!(outcome, Error::Timeout);
        WAITS.swap(0, Ordering::Relaxed) > 1
    });
    assert_fails!(
        gpu.pin(vec![0u8]),
        Error::Runtime(hsa::RuntimeError::MissingFunction(_)),
        "hsa_amd_memory_lock"
    );
    assert_fails!(
        gpu.zeroed::<u32>(1),
        Error::Runtime(hsa::RuntimeError::Call {
            status: Status::INVALID_ALLOCATION,
            ..
        }),
        "hsa_amd_memory_fill",
        "HSA_STATUS_ERROR_INVALID_ALLOCATION",
    );
    assert_fails!(gpu.upload(&[1]), Error::Fault(Fault::Copy { .. }));
    let mut host = gpu.host_zeroed::<u32>(1)?;
    let failed = host.copy_from_async(&gpu.host_zeroed(1)?)?;
    assert_fails!(failed.wait(), Error::Fault(Fault::Copy { .. }));
    assert_fails!(store(&queue(), &mut host), Error::Fault(Fault::Copy { .. }));
    Ok(())
}

/// The simulated driver cannot reset a GPU, so this calls the handler as ROCr would.
fn of_the_other_events_only_a_reset_poisons_the_process() -> Outcome {
    static HANDLER: OnceLock<(sys::hsa_amd_system_event_callback_t, usize)> = OnceLock::new();
    extern "C" fn register(
        handler: sys::hsa_amd_system_event_callback_t,
        data: *mut c_void,
    ) -> hsa_status_t {
        HANDLER
            .set((handler, data.expose_provenance()))
            .expect("a handler cannot be removed, so there must be only one");
        sys::HSA_STATUS_SUCCESS
    }

    let mut table = HsaEntryPoints::load()?.clone();
    table.hsa_amd_register_system_event_handler = Some(register);
    // SAFETY: the replacement only keeps the handler.
    unsafe { Runtime::with_entry_points(Box::leak(Box::new(table))) }?;
    let pending = queue().barrier_and([&Signal::new(1)?])?;
    let is_claimed = |kind| {
        let mut event = sys::hsa_amd_event_t::default();
        event.event_type.0 = kind;
        let (handler, data) = *HANDLER.get().unwrap();
        // SAFETY: the event is valid, and the handler was registered with this data.
        let status =
            unsafe { handler.unwrap()(&event, std::ptr::with_exposed_provenance_mut(data)) };
        status == sys::HSA_STATUS_SUCCESS
    };
    // A failed free, the runtime's shutdown, and one that has yet to be invented.
    for harmless in [2, 3, 99] {
        assert!(!is_claimed(harmless));
        nothing(&queue())?.wait()?;
    }
    let waiter = std::thread::spawn(move || pending.wait());
    let reset = sys::HSA_AMD_GPU_HW_EXCEPTION_EVENT.0;
    assert!(is_claimed(reset), "ROCr would abort");
    assert_fails!(waiter.join().unwrap(), Error::Fault(Fault::Hardware { .. }));
    Ok(())
}

#[cfg(feature = "tracing")]
mod traced {
    use std::sync::Mutex;

    use tracing::field::Field;
    use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

    use crate::support::*;

    static EVENTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

    struct Record;

    impl<S: tracing::Subscriber> Layer<S> for Record {
        fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
            let mut line = format!("{} {}", event.metadata().level(), event.metadata().target());
            event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
                line += &format!(" {field}={value:?}");
            });
            EVENTS.lock().unwrap().push(line);
        }
    }

    pub fn calls_are_traced() -> Outcome {
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Record))?;
        nothing(&queue())?.wait()?;
        assert!(kernel("nothing").executable().global("missing").is_err());
        for (function, status) in [
            ("hsa_init", 0),
            ("hsa_signal_store_screlease", 0),
            ("hsa_executable_get_symbol_by_name", 0x1013),
        ] {
            let start = format!("TRACE hsa::call function={function:?} status={status} nanos=");
            let is_it = |line: &String| {
                line.strip_prefix(&start)
                    .is_some_and(|n| n.parse::<u64>().is_ok())
            };
            assert!(EVENTS.lock().unwrap().iter().any(is_it), "{start}");
        }
        Ok(())
    }
}
