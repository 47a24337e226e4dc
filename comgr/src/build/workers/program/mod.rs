//! Starts a copy of this program in which the start-up hook runs, wherever this crate is linked.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod os;

use std::process::Command;
use std::{env, io};

pub(crate) use os::as_seen_by_worker;
pub(super) use os::{is_privileged, release_inherited};

/// The command that runs this program again.
pub(super) fn command() -> io::Result<Command> {
    let mut file = env::current_exe()?;
    // The link outlives a file that was removed or replaced, but valgrind and QEMU cannot run it.
    if cfg!(target_os = "linux") && !file.exists() {
        file = "/proc/self/exe".into();
    }
    let mut command = Command::new(file);
    command.args(os::loader_arguments()?);
    Ok(command)
}

/// The command for a copy in which the hook at this address runs.
///
/// A copy whose hook does not serve would run `main` a second time, so any doubt is an error.
pub(super) fn with_hook(hook: *const ()) -> io::Result<Command> {
    let mut command = command()?;
    os::prepare(&mut command, hook)?;
    Ok(command)
}
