//! Limits on a grid: the GPU's, and those that a kernel was compiled for.

use hsa::{Error, Grid, LaunchProblem};

use crate::hidden::assembly_kernel;
use crate::support::*;
use crate::{assert_fails, tests};

tests! {
    Gpu => [clusters_are_refused_by_name, a_kernels_limit_on_work_groups_is_checked];
    Process(&[]) => [every_axis_takes_32_bits];
}

/// From 7.0 on, ROCr reports HIP's limits of 2^31 - 1, 65,535 and 65,535 for the axes.
fn every_axis_takes_32_bits() -> Outcome {
    let (kernel, most) = (kernel("nothing"), u32::MAX as usize);
    for items in [[1, 70_000, 1], [1, 1, 70_000], [most, 1, 1], [1, most, 1]] {
        let queue = queue();
        let gate = hold(&queue);
        submit(queue.launch(&kernel).grid(Grid::exact(items, [1; 3])?))?;
        let held = gate.next()?;
        let seen = held.dispatch().unwrap().packet.grid_size;
        assert_eq!(seen, items.map(|axis| axis as u32));
        // Running these would take hours.
        std::mem::forget((held, gate));
    }
    Ok(())
}

fn clusters_are_refused_by_name() -> Outcome {
    let launch = |dimensions: &str| -> Outcome<_> {
        let kernel = assembly_kernel(8, &format!("    .cluster_dims: {dimensions}"), &[])?;
        Ok(submit(queue().launch(&kernel).grid(Grid::groups(2, 1)?)))
    };
    for dimensions in ["[2, 1, 1]", "[1, 1, 4]"] {
        assert_fails!(
            launch(dimensions)?,
            Error::Launch {
                problem: LaunchProblem::Cluster { .. },
                ..
            },
            "`empty`",
            ".cluster_dims",
            dimensions,
        );
    }
    Ok(launch("[1, 1, 1]")??.wait()?)
}

fn a_kernels_limit_on_work_groups_is_checked() -> Outcome {
    let limits = "    .max_num_workgroups_x: 4\n    .max_num_workgroups_z: 2";
    let (queue, kernel) = (queue(), assembly_kernel(8, limits, &[])?);
    let launch = |items| submit(queue.launch(&kernel).grid(Grid::exact(items, [8, 1, 1])?));
    for (items, groups) in [([33, 1, 1], "not [5, 1, 1]"), ([8, 1, 3], "not [1, 1, 3]")] {
        assert_fails!(
            launch(items),
            Error::Launch {
                problem: LaunchProblem::TooManyGroups { .. },
                ..
            },
            groups,
        );
    }
    Ok(launch([32, 9, 2])?.wait()?)
}
