//! The lasting `-mllvm` options: those that stay in force after their action.
//!
//! LLVM's options are global, and Comgr resets them before each action. But LLVM reads some only
//! once in a process, and copies others to variables that are never reset.

use std::sync::OnceLock;

use crate::{Error, Result};

/// Prefixes of the lasting options that can change the code of later builds.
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

/// The options for LLVM among Clang's arguments, however they are passed on.
pub(crate) fn among(arguments: &[String]) -> Vec<&str> {
    let words = arguments.iter().flat_map(|argument| match argument {
        list if list.starts_with("-W") => list.split(',').collect(),
        word => vec![word.as_str()],
    });
    let mut words = words.filter(|word| !word.starts_with("-X") && !word.starts_with("-W"));
    let mut found = Vec::new();
    while let Some(word) = words.next() {
        match word.trim_start_matches('-').strip_prefix("mllvm") {
            Some("") => found.extend(words.next()),
            Some(joined) => found.extend(joined.strip_prefix('=')),
            None => {}
        }
    }
    found
}

pub(crate) fn first_lasting(arguments: &[String]) -> Option<&str> {
    among(arguments).into_iter().find(|option| {
        let name = option.trim_start_matches('-');
        // A response file can hold any option.
        option.starts_with('@') || LASTING.iter().any(|start| name.starts_with(start))
    })
}

/// Notes that an action is about to be run with this lasting option.
pub(crate) fn note(option: &str) {
    SEEN.get_or_init(|| option.into());
}

/// Fails if a build with these arguments would change later builds in this process, or if an
/// earlier action would change this one.
pub(crate) fn check_in_process(arguments: &[String]) -> Result<()> {
    let fault = match (first_lasting(arguments), SEEN.get()) {
        (Some(option), _) => format!("LLVM takes -mllvm {option} once for a whole process"),
        (_, Some(option)) => format!("LLVM still has -mllvm {option} from an earlier action"),
        (None, None) => return Ok(()),
    };
    Err(Error::invalid(format!("{fault}: build in `Workers`")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_passing_an_option_is_seen() {
        let line = "-O2 -mllvm -a -mllvm=-b -Xclang -mllvm -Xclang -c -Wl,-mllvm,-d \
                    -Xlinker --mllvm=-e -Dmllvm -DX=a,-mllvm,-f";
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        assert_eq!(among(&words), ["-a", "-b", "-c", "-d", "-e"]);
    }
}
