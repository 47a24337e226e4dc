//! Errors and warnings, parsed from a log.

use std::fmt;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// More about the diagnostic before it.
    Note,
    /// A report that an option such as `-Rpass` asked for.
    Remark,
    /// Something suspect, which did not stop the build.
    Warning,
    /// Something that stopped the build.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Remark => "remark",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One message of the compiler, assembler or linker. It displays as Clang would print it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: Severity,
    message: String,
    place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    file: String,
    line: u32,
    column: Option<u32>,
}

impl Diagnostic {
    /// How serious it is.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What it says, without the place or severity.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The name that you gave the source or header, if the message has a place.
    pub fn file(&self) -> Option<&str> {
        Some(&self.place.as_ref()?.file)
    }

    /// The line, counted from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.place.as_ref()?.line)
    }

    /// The column in bytes, counted from 1.
    pub fn column(&self) -> Option<u32> {
        self.place.as_ref()?.column
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Place { file, line, column }) = &self.place {
            write!(f, "{file}:{line}:")?;
            if let Some(column) = column {
                write!(f, "{column}:")?;
            }
            f.write_str(" ")?;
        }
        write!(f, "{}: {}", self.severity, self.message)
    }
}

pub(crate) fn parse(log: &str) -> Vec<Diagnostic> {
    let next_lines = log.lines().skip(1).chain([""]);
    (log.lines().zip(next_lines))
        // An excerpt of the source can hold any text, `error: ` too.
        .filter(|(line, next)| !is_numbered_excerpt(line) && !is_caret_line(next))
        .filter_map(|(line, _)| parse_line(line))
        .collect()
}

fn is_numbered_excerpt(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
    rest.starts_with('|')
}

fn is_caret_line(line: &str) -> bool {
    line.contains('^') && line.chars().all(|c| matches!(c, ' ' | '\t' | '~' | '^'))
}

fn parse_line(line: &str) -> Option<Diagnostic> {
    const MARKS: [(&str, Severity); 7] = [
        ("fatal error: ", Severity::Error),
        ("error: ", Severity::Error),
        ("ERROR: ", Severity::Error),
        ("warning: ", Severity::Warning),
        ("WARNING: ", Severity::Warning),
        ("remark: ", Severity::Remark),
        ("note: ", Severity::Note),
    ];
    let starts = line.match_indices(": ").map(|(at, _)| at + 2);
    let readings = [0].into_iter().chain(starts).filter_map(|start| {
        let (before, rest) = line.split_at(start);
        let (message, severity) = MARKS
            .iter()
            .find_map(|&(mark, severity)| Some((rest.strip_prefix(mark)?, severity)))?;
        Some((
            before.strip_suffix(": ").and_then(parse_place),
            severity,
            message,
        ))
    });
    // A file's name may itself contain a mark such as `error: `, so prefer a reading that has a
    // place.
    let (place, severity, message) = readings.min_by_key(|(place, ..)| place.is_none())?;
    // Code generation puts the place after the mark.
    let late = (message.split_once(": ").filter(|_| place.is_none()))
        .and_then(|(text, rest)| Some((Some(parse_place(text)?), rest.trim_start())));
    let (place, message) = late.unwrap_or((place, message));
    Some(Diagnostic {
        severity,
        message: message.into(),
        place,
    })
}

fn parse_place(text: &str) -> Option<Place> {
    fn last_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (rest, last) = last_number(text)?;
    let (file, line, column) = match last_number(rest) {
        Some((file, line)) => (file, line, Some(last).filter(|&column| column > 0)),
        None => (rest, last, None),
    };
    let file = file.into();
    // LLVM writes `<unknown>:0:0` where it has no place.
    (line > 0).then_some(Place { file, line, column })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(log: &str) -> Vec<String> {
        parse(log).iter().map(Diagnostic::to_string).collect()
    }

    #[test]
    fn each_tools_form_is_read() {
        let log = "C:\\a b.cl:3:7: fatal error: no\nld.lld: error: undefined\n>>> referenced by\n\
                   <unknown>:0:0: warning: big\nx.s:9: note: here\n1 error generated.\n\
                   remark: k.cl:2:0:     VGPRs: 8\n";
        let expected = [
            "C:\\a b.cl:3:7: error: no",
            "error: undefined",
            "warning: big",
            "x.s:9: note: here",
            "k.cl:2: remark: VGPRs: 8",
        ];
        assert_eq!(shown(log), expected);
    }

    #[test]
    fn only_the_mark_gives_the_severity() {
        let log = "a.cl:1:2: warning: error: mine\n#warning x: error: mine\n ^\n\
                   error: b.cl:4:2: warning: odd name\n    4 | error: x;\n      | ^\n";
        let severities: Vec<_> = parse(log).iter().map(Diagnostic::severity).collect();
        assert_eq!(severities, [Severity::Warning; 2]);
    }
}
