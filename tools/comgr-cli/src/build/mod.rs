//! `comgr build`.

mod log;
mod report;

use std::io::{self, Write};
use std::num::NonZero;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use amdgpu_code_object::BundleWriter;
use anyhow::{Context, Result, bail};
use comgr::{Build, Built, Cache, Source, TargetId, Workers};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::destination::Destination;
use crate::output;

/// Compile and link sources into a code object, or into a bundle for several targets
#[derive(clap::Args)]
pub struct Args {
    /// Sources to link together: .cl, .clcpp, .hip, .ll, .bc, .s or .o
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A GPU to build for, such as gfx1100 or gfx90a:xnack-; repeat it for a bundle
    #[arg(
        long = "target",
        required = true,
        value_name = "T",
        value_delimiter = ','
    )]
    targets: Vec<TargetId>,

    /// The file to write, or - for standard output [default: named after the first source]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// What to produce
    #[arg(
        long,
        value_enum,
        value_name = "KIND",
        default_value = "exe",
        ignore_case = true
    )]
    emit: Emit,

    /// Search a folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,

    /// Define a macro, as 1 if no value is given
    #[arg(short = 'D', value_name = "K[=V]")]
    defines: Vec<String>,

    /// The optimisation level, from 0 to 3
    #[arg(short = 'O', value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(0..=3), overrides_with = "opt_level")]
    opt_level: u8,

    /// The language standard: CL1.2 (the default for .cl), CL2.0, CL3.0, CLC++, CLC++2021, or for HIP c++20 and the like
    #[arg(long, value_name = "S")]
    std: Option<String>,

    /// Options in one string, as clBuildProgram takes them
    #[arg(long, value_name = "STRING", allow_hyphen_values = true)]
    opencl_options: Vec<String>,

    /// Include hipRTC's implicit header in HIP sources: threadIdx, math, __half and the rest
    #[arg(long)]
    hip_runtime: bool,

    /// Instantiate a kernel such as 'scale<float, 2>' in the last HIP file, and print its symbol
    #[arg(long = "name-expression", value_name = "NAME")]
    name_expressions: Vec<String>,

    /// How many files and targets to build at once [default: one for each CPU]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Neither read nor write the cache of finished builds
    #[arg(long)]
    no_cache: bool,

    /// Say for each target whether it came from the cache, or why it was not kept there
    #[arg(long)]
    verbose: bool,

    /// Stop a compiler that runs for longer than this
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    time_limit: NonZero<u64>,

    /// More options for Clang, such as -cl-fast-relaxed-math
    #[arg(last = true, value_name = "CLANG-OPTIONS")]
    clang_options: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// A code object that is ready to load (.hsaco)
    Exe,
    /// An object to link later (.o)
    Obj,
    /// LLVM bitcode (.bc)
    Bc,
    /// Assembly (.s)
    Asm,
    /// Preprocessed source (standard output, or .i for several targets)
    Pp,
}

impl Emit {
    fn run(self, build: &Build) -> comgr::Result<Built> {
        match self {
            Self::Exe => build.executable(),
            Self::Obj => build.relocatable(),
            Self::Bc => build.bitcode(),
            Self::Asm => build.assembly(),
            Self::Pp => build.preprocessed(),
        }
    }

    fn ending(self) -> &'static str {
        match self {
            Self::Exe => "hsaco",
            Self::Obj => "o",
            Self::Bc => "bc",
            Self::Asm => "s",
            Self::Pp => "i",
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut targets = Vec::new();
    for target in &args.targets {
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    let is_text = matches!(args.emit, Emit::Asm | Emit::Pp) && targets.len() == 1;
    let path = args.output_path(is_text);
    let failure = || match path.to_str() {
        Some("-") => "cannot write to standard output".into(),
        _ => format!("cannot write {}", path.display()),
    };
    let destination = Destination::of(&path).with_context(failure)?;
    if let Some(source) = destination.replaces(args.files.iter().map(PathBuf::as_path)) {
        let source = source.display();
        bail!("the output would overwrite the source {source}: give -o another name");
    }

    let results = build_each(&args.to_build()?, args.emit, &targets)?;
    let built = report::logs(&targets, results)?;
    if args.verbose {
        report::caching(&targets, &built);
    }
    if let Some(header) = destination.replaces(built.iter().flat_map(Built::included_files)) {
        let header = header.display();
        bail!("the output would overwrite the included file {header}: give -o another name");
    }

    let bundle;
    let bytes = if let [only] = &built[..] {
        only.bytes()
    } else {
        let mut writer = BundleWriter::new();
        for (&target, built) in targets.iter().zip(&built) {
            writer.add(target.clone(), built.bytes());
        }
        bundle = writer.to_vec();
        &bundle
    };
    let is_file = matches!(destination, Destination::File(_));
    destination.write(bytes, is_text).with_context(failure)?;

    let line = |name: &String| Some(format!("{}\t{name}\n", built[0].lowered_name(name)?));
    let names = String::from_iter(args.name_expressions.iter().filter_map(line));
    // Standard output may be where the code went.
    if is_file {
        io::stdout().write_all(output::printable_lines(&names).as_bytes())?
    } else {
        output::print_stderr(&names)
    }
    Ok(())
}

impl Args {
    fn output_path(&self, is_text: bool) -> PathBuf {
        match &self.output {
            Some(path) => path.clone(),
            None if is_text && self.emit == Emit::Pp => "-".into(),
            None => {
                let name = Path::new(self.files[0].file_name().unwrap_or_default());
                name.with_extension(self.emit.ending())
            }
        }
    }

    /// Everything but the target.
    fn to_build(&self) -> Result<Build> {
        let mut workers = Workers::new()?.time_limit(Duration::from_secs(self.time_limit.get()));
        if let Some(jobs) = self.jobs {
            workers = workers.count(jobs.get());
        }
        let mut build = workers.build(Source::file(&self.files[0])?);
        for file in &self.files[1..] {
            build = build.source(Source::file(file)?);
        }
        build = self.include_dirs.iter().fold(build, Build::include_dir);
        for define in &self.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            build = build.define(name, value);
        }
        if let Some(standard) = &self.std {
            build = build.standard(standard);
        }
        if let Some(cache) = Cache::for_user().filter(|_| !self.no_cache) {
            build = build.cache(&cache);
        }
        build = build
            .opt_level(self.opt_level)
            .hip_runtime(self.hip_runtime);
        for name in &self.name_expressions {
            build = build.name_expression(name);
        }
        for options in &self.opencl_options {
            build = build.opencl_options(options);
        }
        Ok(build.options(&self.clang_options))
    }
}

/// Builds for all targets side by side. The workers bound how many really run.
fn build_each(
    build: &Build,
    emit: Emit,
    targets: &[&TargetId],
) -> Result<Vec<comgr::Result<Built>>> {
    let style =
        ProgressStyle::with_template("{spinner} Building [{bar:24}] {pos}/{len} {elapsed}")?;
    let progress = ProgressBar::new(targets.len() as u64)
        .with_style(style.progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    if !progress.is_hidden() {
        progress.enable_steady_tick(Duration::from_millis(100));
    }
    let build_for = |target: &TargetId| {
        let built = emit.run(&build.clone().target(target.clone()));
        progress.inc(1);
        built
    };
    thread::scope(|scope| {
        let start = |&target| thread::Builder::new().spawn_scoped(scope, move || build_for(target));
        let threads = targets.iter().map(start).collect::<io::Result<Vec<_>>>();
        let threads = threads.context("cannot start a thread")?.into_iter();
        Ok(threads
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect())
    })
}
