//! The method that the benchmarks share: contenders take turns, and the median time counts.

use std::time::Instant;

use anyhow::Result;

/// Does its work for the round with this number, and returns the nanoseconds that count.
pub type Contender<'a> = &'a mut dyn FnMut(usize) -> Result<f64>;

/// One contender's times, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// The very first round, even if that was a warm-up.
    pub first: f64,
    /// The median of the rounds after the warm-up.
    pub median: f64,
}

/// Runs each contender once in each round.
pub fn compare<const N: usize>(
    warm_up_rounds: usize,
    rounds: usize,
    contenders: [Contender<'_>; N],
) -> Result<[Times; N]> {
    let mut samples = [const { Vec::new() }; N];
    let mut order: [usize; N] = std::array::from_fn(|index| index);
    for round in 0..warm_up_rounds + rounds {
        for index in order {
            samples[index].push(contenders[index](round)?);
        }
        // Each follows each other equally often, as the one before leaves the caches cold.
        order[1..].reverse();
    }
    Ok(samples.map(|mut samples| {
        let first = samples[0];
        let measured = &mut samples[warm_up_rounds..];
        measured.sort_by(f64::total_cmp);
        let median = measured[rounds / 2];
        Times { first, median }
    }))
}

/// How many nanoseconds `work` takes by the clock.
pub fn wall_time(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_nanos() as f64)
}

/// Prints a result in the form that `cargo xtask bench` reads.
pub fn report(name: &str, ours: Times, peer: Times) {
    println!("{name} {:.1} {:.1}", ours.median, peer.median);
}
