//! The crate's process-wide background threads.
//!
//! ROCr has one handler thread, which also gives kernels their scratch memory and reports faults.
//! It must not be held up, so our handlers only pass a task to one of these threads.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;

use super::Event;
use crate::{Result, callback, process};

/// How often a signal without an interrupt is polled.
pub(super) const POLL_INTERVAL: Duration = Duration::from_micros(500);

/// Frees memory and code, starts copies and wakes futures. Its tasks never wait for the GPU.
pub(super) static EVENTS: Worker = Worker::new("hsa-events");
/// Runs the fills and copies that ROCr offers only as blocking calls.
pub(crate) static BLOCKING: Worker = Worker::new("hsa-transfer");
/// Runs users' code, which may be slow: the closures of `Signal::notify`, and destructors.
pub(crate) static CLOSURES: Worker = Worker::new("hsa-notify");

pub(super) type Task = Box<dyn FnOnce() + Send>;

/// A task, and the event that it waits for.
type Message = (Option<Event>, Task);

/// A thread that starts on first use, and runs tasks in order.
pub(crate) struct Worker {
    name: &'static str,
    inbox: OnceCell<Sender<Message>>,
}

impl Worker {
    const fn new(name: &'static str) -> Self {
        let inbox = OnceCell::new();
        Self { name, inbox }
    }

    /// Starts the thread now. Once this has succeeded, nothing else here fails.
    pub(crate) fn start(&self) -> Result<()> {
        self.inbox().map(drop)
    }

    /// If this fails the task is leaked: what it owns may be in use by the GPU.
    pub(crate) fn run(&self, task: impl FnOnce() + Send + 'static) -> Result<()> {
        self.send((None, Box::new(task)))
    }

    /// Polls an event that has no interrupt, and runs `task` when it fires. If the event already
    /// has a task, this one is dropped.
    pub(super) fn run_when_fired(&self, event: Event, task: Task) -> Result<()> {
        self.send((Some(event), task))
    }

    fn send(&self, message: Message) -> Result<()> {
        match self.inbox() {
            // The thread never ends, so neither does its receiver.
            Ok(inbox) => inbox.send(message).or(Ok(())),
            Err(error) => {
                std::mem::forget(message);
                Err(error)
            }
        }
    }

    fn inbox(&self) -> Result<&Sender<Message>> {
        self.inbox.get_or_try_init(|| {
            let (sender, receiver) = channel();
            process::spawn(self.name, move || work(&receiver)).map(|_| sender)
        })
    }
}

fn work(inbox: &Receiver<Message>) {
    let mut polled = BTreeMap::<u64, (Event, Task)>::new();
    let mut last_poll = Instant::now();
    loop {
        let message = match polled.is_empty() {
            true => inbox.recv().ok(),
            false => inbox.recv_timeout(POLL_INTERVAL).ok(),
        };
        match message {
            Some((None, task)) => drop(callback::contain(task)),
            Some((Some(event), task)) => {
                polled.entry(event.as_raw().handle).or_insert((event, task));
            }
            None => {}
        }
        if !polled.is_empty() && last_poll.elapsed() >= POLL_INTERVAL {
            let fired = polled.iter().filter(|(_, (event, _))| event.has_fired());
            let fired: Vec<u64> = fired.map(|(&handle, _)| handle).collect();
            for (_event, task) in fired.iter().filter_map(|handle| polled.remove(handle)) {
                callback::contain(task);
            }
            last_poll = Instant::now();
        }
    }
}
