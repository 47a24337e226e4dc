//! Runs the actions of one build, and judges each by its log and output as well as its status.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Instant;

use amdgpu_code_object::TargetId;
use tempfile::NamedTempFile;

use super::agreement::Modes;
use super::diagnostic::{self, Severity};
use super::log::{relative_to, temporary_root};
use super::{BuildError, Input, Job, Options, Reads, Stage, without_temporary_paths};
use crate::isa::parse_target;
use crate::{Action, ActionInfo, Comgr, Data, DataKind, DataSet, Error, Result};

/// A build in progress.
pub(super) struct Steps<'a> {
    pub(super) comgr: Comgr,
    pub(super) job: &'a Job,
    pub(super) target: TargetId,
    pub(super) options: Options,
    pub(super) code_object_version: u8,
    pub(super) modes: Modes,
    pub(super) log: String,
    pub(super) reads: Reads,
    /// Text to replace in logs: our names for inputs, and the user's.
    pub(super) renames: Vec<(String, String)>,
    /// The current folder, if the user named a file from there. Clang gets absolute paths.
    named_from: Option<PathBuf>,
    pub(super) slice_file: Option<NamedTempFile>,
    /// Whether we log each action's time, in place of a `-ftime-report` that would crash.
    reports_time: bool,
}

impl<'a> Steps<'a> {
    pub(super) fn new(comgr: Comgr, job: &'a Job) -> Result<Self> {
        let release = comgr.release();
        release.check_builder()?;
        let target = parse_target(&job.target)?;
        comgr.check_target(&target)?;
        let mut options = Options::parse(&job.options)?;
        let crashes = |o: &mut String| o.starts_with("-ftime-report") && !release.times_passes();
        let reports_time = options.compiler.extract_if(.., crashes).count() > 0;
        if options.wave64 == Some(false) && !target.has_wave32() {
            let message = format!("{target} has only wavefronts of 64 lanes");
            return Err(Error::invalid(message));
        }
        let is_relative = |i: &Input| i.path.is_some() && Path::new(&i.name).is_relative();
        Ok(Self {
            named_from: (job.inputs.iter().any(is_relative))
                .then(env::current_dir)
                .and_then(Result::ok)
                .filter(|folder| folder.parent().is_some()),
            code_object_version: release
                .code_object_version(options.code_object_version, target.is_generic())?,
            modes: Modes {
                wave64: options.wave64.unwrap_or(!target.has_wave32()),
                cu_mode: options.cu_mode && target.has_wave32(),
                tg_split: options.tg_split,
            },
            log: String::new(),
            reads: Reads::default(),
            renames: Vec::new(),
            slice_file: None,
            reports_time,
            comgr,
            job,
            target,
            options,
        })
    }

    /// What the front end and code generation must agree on. Which of them decides the code
    /// object version differs between releases.
    pub(super) fn compiler_options(&self) -> Vec<String> {
        let version = format!("-mcode-object-version={}", self.code_object_version);
        [vec!["-O3".into(), version], self.options.compiler.clone()].concat()
    }

    pub(super) fn info(&self, options: impl IntoIterator<Item: AsRef<str>>) -> Result<ActionInfo> {
        let mut info = self.comgr.action_info()?;
        info.set_isa_name(&self.target.isa_name())?;
        info.set_options(options)?;
        Ok(info)
    }

    pub(super) fn set<'d>(&self, members: impl IntoIterator<Item = &'d Data>) -> Result<DataSet> {
        let mut set = self.comgr.data_set()?;
        members.into_iter().try_for_each(|data| set.add(data))?;
        Ok(set)
    }

    /// The user's input at `index` under a name of ours, so that theirs never becomes a path.
    pub(super) fn input(&mut self, index: usize, kind: DataKind, bytes: &[u8]) -> Result<Data> {
        let name = format!("__input{index}.{}", kind.ending());
        let data = self.comgr.named_data(kind, &name, bytes)?;
        self.renames
            .push((name, self.job.inputs[index].name.clone()));
        Ok(data)
    }

    /// Runs an action that makes one object of `kind`.
    pub(super) fn run(
        &mut self,
        stage: Stage,
        action: Action,
        info: &ActionInfo,
        input: &DataSet,
        kind: DataKind,
    ) -> Result<Data> {
        let start = Instant::now();
        let (output, log) = match info.run(action, input) {
            Ok(results) => (results.iter(kind)?.next().transpose()?, results.log()?),
            Err(Error::Action { log, .. }) => (None, log),
            Err(other) => return Err(other),
        };
        let log = self.clean(&log);
        self.log.push_str(&log);
        if self.reports_time {
            let time = start.elapsed();
            self.log += &format!(
                "time report: {stage} took {time:.1?} (this Comgr cannot time each pass)\n"
            );
        }
        // Comgr reports success after some errors, such as an unknown linker option.
        let diagnostics = diagnostic::parse(&log);
        if diagnostics.iter().any(|d| d.severity() == Severity::Error) {
            return Err(BuildError::new(stage, self.log.clone()).into());
        }
        output.ok_or_else(|| {
            let folder = temporary_root();
            match folder.is_dir() {
                true => self.fail(stage, "Comgr produced no output"),
                false => self.fail(
                    stage,
                    &format!("the temporary folder {folder:?} is missing"),
                ),
            }
        })
    }

    /// An error that we found ourselves, logged like the tools' own.
    pub(super) fn fail(&self, stage: Stage, message: &str) -> Error {
        BuildError::new(stage, format!("{}error: {message}\n", self.log)).into()
    }

    /// A warning of our own, which `-w` hides like the tools'.
    pub(super) fn warn(&mut self, message: &str) {
        if !self.options.compiler.iter().any(|option| option == "-w") {
            self.log += &format!("warning: {message}\n");
        }
    }

    pub(super) fn clean(&self, text: &str) -> String {
        let mut text = without_temporary_paths(text, &temporary_root());
        if let Some(folder) = &self.named_from {
            text = relative_to(&text, folder);
        }
        (self.renames.iter()).fold(text, |text, (ours, theirs)| text.replace(ours, theirs))
    }
}
