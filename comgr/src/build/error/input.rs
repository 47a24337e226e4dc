//! The mistakes in a build that no compiler has to find.

#![expect(missing_docs, reason = "each message says what its fields are")]

use serde::{Deserialize, Serialize};

use crate::binding::ArgumentError;

/// A setting, option or source that a build refuses.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum InputError {
    #[error("the build has no target, such as gfx1030")]
    NoTarget,
    #[error("the option {option} {fault}")]
    Option { option: String, fault: OptionFault },
    #[error("{name} {fault}")]
    Source { name: String, fault: SourceFault },
    #[error("{name:?} is not a macro name")]
    MacroName { name: String },
    #[error("the macro {name:?} must fit on one line")]
    MacroLines { name: String },
    #[error("{standard:?} is not a standard: try CL1.2, CL2.0, CL3.0, CLC++ or c++17")]
    Standard { standard: String },
    #[error("optimisation levels run from 0 to 3, not to {level}")]
    OptLevel { level: u8 },
    #[error("a wavefront has 32 or 64 lanes, not {lanes}")]
    WavefrontSize { lanes: u32 },
    #[error("{target} has only wavefronts of 64 lanes")]
    NoWave32 { target: String },
    #[error("the name {expression:?} needs a HIP source")]
    NameWithoutHip { expression: String },
    #[error("the options have a quote that is not closed: {text}")]
    OpenQuote { text: String },
    #[error("two headers are named {name:?}")]
    DuplicateHeader { name: String },
    #[error("{folder:?} is both a header and the folder of {header:?}")]
    HeaderIsFolder { folder: String, header: String },
    #[error(
        "HIP's runtime header is in the library hiprtc-builtins, which is not beside {comgr}: \
         install hip-runtime-amd (AMD's packages and conda-forge), libhiprtc-builtins5, 6 or 7 \
         (Debian and Ubuntu), or rocm-hip (Fedora)"
    )]
    NoHipHeader { comgr: String },
    /// The binding refused it.
    #[error(transparent)]
    #[serde(skip)]
    Argument(ArgumentError),
}

/// Why an option is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum OptionFault {
    #[error("needs a value")]
    NoValue,
    #[error("needs a number")]
    NoNumber,
    #[error("needs -foptimization-record-file=FILE")]
    NoRecordFile,
    #[error("is not supported: a source gets the header only if it asks")]
    NoBuiltinHeader,
    #[error("would read standard input: give the text as a source")]
    StandardInput,
    #[error("names a response file, which Comgr does not read: give its options one by one")]
    ResponseFile,
    #[error("writes a file that Comgr cannot hand over: a build has one output")]
    SecondOutput,
    #[error("would contradict the build's target: set that instead")]
    OtherTarget,
    #[error("would stay in force in LLVM for the whole process: start with `Build::new`")]
    WouldLast,
    #[error("is still in force in LLVM from an earlier action: start with `Build::new`")]
    HasLasted,
}

impl OptionFault {
    pub(in crate::build) fn of(self, option: impl Into<String>) -> InputError {
        InputError::Option {
            option: option.into(),
            fault: self,
        }
    }
}

/// Why a source or header is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SourceFault {
    #[error("is of no known language: its name must end in .cl, .clcpp, .hip, .ll, .bc, .s or .o")]
    UnknownEnding,
    #[error("is not a regular file")]
    NotAFile,
    #[error("has {size} bytes, and the limit is 1 GiB")]
    TooLarge { size: u64 },
    #[error("is UTF-16 or UTF-32 text: save it as UTF-8")]
    WideText,
    #[error("cannot be opened by Clang: its path has a line break, or both `\"` and `>`")]
    UnquotablePath,
    #[error("cannot be unpacked: {reason}")]
    Container { reason: String },
    #[error("cannot be preprocessed: only OpenCL and HIP can")]
    NotPreprocessed,
    #[error("is assembly or an object, which build only into a relocatable or an executable")]
    MachineCode,
    #[error(
        "is assembly, which does not go through the C preprocessor: use .if, .set and .include"
    )]
    Directives,
}

impl SourceFault {
    pub(in crate::build) fn of(self, name: impl Into<String>) -> InputError {
        InputError::Source {
            name: name.into(),
            fault: self,
        }
    }
}
