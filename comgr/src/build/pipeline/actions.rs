//! Runs the actions of one build, and judges each by its log and output as well as its status.

use std::path::PathBuf;
use std::time::Instant;

use super::log::{relative_to, temporary_root, without_temporary_paths};
use super::part::Part;
use super::settings::Settings;
use crate::binding::{Action, ActionInfo, BindingError, Comgr, Data, DataKind, DataSet};
use crate::build::diagnostic::{self, Severity};
use crate::build::error::{BuildError, Error, Result, Stage};

#[derive(Clone)]
pub(super) struct Actions {
    comgr: Comgr,
    isa_name: String,
    log: String,
    /// Text to replace in logs: our names for inputs, and the user's.
    renames: Vec<(String, String)>,
    named_from: Option<PathBuf>,
    reports_time: bool,
    hides_warnings: bool,
}

impl Actions {
    pub(super) fn new(comgr: Comgr, settings: &Settings) -> Self {
        Self {
            comgr,
            isa_name: settings.target.isa_name(),
            log: String::new(),
            renames: Vec::new(),
            named_from: settings.named_from.clone(),
            reports_time: settings.reports_time,
            hides_warnings: settings.options.compiler.iter().any(|o| o == "-w"),
        }
    }

    pub(super) fn comgr(&self) -> Comgr {
        self.comgr
    }

    pub(super) fn into_log(self) -> String {
        self.log
    }

    pub(super) fn info(&self, options: impl IntoIterator<Item: AsRef<str>>) -> Result<ActionInfo> {
        let mut info = self.comgr.action_info()?;
        info.set_isa_name(&self.isa_name)?;
        info.set_options(options)?;
        Ok(info)
    }

    pub(super) fn set<'d>(&self, members: impl IntoIterator<Item = &'d Data>) -> Result<DataSet> {
        Ok(self.comgr.data_set_of(members)?)
    }

    /// Makes a data object of a part. It gets a name of ours, so that the user's name never becomes
    /// a path.
    pub(super) fn input(&mut self, kind: DataKind, part: &Part) -> Result<Data> {
        let name = format!("__input{}.{}", self.renames.len(), kind.ending());
        let data = self.comgr.named_data(kind, &name, &part.bytes)?;
        self.rename(name, &part.name);
        Ok(data)
    }

    /// Replaces `ours` with `theirs` in all later logs. The latest renaming applies first.
    pub(super) fn rename(&mut self, ours: String, theirs: &str) {
        self.renames.push((ours, theirs.into()));
    }

    /// Runs an action that makes one object of `kind`.
    pub(super) fn run(
        &mut self,
        stage: Stage,
        (action, kind): (Action, DataKind),
        info: ActionInfo,
        input: &DataSet,
    ) -> Result<Vec<u8>> {
        let start = Instant::now();
        let (output, log) = match info.run(action, input) {
            Ok(results) => (results.iter(kind)?.next().transpose()?, results.log()?),
            Err(BindingError::Action { log, .. }) => (None, log),
            Err(other) => return Err(other.into()),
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
        match (output, temporary_root()) {
            (Some(output), _) => Ok(output.to_vec()?),
            (None, folder) if folder.is_dir() => Err(self.fail(stage, "Comgr produced no output")),
            (None, folder) => {
                let message = format!("the temporary folder {folder:?} is missing");
                Err(self.fail(stage, &message))
            }
        }
    }

    /// An error that we found ourselves, logged like the tools' own.
    pub(super) fn fail(&self, stage: Stage, message: &str) -> Error {
        BuildError::new(stage, format!("{}error: {message}\n", self.log)).into()
    }

    /// A warning of our own, which `-w` hides like the tools'.
    pub(super) fn warn(&mut self, message: &str) {
        if !self.hides_warnings {
            self.log += &format!("warning: {message}\n");
        }
    }

    fn clean(&self, text: &str) -> String {
        let mut text = without_temporary_paths(text, &temporary_root());
        if let Some(folder) = &self.named_from {
            text = relative_to(&text, folder);
        }
        (self.renames.iter().rev()).fold(text, |text, (ours, theirs)| text.replace(ours, theirs))
    }
}
