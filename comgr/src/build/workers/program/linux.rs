//! On Linux, the hook may be in the program or in a shared library.

use std::ffi::{OsStr, OsString, c_void};
use std::fs::{self, File};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, io, mem};

/// A heap that grows in large steps and huge pages spares a first build thousands of system calls
/// and page faults. The user's own settings follow, and win.
const MALLOC_TUNABLES: &str =
    "glibc.malloc.top_pad=0x4000000:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.hugetlb=1";

/// The options of Clang and LLD whose file or folder may follow with no `=` between.
const JOINED_TO_PATH: [&str; 12] = [
    "-I",
    "-L",
    "-T",
    "-idirafter",
    "-imacros",
    "-include",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "--imacros",
    "--include",
];

/// Whether this process has rights that whoever set its environment may lack.
pub(crate) fn is_privileged() -> bool {
    // SAFETY: these take no pointers and cannot fail.
    unsafe {
        libc::getauxval(libc::AT_SECURE) != 0
            || libc::getuid() != libc::geteuid()
            || libc::getgid() != libc::getegid()
    }
}

pub(super) fn prepare(command: &mut Command, hook: *const ()) -> io::Result<()> {
    const SET_ID: u32 = libc::S_ISUID | libc::S_ISGID;
    if is_privileged() || fs::metadata(command.get_program())?.mode() & SET_ID != 0 {
        return Err(io::Error::other("the program runs with raised privileges"));
    }
    // Ctrl-C then ends only the parent, and the worker lives to clean up after itself.
    command.process_group(0);
    let mut tunables = OsString::from(MALLOC_TUNABLES);
    // From glibc 2.39, a colon at the end voids the whole list.
    if let Some(users) = env::var_os("GLIBC_TUNABLES").filter(|it| !it.is_empty()) {
        tunables.extend([":".as_ref(), &*users]);
    }
    command.env("GLIBC_TUNABLES", tunables);
    // SAFETY: it takes no pointers and cannot fail.
    let program = unsafe { libc::getauxval(libc::AT_PHDR) };
    if base_of(hook.cast()) != base_of(program as *const c_void) {
        preload(command, &mapped_file(hook.addr())?)?;
    }
    Ok(())
}

/// Lets go of the descriptors that a worker inherited because they lack `FD_CLOEXEC`, as those of C
/// libraries often do. It would otherwise keep the program's pipes, sockets and locks open.
pub(crate) fn release_inherited() -> io::Result<()> {
    // A library's constructor may have opened one, so each number stays taken, by a socket that
    // leads nowhere. Unlike `/dev/null`, it cannot pass for an empty header.
    let dead_end = UnixDatagram::unbound()?;
    let preloads = env::var_os("LD_PRELOAD").unwrap_or_default();
    let preloads = preloads.as_bytes().split(|byte| b" :".contains(byte));
    let is_preloaded = |entry: &Path| {
        (preloads.clone()).any(|name| Path::new(OsStr::from_bytes(name)).starts_with(entry))
    };
    for entry in fs::read_dir("/proc/self/fd")? {
        let entry = entry?;
        let number = entry.file_name().to_string_lossy().parse::<RawFd>();
        if let Ok(number @ 3..) = number
            && !is_preloaded(&entry.path())
        {
            // SAFETY: neither call takes a pointer, and the number stays open. Rust's own
            // descriptors have the flag.
            unsafe {
                if libc::fcntl(number, libc::F_GETFD) == 0 {
                    libc::dup3(dead_end.as_raw_fd(), number, libc::O_CLOEXEC);
                }
            }
        }
    }
    Ok(())
}

/// An argument that names one of our descriptors, as a shell's `<(...)` does, as a worker must.
pub(crate) fn as_seen_by_worker(argument: &str) -> String {
    let (flag, path) = argument.split_at(argument.find('/').unwrap_or(0));
    let number = (path.strip_prefix("/dev/fd/")).or(path.strip_prefix("/proc/self/fd/"));
    if let Some(("-Wp" | "-Wl" | "-Wa", _)) = argument.split_once(',') {
        let (tool, words) = argument.split_at("-Wp,".len());
        return tool.to_owned()
            + &Vec::from_iter(words.split(',').map(as_seen_by_worker)).join(",");
    }
    match number {
        // Standard input is refused, by its usual names.
        Some(number) if number != "0" && comes_before_path(flag) => {
            format!("{flag}/proc/{}/fd/{number}", process::id())
        }
        _ => argument.into(),
    }
}

/// Whether a path may start after this, rather than a macro's text or the rest of a relative path.
fn comes_before_path(start: &str) -> bool {
    match start.split_once('=') {
        Some((name, value)) => {
            name.starts_with('-') && !name.starts_with("-D") && comes_before_path(value)
        }
        None => start.is_empty() || JOINED_TO_PATH.contains(&start),
    }
}

/// For a program that was started as `ld.so PROGRAM`, what `ld.so` took for itself.
pub(super) fn loader_arguments() -> io::Result<Vec<OsString>> {
    // SAFETY: it takes no pointers and cannot fail.
    if unsafe { libc::getauxval(libc::AT_BASE) } != 0 {
        return Ok(Vec::new());
    }
    let line = fs::read("/proc/self/cmdline")?;
    let words = line.strip_suffix(b"\0").unwrap_or(&line);
    let mut words = Vec::from_iter(words.split(|&byte| byte == 0).skip(1));
    words.truncate((words.len() + 1).saturating_sub(env::args_os().len()));
    Ok(words
        .into_iter()
        .map(|word| OsStr::from_bytes(word).into())
        .collect())
}

/// Where the program or library that holds `address` is loaded.
fn base_of(address: *const c_void) -> *mut c_void {
    // SAFETY: a `Dl_info` is plain pointers, and `dladdr` only compares the address.
    unsafe {
        let mut info = mem::zeroed();
        libc::dladdr(address, &mut info);
        info.dli_fbase
    }
}

/// The dynamic linker's own name for it may be relative to a folder that we have left.
fn mapped_file(address: usize) -> io::Result<PathBuf> {
    let path_if_it_holds = |line: &[u8]| {
        let (fields, path) = line.split_at(line.iter().position(|&byte| byte == b'/')?);
        let mut bounds = str::from_utf8(fields).ok()?.split(['-', ' ']);
        let mut bound = || usize::from_str_radix(bounds.next()?, 16).ok();
        (bound()?..bound()?)
            .contains(&address)
            .then(|| PathBuf::from(OsStr::from_bytes(path)))
    };
    let maps = fs::read("/proc/self/maps")?;
    (maps.split(|&byte| byte == b'\n').find_map(path_if_it_holds))
        .filter(|path| path.is_file())
        .ok_or_else(|| io::Error::other("the library that builds was removed or replaced"))
}

/// The program stays the same, since a plug-in may need its symbols.
fn preload(command: &mut Command, library: &Path) -> io::Result<()> {
    // `LD_PRELOAD` cannot quote these. A descriptor stands in for the part of the path that has
    // them, and no more, so that `$ORIGIN` still leads to the library's neighbours.
    let is_special = |byte: &u8| b" :$".contains(byte);
    let has_special = |name: &OsStr| name.as_bytes().iter().any(is_special);
    let mut name = library.to_owned();
    if let Some(part) = library
        .ancestors()
        .find(|it| it.file_name().is_some_and(has_special))
    {
        let file = File::open(part)?;
        name = format!("/proc/self/fd/{}", file.as_raw_fd()).into();
        name.extend(library.iter().skip(part.iter().count()));
        let inherit = move || {
            // SAFETY: the descriptor is open.
            match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFD, 0) } {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        };
        // SAFETY: `fcntl` may be called between `fork` and `exec`.
        unsafe { command.pre_exec(inherit) };
    }
    let mut list = env::var_os("LD_PRELOAD").unwrap_or_default();
    // Valgrind takes its own entries out for a child, up to the next colon.
    list.extend([":".as_ref(), name.as_os_str()]);
    command.env("LD_PRELOAD", list);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_to_a_descriptor_is_rewritten() {
        let ours = format!("/proc/{}/fd/", process::id());
        for path in ["/dev/fd/", "/proc/self/fd/"] {
            let paths = "@7 -I@7/a -include@7 --include=@7 -mllvm=-a=@7 -Wl,-T,@7,--script=@8";
            for word in paths.split(' ') {
                let seen = as_seen_by_worker(&word.replace('@', path));
                assert_eq!(seen, word.replace('@', &ours));
            }
            let others = "@0 -Ia@7 -I/a@7 A=@7 -DA=@7 -DA=,@7 --define-macro=A=@7 -Wp,-DA=@7 \
                          -Xclang=-DA=@7";
            for word in others.replace('@', path).split(' ') {
                assert_eq!(as_seen_by_worker(word), word);
            }
        }
    }
}
