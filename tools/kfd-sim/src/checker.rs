//! The table that `hsa` looks up by name, to say what ROCr's calls do not show.

use crate::config::Config;
use crate::driver::Driver;

/// As `hsa`'s `Checker` is laid out.
#[repr(C)]
struct Checker {
    begin_launch: extern "C" fn(u64),
    lend: extern "C" fn(u64, u64, u64, u32),
    may_fail: extern "C" fn(u64),
}

#[unsafe(no_mangle)]
extern "C" fn gpu_checker_1() -> Option<&'static Checker> {
    let checker = &Checker {
        begin_launch,
        lend,
        may_fail,
    };
    Config::get().ok()?.checks_anything().then_some(checker)
}

fn lending() -> Option<&'static Driver> {
    Config::get().ok().filter(|it| it.runs_kernels)?;
    Driver::running()
}

extern "C" fn begin_launch(kernargs: u64) {
    if let Some(driver) = lending() {
        driver.loans.forget(kernargs..kernargs + 1);
    }
}

extern "C" fn lend(kernargs: u64, address: u64, len: u64, kind: u32) {
    const READ: u32 = 0;
    const WRITE: u32 = 1;
    if let Some(driver) = lending() {
        let writable = kind == WRITE;
        let loan = matches!(kind, READ | WRITE).then_some(kfd_emulator::Loan { len, writable });
        driver.loans.add(kernargs, address, loan);
    }
}

extern "C" fn may_fail(signal: u64) {
    if let Some(driver) = Driver::running() {
        driver.copy_failures.add_signal(signal);
    }
}
