//! Restarts a build script through the command, which Cargo would not start it with.
//!
//! The command asks for that on a release that needs a C library of its own.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

const RUNNER: &str = "KFD_SIM_BUILD_RUNNER";

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = restart;

extern "C" fn restart() {
    let Ok(runner) = env::var(RUNNER) else { return };
    let program = env::current_exe().unwrap_or_default();
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    if let Some((runner, arguments)) = runner.split_once(' ')
        && name.starts_with("build-script-")
    {
        let mut command = Command::new(runner);
        let error = command.args(arguments.split(' ')).arg(&program).exec();
        crate::report(format_args!("cannot start {runner}: {error}"));
    }
}
