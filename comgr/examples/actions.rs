//! Compiles OpenCL with the binding alone, one action at a time.
//!
//! `cargo run --no-default-features --example actions [TARGET]`

use comgr::{Action, BindingError, Comgr, Data, DataKind, Language, OPENCL_BASE_HEADER, TargetId};

const SAXPY: &str = "
kernel void saxpy(float a, global const float *x, global float *y, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}";

fn main() -> anyhow::Result<()> {
    let target = std::env::args().nth(1).unwrap_or("gfx1030".into());
    let executable = compile(Comgr::load()?, SAXPY, &target.parse()?)?;
    println!("{} bytes for {}", executable.len()?, executable.isa_name()?);
    executable.for_each_symbol(|symbol| println!("{}", symbol.name()))?;
    Ok(())
}

fn compile(comgr: Comgr, text: &str, target: &TargetId) -> Result<Data, BindingError> {
    // Releases differ in their default version, and the device libraries must be for the same one.
    let options = ["-O3", "-mcode-object-version=4"];
    let builtins = ["-include", "base.h", "-Xclang", "-fdeclare-opencl-builtins"];
    let source = comgr.named_data(DataKind::Source, "kernel.cl", text)?;
    let header = comgr.named_data(DataKind::Include, "base.h", OPENCL_BASE_HEADER)?;
    let sources = comgr.data_set_of([&source, &header])?;

    let mut info = comgr.action_info()?;
    info.set_isa_name(&target.isa_name())?;
    info.set_language(Language::OpenCl12)?;
    info.set_options(options.iter().chain(&builtins))?;
    let bitcode = if comgr.has_action(Action::AddDeviceLibraries) {
        let own = info.run(Action::CompileToBitcode, &sources)?;
        let wave64 = (!target.has_wave32()).then_some("wavefrontsize64");
        info.set_options(wave64.into_iter().chain(["code_object_v4"]))?;
        let all = info.run(Action::AddDeviceLibraries, &own)?;
        info.set_options([""; 0])?;
        info.run(Action::LinkBitcode, &all)?
    } else {
        info.run(Action::CompileWithDeviceLibraries, &sources)?
    };

    info.set_options(options)?;
    let objects = info.run(Action::CodegenToRelocatable, &bitcode)?;
    info.set_options(["-Wl,--no-undefined"])?;
    let linked = info.run(Action::LinkToExecutable, &objects)?;
    linked.get(DataKind::Executable, 0)
}
