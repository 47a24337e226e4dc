//! What reaches standard error and the terminal.

use crate::{Folder, IDLE, assert_has};

#[test]
fn a_diagnostic_appears_once_for_all_targets() {
    let header =
        "#ifdef __gfx906__\n#warning rare\n#endif\n#warning everywhere\n#define A 1\n#define A 2";
    let source = "#include \"a.h\"\n#ifdef FAIL\nint broken = ;\n#endif";
    for name in ["a.cl", "a.hip"] {
        let folder = Folder::new().with(name, source).with("a.h", header);
        for more in ["", "-DFAIL"] {
            let line =
                format!("build {name} --target gfx900,gfx906,gfx908 -- -Wno-such -Wsuch {more}");
            let said = folder.run(&line).stderr;
            let count = |words| said.matches(words).count();
            let once = [
                "warning: everywhere",
                "warning: rare",
                "note: previous",
                "'-Wsuch'",
            ];
            assert_eq!(once.map(count), [1; 4], "{said}");
            assert_eq!(count("error: expected"), more.len().min(1), "{said}");
            assert_has(&said, "gfx906:");
            let stacked = format!("from {name}:1: a.h:2:2: warning: rare");
            assert_has(&said.replace("./", ""), &stacked);
        }
    }
}

#[test]
fn each_target_keeps_its_whole_report() {
    let folder = Folder::new().with("a.cl", IDLE);
    let line = "build a.cl --target gfx900,gfx90a -- -Rpass-analysis=kernel-resource-usage";
    let said = folder.run(line).stderr;
    assert_eq!(said.matches("Function Name: idle").count(), 2, "{said}");
    assert_has(&said, "For gfx90a:");
}

#[test]
fn output_that_was_asked_for_is_shown() {
    let source = "#include \"a.h\"\nstruct pair { int x, y; }; kernel void k(struct pair p) {}";
    let folder = Folder::new().with("a.cl", source).with("a.h", "");
    for (option, words) in [
        ("-H", "a.h"),
        ("-v", "search starts here"),
        ("-ftime-report", "time report"),
        ("-Xclang -fdump-record-layouts", "struct pair"),
        ("-mllvm -print-after-all", "S_ENDPGM"),
    ] {
        let run = folder.run(&format!("build a.cl --target gfx900 -- {option}"));
        assert!(
            run.code == Some(0) && run.stderr.contains(words),
            "{option}: {}",
            run.stderr
        );
    }
}

#[cfg(unix)]
#[test]
fn no_control_character_gets_through() {
    const NAME: &str = "\x1b]0;x\x07\u{9b}\x7f";
    let source = "#pragma message \"\\033[2J\\r\"\n#warning \x1b[2J\n";
    let kernel = format!("define amdgpu_kernel void @\"{NAME}\"() {{ ret void }}");
    let folder = (Folder::new().with(&format!("{NAME}.cl"), source)).with("k.ll", kernel);
    for (line, code) in [
        ("build @.cl k.ll --target gfx900 -o @", 0),
        ("build @.cl --target gfx900 -o @/@ -- -Werror", 1),
        ("build @.cl --target @", 2),
        ("inspect @", 0),
        ("inspect @ --json", 0),
        ("inspect @ --kernel @", 0),
        ("inspect @.cl", 1),
        ("extract @ -o @.d", 0),
        ("disasm @", 0),
        ("info", 0),
        ("info --json", 0),
    ] {
        let mut command = folder.command(&line.replace('@', NAME));
        command
            .env("COMGR_CACHE_DIR", NAME.repeat(2))
            .env("CLICOLOR_FORCE", "1");
        let run = command.output().unwrap();
        let text = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
        assert_eq!(run.status.code(), Some(code), "{line}: {text:?}");
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "{line}: {text:?}"
        );
    }
    assert_eq!(folder.kernels(NAME), [NAME]);
}
