//! The binding, on whichever release `COMGR_LIBRARY` names, 1.3 included.

mod actions;
mod data;
mod fakes;
mod handles;
mod inspect;
mod iteration;

use comgr::{
    Action, ActionInfo, ArgumentError, BindingError, Comgr, Data, DataKind, DataSet, Language,
    Version,
};

type Result<T, E = BindingError> = std::result::Result<T, E>;

const ISA: &str = "amdgcn-amd-amdhsa--gfx900";

/// Needs no header and no device library, so every release can build it.
const KERNELS: &str = "
kernel void first(global int *out, int n) { while (n--) out[n] = n; }
kernel void second(global float *out) { *out = 2; }";

fn comgr() -> Comgr {
    Comgr::load().unwrap()
}

fn since(major: usize, minor: usize) -> bool {
    comgr().version() >= Version::new(major, minor)
}

/// Gives the value where the release has the function, and insists on a typed error where not.
#[track_caller]
fn if_present<T>(present: bool, result: Result<T>) -> Option<T> {
    match result {
        Ok(value) if present => Some(value),
        Err(BindingError::MissingFunction(_) | BindingError::Unsupported { .. }) if !present => {
            None
        }
        Ok(_) => panic!("this release should lack it"),
        Err(error) => panic!("{error}"),
    }
}

fn info() -> ActionInfo {
    let mut info = comgr().action_info().unwrap();
    info.set_isa_name(ISA).unwrap();
    info
}

fn set_of(data: &Data) -> DataSet {
    comgr().data_set_of([data]).unwrap()
}

fn bitcode(language: Language, text: &str, options: &[&str]) -> Data {
    let mut info = info();
    info.set_language(language).unwrap();
    info.set_options(options).unwrap();
    let source = comgr().named_data(DataKind::Source, "k.cl", text).unwrap();
    let results = info.run(Action::CompileToBitcode, &set_of(&source));
    results.unwrap().get(DataKind::Bitcode, 0).unwrap()
}

fn link(bitcode: &Data) -> Data {
    let objects = info().run(Action::CodegenToRelocatable, &set_of(bitcode));
    let linked = info().run(Action::LinkToExecutable, &objects.unwrap());
    linked.unwrap().get(DataKind::Executable, 0).unwrap()
}

fn executable() -> Data {
    static BYTES: std::sync::OnceLock<Vec<u8>> = std::sync::OnceLock::new();
    let build = || link(&bitcode(Language::OpenCl12, KERNELS, &["-O1", "-g"]));
    let bytes = BYTES.get_or_init(|| build().to_vec().unwrap());
    comgr().data(DataKind::Executable, bytes).unwrap()
}
