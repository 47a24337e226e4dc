//! `printf`, `assert` and `malloc`, through AMD's device libraries.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use comgr::{Build, Source};
use hsa::{
    Address, Error, Executable, Fault, Grid, LaunchProblem, Output, Queue, Service, ServiceProblem,
    Signal,
};

use kfd_sim_control::{QueueError, Scope};

use crate::hidden::{assembly_kernel, is_5_2};
use crate::recordings::replay;
use crate::support::*;
use crate::{assert_fails, tests};

#[path = "../../examples/debug.rs"]
mod example;

tests! {
    Gpu => [a_sink_ends_with_its_queue];
    RealGpu => [
        opencl_prints_what_c_does,
        hip_prints_what_c_does_in_both_forms,
        work_items_print_side_by_side,
        text_has_arrived_when_any_wait_returns,
        text_arrives_in_order_with_no_wait,
        each_replay_prints,
        only_a_wait_blocks_on_a_slow_sink,
        a_full_buffer_is_announced,
        a_bad_format_in_hip_is_one_error,
        a_bad_format_in_opencl_is_one_error,
        text_before_a_trap_is_delivered,
        a_failed_assertion_is_a_typed_fault,
        the_host_calls_no_address_of_a_kernels,
        the_phase_protocol_is_refused,
        malloc_and_free_work_up_to_the_limit,
        init_kernels_have_services,
    ];
    EmulatedProcess => [
        the_example_finds_its_bug,
        a_failed_future_is_woken_once_earlier_text_is_out,
    ];
    Process(&[("KFD_SIM_ATOMICS", "off")]) => [a_link_without_atomics_is_named];
    AloneOnRealGpu(&[]) => [a_locked_standard_output_holds_nothing_up];
    Undelayed(&Simulator) => [unused_hostcalls_and_heap_add_no_work_for_the_gpu];
}

/// A queue, and what its kernels have printed. Standard error is in brackets.
struct Console {
    queue: Queue,
    text: Arc<Mutex<String>>,
}

impl Console {
    fn new() -> Outcome<Self> {
        let (queue, text) = (queue(), Arc::<Mutex<String>>::default());
        let shared = Arc::clone(&text);
        queue.set_output(move |output| {
            *shared.lock().unwrap() += &match output {
                Output::Stdout(text) => String::from_utf8_lossy(text).into_owned(),
                Output::Stderr(text) => format!("[{}]", String::from_utf8_lossy(text)),
                other => format!("{other:?}"),
            }
        })?;
        Ok(Self { queue, text })
    }

    fn take(&self) -> String {
        std::mem::take(&mut self.text.lock().unwrap())
    }
}

fn hip_build() -> Build {
    build(
        gpu(),
        Source::hip("services.hip", include_str!("services.hip")),
    )
}

fn hip() -> Outcome<Executable> {
    load_build(hip_build())
}

pub const OPENCL: &str = r#"
    kernel void number(global int *out, int n) { *out = printf("%d\n", n); }
    kernel void many() { printf("%v4hld\n", (int4)get_global_id(0)); }
    kernel void crash() { printf("last words\n"); __builtin_trap(); }
    kernel void bad() { printf("so far %y\n"); }
"#;

pub fn opencl(text: &str) -> Outcome<Executable> {
    load_build(build(gpu(), Source::opencl("print.cl", text)).standard("CL2.0"))
}

fn opencl_prints_what_c_does() -> Outcome {
    const SOURCE: &str = r#"
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void all(int n, float x, double y) {
            printf("%d %u %hhd %#hx %ld %c: %5.2f %e %g|", n, n, (char)n, (short)n, (long)n << 40, 'A', x, x, y);
            printf("%v2hhd %v3hhu %#v4hhx %v3hd|", (char2)n, (uchar3)(1, 2, n), (uchar4)n, (short3)n);
            printf("%v3hld %v2ld %v16hhd|", (int3)(1, 2, n), (long2)n, (char16)n);
            printf("%.1v3hlf %v2lg %v2hf|", (float3)(1, 2, x), (double2)y, (half2)(half)x);
            printf("%s,%6s,%.2s,%s,%d,%s%%\t\"\n", "a", "abc", "abcde", "", n, "abcd");
            // LLVM stores no NUL after these strings of four or eight characters.
            printf("%s,%d,%s,%d,%s,%d|", "four", 'A', "fiver", n, "eighteen", 0);
            printf("%s,%s,%v3hld|%s,%v3hld\n", "fiver", "four", (int3)n, "sixth", (int3)n);
        }"#;
    let (program, console) = (opencl(SOURCE)?, Console::new()?);
    let kernel = program.kernel("all")?;
    submit(
        console
            .queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .arg(-2i32)
            .arg(1.5f32)
            .arg(1e-7f64),
    )?
    .wait()?;
    let expected = [
        "-2 4294967294 -2 0xfffe -2199023255552 A:  1.50 1.500000e+00 1e-07",
        "-2,-2 1,2,254 0xfe,0xfe,0xfe,0xfe -2,-2,-2",
        &format!("1,2,-2 -2,-2 {}", ["-2"; 16].join(",")),
        "1.0,2.0,1.5 1e-07,1e-07 1.500000,1.500000",
        "a,   abc,ab,,-2,abcd%\t\"\nfour,65,fiver,-2,eighteen,0",
        "fiver,four,-2,-2,-2|sixth,-2,-2,-2\n",
    ];
    assert_eq!(console.take(), expected.join("|"));
    Ok(())
}

fn hip_prints_what_c_does_in_both_forms() -> Outcome {
    let buffered = (!is_5_2()).then(|| hip_build().option("-mprintf-kind=buffered"));
    for build in [hip_build()].into_iter().chain(buffered) {
        let (console, kernel) = (Console::new()?, load_build(build)?.kernel("conversions")?);
        let launch = console.queue.launch(&kernel).grid(Grid::SINGLE);
        submit(launch.arg(-2i32).arg(1.0f64 / 3.0).arg(Address::NULL))?.wait()?;
        let expected = [
            "-2 4294967294 -1 0x2345 -1099511627776 A",
            "0000.333 3.333333e-01 3.33333E-10 0x1.8p+0 (nil)",
            "  -2 ab    |abc||9%\n",
        ];
        assert_eq!(console.take(), expected.join("|"));
    }
    Ok(())
}

fn work_items_print_side_by_side() -> Outcome {
    let (console, kernel) = (Console::new()?, hip()?.kernel("ids")?);
    let mut lengths = gpu().zeroed::<i32>(256)?;
    submit(
        console
            .queue
            .launch(&kernel)
            .grid(Grid::groups(2, 128)?)
            .arg(&mut lengths),
    )?;
    let (lengths, mut seen) = (lengths.to_vec()?, [0; 256]);
    for line in console.take().lines() {
        let id: usize = line.rsplit("words").next().unwrap().parse()?;
        assert_eq!(line.starts_with("a string"), id.is_multiple_of(3));
        seen[id] += line.len() as i32 + 1;
    }
    assert_eq!(lengths, seen);
    Ok(())
}

fn text_has_arrived_when_any_wait_returns() -> Outcome {
    let program = opencl(OPENCL)?;
    let (queue, kernel, (sender, texts)) = (queue(), program.kernel("number")?, mpsc::channel());
    queue.set_output(move |output| {
        std::thread::sleep(5 * MOMENT);
        sender.send(format!("{output:?}")).unwrap();
    })?;
    let mut out = gpu().host_zeroed::<i32>(1)?;
    for way in 0..5 {
        let done = submit(
            queue
                .launch(&kernel)
                .grid(Grid::SINGLE)
                .arg(&mut out)
                .arg(way),
        )?;
        match way {
            0 => done.wait()?,
            1 => queue.synchronize()?,
            2 => pollster::block_on(done)?,
            3 => eventually(|| done.is_done().unwrap()),
            _ => assert_eq!(out.as_slice()?, [0]),
        }
        let expected = format!("{way}\n");
        assert_eq!(
            texts.try_recv()?,
            format!("{:?}", Output::Stdout(expected.as_bytes()))
        );
    }
    Ok(())
}

/// There are more launches than buffers, and then more than the queue holds.
fn text_arrives_in_order_with_no_wait() -> Outcome {
    let (program, console) = (opencl(OPENCL)?, Console::new()?);
    let (kernel, mut out, gate) = (
        program.kernel("number")?,
        gpu().zeroed::<i32>(1)?,
        Signal::new(1)?,
    );
    console.queue.barrier_and([&gate])?;
    for n in 0..100i32 {
        submit(
            console
                .queue
                .launch(&kernel)
                .grid(Grid::SINGLE)
                .arg(&mut out)
                .arg(n),
        )?;
        if n == 12 {
            gate.store(0, Ordering::Release)?;
        }
    }
    let (Console { queue, text }, ids) = (console, hip()?.kernel("ids")?);
    submit(queue.launch(&ids).grid(Grid::SINGLE).arg(&mut out))?;
    drop((queue, kernel, ids, program));
    eventually(|| Arc::strong_count(&text) == 1);
    let expected = String::from_iter((0..100).map(|n| format!("{n}\n"))) + "a string";
    assert_eq!(text.lock().unwrap()[..expected.len()], expected);
    Ok(())
}

fn a_failed_future_is_woken_once_earlier_text_is_out() -> Outcome {
    let (kernel, mut out) = (opencl(OPENCL)?.kernel("number")?, gpu().zeroed::<i32>(1)?);
    let ([queue, broken], (release, released)) = ([queue(), queue()], mpsc::channel::<()>());
    queue.set_output(move |_| _ = released.recv())?;
    submit((queue.launch(&kernel).grid(Grid::SINGLE).arg(&mut out)).arg(1i32))?;
    let (closed, gate) = (Signal::new(1)?, hold(&broken));
    queue.barrier_and([&closed])?;
    let failing = queue.barrier_and([&nothing(&broken)?])?;
    let awaiting = std::thread::spawn(|| pollster::block_on(failing));
    gate.next()?.fail(QueueError::IllegalInstruction);
    std::thread::sleep(5 * MOMENT);
    drop(release);
    eventually(|| awaiting.is_finished());
    assert_fails!(awaiting.join().unwrap(), Error::Fault(Fault::Queue { .. }));
    Ok(closed.store(0, Ordering::Release)?)
}

fn only_a_wait_blocks_on_a_slow_sink() -> Outcome {
    let (kernel, mut out) = (opencl(OPENCL)?.kernel("number")?, gpu().zeroed::<i32>(1)?);
    let (queue, (entered, inside), (release, released)) =
        (queue(), mpsc::channel(), mpsc::channel::<()>());
    queue.set_output(move |_| {
        entered.send(std::thread::current().id()).unwrap();
        let _ = released.recv();
    })?;
    let mut done = submit(
        queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .arg(&mut out)
            .arg(1i32),
    )?;
    eventually(|| {
        !done.is_done().unwrap()
            && inside
                .try_recv()
                .is_ok_and(|id| id != std::thread::current().id())
    });
    assert_pending(&done);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(
        std::pin::Pin::new(&mut done)
            .poll(&mut context)
            .is_pending()
    );
    drop((queue, out, kernel));
    nothing(&crate::support::queue())?.wait()?;
    drop(release);
    Ok(pollster::block_on(done)?)
}

fn each_replay_prints() -> Outcome {
    let (program, console) = (opencl(OPENCL)?, Console::new()?);
    let (kernel, mut recording) = (program.kernel("number")?, hsa::Recording::new());
    let out = recording.keep(gpu().zeroed::<i32>(1)?);
    for n in 0..6i32 {
        let launch = console.queue.launch(&kernel).grid(Grid::SINGLE);
        launch.arg(out.write()).arg(n).record(&mut recording)?;
    }
    replay(&console.queue, &mut recording)?;
    replay(&console.queue, &mut recording)?.wait()?;
    assert_eq!(console.take(), "0\n1\n2\n3\n4\n5\n".repeat(2));
    Ok(())
}

/// It has the `assert` of HIP's own header.
fn the_example_finds_its_bug() -> Outcome {
    example::main()
}

fn a_full_buffer_is_announced() -> Outcome {
    // A buffer has 1 MiB to spare, which 4,096 of these records exceed.
    let source = r#"kernel void many() { printf("%v16ld%v16ld\n", (long16)0, (long16)1); }"#;
    let (kernel, console) = (opencl(source)?.kernel("many")?, Console::new()?);
    assert_fails!(
        console.queue.set_printf_capacity(usize::MAX),
        Error::OutOfMemory { .. }
    );
    for (capacity, is_cut) in [(1024, true), (260 * 4096, false)] {
        console.queue.set_printf_capacity(capacity)?;
        submit(console.queue.launch(&kernel).grid(Grid::groups(64, 64)?))?.wait()?;
        let text = console.take();
        assert_eq!(
            text.ends_with(r#"Truncated { kernel: "many", capacity: 1024 }"#),
            is_cut
        );
        assert_eq!(text.matches('\n').count() < 4096, is_cut);
    }
    Ok(())
}

fn a_bad_format_in_hip_is_one_error() -> Outcome {
    let (console, mut result) = (Console::new()?, gpu().zeroed::<i32>(1)?);
    let kernel = hip()?.kernel("bad_format")?;
    let done = submit(
        console
            .queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .arg(&mut result),
    )?;
    assert_fails!(
        done.wait(),
        Error::Service { .. },
        "so far %d %d",
        "too few"
    );
    assert_eq!(
        (console.take(), result.to_vec()?),
        ("so far 1 ".into(), vec![-1])
    );
    Ok(done.wait()?)
}

fn a_bad_format_in_opencl_is_one_error() -> Outcome {
    let (program, console) = (opencl(OPENCL)?, Console::new()?);
    let mut result = gpu().zeroed::<i32>(1)?;
    let number = program.kernel("number")?;
    let launch = console.queue.launch(&number).grid(Grid::SINGLE);
    let done = submit(launch.arg(&mut result).arg(1i32))?;
    let bad = submit(
        console
            .queue
            .launch(&program.kernel("bad")?)
            .grid(Grid::SINGLE),
    )?;
    eventually(|| *console.text.lock().unwrap() == "1\nso far ");
    done.wait()?;
    assert_fails!(bad.wait(), Error::Service { .. }, "`bad`", "%y");
    Ok(bad.wait()?)
}

fn text_before_a_trap_is_delivered() -> Outcome {
    let (program, console) = (opencl(OPENCL)?, Console::new()?);
    let done = submit(
        console
            .queue
            .launch(&program.kernel("crash")?)
            .grid(Grid::SINGLE),
    )?;
    assert_fails!(done.wait(), Error::Fault(Fault::Queue { .. }));
    assert_eq!(console.take(), "last words\n");
    Ok(())
}

fn a_failed_assertion_is_a_typed_fault() -> Outcome {
    const MESSAGE: &str = "a.hip:7: check: Device-side assertion `id < limit' failed.";
    let (console, kernel) = (Console::new()?, hip()?.kernel("check")?);
    let check = |queue: &Queue, limit: u32| {
        submit(queue.launch(&kernel).grid(Grid::groups(2, 64)?).arg(limit))?.wait()
    };
    check(&console.queue, 128)?;
    assert_fails!(
        check(&console.queue, 127),
        Error::Fault(Fault::Assertion { .. }),
        MESSAGE
    );
    assert_eq!(console.take(), format!("[{MESSAGE}\n]"));
    assert_fails!(
        check(&console.queue, 128),
        Error::Fault(Fault::Assertion { .. })
    );
    Ok(check(&queue(), 128)?)
}

fn the_host_calls_no_address_of_a_kernels() -> Outcome {
    static CALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn function() {
        CALLED.store(true, Ordering::Relaxed);
    }
    let (queue, kernel) = (queue(), hip()?.kernel("call_host")?);
    let earlier = nothing(&queue)?;
    earlier.wait()?;
    let done = submit(
        queue
            .launch(&kernel)
            .grid(Grid::SINGLE)
            .arg(function as *const () as u64),
    )?;
    // The problem has most likely been found by now, and is not this launch's.
    std::thread::sleep(25 * MOMENT);
    earlier.wait()?;
    assert_fails!(
        done.wait(),
        Error::Service {
            problem: ServiceProblem::Unsupported { id: 1, .. },
            ..
        }
    );
    assert!(!CALLED.load(Ordering::Relaxed));
    Ok(())
}

fn the_phase_protocol_is_refused() -> Outcome {
    let source = r#"
        static volatile __attribute__((used)) global ulong last_signal_time;
        ulong __ockl_printf_begin(ulong);
        kernel void calls() { last_signal_time = __ockl_printf_begin(0); }"#;
    let build = build(gpu(), Source::opencl("phases.cl", source)).standard("CL2.0");
    let calls = load_build(build)?.kernel("calls")?;
    assert_fails!(
        submit(queue().launch(&calls).grid(Grid::SINGLE)),
        Error::Launch {
            problem: LaunchProblem::PhaseHostcalls,
            ..
        },
        "USE_NEW_HOSTCALL_IMPL"
    );
    Ok(())
}

fn a_locked_standard_output_holds_nothing_up() -> Outcome {
    let (_locked, mut length) = (std::io::stdout().lock(), gpu().zeroed::<i32>(1)?);
    submit(
        queue()
            .launch(&hip()?.kernel("ids")?)
            .grid(Grid::SINGLE)
            .arg(&mut length),
    )?;
    assert_eq!(length.to_vec()?, [73]);
    Ok(())
}

fn unused_hostcalls_and_heap_add_no_work_for_the_gpu() -> Outcome {
    let hidden = [("hostcall_buffer", 0, 8), ("heap_v1", 8, 8)];
    let (queue, kernel) = (queue(), assembly_kernel(16, "", &hidden)?);
    let launch = || submit(queue.launch(&kernel).grid(Grid::SINGLE));
    launch()?.wait()?;
    let log = simulator().record(Scope::queue(queue.as_raw()));
    (0..20).try_for_each(|_| launch().map(drop))?;
    queue.synchronize()?;
    let flushes = log
        .dispatches()
        .iter()
        .filter(|it| it.packet.completion_signal != 0)
        .count();
    assert_eq!(
        (log.dispatches().len(), flushes, log.barriers().len()),
        (20, 1, 1)
    );
    Ok(())
}

fn malloc_and_free_work_up_to_the_limit() -> Outcome {
    let (queue, program) = (queue(), hip()?);
    let [allocate, release] = ["allocate", "release"].map(|name| program.kernel(name).unwrap());
    // How many of `count` blocks could be had.
    let round = |count: usize, bytes: u64| -> Outcome<usize> {
        let (mut blocks, grid) = (gpu().zeroed::<u64>(count)?, Grid::groups(1, count)?);
        submit(
            queue
                .launch(&allocate)
                .grid(grid)
                .arg(&mut blocks)
                .arg(bytes),
        )?;
        let addresses = blocks.to_vec()?;
        submit(
            queue
                .launch(&release)
                .grid(grid)
                .arg(&mut blocks)
                .arg(bytes),
        )?;
        let sums = (0..)
            .zip(&addresses)
            .map(|(id, &block)| if block == 0 { 0 } else { 2 * id });
        assert_eq!(blocks.to_vec()?, Vec::from_iter(sums));
        Ok(addresses.iter().filter(|&&block| block != 0).count())
    };
    gpu().set_heap_limit(5 * 8192)?;
    assert_eq!([round(8, 8000)?, round(8, 8000)?, round(4, 64)?], [5, 5, 0]);
    gpu().set_heap_limit(usize::MAX)?;
    assert_eq!(
        [round(100, 64)?, round(8, 8000)?, round(1, 1 << 60)?],
        [100, 8, 0]
    );

    let free_at = program.kernel("free_at")?;
    let done = submit(queue.launch(&free_at).grid(Grid::SINGLE).arg(0x7000u64))?;
    assert_fails!(done.wait(), Error::Service { .. }, "0x7000");
    Ok(())
}

fn init_kernels_have_services() -> Outcome {
    const SOURCE: &str = r#"
        extern "C" __device__ int printf(const char *, ...);
        __device__ int printed = -1;
        extern "C" __global__ void set_up() { printed = printf("%s", ""); }"#;
    let assembly = String::from_utf8(
        build(gpu(), Source::hip("init.hip", SOURCE))
            .assembly()?
            .into_bytes(),
    )?;
    let assembly = assembly.replace(
        "    .name:           set_up",
        "    .kind: init\n    .name: set_up",
    );
    let program = load_build(build(gpu(), Source::assembly("init.s", assembly)))?;
    assert_eq!(program.global("printed")?.read::<i32>()?, 0);
    Ok(())
}

fn a_sink_ends_with_its_queue() -> Outcome {
    let (Console { queue, text }, gate) = (Console::new()?, Signal::new(1)?);
    queue.barrier_and([&gate])?;
    drop(queue);
    std::thread::sleep(MOMENT);
    assert_eq!(Arc::strong_count(&text), 2);
    gate.store(0, Ordering::Release)?;
    eventually(|| Arc::strong_count(&text) == 1);
    Ok(())
}

fn a_link_without_atomics_is_named() -> Outcome {
    let (queue, kernel) = (queue(), hip()?.kernel("check")?);
    let launch = || queue.launch(&kernel).grid(Grid::SINGLE).arg(1u32);
    assert_fails!(
        submit(launch()),
        Error::Launch {
            problem: LaunchProblem::NoAtomics,
            ..
        },
        "PCIe atomics"
    );
    Ok(submit(launch().service(Service::Hostcall, Address::NULL))?.wait()?)
}
