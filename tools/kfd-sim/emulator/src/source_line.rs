//! The source line of an instruction.
//!
//! Debug information is not loaded onto the GPU. So this finds the whole code object as a debugger
//! does, through the list that ROCr keeps in `_amdgpu_r_debug`.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::iter;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use percent_encoding::percent_decode_str;

use crate::llvm::Llvm;

const OWN_MEMORY: &str = "/proc/self/mem";
/// Bounds the walk of a list that another thread may be changing.
const MOST_CODE_OBJECTS: usize = 1 << 16;

static R_DEBUG: AtomicU64 = AtomicU64::new(0);

/// Looks up where ROCr lists its code objects. Call it on the thread that starts ROCr: it takes the
/// dynamic loader's lock, whose holder may later be waiting for a kernel.
pub fn find_code_objects() {
    if let Some(library) = rocm_loader::HSA.mapped() {
        R_DEBUG.store(library.symbol(c"_amdgpu_r_debug").addr() as u64, Relaxed);
    }
}

/// A line for the function that holds `pc`, and one for each that it was inlined into.
pub fn describe(llvm: &mut Llvm, pc: u64) -> Vec<String> {
    let lines = code_object_at(pc).and_then(|(base, bytes)| llvm.symbolize(&bytes, pc - base).ok());
    let describe = |line: &String| match line.split_once(" at ??:") {
        Some((function, _)) => format!("in {function}; build with -g for the source line"),
        None => format!("in {}", line.trim().trim_start_matches("(inlined by) ")),
    };
    lines.iter().flatten().map(describe).collect()
}

/// The load address and the bytes of the code object that holds `pc`.
pub fn code_object_at(pc: u64) -> Option<(u64, Vec<u8>)> {
    // Reading through the file makes a stale pointer an error, not a crash.
    let memory = File::open(OWN_MEMORY).ok()?;
    let words = |address: u64| {
        let mut words = [0u64; 4];
        let bytes = bytemuck::bytes_of_mut(&mut words);
        memory.read_exact_at(bytes, address).ok().map(|()| words)
    };
    let [_version, first, ..] = words(R_DEBUG.load(Relaxed))?;
    // Each entry is a `link_map`.
    let entries = iter::successors(words(first), |&[_base, _uri, _dynamic, next]| words(next));
    let below = entries.take(MOST_CODE_OBJECTS).filter(|it| it[0] <= pc);
    let [base, uri_address, ..] = below.max()?;

    let mut uri = vec![0; 3 * libc::PATH_MAX as usize];
    memory.read_at(&mut uri, uri_address).ok()?;
    let uri = CStr::from_bytes_until_nul(&uri).ok()?.to_str().ok()?;
    Some((base, read_uri(uri)?))
}

/// Reads `memory://PID#offset=0xADDRESS&size=N`, or `file://PATH` with or without such a range.
fn read_uri(uri: &str) -> Option<Vec<u8>> {
    let (place, range) = uri.split_once("#offset=").unwrap_or((uri, ""));
    let path = place.strip_prefix("file://").unwrap_or(OWN_MEMORY);
    let path: Vec<u8> = percent_decode_str(path).collect();
    let path = OsStr::from_bytes(&path);
    let Some((offset, size)) = range.split_once("&size=") else {
        return std::fs::read(path).ok();
    };
    let number = |text| crate::isa::parse_integer(text).map(i64::cast_unsigned);
    let mut bytes = vec![0; number(size)? as usize];
    let file = File::open(path).ok()?;
    file.read_exact_at(&mut bytes, number(offset)?).ok()?;
    Some(bytes)
}
