//! Compute queues.

use std::ptr::null_mut;
use std::time::Duration;

use hsa_sys::*;
use kfd_sim_control::{BarrierKind, DispatchPacket, Error, QueueError, Recorder, Scope};

use crate::kernel::Kernel;
use crate::machine::{allocate, contents, gpu, out, signal, simulator, value, wait};
use crate::queue::Queue;

/// Returns once the engine has looked at every queue, and run whatever could run.
fn settle() {
    let queue = Queue::new(gpu());
    for _ in 0..2 {
        wait(queue.barrier(HSA_PACKET_TYPE_BARRIER_AND.0, &[]));
    }
}

#[test]
fn a_dispatch_is_recorded_with_its_name_packet_and_arguments() {
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "recorded"));
    let buffer = allocate(gpu(), 256);
    let scopes = [
        queue.scope(),
        Scope::kernel("recorded.kd"),
        Scope::kernel_object(kernel.object),
        Scope::memory(buffer as u64, 256),
    ];
    let logs = scopes.map(|scope| simulator().record(scope));
    let other = simulator().record(Scope::kernel("record"));
    let packet = kernel.packet(buffer, 7);
    wait(queue.dispatch(packet));

    assert_eq!(other.count(), 0);
    for log in logs {
        let [dispatch] = &log.dispatches()[..] else {
            panic!("{:?}", log.work());
        };
        assert_eq!((&*dispatch.kernel, dispatch.packet), ("recorded", packet));
        assert_eq!(dispatch.argument(0), Some(buffer as u64));
        assert_eq!(dispatch.argument(8), Some(7_u32));
        assert_eq!(dispatch.argument::<u64>(dispatch.arguments.len() - 4), None);
    }
}

#[test]
fn a_kernel_loaded_in_the_place_of_another_has_its_own_name() {
    let queue = Queue::new(gpu());
    let log = simulator().record(queue.scope());
    for name in ["first", "later"] {
        let kernel = Kernel::load(gpu(), name);
        wait(queue.dispatch(kernel.packet(null_mut(), 0)));
        check!(hsa_executable_destroy(kernel.executable));
        assert_eq!(log.dispatches().pop().unwrap().kernel, name);
    }
}

#[test]
fn the_ring_wraps_and_a_recorder_keeps_only_the_latest() {
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "many"));
    let log = simulator().record(queue.scope());
    let (count, mut packet) = (5000, kernel.packet(null_mut(), 0));
    let done = signal(count.into());
    packet.completion_signal = done.handle;
    for items in 1..=count {
        packet.grid_size[0] = items;
        queue.dispatch(packet);
    }
    wait(done);
    assert_eq!(log.count(), count.into());
    let kept = log.dispatches().into_iter();
    let oldest = count + 1 - Recorder::CAPACITY as u32;
    assert!(kept.map(|each| each.packet.grid_size[0]).eq(oldest..=count));
}

#[test]
fn a_held_dispatch_finishes_only_when_released() {
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "held"));
    let buffer = allocate(gpu(), 4);
    let gate = simulator().hold(queue.scope());
    let [first, second] = [1, 2].map(|n| queue.dispatch(kernel.packet(buffer, n)));

    let held = gate.next().unwrap();
    assert_eq!(held.dispatch().unwrap().argument(8), Some(1_u32));
    let brief = Duration::from_millis(5);
    assert_eq!(
        gate.next_within(brief).err(),
        Some(Error::NothingArrived(brief))
    );
    drop(gate);
    settle();
    assert_eq!([first, second].map(value), [1, 1]);

    // SAFETY: the buffer is the held kernel's to write.
    unsafe { simulator().write(buffer as u64, b"done") }.unwrap();
    held.release();
    wait(second);
    assert_eq!((value(first), contents(buffer, 4)), (0, b"done".into()));
}

#[test]
fn barriers_wait_for_all_for_any_or_for_a_value() {
    let [a, b] = [signal(1), signal(1)];
    let queues = [(); 3].map(|()| Queue::new(gpu()));
    let logs = queues
        .each_ref()
        .map(|queue| simulator().record(queue.scope()));
    let (barrier_value, at_least) = (2 << 16, HSA_SIGNAL_CONDITION_GTE.0.into());
    let done = [
        queues[0].barrier(HSA_PACKET_TYPE_BARRIER_AND.0, &[a.handle, 0, b.handle]),
        queues[1].barrier(HSA_PACKET_TYPE_BARRIER_OR.0, &[a.handle, 0, b.handle]),
        queues[2].barrier(barrier_value, &[b.handle, 4, 0xf, at_least]),
    ];
    for (changed, to, expected) in [
        (b, 0x11, [1, 1, 1]),
        (b, 0, [1, 0, 1]),
        (b, 5, [1, 0, 0]),
        // The AND barrier has seen `b` at zero, which is enough.
        (a, 0, [0, 0, 0]),
    ] {
        call!(hsa_signal_store_screlease(changed, to));
        settle();
        assert_eq!(done.map(value), expected);
    }
    let kinds = logs.map(|log| log.barriers()[0].kind);
    assert_eq!(
        kinds,
        [BarrierKind::And, BarrierKind::Or, BarrierKind::Value]
    );
}

#[test]
fn the_runtime_is_asked_for_scratch() {
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "spills"));
    let granted = || {
        // SAFETY: the queue is an idle `amd_queue_t`.
        unsafe { (*queue.raw.cast::<amd_queue_t>()).scratch_wave64_lane_byte_size }
    };
    assert_eq!(granted(), 0);
    for bytes in [64, 4096, 16 << 10, 32 << 10] {
        let mut packet = kernel.packet(null_mut(), 0);
        packet.private_segment_size = bytes;
        wait(queue.dispatch(packet));
        assert!(2 * granted() >= bytes);
    }
}

#[test]
fn timestamps_span_the_time_that_a_dispatch_was_held() {
    let now = || {
        let mut ticks = 0_u64;
        check!(hsa_system_get_info(
            HSA_SYSTEM_INFO_TIMESTAMP,
            out(&mut ticks)
        ));
        ticks
    };
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "timed"));
    check!(hsa_amd_profiling_set_profiler_enabled(queue.raw, 1));
    let gate = simulator().hold(queue.scope());
    let pause = || std::thread::sleep(Duration::from_millis(2));
    let before = now();
    pause();
    let done = queue.dispatch(kernel.packet(null_mut(), 0));
    let held = gate.next().unwrap();
    pause();
    let during = now();
    pause();
    held.release();
    wait(done);
    pause();

    let mut time = hsa_amd_profiling_dispatch_time_t::default();
    check!(hsa_amd_profiling_get_dispatch_time(gpu(), done, &mut time));
    let moments = [before, time.start, during, time.end, now()];
    assert!(moments.is_sorted(), "{moments:?}");
}

#[test]
fn bad_packets_reach_the_error_callback() {
    let kernel = Kernel::load(gpu(), "malformed");
    type Spoil = fn(&mut DispatchPacket);
    let cases: [(Spoil, _); 5] = [
        (|p| p.setup = 0, HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS),
        (
            |p| p.group_segment_size = 65537,
            HSA_STATUS_ERROR_INVALID_ALLOCATION,
        ),
        (
            |p| p.kernel_object = 0,
            HSA_STATUS_ERROR_INVALID_CODE_OBJECT,
        ),
        (|p| p.header = 9, HSA_STATUS_ERROR_INVALID_PACKET_FORMAT),
        (
            |p| p.workgroup_size[1] = 17,
            HSA_STATUS_ERROR_INVALID_ARGUMENT,
        ),
    ];
    for (spoil, status) in cases {
        let (queue, mut packet) = (Queue::new(gpu()), kernel.packet(null_mut(), 0));
        spoil(&mut packet);
        let done = queue.dispatch(packet);
        assert_eq!((queue.wait_for_error(), value(done)), (status, 1));
        check!(hsa_queue_destroy(queue.raw));
    }
}

#[test]
fn a_held_dispatch_can_be_failed_after_its_gate_is_gone() {
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "doomed"));
    let gate = simulator().hold(queue.scope());
    let done = queue.dispatch(kernel.packet(null_mut(), 0));
    let held = gate.next().unwrap();
    drop(gate);
    held.fail(QueueError::IllegalInstruction);
    assert_eq!(queue.wait_for_error(), HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
    assert_eq!(value(done), 1);
}

#[test]
fn a_skipped_kernel_completes_and_writes_nothing() {
    let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "idle"));
    let buffer = allocate(gpu(), 256);
    wait(queue.dispatch(kernel.packet(buffer, 7)));
    assert_eq!(contents(buffer, 256), [0; 256]);
}
