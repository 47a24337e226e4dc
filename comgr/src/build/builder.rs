//! The builder: from sources to a code object, on any release.

use std::fmt::Display;
use std::path::Path;

use amdgpu_code_object::TargetId;

use super::built::Built;
use super::cache::{self, Cache, Caching};
#[cfg(doc)]
use super::error::Error;
use super::error::{InputError, OptionFault, Result};
use super::job::{Emit, Job, Output};
use super::source::Source;
use super::workers::{Workers, as_seen_by_worker};
use super::{option_string, pipeline};
use crate::binding::{ArgumentError, Comgr, LlvmOption};

/// Where a build runs.
#[derive(Clone, Debug)]
enum Runner {
    Here(Comgr),
    Workers(Workers),
}

impl Runner {
    fn comgr(&self) -> Option<Comgr> {
        match self {
            Self::Here(comgr) => Some(*comgr),
            Self::Workers(_) => None,
        }
    }

    fn run(&self, job: Job) -> Result<Output> {
        match self {
            Self::Here(comgr) => pipeline::run(*comgr, &job),
            Self::Workers(workers) => workers.run(job),
        }
    }
}

/// A compilation: sources, a target GPU and options.
///
/// Set it up with the builder methods, then run it with [`executable`](Self::executable) or another
/// output method. The builder methods never fail: the output method reports any mistake. One
/// `Build` can be run many times.
///
/// The defaults are OpenCL C 1.2 and `-O3`. The device libraries are linked in the variants that
/// the options imply.
///
/// The compiler runs in a [worker process](Workers), so no input can end the program, and threads
/// build in parallel. Only a build from [`Comgr::build`] runs in this process.
///
/// ```
/// use comgr::{Build, Source};
///
/// let kernel = r#"
///     #include "square.h"
///     kernel void squares(global int *x) { x[get_global_id(0)] = square(N); }
/// "#;
/// let build = Build::new(Source::opencl("squares.cl", kernel))
///     .header("square.h", "static int square(int n) { return n * n; }")
///     .target("gfx90a:xnack-".parse()?)
///     .define("N", 7);
///
/// let built = build.executable()?;
/// for warning in built.diagnostics() {
///     eprintln!("{warning}");
/// }
/// assert!(build.assembly()?.text().contains("s_endpgm"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "hiprtcProgram")]
#[doc(alias = "cl_program")]
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `executable` or another output is asked for"]
pub struct Build {
    runner: Runner,
    cache: Option<Cache>,
    sources: Vec<Source>,
    headers: Vec<(String, String)>,
    target: Option<TargetId>,
    options: Vec<String>,
    hip_runtime: bool,
    mistake: Option<InputError>,
}

impl Comgr {
    /// Starts a build that runs on this library, in this process, which some inputs can
    /// [end](crate#what-can-end-the-process).
    pub fn build(self, source: Source) -> Build {
        Build::on(Runner::Here(self), source)
    }
}

impl Workers {
    /// Starts a build that runs in these workers. Its sources are compiled in parallel.
    pub fn build(&self, source: Source) -> Build {
        Build::on(Runner::Workers(self.clone()), source)
    }
}

impl Build {
    /// Starts a build that runs in a worker process, unless a cache has the result. It uses the
    /// Comgr that [`Comgr::load`] would load.
    #[doc(alias = "hiprtcCreateProgram")]
    #[doc(alias = "clCreateProgramWithSource")]
    pub fn new(source: Source) -> Self {
        Workers::shared().build(source)
    }

    fn on(runner: Runner, source: Source) -> Self {
        Self {
            runner,
            cache: None,
            sources: vec![source],
            headers: Vec::new(),
            target: None,
            options: Vec::new(),
            hip_runtime: false,
            mistake: None,
        }
    }

    /// Adds a source, of any language, to link into the same output.
    pub fn source(mut self, source: Source) -> Self {
        self.sources.push(source);
        self
    }

    /// Sets the GPU to build for, such as `gfx1030` or `gfx90a:xnack-`. Every build needs one.
    pub fn target(mut self, target: TargetId) -> Self {
        self.target = Some(target);
        self
    }

    /// Adds a header from memory. Its name may have folders, as in `math/vec.h`, but no `..`.
    ///
    /// One named `opencl-c-base.h` replaces the built-in header of OpenCL's types and macros.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.push((name.into(), text.into()));
        self
    }

    /// Adds a folder to search for headers, like `-I`. Headers from memory are found first.
    pub fn include_dir(self, folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref();
        match folder.to_str() {
            // Clang gives a meaning to these first characters.
            Some(text) if text.is_empty() || text.starts_with(['-', '=', '$']) => {
                self.option(format!("-I./{text}"))
            }
            Some(text) => self.option(format!("-I{text}")),
            None => self.refuse(InputError::Argument(ArgumentError::FolderNotUtf8 {
                folder: folder.into(),
            })),
        }
    }

    /// Defines a macro, like `-D`. The name may have parameters, as in `SQUARE(x)`.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        let value = value.to_string();
        let identifier = name.split_once('(').map_or(name, |(before, _)| before);
        if identifier.is_empty() || identifier.contains(char::is_whitespace) || name.contains('=') {
            self.refuse(InputError::MacroName { name: name.into() })
        } else if name.contains(['\n', '\r']) || value.contains(['\n', '\r']) {
            self.refuse(InputError::MacroLines { name: name.into() })
        } else {
            self.option(format!("-D{name}={value}"))
        }
    }

    /// Sets the language standard: `CL1.2`, `CL2.0`, `CL3.0`, `CLC++` or `CLC++2021` for OpenCL
    /// sources, or one such as `c++20` for HIP sources. Letter case does not matter, and `CL` may
    /// be left out before a number.
    pub fn standard(self, standard: &str) -> Self {
        let standard = standard.trim().to_ascii_lowercase();
        match standard.strip_prefix("cl").unwrap_or(&standard) {
            version @ ("1.0" | "1.1" | "1.2" | "2.0" | "3.0") => {
                self.option(format!("-cl-std=CL{version}"))
            }
            cxx @ ("c++" | "c++1.0" | "c++2021") if cxx != standard => {
                self.option(format!("-cl-std={standard}"))
            }
            _ if standard.starts_with("c++") || standard.starts_with("gnu++") => {
                self.option(format!("-std={standard}"))
            }
            _ => self.refuse(InputError::Standard { standard }),
        }
    }

    /// Sets the optimisation level, from 0 to 3. The default is 3.
    pub fn opt_level(self, level: u8) -> Self {
        match level {
            0..=3 => self.option(format!("-O{level}")),
            _ => self.refuse(InputError::OptLevel { level }),
        }
    }

    /// Sets the code object version. An older runtime may not load the newest.
    ///
    /// The default is the version of the bitcode, assembly and objects among the sources. Without
    /// those, it is 4 up to ROCm 6.1, 5 on ROCm 6.3, and 6 from ROCm 7.0 or for a generic target.
    pub fn code_object_version(self, version: u8) -> Self {
        self.option(format!("-mcode-object-version={version}"))
    }

    /// Sets the wavefront size, 32 or 64. From gfx10 the default is 32. Earlier GPUs have only 64.
    pub fn wavefront_size(self, lanes: u32) -> Self {
        match lanes {
            32 => self.option("-mno-wavefrontsize64"),
            64 => self.option("-mwavefrontsize64"),
            _ => self.refuse(InputError::WavefrontSize { lanes }),
        }
    }

    /// Adds one Clang argument, which is never split at spaces. It goes to the stages that it
    /// concerns, and overrides earlier ones.
    ///
    /// As on Clang's command line, an option can read and write any file. The build refuses options
    /// whose files Comgr would lose, such as `-save-temps` and `-MD`. One from [`Comgr::build`]
    /// also refuses the `-mllvm` options that LLVM keeps for the rest of the process.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Adds several Clang arguments.
    pub fn options(mut self, options: impl IntoIterator<Item: Into<String>>) -> Self {
        self.options.extend(options.into_iter().map(Into::into));
        self
    }

    /// Adds the options in one string, as OpenCL's `clBuildProgram` takes them.
    ///
    /// White space separates them, except within double quotes. Quotes around a whole value are
    /// dropped, as in `-I "my headers"`; others stay, as in `-DNAME="text"`.
    #[doc(alias = "clBuildProgram")]
    pub fn opencl_options(self, options: &str) -> Self {
        match option_string::parse(options) {
            Ok(options) => self.options(options),
            Err(mistake) => self.refuse(mistake),
        }
    }

    /// Sets whether HIP sources get hipRTC's implicit header, which declares `threadIdx`, the math
    /// functions, `__half` and the rest. It is off by default.
    ///
    /// A source that includes one of HIP's headers, such as `hip/hip_runtime.h`, gets it anyway.
    /// The header is read from the `hiprtc-builtins` library beside Comgr.
    pub fn hip_runtime(mut self, on: bool) -> Self {
        self.hip_runtime = on;
        self
    }

    /// Instantiates a kernel or variable in the HIP source that was added last, and records its
    /// mangled name for [`Built::lowered_name`].
    ///
    /// ```
    /// use comgr::{Build, Source};
    ///
    /// let text = "template <class T, int N> __global__ void scale(T *x) { *x *= N; }";
    /// let built = Build::new(Source::hip("scale.hip", text))
    ///     .name_expression("scale<float, 2>")
    ///     .target("gfx90a".parse()?)
    ///     .executable()?;
    /// assert_eq!(built.lowered_name("scale<float, 2>"), Some("_Z5scaleIfLi2EEvPT_"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "hiprtcAddNameExpression")]
    pub fn name_expression(mut self, expression: &str) -> Self {
        let mut sources = self.sources.iter_mut().rev();
        match sources.find_map(Source::name_expressions) {
            Some(expressions) => expressions.push(expression.trim().into()),
            None => {
                return self.refuse(InputError::NameWithoutHip {
                    expression: expression.into(),
                });
            }
        }
        self
    }

    /// Makes the build look for its result in `cache` first, and store it there after a miss.
    pub fn cache(mut self, cache: &Cache) -> Self {
        self.cache = Some(cache.clone());
        self
    }

    /// Builds a code object that is ready to load.
    ///
    /// Only kernels and HIP's variables stay visible. An OpenCL variable that the host reads or
    /// writes needs `__attribute__((used, visibility("protected")))`.
    ///
    /// # Errors
    ///
    /// - [`Error::Build`] if the compiler, assembler or linker rejects the program, or linked parts
    ///   do not fit together.
    /// - [`Error::InvalidInput`] if there is no target, or a setting, option, header name or source
    ///   is refused, or hipRTC's header is needed and not installed.
    /// - [`Error::UnknownTarget`] if this Comgr does not know the processor.
    /// - [`Error::Unsupported`] if it lacks the code object version, or is older than ROCm 5.2.
    /// - [`Error::Io`] if a source file cannot be read, or a temporary file or thread cannot be made.
    /// - The errors of [`Comgr::load`], unless a cache has the result.
    /// - [`Error::Worker`] if a worker crashes, passes its time limit or cannot start.
    ///
    /// A cache that cannot be used is not an error: see [`Built::why_not_kept`].
    #[doc(alias = "hiprtcCompileProgram")]
    #[doc(alias = "clBuildProgram")]
    #[doc(alias = "clLinkProgram")]
    pub fn executable(&self) -> Result<Built> {
        self.emit(Emit::Executable)
    }

    /// Builds an object to link later, as a [`Source::relocatable`].
    ///
    /// # Errors
    ///
    /// The same as for [`executable`](Self::executable).
    #[doc(alias = "clCompileProgram")]
    pub fn relocatable(&self) -> Result<Built> {
        self.emit(Emit::Relocatable)
    }

    /// Builds one module of bitcode, without the device libraries.
    ///
    /// This is the best form for a reusable library. Add it as a [`Source::bitcode`] to builds with
    /// the same target and wavefront size. They inline its functions, and drop the unused ones.
    ///
    /// # Errors
    ///
    /// The same as for [`executable`](Self::executable). A source that is assembly or an object is
    /// an [`Error::InvalidInput`].
    #[doc(alias = "hiprtcGetBitcode")]
    pub fn bitcode(&self) -> Result<Built> {
        self.emit(Emit::Bitcode)
    }

    /// Builds the executable's assembly text. Functions that no kernel calls are left out.
    ///
    /// # Errors
    ///
    /// The same as for [`executable`](Self::executable). A source that is assembly or an object is
    /// an [`Error::InvalidInput`].
    pub fn assembly(&self) -> Result<Built> {
        self.emit(Emit::Assembly)
    }

    /// Preprocesses each source, and joins the texts.
    ///
    /// # Errors
    ///
    /// The same as for [`executable`](Self::executable). A source that is neither OpenCL nor HIP is
    /// an [`Error::InvalidInput`].
    pub fn preprocessed(&self) -> Result<Built> {
        self.emit(Emit::Preprocessed)
    }

    /// Records a mistake in a setting. The output methods report the first one.
    fn refuse(mut self, mistake: InputError) -> Self {
        self.mistake.get_or_insert(mistake);
        self
    }

    fn emit(&self, emit: Emit) -> Result<Built> {
        let job = self.job(emit)?;
        if let Runner::Here(_) = self.runner {
            check_in_process(&job.options)?;
        }
        // Clang's list of what it read has only OpenCL and HIP files, and an option can divert it.
        let sources = Vec::from_iter(job.inputs.iter().filter_map(|input| input.path.clone()));
        let (mut output, caching) = match &self.cache {
            Some(cache) => cache::through(cache.store(), job, self.runner.comgr(), |job| {
                self.runner.run(job)
            })?,
            None => (self.runner.run(job)?, Caching::Unused),
        };
        output.reads.files.extend(sources);
        Ok(Built::new(output, caching))
    }

    fn job(&self, emit: Emit) -> Result<Job> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone().into());
        }
        let target = self.target.as_ref().ok_or(InputError::NoTarget)?;
        let inputs = self.sources.iter().map(|source| source.open(target));
        let inputs = Vec::from_iter(inputs.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        // The implied version goes first, so that the user's option overrides it.
        let version = pipeline::implied_version(&inputs);
        let version = version.map(|version| format!("-mcode-object-version={version}"));
        let options = self.options.iter().map(|option| match self.runner {
            Runner::Here(_) => option.clone(),
            Runner::Workers(_) => as_seen_by_worker(option),
        });
        let job = Job {
            inputs,
            headers: self.headers.clone(),
            target: target.clone(),
            options: version.into_iter().chain(options).collect(),
            emit,
            hip_runtime: self.hip_runtime,
            store: None,
        };
        job.check()?;
        Ok(job)
    }
}

/// Fails if a build with these arguments would change later builds in this process, or if an
/// earlier action would change this one.
fn check_in_process(arguments: &[String]) -> Result<(), InputError> {
    let lasting = LlvmOption::among(arguments)
        .into_iter()
        .find(|o| o.is_lasting());
    let (fault, option) = match (lasting, LlvmOption::in_force()) {
        (Some(option), _) => (OptionFault::WouldLast, option),
        (_, Some(option)) => (OptionFault::HasLasted, option),
        (None, None) => return Ok(()),
    };
    Err(fault.of(format!("-mllvm {}", option.as_str())))
}
