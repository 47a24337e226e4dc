//! The binding's less common calls, each on the real ROCr.

use std::io::Write;
use std::os::fd::{AsFd, AsRawFd};
use std::process::Output;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use hsa::*;

use crate::harness::{self, Outcome, PATIENCE, skip};
use crate::{bytes_of, code, gpu, queue, tests, vram};

tests! {
    Gpu => [
        indices_move_with_every_ordering,
        a_soft_queue_gives_its_packets_in_order,
        a_queue_knows_its_gpu,
        native_waits_see_a_store,
        one_wait_can_cover_all_signals,
        a_signal_without_an_interrupt_is_an_atomic,
        a_task_runs_on_rocrs_thread,
        hints_leave_memory_as_it_is,
        an_allocation_carries_data_and_handlers,
        a_dma_buf_can_be_closed_and_mapped_over_pcie,
        a_preferred_engine_is_among_the_gpus,
        code_can_be_loaded_from_a_file,
        hsails_calls_answer,
        tiled_images_are_laid_out,
        a_sampler_can_address_each_axis_its_own_way,
    ];
    RealGpu => [rocrs_kernels_move_pixels];
    AloneOnRealGpu(&[]) => [a_tick_of_the_gpu_has_a_time];
    Alone(&[]) => [
        coherence_can_be_turned_off,
        the_first_copy_to_a_cpu_starts_alone,
    ];
    Ending(logs_a_packet) => [logging_can_be_turned_on];
}

/// Skips the test if this release lacks the function.
fn if_present<T>(outcome: Result<T, RuntimeError>) -> Outcome<T> {
    match outcome {
        Err(error @ (RuntimeError::MissingFunction(_) | RuntimeError::Unsupported(_))) => {
            skip(&error.to_string())
        }
        outcome => Ok(outcome?),
    }
}

fn cpu() -> Agent {
    Runtime::init().unwrap().cpus().next().unwrap()
}

fn host(bytes: usize) -> Outcome<Allocation> {
    let pool = cpu().find_pool(MemoryFlags::FINE_GRAINED)?.unwrap();
    let mut memory = pool.allocate(bytes)?;
    memory.allow_access(&[gpu()])?;
    Ok(memory)
}

fn indices_move_with_every_ordering() -> Outcome {
    let (queue, left) = (queue()?, Signal::new(16)?);
    let indices = queue.indices();
    for (first, order) in (0..).step_by(4).zip([Relaxed, Acquire, Release, AcqRel]) {
        // SAFETY: we are the only producer, the ring has room, and we wait for the packets.
        unsafe {
            assert_eq!(indices.add_write(2, order)?, first);
            assert_eq!(indices.compare_and_swap_write(first, 99, order)?, first + 2);
            indices.compare_and_swap_write(first + 2, first + 3, order)?;
            assert_eq!(indices.load_write(order)?, first + 3);
            indices.store_write(first + 4, order)?;
            (first..first + 4).for_each(|at| queue.write(at, Packet::MARKER.completing(&left)));
            assert_eq!(queue.peek(first)?.completion_signal(), left.as_raw());
            queue.ring_doorbell(first + 3)?;
        }
    }
    left.wait_timeout(Condition::Equal(0), PATIENCE)?;
    assert!(indices.load_read(Relaxed)? >= 15 && indices.load_write(Relaxed)? == 16);
    Ok(())
}

fn a_soft_queue_gives_its_packets_in_order() -> Outcome {
    let region = cpu().regions()?.find(|it| it.can_allocate().unwrap());
    // SAFETY: the region is the host's.
    let create = |size| unsafe { SoftQueue::new(region.unwrap(), size, &Signal::new(0)?) };
    assert!(create(3).is_err());
    let mut queue = create(2)?;
    for (number, order) in (2..).zip([Relaxed, Release, Release]) {
        assert_eq!(queue.pop(order)?, None);
        let bytes = [number; 64];
        // SAFETY: the slot is free, and nothing reads it meanwhile.
        unsafe {
            let index = queue.indices().add_write(1, Relaxed)? as usize;
            let ring = (*queue.as_raw()).base_address.cast::<[u8; 64]>();
            ring.add(index % 2).write(bytes);
        }
        assert_eq!(queue.pop(order)?, Some(Packet::from_bytes(bytes)));
    }
    assert_eq!(queue.indices().load_read(Acquire)?, 3);
    Ok(())
}

fn a_queue_knows_its_gpu() -> Outcome {
    let [one, other] = [queue()?, queue()?];
    assert_eq!(if_present(one.agent())?, gpu());
    assert_ne!(one.doorbell_id()?, other.doorbell_id()?);
    Ok(())
}

fn native_waits_see_a_store() -> Outcome {
    for order in [Relaxed, Acquire] {
        let signals = [Signal::new(1)?, Signal::new(1)?];
        let group = SignalGroup::new(&signals.each_ref().map(|it| &**it))?;
        let is_seven = Condition::Equal(7);
        assert_eq!(
            signals[1].sleep(is_seven, Duration::from_millis(1), order)?,
            1
        );
        std::thread::scope(|scope| {
            scope.spawn(|| signals[1].store(7, Release));
            assert_eq!(group.sleep(|_| is_seven, order).unwrap(), (1, 7));
        });
        assert_eq!(signals[1].sleep(is_seven, PATIENCE, order)?, 7);
    }
    Ok(())
}

fn one_wait_can_cover_all_signals() -> Outcome {
    let signals = [Signal::new(0)?, Signal::new(1)?, Signal::new(0)?];
    let waits = signals.each_ref().map(|it| (&**it, Condition::Equal(0)));
    let moment = Duration::from_millis(2);
    assert!(!if_present(SignalRef::sleep_on_all(&waits, moment))?);
    std::thread::scope(|scope| {
        scope.spawn(|| signals[1].store(0, Release));
        assert!((0..30_000).any(|_| SignalRef::sleep_on_all(&waits, moment).unwrap()));
    });
    Ok(())
}

fn a_signal_without_an_interrupt_is_an_atomic() -> Outcome {
    let (plain, other) = (Signal::without_interrupt(3)?, Signal::new(3)?);
    assert_eq!(plain.as_atomic()?.fetch_max(5, Release), 3);
    assert_eq!(plain.load(Acquire)?, 5);
    assert_eq!(other.as_atomic().is_err(), other.has_interrupt()?);
    Ok(())
}

fn a_task_runs_on_rocrs_thread() -> Outcome {
    let ((sender, threads), this) = (mpsc::channel(), || std::thread::current().id());
    Runtime::init()?.run_on_handler_thread(move || sender.send(this()).unwrap())?;
    assert_ne!(threads.recv_timeout(PATIENCE)?, this());
    Ok(())
}

fn hints_leave_memory_as_it_is() -> Outcome {
    let (runtime, mut own, mut memory) = (Runtime::init()?, [0u8; 8], vram(4)?);
    // SAFETY: the array is deregistered before it ends.
    unsafe {
        assert!(runtime.register_memory(&raw mut own[..0]).is_err());
        runtime.register_memory(&raw mut own[..])?;
        runtime.deregister_memory(&raw mut own[..])?;
    }
    memory.write(0, b"kept")?;
    memory.assign_to(gpu())?;
    let [from, to] = [gpu(), cpu()].map(|it| it.memory_pools().unwrap().next().unwrap());
    assert_eq!(memory.migrate(to).is_ok(), from.can_migrate_to(to)?);
    assert_eq!(bytes_of(&memory)?, b"kept");
    Ok(())
}

fn an_allocation_carries_data_and_handlers() -> Outcome {
    let (mut memory, (sender, freed), cancelled) = (vram(64)?, mpsc::channel(), Arc::new(()));
    memory.set_user_data(42)?;
    let info = PointerInfo::of(memory.address().offset(9))?;
    assert_eq!(info.unwrap().user_data, 42);
    let held = Arc::clone(&cancelled);
    memory.on_free(move || std::mem::forget(held))?;
    memory.cancel_on_free()?;
    for (number, sender) in [(1, sender.clone()), (2, sender)] {
        memory.on_free(move || sender.send(number).unwrap())?;
    }
    assert!(freed.try_recv().is_err());
    drop(memory);
    assert_eq!(Vec::from_iter(freed.try_iter()), [1, 2]);
    assert_eq!(Arc::strong_count(&cancelled), 1);
    Ok(())
}

fn a_dma_buf_can_be_closed_and_mapped_over_pcie() -> Outcome {
    let memory = vram(2 << 20)?;
    // SAFETY: the memory outlives its dma-bufs, and nothing writes it.
    let (dma_buf, _) = if_present(unsafe { memory.dma_buf() })?;
    let link = format!("/proc/self/fd/{}", dma_buf.as_raw_fd());
    let file = std::fs::read_link(&link)?;
    Allocation::close_dma_buf(dma_buf)?;
    assert_ne!(std::fs::read_link(&link).ok(), Some(file));
    // SAFETY: likewise.
    let (dma_buf, offset) = if_present(unsafe { memory.dma_buf_over_pcie() })?;
    let imported = DmaBufMemory::import(dma_buf.as_fd(), &[gpu()])?;
    assert!(imported.size() >= offset + memory.size());
    Ok(())
}

fn a_preferred_engine_is_among_the_gpus() -> Outcome {
    let (from, to) = (vram(4)?, host(4)?);
    let copy = AsyncCopy {
        to: (to.address(), cpu()),
        from: (from.address(), gpu()),
        bytes: 4,
    };
    assert!(if_present(copy.preferred_engines())? < 1 << 16);
    let on_host = AsyncCopy {
        from: copy.to,
        ..copy
    };
    assert!(matches!(
        on_host.preferred_engines(),
        Err(RuntimeError::NotAGpu)
    ));
    Ok(())
}

/// ROCr's race cannot be forced, so a stand-in for the copy notes whether two calls overlap.
fn the_first_copy_to_a_cpu_starts_alone() -> Outcome {
    use std::ffi::c_void;
    use std::sync::atomic::{AtomicU64, AtomicUsize};
    use std::time::Instant;

    static CALLS: AtomicUsize = AtomicUsize::new(0);
    static OVERLAPS: AtomicUsize = AtomicUsize::new(0);
    static WAIT_MILLIS: AtomicU64 = AtomicU64::new(0);
    extern "C" fn copy(
        _: *mut c_void,
        _: sys::hsa_agent_t,
        _: *const c_void,
        _: sys::hsa_agent_t,
        _: usize,
        _: u32,
        _: *const sys::hsa_signal_t,
        _: sys::hsa_signal_t,
    ) -> sys::hsa_status_t {
        if CALLS.fetch_add(1, AcqRel) == 0 {
            let end = Instant::now() + Duration::from_millis(WAIT_MILLIS.load(Acquire));
            while CALLS.load(Acquire) == 1 && Instant::now() < end {
                std::thread::sleep(Duration::from_millis(1));
            }
            OVERLAPS.store(CALLS.load(Acquire) - 1, Release);
        }
        sys::HSA_STATUS_SUCCESS
    }
    let overlaps_within = |runtime: &Runtime, millis| -> Outcome<bool> {
        let (gpu, cpu) = (runtime.gpus().next(), runtime.cpus().next());
        let [from, to] = [gpu, cpu].map(|agent| (Address::NULL, agent.unwrap()));
        let (copy, done) = (AsyncCopy { to, from, bytes: 1 }, Signal::new(1)?);
        CALLS.store(0, Release);
        WAIT_MILLIS.store(millis, Release);
        // SAFETY: the stand-in touches neither the memory nor the signal.
        let start = || unsafe { copy.start(&[], &done) }.unwrap();
        std::thread::scope(|scope| {
            scope.spawn(start);
            start();
        });
        Ok(OVERLAPS.load(Acquire) > 0)
    };

    let table = Box::leak(Box::new(sys::HsaEntryPoints::load()?.clone()));
    table.hsa_amd_memory_async_copy = Some(copy);
    // SAFETY: nothing waits for a copy. No handle is used after the start that it came from.
    unsafe {
        let runtime = Runtime::init_with(table)?;
        assert!(!overlaps_within(&runtime, 100)?);
        assert!(overlaps_within(&runtime, PATIENCE.as_millis() as u64)?);
        if runtime.release().shuts_down() {
            runtime.shut_down()?;
            assert!(!overlaps_within(&Runtime::init()?, 100)?);
        }
    }
    Ok(())
}

fn code_can_be_loaded_from_a_file() -> Outcome {
    let source = r#"extern __attribute__((visibility("default"))) constant int limit;
        kernel void k(global int *p) { *p = limit; }"#;
    let (mut file, limit) = (tempfile::NamedTempFile::new()?, vram(4)?);
    file.write_all(&code(source)?)?;
    let mut executable = NativeExecutable::new(gpu())?;
    executable.define_readonly(gpu(), "limit", limit.address())?;
    // SAFETY: we have just compiled it, and leave the file alone.
    unsafe { executable.load(gpu(), CodeObjectReader::from_file(&file.reopen()?)?) }?;
    executable.freeze()?;
    assert!(executable.is_valid(None)? && executable.is_valid(Some(""))?);
    let symbol = executable.symbol(gpu(), "limit")?.unwrap();
    assert_eq!(symbol.address(), limit.address());
    assert!(executable.symbol(gpu(), "k.kd")?.is_some());
    Ok(())
}

fn hsails_calls_answer() -> Outcome {
    let (isa, variable) = (gpu().isas()?.next().unwrap(), vram(4)?);
    assert_eq!(isa.exception_policies(sys::HSA_PROFILE_BASE)?, 0);
    assert!(isa.fuses_mad(32, false)? && isa.fuses_mad(8, false).is_err());

    let mut executable = NativeExecutable::new(gpu())?;
    executable.define_for_program("shared", variable.address())?;
    let addresses = executable
        .program_symbols()?
        .into_iter()
        .map(|it| it.address());
    assert_eq!(Vec::from_iter(addresses), [variable.address()]);
    executable.freeze()?;
    let reader = CodeObjectReader::new(&*code("kernel void k() {}")?)?;
    // SAFETY: ROCr does not look at code for a frozen executable.
    let refused = unsafe { executable.load_for_program(reader) }.unwrap_err();
    let frozen = Status::from_raw(sys::HSA_STATUS_ERROR_FROZEN_EXECUTABLE);
    assert_eq!(refused.status(), Some(frozen));

    // The finaliser, for which docs/coverage.md leaves `hsa_ext_program_*` raw.
    let create = Runtime::init()?
        .entry_points()
        .hsa_ext_program_create
        .unwrap();
    let (model, profile) = (sys::HSA_MACHINE_MODEL_LARGE, sys::HSA_PROFILE_BASE);
    let rounding = sys::HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT;
    // SAFETY: the options may be null.
    let status = unsafe {
        create(
            model,
            profile,
            rounding,
            std::ptr::null(),
            &mut Default::default(),
        )
    };
    assert_eq!(status, sys::HSA_STATUS_ERROR_NOT_INITIALIZED);
    Ok(())
}

const RGBA: ImageFormat = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Uint8);

fn require_images() -> Outcome {
    if !gpu().supports_images() {
        return skip("this GPU has no images");
    }
    Ok(())
}

/// The hardware's descriptor of an image or a sampler, which its handle points to.
fn descriptor<const N: usize>(handle: u64) -> [u32; N] {
    // SAFETY: the callers' handles are live, and have that many words.
    unsafe { std::ptr::with_exposed_provenance::<[u32; N]>(handle as usize).read() }
}

fn tiled_images_are_laid_out() -> Outcome {
    require_images()?;
    let [width, height, 1] = gpu().max_image_size(Geometry::D2)? else {
        panic!()
    };
    assert!(height >= 8192 && gpu().max_image_size(Geometry::D2Array)?[2] >= 2048);
    let too_wide = gpu().tiled_image_layout(ImageShape::d2(width as usize + 1, 1), RGBA);
    assert!(matches!(
        too_wide,
        Err(RuntimeError::Image(ImageProblem::Size))
    ));
    for shape in [ImageShape::d2(100, 30), ImageShape::d3(10, 20, 15)] {
        let layout = gpu().tiled_image_layout(shape, RGBA)?;
        assert!(layout.size() >= 12_000 && layout.alignment() >= 256);
        let memory = vram(layout.size() + layout.alignment())?;
        let pixels = Address::new(
            memory
                .address()
                .get()
                .next_multiple_of(layout.alignment() as u64),
        );
        // SAFETY: the memory has the layout's size and alignment, and outlives the image.
        let image = unsafe { NativeImage::tiled(&layout, pixels) }?;
        let words: [u32; 8] = descriptor(image.as_raw().handle);
        assert_eq!(words[0], (pixels.get() >> 8) as u32);

        // Mesa's metadata: a version, the PCI IDs, and the descriptor.
        let mut metadata = [0; 64];
        metadata[0] = 1;
        metadata[2..10].copy_from_slice(&words);
        // SAFETY: it describes that same image.
        let import = |metadata| unsafe { NativeImage::from_graphics(&layout, &metadata, pixels) };
        assert!(import(metadata).is_err());
        metadata[1] = 0x1002 << 16 | gpu().chip_id()?;
        let imported = import(metadata)?;
        assert_eq!(descriptor::<3>(imported.as_raw().handle), words[..3]);
    }
    Ok(())
}

fn a_sampler_can_address_each_axis_its_own_way() -> Outcome {
    require_images()?;
    let settings = |addressing| SamplerSettings {
        normalized: true,
        addressing,
        ..Default::default()
    };
    // Three bits for each axis.
    let modes = |sampler: NativeSampler| descriptor::<1>(sampler.as_raw().handle)[0] & 0o777;
    let [x, y, z] = [
        Addressing::ClampToEdge,
        Addressing::MirroredRepeat,
        Addressing::ClampToBorder,
    ];
    let mixed = modes(if_present(NativeSampler::per_axis(
        gpu(),
        settings(x),
        [y, z],
    ))?);
    for (addressing, mask) in [(x, 0o7), (y, 0o70), (z, 0o700)] {
        let same = modes(NativeSampler::new(gpu(), settings(addressing))?);
        assert_eq!(mixed & mask, same & mask);
    }
    Ok(())
}

fn rocrs_kernels_move_pixels() -> Outcome {
    require_images()?;
    let layout = gpu().image_layout(ImageShape::d2(3, 2), RGBA)?;
    let (memory, mut rows) = ([vram(layout.size())?, vram(layout.size())?], host(24)?);
    rows.write(0, b"aaaabbbb----ccccdddd----")?;
    let region = |x, width, height| ImageRegion {
        origin: [x, 0, 0],
        size: [width, height, 1],
    };
    // SAFETY: each region is in its image and fits the rows, and the memory outlives the images.
    unsafe {
        let one = NativeImage::new(&layout, memory[0].address())?;
        let other = NativeImage::new(&layout, memory[1].address())?;
        one.import(region(0, 2, 2), rows.address(), [12, 0])?;
        other.clear(region(0, 3, 2), b"wxyz".map(u32::from))?;
        other.copy_from(region(1, 2, 1), &one, [0, 1, 0])?;
        other.export(region(0, 3, 2), rows.address(), [0, 0])?;
    }
    assert_eq!(bytes_of(&rows)?, b"wxyzccccddddwxyzwxyzwxyz");
    Ok(())
}

fn a_tick_of_the_gpu_has_a_time() -> Outcome {
    // The process's first translation is of a tick from before the runtime's start.
    let zero = gpu().time_of_tick(0)?;
    let (mut queue, done) = (queue()?, Signal::new(1)?);
    queue.set_profiling(true)?;
    // SAFETY: the packet names only the signal, and we wait for it. A handle is the address of a
    // signal's state.
    let tick = unsafe {
        queue.submit(Packet::MARKER.completing(&done))?;
        done.wait(Condition::Less(1))?;
        (*Address::new(done.as_raw().handle).as_ptr::<sys::amd_signal_t>()).end_ts
    };
    let end = done.dispatch_times(gpu())?.end();
    assert!(gpu().time_of_tick(tick)?.abs_diff(end) < Duration::from_millis(50));
    let earlier = gpu().time_of_tick(tick - tick / 4)?;
    assert!(
        zero < earlier && earlier < end,
        "{zero:?} {earlier:?} {end:?}"
    );
    Ok(())
}

fn coherence_can_be_turned_off() -> Outcome {
    for is_coherent in [false, true] {
        // SAFETY: this process has no other thread that calls ROCr, and no work.
        unsafe { gpu().set_coherent(is_coherent) }?;
        assert_eq!(gpu().is_coherent()?, is_coherent);
    }
    assert!(cpu().is_coherent().is_err());
    Ok(())
}

fn logs_a_packet(child: &Output) -> bool {
    harness::has_passed(child) && harness::has_said(child, "Dispatch Header")
}

fn logging_can_be_turned_on() -> Outcome {
    let topics = [sys::HSA_AMD_LOG_FLAG_BLIT_KERNEL_PKTS];
    // SAFETY: this process has no other thread that calls ROCr.
    if_present(unsafe { Runtime::init()?.set_logging(&topics) })?;
    Ok(vram(64)?.fill(1)?)
}
