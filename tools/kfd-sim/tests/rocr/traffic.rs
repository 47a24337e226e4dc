//! The counts of what a process asks of its GPUs.

use std::ptr::null_mut;

use hsa_sys::*;

use crate::copies::copy_async;
use crate::kernel::Kernel;
use crate::machine::{allocate, cpu, gpu, shared, simulator, wait};
use crate::process::isolated;
use crate::queue::Queue;

#[test]
fn packets_fences_and_bytes_are_counted() {
    isolated(&[&[]], || {
        let (queue, and) = (Queue::new(gpu()), HSA_PACKET_TYPE_BARRIER_AND.0);
        let before = simulator().traffic();
        for (acquire, release) in [(0, 0), (1, 2), (2, 1), (1, 2)] {
            wait(queue.barrier(and | acquire << 9 | release << 11, &[]));
        }
        let seen = simulator().traffic() - before;
        let counts = [seen.packets, seen.system_acquires, seen.system_releases];
        assert_eq!(counts, [4, 1, 2]);

        let host = (shared(&[0; 4096]), cpu());
        let [first, second] = [(); 2].map(|()| (allocate(gpu(), 4096), gpu()));
        let before = simulator().traffic();
        wait(copy_async(host, first, 4000, None));
        wait(copy_async(first, second, 300, None));
        wait(copy_async(second, host, 20, None));
        check!(hsa_amd_memory_fill(first.0, 0, 2));
        let seen = simulator().traffic() - before;
        assert_eq!([seen.bytes_uploaded, seen.bytes_downloaded], [4000, 20]);
        assert_eq!([seen.bytes_copied, seen.bytes_filled], [4320, 8]);
        assert_eq!(seen.engine_copies, 3);
    });
}

#[test]
fn each_wait_before_more_work_is_a_round_trip() {
    isolated(&[&[]], || {
        let (queues, kernel) = ([gpu(); 2].map(Queue::new), Kernel::load(gpu(), "trip"));
        let trips = |per_wait| {
            let packets = [(); 6].map(|()| kernel.packet(null_mut(), 0));
            let program = || {
                for (batch, queue) in packets.chunks(per_wait).zip(queues.iter().cycle()) {
                    let signals = Vec::from_iter(batch.iter().map(|it| queue.dispatch(*it)));
                    signals.into_iter().for_each(wait);
                }
            };
            simulator().round_trips(program).0
        };
        for (per_wait, expected) in [(1, 6), (2, 3), (6, 1)] {
            let settled = (0..50).map(|_| trips(per_wait)).find(|it| *it <= expected);
            assert_eq!(settled, Some(expected));
        }
    });
}
