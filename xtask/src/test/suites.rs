//! Which test program runs on which releases and GPUs.

use anyhow::{Result, ensure};

use super::inputs::{DARKTABLE, Input, PIGLIT, ROCRAND};
use crate::artifacts::{Package, Program};
use Machine::*;
use Need::*;
use Releases::*;
use kfd_sim_rocm::release::Release;

/// A program runs as each row that names it says, or else as its package's [`OTHERS`] row says.
/// A program that has no row runs once, without ROCm.
#[rustfmt::skip]
pub static SUITES: &[Suite] = &[
    row("amdgpu-code-object", OTHERS,              NoRocm,                   NoGpu,       &[Llvm]),
    row("comgr-sys",          OTHERS,              All,                      NoGpu,       &[]),
    row("comgr",              "low_level",         All,                      NoGpu,       &[]),
    row("comgr",              "base_header_clang", NoRocm,                   NoGpu,       &[Llvm]),
    row("comgr",              OTHERS,              Supported,                NoGpu,       &[]),
    row("comgr-build",        "generate",          Supported,                NoGpu,       &[]),
    row("comgr-cli",          OTHERS,              Supported,                NoGpu,       &[]),
    row("hsa-sys",            OTHERS,              Supported,                Simulated,   &[]),
    row("hsa",                "api",               Supported,                Repeated,    &[]),
    row("hsa",                "api",               Supported,                Emulated,    &[Simulator, NoValgrind]),
    row("hsa",                "model",             Supported,                EmulatedAll, &[NoValgrind]),
    row("hsa",                "stress",            Supported,                Simulated,   &[NoValgrind]),
    row("hsa",                "binding",           Supported,                Emulated,    &[]),
    row("kfd-sim",            "rocr",              Supported,                Simulated,   &[Simulator]),
    row("kfd-sim",            "command",           Only(&["6.3.3", "7.2"]),  NoGpu,       &[Simulator]),
    row("kfd-sim",            "hip",               Only(&["6.3.3", "7.2"]),  NoGpu,       &[Simulator, NoValgrind]),
    row("kfd-sim",            "opencl",            Only(&["7.2"]),           NoGpu,       &[Simulator, NoValgrind]),
    row("kfd-emulator",       "kernels",           Supported,                EmulatedAll, &[Simulator, OwnComgr]),
    row("piglit",             "execute",           Supported,                Piglit,      &[Files(&PIGLIT)]),
    row("peer-tests",         "hip",               Only(&["6.3.3", "7.2"]),  Simulated,   &[Simulator]),
    row("peer-tests",         "hip_cooperative",   Only(&["6.3.3", "7.2"]),  EmulatedAll, &[Simulator]),
    row("peer-tests",         "hip_hardware",      Only(&["6.3.3", "7.2"]),  Emulated,    &[Simulator]),
    row("peer-tests",         "hip_memory",        Only(&["6.3.3", "7.2"]),  Simulated,   &[Simulator]),
    row("peer-tests",         "hip_services",      Only(BUFFERED_PRINTF),    Emulated,    &[Simulator]),
    row("peer-tests",         "hip_sharing",       Only(&["6.3.3", "7.2"]),  Emulated,    &[Simulator]),
    // The hipRTC of conda-forge's 6.0 and 6.1 does not work.
    row("peer-tests",         "hiprtc",            Only(&["6.3.3", "7.2"]),  Emulated,    &[Simulator]),
    row("peer-tests",         "opencl",            Only(&["7.2"]),           Emulated,    &[Simulator]),
    row("peer-tests",         "programs",          Supported,                EmulatedAll, &[Simulator, Files(&DARKTABLE), Files(&ROCRAND)]),
    row("peer-tests",         "tools",             Supported,                Emulated,    &[Simulator, ProgramsOf("hsa")]),
    row("peer-tests",         "rocminfo",          Only(WITH_ROCMINFO),      Simulated,   &[Simulator, ProgramsOf("hsa")]),
];

/// Stands for the package's test programs that no row names, its unit tests among them.
const OTHERS: &str = "*";
/// The releases whose HIP has buffered `printf` as well as the hostcall form.
const BUFFERED_PRINTF: &[&str] = &["6.0.2", "6.1.0", "6.3.3", "sid", "7.2"];
const WITH_ROCMINFO: &[&str] = &["5.2.3", "sid", "7.2"];

static WITHOUT_ROCM: Suite = row("", OTHERS, NoRocm, NoGpu, &[]);

#[derive(Debug)]
pub struct Suite {
    pub package: &'static str,
    /// The name of a Cargo `[[test]]` target, or [`OTHERS`].
    program: &'static str,
    pub releases: Releases,
    pub machine: Machine,
    pub needs: &'static [Need],
}

#[derive(Debug, PartialEq)]
pub enum Releases {
    NoRocm,
    All,
    /// All but those on which only Comgr's low-level API is supported.
    Supported,
    Only(&'static [&'static str]),
}

/// The GPUs that a program gets. `--gpu` puts the machine's own in their place.
#[derive(Debug, PartialEq)]
pub enum Machine {
    NoGpu,
    /// One simulated GPU, on which kernels do nothing.
    Simulated,
    /// One simulated GPU and then two, `--repeat` times over, to bring out races.
    Repeated,
    /// The release's default GPU, on the emulator.
    Emulated,
    /// Every GPU that the release knows, all in one machine, on the emulator. Only the newest
    /// release gets gfx950 and gfx1151.
    EmulatedAll,
    /// The emulator, for all of piglit on the newest release and for samples of it elsewhere.
    Piglit,
}

#[derive(Debug, PartialEq)]
pub enum Need {
    /// LLVM's programs, in `TEST_LLVM_BIN`.
    Llvm,
    Files(&'static Input),
    /// The commands and examples of another package.
    ProgramsOf(&'static str),
    /// It depends on the simulator, so `--gpu` leaves it out.
    Simulator,
    /// It is slow and tells more about the compiler than about ROCr, so a ROCr alone leaves it out.
    OwnComgr,
    /// It would take hours under valgrind.
    NoValgrind,
}

const fn row(
    package: &'static str,
    program: &'static str,
    releases: Releases,
    machine: Machine,
    needs: &'static [Need],
) -> Suite {
    Suite {
        package,
        program,
        releases,
        machine,
        needs,
    }
}

impl Releases {
    /// The release may be `installed`.
    pub fn contain(&self, name: &str) -> bool {
        match self {
            NoRocm => false,
            All => true,
            Supported => Release::named(name).ok().is_none_or(|it| it.complete),
            Only(names) => names.contains(&name),
        }
    }
}

/// The rows that apply to a test program.
pub fn of(program: &Program) -> Vec<&'static Suite> {
    let rows = |name: &str| {
        let applies = |it: &&Suite| it.package == program.package && it.program == name;
        Some(Vec::from_iter(SUITES.iter().filter(applies))).filter(|rows| !rows.is_empty())
    };
    (rows(&program.name).or_else(|| rows(OTHERS))).unwrap_or_else(|| vec![&WITHOUT_ROCM])
}

/// Fails if a row names a package, test program or release that does not exist. Without this, a
/// program that was renamed would quietly run in fewer places.
pub fn check(suites: &[Suite], packages: &[Package]) -> Result<()> {
    let package = |name| packages.iter().find(|it| it.name == name);
    for suite in suites {
        let has_program =
            |it: &Package| suite.program == OTHERS || it.has_test_program(suite.program);
        let has_releases = match suite.releases {
            Only(names) => (names.iter()).all(|it| Release::named(it).is_ok_and(|r| r.name == *it)),
            _ => true,
        };
        let has_helpers = (suite.needs.iter())
            .all(|need| !matches!(*need, ProgramsOf(name) if package(name).is_none()));
        ensure!(
            package(suite.package).is_some_and(has_program) && has_releases && has_helpers,
            "the row for `{} {}` in {} names a package, test program or release that does not exist",
            suite.package,
            suite.program,
            file!()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_must_name_what_exists() {
        let packages = Package::all().unwrap();
        check(SUITES, &packages).unwrap();
        for wrong in [
            row("hsa", "no_such_test", All, NoGpu, &[]),
            row("hsa", "vector_add", All, NoGpu, &[]),
            row("no-such-package", OTHERS, All, NoGpu, &[]),
            row("hsa", "api", Only(&["6.3"]), NoGpu, &[]),
            row("hsa", "api", All, NoGpu, &[ProgramsOf("no-such-package")]),
        ] {
            assert!(check(&[wrong], &packages).is_err());
        }
    }
}
