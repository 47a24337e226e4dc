//! Running other programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, io};

use anyhow::{Context, Result, ensure};

pub trait CommandExt {
    /// Runs to success. Its output goes to standard error, which leaves standard output to results.
    fn run(&mut self) -> Result<()>;

    /// Runs to success and returns standard output. Standard error is shown only on failure.
    fn read(&mut self) -> Result<String>;

    /// Takes this process's place or, where that cannot be done, returns the exit code to pass on.
    fn hand_over(&mut self) -> Result<ExitCode>;
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        let status = self
            .stdout(io::stderr())
            .status()
            .with_context(|| cannot_start(self))?;
        ensure!(
            status.success(),
            "{} failed ({status})",
            self.get_program().display()
        );
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self
            .stdin(Stdio::null())
            .output()
            .with_context(|| cannot_start(self))?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        ensure!(
            output.status.success(),
            "{} failed ({}):\n{stdout}{}",
            self.get_program().display(),
            output.status,
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
        Ok(stdout.into())
    }

    #[cfg(unix)]
    fn hand_over(&mut self) -> Result<ExitCode> {
        Err(std::os::unix::process::CommandExt::exec(self)).with_context(|| cannot_start(self))
    }

    #[cfg(not(unix))]
    fn hand_over(&mut self) -> Result<ExitCode> {
        let status = self.status().with_context(|| cannot_start(self))?;
        Ok(ExitCode::from(status.code().map_or(1, |code| code as u8)))
    }
}

pub fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

/// The file that a shell would run for this name.
pub fn which(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let program = Path::new(&program);
    if program.components().count() > 1 {
        return program.is_file().then(|| program.into());
    }
    let path = env::var_os("PATH")?;
    env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_file())
}
