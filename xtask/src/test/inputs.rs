//! Other people's programs that tests run on. They are fetched, and never committed.

use std::path::PathBuf;

use anyhow::Result;

use kfd_sim_rocm::fetch::Recipe;

/// A folder of a Debian 12 package.
#[derive(Debug, PartialEq)]
pub struct Input {
    /// The environment variable that gives tests the folder.
    pub variable: &'static str,
    package: &'static str,
    folder: &'static str,
    /// What is unpacked of that folder, as patterns.
    members: &'static [&'static str],
}

pub static PIGLIT: Input = Input {
    variable: "TEST_PIGLIT",
    package: "piglit",
    folder: "usr/lib/x86_64-linux-gnu/piglit",
    members: &["*/piglit/tests/cl/*", "*/piglit/generated_tests/cl/*"],
};

pub static DARKTABLE: Input = Input {
    variable: "TEST_DARKTABLE",
    package: "darktable",
    folder: "usr/share/darktable/kernels",
    members: &["*/darktable/kernels/*"],
};

pub static ROCRAND: Input = Input {
    variable: "TEST_ROCRAND",
    package: "librocrand1",
    folder: "usr/lib/x86_64-linux-gnu",
    members: &["*/librocrand.so.*"],
};

impl Input {
    pub fn fetch(&self) -> Result<PathBuf> {
        let recipe = Recipe::DebianFiles(self.package, self.members);
        Ok(recipe.fetch(self.package)?.join(self.folder))
    }
}
