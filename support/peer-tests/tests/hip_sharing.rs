//! Each way of sharing memory between processes, with HIP on the other side.

mod common;

use std::env;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};

use anyhow::{Result, ensure};
use hsa::{Agent, IpcHandle, Runtime};
use peer_tests::Hip;

const LEN: usize = 64 << 10;
const BYTES: u64 = 4 * LEN as u64;
/// What virtual memory is mapped in.
const GRANULE: u64 = 2 << 20;
const PEER: &str = "PEER_TEST_SHARES";

fn gpu() -> Result<Agent> {
    Ok(Runtime::get()?.first_gpu()?)
}

fn words(first: u32) -> Vec<u32> {
    (first..).take(LEN).collect()
}

fn number<T: ?Sized>(pointer: *const T) -> u64 {
    pointer.cast::<u8>().expose_provenance() as u64
}

/// Runs the current test again in another process, which has `input` as its standard input.
fn start_peer(input: impl Into<OwnedFd>) -> Result<Child> {
    let (mut peer, test) = (Command::new(env::current_exe()?), std::thread::current());
    peer.args(["--exact", test.name().unwrap(), "--nocapture"]);
    Ok(peer
        .env(PEER, "1")
        .stdin(input.into())
        .stdout(Stdio::null())
        .spawn()?)
}

fn input_of_peer() -> Result<Option<OwnedFd>> {
    let input = env::var_os(PEER).map(|_| std::io::stdin().as_fd().try_clone_to_owned());
    Ok(input.transpose()?)
}

/// # Safety
///
/// HIP has `BYTES` at `address`.
unsafe fn swap_in_hip(hip: &Hip, address: u64, new: &[u32]) -> Result<Vec<u32>> {
    const INFERRED: u64 = 4;
    let mut old = words(0);
    // SAFETY: each side has that many bytes.
    unsafe {
        hip.call(
            "hipMemcpy",
            &[number(old.as_mut_ptr()), address, BYTES, INFERRED],
        )?;
        hip.call("hipMemcpy", &[address, number(new), BYTES, INFERRED])?;
        hip.call("hipDeviceSynchronize", &[])?;
    }
    Ok(old)
}

#[test]
fn hip_opens_our_ipc_handle() -> Result<()> {
    /// Being over 16 bytes, it is passed on the stack.
    #[repr(C)]
    struct Handle(IpcHandle);
    type Open = unsafe extern "C" fn(*mut u64, Handle, u32) -> i32;
    const LAZY_PEER_ACCESS: u32 = 1;

    if let Some(input) = input_of_peer()? {
        let (hip, mut handle, mut address) = (Hip::open()?, [0; 64], 0);
        UnixStream::from(input).read_exact(&mut handle)?;
        // SAFETY: that is the prototype, and the exporter keeps `BYTES` until we have ended.
        unsafe {
            let library = libloading::Library::new(env::var("TEST_HIP_LIBRARY")?)?;
            let open = library.get::<Open>("hipIpcOpenMemHandle")?;
            assert_eq!(open(&mut address, Handle(handle), LAZY_PEER_ACCESS), 0);
            assert!(swap_in_hip(&hip, address, &words(2))? == words(1));
            return hip.call("hipIpcCloseMemHandle", &[address]);
        }
    }
    let mut buffer = gpu()?.upload(&words(1))?.into_shared()?;
    let (mut socket, theirs) = UnixStream::pair()?;
    socket.write_all(&buffer.ipc_handle()?)?;
    ensure!(start_peer(theirs)?.wait()?.success());
    buffer.synchronize()?;
    assert!(buffer.to_vec()? == words(2));
    Ok(())
}

#[test]
fn we_import_hips_ipc_handle() -> Result<()> {
    let mut handle = [0; 64];
    if let Some(input) = input_of_peer()? {
        UnixStream::from(input).read_exact(&mut handle)?;
        // SAFETY: the exporter keeps the memory until we have ended.
        let mut buffer = unsafe { gpu()?.import::<u32>(&handle) }?;
        assert!(buffer.to_vec()? == words(1));
        return Ok(buffer.write(&words(2))?);
    }
    // The second allocation of a block, and an address within it.
    let hip = Hip::open()?;
    let address = hip
        .allocate(1)
        .and_then(|_| hip.allocate(BYTES as usize + 256))?
        + 256;
    let (mut socket, theirs) = UnixStream::pair()?;
    // SAFETY: the allocation has the bytes, and the handle has room.
    unsafe {
        swap_in_hip(&hip, address, &words(1))?;
        hip.call("hipIpcGetMemHandle", &[number(&raw mut handle), address])?;
        socket.write_all(&handle)?;
        ensure!(start_peer(theirs)?.wait()?.success());
        assert!(swap_in_hip(&hip, address, &words(0))? == words(2));
    }
    Ok(())
}

/// `hipMemHandleTypePosixFileDescriptor`.
const DESCRIPTOR: u32 = 1;
/// A `hipMemLocation`.
const FIRST_DEVICE: [u32; 2] = [1, 0];

/// # Safety
///
/// `memory` is a live `hipMemGenericAllocationHandle_t` of `size` bytes.
unsafe fn map_in_hip(hip: &Hip, memory: u64, size: u64) -> Result<u64> {
    const READ_WRITE: u32 = 3;
    let (mut address, access) = (0, [FIRST_DEVICE[0], FIRST_DEVICE[1], READ_WRITE]);
    // SAFETY: these are the prototypes, and the caller vouches for the handle.
    unsafe {
        hip.call(
            "hipMemAddressReserve",
            &[number(&raw mut address), size, 0, 0, 0],
        )?;
        hip.call("hipMemMap", &[address, size, 0, memory, 0])?;
        hip.call("hipMemSetAccess", &[address, size, number(&access), 1])?;
    }
    Ok(address)
}

#[test]
fn we_import_hips_dma_buf() -> Result<()> {
    const PINNED: u32 = 1;
    if let Some(dma_buf) = input_of_peer()? {
        // SAFETY: the memory is there for us.
        let mut buffer = unsafe { gpu()?.import_dma_buf::<u32>(dma_buf.as_fd(), 0, LEN) }?;
        assert!(buffer.to_vec()? == words(1));
        return Ok(buffer.write(&words(2))?);
    }
    let (hip, mut memory, mut fd) = (Hip::open()?, 0_u64, -1);
    let properties = [
        PINNED,
        DESCRIPTOR,
        FIRST_DEVICE[0],
        FIRST_DEVICE[1],
        0,
        0,
        0,
        0,
    ];
    // SAFETY: these are the prototypes, and the descriptor is new.
    unsafe {
        hip.call(
            "hipMemCreate",
            &[number(&raw mut memory), GRANULE, number(&properties), 0],
        )?;
        let address = map_in_hip(&hip, memory, GRANULE)?;
        swap_in_hip(&hip, address, &words(1))?;
        let arguments = [number(&raw mut fd), memory, DESCRIPTOR.into(), 0];
        hip.call("hipMemExportToShareableHandle", &arguments)?;
        ensure!(start_peer(OwnedFd::from_raw_fd(fd))?.wait()?.success());
        assert!(swap_in_hip(&hip, address, &words(0))? == words(2));
    }
    Ok(())
}

#[test]
fn hip_imports_our_dma_buf() -> Result<()> {
    /// `hipExternalMemoryHandleTypeOpaqueFd`.
    const OPAQUE_DESCRIPTOR: u64 = 1;
    if let Some(dma_buf) = input_of_peer()? {
        let (hip, mut memory, mut address) = (Hip::open()?, 0_u64, 0_u64);
        // A `hipExternalMemoryHandleDesc` and a `hipExternalMemoryBufferDesc`.
        let (mut source, mut range) = ([0; 13], [0; 11]);
        source[..4].copy_from_slice(&[OPAQUE_DESCRIPTOR, dma_buf.as_raw_fd() as u64, 0, BYTES]);
        range[1] = BYTES;
        // SAFETY: these are the prototypes, and the dma-buf has the bytes.
        unsafe {
            hip.call(
                "hipImportExternalMemory",
                &[number(&raw mut memory), number(&source)],
            )?;
            let arguments = [number(&raw mut address), memory, number(&range)];
            hip.call("hipExternalMemoryGetMappedBuffer", &arguments)?;
            assert!(swap_in_hip(&hip, address, &words(2))? == words(1));
        }
        return Ok(());
    }
    let mut buffer = gpu()?.upload(&words(1))?.into_shared()?;
    ensure!(start_peer(buffer.dma_buf()?)?.wait()?.success());
    buffer.synchronize()?;
    assert!(buffer.to_vec()? == words(2));
    Ok(())
}

#[test]
fn hips_managed_and_virtual_memory_is_adopted_or_refused() -> Result<()> {
    let test = std::thread::current();
    for svm in ["on", "off"] {
        let variables = [("KFD_SIM_SVM", svm)];
        let adopted = common::printed_with(&variables, test.name().unwrap(), svm, adopt_from_hip)?;
        // A child that is to run the other case gets nothing for this one.
        let outcomes = Vec::from_iter(adopted.lines());
        let knows_virtual_memory = env::var("TEST_ROCM")? != "6.3.3";
        let expected = [svm == "off", knows_virtual_memory].map(|it| it.to_string());
        assert!(
            outcomes == expected || env::var_os("PEER_TEST_CHILD").is_some(),
            "{outcomes:?}"
        );
    }
    Ok(())
}

fn adopt_from_hip() -> Result<()> {
    const PINNED: u32 = 1;
    let (hip, mut managed, mut memory) = (Hip::open()?, 0_u64, 0_u64);
    let properties = [PINNED, 0, FIRST_DEVICE[0], FIRST_DEVICE[1], 0, 0, 0, 0];
    // SAFETY: these are the prototypes. The memory is never freed, and HIP and we take turns.
    unsafe {
        hip.call("hipMallocManaged", &[number(&raw mut managed), BYTES, 1])?;
        hip.call(
            "hipMemCreate",
            &[number(&raw mut memory), GRANULE, number(&properties), 0],
        )?;
        for address in [managed, map_in_hip(&hip, memory, GRANULE)?] {
            swap_in_hip(&hip, address, &words(1))?;
            let adopted = gpu()?.adopt::<u32>(hsa::Address::new(address), LEN, ());
            println!("{}", adopted.is_ok());
            let Ok(mut buffer) = adopted else { continue };
            assert!(buffer.to_vec()? == words(1));
            buffer.write(&words(2))?;
            buffer.synchronize()?;
            assert!(swap_in_hip(&hip, address, &words(0))? == words(2));
        }
    }
    Ok(())
}
