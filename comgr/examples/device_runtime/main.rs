//! Keeps what depends on the GPU behind one header, as GPU libraries do.
//!
//! `runtime.h` declares the target-dependent functions, and `amdgcn.cl` defines them. It is built
//! once for each target, into a library of bitcode. The kernels see only the header; linking
//! inlines what they call and drops the rest.
//!
//! `cargo run --example device_runtime [TARGET]...`

use comgr::code_object::CodeObject;
use comgr::{Build, Source, TargetId};

const PROGRAMS: [(&str, &str); 2] = [
    ("reduce.cl", include_str!("reduce.cl")),
    ("compact.cl", include_str!("compact.cl")),
];

fn main() -> anyhow::Result<()> {
    let mut targets: Vec<_> = std::env::args().skip(1).collect();
    if targets.is_empty() {
        targets = vec!["gfx90a".into(), "gfx1030".into()];
    }
    for target in targets {
        show(&target.parse()?)?;
    }
    Ok(())
}

fn show(target: &TargetId) -> anyhow::Result<()> {
    let build = |name, text| {
        Build::new(Source::opencl(name, text))
            .header("runtime.h", include_str!("runtime.h"))
            .standard("CL2.0")
            .target(target.clone())
    };

    let runtime = build("amdgcn.cl", include_str!("amdgcn.cl")).bitcode()?;
    println!("{target}: the runtime is {} bytes", runtime.bytes().len());
    let runtime = Source::bitcode("amdgcn.bc", runtime.into_bytes());

    for (name, text) in PROGRAMS {
        let built = build(name, text).source(runtime.clone()).executable()?;
        for kernel in CodeObject::parse(built.bytes())?.metadata()?.kernels() {
            println!(
                "  {}: {} lanes to a wavefront, {} VGPRs",
                kernel.name(),
                kernel.wavefront_size(),
                kernel.vgpr_count()
            );
        }
    }
    Ok(())
}
