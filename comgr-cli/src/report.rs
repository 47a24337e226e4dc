//! Shows what the builds for several targets said, each message once.

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};

use anyhow::{Result, anyhow};
use comgr::{Built, Diagnostic, Error, Severity, TargetId};

use crate::output;

const INCLUDED_FROM: &str = "In file included from ";

/// Prints the logs, and fails if any target did.
pub fn logs(targets: &[&TargetId], results: Vec<comgr::Result<Built>>) -> Result<Vec<Built>> {
    let accounts = Vec::from_iter(results.iter().map(Account::new));
    let mut sayers = HashMap::<_, Vec<_>>::new();
    for (account, &target) in accounts.iter().zip(targets) {
        for &message in &account.messages {
            sayers.entry(message).or_default().push(target);
        }
    }
    // Naming targets helps only if the others fared differently.
    let label = |some: &[&TargetId]| {
        let names = Vec::from_iter(some.iter().map(ToString::to_string));
        (some.len() < targets.len()).then(|| names.join(", "))
    };

    let (mut text, mut last_label, mut shown) = (String::new(), None, HashSet::new());
    let successes = accounts.iter().filter(|account| account.failure.is_none());
    for &message in successes.flat_map(|account| &account.messages) {
        if shown.insert(message) {
            let label = label(&sayers[&message]);
            if label != last_label {
                text += &format!("For {}:\n", label.as_deref().unwrap_or("all targets"));
            }
            text += &format!("{}\n", message.0);
            last_label = label;
        }
    }
    output::remark(&text);

    let mut failures: Vec<(&Account<'_>, Vec<&TargetId>)> = Vec::new();
    for (account, &target) in accounts.iter().zip(targets) {
        match failures.iter_mut().find(|(known, _)| *known == account) {
            Some((_, failed)) => failed.push(target),
            None => failures.push((account, vec![target])),
        }
    }
    let mut errors = Vec::from_iter(failures.into_iter().filter_map(|(account, failed)| {
        let mut text = account.failure.clone()?;
        for &message in account.messages.iter().filter(|&&m| shown.insert(m)) {
            text += &format!("\n{}", message.0);
        }
        let error = anyhow!(text);
        Some(
            label(&failed)
                .into_iter()
                .fold(error, anyhow::Error::context),
        )
    }));
    let last = errors.pop();
    errors.iter().for_each(output::report);
    last.map_or_else(|| Ok(results.into_iter().flatten().collect()), Err)
}

/// Says what the cache did for each target.
pub fn caching(targets: &[&TargetId], built: &[Built]) {
    for (target, built) in targets.iter().zip(built) {
        output::remark(&match built.why_not_kept() {
            Some(reason) => format!("{target}: built, and not kept: {reason}\n"),
            None if built.is_cached() => format!("{target}: from the cache\n"),
            None => format!("{target}: built\n"),
        });
    }
}

/// What the build for one target said.
#[derive(PartialEq)]
struct Account<'a> {
    failure: Option<String>,
    messages: Vec<Message<'a>>,
}

impl<'a> Account<'a> {
    fn new(result: &'a comgr::Result<Built>) -> Self {
        let (failure, mut messages) = match result {
            Ok(built) => (None, messages(built.log(), built.diagnostics())),
            Err(Error::Build(error)) => (
                Some(format!("{} failed", error.stage())),
                messages(error.log(), error.diagnostics()),
            ),
            Err(other) => {
                let causes = anyhow::Chain::new(other).map(ToString::to_string);
                (Some(Vec::from_iter(causes).join(": ")), Vec::new())
            }
        };
        // Each stage warns of the same option again, and each source of the same header.
        let mut seen = HashSet::new();
        messages.retain(|&message| seen.insert(message));
        Self { failure, messages }
    }
}

/// Two are equal but for their include stacks, which Clang leaves out where the last had the same.
#[derive(Clone, Copy, Eq)]
struct Message<'a>(&'a str);

impl Message<'_> {
    fn lines(&self) -> impl Iterator<Item = &str> {
        self.0
            .lines()
            .filter(|line| !line.starts_with(INCLUDED_FROM))
    }
}

impl PartialEq for Message<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.lines().eq(other.lines())
    }
}

impl Hash for Message<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.lines().for_each(|line| line.hash(state));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    IncludeStack,
    Diagnostic,
    /// A run of remarks is one report, whose lines mean nothing apart.
    Remarks,
    /// Clang's count of warnings, which names the target for HIP and is wrong once logs merge.
    Count,
    /// What an option such as `-H` printed.
    Other,
}

/// Cuts a log into messages: each diagnostic with its include stack, excerpts and notes.
fn messages<'a>(log: &'a str, diagnostics: &[Diagnostic]) -> Vec<Message<'a>> {
    let lines = Vec::from_iter(log.split_inclusive('\n'));
    let mut diagnostics = diagnostics.iter().peekable();
    // The start and kind of each message.
    let mut starts: Vec<(usize, Part)> = Vec::new();
    let mut at = 0;
    for (index, line) in lines.iter().enumerate() {
        let current = starts.last().map(|&(_, part)| part);
        let is_in_diagnostic = matches!(current, Some(Part::Diagnostic | Part::Remarks));
        if let Some(diagnostic) = diagnostics.next_if(|next| is_line_of(next, line)) {
            let start = starts.pop_if(|(_, part)| *part == Part::IncludeStack);
            let start = start.map_or(at, |(start, _)| start);
            match (diagnostic.severity(), starts.last()) {
                (Severity::Note, Some((_, Part::Diagnostic))) => {}
                (Severity::Note | Severity::Remark, Some((_, Part::Remarks))) => {}
                (Severity::Remark, _) => starts.push((start, Part::Remarks)),
                _ => starts.push((start, Part::Diagnostic)),
            }
        } else if !(is_in_diagnostic && is_excerpt(line, lines.get(index + 1).unwrap_or(&""))) {
            let part = match line {
                _ if line.starts_with(INCLUDED_FROM) => Part::IncludeStack,
                _ if is_count(line) => Part::Count,
                _ => Part::Other,
            };
            if current != Some(part) {
                starts.push((at, part));
            }
        }
        at += line.len();
    }
    let ends = (starts.iter().skip(1).map(|&(start, _)| start)).chain([log.len()]);
    (starts.iter().zip(ends))
        .filter(|((_, part), _)| *part != Part::Count)
        .map(|(&(start, _), end)| log[start..end].trim_end())
        .filter(|message| !message.is_empty())
        .map(Message)
        .collect()
}

fn is_line_of(diagnostic: &Diagnostic, line: &str) -> bool {
    let before = line
        .trim_end()
        .strip_suffix(diagnostic.message().trim_end());
    before.is_some_and(|before| {
        before
            .to_lowercase()
            .contains(&format!("{}:", diagnostic.severity()))
    })
}

/// Whether it is a line of source, its caret or a suggested fix, or one of LLD's details.
fn is_excerpt(line: &str, next: &str) -> bool {
    let is_caret = |line: &str| {
        line.contains('^') && line.trim_matches(['~', '^', ' ', '\t', '\n']).is_empty()
    };
    let is_numbered = line
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .starts_with(" |");
    line.starts_with([' ', '\t', '>']) || is_numbered || is_caret(line) || is_caret(next)
}

fn is_count(line: &str) -> bool {
    let mut words = line.split([' ', '.']);
    words.next().is_some_and(|word| word.parse::<u32>().is_ok())
        && matches!(
            words.next(),
            Some("warning" | "warnings" | "error" | "errors")
        )
        && words.any(|word| word == "generated")
}
