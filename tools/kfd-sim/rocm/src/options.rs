//! The options of `kfd-sim`, which `cargo xtask sim` takes too.

use std::ffi::OsString;

use anyhow::{Result, ensure};

use crate::release::NEWEST;
use crate::rocm::{PROCESSORS, Rocm};

#[derive(Debug, Default, clap::Args)]
pub struct Options {
    /// The ROCm release, such as 6.3.3, 7.2 or installed. It is fetched if need be
    #[arg(long, value_name = "RELEASE")]
    pub rocm: Option<String>,
    /// A GPU to simulate; repeat it for several [default: gfx1100, or gfx1030 if ROCr is too old]
    #[arg(long, value_parser = PROCESSORS, ignore_case = true, value_delimiter = ',')]
    pub gpu: Vec<String>,
    /// Complete each launch without running its kernel, to test or time host code
    #[arg(long)]
    pub skip_kernels: bool,
    /// Switch checks off, for all kernels or for one: bounds, contract, uninitialised, race, wait,
    /// fence or all
    #[arg(long, value_name = "NAME[:KERNEL],...")]
    pub allow: Vec<String>,
    /// The program and its arguments. For `cargo`, it is the programs that Cargo runs
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

impl Options {
    /// The named release or else `default`, unless it takes a newer one to know the GPUs.
    pub fn release(&self, default: fn() -> Result<Rocm>) -> Result<Rocm> {
        let unknown = |rocm: &Rocm| {
            let mut gpus = self.gpu.iter().map(|gpu| gpu.to_lowercase());
            gpus.find(|gpu| !rocm.processors.contains(&gpu.as_str()))
        };
        let mut rocm = self.rocm.as_deref().map_or_else(default, Rocm::named)?;
        if self.rocm.is_none() && unknown(&rocm).is_some() {
            rocm = Rocm::fetch(NEWEST)?;
        }
        let name = rocm.name;
        ensure!(rocm.hsa.is_some(), "the {name} release has no HSA runtime");
        if let Some(gpu) = unknown(&rocm) {
            anyhow::bail!(
                "the {name} release is older than {gpu}; choose another --gpu or a newer --rocm"
            );
        }
        Ok(rocm)
    }

    /// What comes before the command, to get these options on that release.
    pub fn arguments(&self, rocm: &Rocm) -> Vec<String> {
        let mut arguments = vec![format!("--rocm={}", rocm.name)];
        arguments.extend(self.gpu.iter().map(|gpu| format!("--gpu={gpu}")));
        arguments.extend(self.skip_kernels.then(|| "--skip-kernels".into()));
        arguments.extend(self.allow.iter().map(|list| format!("--allow={list}")));
        arguments.push("--".into());
        arguments
    }
}
