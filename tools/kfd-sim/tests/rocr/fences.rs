//! The check of the memory model: each mistake is reported, and its correction is not.

use std::cell::RefCell;
use std::env;
use std::ffi::c_void;

use hsa_sys::*;
use kfd_sim_control::{DispatchPacket, Mistake, Mistakes, Scope};

use crate::copies::copy_async;
use crate::kernel::Kernel;
use crate::machine::{self, AGENTS, allocate, cpu, gpu, shared, simulator};
use crate::process::{eventually, is_rocr_6_4_or_later, isolated};
use crate::queue::Queue;

const BARRIER_BIT: u16 = 1 << 8;
const ACQUIRE_AGENT: u16 = 1 << 9;
const ACQUIRE_SYSTEM: u16 = 2 << 9;
const RELEASE_AGENT: u16 = 1 << 11;
const RELEASE_SYSTEM: u16 = 2 << 11;
/// A launch's header under HIP.
const AGENT: u16 = BARRIER_BIT | ACQUIRE_AGENT | RELEASE_AGENT;
const SYSTEM: u16 = BARRIER_BIT | ACQUIRE_SYSTEM | RELEASE_SYSTEM;

const OVERLAP: &str = "no barrier bit or signal orders them";

const WRITER: usize = 0;
const READER: usize = 1;

/// A queue, with a kernel that writes its argument and one that reads it.
struct Stream {
    queue: Queue,
    kernels: [Kernel; 2],
}

impl Stream {
    fn new(gpu: hsa_agent_t, image: &'static [u8]) -> Self {
        let kernels = ["writer", "reader"].map(|name| Kernel::load_from(gpu, image, name));
        let queue = Queue::new(gpu);
        Self { queue, kernels }
    }

    fn packet(&self, kernel: usize, header: u16, memory: *mut c_void) -> DispatchPacket {
        let mut packet = self.kernels[kernel].packet(memory, 0);
        packet.header |= header;
        packet
    }

    fn unsignalled(&self, kernel: usize, header: u16, memory: *mut c_void) {
        self.queue.dispatch(DispatchPacket {
            completion_signal: 0,
            ..self.packet(kernel, header, memory)
        });
    }

    fn write(&self, header: u16, memory: *mut c_void) {
        self.unsignalled(WRITER, header, memory);
    }

    fn read(&self, header: u16, memory: *mut c_void) -> hsa_signal_t {
        self.queue.dispatch(self.packet(READER, header, memory))
    }

    fn barrier(&self, header: u16, dependencies: &[u64]) -> hsa_signal_t {
        let kind = HSA_PACKET_TYPE_BARRIER_AND.0;
        self.queue.barrier(kind | u32::from(header), dependencies)
    }
}

/// Two queues of one GPU and one of another, and memory that nothing has used.
struct Scene<'a> {
    first: &'a Stream,
    second: &'a Stream,
    peer: &'a Stream,
    device: *mut c_void,
    host: *mut c_void,
    coarse_host: *mut c_void,
    watch: Watch,
}

/// Takes the process's mistakes.
struct Watch(Mistakes, RefCell<Vec<Mistake>>);

impl Watch {
    fn new() -> Self {
        Self(
            simulator().expect_mistakes(Scope::all()),
            RefCell::default(),
        )
    }

    /// After a mistake, a signal may never fire.
    fn wait(&self, signal: hsa_signal_t) {
        eventually(|| {
            let (has_fired, mut found) = (machine::value(signal) <= 0, self.1.borrow_mut());
            found.extend(self.0.take());
            (has_fired || !found.is_empty()).then_some(())
        });
    }

    #[track_caller]
    fn assert_found(self, expected: Option<&str>, context: &str) {
        let is_right = match (expected, &self.1.borrow()[..]) {
            (Some(words), [found]) => found.check == "fence" && found.report.contains(words),
            (expected, found) => expected.is_none() && found.is_empty(),
        };
        assert!(is_right, "{context}: {:?}", self.1);
    }
}

/// A sequence with one header left open, a right value for that, and wrong ones with their reports.
struct Case {
    name: &'static str,
    run: fn(&Scene<'_>, u16),
    right: u16,
    wrong: &'static [(u16, &'static str)],
}

const CASES: &[Case] = &[
    Case {
        name: "a kernel reads after one of its queue",
        run: |scene, header| {
            scene.first.write(AGENT, scene.device);
            scene.watch.wait(scene.first.read(header, scene.device));
        },
        right: AGENT,
        wrong: &[
            (AGENT - BARRIER_BIT, OVERLAP),
            (AGENT - ACQUIRE_AGENT, "no agent-scope acquire"),
        ],
    },
    Case {
        name: "a kernel writes before one of its queue",
        run: |scene, header| {
            scene.first.write(header, scene.device);
            scene.watch.wait(scene.first.read(AGENT, scene.device));
        },
        right: RELEASE_AGENT,
        wrong: &[(AGENT - RELEASE_AGENT, "no agent-scope release")],
    },
    Case {
        name: "a kernel overwrites what two may be reading",
        run: |scene, header| {
            scene.first.unsignalled(READER, 0, scene.device);
            scene.first.unsignalled(READER, 0, scene.device);
            scene.first.write(header, scene.device);
            scene.watch.wait(scene.first.barrier(SYSTEM, &[]));
        },
        right: BARRIER_BIT,
        wrong: &[(SYSTEM - BARRIER_BIT, OVERLAP)],
    },
    Case {
        name: "a copy reads a kernel's result",
        run: |scene, header| {
            scene.first.write(AGENT, scene.device);
            let flushed = scene.first.barrier(header, &[]);
            scene.watch.wait(copy_async(
                (scene.device, gpu()),
                (scene.host, cpu()),
                4,
                Some(&flushed),
            ));
        },
        right: BARRIER_BIT | RELEASE_SYSTEM,
        wrong: &[
            (AGENT, "no system-scope release"),
            (SYSTEM - BARRIER_BIT, OVERLAP),
        ],
    },
    Case {
        name: "a kernel reads a copy's result",
        run: |scene, header| {
            scene.watch.wait(copy_async(
                (scene.host, cpu()),
                (scene.device, gpu()),
                4,
                None,
            ));
            scene.watch.wait(scene.first.read(header, scene.device));
        },
        right: ACQUIRE_AGENT,
        wrong: &[(AGENT - ACQUIRE_AGENT, "no agent-scope acquire")],
    },
    Case {
        name: "a kernel reads a copy's result in coarse-grained host memory",
        run: |scene, header| {
            scene.watch.wait(copy_async(
                (scene.device, gpu()),
                (scene.coarse_host, cpu()),
                4,
                None,
            ));
            scene
                .watch
                .wait(scene.first.read(header, scene.coarse_host));
        },
        right: ACQUIRE_SYSTEM,
        wrong: &[(AGENT, "no system-scope acquire")],
    },
    Case {
        name: "another GPU reads a kernel's result",
        run: |scene, header| {
            scene.first.write(AGENT, scene.device);
            scene.watch.wait(scene.first.barrier(header, &[]));
            scene.watch.wait(scene.peer.read(SYSTEM, scene.device));
        },
        right: SYSTEM,
        wrong: &[(AGENT, "no system-scope release")],
    },
    Case {
        name: "a barrier packet acquires another GPU's result",
        run: |scene, header| {
            scene.peer.write(AGENT, scene.device);
            let flushed = scene.peer.barrier(SYSTEM, &[]);
            scene.first.barrier(header, &[flushed.handle]);
            scene.watch.wait(scene.first.read(AGENT, scene.device));
        },
        right: ACQUIRE_SYSTEM,
        wrong: &[(AGENT, "no system-scope acquire")],
    },
    Case {
        name: "another queue waits for a kernel's result, or not",
        run: |scene, waits| {
            let gate = simulator().hold(scene.first.queue.scope());
            scene.first.write(AGENT, scene.device);
            let flushed = scene.first.barrier(AGENT, &[]);
            // The check dates a packet by when the engine saw it, which must be before the read.
            let held = gate.next().unwrap();
            scene.second.barrier(0, &[flushed.handle][..waits.into()]);
            let read = scene.second.read(AGENT, scene.device);
            if waits == 0 {
                scene.watch.wait(read);
            }
            drop((gate, held));
            scene.watch.wait(flushed);
            scene.watch.wait(read);
        },
        right: 1,
        wrong: &[(0, OVERLAP)],
    },
    Case {
        name: "a kernel reads what the host has changed",
        run: |scene, header| {
            scene
                .watch
                .wait(scene.first.read(SYSTEM, scene.coarse_host));
            scene.watch.wait(scene.first.read(AGENT, scene.coarse_host));
            // SAFETY: the memory is the host's, and the kernels have run.
            unsafe { scene.coarse_host.cast::<u8>().write_volatile(2) };
            scene
                .watch
                .wait(scene.first.read(header, scene.coarse_host));
        },
        right: ACQUIRE_SYSTEM,
        wrong: &[(AGENT, "the host writes what a kernel reads")],
    },
];

/// Runs each case with its right header, and with its wrong ones.
fn run_all(is_checked: bool) {
    let source = "kernel void writer(global uint *out, uint value) { *out = value; }
                  kernel void reader(global const uint *in, uint value) {
                      if (*in == 0x12345678) __builtin_trap();
                  }";
    let build = comgr::Build::new(comgr::Source::opencl("fences.cl", source));
    let built = build
        .target(machine::name(gpu()).parse().unwrap())
        .executable();
    let image = &*built.unwrap().into_bytes().leak();
    let mut streams = [1, 1, 2].map(|agent| Stream::new(AGENTS[agent], image));
    for case in CASES {
        let wrong =
            (case.wrong.iter()).map(|&(header, words)| (header, is_checked.then_some(words)));
        for (header, expected) in wrong.chain([(case.right, None)]) {
            let (device, host) = (allocate(gpu(), 64), shared(&[0; 64]));
            let coarse = machine::pool_with(cpu(), HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
            let coarse_host = machine::allocate_in(coarse, 64);
            for memory in [device, coarse_host] {
                assert_eq!(machine::share_with_gpus(memory), HSA_STATUS_SUCCESS);
            }
            let ([first, second, peer], watch) = (&streams, Watch::new());
            let scene = Scene {
                first,
                second,
                peer,
                device,
                host,
                coarse_host,
                watch,
            };
            (case.run)(&scene, header);
            (scene.watch).assert_found(expected, &format!("{} with {header:#x}", case.name));
            for (stream, agent) in streams
                .iter_mut()
                .zip([1, 1, 2])
                .filter(|_| expected.is_some())
            {
                stream.queue = Queue::new(AGENTS[agent]);
            }
        }
    }
}

const TWO_GPUS: (&str, &str) = ("KFD_SIM_GPUS", "gfx90a,gfx90a");

#[test]
fn each_mistake_is_reported_and_nothing_else() {
    let emulated = [
        TWO_GPUS,
        ("KFD_SIM_KERNELS", "run"),
        ("KFD_SIM_ALLOW", "uninitialised"),
    ];
    isolated(&[&[TWO_GPUS], &emulated], || run_all(true));
}

#[test]
fn the_check_can_be_switched_off() {
    isolated(&[&[TWO_GPUS, ("KFD_SIM_ALLOW", "fence")]], || {
        run_all(false)
    });
}

#[test]
fn kernargs_and_fine_grained_memory_go_stale_where_the_gpu_caches_them() {
    // A digit each for kernargs that are uncached, fine grained and coarse grained, then for data.
    let machines = [
        ("gfx90a", "on", "0010"),
        ("gfx1201", "on", "0111"),
        ("gfx1201", "off", "1111"),
    ];
    let machines = machines.map(|(gpus, uncached, stale)| {
        [
            ("KFD_SIM_GPUS", gpus),
            ("KFD_SIM_UNCACHED", uncached),
            ("STALE", stale),
        ]
    });
    let machines = machines.each_ref().map(|it| &it[..]);
    #[allow(clippy::redundant_closure, reason = "its type names the test")]
    isolated(
        &machines[..if is_rocr_6_4_or_later() { 3 } else { 1 }],
        || rewrite_between_launches(),
    );
}

/// Changes memory before each of three launches, of which only the last lacks a system acquire.
fn rewrite_between_launches() {
    let kernel = Kernel::load(gpu(), "stale");
    let [uncached, fine, coarse] = [
        HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
        HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
        HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
    ];
    let kinds = [
        (uncached, true),
        (fine, true),
        (coarse, true),
        (fine, false),
    ];
    for ((flag, is_kernarg), stale) in kinds.into_iter().zip(env::var("STALE").unwrap().chars()) {
        let memory = machine::allocate_in(machine::pool_with(cpu(), flag), 512);
        assert_eq!(machine::share_with_gpus(memory), HSA_STATUS_SUCCESS);
        let queue = Queue::new(gpu());
        for (value, acquire) in [(1, ACQUIRE_SYSTEM), (2, ACQUIRE_SYSTEM), (3, ACQUIRE_AGENT)] {
            let mut packet = kernel.packet(memory, 0);
            packet.header |= BARRIER_BIT | acquire | RELEASE_SYSTEM;
            let mut words = [value, 0];
            if is_kernarg {
                (packet.kernarg_address, words) = (memory as u64, [0, value]);
            }
            // SAFETY: the memory is large enough, and no launch is running.
            unsafe { memory.cast::<[u64; 2]>().write(words) };
            let watch = Watch::new();
            watch.wait(queue.dispatch(packet));
            let is_stale = stale == '1' && acquire == ACQUIRE_AGENT;
            let context = format!("{flag:?}, {is_kernarg}, {value}");
            watch.assert_found(is_stale.then_some("no system-scope acquire"), &context);
        }
    }
}
