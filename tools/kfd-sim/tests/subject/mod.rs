//! Wrong and right programs, each under the command.

use std::process::{Command, Output};
use std::{env, process};

use anyhow::Result;

const CASE: &str = "KFD_SIM_TEST_CASE";

/// A test that runs itself again under the command, as a program that is given a case's name.
pub struct Subject(&'static str);

impl Subject {
    /// Like many programs, it ignores errors unless its case is `right`.
    pub fn new(test: &'static str, program: fn(&str) -> Result<()>) -> Self {
        if let Ok(case) = env::var(CASE) {
            let outcome = program(&case);
            println!("outcome: {outcome:?}");
            process::exit(i32::from(case == "right" && outcome.is_err()));
        }
        Self(test)
    }

    fn run(&self, case: &str, options: &[&str]) -> (Output, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kfd-sim"));
        let release = env::var("TEST_ROCM").expect("run these tests with `cargo xtask test`");
        command
            .args(["--rocm", &release])
            .args(options)
            .env(CASE, case);
        command
            .arg(env::current_exe().unwrap())
            .args(["--exact", self.0, "--nocapture"]);
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into();
        (output, text)
    }

    #[track_caller]
    pub fn passes(&self, case: &str, options: &[&str]) {
        let (output, text) = self.run(case, options);
        let is_clean = text.contains("outcome: Ok") && !text.contains("kfd-sim:");
        assert!(
            output.status.success() && is_clean,
            "{case} {options:?}: {text}"
        );
    }

    #[track_caller]
    pub fn fails(&self, case: &str, words: &[&str]) {
        let (output, text) = self.run(case, &[]);
        let is_named = words.iter().all(|it| text.contains(it));
        assert!(!output.status.success() && is_named, "{case}: {text}");
    }
}
