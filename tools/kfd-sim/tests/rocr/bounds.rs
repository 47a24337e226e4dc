//! The true sizes of allocations, as copies and fills show them, and how little else shows.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use hsa_sys::*;
use kfd_sim_control::Scope;

use crate::copies::copy_async;
use crate::machine::{self, allocate, cpu, gpu, out, shared, simulator};
use crate::process::{is_rocr_5, isolated};

/// Sizes that end within a page, with one, and with a block.
const SIZES: [usize; 5] = [1000, 4095, 4096, 3 << 20, 2 << 20];

/// Copies bytes from a place, and returns the report if that is a mistake.
fn read((place, owner): (*mut c_void, hsa_agent_t), offset: isize, len: usize) -> Option<String> {
    let to = allocate(gpu(), len);
    let mistakes = simulator().expect_mistakes(Scope::memory(to as u64, 1));
    let done = copy_async(
        (place.wrapping_byte_offset(offset), owner),
        (to, gpu()),
        len,
        None,
    );
    machine::wait(done);
    let found = mistakes
        .take()
        .pop()
        .inspect(|it| assert_eq!(it.check, "bounds"));
    found.map(|it| it.report)
}

#[track_caller]
fn assert_exact(place: (*mut c_void, hsa_agent_t), len: usize) {
    assert_eq!(
        [read(place, 0, 1), read(place, len as isize - 1, 1)],
        [None, None]
    );
    for (offset, count, words) in [
        (len as isize - 1, 2, "reads 1 byte past the end"),
        (len as isize, 1, "reads 1 byte past the end"),
        (-1, 1, "reads 1 byte before the start"),
    ] {
        let report = read(place, offset, count).unwrap_or_default();
        let has_size = report.contains(&format!("has {len} bytes"));
        assert!(
            report.contains(words) && has_size,
            "{offset} of {len}: {report}"
        );
    }
}

fn pointer_info(address: *mut c_void) -> hsa_amd_pointer_info_t {
    let mut info = hsa_amd_pointer_info_t {
        size: size_of::<hsa_amd_pointer_info_t>() as u32,
        ..Default::default()
    };
    check!(hsa_amd_pointer_info(
        address,
        &mut info,
        None,
        ptr::null_mut(),
        ptr::null_mut()
    ));
    info
}

#[test]
fn a_copy_that_strays_by_one_byte_is_a_mistake_and_the_next_one_runs() {
    isolated(
        &[
            &[],
            &[("KFD_SIM_ATOMICS", "off")],
            &[("HSA_ENABLE_SDMA", "0")],
        ],
        || {
            for len in SIZES {
                let [_, device, _] = [(); 3].map(|()| allocate(gpu(), len));
                assert_exact((device, gpu()), len);
                let [_, host, _] = [(); 3].map(|()| shared(&vec![0; len]));
                assert_exact((host, cpu()), len);
            }
            let (bytes, mut locked) = (vec![0_u8; 10_000].leak(), ptr::null_mut());
            check!(hsa_amd_memory_lock(
                out(&mut bytes[1]),
                5000,
                ptr::null_mut(),
                0,
                &mut locked
            ));
            assert_exact((locked, cpu()), 5000);
        },
    );
}

#[test]
fn an_import_has_its_exporters_size() {
    isolated(&[&[]], || {
        let [_, exported, _] = [(); 3].map(|()| allocate(gpu(), 8192));
        let (mut handle, mut imported) = (Default::default(), ptr::null_mut());
        check!(hsa_amd_ipc_memory_create(exported, 8192, &mut handle));
        check!(hsa_amd_ipc_memory_attach(
            &handle,
            8192,
            1,
            &gpu(),
            &mut imported
        ));
        assert_exact((imported, gpu()), 8192);
        assert_exact((exported, gpu()), 8192);
    });
}

#[test]
fn sizes_are_known_after_a_restart() {
    isolated(&[&[]], || {
        check!(hsa_init());
        let pool = machine::pool_with(
            machine::agents()[1],
            HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
        );
        check!(hsa_memory_free(machine::allocate_in(pool, 4096)));
        machine::allocate_in(pool, 100);
        check!(hsa_shut_down());
        assert_exact((allocate(gpu(), 4096), gpu()), 4096);
    });
}

#[test]
fn freed_memory_is_not_handed_out_again_and_looks_freed() {
    isolated(&[&[]], || {
        for (len, owner) in [(4096, gpu()), (2 << 20, gpu()), (100, cpu())] {
            let memory = allocate(owner, len);
            assert_eq!(machine::share_with_gpus(memory), HSA_STATUS_SUCCESS);
            check!(hsa_amd_memory_pool_free(memory));
            assert_ne!(allocate(owner, len), memory);
            assert_eq!(pointer_info(memory).type_, HSA_EXT_POINTER_TYPE_UNKNOWN);
            assert_ne!(call!(hsa_memory_free(memory)), HSA_STATUS_SUCCESS);
            assert!(read((memory, owner), 0, 1).unwrap().contains("was freed"));
        }
    });
}

#[test]
fn blocking_copies_and_fills_return_an_error() {
    isolated(&[&[]], || {
        let (mistakes, freed) = (
            simulator().expect_mistakes(Scope::all()),
            allocate(gpu(), 64),
        );
        let (live, host) = (allocate(gpu(), 64), shared(&[0; 64]));
        check!(hsa_memory_free(freed));
        for (memory, count) in [(freed, 1), (live, 0)] {
            let calls: [&dyn Fn() -> hsa_status_t; 3] = [
                &|| call!(hsa_memory_copy(host, memory, 64)),
                &|| call!(hsa_memory_copy(memory, allocate(gpu(), 64), 64)),
                &|| call!(hsa_amd_memory_fill(memory, 0, 16)),
            ];
            for call in calls {
                assert_eq!(call() == HSA_STATUS_SUCCESS, count == 0);
                assert_eq!(mistakes.take().len(), count);
            }
        }
    });
}

/// The unchecked run shows that these are ROCr's own answers.
#[test]
fn a_program_sees_no_red_zone_and_no_quarantine() {
    static WAS_TOLD: AtomicBool = AtomicBool::new(false);
    unsafe extern "C" fn tell(_: *mut c_void, _: *mut c_void) {
        WAS_TOLD.store(true, Ordering::Relaxed);
    }
    let small = ("KFD_SIM_VRAM_MIB", "256");
    isolated(&[&[small], &[small, ("KFD_SIM_ALLOW", "all")]], || {
        for len in SIZES {
            let (memory, mut handle) = (allocate(gpu(), len), Default::default());
            let (info, paged) = (pointer_info(memory), len.next_multiple_of(4096));
            let size = if is_rocr_5() { paged } else { len };
            assert_eq!((info.agentBaseAddress, info.sizeInBytes), (memory, size));
            assert!(memory.addr().is_multiple_of(4096));
            let beyond = pointer_info(memory.wrapping_byte_add(paged));
            let is_ours = (beyond.agentBaseAddress, beyond.sizeInBytes) == (memory, size);
            assert!(beyond.type_ == HSA_EXT_POINTER_TYPE_UNKNOWN || !is_ours);
            let too_long = call!(hsa_amd_ipc_memory_create(memory, paged + 4096, &mut handle));
            assert_ne!(too_long, HSA_STATUS_SUCCESS);
            check!(hsa_amd_ipc_memory_create(memory, size, &mut handle));
        }
        assert_eq!(std::env::var_os("HSA_TOOLS_LIB"), None);

        let watched = allocate(gpu(), 64);
        check!(hsa_amd_register_deallocation_callback(
            watched,
            Some(tell),
            ptr::null_mut()
        ));
        check!(hsa_memory_free(watched));
        assert!(WAS_TOLD.load(Ordering::Relaxed));

        // Only the freed memory leaves room for the second.
        check!(hsa_memory_free(allocate(gpu(), 32 << 20)));
        allocate(gpu(), 224 << 20);
    });
}
