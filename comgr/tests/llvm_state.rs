//! An option that LLVM keeps. It would spoil any other test in the same process.

use comgr::{Action, Comgr, DataKind, Error, Source};

#[test]
fn no_build_follows_an_action_that_changed_llvm() {
    let comgr = Comgr::load().unwrap();
    let build = comgr.build(Source::opencl("k.cl", "kernel void k() {}"));
    let build = build.target("gfx900".parse().unwrap());
    let module = comgr.data(DataKind::Bitcode, build.bitcode().unwrap());
    let (mut info, mut set) = (comgr.action_info().unwrap(), comgr.data_set().unwrap());
    set.add(&module.unwrap()).unwrap();
    info.set_isa_name("amdgcn-amd-amdhsa--gfx900").unwrap();
    let options = ["-O3", "-mllvm", "-sgpr-regalloc=basic"];
    info.set_options(options).unwrap();
    // A setter that fails leaves the options as they were.
    assert!(info.set_options(["\0"]).is_err());
    if comgr.as_raw().amd_comgr_action_info_set_options.is_none() {
        assert!(info.set_flat_options("").is_err());
    }
    info.run(Action::CodegenToRelocatable, &set).unwrap();

    let error = build.executable().unwrap_err();
    assert!(
        matches!(&error, Error::InvalidInput(text) if text.to_string().contains("-sgpr-regalloc"))
    );
}
