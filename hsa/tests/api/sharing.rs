//! Memory and signals that two processes share.

use std::env;
use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering::Release;

use anyhow::ensure;
use hsa::{BufferProblem, Condition, Error, Feature, RuntimeError, Signal};

use crate::support::*;
use crate::{assert_fails, tests};

const LEGACY: &str = "HSA_ENABLE_IPC_MODE_LEGACY";
const MAINLINE: (&str, &str) = ("KFD_SIM_MODULE", "mainline");
const UNCHECKED: (&str, &str) = ("KFD_SIM_ALLOW", "all");
const PEER: &str = "HSA_TEST_PEER";

#[path = "../../examples/inference.rs"]
mod example;

tests! {
    EmulatedMachine(&[(LEGACY, "1")]) => [handles_work_through_amds_module, a_dead_exporters_handle_is_refused];
    EmulatedMachine(&[(LEGACY, "0"), MAINLINE]) => [handles_work_through_dma_bufs, a_large_handle_works_or_is_refused];
    // Without checks, the simulator lets ROCr reuse addresses at once.
    Process(&[(LEGACY, "0"), MAINLINE, UNCHECKED]) => [a_stale_handle_names_no_other_memory];
    Process(&[("KFD_SIM_BAR", "small"), UNCHECKED]) => [memory_in_the_place_of_an_import_can_be_read];
    EmulatedMachine(&[(LEGACY, "1"), MAINLINE]) => [a_driver_without_handles_is_named];
    EmulatedProcess => [a_shared_buffer_has_its_memory_to_itself];
    AloneOnRealGpu(&[]) => [
        the_example_is_right,
        a_dma_buf_outlives_its_buffer,
        an_import_outlives_its_exporter,
    ];
}

/// Runs this test again in another process, which has `input` as its standard input.
fn start_peer(input: impl Into<OwnedFd>) -> Outcome<Child> {
    let mut peer = Command::new(env::current_exe()?);
    Ok(peer
        .env(PEER, "1")
        .stdin(input.into())
        .stdout(Stdio::null())
        .spawn()?)
}

fn input_of_peer() -> Outcome<Option<OwnedFd>> {
    let input = env::var_os(PEER).map(|_| std::io::stdin().as_fd().try_clone_to_owned());
    Ok(input.transpose()?)
}

fn receive<const N: usize>(socket: &mut UnixStream) -> Outcome<[u8; N]> {
    let mut bytes = [0; N];
    socket.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn handles_work_through_amds_module() -> Outcome {
    take_turns()
}

fn handles_work_through_dma_bufs() -> Outcome {
    crate::hardware::require_rocr([6, 3], "this ROCr shares only through AMD's module")?;
    take_turns()
}

/// The signal counts down: 2 is the importer's turn, 1 ours, and 0 lets the importer's queue go on.
fn take_turns() -> Outcome {
    if let Some(input) = input_of_peer()? {
        let mut socket = UnixStream::from(input);
        let (memory, signal) = (receive(&mut socket)?, receive(&mut socket)?);
        // SAFETY: the exporter keeps both until we have ended.
        let (mut words, turn) =
            unsafe { (gpu().import::<u32>(&memory)?, Signal::attach(&signal)?) };
        assert_eq!(words.to_vec()?, [1, 2, 3]);
        words.slice_mut(1..)?.fill(8)?;
        let queue = queue();
        let passed = queue.barrier_and([&turn])?;
        assert_pending(&passed);
        turn.store(1, Release)?;
        passed.wait_timeout(PATIENCE)?;
        words.synchronize()?;
        assert_eq!(words.to_vec()?, [4, 5, 6]);
        return Ok(store(&queue, &mut words)?.wait()?);
    }
    let mut words = gpu().upload(&[1u32, 2, 3])?.into_shared()?;
    // SAFETY: the peer is ours.
    let (turn, signal) = unsafe { Signal::shared(2) }?;
    let (mut socket, theirs) = UnixStream::pair()?;
    let mut peer = start_peer(theirs)?;
    socket.write_all(&[&words.ipc_handle()?[..], &signal].concat())?;
    while turn.wait_timeout(Condition::Equal(1), MOMENT).is_err() {
        ensure!(peer.try_wait()?.is_none(), "the peer has ended");
    }
    words.synchronize()?;
    assert_eq!(words.to_vec()?, [1, 8, 8]);
    words.write(&[4, 5, 6])?;
    turn.store(0, Release)?;
    ensure!(peer.wait()?.success());
    assert_eq!(words.slice(1..)?.to_vec()?, [5, 6]);
    Ok(())
}

fn vram(bytes: usize) -> Outcome<hsa::Allocation> {
    let pool = gpu().find_pool(hsa::MemoryFlags::COARSE_GRAINED)?.unwrap();
    Ok(pool.allocate(bytes)?)
}

fn a_large_handle_works_or_is_refused() -> Outcome {
    crate::hardware::require_rocr([6, 3], "this ROCr shares only through AMD's module")?;
    if let Some(input) = input_of_peer()? {
        let handle = receive(&mut UnixStream::from(input))?;
        // SAFETY: the exporter keeps it until we have ended.
        unsafe { hsa::IpcMemory::attach(&handle, 3 << 30, &[gpu()]) }?;
        return Ok(());
    }
    let (memory, (mut socket, theirs)) = (vram(3 << 30)?, UnixStream::pair()?);
    // SAFETY: it is no fragment.
    match unsafe { memory.ipc_handle() } {
        Ok(handle) => socket.write_all(&handle)?,
        refusal => {
            assert_fails!(refusal, Error::Runtime(RuntimeError::Ipc { .. }), "2 GiB");
            return Ok(());
        }
    }
    ensure!(start_peer(theirs)?.wait()?.success());
    Ok(())
}

/// Up to 7.2, ROCr would give a process with the old handle whatever lies at its address.
fn a_stale_handle_names_no_other_memory() -> Outcome {
    crate::hardware::require_rocr([6, 3], "this ROCr shares only through AMD's module")?;
    let mut shared = gpu().zeroed::<u8>(4 << 20)?.into_shared()?;
    shared.ipc_handle()?;
    // SAFETY: nobody gets the handle.
    let signal = unsafe { Signal::shared(0) }?.0;
    let addresses = [shared.address().get(), signal.as_raw().handle];
    let is_allocated = watch(shared.address());
    drop((shared, signal));
    eventually(|| !is_allocated());
    if harness::rocr_version() >= [7, 15] {
        return skip("this ROCr forgets what is freed");
    }
    let maps = std::fs::read_to_string("/proc/self/maps")?;
    for address in addresses {
        let is_vacant = |line: &str| {
            let (start, rest) = line.split_once('-').unwrap();
            let (end, access) = rest.split_once(' ').unwrap();
            let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).unwrap());
            (start..end).contains(&address) && access.starts_with("---p")
        };
        assert!(maps.lines().any(is_vacant), "{address:#x}");
    }
    let private = (0..16).map(|_| vram(4 << 20));
    for memory in private.collect::<Outcome<Vec<_>>>()? {
        let start = memory.address().get();
        assert!(
            !addresses
                .iter()
                .any(|it| (start..start + (4 << 20)).contains(it))
        );
    }
    Ok(())
}

/// ROCr keeps its record of a dma-buf that has been unmapped.
fn memory_in_the_place_of_an_import_can_be_read() -> Outcome {
    crate::hardware::require_rocr([6, 0], "ROCm 5.2 exports no dma-buf")?;
    let dma_buf = gpu().zeroed::<u8>(4 << 20)?.into_shared()?.dma_buf()?;
    let import = |_| hsa::DmaBufMemory::import(dma_buf.as_fd(), &[gpu()]);
    let imports = (0..8).map(import).collect::<Result<Vec<_>, _>>()?;
    let starts = Vec::from_iter(imports.iter().map(|it| it.address().get()));
    drop(imports);

    let (mut memory, bytes) = (vram(24 << 20)?, vec![7; 5 << 20]);
    let offsets = starts
        .iter()
        .map(|it| it.wrapping_sub(memory.address().get()));
    let Some(offset) = offsets.filter(|it| (1..16 << 20).contains(it)).min() else {
        return skip("the allocation lies elsewhere");
    };
    memory.write(offset as usize, &bytes)?;
    let mut read = vec![0; bytes.len()];
    memory.read(offset as usize, &mut read)?;
    assert!(read == bytes);
    Ok(())
}

fn a_driver_without_handles_is_named() -> Outcome {
    let mut words = gpu().upload(&[1u32])?.into_shared()?;
    assert_fails!(
        words.ipc_handle(),
        Error::Runtime(RuntimeError::Ipc { .. }),
        LEGACY
    );
    // SAFETY: nobody gets the handle.
    let signal = unsafe { Signal::shared(0) };
    assert_fails!(signal, Error::Runtime(RuntimeError::Ipc { .. }));
    Ok(())
}

fn a_dma_buf_outlives_its_buffer() -> Outcome {
    // SAFETY: the memory is a shared buffer's, or is refused.
    let import =
        |fd: &OwnedFd, offset, len| unsafe { gpu().import_dma_buf::<u32>(fd.as_fd(), offset, len) };
    if let Some(dma_buf) = input_of_peer()? {
        let mut words = import(&dma_buf, 4, 2)?;
        drop(dma_buf);
        assert_eq!(words.to_vec()?, [2, 3]);
        return Ok(words.write(&[7, 8])?);
    }
    let mut words = gpu().upload(&[1u32, 2, 3])?.into_shared()?;
    if !runtime().supports(Feature::DmaBuf) {
        assert!(crate::hidden::is_5_2());
        assert_fails!(
            words.dma_buf(),
            Error::Runtime(RuntimeError::Unsupported(Feature::DmaBuf))
        );
        return skip("ROCm 5.2 exports no dma-buf");
    }
    let dma_buf = words.dma_buf()?;
    drop(words);
    let _in_its_place = gpu().upload(&[9u32; 3])?.into_shared()?;
    ensure!(start_peer(dma_buf.try_clone()?)?.wait()?.success());
    assert_eq!(import(&dma_buf, 0, 4)?.to_vec()?, [1, 7, 8, 0]);

    assert_fails!(
        import(&dma_buf, 0, 2 << 20),
        Error::Buffer(BufferProblem::OutOfBounds { .. })
    );
    assert_fails!(
        import(&dma_buf, usize::MAX, 1),
        Error::Buffer(BufferProblem::OutOfBounds { .. })
    );
    assert_fails!(
        import(&dma_buf, 1, 1),
        Error::Buffer(BufferProblem::Cast { .. })
    );
    let file = tempfile::tempfile()?.into();
    assert_fails!(
        import(&file, 0, 1),
        Error::Runtime(RuntimeError::Call { .. })
    );
    // ROCr would crash if it were asked to export an import.
    let again = import(&dma_buf, 4, 2)?.into_shared()?.dma_buf()?;
    assert_eq!(import(&again, 0, 2)?.to_vec()?, [7, 8]);
    Ok(())
}

/// Imports from a peer, and kills it. Returns `None` in that peer.
fn orphan() -> Outcome<Option<(hsa::Buffer<u32>, hsa::IpcHandle)>> {
    if let Some(input) = input_of_peer()? {
        let mut words = gpu().upload(&[1u32, 2])?.into_shared()?;
        let mut socket = UnixStream::from(input);
        socket.write_all(&words.ipc_handle()?)?;
        return receive::<1>(&mut socket).map(|_| None);
    }
    let (mut socket, theirs) = UnixStream::pair()?;
    let (mut peer, handle) = (start_peer(theirs)?, receive(&mut socket)?);
    // SAFETY: the exporter keeps the buffer until it ends.
    let words = unsafe { gpu().import(&handle) }?;
    peer.kill()?;
    peer.wait()?;
    Ok(Some((words, handle)))
}

fn an_import_outlives_its_exporter() -> Outcome {
    if let Some((mut words, _)) = orphan()? {
        words.slice_mut(1..)?.fill(5)?;
        assert_eq!(words.to_vec()?, [1, 5]);
    }
    Ok(())
}

fn a_dead_exporters_handle_is_refused() -> Outcome {
    if let Some((words, handle)) = orphan()? {
        drop(words);
        // SAFETY: the exporter has ended.
        let again = unsafe { gpu().import::<u32>(&handle) };
        assert_fails!(again, Error::Runtime(RuntimeError::Ipc { .. }));
    }
    Ok(())
}

fn a_shared_buffer_has_its_memory_to_itself() -> Outcome {
    for len in [0, 1, 2 << 20, (2 << 20) + 1] {
        let buffer = gpu().uncleared::<u8>(len)?;
        let (before, mut shared) = (buffer.address(), buffer.into_shared()?);
        assert_eq!(
            (shared.address() == before, shared.len()),
            (len > 2 << 20, len)
        );
        let address = shared.address();
        assert_eq!(
            simulator().allocation(address.get()).unwrap().address,
            address.get()
        );
        let (is_allocated, handle) = (watch(address), shared.ipc_handle()?);
        assert_eq!(shared.ipc_handle()?, handle);
        // SAFETY: the buffer lives.
        assert_eq!(unsafe { gpu().import::<u8>(&handle) }?.len(), len);
        shared.split_off(0)?;
        assert_fails!(shared.ipc_handle(), Error::Buffer(BufferProblem::Split));
        // ROCr must not hand the memory out again while an importer has it.
        drop(shared);
        eventually(|| !is_allocated());
    }
    let host = runtime().cpus().next().unwrap().zeroed::<u8>(1)?;
    assert_fails!(host.into_shared(), Error::Runtime(RuntimeError::NotAGpu));
    Ok(())
}

/// Its worker is this test again, in another process.
fn the_example_is_right() -> Outcome {
    crate::hardware::require_rocr([6, 0], "ROCm 5.2 has no virtual memory")?;
    example::main()
}
