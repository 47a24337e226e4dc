//! A tool for the tests of `hsa::tool`. `PROBE` says what it does, and it prints lines that start
//! with `probe: `.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{env, thread};

use hsa::sys::{ApiFunctions, hsa_amd_memory_pool_t, hsa_status_t};
use hsa::tool::*;
use hsa::{Agent, Allocation, Command, HardwareQueue, MemoryFlags, NativeExecutable, Packet};
use hsa::{Runtime, RuntimeError, Timestamps};
use kfd_sim_control::{Recorder, Scope, Simulator};

macro_rules! say {
    ($($text:tt)*) => { println!("probe: {}", format_args!($($text)*)) };
}

enum Probe {
    /// Says what the simulator ran, and watches nothing.
    Witness(Recorder),
    /// Says what each hook is told.
    Log,
    /// Panics in each hook.
    Panic,
    /// Halves each grid, and says what is allocated through a function of its own.
    Patch,
    /// Has memory of its own, and a thread that uses it after the program's last reference.
    Owner(Mutex<Allocation>),
    /// Has a thread that keeps asking for a GPU's name, and says what became of that.
    Asker(Agent),
    /// Is slow, and says how far the program got ahead: the packets seen, and those finished.
    Slow([AtomicU64; 3]),
}

impl Probe {
    fn note(&self, text: std::fmt::Arguments<'_>) {
        match self {
            Self::Log => say!("{text}"),
            Self::Panic => panic!("the probe panics at: {text}"),
            _ => {}
        }
    }
}

static NEXT: OnceLock<ApiFunctions> = OnceLock::new();

unsafe extern "C" fn allocate(
    pool: hsa_amd_memory_pool_t,
    size: usize,
    flags: u32,
    out: *mut *mut c_void,
) -> hsa_status_t {
    say!("allocating {size}");
    let next = NEXT.get().and_then(|it| it.hsa_amd_memory_pool_allocate);
    // SAFETY: the arguments are the program's.
    unsafe { next.unwrap()(pool, size, flags, out) }
}

/// The source of a kernel's first instruction, all from an address.
fn first_frame(kernel: &Kernel) -> anyhow::Result<String> {
    let object = hsa::code_object::CodeObject::parse(kernel.code().bytes())?;
    let offset = object.descriptor(kernel.symbol())?.unwrap().entry_offset();
    let address = hsa::Address::new(kernel.object().get().wrapping_add_signed(offset));
    let code = code_at(address).unwrap();
    assert_eq!(
        kernel_at(address.offset(4)).unwrap().object(),
        kernel.object()
    );
    assert_eq!(code.name_at(address).unwrap(), kernel.name());
    let listed = Runtime::init()?
        .loader_extension()?
        .code_object_at(address)?;
    assert_eq!(listed.as_ref(), Some(code.loaded()));
    let data = comgr::Comgr::load()?.data(comgr::DataKind::Executable, code.bytes())?;
    let frames = data
        .symbolizer()?
        .frames(code.elf_address(address).unwrap())?;
    Ok(format!("line {}", frames.last().unwrap().line.unwrap()))
}

impl Tool for Probe {
    fn load(runtime: &Runtime) -> Result<Self, LoadError> {
        let gpu = runtime.gpus().next().ok_or("no GPU")?;
        // Each of these would deadlock if it started the runtime.
        assert_eq!(Runtime::get()?.first_gpu()?, gpu);
        assert_eq!(Runtime::init()?.gpus().next(), Some(gpu));
        Ok(match &*env::var("PROBE")? {
            "witness" => Self::Witness(Simulator::attach()?.record(Scope::all())),
            "log" => Self::Log,
            "panic" => Self::Panic,
            "patch" => Self::Patch,
            "slow" => Self::Slow(Default::default()),
            "owner" => {
                let pool = gpu
                    .find_pool(MemoryFlags::COARSE_GRAINED)?
                    .ok_or("no pool")?;
                Self::Owner(Mutex::new(pool.allocate(64)?))
            }
            "asker" => {
                thread::spawn(move || {
                    let mut errors = std::iter::repeat_with(|| gpu.name().err()).flatten();
                    if errors.any(|error| matches!(error, RuntimeError::Unloaded)) {
                        say!("unloaded");
                    }
                });
                Self::Asker(gpu)
            }
            "panic at once" => panic!("the probe panics at once"),
            other => return Err(format!("no probe `{other}`").into()),
        })
    }

    fn watch(&self) -> Watch {
        match self {
            Self::Witness(_) => Watch::empty(),
            _ => Watch::all(),
        }
    }

    fn patch(&self, tables: &ApiTables) {
        if let Self::Patch = self {
            let mut functions = NEXT.get_or_init(|| tables.functions()).clone();
            functions.hsa_amd_memory_pool_allocate = Some(allocate);
            // SAFETY: it passes its arguments on.
            unsafe { tables.set_functions(functions) };
        }
    }

    fn unload(&self) {
        match self {
            Self::Witness(recorder) => {
                assert!(recorder.count() <= Recorder::CAPACITY as u64);
                for dispatch in recorder.dispatches() {
                    let name = hsa::code_object::names::signature(&dispatch.kernel);
                    say!("{name} {:?}", dispatch.packet.grid_size);
                }
            }
            Self::Owner(memory) => say!("written: {:?}", memory.lock().unwrap().write(0, &[1])),
            Self::Asker(gpu) => say!("first agent works: {}", gpu.name().is_ok()),
            Self::Slow([_, finished, lead]) => say!("{finished:?} {lead:?}"),
            _ => self.note(format_args!("unload")),
        }
    }

    fn queue_created(&self, id: QueueId, queue: &HardwareQueue) {
        self.note(format_args!("created {id}, {} slots", queue.size()));
    }

    fn queue_destroyed(&self, id: QueueId, queue: &HardwareQueue) {
        self.note(format_args!(
            "destroyed {id}, {:?} packets",
            queue.write_index()
        ));
    }

    fn packet_submitted(&self, submission: &Submission) {
        let packet = submission.packet();
        match (self, packet.command()) {
            (Self::Patch, Command::Dispatch(mut dispatch)) => {
                dispatch.grid_size[0] /= 2;
                let signal = packet.completion_signal();
                // SAFETY: the tests' kernels do a part of their work on a part of their grid.
                unsafe {
                    submission.replace(Packet::from(dispatch).with_completion_signal(signal))
                };
            }
            (Self::Slow([seen, finished, lead]), Command::Dispatch(_)) => {
                let ahead = seen.fetch_add(1, Ordering::Relaxed) - finished.load(Ordering::Relaxed);
                lead.fetch_max(ahead, Ordering::Relaxed);
            }
            (_, Command::Dispatch(dispatch)) => {
                let kernel = kernel_at(dispatch.kernel_object).unwrap();
                let (index, name) = (submission.index(), kernel.name());
                self.note(format_args!("packet {index}: {name}"));
            }
            _ => self.note(format_args!("packet {}: other", submission.index())),
        }
    }

    fn dispatch_finished(&self, dispatch: &Dispatch, times: Timestamps) {
        if let Self::Slow([_, finished, _]) = self {
            // The program would be done with all its launches during the first few.
            if finished.fetch_add(1, Ordering::Relaxed) < 10 {
                thread::sleep(Duration::from_millis(100));
            }
        }
        if let Self::Log | Self::Panic = self {
            let kernel = dispatch.kernel.as_ref().unwrap();
            let count = kernel.metadata().unwrap().explicit_arguments().count();
            assert!(times.start() < times.end());
            let (index, frame) = (dispatch.index, first_frame(kernel).unwrap());
            self.note(format_args!("finished {index}: {count} argument, {frame}"));
        }
    }

    fn copy_finished(&self, copy: &Transfer, times: Timestamps) {
        let now = Runtime::init().and_then(|it| it.timestamp()).unwrap();
        assert!(times.start().abs_diff(now) < Duration::from_secs(100));
        let [from, to] = [copy.from.1, copy.to.1].map(|it| it.map(|gpu| gpu.ordinal()));
        self.note(format_args!(
            "copied {} from {from:?} to {to:?}",
            copy.bytes
        ));
    }

    fn executable_frozen(&self, executable: &NativeExecutable, code: &[Arc<Code>]) {
        let kernels = code[0].metadata().unwrap().kernels().len();
        self.note(format_args!(
            "frozen: {:?}, {kernels} kernels",
            executable.is_frozen()
        ));
    }

    fn executable_destroyed(&self, _: &NativeExecutable, code: &[Arc<Code>]) {
        self.note(format_args!("unloading {} code object", code.len()));
    }

    fn memory_allocated(&self, memory: Memory) {
        let (origin, gpu) = (memory.origin, memory.gpu.map(|it| it.ordinal()));
        self.note(format_args!("{origin:?} {} on {gpu:?}", memory.size));
    }

    fn memory_freed(&self, memory: Memory) {
        self.note(format_args!("freed {}", memory.size));
    }
}

hsa::tool!(Probe);
