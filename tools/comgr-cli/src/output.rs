//! Prints tables, messages and JSON. Control characters are escaped, since a name in an input
//! file could otherwise send commands to the terminal.

use std::borrow::Cow;
use std::io::{self, Write};

/// Prints an error with its causes.
pub fn print_error(error: &anyhow::Error) {
    print_stderr(&format!("error: {error:#}\n"));
}

/// Prints to standard error. A failure to do so is ignored, so that the work goes on.
pub fn print_stderr(text: &str) {
    let _ = io::stderr().write_all(printable_lines(text).as_bytes());
}

/// Escapes all control characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.escape_debug().to_string().into()
    } else {
        text.into()
    }
}

/// Escapes control characters except line ends and tabs.
pub fn printable_lines(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.replace("\r\n", "\n").chars() {
        match letter {
            '\n' | '\t' => shown.push(letter),
            _ if letter.is_control() => shown.extend(letter.escape_debug()),
            _ => shown.push(letter),
        }
    }
    shown
}

/// Escapes the control characters that JSON allows in strings, from U+007F to U+009F.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    let is_raw = |letter: char| letter >= '\x7f' && letter.is_control();
    if (json.is_ascii() && !json.as_bytes().contains(&0x7f)) || !json.contains(is_raw) {
        return json.into();
    }
    let escape = |letter: char| {
        if is_raw(letter) {
            format!("\\u{:04x}", u32::from(letter))
        } else {
            letter.into()
        }
    };
    json.chars().map(escape).collect()
}

/// `1 kernel`, `2 kernels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Which edge of its column a cell keeps to.
#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// Writes `rows` under their headings, each column as wide as its widest cell.
pub fn table<const N: usize>(
    out: &mut impl Write,
    columns: [(&str, Align); N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let headings = columns.map(|(heading, _)| heading.to_owned());
    let rows = rows
        .into_iter()
        .map(|row| row.map(|cell| printable(&cell).into_owned()));
    let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
    // One huge cell overflows its column rather than widen every row.
    let widths: [usize; N] = std::array::from_fn(|column| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.max().unwrap_or(0).min(48)
    });
    for row in rows {
        let cells = row.iter().zip(widths).zip(columns);
        let cells = cells.map(|((cell, width), (_, align))| match align {
            Align::Left => format!("  {cell:<width$}"),
            Align::Right => format!("  {cell:>width$}"),
        });
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}
