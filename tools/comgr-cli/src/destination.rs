//! Writes an output, and harms nothing but the file that the user named.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::output::printable_lines;

/// Where `-o` leads.
pub enum Destination {
    StandardOutput,
    /// A file that the shell opened, such as `/dev/stdout`. Opening it again would lose its
    /// position, and replacing it would lose its contents.
    #[cfg(unix)]
    Descriptor(File),
    /// A device, a pipe or another process's open file, which is written to rather than replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Destination {
    /// Follows links, even to a file that does not exist yet: the user chose this name.
    pub fn of(name: &Path) -> Result<Self> {
        const MAX_LINKS: usize = 40;
        if name == Path::new("-") {
            return Ok(Self::StandardOutput);
        }
        ensure!(!name.is_dir(), "it is a folder: give -o a file name");
        let mut path = name.to_owned();
        for _ in 0..MAX_LINKS {
            #[cfg(unix)]
            if let Some(open) = Self::open_file(&path) {
                return Ok(open?);
            }
            match fs::read_link(&path) {
                Ok(target) => path.set_file_name(target),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Stream(path)),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        bail!("its links form a loop")
    }

    /// `None` unless `path` is in a process's folder of descriptors.
    #[cfg(unix)]
    fn open_file(path: &Path) -> Option<io::Result<Self>> {
        use std::os::fd::FromRawFd;

        let number: i32 = path.file_name()?.to_str()?.parse().ok()?;
        let folder = path.with_file_name(".").canonicalize().ok()?;
        if !folder.ends_with("fd")
            || !(folder.starts_with("/proc") || folder == Path::new("/dev/fd"))
        {
            return None;
        }
        if !folder.starts_with(Path::new("/proc/self").canonicalize().unwrap_or_default()) {
            return Some(Ok(Self::Stream(path.into())));
        }
        // SAFETY: `fcntl` takes no pointer here, and fails if `number` is not open.
        Some(
            match unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) } {
                -1 => Err(io::Error::last_os_error()),
                // SAFETY: the copy is new, so nothing else owns it.
                copy => Ok(Self::Descriptor(unsafe { File::from_raw_fd(copy) })),
            },
        )
    }

    /// The one of `files` that writing would replace.
    pub fn replaces<'a>(&self, files: impl IntoIterator<Item = &'a Path>) -> Option<&'a Path> {
        let Self::File(path) = self else { return None };
        let path = path.canonicalize().ok()?;
        (files.into_iter()).find(|file| file.canonicalize().is_ok_and(|file| file == path))
    }

    pub fn write(self, bytes: &[u8], is_text: bool) -> Result<()> {
        match self {
            Self::StandardOutput => write_stream(io::stdout(), bytes, is_text),
            #[cfg(unix)]
            Self::Descriptor(file) => write_stream(file, bytes, is_text),
            Self::Stream(path) => {
                write_stream(File::options().append(true).open(path)?, bytes, is_text)
            }
            Self::File(path) => Ok(replace_file(&path, bytes)?),
        }
    }
}

fn write_stream(mut to: impl Write + IsTerminal, bytes: &[u8], is_text: bool) -> Result<()> {
    if to.is_terminal() {
        let text = is_text.then(|| String::from_utf8_lossy(bytes));
        let text = text.context("the output is binary: give -o a file")?;
        to.write_all(printable_lines(&text).as_bytes())?;
    } else {
        to.write_all(bytes)?;
    }
    Ok(to.flush()?)
}

/// Puts `bytes` at `path` in one step, so that a failure leaves what was there.
/// A link at `path` is replaced, not followed.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Ctrl-C half way would leave the temporary file behind.
    #[cfg(unix)]
    let _held = HeldSignals::new();
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new()
        .prefix(".comgr-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    if let Ok(old) = fs::symlink_metadata(path)
        && old.is_file()
    {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

/// Blocks SIGINT, SIGTERM and SIGHUP on this thread until it is dropped.
#[cfg(unix)]
struct HeldSignals(libc::sigset_t);

#[cfg(unix)]
impl HeldSignals {
    fn new() -> Self {
        // SAFETY: a signal set is plain bits, so zeros are valid, and each call gets live sets.
        unsafe {
            let (mut held, mut before) = std::mem::zeroed();
            libc::sigemptyset(&mut held);
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
                libc::sigaddset(&mut held, signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut before);
            Self(before)
        }
    }
}

#[cfg(unix)]
impl Drop for HeldSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the one that `pthread_sigmask` filled, and the old set may be null.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}
