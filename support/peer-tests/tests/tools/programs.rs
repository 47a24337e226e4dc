//! Programs that know nothing of tools. Each checks its own results.

use std::ffi::c_void;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};
use std::{env, fs, ptr, thread};

use anyhow::{Result, bail};
use hsa::sys::*;
use hsa::*;
use peer_tests::opencl::{Argument, Program, Range};
use peer_tests::{Hip, Size, argument};

const BUMP: &str = "_Z4bumpPj";

pub fn run(name: &str) -> Result<()> {
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(120));
        eprintln!("the program hangs");
        std::process::exit(3);
    });
    match name.split_once(' ').unwrap_or((name, "")) {
        ("hip", "") => hip_streams_and_graphs(),
        ("hip", fault) => hip_fault(fault),
        ("opencl", "") => opencl(),
        ("opencl", _) => opencl_fault(),
        ("ours", fault) => our_fault(fault),
        ("tour", _) => tour(),
        ("bursts", _) => bursts(),
        ("many", _) => many(),
        ("restart", _) => restart(),
        ("unfinished", _) => exit_with_work_running(),
        ("queues", _) => every_kind_of_queue(),
        _ => bail!("no program {name}"),
    }
}

fn code() -> Result<Vec<u8>> {
    Ok(fs::read(env::var(crate::run::CODE)?)?)
}

fn address<T: ?Sized>(place: &mut T) -> u64 {
    ptr::from_mut(place).expose_provenance() as u64
}

/// Four threads, each with a stream, 20 launches, and 4 launches of a graph of 100.
fn hip_streams_and_graphs() -> Result<()> {
    static CAPTURING: std::sync::RwLock<()> = std::sync::RwLock::new(());
    const WORDS: usize = 1 << 19;
    let work = |items: u32| -> Result<()> {
        let alone = CAPTURING.write();
        let (hip, mut counts) = (Hip::open()?, vec![5u32; WORDS]);
        let (device, host, bytes) = (
            hip.allocate(4 * WORDS)?,
            address(&mut *counts),
            4 * WORDS as u64,
        );
        // SAFETY: these are the prototypes, and the kernel stays within the memory.
        unsafe {
            let (kernel, size) = (hip.load(&code()?, BUMP)?, Size::Groups([items, 1, 1]));
            let launch = |_| hip.launch(kernel, size, [1; 3], 0, &mut [argument(&device)]);
            // HIP 5.2 runs a module's launches in place of capturing them.
            let capture = || hip.capture(|| (0..100).try_for_each(launch));
            let graph = (env::var("TEST_ROCM")? != "5.2.3")
                .then(capture)
                .transpose()?;
            drop(alone);
            let _together = CAPTURING.read();
            hip.call("hipMemcpyHtoDAsync", &[device, host, bytes, hip.stream()])?;
            let (mut events, mut milliseconds) = ([0u64; 2], 0f32);
            for event in &mut events {
                hip.call("hipEventCreate", &[address(event)])?;
                hip.call("hipEventRecord", &[*event, hip.stream()])?;
                (0..10).try_for_each(launch)?;
            }
            match graph {
                Some(graph) => (0..4).try_for_each(|_| hip.replay(graph))?,
                None => (0..400).try_for_each(launch)?,
            }
            hip.call("hipMemcpyDtoHAsync", &[host, device, bytes, hip.stream()])?;
            hip.synchronize()?;
            hip.call(
                "hipEventElapsedTime",
                &[address(&mut milliseconds), events[0], events[1]],
            )?;
            assert!(milliseconds > 0.0 && milliseconds < 1e5, "{milliseconds}");
        }
        let (bumped, rest) = counts.split_at(items as usize);
        assert!(
            bumped.iter().all(|&it| it == 425) && rest[..100] == [5; 100],
            "{bumped:?}"
        );
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [1, 2, 3, 4].map(|items| scope.spawn(move || work(items)));
        threads.into_iter().try_for_each(|it| it.join().unwrap())
    })
}

const MIB: usize = 1 << 20;

fn hip_fault(_: &str) -> Result<()> {
    let (hip, simulator) = (Hip::open()?, kfd_sim_control::Simulator::attach()?);
    let (values, index) = (hip.allocate(4 * MIB)?, 7u64);
    // SAFETY: the memory has been unmapped, so the kernel can only fault.
    unsafe {
        let (poke, one) = (hip.load(&code()?, "poke")?, Size::Groups([1; 3]));
        let arguments = &mut [argument(&values), argument(&index), argument(&2.5f32)];
        hip.launch(poke, one, [1; 3], 0, arguments)?;
        hip.synchronize()?;
        hip.call("hipFree", &[values])?;
        // HIP's handler thread may still hold the launch, and with it the memory.
        while simulator.allocation(values).is_some() {
            thread::yield_now();
        }
        hip.launch(poke, one, [1; 3], 0, arguments)?;
    }
    hip.synchronize()
}

fn launch_with_opencl(name: &str, items: usize, arguments: &mut [Argument]) -> Result<()> {
    let range = Range {
        offset: &[0],
        global: &[items],
        local: None,
    };
    // SAFETY: our callers' kernels stay within their buffers, or fault.
    unsafe { Program::build(include_str!("kernels.cl"), "")?.launch(name, range, arguments) }
}

fn opencl() -> Result<()> {
    let mut arguments = [Argument::Buffer(vec![1; 4 * 100])];
    launch_with_opencl(BUMP, 100, &mut arguments)?;
    assert!(matches!(&arguments[0], Argument::Buffer(it) if *it == [2, 1, 1, 1].repeat(100)));
    Ok(())
}

fn opencl_fault() -> Result<()> {
    let [index, value] = [&(1u64 << 40).to_le_bytes()[..], &2.5f32.to_le_bytes()];
    let [index, value] = [index, value].map(|it| Argument::Value(it.into()));
    launch_with_opencl(
        "poke",
        1,
        &mut [Argument::Buffer(vec![0; 64]), index, value],
    )
}

fn our_fault(kind: &str) -> Result<()> {
    let gpu = Runtime::get()?.first_gpu()?;
    let (queue, mut values) = (gpu.queue().build()?, gpu.zeroed::<u32>(MIB)?);
    let launch = |kernel| queue.launch(kernel).grid(Grid::SINGLE);
    // SAFETY: the kernels stay within the buffer, or fault in the page after it.
    let done = unsafe {
        let program = gpu.load(&code()?)?;
        let [bump, poke, trap] = [BUMP, "poke", "trap"].map(|it| program.kernel(it).unwrap());
        launch(&bump).arg(&mut values).submit()?.wait()?;
        if kind == "trap" {
            launch(&trap).arg(-3i32).submit()?
        } else {
            (launch(&poke).arg(&mut values).arg(MIB as u64).arg(2.5f32)).submit()?
        }
    };
    println!("{}", done.wait().unwrap_err());
    Ok(())
}

/// The kernel that adds 1 to each of some counts, on the binding alone.
struct Bump {
    gpu: Agent,
    packet: KernelDispatch,
    counts: Allocation,
    _kernargs: Allocation,
    _executable: NativeExecutable,
}

impl Bump {
    fn new(runtime: &Runtime) -> Result<Self> {
        let (gpu, cpu) = (
            runtime.gpus().next().unwrap(),
            runtime.cpus().next().unwrap(),
        );
        let mut executable = NativeExecutable::new(gpu)?;
        // SAFETY: the test has built it.
        unsafe { executable.load(gpu, CodeObjectReader::new(&code()?[..])?) }?;
        executable.freeze()?;
        let pool = cpu.find_pool(MemoryFlags::KERNARG)?.unwrap();
        let (mut counts, mut kernargs) = (pool.allocate(8)?, pool.allocate(256)?);
        for memory in [&mut counts, &mut kernargs] {
            memory.allow_access(&[gpu])?;
        }
        // SAFETY: this is host memory, which nothing else uses yet.
        unsafe {
            counts.address().as_ptr::<u64>().write(0);
            kernargs.address().as_ptr::<[u64; 32]>().write([0; 32]);
            kernargs
                .address()
                .as_ptr::<u64>()
                .write(counts.address().get());
        }
        let symbol = executable.symbol(gpu, &format!("{BUMP}.kd"))?.unwrap();
        let packet = KernelDispatch {
            kernel_object: symbol.address(),
            kernarg_address: kernargs.address(),
            dimensions: 1,
            grid_size: [2, 1, 1],
            workgroup_size: [1; 3],
            ..KernelDispatch::default()
        };
        Ok(Self {
            gpu,
            packet,
            counts,
            _kernargs: kernargs,
            _executable: executable,
        })
    }

    fn queue(&self, size: u32) -> Result<HardwareQueue> {
        Ok(HardwareQueue::new(self.gpu, size, |it| panic!("{it}"))?)
    }

    fn run_on(&self, queue: &HardwareQueue) -> Result<()> {
        let done = Signal::new(1)?;
        // SAFETY: we keep all that the packet names until it has finished.
        unsafe { queue.submit(Packet::from(self.packet).completing(&done)) }?;
        Ok(done.wait(Condition::Equal(0)).map(drop)?)
    }

    fn counts(&self) -> [u32; 2] {
        // SAFETY: this is host memory, and no kernel is running.
        unsafe { self.counts.address().as_ptr::<[u32; 2]>().read() }
    }
}

/// Does each thing that a tool has a hook for, once.
fn tour() -> Result<()> {
    let runtime = Runtime::init()?;
    let bump = Bump::new(&runtime)?;
    let (gpu, cpu, queue) = (bump.gpu, runtime.cpus().next().unwrap(), bump.queue(64)?);
    bump.run_on(&queue)?;
    let vram = gpu
        .find_pool(MemoryFlags::COARSE_GRAINED)?
        .unwrap()
        .allocate(4096)?;
    let (mut host, done) = (vec![0u8; 100], Signal::new(1)?);
    runtime.set_copy_profiling(true)?;
    // SAFETY: we keep the memory and the signal until the copy has ended, and the queue is idle.
    unsafe {
        let locked = LockedMemory::new(&raw mut host[..], None, &[gpu])?;
        let (to, from, before) = (
            (vram.address(), gpu),
            (locked.address(), cpu),
            runtime.timestamp()?,
        );
        AsyncCopy {
            to,
            from,
            bytes: 100,
        }
        .start(&[], &done)?;
        done.wait(Condition::Equal(0))?;
        assert!(done.copy_times()?.start().abs_diff(before) < Duration::from_secs(100));
        vram.read(0, &mut [0; 10])?;
        runtime.entry_points().hsa_queue_destroy.unwrap()(queue.into_raw());
    }
    println!("{:?}", bump.counts());
    Ok(())
}

/// Full rings that wrap round, each with one doorbell, and a signal on every packet.
fn bursts() -> Result<()> {
    let runtime = Runtime::init()?;
    let (bump, gate) = (Bump::new(&runtime)?, Signal::new(1)?);
    let mut queue = bump.queue(512)?;
    queue.set_profiling(true)?;
    let mut writer = PacketWriter::new(queue)?;
    let signals = Vec::from_iter((0..511).map(|_| Signal::new(1).unwrap()));
    for count in [300, 511, 511] {
        let signals = &signals[..count];
        let packet = |(index, signal): (usize, &Signal)| {
            signal.store(1, Release).unwrap();
            let packet = if index % 3 == 2 {
                Packet::MARKER
            } else {
                bump.packet.into()
            };
            packet.completing(signal)
        };
        gate.store(1, Release)?;
        while writer.free_slots()? < 512 {
            thread::yield_now();
        }
        // SAFETY: there is room, and we keep all that the packets name until they have finished.
        unsafe {
            writer.append(Packet::barrier_and(&[&gate])?);
            writer.extend(signals.iter().enumerate().map(packet));
        }
        writer.commit()?;
        gate.store(0, Release)?;
        // A later signal never fires before an earlier one.
        while signals[0].load(Acquire)? != 0 || signals[count - 1].load(Acquire)? != 0 {
            let mut values = signals.iter().rev().map(|it| it.load(Acquire).unwrap());
            assert!(values.by_ref().skip_while(|&it| it != 0).all(|it| it == 0));
            thread::yield_now();
        }
        assert!(signals.iter().all(|it| it.load(Acquire).unwrap() == 0));
        // The program's own signals have their packets' times.
        let times = Vec::from_iter(
            signals
                .iter()
                .map(|it| it.dispatch_times(bump.gpu).unwrap()),
        );
        assert!(times[0].start() < times[0].end() && times[0].end() < times[count - 1].end());
        assert!(times[0].start().abs_diff(runtime.timestamp()?) < Duration::from_secs(100));
    }
    // One signal can count several packets, which need not wait for each other.
    let done = Signal::new(5)?;
    // SAFETY: as above. Barriers touch no memory.
    unsafe {
        writer.append(Packet::from(bump.packet).completing(&done));
        writer.extend([Packet::MARKER.with_barrier_bit(false).completing(&done); 4]);
    }
    writer.commit()?;
    done.wait(Condition::Equal(0))?;
    assert_eq!(bump.counts(), [883; 2]);
    Ok(())
}

/// 20,000 launches, as fast as they go.
fn many() -> Result<()> {
    let bump = Bump::new(&Runtime::init()?)?;
    let queue = bump.queue(256)?;
    for _ in 1..20_000 {
        // SAFETY: we keep all that the packet names until the last one has finished.
        while unsafe { queue.submit(bump.packet.into()) }.is_err() {
            thread::yield_now();
        }
    }
    while queue.read_index()? < queue.write_index()? {
        thread::yield_now();
    }
    bump.run_on(&queue)
}

/// Starts and stops the runtime twice, with a launch each time. It ends without exit handlers.
fn restart() -> Result<()> {
    for _ in 0..2 {
        let (runtime, second) = (Runtime::init()?, Runtime::init()?);
        // SAFETY: it is not the last reference.
        unsafe { second.shut_down() }?;
        let (bump, table) = (Bump::new(&runtime)?, runtime.entry_points());
        let queue = bump.queue(64)?;
        bump.run_on(&queue)?;
        let mut version = 0u64;
        // SAFETY: the queue is idle, and no handle is left afterwards.
        let status = unsafe {
            table.hsa_queue_destroy.unwrap()(queue.into_raw());
            drop(bump);
            runtime.shut_down()?;
            let out = (&raw mut version).cast::<c_void>();
            table.hsa_system_get_info.unwrap()(HSA_SYSTEM_INFO_VERSION_MAJOR, out)
        };
        println!("stopped: {}", status == HSA_STATUS_ERROR_NOT_INITIALIZED);
        // A tool's threads get their chance to touch what is gone.
        thread::sleep(Duration::from_millis(20));
    }
    // SAFETY: the output has been flushed at the end of each line.
    unsafe { libc::_exit(0) }
}

/// Exits while a launch waits behind a gate that opens a moment later.
fn exit_with_work_running() -> Result<()> {
    let (bump, gate) = (Bump::new(&Runtime::init()?)?, Signal::new(1)?);
    let queue = bump.queue(64)?;
    // SAFETY: nothing is dropped before the process ends.
    unsafe {
        // The doorbell may come before the packet is written.
        let first = queue.reserve(2)?;
        queue.write(first, Packet::barrier_and(&[&gate])?);
        queue.ring_doorbell(first + 1)?;
        queue.write(first + 1, bump.packet.into());
    }
    let start = Instant::now();
    while queue.write_index()? < 2 || start.elapsed() < Duration::from_millis(100) {
        thread::yield_now();
    }
    gate.store(0, Release)?;
    std::process::exit(0)
}

/// A launch on a queue from each call that this release has, through each of its handles. Prints
/// how many queues and launches that made.
fn every_kind_of_queue() -> Result<()> {
    let runtime = Runtime::init()?;
    let (bump, table) = (Bump::new(&runtime)?, runtime.entry_points());
    let (gpu, normal) = (bump.gpu.as_raw(), HSA_AMD_QUEUE_PRIORITY_NORMAL);
    type Release = unsafe extern "C" fn(*mut hsa_queue_t) -> hsa_status_t;
    #[rustfmt::skip]
    type Acquire = unsafe extern "C" fn(
        hsa_agent_t, hsa_queue_type_t, hsa_amd_queue_priority_t, usize, usize, u64, *mut *mut hsa_queue_t,
    ) -> hsa_status_t;
    type Create =
        unsafe extern "C" fn(hsa_agent_t, *mut hsa_amd_queue_create_desc_t, u32) -> hsa_status_t;
    let destroy = table.hsa_queue_destroy.unwrap();
    let mut queues = vec![(bump.queue(64)?.into_raw(), destroy)];
    // SAFETY: these are the prototypes, and each queue is idle when it is given back.
    unsafe {
        if let Some(create) = table.symbol(c"hsa_amd_queue_create") {
            let mut list = [hsa_amd_queue_create_desc_t {
                version: 1,
                queue_size_bytes: 64 * 64,
                priority: normal,
                ..std::mem::zeroed()
            }; 2];
            let create = std::mem::transmute::<ptr::NonNull<c_void>, Create>(create);
            assert_eq!(create(gpu, list.as_mut_ptr(), 2), HSA_STATUS_SUCCESS);
            assert!(list.iter().all(|it| it.callback.is_none()));
            queues.extend(list.map(|it| (it.queue, destroy)));
        }
        if let Some(acquire) = table.symbol(c"hsa_amd_counted_queue_acquire") {
            let acquire = std::mem::transmute::<ptr::NonNull<c_void>, Acquire>(acquire);
            let release = table.symbol(c"hsa_amd_counted_queue_release").unwrap();
            // More than ROCr has queues for, so some are shared.
            for _ in 0..6 {
                let mut queue = ptr::null_mut();
                let status = acquire(gpu, HSA_QUEUE_TYPE_MULTI, normal, 0, 0, 0, &mut queue);
                assert_eq!(status, HSA_STATUS_SUCCESS);
                queues.push((
                    queue,
                    std::mem::transmute::<ptr::NonNull<c_void>, Release>(release),
                ));
            }
        }
        let rings = queues.iter().map(|it| (*it.0).base_address);
        println!(
            "{} {}",
            std::collections::HashSet::<_>::from_iter(rings).len(),
            queues.len()
        );
        for (queue, give_back) in queues {
            bump.run_on(&HardwareQueue::borrow_raw(queue))?;
            assert_eq!(give_back(queue), HSA_STATUS_SUCCESS);
        }
    }
    Ok(())
}
