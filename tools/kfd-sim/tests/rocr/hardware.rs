//! Where the real driver and GPUs are stricter than plain memory would be.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::time::Duration;
use std::{env, io, thread};

use hsa_sys::*;
use kfd_sim_control::QueueError;

use crate::kernel::Kernel;
use crate::machine::{allocate, gpu, pool, signal, simulator, wait};
use crate::process::{eventually, is_rocr_5, is_rocr_6_4_or_later, isolated};
use crate::queue::Queue;

/// This goes straight to the driver, since Debian's ROCr 7.2 aborts when it is refused a queue.
#[test]
fn each_gpu_has_a_limit_on_queues_of_both_formats() {
    const CREATE_QUEUE: u64 = 0xc058_4b02;
    const DESTROY_QUEUE: u64 = 0xc008_4b03;
    isolated(&[&[("KFD_SIM_GPUS", "gfx1030,gfx942")]], || {
        let device = File::open("/dev/kfd").unwrap();
        let request = |number, mut words: [u32; 22]| {
            // SAFETY: the words have the size of the larger request, and no doorbell is ever rung.
            match unsafe { libc::ioctl(device.as_raw_fd(), number, &mut words) } {
                0 => Ok(words),
                _ => Err(io::Error::last_os_error().raw_os_error()),
            }
        };
        for (gpu_id, limit) in [(1000, 127), (1001, 255)] {
            let create = |format| {
                let mut words = [0; 22];
                words[8..11].copy_from_slice(&[4096, gpu_id, format]);
                request(CREATE_QUEUE, words).map(|answer| answer[13])
            };
            let ids = Vec::from_iter((0..limit).map(|index| create(1 + index % 2).unwrap()));
            assert_eq!(create(2), Err(Some(libc::ENOSPC)));
            request(DESTROY_QUEUE, [ids[0]; 22]).unwrap();
            create(2).unwrap();
        }
    });
}

#[test]
fn an_error_arrives_and_other_queues_go_on_when_the_runtime_may_dump_a_core() {
    isolated(&[&[("KFD_SIM_GPUS", "gfx90a")]], || {
        let folder = tempfile::tempdir().unwrap();
        env::set_current_dir(&folder).unwrap();
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: both calls take a `rlimit`.
        unsafe {
            libc::getrlimit(libc::RLIMIT_CORE, &mut limit);
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_CORE, &limit);
        }
        let ([failing, other], kernel) = ([gpu(); 2].map(Queue::new), Kernel::load(gpu(), "trap"));
        let gate = simulator().hold(failing.scope());
        failing.dispatch(kernel.packet(null_mut(), 0));
        gate.next().unwrap().fail(QueueError::Trap);
        assert_eq!(failing.wait_for_error(), HSA_STATUS_ERROR_EXCEPTION);
        wait(other.dispatch(kernel.packet(null_mut(), 0)));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    });
}

/// ROCr before 6.4 takes no scratch back, and so does not wait.
#[test]
fn on_mi300_a_failed_allocation_waits_for_kernels_that_use_scratch() {
    let gpus = if is_rocr_5() { "gfx90a" } else { "gfx942" };
    let machine = [("KFD_SIM_GPUS", gpus), ("KFD_SIM_VRAM_MIB", "256")];
    isolated(&[&machine], || {
        let (queue, kernel) = (Queue::new(gpu()), Kernel::load(gpu(), "spills"));
        let mut packet = kernel.packet(null_mut(), 0);
        packet.private_segment_size = 64;
        let gate = simulator().hold(queue.scope());
        let (done, held) = (queue.dispatch(packet), gate.next().unwrap());
        allocate(gpu(), 200 << 20);
        let refusal = thread::spawn(|| {
            call!(hsa_amd_memory_pool_allocate(
                pool(gpu()),
                100 << 20,
                0,
                &mut null_mut()
            ))
        });
        if is_rocr_6_4_or_later() {
            thread::sleep(Duration::from_millis(50));
            assert!(!refusal.is_finished());
        } else {
            eventually(|| refusal.is_finished().then_some(()));
        }
        drop(gate);
        held.release();
        wait(done);
        assert_eq!(refusal.join().unwrap(), HSA_STATUS_ERROR_OUT_OF_RESOURCES);

        packet.completion_signal = signal(1).handle;
        wait(queue.dispatch(packet));
    });
}

#[test]
fn a_call_that_is_not_simulated_is_named_once() {
    const MONITOR_EVENTS: u64 = 0xc008_4b1f;
    let said = isolated(&[&[]], || {
        gpu();
        let device = File::open("/dev/kfd").unwrap();
        for _ in 0..2 {
            // SAFETY: the request has 8 bytes of arguments.
            let status = unsafe { libc::ioctl(device.as_raw_fd(), MONITOR_EVENTS, &mut 0_u64) };
            assert_eq!(status, -1);
        }
    });
    if let Some(said) = said {
        assert_eq!(
            said,
            "kfd-sim: KFD's request 0x1f is not simulated, and fails\n"
        );
    }
}
