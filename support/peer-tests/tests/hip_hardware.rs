//! What HIP and `hsa` each ask of the hardware, for the same job.

mod common;

use std::ffi::{CStr, c_char, c_int};
use std::{env, ptr};

use anyhow::Result;
use comgr::{Build, Source};
use hsa::{Grid, Recording, Runtime};
use kfd_sim_control::{Scope, Simulator};
use peer_tests::{Hip, Size, argument};

use common::printed_with;

const LEN: usize = 64 << 10;
const BYTES: u64 = 4 * LEN as u64;
const LAUNCHES: u32 = 100;
/// `hipMemcpyDefault`, which has HIP work out where each side is.
const INFERRED: u64 = 4;

fn code() -> Result<Vec<u8>> {
    let source = "kernel void count(global uint *words) { *words += 1; }";
    let build = Build::new(Source::opencl("count.cl", source));
    let target = env::var("KFD_SIM_GPUS")?.parse()?;
    Ok(build.target(target).executable()?.into_bytes())
}

/// Packets of both engines, system-scope fences and round trips: the least of a few runs, since the
/// first sets things up and a starved thread can add to any.
fn costs(mut job: impl FnMut() -> Result<()>) -> Result<[u64; 3]> {
    let (simulator, mut least) = (Simulator::attach()?, [u64::MAX; 3]);
    for _ in 0..6 {
        let before = simulator.traffic();
        let (trips, outcome) = simulator.round_trips(&mut job);
        outcome?;
        let seen = simulator.traffic() - before;
        assert!(seen.packets >= LAUNCHES.into());
        let packets = seen.packets + seen.engine_copies;
        let run = [packets, seen.system_acquires + seen.system_releases, trips];
        least = [0, 1, 2].map(|index| least[index].min(run[index]));
    }
    Ok(least)
}

fn hips_costs(is_pinned: bool) -> Result<[u64; 3]> {
    let (hip, mut pageable) = (Hip::open()?, vec![0_u32; LEN]);
    let (device, mut host) = (hip.allocate(BYTES as usize)?, pageable.as_mut_ptr());
    let number = |pointer: *mut u32| pointer.expose_provenance() as u64;
    // SAFETY: the code was just built, each copy is within its buffers, the kernel touches one word,
    // and the host uses its memory only while the stream is idle.
    unsafe {
        let count = hip.load(&code()?, "count")?;
        if is_pinned {
            hip.call("hipHostMalloc", &[number((&raw mut host).cast()), BYTES, 0])?;
        }
        let copy =
            |from, to| hip.call("hipMemcpyAsync", &[to, from, BYTES, INFERRED, hip.stream()]);
        costs(|| {
            host.write(7);
            copy(number(host), device)?;
            for _ in 0..LAUNCHES {
                hip.launch(
                    count,
                    Size::Groups([1; 3]),
                    [1; 3],
                    0,
                    &mut [argument(&device)],
                )?;
            }
            copy(device, number(host))?;
            hip.synchronize()?;
            assert_eq!(host.read(), 7 + LAUNCHES);
            Ok(())
        })
    }
}

fn our_costs(is_pinned: bool) -> Result<[u64; 3]> {
    let gpu = Runtime::get()?.first_gpu()?;
    // SAFETY: the code was just built.
    let count = unsafe { gpu.load(&code()?) }?.kernel("count")?;
    let (queue, mut device) = (gpu.queue().build()?, gpu.zeroed::<u32>(LEN)?);
    let (mut pinned, mut pageable) = (gpu.host_zeroed::<u32>(LEN)?, vec![0_u32; LEN]);
    costs(|| {
        if is_pinned {
            pinned.as_mut_slice()?[0] = 7;
            device.copy_from_async(&pinned)?;
        } else {
            pageable[0] = 7;
            device.write(&pageable)?;
        }
        for _ in 0..LAUNCHES {
            let launch = queue.launch(&count).grid(Grid::SINGLE).arg(&mut device);
            // SAFETY: the kernel touches one word.
            unsafe { launch.submit() }?;
        }
        if is_pinned {
            pinned.copy_from_async(&device)?;
            pageable[0] = pinned.as_slice()?[0];
        } else {
            device.read(&mut pageable)?;
        }
        assert_eq!(pageable[0], 7 + LAUNCHES);
        Ok(())
    })
}

#[test]
fn an_upload_launches_and_a_download_cost_no_more_than_under_hip() -> Result<()> {
    const TEST: &str = "an_upload_launches_and_a_download_cost_no_more_than_under_hip";
    // The counts cover a whole process.
    let table = printed_with(&[], TEST, "costs", || {
        for (memory, is_pinned) in [("pinned", true), ("pageable", false)] {
            let (ours, hips) = (our_costs(is_pinned)?, hips_costs(is_pinned)?);
            let line = format!("{memory} {ours:?} to {hips:?}");
            print!("{line}; ");
            assert!((0..3).all(|index| ours[index] <= hips[index]), "{line}");
        }
        println!();
        Ok(())
    })?;
    // Past the harness's capture, for xtask's report.
    let summary = format!("\nsummary: packets, fences and round trips beside HIP's: {table}");
    Ok(std::io::Write::write_all(
        &mut std::io::stdout(),
        summary.as_bytes(),
    )?)
}

#[test]
fn kernargs_are_where_hip_puts_them() -> Result<()> {
    for (gpu, bar) in [
        ("gfx1100", "large"),
        ("gfx942", "large"),
        ("gfx942", "small"),
    ] {
        let machine = [("KFD_SIM_GPUS", gpu), ("KFD_SIM_BAR", bar)];
        let label = format!("{machine:?}");
        printed_with(&machine, "kernargs_are_where_hip_puts_them", &label, || {
            let (simulator, code) = (Simulator::attach()?, code()?);
            let log = simulator.record(Scope::kernel("count"));
            let (hip, gpu) = (Hip::open()?, Runtime::get()?.first_gpu()?);
            let (queue, mut word) = (gpu.queue().build()?, gpu.zeroed::<u32>(1)?);
            let (address, one) = (hip.allocate(4)?, [1; 3]);
            // SAFETY: the code was just built, and its kernel touches one word.
            unsafe {
                let count = gpu.load(&code)?.kernel("count")?;
                let launch = queue.launch(&count).grid(Grid::SINGLE);
                launch.arg(&mut word).submit()?.wait()?;
                let mut recording = Recording::new();
                let word = recording.keep(word);
                let launch = queue.launch(&count).grid(Grid::SINGLE);
                launch.arg(word.write()).record(&mut recording)?;
                queue.replay(&mut recording)?.wait()?;
                std::mem::forget(recording);
                let count = hip.load(&code, "count")?;
                hip.launch(count, Size::Groups(one), one, 0, &mut [argument(&address)])?;
                hip.synchronize()?;
            }
            let [launched, recorded, hips] = [0, 1, 2].map(|index| {
                let kernargs = log.dispatches()[index].packet.kernarg_address;
                simulator
                    .allocation(kernargs)
                    .map(|it| (it.kind, it.caching))
            });
            assert_eq!([launched, recorded], [Some(hips.unwrap()); 2]);
            Ok(())
        })?;
    }
    Ok(())
}

/// The PCI bus of each of HIP's devices.
fn hips_devices() -> Result<Vec<u32>> {
    type BusId = unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int;
    // SAFETY: the variable names AMD's HIP runtime, whose prototype this is. It stays loaded.
    let bus_id: BusId = unsafe {
        let library = libloading::Library::new(env::var("TEST_HIP_LIBRARY")?)?;
        *Box::leak(Box::new(library)).get("hipDeviceGetPCIBusId")?
    };
    let bus = |device| {
        let mut text = [0_u8; 32];
        // SAFETY: the buffer has that length.
        let status = unsafe { bus_id(ptr::from_mut(&mut text).cast(), 32, device) };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
        text.split(':').nth(1).filter(|_| status == 0)?.parse().ok()
    };
    Ok((0..).map_while(bus).collect())
}

#[test]
fn the_same_gpus_are_visible() -> Result<()> {
    const HIP: &str = "HIP_VISIBLE_DEVICES";
    const CUDA: &str = "CUDA_VISIBLE_DEVICES";
    type Variables = &'static [(&'static str, &'static str)];
    let cases: [(Variables, &[u32]); 14] = [
        (&[], &[1, 2, 3]),
        (&[(HIP, "2,0,2")], &[3, 1]),
        (&[(HIP, "1,3,0")], &[2]),
        (&[(HIP, "1,02,0")], &[2]),
        (&[(HIP, "-1")], &[]),
        (&[(HIP, "GPU-51d0000000000003,0")], &[3, 1]),
        (&[(CUDA, "1")], &[2]),
        (&[(HIP, "2"), (CUDA, "1")], &[3]),
        (&[(HIP, ""), (CUDA, "1")], &[]),
        (&[(CUDA, "")], &[]),
        (&[(HIP, "0, 1")], &[1]),
        (&[(HIP, "\"2,1\"")], &[3, 2]),
        (&[(HIP, "1,")], &[2]),
        (&[(HIP, "1"), ("ROCR_VISIBLE_DEVICES", "2,0")], &[1]),
    ];
    for (variables, expected) in cases {
        let machine = [&[("KFD_SIM_GPUS", "gfx90a,gfx90a,gfx90a")], variables].concat();
        let label = format!("{variables:?}");
        printed_with(&machine, "the_same_gpus_are_visible", &label, || {
            assert_eq!(hips_devices()?, expected, "HIP");
            let runtime = Runtime::get()?;
            let buses = runtime.gpus().map(|gpu| gpu.pci_bdf().unwrap() >> 8);
            assert_eq!(Vec::from_iter(buses), expected);
            assert_eq!(runtime.first_gpu().is_ok(), !expected.is_empty());
            assert!(runtime.agents().count() >= 3);
            Ok(())
        })?;
    }
    Ok(())
}
