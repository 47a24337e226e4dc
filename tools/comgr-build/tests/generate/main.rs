//! What is generated with each Comgr. The example crate runs such code, and `compile-fail` passes
//! wrong arguments to `kinds.rs`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use comgr::code_object::Container;
use comgr_build::{Builder, Error};
use tempfile::{TempDir, tempdir};

const TARGETS: [&str; 2] = ["gfx90a", "gfx1030"];

fn kinds() -> Builder {
    Builder::new("tests/generate/kinds.cl")
        .file("tests/generate/kinds.hip")
        .targets(TARGETS)
        .configure(|build| {
            (build.name_expression("blas::scale<float, 2>")).name_expression("blas::hidden")
        })
        .rust_type("struct Pair", "[i32; 2]")
}

/// A builder for `text`, saved in a new folder.
fn source(name: &str, text: &str) -> (TempDir, Builder) {
    let folder = tempfile::Builder::new().prefix("é k").tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let builder = Builder::new(folder.path().join(name));
    (folder, builder)
}

/// Each target in a bundle, with its code object version.
fn versions(bundle: &Path) -> Vec<String> {
    let bundle = fs::read(bundle).unwrap();
    let images = Container::new(&bundle).images().map(Result::unwrap);
    (images.map(|it| format!("{} v{}", it.target(), it.parse().unwrap().version()))).collect()
}

#[test]
fn every_release_generates_the_same_rust_and_code_that_rocm_5_loads() {
    let folder = tempdir().unwrap();
    let module = folder.path().join("new/kinds.rs");
    kinds().write(&module).unwrap();
    let rust = fs::read_to_string(&module).unwrap();
    assert!(rust == include_str!("kinds.rs"), "it differs:\n{rust}");
    let bundle = module.with_extension("hsaco");
    assert_eq!(versions(&bundle), ["gfx90a v5", "gfx1030 v5"]);
}

/// Runs a build script as Cargo would, in a new package. Returns that, and what was printed.
fn run_script() -> (TempDir, String) {
    let (package, _) = source("a.cl", "#include \"b.h\"\nkernel void a() {}");
    let folder = package.path();
    fs::write(folder.join("b.h"), "#warning look out\n").unwrap();
    fs::write(folder.join("a.hip"), include_str!("kinds.hip")).unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["a_build_script", "--nocapture", "--quiet"])
        .current_dir(folder)
        .env("AS_BUILD_SCRIPT", "1")
        .env("OUT_DIR", folder.join("out"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    (package, String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_version_can_be_chosen_and_a_target_repeated() {
    let (folder, builder) = source("a.cl", "kernel void a() {}");
    let builder = builder.configure(|build| build.code_object_version(4));
    let module = folder.path().join("a.b.rs");
    builder.targets(["gfx90a", "GFX90A"]).write(module).unwrap();
    assert_eq!(versions(&folder.path().join("a.b.hsaco")), ["gfx90a v4"]);
}

#[test]
fn a_structure_of_one_pointer_takes_any_buffer() {
    // What Clang makes of `struct View { global float *data; }`. Version 15 refuses that source.
    let text = r#"target triple = "amdgcn-amd-amdhsa"
        define amdgpu_kernel void @a(ptr addrspace(1) %view) !kernel_arg_type !0 { ret void }
        !0 = !{!"struct View"}"#;
    let (folder, builder) = source("a.ll", text);
    let module = folder.path().join("a.rs");
    builder.targets(["gfx90a"]).write(&module).unwrap();
    let rust = fs::read_to_string(module).unwrap();
    assert!(rust.contains("view: impl Into<::hsa::AnyArg"), "{rust}");
}

#[test]
fn a_build_script_tells_cargo_its_files_and_gives_the_same_result_anywhere() {
    if env::var_os("AS_BUILD_SCRIPT").is_some() {
        let builder = Builder::new("a.cl").file("a.hip").targets(TARGETS);
        return builder.generate("a.rs").unwrap();
    }
    let [(package, printed), (elsewhere, _)] = [run_script(), run_script()];
    let folder = package.path();
    for file in ["out/a.rs", "out/a.hsaco"] {
        let read = |folder: &Path| fs::read(folder.join(file)).unwrap();
        assert!(read(folder) == read(elsewhere.path()), "{file} differs");
    }

    let told = |key| Vec::from_iter(printed.lines().filter_map(|line| line.strip_prefix(key)));
    // Cargo takes a relative path, which Comgr 2.4 can give, to start at the package.
    let files = told("cargo::rerun-if-changed=").into_iter();
    let files = Vec::from_iter(files.map(|file| folder.join(file)));
    let library = comgr::Comgr::load().unwrap().path().unwrap();
    for file in ["a.cl", "a.hip", "b.h", "out/a.absent"]
        .map(Path::new)
        .into_iter()
        .chain([library])
    {
        assert!(
            files.contains(&folder.join(file)),
            "{file:?} is not in {files:?}"
        );
    }
    assert!(files.iter().all(|file| file.exists()), "{files:?}");
    assert!(told("cargo::rerun-if-env-changed=").contains(&"COMGR_LIBRARY"));
    let warnings = told("cargo::warning=");
    assert!(
        matches!(warnings[..], [one] if one.contains("look out")),
        "{warnings:?}"
    );
}

/// Cargo itself judges here. Its build script runs this test, which builds the kernel.
#[test]
#[cfg(unix)]
fn cargo_builds_again_when_the_kernel_could_change_and_only_then() {
    const NAME: &str = "cargo_builds_again_when_the_kernel_could_change_and_only_then";
    if env::var_os("AS_BUILD_SCRIPT").is_some() {
        let builder =
            Builder::new("a.cl").configure(|it| it.include_dir("early").include_dir("late"));
        return builder.targets(["gfx90a"]).generate("a.rs").unwrap();
    }
    let package = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = package.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let (program, libraries) = (
        env::current_exe().unwrap(),
        env::var("LD_LIBRARY_PATH").unwrap_or_default(),
    );
    write(
        "Cargo.toml",
        "package = { name = 'a', edition = '2024' }\nworkspace = {}",
    );
    write("src/lib.rs", "");
    write(
        "build.rs",
        &format!(
            "fn main() {{
            let mut test = std::process::Command::new({program:?});
            test.args([{NAME:?}, \"--nocapture\", \"-q\"]).env(\"AS_BUILD_SCRIPT\", \"1\");
            assert!(test.env(\"LD_LIBRARY_PATH\", {libraries:?}).status().unwrap().success());
        }}"
        ),
    );
    let is_built = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["check", "--offline", "--target-dir", "target"])
            .current_dir(&package);
        let output = cargo.env_remove("LD_LIBRARY_PATH").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stderr).contains("Compiling")
    };
    write("late/sub/a.h", "");
    write("older.h", "");
    write(
        "a.cl",
        "#include <sub/a.h>\n#if __has_include(\"b.h\")\n#endif\nkernel void a() {}",
    );
    assert_eq!([is_built(), is_built()], [true, false]);
    write("early/sub/a.h", "");
    assert_eq!([is_built(), is_built()], [true, false]);
    fs::rename(package.path().join("older.h"), package.path().join("b.h")).unwrap();
    assert_eq!([is_built(), is_built()], [true, false]);
    write("unrelated.h", "");
    assert!(!is_built());

    write("a.inc", "s_nop 0");
    write(
        "a.cl",
        r#"kernel void a() { __asm(".include \"a.inc\""); }"#,
    );
    assert_eq!([is_built(), is_built()], [true, true]);
}

#[test]
fn each_mistake_is_named_and_nothing_is_written() {
    let refused = |text: &str, file: &str, change: fn(Builder) -> Builder, words: &str| {
        let (folder, builder) = source("a.cl", text);
        let error: Error = change(builder).write(folder.path().join(file)).unwrap_err();
        assert!(format!("{error:?}").contains(words), "{error:?}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    };
    let (fine, both) = ("kernel void a(int n) {}", |it: Builder| it.targets(TARGETS));
    refused(fine, "a.rs", |it| it, "call `targets`");
    refused(fine, "a.rs", |it| it.targets(["radeon"]), "radeon");
    refused(fine, "a.rs", |it| it.file("a.txt"), "a.txt");
    refused(fine, "a.hsaco", both, "ends in .rs");
    refused(fine, "a.cl/a.rs", both, "a.hsaco: ");
    let unused = |it: Builder| it.targets(TARGETS).rust_type("real", "f32");
    refused(fine, "a.rs", unused, "of type `real`");
    refused(
        "kernel void a() {\n  flaot x;\n}",
        "a.rs",
        both,
        "a.cl:2:3: error",
    );
    refused("void a() {}", "a.rs", both, "no kernel");
    refused(
        "kernel void in() {} kernel void in_() {}",
        "a.rs",
        both,
        "both be `in_`",
    );
    for other in ["kernel void b(float n) {}", ""] {
        let text = format!(
            "{fine}\n#ifdef __gfx1030__\nkernel void b(int n) {{}}\n#else\n{other}\n#endif"
        );
        refused(
            &text,
            "a.rs",
            both,
            "`b` must exist with the same arguments for gfx90a and gfx1030",
        );
    }
}
