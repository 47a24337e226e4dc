use std::thread;

use comgr::Cache;
use tempfile::TempDir;

use super::*;

fn cache() -> (TempDir, Cache) {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::new(root.path().join("cache é"));
    (root, cache)
}

fn is_hit(build: &Build) -> bool {
    build.executable().unwrap().is_cached()
}

fn entries(cache: &Cache) -> Vec<PathBuf> {
    let files = fs::read_dir(cache.folder().join("v1")).unwrap();
    let files = files.map(|file| file.unwrap().path());
    files.filter(|path| !path.ends_with("tally")).collect()
}

#[test]
fn a_hit_repeats_the_bytes_and_the_warnings() {
    let (_root, cache) = cache();
    let build = opencl("#warning mind\nkernel void k() {}").cache(&cache);
    let (first, second) = (build.executable().unwrap(), build.executable().unwrap());
    assert_eq!((first.is_cached(), second.is_cached()), (false, true));
    assert_eq!(first.bytes(), second.bytes());
    assert_eq!(
        second.diagnostics()[0].message(),
        first.diagnostics()[0].message()
    );
}

#[test]
fn everything_given_is_part_of_the_key() {
    let (_root, cache) = cache();
    let base = || opencl(IDLE).cache(&cache);
    let variants = [
        base(),
        base().define("A", 1),
        base().define("A", 2),
        base().header("a.h", "1"),
        base().header("a.h", "2"),
        base()
            .header("a/b.h", "#include \"../c.h\"")
            .header("c.h", "")
            .options(["-include", "a/b.h"]),
        base().source(Source::opencl("b.cl", "")),
        on("gfx900", base()),
        opencl("kernel void other() {}").cache(&cache),
    ];
    assert!(!variants.iter().any(is_hit));
    assert!(variants.iter().all(is_hit));
    assert!(!base().assembly().unwrap().is_cached());
}

#[test]
fn a_changed_or_shadowed_header_is_a_miss() {
    let (root, cache) = cache();
    let root = root.path();
    let kernel = |name: &str| format!("kernel void {name}() {{}}");
    write(root, "late/sub/a.h", "#include \"b.h\"");
    write(root, "late/b.h", kernel("aaa"));
    let source = Source::file(write(root, "src/k.cl", "#include \"sub/a.h\"")).unwrap();
    let build = (build(source).cache(&cache))
        .include_dir(root.join("early"))
        .include_dir(root.join("late"));

    assert_eq!(kernels(&build), ["aaa"]);
    for (path, name) in [
        ("late/b.h", "bbb"),
        ("early/b.h", "in_an_earlier_folder"),
        ("late/sub/b.h", "beside_the_includer"),
        ("src/sub/a.h", "beside_the_source"),
        ("src/k.cl", "in_the_source"),
    ] {
        assert!(is_hit(&build), "before {name}");
        write(root, path, kernel(name));
        assert_eq!(kernels(&build), [name]);
    }
}

#[test]
fn a_base_header_that_appears_in_an_include_folder_is_a_miss() {
    let (root, cache) = cache();
    let build = opencl("kernel void NAME() {}")
        .include_dir(root.path())
        .cache(&cache);
    assert!(!is_hit(&build) && is_hit(&build));
    write(root.path(), "opencl-c-base.h", "#define NAME own");
    assert_eq!(kernels(&build), ["own"]);
}

#[cfg(unix)]
#[test]
fn a_header_is_watched_however_it_is_reached() {
    let (root, cache) = cache();
    let header = root.path().join("comgr-abcdef/include/a.h");
    let path = header.to_str().unwrap();
    // Sources from memory lie in Comgr's temporary folder, from which this climbs to the root.
    let climbing = format!("#include \"{}{path}\"", [".."; 32].join("/"));
    let builds = [opencl("").options(["-include", path]), opencl(&climbing)];
    let builds = builds.map(|build| build.cache(&cache));
    for name in ["before", "after"] {
        write(root.path(), path, format!("kernel void {name}() {{}}"));
        assert_eq!(builds.each_ref().map(kernels), [[name]; 2]);
    }
    assert!(is_hit(&builds[0]));
}

#[cfg(unix)]
#[test]
fn an_include_that_clang_skips_is_watched() {
    let guards = [("#pragma once", ""), ("#ifndef G\n#define G", "#endif")];
    for (open, close) in guards {
        let (root, cache) = cache();
        let root = root.path();
        let old = format!("{open}\n#define NAME old\n{close}\n");
        let new = "#undef NAME\n#define NAME new\n";
        write(root, "late/default.h", &old);
        std::os::unix::fs::symlink("default.h", root.join("late/local.h")).unwrap();
        let source = "#include <default.h>\n#include <local.h>\nkernel void NAME() {}";
        let build = (opencl(source).cache(&cache))
            .include_dir(root.join("early"))
            .include_dir(root.join("late"));
        assert!(!is_hit(&build) && is_hit(&build));

        let ahead = write(root, "early/local.h", new);
        assert_eq!(kernels(&build), ["new"]);
        fs::remove_file(ahead).unwrap();
        // Even a copy is another file than the one that the link led to.
        for (text, name) in [(&*old, "old"), (new, "new")] {
            assert_eq!(kernels(&build), ["old"]);
            fs::remove_file(root.join("late/local.h")).unwrap();
            write(root, "late/local.h", text);
            assert!(!is_hit(&build));
            assert_eq!(kernels(&build), [name]);
        }
    }
}

#[test]
fn has_include_is_watched_either_way() {
    let (root, cache) = cache();
    let folder = root.path().join("inc $ #é");
    let choice = "#if __has_include(<sub/maybe.h>)\n#define NAME with\n#else\n\
                  #define NAME without // not __has_include(NAME), .include or __DATE__\n#endif";
    write(&folder, "choice.h", choice);
    let build = opencl("#include <choice.h>\nkernel void NAME() {}");
    let build = build.include_dir(&folder).cache(&cache);
    let check = |name| assert!(kernels(&build) == [name] && is_hit(&build), "{name}");

    // Clang passes over a folder of the header's name.
    let maybe = folder.join("sub/maybe.h");
    fs::create_dir_all(&maybe).unwrap();
    check("without");
    fs::remove_dir(&maybe).unwrap();
    fs::write(&maybe, "").unwrap();
    check("with");
    fs::remove_file(&maybe).unwrap();
    check("without");
}

#[test]
fn thousands_of_headers_are_kept_and_watched() {
    let (root, cache) = cache();
    let (root, mut source) = (root.path(), String::new());
    for n in 0..2000 {
        write(root, &format!("late/d{}/h{n}.h", n % 700), "");
        source += &format!("#include <d{}/h{n}.h>\n", n % 700);
    }
    let build = (opencl(&source).cache(&cache))
        .include_dir(root.join("early"))
        .include_dir(root.join("late"));
    assert_eq!(build.executable().unwrap().why_not_kept(), None);
    let hit = build.executable().unwrap();
    assert!(hit.is_cached() && hit.included_files().count() == 2000);

    write(root, "early/d5/h705.h", IDLE);
    assert_eq!(kernels(&build), ["idle"]);
}

#[test]
fn what_cannot_be_known_is_never_kept_and_says_why() {
    let (root, cache) = cache();
    write(root.path(), "clock.h", "constant char now[] = __TIME__;");
    write(root.path(), "nop.inc", "s_nop 0\n");
    for (build, reason) in [
        (
            opencl("#define H <maybe.h>\n#if __has_include(H)\n#endif"),
            "k.cl uses __has_include on a name that a macro gives",
        ),
        (opencl("#include \"clock.h\""), "clock.h uses the date"),
        (opencl(IDLE).define("NOW", "__TIME__"), "__TIME__ uses the"),
        (
            opencl(IDLE).options(["-D", "A", "-Xclang", "-w", "-O2"]),
            "the option -Xclang -w may",
        ),
        (
            build(Source::assembly("a.s", ".include \"nop.inc\"")),
            "a.s uses .include",
        ),
    ] {
        let build = build.include_dir(root.path()).cache(&cache);
        let built = build.executable().unwrap();
        assert!(built.why_not_kept().unwrap().contains(reason), "{built:?}");
        assert!(!is_hit(&build), "{build:?}");
    }
}

/// The first release named an entry by a key that no later one gives, and tallied its blocks.
#[test]
fn the_first_releases_entries_count_towards_the_limit() {
    use sha2::{Digest, Sha256};

    let (_root, cache) = cache();
    let cache = cache.max_bytes(40 << 10);
    let build = opencl(IDLE).cache(&cache);
    let right = build.executable().unwrap().into_bytes();
    let ours = entries(&cache).remove(0);
    let name = ours.file_name().unwrap().to_str().unwrap();
    let key = (0..32).map(|at| u8::from_str_radix(&name[2 * at..][..2], 16).unwrap());

    // Evidence of no libraries, headers or absent paths, an empty log, and the output.
    let payload = b"\x93\x93\x90\x90\x90\xa0\xc4\x05stale";
    let entry = |key: &[u8]| [&Sha256::digest([key, payload].concat())[..], payload].concat();
    let folder = cache.folder().join("v1");
    fs::write(&ours, entry(&Vec::from_iter(key))).unwrap();
    for byte in 1..10 {
        write(
            &folder,
            &format!("{byte:02x}").repeat(32),
            entry(&[byte; 32]),
        );
    }
    write(&folder, "tally", [0; 10]);

    let built = build.executable().unwrap();
    assert!(!built.is_cached() && built.bytes() == right && is_hit(&build));
    let blocks = |path: &PathBuf| path.metadata().unwrap().len().div_ceil(4096);
    let left = entries(&cache);
    assert!(left.len() > 1 && left.iter().map(blocks).sum::<u64>() <= 10);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let (_root, cache) = cache();
    let build = opencl(IDLE).cache(&cache);
    let right = build.executable().unwrap().into_bytes();
    let [entry] = &entries(&cache)[..] else {
        panic!("one entry")
    };
    let whole = fs::read(entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() - 9] ^= 1;

    for damaged in [&flipped[..], &whole[..100], &[]] {
        fs::write(entry, damaged).unwrap();
        let built = build.executable().unwrap();
        assert!(!built.is_cached() && built.bytes() == right);
        assert!(is_hit(&build));
    }
}

#[test]
fn a_folder_that_cannot_be_written_costs_only_speed() {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::new(write(root.path(), "a file", "").join("below"));
    let build = opencl(IDLE).cache(&cache);
    let built = build.executable().unwrap();
    assert!(built.why_not_kept().unwrap().starts_with("cannot write to"));
    assert!(!is_hit(&build));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_costs_only_speed() {
    let (_root, cache) = cache();
    assert!(!is_hit(&opencl("").cache(&cache)));
    let tally = cache.folder().join("v1/tally");
    fs::remove_file(&tally).unwrap();
    std::os::unix::fs::symlink("/dev/full", tally).unwrap();

    let build = opencl(IDLE).cache(&cache);
    assert!(!is_hit(&build) && !is_hit(&build));
    assert_eq!(entries(&cache).len(), 1);
}

#[cfg(unix)]
#[test]
fn files_are_private_and_a_shared_folder_is_not_trusted() {
    use std::os::unix::fs::PermissionsExt;

    let (_root, cache) = cache();
    let (build, folder) = (opencl(IDLE).cache(&cache), cache.folder().join("v1"));
    assert!(!is_hit(&build));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&entries(&cache)[0])), (0o700, 0o600));

    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    assert!(!is_hit(&build));

    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(is_hit(&build));
    // Only root can give a folder away.
    let is_given_away = std::os::unix::fs::chown(&folder, Some(54321), None).is_ok();
    assert_eq!(is_hit(&build), !is_given_away);
}

#[test]
fn the_builds_used_longest_ago_make_room() {
    const LIMIT: u64 = 40 << 10;
    let (_root, cache) = cache();
    let cache = cache.max_bytes(LIMIT);
    let numbered = |n: usize| build(Source::assembly("a.s", format!("s_nop {n}"))).cache(&cache);
    assert!(!is_hit(&numbered(0)));
    let stranger = write(&cache.folder().join("v1"), "notes.txt", "");

    for n in 1..30 {
        assert!(!is_hit(&numbered(n)) && is_hit(&numbered(0)), "{n}");
        let sizes = entries(&cache)
            .into_iter()
            .map(|path| path.metadata().unwrap().len());
        assert!(sizes.sum::<u64>() <= LIMIT);
    }
    assert!(!is_hit(&numbered(1)) && stranger.exists());
}

#[test]
fn writers_of_one_entry_do_not_disturb_each_other() {
    let (_root, cache) = cache();
    let build = opencl(IDLE).cache(&cache);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!([kernels(&build), kernels(&build)], [["idle"]; 2]));
        }
    });
    assert!(is_hit(&build) && entries(&cache).len() == 1);
}
