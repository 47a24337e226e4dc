//! What can be wrong with code to load, or with a name in it.

use std::borrow::Cow;
use std::io;

use amdgpu_code_object::{TargetId, names};

/// Why code cannot be loaded, or lacks what was asked of it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CodeProblem {
    /// The name of one of the agent's instruction sets is not a target ID.
    #[error("the instruction set `{name}` is not an AMD GPU target")]
    #[non_exhaustive]
    UnknownIsa {
        /// The name that ROCr gave.
        name: String,
    },
    /// A file of code could not be read.
    #[error("cannot read {}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: std::path::PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// A library keeps its code in kpack archives, and none was found that has it for this GPU.
    #[error(
        "no kpack archive has this library's code for {}; install {}, or name it in ROCM_KPACK_PATH",
        Vec::from_iter(targets.iter().map(ToString::to_string)).join(" or "),
        search_paths.join(" or ")
    )]
    #[non_exhaustive]
    NoKpackArchive {
        /// Where the library says that the archives are, relative to its own folder.
        search_paths: Vec<String>,
        /// The GPU's ISAs.
        targets: Vec<TargetId>,
    },
    /// This release of ROCr cannot load that code object version.
    #[error(
        "this ROCr loads code object versions up to {newest}, not {version}; rebuild with -mcode-object-version={newest}"
    )]
    #[non_exhaustive]
    TooNew {
        /// The object's version.
        version: u32,
        /// The newest that the release loads.
        newest: u32,
    },
    /// The code uses a symbol that nothing defines.
    #[error(
        "the code uses `{name}`, which is undefined; link it in, or pass it to `Loader::define`"
    )]
    #[non_exhaustive]
    UndefinedSymbol {
        /// The symbol's name.
        name: String,
    },
    /// The executable has no such kernel.
    #[error("there is no kernel `{name}`; the executable has {}{}", some_of(.available, names::short), template_advice(.name))]
    #[non_exhaustive]
    NoSuchKernel {
        /// The name asked for.
        name: String,
        /// The names of the executable's kernels.
        available: Vec<String>,
    },
    /// The executable has fewer kernels.
    #[error("there is no kernel {index}; the executable has {count}")]
    #[non_exhaustive]
    NoKernelAt {
        /// The position asked for.
        index: usize,
        /// The number of kernels.
        count: usize,
    },
    /// The executable exports no such variable.
    #[error(
        "the executable exports no variable `{name}`; see `Executable::symbols` for those that it does. One of OpenCL's needs __attribute__((visibility(\"protected\")))"
    )]
    #[non_exhaustive]
    NoSuchGlobal {
        /// The name asked for.
        name: String,
    },
    /// A global was accessed with a type of the wrong size.
    #[error("the global `{name}` has {size} bytes, not {given}")]
    #[non_exhaustive]
    GlobalSize {
        /// The variable's name.
        name: String,
        /// Its size.
        size: usize,
        /// The size of the type or slice.
        given: usize,
    },
}

pub(super) fn some_of(names: &[String], show: fn(&str) -> Cow<'_, str>) -> String {
    let mut shown = Vec::from_iter(names.iter().take(8).map(|name| show(name)));
    let rest = names.len() - shown.len();
    // Overloads have one short name.
    shown.dedup();
    match rest {
        _ if names.is_empty() => "none".into(),
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

fn template_advice(name: &str) -> &'static str {
    if name.contains('<') {
        "; to instantiate a template, build with `name_expression`"
    } else {
        ""
    }
}
