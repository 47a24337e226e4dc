//! The check of the memory model: each mistake is reported, and its correction is not.

use std::ffi::c_void;
use std::io::Write;

use hsa_sys::*;
use kfd_sim_control::DispatchPacket;

use crate::copies::copy_async;
use crate::kernel::Kernel;
use crate::machine::{self, AGENTS, allocate, cpu, gpu, shared, simulator, wait};
use crate::process::{is_rocr_6_4_or_later, isolated};
use crate::queue::Queue;

const BARRIER_BIT: u16 = 1 << 8;
const ACQUIRE_AGENT: u16 = 1 << 9;
const ACQUIRE_SYSTEM: u16 = 2 << 9;
const RELEASE_AGENT: u16 = 1 << 11;
const RELEASE_SYSTEM: u16 = 2 << 11;
/// A launch's header under HIP.
const AGENT: u16 = BARRIER_BIT | ACQUIRE_AGENT | RELEASE_AGENT;
const SYSTEM: u16 = BARRIER_BIT | ACQUIRE_SYSTEM | RELEASE_SYSTEM;

const OVERLAP: &str = "they may overlap";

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
            wait(scene.first.read(header, scene.device));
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
            wait(scene.first.read(AGENT, scene.device));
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
            wait(scene.first.barrier(SYSTEM, &[]));
        },
        right: BARRIER_BIT,
        wrong: &[(SYSTEM - BARRIER_BIT, OVERLAP)],
    },
    Case {
        name: "a copy reads a kernel's result",
        run: |scene, header| {
            scene.first.write(AGENT, scene.device);
            let flushed = scene.first.barrier(header, &[]);
            wait(copy_async(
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
            wait(copy_async(
                (scene.host, cpu()),
                (scene.device, gpu()),
                4,
                None,
            ));
            wait(scene.first.read(header, scene.device));
        },
        right: ACQUIRE_AGENT,
        wrong: &[(AGENT - ACQUIRE_AGENT, "no agent-scope acquire")],
    },
    Case {
        name: "a kernel reads a copy's result in coarse-grained host memory",
        run: |scene, header| {
            wait(copy_async(
                (scene.device, gpu()),
                (scene.coarse_host, cpu()),
                4,
                None,
            ));
            wait(scene.first.read(header, scene.coarse_host));
        },
        right: ACQUIRE_SYSTEM,
        wrong: &[(AGENT, "no system-scope acquire")],
    },
    Case {
        name: "another GPU reads a kernel's result",
        run: |scene, header| {
            scene.first.write(AGENT, scene.device);
            wait(scene.first.barrier(header, &[]));
            wait(scene.peer.read(SYSTEM, scene.device));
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
            wait(scene.first.read(AGENT, scene.device));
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
                wait(read);
            }
            drop((gate, held));
            [flushed, read].into_iter().for_each(wait);
        },
        right: 1,
        wrong: &[(0, OVERLAP)],
    },
    Case {
        name: "the host reads a kernel's result",
        run: |scene, header| {
            scene.first.write(AGENT, scene.host);
            wait(scene.first.barrier(header, &[]));
            // SAFETY: the memory is the host's, and the kernel has run.
            unsafe { scene.host.cast::<u8>().read_volatile() };
        },
        right: SYSTEM,
        wrong: &[
            (AGENT, "the host uses"),
            (SYSTEM - BARRIER_BIT, "the host uses"),
        ],
    },
    Case {
        name: "the host reads beside a kernel's result",
        run: |scene, header| {
            scene.first.write(header, scene.host);
            wait(scene.first.barrier(AGENT, &[]));
            // SAFETY: the memory is the host's, and has 64 bytes.
            unsafe { scene.host.cast::<u8>().add(32).read_volatile() };
        },
        right: AGENT,
        wrong: &[],
    },
    Case {
        name: "a kernel reads what the host has changed",
        run: |scene, header| {
            wait(scene.first.read(SYSTEM, scene.coarse_host));
            wait(scene.first.read(AGENT, scene.coarse_host));
            // SAFETY: the memory is the host's, and the kernels have run.
            unsafe { scene.coarse_host.cast::<u8>().write_volatile(2) };
            wait(scene.first.read(header, scene.coarse_host));
        },
        right: ACQUIRE_SYSTEM,
        wrong: &[(AGENT, "the host writes it, and no system-scope acquire")],
    },
];

/// A case, a header for it, and the report that it should get.
type Run = (&'static Case, u16, Option<&'static str>);

fn runs() -> impl Iterator<Item = Run> {
    CASES.iter().flat_map(|case| {
        let wrong = (case.wrong.iter()).map(move |&(header, words)| (case, header, Some(words)));
        wrong.chain([(case, case.right, None)])
    })
}

const NEXT_RUN: &str = "next run\n";

fn run_all(runs: impl Iterator<Item = Run>) {
    let source = "kernel void writer(global uint *out, uint value) { *out = value; }
                  kernel void reader(global const volatile uint *in, uint value) { *in; }";
    let build = comgr::Build::new(comgr::Source::opencl("visibility.cl", source));
    let built = build
        .target(machine::name(gpu()).parse().unwrap())
        .executable();
    let image = &*built.unwrap().into_bytes().leak();
    let [first, second, peer] = &[1, 1, 2].map(|agent| Stream::new(AGENTS[agent], image));
    for (case, header, _) in runs {
        std::io::stderr().write_all(NEXT_RUN.as_bytes()).unwrap();
        let (device, host) = (allocate(gpu(), 64), shared(&[0; 64]));
        let coarse = machine::pool_with(cpu(), HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
        let coarse_host = machine::allocate_in(coarse, 64);
        for memory in [device, coarse_host] {
            assert_eq!(machine::share_with_gpus(memory), HSA_STATUS_SUCCESS);
        }
        (case.run)(
            &Scene {
                first,
                second,
                peer,
                device,
                host,
                coarse_host,
            },
            header,
        );
    }
}

fn machine(mode: &str) -> [(&str, &str); 2] {
    [
        ("KFD_SIM_GPUS", "gfx90a,gfx90a"),
        ("KFD_SIM_VISIBILITY", mode),
    ]
}

#[test]
fn each_mistake_is_reported_and_nothing_else() {
    let Some(printed) = isolated(&[&machine("report")], || run_all(runs())) else {
        return;
    };
    let printed: Vec<_> = printed.split(NEXT_RUN).skip(1).collect();
    assert_eq!(printed.len(), runs().count());
    for ((case, header, expected), printed) in runs().zip(printed) {
        let reports: Vec<_> = printed
            .lines()
            .filter(|line| line.contains("visibility:"))
            .collect();
        let is_right = match (expected, &reports[..]) {
            (Some(words), [report]) => report.contains(words),
            (expected, reports) => expected.is_none() && reports.is_empty(),
        };
        assert!(is_right, "{} with {header:#x}: {reports:?}", case.name);
    }
}

#[test]
fn the_check_is_off_unless_asked_for() {
    if let Some(printed) = isolated(&[&machine("")], || run_all(runs())) {
        assert!(
            printed.contains(NEXT_RUN) && !printed.contains("visibility:"),
            "{printed}"
        );
    }
}

#[test]
fn kernargs_and_fine_grained_memory_go_stale_where_the_gpu_caches_them() {
    let knows_gfx12 = is_rocr_6_4_or_later();
    let machines = [
        // Reports for kernargs that are uncached, fine grained and coarse grained, then for data.
        ("gfx90a", "on", [0, 0, 1, 0]),
        ("gfx1201", "on", [0, 1, 1, 1]),
        ("gfx1201", "off", [1, 1, 1, 1]),
    ];
    for (gpus, uncached, expected) in &machines[..if knows_gfx12 { 3 } else { 1 }] {
        let settings = [
            ("KFD_SIM_GPUS", *gpus),
            ("KFD_SIM_UNCACHED", *uncached),
            ("KFD_SIM_VISIBILITY", "report"),
        ];
        #[allow(clippy::redundant_closure, reason = "its type names the test")]
        let Some(printed) = isolated(&[&settings], || rewrite_between_launches()) else {
            return;
        };
        let reports = printed.split(NEXT_RUN).skip(1);
        let reports = reports.map(|run| run.matches("no system-scope acquire").count());
        assert_eq!(Vec::from_iter(reports), expected, "{settings:?}");
    }
}

/// Changes memory before each of three launches, of which only the second lacks a system acquire.
fn rewrite_between_launches() {
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "stale"));
    let [uncached, fine, coarse] = [
        HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
        HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
        HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
    ];
    for (flag, is_kernarg) in [
        (uncached, true),
        (fine, true),
        (coarse, true),
        (fine, false),
    ] {
        std::io::stderr().write_all(NEXT_RUN.as_bytes()).unwrap();
        let memory = machine::allocate_in(machine::pool_with(cpu(), flag), 512);
        assert_eq!(machine::share_with_gpus(memory), HSA_STATUS_SUCCESS);
        for (value, acquire) in [(1, ACQUIRE_SYSTEM), (2, ACQUIRE_AGENT), (3, ACQUIRE_SYSTEM)] {
            let mut packet = kernel.packet(memory, 0);
            packet.header |= BARRIER_BIT | acquire | RELEASE_SYSTEM;
            let mut words = [value, 0];
            if is_kernarg {
                (packet.kernarg_address, words) = (memory as u64, [0, value]);
            }
            // SAFETY: the memory is large enough, and no launch is running.
            unsafe { memory.cast::<[u64; 2]>().write(words) };
            wait(queue.dispatch(packet));
        }
    }
}
