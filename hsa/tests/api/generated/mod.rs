//! Running the modules that `comgr-build` writes, and those that it has written.

use std::fs;

use hsa::{Address, Grid};

use crate::support::*;
use crate::tests;

mod released;
// The bundle beside it is left empty.
mod wide;

tests! {
    RealGpu => [a_released_module_still_runs, hip_functions_take_their_types_and_any_number_of_them];
}

fn a_released_module_still_runs() -> Outcome {
    if !["gfx1030", "gfx1100"].contains(&gpu().target()?.processor()) {
        return skip("the module has no code for this GPU");
    }
    // SAFETY: the kernels have no constructors.
    let (kernels, queue) = (unsafe { released::load(gpu()) }?, queue());
    let (mut x, mut y) = (gpu().zeroed::<f32>(1)?, gpu().upload(&[1.0])?);
    submit(kernels.set(&queue, &mut x, 3f32).grid(Grid::SINGLE))?;
    submit(kernels.axpy(&queue, 2.0, &x, &mut y).grid(Grid::SINGLE))?;
    let (mut sum, term) = (gpu().upload(&[1])?, gpu().upload(&[4])?);
    submit(kernels.add(&queue, &mut sum, &term, 5).grid(Grid::SINGLE))?;
    assert_eq!((y.to_vec()?, sum.to_vec()?), (vec![7.0], vec![21]));
    Ok(())
}

fn hip_functions_take_their_types_and_any_number_of_them() -> Outcome {
    let folder = tempfile::tempdir()?;
    let module = folder.path().join("wide.rs");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/api/generated/wide.hip");
    (comgr_build::Builder::new(source).targets([gpu().target()?.to_string()])).write(&module)?;
    let rust = fs::read_to_string(&module)?;
    let expected = include_str!("wide.rs").replace("gfx1100", &gpu().target()?.to_string());
    assert!(rust == expected, "it differs:\n{rust}");
    let program = load(gpu(), &fs::read(module.with_extension("hsaco"))?)?;
    let (scale, wide) = (program.kernel("scale")?, program.kernel("wide")?);
    let (kernels, queue) = (wide::Kernels { scale, wide }, queue());

    // The signature makes these `f32`.
    let (x, mut y) = (gpu().upload(&[1.5; 140])?, gpu().zeroed::<f32>(140)?);
    submit((kernels.scale(&queue, &mut y, &x, 2.0, x.len())).grid(Grid::SINGLE))?;
    submit((kernels.scale(&queue, &mut y, Address::NULL, 7.0, 1u64)).grid(Grid::SINGLE))?;
    assert_eq!(y.to_vec()?[..2], [7.0, 3.0]);

    macro_rules! launch_with_tens {
        ($($ten:literal)*) => {
            kernels.wide(&queue, $(
                $ten, $ten + 1., $ten + 2., $ten + 3., $ten + 4.,
                $ten + 5., $ten + 6., $ten + 7., $ten + 8., $ten + 9.,
            )* &mut y)
        };
    }
    let launch = launch_with_tens!(0. 10. 20. 30. 40. 50. 60. 70. 80. 90. 100. 110. 120. 130.);
    submit(launch.grid(Grid::SINGLE))?;
    assert_eq!(y.to_vec()?, Vec::from_iter((0..140u8).map(f32::from)));
    Ok(())
}
