//! The worker's own side.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{env, process, thread};

use amdgpu_code_object::TargetId;
use serde::Serialize;

use super::protocol::{self, Decoded, Failure, Request, Task};
use crate::binding::{Comgr, DataKind, with_large_stack};
use crate::build::error::{Error, Result};
use crate::build::pipeline;

/// Replaces [`protocol::FLAG`] when a worker starts over only to remove its folder.
const CLEAN_UP: &str = "--comgr-worker-clean-up";

static IS_OFFERED: AtomicBool = AtomicBool::new(false);

/// Lets this program be its own [`Workers`](crate::Workers). Call it first in `main`.
///
/// In a process that was started as a worker, it serves requests and never returns. In any other,
/// it returns at once.
pub fn serve_if_worker() {
    IS_OFFERED.store(true, Ordering::Relaxed);
    let mut arguments = env::args_os().skip(1);
    let (Some(flag), Some(folder)) = (arguments.next(), arguments.next()) else {
        return;
    };
    if flag != protocol::FLAG && flag != CLEAN_UP {
        return;
    }
    let folder = Path::new(&folder);
    // A user can type the flags too, and that must not remove a folder that no parent set up. Exit
    // rather than return: in a worker that lost its TMPDIR, `main` would start workers of its own,
    // without end.
    if folder != env::temp_dir() || !protocol::is_worker_folder(folder) {
        let _ = writeln!(
            io::stderr(),
            "a worker needs the TMPDIR that its parent sets"
        );
        process::exit(2);
    }
    if flag == protocol::FLAG {
        let served =
            with_large_stack(|| serve(folder)).unwrap_or_else(|e| Err(io::Error::other(e)));
        // Only the parent reads this, and puts it in its error.
        let _ = served.map_err(|error| writeln!(io::stderr(), "{error}"));
    }
    leave(folder);
}

pub(super) fn is_offered() -> bool {
    IS_OFFERED.load(Ordering::Relaxed)
}

fn serve(folder: &Path) -> io::Result<()> {
    let mut private = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    private.recursive(false).create(folder).map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot make {}: {error}", folder.display()),
        )
    })?;

    // A thread of its own reads, so that the parent's end is noticed in the middle of a build.
    let (sender, requests) = mpsc::channel();
    let (owned, mut pipe) = (folder.to_owned(), take_standard_input()?);
    thread::Builder::new().spawn(move || {
        while let Ok(request) = protocol::receive(&mut pipe) {
            let _ = sender.send(request);
        }
        abandon(&owned)
    })?;

    answer(folder, protocol::GREETING)?;
    for request in requests {
        let request: Request = rmp_serde::from_slice(&request).map_err(io::Error::other)?;
        // If the parent's folder is gone, relative paths must fail here too.
        if request
            .folder
            .is_none_or(|theirs| env::set_current_dir(theirs).is_err())
        {
            env::set_current_dir(folder)?;
        }
        let is_last = request.task.is_last();
        match request.task {
            Task::Build(job) => {
                let built = Comgr::load()
                    .map_err(Error::from)
                    .and_then(|comgr| pipeline::run(comgr, &job));
                answer(folder, built.map_err(Failure::from))
            }
            Task::Disassemble {
                target,
                code,
                address,
            } => answer(
                folder,
                disassemble(&target, &code, address).map_err(Failure::from),
            ),
            Task::Symbolize { object, addresses } => answer(
                folder,
                symbolize(&object, &addresses).map_err(Failure::from),
            ),
        }?;
        if is_last {
            break;
        }
    }
    Ok(())
}

/// Leaves an empty standard input, or `#include "/dev/stdin"` would wait on the requests' pipe.
#[cfg(unix)]
fn take_standard_input() -> io::Result<fs::File> {
    use std::os::fd::{AsFd, AsRawFd};
    let pipe = io::stdin().as_fd().try_clone_to_owned()?;
    let empty = fs::File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and standard input stays so.
    match unsafe { libc::dup2(empty.as_raw_fd(), libc::STDIN_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(pipe.into()),
    }
}

#[cfg(not(unix))]
fn take_standard_input() -> io::Result<io::Stdin> {
    Ok(io::stdin())
}

fn disassemble(target: &TargetId, code: &[u8], address: u64) -> Result<Vec<Decoded>> {
    let disassembler = Comgr::load()?.disassembler(target)?;
    let instructions = disassembler.instructions(code, address);
    instructions.map(|each| Ok(each?.into())).collect()
}

fn symbolize(object: &[u8], addresses: &[u64]) -> Result<Vec<String>> {
    // Comgr reads a relocatable the same way.
    let data = Comgr::load()?.data(DataKind::Executable, object)?;
    let symbolizer = data.symbolizer()?;
    addresses
        .iter()
        .map(|&at| Ok(symbolizer.code(at)?))
        .collect()
}

fn answer(folder: &Path, message: impl Serialize) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(&[b"\n", &protocol::marker(folder)[..]].concat())?;
    protocol::send(out, &message)
}

/// Cleans up after the parent has gone, perhaps during a build. `exec` stops the compiler's thread
/// at once, so it writes nothing after the folder is removed. Unlike `exit`, it runs none of LLVM's
/// exit handlers while that thread still works.
fn abandon(folder: &Path) -> ! {
    #[cfg(unix)]
    if let Ok(program) = env::current_exe() {
        let mut again = process::Command::new(program);
        let _ = std::os::unix::process::CommandExt::exec(again.arg(CLEAN_UP).arg(folder));
    }
    leave(folder)
}

fn leave(folder: &Path) -> ! {
    let _ = fs::remove_dir_all(folder);
    process::exit(0)
}
