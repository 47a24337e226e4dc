//! The checks under AMD's HIP runtime.

mod subject;

use std::{env, ptr};

use anyhow::Result;
use comgr::{Build, Source};
use peer_tests::{Hip, Size, argument};
use subject::Subject;

/// `hipMemcpyDefault`, which has HIP work out where each side is.
const INFERRED: u64 = 4;

struct Stream {
    hip: Hip,
    code: &'static [u8],
}

impl Stream {
    fn pair() -> Result<[Self; 2]> {
        let build = Build::new(Source::hip("hip.hip", include_str!("hip.hip")));
        let build = build.target(env::var("KFD_SIM_GPUS")?.parse()?);
        let cache = comgr::Cache::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/hip-checks"));
        let code = &*build.cache(&cache).executable()?.into_bytes().leak();
        Ok([Hip::open()?, Hip::open()?].map(|hip| Self { hip, code }))
    }

    fn call(&self, name: &str, arguments: &[u64]) -> Result<()> {
        // SAFETY: the handles are live, and the emulator stops what would stray.
        unsafe { self.hip.call(name, arguments) }
    }

    /// Calls a function whose last parameter is the stream.
    fn enqueue(&self, name: &str, arguments: &[u64]) -> Result<()> {
        self.call(name, &[arguments, &[self.hip.stream()]].concat())
    }

    /// Calls a function that returns a handle or address through its first parameter.
    fn create(&self, name: &str, arguments: &[u64]) -> Result<u64> {
        let mut created = 0_u64;
        self.call(name, &[&[address_of(&mut created)], arguments].concat())?;
        Ok(created)
    }

    /// Loading may wait for the GPU, so it is done before any launch.
    fn kernel(&self, name: &str) -> Result<impl Fn(u64, u64) -> Result<()>> {
        // SAFETY: the code object was just built.
        let (kernel, one) = (unsafe { self.hip.load(self.code, name) }?, [1; 3]);
        Ok(move |first: u64, second: u64| {
            let arguments = &mut [argument(&first), argument(&second)];
            // SAFETY: each kernel takes two words, and the emulator stops one that would stray.
            unsafe {
                self.hip
                    .launch(kernel, Size::Groups(one), one, 0, arguments)
            }
        })
    }

    fn download(&self, from: u64, bytes: u64) -> Result<u32> {
        let mut words = vec![0_u32; bytes as usize / 4];
        self.enqueue(
            "hipMemcpyAsync",
            &[address_of(&mut words[..]), from, bytes, INFERRED],
        )?;
        self.hip.synchronize().map(|()| words[0])
    }
}

fn address_of<T: ?Sized>(place: &mut T) -> u64 {
    ptr::from_mut(place).expose_provenance() as u64
}

fn hip_program(case: &str) -> Result<()> {
    let [first, second] = &Stream::pair()?;
    let (put, next, other_next) = (
        first.kernel("put")?,
        first.kernel("next")?,
        second.kernel("next")?,
    );
    let [a, b, odd] = [1 << 20, 1 << 20, 1001].map(|len| first.hip.allocate(len).unwrap());
    match case {
        "overrun" => put(odd, 1001)?,
        "freed" => first.call("hipFree", &[a]).and_then(|()| put(a, 0))?,
        "garbage" => next(a, b).and_then(|()| first.download(b, 1 << 20).map(drop))?,
        "no event" => {
            first.call("hipMemset", &[a, 0, 4])?;
            first.call("hipDeviceSynchronize", &[])?;
            next(a, b)?;
            other_next(b, a)?;
        }
        _ => {
            put(odd, 1000)?;
            copies_and_events(first, second)?;
            pools_and_rows(first, second)?;
            host_memory(first)?;
            flags(first, second)?;
        }
    }
    first.call("hipDeviceSynchronize", &[])
}

fn copies_and_events(first: &Stream, second: &Stream) -> Result<()> {
    const NO_TIMING: u64 = 2;
    let (next, other_next) = (first.kernel("next")?, second.kernel("next")?);
    let event = first.create("hipEventCreateWithFlags", &[NO_TIMING])?;
    // HIP copies with a kernel or a copy engine, by size.
    for bytes in [4, 4 << 20] {
        let [a, b, c] = [(); 3].map(|()| first.hip.allocate(bytes as usize).unwrap());
        let mut values = vec![1_u32; bytes as usize / 4];
        first.enqueue(
            "hipMemcpyAsync",
            &[a, address_of(&mut values[..]), bytes, INFERRED],
        )?;
        next(a, b)?;
        first.enqueue("hipEventRecord", &[event])?;
        second.call("hipStreamWaitEvent", &[second.hip.stream(), event, 0])?;
        other_next(b, a)?;
        second.enqueue("hipMemcpyAsync", &[c, a, 4, INFERRED])?;
        // Only the host orders these, by a wait and then by polling.
        second.hip.synchronize()?;
        next(c, b)?;
        while first.enqueue("hipStreamQuery", &[]).is_err() {
            std::thread::yield_now();
        }
        other_next(b, c)?;
        assert_eq!(second.download(c, bytes)?, 5);

        // Stores of one value need no order.
        next(b, a)?;
        other_next(b, a)?;
        first.call("hipDeviceSynchronize", &[])?;
        let graph = first.hip.capture(|| next(a, b).and_then(|()| next(b, a)))?;
        for _ in 0..2 {
            // SAFETY: its buffers are live.
            unsafe { first.hip.replay(graph) }?;
        }
        assert_eq!(first.download(a, bytes)?, 9);
        [a, b, c]
            .iter()
            .try_for_each(|it| first.call("hipFree", &[*it]))?;
    }
    Ok(())
}

/// Memory that passes between streams through HIP's pool, and copies of every shape.
fn pools_and_rows(first: &Stream, second: &Stream) -> Result<()> {
    let nexts = [first.kernel("next")?, second.kernel("next")?];
    let (odd, pinned) = (
        first.hip.allocate(1001)?,
        first.create("hipHostMalloc", &[1001, 0])?,
    );
    let mut bytes = [0_u8; 1001];
    for (stream, next) in [first, second].into_iter().zip(&nexts).cycle().take(4) {
        let pooled = stream.create("hipMallocAsync", &[1001, stream.hip.stream()])?;
        stream.enqueue("hipMemsetAsync", &[pooled, 0, 1001])?;
        next(pooled, pooled + 4)?;
        stream.enqueue("hipFreeAsync", &[pooled])?;
    }
    for host in [pinned, address_of(&mut bytes)] {
        first.enqueue("hipMemcpy2DAsync", &[odd, 100, host, 100, 1, 11, INFERRED])?;
        first.enqueue("hipMemcpyAsync", &[odd + 1, host, 1000, INFERRED])?;
        nexts[0](odd, odd + 996)?;
        first.enqueue(
            "hipMemcpy2DAsync",
            &[host + 1, 100, odd + 1, 100, 100, 10, INFERRED],
        )?;
        first.hip.synchronize()?;
        first.call("hipMemcpy", &[host, odd, 1001, INFERRED])?;
    }
    assert_eq!(bytes[996], 1);
    Ok(())
}

fn host_memory(stream: &Stream) -> Result<()> {
    const NON_COHERENT: u64 = 1 << 31;
    let next = stream.kernel("next")?;
    let registered = address_of(vec![0_u32; 2].leak());
    stream.call("hipHostRegister", &[registered, 8, 0])?;
    let mut kinds = vec![[
        registered,
        stream.create("hipHostGetDevicePointer", &[registered, 0])?,
    ]];
    for (name, flags) in [
        ("hipHostMalloc", 0),
        ("hipHostMalloc", NON_COHERENT),
        ("hipMallocManaged", 1),
    ] {
        kinds.push([stream.create(name, &[8, flags])?; 2]);
    }
    let event = stream.create("hipEventCreate", &[])?;
    for [host, device] in kinds {
        let words = ptr::with_exposed_provenance_mut::<u32>(host as usize);
        for round in 0..6 {
            // SAFETY: the memory is the host's, and the stream is idle.
            unsafe { words.write_volatile(round) };
            next(device, device + 4)?;
            match round / 2 {
                0 => stream.hip.synchronize()?,
                1 => stream.call("hipDeviceSynchronize", &[])?,
                _ => (stream.enqueue("hipEventRecord", &[event]))
                    .and_then(|()| stream.call("hipEventSynchronize", &[event]))?,
            }
            // SAFETY: as above.
            assert_eq!(unsafe { words.add(1).read_volatile() }, round + 1);
        }
    }
    Ok(())
}

/// Work that only a word in memory orders.
fn flags(first: &Stream, second: &Stream) -> Result<()> {
    const AT_LEAST: u64 = 0;
    let (consume, produce) = (first.kernel("consume")?, second.kernel("produce")?);
    let (next, other_next) = (first.kernel("next")?, second.kernel("next")?);
    let (data, flag) = (first.hip.allocate(12)?, first.hip.allocate(8)?);
    first.call("hipMemset", &[flag, 0, 8])?;
    first.call("hipDeviceSynchronize", &[])?;
    consume(data, flag)?;
    produce(data, flag)?;
    first.call(
        "hipStreamWaitValue32",
        &[first.hip.stream(), flag, 2, AT_LEAST, u32::MAX.into()],
    )?;
    next(data + 8, data)?;
    other_next(data, data + 8)?;
    second.call("hipStreamWriteValue32", &[second.hip.stream(), flag, 2, 0])?;
    assert_eq!(
        [first.download(data, 4)?, first.download(data + 4, 4)?],
        [9, 8]
    );
    Ok(())
}

#[test]
fn hip_raises_no_false_alarm() {
    let hip = Subject::new("hip_raises_no_false_alarm", hip_program);
    hip.passes("right", &[]);
    hip.passes("right", &["--gpu=gfx942"]);
}

#[test]
fn hips_mistakes_fail_the_command() {
    let hip = Subject::new("hips_mistakes_fail_the_command", hip_program);
    hip.fails(
        "overrun",
        &["kfd-sim: bounds: ", "1001-byte", "--allow bounds:put\n"],
    );
    hip.fails("freed", &["kfd-sim: bounds: ", "freed"]);
    hip.fails(
        "garbage",
        &["kfd-sim: uninitialised: ", "kernel next", "EXCEPTION"],
    );
    hip.fails(
        "no event",
        &["kfd-sim: fence: ", "no barrier bit or signal"],
    );
    hip.passes("overrun", &["--allow", "race, Bounds:put"]);
}
