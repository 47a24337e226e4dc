//! The section in which the `comgr` crate records what a compiler's metadata leaves out.
//!
//! Each kernel has two strings that end in a NUL: its name, and some words with a space after each
//! but the last. The first word is `whole` if its work-groups must be, and otherwise `partial`. One
//! word for each parameter follows: a number such as `f32` or `i8x4`, `read` for a pointer that is
//! only read, or anything else for the rest. A linker joins such sections end to end.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Kernel, Metadata, Scalar};
use crate::elf::Elf;

const SECTION: &str = ".comgr.kernels";
pub(super) const READ: &str = "read";

/// The scalar and the lanes that a word stands for.
pub(super) fn number(word: &str) -> Option<(Scalar, u32)> {
    let (name, lanes) = word.split_once('x').unwrap_or((word, "1"));
    let scalar = Scalar::ALL.iter().find(|scalar| scalar.name() == name)?;
    Some((*scalar, lanes.parse().ok()?))
}

impl<'a> Metadata<'a> {
    /// Adds what the rest of the object tells of its kernels.
    pub(crate) fn complete(&mut self, elf: &Elf<'a>, version: u32) {
        let text = str::from_utf8(elf.named(SECTION)).unwrap_or_default();
        let mut strings = text.split('\0');
        let entries = std::iter::from_fn(|| strings.next().zip(strings.next()));
        let entries = HashMap::<_, _>::from_iter(entries);
        let is_old_clang =
            version < 5 && memchr::memmem::find(elf.named(".comment"), b"clang").is_some();
        for kernel in &mut self.kernels {
            kernel.needs_whole_groups |= match entries.get(kernel.name()) {
                Some(words) => {
                    let (groups, parameters) = words.split_once(' ').unwrap_or((words, ""));
                    kernel.recorded = Some(Cow::Borrowed(parameters));
                    groups == "whole"
                }
                None => is_old_clang && is_whole_by_default(kernel),
            };
        }
    }
}

/// Clang assumes whole work-groups unless the source is OpenCL 2 or later. HIP that is linked with
/// the device libraries claims to be that too, but its arguments have no types.
fn is_whole_by_default(kernel: &Kernel<'_>) -> bool {
    kernel.language_version() < Some([2, 0])
        || kernel.name().starts_with("_Z")
        || (kernel.explicit_arguments()).any(|argument| argument.type_name().is_none())
}
