//! The builder, on whichever release `COMGR_LIBRARY` names.

mod cache;
mod failures;
mod hip;
mod includes;
mod languages;
mod linking;
mod options;
mod subsets;
#[cfg(feature = "tracing")]
mod tracing;

use std::fs;
use std::path::{Path, PathBuf};

use comgr::code_object::CodeObject;
use comgr::{Build, BuildError, Built, Comgr, Error, Severity, Source, Stage, Version};

const IDLE: &str = "kernel void idle() {}";

/// Statements, for OpenCL or HIP, that keep 80 values of `p` in VGPRs.
const HEAVY: &str = "float a[80];
    p += __builtin_amdgcn_workitem_id_x();
    _Pragma(\"unroll\") for (int i = 0; i < 80; i++) a[i] = p[256 * i];
    while (p[1] > 0) {
        _Pragma(\"unroll\") for (int i = 0; i < 80; i++) a[i] *= a[(i + 37) % 80];
        p[1] = a[0];
    }
    _Pragma(\"unroll\") for (int i = 0; i < 80; i++) p[256 * i] = a[i];";

fn build(source: Source) -> Build {
    Build::new(source).target("gfx1030".parse().unwrap())
}

fn opencl(text: &str) -> Build {
    build(Source::opencl("k.cl", text))
}

/// A build in this process.
fn here(text: &str) -> Build {
    let source = Source::opencl("k.cl", text);
    on("gfx1030", Comgr::load().unwrap().build(source))
}

fn on(target: &str, build: Build) -> Build {
    build.target(target.parse().unwrap())
}

fn since(major: usize, minor: usize) -> bool {
    Comgr::load().unwrap().version() >= Version::new(major, minor)
}

fn object(built: &Built) -> CodeObject<'_> {
    CodeObject::parse(built.bytes()).unwrap()
}

/// The kernels of a build that must succeed without a word.
#[track_caller]
fn kernels(build: &Build) -> Vec<String> {
    let built = build.executable().unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(built.log(), "");
    let metadata = object(&built).metadata().unwrap();
    let mut names: Vec<_> = metadata.kernels().iter().map(|k| k.name().into()).collect();
    names.sort();
    names
}

fn machine_code(build: &Build) -> Vec<u8> {
    let built = build.executable().unwrap_or_else(|error| panic!("{error}"));
    object(&built).code_sections().unwrap()[0].bytes().to_vec()
}

#[track_caller]
fn failure(build: &Build) -> BuildError {
    match build.executable() {
        Err(Error::Build(error)) => error,
        other => panic!("expected a build error, not {other:?}"),
    }
}

#[track_caller]
fn refusal(result: comgr::Result<Built>) -> String {
    match result {
        Err(Error::InvalidInput(error)) => error.to_string(),
        other => panic!("expected a refusal, not {other:?}"),
    }
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Changes a byte in the middle of each entry of a cache.
fn damage_entries(cache: &Path) {
    for entry in fs::read_dir(cache.join("v1")).unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(path, bytes).unwrap();
    }
}
