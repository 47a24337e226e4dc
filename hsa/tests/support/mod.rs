//! What the test programs share: their harness, their kernels, and a counting allocator.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod allocator;
pub mod harness;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::Wake;
use std::time::{Duration, Instant};

use comgr::{Build, Cache, Source};
use hsa::{Address, Agent, Arguments, Buffer, Completion, Executable, Grid, Kernel, Launch};
use hsa::{Memory, Queue, Runtime};
use kfd_sim_control::{Dispatch, Gate, Recorder, Scope, Simulator};

#[allow(unused_imports, reason = "each test program uses a part")]
pub use harness::skip;

pub use harness::{Outcome, PATIENCE};

/// How long a test watches for something that must not happen.
pub const MOMENT: Duration = Duration::from_millis(2);

pub fn runtime() -> &'static Runtime {
    Runtime::get().unwrap()
}

pub fn gpu() -> Agent {
    runtime().first_gpu().unwrap()
}

pub fn second_gpu() -> Agent {
    runtime().gpus().nth(1).unwrap()
}

pub fn queue() -> Queue {
    gpu().queue().size(64).build().unwrap()
}

pub fn simulator() -> Simulator {
    assert!(!harness::is_real(), "this test needs the simulator");
    Simulator::attach().unwrap()
}

/// A build for `gpu`, cached on disk because the suite runs many times over.
pub fn build(gpu: Agent, source: Source) -> Build {
    let cache = Cache::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/hsa-kernels"));
    Build::new(source)
        .target(gpu.target().unwrap())
        .cache(&cache)
}

pub fn kernels(gpu: Agent) -> Build {
    build(
        gpu,
        Source::opencl("kernels.cl", include_str!("kernels.cl")),
    )
    .standard("CL2.0")
}

/// A program with a fini kernel, and the empty kernel `k`.
pub fn with_destructor() -> Build {
    let source =
        "global int x; __attribute__((destructor)) void end() { x = 1; } kernel void k() {}";
    build(gpu(), Source::opencl("fini.cl", source)).standard("CL2.0")
}

/// `kernels.cl`, for the first GPU.
pub fn code() -> &'static [u8] {
    static CODE: LazyLock<Vec<u8>> =
        LazyLock::new(|| kernels(gpu()).executable().unwrap().into_bytes());
    &CODE
}

pub fn load(gpu: Agent, code: &[u8]) -> hsa::Result<Executable> {
    // SAFETY: the tests load only their own kernels.
    unsafe { gpu.load(code) }
}

pub fn load_build(build: Build) -> Outcome<Executable> {
    Ok(load(gpu(), build.executable()?.bytes())?)
}

/// A kernel of `kernels.cl`, from an executable that the tests share.
pub fn kernel(name: &str) -> Kernel {
    static PROGRAM: LazyLock<Executable> = LazyLock::new(|| load(gpu(), code()).unwrap());
    PROGRAM.kernel(name).unwrap()
}

pub fn submit(launch: Launch<'_, impl Arguments>) -> hsa::Result<Completion> {
    // SAFETY: the tests size their grids and buffers so that their kernels stay in bounds.
    unsafe { launch.submit() }
}

pub fn nothing(queue: &Queue) -> hsa::Result<Completion> {
    submit(queue.launch(&kernel("nothing")).grid(Grid::SINGLE))
}

/// Launches a kernel that writes the first element.
pub fn store<M: Memory>(queue: &Queue, out: &mut Buffer<u32, M>) -> hsa::Result<Completion> {
    let kernel = kernel("store");
    submit(queue.launch(&kernel).grid(Grid::SINGLE).arg(out).arg(1u32))
}

/// Launches a kernel that copies the first element.
pub fn copy<M: Memory, N: Memory>(
    queue: &Queue,
    from: &Buffer<u32, M>,
    to: &mut Buffer<u32, N>,
) -> hsa::Result<Completion> {
    let kernel = kernel("copy");
    submit(queue.launch(&kernel).grid(Grid::SINGLE).arg(from).arg(to))
}

/// Holds the queue's dispatches until the gate is dropped.
pub fn hold(queue: &Queue) -> Gate {
    simulator().hold(Scope::queue(queue.as_raw()))
}

/// Submits a launch, and returns what the simulated GPU received.
pub fn observe(queue: &Queue, launch: Launch<'_, impl Arguments>) -> Outcome<Dispatch> {
    let log = simulator().record(Scope::queue(queue.as_raw()));
    submit(launch)?.wait()?;
    Ok(log.dispatches().pop().unwrap())
}

/// Does what a kernel would have done, as the simulator runs no instructions.
pub fn play_store(address: Address, value: u32) -> Outcome {
    // SAFETY: the tests call this only while they hold the dispatch that owns the address.
    Ok(unsafe { simulator().write(address.get(), &value.to_le_bytes()) }?)
}

/// Returns a test of whether the driver still has the host allocation that is at `address` now.
pub fn watch(address: Address) -> impl Fn() -> bool {
    let id = move || simulator().allocation(address.get()).map(|found| found.id);
    let first = id().expect("nothing is allocated there");
    move || id() == Some(first)
}

/// A waker that counts how often it is woken.
#[derive(Default)]
pub struct CountWakes(pub AtomicUsize);

impl Wake for CountWakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn has_thread(name: &str) -> bool {
    let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let mut names = tasks.flat_map(|task| std::fs::read_to_string(task.path().join("comm")));
    names.any(|it| it.trim_end() == name)
}

/// Waits, without asking `hsa`, until the first barrier in the log has fired its signal.
pub fn wait_for_a_flush(log: &Recorder) {
    eventually(|| !log.barriers().is_empty());
    let signal = log.barriers()[0].completion_signal as *const i64;
    // SAFETY: a handle is the address of a signal, whose second word is its value. Those of flushes
    // are never destroyed.
    eventually(|| unsafe { signal.add(1).read_volatile() } == 0);
}

#[track_caller]
pub fn assert_pending(work: &Completion) {
    let outcome = work.wait_timeout(MOMENT);
    assert!(matches!(outcome, Err(hsa::Error::Timeout)), "{outcome:?}");
}

/// Asserts that a result is an error of this pattern, whose message has these words.
#[macro_export]
macro_rules! assert_fails {
    ($result:expr, $pattern:pat $(, $words:expr)* $(,)?) => {
        match $result.map(drop).map_err(hsa::Error::from) {
            Err(error @ $pattern) => {
                let _message = error.to_string();
                $(assert!(_message.contains($words), "{_message:?} lacks {:?}", $words);)*
            }
            other => panic!("expected {}, got {other:?}", stringify!($pattern)),
        }
    };
}
