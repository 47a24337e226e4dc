//! Background threads that run tasks in order.
//!
//! ROCr has one handler thread, which also gives kernels their scratch memory and reports faults.
//! It must not be held up, so our handlers only pass a task to one of these threads.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::binding::Runtime;
use crate::common::contain;
use crate::launch::error::{Error, Result};

/// How often a condition that raises no interrupt is polled.
const POLL_INTERVAL: Duration = Duration::from_micros(500);

/// How long the process's exit waits for one of our threads.
pub(super) const EXIT_PATIENCE: Duration = Duration::from_secs(1);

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
    CleanUp(Task),
    Poll(Box<dyn FnMut() -> bool + Send>),
}

pub(crate) struct Worker {
    sender: Sender<Message>,
    is_exiting: Arc<AtomicBool>,
}

impl Worker {
    pub(crate) fn start(name: &str) -> Result<Self> {
        let ((sender, receiver), is_exiting) = (channel(), Arc::default());
        let flag = Arc::clone(&is_exiting);
        spawn(name, move || work(&receiver, &flag)).map(|_| Self { sender, is_exiting })
    }

    pub(crate) fn run(&self, task: impl FnOnce() + Send + 'static) {
        self.send(Message::Run(Box::new(task)));
    }

    /// Runs a task that frees something, unless the process is exiting.
    pub(crate) fn clean_up(&self, task: impl FnOnce() + Send + 'static) {
        self.send(Message::CleanUp(Box::new(task)));
    }

    /// Waits for the tasks so far, but only for a while, since this thread may be the one that asks.
    pub(crate) fn drain(&self) {
        let (sender, receiver) = channel::<()>();
        self.run(|| drop(sender));
        let _ = receiver.recv_timeout(EXIT_PATIENCE);
    }

    /// Leaks from now on, since ROCr is about to destroy its own state.
    pub(crate) fn stop_cleaning_up(&self) {
        self.is_exiting.store(true, Ordering::Relaxed);
        self.drain();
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
        let _ = self.sender.send(message);
    }
}

fn work(inbox: &Receiver<Message>, is_exiting: &AtomicBool) {
    let (mut polled, mut last_poll) = (Vec::new(), Instant::now());
    loop {
        let message = if polled.is_empty() {
            let Ok(message) = inbox.recv() else { return };
            Some(message)
        } else {
            inbox.recv_timeout(POLL_INTERVAL).ok()
        };
        match message {
            Some(Message::CleanUp(task)) if is_exiting.load(Ordering::Relaxed) => {
                std::mem::forget(task)
            }
            Some(Message::Run(task) | Message::CleanUp(task)) => drop(contain(task)),
            Some(Message::Poll(attempt)) => polled.push(attempt),
            None => {}
        }
        if !polled.is_empty() && last_poll.elapsed() >= POLL_INTERVAL {
            polled.retain_mut(|attempt| contain(attempt) == Some(false));
            last_poll = Instant::now();
        }
    }
}
