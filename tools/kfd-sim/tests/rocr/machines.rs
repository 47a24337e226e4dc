//! The machines that can be played.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::{env, ptr};

use hsa_sys::*;

use crate::copies::{copy_async, pattern, round_trip};
use crate::kernel::Kernel;
use crate::machine::{
    AGENTS, allocate, contents, gpu, name, pool, share_with_gpus, simulator, wait,
};
use crate::process::{is_rocr_5, isolated};
use crate::queue::Queue;

#[test]
fn every_processor_loads_launches_and_copies_behind_either_bar() {
    let gpus = if is_rocr_5() {
        "gfx1030,gfx90a"
    } else {
        "gfx1030,gfx90a,gfx942,gfx1100"
    };
    let machine = |bar| [("KFD_SIM_GPUS", gpus), ("KFD_SIM_BAR", bar)];
    isolated(&[&machine("large"), &machine("small")], || {
        let names: Vec<_> = AGENTS[1..].iter().copied().map(name).collect();
        assert_eq!(names.join(","), gpus);
        for (index, &gpu) in AGENTS[1..].iter().enumerate() {
            let (queue, kernel) = (Queue::new(gpu), Kernel::load(gpu, "anywhere"));
            let log = simulator().record(queue.scope());
            let buffer = allocate(gpu, 256);
            let mut packet = kernel.packet(buffer, 0);
            packet.private_segment_size = 256;
            wait(queue.dispatch(packet));
            let dispatch = &log.dispatches()[0];
            assert_eq!((dispatch.gpu, &*dispatch.kernel), (index, "anywhere"));
            round_trip(gpu, 4099);

            let large = env::var("KFD_SIM_BAR").unwrap() == "large";
            assert_eq!(cpu_can_read(buffer), large);
            assert_eq!(cpu_can_read(kernel.object as *mut _), large);
        }
    });
}

/// Has the kernel try, which turns a crash into an error.
fn cpu_can_read(memory: *mut libc::c_void) -> bool {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: `write` checks the address itself.
    unsafe { libc::write(std::os::fd::AsRawFd::as_raw_fd(&writer), memory, 1) == 1 }
}

#[test]
fn gpus_reach_each_other_only_with_peer_access() {
    let machine = |peers| [("KFD_SIM_GPUS", "gfx1030,gfx90a"), ("KFD_SIM_PEERS", peers)];
    isolated(&[&machine("on"), &machine("off")], || {
        let (attribute, mut access) = (HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, 0_u32);
        let place = crate::machine::out(&mut access);
        check!(hsa_amd_agent_memory_pool_get_info(
            AGENTS[2],
            pool(gpu()),
            attribute,
            place
        ));
        let possible = access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED.0;
        assert_eq!(possible, env::var("KFD_SIM_PEERS").unwrap() == "on");
        if possible {
            let [from, to] = [1, 2].map(|index| (allocate(AGENTS[index], 64), AGENTS[index]));
            assert_eq!([from.0, to.0].map(share_with_gpus), [HSA_STATUS_SUCCESS; 2]);
            check!(hsa_memory_copy(from.0, pattern(64).as_ptr().cast(), 64));
            wait(copy_async(from, to, 64, None));
            assert_eq!(contents(to.0, 64), pattern(64));
        }
    });
}

#[test]
fn vram_runs_out_and_comes_back() {
    isolated(&[&[("KFD_SIM_VRAM_MIB", "256")]], || {
        let (len, mut second) = (200 << 20, ptr::null_mut());
        let first = allocate(gpu(), len);
        let refused = call!(hsa_amd_memory_pool_allocate(
            pool(gpu()),
            len,
            0,
            &mut second
        ));
        assert_eq!(refused, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
        check!(hsa_amd_memory_pool_free(first));
        check!(hsa_amd_memory_pool_allocate(
            pool(gpu()),
            len,
            0,
            &mut second
        ));
    });
}

#[test]
fn a_machine_can_have_no_gpu() {
    isolated(&[&[("KFD_SIM_GPUS", "none")]], || {
        assert_eq!(AGENTS.len(), 1);
    });
}

#[test]
fn the_device_can_be_missing_or_denied() {
    let machine = |state| [("KFD_SIM_DEVICE", state)];
    isolated(&[&machine("missing"), &machine("denied")], || {
        let (exists, error) = match &*env::var("KFD_SIM_DEVICE").unwrap() {
            "missing" => (false, ErrorKind::NotFound),
            _ => (true, ErrorKind::PermissionDenied),
        };
        assert_eq!(call!(hsa_init()), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
        assert_eq!(File::open("/dev/kfd").unwrap_err().kind(), error);
        assert_eq!(fs::metadata("/dev/kfd").is_ok(), exists);
    });
}

#[test]
fn a_bad_setting_fails_initialisation_and_says_why() {
    let (gpus, kernels) = (("KFD_SIM_GPUS", "gfx9"), ("KFD_SIM_KERNELS", "walk"));
    let stderr = isolated(&[&[gpus], &[kernels]], || {
        assert_eq!(call!(hsa_init()), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    });
    for expected in ["KFD_SIM_GPUS cannot be \"gfx9\"", "walk"] {
        assert!(stderr.as_ref().is_none_or(|text| text.contains(expected)));
    }
}

#[test]
fn the_runtime_can_be_shut_down_and_started_again() {
    isolated(&[&[]], || {
        for _ in 0..3 {
            check!(hsa_init());
            let gpu = crate::machine::agents()[1];
            // After a queue has been made, ROCr 6.1 would lock a mutex that it has freed. It has
            // version 1.4 of AMD's extension.
            let (key, mut minor) = (HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR, 0u16);
            call!(hsa_system_get_info(key, (&raw mut minor).cast()));
            if minor != 4 {
                let queue = Queue::new(gpu);
                assert!(simulator().queue_count() > 0);
                check!(hsa_queue_destroy(queue.raw));
            }
            check!(hsa_shut_down());
            assert_eq!(simulator().queue_count(), 0);
        }
    });
}
