//! Limits on a grid: the GPU's, and those that a kernel was compiled for.

use hsa::Grid;

use crate::support::*;
use crate::tests;

tests! {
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
