//! The records that `printf` calls leave in the printf buffer, and the formats that they refer to.
//!
//! | Form | Entry in the metadata | Record |
//! | --- | --- | --- |
//! | OpenCL | `ID:COUNT:SIZE:...:FORMAT` | the 32-bit ID, then arguments of those sizes |
//! | HIP | `0:0:HASH,FORMAT` | a 32-bit control word, the hash or the format, then [`Words`] |

use std::collections::HashMap;

use super::format::{self, Arguments, MAX_CALL, Wanted, Words};
use super::opencl::Call;
use super::output::Output;
use crate::launch::error::service::ServiceProblem;

/// The largest record that can be printed.
pub(super) const LARGE_RECORD: usize = MAX_CALL + 4;

/// A code object's `printf` formats. An entry that cannot be read is left out.
#[derive(Debug, Default)]
pub(super) struct Formats {
    opencl: HashMap<u32, Call>,
    hip: HashMap<u64, Box<[u8]>>,
    /// A buffer with less room than this may have turned a record away.
    largest_record: usize,
}

impl Formats {
    pub(super) fn new<'a>(entries: impl Iterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        for entry in entries {
            if let Some(hip) = entry.strip_prefix("0:0:") {
                let (hash, format) = hip.split_once(',').unwrap_or_default();
                let hash = u64::from_str_radix(hash, 16).ok();
                all.hip
                    .extend(hash.map(|hash| (hash, format.as_bytes().into())));
                all.largest_record = LARGE_RECORD;
            } else if let Some((id, call)) = Call::parse(entry) {
                all.largest_record = all.largest_record.max(4 + call.argument_bytes());
                all.opencl.insert(id, call);
            }
        }
        all
    }

    pub(super) fn largest_record(&self) -> usize {
        self.largest_record
    }

    /// Prints each record, and returns the first problem. A bad format spoils only its own call.
    pub(super) fn print_all(
        &self,
        mut records: &[u8],
        mut send: impl FnMut(Output<'_>) -> Result<(), ServiceProblem>,
    ) -> Result<(), ServiceProblem> {
        let (mut text, mut outcome) = (Vec::new(), Ok(()));
        while !records.is_empty() {
            text.clear();
            let record = match (self.opencl.is_empty(), self.hip.is_empty()) {
                (_, true) => self.print_opencl(&mut records, &mut text),
                (true, false) => self.print_hip(&mut records, &mut text),
                (false, false) => {
                    let reason = "OpenCL's and HIP's printf records cannot share one code object";
                    return Err(ServiceProblem::bad_data(reason));
                }
            };
            let Some((is_stderr, printed)) = record else {
                return outcome.and(Err(ServiceProblem::bad_data("a printf record is damaged")));
            };
            outcome = outcome
                .and(printed)
                .and(send(Output::text(&text, is_stderr)));
        }
        outcome
    }

    fn print_opencl(&self, records: &mut &[u8], text: &mut Vec<u8>) -> Option<Printed> {
        let call = self.opencl.get(&u32::from_le_bytes(take(records)?))?;
        let bytes = records.split_off(..call.argument_bytes())?;
        Some((false, call.print(bytes, text)))
    }

    fn print_hip(&self, records: &mut &[u8], text: &mut Vec<u8>) -> Option<Printed> {
        const STDERR: u32 = 1;
        const HASHED: u32 = 2;
        let control = u32::from_le_bytes(take(records)?);
        let mut words = Words(records.split_off(..(control as usize >> 2).checked_sub(4)?)?);
        let format = match control & HASHED {
            0 => words.next(Wanted::String)?,
            _ => self.hip.get(&u64::from_le_bytes(take(&mut words.0)?))?,
        };
        Some((
            control & STDERR != 0,
            format::print(format, &mut words, text),
        ))
    }
}

/// Whether a record is for standard error, and whether it fitted its format.
type Printed = (bool, Result<(), ServiceProblem>);

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn print(entries: &[&str], records: &[u32]) -> (String, Result<(), ServiceProblem>) {
        let (formats, mut all) = (Formats::new(entries.iter().copied()), String::new());
        let outcome = formats.print_all(bytemuck::cast_slice(records), |output| {
            match output {
                Output::Stdout(text) => all += &String::from_utf8_lossy(text),
                other => all += &format!("{other:?}"),
            }
            Ok(())
        });
        (all, outcome)
    }

    #[test]
    fn a_bad_format_spoils_one_call_and_a_bad_record_the_rest() {
        let entries = [
            "1:2:4:a\\72%d\\n",
            "2:1:4:b%y",
            "3:1:4294967295:%s",
            "x",
            "",
        ];
        let (text, outcome) = print(&entries, &[1, 7, 2, 0, 1, 8]);
        assert_eq!(text, "a:7\nba:8\n");
        assert!(matches!(outcome, Err(ServiceProblem::Format { .. })));
        for damaged in [&[1, 7, 9, 1, 8][..], &[1, 7, 1], &[1, 7, 3, 0]] {
            let (text, outcome) = print(&entries, damaged);
            assert_eq!(text, "a:7\n");
            assert!(matches!(outcome, Err(ServiceProblem::BadData { .. })));
        }
    }

    #[test]
    fn hips_records_must_have_their_stated_size() {
        let (entries, good) = (["0:0:a,%d:"], [20 << 2 | 2, 0xa, 0, 5, 0]);
        assert_eq!(print(&entries, &good), ("5:".into(), Ok(())));
        let unknown_hash = [12 << 2 | 2, 0xb, 0];
        let no_nul = [12 << 2, !0, !0];
        for damaged in [&[0][..], &[u32::MAX], &good[..4], &unknown_hash, &no_nul] {
            assert!(matches!(
                print(&entries, damaged).1,
                Err(ServiceProblem::BadData { .. })
            ));
        }
        assert!(print(&[entries[0], "1:0:x"], &[1]).1.is_err());
    }
}
