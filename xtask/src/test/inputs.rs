//! Other people's programs that tests run on. They are fetched, and never committed.

use std::path::PathBuf;

use anyhow::Result;

use crate::artifacts::Program;
use crate::fetch::Recipe;

/// A folder of a Debian 12 package.
#[derive(Debug)]
pub struct Input {
    /// Names the folder to the tests.
    pub variable: &'static str,
    package: &'static str,
    folder: &'static str,
    /// What is unpacked of that folder, as patterns.
    members: &'static [&'static str],
    /// The package and the name of the test program that reads it.
    reader: (&'static str, &'static str),
}

pub static INPUTS: &[Input] = &[
    Input {
        variable: "TEST_PIGLIT",
        package: "piglit",
        folder: "usr/lib/x86_64-linux-gnu/piglit",
        members: &["*/piglit/tests/cl/*", "*/piglit/generated_tests/cl/*"],
        reader: ("piglit", "execute"),
    },
    Input {
        variable: "TEST_DARKTABLE",
        package: "darktable",
        folder: "usr/share/darktable/kernels",
        members: &["*/darktable/kernels/*"],
        reader: ("peer-tests", "programs"),
    },
    Input {
        variable: "TEST_ROCRAND",
        package: "librocrand1",
        folder: "usr/lib/x86_64-linux-gnu",
        members: &["*/librocrand.so.*"],
        reader: ("peer-tests", "programs"),
    },
];

impl Input {
    pub fn is_read_by(&self, program: &Program) -> bool {
        self.reader == (&program.package, &program.name)
    }

    pub fn fetch(&self) -> Result<PathBuf> {
        let recipe = Recipe::DebianFiles(self.package, self.members);
        Ok(recipe.fetch(self.package)?.join(self.folder))
    }
}
