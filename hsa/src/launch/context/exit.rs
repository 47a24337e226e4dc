//! What must still reach the user when the process exits: kernels' text, and unheard errors.

use std::sync::mpsc::channel;
use std::sync::{Mutex, Weak};
use std::time::Duration;

use crate::common::lock;
use crate::launch::sync::hub::Hub;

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

    pub(super) fn run(&self, hub: &Hub) {
        // A queue's error may be on its way. This thread may be the one that exits, hence the limit.
        let (sender, receiver) = channel::<()>();
        hub.events.run(|| drop(sender));
        let _ = receiver.recv_timeout(Duration::from_secs(1));
        let all = std::mem::take(&mut *lock(&self.0));
        all.iter()
            .filter_map(Weak::upgrade)
            .for_each(|item| item.finish());
        hub.health.print_unheard();
    }
}
