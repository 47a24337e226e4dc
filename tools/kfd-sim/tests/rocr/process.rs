//! Tests that need another machine, or that spoil the one they run on.

use std::env;
use std::process::Command;
use std::time::{Duration, Instant};

const IN_CHILD: &str = "KFD_SIM_TEST_CHILD";

/// Runs `body`, a closure written directly in a test, in a new process for each set of variables.
/// Returns what those wrote to standard error, or `None` within them.
pub fn isolated<F: FnOnce()>(settings: &[&[(&str, &str)]], body: F) -> Option<String> {
    if env::var_os(IN_CHILD).is_some() {
        body();
        return None;
    }
    let closure = std::any::type_name::<F>();
    let test = closure.trim_start_matches("rocr::");
    let test = test.trim_end_matches("::{{closure}}");
    let run = |variables: &&[(&str, &str)]| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", test]).env(IN_CHILD, "1");
        child.env_remove("KFD_SIM_QUIET");
        let output = child.envs(variables.iter().copied()).output().unwrap();
        let [out, err] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
        let passed = output.status.success() && out.contains(" 1 passed");
        assert!(passed, "with {variables:?}, {}:\n{out}{err}", output.status);
        err.into_owned()
    };
    Some(settings.iter().map(run).collect())
}

pub fn is_rocr_5() -> bool {
    let table = hsa_sys::HsaEntryPoints::load().unwrap();
    table.hsa_amd_vmem_map.is_none()
}

pub fn is_rocr_6_4_or_later() -> bool {
    let table = hsa_sys::HsaEntryPoints::load().unwrap();
    table.hsa_amd_signal_wait_all.is_some()
}

/// Polls until `probe` has an answer.
pub fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(start.elapsed() < Duration::from_secs(20), "timed out");
        std::thread::sleep(Duration::from_micros(200));
    }
}
