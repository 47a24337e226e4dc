//! The worker's own side.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{env, process, thread};

use amdgpu_code_object::TargetId;
use once_cell::sync::OnceCell;
use serde::Serialize;

use super::program;
use super::protocol::{self, Decoded, Failure, Request, Task};
use crate::binding::{Comgr, DataKind, with_large_stack};
use crate::build::error::{Error, Result};
use crate::build::pipeline;
use crate::build::store::BUILDER;

/// Runs before `main`, or when the library that holds it is loaded. Its priority puts it after the
/// standard library's set-up, and before the program's own constructors.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array.00100"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCT"))]
pub(super) static HOOK: extern "C" fn() = serve_if_worker;

/// In a process that was started as a worker, serves requests and never returns.
extern "C" fn serve_if_worker() {
    // A process can hold several versions of this crate, each with a hook.
    if env::var_os(protocol::VARIABLE).is_none_or(|builder| builder != BUILDER) {
        return;
    }
    let folder = env::temp_dir();
    if program::is_privileged() || !protocol::is_worker_folder(&folder) {
        return;
    }
    // A worker whose parent has gone must live to remove its folder.
    #[cfg(unix)]
    // SAFETY: this sets no handler.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN)
    };
    let served = with_large_stack(|| serve(&folder)).unwrap_or_else(|e| Err(io::Error::other(e)));
    // Only the parent reads this, and puts it in its error.
    let _ = served.map_err(|error| writeln!(io::stderr(), "{error}"));
    leave(&folder)
}

/// Whether a request has come and is not yet done.
static IS_BUSY: AtomicBool = AtomicBool::new(false);

fn serve(folder: &Path) -> io::Result<()> {
    program::release_inherited()?;
    #[cfg(unix)]
    watch_parent(folder)?;
    // A thread of its own reads, so that the parent's end is noticed in the middle of a build.
    let (sender, requests) = mpsc::channel();
    let (owned, mut pipe) = (folder.to_owned(), take_standard_input()?);
    thread::Builder::new().spawn(move || {
        while let Ok(request) = protocol::receive(&mut pipe) {
            IS_BUSY.store(true, Ordering::SeqCst);
            let _ = sender.send(request);
        }
        abandon(&owned)
    })?;

    answer(folder, ())?;
    let comgr = OnceCell::new();
    for request in requests {
        let request: Request = rmp_serde::from_slice(&request).map_err(io::Error::other)?;
        let is_last = request.task.is_last();
        let ready = enter(folder, request.folder.as_deref()).map_err(Failure::from);
        let library = || comgr.get_or_try_init(|| load(request.library.as_deref()));
        let comgr = ready.and_then(|()| library().copied());
        match request.task {
            Task::Build(job) => finish(folder, comgr, |comgr| pipeline::run(comgr, &job)),
            Task::Disassemble {
                target,
                code,
                address,
            } => finish(folder, comgr, |comgr| {
                disassemble(comgr, &target, &code, address)
            }),
            Task::Symbolize { object, addresses } => {
                finish(folder, comgr, |comgr| symbolize(comgr, &object, &addresses))
            }
        }?;
        if is_last {
            process::exit(0);
        }
    }
    Ok(())
}

/// Makes the temporary folder, and moves to the parent's current one.
fn enter(temporary: &Path, current: Option<&OsStr>) -> Result<()> {
    let mut private = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    let made = private.recursive(false).create(temporary).and_then(|()| {
        // If the parent's folder is gone, relative paths must fail here too.
        let followed = current.is_some_and(|theirs| env::set_current_dir(theirs).is_ok());
        if followed {
            Ok(())
        } else {
            env::set_current_dir(temporary)
        }
    });
    let root = temporary.parent().unwrap_or(temporary).display();
    made.map_err(Error::io(format!("use the temporary folder {root}")))
}

/// Loads the file that the parent's search would try first, or else searches.
fn load(first: Option<&OsStr>) -> Result<Comgr, Failure> {
    // SAFETY: the search found the file as Comgr, and this process loads no other.
    let first = first.and_then(|file| unsafe { Comgr::from_path(file) }.ok());
    (first.map_or_else(Comgr::load, Ok)).map_err(|error| Failure::Load(error.to_string()))
}

/// Does a task and answers. The folder goes first, so an idle worker has nothing on disk.
fn finish<T: Serialize>(
    folder: &Path,
    comgr: Result<Comgr, Failure>,
    task: impl FnOnce(Comgr) -> Result<T>,
) -> io::Result<()> {
    let outcome = comgr.and_then(|comgr| Ok(task(comgr)?));
    let _ = fs::remove_dir_all(folder);
    IS_BUSY.store(false, Ordering::SeqCst);
    answer(folder, outcome)
}

/// A process that the parent forked keeps the requests' pipe open after the parent has ended.
#[cfg(unix)]
fn watch_parent(folder: &Path) -> io::Result<()> {
    use std::os::unix::process::parent_id;
    let (folder, parent) = (folder.to_owned(), parent_id());
    let watch = move || {
        while parent_id() == parent {
            thread::sleep(std::time::Duration::from_secs(1));
        }
        abandon(&folder)
    };
    thread::Builder::new().spawn::<_, ()>(watch).map(drop)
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

fn disassemble(comgr: Comgr, target: &TargetId, code: &[u8], address: u64) -> Result<Vec<Decoded>> {
    let disassembler = comgr.disassembler(target)?;
    let instructions = disassembler.instructions(code, address);
    instructions.map(|each| Ok(each?.into())).collect()
}

fn symbolize(comgr: Comgr, object: &[u8], addresses: &[u64]) -> Result<Vec<String>> {
    // Comgr reads a relocatable the same way.
    let data = comgr.data(DataKind::Executable, object)?;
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

/// Ends after the parent has gone. During a build, `exec` stops the compiler's thread at once, so it
/// writes nothing after the folder is removed. Unlike `exit`, it runs none of LLVM's exit handlers
/// while that thread still works. The new worker finds its standard input empty, and cleans up.
fn abandon(folder: &Path) -> ! {
    #[cfg(unix)]
    if IS_BUSY.load(Ordering::SeqCst)
        && let Ok(mut again) = program::command()
    {
        let _ = std::os::unix::process::CommandExt::exec(again.arg(protocol::FLAG).arg(folder));
    }
    leave(folder)
}

/// Exits without running the destructors of a program whose `main` never ran.
fn leave(folder: &Path) -> ! {
    let _ = fs::remove_dir_all(folder);
    #[cfg(unix)]
    // SAFETY: it takes no pointers, and every answer was flushed.
    unsafe {
        libc::_exit(0)
    }
    #[cfg(not(unix))]
    process::exit(0)
}
