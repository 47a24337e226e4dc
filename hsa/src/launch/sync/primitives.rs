//! What `watch` and `waiters` are built from. The test `wakeups` gives them a model checker's.

pub(super) use std::sync::{Condvar, Mutex};

pub(super) use crate::common::{contain, lock};
