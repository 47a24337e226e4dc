//! Copy engines, and the runtime's copy and fill kernels.

use std::ffi::c_void;
use std::ptr;

use hsa_sys::*;
use kfd_sim_control::{Error, MemoryKind, Scope};

use crate::machine::{
    AGENTS, allocate, contents, cpu, gpu, shared, signal, simulator, value, wait,
};
use crate::process::isolated;

pub fn pattern(len: usize) -> Vec<u8> {
    (0..=250).collect::<Vec<u8>>().repeat(len / 251 + 1)[..len].into()
}

pub fn copy_async(
    (source, from): (*mut c_void, hsa_agent_t),
    (destination, to): (*mut c_void, hsa_agent_t),
    len: usize,
    after: Option<&hsa_signal_t>,
) -> hsa_signal_t {
    let (count, after) = after.map_or((0, ptr::null()), |one| (1, ptr::from_ref(one)));
    let done = signal(1);
    check!(hsa_amd_memory_async_copy(
        destination,
        to,
        source,
        from,
        len,
        count,
        after,
        done
    ));
    done
}

/// Takes bytes through both kinds of copy kernel, the copy engine and unregistered host memory.
pub fn round_trip(gpu: hsa_agent_t, len: usize) {
    let (sent, mut received) = (pattern(len), vec![0_u8; len]);
    let [first, aligned, odd] = [(); 3].map(|()| allocate(gpu, len + 1));
    let odd = odd.wrapping_byte_add(1);
    check!(hsa_memory_copy(first, sent.as_ptr().cast(), len));
    check!(hsa_memory_copy(aligned, first, len));
    check!(hsa_memory_copy(odd, aligned, len));
    check!(hsa_memory_copy(received.as_mut_ptr().cast(), odd, len));
    assert!(received == sent, "{len} bytes");
}

#[test]
fn bytes_survive_every_kind_of_copy() {
    for len in [1, 4099, (5 << 20) + 3] {
        round_trip(gpu(), len);
    }
}

#[test]
fn a_fill_writes_its_range_and_no_more() {
    let buffer = shared(&[0; 4096]);
    let device = allocate(gpu(), 4096);
    check!(hsa_memory_copy(device, buffer, 4096));
    let log = simulator().record(Scope::memory(device as u64, 4096));
    check!(hsa_amd_memory_fill(device.byte_add(4), 0x0403_0201, 1001));

    let expected = [&[0; 4], &[1, 2, 3, 4].repeat(1001)[..], &[0; 88]].concat();
    assert_eq!(contents(device, 4096), expected);
    let fill = &log.transfers()[0];
    assert_eq!((fill.source, fill.len), (None, 4004));
}

#[test]
fn a_copy_waits_for_its_dependency_and_can_be_held_and_timed() {
    isolated(&[&[]], || {
        let (host, device) = (shared(&pattern(64)), allocate(gpu(), 64));
        check!(hsa_amd_profiling_async_copy_enable(true));
        let gate = simulator().hold(Scope::memory(device as u64, 64));
        let start = signal(1);
        let done = copy_async((host, cpu()), (device, gpu()), 64, Some(&start));
        assert!(
            gate.next_within(std::time::Duration::from_millis(20))
                .is_err()
        );

        call!(hsa_signal_store_screlease(start, 0));
        let held = gate.next().unwrap();
        assert_eq!((value(done), contents(device, 64)), (1, vec![0; 64]));
        held.release();
        wait(done);
        assert_eq!(contents(device, 64), pattern(64));

        let mut time = hsa_amd_profiling_async_copy_time_t::default();
        check!(hsa_amd_profiling_get_async_copy_time(done, &mut time));
        assert!(0 < time.start && time.start < time.end);
    });
}

#[test]
fn the_copy_ring_wraps() {
    isolated(&[&[]], || {
        let (count, done) = (20_000, signal(20_000));
        let (host, device) = (shared(&pattern(count)), allocate(gpu(), count));
        for at in 0..count {
            let [to, from] = [device, host].map(|base| base.wrapping_byte_add(at));
            check!(hsa_amd_memory_async_copy(
                to,
                gpu(),
                from,
                cpu(),
                1,
                0,
                ptr::null(),
                done
            ));
        }
        wait(done);
        assert!(contents(device, count) == pattern(count));
    });
}

#[test]
fn a_rectangle_is_copied_row_by_row() {
    let surface = |base, pitch, slice| hsa_pitched_ptr_t { base, pitch, slice };
    let dim = |x, y, z| hsa_dim3_t { x, y, z };
    let source = surface(shared(&pattern(1024)), 32, 256);
    let target = surface(allocate(gpu(), 48), 8, 24);
    let (from, to, extent, done) = (dim(4, 2, 1), dim(0, 0, 0), dim(8, 3, 2), signal(1));
    let (direction, none) = (hsaHostToDevice, ptr::null());
    check!(hsa_amd_memory_async_copy_rect(
        &target,
        &to,
        &source,
        &from,
        &extent,
        gpu(),
        direction,
        0,
        none,
        done
    ));
    wait(done);
    let rows = [324, 356, 388, 580, 612, 644].map(|start| pattern(1024)[start..][..8].to_vec());
    assert_eq!(contents(target.base, 48), rows.concat());
}

#[test]
fn locked_memory_has_a_second_address_until_it_is_unlocked() {
    isolated(&[&[]], || {
        let (mut bytes, mut alias) = (pattern(10_000), ptr::null_mut());
        let (host, device) = (bytes.as_mut_ptr().cast(), allocate(AGENTS[1], 10_000));
        check!(hsa_amd_memory_lock(
            host,
            10_000,
            ptr::null_mut(),
            0,
            &mut alias
        ));
        assert_ne!(alias, host);
        let allocation = simulator().allocation(alias as u64).unwrap();
        assert_eq!(allocation.kind, MemoryKind::Host);
        assert!(allocation.is_mapped_on(0) && !allocation.is_mapped_on(1));
        wait(copy_async((alias, cpu()), (device, gpu()), 10_000, None));
        assert!(contents(device, 10_000) == bytes);

        check!(hsa_amd_memory_unlock(host));
        let address = alias as u64;
        // SAFETY: nothing is at the address any more.
        let read = unsafe { simulator().read(address, &mut [0]) };
        assert_eq!(read, Err(Error::NotAllocated { address, len: 1 }));
    });
}
