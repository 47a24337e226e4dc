use comgr_build::{Builder, Error};

fn main() -> Result<(), Error> {
    Builder::new("kernels/blas.cl")
        .file("kernels/sum.hip")
        .targets(["gfx90a", "gfx1030", "gfx1100"])
        .rust_type("Range", "crate::Range")
        .generate("blas.rs")
}
