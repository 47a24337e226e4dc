//! One OpenCL `printf` call: its entry in the metadata, and the arguments in its records.

use std::borrow::Cow;

use super::format::{self, Arguments, MAX_CALL, Wanted, until_nul};
use crate::launch::error::service::ServiceProblem;

/// What a printf buffer holds where nothing was written. It is not text, nor a likely number.
pub(super) const UNWRITTEN: u32 = 0xfdfe_c1ff;

/// The most strings of one call that [`Call::stored_sizes`] tries in all combinations.
const MAX_STRINGS: usize = 10;

#[derive(Debug)]
pub(super) struct Call {
    sizes: Vec<usize>,
    format: Vec<u8>,
    /// The arguments that are strings of four characters or more.
    strings: Vec<usize>,
    /// The words that may be left unwritten if the last argument is a vector of three.
    padding: usize,
}

impl Call {
    /// Reads `ID:COUNT:SIZE:...:FORMAT`. There are fewer sizes than the count if the call has
    /// arguments to spare.
    pub(super) fn parse(entry: &str) -> Option<(u32, Self)> {
        let (numbers, format) = entry.rsplit_once(':')?;
        let mut numbers = numbers.split(':').map(|number| number.parse::<u32>().ok());
        let (id, format) = (numbers.next()??, unescape(format));
        let sizes: Vec<_> = numbers
            .skip(1)
            .map(|size| Some(size? as usize))
            .collect::<Option<_>>()?;
        let (mut strings, mut padding) = (Vec::new(), 0);
        for (index, (&size, (letter, lanes))) in
            sizes.iter().zip(format::conversions(&format)).enumerate()
        {
            strings.extend((letter == b's' && size >= 8).then_some(index));
            padding = if lanes == 3 { size / 16 } else { 0 };
        }
        let call = Self {
            sizes,
            format,
            strings,
            padding,
        };
        (call.argument_bytes() <= MAX_CALL).then_some((id, call))
    }

    pub(super) fn argument_bytes(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// `bytes` are those of a record's arguments.
    pub(super) fn print(&self, bytes: &[u8], text: &mut Vec<u8>) -> Result<(), ServiceProblem> {
        let sizes = &self.stored_sizes(bytes).ok_or(ServiceProblem::bad_data(
            "a printf call has over 10 strings, and the compiler misplaced its arguments",
        ))?;
        format::print(&self.format, &mut Packed { sizes, bytes }, text)
    }

    /// The sizes of the arguments as they were really stored, or `None` if there are too many
    /// strings to tell.
    ///
    /// From LLVM 17 on, the metadata gives a string whose length is a multiple of 4 an extra word
    /// for its NUL, but the kernel stores the string without it. Later arguments move up, and leave
    /// a word unwritten at the end of the record. The unwritten words tell how many such strings
    /// there are. We try each choice of that many, and take the one whose strings look most like
    /// text.
    fn stored_sizes(&self, bytes: &[u8]) -> Option<Cow<'_, [usize]>> {
        let words = bytes.rchunks(4);
        let unwritten = words
            .take_while(|&word| word == UNWRITTEN.to_le_bytes())
            .count();
        if unwritten == 0 || self.strings.is_empty() {
            return Some(Cow::Borrowed(&self.sizes));
        } else if self.strings.len() > MAX_STRINGS {
            return None;
        }
        let counts = unwritten.saturating_sub(self.padding)..=unwritten;
        let choices = (0..1usize << self.strings.len())
            .filter(|short| counts.contains(&(short.count_ones() as usize)));
        let layouts = choices.map(|short| {
            let mut sizes = self.sizes.clone();
            for (bit, &index) in self.strings.iter().enumerate() {
                sizes[index] -= 4 * (short >> bit & 1);
            }
            sizes
        });
        let best = layouts.min_by_key(|sizes| self.oddities(sizes, bytes));
        Some(best.map_or(Cow::Borrowed(&self.sizes), Cow::Owned))
    }

    /// How many strings would not fit their stated size, and how many would have control
    /// characters.
    fn oddities(&self, sizes: &[usize], bytes: &[u8]) -> (usize, usize) {
        let (mut misfits, mut unprintable) = (0, 0);
        for &index in &self.strings {
            let stored = &bytes[sizes[..index].iter().sum()..][..sizes[index]];
            let text = until_nul(stored);
            let is_padded = stored[text.len()..].iter().all(|&byte| byte == 0);
            misfits += usize::from(!is_padded || text.len() / 4 != self.sizes[index] / 4 - 1);
            unprintable += usize::from(text.iter().any(u8::is_ascii_control));
        }
        (misfits, unprintable)
    }
}

/// The compiler leaves backslashes as they are, so `\\n` in the source comes out as a newline too.
fn unescape(format: &str) -> Vec<u8> {
    let escapes = ["\\72", "\\a", "\\b", "\\f", "\\n", "\\r", "\\v"].into_iter();
    let escapes = escapes.zip([":", "\x07", "\x08", "\x0c", "\n", "\r", "\x0b"]);
    let undo = |text: String, (from, to)| text.replace(from, to);
    escapes.fold(format.into(), undo).into_bytes()
}

/// Arguments that follow each other at known sizes.
struct Packed<'a> {
    sizes: &'a [usize],
    bytes: &'a [u8],
}

impl<'a> Arguments<'a> for Packed<'a> {
    fn next(&mut self, _: Wanted) -> Option<&'a [u8]> {
        self.bytes.split_off(..*self.sizes.split_off_first()?)
    }
}
