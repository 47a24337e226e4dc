//! Compiles the Rust code of the README and the manual, as doctests.

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme = "README.md",
    building = "docs/building.md",
    code_objects = "docs/code-objects.md",
    comgr_binding = "docs/comgr.md",
    device_services = "docs/device-services.md",
    hsa_binding = "docs/hsa.md",
    images = "docs/images.md",
    finding_rocm = "docs/finding-rocm.md",
    launching = "docs/launching.md",
    memory = "docs/memory.md",
    porting = "docs/porting.md",
    sharing = "docs/sharing.md",
    simulator = "docs/simulator.md",
    tools = "docs/tools.md",
    typed_kernels = "docs/typed-kernels.md",
}
