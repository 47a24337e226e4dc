//! Every case that is not run as it is, or not checked in full, and why.

use piglit::{Case, Kind, NonFinite};

/// How the name of a file starts, and how the names of its cases end.
const LEFT_OUT: &[(&str, &str)] = &[
    // Asks for a work-group of 2^60 work-items, to see that the test runner skips it.
    ("program-tester-check-local-size-test-should-skip", ""),
    // Expect a call to preserve s40 or v32, which LLVM's calling convention no longer promises.
    ("call-clobbers-amdgcn", "callee saved sgpr"),
    ("call-clobbers-amdgcn", "Conditional call"),
    ("call-clobbers-amdgcn", "Conditional call partial dispatch"),
    // AMD's `vstorea_half3` is compiled to a store of four halves. These check the fourth, or have
    // no room for it, and then LLVM drops the whole store.
    ("vstorea_half-", "float3"),
    ("vstorea_half-", "double3"),
];

/// Files with expected NaNs or infinities that the OpenCL specification contradicts.
const WRONG_NON_FINITE: &[&str] = &[
    "builtin-float-copysign-1.0.generated", // copysign(-4, NaN) is 4, not NaN.
    "builtin-float-fmod-1.0.generated",     // fmod(3, inf) is 3, not NaN.
    "builtin-float-lgamma-1.0.generated",   // lgamma(0) is inf, not NaN.
    "builtin-float-lgamma_r-1.0.generated", // Likewise.
    "builtin-float-pow-1.0.generated",      // pow(2^31, -inf) is 0, not inf.
    "builtin-float-tgamma-1.0.generated",   // tgamma(0) is inf, not NaN.
    "fdiv-modifiers-f32",                   // 4 / 0 is inf, not NaN.
    "fdiv-modifiers-f64",                   // Likewise.
];

/// Kernels that really leave their buffers, as the simulator finds, by how the name of the file
/// starts and theirs ends.
const OVERRUNS: &[(&str, &str)] = &[
    // More work-items than elements.
    ("bswap", ""),
    ("clz-optimizations", ""),
    // Stores an `int2` in one `int`.
    ("constant-load", "store_1"),
    // Stores 10 words in 8.
    ("pyrit-wpa-psk", "pmk_kernel"),
    // Copy 8 elements from 7.
    ("vload", "3_local_offset"),
    ("vload", "3_private_offset"),
];

/// Keeps a kernel from making its mistake, so that its results can be checked.
pub fn mend(file: &str, case: &mut Case) {
    // All work-items of a group give `frexp` and the like the same `local` variable, which is a race.
    if file.starts_with("builtin-float-") && case.kernel.contains("_local_") {
        case.local_size = Some(vec![1]);
    }
    if (OVERRUNS.iter()).any(|&(start, end)| file.starts_with(start) && case.kernel.ends_with(end))
    {
        for buffer in case
            .arguments
            .iter_mut()
            .filter(|it| it.kind == Kind::Buffer)
        {
            buffer.input.resize(4 * buffer.input.len(), 0);
        }
    }
}

pub fn is_left_out(file: &str, case: &Case) -> bool {
    (LEFT_OUT.iter()).any(|&(start, end)| file.starts_with(start) && case.name.ends_with(end))
}

/// What a file needs besides its own build options.
pub fn options(file: &str) -> impl Iterator<Item = String> {
    // `frexp` and `lgamma_r` pass a pointer to the wrong type, an error from LLVM 22 on.
    let mut options = vec!["-Wno-error=incompatible-pointer-types"];
    // LLVM 21 cannot compile this one with gfx11's 16-bit registers.
    if file == "mad-mix" && std::env::var("TEST_ROCM").is_ok_and(|release| release == "sid") {
        options.extend(["-Xclang", "-target-feature", "-Xclang", "-real-true16"]);
    }
    options.into_iter().map(String::from)
}

pub fn non_finite(file: &str) -> NonFinite {
    if WRONG_NON_FINITE.contains(&file) {
        NonFinite::Ignored
    } else {
        NonFinite::Checked
    }
}
