//! The queues of every GPU, and the one thread that watches their doorbells and runs them.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use kfd_sim_control::QueueSettings;

use crate::NEVER_POISONED;
use crate::backing::{self, Backing, View};
use crate::batches::{Batches, Unheard};
use crate::clock;
use crate::driver::Driver;
use crate::errno::Errno;
use crate::gpu::{Gpu, Kernels, Processor, Ring, queue_address};

const DOORBELLS_PER_GPU: u32 = 1024;
/// What a doorbell holds until it is rung. It cannot be 0, which is the first ring's value.
const SILENT: u64 = u64::MAX;
/// How many packets a queue runs before the next has its turn.
const TURN: usize = 64;

// A doorbell is plain memory, so it has to be polled: eagerly just after work, and then with naps
// that grow with the time spent idle. A thread that goes to sleep on a signal cuts a nap short.
const EAGER_PERIOD: Duration = Duration::from_micros(40);
const LONGEST_NAP: Duration = Duration::from_millis(4);
/// The longest that a thread which polls leaves its core to a kernel.
const LONGEST_GIVING_WAY: Duration = Duration::from_millis(1);

#[derive(Debug)]
pub struct Engine {
    pub batches: Batches,
    doorbell_pages: Vec<View>,
    queues: Mutex<Queues>,
    /// The system clock at the start of the kernel that is being emulated, or 0.
    emulating_since: AtomicU64,
    thread: OnceLock<Result<Thread, Errno>>,
}

#[derive(Debug, Default)]
struct Queues {
    by_id: BTreeMap<u32, Arc<Queue>>,
    created: u32,
}

#[derive(Debug)]
struct Queue {
    id: u32,
    gpu: usize,
    doorbell: u32,
    active: AtomicBool,
    /// Where the runtime has its `hsa_queue_t`, if it is a compute queue.
    address: u64,
    settings: Mutex<QueueSettings>,
    /// Locked while the queue runs, and `None` once it has failed or been destroyed.
    processor: Mutex<Option<Processor>>,
}

impl Engine {
    pub fn new(backing: &Backing, gpus: usize) -> Result<Self, Errno> {
        let page_bytes = u64::from(DOORBELLS_PER_GPU) * 8;
        let page = |gpu| View::new(&backing.file, backing::doorbell_offset(gpu), page_bytes);
        Ok(Self {
            batches: Batches::default(),
            doorbell_pages: (0..gpus).map(page).collect::<Result<_, _>>()?,
            queues: Mutex::default(),
            emulating_since: AtomicU64::new(0),
            thread: OnceLock::new(),
        })
    }

    /// Returns the queue's number and its doorbell's file offset.
    pub fn create_queue(
        driver: &'static Driver,
        gpu: usize,
        ring: Ring,
        settings: QueueSettings,
    ) -> Result<(u32, u64), Errno> {
        let engine = &driver.engine;
        let thread = engine.thread.get_or_init(|| spawn(driver));
        thread.as_ref().map_err(|errno| *errno)?;

        let mut queues = engine.queues();
        let on_gpu = queues.by_id.values().filter(|queue| queue.gpu == gpu);
        if on_gpu.count() >= driver.config.gpus[gpu].max_queues {
            return Err(Errno(libc::ENOSPC));
        }
        let is_free = |slot: &u32| {
            let mut all = queues.by_id.values();
            all.all(|queue| (queue.gpu, queue.doorbell) != (gpu, *slot))
        };
        let doorbell = (0..DOORBELLS_PER_GPU).find(is_free);
        let doorbell = doorbell.ok_or(Errno::NO_MEMORY)?;
        queues.created += 1;
        let id = queues.created;
        let queue = Queue {
            id,
            gpu,
            doorbell,
            active: AtomicBool::new(true),
            address: queue_address(&ring),
            settings: Mutex::new(settings),
            processor: Mutex::new(Some(Processor::new(ring))),
        };
        engine.doorbell(&queue).store(SILENT, Ordering::Release);
        queues.by_id.insert(id, Arc::new(queue));
        engine.wake();
        Ok((id, backing::doorbell_offset(gpu) + u64::from(doorbell) * 8))
    }

    /// Returns once the engine has let go of the queue, since its memory is freed next.
    pub fn destroy_queue(driver: &Driver, id: u32) -> Result<(), Errno> {
        let queue = driver.engine.queue(id)?;
        queue.active.store(false, Ordering::Release);
        queue.stop(driver, &mut queue.processor.lock().expect(NEVER_POISONED));
        driver.engine.queues().by_id.remove(&id);
        Ok(())
    }

    pub fn set_queue_active(&self, id: u32, active: bool) -> Result<(), Errno> {
        self.queue(id)?.active.store(active, Ordering::Release);
        self.wake();
        Ok(())
    }

    pub fn change(&self, id: u32, change: impl FnOnce(&mut QueueSettings)) -> Result<(), Errno> {
        change(&mut self.queue(id)?.settings.lock().expect(NEVER_POISONED));
        Ok(())
    }

    pub fn settings(&self, address: u64) -> Option<QueueSettings> {
        let queues = self.queues();
        let queue = queues.by_id.values().find(|it| it.address == address)?;
        Some(*queue.settings.lock().expect(NEVER_POISONED))
    }

    pub fn queue_count(&self) -> usize {
        self.queues().by_id.len()
    }

    /// Makes the engine look at every queue now.
    pub fn wake(&self) {
        if let Some(Ok(thread)) = self.thread.get() {
            thread.unpark();
        }
    }

    /// Runs a quantum of a kernel that `started` then.
    pub fn emulate<R>(&self, started: u64, run: impl FnOnce() -> R) -> R {
        self.emulating_since.store(started, Ordering::Relaxed);
        let result = run();
        self.emulating_since.store(0, Ordering::Relaxed);
        result
    }

    /// Has a thread that polls leave its core to the engine, for a part of a kernel's time so far.
    pub fn give_way(&self) {
        match self.emulating_since.load(Ordering::Relaxed) {
            0 => thread::yield_now(),
            since => {
                let so_far = Duration::from_nanos(clock::system_ticks().saturating_sub(since));
                thread::sleep((so_far / 4).min(LONGEST_GIVING_WAY));
            }
        }
    }

    fn queues(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().expect(NEVER_POISONED)
    }

    fn queue(&self, id: u32) -> Result<Arc<Queue>, Errno> {
        self.queues().by_id.get(&id).cloned().ok_or(Errno::INVALID)
    }

    fn doorbell(&self, queue: &Queue) -> &AtomicU64 {
        let address = self.doorbell_pages[queue.gpu].address() + queue.doorbell as usize * 8;
        // SAFETY: the slot is aligned and inside a page that `self` keeps mapped. The runtime
        // rings it with single 64-bit stores.
        unsafe { AtomicU64::from_ptr(ptr::with_exposed_provenance_mut(address)) }
    }
}

fn spawn(driver: &'static Driver) -> Result<Thread, Errno> {
    // Being `extern "C"` makes a panic abort, where a dead engine would leave the program hanging.
    extern "C" fn run(driver: &Driver) {
        let mut kernels = Kernels::default();
        let mut queues = Vec::new();
        let mut last_work = Instant::now();
        let mut unheard = Unheard::default();
        loop {
            queues.clear();
            queues.extend(driver.engine.queues().by_id.values().cloned());
            let packets: usize = queues
                .iter()
                .map(|queue| queue.take_turn(driver, &mut kernels, Turn::Run))
                .sum();
            if packets == 0 && driver.engine.batches.is_on() {
                let rung = |queue: &Arc<Queue>| Some((queue.id, queue.rung(driver)?));
                if unheard.is_due(queues.iter().filter_map(rung).collect()) {
                    driver.engine.batches.note_served();
                    for queue in &queues {
                        queue.take_turn(driver, &mut kernels, Turn::HearBatch);
                    }
                    continue;
                }
            }
            match last_work.elapsed() {
                _ if packets > 0 => last_work = Instant::now(),
                _ if queues.is_empty() => thread::park(),
                idle if idle < EAGER_PERIOD => thread::yield_now(),
                idle => thread::park_timeout((idle / 8).min(LONGEST_NAP)),
            }
        }
    }
    let builder = thread::Builder::new().name("kfd-sim".into());
    // As much stack as a main thread, for the sake of an attached emulator.
    let handle = builder.stack_size(8 << 20).spawn(move || run(driver))?;
    Ok(handle.thread().clone())
}

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Run,
    /// Only takes the doorbell. If a packet ran, the host's answer might join the same batch.
    HearBatch,
}

impl Queue {
    fn stop(&self, driver: &Driver, processor: &mut Option<Processor>) {
        *processor = None;
        if let Some(visibility) = &driver.visibility {
            visibility.forget_queue(self.id);
        }
    }

    fn rung(&self, driver: &Driver) -> Option<u64> {
        Some(driver.engine.doorbell(self).load(Ordering::Acquire)).filter(|value| *value != SILENT)
    }

    /// Runs packets until one has to wait, and returns how many ran.
    fn take_turn(&self, driver: &Driver, kernels: &mut Kernels, turn: Turn) -> usize {
        let is_active = || self.active.load(Ordering::Acquire);
        if !is_active() {
            return 0;
        }
        let mut state = self.processor.lock().expect(NEVER_POISONED);
        let Some(processor) = &mut *state else {
            return 0;
        };
        let gpu = Gpu::new(driver, self.gpu, self.id);
        let (doorbell, is_batch) = (driver.engine.doorbell(self), turn == Turn::HearBatch);
        // Look before swapping, so that polling does not keep taking the producer's cache line.
        let rung = (self.rung(driver).is_some() && (is_batch || !driver.engine.batches.is_on()))
            .then(|| doorbell.swap(SILENT, Ordering::Acquire));
        let turn = (0..TURN).take_while(|_| !is_batch && is_active());
        processor.run(gpu, kernels, rung, turn).unwrap_or_else(|| {
            self.stop(driver, &mut state);
            0
        })
    }
}
