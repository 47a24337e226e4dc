//! Memory and faults beside AMD's HIP runtime.

use std::process::Command;
use std::time::Duration;
use std::{env, ptr};

use anyhow::Result;
use comgr::{Build, Source};
use hsa::{Address, Runtime};
use kfd_sim_control::{Scope, Simulator};
use peer_tests::{Function, Hip, Size, argument};

const BYTES: u64 = 4 << 20;
/// `hipMemcpyDefault`, which has HIP work out where each side is.
const INFERRED: u64 = 4;

/// A HIP stream, and a kernel whose metadata says which argument it writes.
struct Stream {
    hip: Hip,
    copy: Function,
}

impl Stream {
    fn new() -> Result<Self> {
        let source = "kernel void pass_on(global const uint *in, global uint *out) { *out = *in; }";
        let target = env::var("KFD_SIM_GPUS")?.parse()?;
        let built = Build::new(Source::opencl("pass_on.cl", source))
            .target(target)
            .executable()?;
        let hip = Hip::open()?;
        // SAFETY: the code object was just built.
        let copy = unsafe { hip.load(built.bytes(), "pass_on") }?;
        Ok(Self { hip, copy })
    }

    fn call(&self, name: &str, arguments: &[u64]) -> Result<()> {
        // SAFETY: the tests pass live handles, and memory of the sizes that they state.
        unsafe { self.hip.call(name, arguments) }
    }

    /// Calls a function that returns a handle or address through its first parameter.
    fn create(&self, name: &str, arguments: &[u64]) -> Result<u64> {
        let mut created = 0_u64;
        let out = (&raw mut created).expose_provenance() as u64;
        self.call(name, &[&[out], arguments].concat())?;
        Ok(created)
    }

    fn launch(&self, from: u64, to: u64) -> Result<()> {
        let (one, arguments) = ([1; 3], &mut [argument(&from), argument(&to)]);
        // SAFETY: the kernel touches the first word of each buffer.
        unsafe {
            self.hip
                .launch(self.copy, Size::Groups(one), one, 0, arguments)
        }
    }

    fn transfer(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        self.call(
            "hipMemcpyAsync",
            &[to, from, bytes, INFERRED, self.hip.stream()],
        )
    }
}

/// A mistake would abort the process.
#[test]
fn hips_own_packets_pass_the_fence_check() -> Result<()> {
    let (first, second) = (Stream::new()?, Stream::new()?);
    let [a, b, c] = [(); 3].map(|()| first.hip.allocate(BYTES as usize).unwrap());
    let log = Simulator::attach()?.record(Scope::memory(b, BYTES));
    let host = first.create("hipHostMalloc", &[BYTES, 0])?;
    let event = first.create("hipEventCreate", &[])?;
    let mut pageable = vec![0_u8; BYTES as usize];
    let word = ptr::with_exposed_provenance_mut::<u32>(host as usize);

    // HIP copies with a kernel or a copy engine, by size.
    for (round, bytes) in (1..).zip([4, BYTES, 4096, BYTES]) {
        // SAFETY: the memory is the host's, and both streams are idle.
        unsafe { word.write_volatile(round) };
        first.transfer(host, a, bytes)?;
        first.launch(a, b)?;
        first.launch(b, c)?;
        first.call("hipEventRecord", &[event, first.hip.stream()])?;
        second.call("hipStreamWaitEvent", &[second.hip.stream(), event, 0])?;
        second.launch(c, a)?;
        second.transfer(a, b, bytes)?;
        second.call("hipMemsetAsync", &[c, 0, bytes, second.hip.stream()])?;
        second.transfer(b, pageable.as_mut_ptr().expose_provenance() as u64, bytes)?;
        second.launch(b, host)?;
        second.hip.synchronize()?;
        // Only the host orders these two.
        first.call("hipMemcpy", &[a, host, bytes, INFERRED])?;
        second.launch(a, b)?;
        second.hip.synchronize()?;
        // SAFETY: as above.
        assert_eq!(unsafe { word.read_volatile() }, round);
    }
    assert!(log.dispatches().len() >= 16 && !log.transfers().is_empty());
    Ok(())
}

#[test]
fn hips_memory_can_be_adopted_and_handed_back() -> Result<()> {
    const LEN: usize = BYTES as usize / 4;
    let (stream, gpu) = (Stream::new()?, Runtime::get()?.first_gpu()?);
    let mut values: Vec<u32> = (0..LEN as u32).collect();
    let pageable = values.as_mut_ptr().expose_provenance() as u64;
    let device = stream.hip.allocate(BYTES as usize)?;
    let host = stream.create("hipHostMalloc", &[BYTES, 0])?;
    for address in [device, host] {
        stream.call("hipMemcpy", &[address, pageable, BYTES, INFERRED])?;
        // A tensor usually lies somewhere within a block of its framework's allocator.
        let adopt = |len| {
            // SAFETY: the memory is never freed, and HIP and the buffer take turns.
            unsafe { gpu.adopt::<u32>(Address::new(address + 512), len, ()) }
        };
        assert!(adopt(LEN).is_err());
        let mut tensor = adopt(LEN - 128)?;
        assert_eq!(tensor.slice(..2)?.to_vec()?, [128, 129]);
        tensor.slice_mut(..2)?.fill_async(7)?;
        tensor.copy_within_async(1..3, 3)?;
        tensor.synchronize()?;

        stream.launch(address + 512, address)?;
        stream.hip.synchronize()?;
        // HIP would copy a few bytes with a kernel, and none may run here.
        let mut read = vec![0_u32; LEN];
        let out = read.as_mut_ptr().expose_provenance() as u64;
        stream.call("hipMemcpy", &[out, address, BYTES, INFERRED])?;
        assert_eq!(read[128..134], [7, 7, 130, 7, 130, 133]);
    }
    Ok(())
}

#[test]
fn a_fault_of_hips_ends_the_process_as_it_would_without_us() -> Result<()> {
    const NAME: &str = "a_fault_of_hips_ends_the_process_as_it_would_without_us";
    if let Ok(company) = env::var(NAME) {
        if company == "with us" {
            Runtime::get()?.first_gpu()?.upload(&[0])?;
        }
        let stream = Stream::new()?;
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_secs(60));
            eprintln!("HIP hangs");
            std::process::abort();
        });
        stream.launch(0xbad000, stream.hip.allocate(4)?)?;
        return stream.hip.synchronize();
    }
    // ROCr aborts under HIP 6, and HIP 7 returns an error.
    let ending = |company| -> Result<_> {
        let mut child = Command::new(env::current_exe()?);
        let output = child
            .args(["--exact", NAME, "--nocapture"])
            .env(NAME, company)
            .output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let words = [
            "Memory access fault by GPU",
            "failed with status",
            "HIP hangs",
            "hsa: ",
        ];
        Ok((output.status, words.map(|words| stderr.contains(words))))
    };
    let (status, said) = ending("alone")?;
    assert!(
        !status.success() && (said[0] || said[1]),
        "{status} {said:?}"
    );
    assert_eq!(ending("with us")?, (status, said));
    Ok(())
}
