//! `hsa`'s own `watch` and `waiters`, in every order in which their threads can run.
//!
//! No wait times out under loom, so a lost wake-up is a deadlock, and fails the test.

#[path = "../../../hsa/src/launch/sync/waiters.rs"]
mod waiters;
#[path = "../../../hsa/src/launch/sync/watch.rs"]
mod watch;

mod primitives {
    pub use loom::sync::{Condvar, Mutex, MutexGuard};

    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }

    pub fn contain(action: impl FnOnce()) {
        action();
    }
}

use std::sync::Arc;
use std::time::Duration;

use loom::thread::spawn;

use primitives::{Condvar, Mutex, lock};
use waiters::Waiters;
use watch::{NeedsHandler, Watch};

fn model(scene: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(scene);
}

/// A signal as ROCr has it, with the watch that `PooledSignal` puts around it.
struct Signal {
    rocr: Mutex<Rocr>,
    interrupt: Condvar,
    watch: Watch<&'static str>,
}

#[derive(Default)]
struct Rocr {
    has_fired: bool,
    has_waiter: bool,
    has_handler: bool,
    tasks_run: Vec<&'static str>,
}

impl Rocr {
    fn enter(&mut self) {
        assert!(!self.has_waiter, "a second waiter would spin");
        self.has_waiter = true;
    }
}

impl Signal {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            rocr: Mutex::default(),
            interrupt: Condvar::new(),
            watch: Watch::new(),
        })
    }

    fn wait(&self) {
        let has_fired = || lock(&self.rocr).has_fired;
        while !has_fired() {
            self.register(self.watch.sleep(Duration::MAX, has_fired, || {
                let mut rocr = lock(&self.rocr);
                rocr.enter();
                while !rocr.has_fired {
                    rocr = self.interrupt.wait(rocr).unwrap();
                }
                rocr.has_waiter = false;
            }));
        }
    }

    fn register(&self, need: Option<NeedsHandler>) {
        if need.is_some() {
            let mut rocr = lock(&self.rocr);
            rocr.enter();
            rocr.has_handler = true;
            drop(rocr);
            self.run_handler();
        }
    }

    fn fire(&self) {
        lock(&self.rocr).has_fired = true;
        self.interrupt.notify_all();
        self.run_handler();
    }

    fn run_handler(&self) {
        let mut rocr = lock(&self.rocr);
        if rocr.has_fired && std::mem::take(&mut rocr.has_handler) {
            rocr.has_waiter = false;
            drop(rocr);
            let task = self.watch.handled();
            lock(&self.rocr).tasks_run.extend(task);
        }
    }
}

/// Fires a signal while each of `users` has it on a thread, and returns the tasks that ran.
fn fire_beside(users: &[fn(&Signal)]) -> Vec<&'static str> {
    let signal = Signal::new();
    let threads = Vec::from_iter(users.iter().map(|&user| {
        let signal = Arc::clone(&signal);
        spawn(move || user(&signal))
    }));
    signal.fire();
    threads.into_iter().for_each(|it| it.join().unwrap());
    lock(&signal.rocr).tasks_run.clone()
}

#[test]
fn three_sleepers_all_wake() {
    model(|| assert_eq!(fire_beside(&[Signal::wait as _; 3]), [""; 0]));
}

#[test]
fn a_task_runs_once_beside_two_sleepers() {
    model(|| {
        let set = |signal: &Signal| signal.register(signal.watch.set("task"));
        assert_eq!(fire_beside(&[Signal::wait, set, Signal::wait]), ["task"]);
    });
}

/// The waiters of a ring, and how many of its tickets have ended.
struct Ring {
    waiters: Waiters<u32, u32>,
    ended: Mutex<u32>,
    outcomes: Mutex<Vec<u32>>,
}

/// The outcome of work that a fault has ended. That of other work is its ticket.
const FAULT: u32 = 99;

impl Ring {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            waiters: Waiters::new(),
            ended: Mutex::new(0),
            outcomes: Mutex::default(),
        })
    }

    fn add(self: &Arc<Self>, ticket: u32) -> waiters::Key<u32> {
        let ring = Arc::clone(self);
        let note = move |outcome| lock(&ring.outcomes).push(outcome);
        let key = self.waiters.add(0, ticket, note);
        self.announce();
        key
    }

    fn announce(&self) {
        self.waiters
            .run_ended(0, 0, |ticket| match *lock(&self.ended) {
                FAULT => Some(FAULT),
                ended => (ticket < ended).then_some(ticket),
            });
    }

    /// Adds a waiter for tickets 0 to 2 from two threads, while `gpu` runs.
    fn outcomes_beside(gpu: fn(&Self)) -> Vec<u32> {
        let ring = Self::new();
        let threads = [&[2, 0][..], &[1]].map(|tickets| {
            let ring = Arc::clone(&ring);
            spawn(move || Vec::from_iter(tickets.iter().map(|&ticket| ring.add(ticket))))
        });
        gpu(&ring);
        drop(threads.map(|it| it.join().unwrap()));
        let mut outcomes = lock(&ring.outcomes).clone();
        // Those that are left hold the ring.
        ring.waiters.run_all(|| FAULT);
        outcomes.sort();
        outcomes
    }
}

#[test]
fn only_the_waiters_of_ended_work_run_and_each_once() {
    model(|| {
        let outcomes = Ring::outcomes_beside(|ring| {
            *lock(&ring.ended) = 2;
            ring.announce();
        });
        assert_eq!(outcomes, [0, 1]);
    });
}

#[test]
fn a_fault_reaches_every_waiter() {
    model(|| {
        let outcomes = Ring::outcomes_beside(|ring| {
            *lock(&ring.ended) = FAULT;
            ring.waiters.run_all(|| FAULT);
        });
        assert_eq!(outcomes, [FAULT; 3]);
    });
}

#[test]
fn a_waiter_is_either_cancelled_or_run() {
    model(|| {
        let ring = Ring::new();
        let (key, gpu) = (ring.add(0), Arc::clone(&ring));
        let gpu = spawn(move || {
            *lock(&gpu.ended) = 1;
            gpu.announce();
        });
        let cancelled = ring.waiters.take(&key).into_iter().count();
        gpu.join().unwrap();
        assert_eq!(cancelled + lock(&ring.outcomes).len(), 1);
    });
}
