//! Sorts a user's Clang arguments by the stages that they concern.

use crate::build::error::{OptionFault, Result};

/// Their value is a folder to search for headers.
const FOLDER_FLAGS: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];
/// These too take a value, and concern only the front end.
const FRONTEND_FLAGS: [&str; 5] = ["-D", "-U", "-x", "-include", "-imacros"];
/// These concern HIP's front end alone.
const HIP_FLAGS: [&str; 5] = [
    "-std=",
    "--std=",
    "-fgpu-rdc",
    "--hip-version=",
    "-nogpuinc",
];
/// These name a target, which the build has already.
const TARGET_FLAGS: [&str; 7] = [
    "-mcpu",
    "-march",
    "--offload-arch",
    "--gpu-architecture",
    "--cuda-gpu-arch",
    "-target",
    "--target",
];

/// These have Clang write files besides its output. Comgr would delete them with its temporary
/// folder, fill them with that folder's paths, or have each action overwrite the last one's.
const SIDE_OUTPUTS: [&str; 18] = [
    "-M",
    "--output",
    "--dependencies",
    "--user-dependencies",
    "--write-dependencies",
    "--write-user-dependencies",
    "-save-temps",
    "-save-stats",
    "-serialize-diagnostics",
    "-coverage",
    "-dumpdir",
    "-gen-cdb-fragment-path",
    "-gsplit-dwarf",
    "-fcallgraph-info",
    "-fproc-stat-report",
    "-fstack-usage",
    "-ftest-coverage",
    "-ftime-trace",
];
const STANDARD_INPUT: [&str; 3] = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

/// Clang's other names for the options that we sort by name. Each takes a value.
const ALIASES: [(&str, &str); 9] = [
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--language", "-x"),
    ("--for-linker", "-Xlinker"),
    ("-mllvm", "-mllvm"),
];

#[derive(Default)]
pub(crate) struct Options {
    /// For the front end alone, so that a changed macro leaves code generation as it was.
    pub(crate) frontend: Vec<String>,
    /// Each `-D` or `-U` with its value. These too are for the front end alone.
    pub(crate) macros: Vec<[String; 2]>,
    pub(crate) opencl: Vec<String>,
    pub(crate) hip: Vec<String>,
    /// For the front end, code generation and the assembler.
    pub(crate) compiler: Vec<String>,
    pub(crate) linker: Vec<String>,
    /// The options that name a target, which must be the build's.
    pub(crate) targets: Vec<String>,
    pub(crate) include_dirs: Vec<String>,
    pub(crate) includes_from_current_folder: bool,
    pub(crate) unoptimised: bool,
    pub(crate) asks_for_wave32: bool,
    pub(crate) code_object_version: Option<u8>,
    /// Whether some option may read or write files that we cannot track. Such a build is not
    /// cached, and reuses no subset or precompiled header.
    pub(crate) is_opaque: bool,
}

impl Options {
    pub(crate) fn parse(arguments: &[String]) -> Result<Self> {
        let (mut options, arguments) = (Self::default(), usual_spellings(arguments));
        let has = |start| arguments.iter().any(|option| option.starts_with(start));
        if has("-fsave-optimization-record") && !has("-foptimization-record-file=") {
            return Err(OptionFault::NoRecordFile
                .of("-fsave-optimization-record")
                .into());
        }
        let mut arguments = arguments.iter();
        while let Some(flag) = arguments.next() {
            if !takes_value(flag) {
                check_files(flag)?;
                options.add(flag)?;
            } else if let Some(value) = arguments.next() {
                check_passed_on(flag, value)?;
                options.add_pair(flag, value);
            } else {
                return Err(OptionFault::NoValue.of(flag).into());
            }
        }
        Ok(options)
    }

    /// Whether the user defines or undefines this macro.
    pub(crate) fn sets_macro(&self, name: &str) -> bool {
        (self.macros.iter()).any(|[_, value]| macro_name(value) == name)
    }

    fn add_pair(&mut self, flag: &str, value: &str) {
        if matches!(flag, "-D" | "-U") {
            return self.macros.push([flag.into(), value.into()]);
        }
        if FOLDER_FLAGS.contains(&flag) {
            self.include_dirs.push(value.into());
        }
        if matches!(flag, "-include" | "-imacros") {
            self.includes_from_current_folder = true;
        }
        self.is_opaque |= flag.starts_with("-X") || (flag == "-mllvm" && may_use_files(value));
        let stage = match flag {
            "-mllvm" | "-Xassembler" => &mut self.compiler,
            "-Xlinker" => &mut self.linker,
            _ => &mut self.frontend,
        };
        stage.extend([flag.into(), value.into()]);
    }

    fn add(&mut self, option: &str) -> Result<()> {
        if let Some(folder) = FOLDER_FLAGS.iter().find_map(|f| option.strip_prefix(f)) {
            self.include_dirs.push(folder.into());
            self.frontend.push(option.into());
        } else if let Some((flag @ ("-D" | "-U"), value)) = option.split_at_checked(2) {
            self.add_pair(flag, value);
        } else if let Some((flag, file)) = joined_include(option) {
            self.add_pair(flag, file);
        } else if option.starts_with("-x") {
            self.frontend.push(option.into());
        } else if let Some(version) = option.strip_prefix("-mcode-object-version=") {
            let mistake = |_| OptionFault::NoNumber.of(option);
            self.code_object_version = Some(version.parse().map_err(mistake)?);
        } else if option.starts_with("-cl-std=") || option.to_lowercase().starts_with("-std=cl") {
            self.opencl.push(option.into());
        } else if HIP_FLAGS.iter().any(|flag| option.starts_with(flag)) {
            self.hip.push(option.into());
        } else if option == "--hiprtc-no-builtin-header" {
            return Err(OptionFault::NoBuiltinHeader.of(option).into());
        } else if option == "-hip-pch" {
            // hipRTC ignores it too.
        } else if option.starts_with("-Wl,") {
            self.is_opaque = true;
            self.linker.push(option.into());
        } else if TARGET_FLAGS.contains(&option.split_once('=').map_or(option, |(f, _)| f)) {
            self.targets.push(option.into());
        } else {
            self.note(option);
            self.is_opaque |= !is_familiar(option) || may_use_files(option);
            let option = if option == "-cl-opt-disable" {
                "-O0"
            } else {
                option
            };
            self.compiler.push(option.into());
        }
        Ok(())
    }

    fn note(&mut self, option: &str) {
        match option {
            "-mwavefrontsize64" | "-mno-wavefrontsize64" => {
                self.asks_for_wave32 = option.contains("-mno-")
            }
            "-O0" | "-cl-opt-disable" => self.unoptimised = true,
            level if level.starts_with("-O") => self.unoptimised = false,
            _ => {}
        }
    }
}

fn takes_value(flag: &str) -> bool {
    let passes_on = flag == "-mllvm" || (flag.starts_with("-X") && !flag.contains('='));
    passes_on || FOLDER_FLAGS.contains(&flag) || FRONTEND_FLAGS.contains(&flag)
}

/// Splits `-includeFILE` and `-imacrosFILE`, with one dash or two. `-include-pch` is another option.
fn joined_include(option: &str) -> Option<(&'static str, &str)> {
    let rest = |flag| (option.strip_prefix(flag)).or(option.strip_prefix('-')?.strip_prefix(flag));
    let mut splits = ["-include", "-imacros"].into_iter();
    (splits.find_map(|flag| Some((flag, rest(flag)?)))).filter(|(_, file)| !file.starts_with('-'))
}

fn usual_spellings(arguments: &[String]) -> Vec<String> {
    let (mut usual, mut arguments) = (Vec::new(), arguments.iter());
    while let Some(argument) = arguments.next() {
        let mut parts = argument.splitn(2, '=');
        let (name, joined) = (parts.next().unwrap_or_default(), parts.next());
        let mut value = || joined.or_else(|| arguments.next().map(String::as_str));
        if let Some((_, flag)) = ALIASES.iter().find(|(alias, _)| *alias == name) {
            usual.extend([*flag].into_iter().chain(value()).map(String::from));
        } else if name == "--std" {
            usual.push(format!("-std={}", value().unwrap_or_default()));
        } else if name == "--optimize" {
            usual.push(format!("-O{}", joined.unwrap_or_default()));
        } else if argument == "-Xarch_host" {
            arguments.next();
        } else if argument != "-Xarch_device" {
            usual.push(argument.clone());
            usual.extend(
                takes_value(argument)
                    .then(|| arguments.next())
                    .flatten()
                    .cloned(),
            );
        }
    }
    usual
}

/// The name in the value of a `-D` or `-U`.
pub(crate) fn macro_name(value: &str) -> &str {
    value.split(['=', '(']).next().unwrap_or_default().trim()
}

/// Refuses an option that would lose or litter files, or wait on standard input.
fn check_files(option: &str) -> Result<()> {
    if let Some((flag @ ("-Wp" | "-Wl" | "-Wa"), words)) = option.split_once(',') {
        return (words.split(',')).try_for_each(|word| check_passed_on(flag, word));
    }
    // Clang takes several with one dash or two.
    let is_named =
        |start: &&str| option.starts_with(start) || option.starts_with(&format!("-{start}"));
    let is_output = option.starts_with("-o") && !option.starts_with("-obj");
    let fault = if option.starts_with("-D") {
        return Ok(());
    } else if reads_standard_input(option) {
        OptionFault::StandardInput
    } else if option.starts_with('@') {
        OptionFault::ResponseFile
    } else if is_output || (SIDE_OUTPUTS.iter().any(is_named) && !option.ends_with("=single")) {
        OptionFault::SecondOutput
    } else {
        return Ok(());
    };
    Err(fault.of(option).into())
}

/// The same for a value of `flag`.
fn check_passed_on(flag: &str, value: &str) -> Result<()> {
    match flag {
        "-D" | "-U" => Ok(()),
        "-Wp" | "-Xpreprocessor" if value.starts_with("-M") => check_files(value),
        _ if value.contains("save-temps") && value.starts_with('-') => check_files(value),
        _ if reads_standard_input(value) && !FOLDER_FLAGS.contains(&flag) => check_files(value),
        _ => Ok(()),
    }
}

fn reads_standard_input(word: &str) -> bool {
    word == "-" || STANDARD_INPUT.iter().any(|path| word.ends_with(path))
}

/// Whether it is of a family of options that only tune the compiler.
fn is_familiar(option: &str) -> bool {
    let families = ["-O", "-g", "-W", "-R", "-f", "-m", "-cl-", "-pedantic"];
    let passes_on = option.starts_with("-W") && option.contains(',');
    option == "-w" || (families.iter().any(|start| option.starts_with(start)) && !passes_on)
}

fn may_use_files(option: &str) -> bool {
    let words = [
        "file", "list", "module", "plugin", "path", "dir", "save", "dump", "print", "trace",
        "stats", "split", "usage", "record", "embed", "report",
    ];
    let value = option.split_once('=').map_or("", |(_, value)| value);
    value.contains(['/', '\\', '.']) || words.iter().any(|word| option.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Options {
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        Options::parse(&words).unwrap()
    }

    #[test]
    fn a_value_is_never_taken_for_an_option() {
        let options = parse("-D -O0 -I -ffast-math -mllvm -Wl,x -Xpreprocessor -DA");
        assert!(!options.unoptimised);
        assert_eq!(options.include_dirs, ["-ffast-math"]);
        assert_eq!(options.compiler, ["-mllvm", "-Wl,x"]);
    }

    #[test]
    fn the_last_choice_wins() {
        let options = parse("-O0 -O2 -mno-wavefrontsize64 -mwavefrontsize64");
        assert!(!options.unoptimised && !options.asks_for_wave32);
    }

    #[test]
    fn other_spellings_are_sorted_as_the_usual_ones() {
        let options = parse(
            "--define-macro A=1 --undefine-macro=B --include-directory=c -I --std --std c++20 \
             --optimize=0 -Xarch_device -g -Xarch_host -O2 -mllvm=-d=e",
        );
        assert_eq!(options.macros, [["-D", "A=1"], ["-U", "B"]]);
        assert_eq!(options.include_dirs, ["c", "--std"]);
        assert_eq!(options.hip, ["-std=c++20"]);
        assert_eq!(options.compiler, ["-O0", "-g", "-mllvm", "-d=e"]);
    }

    #[test]
    fn a_joined_include_is_sorted_as_a_separate_one() {
        let options = parse("-includea.h --imacros/b.h -include-pch");
        assert_eq!(options.frontend, ["-include", "a.h", "-imacros", "/b.h"]);
        assert_eq!(options.compiler, ["-include-pch"]);
    }

    #[test]
    fn options_that_may_touch_files_are_opaque() {
        for line in [
            "-w -O2 -g -Wall -cl-mad-enable -DA=b/c.d -I a",
            "-ffp-contract=off",
        ] {
            assert!(!parse(line).is_opaque, "{line}");
        }
        for line in [
            "-Xclang -x",
            "-Wl,-Tx",
            "-Wp,-I,x",
            "-fprofile-use=p",
            "--config=c",
        ] {
            assert!(parse(line).is_opaque, "{line}");
        }
    }
}
