//! Catching what a runtime prints.
#![allow(dead_code, reason = "each test program uses a part")]

use std::env;
use std::process::{self, Command};

use anyhow::{Context, Result, ensure};

const CHILD: &str = "PEER_TEST_CHILD";
const START: &str = "<output>";

/// Runs `body` in a process of its own, and returns its standard output.
///
/// That process runs `test` again, and skips the calls of this function that have another `label`.
pub fn printed_by(test: &str, label: &str, body: impl FnOnce() -> Result<()>) -> Result<String> {
    printed_with(&[], test, label, body)
}

/// As [`printed_by`], with these variables set.
pub fn printed_with(
    variables: &[(&str, &str)],
    test: &str,
    label: &str,
    body: impl FnOnce() -> Result<()>,
) -> Result<String> {
    match env::var(CHILD) {
        Ok(wanted) if wanted == label => {
            println!("{START}");
            body()?;
            process::exit(0)
        }
        Ok(_) => Ok(String::new()),
        Err(_) => {
            let mut child = Command::new(env::current_exe()?);
            let output = child
                .args(["--exact", test, "--nocapture"])
                .env(CHILD, label)
                .envs(variables.iter().copied())
                .output()?;
            let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
            ensure!(output.status.success(), "{label} failed:\n{out}{err}");
            let (_, text) = out
                .split_once(&format!("{START}\n"))
                .context("no such test")?;
            Ok(text.into())
        }
    }
}
