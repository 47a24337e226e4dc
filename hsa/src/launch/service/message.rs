//! HIP's `printf` over hostcall: each work-item sends its message in parts of up to seven words.

use std::collections::HashMap;

use super::format::{self, Arguments, MAX_CALL, Wanted, Words};
use super::output::Output;
use crate::launch::error::service::ServiceProblem;

/// Bits of the descriptor that leads each part. The number of words and the message's ID follow.
const BEGIN: u64 = 1;
const END: u64 = 2;
const RESERVED: u64 = 0b1_1100;
const LENGTH_SHIFT: u32 = 5;
const ID_SHIFT: u32 = 8;

/// The most bytes of unfinished messages. Every resident work-item can have one.
const MAX_UNFINISHED: usize = 256 << 20;
/// What an unfinished message costs beside its bytes.
const OVERHEAD: usize = 64;

/// The end of the format that HIP's `assert` prints before it traps.
const ASSERTION: &[u8] = b"Device-side assertion `%s' failed.\n";

#[derive(Default)]
pub(super) struct Messages {
    unfinished: HashMap<u64, Vec<u64>>,
    bytes: usize,
    last_id: u64,
}

/// What became of one part.
pub(super) enum Received {
    /// The descriptor for the work-item's next part.
    Part(u64),
    Whole(Vec<u64>),
}

impl Messages {
    pub(super) fn receive(
        &mut self,
        [descriptor, data @ ..]: [u64; 8],
    ) -> Result<Received, ServiceProblem> {
        let cost = |message: &[u64]| OVERHEAD + size_of_val(message);
        let (id, message) = match descriptor & BEGIN {
            0 => {
                let id = descriptor >> ID_SHIFT;
                (
                    id,
                    self.unfinished
                        .remove(&id)
                        .inspect(|message| self.bytes -= cost(message)),
                )
            }
            _ => {
                self.last_id += 1;
                (self.last_id, Some(Vec::new()))
            }
        };
        let mut message = (message.filter(|_| descriptor & RESERVED == 0))
            .ok_or(ServiceProblem::bad_data("a printf message is damaged"))?;
        message.extend(&data[..(descriptor >> LENGTH_SHIFT & 7) as usize]);
        if cost(&message) > MAX_CALL {
            return Err(ServiceProblem::bad_data("a printf message is over 1 MiB"));
        }
        if descriptor & END != 0 {
            return Ok(Received::Whole(message));
        }
        if self.bytes + cost(&message) > MAX_UNFINISHED {
            return Err(ServiceProblem::bad_data(
                "unfinished printf messages are over 256 MiB",
            ));
        }
        self.bytes += cost(&message);
        self.unfinished.insert(id, message);
        Ok(Received::Part(id << ID_SHIFT))
    }
}

/// Prints a whole message, and returns the length of its text. `send` learns whether the text is
/// that of a failed assertion.
pub(super) fn print(
    message: &[u64],
    send: impl FnOnce(Output<'_>, bool) -> Result<(), ServiceProblem>,
) -> Result<u64, ServiceProblem> {
    let damaged = ServiceProblem::bad_data("a printf message is damaged");
    let [stream @ (0 | 1), rest @ ..] = message else {
        return Err(damaged);
    };
    let (mut words, mut text) = (Words(bytemuck::cast_slice(rest)), Vec::new());
    let format = words.next(Wanted::String).ok_or(damaged)?;
    let outcome = format::print(format, &mut words, &mut text);
    let sent = send(
        Output::text(&text, *stream == 1),
        format.ends_with(ASSERTION),
    );
    outcome.and(sent).map(|()| text.len() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_bounded_and_needs_a_beginning() {
        let mut messages = Messages::default();
        let mut send = |descriptor| match messages.receive([descriptor | 7 << LENGTH_SHIFT; 8]) {
            Ok(Received::Part(next)) => Ok(next),
            Ok(Received::Whole(_)) => panic!("no part is the last"),
            Err(problem) => Err(problem.to_string()),
        };
        assert!(send(5 << ID_SHIFT).unwrap_err().contains("damaged"));
        assert!(send(BEGIN | RESERVED).unwrap_err().contains("damaged"));
        let next = send(BEGIN).unwrap();
        let refusal = (0..MAX_CALL / 56).find_map(|_| send(next).err());
        assert!(refusal.unwrap().contains("over 1 MiB"));
        assert_eq!((messages.bytes, messages.unfinished.len()), (0, 0));
        for damaged in [&[][..], &[0], &[2, 0], &[0, u64::MAX]] {
            assert!(print(damaged, |_, _| panic!("it has no text")).is_err());
        }
    }
}
