//! Discovery of a small library that no machine has installed.
//!
//! Loading changes the process for good, so each case runs in a child.

use std::error::Error;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use crate::Component;

static PROBE: Component = Component {
    title: "the probe",
    stem: "probe",
    file_names: &["libprobe.so.3", "libprobe.so.2", "libprobe.so"],
    variable: "PROBE_LIBRARY",
    anchor: c"probe",
};

/// Runs `check` in a child, in a fresh folder that has the library at each of `files`.
/// A `$` in a variable's value stands for that folder.
fn in_child(files: &[&str], variables: &[(&str, &str)], check: impl FnOnce()) {
    if env::var_os("DISCOVERY_CHILD").is_some() {
        return check();
    }
    let folder = tempfile::Builder::new()
        .prefix("räume mit ")
        .tempdir()
        .unwrap();
    let root = folder.path().canonicalize().unwrap();
    for file in files {
        compile("void probe(void) {}", &root.join(file));
    }
    let mut child = Command::new(env::current_exe().unwrap());
    // The harness names each test's thread after the test.
    child.args(["--exact", thread::current().name().unwrap()]);
    child
        .current_dir(&root)
        .env_clear()
        .env("DISCOVERY_CHILD", "1");
    child.env("PATH", env::var_os("PATH").unwrap());
    for (name, value) in variables {
        child.env(name, value.replace('$', root.to_str().unwrap()));
    }
    let report = String::from_utf8_lossy(&child.output().unwrap().stdout).into_owned();
    assert!(report.contains("ok. 1 passed"), "{variables:?}\n{report}");
}

fn compile(source: &str, library: &Path) {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    fs::write(&file, source).unwrap();
    fs::create_dir_all(library.parent().unwrap()).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-o"])
        .arg(library)
        .arg(file.path());
    assert!(cc.status().unwrap().success());
}

fn here(file: &str) -> PathBuf {
    env::current_dir().unwrap().join(file)
}

#[track_caller]
fn assert_finds(file: &str) {
    assert_eq!(PROBE.find().unwrap().path(), here(file));
}

#[track_caller]
fn assert_fails_with(parts: &[&str]) {
    let message = PROBE.find().unwrap_err().to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{parts:?}\n{message}"
    );
}

const IN_ROCM: &str = "rocm/lib/libprobe.so.2";
const ROCM_PATH: (&str, &str) = ("ROCM_PATH", "$/rocm");

#[test]
fn the_variable_names_any_file() {
    let variables = [("PROBE_LIBRARY", "mine"), ROCM_PATH];
    in_child(&["mine", IN_ROCM], &variables, || {
        assert_eq!(PROBE.candidates(), [here("mine")]);
        assert_finds("mine");
    });
}

#[test]
fn a_bad_variable_is_final() {
    let variables = [("PROBE_LIBRARY", "$/x.so"), ROCM_PATH];
    in_child(&[IN_ROCM], &variables, || {
        assert_fails_with(&[
            "x.so: not opened: cannot open shared object",
            "PROBE_LIBRARY is set",
        ]);
        let error = PROBE.find().unwrap_err();
        let [attempt] = error.attempts() else {
            panic!("{error}")
        };
        assert_eq!(attempt.place(), here("x.so"));
        assert!(attempt.source().is_some());

        fs::create_dir("x.so").unwrap();
        assert_fails_with(&["a folder, not a library file", "ROCM_PATH takes a folder"]);
        fs::remove_dir("x.so").unwrap();
        compile("void other(void) {}", &here("x.so"));
        assert_fails_with(&["another library: it does not export probe"]);
    });
}

#[test]
fn an_empty_variable_is_unset() {
    let variables = [("PROBE_LIBRARY", ""), ROCM_PATH];
    in_child(&[IN_ROCM], &variables, || {
        assert_finds(IN_ROCM);
    });
}

#[test]
fn an_empty_root_is_not_the_current_folder() {
    let variables = [("ROCM_PATH", "")];
    in_child(&["lib/libprobe.so.2"], &variables, || {
        assert_fails_with(&["cannot load the probe"]);
    });
}

#[test]
fn a_mapped_copy_comes_first() {
    let variables = [ROCM_PATH];
    in_child(&["torch/libprobe-1a2b.so", IN_ROCM], &variables, || {
        // SAFETY: the library has no initialisers.
        unsafe { PROBE.open(&here("torch/libprobe-1a2b.so")) }.unwrap();
        assert_finds("torch/libprobe-1a2b.so");
    });
}

#[test]
fn rocm_path_beats_the_system() {
    let variables = [ROCM_PATH, ("LD_LIBRARY_PATH", "$")];
    in_child(&[IN_ROCM, "libprobe.so.3"], &variables, || {
        assert_finds(IN_ROCM);
    });
}

#[test]
fn rocm_path_may_be_the_library_folder() {
    let variables = [("ROCM_PATH", "$/rocm/lib/")];
    in_child(&[IN_ROCM], &variables, || {
        assert_finds(IN_ROCM);
    });
}

#[test]
fn a_root_may_use_lib64() {
    let variables = [ROCM_PATH];
    in_child(&["rocm/lib64/libprobe.so.3"], &variables, || {
        assert_finds("rocm/lib64/libprobe.so.3");
    });
}

#[test]
fn the_system_beats_usual_places() {
    let variables = [("CONDA_PREFIX", "$/rocm"), ("LD_LIBRARY_PATH", "$")];
    in_child(&[IN_ROCM, "libprobe.so.2"], &variables, || {
        assert_finds("libprobe.so.2");
    });
}

#[test]
fn rocm_home_comes_before_the_systems_libraries() {
    let variables = [("ROCM_HOME", "$/rocm"), ("LD_LIBRARY_PATH", "$/elsewhere")];
    in_child(&[IN_ROCM], &variables, || {
        assert_eq!(
            PROBE.candidates()[..2],
            [here(IN_ROCM), "libprobe.so.3".into()]
        );
    });
}

#[test]
fn a_search_path_beats_rocm_home() {
    let variables = [("ROCM_HOME", "$/rocm"), ("LD_LIBRARY_PATH", "$/none:$")];
    in_child(&[IN_ROCM, "libprobe.so.2"], &variables, || {
        assert_finds("libprobe.so.2");
    });
}

#[test]
fn conda_is_a_usual_place() {
    let variables = [("CONDA_PREFIX", "$/rocm")];
    in_child(&[IN_ROCM], &variables, || {
        assert_finds(IN_ROCM);
    });
}

const IN_WHEEL: &str = "lib/python3.12/site-packages/_rocm_sdk_core/lib/libprobe.so.3";

#[test]
fn wheels_are_a_usual_place() {
    let variables = [("VIRTUAL_ENV", "$")];
    in_child(&[IN_WHEEL], &variables, || {
        assert_finds(IN_WHEEL);
    });
}

#[test]
fn so_are_the_wheels_of_the_user() {
    let file = format!(".local/{IN_WHEEL}");
    in_child(&[&file], &[("HOME", "$")], || assert_finds(&file));
}

#[test]
fn newer_names_come_first_and_listing_loads_nothing() {
    let variables = [("ROCM_PATH", "$")];
    in_child(
        &["libprobe.so", "libprobe.so.2", "libprobe.so.3"],
        &variables,
        || {
            let files = PROBE.file_names.iter().map(|name| here(name));
            let bare_names = PROBE.file_names.iter().map(PathBuf::from);
            assert_eq!(
                PROBE.candidates(),
                files.chain(bare_names).collect::<Vec<_>>()
            );
            assert!(PROBE.mapped().is_none());
            assert_finds("libprobe.so.3");
        },
    );
}

#[test]
fn a_broken_file_is_passed_over() {
    let variables = [ROCM_PATH];
    in_child(&[IN_ROCM], &variables, || {
        compile(
            "void gone(void); void probe(void) { gone(); }",
            &here("rocm/lib/libprobe.so.3"),
        );
        assert_finds(IN_ROCM);
    });
}

#[test]
fn the_path_is_the_real_file() {
    let variables = [("ROCM_PATH", "$")];
    in_child(&["real"], &variables, || {
        let real = here("").join(OsStr::from_bytes(b"not \xff UTF-8"));
        fs::rename("real", &real).unwrap();
        symlink(&real, "libprobe.so").unwrap();
        assert_eq!(PROBE.find().unwrap().path(), real);
    });
}

#[test]
fn a_failure_lists_every_place() {
    let variables = [("ROCM_PATH", "$"), ("CONDA_PREFIX", "$/conda")];
    in_child(&[], &variables, || {
        fs::write("libprobe.so.2", "text").unwrap();
        assert_fails_with(&[
            "/libprobe.so.2: not opened: file too short",
            "\n  libprobe.so.3: not opened: cannot open shared object file",
            "\n  /opt/rocm: ",
            "/conda: no such folder",
            "\n  /usr: no libprobe.so.3 or libprobe.so.2 or libprobe.so in it or in lib, lib64",
            "set PROBE_LIBRARY to the library file",
        ]);
    });
}

#[test]
fn symbols_are_local_until_made_global() {
    let variables = [ROCM_PATH];
    in_child(&[IN_ROCM], &variables, || {
        // SAFETY: the name is a C string, and the address is not used.
        let visible = || !unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"probe".as_ptr()) }.is_null();
        assert!(
            PROBE.make_global(&here(IN_ROCM)).is_err(),
            "it must not load the file"
        );
        let path = PROBE.find().unwrap().path().to_owned();
        assert!(!visible());
        PROBE.make_global(&path).unwrap();
        assert!(visible());
    });
}
