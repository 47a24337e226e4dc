//! The process's exit: kernels' text and unheard errors still reach the user, and our threads stop
//! calling a ROCr that is about to destroy its state.

use std::sync::{Mutex, Weak};

use once_cell::sync::OnceCell;

use crate::common::lock;
use crate::launch::sync::hub::Hub;
use crate::launch::sync::worker::Worker;

/// Something that has output to finish.
pub(crate) trait AtExit: Send + Sync {
    fn finish(&self);
}

#[derive(Default)]
pub(crate) struct Exit(Mutex<Vec<Weak<dyn AtExit>>>);

impl Exit {
    pub(crate) fn add(&self, item: Weak<dyn AtExit>) {
        let mut all = lock(&self.0);
        all.retain(|item| item.strong_count() > 0);
        all.push(item);
    }

    pub(super) fn run(&self, hub: &Hub, finalisers: &OnceCell<Worker>) {
        // A queue's error may be on its way, or a dropped executable's fini kernels.
        hub.events.drain();
        hub.events.stop_cleaning_up();
        if let Some(finalisers) = finalisers.get() {
            finalisers.drain();
            finalisers.stop_cleaning_up();
        }
        if hub.health.may_free() {
            hub.blocking.drain();
        }
        let all = std::mem::take(&mut *lock(&self.0));
        all.iter()
            .filter_map(Weak::upgrade)
            .for_each(|item| item.finish());
        hub.health.print_unheard();
    }
}
