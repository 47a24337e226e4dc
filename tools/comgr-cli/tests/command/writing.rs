//! What `-o` writes, and what it leaves alone.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::fs::symlink;
use std::ptr;

use crate::{Folder, IDLE, OBJECT, assert_has};

#[test]
fn the_output_cannot_be_a_source_or_a_folder() {
    let folder = Folder::new().with("a.s", "s_endpgm");
    folder.fail(
        "build a.s --target gfx900 -o tmp/../a.s",
        1,
        "would overwrite the source",
    );
    folder.fail(
        "build a.s --target gfx900 --emit asm",
        1,
        "would overwrite the source",
    );
    folder.fail("build a.s --target gfx900 -o tmp", 1, "is a folder");
    folder.fail(
        "build a.s --target gfx900 -o missing/out",
        1,
        "cannot write missing/out",
    );
    assert_eq!(folder.read("a.s"), b"s_endpgm");
}

#[test]
fn a_link_or_a_device_is_written_through() {
    let folder = Folder::new().with("a.cl", IDLE).with("real", "old");
    symlink("real", folder.path("link")).unwrap();
    let line = "build a.cl --target gfx900 --emit asm -o";
    folder.succeed(&format!("{line} link"));
    assert!(folder.path("link").is_symlink());
    for name in ["-", "/dev/stdout"] {
        assert_eq!(
            folder.succeed(&format!("{line} {name}")).as_bytes(),
            folder.read("real")
        );
    }
}

#[test]
fn a_dangling_link_is_followed_and_a_loop_is_refused() {
    let folder = Folder::new().with("a.cl", IDLE).with("sub/other", "");
    for (link, target) in [
        ("first", "sub/second"),
        ("sub/second", "new"),
        ("loop", "loop"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    folder.succeed("build a.cl --target gfx900 -o first");
    assert_eq!(folder.kernels("sub/new"), ["idle"]);
    folder.fail("build a.cl --target gfx900 -o loop", 1, "loop");
    assert!(["first", "sub/second", "loop"].map(|l| folder.path(l).is_symlink()) == [true; 3]);
}

#[test]
fn a_redirected_log_keeps_what_comes_before_and_after() {
    let folder = Folder::new().with("a.cl", IDLE);
    symlink("/dev/stdout", folder.path("link")).unwrap();
    let line = "build a.cl --target gfx900 --emit asm -o";
    let assembly = folder.succeed(&format!("{line} -"));
    for name in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/2", "link"] {
        let mut log = File::create(folder.path("log")).unwrap();
        log.write_all(b"before\n").unwrap();
        let mut command = folder.command(&format!("{line} {name}"));
        command.stdout(log.try_clone().unwrap());
        assert!(
            command
                .stderr(log.try_clone().unwrap())
                .status()
                .unwrap()
                .success()
        );
        log.write_all(b"after\n").unwrap();
        assert_eq!(
            folder.read("log"),
            format!("before\n{assembly}after\n").as_bytes()
        );
    }
}

#[test]
fn the_output_cannot_be_an_included_file() {
    let folder = Folder::new()
        .with("a.cl", "#include <a.h>")
        .with("inc/a.h", IDLE)
        .with("b.s", ".include \"b.inc\"")
        .with("b.inc", ".include \"c.inc\"")
        .with("inc/c.inc", "s_endpgm");
    symlink("inc/a.h", folder.path("link")).unwrap();
    // The second is a hit in the cache.
    for rest in [
        "a.cl -o inc/a.h",
        "a.cl -o link",
        "a.cl -o inc/a.h --no-cache --emit pp",
        "b.s -o inc/c.inc",
    ] {
        let line = format!("build --target gfx900 -I inc {rest}");
        folder.fail(&line, 1, "would overwrite the included file");
    }
    assert_eq!(folder.read("inc/a.h"), IDLE.as_bytes());
    assert_eq!(folder.read("inc/c.inc"), b"s_endpgm");
}

#[test]
fn extract_does_not_overwrite_its_input() {
    let bundle = crate::bundled(&OBJECT);
    let folder = Folder::new().with("lib-000-gfx1030.hsaco", &bundle);
    symlink("lib-000-gfx1030.hsaco", folder.path("lib")).unwrap();
    folder.fail("extract lib -o .", 1, "would overwrite the input");
    assert_eq!(folder.read("lib"), bundle);
}

#[test]
fn a_terminal_gets_escaped_text_and_no_binary() {
    let folder = Folder::new().with("a.cl", "constant char s[] = \"\x1b[2J\";");
    let on_terminal = |rest: &str| {
        let (mut screen, mut terminal) = (0, 0);
        // SAFETY: the descriptors are live integers, the rest may be null, and success opens both.
        let (mut screen, terminal) = unsafe {
            let opened = libc::openpty(
                &mut screen,
                &mut terminal,
                ptr::null_mut(),
                ptr::null(),
                ptr::null(),
            );
            assert_eq!(opened, 0);
            (File::from_raw_fd(screen), File::from_raw_fd(terminal))
        };
        let line = format!("build a.cl --target gfx900 {rest}");
        let run = folder
            .command(&line)
            .stdout(terminal.try_clone().unwrap())
            .output()
            .unwrap();
        // Other tests' children may inherit the terminal, so its end is marked and not waited for.
        (&terminal).write_all(b"\0").unwrap();
        let shown = std::io::BufReader::new(&mut screen)
            .bytes()
            .map(Result::unwrap);
        String::from_utf8(
            shown
                .take_while(|&byte| byte != 0)
                .chain(run.stderr)
                .collect(),
        )
        .unwrap()
    };
    assert_has(&on_terminal("--emit pp -- -P"), r"\u{1b}[2J");
    for output in ["-", "/dev/stdout"] {
        assert_has(
            &on_terminal(&format!("-o {output}")),
            "the output is binary",
        );
    }
    assert!(
        folder
            .succeed("build a.cl --target gfx900 --emit pp")
            .contains("\x1b[2J")
    );
}
