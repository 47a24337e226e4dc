//! Background threads that run tasks in order.
//!
//! ROCr has one handler thread, which also gives kernels their scratch memory and reports faults.
//! It must not be held up, so our handlers only pass a task to one of these threads.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::binding::Runtime;
use crate::common::contain;
use crate::launch::error::{Error, Result};

/// How often a condition that raises no interrupt is polled.
const POLL_INTERVAL: Duration = Duration::from_micros(500);

thread_local! {
    static IS_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is one of ours, whose errors reach no caller.
pub(super) fn is_background() -> bool {
    IS_BACKGROUND.get()
}

/// Starts a background thread, which nothing joins.
pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<Thread> {
    let started = thread::Builder::new().name(name.into()).spawn(|| {
        IS_BACKGROUND.set(true);
        run()
    });
    started
        .map(|handle| handle.thread().clone())
        .map_err(|source| Error::Thread { source })
}

pub(crate) type Task = Box<dyn FnOnce() + Send>;

enum Message {
    Run(Task),
    Poll(Box<dyn FnMut() -> bool + Send>),
}

pub(crate) struct Worker(Sender<Message>);

impl Worker {
    pub(crate) fn start(name: &str) -> Result<Self> {
        let (sender, receiver) = channel();
        spawn(name, move || work(&receiver)).map(|_| Self(sender))
    }

    pub(crate) fn run(&self, task: impl FnOnce() + Send + 'static) {
        self.send(Message::Run(Box::new(task)));
    }

    /// Calls `attempt` now and then, until it returns true.
    pub(crate) fn poll(&self, attempt: impl FnMut() -> bool + Send + 'static) {
        self.send(Message::Poll(Box::new(attempt)));
    }

    /// A forked child lacks the thread, and what the task owns may be in use by the parent's GPU.
    fn send(&self, message: Message) {
        if Runtime::is_forked() {
            return std::mem::forget(message);
        }
        // The thread lasts as long as the sender.
        let _ = self.0.send(message);
    }
}

fn work(inbox: &Receiver<Message>) {
    let (mut polled, mut last_poll) = (Vec::new(), Instant::now());
    loop {
        let message = if polled.is_empty() {
            let Ok(message) = inbox.recv() else { return };
            Some(message)
        } else {
            inbox.recv_timeout(POLL_INTERVAL).ok()
        };
        match message {
            Some(Message::Run(task)) => drop(contain(task)),
            Some(Message::Poll(attempt)) => polled.push(attempt),
            None => {}
        }
        if !polled.is_empty() && last_poll.elapsed() >= POLL_INTERVAL {
            polled.retain_mut(|attempt| contain(attempt) == Some(false));
            last_poll = Instant::now();
        }
    }
}
