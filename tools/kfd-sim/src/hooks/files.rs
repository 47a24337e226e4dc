//! Opening and inspecting the simulated files.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::ptr;

use libc::{FILE, mode_t};

use super::text;
use crate::backing;
use crate::config::{Config, DeviceNode};
use crate::driver::Driver;
use crate::errno::Errno;
use crate::topology::{self, Entry};

/// A path that the simulator answers for.
#[derive(Clone, Copy)]
pub(super) enum Simulated<'a> {
    Kfd,
    RenderNode(usize),
    ModuleState,
    Topology(&'a str),
}

impl<'a> Simulated<'a> {
    fn at(path: &'a str) -> Option<Self> {
        match path {
            "/dev/kfd" => Some(Self::Kfd),
            "/sys/module/amdgpu/initstate" => Some(Self::ModuleState),
            _ => match path.strip_prefix("/dev/dri/renderD") {
                Some(minor) => minor.parse().ok().map(Self::RenderNode),
                None => topology::relative(path).map(Self::Topology),
            },
        }
    }

    /// The file's text, or `None` for a device.
    fn content(self, config: &Config) -> Result<Option<String>, Errno> {
        match self {
            _ if config.device == DeviceNode::Missing => Err(Errno::NOT_FOUND),
            Self::Kfd => Ok(None),
            Self::RenderNode(minor) if config.has_render_minor(minor) => Ok(None),
            Self::RenderNode(_) => Err(Errno::NOT_FOUND),
            Self::ModuleState => Ok(Some("live\n".into())),
            Self::Topology(path) => match topology::lookup(config, path) {
                Some(Entry::File(text)) => Ok(Some(text)),
                Some(Entry::NumberedFolder(_)) => Err(Errno(libc::EISDIR)),
                None => Err(Errno::NOT_FOUND),
            },
        }
    }

    pub(super) fn open(self) -> Result<OwnedFd, Errno> {
        let config = Config::get()?;
        match self.content(config)? {
            None if config.device == DeviceNode::Denied => Err(Errno(libc::EACCES)),
            None => {
                let offset = match self {
                    Self::RenderNode(minor) => minor as u64,
                    _ => {
                        kfd_emulator::find_code_objects();
                        0
                    }
                };
                Driver::start()?.backing.open_at(offset)
            }
            Some(text) => {
                let file = backing::nameless_file(c"kfd-sim-text")?;
                file.write_all_at(text.as_bytes(), 0)?;
                Ok(file.into())
            }
        }
    }

    /// A real path of the same kind, whose status can stand for this one's.
    fn stand_in(self) -> Result<*const c_char, Errno> {
        let path = match self.content(Config::get()?) {
            Ok(None) => c"/dev/null",
            Ok(Some(_)) => c"/proc/version",
            Err(Errno(libc::EISDIR)) => c"/proc",
            Err(errno) => return Err(errno),
        };
        Ok(path.as_ptr())
    }
}

pub(super) fn into_c_descriptor(opened: Result<OwnedFd, Errno>) -> c_int {
    opened.map_or_else(|errno| errno.raise(-1), IntoRawFd::into_raw_fd)
}

/// # Safety
/// `mode` must be a C string.
unsafe fn into_c_stream(opened: Result<OwnedFd, Errno>, mode: *const c_char) -> *mut FILE {
    let stream = opened.and_then(|fd| {
        // SAFETY: the descriptor is open, and the caller vouches for `mode`.
        let stream = unsafe { libc::fdopen(fd.as_raw_fd(), mode) };
        if stream.is_null() {
            return Err(Errno::last());
        }
        std::mem::forget(fd); // The stream owns it now.
        Ok(stream)
    });
    stream.unwrap_or_else(|errno| errno.raise(ptr::null_mut()))
}

macro_rules! open_hooks {
    ($($open:ident, $fopen:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $open(path: *const c_char, flags: c_int, mode: mode_t) -> c_int {
            // SAFETY: `path` is a C string, and the call is passed on under its own signature.
            unsafe {
                match Simulated::at(text(path)) {
                    Some(file) => into_c_descriptor(file.open()),
                    None => real!($open: fn(*const c_char, c_int, mode_t) -> c_int)(path, flags, mode),
                }
            }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $fopen(path: *const c_char, mode: *const c_char) -> *mut FILE {
            // SAFETY: both are C strings, and the call is passed on under its own signature.
            unsafe {
                match Simulated::at(text(path)) {
                    Some(file) => into_c_stream(file.open(), mode),
                    None => real!($fopen: fn(*const c_char, *const c_char) -> *mut FILE)(path, mode),
                }
            }
        }
    )*};
}

open_hooks! {
    open, fopen;
    open64, fopen64;
}

/// Calls `inspect` on `path`, or on its stand-in if it is simulated.
///
/// # Safety
/// `path` must be null or a C string.
unsafe fn with_stand_in(
    path: *const c_char,
    inspect: impl FnOnce(*const c_char) -> c_int,
) -> c_int {
    // SAFETY: the caller vouches for `path`.
    let simulated = Simulated::at(unsafe { text(path) });
    let path = simulated.map_or(Ok(path), Simulated::stand_in);
    path.map_or_else(|errno| errno.raise(-1), inspect)
}

macro_rules! stat_hooks {
    ($($stat:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $stat(path: *const c_char, status: *mut c_void) -> c_int {
            // SAFETY: `path` is a C string, and the call is passed on under its own signature.
            unsafe {
                let real = real!($stat: fn(*const c_char, *mut c_void) -> c_int);
                with_stand_in(path, |path| real(path, status))
            }
        }
    )*};
}

stat_hooks!(stat, stat64);

#[unsafe(no_mangle)]
unsafe extern "C" fn statx(
    folder: c_int,
    path: *const c_char,
    flags: c_int,
    mask: c_uint,
    status: *mut c_void,
) -> c_int {
    // SAFETY: `path` is null or a C string, and the call is passed on under its own signature.
    unsafe {
        let real = real!(statx: fn(c_int, *const c_char, c_int, c_uint, *mut c_void) -> c_int);
        with_stand_in(path, |path| real(folder, path, flags, mask, status))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn access(path: *const c_char, mode: c_int) -> c_int {
    // SAFETY: `path` is a C string, and the call is passed on under its own signature.
    unsafe {
        let is_denied = |config: &Config| config.device == DeviceNode::Denied;
        if text(path) == "/dev/kfd" && mode != libc::F_OK && Config::get().is_ok_and(is_denied) {
            return Errno(libc::EACCES).raise(-1);
        }
        let real = real!(access: fn(*const c_char, c_int) -> c_int);
        with_stand_in(path, |path| real(path, mode))
    }
}
