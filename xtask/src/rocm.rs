//! What our tests are told of a release.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kfd_sim_rocm::Rocm;

/// A command that runs `program` on the release, without the simulator.
pub fn command(rocm: &Rocm, program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = rocm.command(program)?;
    describe_to_tests(rocm, &mut command)?;
    Ok(command)
}

/// Sets the variables that select the release, and those that describe it.
pub fn describe_to_tests(rocm: &Rocm, command: &mut Command) -> Result<()> {
    let rocminfo = rocm.rocminfo.as_deref().map(|file| rocm.runnable(file));
    rocm.select_for(command);
    command.env("TEST_ROCM", rocm.name);
    command.env("TEST_ROCM_MOVED", if rocm.has_moved { "1" } else { "0" });
    for (variable, path) in [
        ("TEST_HIP_LIBRARY", &rocm.hip),
        ("TEST_OPENCL_LIBRARY", &rocm.opencl),
        ("TEST_ROCMINFO", &rocminfo.transpose()?),
        ("TEST_ROCM_INCLUDE", &rocm.include),
    ] {
        match path {
            Some(path) => command.env(variable, path),
            None => command.env_remove(variable),
        };
    }
    Ok(())
}

/// Whether the machine has AMD's kernel driver or, on WSL, a GPU's.
pub fn machine_has_gpu() -> bool {
    ["/dev/kfd", "/dev/dxg"]
        .iter()
        .any(|device| Path::new(device).exists())
}
