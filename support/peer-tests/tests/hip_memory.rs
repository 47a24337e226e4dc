//! AMD's HIP runtime under the simulator's check of the memory model.

use std::ptr;

use anyhow::Result;
use comgr::{Build, Source};
use hsa::Runtime;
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
        let target = Runtime::get()?.first_gpu()?.name()?.parse()?;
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
fn hips_own_packets_pass_the_visibility_check() -> Result<()> {
    assert_eq!(std::env::var("KFD_SIM_VISIBILITY")?, "abort");
    let log = Simulator::attach()?.record(Scope::kernel("pass_on"));
    let (first, second) = (Stream::new()?, Stream::new()?);
    let [a, b, c] = [(); 3].map(|()| first.hip.allocate(BYTES as usize).unwrap());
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
    assert_eq!(log.count(), 20);
    Ok(())
}
