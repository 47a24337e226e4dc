use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};

use super::*;

#[derive(Debug)]
enum Mine {
    Own(usize),
    Comgr,
}

impl From<BindingError> for Mine {
    fn from(_: BindingError) -> Self {
        Self::Comgr
    }
}

type Step<'a> = &'a mut dyn FnMut() -> Result<ControlFlow<usize>, Mine>;

/// Runs `check` with each closure-taking iterator, over at least three items.
fn with_each_iterator(check: impl Fn(&dyn Fn(Step) -> Result<Option<usize>, Mine>)) {
    let (data, isa) = (executable(), comgr().isa_metadata(ISA).unwrap());
    check(&|step| data.try_for_each_symbol(|_| step()));
    check(&|step| isa.try_for_each_entry(|_, _| step()));
}

#[test]
fn closures_capture_and_may_call_back() {
    let (data, mut names) = (executable(), Vec::new());
    let keep = |symbol: comgr::Symbol| names.push(data.symbol(symbol.name()).unwrap().unwrap());
    data.for_each_symbol(keep).unwrap();
    let mut names: Vec<_> = names.iter().map(comgr::Symbol::name).collect();
    // Newer compilers add helpers of their own.
    names.retain(|name| !name.starts_with("__"));
    names.sort_unstable();
    assert_eq!(names, ["first", "first.kd", "second", "second.kd"]);

    let (root, mut keys) = (data.metadata().unwrap(), Vec::new());
    let mut kept = None;
    root.for_each_entry(|key, value| {
        keys.push(key.to_owned());
        if key == "amdhsa.kernels" {
            kept = value.items().unwrap().next();
        }
    })
    .unwrap();
    assert_eq!(keys.len(), root.entry_count().unwrap());
    assert!(kept.unwrap().unwrap().get(".symbol").unwrap().is_some());
}

#[test]
fn nothing_is_visited_after_a_break_or_an_error() {
    with_each_iterator(|iterate| {
        let mut calls = 0;
        let stopped = iterate(&mut || {
            calls += 1;
            Ok(if calls == 2 {
                ControlFlow::Break(7)
            } else {
                ControlFlow::Continue(())
            })
        });
        assert_eq!((stopped.unwrap(), calls), (Some(7), 2));

        let failed = iterate(&mut || {
            calls += 1;
            Err(Mine::Own(calls))
        });
        assert!(matches!((failed, calls), (Err(Mine::Own(3)), 3)));
        assert_eq!(
            iterate(&mut || Ok(ControlFlow::Continue(()))).unwrap(),
            None
        );
    });
}

#[test]
fn a_panic_resumes_with_its_payload() {
    with_each_iterator(|iterate| {
        let mut calls = 0;
        let payload = panic::catch_unwind(AssertUnwindSafe(|| {
            iterate(&mut || {
                calls += 1;
                panic::resume_unwind(Box::new(42_u8))
            })
        }));
        assert_eq!(
            (payload.unwrap_err().downcast_ref(), calls),
            (Some(&42_u8), 1)
        );
    });
}

#[test]
fn comgrs_failure_becomes_the_callers_error_type() {
    let junk = comgr().data(DataKind::Executable, "junk").unwrap();
    let result = junk.try_for_each_symbol(|_| Ok(ControlFlow::Break(())));
    assert!(matches!(result, Err(Mine::Comgr)));
}
