//! Memory faults. The runtime reports only one, so each needs a process.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

use hsa_sys::*;

use crate::copies::copy_async;
use crate::kernel::Kernel;
use crate::machine::{AGENTS, allocate, cpu, gpu, shared, simulator, value, wait};
use crate::process::{eventually, is_rocr_6_4_or_later, isolated};
use crate::queue::Queue;

/// Large enough for an allocation of its own.
const BLOCK: usize = 2 << 20;

static FAULT: OnceLock<(hsa_agent_t, u64)> = OnceLock::new();

unsafe extern "C" fn note_fault(event: *const hsa_amd_event_t, _: *mut c_void) -> hsa_status_t {
    // SAFETY: the simulator raises no system event but a memory fault.
    let fault = unsafe { (*event).__bindgen_anon_1.memory_fault };
    FAULT.get_or_init(|| (fault.agent, fault.virtual_address));
    HSA_STATUS_SUCCESS
}

/// Checks that the work which `submit` starts on the last GPU faults at the address that it
/// returns, and never completes.
fn expect_fault(submit: impl FnOnce(&Queue, Kernel) -> (hsa_signal_t, u64)) {
    let gpu = *AGENTS.last().unwrap();
    check!(hsa_amd_register_system_event_handler(
        Some(note_fault),
        null_mut()
    ));
    let (done, address) = submit(&Queue::new(gpu), Kernel::load(gpu, "faulty"));
    assert_eq!(eventually(|| FAULT.get().copied()), (gpu, address));
    assert_eq!(value(done), 1);
}

#[test]
fn a_test_can_raise_a_fault() {
    isolated(&[&[]], || {
        expect_fault(|queue, kernel| {
            let gate = simulator().hold(queue.scope());
            let done = queue.dispatch(kernel.packet(null_mut(), 0));
            gate.next().unwrap().fault(0x1234_5000);
            (done, 0x1234_5000)
        });
    });
}

#[test]
fn an_argument_freed_in_flight() {
    let stderr = isolated(&[&[("KFD_SIM_ALLOW", "bounds")]], || {
        expect_fault(|queue, kernel| {
            let buffer = allocate(gpu(), 3 * BLOCK);
            let gate = simulator().hold(queue.scope());
            let done = queue.dispatch(kernel.packet(buffer, 0));
            let held = gate.next().unwrap();
            check!(hsa_amd_memory_pool_free(buffer));
            held.release();
            (done, buffer as u64)
        });
    });
    // The runtime unmaps the buffer and then frees it. The engine may look in between, so the
    // message can give either cause.
    assert!(stderr.is_none_or(|text| text.contains("memory fault at")));
}

#[test]
fn an_argument_on_another_gpu() {
    let stderr = isolated(&[&[("KFD_SIM_GPUS", "gfx1030,gfx90a")]], || {
        expect_fault(|queue, kernel| {
            let buffer = allocate(gpu(), BLOCK);
            (queue.dispatch(kernel.packet(buffer, 0)), buffer as u64)
        });
    });
    assert!(stderr.is_none_or(|text| text.contains("not given access")));
}

#[test]
fn an_argument_in_ordinary_host_memory() {
    let stderr = isolated(&[&[]], || {
        expect_fault(|queue, kernel| {
            let heap = vec![0_u8; 256].leak().as_mut_ptr().cast();
            (queue.dispatch(kernel.packet(heap, 0)), heap as u64)
        });
    });
    assert!(stderr.is_none_or(|text| text.contains("freed, or never given to the driver")));
}

#[test]
fn an_argument_segment_without_access() {
    isolated(&[&[]], || {
        expect_fault(|queue, kernel| {
            let mut packet = kernel.packet(null_mut(), 0);
            packet.kernarg_address = allocate(cpu(), BLOCK) as u64;
            (queue.dispatch(packet), packet.kernarg_address)
        });
    });
}

#[test]
fn code_that_was_unloaded() {
    isolated(&[&[("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1")]], || {
        expect_fault(|queue, kernel| {
            let packet = kernel.packet(null_mut(), 0);
            check!(hsa_executable_destroy(kernel.executable));
            (queue.dispatch(packet), kernel.object)
        });
    });
}

#[test]
fn a_dependency_that_is_no_signal() {
    isolated(&[&[]], || {
        let barrier = HSA_PACKET_TYPE_BARRIER_AND.0;
        expect_fault(|queue, _| (queue.barrier(barrier, &[0x4000]), 0x4008));
    });
}

#[test]
fn a_copy_whose_target_is_freed_in_flight() {
    isolated(&[&[("KFD_SIM_ALLOW", "bounds")]], || {
        expect_fault(|_, _| {
            let (host, device) = (shared(&[1; 64]), allocate(gpu(), 3 * BLOCK));
            let gate = simulator().hold(kfd_sim_control::Scope::memory(device as u64, 64));
            let done = copy_async((host, cpu()), (device, gpu()), 64, None);
            let held = gate.next().unwrap();
            check!(hsa_amd_memory_pool_free(device));
            held.release();
            (done, device as u64)
        });
    });
}

/// Before 6.4 the runtime makes all memory executable.
#[test]
fn kernargs_that_are_not_executable() {
    isolated(&[&[("KFD_SIM_KERNARGS", "executable")]], || {
        if !is_rocr_6_4_or_later() {
            let packet = Kernel::load(gpu(), "fine").packet(null_mut(), 0);
            return wait(Queue::new(gpu()).dispatch(packet));
        }
        expect_fault(|queue, kernel| {
            let packet = kernel.packet(null_mut(), 0);
            (queue.dispatch(packet), packet.kernarg_address)
        });
    });
}
