//! Pointers that kernels write through unannounced, and those that hide in values and buffers.

use std::sync::LazyLock;

use comgr::Source;
use hsa::{ArgumentProblem, Arguments, Error, Executable, Grid, Kernel, Launch, Recording, Signal};
use kfd_sim_control::Scope;

use crate::flushes::in_order;
use crate::recordings::replay;
use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [a_proven_write_through_a_shared_buffer_is_refused];
    Simulator => [
        a_pointer_that_may_be_written_is_ordered_as_a_write,
        a_pointer_that_is_only_read_is_not,
        shared_writes_do_not_overlap,
        a_launch_that_may_spin_on_the_host_holds_up_no_other_work,
    ];
    // Another test's waits and host buffers would widen an acquire here.
    Process(&[]) => [a_launch_acquires_if_a_pointer_could_lead_to_the_host];
}

const SOURCE: &str = r#"
    struct View { int count; int *data; };
    __device__ int *stash;

    __global__ void bump(int *y) { ++*y; }
    __global__ void set(int *__restrict y) { *y = 1; }
    __global__ void declared(const int *x) {}
    extern "C" __global__ void proven(int *x) { if (*x == 5) __builtin_amdgcn_s_sleep(1); }

    __global__ void in_value(View view) {}
    __global__ void in_buffer(const View *views) {}
    __global__ void in_table(int *const *table) {}
    __global__ void in_variable() { if (stash) *stash = 0; }
"#;

fn hip(name: &str) -> Kernel {
    static PROGRAM: LazyLock<Executable> =
        LazyLock::new(|| load_build(build(gpu(), Source::hip("pointers.hip", SOURCE))).unwrap());
    PROGRAM.kernel(name).unwrap()
}

fn single<'a>(queue: &'a hsa::Queue, kernel: &'a Kernel) -> Launch<'a> {
    queue.launch(kernel).grid(Grid::SINGLE)
}

fn a_proven_write_through_a_shared_buffer_is_refused() -> Outcome {
    let (queue, set, y) = (queue(), hip("set"), gpu().zeroed::<u32>(1)?);
    let argument = &set.metadata().arguments()[0];
    if argument.actual_access().or(argument.access()).is_none() {
        return skip("this compiler records no proof");
    }
    assert_fails!(
        submit(single(&queue, &set).arg(&y)),
        Error::Argument {
            problem: ArgumentProblem::NotMutable,
            ..
        }
    );
    Ok(())
}

fn a_pointer_that_may_be_written_is_ordered_as_a_write() -> Outcome {
    let (first, second, bump) = (queue(), queue(), hip("bump"));
    for (is_recorded, is_first_user) in [(false, false), (false, true), (true, false), (true, true)]
    {
        let mut recording = Recording::new();
        let kept = recording.keep(std::sync::Arc::new(gpu().host_zeroed::<u32>(1)?));
        single(&first, &bump)
            .arg(kept.read())
            .record(&mut recording)?;
        let y = recording.get(kept)?.clone();
        let mut outs = [gpu().zeroed(1)?, gpu().zeroed(1)?, gpu().zeroed(1)?];
        let [before, after, copied] = &mut outs;
        if is_first_user {
            copy(&first, &y, before)?.wait()?;
        }
        let (readers, writers) = (hold(&second), hold(&first));
        copy(&second, &y, before)?;
        if is_recorded {
            replay(&first, &mut recording)?;
        } else {
            submit(single(&first, &bump).arg(&*y))?;
        }
        assert!(writers.next_within(MOMENT).is_err());
        drop(readers);
        let held = writers.next()?;
        let later = [copy(&second, &y, after)?, copied.copy_from_async(&*y)?];
        later.iter().for_each(assert_pending);
        play_store(y.address(), 7)?;
        held.release();
        assert_eq!(y.to_vec()?, [7]);
        later.iter().try_for_each(hsa::Completion::wait)?;
    }
    Ok(())
}

fn a_pointer_that_is_only_read_is_not() -> Outcome {
    let (queue, x) = (queue(), gpu().upload(&[3u32])?);
    let _gate = hold(&queue);
    for name in ["declared", "proven"] {
        submit(single(&queue, &hip(name)).arg(&x))?;
    }
    let mut copied = gpu().zeroed(1)?;
    Ok(copied.copy_from_async(&x)?.wait_timeout(PATIENCE)?)
}

fn shared_writes_do_not_overlap() -> Outcome {
    let queue = gpu().queue().overlap(true).build()?;
    let (mut recording, kernels) = (
        Recording::new(),
        ["declared", "declared", "bump", "declared", "declared"].map(hip),
    );
    let y = recording.keep(gpu().zeroed::<u32>(1)?);
    for kernel in &kernels {
        single(&queue, kernel)
            .arg(y.read())
            .record(&mut recording)?;
    }
    let log = simulator().record(Scope::queue(queue.as_raw()));
    for kernel in &kernels {
        submit(single(&queue, kernel).arg(recording.get(y)?))?;
    }
    replay(&queue, &mut recording)?.wait()?;
    let bits = in_order(&log);
    assert_eq!([&bits[1..5], &bits[6..]], [[false, true, true, false]; 2]);
    Ok(())
}

fn a_launch_that_may_spin_on_the_host_holds_up_no_other_work() -> Outcome {
    let (queue, in_value, flag) = (queue(), hip("in_value"), gpu().host_zeroed::<u32>(1)?);
    let (mut earlier, mut later) = (gpu().zeroed(1)?, gpu().zeroed::<u32>(1)?);
    let gate = simulator().hold(Scope::kernel(in_value.name()));
    nothing(&queue)?;
    store(&queue, &mut earlier)?;
    let view = [1, flag.address().get()];
    submit(single(&queue, &in_value).arg(view).writes(&mut later))?;
    let mut copies = [gpu().host_zeroed(1)?, gpu().host_zeroed(1)?];
    let blocked = copies[0].copy_from_async(&later)?;
    copies[1]
        .copy_from_async(&earlier)?
        .wait_timeout(PATIENCE)?;
    assert_pending(&blocked);
    drop(gate);
    Ok(blocked.wait()?)
}

/// Whether the last of some equal launches acquires at system scope. Only a signal is waited for in
/// between, which tells the queue nothing.
fn acquires<'a, A: Arguments>(queue: &hsa::Queue, launch: impl Fn() -> Launch<'a, A>) -> bool {
    is_last_acquiring(queue, || submit(launch()).map(drop))
}

fn is_last_acquiring(queue: &hsa::Queue, mut work: impl FnMut() -> hsa::Result<()>) -> bool {
    let log = simulator().record(Scope::queue(queue.as_raw()));
    for _ in 0..3 {
        work().unwrap();
        Signal::new(0)
            .unwrap()
            .wait(hsa::Condition::Equal(0))
            .unwrap();
    }
    queue.synchronize().unwrap();
    log.dispatches().pop().unwrap().packet.header >> 9 & 3 == 2
}

fn a_launch_acquires_if_a_pointer_could_lead_to_the_host() -> Outcome {
    let [value, buffer, table, variable, declared] = [
        "in_value",
        "in_buffer",
        "in_table",
        "in_variable",
        "declared",
    ]
    .map(hip);
    let (q, views, numbers) = (&queue(), gpu().zeroed::<u64>(2)?, gpu().zeroed::<u32>(1)?);
    let (mut host, pinned) = (gpu().host_zeroed::<u32>(2)?, gpu().pin(vec![0u32])?);
    let mut recording = Recording::new();
    let kept = recording.keep(gpu().zeroed::<u64>(2)?);
    for _ in 0..2 {
        single(q, &buffer).arg(kept.read()).record(&mut recording)?;
    }
    let mut may_hide_pointers = || {
        [
            acquires(q, || single(q, &buffer).arg(&views)),
            acquires(q, || single(q, &variable)),
            is_last_acquiring(q, || replay(q, &mut recording).map(drop)),
        ]
    };

    let (own, unseen) = (
        numbers.address().get(),
        host.as_slice()?.as_ptr().addr() as u64,
    );
    assert!(!acquires(q, || single(q, &value).arg([1u64 << 33, 0])));
    assert!(!acquires(q, || single(q, &value)
        .arg([1, own])
        .reads(&numbers)));
    assert!(acquires(q, || single(q, &value)
        .arg([1, unseen])
        .reads(&numbers)));
    let block = [1, unseen];
    assert!(acquires(q, || single(q, &value).packed(bytemuck::bytes_of(&block))));
    assert!(acquires(q, || single(q, &table).arg(&views)));
    assert!(!acquires(q, || single(q, &declared).arg(&host)));
    assert_eq!(may_hide_pointers(), [false; 3]);

    assert!(is_last_acquiring(q, || {
        host.as_mut_slice()?[0] += 1;
        submit(single(q, &buffer).arg(&views)).map(drop)
    }));

    host.slice(1..)?.address();
    let rest = host.split_off(1)?;
    drop(host);
    assert_eq!(may_hide_pointers(), [true; 3]);
    assert!(acquires(q, || single(q, &declared).arg(&rest)));
    assert!(!acquires(q, || single(q, &declared).arg(&pinned)));
    assert!(!acquires(q, || single(q, &declared).arg(&numbers)));
    drop(rest);
    assert_eq!(may_hide_pointers(), [false; 3]);

    let mut recording = Recording::new();
    for _ in 0..2 {
        single(q, &value).arg([0u64; 2]).record(&mut recording)?;
    }
    assert!(!is_last_acquiring(q, || replay(q, &mut recording).map(drop)));
    recording.set_arg(1, 0, [1, unseen])?;
    assert!(is_last_acquiring(q, || replay(q, &mut recording).map(drop)));
    Ok(())
}
