//! Divides a compiler's log into messages that can be compared between targets.

use std::hash::{Hash, Hasher};

use comgr::{Diagnostic, Severity};

const INCLUDED_FROM: &str = "In file included from ";

/// One message of a log. Comparison ignores its include stack, because Clang leaves that out when
/// the previous message had the same one.
#[derive(Clone, Copy, Eq)]
pub struct Message<'a>(pub &'a str);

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
pub fn messages<'a>(log: &'a str, diagnostics: &[Diagnostic]) -> Vec<Message<'a>> {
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
