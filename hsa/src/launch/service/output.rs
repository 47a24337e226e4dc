//! Where kernels' text goes.

use std::io::{self, Write};

use crate::common::contain;
use crate::launch::error::Result;
use crate::launch::error::service::ServiceProblem;

/// What kernels send to the sink given to [`Queue::set_output`](crate::Queue::set_output).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output<'a> {
    /// The text of one `printf` call. It need not be UTF-8.
    Stdout(&'a [u8]),
    /// Text for standard error, such as the message of a failed `assert`.
    Stderr(&'a [u8]),
    /// A launch filled its printf buffer, so some of its calls may have printed nothing.
    #[non_exhaustive]
    Truncated {
        /// The kernel's name.
        kernel: &'a str,
        /// The buffer's size. See
        /// [`Queue::set_printf_capacity`](crate::Queue::set_printf_capacity).
        capacity: usize,
    },
}

impl<'a> Output<'a> {
    pub(super) fn text(text: &'a [u8], is_stderr: bool) -> Self {
        if is_stderr {
            Self::Stderr(text)
        } else {
            Self::Stdout(text)
        }
    }
}

pub(crate) type Custom = Box<dyn FnMut(Output<'_>) + Send>;

/// The program's sink, or else the standard streams.
#[derive(Default)]
pub(super) struct Sink(pub(super) Option<Custom>);

impl Sink {
    pub(super) fn send(&mut self, output: Output<'_>) -> Result<(), ServiceProblem> {
        if let Some(custom) = &mut self.0 {
            contain(|| custom(output));
            return Ok(());
        }
        let written = match output {
            Output::Stdout(text) => write(io::stdout(), text),
            Output::Stderr(text) => write(io::stderr(), text),
            Output::Truncated { kernel, capacity } => {
                let notice = format!(
                    "hsa: {kernel:?} filled its printf buffer of {capacity} bytes, so output may \
                     be missing; see `Queue::set_printf_capacity`\n"
                );
                write(io::stderr(), notice.as_bytes())
            }
        };
        written.map_err(|error| ServiceProblem::Write { kind: error.kind() })
    }
}

/// Bypasses the standard library's lock on the stream. The thread that waits for the kernel may be
/// holding that lock.
#[cfg(unix)]
fn write(stream: impl std::os::fd::AsFd, text: &[u8]) -> io::Result<()> {
    std::fs::File::from(stream.as_fd().try_clone_to_owned()?).write_all(text)
}

#[cfg(not(unix))]
fn write(mut stream: impl Write, text: &[u8]) -> io::Result<()> {
    stream.write_all(text).and_then(|()| stream.flush())
}
