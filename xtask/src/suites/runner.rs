//! Runs a program's cases, and starts it again after one that crashes or takes too long.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::capture::{capture_until, cpu_time};

/// Starts each of the simulator's reports.
const REPORT: &str = "kfd-sim: ";
/// Ends the report of a check.
const ADVICE: &str = "kfd-sim --allow";
const OUT_OF_TIME: &str = "out of CPU time";
/// A case that hangs uses little CPU time, or none.
const HUNG: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    Failed,
    /// One of the emulator's checks found a mistake.
    Stopped,
    OutOfTime,
    /// The program itself does not run it on this GPU.
    Unsupported,
    NotSampled,
}

impl Verdict {
    pub const ALL: [Self; 6] = [
        Self::Passed,
        Self::Failed,
        Self::Stopped,
        Self::OutOfTime,
        Self::Unsupported,
        Self::NotSampled,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::Failed => "Failed",
            Self::Stopped => "Stopped by a check",
            Self::OutOfTime => "Out of time",
            Self::Unsupported => "Unsupported",
            Self::NotSampled => "Not sampled",
        }
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failed | Self::Stopped)
    }
}

#[derive(Debug)]
pub struct Case {
    /// The operation or program, within which cases are sampled.
    pub group: String,
    pub name: String,
    pub is_supported: bool,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.name, self.group)
    }
}

pub type Programs<'a> = Vec<Box<dyn Program + 'a>>;

pub trait Program {
    /// Its cases, in the order in which it runs them.
    fn cases(&self) -> Result<Vec<Case>>;

    /// How many cases a command can take. Linux limits an argument to 128 KiB.
    fn batch(&self) -> usize {
        200
    }

    fn command(&self, names: &[&str]) -> Result<Command>;

    /// The case that this line of output ends, if any.
    fn verdict<'a>(&self, line: &'a str) -> Option<(&'a str, Verdict)>;
}

pub struct Runner<'a> {
    pub filter: &'a str,
    pub sample: usize,
    pub time_limit: Duration,
    pub log: File,
    /// The log of the runs that this one resumes.
    pub earlier: &'a str,
    pub verdicts: Vec<Verdict>,
}

impl Runner<'_> {
    pub fn run(&mut self, program: &dyn Program) -> Result<()> {
        let cases = program.cases()?;
        let mut pending = self.choose(&cases);
        while !pending.is_empty() {
            let batch = pending.len().min(program.batch());
            let names = Vec::from_iter(pending[..batch].iter().map(|case| &*case.name));
            let finished = capture_until(&mut program.command(&names)?, self.watchdog())?;

            let (before, mut output) = (pending.len(), String::new());
            let (mut failure, mut failed) = (finished.failure, HashSet::new());
            for line in finished.output.split_inclusive('\n') {
                output += line;
                // Whatever follows a report is its consequence.
                if !output.contains(REPORT)
                    && let Some((name, verdict)) = program.verdict(line)
                {
                    // A summary repeats failures, and a case that is listed twice may fail once.
                    let is_new_failure = verdict.is_bad() && failed.insert(name);
                    let index = pending.iter().position(|case| case.name == name);
                    match index.map(|it| pending.remove(it)) {
                        Some(case) => self.record(case, verdict, &output)?,
                        None if is_new_failure => self.record(name, verdict, &output)?,
                        None => {}
                    }
                    output.clear();
                    // A program exits with an error when one of its cases has failed.
                    failure.take_if(|it| verdict.is_bad() && it.starts_with("exit status"));
                }
            }
            let is_complete = before - pending.len() == batch;
            let first_report = output.split(REPORT).nth(1);
            let verdict = match failure.as_deref() {
                _ if first_report.is_some_and(|it| it.contains(ADVICE)) => Verdict::Stopped,
                _ if first_report.is_some() => Verdict::Failed,
                Some(OUT_OF_TIME) | None if is_complete => continue,
                None if pending.len() < before => continue,
                Some(OUT_OF_TIME) => Verdict::OutOfTime,
                _ => Verdict::Failed,
            };
            output += &format!("\n{}", failure.as_deref().unwrap_or("it gave no result"));
            if is_complete {
                self.record("the program's exit", verdict, &output)?;
            } else {
                self.record(pending.remove(0), verdict, &output)?;
            }
        }
        Ok(())
    }

    /// The cases to run. Those others that pass the filter get their verdicts here.
    fn choose<'a>(&mut self, cases: &'a [Case]) -> Vec<&'a Case> {
        let (filter, mut seen) = (self.filter.to_lowercase(), HashSet::new());
        let is_wanted = |name: &str| name.to_lowercase().contains(&filter);
        let (mut chosen, unsupported): (Vec<_>, Vec<_>) = (cases.iter())
            .filter(|case| is_wanted(&case.group) || is_wanted(&case.name))
            .filter(|case| seen.insert(&case.name))
            .partition(|case| case.is_supported);
        (self.verdicts).extend(unsupported.iter().map(|_| Verdict::Unsupported));

        let mut groups = HashMap::<_, Vec<_>>::new();
        for case in &chosen {
            groups.entry(&case.group).or_default().push(&case.name);
        }
        let sample: HashSet<_> = (groups.values())
            .flat_map(|names| {
                let count = self.sample.min(names.len());
                (0..count).map(move |i| names[(2 * i + 1) * names.len() / (2 * count)])
            })
            .collect();
        (self.verdicts).extend((sample.len()..chosen.len()).map(|_| Verdict::NotSampled));
        chosen.retain(|case| sample.contains(&case.name));

        let earlier: HashSet<_> = self.earlier.lines().collect();
        let has_passed = |case: &&Case| earlier.contains(&*format!("== Passed: {case}"));
        let (passed, left): (Vec<_>, _) = chosen.into_iter().partition(has_passed);
        self.verdicts.extend(passed.iter().map(|_| Verdict::Passed));
        left
    }

    /// Stops a program that has been silent for too long, or has had a report.
    fn watchdog(&self) -> impl FnMut(u32, &str) -> Option<String> + use<> {
        let limit = self.time_limit;
        let (mut since, mut cpu_since) = (Instant::now(), Duration::ZERO);
        let mut is_reported = false;
        move |process, new_output| {
            let cpu = cpu_time(process);
            if !new_output.is_empty() {
                (since, cpu_since) = (Instant::now(), cpu);
                is_reported |= new_output.contains(REPORT);
                None
            } else if is_reported {
                Some("killed after that report".into())
            } else if cpu.saturating_sub(cpu_since) > limit {
                Some(OUT_OF_TIME.into())
            } else {
                (since.elapsed() > HUNG + 10 * limit).then(|| "it hangs".into())
            }
        }
    }

    fn record(&mut self, case: impl fmt::Display, verdict: Verdict, output: &str) -> Result<()> {
        let heading = format!("{}: {case}", verdict.title());
        writeln!(self.log, "== {heading}\n{}", output.trim_end())?;
        if verdict.is_bad() {
            eprintln!("{heading}");
        }
        self.verdicts.push(verdict);
        Ok(())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::Verdict::*;
    use super::*;

    /// Each case is a line of shell.
    struct Shell(&'static [&'static str]);

    impl Program for Shell {
        fn cases(&self) -> Result<Vec<Case>> {
            let case = |name: &&str| Case {
                group: "sh".into(),
                name: name.to_string(),
                is_supported: true,
            };
            Ok(self.0.iter().map(case).collect())
        }

        fn command(&self, names: &[&str]) -> Result<Command> {
            let script = r#"for case; do eval "$case"; echo "$?=$case"; done"#;
            let mut shell = Command::new("sh");
            shell.args(["-c", script, "sh"]).args(names);
            Ok(shell)
        }

        fn verdict<'a>(&self, line: &'a str) -> Option<(&'a str, Verdict)> {
            let (status, name) = line.trim_end().split_once('=')?;
            Some((name, if status == "0" { Passed } else { Failed }))
        }
    }

    /// With the log.
    fn run(sample: usize, earlier: &str, cases: &'static [&'static str]) -> (Vec<Verdict>, String) {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut runner = Runner {
            filter: "",
            sample,
            time_limit: Duration::from_millis(200),
            log: log.reopen().unwrap(),
            earlier,
            verdicts: Vec::new(),
        };
        runner.run(&Shell(cases)).unwrap();
        (runner.verdicts, std::fs::read_to_string(log).unwrap())
    }

    #[test]
    fn each_case_gets_its_own_verdict() {
        let cases = &[
            "sleep 0.4",
            "false",
            "exit 3",
            "(while :; do :; done)",
            "echo 'kfd-sim: memory fault'",
            "echo 'kfd-sim: a race, see kfd-sim --allow'",
            "trap 'exit 1' EXIT",
        ];
        let expected = [
            Passed, Failed, Failed, OutOfTime, Failed, Stopped, Passed, Failed,
        ];
        assert_eq!(run(9, "", cases).0, expected);
    }

    #[test]
    fn a_sample_is_evenly_spaced() {
        let cases = &["exit 1", ": 1", "exit 2", "exit 3", ": 2", "exit 4"];
        assert_eq!(run(2, "", cases).0[3..], [NotSampled, Passed, Passed]);
    }

    #[test]
    fn a_resumed_run_repeats_only_what_did_not_pass() {
        let cases = &["false", "echo once"];
        let (verdicts, log) = run(9, &run(9, "", cases).1, cases);
        assert_eq!(verdicts, [Passed, Failed]);
        assert!(!log.contains("once"), "{log}");
    }
}
