use std::cell::Cell;
use std::fmt::Debug;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use ::tracing::field::Field;
use ::tracing::span::{Attributes, Id, Record};
use ::tracing::{Event, Metadata, Subscriber};
use comgr::{Data, DataKind};

use super::*;

thread_local! {
    /// The subscriber looks a symbol of this up, right after the next look-up.
    static MEDDLED_WITH: Cell<Option<Rc<Data>>> = const { Cell::new(None) };
}

#[derive(Default)]
struct Calls(Mutex<Vec<String>>);

impl Subscriber for Calls {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "comgr::call"
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::new();
        event
            .record(&mut |field: &Field, value: &dyn Debug| line += &format!("{field}={value:?} "));
        if line.contains("symbol_lookup")
            && let Some(data) = MEDDLED_WITH.take()
        {
            line += &format!("{:?}", data.symbol("idle.kd"));
        }
        self.0.lock().unwrap().push(line);
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn native_calls_are_recorded_with_status_and_duration() {
    let calls = Arc::new(Calls::default());
    // Other tests' threads have no subscriber, and with only one in the process `tracing` would
    // let the first of them to reach a call site switch it off.
    let _second = ::tracing::Dispatch::new(Calls::default());
    ::tracing::subscriber::with_default(calls.clone(), || failure(&here("#error")));
    let calls = calls.0.lock().unwrap();
    let failed = "function=\"amd_comgr_do_action\" status=1 nanos=";
    assert!(
        calls.iter().any(|call| call.starts_with(failed)),
        "{calls:?}"
    );
}

#[test]
fn a_subscriber_cannot_free_the_symbol_that_is_being_read() {
    let built = opencl(IDLE).executable().unwrap();
    let data = Rc::new(
        Comgr::load()
            .unwrap()
            .data(DataKind::Executable, built)
            .unwrap(),
    );
    MEDDLED_WITH.set(Some(data.clone()));

    let calls = Arc::new(Calls::default());
    let _second = ::tracing::Dispatch::new(Calls::default());
    let symbol = ::tracing::subscriber::with_default(calls.clone(), || data.symbol("idle"));
    assert_eq!(symbol.unwrap().unwrap().name(), "idle");
    let calls = calls.0.lock().unwrap();
    assert!(
        calls.iter().any(|call| call.contains("has not finished")),
        "{calls:?}"
    );
}
