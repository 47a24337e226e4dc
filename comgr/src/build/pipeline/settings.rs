//! What a job decides for all of its stages.

use std::env;
use std::path::{Path, PathBuf};

use amdgpu_code_object::TargetId;

use super::probe::Choices;
use super::reuse::Reuse;
use crate::binding::{Comgr, Language};
use crate::build::error::{InputError, OptionFault, Result};
use crate::build::job::{Emit, Input, Job, Kind, Options};
use crate::build::quirks::Quirks;

pub(super) struct Settings {
    pub(super) target: TargetId,
    pub(super) options: Options,
    pub(super) emit: Emit,
    pub(super) code_object_version: u8,
    pub(super) choices: Choices,
    /// Whether all the code is in the module, so that all but its kernels can be hidden, inlined
    /// and dropped.
    pub(super) is_whole_program: bool,
    /// Whether one source is all the program, now and in any later link.
    pub(super) is_lone_source: bool,
    /// Whether HIP is the only language that is compiled.
    pub(super) is_hip_alone: bool,
    pub(super) hip_runtime: bool,
    /// Whether we log each action's time, in place of a `-ftime-report` that would crash.
    pub(super) reports_time: bool,
    /// The current folder, if the user named a file from there. Clang gets absolute paths.
    pub(super) named_from: Option<PathBuf>,
}

impl Settings {
    pub(super) fn new(comgr: Comgr, reuse: &Reuse<'_>, job: &Job) -> Result<Self> {
        let release = Quirks(comgr);
        release.check_builder()?;
        let target = job.target.clone();
        comgr.check_target(&target)?;
        let mut options = Options::parse(&job.options)?;
        check_against(&options, &target)?;
        let crashes = |o: &mut String| o.starts_with("-ftime-report") && !release.times_passes();
        let reports_time = options.compiler.extract_if(.., crashes).count() > 0;

        let has = |test: fn(Kind) -> bool| job.inputs.iter().any(|input| test(input.kind));
        let is_whole_program = job.emit != Emit::Relocatable && !has(Kind::is_machine_code);
        let is_relative = |i: &Input| i.path.is_some() && Path::new(&i.name).is_relative();
        let (has_hip, has_opencl) = (
            has(|kind| kind == Kind::Hip),
            has(|kind| kind.is_c() && kind != Kind::Hip),
        );
        let probe = |language| Choices::of(comgr, reuse, language, &target, &options);
        let choices = match (has_opencl, has_hip) {
            (true, false) => probe(Language::OpenCl12),
            (false, true) => probe(Language::Hip),
            (true, true) => probe(Language::OpenCl12).and(probe(Language::Hip)),
            // With only IR, the options are for the libraries alone, in either language's words.
            (false, false) => {
                let mut choices = probe(Language::OpenCl12);
                choices.flush_denormals |= probe(Language::Hip).flush_denormals;
                choices
            }
        };
        Ok(Self {
            emit: job.emit,
            code_object_version: release
                .code_object_version(options.code_object_version, target.is_generic())?,
            choices,
            is_whole_program,
            is_lone_source: is_whole_program && job.emit != Emit::Bitcode && job.inputs.len() == 1,
            is_hip_alone: has_hip && !has_opencl,
            hip_runtime: job.hip_runtime,
            reports_time,
            named_from: (job.inputs.iter().any(is_relative))
                .then(env::current_dir)
                .and_then(Result::ok)
                .filter(|folder| folder.parent().is_some()),
            target,
            options,
        })
    }

    /// What the front end and code generation must agree on. Which of them decides the code
    /// object version differs between releases.
    pub(super) fn compiler_options(&self) -> Vec<String> {
        let version = format!("-mcode-object-version={}", self.code_object_version);
        // An option for the front end alone may have chosen the size.
        let is_widened = self.choices.modes.wave64 && self.target.has_wave32();
        let ours = ["-O3".into(), version].into_iter();
        let ours = ours.chain(is_widened.then(|| "-mwavefrontsize64".into()));
        ours.chain(self.options.compiler.iter().cloned()).collect()
    }
}

fn check_against(options: &Options, target: &TargetId) -> Result<()> {
    let named = |option: &str| option.split_once('=')?.1.parse::<TargetId>().ok();
    if let Some(option) = (options.targets.iter()).find(|o| named(o).as_ref() != Some(target)) {
        return Err(OptionFault::OtherTarget.of(option).into());
    }
    if options.asks_for_wave32 && !target.has_wave32() {
        return Err(InputError::NoWave32 {
            target: target.to_string(),
        }
        .into());
    }
    Ok(())
}
