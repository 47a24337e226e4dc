//! Counts results and prints the table of what ran.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::AddAssign;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::capture::Finished;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    passed: u32,
    failed: u32,
    skipped: u32,
}

impl Tally {
    const PASSED: Self = Self {
        passed: 1,
        failed: 0,
        skipped: 0,
    };
    const FAILED: Self = Self {
        passed: 0,
        failed: 1,
        skipped: 0,
    };
    const SKIPPED: Self = Self {
        passed: 0,
        failed: 0,
        skipped: 1,
    };

    /// The counts in a line `test result: ok. 3 passed; 0 failed; 1 ignored; ...`.
    fn parse(line: &str) -> Option<Self> {
        let mut numbers = line
            .strip_prefix("test result: ")?
            .split(' ')
            .flat_map(str::parse);
        Some(Self {
            passed: numbers.next()?,
            failed: numbers.next()?,
            skipped: numbers.next()?,
        })
    }

    fn cell(self) -> String {
        let parts = [
            (self.passed, "ok"),
            (self.failed, "FAILED"),
            (self.skipped, "skipped"),
        ];
        let parts = parts
            .iter()
            .filter(|part| part.0 > 0)
            .map(|(n, word)| format!("{n} {word}"));
        Some(parts.collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
            .unwrap_or("-".into())
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} passed, {} failed, {} skipped",
            self.passed, self.failed, self.skipped
        )
    }
}

/// How a check or a test program went.
#[derive(Debug)]
pub struct Outcome {
    tally: Tally,
    time: Duration,
    pub log: String,
}

impl Outcome {
    pub fn skipped() -> Self {
        Self {
            tally: Tally::SKIPPED,
            time: Duration::ZERO,
            log: String::new(),
        }
    }

    /// A program without a test harness's summary counts as one test.
    pub fn of_tests(finished: Result<Finished>, start: Instant) -> Self {
        let Finished { output, failure } = finished.unwrap_or_else(|error| Finished {
            output: String::new(),
            failure: Some(format!("{error:#}")),
        });
        // Earlier summaries come from children that a test started.
        let summary = output.lines().rev().find_map(Tally::parse);
        let mut tally = summary.unwrap_or(if failure.is_some() {
            Tally::FAILED
        } else {
            Tally::PASSED
        });
        // A crash, or valgrind, can fail a program whose tests all passed.
        tally.failed = tally.failed.max(failure.is_some().into());
        Self {
            tally,
            time: start.elapsed(),
            log: output + &failure.unwrap_or_default(),
        }
    }

    /// As [`of_tests`](Self::of_tests), for a Cargo that runs several test programs.
    pub fn of_cargo(finished: Result<Finished>, start: Instant) -> Self {
        let mut outcome = Self::of_tests(finished, start);
        let mut sum = Tally::default();
        outcome
            .log
            .lines()
            .filter_map(Tally::parse)
            .for_each(|tally| sum += tally);
        if sum != Tally::default() {
            outcome.tally = Tally {
                failed: sum.failed.max(outcome.tally.failed),
                ..sum
            };
        }
        outcome
    }

    pub fn has_failed(&self) -> bool {
        self.tally.failed > 0
    }
}

#[derive(Debug, Default)]
pub struct Report {
    is_ci: bool,
    /// The suite, the release if it needs one, and the result.
    cells: Vec<(String, Option<&'static str>, Tally)>,
    /// Why each release or input that is missing could not be fetched.
    unfetched: Vec<String>,
    /// What test programs have said of a real machine.
    machine: BTreeSet<String>,
    failures: Vec<String>,
}

impl Report {
    pub fn new(is_ci: bool) -> Self {
        Self {
            is_ci,
            ..Self::default()
        }
    }

    /// What a fetch gave. If it failed, the reason is kept for the end of the report.
    pub fn fetched<T>(&mut self, result: Result<T>) -> Option<T> {
        let note = |error| {
            eprintln!("warning: {error:#}");
            self.unfetched.push(format!("{error:#}"));
        };
        result.map_err(note).ok()
    }

    pub fn unfetched(&self) -> &[String] {
        &self.unfetched
    }

    pub fn add(&mut self, suite: &str, release: Option<&'static str>, outcome: Outcome) {
        let Outcome { tally, time, log } = outcome;
        let place = release
            .map(|name| format!(" on {name}"))
            .unwrap_or_default();
        if tally.failed > 0 {
            println!("---- {suite}{place} ----\n{}\n", log.trim());
            let failures = failures(&log).into_iter();
            self.failures
                .extend(failures.map(|it| format!("{suite}{place}: {it}")));
        }
        let machine = log
            .lines()
            .filter_map(|line| line.strip_prefix("machine: "));
        self.machine.extend(machine.map(String::from));
        if tally != Tally::default() {
            // A test program's own summary, such as how many cases its tests held.
            let note = log.lines().find_map(|line| line.strip_prefix("summary: "));
            let note = note.map(|note| format!(", {note}")).unwrap_or_default();
            println!("{suite}{place}: {}{note} ({time:.1?})", tally.cell());
            self.cells.push((suite.into(), release, tally));
        }
    }

    /// What to paste into a bug report, with these further lines about the machine.
    pub fn summary(&self, setting: Vec<String>) -> String {
        let counts = (self.cells.iter()).map(|(suite, _, tally)| format!("{suite}: {tally}"));
        let failures = self.failures.iter().map(|it| format!("FAILED {it}"));
        let lines = (self.machine.iter().cloned())
            .chain(setting)
            .chain(counts)
            .chain(failures);
        format!("```text\n{}\n```", Vec::from_iter(lines).join("\n"))
    }

    pub fn finish(&self) -> ExitCode {
        print!("\n{}\n", self.table());
        let verdict = if self.is_ci {
            "failed, as CI is set"
        } else {
            "skipped"
        };
        for reason in &self.unfetched {
            println!("{verdict}: {}", reason.lines().next().unwrap_or_default());
        }
        let total = self.total();
        println!("{total}");
        ExitCode::from(u8::from(total.failed > 0 || total.passed == 0))
    }

    fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.cells.iter().for_each(|cell| total += cell.2);
        if self.is_ci {
            total.failed += self.unfetched.len() as u32;
        }
        total
    }

    fn table(&self) -> String {
        let mut releases: Vec<_> = self.cells.iter().map(|cell| cell.1).collect();
        releases.sort_unstable();
        releases.dedup();
        let mut suites: Vec<_> = self.cells.iter().map(|cell| cell.0.as_str()).collect();
        suites.sort_unstable();
        suites.dedup();

        let heading = releases
            .iter()
            .map(|release| release.unwrap_or("once").to_owned());
        let mut rows = vec![Vec::from_iter([String::new()].into_iter().chain(heading))];
        for suite in suites {
            let cells = releases.iter().map(|release| {
                let mut sum = Tally::default();
                let matching = self
                    .cells
                    .iter()
                    .filter(|it| it.0 == suite && it.1 == *release);
                matching.for_each(|cell| sum += cell.2);
                sum.cell()
            });
            rows.push([suite.to_owned()].into_iter().chain(cells).collect());
        }
        crate::table::render(&rows)
    }
}

/// Each failed test with the start of what it said, or else the last line of a program that crashed.
fn failures(log: &str) -> Vec<String> {
    let reports = log.split("\n---- ").skip(1).map(|report| {
        let lines = report
            .lines()
            .map(|line| line.trim_end_matches(" ----").trim());
        let lines = lines.take_while(|&line| line != "failures:");
        Vec::from_iter(lines.filter(|line| !line.is_empty()).take(4)).join("\n    ")
    });
    let mut reports = Vec::from_iter(reports);
    if reports.is_empty() {
        let last = log
            .lines()
            .rfind(|line| !line.is_empty() && !line.starts_with("(pass "));
        reports.extend(last.map(String::from));
    }
    reports
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(output: &str, failure: Option<&str>) -> String {
        let finished = Finished {
            output: output.into(),
            failure: failure.map(Into::into),
        };
        Outcome::of_tests(Ok(finished), Instant::now())
            .tally
            .to_string()
    }

    #[test]
    fn a_bad_exit_fails_whatever_the_summary_says() {
        let summary = "test result: ok. 3 passed; 0 failed; 2 ignored; 0 measured";
        assert_eq!(tally(summary, None), "3 passed, 0 failed, 2 skipped");
        assert_eq!(
            tally(summary, Some("SIGSEGV")),
            "3 passed, 1 failed, 2 skipped"
        );
        assert_eq!(tally("", Some("killed")), "0 passed, 1 failed, 0 skipped");
        assert_eq!(tally("", None), "1 passed, 0 failed, 0 skipped");
    }

    #[test]
    fn a_summary_has_the_machine_once_and_each_failure() {
        let failed = "machine: GPU 0: x\nfailures:\n\n---- a::b ----\nleft: 1\n\nfailures:\n    a::b\n\
                      test result: FAILED. 3 passed; 1 failed; 2 ignored\n";
        let mut report = Report::new(false);
        for (suite, output) in [("api", failed), ("model", "machine: GPU 0: x\n")] {
            let (output, failure) = (output.into(), Some("SIGSEGV".into()));
            let outcome = Outcome::of_tests(Ok(Finished { output, failure }), Instant::now());
            report.add(suite, None, outcome);
        }
        let expected = "```text\nGPU 0: x\nLinux\napi: 3 passed, 1 failed, 2 skipped\n\
                        model: 0 passed, 1 failed, 0 skipped\nFAILED api: a::b\n    left: 1\n\
                        FAILED model: SIGSEGV\n```";
        assert_eq!(report.summary(vec!["Linux".into()]), expected);
    }

    #[test]
    fn an_unfetched_release_fails_only_in_ci() {
        for is_ci in [false, true] {
            let mut report = Report::new(is_ci);
            report.fetched::<()>(Err(anyhow::anyhow!("cannot fetch sid")));
            report.add("comgr low_level", Some("sid"), Outcome::skipped());
            assert_eq!(
                report.total(),
                Tally {
                    passed: 0,
                    failed: is_ci.into(),
                    skipped: 1
                }
            );
        }
    }
}
