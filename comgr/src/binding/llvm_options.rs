//! The lasting `-mllvm` options: those that stay in force after their action.
//!
//! LLVM's options are global, and Comgr resets them before each action. But LLVM reads some only
//! once in a process, and copies others to variables that are never reset.

use std::sync::OnceLock;

/// Prefixes of the lasting options that can change the code of later actions.
const LASTING: [&str; 9] = [
    "regalloc=",
    "sgpr-regalloc",
    "vgpr-regalloc",
    "wwm-regalloc",
    "opt-bisect",
    "opt-disable",
    "debug-counter",
    "load=",
    "load-pass-plugin",
];

/// The first lasting option that any action in this process was given.
static SEEN: OnceLock<String> = OnceLock::new();

/// An option that Clang passes on to LLVM, as after `-mllvm`.
///
/// LLVM keeps a few of them for the rest of the process, where they change the code of every later
/// action.
///
/// ```
/// let arguments = ["-O2", "-mllvm", "-vgpr-regalloc=basic"].map(String::from);
/// assert!(comgr::LlvmOption::among(&arguments)[0].is_lasting());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LlvmOption<'a>(&'a str);

impl<'a> LlvmOption<'a> {
    /// Those among Clang's arguments, however they are passed on.
    pub fn among(arguments: &'a [String]) -> Vec<Self> {
        let words = arguments.iter().flat_map(|argument| match argument {
            list if list.starts_with("-W") => list.split(',').collect(),
            word => vec![word.as_str()],
        });
        let mut words = words.filter(|word| !word.starts_with("-X") && !word.starts_with("-W"));
        let mut found = Vec::new();
        while let Some(word) = words.next() {
            match word.trim_start_matches('-').strip_prefix("mllvm") {
                Some("") => found.extend(words.next().map(Self)),
                Some(joined) => found.extend(joined.strip_prefix('=').map(Self)),
                None => {}
            }
        }
        found
    }

    /// The first lasting option that an action in this process has run with, if any.
    pub fn in_force() -> Option<Self> {
        SEEN.get().map(|option| Self(option))
    }

    /// Its text, without the `-mllvm`.
    pub fn as_str(self) -> &'a str {
        self.0
    }

    /// Whether LLVM keeps it after the action.
    pub fn is_lasting(self) -> bool {
        let name = self.0.trim_start_matches('-');
        // A response file can hold any option.
        self.0.starts_with('@') || LASTING.iter().any(|start| name.starts_with(start))
    }

    /// Notes that an action is about to run with these arguments.
    pub(super) fn note_lasting(arguments: &'a [String]) {
        if let Some(option) = Self::among(arguments).into_iter().find(|o| o.is_lasting()) {
            SEEN.get_or_init(|| option.0.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_passing_an_option_is_seen() {
        let line = "-O2 -mllvm -a -mllvm=-b -Xclang -mllvm -Xclang -c -Wl,-mllvm,-d \
                    -Xlinker --mllvm=-e -Dmllvm -DX=a,-mllvm,-f";
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        assert_eq!(
            LlvmOption::among(&words),
            ["-a", "-b", "-c", "-d", "-e"].map(LlvmOption)
        );
    }
}
