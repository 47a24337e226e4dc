//! LLVM's disassembler and symbolizer, in the helper process of `bin/kfd-sim/llvm.rs`.
//!
//! The program under test may be compiling on another thread, or may load a different Comgr later.
//! Either can crash a second user of LLVM in the same process.

use std::env;
use std::ffi::{CStr, OsStr};
use std::io::{BufRead, BufReader, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Context, Result, bail, ensure};

use crate::target::Target;

const HELPER: &str = "kfd-sim";

#[derive(Debug, Default)]
pub struct Llvm(Option<Helper>);

/// It ends when its socket closes, as that does when this process ends.
#[derive(Debug)]
struct Helper {
    process: Child,
    socket: BufReader<UnixStream>,
}

impl Llvm {
    /// The size and text of each instruction. There is at least one.
    pub fn disassemble(&mut self, target: Target, code: &[u8]) -> Result<Vec<(usize, String)>> {
        let lines = self.ask(&format!("disassemble {}", target.processor()), code)?;
        ensure!(!lines.is_empty(), "{HELPER} found no instructions");
        let parse = |line: &String| {
            let (size, text) = line.split_once(' ')?;
            Some((size.parse().ok()?, text.to_owned()))
        };
        let parsed: Option<_> = lines.iter().map(parse).collect();
        parsed.with_context(|| format!("{HELPER} is of another version"))
    }

    /// The function and the source line at an address, then those that it was inlined into.
    pub fn symbolize(&mut self, code_object: &[u8], address: u64) -> Result<Vec<String>> {
        self.ask(&format!("symbolize {address}"), code_object)
    }

    fn ask(&mut self, request: &str, bytes: &[u8]) -> Result<Vec<String>> {
        let mut helper = self.0.take().map_or_else(Helper::start, Ok)?;
        let answer = helper.ask(request, bytes);
        if answer.is_ok() {
            self.0 = Some(helper);
        } else {
            drop(helper.socket);
            let _ = helper.process.wait();
        }
        answer.with_context(|| format!("cannot {request}"))
    }
}

impl Helper {
    fn start() -> Result<Self> {
        let path = match env::var_os("KFD_SIM_COMMAND") {
            Some(path) if !path.is_empty() => path.into(),
            _ => own_path()?.with_file_name(HELPER),
        };
        // A socket, since writing to a pipe whose reader has died would raise SIGPIPE.
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&path);
        command.arg("--serve-llvm");
        command.stdout(OwnedFd::from(theirs.try_clone()?));
        command.stdin(OwnedFd::from(theirs));
        let process = command.env_remove("LD_PRELOAD").spawn();
        Ok(Self {
            process: process.with_context(|| format!("cannot start {}", path.display()))?,
            socket: BufReader::new(ours),
        })
    }

    fn ask(&mut self, request: &str, bytes: &[u8]) -> Result<Vec<String>> {
        let message = [format!("{request} {}\n", bytes.len()).as_bytes(), bytes].concat();
        self.socket.get_mut().write_all(&message)?;
        let mut lines = Vec::new();
        for line in (&mut self.socket).lines() {
            match line? {
                line if line.is_empty() => return Ok(lines),
                line => lines.push(line),
            }
        }
        bail!("{HELPER} ended")
    }
}

/// The file that this library was loaded from.
fn own_path() -> Result<PathBuf> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` fills `info` if it succeeds, with a name that lasts as long as the library.
    let name = unsafe {
        let found = libc::dladdr(HELPER.as_ptr().cast(), info.as_mut_ptr());
        ensure!(found != 0, "cannot find the emulator's own file");
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    Ok(Path::new(OsStr::from_bytes(name.to_bytes())).into())
}
